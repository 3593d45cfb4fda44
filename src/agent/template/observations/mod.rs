//! What an analyst would remark on in a result, as finished clauses. The model only picks and joins them.

mod ranking;
mod series;

use std::ops::Range;

use bigdecimal::{BigDecimal, Signed, ToPrimitive};
use itertools::Itertools;

use super::ResultFacts;
use super::format::Format;
use super::plain::{heading, main_measure, name, naming};
use crate::domain::heading::stem;
use crate::domain::{Sum, has_word, read_time};
use crate::say;

const MAX_ROWS: usize = 2000;
const MAX_SERIES: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// It has no full stop, and starts as it would inside a sentence.
    pub clause: String,
    /// Whether it starts with a stored value, which keeps its own letter case.
    pub opens_with_name: bool,
    /// Whether it says what is measured, and so can follow a sentence on something else.
    pub names_measure: bool,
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

/// `section` varies the wording, so that a summary does not repeat one sentence.
pub fn observations(title: &str, facts: &ResultFacts, section: usize) -> Vec<Observation> {
    if facts.table.rows.len() == 1 && facts.roles.len() == 1 && facts.is_measure(0) {
        let is_named = !title.is_empty() && !title.ends_with(['?', '？']);
        let subject = if is_named { title.to_owned() } else { heading(facts, 0) };
        let clause = say!("seen-value", subject = subject, figure = facts.written(0, 0));
        return vec![Observation { clause, opens_with_name: false, names_measure: true }];
    }
    let compares = |column: &usize| facts.table.sum_within(*column, &[]) != Sum::MixedUnits;
    // Beside a rate, a result often has the counts that it is made of. The title tells which is meant.
    let likeness = |column: &usize| {
        stem(&facts.table.columns[*column].name).iter().filter(|word| has_word(title, word)).count()
    };
    let named = facts.measures().into_iter().max_set_by_key(likeness).into_iter().exactly_one().ok();
    let Some(column) =
        named.or_else(|| main_measure(facts)).filter(|_| facts.table.rows.len() <= MAX_ROWS).filter(compares)
    else {
        return Vec::new();
    };
    let rows = facts.ranked(&facts.all_rows(), column);
    let Some(time) = facts.time else {
        let ranked = rows.into_iter().sorted_by(|one, other| facts.compare(column, *other, *one));
        return Reading::new(facts, column, ranked.collect(), &naming(facts))
            .map_or(Vec::new(), |it| it.told(it.of_ranking(section)));
    };
    let open = facts.open_rows();
    let is_over = |row: &usize| {
        let cell = &facts.table.rows[*row][time];
        let has_begun = read_time(cell, true).is_none_or(|(start, _)| start.date() <= facts.today);
        has_begun && !open.contains(row) && !cell.is_null() && !facts.is_cut()
    };
    let rows = rows
        .into_iter()
        .filter(is_over)
        .sorted_by(|one, other| facts.compare(time, *one, *other))
        .collect_vec();
    let labels =
        facts.label_columns().into_iter().filter(|it| *it != time && facts.varies(*it)).collect_vec();
    if labels.is_empty() {
        return Reading::new(facts, column, rows, &[time]).map_or(Vec::new(), |it| it.told(it.of_series()));
    }
    // Of several series, the largest at their end each get their course.
    let series = rows.into_iter().into_group_map_by(|row| name(facts, *row, &labels)).into_iter().filter_map(
        |(name, rows)| {
            let own = Reading::new(facts, column, rows, &[time])?;
            Some(Reading { measure: say!("seen-measure-of", measure = own.measure, name = name?), ..own })
        },
    );
    let order = |it: &Reading| (it.sizes[it.sizes.len() - 1], it.rows[0]);
    let largest = series.k_largest_by(MAX_SERIES, |one, other| {
        order(one).partial_cmp(&order(other)).unwrap_or(std::cmp::Ordering::Equal)
    });
    largest.flat_map(|it| it.told(vec![Some(it.course(0, it.rows.len() - 1))])).collect()
}

impl<'a> Reading<'a> {
    /// `None` unless there are several rows, and `labels` give each a name of its own.
    fn new(facts: &'a ResultFacts<'a>, column: usize, rows: Vec<usize>, labels: &[usize]) -> Option<Self> {
        let names =
            rows.iter().map(|row| name(facts, *row, labels).unwrap_or_else(|| say!("headline-no-label")));
        let names = Some(names.collect_vec()).filter(|names| names.len() > 1 && names.iter().all_unique())?;
        let sizes = rows
            .iter()
            .map(|row| facts.column(column).sizes[*row].as_ref()?.to_f64())
            .collect::<Option<_>>()?;
        Some(Self { facts, column, rows, names, sizes, measure: heading(facts, column) })
    }

    fn told(&self, clauses: Vec<Option<String>>) -> Vec<Observation> {
        let observation = |clause: String| Observation {
            opens_with_name: self.names.iter().any(|name| clause.starts_with(name)),
            names_measure: clause.contains(&self.measure),
            clause,
        };
        clauses.into_iter().flatten().map(observation).collect()
    }

    fn figure(&self, place: usize) -> String {
        self.facts.written(self.rows[place], self.column)
    }

    fn amount(&self, places: Range<usize>) -> Option<BigDecimal> {
        self.facts.amount(&self.rows[places], self.column)
    }

    /// The sum of all the rows that are shown, where they add up.
    fn total(&self) -> Option<BigDecimal> {
        self.facts.amount(&self.facts.all_rows(), self.column)
    }

    fn written(&self, amount: &BigDecimal) -> String {
        self.facts.column(self.column).format.figure(amount)
    }

    /// The share that some rows have of that total.
    fn share(&self, places: Range<usize>) -> Option<String> {
        let are_parts = self.sizes.iter().all(|size| *size >= 0.0);
        let total = self.total().filter(|total| are_parts && total.is_positive())?;
        Some(Format::percentage().write(&(self.amount(places)? / total), 1))
    }
}
