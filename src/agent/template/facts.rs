//! What the rows of one result determine: their order, their sums and their periods.

use std::cmp::Ordering;
use std::sync::OnceLock;

use bigdecimal::BigDecimal;
use chrono::{Datelike, Month, NaiveDate};
use itertools::Itertools;

use crate::checks::Whole;
use crate::domain::{ColumnRole, Grain, QueryResult, Table, name_words, read_time};
use crate::render::column::ColumnFormat;
use crate::render::number::Digits;
use crate::render::text_table::{one_line, shorten};

const MAX_LABEL_CHARS: usize = 200;

pub struct ResultFacts<'a> {
    pub(super) table: &'a Table,
    /// What is known of the whole result, if rows were left out.
    pub(super) whole: Option<Whole>,
    pub(super) today: NaiveDate,
    pub(super) roles: Vec<ColumnRole>,
    columns: Vec<OnceLock<ColumnFacts>>,
    /// The column that sorts by time.
    pub(super) time: Option<usize>,
}

/// These are worked out on first use, as each reads the whole column.
pub(super) struct ColumnFacts {
    pub format: ColumnFormat,
    pub sizes: Vec<Option<BigDecimal>>,
    pub adds_up: bool,
}

impl<'a> ResultFacts<'a> {
    pub fn new(table: &'a Table, whole: Option<Whole>, today: NaiveDate) -> Self {
        let roles = (0..table.columns.len()).map(|column| table.role(column)).collect_vec();
        let columns = roles.iter().map(|_| OnceLock::new()).collect();
        Self { table, whole, today, time: time_column(table, &roles), roles, columns }
    }

    pub fn of(result: &'a QueryResult, today: NaiveDate) -> Self {
        let whole = result.limited.map(|limited| Whole { rows: limited.of, sums: Vec::new() });
        Self::new(&result.table, whole, today)
    }

    pub(super) fn column(&self, column: usize) -> &ColumnFacts {
        self.columns[column].get_or_init(|| ColumnFacts {
            format: ColumnFormat::new(self.table, column, Digits::Readable),
            sizes: self.table.sizes(column),
            adds_up: self.table.adds_up(column),
        })
    }

    pub(super) fn is_cut(&self) -> bool {
        self.table.truncated || self.whole.is_some()
    }

    pub(super) fn is_measure(&self, column: usize) -> bool {
        self.roles[column] == ColumnRole::Measure
    }

    pub(super) fn measures(&self) -> Vec<usize> {
        (0..self.roles.len()).filter(|&column| self.is_measure(column)).collect()
    }

    pub(super) fn label_columns(&self) -> Vec<usize> {
        (0..self.roles.len()).filter(|&column| !self.is_measure(column)).collect()
    }

    pub(super) fn all_rows(&self) -> Vec<usize> {
        self.table.reading_order()
    }

    pub(super) fn varies(&self, column: usize) -> bool {
        !self.table.values(column).all_equal()
    }

    /// The rows that hold the same value in `column` as `row` does.
    pub(super) fn rows_like(&self, row: usize, column: usize) -> Vec<usize> {
        self.table.values(column).positions(|value| *value == self.table.rows[row][column]).collect()
    }

    /// A cell as it reads inside a sentence.
    pub(super) fn written(&self, row: usize, column: usize) -> String {
        shorten(
            &one_line(&self.column(column).format.in_words(&self.table.rows[row][column])),
            MAX_LABEL_CHARS,
        )
    }

    /// The ways in which the model may name a cell: as it reads, as it is stored, or as a bare date.
    pub(super) fn spellings(&self, row: usize, column: usize) -> impl Iterator<Item = String> {
        let value = &self.table.rows[row][column];
        let date = read_time(value, false).map(|(time, _)| time.date().to_string());
        [self.written(row, column), value.as_text().into_owned()].into_iter().chain(date)
    }

    /// The cell of one row, or the sum of several where that is sound.
    pub(super) fn amount(&self, rows: &[usize], column: usize) -> Option<BigDecimal> {
        let ColumnFacts { sizes, adds_up, .. } = self.column(column);
        let present = rows.iter().filter(|&&row| !self.table.rows[row][column].is_null());
        let is_sound = *adds_up || rows.len() == 1 && self.is_measure(column);
        present
            .map(|&row| sizes[row].clone())
            .reduce(|total, next| Some(total? + next?))
            .filter(|_| is_sound)?
    }

    pub(super) fn whole_sum(&self, column: usize) -> Option<BigDecimal> {
        self.whole.as_ref()?.sums.get(column)?.clone()
    }

    pub(super) fn compare(&self, column: usize, one: usize, other: usize) -> Ordering {
        let (sizes, text) = (&self.column(column).sizes, |row: usize| self.table.rows[row][column].as_text());
        match (&sizes[one], &sizes[other]) {
            (None, None) => {
                let time = |row: usize| read_time(&self.table.rows[row][column], false).map(|(time, _)| time);
                time(one)
                    .zip(time(other))
                    .map_or_else(|| text(one).cmp(&text(other)), |(one, other)| one.cmp(&other))
            }
            (one, other) => one.cmp(other),
        }
    }

    /// Keeps those of `rows` that can be ranked by `column`, because they have a value in it.
    pub(super) fn ranked(&self, rows: &[usize], column: usize) -> Vec<usize> {
        let has_place = |&row: &usize| match self.is_measure(column) {
            true => self.column(column).sizes[row].is_some(),
            false => !self.table.rows[row][column].is_null(),
        };
        rows.iter().copied().filter(has_place).collect()
    }

    /// Those of `rows` that hold the highest or the lowest value.
    pub(super) fn extremes(&self, rows: &[usize], column: usize, highest: bool) -> Vec<usize> {
        let present = self.ranked(rows, column).into_iter();
        let order = |one: &usize, other: &usize| self.compare(column, *one, *other);
        if highest { present.max_set_by(order) } else { present.min_set_by(order) }
    }

    /// Whether a row that was left out could be more extreme than those shown.
    pub(super) fn may_hide_extreme(&self, column: usize, highest: bool) -> bool {
        let wrong_way = if highest { Ordering::Less } else { Ordering::Greater };
        self.is_cut() && (1..self.table.rows.len()).any(|row| self.compare(column, row - 1, row) == wrong_way)
    }

    /// The earliest and the latest of `rows`, unless several series are interleaved.
    pub(super) fn ends(&self, rows: &[usize]) -> Option<(usize, usize)> {
        let time = self.time?;
        let only = |highest| self.extremes(rows, time, highest).into_iter().exactly_one().ok();
        only(false).zip(only(true)).filter(|(earliest, latest)| earliest != latest)
    }

    /// The rows whose period includes today.
    pub(super) fn open_rows(&self) -> Vec<usize> {
        let Some((grain, positions)) = self.periods() else { return Vec::new() };
        positions.iter().positions(|at| at.is_some_and(|at| grain.includes(at, self.today))).collect()
    }

    pub(super) fn has_gaps(&self) -> bool {
        self.periods().is_some_and(|(grain, positions)| {
            let mut pairs = positions.into_iter().flatten().sorted_by(f64::total_cmp).tuple_windows();
            grain.step().is_some_and(|step| pairs.any(|(one, next)| next - one > step * 1.5))
        })
    }

    pub(super) fn periods(&self) -> Option<(Grain, Vec<Option<f64>>)> {
        Grain::detect(self.table, self.time?)
    }
}

/// Finds the column of time: dates, periods such as `2025-W03`, or month, quarter or week numbers in order.
fn time_column(table: &Table, roles: &[ColumnRole]) -> Option<usize> {
    let starts_with_year = |text: &str| {
        text.get(..4).and_then(|year| year.parse().ok()).is_some_and(|year: u32| (1900..2200).contains(&year))
    };
    (0..table.columns.len()).find(|&column| match roles[column] {
        ColumnRole::Time | ColumnRole::Year => true,
        ColumnRole::Measure => false,
        ColumnRole::Code => {
            name_words(&table.columns[column].name)
                .iter()
                .any(|word| ["month", "quarter", "week"].contains(&word.as_str()))
                && table.values(column).map(|value| value.as_f64()).is_sorted()
        }
        ColumnRole::Label => table.values(column).all(|value| starts_with_year(&value.as_text())),
    })
}

/// Whether words such as `this_month` or "December 2025" name a period that includes today.
pub fn names_open_period(name: &str, today: NaiveDate) -> bool {
    let words = name_words(name);
    let has = |word: &str| words.iter().any(|own| own == word);
    let number = |digits: usize| {
        words.iter().filter(|word| word.len() == digits).find_map(|word| word.parse::<u32>().ok())
    };
    let month =
        words.iter().find_map(|word| word.parse::<Month>().ok()).map(|month| month.number_from_month());
    let quarter = (1..=4).find(|quarter| has(&format!("q{quarter}")));
    let year = number(4);
    let parts = [
        (year, today.year() as u32),
        (month.or(year.and(number(2))), today.month()),
        (quarter, today.quarter()),
    ];
    ["this", "current", "today", "mtd", "qtd", "ytd"].into_iter().any(has)
        || parts.iter().any(|(named, _)| named.is_some())
            && parts.iter().all(|(named, now)| named.is_none_or(|named| named == *now))
}
