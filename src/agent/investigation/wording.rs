//! Puts what an investigation found into sentences. They speak of contribution, and never of cause.

use bigdecimal::BigDecimal;
use itertools::Itertools;

use super::account::{Account, decimal};
use super::parts::{Part, Parts};
use crate::agent::template::change_in_words;
use crate::domain::Value;
use crate::domain::heading::{in_sentence, in_words};
use crate::investigate::{Cell, Contributor, EARLIER, Findings, LATER, Signal, Turnover, Window};
use crate::render::number;
use crate::{locale, say};

/// A smaller share of the change is not worth a sentence.
const MIN_SHARE: f64 = 0.2;
const MIN_EARLIER_CHANGES: usize = 4;
/// A row this many times the largest of all earlier periods is worth naming.
const OUTSIZED: f64 = 3.0;

impl Account<'_> {
    pub fn headline(&self, parts: Option<&Parts>) -> String {
        let gap = self.gap.map(|gap| match self.days.first().filter(|first| *first == gap.days.end) {
            Some(first) => say!("why-starts", day = locale::day(first)),
            None => say!("why-stalled", days = self.days_of(gap.days)),
        });
        let open = self.is_open.then(|| say!("why-open", period = self.periods[LATER]));
        let found = match (parts, &self.findings) {
            (Some(parts), _) => self.contributions(parts),
            _ if self.change().is_none() => Vec::new(),
            (None, Some(findings)) if findings.contributors.is_empty() => vec![self.nothing(findings)],
            _ => vec![say!(if self.figure.formula.is_some() { "why-not-searched" } else { "why-no-parts" })],
        };
        let first = self.findings.as_ref().and_then(|it| it.contributors.first()).filter(|_| parts.is_some());
        let cells = first.map(|it| &it.cells).or(self.findings.as_ref().map(|it| &it.whole));
        let [volume, turnover] =
            [cells.and_then(|cells| self.volume(cells, first.is_some())), self.turnover()];
        // These take in the empty days, and so would not add up with the parts.
        let details = [volume, self.calendar(), turnover].map(|line| line.filter(|_| self.gap.is_none()));
        let opening = locale::sentences(gap.into_iter().chain([self.overall()]).chain(open));
        [opening].into_iter().chain(found).chain(details.into_iter().flatten()).join("\n")
    }

    fn overall(&self) -> String {
        let (measure, from, to) = (&self.subject, &self.periods[EARLIER], &self.periods[LATER]);
        let [was, now] = [EARLIER, LATER].map(|window| self.values[window].map(decimal));
        let written = |value: &BigDecimal| self.format.figure(value);
        match (was, now) {
            (Some(was), Some(now)) => match change_in_words(&was, &now).filter(|_| !self.is_percentage()) {
                Some(change) => {
                    let (was, now) = (written(&was), written(&now));
                    say!(
                        "why-changed",
                        measure = measure,
                        change = change,
                        was = was,
                        from = from,
                        now = now,
                        to = to
                    )
                }
                None => say!(
                    "why-went",
                    measure = measure,
                    was = written(&was),
                    from = from,
                    now = written(&now),
                    to = to
                ),
            },
            (Some(was), None) => {
                say!("why-unrecorded", measure = measure, to = to, was = written(&was), from = from)
            }
            (None, Some(now)) => {
                say!("why-unrecorded", measure = measure, to = from, was = written(&now), from = to)
            }
            (None, None) => say!("headline-no-value"),
        }
    }

    fn contributions(&self, parts: &Parts) -> Vec<String> {
        let total = self.signed(self.change().unwrap_or_default());
        let (gap, others) = parts.each.split_at(usize::from(self.gap_that_counts().is_some()));
        let mut lines = gap
            .iter()
            .map(|it| say!("why-gap-part", amount = self.signed(it.contribution), total = total))
            .collect_vec();
        let contributors = self.findings.as_ref().map_or(&[][..], |findings| &findings.contributors);
        let is_mix = |contributor: &Contributor| self.figure.is_ratio() && contributor.signal != Signal::Rate;
        let mut tells_mix = true;
        for (contributor, part) in contributors.iter().zip(others) {
            let (segment, [was, now]) = (locale::capitalised(&part.label), self.ends(part));
            let stop = (contributor.signal == Signal::Stop).then(|| {
                let window = self.windows.0[LATER];
                let start =
                    contributor.cells[LATER].last_day.and_then(|day| day.succ_opt()).unwrap_or(window.start);
                say!("why-stopped", segment = segment, days = self.days_of(Window { start, ..window }))
            });
            if is_mix(contributor) {
                let whole = self.findings.as_ref().map_or(&contributor.cells, |findings| &findings.whole);
                let [from, to] =
                    [EARLIER, LATER].map(|it| percent(contributor.cells[it].base / whole[it].base));
                let mix = std::mem::take(&mut tells_mix)
                    .then(|| say!("why-mix", amount = self.signed(parts.mix), total = total));
                let shift = say!("why-shift", segment = segment, from = from, to = to, was = was, now = now);
                lines.push(locale::sentences(stop.into_iter().chain(mix).chain([shift])));
                continue;
            }
            let amount = self.signed(part.contribution);
            let share =
                say!("why-accounts", segment = segment, amount = amount, total = total, was = was, now = now);
            lines.push(locale::sentences(stop.into_iter().chain([share])));
        }
        let rest =
            others.last().filter(|rest| rest.earlier.or(rest.later).is_some()).map(|rest| self.ends(rest));
        lines.extend(rest.map(|[was, now]| say!("why-rest-went", was = was, now = now)));
        lines
    }

    fn ends(&self, part: &Part) -> [String; 2] {
        [part.earlier, part.later].map(|value| self.format.write(&value.map_or(Value::Null, Value::float)))
    }

    fn nothing(&self, findings: &Findings) -> String {
        let growth = |place: usize| {
            let (now, then) = (self.values[place]?, self.values[place + 1]?);
            Some((now / (then * self.calendar_factor(place)) - 1.0).abs()).filter(|growth| growth.is_finite())
        };
        let earlier = (EARLIER..self.values.len() - 1).filter_map(growth).collect_vec();
        let (largest, count) = (earlier.iter().copied().fold(0.0, f64::max), earlier.len());
        let is_like_them = self.windows.0[LATER].start - self.windows.0[EARLIER].start <= self.step();
        let size = growth(LATER).filter(|_| count >= MIN_EARLIER_CHANGES && is_like_them);
        let size =
            size.map(|size| say!(if size > largest { "why-larger" } else { "why-usual" }, count = count));
        // A single row hides in its own variance, so no test of segments can find it.
        let [own, others] = [&findings.whole[..=LATER], &findings.whole[EARLIER..]]
            .map(|cells| cells.iter().copied().sum::<Cell>().largest);
        if !self.figure.is_ratio()
            && own > OUTSIZED * others
            && self.change().is_some_and(|it| it > 0.0 && own * 2.0 > it)
        {
            return say!("why-one-row", amount = self.signed(own), period = self.periods[LATER]);
        }
        let verdict = match () {
            () if findings.searched.is_empty() => "why-no-dimensions",
            () if findings.missed.is_empty() && !self.dimensions.is_partial => "why-nothing",
            () => "why-nothing-so-far",
        };
        locale::sentences([say!(verdict)].into_iter().chain(size))
    }

    /// The longest time between two windows of the history, with room for a longer month.
    fn step(&self) -> chrono::TimeDelta {
        let steps =
            self.windows.0[EARLIER..].iter().tuple_windows().map(|(one, next)| one.start - next.start);
        steps.max().unwrap_or_default() * 5 / 4
    }

    pub fn calendar(&self) -> Option<String> {
        let (effect, change) = (self.values[EARLIER]? * (self.calendar_factor(LATER) - 1.0), self.change()?);
        let [later, earlier] = [LATER, EARLIER].map(|window| self.windows.0[window].length());
        let id = if later == earlier { "why-weekdays" } else { "why-calendar" };
        (effect.abs() > MIN_SHARE * change.abs() && !self.is_open)
            .then(|| say!(id, later = later, earlier = earlier, amount = self.signed(effect)))
    }

    /// Parts a sum's change into that of its volume and that of its average.
    fn volume(&self, cells: &[Cell], is_of_segment: bool) -> Option<String> {
        let formula = self.figure.formula.as_ref().filter(|it| !it.is_ratio() && !it.counts_distinct())?;
        let (now, then) = (cells[LATER], cells[EARLIER]);
        let (rate, earlier_rate) = (now.rate()?, then.rate().filter(|_| then.amount != then.amount_squares)?);
        let by_volume = (now.base - then.base) * (rate + earlier_rate) / 2.0;
        let counted = formula.amount.iter().exactly_one().ok().and_then(|term| term.quantity.as_ref());
        let what =
            counted.map(|(name, _)| in_sentence(&in_words(name))).or_else(|| self.figure.rows_in_words());
        let what = what.unwrap_or_else(|| say!("why-rows"));
        let [from, to] = [then, now].map(|cell| locale::count(cell.base.round() as u64));
        let [was, is] = [earlier_rate, rate].map(|rate| self.format.average(&decimal(rate)));
        let (volume, average) = (self.signed(by_volume), self.signed(now.amount - then.amount - by_volume));
        let of = self.findings.iter().flat_map(|it| &it.contributors).next().filter(|_| is_of_segment);
        let of =
            of.map_or_else(|| say!("why-overall"), |it| say!("why-within", segment = self.name(&it.segment)));
        let volume = say!("why-volume", amount = volume, what = what, from = from, to = to);
        Some(say!("why-volume-and-average", of = of, volume = volume, amount = average, was = was, now = is))
    }

    /// It tells something only where most things come back.
    fn turnover(&self) -> Option<String> {
        let Turnover { name, new, lost, kept } = self.turnover.as_ref()?;
        let [gained, gone, stayed] = [new, lost, kept].map(|kind| kind.0 as u64);
        match name.as_str() {
            _ if gained + gone == 0 => None,
            "" if stayed > 0 => Some(say!("why-came-and-went", new = gained, lost = gone, kept = stayed)),
            _ if stayed <= gone || (new.1 + lost.1).abs() < MIN_SHARE * self.change()?.abs() => None,
            name => {
                let [added, taken, moved] = [new, lost, kept].map(|kind| self.signed(kind.1));
                Some(say!(
                    "why-turnover",
                    name = name,
                    new = gained,
                    added = added,
                    lost = gone,
                    taken = taken,
                    kept = stayed,
                    moved = moved
                ))
            }
        }
    }
}

fn percent(share: f64) -> String {
    let share = decimal(share * 100.0);
    locale::percent(&locale::number(&share, number::places_short_of_100(&share, 1)))
}
