//! The range of each number in the settings.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::{ConfigError, Settings};
use crate::database;
use crate::service::TurnLimits;

const YEAR: f64 = 366.0 * 86_400.0;
const SOME_TIME: RangeInclusive<f64> = 0.001..=YEAR;
const ANY_TIME: RangeInclusive<f64> = 0.0..=YEAR;
const SOME: RangeInclusive<f64> = 1.0..=1e9;
const ANY: RangeInclusive<f64> = 0.0..=1e9;

impl Settings {
    /// A turn's limits, once every number is known to be in its range.
    pub fn checked_limits(&self) -> Result<TurnLimits, ConfigError> {
        self.check_ranges()?;
        let (limits, bytes) = (&self.limits, |gigabytes: f64| (gigabytes * 1e9) as u64);
        Ok(TurnLimits {
            query: database::Limits {
                time: Duration::from_secs_f64(limits.query_seconds),
                rows: limits.rows,
                bytes: limits.result_megabytes.saturating_mul(1 << 20),
                cost: limits.query_cost,
                scan: bytes(limits.query_gigabytes),
                approved_scan: bytes(limits.approved_query_gigabytes.max(limits.query_gigabytes)),
            },
            time: Duration::from_secs_f64(limits.turn_seconds),
            question_characters: limits.question_characters,
            rows_kept: Duration::from_secs_f64(limits.rows_kept_hours * 3600.0),
            masked_look_ups: limits.masked_look_ups,
            daily_sample_bytes: bytes(limits.daily_sample_gigabytes),
        })
    }

    fn check_ranges(&self) -> Result<(), ConfigError> {
        macro_rules! check {
            ($($table:ident.$key:ident in $range:expr,)*) => {$(
                let key = concat!(stringify!($table), ".", stringify!($key));
                within(key, self.$table.$key as f64, $range)?;
            )*};
        }
        check! {
            limits.query_seconds in SOME_TIME,
            limits.query_cost in 0.0..=f64::INFINITY,
            limits.query_gigabytes in 0.001..=1e9,
            limits.approved_query_gigabytes in ANY,
            limits.daily_sample_gigabytes in ANY,
            limits.rows in SOME,
            limits.result_megabytes in SOME,
            limits.turn_seconds in SOME_TIME,
            limits.question_characters in SOME,
            limits.rows_kept_hours in 0.0001..=YEAR / 3600.0,
            limits.masked_look_ups in ANY,
            knowledge.wait_seconds in ANY_TIME,
            knowledge.refresh_seconds in ANY_TIME,
            knowledge.whole_rows in SOME,
            audit.budget_seconds in ANY_TIME,
            charts.workers in 1.0..=64.0,
            charts.timeout_seconds in SOME_TIME,
            charts.memory_megabytes in SOME,
            charts.idle_seconds in ANY_TIME,
            chat.turns_at_once in SOME,
            chat.turns_at_once_per_person in SOME,
            chat.queue in SOME,
            chat.queue_per_person in SOME,
            chat.lease_seconds in 1.0..=YEAR,
            chat.drain_seconds in ANY_TIME,
            chat.remember_seconds in 3600.0..=30.0 * YEAR,
            chat.schedules in ANY,
            chat.schedules_per_person in ANY,
            http.requests_per_minute in SOME,
            http.turns_at_once in SOME,
            http.queue in ANY,
            http.keep_alive_seconds in 0.1..=YEAR,
            http.drain_seconds in ANY_TIME,
        }
        Ok(())
    }
}

fn within(key: &str, value: f64, range: RangeInclusive<f64>) -> Result<(), ConfigError> {
    let mistake =
        || ConfigError(format!("{key} is {value}, and must be from {} to {}", range.start(), range.end()));
    range.contains(&value).then_some(()).ok_or_else(mistake)
}
