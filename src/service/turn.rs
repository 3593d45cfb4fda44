//! One turn: admit the question, load its history, run the agent, record the answer.

use std::ops::ControlFlow;
use std::sync::Arc;

use futures::FutureExt;
use tracing::Instrument;

use super::approval::Verdict;
use super::audience::is_open_to;
use super::entry::Entry;
use super::files::{Brought, lift_list};
use super::listeners::Listeners;
use super::run::Run;
use super::{Service, Source};
use crate::access::{Clearance, People};
use crate::agent::{Draft, gate};
use crate::domain::{
    Answer, Ask, Asker, Decision, Progress, Question, Record, ResultRef, Status, Subject, TeachingStage,
};
use crate::locale::Language;
use crate::say;
use crate::store::{RowsWanted, StoredTurn};

/// Each turn's title restates the question whole, so older turns add little.
const HISTORY_TURNS: u32 = 6;

impl Service {
    /// Dropping the future cancels the model call and the query.
    pub async fn turn(&self, mut asked: Question, listeners: impl Into<Listeners>) -> Answer {
        lift_list(&mut asked);
        let language = self.language(&asked.conversation, &asked.ask).await;
        language.scope(self.take_turn(asked, listeners.into())).await
    }

    async fn take_turn(&self, asked: Question, mut listeners: Listeners) -> Answer {
        let is_manager = std::mem::replace(&mut listeners.is_manager, std::future::ready(false).boxed());
        let progress = &listeners.progress.clone();
        let span = tracing::info_span!("turn", id = %asked.id, origin = asked.asker.origin.name());
        let working = async {
            let mut entry = Entry::new(self, &asked);
            let verdict = match self.admit(&asked, &mut entry).await? {
                ControlFlow::Continue(verdict) => verdict,
                ControlFlow::Break(instead) => return Ok(instead),
            };
            let (question, verdict) = (verdict.as_ref().map_or(&asked, |it| &it.question), verdict.as_ref());
            let history = self.history(question).await?;
            let is_follow_up = !history.is_empty();
            let is_private = verdict.is_some_and(|verdict| verdict.is_private);
            let mut question = question.clone();
            let (chosen, brought) = match self.take_in_files(&mut question, &history).boxed().await? {
                ControlFlow::Continue(brought) => (self.choose_source(&question, &history).await?, brought),
                ControlFlow::Break(instead) => (Err(Box::new(instead)), Brought::default()),
            };
            let question = &question;
            let (mut draft, clearance) = match chosen {
                _ if verdict.is_some_and(|verdict| !verdict.approved) => {
                    (Answer::refused(say!("approval-was-rejected")).into(), Clearance::default())
                }
                Ok((source, ask)) => {
                    entry.record.database = Some(source.name.clone());
                    entry.record.roles =
                        source.policy.grant_of(&question.asker).map(|it| it.names).unwrap_or_default();
                    let (question, is_approved) = (&Question { ask, ..question.clone() }, verdict.is_some());
                    let run = Run {
                        service: self,
                        source: &source,
                        question,
                        brought: &brought,
                        entry: &entry,
                        is_approved,
                        is_private,
                    };
                    let (mut draft, clearance) = run.answer(history, listeners).await;
                    if let Some(teaching) = &mut draft.answer.teaching {
                        if self.is_second_hand(&asked, &question.ask).await? {
                            teaching.stage = TeachingStage::Offered;
                        }
                        // To take up an offer needs no model, and corrects nothing anew.
                        entry.record.corrects = is_follow_up && entry.meter.total().model_calls > 0;
                        // Nothing is learnt without being quoted back.
                        draft.answer.is_silent = false;
                        let is_manager = question.asker.is_manager || is_manager.await;
                        let asker = Asker { is_manager, ..question.asker.clone() };
                        self.take_lesson(&source, &asker, &mut draft.answer).await?;
                    }
                    (draft, clearance)
                }
                Err(instead) => ((*instead).into(), Clearance::default()),
            };
            if is_private {
                draft.answer.private_to = Some(question.asker.user.clone());
            }
            record_outcome(&mut entry.record, question, &draft.answer, verdict);
            // Talk between people is no part of the history, where it would push out the answers.
            if draft.answer.is_silent {
                self.store.save_record(&entry.close(), None).await?;
                return Ok(entry.stamp(draft.answer));
            }
            self.keep(question, draft, &clearance, entry, progress).await
        };
        let answer = working.instrument(span).boxed().await.unwrap_or_else(|error| {
            tracing::error!("turn {} failed: {error:#}", asked.id);
            Answer {
                id: asked.id.clone(),
                language: Language::current(),
                ..Answer::failed(say!("failure-no-records"))
            }
        });
        for result in &answer.results {
            self.result_memory.hold(&result.table, &result.table);
        }
        self.tell_observers(&asked, &answer);
        self.fit_for_reader(&asked, answer)
    }

    /// Breaks with a refusal or the stored answer. Otherwise continues, with any verdict on held queries.
    pub(super) async fn admit(
        &self,
        asked: &Question,
        entry: &mut Entry<'_>,
    ) -> anyhow::Result<ControlFlow<Answer, Option<Verdict>>> {
        if let Err(why) = self.people.admit(&asked.asker) {
            let mut answer = entry.turn_away(Decision::NotAdmitted, &why).await?;
            // A refusal pauses a schedule, and a failed look-up should not.
            if matches!(asked.ask, Ask::Replay { .. }) && why == say!(People::UNKNOWN) {
                answer.status = Status::Failed;
            }
            return Ok(ControlFlow::Break(answer));
        }
        let verdict = match &asked.ask {
            Ask::Decide { answer, approve } => match self.decide(asked, answer, *approve).await? {
                Ok(verdict) => Some(verdict),
                Err(why) => return entry.turn_away(Decision::Refused, why).await.map(ControlFlow::Break),
            },
            _ => None,
        };
        let question = verdict.as_ref().map_or(asked, |verdict| &verdict.question);
        let asker = &question.asker;
        match self.store.turn(&question.id, RowsWanted::AllAndCharts, self.now()).await? {
            Some(stored) if stored.question.asker.user != asker.user || !is_open_to(&stored, asker) => {
                return entry
                    .turn_away(Decision::Refused, say!("refusal-not-yours"))
                    .await
                    .map(ControlFlow::Break);
            }
            Some(stored) if !stored.rows_expired => {
                entry.discard();
                return Ok(ControlFlow::Break(stored.answer));
            }
            _ => {}
        }
        if let Ask::Question(text) | Ask::Report(text) = &question.ask
            && let Some(refusal) = gate::refusal(text, self.limits.question_characters)
        {
            return entry.turn_away(Decision::Refused, refusal).await.map(ControlFlow::Break);
        }
        // Only the operator is shown an answer that cannot be stored, so nobody else's is worth a model call.
        if !asker.is_operator() {
            self.store.check_unless_recent().await?;
        }
        // A replay is not charged: a schedule has its own limits, and approved queries were counted already.
        if !asker.is_operator() && !matches!(question.ask, Ask::Replay { .. }) {
            if let Err(why) = self.budgets.take(asker, self.clock.now()).await? {
                return entry.turn_away(Decision::OverBudget, why).await.map(ControlFlow::Break);
            }
            entry.record.charged = true;
        }
        Ok(ControlFlow::Continue(verdict))
    }

    /// Loads the conversation's recent turns, and evicts the cached plans that `question` follows up.
    async fn history(&self, question: &Question) -> anyhow::Result<Vec<StoredTurn>> {
        let mut history = self.store.recent_turns(&question.conversation, HISTORY_TURNS, self.now()).await?;
        history.retain(|turn| is_open_to(turn, &question.asker));
        // Any follow-up may be a correction. Only the model could tell, and it may get that wrong.
        if matches!(question.ask, Ask::Question(_)) {
            for cached in history.iter().filter_map(|turn| turn.answer.cached_under.as_ref()) {
                self.store.evict_plan(cached, self.now()).await?;
            }
        }
        Ok(history)
    }

    /// Stores the answer and its audit entry before anything of it is shown, and then adds any comment.
    /// Only the operator is shown an answer that could not be stored.
    async fn keep(
        &self,
        question: &Question,
        Draft { answer, comment }: Draft,
        clearance: &Clearance,
        mut entry: Entry<'_>,
        listener: &Progress,
    ) -> anyhow::Result<Answer> {
        let mut answer = entry.stamp(answer);
        let record = if comment.is_some() { entry.settle() } else { entry.close() };
        let mut stored = answer.clone();
        stored.notes.extend(comment.as_ref().map(|comment| comment.note_if_interrupted()));
        let (clearance, expires) =
            (serde_json::to_string(clearance)?, record.at + self.limits.rows_kept.as_secs() as i64);
        match self.store.save_turn(question, &stored, &clearance, &record, expires).await {
            Ok(()) => entry.logged = Some(record),
            Err(error) if question.asker.is_operator() => {
                tracing::error!("the turn was not recorded: {error:#}");
                answer.notes.push(say!("note-not-saved"));
            }
            Err(error) => return Err(error),
        }
        if let Some(comment) = comment {
            answer = entry.stamp(comment.add_to(answer, &entry.relay(listener, true)).await);
            let record = entry.close();
            if let Err(error) = self.store.update_turn(&answer, &record, entry.logged.as_ref()).await {
                tracing::warn!("the turn's comment was not recorded: {error:#}");
            }
        }
        tracing::info!(status = ?answer.status, model_calls = answer.usage.model_calls, "answered");
        Ok(answer)
    }

    /// Picks the turn's source. A button acts on the database of the answer that it belongs to.
    async fn choose_source(
        &self,
        question: &Question,
        history: &[StoredTurn],
    ) -> anyhow::Result<Result<(Arc<Source>, Ask), Box<Answer>>> {
        let sources = &self.sources;
        let id = match &question.ask {
            Ask::Rerun { answer }
            | Ask::Remember { answer }
            | Ask::Rechart { of: ResultRef { answer, .. }, .. }
            | Ask::Schedule { subject: Subject::Answer(answer), .. } => answer,
            Ask::Replay { database: Some(name), .. } => {
                let gone = || Box::new(Answer::refused(say!("refusal-database-gone", name = name)));
                return Ok(sources.named(name).map(|source| (source, question.ask.clone())).ok_or_else(gone));
            }
            _ => return Ok(sources.choose(question, history)),
        };
        let source = self.outline(id).await?.and_then(|turn| self.source_of(&turn));
        Ok(source
            .map(|source| (source, question.ask.clone()))
            .ok_or_else(|| Box::new(Answer::failed(say!("refusal-not-found")))))
    }
}

fn record_outcome(record: &mut Record, question: &Question, answer: &Answer, verdict: Option<&Verdict>) {
    let tables = answer.results.iter().map(|result| &result.table);
    record.rows = tables.map(|table| table.total_rows.unwrap_or(table.rows.len() as u64)).sum();
    record.private = answer.private_to.is_some();
    record.decision = match (verdict, answer.status) {
        (Some(Verdict { approved: true, .. }), _) => Decision::Approved,
        (Some(_), _) => Decision::Rejected,
        _ if answer.approval.is_some() => Decision::Held,
        _ if answer.is_silent => Decision::Silent,
        (_, Status::Answered) => {
            answer.replied.filter(|_| answer.teaching.is_none()).unwrap_or(Decision::Answered)
        }
        (_, Status::Clarify) => Decision::Clarify,
        (_, Status::Refused) => Decision::Refused,
        (_, Status::Failed) => Decision::Failed,
    };
    if verdict.is_some() {
        record.question =
            format!("{}: {} (asked by {})", record.question, question.ask.text(), question.asker.user);
    }
}
