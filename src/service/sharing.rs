//! An answer that its owner has shared, and who else may open it.

use anyhow::Result;

use super::Service;
use super::audience::clearance_of;
use crate::access::Clearance;
use crate::database::QueryError;
use crate::domain::Asker;
use crate::store::{Place, StoredTurn};

/// Far more than a prompt holds, as a value can pass from one follow-up to the next.
const EARLIER_TURNS: u32 = 100;

/// Why an answer is for its asker alone, whatever anyone's role.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unshareable {
    #[error("It was asked beside a file, which serves only its sender.")]
    File,
    #[error("It is about whoever asked, and would be wrong for anyone else.")]
    Personal,
    #[error("It read nothing from a database.")]
    NoData,
}

impl Service {
    /// The caller has checked that the turn is its asker's own.
    pub async fn share(&self, turn: &StoredTurn) -> Result<Result<(), Unshareable>> {
        match self.obstacle(turn).await? {
            Some(why) => Ok(Err(why)),
            None => self.store.share(&turn.question.id, self.now()).await.map(Ok),
        }
    }

    pub async fn unshare(&self, id: &str) -> Result<()> {
        self.store.unshare(id).await
    }

    async fn obstacle(&self, turn: &StoredTurn) -> Result<Option<Unshareable>> {
        let (StoredTurn { question, answer, .. }, clearance) = (turn, clearance_of(turn));
        let had_files = match clearance.had_files {
            Some(known) => known,
            None => !self.store.files(&question.conversation, self.now()).await?.is_empty(),
        };
        Ok(match () {
            () if had_files || answer.is_withheld || !answer.files.is_empty() => Some(Unshareable::File),
            () if answer.queries().any(|query| query.is_personal) => Some(Unshareable::Personal),
            () if clearance.grant.is_empty() || answer.approval.is_some() => Some(Unshareable::NoData),
            () => None,
        })
    }

    /// Whether the turn is shared, and `reader` may see all that it read, by today's policy.
    pub async fn may_open_shared(&self, turn: &StoredTurn, place: &Place, reader: &Asker) -> Result<bool> {
        let Some(source) = self.source_of(turn).filter(|_| place.is_shared) else { return Ok(false) };
        let (own, earlier) = (clearance_of(turn), self.drawn_on(turn, place).await?);
        let needed = || earlier.iter().chain([&own]);
        if self.obstacle(turn).await?.is_some() || !needed().all(|it| self.clears_others(reader, it)) {
            return Ok(false);
        }
        // The usual case needs no catalog, and so works while the database is down.
        if source.policy.grant_of(reader).is_some_and(|grant| grant.key == own.grant) {
            return Ok(true);
        }
        let audience = match self.audience(&source, reader).await {
            Err(QueryError::Refused(_)) => return Ok(false),
            opened => opened?,
        };
        let rights = &audience.rights;
        // The model's own words could draw on anything that the owner's grant shows.
        let owner = self.audience(&source, &turn.question.asker).await;
        let Some(owner) = owner.ok().filter(|owner| owner.rights.grant.key == own.grant) else {
            return Ok(false);
        };
        Ok(rights.cover(&owner.rights)
            || needed().all(|it| rights.clear(it))
                && !owner.gives_away(&source, &turn.question, owner.own_scope(), rights, &turn.answer).await)
    }

    /// The clearances of the earlier turns, whose values the model may have put in this turn's title or SQL.
    async fn drawn_on(&self, turn: &StoredTurn, place: &Place) -> Result<Vec<Clearance>> {
        let StoredTurn { question, answer, .. } = turn;
        if answer.usage.model_calls == 0 && answer.queries().all(|query| query.verified) {
            return Ok(Vec::new());
        }
        let stored =
            self.store.clearances_before(&question.conversation, place.position, EARLIER_TURNS).await?;
        // A turn that was turned away has no grant, and says nothing of the data.
        let telling = |text: &String| match serde_json::from_str::<Clearance>(text) {
            Ok(clearance) => Some(clearance).filter(|it| !it.grant.is_empty()),
            Err(_) => Some(Clearance::default()),
        };
        Ok(stored.iter().filter_map(telling).collect())
    }
}
