//! Lessons that wait for a curator. Nothing here reaches a prompt.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::{Entry, Knowledge, text};
use crate::domain::{Asker, Origin};
use crate::store::proposals::StoredProposal;

const ID_LENGTH: usize = 8;
const MAX_OPEN_PER_PERSON: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Proposal {
    pub id: String,
    pub by: String,
    /// Where it was proposed, which says whose id `by` is.
    pub origin: Origin,
    /// Unix seconds.
    pub at: i64,
    #[serde(flatten)]
    pub entry: Entry,
}

impl Knowledge {
    /// Returns the proposal's id, which a repeat shares. `None` if too many of the asker's are waiting.
    pub async fn propose(&self, entry: &Entry, asker: &Asker, now: i64) -> Result<Option<String>> {
        let entry = serde_json::to_string(entry)?;
        let id = text::hash(&format!("{} {} {entry}", self.database, asker.user))[..ID_LENGTH].to_owned();
        let waiting = self.store.proposals(&self.database).await?;
        if waiting.iter().filter(|it| it.by == asker.user && it.id != id).count() >= MAX_OPEN_PER_PERSON {
            return Ok(None);
        }
        let (by, origin) = (asker.user.clone(), asker.origin.name().to_owned());
        let proposal = StoredProposal { id, entry, by, origin, at: now };
        self.store.save_proposal(&self.database, &proposal).await?;
        Ok(Some(proposal.id))
    }

    /// Oldest first.
    pub async fn proposals(&self) -> Result<Vec<Proposal>> {
        let read = |StoredProposal { id, entry, by, origin, at }| {
            let (entry, origin) = (serde_json::from_str(&entry)?, serde_json::from_value(json!(origin))?);
            Ok(Proposal { id, by, origin, at, entry })
        };
        self.store.proposals(&self.database).await?.into_iter().map(read).collect()
    }

    /// Closes a proposal, and keeps `approved` in its place. False if someone else closed it first.
    pub async fn close_proposal(&self, id: &str, approved: Option<&Entry>, by: &str) -> Result<bool> {
        let lessons = match approved {
            Some(entry) => self.lessons_to_save(entry, by).await?,
            None => Vec::new(),
        };
        let is_closed = self.store.close_proposal(&self.database, id, &lessons).await?;
        self.library.lessons_changed().await;
        Ok(is_closed)
    }
}
