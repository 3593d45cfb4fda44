//! What one `{…}` of a template stands for.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, Signed, Zero};
use itertools::Itertools;

use super::format::Format;
use super::{Facts, series};
use crate::domain::{ColumnRole, Table, Value};
use crate::render::number::{self, ColumnFormat, Digits};
use crate::render::prose::list;
use crate::render::text_table::{one_line, shorten};

const LISTED: usize = 5;
const MOVERS: usize = 3;
const LONGEST_LABEL: usize = 200;

pub struct Placeholder<'a> {
    /// Empty for a bare column.
    function: &'a str,
    arguments: Vec<&'a str>,
    format: Option<Format>,
    before_percent_sign: bool,
}

/// What the filled placeholders commit the sentence to.
#[derive(Default)]
pub struct Claims {
    /// Columns read from the first row.
    pub first_row: Vec<usize>,
    /// Labels read with `first`, which rank nothing unless the words do.
    pub first_labels: Vec<usize>,
    /// The row and column of each label that is said to have a figure.
    pub labels: Vec<(usize, usize)>,
    pub counts_rows: bool,
    pub reads_ends: bool,
    pub reads_change: bool,
    pub skips_periods: bool,
    pub of_rows_shown: bool,
    pub open_period: bool,
}

impl<'a> Placeholder<'a> {
    pub fn parse(inside: &'a str, after: &str) -> Option<Self> {
        let (call, format) = match inside.rsplit_once(':') {
            Some((call, format)) => (call.trim(), Some(Format::parse(format.trim())?)),
            None => (inside.trim(), None),
        };
        let (function, arguments) =
            call.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or(("", call));
        let arguments =
            arguments.split(',').map(|name| name.trim().trim_matches('"')).filter(|name| !name.is_empty());
        Some(Self {
            function: function.trim(),
            arguments: arguments.collect(),
            format,
            before_percent_sign: after.trim_start().starts_with('%'),
        })
    }

    pub fn fill(&self, facts: &Facts, claims: &mut Claims) -> Option<String> {
        let table = facts.table;
        if self.function == "count" && self.arguments.is_empty() {
            claims.counts_rows = true;
            return Some(row_count(facts));
        }
        let columns: Vec<usize> =
            match (self.function, &self.arguments[..], table.rows.len(), table.columns.len()) {
                // `{}` is the only cell.
                ("", [], 1, 1) => vec![0],
                _ => self.arguments.iter().map(|name| table.column_index(name)).collect::<Option<_>>()?,
            };
        let is_label = |column: usize| table.role(column) != ColumnRole::Measure;
        let ends_in_open_period = || series::ends_in_open_period(table, facts.today);
        match (self.function, &columns[..]) {
            ("", &[column]) => {
                claims.first_row.push(column);
                claims.labels.extend(is_label(column).then_some((0, column)));
                self.cell(facts, 0, column)
            }
            ("first", &[column]) => {
                claims.reads_ends = true;
                let is_name = is_label(column) && series::time_column(table) != Some(column);
                claims.first_labels.extend(is_name.then_some(column));
                self.cell(facts, 0, column)
            }
            ("last", &[column]) => {
                claims.of_rows_shown |= facts.is_cut();
                claims.reads_ends = true;
                claims.open_period |= !is_label(column) && ends_in_open_period();
                self.cell(facts, table.rows.len() - 1, column)
            }
            ("list", &[column]) => {
                let cells = (0..table.rows.len().min(LISTED)).map(|row| self.cell(facts, row, column));
                let total = if table.truncated { table.total_rows? } else { table.rows.len() as u64 };
                Some(list(cells.collect::<Option<Vec<_>>>()?.into_iter(), total, LISTED))
            }
            ("max" | "min", &[column]) => {
                self.cell(facts, *self.extremes(facts, column, claims).first()?, column)
            }
            ("top" | "bottom", &[label, column]) => {
                let row = self.extremes(facts, column, claims).into_iter().exactly_one().ok()?;
                claims.labels.push((row, label));
                self.cell(facts, row, label)
            }
            ("sum", &[column]) => {
                // After a LIMIT the model means the rows that it asked for; after the cap, all of them.
                let whole = whole_sum(facts, column).filter(|_| table.truncated);
                claims.of_rows_shown |= facts.is_cut() && whole.is_none();
                self.figure(facts, column, &whole.or(sum(table, column)).filter(|_| table.adds_up(column))?)
            }
            ("avg", &[column]) => {
                claims.of_rows_shown |= facts.is_cut();
                claims.skips_periods |= series::has_gaps(table);
                let present = table.values(column).filter(|value| !value.is_null()).count() as u64;
                let mean = sum(table, column).filter(|_| table.adds_up(column))? / BigDecimal::from(present);
                Some(
                    self.format
                        .as_ref()
                        .map_or_else(|| number::readable(&mean), |format| format.write(&mean, 2)),
                )
            }
            ("share", &[column]) => {
                claims.first_row.push(column);
                let whole = whole_sum(facts, column);
                claims.of_rows_shown |= facts.is_cut() && whole.is_none();
                let total = whole.or(sum(table, column)).filter(|total| total.is_positive())?;
                let parts_of_a_whole = table.adds_up(column)
                    && (table.rows.len() > 1 || facts.is_cut())
                    && table.values(column).filter_map(Value::as_f64).all(|part| part >= 0.0);
                let share = table.rows[0][column].as_decimal().filter(|_| parts_of_a_whole)? / total;
                Some(
                    self.format
                        .clone()
                        .filter(|format| format.percent)
                        .unwrap_or_else(Format::percentage)
                        .write(&share, 1),
                )
            }
            ("change", &[column]) => {
                claims.of_rows_shown |= facts.is_cut();
                claims.open_period |= ends_in_open_period();
                claims.reads_change = true;
                let (earliest, latest) = series::ends(table)?;
                self.change(&table.rows[earliest][column], &table.rows[latest][column])
            }
            ("change", &[from, to]) => {
                claims.first_row.extend([from, to]);
                claims.open_period |= series::names_open_period(&table.columns[to].name, facts.today);
                self.change(&table.rows[0][from], &table.rows[0][to])
            }
            ("movers", &[label, change]) => Some(movers(table, label, change)),
            _ => None,
        }
    }

    fn cell(&self, facts: &Facts, row: usize, column: usize) -> Option<String> {
        let value = &facts.table.rows[row][column];
        match value.as_decimal() {
            _ if value.as_text().trim().is_empty() => None,
            Some(figure) if facts.table.role(column) == ColumnRole::Measure => {
                self.figure(facts, column, &figure)
            }
            _ => Some(label(facts.table, row, column)),
        }
    }

    fn figure(&self, facts: &Facts, column: usize, figure: &BigDecimal) -> Option<String> {
        let (table, format) = (facts.table, self.format.clone().unwrap_or_default());
        let times_100 = table.columns[column].derivation.times_100;
        let within_one = || table.values(column).filter_map(Value::as_f64).all(|value| value.abs() <= 1.0);
        // A percentage must not come out a hundred times too large or too small.
        if format.percent && times_100 == Some(true) {
            return Some(format.write(&(figure / 100), 1));
        } else if format.percent && table.is_named_percent(column) && (times_100.is_none() || !within_one())
            || self.before_percent_sign && (format.percent || times_100 == Some(false) && within_one())
        {
            return None;
        }
        Some(format.write(figure, ColumnFormat::new(table, column, Digits::Readable).places()))
    }

    fn extremes(&self, facts: &Facts, column: usize, claims: &mut Claims) -> Vec<usize> {
        let highest = matches!(self.function, "max" | "top");
        let wrong_way = if highest { Ordering::Less } else { Ordering::Greater };
        // Rows cut from the end of a sorted result cannot hold its extreme.
        let sorted =
            facts.table.values(column).tuple_windows().all(|(one, next)| compare(one, next) != wrong_way);
        claims.of_rows_shown |= facts.is_cut() && !sorted;
        claims.open_period |= !highest && series::ends_in_open_period(facts.table, facts.today);
        extreme_rows(facts.table, column, highest)
    }

    fn change(&self, from: &Value, to: &Value) -> Option<String> {
        let (from, to) = (from.as_decimal()?, to.as_decimal()?);
        match &self.format {
            Some(format) if format.percent => Some(format.clone().with_sign().write(&growth(&from, &to)?, 1)),
            _ => change_in_words(&from, &to),
        }
    }
}

/// "rose 5.2%". `None` from zero or below, where a percentage means nothing.
pub fn change_in_words(from: &BigDecimal, to: &BigDecimal) -> Option<String> {
    let size = Format::percentage().write(&growth(from, to)?.abs(), 1);
    Some(match to.cmp(from) {
        Ordering::Greater => format!("rose {size}"),
        Ordering::Less => format!("fell {size}"),
        Ordering::Equal => "did not change".into(),
    })
}

fn growth(from: &BigDecimal, to: &BigDecimal) -> Option<BigDecimal> {
    from.is_positive().then(|| (to - from) / from)
}

/// The rows that hold a column's highest or lowest value.
pub fn extreme_rows(table: &Table, column: usize, highest: bool) -> Vec<usize> {
    let present = (0..table.rows.len()).filter(|&row| !table.rows[row][column].is_null());
    let order = |one: &usize, other: &usize| compare(&table.rows[*one][column], &table.rows[*other][column]);
    if highest { present.max_set_by(order) } else { present.min_set_by(order) }
}

/// A cell as it reads inside a sentence.
pub fn label(table: &Table, row: usize, column: usize) -> String {
    let written = ColumnFormat::new(table, column, Digits::Readable).write(&table.rows[row][column]);
    shorten(&one_line(&written), LONGEST_LABEL)
}

fn compare(one: &Value, other: &Value) -> Ordering {
    match (one.as_f64(), other.as_f64()) {
        // Close figures are compared as they are written, so that float noise breaks no tie.
        (Some(a), Some(b)) if (a - b).abs() <= a.abs() * 1e-9 => one.as_decimal().cmp(&other.as_decimal()),
        (Some(a), Some(b)) => a.total_cmp(&b),
        _ => one.as_text().cmp(&other.as_text()),
    }
}

fn row_count(facts: &Facts) -> String {
    let kept = number::count(facts.table.rows.len() as u64);
    match (facts.table.truncated, facts.table.total_rows, facts.whole.map(|whole| whole.rows)) {
        (true, Some(all), _) => number::count(all),
        (true, None, _) => format!("more than {kept}"),
        (false, _, Some(Some(all))) => format!("{kept} of {}", number::count(all)),
        (false, _, Some(None)) => format!("at least {kept}"),
        (false, _, None) => kept,
    }
}

fn sum(table: &Table, column: usize) -> Option<BigDecimal> {
    let present = table.values(column).filter(|value| !value.is_null());
    present.map(Value::as_decimal).reduce(|total, next| Some(total? + next?))?
}

fn whole_sum(facts: &Facts, column: usize) -> Option<BigDecimal> {
    facts.whole?.sums.get(column)?.clone()
}

/// The largest changes of a result that is sorted by their size.
fn movers(table: &Table, name: usize, change: usize) -> String {
    let places = ColumnFormat::new(table, change, Digits::Readable).places();
    let moved = table.rows.iter().enumerate().filter_map(|(row, cells)| {
        let amount = cells[change].as_decimal().filter(|amount| !amount.round(places).is_zero())?;
        let who = if cells[name].is_null() { "(none)".into() } else { label(table, row, name) };
        Some(format!("{who} ({})", Format::default().with_sign().write(&amount, places)))
    });
    Some(list(moved, 0, MOVERS)).filter(|text| !text.is_empty()).unwrap_or_else(|| "no change".into())
}
