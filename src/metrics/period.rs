//! Periods in words, such as "last fiscal quarter", resolved to dates.

use chrono::{Datelike, Month, NaiveDate, NaiveDateTime, NaiveTime};
use itertools::Itertools;

use super::{Calendar, Result, TimeUnit, decline};
use crate::domain::Dialect;

pub const FORMS: &str = "today, yesterday, this|last|next UNIT, last 3 UNITs, 2 UNITs ago, UNIT to date, 2026, \
    2026-03, 2026-03-15, 2026-Q1, FY2026, FY2026-Q1, A..B, A.. or ..B, where UNIT is day, week, month, quarter, \
    year, fiscal quarter or fiscal year";

/// From `start` up to, and not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Period {
    pub start: Option<NaiveDateTime>,
    pub end: Option<NaiveDateTime>,
    /// How far back the period before it lies.
    pub length: Option<Length>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length {
    pub count: i64,
    pub unit: TimeUnit,
}

impl Length {
    /// Reads `3 months`, `a year` or `week`.
    pub fn read(text: &str) -> Option<Self> {
        let text = text.trim();
        let counted = text.split_once(' ').and_then(|(count, unit)| {
            let count = if count == "a" { 1 } else { count.parse::<u16>().ok().filter(|it| *it > 0)? };
            Some(Self { count: count.into(), unit: unit.parse().ok()? })
        });
        counted.or_else(|| Some(Self { count: 1, unit: text.parse().ok()? }))
    }
}

impl Period {
    fn of(start: NaiveDateTime, count: i64, unit: TimeUnit) -> Self {
        Self { start: Some(start), end: Some(unit.add(start, count)), length: Some(Length { count, unit }) }
    }

    pub fn between(start: Option<NaiveDateTime>, end: Option<NaiveDateTime>) -> Period {
        let months = |time: NaiveDateTime| i64::from(time.year() * 12) + i64::from(time.month0());
        let length = start.zip(end).map(|(start, end)| match start.day() == 1 && end.day() == 1 {
            true => Length { count: months(end) - months(start), unit: TimeUnit::Month },
            false => Length { count: (end - start).num_days(), unit: TimeUnit::Day },
        });
        Period { start, end, length: length.filter(|length| length.count > 0) }
    }

    pub fn last_day(self) -> Option<NaiveDate> {
        self.end.map(|end| TimeUnit::Millisecond.add(end, -1).date())
    }

    /// The same days, `length` earlier. Whole months stay whole, and 30 March falls back to February's end.
    pub fn earlier(self, Length { count, unit }: Length) -> Self {
        let end = self.end.map(|end| match end.day() == 1 || unit < TimeUnit::Month {
            true => unit.add(end, -count),
            false => TimeUnit::Day.add(unit.add(TimeUnit::Day.add(end, -1), -count), 1),
        });
        Self { start: self.start.map(|start| unit.add(start, -count)), end, ..self }
    }

    /// The conditions that keep `time` within it. They leave that bare, so that an index can serve.
    pub fn conditions(self, time: &str, dialect: Dialect) -> Vec<String> {
        let bound = |at: NaiveDateTime| {
            let is_day = at.time() == NaiveTime::MIN;
            let (kind, text) =
                if is_day { ("DATE", at.date().to_string()) } else { ("TIMESTAMP", at.to_string()) };
            if dialect.times.reads_text { format!("'{text}'") } else { format!("{kind} '{text}'") }
        };
        let bounds = [(">=", self.start), ("<", self.end)].into_iter();
        bounds.filter_map(|(sign, at)| Some(format!("{time} {sign} {}", bound(at?)))).collect()
    }

    /// Without the days after `today`.
    pub fn up_to(self, today: NaiveDate) -> Self {
        let tomorrow = TimeUnit::Day.add(today.into(), 1);
        Self { end: Some(self.end.map_or(tomorrow, |end| end.min(tomorrow))), ..self }
    }
}

impl Calendar {
    /// How far before `period` the one lies that `words` compare it with, and that one if they name its dates.
    pub fn compared(
        self,
        words: &str,
        period: Period,
        today: NaiveDate,
    ) -> Result<(Option<Length>, Option<Period>)> {
        let words = words.trim().to_lowercase();
        let bare = words.trim_start_matches("last ").trim_start_matches("previous ").trim_end_matches(" ago");
        Ok(match Length::read(bare) {
            _ if ["previous", "period", "before"].contains(&bare) => (period.length, None),
            Some(length) => (Some(length), None),
            None => {
                let named = self.period(&words, today)?;
                (Period::between(named.start, period.start).length, Some(named))
            }
        })
    }

    /// The unit of which `period` is exactly one.
    pub fn unit_of(self, period: Period) -> Option<TimeUnit> {
        use TimeUnit::{Day, FiscalQuarter, FiscalYear, Month, Quarter, Week, Year};
        let (start, end) = period.start.zip(period.end)?;
        let units = [Day, Week, Month, Quarter, FiscalQuarter, Year, FiscalYear];
        units.into_iter().find(|unit| self.start_of(start, *unit) == start && unit.add(start, 1) == end)
    }

    pub fn period(self, words: &str, today: NaiveDate) -> Result<Period> {
        let text = words.to_lowercase().split_whitespace().join(" ");
        let open_or = |text: &str| match text.trim() {
            "" => Some(Period::default()),
            text => self.one_period(text, today),
        };
        let period = match text.split_once("..") {
            None => open_or(&text),
            Some((from, to)) => {
                open_or(from).zip(open_or(to)).map(|(from, to)| Period::between(from.start, to.end))
            }
        };
        match period {
            Some(Period { start: Some(start), end: Some(end), .. }) if start >= end => {
                decline!("The period {words} ends before it starts.")
            }
            Some(period) => Ok(period),
            None => decline!("“{words}” is not a period. Write {FORMS}."),
        }
    }

    fn one_period(self, text: &str, today: NaiveDate) -> Option<Period> {
        let current = |unit| self.start_of(today.into(), unit);
        let stepped = |Length { count, unit }, steps| Period::of(unit.add(current(unit), steps), count, unit);
        let day = Length { count: 1, unit: TimeUnit::Day };
        let text = text.strip_prefix("the ").unwrap_or(text);
        if let Some(rest) = text.strip_suffix(" last year").or(text.strip_suffix(" a year ago")) {
            return Some(self.one_period(rest, today)?.earlier(Length { count: 1, unit: TimeUnit::Year }));
        }
        let to_date = match text {
            "ytd" => Some("year"),
            "qtd" => Some("quarter"),
            "mtd" => Some("month"),
            _ => text.strip_suffix(" to date"),
        };
        if let Some(unit) = to_date {
            return Some(stepped(Length::read(unit.trim_start_matches("this "))?, 0).up_to(today));
        }
        if let Some(Length { count, unit }) = text.strip_suffix(" ago").and_then(Length::read) {
            return Some(stepped(Length { count: 1, unit }, -count));
        }
        let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
        // The clock's hour is not known here, so a relative period has whole days.
        match (first, Length::read(rest).filter(|length| length.unit >= TimeUnit::Day)) {
            ("today", _) if rest.is_empty() => Some(stepped(day, 0)),
            ("yesterday", _) if rest.is_empty() => Some(stepped(day, -1)),
            ("this" | "current", Some(length)) => Some(stepped(length, 0)),
            ("last" | "past" | "previous", Some(length)) => Some(stepped(length, -length.count)),
            ("next", Some(length)) => Some(stepped(length, 1)),
            _ => self.named_period(text),
        }
    }

    fn named_period(self, text: &str) -> Option<Period> {
        let formats = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%dt%H:%M:%S", "%Y-%m-%d %H:%M"];
        if let Some(time) = formats.iter().find_map(|it| NaiveDateTime::parse_from_str(text, it).ok()) {
            let unit = if time.time() == NaiveTime::MIN { TimeUnit::Day } else { TimeUnit::Second };
            return Some(Period::of(time, 1, unit)).filter(|_| time.year() >= 1000);
        }
        let text = text.replace("fy ", "fy");
        let mut parts = text.split(['-', '/', ' ']).collect_vec();
        // `March 2026` and `Q1 2026`.
        if parts.len() == 2 && parts[1].len() >= 4 {
            parts.swap(0, 1);
        }
        let (digits, is_fiscal) = parts[0].strip_prefix("fy").map_or((parts[0], false), |it| (it, true));
        let year: i32 = digits.parse().ok().filter(|_| digits.len() == 4)?;
        let first = match is_fiscal {
            true => NaiveDate::from_ymd_opt(year - self.naming_lag(), self.fiscal_lag() as u32 + 1, 1)?,
            false => NaiveDate::from_ymd_opt(year, 1, 1)?,
        };
        let date = |month: &str, day: &str| {
            let month =
                month.parse().ok().or_else(|| Some(month.parse::<Month>().ok()?.number_from_month()))?;
            NaiveDate::from_ymd_opt(year, month, day.parse().ok()?).filter(|_| !is_fiscal)
        };
        Some(match parts[1..] {
            [] => Period::of(first.into(), 1, TimeUnit::Year),
            [quarter @ ("q1" | "q2" | "q3" | "q4")] => {
                let before = i64::from(quarter.as_bytes()[1] - b'1');
                Period::of(TimeUnit::Quarter.add(first.into(), before), 1, TimeUnit::Quarter)
            }
            [month] => Period::of(date(month, "1")?.into(), 1, TimeUnit::Month),
            [month, day] => Period::of(date(month, day)?.into(), 1, TimeUnit::Day),
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use chrono::Weekday;

    use super::*;

    fn days(calendar: Calendar, words: &str) -> String {
        let period = calendar.period(words, "2026-03-30".parse().unwrap()).unwrap();
        format!("{} {}", period.start.unwrap().date(), period.last_day().unwrap())
    }

    #[test]
    fn periods_follow_the_calendar() {
        let plain = Calendar::default();
        let fiscal = Calendar { week_starts: Weekday::Sun, fiscal_year_starts: Month::February, ..plain };
        let by_start = Calendar { fiscal_year_named_by_start: true, ..fiscal };
        for (calendar, words, expected) in [
            (plain, "Last  Month", "2026-02-01 2026-02-28"),
            (plain, "last week", "2026-03-23 2026-03-29"),
            (fiscal, "last week", "2026-03-22 2026-03-28"),
            (plain, "last 30 days", "2026-02-28 2026-03-29"),
            (plain, "year to date", "2026-01-01 2026-03-30"),
            (plain, "year to date last year", "2025-01-01 2025-03-30"),
            (plain, "2 months ago", "2026-01-01 2026-01-31"),
            (fiscal, "last fiscal quarter", "2025-11-01 2026-01-31"),
            (fiscal, "last quarter", "2025-10-01 2025-12-31"),
            (fiscal, "fiscal year to date", "2026-02-01 2026-03-30"),
            (fiscal, "FY2026", "2025-02-01 2026-01-31"),
            (by_start, "Q2 FY 2026", "2026-05-01 2026-07-31"),
            (plain, "FY2026", "2026-01-01 2026-12-31"),
            (plain, "February 2024", "2024-02-01 2024-02-29"),
            (plain, "2025-Q4..2026-01", "2025-10-01 2026-01-31"),
            (plain, "2026-01-05..2026-01-05", "2026-01-05 2026-01-05"),
        ] {
            assert_eq!(days(calendar, words), expected, "{words}");
        }
    }

    #[test]
    fn what_could_be_read_two_ways_is_declined() {
        for words in
            ["03/04/2026", "26-03-04", "recently", "2026-02-30", "2026..2025", "last 0 days", "march"]
        {
            assert!(Calendar::default().period(words, NaiveDate::default()).is_err(), "{words}");
        }
    }

    #[test]
    fn the_same_days_of_a_shorter_month_end_with_it() {
        let month = Length { count: 1, unit: TimeUnit::Month };
        let last_day = |words| {
            let period = Calendar::default().period(words, "2026-03-30".parse().unwrap()).unwrap();
            period.earlier(month).last_day().unwrap().to_string()
        };
        assert_eq!([last_day("month to date"), last_day("2026-02")], ["2026-02-28", "2026-01-31"]);
    }
}
