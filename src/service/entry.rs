//! A turn's entry in the audit log, which is written however the turn ends.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::Service;
use crate::agent::Meter;
use crate::database::{QueryLog, Tag, Trace};
use crate::domain::{Answer, Decision, Event, Progress, Question, Record, StepTime, Usage, locked};
use crate::locale::Language;

pub(super) struct Entry<'a> {
    service: &'a Service,
    pub record: Record,
    pub meter: Meter,
    pub query_log: Arc<QueryLog>,
    /// The record that is already in the log, if the answer was shown before its turn ended.
    pub logged: Option<Record>,
    steps: Arc<Mutex<Vec<StepTime>>>,
    pub trace: Arc<Trace>,
    started: Instant,
    charged_tokens: u64,
    is_open: bool,
}

impl<'a> Entry<'a> {
    pub fn new(service: &'a Service, question: &Question) -> Self {
        let mut record = Record::new(question, service.now());
        if question.asker.is_operator() && record.user.is_empty() {
            record.user = service.operator.clone();
        }
        let (meter, query_log, steps) = Default::default();
        let trace = Trace::new(&question.id);
        Self {
            service,
            record,
            meter,
            query_log,
            logged: None,
            steps,
            trace,
            started: Instant::now(),
            charged_tokens: 0,
            is_open: true,
        }
    }

    pub fn tag(&self) -> Tag {
        Tag { trace: Some(self.trace.clone()), ..Tag::default() }
    }

    /// Times the steps, and passes events on. Unless `is_open`, it passes only the starts and ends of steps.
    pub fn relay(&self, listener: &Progress, is_open: bool) -> Progress {
        let (steps, listener) = (self.steps.clone(), listener.clone());
        Progress::new(move |event| {
            if let Event::Finished(time) = event {
                locked(&steps).push(time);
            }
            if is_open || !event.tells_of_answer() {
                listener.send(event);
            }
        })
    }

    /// Adds the turn's id, and what it has spent so far.
    pub fn stamp(&self, answer: Answer) -> Answer {
        let (steps, statements) = (locked(&self.steps).clone(), self.trace.statements());
        let language = Language::current();
        Answer { id: self.record.turn.clone(), language, usage: self.usage(), steps, statements, ..answer }
    }

    fn usage(&self) -> Usage {
        Usage { scanned_bytes: self.trace.scanned.bytes(), ..self.meter.total() }
    }

    /// Drops the entry unwritten, because the turn is in the log already.
    pub fn discard(&mut self) {
        self.is_open = false;
    }

    /// Charges the budgets for what is new, and returns the record to store.
    pub fn settle(&mut self) -> Record {
        let milliseconds = Some(self.started.elapsed().as_millis() as u64);
        let record = Record {
            milliseconds,
            queries: self.query_log.attempts(),
            usage: self.usage(),
            ..self.record.clone()
        };
        if record.charged {
            let earlier = std::mem::replace(&mut self.charged_tokens, record.tokens());
            self.service.budgets.charge(record.origin, &record.user, record.tokens().saturating_sub(earlier));
        }
        record
    }

    pub fn close(&mut self) -> Record {
        self.is_open = false;
        self.settle()
    }

    /// Logs a refusal that is not kept as history, so that it never reaches the model.
    pub async fn turn_away(&mut self, decision: Decision, why: impl Into<String>) -> anyhow::Result<Answer> {
        self.record.decision = decision;
        let record = self.close();
        self.service.store.save_record(&record, None).await?;
        Ok(Answer { id: record.turn, language: Language::current(), ..Answer::refused(why) })
    }
}

impl Drop for Entry<'_> {
    fn drop(&mut self) {
        let (true, Ok(runtime)) = (self.is_open, tokio::runtime::Handle::try_current()) else { return };
        if self.logged.is_none() {
            self.record.decision = Decision::Stopped;
        }
        let (record, logged, store) = (self.close(), self.logged.take(), self.service.store.clone());
        runtime.spawn(self.service.late_entries.track_future(async move {
            if let Err(error) = store.save_record(&record, logged.as_ref()).await {
                tracing::warn!("the stopped turn {} is missing from the audit log: {error:#}", record.turn);
            }
        }));
    }
}
