//! Columns of time: the period that each value stands for, and its place on a scale.

use std::collections::HashMap;

use chrono::{DateTime, Datelike, Month, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::meaning::has;
use super::{Column, ColumnRole, Sum, Table, Value, among, name_words};

pub const DAY_SECONDS: f64 = 86_400.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grain {
    /// Points in time that are not aligned to any period.
    Instant,
    Hour,
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

/// A column of time.
pub struct Periods {
    pub grain: Grain,
    /// Each row's place on the grain's scale.
    pub positions: Vec<Option<f64>>,
    /// Whether more than chance speaks for the grain.
    pub is_certain: bool,
}

impl Column {
    pub(super) fn hinted_grain(&self) -> Option<Grain> {
        Grain::named(self.unit.trim_start_matches("fiscal "))
    }

    /// The period that a hint, the SQL or the name says that each value stands for.
    pub(super) fn stated_grain(&self) -> Option<Grain> {
        // The earliest date of a year is not that year, nor is `signed_up_this_year`.
        let named = || {
            let words = name_words(&self.name);
            let is_about_one = self.derivation.sum == Some(Sum::Meaningless) && words.len() > 1
                || words.iter().any(|word| among("this that", word));
            words.iter().filter_map(|word| Grain::in_name(word)).min().filter(|_| !is_about_one)
        };
        self.hinted_grain().or(self.derivation.grain).or_else(named)
    }

    /// Whether text such as `2025-02` or `2025-Q1` may be something other than the calendar's month or quarter.
    pub(super) fn may_hold_codes(&self) -> bool {
        self.stated_grain() == Some(Grain::Week)
            || self.is_fiscal()
            || name_words(&self.name).last().is_some_and(|word| word == "year")
                && !has(&self.name, "month quarter")
            || has(&self.name, "season")
    }

    pub fn is_fiscal(&self) -> bool {
        self.unit.starts_with("fiscal") || has(&self.name, "fiscal fy fq")
    }

    /// Whether the name says that dates which fall in steps of `grain` do not start such periods.
    fn names_days(&self, grain: Grain) -> bool {
        match grain {
            Grain::Week if has(&self.name, "end ends ending ended") => true,
            Grain::Week | Grain::Quarter | Grain::Year => {
                self.stated_grain().is_none() && has(&self.name, "date on at due")
            }
            _ => false,
        }
    }
}

impl Table {
    /// The column's periods, if every value is a time.
    pub fn periods(&self, column: usize) -> Option<Periods> {
        let (own, holds_years) = (&self.columns[column], self.role(column) == ColumnRole::Year);
        // A long column repeats its dates, and parsing one costs more than looking it up.
        let mut known = HashMap::new();
        let times = self.values(column).map(|value| match value {
            Value::Null => Some(None),
            Value::Text(text) => known.entry(text).or_insert_with(|| read_time(value, holds_years)).map(Some),
            _ => read_time(value, holds_years).map(Some),
        });
        let times: Vec<Option<(NaiveDateTime, Grain)>> = times.collect::<Option<_>>()?;
        let written = times.iter().flatten().map(|(_, grain)| *grain).min()?;
        let distinct = times.iter().flatten().map(|(time, _)| *time).sorted().dedup().collect_vec();
        let (grain, is_certain) = match written {
            Grain::Instant => Grain::of_moments(&distinct, own.stated_grain()),
            Grain::Month | Grain::Quarter if own.may_hold_codes() => return None,
            written => (written, true),
        };
        let is_certain = is_certain && !(written == Grain::Instant && own.names_days(grain));
        let positions = times.iter().map(|time| time.map(|(time, _)| grain.position(time))).collect();
        Some(Periods { grain, positions, is_certain })
    }

    /// Notes in each series which period includes `today`, if that is its last.
    pub fn mark_open_periods(&mut self, today: NaiveDate) {
        // A forecast runs past today, and has its own mark.
        if self.has_band() {
            return;
        }
        let has_figures = (0..self.columns.len()).any(|it| self.role(it) == ColumnRole::Measure);
        for column in (0..self.columns.len()).filter(|_| has_figures) {
            let open = self.periods(column).filter(|it| it.is_certain).and_then(
                |Periods { grain, positions, .. }| {
                    let last = positions.iter().flatten().copied().reduce(f64::max)?;
                    // A list of things that each have a date is no series.
                    let is_period =
                        grain > Grain::Day || self.columns[column].stated_grain() == Some(Grain::Day);
                    positions
                        .iter()
                        .position(|at| *at == Some(last) && is_period && grain.includes(last, today))
                },
            );
            self.columns[column].open_period = open.map(|row| self.rows[row][column].as_text().into_owned());
        }
    }
}

impl Grain {
    /// The grain and each row's position, if every value of the column is a time.
    pub fn detect(table: &Table, column: usize) -> Option<(Self, Vec<Option<f64>>)> {
        table.periods(column).map(|periods| (periods.grain, periods.positions))
    }

    pub fn named(word: &str) -> Option<Self> {
        Some(match word.to_lowercase().as_str() {
            "hour" => Self::Hour,
            "day" => Self::Day,
            "week" | "isoweek" => Self::Week,
            "month" => Self::Month,
            "quarter" => Self::Quarter,
            "year" => Self::Year,
            _ => return None,
        })
    }

    fn in_name(word: &str) -> Option<Self> {
        Self::named(match word {
            "wk" | "yearweek" => "week",
            "qtr" | "fq" => "quarter",
            "fy" => "year",
            _ => word.trim_end_matches("ly"),
        })
    }

    /// The grain of distinct, sorted times, and whether it is certain.
    fn of_moments(times: &[NaiveDateTime], stated: Option<Self>) -> (Self, bool) {
        let all = |test: fn(&NaiveDateTime) -> bool| times.iter().all(test);
        if !all(|time| time.time() == NaiveTime::MIN) {
            let on_the_hour = all(|time| time.minute() == 0 && time.second() == 0 && time.nanosecond() == 0);
            return (if on_the_hour { Self::Hour } else { Self::Instant }, true);
        }
        let month_starts = all(|time| time.day() == 1);
        let month_ends = all(|time| time.date().succ_opt().is_some_and(|next| next.day() == 1));
        let in_step = |months: u32| month_starts && times.iter().map(|it| it.month0() % months).all_equal();
        let fits = |grain: Self| match grain {
            Self::Year | Self::Quarter => grain.months().is_some_and(in_step),
            Self::Month => month_starts || month_ends,
            Self::Week => times.iter().map(Datelike::weekday).all_equal(),
            _ => grain == Self::Day && !(month_starts && times.len() > 2),
        };
        if let Some(stated) = stated.filter(|grain| fits(*grain)) {
            return (stated, true);
        }
        // One or two dates can fall on a boundary by chance, and the busiest days may all be Saturdays.
        let follow = |grain: Self| {
            let gaps =
                times.iter().map(|time| grain.position(*time)).tuple_windows().map(|(one, next)| next - one);
            times.len() > 2 && 2 * gaps.filter(|gap| Some(*gap) == grain.step()).count() >= times.len()
        };
        let grain = match times.len() {
            2.. if all(|time| time.ordinal() == 1) => Self::Year,
            3.. if fits(Self::Quarter) && (times[0].month0().is_multiple_of(3) || follow(Self::Quarter)) => {
                Self::Quarter
            }
            2.. if fits(Self::Month) => Self::Month,
            4.. if fits(Self::Week) && follow(Self::Week) => Self::Week,
            _ => return (Self::Day, true),
        };
        (grain, follow(grain) && !month_ends)
    }

    /// How many months a period has, if it has whole ones.
    pub fn months(self) -> Option<u32> {
        self.step().filter(|_| self >= Self::Month).map(|months| months as u32)
    }

    /// Months and longer count months since year 0, to be evenly spaced. The rest count days since 1970.
    pub fn position(self, time: NaiveDateTime) -> f64 {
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

    pub fn includes(self, position: f64, day: NaiveDate) -> bool {
        let ahead = self.position(day.into()) - position;
        self >= Self::Day && self.step().is_some_and(|step| (0.0..step).contains(&ahead))
    }
}

/// Parses a time, with the grain that its format shows. A full date gives `Grain::Instant`.
pub fn read_time(value: &Value, holds_years: bool) -> Option<(NaiveDateTime, Grain)> {
    let month = |year: i32, month: u32, grain| Some((NaiveDate::from_ymd_opt(year, month, 1)?.into(), grain));
    let Value::Text(text) = value else {
        return month(value.as_f64().filter(|_| holds_years)? as i32, 1, Grain::Year);
    };
    if let Some((name, year)) = text.split_whitespace().collect_tuple()
        && let (Ok(name), Ok(year @ 1800..=2200)) = (name.parse::<Month>(), year.parse())
    {
        return month(year, name.number_from_month(), Grain::Month);
    }
    let (year, rest) = text.split_at_checked(4)?;
    let year: i32 = year.parse().ok().filter(|year| *year >= 1000)?;
    match rest.trim_start_matches(['-', ' ']).as_bytes() {
        [] if (1800..=2200).contains(&year) => month(year, 1, Grain::Year),
        [b'Q', quarter @ b'1'..=b'4'] => month(year, u32::from(quarter - b'1') * 3 + 1, Grain::Quarter),
        [_, _] if !(1800..=2200).contains(&year) => None,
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
