//! The ticks of an axis of time.

use chrono::{Datelike, Days, Months, NaiveDateTime, NaiveTime, Timelike};

use crate::domain::{DAY_SECONDS, Grain};
use crate::render::period;
use crate::{locale, say};

/// More ticks than this never fit.
const MAX_TICKS: f64 = 40.0;

pub type Ticks = Vec<(f64, String)>;

impl Grain {
    /// Ways to tick quarters or years that do not start with the calendar's, from a tick for each.
    pub fn fiscal_ticks(self, first: f64, last: f64) -> Option<impl Iterator<Item = Ticks>> {
        let months = self.months().filter(|months| !(first as u32).is_multiple_of(*months))? as usize;
        let tick = move |month: u32| (f64::from(month), period::tick(self, self.time(month.into())));
        let ticks =
            move |every: usize| (first as u32..=last as u32).step_by(every * months).map(tick).collect();
        Some([1, 2, 4, 8, 20, 100].into_iter().map(ticks))
    }

    /// Ways to tick the axis from `first` to `last`, densest first.
    pub fn tick_choices(self, first: f64, last: f64) -> impl Iterator<Item = Ticks> {
        use Interval::{Days, Months, Seconds};
        let seconds = [1, 5, 15, 60, 300, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200].map(Seconds);
        let months = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000, 24_000].map(Months);
        let intervals = seconds.into_iter().chain([1, 2, 7, 14].map(Days)).chain(months);
        let (start, end) = (self.time(first), self.time(last));
        let span = (end - start).as_seconds_f64();
        let suitable =
            move |interval: &Interval| interval.suits(self) && span / interval.seconds() <= MAX_TICKS;
        intervals.filter(suitable).map(move |interval| {
            let times = std::iter::successors(interval.first(start), |time| interval.after(*time));
            let mut shown_below = String::new();
            let tick = |time: NaiveDateTime| {
                let (mut label, below) = interval.labels(self, time);
                if below != shown_below {
                    label = format!("{label}\n{below}");
                    shown_below = below;
                }
                (self.position(time), label)
            };
            times.skip_while(|time| *time < start).take_while(|time| *time <= end).map(tick).collect()
        })
    }
}

/// The distance between two ticks.
#[derive(Clone, Copy)]
enum Interval {
    Seconds(u32),
    Days(u32),
    Months(u32),
}

impl Interval {
    fn seconds(self) -> f64 {
        match self {
            Self::Seconds(count) => f64::from(count),
            Self::Days(count) => f64::from(count) * DAY_SECONDS,
            Self::Months(count) => f64::from(count) * 30.44 * DAY_SECONDS,
        }
    }

    fn suits(self, grain: Grain) -> bool {
        match (self, grain) {
            (Self::Seconds(count), _) => grain == Grain::Instant || grain == Grain::Hour && count >= 3600,
            (Self::Days(count), _) => grain <= Grain::Day || grain == Grain::Week && count >= 7,
            (Self::Months(count), Grain::Quarter) => count % 3 == 0,
            (Self::Months(count), _) => grain < Grain::Year || count >= 12,
        }
    }

    /// A tick's label, and a second line that is written only when it changes.
    fn labels(self, grain: Grain, time: NaiveDateTime) -> (String, String) {
        let (month, year) = (locale::month_abbreviation(time.date()), time.year().to_string());
        match self {
            Self::Seconds(..60) => (time.format("%H:%M:%S").to_string(), locale::day(time.date())),
            Self::Seconds(_) => (time.format("%H:%M").to_string(), locale::day(time.date())),
            Self::Days(_) => (say!("layout-day-of-month", day = time.day(), month = month), year),
            Self::Months(12..) => (year, String::new()),
            Self::Months(_) if grain == Grain::Quarter => {
                (say!("layout-quarter", quarter = time.quarter()), year)
            }
            Self::Months(_) => (month, year),
        }
    }

    /// The round time at or before `start`.
    fn first(self, start: NaiveDateTime) -> Option<NaiveDateTime> {
        match self {
            Self::Seconds(count) => {
                let seconds = start.num_seconds_from_midnight() / count * count;
                Some(start.date().and_time(NaiveTime::from_num_seconds_from_midnight_opt(seconds, 0)?))
            }
            Self::Days(_) => Some(start.date().into()),
            Self::Months(count) => {
                let months = Grain::Month.position(start) as u32 / count * count;
                Some(Grain::Month.time(f64::from(months)))
            }
        }
    }

    fn after(self, time: NaiveDateTime) -> Option<NaiveDateTime> {
        match self {
            Self::Seconds(count) => time.checked_add_signed(chrono::TimeDelta::seconds(count.into())),
            Self::Days(count) => time.checked_add_days(Days::new(count.into())),
            Self::Months(count) => time.checked_add_months(Months::new(count)),
        }
    }
}
