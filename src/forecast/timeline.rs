//! A result of a time and a figure, read as a series of whole periods.

use chrono::{Datelike, Days, Months, NaiveDateTime};
use itertools::Itertools;

use super::edges::pause;
use super::numbers::Estimate;
use super::series::Series;
use super::spelling;
use crate::domain::meaning::has;
use crate::domain::profile::Dates;
use crate::domain::{Column, Cutoff, Grain, Meaning, Sum, Symbol, Table, Value, read_time};
use crate::render::period::{self, Length};
use crate::say;

/// What is known of a result beside its rows.
pub struct Context<'a> {
    pub now: NaiveDateTime,
    pub sql: &'a str,
    /// The days of the table that the rows come from.
    pub covered: Option<Dates>,
    pub cutoff: Cutoff,
    /// Whether the figure is said to add up over time.
    pub adds_up: Option<bool>,
    /// Whether an error must tell nothing of the rows, as it may go to the model.
    pub withholds_values: bool,
}

pub struct Timeline {
    /// The whole periods.
    pub series: Series,
    /// The rows up to the present, oldest first, with the time before the figure.
    pub table: Table,
    /// When each row's period starts.
    pub starts: Vec<NaiveDateTime>,
    /// The figure so far of the period after the series.
    pub so_far: Option<f64>,
    /// Whether the figures of several periods may be added up.
    pub adds_up: bool,
    /// What was left out.
    pub notes: Vec<String>,
    /// Whether the period after the series was left out because its figure looks too low.
    pub is_end_guessed: bool,
    /// Whether the table has several times in a period, if that is known. One of monthly figures has not.
    pub has_finer_dates: Option<bool>,
    /// The weeks that have no figure because the new year splits them.
    pub split_weeks: Vec<usize>,
    is_dated_by_end: bool,
}

impl Timeline {
    /// The error is a sentence on why the rows are no series.
    pub fn read(table: &Table, context: &Context) -> Result<Self, String> {
        let mut table = time_then_figure(table, context.sql)?;
        let mut notes = Vec::new();
        let undated = table.rows.extract_if(.., |row| row[0].is_null()).count();
        let (grain, starts, is_dated_by_end) = periods(&table)?;
        let (is_amount, adds_up) = kind_of_figure(&table, context.adds_up);
        let mut rows =
            starts.into_iter().zip(std::mem::take(&mut table.rows)).sorted_by_key(|row| row.0).collect_vec();
        let later = rows.split_off(rows.partition_point(|(start, _)| *start <= context.now));
        let later =
            later.iter().filter(|(_, row)| row[1].as_f64().is_some_and(|figure| figure != 0.0)).count();
        for (id, count) in [("forecast-undated", undated), ("forecast-later", later)] {
            notes.extend((count > 0).then(|| say!(id, rows = say!("rows", count = count))));
        }

        let start = rows.first().ok_or_else(|| say!("forecast-all-later"))?.0;
        let mut series = Series { grain, start, values: Vec::new(), is_amount };
        let span = series.index(rows[rows.len() - 1].0) as usize + 1;
        if span > 24 && span > rows.len() * if is_amount { 10 } else { 3 } {
            return Err(if context.withholds_values {
                say!("forecast-scattered-withheld")
            } else {
                say!("forecast-scattered", present = rows.len(), all = span)
            });
        }
        series.values = vec![None; span];
        let (mut starts, mut split_weeks) = (Vec::new(), Vec::new());
        for same in rows.chunk_by(|one, other| one.0 == other.0) {
            let (start, mut row) = same[0].clone();
            let at = series.index(start) as usize;
            // A numbered week is split at the new year, and an hour repeats when the clocks go back.
            let is_split = grain == Grain::Week && start.month() == 12 && start.day() > 25
                || grain == Grain::Hour && same[same.len() - 1].1[0] != row[0];
            match same {
                [_] => {}
                [_, (_, rest)] if is_split && grain == Grain::Week && adds_up => {
                    row[1] = Value::float(row[1].as_f64().unwrap_or(0.0) + rest[1].as_f64().unwrap_or(0.0));
                }
                [_, _] if is_split && grain == Grain::Week => {
                    // This gap is no zero.
                    (row[1], series.is_amount) = (Value::Null, false);
                    notes.push(say!("forecast-split", period = period::name(grain, start, Length::Long)));
                    split_weeks.push(at);
                }
                [_, _] if is_split => {}
                _ if context.withholds_values => return Err(say!("forecast-repeated-withheld")),
                _ => {
                    return Err(say!("forecast-repeated", period = period::name(grain, start, Length::Long)));
                }
            }
            series.values[at] = row[1].as_f64();
            starts.push(start);
            table.rows.push(row);
        }

        let days = (series.time(1) - start).num_days() as f64;
        let has_finer_dates =
            context.covered.as_ref().map(|dates| grain <= Grain::Day || 2.0 * pause(dates) < days);
        let mut timeline = Self {
            series,
            table,
            starts,
            so_far: None,
            adds_up,
            notes,
            is_end_guessed: false,
            has_finer_dates,
            split_weeks,
            is_dated_by_end,
        };
        if timeline.series.time(span) > context.now {
            timeline.so_far = timeline.series.values.pop().flatten();
        }
        timeline.leave_out_partial_start(context);
        Ok(timeline)
    }

    /// The name of the period at `index`, for a sentence.
    pub fn name(&self, index: usize) -> String {
        period::name(self.series.grain, self.series.time(index), Length::Long)
    }

    /// The index of the first period after the last row.
    pub fn next_row(&self) -> usize {
        self.starts.last().map_or(0, |last| (self.series.index(*last) + 1).max(0) as usize)
    }

    /// The name of the last period that has a figure, whole or not.
    pub fn last_name(&self) -> String {
        let last = self.series.values.iter().rposition(Option::is_some).unwrap_or(0);
        self.name(if self.so_far.is_some() { self.series.values.len() } else { last })
    }

    /// A cell for the period at `index`, written as the result's own are.
    pub fn cell(&self, index: usize) -> Value {
        let shown = |start: NaiveDateTime| match self.series.grain.months() {
            _ if !self.is_dated_by_end => start,
            Some(months) => start + Months::new(months) - Days::new(1),
            None => start + Days::new(6),
        };
        let known =
            self.starts.iter().map(|start| shown(*start)).zip(self.table.values(0)).tail(24).collect_vec();
        spelling::like(&known, shown(self.series.time(index)))
    }

    /// A share that never passed the whole is not expected to.
    pub fn capped(&self, estimate: Estimate) -> Estimate {
        let whole = match self.table.symbol(1) {
            Symbol::Percent => 100.0,
            Symbol::Fraction => 1.0,
            _ => return estimate,
        };
        let is_share = self.series.values.iter().flatten().all(|value| *value <= whole);
        estimate.map(|figure| if is_share { figure.min(whole) } else { figure })
    }
}

fn time_then_figure(table: &Table, sql: &str) -> Result<Table, String> {
    if table.truncated {
        return Err(say!("forecast-cut"));
    } else if table.columns.len() != 2 {
        return Err(say!("forecast-columns", count = table.columns.len()));
    }
    let mut table = table.clone();
    let is_numeric = |table: &Table, column| {
        table.values(column).all(|cell| cell.is_null() || cell.as_f64().is_some_and(|it| it.abs() < 1e100))
    };
    if table.periods(1).is_some() && (table.periods(0).is_none() || !is_numeric(&table, 1)) {
        table.columns.swap(0, 1);
        table.rows.iter_mut().for_each(|row| row.swap(0, 1));
    }
    if table.periods(0).is_none() {
        spelling::standardise(&mut table, 0, sql);
    }
    if !is_numeric(&table, 1) {
        return Err(say!("forecast-no-figure", column = table.columns[1].name));
    }
    Ok(table)
}

/// The grain, each row's start, and whether the cells hold the periods' last days instead.
fn periods(table: &Table) -> Result<(Grain, Vec<NaiveDateTime>, bool), String> {
    let name = &table.columns[0].name;
    let (grain, positions) =
        Grain::detect(table, 0).ok_or_else(|| say!("forecast-no-time", column = name))?;
    let starts = positions.into_iter().flatten().map(|position| grain.time(position)).collect_vec();
    let ends_months =
        table.values(0).all(|cell| read_time(cell, false).is_some_and(|(time, _)| time.day() > 27));
    Ok(match grain {
        Grain::Instant => return Err(say!("forecast-moments", column = name)),
        Grain::Week if has(name, "end ends ending ended") => {
            (grain, starts.iter().map(|end| *end - Days::new(6)).collect(), true)
        }
        Grain::Month if ends_months => {
            let in_step =
                |months: u32| starts.len() > 2 && starts.iter().map(|it| it.month0() % months).all_equal();
            let longer =
                [(Grain::Year, 12), (Grain::Quarter, 3)].into_iter().find(|(_, months)| in_step(*months));
            let (grain, months) = longer.unwrap_or((grain, 1));
            (grain, starts.iter().map(|last| *last - Months::new(months - 1)).collect(), true)
        }
        _ => (grain, starts, false),
    })
}

/// Whether the figure is a sum or a count, and whether it also adds up over time. The SQL and the names can
/// overrule what is `said` only to forbid adding.
fn kind_of_figure(table: &Table, said: Option<bool>) -> (bool, bool) {
    let Column { name, derivation, .. } = &table.columns[1];
    let is_flow = derivation.sum == Some(Sum::Meaningful)
        || derivation.meaning == Some(Meaning::Count)
        || Sum::over_time_by_name(name) == Sum::Meaningful;
    match table.sum_within(1, &[]) {
        Sum::Meaningful => (true, said.unwrap_or(true)),
        Sum::Unproved => (is_flow || said == Some(true), said.unwrap_or(is_flow)),
        Sum::Overlapping => (true, false),
        _ => (false, false),
    }
}
