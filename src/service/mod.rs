//! One turn: admit the question, load its history, run the agent, record the answer.

mod approval;
mod audience;
mod entry;
mod people;
mod run;
mod safety;
mod sources;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use futures::FutureExt;
use tracing::Instrument;

pub use safety::{Protected, Safety};
pub use sources::{Source, Sources};

use self::approval::Verdict;
use self::audience::is_open_to;
use self::entry::Entry;
use self::run::Run;
use crate::access::{BudgetSettings, Budgets, Clearance, People, Retention};
use crate::agent::gate;
use crate::database::{Limits, QueryError, Reader, Terms};
use crate::domain::{
    Answer, Ask, Asker, Clock, Decision, Origin, Progress, QueryResult, Question, ResultRef, Status, Subject,
};
use crate::knowledge::{Knowledge, SavedReport};
use crate::model::Model;
use crate::store::{RowsWanted, Store, StoredTurn};

/// Each turn's title restates the question whole, so older turns add little.
const HISTORY_TURNS: u32 = 6;

const NOT_FOUND: &str = "I can't find that answer. Please ask again.";
const NOT_YOURS: &str =
    "That answer holds data that you, or this channel, may not see. Ask the question yourself.";
const NO_RECORDS: &str = "I couldn't read my own records, so I can't answer just now.";

type Observer = Box<dyn Fn(&Question, &Answer) + Send + Sync>;

pub struct Service {
    sources: Sources,
    store: Store,
    clock: Clock,
    limits: TurnLimits,
    people: People,
    budgets: Budgets,
    retention: Retention,
    operator: String,
    observers: RwLock<Vec<Observer>>,
}

#[derive(Clone, Copy, Debug)]
pub struct TurnLimits {
    pub query: Limits,
    pub time: Duration,
    pub question_characters: usize,
    pub rows_kept: Duration,
}

/// What holds for every database.
pub struct HouseRules {
    pub people: People,
    pub budgets: BudgetSettings,
    pub retention: Retention,
    /// The name under which the terminal's turns are logged.
    pub operator: String,
}

/// Why something stored cannot be shown, as a sentence for the asker.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

impl Service {
    pub fn new(sources: Sources, store: Store, clock: Clock, limits: TurnLimits, house: HouseRules) -> Self {
        let HouseRules { people, budgets, retention, operator } = house;
        let budgets = Budgets::new(budgets, store.clone());
        Self {
            sources,
            store,
            clock,
            limits,
            people,
            budgets,
            retention,
            operator,
            observers: RwLock::default(),
        }
    }

    /// Tells `observer` of every turn that ends from now on.
    pub fn observe(&self, observer: impl Fn(&Question, &Answer) + Send + Sync + 'static) {
        self.observers.write().unwrap_or_else(PoisonError::into_inner).push(Box::new(observer));
    }

    /// Dropping the future cancels the model call and the query.
    pub async fn turn(&self, question: Question, progress: &Progress) -> Answer {
        let span = tracing::info_span!("turn", id = %question.id, origin = question.asker.origin.name());
        let outcome = self.answer_once(&question, progress).instrument(span).boxed().await;
        let answer = outcome.unwrap_or_else(|error| {
            tracing::error!("turn {} failed: {error:#}", question.id);
            let failed = Answer::failed(NO_RECORDS);
            Answer { id: question.id.clone(), ..failed }
        });
        for observer in self.observers.read().unwrap_or_else(PoisonError::into_inner).iter() {
            observer(&question, &answer);
        }
        answer
    }

    async fn answer_once(&self, asked: &Question, progress: &Progress) -> anyhow::Result<Answer> {
        let mut entry = Entry::new(self, asked);
        if let Err(why) = self.people.admit(&asked.asker) {
            let answer = entry.turn_away(Decision::NotAdmitted, why).await?;
            // A refusal pauses a schedule, and a failed look-up should not.
            let is_passing = matches!(asked.ask, Ask::Replay { .. }) && why == People::UNKNOWN;
            return Ok(if is_passing { Answer { status: Status::Failed, ..answer } } else { answer });
        }
        let verdict = match &asked.ask {
            Ask::Decide { answer, approve } => match self.decide(asked, answer, *approve).await? {
                Ok(verdict) => Some(verdict),
                Err(why) => return entry.turn_away(Decision::Refused, why).await,
            },
            _ => None,
        };
        let question = verdict.as_ref().map_or(asked, |verdict| &verdict.question);
        let (asker, now) = (&question.asker, self.now());
        match self.store.turn(&question.id, RowsWanted::AllAndCharts, now).await? {
            Some(stored) if stored.question.asker.user != asker.user || !is_open_to(&stored, asker) => {
                return entry.turn_away(Decision::Refused, NOT_YOURS).await;
            }
            Some(stored) if !stored.rows_expired => {
                entry.discard();
                return Ok(stored.answer);
            }
            _ => {}
        }
        if let Ask::Question(text) | Ask::Report(text) = &question.ask
            && let Some(refusal) = gate::refusal(text, self.limits.question_characters)
        {
            return entry.turn_away(Decision::Refused, refusal).await;
        }
        // A schedule has limits of its own, and what was approved has been counted once.
        if asker.origin != Origin::Terminal && !matches!(question.ask, Ask::Replay { .. }) {
            if let Err(why) = self.budgets.take(asker, self.clock.now()).await? {
                return entry.turn_away(Decision::OverBudget, why).await;
            }
            entry.record.charged = true;
        }
        let (answer, clearance) = self.work_out(question, verdict.as_ref(), &mut entry, progress).await?;
        self.keep(question, answer, &clearance, verdict.as_ref(), entry).await
    }

    async fn work_out(
        &self,
        question: &Question,
        verdict: Option<&Verdict>,
        entry: &mut Entry<'_>,
        progress: &Progress,
    ) -> anyhow::Result<(Answer, Clearance)> {
        let mut history = self.store.recent_turns(&question.conversation, HISTORY_TURNS, self.now()).await?;
        history.retain(|turn| is_open_to(turn, &question.asker));
        let is_private = verdict.is_some_and(|verdict| verdict.is_private);
        let (mut answer, clearance) = match self.choose_source(question, &history).await? {
            _ if verdict.is_some_and(|verdict| !verdict.approved) => {
                (Answer::refused("That was rejected, so I didn't run it."), Clearance::default())
            }
            Ok((source, ask)) => {
                entry.record.database = Some(source.name.clone());
                entry.record.roles =
                    source.policy.grant_of(&question.asker).map(|grant| grant.names).unwrap_or_default();
                let (question, is_approved) = (&Question { ask, ..question.clone() }, verdict.is_some());
                Run { service: self, source, question, entry, is_approved, is_private }
                    .answer(history, progress)
                    .await
            }
            Err(instead) => (*instead, Clearance::default()),
        };
        answer.id = question.id.clone();
        answer.private_to = answer.private_to.or(is_private.then(|| question.asker.user.clone()));
        Ok((answer, clearance))
    }

    /// Stores the answer and its audit entry together. Only the terminal is shown one without them.
    async fn keep(
        &self,
        question: &Question,
        mut answer: Answer,
        clearance: &Clearance,
        verdict: Option<&Verdict>,
        mut entry: Entry<'_>,
    ) -> anyhow::Result<Answer> {
        let rows = answer
            .results
            .iter()
            .map(|result| result.table.total_rows.unwrap_or(result.table.rows.len() as u64));
        (entry.record.rows, entry.record.private) = (rows.sum(), answer.private_to.is_some());
        let mut record = entry.close(match (verdict, answer.status) {
            (Some(Verdict { approved: true, .. }), _) => Decision::Approved,
            (Some(_), _) => Decision::Rejected,
            _ if answer.approval.is_some() => Decision::Held,
            (_, Status::Answered) => Decision::Answered,
            (_, Status::Clarify) => Decision::Clarify,
            (_, Status::Refused) => Decision::Refused,
            (_, Status::Failed) => Decision::Failed,
        });
        if verdict.is_some() {
            record.question =
                format!("{}: {} (asked by {})", record.question, question.ask.text(), question.asker.user);
        }
        let expires = record.at + self.limits.rows_kept.as_secs() as i64;
        match self
            .store
            .save_turn(question, &answer, &serde_json::to_string(clearance)?, &record, expires)
            .await
        {
            Ok(()) => {
                tracing::info!(status = ?answer.status, model_calls = answer.usage.model_calls, "answered")
            }
            Err(error) if question.asker.origin == Origin::Terminal => {
                tracing::error!("the turn was not recorded: {error:#}");
                answer
                    .notes
                    .push("This answer could not be saved, so a follow-up will not know of it.".into());
            }
            Err(error) => return Err(error),
        }
        Ok(answer)
    }

    /// A button acts on the database of the answer that it belongs to.
    async fn choose_source(
        &self,
        question: &Question,
        history: &[StoredTurn],
    ) -> anyhow::Result<Result<(&Source, Ask), Box<Answer>>> {
        let id = match &question.ask {
            Ask::Rerun { answer }
            | Ask::Rechart { of: ResultRef { answer, .. }, .. }
            | Ask::Schedule { subject: Subject::Answer(answer), .. } => answer,
            Ask::Replay { database: Some(name), .. } => {
                let gone = || Box::new(Answer::refused(format!("The database {name} is no longer set up.")));
                return Ok(self
                    .sources
                    .named(name)
                    .map(|source| (source, question.ask.clone()))
                    .ok_or_else(gone));
            }
            _ => return Ok(self.sources.choose(question, history)),
        };
        let earlier = self.store.turn(id, RowsWanted::First, self.now()).await?;
        let source = earlier.and_then(|turn| self.sources.named(&turn.answer.database?));
        Ok(source
            .map(|source| (source, question.ask.clone()))
            .ok_or_else(|| Box::new(Answer::failed(NOT_FOUND))))
    }

    /// One result of an earlier answer, with all its rows, if both the asker and their channel may see it.
    pub async fn stored_result(&self, of: &ResultRef, asker: &Asker) -> Result<QueryResult, Unavailable> {
        let stored = self.stored_turn(&of.answer).await.map_err(Unavailable)?;
        let source = stored.answer.database.as_ref().and_then(|name| self.sources.named(name));
        let source = source.ok_or_else(|| Unavailable(NOT_FOUND.into()))?;
        if !self.may_see(source, asker, &stored).await.map_err(|error| Unavailable(error.to_string()))? {
            return Err(Unavailable(NOT_YOURS.into()));
        }
        if stored.rows_expired {
            return Err(Unavailable(
                "Those rows have expired. Run the question again to get fresh ones.".into(),
            ));
        }
        let result = stored.answer.results.into_iter().nth(of.position);
        result.ok_or_else(|| Unavailable("That answer has no such result.".into()))
    }

    pub async fn saved_reports(&self) -> Vec<SavedReport> {
        self.knowledge().reports().await
    }

    /// Deletes what has been kept long enough.
    pub async fn tidy(&self) -> anyhow::Result<()> {
        self.retention.enforce(&self.store, self.now()).await?;
        self.store.drop_expired_rows(self.now()).await
    }

    /// Reads the default database.
    pub async fn reader(&self, asker: &Asker) -> Result<Reader, QueryError> {
        self.reader_of(&self.sources.all[0], asker).await
    }

    /// Its catalog and its queries obey the asker's policy.
    pub async fn reader_of(&self, source: &Source, asker: &Asker) -> Result<Reader, QueryError> {
        Ok(self.audience(source, asker).await?.reader(source, self.terms(source, asker), Arc::default()))
    }

    fn terms(&self, source: &Source, asker: &Asker) -> Terms {
        let queues = if asker.origin == Origin::Terminal { Vec::new() } else { self.budgets.queues(asker) };
        Terms { withholds_values: !source.policy.settings.send_values, queues, ..Terms::default() }
    }

    pub fn sources(&self) -> &Sources {
        &self.sources
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// Of the default database.
    pub fn knowledge(&self) -> &Knowledge {
        &self.sources.all[0].agent.knowledge
    }

    pub fn model(&self) -> Option<&Arc<dyn Model>> {
        self.sources.all[0].agent.model.as_ref()
    }

    fn now(&self) -> i64 {
        self.clock.now().timestamp()
    }
}
