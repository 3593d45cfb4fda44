//! The time, in the business's time zone.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use chrono::{DateTime, NaiveDate, NaiveTime, TimeDelta, Utc};
use chrono_tz::Tz;

use super::locked;

/// Clones share their state, so setting one sets them all.
#[derive(Clone, Debug)]
pub struct Clock {
    zone: Tz,
    fixed: Arc<Mutex<Option<DateTime<Utc>>>>,
}

impl Clock {
    pub fn new(zone: Tz) -> Self {
        Self { zone, fixed: Arc::default() }
    }

    /// Stops the clock at `time`.
    pub fn set(&self, time: DateTime<Utc>) {
        *locked(&self.fixed) = Some(time);
    }

    pub fn now(&self) -> DateTime<Tz> {
        let fixed = *locked(&self.fixed);
        fixed.unwrap_or_else(Utc::now).with_timezone(&self.zone)
    }

    pub fn today(&self) -> NaiveDate {
        self.now().date_naive()
    }
}

impl Default for Clock {
    fn default() -> Self {
        Self::new(Tz::UTC)
    }
}

/// Turns a setting in seconds into a duration, capped so that adding it to an instant cannot overflow.
pub fn seconds(setting: f64) -> Duration {
    Duration::try_from_secs_f64(setting.min(1e9)).unwrap_or_default()
}

/// When `day` begins in `zone`, in Unix seconds.
pub fn start_of_day(day: NaiveDate, zone: Tz) -> i64 {
    let midnight = day.and_time(NaiveTime::MIN);
    // Where the clocks go forward at midnight, the day starts later.
    let later =
        |hours| midnight.checked_add_signed(TimeDelta::hours(hours))?.and_local_timezone(zone).earliest();
    (0..=24).find_map(later).map_or(midnight.and_utc().timestamp(), |start| start.timestamp())
}
