//! Ratings, which anyone may give, and approvals, which only a curator may give. Each method's outer error
//! comes from the store, and the call can then be made again.

use anyhow::Result;
use chrono::NaiveDate;

use super::audience::{clearance_of, is_open_to};
use super::{Service, Unavailable};
use crate::domain::{Asker, Query, ResultRef};
use crate::knowledge::Rating;
use crate::say;
use crate::store::StoredTurn;

/// How far back "approve" looks for an answer that ran a query.
pub(super) const RECENT_TURNS: u32 = 6;

pub struct Rated {
    /// If the rater may now approve the result as a verified answer, this is its question.
    pub approvable: Option<String>,
}

impl Service {
    pub async fn rate(
        &self,
        asker: &Asker,
        of: &ResultRef,
        good: bool,
    ) -> Result<Result<Rated, Unavailable>> {
        if let Err(why) = self.admits(asker) {
            return Ok(Err(why));
        }
        let open = self.outline(&of.answer).await?.filter(|turn| is_open_to(turn, asker));
        let found = open.and_then(|turn| Some((self.source_of(&turn)?, turn)));
        let Some((source, turn)) = found else {
            return Ok(Err(Unavailable(say!("refusal-not-found"))));
        };
        let StoredTurn { question, answer, .. } = &turn;
        let query = answer.results.get(of.position).map(|result| &result.query);
        let section = if answer.has_sections() { format!("-{}", of.position + 1) } else { String::new() };
        let rating = Rating {
            turn: format!("{}{section}", of.answer),
            by: asker.user.clone(),
            good,
            question: query.map_or_else(|| question.ask.text(), |query| query.title.clone()),
            sql: query.map(|query| query.sql.clone()).unwrap_or_default(),
            on: self.today(),
        };
        source.agent.knowledge.rate(&rating).await?;
        if let Some(cached) = answer.cached_under.as_ref().filter(|_| !good) {
            self.store.evict_plan(cached, self.now()).await?;
        }
        let approvable = query.filter(|query| {
            good && !reaches_beyond_its_database(&turn)
                && !query.is_vouched_for()
                && !query.is_personal
                && query.outlook.is_none()
                && query.change.is_none()
                && self.people.is_curator(asker)
        });
        Ok(Ok(Rated { approvable: approvable.map(|query| query.title.clone()) }))
    }

    /// The conversation's latest answer that ran a query.
    pub async fn latest_with_rows(&self, conversation: &str) -> Result<Option<StoredTurn>> {
        let recent = self.store.recent_turns(conversation, RECENT_TURNS, self.now()).await?;
        Ok(recent.into_iter().rfind(|turn| !turn.answer.results.is_empty()))
    }

    /// Makes a result the verified answer to its question. Returns the lesson's id, and the query.
    pub async fn verify(
        &self,
        asker: &Asker,
        of: &ResultRef,
    ) -> Result<Result<(String, Query), Unavailable>> {
        let found = self.outline(&of.answer).await?.and_then(|turn| Some((self.source_of(&turn)?, turn)));
        let verified = async {
            self.requires_curator(asker)?;
            let (source, turn) = found.ok_or_else(|| Unavailable(say!("refusal-not-found")))?;
            let result = self.stored_result(of, asker).await?;
            if result.failed || result.is_wrong() {
                return Err(Unavailable(say!("feedback-failed-checks")));
            }
            if reaches_beyond_its_database(&turn) {
                return Err(Unavailable(say!("files-no-approval")));
            }
            let id = source.agent.knowledge.approve(&result.query, &asker.user, self.today()).await;
            Ok((id.map_err(|why| Unavailable(why.to_string()))?, result.query))
        };
        Ok(verified.await)
    }

    pub fn requires_curator(&self, asker: &Asker) -> Result<(), Unavailable> {
        self.admits(asker)?;
        self.people.is_curator(asker).then_some(()).ok_or_else(|| Unavailable(say!("feedback-curators-only")))
    }

    fn today(&self) -> NaiveDate {
        self.clock.now().date_naive()
    }
}

/// A verified query is shown to all who may read its database, and must run there alone.
fn reaches_beyond_its_database(turn: &StoredTurn) -> bool {
    !turn.answer.files.is_empty() || !clearance_of(turn).others.is_empty()
}
