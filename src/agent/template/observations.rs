//! What an analyst would remark on in a result, as finished clauses. The model only picks and joins them.

use bigdecimal::{BigDecimal, Signed, ToPrimitive};
use itertools::Itertools;

use super::format::Format;
use super::plain::{heading, main_measure, name, naming};
use super::{ResultFacts, change_in_words};
use crate::domain::{Sum, read_time};
use crate::{locale, say};

/// A figure this many times the next one stands apart from it.
const BREAK: f64 = 1.25;
/// An outlier is this many times as far from its neighbours as is usual, and this share of their size.
const OUTLIER: (f64, f64) = (4.0, 0.2);
/// Each side of a turning point covers this share of the series' range, and this many of its usual steps.
const MIN_LEG: (f64, f64) = (0.4, 2.0);
const RUN: usize = 3;
const MAX_ROWS: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// It has no full stop, and starts as it would inside a sentence.
    pub clause: String,
    /// Whether it starts with a stored value, which keeps its own letter case.
    pub opens_with_name: bool,
}

/// One measure, and the rows that have it: from the highest down, or in order of time.
struct Reading<'a> {
    facts: &'a ResultFacts<'a>,
    column: usize,
    rows: Vec<usize>,
    names: Vec<String>,
    sizes: Vec<f64>,
    measure: String,
}

pub fn observations(title: &str, facts: &ResultFacts) -> Vec<Observation> {
    if facts.table.rows.len() == 1 && facts.roles.len() == 1 && facts.is_measure(0) {
        let is_named = !title.is_empty() && !title.ends_with(['?', '？']);
        let subject = if is_named { title.to_owned() } else { heading(facts, 0) };
        let clause = say!("seen-value", subject = subject, figure = facts.written(0, 0));
        return vec![Observation { clause, opens_with_name: false }];
    }
    let Some(reading) = Reading::of(facts) else { return Vec::new() };
    let clauses = if facts.time.is_some() { reading.of_series() } else { reading.of_ranking() };
    let observation = |clause: String| {
        let opens_with_name = reading.names.iter().any(|name| clause.starts_with(name));
        Observation { clause, opens_with_name }
    };
    clauses.into_iter().flatten().map(observation).collect()
}

impl<'a> Reading<'a> {
    /// `None` unless the rows are one ranking or one series, in which each has a name of its own.
    fn of(facts: &'a ResultFacts<'a>) -> Option<Self> {
        let column = main_measure(facts).filter(|_| facts.table.rows.len() <= MAX_ROWS)?;
        let mut rows = facts.ranked(&facts.all_rows(), column);
        let labels = match facts.time {
            Some(time) => {
                let is_alone = facts.label_columns().into_iter().all(|it| it == time || !facts.varies(it));
                let open = facts.open_rows();
                let is_past =
                    |cell| read_time(cell, true).is_none_or(|(start, _)| start.date() <= facts.today);
                let is_over = |row: &usize| {
                    let cell = &facts.table.rows[*row][time];
                    !open.contains(row) && !cell.is_null() && is_past(cell)
                };
                rows.retain(is_over);
                rows.sort_by(|one, other| facts.compare(time, *one, *other));
                (is_alone && !facts.is_cut()).then(|| vec![time])?
            }
            None => {
                rows.sort_by(|one, other| facts.compare(column, *other, *one));
                naming(facts)
            }
        };
        let names =
            rows.iter().map(|row| name(facts, *row, &labels).unwrap_or_else(|| say!("headline-no-label")));
        let names = Some(names.collect_vec()).filter(|names| names.len() > 1 && names.iter().all_unique())?;
        let sizes = rows
            .iter()
            .map(|row| facts.column(column).sizes[*row].as_ref()?.to_f64())
            .collect::<Option<_>>()?;
        let compares = facts.table.sum_within(column, &[]) != Sum::MixedUnits;
        compares.then(|| Self { facts, column, rows, names, sizes, measure: heading(facts, column) })
    }

    fn figure(&self, place: usize) -> String {
        self.facts.written(self.rows[place], self.column)
    }

    /// A figure with its row's name, or a name with its figure.
    fn dated(&self, place: usize) -> String {
        say!("headline-aside", text = self.figure(place), aside = self.names[place])
    }

    fn named(&self, place: usize) -> String {
        say!(
            "headline-aside",
            text = self.names[place],
            aside = self.whole_share(place).unwrap_or_else(|| self.figure(place))
        )
    }

    fn amount(&self, places: std::ops::Range<usize>) -> Option<BigDecimal> {
        self.facts.amount(&self.rows[places], self.column)
    }

    /// The share that some rows have of all that are shown.
    fn share(&self, places: std::ops::Range<usize>) -> Option<String> {
        let total = self.facts.amount(&self.facts.all_rows(), self.column).filter(Signed::is_positive)?;
        let are_parts = self.sizes.iter().all(|size| *size >= 0.0);
        Some(Format::percentage().write(&(self.amount(places).filter(|_| are_parts)? / total), 1))
    }

    fn whole_share(&self, place: usize) -> Option<String> {
        self.share(place..place + 1).filter(|_| !self.facts.is_cut())
    }

    /// How a figure moved between two rows. A percentage of a percentage would be read as points.
    fn change(&self, from: usize, to: usize) -> Option<String> {
        let is_plain = !self.facts.column(self.column).format.symbol().is_percentage();
        change_in_words(&self.amount(from..from + 1).filter(|_| is_plain)?, &self.amount(to..to + 1)?)
    }

    fn of_ranking(&self) -> Vec<Option<String>> {
        let (facts, sizes, last) = (self.facts, &self.sizes, self.rows.len() - 1);
        let [has_top, has_bottom] =
            [true, false].map(|highest| !facts.may_hide_extreme(self.column, highest));
        let lead = |place: &usize| if sizes[*place] > 0.0 { sizes[*place - 1] / sizes[*place] } else { 0.0 };
        let widest = (1..=last.min(RUN + 1)).max_by(|one, other| lead(one).total_cmp(&lead(other)));
        let apart = widest.filter(|place| lead(place) >= BREAK && has_top && last >= RUN);
        let top = apart.filter(|place| *place > 1).unwrap_or(RUN);
        let leader = (has_top && sizes[0] > sizes[1]).then(|| {
            let figure = match self.whole_share(0) {
                Some(share) => say!("seen-with-share", figure = self.figure(0), share = share),
                None => self.figure(0),
            };
            let next = locale::all_of((1..=last.min(2)).map(|place| self.named(place)));
            say!("seen-leader", name = self.names[0], measure = self.measure, figure = figure, next = next)
        });
        let concentration = (has_top && top < last && sizes[top - 1] > sizes[top]).then(|| {
            let (share, total) =
                (self.share(0..top)?, facts.column(self.column).format.figure(&self.amount(0..last + 1)?));
            let id = if facts.is_cut() { "seen-top-of-shown" } else { "seen-top" };
            Some(say!(id, count = top, share = share, total = total, shown = last + 1))
        });
        let gap = apart.map(|count| {
            let drop = Format::percentage()
                .write(&BigDecimal::try_from(1.0 - 1.0 / lead(&count)).unwrap_or_default(), 1);
            let names = locale::all_of(self.names[..count].iter().cloned());
            say!(
                "seen-gap",
                names = names,
                count = count,
                next = self.names[count],
                drop = drop,
                last = self.names[count - 1]
            )
        });
        let pack = (last >= top + 2).then(|| {
            let id = if sizes[last] > 0.0 && sizes[top] <= sizes[last] * BREAK {
                "seen-pack"
            } else {
                "seen-spread"
            };
            say!(id, count = last + 1 - top, high = self.dated(top), low = self.dated(last))
        });
        let lowest = (has_bottom && last > 2 && sizes[last] < sizes[last - 1]).then(|| {
            let figure = self
                .whole_share(last)
                .map(|share| say!("seen-with-share", figure = self.figure(last), share = share));
            say!("seen-lowest", name = self.names[last], figure = figure.unwrap_or_else(|| self.figure(last)))
        });
        vec![leader, concentration.flatten(), gap, pack, lowest]
    }

    fn of_series(&self) -> Vec<Option<String>> {
        let (sizes, last, measure) = (&self.sizes, self.rows.len() - 1, &self.measure);
        let course = |from: usize, to: usize| {
            let [was, now] = [from, to].map(|place| self.dated(place));
            match self.change(from, to) {
                Some(change) => say!("seen-change", measure = measure, change = change, was = was, now = now),
                None => say!("seen-course", measure = measure, was = was, now = now),
            }
        };
        let only =
            |sign: f64| (0..=last).max_set_by(|a, b| (sign * sizes[*a]).total_cmp(&(sign * sizes[*b])));
        let [peak, low] =
            [1.0, -1.0].map(|sign| only(sign).into_iter().exactly_one().ok().filter(|_| last >= RUN));
        // A period that is not over may be higher already.
        let peak = peak
            .filter(|at| self.facts.extremes(&self.facts.all_rows(), self.column, true) == [self.rows[*at]]);
        let extremes =
            [("seen-peak", peak), ("seen-low", low)].map(|(id, at)| Some(say!(id, figure = self.dated(at?))));
        // A missing period would make two rows neighbours that are not.
        let is_regular = last >= 2 * RUN - 1 && !self.facts.has_gaps();
        let steps = sizes.iter().tuple_windows().map(|(one, next)| next - one).collect_vec();
        let trend = [("seen-rising", 1.0), ("seen-falling", -1.0)].into_iter().find_map(|(id, sign)| {
            let count = steps.iter().filter(|step| sign * **step > 0.0).count();
            (count * 4 >= last * 3).then(|| say!(id, measure = measure, count = count, steps = last))
        });
        let turn = peak.zip(low).and_then(|(peak, low)| {
            let is_turn = |at: &usize| {
                let leg = (sizes[*at] - sizes[0]).abs().min((sizes[*at] - sizes[last]).abs());
                let least = (MIN_LEG.0 * (sizes[peak] - sizes[low])).max(MIN_LEG.1 * self.usual_step());
                (2..last - 1).contains(at) && leg >= least && Some(*at) != self.outlier()
            };
            let at = [peak, low].into_iter().filter(is_turn).max()?;
            let id = if at == peak { "seen-turned-down" } else { "seen-turned-up" };
            Some(say!(id, measure = measure, at = self.dated(at), now = self.dated(last)))
        });
        let outlier = self.outlier().map(|at| {
            let [before, after] = [at - 1, at + 1].map(|place| self.figure(place));
            say!(
                "seen-outlier",
                name = self.names[at],
                figure = self.figure(at),
                before = before,
                after = after
            )
        });
        let sharpest = steps.iter().position_max_by(|one, other| one.abs().total_cmp(&other.abs()));
        let sharpest =
            sharpest.map(|at| say!("seen-sharpest", was = self.dated(at), now = self.dated(at + 1)));
        let busiest = sizes.windows(RUN).map(|run| run.iter().sum::<f64>()).position_max_by(f64::total_cmp);
        let busiest = busiest.and_then(|at| {
            let share = self.share(at..at + RUN)?;
            Some(say!("seen-busiest", first = self.names[at], last = self.names[at + RUN - 1], share = share))
        });
        let patterns = [trend, turn, outlier, sharpest, busiest].into_iter().filter(|_| is_regular);
        let latest = (last > 1).then(|| say!("seen-latest", change = course(last - 1, last)));
        [Some(course(0, last))].into_iter().chain(extremes).chain(patterns).chain([latest]).collect()
    }

    fn usual_step(&self) -> f64 {
        let steps = self.sizes.iter().tuple_windows().map(|(one, next)| (next - one).abs());
        steps.sorted_by(f64::total_cmp).nth(self.sizes.len() / 2 - 1).unwrap_or_default()
    }

    /// The row that is far above both its neighbours, or far below.
    fn outlier(&self) -> Option<usize> {
        let distance = |(before, own, after): (&f64, &f64, &f64)| {
            if (own - before) * (own - after) > 0.0 {
                (own - before).abs().min((own - after).abs())
            } else {
                0.0
            }
        };
        let distances = self.sizes.iter().tuple_windows().map(distance).collect_vec();
        let at = distances.iter().copied().position_max_by(f64::total_cmp)?;
        (distances[at] > OUTLIER.0 * self.usual_step() && distances[at] > OUTLIER.1 * self.sizes[at].abs())
            .then_some(at + 1)
    }
}
