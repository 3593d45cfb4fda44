//! Dates and times as people write them.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

#[derive(Clone, Copy, Debug)]
pub struct Date {
    /// The date in each order. They are the same where the spelling leaves no doubt.
    pub day_first: Option<NaiveDate>,
    pub month_first: Option<NaiveDate>,
    time: NaiveTime,
    /// Minutes ahead of UTC.
    pub offset: i64,
    /// It is all digits, and its year has only two.
    pub has_short_year: bool,
    /// It is written `01.02.2024`, which is day first wherever it is usual.
    pub is_dotted: bool,
}

impl Date {
    pub fn parse(cell: &str) -> Option<Self> {
        if !(6..=48).contains(&cell.len()) || !cell.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let (first, rest) = take_part(cell)?;
        let (mark, rest) = take_mark(rest)?;
        let (second, rest) = take_part(rest)?;
        let (other_mark, rest) = take_mark(rest)?;
        let (third, rest) = take_part(rest)?;
        let on = |year: &str, month: Option<u32>, day: &str| {
            NaiveDate::from_ymd_opt(read_year(year)?, month?, read_day(day)?)
        };
        let (mut has_short_year, mut is_dotted) = (false, false);
        let (day_first, month_first) = if let Some(month) = month_named(first) {
            (on(third, Some(month), second), on(third, Some(month), second))
        } else if let Some(month) = month_named(second) {
            let date = if read_day(first).is_some() {
                on(third, Some(month), first)
            } else {
                on(first, Some(month), third)
            };
            (date, date)
        } else if mark != other_mark || !matches!(mark, "/" | "-" | "." | ". ") {
            return None;
        } else if first.len() == 4 {
            let date = on(first, read_day(second), third);
            (date, date)
        } else {
            (has_short_year, is_dotted) = (third.len() == 2, mark.starts_with('.'));
            // `1.2.10` is a version.
            if has_short_year && is_dotted && first.len() + second.len() < 4 {
                return None;
            }
            (on(third, read_day(second), first), on(third, read_day(first), second))
        };
        day_first.or(month_first)?;
        let (time, offset) = if rest.is_empty() { (NaiveTime::MIN, 0) } else { read_time(rest)? };
        Some(Self { day_first, month_first, time, offset, has_short_year, is_dotted })
    }

    pub fn has_time(&self) -> bool {
        self.time != NaiveTime::MIN
    }

    /// The moment as written, before any offset.
    pub fn local(&self, day_first: bool) -> Option<NaiveDateTime> {
        Some(if day_first { self.day_first } else { self.month_first }?.and_time(self.time))
    }

    pub fn utc(&self, day_first: bool) -> Option<NaiveDateTime> {
        self.local(day_first)?.checked_sub_signed(TimeDelta::minutes(self.offset))
    }
}

/// `YYYY-MM-DD HH:MM:SS`, with a fraction of a second only where there is one.
pub fn timestamp_text(moment: NaiveDateTime) -> String {
    format!("{} {}", moment.date(), moment.time())
}

/// A date alone where the time is midnight.
pub fn shortest_text(moment: NaiveDateTime) -> String {
    if moment.time() == NaiveTime::MIN { moment.date().to_string() } else { timestamp_text(moment) }
}

/// A length of time or a time of day, as `HH:MM:SS`.
pub fn clock_text(seconds: i64) -> String {
    let (sign, seconds) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
    format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

pub fn is_time_of_day(cell: &str) -> bool {
    cell.len() == 8
        && cell.as_bytes()[2] == b':'
        && cell.as_bytes()[5] == b':'
        && cell.parse::<NaiveTime>().is_ok()
}

/// A month's name, or digits with any ending such as `st`.
fn take_part(text: &str) -> Option<(&str, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    if digits == 0 {
        let letters = text.bytes().take_while(u8::is_ascii_alphabetic).count();
        return month_named(&text[..letters]).map(|_| text.split_at(letters));
    }
    let (part, rest) = text.split_at(digits);
    let has_ending = matches!(rest.as_bytes().get(..2), Some(b"st" | b"nd" | b"rd" | b"th"));
    Some((part, if has_ending { &rest[2..] } else { rest }))
}

fn take_mark(text: &str) -> Option<(&str, &str)> {
    let length = text.bytes().take_while(|byte| matches!(byte, b'/' | b'-' | b'.' | b',' | b' ')).count();
    (1..=2).contains(&length).then(|| text.split_at(length))
}

fn month_named(word: &str) -> Option<u32> {
    if word.len() < 3 || word.as_bytes()[0].is_ascii_digit() {
        return None;
    }
    let starts = |month: &&str| month.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    MONTHS.iter().position(starts).map(|index| index as u32 + 1)
}

fn read_day(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| digits.len() <= 2)
}

/// Two digits give a year from 1950 to 2049.
fn read_year(digits: &str) -> Option<i32> {
    match (digits.len(), digits.parse().ok()?) {
        (2, year @ ..50) => Some(2000 + year),
        (2, year) => Some(1900 + year),
        (4, year) => Some(year),
        _ => None,
    }
}

/// Reads what follows a date: the time, and the minutes that its zone is ahead of UTC.
fn read_time(text: &str) -> Option<(NaiveTime, i64)> {
    let text = text.strip_prefix(['T', ' ', ','])?.trim_start();
    let length = text.bytes().take_while(|byte| byte.is_ascii_digit() || matches!(byte, b':' | b'.')).count();
    let (clock, rest) = (&text[..length], text[length..].trim_start());
    let time: NaiveTime = clock.parse().ok()?;
    if rest.eq_ignore_ascii_case("am") || rest.eq_ignore_ascii_case("pm") {
        let afternoon = if rest.eq_ignore_ascii_case("pm") { 12 } else { 0 };
        return Some((time.with_hour(time.hour() % 12 + afternoon).filter(|_| time.hour() <= 12)?, 0));
    }
    if matches!(rest, "" | "Z" | "UTC" | "GMT") {
        return Some((time, 0));
    }
    let zone = rest.strip_prefix(['+', '-'])?.replace(':', "");
    let minutes = match (zone.len(), i64::from(zone.parse::<u16>().ok()?)) {
        (2, hours) => hours * 60,
        (4, both) => both / 100 * 60 + both % 100,
        _ => return None,
    };
    Some((time, if rest.starts_with('-') { -minutes } else { minutes }))
}
