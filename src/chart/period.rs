//! Columns of time: the period that each value stands for, its place on an axis, and ticks.

use chrono::{DateTime, Datelike, Days, Months, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use itertools::Itertools;

use crate::domain::{ColumnRole, Table, Value, name_words};

const DAY_SECONDS: f64 = 86_400.0;
/// More ticks than this never fit.
const MOST_TICKS: f64 = 40.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grain {
    /// Moments that keep to no period.
    Instant,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

pub type Ticks = Vec<(f64, String)>;

impl Grain {
    /// The grain and each row's position, if every value of the column is a time.
    pub fn detect(table: &Table, column: usize) -> Option<(Self, Vec<Option<f64>>)> {
        let holds_years = table.role(column) == ColumnRole::Year;
        let read =
            |value: &Value| if value.is_null() { Some(None) } else { read(value, holds_years).map(Some) };
        let times: Vec<Option<(NaiveDateTime, Self)>> =
            table.values(column).map(read).collect::<Option<_>>()?;
        let written = times.iter().flatten().map(|(_, grain)| *grain).min()?;
        let distinct = times.iter().flatten().map(|(time, _)| *time).sorted().dedup().collect_vec();
        let grain = match written {
            Self::Instant => Self::of_moments(&distinct, &name_words(&table.columns[column].name)),
            written => written,
        };
        Some((grain, times.iter().map(|time| time.map(|(time, _)| grain.position(time))).collect()))
    }

    fn of_moments(times: &[NaiveDateTime], name: &[String]) -> Self {
        let all = |test: fn(&NaiveDateTime) -> bool| times.iter().all(test);
        let named = |word: &str| name.iter().any(|other| other.starts_with(word));
        // One or two dates can fall on a boundary by chance.
        let shown = |word: &str, by: usize| named(word) || times.len() >= by && !named("month");
        if !all(|time| time.time() == NaiveTime::MIN) {
            let on_the_hour = all(|time| time.minute() == 0 && time.second() == 0 && time.nanosecond() == 0);
            return if on_the_hour { Self::Hour } else { Self::Instant };
        }
        let month_ends = all(|time| time.date().succ_opt().is_some_and(|next| next.day() == 1));
        match () {
            () if all(|time| time.ordinal() == 1) && shown("year", 2) && !named("quarter") => Self::Year,
            () if all(|time| time.day() == 1 && time.month0() % 3 == 0) && shown("quarter", 3) => {
                Self::Quarter
            }
            () if (all(|time| time.day() == 1) || month_ends) && shown("month", 2) => Self::Month,
            () if times.iter().map(Datelike::weekday).all_equal() && shown("week", 4) => Self::Week,
            () => Self::Day,
        }
    }

    /// Months since year 0 for months and longer, so that they are evenly spaced. Else days since 1970.
    fn position(self, time: NaiveDateTime) -> f64 {
        if self >= Self::Month {
            f64::from(time.year() * 12) + f64::from(time.month0())
        } else {
            time.and_utc().timestamp_micros() as f64 / 1e6 / DAY_SECONDS
        }
    }

    pub fn time(self, position: f64) -> NaiveDateTime {
        let time = if self >= Self::Month {
            NaiveDate::from_ymd_opt(position as i32 / 12, position as u32 % 12 + 1, 1)
                .map(NaiveDateTime::from)
        } else {
            DateTime::from_timestamp_millis((position * DAY_SECONDS * 1e3).round() as i64)
                .map(|time| time.naive_utc())
        };
        time.unwrap_or_default()
    }

    /// The distance between two periods that follow each other.
    pub fn step(self) -> Option<f64> {
        match self {
            Self::Instant => None,
            Self::Hour => Some(1.0 / 24.0),
            Self::Day | Self::Month => Some(1.0),
            Self::Week => Some(7.0),
            Self::Quarter => Some(3.0),
            Self::Year => Some(12.0),
        }
    }

    pub fn label(self, position: f64) -> String {
        let pattern = match self {
            Self::Instant => "%-d %b %Y %H:%M:%S",
            Self::Hour => "%-d %b %Y %H:%M",
            Self::Day => "%-d %b %Y",
            Self::Week => "Week of %-d %b %Y",
            Self::Month => "%b %Y",
            Self::Quarter => "Q%q %Y",
            Self::Year => "%Y",
        };
        self.time(position).format(pattern).to_string()
    }

    pub fn includes(self, position: f64, day: NaiveDate) -> bool {
        let ahead = self.position(day.into()) - position;
        self >= Self::Day && self.step().is_some_and(|step| (0.0..step).contains(&ahead))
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
            move |interval: &Interval| interval.suits(self) && span / interval.seconds() <= MOST_TICKS;
        intervals.filter(suitable).map(move |interval| {
            let (upper, lower) = interval.patterns(self);
            let times = std::iter::successors(interval.first(start), |time| interval.after(*time));
            let mut shown_below = String::new();
            let tick = |time: NaiveDateTime| {
                let (mut label, below) = (time.format(upper).to_string(), time.format(lower).to_string());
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
    fn patterns(self, grain: Grain) -> (&'static str, &'static str) {
        match self {
            Self::Seconds(..60) => ("%H:%M:%S", "%-d %b %Y"),
            Self::Seconds(_) => ("%H:%M", "%-d %b %Y"),
            Self::Days(_) => ("%-d %b", "%Y"),
            Self::Months(12..) => ("%Y", ""),
            Self::Months(_) if grain == Grain::Quarter => ("Q%q", "%Y"),
            Self::Months(_) => ("%b", "%Y"),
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

/// A time, and the grain that its spelling shows. A whole date shows none.
fn read(value: &Value, holds_years: bool) -> Option<(NaiveDateTime, Grain)> {
    let month = |year: i32, month: u32, grain| Some((NaiveDate::from_ymd_opt(year, month, 1)?.into(), grain));
    let Value::Text(text) = value else {
        return month(value.as_f64().filter(|_| holds_years)? as i32, 1, Grain::Year);
    };
    let (year, rest) = text.split_at_checked(4)?;
    let year: i32 = year.parse().ok().filter(|year| *year >= 1000)?;
    match rest.trim_start_matches(['-', ' ']).as_bytes() {
        [] if (1800..=2200).contains(&year) => month(year, 1, Grain::Year),
        [b'Q', quarter @ b'1'..=b'4'] => month(year, u32::from(quarter - b'1') * 3 + 1, Grain::Quarter),
        [_, _] => month(year, rest.strip_prefix('-')?.parse().ok()?, Grain::Month),
        _ => {
            let (day, rest) = NaiveDate::parse_and_remainder(text, "%Y-%m-%d").ok()?;
            let Some(clock) = rest.strip_prefix([' ', 'T']) else {
                return rest.is_empty().then_some((day.into(), Grain::Instant));
            };
            let patterns = ["%H:%M:%S%.f", "%H:%M"];
            let (time, _zone) =
                patterns.iter().find_map(|pattern| NaiveTime::parse_and_remainder(clock, pattern).ok())?;
            Some((day.and_time(time), Grain::Instant))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grain(name: &str, values: &[&str]) -> Option<Grain> {
        let table = Table::from_rows(&[name], values.iter().map(|text| vec![(*text).into()]).collect());
        Grain::detect(&table, 0).map(|(grain, _)| grain)
    }

    #[test]
    fn the_grain_is_read_from_the_values() {
        assert_eq!(grain("t", &["2024", "2025"]), Some(Grain::Year));
        assert_eq!(grain("t", &["2024-01", "2025-01"]), Some(Grain::Month));
        assert_eq!(grain("t", &["2024-Q1", "2024 Q3"]), Some(Grain::Quarter));
        assert_eq!(grain("t", &["2024-01-01 00:00:00+00", "2024-04-01 00:00:00+00"]), Some(Grain::Month));
        assert_eq!(grain("month", &["2024-01-01", "2025-01-01"]), Some(Grain::Month));
        assert_eq!(grain("t", &["2024-01-31", "2024-02-29"]), Some(Grain::Month));
        assert_eq!(grain("week", &["2024-01-01", "2024-01-15"]), Some(Grain::Week));
        assert_eq!(grain("t", &["2024-01-01T10:00:00", "2024-01-01 11:00"]), Some(Grain::Hour));
        assert_eq!(grain("season", &["2023-24", "2024-25"]), None);
    }
}
