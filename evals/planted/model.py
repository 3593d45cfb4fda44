"""The types and dates that the other modules share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal, TypeAlias

Value: TypeAlias = int | float | str | None
# Fact columns go by their own name, joined columns by "table.column".
Row: TypeAlias = dict[str, Value]
# One value of one dimension, or of two.
Segment: TypeAlias = dict[str, Value]
Kind: TypeAlias = Literal["segment", "pair", "mix", "join", "stalled", "noise"]
Aggregate: TypeAlias = Literal["count", "sum", "distinct", "average", "rate"]
Grain: TypeAlias = Literal["month", "week"]

TODAY = date(2026, 7, 10)
FIRST_DAY = date(2025, 5, 5)
LAST_DAY = TODAY - timedelta(days=1)


def number(value: Value) -> float:
    if not isinstance(value, int | float):
        raise TypeError(f"not a number: {value!r}")
    return value


def matches(row: Row, segment: Segment) -> bool:
    return segment.items() <= row.items()


@dataclass(frozen=True)
class Period:
    """A run of days, both ends included."""

    first: date
    last: date

    def days(self) -> list[date]:
        return [self.first + timedelta(days=i) for i in range((self.last - self.first).days + 1)]

    def text(self) -> list[str]:
        return [self.first.isoformat(), self.last.isoformat()]


@dataclass(frozen=True)
class Table:
    name: str
    ddl: str  # "name TYPE, ..."; the first column is the primary key
    rows: list[Row] = field(default_factory=list)
    refs: dict[str, str] = field(default_factory=dict)  # column -> the table it points to

    @property
    def definitions(self) -> list[str]:
        return [part.strip() for part in self.ddl.split(",")]

    @property
    def columns(self) -> list[str]:
        return [part.split()[0] for part in self.definitions]

    @property
    def key(self) -> str:
        return self.columns[0]


@dataclass(frozen=True)
class Measure:
    aggregate: Aggregate
    names: tuple[str, ...]  # singular noun phrases for questions
    sql: str
    column: str = ""
    hit: Value = 1  # a rate counts the rows with this value
    miss: Value = 0
    only: Segment = field(default_factory=dict)  # the filter that the SQL applies

    @property
    def is_mean(self) -> bool:
        return self.aggregate in ("average", "rate")


@dataclass(frozen=True)
class Company:
    """A schema with its lookup rows filled in, and a way to draw fact rows."""

    fact: Table
    lookups: dict[str, Table]
    declares_keys: bool
    time: str
    source: str  # the dimension that names the feed a row came from
    dimensions: tuple[str, ...]
    measures: tuple[Measure, ...]
    weekdays: tuple[float, ...]  # relative volume, Monday first
    draw: Callable[[date, int], list[Row]]


@dataclass(frozen=True)
class Slot:
    """What one case should be, before any data exists."""

    kind: Kind
    schema: str
    aggregate: Aggregate
    grain: Grain
    rises: bool = False
    modest: bool = False
    one_source: bool = False
