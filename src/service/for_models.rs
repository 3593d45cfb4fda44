//! For front ends whose reader is a model. It is given only what a provider may be sent.

use std::ops::ControlFlow;
use std::sync::Arc;

use futures::FutureExt;
use itertools::Itertools;

use super::entry::Entry;
use super::{Service, Source, Unavailable};
use crate::database::QueryError;
use crate::domain::{
    Action, Answer, Ask, Decision, Finding, Form, Progress, Query, QueryResult, Question, Status,
};
use crate::metrics::Metrics;
use crate::render::json::word;
use crate::render::prose;
use crate::say;

const WITHHELD: &str = "Tally's policy keeps this data's values from models, so the rows, the headline and the \
                        chart are left out. The user can see them by asking Tally directly.";

/// What an asker may know of one database.
pub struct Description {
    pub database: String,
    pub other_databases: Vec<String>,
    pub dialect: &'static str,
    /// The date, the time zone and the calendar, in sentences.
    pub today: String,
    /// Those that fit the question come first.
    pub tables: Vec<String>,
    pub metrics: Arc<Metrics>,
    /// What every prompt is told: the tables, the digest and the corpus.
    pub general: String,
    /// What was recalled for the question alone.
    pub recalled: String,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Everything,
    /// This reads no table.
    Metrics,
}

impl Service {
    /// Describes the database that `asked` is about. Like a turn, it is budgeted and logged.
    pub async fn describe_data(
        &self,
        asked: Question,
        topic: Topic,
        progress: &Progress,
    ) -> Result<Description, Unavailable> {
        let mut entry = Entry::new(self, &asked);
        entry.record.form = Form::Action;
        entry.record.question = match (topic, entry.record.question.as_str()) {
            (Topic::Metrics, _) => "List the metrics".into(),
            (Topic::Everything, "") => "Describe the data".into(),
            (Topic::Everything, question) => format!("Describe the data: {question}"),
        };
        let working = async {
            if let ControlFlow::Break(instead) = self.admit(&asked, &mut entry).await? {
                return Ok(Err(Box::new(instead)));
            }
            let described = self.describe_admitted(&asked, topic, &mut entry, progress).await;
            entry.record.decision = match described.as_ref().map_err(|instead| instead.status) {
                Ok(_) => Decision::Answered,
                Err(Status::Clarify) => Decision::Clarify,
                Err(Status::Refused) => Decision::Refused,
                Err(_) => Decision::Failed,
            };
            self.store.save_record(&entry.close(), None).await?;
            anyhow::Ok(described)
        };
        let described = working.boxed().await.unwrap_or_else(|error| {
            tracing::error!("turn {} failed: {error:#}", asked.id);
            Err(Answer::failed(say!("failure-no-records")).into())
        });
        self.tell_observers(&asked, described.as_ref().err().unwrap_or(&Box::default()));
        described.map_err(|instead| Unavailable(prose::whole(&instead)))
    }

    async fn describe_admitted(
        &self,
        asked: &Question,
        topic: Topic,
        entry: &mut Entry<'_>,
        progress: &Progress,
    ) -> Result<Description, Box<Answer>> {
        let (source, ask) = self.sources.choose(asked, &[])?;
        entry.record.database = Some(source.name.clone());
        entry.record.roles = source.policy.grant_of(&asked.asker).map(|it| it.names).unwrap_or_default();
        let question = Question { ask, ..asked.clone() };
        let reading = self.read_description(&source, &question, topic, entry, progress);
        let read = tokio::time::timeout(self.limits.time, reading).await;
        read.unwrap_or(Err(QueryError::TimedOut(self.limits.time))).map_err(|error| {
            let status =
                if matches!(error, QueryError::Refused(_)) { Status::Refused } else { Status::Failed };
            Answer::message(status, error.for_asker()).into()
        })
    }

    async fn read_description(
        &self,
        source: &Source,
        question: &Question,
        topic: Topic,
        entry: &Entry<'_>,
        progress: &Progress,
    ) -> Result<Description, QueryError> {
        if let Err(why) = self.check_once(source).await? {
            tracing::error!("{why}");
            return Err(QueryError::NeedsSetup(say!("refusal-not-safe")));
        }
        let audience = self.audience(source, &question.asker).await?.tagged(entry.tag());
        let reader = audience.reader(source, self.terms(source, &question.asker), entry.query_log.clone());
        let knowledge = &source.agent.knowledge;
        let recall = match (&question.ask, topic) {
            (Ask::Question(text), Topic::Everything) => knowledge.recall(&reader, text, &[], progress).await,
            _ => Default::default(),
        };
        let names = reader.catalog().tables().iter().map(|table| &table.sql_name);
        let others =
            self.sources.all().iter().filter(|other| {
                other.name != source.name && other.policy.grant_of(&question.asker).is_some()
            });
        Ok(Description {
            database: source.name.clone(),
            other_databases: others.map(|other| other.name.clone()).collect(),
            dialect: reader.dialect().name(),
            today: recall.today(reader.now()),
            tables: recall.tables.iter().chain(names).unique().cloned().collect(),
            metrics: knowledge.metrics(&reader).await,
            // That guide tells Tally's own model how to word its reply.
            general: recall.prefix.replace(&Metrics::guide(), ""),
            recalled: recall.recalled,
            notes: recall.notes.into_iter().chain(source.note.clone()).collect(),
        })
    }

    /// Charges and logs a call that was too malformed to become a turn.
    pub async fn turn_away(&self, asked: &Question) {
        let mut entry = Entry::new(self, asked);
        entry.record.form = Form::Action;
        // Its text is no question, and would go uncharged if it were refused as one.
        let bare = Question { ask: Ask::Help, ..asked.clone() };
        let logging = async {
            if self.admit(&bare, &mut entry).await?.is_continue() {
                entry.turn_away(Decision::Refused, "").await?;
            }
            anyhow::Ok(())
        };
        if let Err(error) = logging.boxed().await {
            tracing::warn!("the refused call {} is missing from the audit log: {error:#}", asked.id);
        }
    }

    pub fn has_several_databases(&self) -> bool {
        self.sources.all().len() > 1
    }

    /// `answer`, without its values if its reader is a model and they may not go to one.
    pub(super) fn fit_for_reader(&self, asked: &Question, answer: Answer) -> Answer {
        if !asked.asker.origin.capabilities().is_read_by_model {
            return answer;
        }
        let source = answer.database.as_ref().and_then(|name| self.sources.named(name));
        let is_withheld = answer.is_withheld || source.is_some_and(|it| !it.policy.settings.send_values);
        // A chart that cannot be drawn may say which value is the cause.
        match is_withheld && (!answer.results.is_empty() || answer.action == Action::Rechart) {
            true => without_values(answer),
            false => Answer { is_withheld: false, ..answer },
        }
    }
}

/// Names what stays, so that a new field is left out until someone decides otherwise.
fn without_values(answer: Answer) -> Answer {
    let Answer { id, status, action, database, kind, results, usage, language, .. } = answer;
    let results = results.into_iter().map(|QueryResult { query, failed, table, findings, .. }| {
        let Query { sql, title, verified, metric, change, .. } = query;
        // The SQL that accounts for a change names the values that were found.
        let (sql, title) = change.map_or((sql, title), |change| (change.figure, change.subject));
        let findings = findings.into_iter().map(|it| {
            let message = format!("A check found a problem of the kind {}.", word(it.kind));
            Finding::new(it.kind, it.severity(), it.basis(), message, "")
        });
        let headline = match () {
            () if failed => "The query failed.",
            () if table.is_blank() => "The query returned nothing.",
            () => "The query returned rows.",
        };
        QueryResult {
            query: Query { sql, title, verified, metric, ..Query::default() },
            headline: headline.into(),
            failed,
            findings: findings.collect(),
            ..QueryResult::default()
        }
    });
    let (text, results, is_withheld) = (WITHHELD.into(), results.collect(), true);
    Answer {
        id,
        status,
        action,
        database,
        kind,
        text,
        results,
        usage,
        language,
        is_withheld,
        ..Answer::default()
    }
}
