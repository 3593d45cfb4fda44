//! Periods as people say them.

use chrono::{Datelike, Months, NaiveDate, NaiveDateTime, Timelike};

use crate::domain::Grain;
use crate::{locale, say};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Length {
    /// For a cell or a tick.
    Short,
    /// For a sentence.
    Long,
}

/// The name of the period that starts at `start`.
pub fn name(grain: Grain, start: NaiveDateTime, length: Length) -> String {
    let (day, is_long) = (start.date(), length == Length::Long);
    // Companies number their fiscal years and quarters in different ways, so those are named by their months.
    if let Some(months) = grain.months().filter(|months| !day.month0().is_multiple_of(*months)) {
        return months_from(day, months);
    }
    match grain {
        Grain::Instant => locale::moment(start),
        Grain::Hour => locale::moment(start.with_second(0).unwrap_or(start)),
        Grain::Day => locale::day(day),
        Grain::Week if is_long => say!("layout-week-in-sentence", day = locale::day(day)),
        Grain::Week => locale::week(day),
        Grain::Month if is_long => locale::month(day),
        Grain::Month => locale::short_month(day),
        Grain::Quarter => locale::quarter(day),
        Grain::Year => day.year().to_string(),
    }
}

/// `Feb–Apr 2026`.
pub fn months_from(day: NaiveDate, months: u32) -> String {
    let last = last_month(day, months);
    let [first, end] = [day, last].map(locale::short_month);
    let is_short = last.year() == day.year() && first.starts_with(char::is_alphabetic);
    format!("{}–{end}", if is_short { locale::month_abbreviation(day) } else { first })
}

/// A fiscal quarter or year on two lines, to stand under its bar. A quarter has the year that it starts in.
pub fn tick(grain: Grain, start: NaiveDateTime) -> String {
    let [first, last] = [start.date(), last_month(start.date(), 3)].map(locale::month_abbreviation);
    match grain {
        Grain::Quarter => format!("{first}–{last}\n{}", start.year()),
        _ => name(grain, start, Length::Short).replace('–', "–\n"),
    }
}

fn last_month(start: NaiveDate, months: u32) -> NaiveDate {
    start.checked_add_months(Months::new(months - 1)).unwrap_or(start)
}

impl Grain {
    pub fn label(self, position: f64) -> String {
        name(self, self.time(position), Length::Short)
    }
}
