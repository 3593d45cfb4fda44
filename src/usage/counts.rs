//! Adds up the marks of a period. Questions and people are still hashes here.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::{Day, Latency, Period, Person, Report};
use crate::domain::Decision;
use crate::store::usage::Mark;

pub const MAX_LISTED: usize = 10;
const MAX_PEOPLE: usize = 200;
/// Topics are found among this many wordings, held against as many that were answered.
const MAX_WORDINGS: usize = 1000;

/// Enough to find one entry of the log again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Entry {
    pub question: u64,
    pub person: u64,
    pub at: i64,
}

/// The turns with one wording.
#[derive(Clone, Debug)]
pub struct Group {
    pub latest: Entry,
    pub count: u64,
    pub people: Vec<u64>,
}

pub struct Counts {
    /// It has every figure, and no list but that of the days.
    pub report: Report,
    /// Each with the entry that best tells who they are.
    pub people: Vec<(Entry, Person)>,
    pub commonest: Vec<Group>,
    pub declined: Vec<Group>,
    pub refused: Vec<Group>,
    pub failed: Vec<Group>,
    pub corrections: Vec<Group>,
    pub unanswered: Vec<Group>,
    pub answered: Vec<Group>,
}

/// The lists that a turn is in, as bits.
mod list {
    pub const COMMONEST: u8 = 1;
    pub const DECLINED: u8 = 1 << 1;
    pub const REFUSED: u8 = 1 << 2;
    pub const FAILED: u8 = 1 << 3;
    pub const CORRECTIONS: u8 = 1 << 4;
    pub const UNANSWERED: u8 = 1 << 5;
    pub const ANSWERED: u8 = 1 << 6;
}

pub struct Counter {
    period: Period,
    boundaries: Vec<i64>,
    /// The turns of each day, and how many were answered.
    days: Vec<(u64, u64)>,
    report: Report,
    /// With each, whether the entry has their name.
    people: HashMap<u64, (bool, Entry, Person)>,
    milliseconds: Vec<u32>,
    listed: Vec<(Entry, u8)>,
}

impl Counter {
    pub fn new(period: Period) -> Self {
        let boundaries = period.boundaries();
        let days = vec![(0, 0); boundaries.len() - 1];
        let (report, people, milliseconds, listed) = Default::default();
        Self { period, boundaries, days, report, people, milliseconds, listed }
    }

    pub fn times(&self) -> std::ops::Range<i64> {
        self.boundaries[0]..self.boundaries[self.days.len()]
    }

    /// The mark must be of [`Self::times`].
    pub fn add(&mut self, mark: &Mark) {
        use Decision::*;
        let (report, usage, decision) = (&mut self.report, &mark.usage, mark.decision);
        let (entry, bytes) = (
            Entry { question: mark.question, person: mark.person, at: mark.at },
            usage.scanned_bytes.unwrap_or(0),
        );
        let answered_before = report.outcomes.answered;
        report.outcomes.add(decision, mark.corrects);
        report.tokens.add(usage);
        report.warehouse_bytes = report.warehouse_bytes.saturating_add(bytes);
        let day = &mut self.days[self.boundaries.partition_point(|start| *start <= mark.at) - 1];
        *day = (day.0 + 1, day.1 + report.outcomes.answered - answered_before);

        let (has_name, telling, person) =
            self.people.entry(mark.person).or_insert_with(|| (mark.has_name, entry, Person::default()));
        if (mark.has_name, mark.at) > (*has_name, telling.at) {
            (*has_name, *telling) = (mark.has_name, entry);
        }
        person.outcomes.add(decision, mark.corrects);
        person.tokens = person.tokens.saturating_add(usage.input_tokens).saturating_add(usage.output_tokens);
        person.warehouse_bytes = person.warehouse_bytes.saturating_add(bytes);

        // A turn that was turned away or stopped says nothing of how long an answer takes.
        if let (Some(time), Answered | Approved | Declined | Clarify | Failed) = (mark.milliseconds, decision)
        {
            self.milliseconds.push(time.try_into().unwrap_or(u32::MAX));
            report.latency.estimated += u64::from(mark.is_estimated);
        }

        let when = |condition: bool, list: u8| if condition { list } else { 0 };
        let is_question = mark.is_in_words && !mark.corrects;
        let is_models = is_question && usage.model_calls > 0;
        let lists = when(mark.corrects, list::CORRECTIONS)
            | when(is_question && !matches!(decision, SmallTalk | Silent), list::COMMONEST)
            | match decision {
                Answered => when(is_question, list::ANSWERED),
                Declined => list::DECLINED | when(is_question, list::UNANSWERED),
                Clarify => when(is_models, list::UNANSWERED),
                // With no query, it was the model or the connection that failed, and no definition would help.
                Failed => list::FAILED | when(is_models && mark.tried_query, list::UNANSWERED),
                Refused | NotAdmitted | OverBudget | Rejected => list::REFUSED,
                _ => 0,
            };
        if lists != 0 {
            self.listed.push((entry, lists));
        }
    }

    pub fn finish(mut self) -> Counts {
        let mut report = self.report;
        (report.since, report.until) = (self.period.first.to_string(), self.period.last.to_string());
        let days = self.period.first.iter_days().zip(self.days).filter(|(_, (turns, _))| *turns > 0);
        report.days =
            days.map(|(day, (turns, answered))| Day { day: day.to_string(), turns, answered }).collect();
        let times = &mut self.milliseconds;
        report.latency = Latency {
            turns: times.len() as u64,
            median_seconds: percentile(times, 50),
            p95_seconds: percentile(times, 95),
            max_seconds: percentile(times, 100),
            ..report.latency
        };
        report.people_count = self.people.len() as u64;
        let people = self.people.into_values().map(|(_, entry, person)| (entry, person));
        let people = people
            .k_largest_by_key(MAX_PEOPLE, |(entry, person)| (person.outcomes.turns, entry.person))
            .collect();

        self.listed.sort_unstable_by_key(|(entry, _)| entry.question);
        let top = |list: u8, most: usize| commonest(&self.listed, list, most);
        Counts {
            report,
            people,
            commonest: top(list::COMMONEST, MAX_LISTED),
            declined: top(list::DECLINED, MAX_LISTED),
            refused: top(list::REFUSED, MAX_LISTED),
            failed: top(list::FAILED, MAX_LISTED),
            corrections: top(list::CORRECTIONS, MAX_LISTED),
            unanswered: top(list::UNANSWERED, MAX_WORDINGS),
            answered: top(list::ANSWERED, MAX_WORDINGS),
        }
    }
}

/// The `most` commonest wordings in a list. Of equals, the latest come first. `all` is in order of wording.
fn commonest(all: &[(Entry, u8)], list: u8, most: usize) -> Vec<Group> {
    fn members(same: &[(Entry, u8)], list: u8) -> impl Iterator<Item = &Entry> {
        same.iter().filter(move |(_, lists)| lists & list != 0).map(|(entry, _)| entry)
    }
    let wordings = all.chunk_by(|one, other| one.0.question == other.0.question).filter_map(|same| {
        let latest = members(same, list).max_by_key(|entry| (entry.at, entry.person))?;
        Some((members(same, list).count(), latest, same))
    });
    let top =
        wordings.k_smallest_by_key(most, |(count, latest, _)| Reverse((*count, latest.at, latest.question)));
    top.map(|(count, latest, same)| Group {
        latest: *latest,
        count: count as u64,
        people: members(same, list).map(|entry| entry.person).sorted_unstable().dedup().collect(),
    })
    .collect()
}

/// The time, in seconds, that this share of the turns did not exceed.
fn percentile(milliseconds: &mut [u32], percent: usize) -> Option<f64> {
    let place = (milliseconds.len() * percent).div_ceil(100).checked_sub(1)?;
    Some(f64::from(*milliseconds.select_nth_unstable(place).1) / 1000.0)
}
