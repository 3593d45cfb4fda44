//! Puts what an investigation found into sentences. They speak of contribution, and never of cause.

use bigdecimal::{BigDecimal, Signed};
use itertools::Itertools;

use super::parts::{Part, Parts};
use crate::agent::template::change_in_words;
use crate::domain::heading::{in_sentence, in_words};
use crate::domain::{Symbol, Table, Value};
use crate::investigate::{
    Cell, Contributor, Days, Dimensions, EARLIER, Figure, Findings, Gap, LATER, Segment, Signal, Turnover,
    Window, Windows,
};
use crate::render::column::ColumnFormat;
use crate::render::number::{self, Digits};
use crate::render::text_table::{one_line, shorten};
use crate::{locale, say};

const MAX_LABEL_LENGTH: usize = 60;
const MAX_DIMENSIONS_NAMED: usize = 6;
/// A smaller effect of the calendar, as a share of the change, counts as ruled out.
const MIN_CALENDAR_SHARE: f64 = 0.2;
const MIN_EARLIER_CHANGES: usize = 4;
/// The search's own sums may differ from the figure by this share, as that may be rounded.
const TOLERANCE: f64 = 0.02;

/// All that is known of one change.
pub struct Account<'a> {
    pub figure: &'a Figure<'a>,
    pub windows: &'a Windows,
    /// Each window in words.
    pub periods: Vec<String>,
    /// Whether the windows were cut to the days that are over, or else the latest is not over.
    pub is_cut: bool,
    pub is_open: bool,
    pub gap: Option<Gap>,
    pub dimensions: Dimensions,
    pub findings: Option<Findings>,
    pub turnover: Option<Turnover>,
    subject: String,
    values: Vec<Option<f64>>,
    days: &'a Days,
    format: ColumnFormat,
}

impl<'a> Account<'a> {
    pub fn new(
        figure: &'a Figure<'a>,
        series: &Table,
        subject: String,
        periods: Vec<String>,
        values: Vec<Option<f64>>,
        windows: &'a Windows,
        days: &'a Days,
    ) -> Self {
        let format = ColumnFormat::new(series, 1, Digits::Readable);
        let (is_cut, is_open, gap, dimensions, findings, turnover) = Default::default();
        Self {
            figure,
            windows,
            periods,
            is_cut,
            is_open,
            gap,
            dimensions,
            findings,
            turnover,
            subject,
            values,
            days,
            format,
        }
    }

    pub fn change(&self) -> Option<f64> {
        Some(self.values[LATER]? - self.values[EARLIER]?)
    }

    pub fn can_be_split(&self) -> bool {
        self.figure.formula.is_some() && self.change().is_some()
    }

    /// Whether the search read the figure as the database computes it.
    pub fn agrees_with(&self, findings: &Findings) -> bool {
        [LATER, EARLIER].into_iter().all(|window| {
            let both = findings.whole[window].value(self.figure.is_ratio()).zip(self.values[window]);
            both.is_some_and(|(own, theirs)| (own - theirs).abs() <= TOLERANCE * theirs.abs().max(own.abs()))
        })
    }

    /// Empty days take from a total, and leave a ratio much as it was.
    pub fn gap_that_counts(&self) -> Option<Gap> {
        self.gap.filter(|_| self.can_be_split() && !self.figure.is_ratio())
    }

    pub fn is_percentage(&self) -> bool {
        self.format.symbol().is_percentage()
    }

    pub fn name(&self, segment: &Segment) -> String {
        locale::all_of(segment.0.iter().map(|(dimension, value)| {
            let dimension = &self.dimensions.all[*dimension].name;
            let value = match value {
                Value::Null => return say!("why-no-value", dimension = dimension),
                Value::Bool(truth) => say!(if *truth { "layout-yes" } else { "layout-no" }),
                Value::Text(text) => say!("quoted", text = shorten(&one_line(text), MAX_LABEL_LENGTH)),
                number => number.as_text().into_owned(),
            };
            say!("headline-cell", heading = dimension, value = value)
        }))
    }

    pub fn days_of(&self, days: Window) -> String {
        locale::days(days.start, days.last_day())
    }

    pub fn headline(&self, parts: Option<&Parts>) -> String {
        let gap = self.gap.map(|gap| {
            say!(if gap.is_ongoing { "why-stalled" } else { "why-gap" }, days = self.days_of(gap.days))
        });
        let open = self.is_open.then(|| say!("why-open", period = self.periods[LATER]));
        let found = match (parts, &self.findings) {
            (Some(parts), _) => self.contributions(parts),
            _ if self.change().is_none() => Vec::new(),
            (None, Some(findings)) if findings.contributors.is_empty() => vec![self.nothing(findings)],
            _ => vec![say!(if self.figure.formula.is_some() { "why-not-searched" } else { "why-no-parts" })],
        };
        let first = self.findings.as_ref().and_then(|it| it.contributors.first()).filter(|_| parts.is_some());
        let whole = self.findings.as_ref().map(|it| &it.whole).filter(|_| self.gap.is_none());
        let volume =
            first.map(|it| &it.cells).or(whole).and_then(|cells| self.volume(cells, first.is_some()));
        let details = [volume, self.calendar(), self.turnover().filter(|_| self.gap.is_none())];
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
        let is_mix = |contributor: &Contributor| self.figure.is_ratio() && contributor.signal == Signal::Base;
        let mut tells_mix = true;
        for (contributor, part) in contributors.iter().zip(others) {
            let (segment, [was, now]) = (locale::capitalised(&part.label), self.ends(part));
            if is_mix(contributor) {
                let whole = self.findings.as_ref().map_or(&contributor.cells, |findings| &findings.whole);
                let [from, to] =
                    [EARLIER, LATER].map(|it| percent(contributor.cells[it].base / whole[it].base));
                let mix = std::mem::take(&mut tells_mix)
                    .then(|| say!("why-mix", amount = self.signed(parts.mix), total = total));
                let shift = say!("why-shift", segment = segment, from = from, to = to, was = was, now = now);
                lines.push(locale::sentences(mix.into_iter().chain([shift])));
                continue;
            }
            let stop = (contributor.signal == Signal::Stop).then(|| {
                let window = self.windows.0[LATER];
                let start =
                    contributor.cells[LATER].last_day.and_then(|day| day.succ_opt()).unwrap_or(window.start);
                say!("why-stopped", segment = segment, days = self.days_of(Window { start, ..window }))
            });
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
        let verdict = match () {
            () if findings.searched.is_empty() => "why-no-dimensions",
            () if findings.missed.is_empty() => "why-nothing",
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

    fn calendar_factor(&self, place: usize) -> f64 {
        let applies = self.figure.adds_up() && !self.figure.is_ratio();
        if applies {
            self.days.calendar_factor(self.windows.0[place], self.windows.0[place + 1])
        } else {
            1.0
        }
    }

    fn calendar(&self) -> Option<String> {
        let (effect, change) = (self.values[EARLIER]? * (self.calendar_factor(LATER) - 1.0), self.change()?);
        let [later, earlier] = [LATER, EARLIER].map(|window| self.windows.0[window].length());
        let id = if later == earlier { "why-weekdays" } else { "why-calendar" };
        (effect.abs() > MIN_CALENDAR_SHARE * change.abs() && !self.is_open)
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
            counted.map_or_else(|| self.figure.rows_in_words(), |(name, _)| in_sentence(&in_words(name)));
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
            _ if stayed <= gone => None,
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

    pub fn notes(&self) -> Vec<String> {
        let cut = self.is_cut.then(|| say!("why-like-for-like"));
        let Some(findings) = &self.findings else { return cut.into_iter().collect() };
        let has_stopped = findings.contributors.iter().any(|it| it.signal == Signal::Stop);
        let ruled_out = [
            ("why-not-unfinished", !self.is_open),
            (
                "why-not-calendar",
                self.calendar().is_none() && self.days.are_steady() && !self.is_open && self.figure.adds_up(),
            ),
            ("why-not-stalled", self.gap.is_none() && !has_stopped && self.days.are_steady()),
        ];
        let ruled_out =
            ruled_out.into_iter().filter(|(_, is_out)| *is_out).map(|(id, _)| say!(id)).collect_vec();
        let named = findings.contributors.iter().flat_map(|it| &it.segment.0).map(|it| it.0).collect_vec();
        let list = |dimensions: &[usize]| {
            let names = dimensions
                .iter()
                .filter(|it| !named.contains(it))
                .map(|it| self.dimensions.all[*it].name.clone());
            let names = names.collect_vec();
            (!names.is_empty())
                .then(|| locale::some_of(names.clone(), names.len() as u64, MAX_DIMENSIONS_NAMED))
        };
        let lines = [
            (!ruled_out.is_empty()).then(|| say!("why-ruled-out", causes = locale::all_of(ruled_out))),
            list(&findings.searched).map(|it| {
                say!(if named.is_empty() { "why-searched" } else { "why-also-searched" }, dimensions = it)
            }),
            (!named.is_empty()).then(|| say!("why-not-cause")),
        ];
        let missed = list(&findings.missed).map(|dimensions| say!("why-missed", dimensions = dimensions));
        let checked = Some(locale::sentences(lines.into_iter().flatten())).filter(|line| !line.is_empty());
        cut.into_iter().chain(checked).chain(missed).collect()
    }

    /// A step of the waterfall, to the places that the sentences give it.
    pub fn rounded(&self, size: f64) -> Value {
        let scale = if *self.format.symbol() == Symbol::Fraction { 2 } else { 0 };
        Value::Decimal(decimal(size).round(self.format.places() + scale).to_plain_string())
    }

    /// A difference. That between two percentages is in points.
    fn signed(&self, size: f64) -> String {
        let size = self.rounded(size).as_decimal().unwrap_or_default();
        let written = format!("{}{}", if size.is_positive() { "+" } else { "" }, self.format.figure(&size));
        match written.strip_suffix('%') {
            Some(points) => format!("{} {}", points.trim_end(), say!("why-points")),
            None => written,
        }
    }
}

fn decimal(value: f64) -> BigDecimal {
    Value::float(value).as_decimal().unwrap_or_default()
}

fn percent(share: f64) -> String {
    let share = decimal(share * 100.0);
    locale::percent(&locale::number(&share, number::places_short_of_100(&share, 1)))
}
