//! One turn: admit the question, load its history, run the agent, record the answer.

mod approval;
mod people;
mod safety;
mod sources;

use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use tokio::time::{Instant, timeout_at};
use tracing::Instrument;

pub use safety::{Protected, Safety};
pub use sources::{Source, Sources};

use crate::agent::{Archive, Meter, Turn, gate};
use crate::database::{Limits, QueryError, Reader};
use crate::domain::{Answer, Ask, Asker, Clock, Event, Progress, QueryResult, Question, ResultRef, Subject};
use crate::knowledge::{Knowledge, SavedReport};
use crate::model::Model;
use crate::store::{RowsWanted, Store, StoredTurn};

/// Each turn's title restates the question whole, so older turns add little.
const HISTORY_TURNS: u32 = 6;
/// After the model's deadline, time to draw and show rows that were already fetched.
const GRACE: Duration = Duration::from_secs(5);

const NOT_FOUND: &str = "I can't find that answer. Please ask again.";

type Observer = Box<dyn Fn(&Question, &Answer) + Send + Sync>;

pub struct Service {
    sources: Sources,
    store: Store,
    clock: Clock,
    limits: TurnLimits,
    observers: RwLock<Vec<Observer>>,
}

#[derive(Clone, Copy, Debug)]
pub struct TurnLimits {
    pub query: Limits,
    pub time: Duration,
    pub question_characters: usize,
    pub rows_kept: Duration,
}

/// Why something stored cannot be shown, as a sentence for the asker.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

impl Service {
    pub fn new(sources: Sources, store: Store, clock: Clock, limits: TurnLimits) -> Self {
        Self { sources, store, clock, limits, observers: RwLock::default() }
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
            let failed = Answer::failed("I couldn't read my own records, so I can't answer just now.");
            Answer { id: question.id.clone(), ..failed }
        });
        for observer in self.observers.read().unwrap_or_else(PoisonError::into_inner).iter() {
            observer(&question, &answer);
        }
        answer
    }

    async fn answer_once(&self, question: &Question, progress: &Progress) -> anyhow::Result<Answer> {
        let now = self.now();
        if let Some(stored) = self.store.turn(&question.id, RowsWanted::AllAndCharts, now).await?
            && !stored.rows_expired
        {
            return Ok(stored.answer);
        }
        if let Ask::Question(text) | Ask::Report(text) = &question.ask
            && let Some(refusal) = gate::refusal(text, self.limits.question_characters)
        {
            // Not recorded, so that it never reaches the model as history.
            return Ok(Answer { id: question.id.clone(), ..Answer::refused(refusal) });
        }
        let mut history = self.store.recent_turns(&question.conversation, HISTORY_TURNS, now).await?;
        let answer = match self.choose_source(question, &history).await? {
            Ok((source, ask)) => {
                history.retain(|turn| turn.answer.database.as_ref() == Some(&source.name));
                self.run_agent(source, &Question { ask, ..question.clone() }, &history, progress).await
            }
            Err(instead) => Answer { id: question.id.clone(), ..*instead },
        };

        let expires = now + self.limits.rows_kept.as_secs() as i64;
        if let Err(error) = self.store.save_turn(question, &answer, now, expires).await {
            tracing::error!("the turn was not recorded: {error:#}");
            let mut answer = answer;
            answer.notes.push("This answer could not be saved, so a follow-up will not know of it.".into());
            return Ok(answer);
        }
        tracing::info!(status = ?answer.status, model_calls = answer.usage.model_calls, "answered");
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

    async fn run_agent(
        &self,
        source: &Source,
        question: &Question,
        history: &[StoredTurn],
        listener: &Progress,
    ) -> Answer {
        let (meter, steps) = (Meter::default(), Arc::new(Mutex::new(Vec::new())));
        let sign = {
            let (id, name, source_note) = (question.id.clone(), source.name.clone(), source.note.clone());
            move |mut answer: Answer| {
                answer.id = id.clone();
                answer.database = Some(name.clone());
                answer.notes.extend(source_note.clone().filter(|_| !answer.results.is_empty()));
                answer
            }
        };
        let progress = Progress::new({
            let (listener, steps, sign) = (listener.clone(), steps.clone(), sign.clone());
            move |event| match event {
                Event::Draft(draft) => {
                    listener.send(Event::Draft(Arc::new(sign(Arc::unwrap_or_clone(draft)))))
                }
                Event::Finished(time) => {
                    steps.lock().unwrap_or_else(PoisonError::into_inner).push(time);
                    listener.send(event);
                }
                _ => listener.send(event),
            }
        });
        let deadline = Instant::now() + self.limits.time;
        let working = async {
            let reader = self.reader_of(source, &question.asker).await?;
            let archive = &Records { service: self, asker: &question.asker };
            let (agent, reader, progress, meter) = (&source.agent, &reader, &progress, &meter);
            Ok::<_, QueryError>(
                Turn { agent, question, reader, history, archive, progress, meter, deadline }.answer().await,
            )
        };
        let answer = match timeout_at(deadline + GRACE, working.boxed()).await {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => Answer::failed(error.to_string()),
            Err(_) => Answer::failed(format!(
                "That took longer than the {} seconds allowed for one question, so I stopped.",
                self.limits.time.as_secs_f64()
            )),
        };
        let steps = steps.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Answer { usage: meter.total(), steps, ..sign(answer) }
    }

    /// One result of an earlier answer, with all its rows.
    pub async fn stored_result(&self, of: &ResultRef, asker: &Asker) -> Result<QueryResult, Unavailable> {
        let stored = Records { service: self, asker }.turn(&of.answer).await.map_err(Unavailable)?;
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
        self.store.drop_expired_rows(self.now()).await
    }

    /// Reads the default database.
    pub async fn reader(&self, asker: &Asker) -> Result<Reader, QueryError> {
        self.reader_of(&self.sources.all[0], asker).await
    }

    pub async fn reader_of(&self, source: &Source, _asker: &Asker) -> Result<Reader, QueryError> {
        Reader::open(source.database.clone(), self.limits.query, self.clock.now()).await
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

/// The stored turns that one asker may read.
struct Records<'a> {
    service: &'a Service,
    asker: &'a Asker,
}

#[async_trait]
impl Archive for Records<'_> {
    async fn turn(&self, id: &str) -> Result<StoredTurn, String> {
        let stored = self.service.store.turn(id, RowsWanted::AllAndCharts, self.service.now()).await;
        let stored = stored.inspect_err(|error| tracing::error!("turn {id} cannot be read: {error:#}"));
        let in_view = |stored: &StoredTurn| stored.question.asker.origin == self.asker.origin;
        stored.ok().flatten().filter(in_view).ok_or_else(|| NOT_FOUND.into())
    }
}
