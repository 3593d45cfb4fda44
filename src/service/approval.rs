//! Turns that wait for a person's approval.

use super::{Service, Source, Unavailable};
use crate::domain::{Answer, Approval, Ask, Asker, Question};
use crate::render::number;
use crate::store::StoredTurn;
use crate::{locale, say};

/// An approver's accepted decision on held queries.
pub(super) struct Verdict {
    /// The held queries, as a question from whoever first asked for them.
    pub question: Question,
    pub approved: bool,
    /// Whether the outcome goes only to the first asker, and not to where the approver decided.
    pub is_private: bool,
}

impl Service {
    /// Whether `asker` may approve or reject what the answer with this id is waiting on.
    pub async fn may_decide(&self, answer: &str, asker: &Asker) -> Result<(), Unavailable> {
        let check = async {
            let waiting = self.waiting(answer, asker).await?;
            let is_decided = waiting.is_ok() && self.store.decision_on(answer).await?.is_some();
            anyhow::Ok(if is_decided { Err(say!("approval-decided")) } else { waiting.map(drop) })
        };
        let outcome =
            check.await.inspect_err(|error| tracing::error!("turn {answer} cannot be read: {error:#}"));
        outcome.unwrap_or_else(|_| Err(say!("failure-no-records"))).map_err(Unavailable)
    }

    /// The turn that decided on the answer with this id, if one has.
    pub async fn decision_on(&self, answer: &str) -> anyhow::Result<Option<String>> {
        self.store.decision_on(answer).await
    }

    async fn waiting(
        &self,
        id: &str,
        asker: &Asker,
    ) -> anyhow::Result<Result<(StoredTurn, Approval), String>> {
        let stored = self.outline(id).await?;
        let found =
            stored.and_then(|turn| Some((turn.answer.approval.clone()?, self.source_of(&turn)?, turn)));
        let Some((approval, source, turn)) = found else {
            return Ok(Err(say!("approval-not-waiting")));
        };
        let rule = &source.policy.settings.approval;
        Ok(self.people.admit(asker).and_then(|()| match () {
            () if !asker.is_among(&rule.approvers) => Err(say!("approval-not-approver")),
            () if rule.second_person && asker.user == turn.question.asker.user => {
                Err(say!("approval-own-request"))
            }
            () if self.now() >= approval.expires_at => Err(say!("approval-expired")),
            () => Ok((turn, approval)),
        }))
    }

    /// Claims the decision. Only one turn can ever decide, though after a crash that turn may be asked again.
    pub(super) async fn decide(
        &self,
        deciding: &Question,
        id: &str,
        approved: bool,
    ) -> anyhow::Result<Result<Verdict, String>> {
        let (StoredTurn { question: first, answer, .. }, approval) =
            match self.waiting(id, &deciding.asker).await? {
                Ok(waiting) => waiting,
                Err(why) => return Ok(Err(why)),
            };
        if !self.store.claim_decision(id, &deciding.id).await? {
            return Ok(Err(say!("approval-decided")));
        }
        let (asker, decider) = (&first.asker, &deciding.asker);
        let is_elsewhere =
            asker.channel != decider.channel || asker.channel.is_none() && asker.user != decider.user;
        let ask = Ask::Replay { database: answer.database, kind: approval.kind, queries: approval.queries };
        let question = Question { id: deciding.id.clone(), ask, context: Vec::new(), ..first };
        Ok(Ok(Verdict { question, approved, is_private: is_elsewhere || answer.private_to.is_some() }))
    }
}

/// If `answer` waits for approval, fills in the approvers, the expiry and the text that says so.
pub(super) fn address_to_approvers(answer: &mut Answer, source: &Source, now: i64, scan: Option<u64>) {
    let (Some(approval), rule) = (&mut answer.approval, &source.policy.settings.approval) else { return };
    approval.approvers = rule.approvers.clone();
    approval.expires_at = now + (rule.expires_hours * 3600.0) as i64;
    let id = if rule.second_person { "approval-from-second" } else { "approval-from-anyone" };
    let need = say!(id, count = approval.queries.len());
    let hours = locale::respelt(&rule.expires_hours.to_string());
    answer.text = match scan {
        Some(bytes) => say!(
            "approval-request-scanning",
            need = need,
            size = locale::respelt(&number::bytes(bytes)),
            hours = hours
        ),
        None => say!("approval-request", need = need, hours = hours),
    };
}
