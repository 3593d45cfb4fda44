//! When a schedule runs, and how to say so.

use crate::{locale, say};
use chrono::{DateTime, Datelike, NaiveDate, TimeDelta, Utc, Weekday};
use chrono_tz::Tz;
use croner::Cron;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cadence {
    pub(super) rule: Rule,
    pub(super) zone: Tz,
    /// Whether to add a run in the last minute of each day, as a total for "today" resets at midnight.
    #[serde(default)]
    pub(super) closes_day: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rule {
    /// An interval in elapsed time, so a change of the clocks neither adds nor skips a run.
    Minutes(u32),
    /// A time on the wall clock. One that a change skips runs just after it; one that it repeats
    /// runs the first time.
    Cron(String),
    /// A weekly time on the wall clock, in every other week from that of `first`.
    Fortnightly { pattern: String, first: NaiveDate },
}

impl Cadence {
    pub fn next_after(&self, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        match &self.rule {
            Rule::Minutes(minutes) => {
                let step = i64::from(*minutes) * 60;
                let next = DateTime::from_timestamp((time.timestamp().div_euclid(step) + 1) * step, 0);
                let closing = self.next_on_the_wall("59 23 * * *", time).filter(|_| self.closes_day);
                next.into_iter().chain(closing).min()
            }
            Rule::Cron(pattern) => self.next_on_the_wall(pattern, time),
            Rule::Fortnightly { pattern, first } => {
                let monday = |day: NaiveDate| day.week(Weekday::Mon).first_day();
                let next = |time: &DateTime<Utc>| self.next_on_the_wall(pattern, *time);
                std::iter::successors(next(&time), next)
                    .find(|run| (monday(self.day_of(*run)) - monday(*first)).num_weeks() % 2 == 0)
            }
        }
    }

    /// Counts fortnights from the first chance to run after `now`.
    pub fn starting(self, now: DateTime<Utc>) -> Self {
        let Rule::Fortnightly { pattern, .. } = &self.rule else { return self };
        let first = self.day_of(self.next_on_the_wall(pattern, now).unwrap_or(now));
        Self { rule: Rule::Fortnightly { pattern: pattern.clone(), first }, ..self }
    }

    fn day_of(&self, time: DateTime<Utc>) -> NaiveDate {
        time.with_timezone(&self.zone).date_naive()
    }

    fn next_on_the_wall(&self, pattern: &str, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        let cron: Cron = pattern.parse().ok()?;
        cron.iter_after(time.with_timezone(&self.zone)).map(|next| next.to_utc()).find(|next| *next > time)
    }

    /// Adapts the cadence for an alert, so that it also runs just before the business's day ends.
    pub fn watching(self, business: Tz) -> Self {
        match self.rule {
            Rule::Minutes(_) => Self { zone: business, closes_day: true, ..self },
            Rule::Cron(_) | Rule::Fortnightly { .. } => self,
        }
    }

    pub fn shortest_gap(&self) -> TimeDelta {
        match self.rule {
            Rule::Minutes(minutes) => TimeDelta::minutes(minutes.into()),
            Rule::Cron(_) | Rule::Fortnightly { .. } => TimeDelta::days(1),
        }
    }

    /// The cadence in words, such as "every Monday at 09:00 (UTC)".
    pub fn describe(&self) -> String {
        let pattern = match &self.rule {
            Rule::Minutes(minutes) if minutes % 60 == 0 => return say!("cadence-hours", n = minutes / 60),
            Rule::Minutes(minutes) => return say!("cadence-minutes", n = minutes),
            Rule::Cron(pattern) | Rule::Fortnightly { pattern, .. } => pattern,
        };
        let Some((minute, hour, day, months, weekdays)) = pattern.split(' ').collect_tuple() else {
            return pattern.clone();
        };
        let days = match (day_of_period(day, weekdays), &self.rule) {
            (Some(day), _) if months == "*" => say!("cadence-monthly", day = day),
            (Some(day), _) => say!("cadence-quarterly", day = day),
            (None, _) if weekdays == "*" => say!("cadence-daily"),
            (None, Rule::Fortnightly { .. }) => say!("cadence-fortnightly", days = names_of(weekdays)),
            (None, _) => say!("cadence-weekly", days = names_of(weekdays)),
        };
        say!("cadence-at", days = days, time = format!("{hour:0>2}:{minute:0>2}"), zone = self.zone.name())
    }

    pub fn moment(&self, time: DateTime<Utc>) -> String {
        let time = time.with_timezone(&self.zone);
        say!(
            "cadence-moment",
            weekday = locale::weekday(time.weekday()),
            day = time.day(),
            month = locale::month_name(time.month()),
            year = time.year().to_string(),
            time = time.format("%H:%M %Z").to_string(),
        )
    }
}

/// The day that two fields of a cron pattern pick in a month, if they pick one.
fn day_of_period(day: &str, weekdays: &str) -> Option<String> {
    match (day, weekdays.split_once('#')) {
        (_, Some((weekday, nth))) => {
            let ordinals = say!("cadence-ordinals");
            let nth = nth
                .parse()
                .map_or(ordinals.split(' ').next_back(), |nth: usize| ordinals.split(' ').nth(nth - 1))?;
            Some(say!("cadence-nth-weekday", nth = nth, weekday = names_of(weekday)))
        }
        ("*", None) => None,
        ("L", None) => Some(say!("cadence-last-day")),
        (day, None) => Some(say!("cadence-day", day = day)),
    }
}

fn names_of(weekdays: &str) -> String {
    match weekdays {
        "MON,TUE,WED,THU,FRI" => say!("cadence-weekday"),
        _ => locale::all_of(weekdays.split(',').filter_map(|day| day.parse().ok()).map(locale::weekday)),
    }
}
