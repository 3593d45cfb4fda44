//! Periods that a query wrote as names or codes, and the order in which people read them.

use chrono::{Month, Weekday};
use itertools::Itertools;

use super::meaning::has;
use super::{ColumnRole, Grain, Table, Value};

impl Table {
    /// Each row's place in the year or the week, if the column names months or weekdays.
    pub fn places_in_cycle(&self, column: usize) -> Option<Vec<u32>> {
        let read = |place: fn(&str) -> Option<u32>| {
            self.values(column).map(|value| place(value.as_text().trim())).collect::<Option<Vec<_>>>()
        };
        read(|text| Some(text.parse::<Month>().ok()?.number_from_month()))
            .or_else(|| read(|text| Some(text.parse::<Weekday>().ok()?.number_from_monday())))
            .or_else(|| {
                let is_named = has(&self.columns[column].name, "month quarter week")
                    && self.role(column) != ColumnRole::Measure;
                is_named
                    .then(|| read(|text| text.trim_start_matches('Q').parse().ok().filter(|it| *it <= 53)))?
            })
    }

    /// Whether `column` holds the months, quarters or weeks of several calendar years in another column.
    pub fn is_year_on_year(&self, column: usize) -> bool {
        let holds_years = |other: usize| {
            !has(&self.columns[other].name, "fiscal fy")
                && !self.values(other).all_equal()
                && self.periods(other).is_some_and(|periods| periods.grain == Grain::Year)
        };
        self.places_in_cycle(column).is_some() && (0..self.columns.len()).any(holds_years)
    }

    /// Whether a column holds periods that have no known dates, such as `2025-W07`, `202507` or `FY26 Q1`.
    pub fn holds_period_codes(&self, column: usize) -> bool {
        let own = &self.columns[column];
        let starts_with_year = |value: &Value| {
            let text = value.as_text();
            let year = text.get(..4).and_then(|year| year.parse().ok());
            text.starts_with("FY")
                || text.len() > 4 && year.is_some_and(|year: u32| (1900..2200).contains(&year))
        };
        (own.stated_grain().is_some() || has(&own.name, "period yyyymm"))
            && self.values(column).all(starts_with_year)
            && self.periods(column).is_none()
    }

    /// The rows in the query's order, or in the calendar's where it sorted names such as `Apr` as text.
    pub fn reading_order(&self) -> Vec<usize> {
        let rows = 0..self.rows.len();
        let is_alphabetical = !self.columns.is_empty()
            && self.values(0).all(|value| matches!(value, Value::Text(text) if text.starts_with(char::is_alphabetic)))
            && self.values(0).map(Value::as_text).is_sorted()
            // Two names are in that order by chance half of the time, and three can be a ranking or span New Year.
            && self.values(0).dedup().count() > 3;
        let places = is_alphabetical.then(|| match Grain::detect(self, 0) {
            Some((_, positions)) => {
                Some(positions.into_iter().map(|at| at.unwrap_or_default() as u32).collect())
            }
            None => self.places_in_cycle(0),
        });
        match places.flatten() {
            Some(places) => rows.sorted_by_key(|&row| places[row]).collect(),
            None => rows.collect(),
        }
    }
}
