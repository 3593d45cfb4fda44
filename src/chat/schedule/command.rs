//! What people say about schedules that needs no model to understand.

use std::sync::LazyLock;

use chrono_tz::Tz;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{destination, phrase};
use crate::chat::Card;
use crate::chat::addressing::{after_command, after_mention};
use crate::chat::button::{Act, Button};
use crate::chat::request::Task;
use crate::domain::{Ask, Subject};
use crate::say;

/// The times that the Schedule button offers. Each one's button carries its index in this list.
const OFFERED: [&str; 3] = ["Every weekday at 9", "Every Monday at 9", "Monthly on the 1st at 9"];

static MANAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:please )?(pause|stop|resume|unpause|remove|delete|cancel) (?:schedule|alert) #?(\d{1,15})[.!]?$",
    )
});
static LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:please )?(?:(?:list|show)(?: me)? |what are )?(?:my |our |the |all )?(?:schedules(?: and alerts)?|scheduled (?:reports|answers))[.?!]?$",
    )
});
static SEND_THIS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:(?:please|can you|could you) )*(?:send|post|schedule|repeat|run|share)(?: me| us)? (?:this|that|it)(?: report| answer| chart| query)?(?: to us| here| again| for)* (.+)$",
    )
});

/// Matches where a time starts, so that the topic keeps the "last month" of "Sales last month, monthly".
static OPENS_A_TIME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^ +(?:every|each|on|at|once|\w+ly|\w+days)\b"));

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("the pattern is valid")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Command {
    List,
    Pause(i64),
    Resume(i64),
    Remove(i64),
}

/// Reads a message about schedules. Returns `None` for one that is left to the model.
pub fn task_of_message(text: &str) -> Option<Task> {
    let text = after_mention(text);
    if let Some(rest) = after_command(text, "/schedule") {
        return Some(task_of_command(rest));
    }
    let send_this = || {
        let when = SEND_THIS.captures(text)?[1].to_owned();
        is_time(&when).then(|| Task::turn(Ask::Schedule { subject: Subject::Last, when }))
    };
    managing(text).map(Task::Schedules).or_else(send_this)
}

/// What follows `/schedule`: "weekly every Monday at 9", "pause 3", or nothing.
pub fn task_of_command(text: &str) -> Task {
    let text = text.trim();
    let spelt_out = text.replacen(' ', " schedule ", 1);
    if text.is_empty() || text.eq_ignore_ascii_case("list") {
        return Task::Schedules(Command::List);
    } else if let Some(command) = managing(text).or_else(|| managing(&spelt_out)) {
        return Task::Schedules(command);
    }
    // In a longer topic, "to #support" may be a filter. One word names a report or a figure.
    let addressed = match text.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [topic, "to", channel, when] if channel.contains('#') && is_time(when) => {
            format!("{topic} {when} to {channel}")
        }
        _ => text.to_owned(),
    };
    let text = addressed.as_str();
    // The topic keeps its first word, as a report may well be called "weekly".
    let mut splits = text.match_indices(' ').map(|(at, _)| text.split_at(at));
    let has_topic =
        !["every ", "each ", "on ", "at "].iter().any(|word| text.to_lowercase().starts_with(word))
            && !destination::opens(text);
    match splits.find(|(_, when)| has_topic && OPENS_A_TIME.is_match(when) && is_time(when)) {
        Some((topic, when)) => {
            let topic = topic.trim_end_matches([',', ':', ' ']).to_owned();
            Task::turn(Ask::Schedule { subject: Subject::Topic(topic), when: when.trim().into() })
        }
        None if is_time(text) => Task::turn(Ask::Schedule { subject: Subject::Last, when: text.into() }),
        None => Task::Say(format!("{} {}", say!("schedule-usage"), say!("schedule-examples"))),
    }
}

/// The reply to the Schedule button, or with a `choice`, to one of the times that it offers.
pub fn offer(answer: &str, choice: Option<usize>) -> Task {
    match choice.and_then(|choice| OFFERED.get(choice)) {
        Some(&when) => {
            Task::turn(Ask::Schedule { subject: Subject::Answer(answer.into()), when: when.into() })
        }
        None => Task::OfferTimes(answer.into()),
    }
}

impl Card {
    pub(in crate::chat) fn times_for(answer: &str) -> Self {
        let mut card = Self::text(say!("schedule-when"));
        let labels = say!("schedule-offered");
        let buttons = labels.split(';').enumerate();
        card.buttons =
            buttons.map(|(choice, when)| Button::new(when, Act::Schedule(Some(choice)), answer)).collect();
        card
    }
}

pub(super) fn is_time(text: &str) -> bool {
    phrase::read(&destination::split(text).1, Tz::UTC).is_some()
}

fn managing(text: &str) -> Option<Command> {
    if LIST.is_match(text) {
        return Some(Command::List);
    }
    let found = MANAGE.captures(text)?;
    let number = found[2].parse().ok()?;
    Some(match found[1].to_lowercase().as_str() {
        "pause" | "stop" => Command::Pause(number),
        "resume" | "unpause" => Command::Resume(number),
        _ => Command::Remove(number),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn schedule(subject: Subject, when: &str) -> Task {
        Task::turn(Ask::Schedule { subject, when: when.into() })
    }

    #[test]
    fn only_plain_requests_are_taken_from_the_model() {
        let this = task_of_message("Please send me this report every Monday at 9");
        assert_eq!(this, Some(schedule(Subject::Last, "every Monday at 9")));
        assert_eq!(task_of_message("Delete alert #12"), Some(Task::Schedules(Command::Remove(12))));
        assert_eq!(task_of_message("list my schedules"), Some(Task::Schedules(Command::List)));
        for text in ["Send me revenue for each month", "run that for Brazil", "Show schedules by airline"] {
            assert_eq!(task_of_message(text), None, "{text}");
        }
    }

    #[test]
    fn a_command_splits_into_a_topic_and_a_time() {
        let topic = |topic: &str| Subject::Topic(topic.into());
        assert_eq!(
            task_of_command("weekly every Monday at 9"),
            schedule(topic("weekly"), "every Monday at 9")
        );
        assert_eq!(
            task_of_command("Sales by day, Fridays at 4"),
            schedule(topic("Sales by day"), "Fridays at 4")
        );
        assert_eq!(
            task_of_command("Sales last week every Monday"),
            schedule(topic("Sales last week"), "every Monday")
        );
        assert_eq!(
            task_of_command("Sales last month monthly"),
            schedule(topic("Sales last month"), "monthly")
        );
        assert_eq!(task_of_command("every day at 8"), schedule(Subject::Last, "every day at 8"));
        assert_eq!(task_of_command("weekly to #exec daily"), schedule(topic("weekly"), "daily to #exec"));
        assert_eq!(task_of_command("Leads given to me daily"), schedule(topic("Leads given to me"), "daily"));
        for filtered in ["tickets assigned to @Bob", "tickets in #support"] {
            assert_eq!(task_of_command(&format!("{filtered} daily")), schedule(topic(filtered), "daily"));
            let sent = task_of_command(&format!("{filtered} daily to #ops"));
            assert_eq!(sent, schedule(topic(filtered), "daily to #ops"));
        }
        assert_eq!(task_of_command("to @Bob daily"), schedule(Subject::Last, "to @Bob daily"));
        assert_eq!(task_of_command("pause 3"), Task::Schedules(Command::Pause(3)));
        assert!(matches!(task_of_command("weekly whenever"), Task::Say(_)));
    }
}
