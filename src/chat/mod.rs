//! What Slack and Discord share: from an incoming message to an answer that is delivered once.

mod addressing;
mod audience;
mod button;
mod card;
mod click;
mod concurrency;
mod curation;
mod delivery;
mod feedback;
mod files;
mod grid;
mod intake;
mod job;
pub mod layout;
mod people;
mod platform;
mod progress;
mod rate_limit;
mod request;
pub mod retry;
mod schedule;
mod turn;
mod worker;

use serde::{Deserialize, Serialize};

pub use addressing::Addressee;
pub use button::Button;
pub use card::{Card, File};
pub use click::Click;
pub use files::{Attachment, file_bytes, request_file};
pub use grid::grid;
pub use intake::{IncomingMessage, SlashCommand};
pub use people::{Change, Person, PersonFacts, Rank, Wanted};
pub use platform::{Channel, ChatPlatform, Failure, Page, Place, Style, Uploads, fingerprint};
pub use rate_limit::RateLimiter;
pub use request::Mentions;
pub use worker::Chat;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// How many turns one process runs at once.
    pub turns_at_once: usize,
    pub turns_at_once_per_person: usize,
    /// A new request is refused once this many are unfinished.
    pub queue: usize,
    pub queue_per_person: usize,
    /// How long a process that has gone quiet keeps its turns.
    pub lease_seconds: f64,
    /// How long turns may go on after SIGTERM.
    pub drain_seconds: f64,
    /// How long a thread is followed, and its buttons work, after its last answer.
    pub remember_seconds: f64,
    pub schedules: usize,
    pub schedules_per_person: usize,
    /// The shortest time between two runs of a schedule.
    pub schedule_least_minutes: u32,
    /// How many days the curators' digest covers. With 0, none is sent.
    pub digest_days: u16,
    /// Whether every answer shows its SQL and timings, which otherwise wait behind a button.
    pub show_sql: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            turns_at_once: 64,
            turns_at_once_per_person: 8,
            queue: 2000,
            queue_per_person: 50,
            lease_seconds: 15.0,
            drain_seconds: 8.0,
            remember_seconds: 90.0 * 86_400.0,
            schedules: 20_000,
            schedules_per_person: 25,
            schedule_least_minutes: 15,
            digest_days: 7,
            show_sql: false,
        }
    }
}
