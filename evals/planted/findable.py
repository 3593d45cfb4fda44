"""Whether plain group-by comparisons of the two periods lead to what was planted."""

from itertools import combinations
from math import sqrt

from figures import Comparison, mean_variance
from model import Company, Period, Segment, Slot, matches

SMALLEST_CHANGE = 0.05  # of the earlier figure
MODEST_SCORE, CLEAR_SCORE = 5.0, 7.0  # in standard errors
MODEST_MIX, CLEAR_MIX = 3.2, 4.5
LEAD = 1.15  # over the best other explanation
QUIET = 3.5  # what sampling noise and wobble can reach


def sized(slot: Slot, score: float, modest: float, clear: float) -> bool:
    score = score if slot.rises else -score
    return modest <= score < clear if slot.modest else score >= clear


def segment_found(company: Company, slot: Slot, seen: Comparison, segment: Segment) -> bool:
    """The segment stands out, carries most of the change, and beats every other segment."""
    score = seen.score(segment)
    if not sized(slot, score, MODEST_SCORE, CLEAR_SCORE):
        return False
    rest = seen.without(segment)
    weight = rest.after.all.count / seen.after.all.count if seen.measure.is_mean else 1.0
    if abs(rest.change) * weight > 0.3 * abs(seen.change):
        return False
    # With the segment gone, each half of a pair looks like any other value.
    if len(segment) == 2 and any(abs(rest.score({key: value})) > 2 for key, value in segment.items()):
        return False
    if any(abs(other) >= QUIET for key in company.dimensions for other in rest.scores((key,)).values()):
        return False
    rivals: list[tuple[str, ...]] = [(key,) for key in company.dimensions]
    if len(segment) == 2:
        rivals += combinations(company.dimensions, 2)
    others = (keys for keys in rivals if set(keys) != set(segment))
    return all(max(map(abs, seen.scores(keys).values())) * LEAD <= abs(score) for keys in others)


def mix_found(company: Company, slot: Slot, seen: Comparison, segment: Segment) -> bool:
    """The mix of one dimension explains the change, better than any other, and its groups held still."""
    ((key, value),) = segment.items()
    score = seen.change / sqrt(mean_variance(seen.before.all, seen.after.all))
    if not sized(slot, score, MODEST_MIX, CLEAR_MIX):
        return False
    explained = seen.mix_effect(key) / seen.change
    moves = seen.share_moves(key)
    moved = abs(moves.pop(value))
    return (
        0.85 <= explained <= 1.15
        and all(abs(move) * LEAD < moved for move in moves.values())
        and seen.largest_drift(key) < 2.3
        and all(seen.mix_effect(k) / seen.change < 0.7 * explained for k in company.dimensions if k != key)
    )


def stall_found(company: Company, seen: Comparison, segment: Segment, later: Period) -> bool:
    """Rows that came steadily stop early, and the gap accounts for the fall."""
    rows = [row for row in seen.after.rows if matches(row, segment)]
    if not rows:
        return False
    latest = max(str(row[company.time])[:10] for row in rows)
    days = [day.isoformat() for day in later.days()]
    silent = sum(day > latest for day in days)
    missing = silent * len(rows) / (len(days) - silent)
    if silent < 2 or missing < 40:
        return False
    if segment:
        return abs(seen.without(segment).change) <= 0.3 * abs(seen.change)
    return -seen.change / seen.before.figure <= 1.5 * (silent + 1) / len(days)


def findable(company: Company, slot: Slot, seen: Comparison, segment: Segment, later: Period) -> bool:
    if slot.kind == "noise":
        return abs(seen.change) > 1e-6
    if (seen.change if slot.rises else -seen.change) < SMALLEST_CHANGE * seen.before.figure:
        return False
    if slot.kind == "stalled":
        return stall_found(company, seen, segment, later)
    if slot.kind == "mix":
        return mix_found(company, slot, seen, segment)
    return segment_found(company, slot, seen, segment)
