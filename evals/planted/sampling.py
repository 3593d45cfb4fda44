"""Random draws with the noise of real business data."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from itertools import accumulate
from math import exp
from random import Random
from typing import TypeVar

from model import FIRST_DAY, LAST_DAY, Company, Row, Value

T = TypeVar("T")
WOBBLE = 0.025  # spread of a value's weight, once by week and once by month
HOURS = (1, 1, 1, 1, 1, 2, 3, 5, 8, 10, 11, 11, 10, 10, 11, 10, 9, 8, 7, 7, 6, 4, 3, 2)
CLOCK = [f"{h:02}:{m:02}" for h, weight in enumerate(HOURS) for m in range(60) for _ in range(weight)]
STEMS = "Alder Birch Cobalt Delta Ember Fjord Granite Harbor Iris Juniper Kestrel Lumen Maple Nova Orchid"
TRADES = "Works Supply Trading Labs Group Partners Goods Systems Brands Studio"


def pick(rng: Random, weights: Mapping[T, float]) -> T:
    return rng.choices(list(weights), list(weights.values()))[0]


def token(rng: Random) -> str:
    return f"{rng.getrandbits(48):012x}"


def firm(rng: Random, serial: int) -> str:
    return f"{rng.choice(STEMS.split())} {rng.choice(TRADES.split())} {serial}"


def moments(rng: Random, day: date, count: int) -> list[str]:
    text = day.isoformat()
    return [f"{text} {clock}:{int(rng.random() * 60):02}" for clock in rng.choices(CLOCK, k=count)]


def start_date(rng: Random) -> str:
    """Most entities predate the fact rows; the rest arrive along the way."""
    return (FIRST_DAY + timedelta(days=rng.randint(-1500, (LAST_DAY - FIRST_DAY).days))).isoformat()


@cache
def stretch(day: date) -> date:
    """The first day of the run that shares this day's week and month."""
    return max(day - timedelta(days=day.weekday()), day.replace(day=1))


class Wobble:
    """A factor near one for each key, drawn anew each week and each month."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.seen: dict[tuple[object, str, int], float] = {}

    def at(self, key: object, day: date) -> float:
        factor = 1.0
        for slot in ((key, "week", (day - FIRST_DAY).days // 7), (key, "month", day.year * 12 + day.month)):
            if slot not in self.seen:
                self.seen[slot] = exp(self.rng.gauss(0, WOBBLE))
            factor *= self.seen[slot]
        return factor


class Shares:
    """The values of one column. Their shares differ by seed and wobble over time."""

    def __init__(self, rng: Random, weights: Mapping[Value, float]) -> None:
        self.rng = rng
        self.weights = {value: weight * rng.uniform(0.85, 1.15) for value, weight in weights.items()}
        self.values = list(weights)
        self.wobble = Wobble(rng)
        self.totals: dict[date, list[float]] = {}

    def draw(self, day: date, count: int) -> list[Value]:
        start = stretch(day)
        if start not in self.totals:
            self.totals[start] = list(accumulate(w * self.wobble.at(v, day) for v, w in self.weights.items()))
        return self.rng.choices(self.values, cum_weights=self.totals[start], k=count)


def standout(rng: Random, shares: Mapping[str, Shares], columns: Sequence[str]) -> tuple[str, Value]:
    """A column and a value, different by seed, whose rows always run higher than the rest."""
    column = rng.choice(columns)
    weights = shares[column].weights
    total = sum(weights.values())
    return column, rng.choice([v for v, w in weights.items() if v is not None and 0.08 < w / total < 0.3])


class Pool:
    """Entities that recur, some far more than others. Shares wobble along the `by` columns."""

    def __init__(self, rng: Random, rows: list[Row], by: Sequence[str], skew: float, since: str = "") -> None:
        self.rng = rng
        self.wobble = Wobble(rng)
        self.members = [(row, [(c, row[c]) for c in by], str(row[since]) if since else "") for row in rows]
        self.keys = list(dict.fromkeys(key for _, keys, _ in self.members for key in keys))
        self.totals = list(accumulate(min(rng.lognormvariate(0, skew), 12.0) for _ in rows))
        self.factors: dict[date, dict[tuple[str, Value], float]] = {}

    def draw(self, day: date, count: int) -> list[Row]:
        start, text = stretch(day), day.isoformat()
        if start not in self.factors:
            self.factors[start] = {key: self.wobble.at(key, day) for key in self.keys}
        factors = self.factors[start]
        # Draw by fixed weight, then keep each draw with a chance that follows the wobble.
        found: list[Row] = []
        while len(found) < count:
            drawn = self.rng.choices(self.members, cum_weights=self.totals, k=count - len(found))
            for row, keys, since in drawn:
                chance = 0.85
                for key in keys:
                    chance *= factors[key]
                if since <= text and self.rng.random() < chance:
                    found.append(row)
        return found


def daily_volumes(rng: Random, company: Company, total: int) -> dict[date, int]:
    """Spread about `total` rows over the days, with a weekly pattern and mild growth."""
    growth, wobble = rng.uniform(0.08, 0.25), Wobble(rng)
    levels: dict[date, float] = {}
    for offset in range((LAST_DAY - FIRST_DAY).days + 1):
        day = FIRST_DAY + timedelta(days=offset)
        level = company.weekdays[day.weekday()] * (1 + growth * offset / 365)
        levels[day] = level * wobble.at("all", day) ** 0.5 * exp(rng.gauss(0, 0.03))
    scale = total / sum(levels.values())
    return {day: max(1, round(rng.gauss(v * scale, (v * scale) ** 0.5))) for day, v in levels.items()}
