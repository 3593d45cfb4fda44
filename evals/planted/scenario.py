"""Building the data of one case: ordinary history, then a change that can be found."""

from dataclasses import dataclass
from datetime import timedelta
from random import Random

import freight
import helpdesk
import marketplace
from changes import MOST_VOLUME, apply, propose
from figures import Comparison, Side
from findable import findable
from model import FIRST_DAY, LAST_DAY, Company, Measure, Period, Row, Segment, Slot, Value
from plan import periods
from sampling import daily_volumes

BUILDERS = {"marketplace": marketplace.build, "helpdesk": helpdesk.build, "freight": freight.build}
ROWS = {"month": (16_500, 19_000), "week": (24_000, 29_000)}  # a week needs more rows to show anything
PROPOSALS, RESTARTS = 120, 100


@dataclass(frozen=True)
class Scenario:
    company: Company
    measure: Measure
    earlier: Period
    later: Period
    segment: Segment
    rows: list[Row]


def joined(company: Company, name: str) -> dict[Value, Row]:
    """For each key of a lookup table, the dimension values that it leads to."""
    table = company.lookups[name]
    own = [(key, key.split(".")[1]) for key in company.dimensions if key.startswith(f"{name}.")]
    parents = {column: joined(company, parent) for column, parent in table.refs.items()}
    found: dict[Value, Row] = {}
    primary = table.key
    for row in table.rows:
        values = {key: row[column] for key, column in own}
        for column, parent in parents.items():
            values |= parent[row[column]]
        found[row[primary]] = values
    return found


def attempt(rng: Random, slot: Slot) -> Scenario | None:
    company = BUILDERS[slot.schema](rng)
    measure = rng.choice([m for m in company.measures if m.aggregate == slot.aggregate])
    earlier, later = periods(rng, slot)
    volumes = daily_volumes(rng, company, rng.randint(*ROWS[slot.grain]))
    links = {column: joined(company, name) for column, name in company.fact.refs.items()}

    def draw(period: Period, times: float = 1.0) -> list[Row]:
        return [row for day in period.days() for row in company.draw(day, round(volumes[day] * times))]

    def widen(rows: list[Row]) -> list[Row]:
        for row in rows:
            for column, link in links.items():
                row.update(link[row[column]])
        return rows

    before, ordinary = widen(draw(earlier)), widen(draw(later))
    baseline, depth, supply = Side(measure, before), rng.choice((1, 2)), MOST_VOLUME - 1
    spare: list[Row] = []
    for _ in range(1 if slot.kind == "noise" else PROPOSALS):
        change = propose(rng, company, slot, baseline, later, depth)
        if change is None:
            continue
        if change.extra and not spare:
            spare = widen(draw(later, supply))
        after = apply(rng, company.time, measure, change, ordinary, spare, supply)
        seen = Comparison(measure, baseline, Side(measure, after))
        if not findable(company, slot, seen, change.segment, later):
            continue
        # The change lasts until the data ends.
        since = Period(later.last + timedelta(days=1), LAST_DAY)
        more = widen(draw(since, change.extra)) if change.extra else []
        tail = apply(rng, company.time, measure, change, widen(draw(since)), more, change.extra)
        rows = draw(Period(FIRST_DAY, earlier.first - timedelta(days=1))) + before + after + tail
        return Scenario(company, measure, earlier, later, change.segment, rows)
    return None


def build(rng: Random, slot: Slot) -> Scenario:
    for _ in range(RESTARTS):
        if scenario := attempt(rng, slot):
            return scenario
    raise RuntimeError(f"no findable change for {slot}")
