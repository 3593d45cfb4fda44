//! A result's periods: which comes first, which is not over, and which are missing.

use chrono::{Datelike, Month, NaiveDate};
use itertools::Itertools;

use super::placeholder::extreme_rows;
use crate::chart::Grain;
use crate::domain::{ColumnRole, Table, name_words};

/// A column that sorts by time: dates, periods such as `2025-W03`, or numbered ones in order.
pub fn time_column(table: &Table) -> Option<usize> {
    let starts_with_year = |text: &str| {
        text.get(..4).and_then(|year| year.parse().ok()).is_some_and(|year: u32| (1900..2200).contains(&year))
    };
    (0..table.columns.len()).find(|&column| match table.role(column) {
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

/// The earliest and latest rows, unless several series are interleaved.
pub fn ends(table: &Table) -> Option<(usize, usize)> {
    let time = time_column(table)?;
    let only = |highest| extreme_rows(table, time, highest).into_iter().exactly_one().ok();
    only(false).zip(only(true)).filter(|(earliest, latest)| earliest != latest)
}

fn positions(table: &Table) -> Option<(Grain, Vec<f64>)> {
    let (grain, positions) = Grain::detect(table, time_column(table)?)?;
    Some((grain, positions.into_iter().flatten().sorted_by(f64::total_cmp).dedup().collect()))
}

pub fn ends_in_open_period(table: &Table, today: NaiveDate) -> bool {
    positions(table).is_some_and(|(grain, all)| all.last().is_some_and(|&last| grain.includes(last, today)))
}

pub fn has_gaps(table: &Table) -> bool {
    positions(table).is_some_and(|(grain, all)| {
        grain.step().is_some_and(|step| all.iter().tuple_windows().any(|(one, next)| next - one > step * 1.5))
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
