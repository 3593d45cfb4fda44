//! The seam between the shared chat layer and one chat service.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::layout::Laid;
use super::{Attachment, Card, Change, Chat, File, Person, PersonFacts, Wanted};
use crate::domain::{Details, Origin, Standing, ThreadMessage, Upload};

/// Each call is one attempt: the caller retries.
#[async_trait]
pub trait ChatPlatform: Send + Sync {
    fn origin(&self) -> Origin;

    /// Hands what arrives to `chat`, reconnecting as needed. Ends only on a fault that the
    /// operator must mend.
    async fn listen(self: Arc<Self>, chat: Arc<Chat>) -> anyhow::Result<Infallible>;

    /// Turns a card into message bodies, each within the platform's limits.
    fn lay_out(&self, card: &Card, style: Style) -> Laid<serde_json::Value>;

    /// Returns the new message's id. `key` names the message, for [`Self::find`].
    async fn post(&self, place: &Place, key: &str, page: &Page) -> Result<String, Failure>;

    /// Looks for a message that may have been posted, with its reply lost.
    async fn find(&self, place: &Place, key: &str, page: &Page) -> Result<Option<String>, Failure>;

    async fn edit(&self, place: &Place, message: &str, page: &Page) -> Result<(), Failure>;

    /// Makes the thread under `place.message`, where threads have to be made, and returns its id.
    async fn open_thread(&self, place: &Place, _title: &str) -> Result<Option<String>, Failure> {
        Ok(place.thread.clone())
    }

    /// Posts a message for one person, which only they see where the platform allows that.
    async fn post_ephemeral(&self, place: &Place, user: &str, page: &Page) -> Result<(), Failure>;

    /// What others said in the thread before `place.message`, oldest first, and their files.
    async fn read_thread(&self, place: &Place) -> Result<(Vec<ThreadMessage>, Vec<Attachment>), Failure>;

    async fn download(&self, file: &Attachment) -> Result<Upload, Failure>;

    /// What the person's profile says, as far as the platform tells.
    async fn details(&self, _person: &Person) -> Details {
        Details::default()
    }

    /// Finds a channel by its id or name, if both `person` and Tally may post there.
    /// [`Failure::Forbidden`] says why they may not.
    async fn channel_for(&self, person: &Person, channel: &str) -> Result<Channel, Failure>;

    /// Whether what was asked in the thread at `person`'s place may be posted in that thread's channel.
    async fn is_open_thread(&self, _person: &Person) -> bool {
        true
    }

    /// Whether the rate limit can spare an edit that only shows progress.
    /// `unfinished` counts the requests that may each still need one for their answer.
    fn can_spare_edit(&self, place: &Place, unfinished: usize) -> bool;

    /// Whether edits are so scarce that an answer had better be posted whole, with no progress
    /// message to edit. `is_piled_up` says that the turn waited behind its asker's others.
    fn must_save_edits(&self, _is_piled_up: bool, _unfinished: usize) -> bool {
        false
    }

    /// Completes what the event said of a person and their channel.
    async fn look_up(&self, person: &Person, wanted: Wanted<'_>) -> PersonFacts;

    /// The guests and outsiders who can read a channel, where the platform has such people.
    async fn visitors(&self, _channel: &str) -> Result<Vec<(String, Standing)>, Failure> {
        Ok(Vec::new())
    }

    /// Brings what it remembers of people and channels up to date.
    async fn note(&self, _change: Change) {}

    /// The people that an id in the settings stands for: itself, unless it is a group that can be listed.
    async fn people_in(&self, id: &str) -> Vec<String> {
        vec![id.to_owned()]
    }

    /// A person's name, or failing that their id.
    async fn name_of(&self, user: &str) -> String;

    /// Opens the direct messages between Tally and a person.
    async fn open_direct(&self, user: &str) -> Result<Place, Failure>;

    /// The platform's separate file uploads, or `None` where files travel with their message.
    fn uploads(&self) -> Option<&dyn Uploads> {
        None
    }
}

/// Files that are sent first, and then shared as a message of their own.
#[async_trait]
pub trait Uploads: Send + Sync {
    /// Sends the bytes, which nobody sees yet, and returns the file's id.
    async fn stage(&self, file: &File) -> Result<String, Failure>;

    async fn share(&self, place: &Place, id: &str, file: &File) -> Result<(), Failure>;

    async fn is_shared(&self, place: &Place, id: &str) -> Result<bool, Failure>;
}

/// Where something was asked, and so where its answer goes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// This prefix makes the platform's ids unique across platforms.
    pub scope: String,
    /// The workspace or guild.
    pub space: Option<String>,
    pub channel: String,
    /// The thread's id. If the answer will start the thread, this is the same as `message`.
    pub thread: Option<String>,
    /// The message that asked. A command has none.
    pub message: Option<String>,
    /// Whether the place is a direct message.
    pub private: bool,
    /// The short-lived secret with which a command or a click is answered.
    pub callback: Option<String>,
}

impl Place {
    pub fn key(&self, id: &str) -> String {
        format!("{}-{id}", self.scope)
    }

    pub fn starts_thread(&self) -> bool {
        self.thread.is_some() && self.thread == self.message
    }
}

#[derive(Clone, Debug)]
pub struct Channel {
    pub place: Place,
    /// Its name, without the `#`.
    pub name: String,
}

/// One message, in the platform's own form.
#[derive(Clone, Debug)]
pub struct Page {
    pub body: serde_json::Value,
    /// `None` leaves a message's files as they are.
    pub files: Option<Vec<File>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Rich,
    /// Text alone, for when a rich message is rejected.
    Plain,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("rate limited for {0:.1?}")]
    Throttled(Duration),
    /// A time-out or a server's error: the call may or may not have taken effect.
    #[error("{0}")]
    Unsure(String),
    #[error("{0}")]
    Rejected(String),
    /// The text names the missing scope or permission.
    #[error("{0}")]
    Forbidden(String),
    #[error("the message or its thread was deleted or closed")]
    Gone,
    #[error("{0}")]
    BadToken(String),
    #[error("another process has taken the turn over")]
    TakenOver,
}

/// A stable hash of `parts`, in 24 characters.
pub fn fingerprint(parts: &[impl AsRef<[u8]>]) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update(part.as_ref());
        hash.update([0]);
    }
    hash.finalize().iter().take(12).map(|byte| format!("{byte:02x}")).collect()
}
