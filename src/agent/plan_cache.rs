//! Lets a repeated stand-alone question skip the model. It holds plans, never rows, so the data is
//! fresh and each asker's own rights apply.

use std::time::Duration;

use moka::future::Cache;
use sha2::{Digest, Sha256};

use super::Draft;
use super::actions::QueryPlan;
use super::planner::Planner;
use crate::store::Store;

const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

type Plans = Cache<[u8; 32], QueryPlan>;

pub struct PlanCache {
    plans: Option<Plans>,
    store: Store,
}

/// Where one question's plan is kept.
pub struct Slot<'a> {
    plans: &'a Plans,
    /// The key of a plan for anyone. `None` if the question is about the asker.
    shared: Option<[u8; 32]>,
    /// The key of a plan for this asker alone.
    own: [u8; 32],
    question_hash: String,
}

impl PlanCache {
    /// A capacity of zero turns the cache off.
    pub fn new(capacity: u64, store: Store) -> Self {
        let build = || Cache::builder().max_capacity(capacity).time_to_live(LIFETIME).build();
        Self { plans: (capacity > 0).then(build), store }
    }

    /// Finds the question's slot. The key covers the whole request: schema, corpus, date and question. It
    /// also covers the grant, as a repaired plan can hold values from its asker's rows. Only the asker's own
    /// key covers the line on who they are.
    pub(super) async fn slot(&self, planner: &Planner<'_>) -> Option<Slot<'_>> {
        let turn = planner.turn;
        // The key covers neither a file's rows nor the grant on another database.
        let is_alone = turn.conversation.stands_alone() && turn.reader.attached().is_none();
        let plans = self.plans.as_ref().filter(|_| is_alone)?;
        let question_hash = turn.agent.knowledge.question_hash(planner.question);
        let evictions = self.store.plan_evictions(&question_hash).await.ok()?.to_string();
        let grant = turn.reader.restriction().map_or("", |own| &own.terms.grant);
        let (known, asker) = (turn.conversation.asker, &turn.conversation.question.asker);
        let line = format!("{}\n\n", known.line);
        let texts = planner.transcript.texts().flat_map(|text| match text.split_once(&line) {
            Some(around) if !known.line.is_empty() => around.into(),
            _ => [text, ""],
        });
        let request = Sha256::new().chain_update(grant).chain_update([0]).chain_update(evictions);
        let request = texts.fold(request, Digest::chain_update);
        let person = format!("\0{} {} {line}", asker.origin.name(), asker.user);
        let own = request.clone().chain_update(person).finalize().into();
        let shared = (!known.may_shape(planner.question)).then(|| request.finalize().into());
        Some(Slot { plans, shared, own, question_hash })
    }
}

impl Slot<'_> {
    pub async fn replay_or_solve(self, planner: Planner<'_>) -> Draft {
        let is_harmless = planner.turn.conversation.asker.is_harmless;
        let is_at_hand = |shared: &[u8; 32]| is_harmless || self.plans.contains_key(shared);
        let key = self.shared.filter(|it| !self.plans.contains_key(&self.own) && is_at_hand(it));
        let key = key.unwrap_or(self.own);
        let (mut waiting, mut draft) = (Some(planner), None);
        // Of identical questions in flight, only one runs this block. The rest wait for its plan.
        let planning = async {
            let (solved, plan) = waiting.take()?.solve().await;
            let is_own = !is_harmless || solved.answer.queries().any(|query| query.is_personal);
            draft = Some(solved);
            if is_own && key != self.own {
                self.plans.insert(self.own, plan?).await;
                return None;
            }
            plan
        };
        let plan = self.plans.optionally_get_with(key, Box::pin(planning)).await;
        if let (Some(planner), Some(plan)) = (&waiting, plan) {
            draft = planner.replay(&plan).await;
            match &mut draft {
                Some(draft) => planner.mark_personal(&mut draft.answer),
                None => self.plans.invalidate(&key).await,
            }
        }
        let mut draft = match (draft, waiting) {
            (None, Some(mut planner)) => Box::pin(planner.solve()).await.0,
            (draft, _) => draft.unwrap_or_default(),
        };
        draft.answer.cached_under = Some(self.question_hash);
        draft
    }
}
