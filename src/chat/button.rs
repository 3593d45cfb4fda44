//! Buttons. Each carries all that its click needs, so it works after a restart.

use crate::domain::ResultRef;
use crate::render::text_table::{one_line, shorten};

/// Slack allows 75 and Discord 80, and either may count a character as two.
const MAX_LABEL_LENGTH: usize = 36;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Button {
    /// The label is one short line, and never empty.
    pub label: String,
    /// The platform sends this back with the click. It has at most 100 characters.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Act {
    Sql(usize),
    Csv(usize),
    /// Shows the result at this position, with its SQL.
    Open(usize),
    Workbook,
    Chart(usize, String),
    Again,
    Stop,
    Choose(usize),
    /// Asks for the other reading of the result at this position.
    Other(usize),
    /// Schedules the answer at the offered time with this index. `None` shows the times on offer.
    Schedule(Option<usize>),
    Rate(usize, bool),
    Verify(usize),
    Decide(bool),
    Remember,
    /// Approves or rejects the proposal with this id.
    Settle(String, bool),
}

/// What to do, and to which request's answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Press {
    pub act: Act,
    pub answer: String,
}

impl Button {
    pub(super) fn new(label: impl AsRef<str>, act: Act, answer: &str) -> Self {
        let value = match act {
            Act::Sql(position) => format!("sql:{answer}:{position}"),
            Act::Csv(position) => format!("csv:{answer}:{position}"),
            Act::Open(position) => format!("open:{answer}:{position}"),
            Act::Chart(position, kind) => format!("chart:{answer}:{position}:{kind}"),
            Act::Workbook => format!("xlsx:{answer}"),
            Act::Again => format!("again:{answer}"),
            Act::Schedule(None) => format!("schedule:{answer}"),
            Act::Schedule(Some(time)) => format!("schedule:{answer}:{time}"),
            Act::Stop => format!("stop:{answer}"),
            Act::Choose(option) => format!("choose:{answer}:{option}"),
            Act::Other(position) => format!("other:{answer}:{position}"),
            Act::Rate(position, true) => format!("good:{answer}:{position}"),
            Act::Rate(position, false) => format!("bad:{answer}:{position}"),
            Act::Verify(position) => format!("verify:{answer}:{position}"),
            Act::Remember => format!("remember:{answer}"),
            Act::Settle(proposal, true) => format!("adopt:{answer}:{proposal}"),
            Act::Settle(proposal, false) => format!("decline:{answer}:{proposal}"),
            Act::Decide(true) => format!("approve:{answer}"),
            Act::Decide(false) => format!("reject:{answer}"),
        };
        let label = shorten(one_line(label.as_ref()).trim(), MAX_LABEL_LENGTH);
        Self { label: if label.is_empty() { "…".into() } else { label }, value }
    }
}

impl Press {
    pub fn read(value: &str) -> Option<Self> {
        let parts: Vec<&str> = value.split(':').collect();
        let act = match parts[..] {
            ["sql", _, position] => Act::Sql(position.parse().ok()?),
            ["csv", _, position] => Act::Csv(position.parse().ok()?),
            ["open", _, position] => Act::Open(position.parse().ok()?),
            ["chart", _, position, kind] => Act::Chart(position.parse().ok()?, kind.into()),
            ["xlsx", _] => Act::Workbook,
            ["again", _] => Act::Again,
            ["schedule", _] => Act::Schedule(None),
            ["schedule", _, time] => Act::Schedule(Some(time.parse().ok()?)),
            ["stop", _] => Act::Stop,
            ["choose", _, option] => Act::Choose(option.parse().ok()?),
            [verdict @ ("good" | "bad"), _, position] => Act::Rate(position.parse().ok()?, verdict == "good"),
            ["other", _, position] => Act::Other(position.parse().ok()?),
            ["verify", _, position] => Act::Verify(position.parse().ok()?),
            [decision @ ("approve" | "reject"), _] => Act::Decide(decision == "approve"),
            ["remember", _] => Act::Remember,
            [ruling @ ("adopt" | "decline"), _, proposal] => Act::Settle(proposal.into(), ruling == "adopt"),
            _ => return None,
        };
        Some(Self { act, answer: parts[1].into() })
    }

    pub fn result(&self, position: usize) -> ResultRef {
        ResultRef { answer: self.answer.clone(), position }
    }
}
