//! The days that a report covers.

use chrono::{Datelike, Days, NaiveDate};
use chrono_tz::Tz;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::domain::start_of_day;

const DEFAULT_DAYS: u32 = 30;
const MAX_DAYS: i64 = 36_600;

/// A period as it is asked for, on the command line or in a URL.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    /// This many days, up to the last [default: 30]
    #[arg(long, value_name = "N")]
    pub days: Option<u32>,
    /// The first day, such as 2026-07-01
    #[arg(long, value_name = "DAY")]
    pub since: Option<String>,
    /// The last day [default: today]
    #[arg(long, value_name = "DAY")]
    pub until: Option<String>,
}

/// Whole days in the business's time zone, the last included.
#[derive(Clone, Copy, Debug)]
pub struct Period {
    pub first: NaiveDate,
    pub last: NaiveDate,
    pub zone: Tz,
}

impl Wanted {
    pub fn period(&self, today: NaiveDate, zone: Tz) -> Result<Period, String> {
        let day = |text: &String| {
            let day = text.parse().ok().filter(|day: &NaiveDate| (1..=9999).contains(&day.year()));
            day.ok_or_else(|| format!("{text:?} is not a day such as 2026-07-10"))
        };
        let last = self.until.as_ref().map_or(Ok(today), day)?;
        let too_long = || format!("a period has from 1 to {MAX_DAYS} days");
        let first = match (&self.since, self.days) {
            (Some(_), Some(_)) => return Err("give either days or since, not both".into()),
            (Some(since), None) => day(since)?,
            (None, days) => {
                let before = days.unwrap_or(DEFAULT_DAYS).checked_sub(1).ok_or_else(too_long)?;
                last.checked_sub_days(Days::new(before.into())).ok_or_else(too_long)?
            }
        };
        match (last - first).num_days() {
            ..0 => Err(format!("the period would end on {last}, before it begins on {first}")),
            MAX_DAYS.. => Err(too_long()),
            _ => Ok(Period { first, last, zone }),
        }
    }
}

impl Period {
    /// When each day begins, and then when the last one ends, in Unix seconds.
    pub fn boundaries(&self) -> Vec<i64> {
        let days = self.first.iter_days().take((self.last - self.first).num_days() as usize + 2);
        days.map(|day| start_of_day(day, self.zone)).collect()
    }

    pub fn day_of(&self, time: i64) -> NaiveDate {
        chrono::DateTime::from_timestamp(time, 0).unwrap_or_default().with_timezone(&self.zone).date_naive()
    }
}
