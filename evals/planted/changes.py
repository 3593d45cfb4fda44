"""Proposing a change for a case, and applying it to fact rows."""

from dataclasses import dataclass
from random import Random

from figures import Side
from model import Company, Measure, Period, Row, Segment, Slot, matches, number

MOST_VOLUME = 3.0


@dataclass(frozen=True)
class Change:
    segment: Segment
    inside: float = 1.0  # factor on the number of rows in the segment
    outside: float = 1.0  # factor on the number of other rows
    scale: float = 1.0  # factor on the measured amount in the segment
    flip: float = 0.0  # chance that a miss becomes a hit; if negative, that a hit becomes a miss
    stop: str = ""  # the segment has no rows from this moment on

    @property
    def extra(self) -> float:
        """How many spare rows it needs for each ordinary row."""
        return max(self.inside, self.outside, 1.0) - 1


def choose(rng: Random, before: Side, keys: list[str], low: float, high: float) -> Segment | None:
    """A random segment on these dimensions whose share of rows lies between the bounds."""
    groups = before.groups(tuple(keys))
    fitting = [v for v, s in groups.items() if None not in v and low <= s.count / before.all.count <= high]
    return dict(zip(keys, rng.choice(fitting), strict=True)) if fitting else None


def stall(rng: Random, company: Company, slot: Slot, before: Side, later: Period) -> Change | None:
    segment = choose(rng, before, [company.source], 0.15, 0.45) if slot.one_source else {}
    days = later.days()
    day = days[int(len(days) * (rng.uniform(0.3, 0.7) if slot.one_source else rng.uniform(0.5, 0.9)))]
    return None if segment is None else Change(segment, stop=f"{day} {rng.randrange(24):02}:00:00")


def mix(rng: Random, slot: Slot, before: Side, key: str) -> Change | None:
    """Move one value's share while total volume holds."""
    segment = choose(rng, before, [key], 0.1, 0.5)
    if segment is None or len(before.groups((key,))) < 3:
        return None
    inside = before.within(segment)
    gap = inside.mean - (before.all - inside).mean
    if abs(gap) < 0.35 * before.figure:
        return None
    share = inside.count / before.all.count
    factor = rng.uniform(1.3, 2.6) if (gap > 0) == slot.rises else rng.uniform(0.2, 0.7)
    if share * factor > 0.7:
        return None
    return Change(segment, inside=factor, outside=(1 - share * factor) / (1 - share))


def shift(rng: Random, slot: Slot, before: Side, keys: list[str]) -> Change | None:
    """Raise or lower one segment, through its volume, its amounts or its rate."""
    segment = choose(rng, before, keys, 0.05, 0.35)
    if segment is None:
        return None
    inside = before.within(segment)
    # A pair must be a minor part of each half, or one half alone would describe it.
    if len(keys) == 2 and any(inside.count > 0.5 * before.within({k: segment[k]}).count for k in keys):
        return None
    factor = rng.uniform(1.25, MOST_VOLUME) if slot.rises else rng.uniform(0.12, 0.75)
    if slot.aggregate == "rate":
        return Change(segment, flip=rng.uniform(0.12, 0.55) if slot.rises else factor - 1)
    if slot.aggregate == "average" or (slot.aggregate == "sum" and rng.random() < 0.35):
        return Change(segment, scale=factor) if factor > 0.3 else None
    return Change(segment, inside=factor)


def propose(
    rng: Random, company: Company, slot: Slot, before: Side, later: Period, depth: int
) -> Change | None:
    """One random candidate, or None if it does not fit. `depth` is how far away a join case looks."""
    if slot.kind == "noise":
        return Change({})
    if slot.kind == "stalled":
        return stall(rng, company, slot, before, later)
    if slot.kind == "mix":
        return mix(rng, slot, before, rng.choice(company.dimensions))
    if slot.kind == "pair":
        return shift(rng, slot, before, rng.sample(company.dimensions, 2))
    wanted = depth if slot.kind == "join" else 0
    keys = [key for key in company.dimensions if joins_away(company, key) == wanted]
    return shift(rng, slot, before, [rng.choice(keys)])


def joins_away(company: Company, key: str) -> int:
    if "." not in key:
        return 0
    return 1 if key.split(".")[0] in company.fact.refs.values() else 2


def altered(rng: Random, measure: Measure, change: Change, row: Row) -> Row:
    column = measure.column
    if change.scale != 1:
        amount = number(row[column]) * change.scale
        return row | {column: round(amount) if isinstance(row[column], int) else round(amount, 2)}
    if change.flip:
        old, new = (measure.miss, measure.hit) if change.flip > 0 else (measure.hit, measure.miss)
        if row[column] == old and rng.random() < abs(change.flip):
            return row | {column: new}
    return row


def apply(
    rng: Random, time: str, measure: Measure, change: Change, rows: list[Row], spare: list[Row], supply: float
) -> list[Row]:
    """The rows after the change. `spare` holds `supply` times as many fresh rows for the same days."""
    kept: list[Row] = []
    for row in rows:
        if not matches(row, change.segment):
            if rng.random() < change.outside:
                kept.append(row)
        elif not (change.stop and str(row[time]) >= change.stop) and rng.random() < change.inside:
            kept.append(altered(rng, measure, change, row))
    if change.extra:
        for row in spare:
            factor = change.inside if matches(row, change.segment) else change.outside
            if rng.random() * supply < factor - 1:
                kept.append(row)
    return kept
