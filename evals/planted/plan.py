"""Which cases the set holds, and which periods they compare."""

from datetime import date, timedelta
from random import Random

from model import TODAY, Aggregate, Grain, Kind, Period, Slot

SCHEMAS = ("marketplace", "helpdesk", "freight")
UP, DOWN = True, False
# Aggregate, grain, direction. Every second entry is modest in size, or stalls one source only.
PLANTED: dict[Kind, tuple[tuple[Aggregate, Grain, bool], ...]] = {
    "segment": (
        ("count", "week", DOWN), ("count", "month", UP), ("sum", "month", DOWN), ("sum", "week", UP),
        ("average", "week", UP), ("distinct", "month", DOWN), ("rate", "month", UP),
        ("average", "month", DOWN),
    ),
    "pair": (
        ("count", "month", DOWN), ("count", "week", UP), ("sum", "month", UP), ("sum", "month", DOWN),
        ("rate", "month", UP), ("average", "month", DOWN), ("average", "month", UP), ("count", "month", UP),
    ),
    "mix": (
        ("average", "month", DOWN), ("average", "month", UP), ("rate", "month", UP), ("rate", "month", DOWN),
        ("average", "week", UP), ("average", "week", DOWN), ("average", "month", UP), ("rate", "month", UP),
    ),
    "join": (
        ("count", "month", UP), ("count", "week", DOWN), ("sum", "month", DOWN), ("sum", "month", UP),
        ("distinct", "month", DOWN), ("rate", "week", UP), ("average", "week", DOWN), ("rate", "month", UP),
    ),
    "stalled": (
        ("count", "week", DOWN), ("count", "month", DOWN), ("sum", "month", DOWN), ("sum", "week", DOWN),
        ("distinct", "week", DOWN), ("count", "week", DOWN), ("count", "month", DOWN), ("sum", "month", DOWN),
    ),
}  # fmt: skip
AGGREGATES: tuple[Aggregate, ...] = ("count", "sum", "distinct", "average", "rate")
NOISE_GRAINS: tuple[Grain, ...] = ("month", "week", "month", "week")


def slots(rng: Random) -> list[Slot]:
    """All 60 cases, shuffled so that a position says nothing about a kind."""
    turn = rng.randrange(len(SCHEMAS))
    found: list[Slot] = []

    def schema() -> str:
        return SCHEMAS[(turn + len(found)) % len(SCHEMAS)]

    for kind, entries in PLANTED.items():
        for i, (aggregate, grain, rises) in enumerate(entries):
            second, stalled = i % 2 == 1, kind == "stalled"
            modest, one_source = second and not stalled, second and stalled
            found.append(Slot(kind, schema(), aggregate, grain, rises, modest, one_source))
    for grain in NOISE_GRAINS:
        for aggregate in AGGREGATES:
            found.append(Slot("noise", schema(), aggregate, grain))
    rng.shuffle(found)
    return found


def month(back: int) -> Period:
    """The whole month `back` months before this one."""
    first = TODAY.replace(day=1)
    last: date = first
    for _ in range(back):
        last = first - timedelta(days=1)
        first = last.replace(day=1)
    return Period(first, last)


def week(back: int) -> Period:
    """The Monday-to-Sunday week `back` weeks before this one."""
    monday = TODAY - timedelta(days=TODAY.weekday() + 7 * back)
    return Period(monday, monday + timedelta(days=6))


def periods(rng: Random, slot: Slot) -> tuple[Period, Period]:
    back = 1 if slot.kind == "stalled" else rng.choice((1, 1, 1, 1, 2, 2, 3))
    step = month if slot.grain == "month" else week
    return step(back + 1), step(back)
