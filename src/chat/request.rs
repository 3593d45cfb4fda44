//! What an inbox entry holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::addressing::Overheard;
use super::curation::Curation;
use super::{Attachment, Person, PersonFacts, Place, schedule};
use crate::domain::{Ask, ResultRef};
use crate::store::inbox::InboxEntry;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Request {
    /// Who made the request. Their place is where the answer goes.
    pub from: Person,
    /// Where the person clicked, when that is somewhere else.
    pub clicked_at: Option<Place>,
    pub task: Task,
    #[serde(default)]
    pub overheard: Option<Overheard>,
    #[serde(default)]
    pub mentions: Mentions,
    /// The files on its message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<Attachment>,
}

/// The id of each channel or person that a message's plain text gives as `#name` or `@name`.
pub type Mentions = BTreeMap<String, String>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Task {
    Turn {
        ask: Ask,
        read_thread: bool,
    },
    ShowSql(ResultRef),
    SendCsv(ResultRef),
    Open(ResultRef),
    /// Sends the answer with this id as a workbook.
    SendWorkbook(String),
    Rate {
        of: ResultRef,
        good: bool,
    },
    /// Makes a result a verified example.
    Verify(Target),
    Teach {
        term: String,
        definition: String,
    },
    Curate(Curation),
    Say(String),
    Whisper(String),
    /// Asks when the answer with this id is to be sent.
    OfferTimes(String),
    Schedules(schedule::Command),
    Scheduled {
        schedule: String,
        due: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Target {
    Result(ResultRef),
    /// The only result of the answer with this id, or else of the conversation's latest.
    Answer(Option<String>),
}

/// What has been posted for a request, so that a restart carries on and repeats nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Journal {
    /// Where the reply goes, once its thread is open.
    pub place: Option<Place>,
    /// The direct messages that got a copy, by person.
    pub asides: BTreeMap<String, Place>,
    /// The platform's id for each message and file, by the part that it plays.
    pub sent: BTreeMap<String, String>,
}

impl Task {
    pub fn turn(ask: Ask) -> Self {
        Self::Turn { ask, read_thread: false }
    }

    /// Whether the task lists the saved reports, which takes one message and no thread.
    pub fn lists_reports(&self) -> bool {
        matches!(self, Self::Turn { ask: Ask::Report(topic), .. } if topic.is_empty())
    }
}

impl Request {
    pub fn new(from: Person, task: Task) -> Self {
        Self { from, clicked_at: None, task, overheard: None, mentions: Mentions::new(), files: Vec::new() }
    }

    pub fn of(entry: &InboxEntry) -> Option<Self> {
        serde_json::from_str(&entry.request).ok()
    }

    /// What is kept of an answered request: who, where and how many files, without any text or secret.
    pub fn spent(&self) -> Self {
        let place = Place { callback: None, ..self.from.place.clone() };
        let from = Person { place, facts: PersonFacts::default(), ..self.from.clone() };
        let files = vec![Attachment::default(); self.files.len()];
        Self { files, ..Self::new(from, Task::Say(String::new())) }
    }
}

impl Journal {
    pub fn of(entry: &InboxEntry) -> Self {
        serde_json::from_str(&entry.journal).unwrap_or_default()
    }
}

/// Where an entry was answered or, until that is recorded, where it was asked.
pub(super) fn place_of(entry: &InboxEntry) -> Option<Place> {
    Journal::of(entry).place.or_else(|| Some(Request::of(entry)?.from.place))
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data with text keys serialises")
}
