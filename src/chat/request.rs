//! What an inbox entry holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Place, schedule};
use crate::domain::{Ask, Asker, Origin, ResultRef};
use crate::store::inbox::InboxEntry;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Request {
    pub origin: Origin,
    pub user: String,
    pub place: Place,
    pub task: Task,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Task {
    Turn {
        ask: Ask,
        read_thread: bool,
    },
    ShowSql(ResultRef),
    SendCsv(ResultRef),
    Say(String),
    /// Asks when the answer with this id is to be sent.
    OfferTimes(String),
    Schedules(schedule::Command),
    Scheduled {
        schedule: String,
        due: i64,
    },
}

/// What has been posted for a request, so that a restart carries on and repeats nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Journal {
    /// Where the reply goes, once its thread is open.
    pub place: Option<Place>,
    /// The platform's id for each message and file, by the part that it plays.
    pub sent: BTreeMap<String, String>,
}

impl Task {
    pub fn turn(ask: Ask) -> Self {
        Self::Turn { ask, read_thread: false }
    }
}

impl Request {
    pub fn of(entry: &InboxEntry) -> Option<Self> {
        serde_json::from_str(&entry.request).ok()
    }

    pub fn asker(&self) -> Asker {
        let channel = (!self.place.private).then(|| self.place.channel.clone());
        Asker { origin: self.origin, user: self.user.clone(), channel, ..Asker::default() }
    }

    /// What is worth keeping once it is answered: who and where, without the words or the secret.
    pub fn spent(&self) -> Self {
        let place = Place { callback: None, ..self.place.clone() };
        Self { place, task: Task::Say(String::new()), ..self.clone() }
    }
}

impl Journal {
    pub fn of(entry: &InboxEntry) -> Self {
        serde_json::from_str(&entry.journal).unwrap_or_default()
    }
}

/// Where an entry was answered or, until that is recorded, where it was asked.
pub(super) fn place_of(entry: &InboxEntry) -> Option<Place> {
    Journal::of(entry).place.or_else(|| Some(Request::of(entry)?.place))
}

pub(super) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data with text keys serialises")
}
