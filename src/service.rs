//! One turn: admit the question, load its history, run the agent, record the answer.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use futures::FutureExt;
use tokio::time::{Instant, timeout_at};
use tracing::Instrument;

use crate::agent::{Agent, Archive, Meter, Turn, gate};
use crate::database::{Database, Limits, QueryError, Reader};
use crate::domain::{Answer, Ask, Asker, Clock, Event, Progress, QueryResult, Question, ResultRef};
use crate::knowledge::{Knowledge, SavedReport};
use crate::model::Model;
use crate::store::{RowsWanted, Store, StoredTurn};

/// Each turn's title restates the question whole, so older turns add little.
const HISTORY_TURNS: u32 = 6;
/// After the model's deadline, time to draw and show rows that were already fetched.
const GRACE: Duration = Duration::from_secs(5);

pub struct Service {
    pub(crate) agent: Agent,
    pub(crate) database: Arc<dyn Database>,
    pub(crate) store: Store,
    pub(crate) clock: Clock,
    pub(crate) limits: TurnLimits,
    /// Said under every answer that has rows.
    pub(crate) source_note: Option<String>,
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
    /// Dropping the future cancels the model call and the query.
    pub async fn turn(&self, question: Question, progress: &Progress) -> Answer {
        let span = tracing::info_span!("turn", id = %question.id, origin = question.asker.origin.name());
        let outcome = self.answer_once(&question, progress).instrument(span).boxed().await;
        outcome.unwrap_or_else(|error| {
            tracing::error!("turn {} failed: {error:#}", question.id);
            Answer {
                id: question.id,
                ..Answer::failed("I couldn't read my own records, so I can't answer just now.")
            }
        })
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
        let history = self.store.recent_turns(&question.conversation, HISTORY_TURNS, now).await?;
        let answer = self.run_agent(question, &history, progress).await;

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

    async fn run_agent(&self, question: &Question, history: &[StoredTurn], listener: &Progress) -> Answer {
        let (meter, steps) = (Meter::default(), Arc::new(Mutex::new(Vec::new())));
        let sign = {
            let (id, source_note) = (question.id.clone(), self.source_note.clone());
            move |mut answer: Answer| {
                answer.id = id.clone();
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
            let reader = self.reader(&question.asker).await?;
            let archive = &Records { service: self, asker: &question.asker };
            let (agent, reader, progress, meter) = (&self.agent, &reader, &progress, &meter);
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
        self.agent.knowledge.reports().await
    }

    /// Deletes what has been kept long enough.
    pub async fn tidy(&self) -> anyhow::Result<()> {
        self.store.drop_expired_rows(self.now()).await
    }

    pub async fn reader(&self, _asker: &Asker) -> Result<Reader, QueryError> {
        Reader::open(self.database.clone(), self.limits.query, self.clock.now()).await
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn knowledge(&self) -> &Knowledge {
        &self.agent.knowledge
    }

    pub fn model(&self) -> Option<&Arc<dyn Model>> {
        self.agent.model.as_ref()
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
        stored
            .ok()
            .flatten()
            .filter(in_view)
            .ok_or_else(|| "I can't find that answer. Please ask again.".into())
    }
}
