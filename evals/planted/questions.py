"""The wording of questions. It does not depend on the kind of case."""

from random import Random

from model import Grain, Measure, Period
from plan import month, week

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
TEMPLATES = (
    "Why did {measure} {verb} {when} compared with {before}?",
    "why did {measure} {verb} {when}?",
    "{Measure} {past} {when} versus {before}. What happened?",
    "What's behind the {noun} in {measure} {when}?",
    "Can you explain why {measure} was {comparative} {when} than {then}?",
    "Looks like {measure} {past} {when}. Any idea why?",
    "What drove the {noun} in {measure} {when} vs {before}?",
    "{Measure} was {comparative} {when} than {then} - where did that come from?",
    "I need to explain the {noun} in {measure} {when}, relative to {before}. What caused it?",
    "how come {measure} {past} {when} vs {before}",
)
# Verb, past tense, noun.
RISES = (("rise", "rose", "rise"), ("go up", "went up", "increase"), ("increase", "increased", "uptick"))
FALLS = (("fall", "fell", "fall"), ("go down", "went down", "decline"), ("drop", "dropped", "drop"))


def phrases(rng: Random, grain: Grain, earlier: Period, later: Period) -> tuple[str, str, str]:
    """The later period as an adverb, and the earlier one as a noun and as an adverb."""
    name, previous = MONTHS[later.first.month - 1], MONTHS[earlier.first.month - 1]
    if grain == "month":
        if later == month(1) and rng.random() < 0.4:
            return "last month", "the month before", "the month before"
        year = rng.choice(("", f" {later.first.year}"))
        return f"in {name}{year}", previous, f"in {previous}"
    if later == week(1) and rng.random() < 0.7:
        return "last week", "the week before", "the week before"
    day = rng.choice((f"{later.first.day} {name}", f"{name} {later.first.day}"))
    lead = rng.choice(("of", "starting", "beginning Monday"))
    return f"in the week {lead} {day}", "the previous week", "in the previous week"


def ask(rng: Random, measure: Measure, grain: Grain, earlier: Period, later: Period, rose: bool) -> str:
    name = rng.choice(measure.names)
    verb, past, noun = rng.choice(RISES if rose else FALLS)
    when, before, then = phrases(rng, grain, earlier, later)
    return rng.choice(TEMPLATES).format(
        measure=name,
        Measure=name[0].upper() + name[1:],
        verb=verb,
        past=past,
        noun=noun,
        comparative="higher" if rose else "lower",
        when=when,
        before=before,
        then=then,
    )
