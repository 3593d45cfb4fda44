//! The business's weeks and fiscal years.

use std::str::FromStr;

use chrono::{Datelike, Days, Month, Months, NaiveDate, NaiveDateTime, TimeDelta, Timelike, Weekday};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Calendar {
    pub week_starts: Weekday,
    pub fiscal_year_starts: Month,
    /// Otherwise a fiscal year is named after the year in which it ends.
    pub fiscal_year_named_by_start: bool,
}

impl Default for Calendar {
    fn default() -> Self {
        Self {
            week_starts: Weekday::Mon,
            fiscal_year_starts: Month::January,
            fiscal_year_named_by_start: false,
        }
    }
}

/// From the shortest to the longest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TimeUnit {
    Millisecond,
    Second,
    Minute,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    FiscalQuarter,
    Year,
    FiscalYear,
}

impl TimeUnit {
    pub fn name(self) -> String {
        crate::render::json::word(self)
    }

    pub fn words(self) -> String {
        self.name().replace('_', " ")
    }

    /// The same length in months, days or a shorter unit, which every engine can add.
    pub(super) fn in_plain_units(self, count: i64) -> (i64, Self) {
        match self {
            Self::Week => (count * 7, Self::Day),
            Self::Quarter | Self::FiscalQuarter => (count * 3, Self::Month),
            Self::Year | Self::FiscalYear => (count * 12, Self::Month),
            plain => (count, plain),
        }
    }

    /// Past the ends of the calendar, the time stays as it is.
    pub(super) fn add(self, time: NaiveDateTime, count: i64) -> NaiveDateTime {
        let (count, unit) = self.in_plain_units(count);
        let months = Months::new(count.unsigned_abs() as u32);
        let moved = match unit {
            Self::Month if count < 0 => time.checked_sub_months(months),
            Self::Month => time.checked_add_months(months),
            Self::Millisecond => time.checked_add_signed(TimeDelta::milliseconds(count)),
            Self::Second => time.checked_add_signed(TimeDelta::seconds(count)),
            Self::Minute => time.checked_add_signed(TimeDelta::minutes(count)),
            Self::Hour => time.checked_add_signed(TimeDelta::hours(count)),
            _ => time.checked_add_signed(TimeDelta::days(count)),
        };
        moved.unwrap_or(time)
    }
}

/// Reads `month`, `Months`, `fiscal year` and `fiscal_year`.
impl FromStr for TimeUnit {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let name = text.trim().to_lowercase().replace(' ', "_");
        serde_json::from_value(name.trim_end_matches('s').into()).map_err(drop)
    }
}

impl Calendar {
    /// How many months a fiscal year starts after January.
    pub(super) fn fiscal_lag(self) -> i64 {
        i64::from(self.fiscal_year_starts.number_from_month()) - 1
    }

    /// The start of the `unit` that holds `time`.
    pub(super) fn start_of(self, time: NaiveDateTime, unit: TimeUnit) -> NaiveDateTime {
        let (day, second) = (time.date(), time.with_nanosecond(0).unwrap_or(time));
        let back_to = |length: i64, lag: i64| {
            let first = day.with_day(1).unwrap_or(day).into();
            TimeUnit::Month.add(first, -(i64::from(day.month0()) - lag).rem_euclid(length))
        };
        match unit {
            TimeUnit::Millisecond => time,
            TimeUnit::Second => second,
            TimeUnit::Minute => TimeUnit::Second.add(second, -i64::from(time.second())),
            TimeUnit::Hour => TimeUnit::Second.add(second, -i64::from(time.minute() * 60 + time.second())),
            TimeUnit::Day => day.into(),
            TimeUnit::Week => day.week(self.week_starts).checked_first_day().unwrap_or(day).into(),
            TimeUnit::Month => back_to(1, 0),
            TimeUnit::Quarter => back_to(3, 0),
            TimeUnit::Year => back_to(12, 0),
            TimeUnit::FiscalQuarter => back_to(3, self.fiscal_lag()),
            TimeUnit::FiscalYear => back_to(12, self.fiscal_lag()),
        }
    }

    /// How many years a fiscal year's name lies after the year in which it starts.
    pub(super) fn naming_lag(self) -> i32 {
        i32::from(self.fiscal_lag() > 0 && !self.fiscal_year_named_by_start)
    }

    /// What the model is told, so that its own SQL follows the same calendar.
    pub fn told(self, today: NaiveDate) -> String {
        let week = self.start_of(today.into(), TimeUnit::Week).format("Weeks start on %A.");
        if self.fiscal_lag() == 0 {
            return week.to_string();
        }
        let [year, quarter] =
            [TimeUnit::FiscalYear, TimeUnit::FiscalQuarter].map(|unit| self.start_of(today.into(), unit));
        let span = |start: NaiveDateTime, unit: TimeUnit| {
            format!("{} to {}", start.date(), unit.add(start, 1).date() - Days::new(1))
        };
        format!(
            "{week} This fiscal year, FY{}, is {}. This fiscal quarter is {}, and the last was {}.",
            year.year() + self.naming_lag(),
            span(year, TimeUnit::Year),
            span(quarter, TimeUnit::Quarter),
            span(TimeUnit::Quarter.add(quarter, -1), TimeUnit::Quarter),
        )
    }
}
