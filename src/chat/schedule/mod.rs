//! Answers that are sent on a schedule, and alerts. Each run is an inbox entry named after its
//! time, so it is answered once like any message.

mod alert;
mod cadence;
mod command;
mod destination;
mod manage;
mod phrase;
mod runs;
mod zone;

use serde::{Deserialize, Serialize};

pub(super) use command::{Command, offer, task_of_command, task_of_message};

use super::Place;
use crate::domain::{Origin, ScheduledQuery};
use crate::say;
use crate::store::schedules::StoredSchedule;
use cadence::Cadence;
use destination::Destination;

/// What runs, when, for whom and where.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Definition {
    origin: Origin,
    /// Where the schedule was set up.
    place: Place,
    /// Where its runs go, if its owner named another channel or a person.
    #[serde(default)]
    to: Option<Destination>,
    /// Whether the thread of `place` was found to be as open as its channel.
    #[serde(default)]
    has_open_thread: bool,
    routine: ScheduledQuery,
    cadence: Cadence,
    /// How often it was brought back from the future. A run that was made too early is then made again.
    #[serde(default)]
    rewinds: u32,
}

impl Definition {
    fn of(stored: &StoredSchedule) -> Option<Self> {
        serde_json::from_str(&stored.definition).ok()
    }

    /// Runs go to the channel, where they will be seen, unless the thread may be private.
    fn place_of_runs(&self) -> Place {
        if let Some(to) = &self.to {
            return to.place.clone();
        }
        let may_be_private = self.origin.capabilities().has_private_threads && !self.has_open_thread;
        Place { thread: self.place.thread.clone().filter(|_| may_be_private), ..self.place.clone() }
    }

    /// The person, other than the owner, to whom the runs are sent.
    fn recipient(&self) -> Option<&str> {
        self.to.as_ref()?.person.as_deref()
    }

    fn label(&self, number: i64) -> String {
        let (number, name) = (number.to_string(), self.routine.name());
        match self.routine.threshold {
            Some(_) => say!("schedule-alert-label", number = number, name = name),
            None => say!("schedule-label", number = number, name = name),
        }
    }
}
