//! Days and periods as people say them.

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike, Weekday};

use crate::say;

/// The name of a month, which counts from 1.
pub fn month_name(month: u32) -> String {
    nth(&say!("month-names"), month.saturating_sub(1))
}

pub fn weekday(weekday: Weekday) -> String {
    nth(&say!("weekday-names"), weekday.num_days_from_monday())
}

/// As in `3 Mar 2026`.
pub fn day(date: NaiveDate) -> String {
    say!("date-day", day = date.day(), month = month_abbreviation(date), year = year(date))
}

/// As in `3 Mar 2026 17:39`, with any seconds.
pub fn moment(time: NaiveDateTime) -> String {
    let clock = time.format(if time.second() == 0 { "%H:%M" } else { "%H:%M:%S" });
    say!("date-moment", day = day(time.date()), time = clock.to_string())
}

/// As in `Week of 2 Mar 2026`.
pub fn week(first: NaiveDate) -> String {
    say!("date-week", day = day(first))
}

/// As in `March 2026`.
pub fn month(date: NaiveDate) -> String {
    say!("date-month", month = month_name(date.month()), year = year(date))
}

/// As in `Mar 2026`.
pub fn short_month(date: NaiveDate) -> String {
    say!("date-short-month", month = month_abbreviation(date), year = year(date))
}

/// As in `Q1 2026`.
pub fn quarter(date: NaiveDate) -> String {
    say!("date-quarter", quarter = date.quarter(), year = year(date))
}

/// The days from `first` to `last`, both included, as in `1–31 Mar 2026`.
pub fn days(first: NaiveDate, last: NaiveDate) -> String {
    let (from, month, year) = (first.day(), month_abbreviation(first), year(first));
    if first == last {
        day(first)
    } else if first.year() != last.year() {
        say!("days-across-years", first = day(first), last = day(last))
    } else if first.month() == last.month() {
        say!("days-in-month", from = from, to = last.day(), month = month, year = year)
    } else {
        let to_month = month_abbreviation(last);
        say!("days-in-year", from = from, month = month, to = last.day(), to_month = to_month, year = year)
    }
}

pub fn month_abbreviation(date: NaiveDate) -> String {
    nth(&say!("month-abbreviations"), date.month0())
}

fn year(date: NaiveDate) -> String {
    date.year().to_string()
}

fn nth(names: &str, index: u32) -> String {
    names.split(' ').nth(index as usize).unwrap_or_default().to_owned()
}
