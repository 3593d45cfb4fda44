//! A token's earlier conversations. Its front end says which are its own.

use std::time::Instant;

use anyhow::Result;
use itertools::Itertools;

use super::Service;
use super::audience::clearance_of;
use crate::database::QueryError;
use crate::domain::{Answer, Ask, Asker, Question};
use crate::store::{Listed, Opening, Place, RowsWanted, Search, StoredTurn};

/// A conversation may start with files, which come with no words.
const TURNS_TRIED_FOR_A_TITLE: u32 = 3;

pub struct Listing {
    pub conversations: Vec<Summary>,
    /// Where the next page starts, if there may be one.
    pub next: Option<i64>,
    /// Whether turns of an older format are still being read, so that a search may have missed some.
    pub is_partial: bool,
}

pub struct Summary {
    pub conversation: String,
    /// The first question. It is empty if there were only files.
    pub title: String,
    pub turns: i64,
    /// In Unix seconds.
    pub last_asked_at: i64,
    /// The id and the question of the last turn that a search found.
    pub found: Option<(String, String)>,
}

impl Service {
    /// Newest first. `before` is an earlier listing's `next`.
    pub async fn conversations(
        &self,
        (owner, asker): (&str, &Asker),
        search: &Search,
        before: Option<i64>,
        most: u32,
    ) -> Result<Listing> {
        let is_partial = !search.is_empty() && self.store.read_older_turns().await?;
        let mut listed = self.store.list(owner, search, before.unwrap_or(i64::MAX), most + 1).await?;
        let has_more = listed.len() > most as usize;
        listed.truncate(most as usize);
        let next = listed.last().filter(|_| has_more).map(|last| last.sequence);
        listed = listed.into_iter().unique_by(|it| it.conversation.clone()).collect();
        let names = listed.iter().map(|it| it.conversation.as_str()).collect_vec();
        let openings = self.store.openings(&names, TURNS_TRIED_FOR_A_TITLE).await?;
        let mut conversations = Vec::new();
        for Listed { conversation, turn, .. } in listed {
            let mut found = None;
            if !search.is_empty() {
                let Some(stored) = self.outline(&turn).await? else { continue };
                // A search must not tell what an answer says to someone who may no longer see it.
                let is_open = search.matches(&stored.question.ask.text())
                    || self.may_see_again(&stored, asker).await.unwrap_or(false);
                if !is_open {
                    continue;
                }
                found = Some((turn, label(&stored.question, &stored.answer)));
            }
            let mut own = openings.iter().filter(|it| it.conversation == conversation).peekable();
            let Some(&&Opening { turns, last_asked_at, .. }) = own.peek() else { continue };
            let title = own.map(|it| label(&it.question, &it.answer)).find(|it| !it.is_empty());
            let title = title.unwrap_or_default();
            conversations.push(Summary { conversation, title, turns, last_asked_at, found });
        }
        Ok(Listing { conversations, next, is_partial })
    }

    /// Makes searchable every turn that an older format left.
    pub async fn read_older_turns(&self) {
        loop {
            let started = Instant::now();
            match self.store.read_older_turns().await {
                // A turn takes many statements, and without a pause each would wait for a whole batch.
                Ok(true) => tokio::time::sleep(started.elapsed() * 2).await,
                Ok(false) => return,
                Err(error) => return tracing::warn!("older turns cannot be searched yet: {error:#}"),
            }
        }
    }

    /// The last `most` turns before that position, newest first.
    pub async fn places(&self, conversation: &str, before: Option<i64>, most: u32) -> Result<Vec<Place>> {
        self.store.places(conversation, before.unwrap_or(i64::MAX), most).await
    }

    pub async fn place(&self, id: &str) -> Result<Option<Place>> {
        self.store.place(id).await
    }

    /// Loads a turn with all its rows and charts. Like [`Self::outline`], it checks no rights.
    pub async fn whole(&self, id: &str) -> Result<Option<StoredTurn>> {
        self.store.turn(id, RowsWanted::AllAndCharts, self.now()).await
    }

    /// Whether `asker` may still see their own turn, as they may have lost rights since.
    pub async fn may_see_again(&self, turn: &StoredTurn, asker: &Asker) -> Result<bool, QueryError> {
        // A turn that ended before it had any rights holds only Tally's own words.
        if turn.answer.results.is_empty() && clearance_of(turn).grant.is_empty() {
            return Ok(true);
        }
        let Some(source) = self.source_of(turn) else { return Ok(false) };
        match self.may_see(&source, asker, turn).await {
            Err(QueryError::Refused(_)) => Ok(false),
            outcome => outcome,
        }
    }
}

/// What was asked, as a list shows it. A saved report is asked for by its id, and known by its title.
pub fn label(question: &Question, answer: &Answer) -> String {
    match (&question.ask, answer.kind.title()) {
        (Ask::Report(_), Some(title)) => title.to_owned(),
        (ask, _) => ask.text().trim().to_owned(),
    }
}
