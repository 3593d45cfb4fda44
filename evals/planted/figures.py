"""The arithmetic of comparing two periods: figures, segment scores and mix effects."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from math import sqrt
from operator import mul

from model import Measure, Row, Segment, Value, matches, number

FEWEST_ROWS = 12  # a smaller group has no usable mean


@dataclass(frozen=True)
class Sums:
    count: int
    total: float
    squares: float

    @staticmethod
    def of(values: list[float]) -> "Sums":
        return Sums(len(values), sum(values), sum(map(mul, values, values)))

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(self.count - other.count, self.total - other.total, self.squares - other.squares)

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else 0.0


EMPTY = Sums(0, 0.0, 0.0)


def mean_variance(before: Sums, after: Sums) -> float:
    """The sampling variance of the difference between two means."""
    count = before.count + after.count
    spread = (before.squares + after.squares) / count - ((before.total + after.total) / count) ** 2
    return max(spread, 1e-9) * (1 / before.count + 1 / after.count)


class Side:
    """The rows of one period that a measure counts, and what each adds to the figure."""

    def __init__(self, measure: Measure, rows: list[Row]) -> None:
        column = measure.column
        self.rows = [row for row in rows if matches(row, measure.only)] if measure.only else rows
        if measure.aggregate == "count":
            self.values = [1.0] * len(self.rows)
        elif measure.aggregate == "rate":
            self.values = [float(row[column] == measure.hit) for row in self.rows]
        elif measure.aggregate == "distinct":
            # An entity's rows share one unit, so that the values add up to the distinct count.
            seen = Counter(row[column] for row in self.rows)
            self.values = [1 / seen[row[column]] for row in self.rows]
        else:
            self.values = [number(row[column]) for row in self.rows]
        self.all = Sums.of(self.values)
        self.figure = self.all.mean if measure.is_mean else self.all.total
        self.grouped: dict[tuple[str, ...], dict[tuple[Value, ...], Sums]] = {}
        self.columns: dict[str, list[Value]] = {}

    def column(self, key: str) -> list[Value]:
        if key not in self.columns:
            self.columns[key] = [row[key] for row in self.rows]
        return self.columns[key]

    def groups(self, keys: tuple[str, ...]) -> dict[tuple[Value, ...], Sums]:
        if keys not in self.grouped:
            found: defaultdict[tuple[Value, ...], list[float]] = defaultdict(list)
            labels = zip(*map(self.column, keys), strict=True)
            for label, value in zip(labels, self.values, strict=True):
                found[label].append(value)
            self.grouped[keys] = {label: Sums.of(values) for label, values in found.items()}
        return self.grouped[keys]

    def within(self, segment: Segment) -> Sums:
        return self.groups(tuple(segment)).get(tuple(segment.values()), EMPTY)


class Comparison:
    def __init__(self, measure: Measure, before: Side, after: Side) -> None:
        self.measure = measure
        self.before, self.after = before, after
        self.change = self.after.figure - self.before.figure

    def without(self, segment: Segment) -> "Comparison":
        before, after = ([r for r in s.rows if not matches(r, segment)] for s in (self.before, self.after))
        return Comparison(self.measure, Side(self.measure, before), Side(self.measure, after))

    def contrast(self, before: Sums, after: Sums) -> float:
        """By how many standard errors a group moved differently from all the other rows."""
        rest_before, rest_after = self.before.all - before, self.after.all - after
        if self.measure.is_mean:
            if min(before.count, after.count, rest_before.count, rest_after.count) < FEWEST_ROWS:
                return 0.0
            gap = (after.mean - before.mean) - (rest_after.mean - rest_before.mean)
            return gap / sqrt(mean_variance(before, after) + mean_variance(rest_before, rest_after))
        first, second = self.before.all.total, self.after.all.total
        share = (before.total + after.total) / (first + second)
        inside, outside = before.squares + after.squares, rest_before.squares + rest_after.squares
        variance = ((1 - share) ** 2 * inside + share**2 * outside) / (first * second)
        return (after.total / second - before.total / first) / sqrt(max(variance, 1e-12))

    def score(self, segment: Segment) -> float:
        return self.contrast(self.before.within(segment), self.after.within(segment))

    def scores(self, keys: tuple[str, ...]) -> dict[tuple[Value, ...], float]:
        before, after = self.before.groups(keys), self.after.groups(keys)
        return {v: self.contrast(before.get(v, EMPTY), after.get(v, EMPTY)) for v in before | after}

    def largest_drift(self, key: str) -> float:
        """The furthest that the mean of any one value moved, in standard errors."""
        before, after = self.before.groups((key,)), self.after.groups((key,))
        pairs = [(sums, after[value]) for value, sums in before.items() if value in after]
        return max(abs(b.mean - a.mean) / sqrt(mean_variance(a, b)) for a, b in pairs)

    def share_moves(self, key: str) -> dict[Value, float]:
        before, after = self.before.groups((key,)), self.after.groups((key,))
        first, second = self.before.all.count, self.after.all.count
        return {
            v[0]: after.get(v, EMPTY).count / second - before.get(v, EMPTY).count / first
            for v in before | after
        }

    def mix_effect(self, key: str) -> float:
        """How far the mean would have moved had only the shares of this dimension changed."""
        before, after = self.before.groups((key,)), self.after.groups((key,))
        effect = 0.0
        for value, move in self.share_moves(key).items():
            first, second = before.get((value,), EMPTY), after.get((value,), EMPTY)
            effect += move * (first.total + second.total) / (first.count + second.count)
        return effect
