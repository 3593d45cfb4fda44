//! What one `{…}` of a template stands for.

use std::cmp::Ordering;

use bigdecimal::{BigDecimal, Signed, Zero};
use chrono::{Datelike, Days, NaiveDate};
use itertools::Itertools;

use super::format::Format;
use super::{Facts, list};
use crate::domain::{ColumnRole, Table, Value, name_words};
use crate::render::number::{self, ColumnFormat, Digits};
use crate::render::text_table::{one_line, shorten};

const LISTED: usize = 5;
const MOVERS: usize = 3;
const LONGEST_LABEL: usize = 200;
const RATIO_WORDS: [&str; 7] = ["avg", "average", "mean", "median", "rate", "ratio", "per"];
const PERCENT_WORDS: [&str; 3] = ["pct", "percent", "percentage"];

pub struct Placeholder<'a> {
    /// Empty for a bare column.
    function: &'a str,
    arguments: Vec<&'a str>,
    format: Option<Format>,
}

/// What the filled placeholders commit the sentence to.
#[derive(Default)]
pub struct Claims {
    /// Columns read from the first row.
    pub first_row: Vec<usize>,
    pub of_rows_shown: bool,
    pub open_period: bool,
}

impl<'a> Placeholder<'a> {
    pub fn parse(inside: &'a str) -> Option<Self> {
        let (call, format) = match inside.rsplit_once(':') {
            Some((call, format)) => (call.trim(), Some(Format::parse(format.trim())?)),
            None => (inside.trim(), None),
        };
        let (function, arguments) =
            call.strip_suffix(')').and_then(|call| call.split_once('(')).unwrap_or(("", call));
        let arguments =
            arguments.split(',').map(|name| name.trim().trim_matches('"')).filter(|name| !name.is_empty());
        Some(Self { function: function.trim(), arguments: arguments.collect(), format })
    }

    pub fn fill(&self, facts: &Facts, claims: &mut Claims) -> Option<String> {
        let table = facts.table;
        if self.function == "count" && self.arguments.is_empty() {
            return Some(row_count(facts));
        }
        let columns: Vec<usize> =
            self.arguments.iter().map(|name| table.column_index(name)).collect::<Option<_>>()?;
        match (self.function, &columns[..]) {
            ("", &[column]) => {
                claims.first_row.push(column);
                self.cell(facts, 0, column)
            }
            ("first", &[column]) => self.cell(facts, 0, column),
            ("last", &[column]) => {
                claims.of_rows_shown |= facts.is_cut();
                claims.open_period |= table.role(column) == ColumnRole::Measure && ends_in_open_period(facts);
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
                self.cell(facts, row, label)
            }
            ("sum", &[column]) => {
                // After a LIMIT the model means the rows that it asked for; after the cap, all of them.
                let whole = whole_sum(facts, column).filter(|_| table.truncated);
                claims.of_rows_shown |= facts.is_cut() && whole.is_none();
                self.figure(facts, column, &whole.or(sum(table, column)).filter(|_| adds_up(table, column))?)
            }
            ("avg", &[column]) => {
                claims.of_rows_shown |= facts.is_cut();
                let present = table.values(column).filter(|value| !value.is_null()).count() as u64;
                let mean = sum(table, column).filter(|_| adds_up(table, column))? / BigDecimal::from(present);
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
                let parts_of_a_whole = adds_up(table, column)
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
                claims.open_period |= ends_in_open_period(facts);
                let (earliest, latest) = ends_of_series(table)?;
                self.change(&table.rows[earliest][column], &table.rows[latest][column])
            }
            ("change", &[from, to]) => {
                claims.first_row.extend([from, to]);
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
        let format = self.format.clone().unwrap_or_default();
        // A percentage that the SQL has already scaled would come out a hundred times too large.
        let scaled = named_with(facts.table, column, &PERCENT_WORDS) && facts.known.contains("100");
        let places = ColumnFormat::new(facts.table, column, Digits::Readable).places();
        (!(format.percent && scaled)).then(|| format.write(figure, places))
    }

    fn extremes(&self, facts: &Facts, column: usize, claims: &mut Claims) -> Vec<usize> {
        let highest = matches!(self.function, "max" | "top");
        let wrong_way = if highest { Ordering::Less } else { Ordering::Greater };
        // Rows cut from the end of a sorted result cannot hold its extreme.
        let sorted =
            facts.table.values(column).tuple_windows().all(|(one, next)| compare(one, next) != wrong_way);
        claims.of_rows_shown |= facts.is_cut() && !sorted;
        claims.open_period |= !highest && ends_in_open_period(facts);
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

/// A sum or mean of averages looks like a figure and is not one.
fn adds_up(table: &Table, column: usize) -> bool {
    table.role(column) == ColumnRole::Measure && !named_with(table, column, &RATIO_WORDS)
}

fn named_with(table: &Table, column: usize, words: &[&str]) -> bool {
    name_words(&table.columns[column].name).iter().any(|word| words.contains(&word.as_str()))
}

fn time_column(table: &Table) -> Option<usize> {
    (0..table.columns.len()).find(|&column| matches!(table.role(column), ColumnRole::Time | ColumnRole::Year))
}

/// The earliest and latest rows, unless several series are interleaved.
fn ends_of_series(table: &Table) -> Option<(usize, usize)> {
    let Some(time) = time_column(table) else {
        return (table.rows.len() > 1).then(|| (0, table.rows.len() - 1));
    };
    let only = |highest| extreme_rows(table, time, highest).into_iter().exactly_one().ok();
    only(false).zip(only(true)).filter(|(earliest, latest)| earliest != latest)
}

/// Whether the latest row's period includes today.
fn ends_in_open_period(facts: &Facts) -> bool {
    let Some(time) = time_column(facts.table) else { return false };
    let periods = facts.table.values(time).filter(|value| !value.is_null()).map(|value| value.as_text());
    let latest: Vec<_> = periods.k_largest(2).collect();
    let day = |text: &str| text.get(..10)?.parse::<NaiveDate>().ok();
    match (latest.first().and_then(|text| day(text)), latest.get(1).and_then(|text| day(text))) {
        (Some(last), Some(before)) => {
            let length = Days::new((last - before).num_days().unsigned_abs());
            let same_month = (last.year(), last.month()) == (facts.today.year(), facts.today.month());
            let monthly = last.day() == 1 && before.day() == 1 && (last - before).num_days() <= 31;
            if monthly {
                same_month
            } else {
                last <= facts.today && last.checked_add_days(length) > Some(facts.today)
            }
        }
        _ => latest.first().is_some_and(|period| facts.today.to_string().starts_with(&**period)),
    }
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
