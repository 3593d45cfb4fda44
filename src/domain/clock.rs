//! The time, in the business's time zone.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;

/// Copies share one reading, so setting one sets them all.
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
        *self.fixed.lock().unwrap_or_else(PoisonError::into_inner) = Some(time);
    }

    pub fn now(&self) -> DateTime<Tz> {
        let fixed = *self.fixed.lock().unwrap_or_else(PoisonError::into_inner);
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

/// A setting as a length of time, short enough to add to any instant.
pub fn seconds(setting: f64) -> Duration {
    Duration::try_from_secs_f64(setting.min(1e9)).unwrap_or_default()
}
