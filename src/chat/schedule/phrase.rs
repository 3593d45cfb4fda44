//! Reads "every Monday at 9". Every word must be understood, so that nothing asked for is dropped.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use chrono::{NaiveDate, NaiveTime, Timelike, Weekday};
use chrono_tz::Tz;
use regex::Regex;

use super::cadence::{Cadence, Rule};
use super::zone::zone_named;

const MAX_PHRASE_LENGTH: usize = 200;
const NIGHT: u32 = 22;
const FILLERS: &str = "on at the of and please time o'clock oclock in a once";
const SYNONYMS: [(&str, &str); 8] = [
    ("business day", "weekday"),
    ("working day", "weekday"),
    ("week day", "weekday"),
    ("monday to friday", "weekdays"),
    ("mon-fri", "weekdays"),
    ("nightly", "every night"),
    ("every day of the week", "daily"),
    ("every day of the month", "daily"),
];
const DAYS: [&str; 7] = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"];
const ORDINALS: [&str; 4] = ["first", "second", "third", "fourth"];

static INTERVAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:hourly|(?:every|each) (?:(\d{1,4}) ?|(half an |half ))?(hours?|hrs?|h|minutes?|mins?))$")
        .expect("the pattern is valid")
});
static FORTNIGHT: LazyLock<Regex> = LazyLock::new(|| {
    let weeks = r"(?:every|each|once a) (?:(?:other|second|2nd|2|two) weeks?|fortnight|14 days)|fortnightly|bi-?weekly";
    let day = r"(?:(?:every|each) (?:other|second|2nd)|alternate) ((?:mon|tue|wed|thu|fri|sat|sun)\w*)";
    Regex::new(&format!(r"\b(?:{weeks}|{day})\b")).expect("the pattern is valid")
});
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\b(\d{1,2})(?:[:.h](\d\d))?(?: ?([ap])\.?m\b\.?|\b)").expect("the pattern is valid")
});

#[derive(Clone, Copy, PartialEq)]
enum Period {
    Day,
    Week,
    Month,
    Quarter,
}

#[derive(Default)]
struct Parts {
    repeats: bool,
    period: Option<Period>,
    weekdays: BTreeSet<usize>,
    /// The ordinal in "the 15th" or "the first Monday". Zero means the last.
    nth: Option<u32>,
    /// The hour that a word such as "morning" suggests.
    usual_hour: Option<u32>,
    zone: Option<Tz>,
}

/// Reads a phrase as a cadence. `zone` applies unless the phrase names one.
pub fn read(phrase: &str, zone: Tz) -> Option<Cadence> {
    let phrase = phrase.to_lowercase().replace(['(', ')', ',', '&'], " ").replace('’', "'");
    let phrase =
        phrase.trim_end_matches(['.', '!', '?', ' ']).split_whitespace().collect::<Vec<_>>().join(" ");
    if phrase.len() > MAX_PHRASE_LENGTH {
        return None;
    }
    if let Some(found) = INTERVAL.captures(phrase.trim_end_matches(" please")) {
        let count = found.get(1).map_or(Some(1), |count| count.as_str().parse().ok())?;
        let unit = if found.get(3).is_some_and(|unit| unit.as_str().starts_with('m')) { 1 } else { 60 };
        return interval(count * unit / if found.get(2).is_some() { 2 } else { 1 }, zone);
    }
    let phrase =
        phrase.replace("noon", "12:00").replace("after12:00", "afternoon").replace("midnight", "00:00");
    // "Every second Monday of the month" is no fortnight.
    let is_fortnightly =
        FORTNIGHT.is_match(&phrase) && !phrase.contains("month") && !phrase.contains("quarter");
    let phrase =
        if is_fortnightly { FORTNIGHT.replace_all(&phrase, "weekly $1").into_owned() } else { phrase };
    // The 3 of "every 3 weeks" is no hour.
    let after_time = TIME.find(&phrase).map_or("", |found| phrase[found.end()..].trim_start());
    if ["day", "week ", "weeks", "month ", "months", "quarters"]
        .iter()
        .any(|unit| format!("{after_time} ").starts_with(unit))
    {
        return None;
    }
    let parts = parts(&TIME.replace(&phrase, " "))?;
    let time = match TIME.captures(&phrase) {
        Some(found) => clock_time(&found, parts.usual_hour)?,
        None => NaiveTime::from_hms_opt(parts.usual_hour.unwrap_or(9), 0, 0)?,
    };
    let pattern = format!("{} {} {}", time.minute(), time.hour(), days(&parts)?);
    let rule = match is_fortnightly {
        true => Rule::Fortnightly { pattern, first: NaiveDate::default() },
        false => Rule::Cron(pattern),
    };
    Some(Cadence { rule, zone: parts.zone.unwrap_or(zone), closes_day: false })
}

fn interval(minutes: u32, zone: Tz) -> Option<Cadence> {
    (1..=24 * 60).contains(&minutes).then_some(Cadence {
        rule: Rule::Minutes(minutes),
        zone,
        closes_day: false,
    })
}

fn clock_time(found: &regex::Captures, usual_hour: Option<u32>) -> Option<NaiveTime> {
    let hour: u32 = found[1].parse().ok()?;
    let minute = found.get(2).map_or(Some(0), |minute| minute.as_str().parse().ok())?;
    let is_afternoon = match found.get(3) {
        Some(_) if hour > 12 => return None,
        Some(half) => half.as_str() == "p",
        None if hour > 12 || found[1].starts_with('0') => return NaiveTime::from_hms_opt(hour, minute, 0),
        None if usual_hour == Some(NIGHT) => (6..12).contains(&hour),
        // Nobody who writes "Fridays at 4" means before dawn.
        None => hour == 12 || usual_hour.map_or(hour < 6, |usual| usual >= 12),
    };
    NaiveTime::from_hms_opt(hour % 12 + if is_afternoon { 12 } else { 0 }, minute, 0)
}

fn parts(text: &str) -> Option<Parts> {
    let mut parts = Parts::default();
    let text = SYNONYMS.iter().fold(text.to_owned(), |text, (said, meant)| text.replace(said, meant));
    let mut words = text.split_whitespace().peekable();
    while let Some(word) = words.next() {
        let singular = word.strip_suffix('s').unwrap_or(word);
        let mut period = |period: Period| {
            parts.period = parts.period.filter(|&earlier| earlier != Period::Day).or(Some(period));
            parts.repeats |= word.ends_with("ly");
        };
        match singular {
            _ if FILLERS.split(' ').any(|filler| filler == word) => parts.repeats |= word == "once",
            "every" | "each" => parts.repeats = true,
            "day" | "daily" => period(Period::Day),
            "week" | "weekly" => period(Period::Week),
            "month" | "monthly" => period(Period::Month),
            "quarter" | "quarterly" => period(Period::Quarter),
            "morning" => parts.usual_hour = Some(9),
            "afternoon" => parts.usual_hour = Some(14),
            "evening" => parts.usual_hour = Some(18),
            "night" => parts.usual_hour = Some(NIGHT),
            "last" | "end" if parts.nth.is_none() => parts.nth = Some(0),
            "weekday" | "workday" | "weekend" => {
                parts.weekdays.extend(if singular == "weekend" { 5..7 } else { 0..5 });
                parts.repeats |= singular != word;
            }
            _ => {
                if let Ok(day) = singular.parse::<Weekday>() {
                    parts.weekdays.insert(day.num_days_from_monday() as usize);
                    parts.repeats |= singular != word;
                } else if let Some(nth) = ordinal(word).filter(|_| parts.nth.is_none()) {
                    parts.nth = Some(nth);
                } else if parts.zone.is_none() {
                    let two_words = words.peek().and_then(|next| zone_named(&format!("{word}_{next}")));
                    words.next_if(|_| two_words.is_some());
                    parts.zone = Some(two_words.or_else(|| zone_named(word))?);
                } else {
                    return None;
                }
            }
        }
    }
    parts.repeats.then_some(parts)
}

fn ordinal(word: &str) -> Option<u32> {
    let in_words = (1..).zip(ORDINALS).find(|(_, name)| *name == word).map(|(nth, _)| nth);
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    in_words.or_else(|| digits?.parse().ok().filter(|&nth| nth > 0))
}

/// The last three fields of a cron pattern.
fn days(parts: &Parts) -> Option<String> {
    let weekdays: Vec<&str> = parts.weekdays.iter().map(|day| DAYS[*day]).collect();
    let months = match (parts.period, parts.nth) {
        (Some(Period::Month), _) => "*",
        (Some(Period::Quarter), Some(0)) => "3,6,9,12",
        (Some(Period::Quarter), _) => "1,4,7,10",
        // "Every third Monday" could be counted in weeks or in the month.
        (_, Some(_)) => return None,
        _ if !weekdays.is_empty() => return Some(format!("* * {}", weekdays.join(","))),
        (Some(Period::Week), _) => return Some("* * MON".into()),
        (period, _) => return (period.is_some() || parts.usual_hour.is_some()).then(|| "* * *".into()),
    };
    match (&weekdays[..], parts.nth.unwrap_or(1)) {
        ([], 0) => Some(format!("L {months} *")),
        // A day after the 28th is refused, as it would skip short months.
        ([], day @ 1..=28) => Some(format!("{day} {months} *")),
        ([day], 0) => Some(format!("* {months} {day}#L")),
        ([day], nth @ 1..=4) => Some(format!("* {months} {day}#{nth}")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use chrono::{DateTime, Utc};

    use super::*;

    fn runs(phrase: &str, from: &str, count: usize) -> Vec<String> {
        let from: DateTime<Utc> = from.parse().unwrap();
        let cadence = read(phrase, Tz::UTC).unwrap().starting(from);
        let first = cadence.next_after(from);
        let times = std::iter::successors(first, |&time| cadence.next_after(time));
        times.take(count).map(|time| time.format("%m-%d %H:%M").to_string()).collect()
    }

    #[test]
    fn phrases_are_read_as_people_mean_them() {
        for (phrase, meant) in [
            ("every Monday at 9", "every Monday at 09:00 (UTC)"),
            ("Mondays at 08:00 America/Chicago", "every Monday at 08:00 (America/Chicago)"),
            ("each Friday at 4", "every Friday at 16:00 (UTC)"),
            ("every day at 04:00", "every day at 04:00 (UTC)"),
            ("at 9:30 a.m. every weekday, please.", "every weekday at 09:30 (UTC)"),
            ("daily at 12am New York time", "every day at 00:00 (America/New_York)"),
            ("every day at noon (PT)", "every day at 12:00 (America/Los_Angeles)"),
            ("every afternoon", "every day at 14:00 (UTC)"),
            ("every evening at 7", "every day at 19:00 (UTC)"),
            ("every Tue and Thursday at 17.45", "every Tuesday and Thursday at 17:45 (UTC)"),
            ("every night at 2", "every day at 02:00 (UTC)"),
            ("every night at 12", "every day at 00:00 (UTC)"),
            ("nightly at 11", "every day at 23:00 (UTC)"),
            ("every week day at 8", "every weekday at 08:00 (UTC)"),
            ("every day of the week", "every day at 09:00 (UTC)"),
            ("weekly", "every Monday at 09:00 (UTC)"),
            ("once a week on Friday at 5pm", "every Friday at 17:00 (UTC)"),
            ("on the 15th of every month at 8", "on day 15 of every month at 08:00 (UTC)"),
            ("on the last day of each quarter", "on the last day of every quarter at 09:00 (UTC)"),
            ("the first Monday of every month", "on the first Monday of every month at 09:00 (UTC)"),
            ("every other Friday at 4", "every two weeks on Friday at 16:00 (UTC)"),
            ("every 2 weeks on Tuesday at 8", "every two weeks on Tuesday at 08:00 (UTC)"),
            ("fortnightly", "every two weeks on Monday at 09:00 (UTC)"),
            ("every second Monday of the month", "on the second Monday of every month at 09:00 (UTC)"),
            ("hourly", "every hour"),
            ("every half hour", "every 30 minutes"),
            ("every 6 hours", "every 6 hours"),
        ] {
            let cadence = read(phrase, Tz::UTC).unwrap_or_else(|| panic!("{phrase}"));
            assert_eq!(cadence.describe(), meant, "{phrase}");
            assert!(cadence.next_after(DateTime::default()).is_some(), "{phrase}");
        }
    }

    #[test]
    fn what_cannot_be_kept_to_is_not_guessed_at() {
        for phrase in [
            "",
            "on Monday",
            "every",
            "every other day",
            "every third Monday",
            "every other Monday of the month",
            "every 3 weeks",
            "every 3 days",
            "every day at 9 and 17",
            "every day at 25:00",
            "every Monday except holidays",
            "on the 31st of every month",
            "every 0 minutes",
            "every day at 9 Mars/Olympus",
        ] {
            assert_eq!(read(phrase, Tz::UTC), None, "{phrase}");
        }
    }

    #[test]
    fn a_wall_clock_time_follows_daylight_saving() {
        let mondays = runs("Mondays at 08:00 America/Chicago", "2025-10-25T00:00:00Z", 2);
        assert_eq!(mondays, ["10-27 13:00", "11-03 14:00"]);
        let skipped = runs("daily at 02:30 America/Chicago", "2025-03-08T00:00:00Z", 3);
        assert_eq!(skipped, ["03-08 08:30", "03-09 08:00", "03-10 07:30"]);
        let repeated = runs("daily at 01:30 America/Chicago", "2025-11-01T00:00:00Z", 3);
        assert_eq!(repeated, ["11-01 06:30", "11-02 06:30", "11-03 07:30"]);
        assert_eq!(runs("daily at 01:30 America/Chicago", "2025-11-02T07:10:00Z", 1), ["11-03 07:30"]);
    }

    #[test]
    fn a_fortnight_starts_at_once_and_keeps_its_step_over_a_year_of_53_weeks() {
        let mondays = runs("every other Monday at 08:00 America/Chicago", "2026-12-18T00:00:00Z", 3);
        assert_eq!(mondays, ["12-21 14:00", "01-04 14:00", "01-18 14:00"]);
        assert_eq!(runs("every second Monday", "2026-12-22T00:00:00Z", 2), ["12-28 09:00", "01-11 09:00"]);
    }

    #[test]
    fn an_alert_is_also_checked_before_the_business_day_ends() {
        let cadence = read("hourly", Tz::UTC).unwrap().watching(Tz::America__Chicago);
        let next = |time: &str| cadence.next_after(time.parse().unwrap()).unwrap().to_string();
        assert_eq!(next("2025-01-10T05:00:00Z"), "2025-01-10 05:59:00 UTC");
        assert_eq!(next("2025-01-10T05:59:00Z"), "2025-01-10 06:00:00 UTC");
    }

    #[test]
    fn month_ends_and_nth_weekdays_fall_where_they_should() {
        assert_eq!(
            runs("the last day of every month", "2028-01-31T10:00:00Z", 2),
            ["02-29 09:00", "03-31 09:00"]
        );
        assert_eq!(runs("the last Friday of every month", "2027-01-01T00:00:00Z", 1), ["01-29 09:00"]);
        assert_eq!(runs("the second Tuesday of each month", "2027-01-01T00:00:00Z", 1), ["01-12 09:00"]);
    }
}
