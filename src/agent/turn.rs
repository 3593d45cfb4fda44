//! One turn: what it reads, and which part of the agent answers what is asked.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::Instant;

use super::actions::{method, metric, rechart, schedule};
use super::call::{Caller, Meter};
use super::comment::{Commenter, PendingComment};
use super::conversation::Conversation;
use super::plan_cache::PlanCache;
use super::present::Presenter;
use super::{export, planner, report, settled, teaching, template};
use crate::chart::Charts;
use crate::checks;
use crate::database::Reader;
use crate::domain::{Answer, AnswerKind, Ask, Outlook, Progress, Query};
use crate::knowledge::Knowledge;
use crate::metrics::Declined;
use crate::model::Model;
use crate::pipeline::{Pipeline, Rows};
use crate::say;
use crate::store::StoredTurn;

/// The parts of the agent that outlive a turn.
pub struct Agent {
    pub model: Option<Arc<dyn Model>>,
    pub knowledge: Knowledge,
    pub charts: Arc<Charts>,
    pub checks: checks::Settings,
    pub keys: checks::KeyMemory,
    pub plans: PlanCache,
}

/// Where a turn finds the earlier answers that its asker may build on.
#[async_trait::async_trait]
pub trait Archive: Send + Sync {
    /// Loads a turn with all its rows, unless they have expired. The error is a sentence for the asker.
    async fn turn(&self, id: &str) -> Result<StoredTurn, String>;
}

#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub agent: &'a Agent,
    pub conversation: Conversation<'a>,
    pub reader: &'a Reader,
    pub archive: &'a dyn Archive,
    pub progress: &'a Progress,
    pub meter: &'a Meter,
    /// Model calls stop at this time, which leaves some to show rows that were already fetched.
    pub deadline: Instant,
}

/// An answer that can be stored and shown, and the comment that is still to follow it.
#[derive(Default)]
pub struct Draft {
    pub answer: Answer,
    pub comment: Option<PendingComment>,
}

impl From<Answer> for Draft {
    fn from(answer: Answer) -> Self {
        Self { answer, comment: None }
    }
}

impl<'a> Turn<'a> {
    /// The future is boxed because it recurses: a schedule's topic is answered like any question.
    pub fn answer(self, ask: &'a Ask) -> BoxFuture<'a, Draft> {
        let answer = async move {
            match ask {
                Ask::Question(text) if text.trim().is_empty() => self.help().await.into(),
                Ask::Question(text) if export::is_wanted(text) => export::answer(self, text).await,
                Ask::Question(text)
                    if method::is_asked_by(text) && self.conversation.last_with_rows().is_some() =>
                {
                    method::answer(self).into()
                }
                Ask::Question(text) => {
                    if let Some(answer) = teaching::command(self, text).await {
                        return answer.into();
                    }
                    // Beside a file, the same words may be about that.
                    if !self.reader.has_files() {
                        if let Some(query) = self.verified(text).await {
                            return settled::answer(self, query).await.into();
                        } else if let Some(answer) = self.starter(text).boxed().await {
                            return answer.into();
                        }
                    }
                    planner::answer(self, text, &format!("Question: {text}")).await
                }
                Ask::Report(topic) => report::on_topic(self, topic.trim()).await,
                Ask::Sql { .. } | Ask::Metric { .. } | Ask::Forecast { .. } => {
                    match self.written(ask).await {
                        Ok(query) => settled::answer(self, query).await.into(),
                        Err(declined) => metric::refusal(&declined).into(),
                    }
                }
                Ask::Rerun { answer } => match self.archive.turn(answer).await {
                    Ok(StoredTurn { answer, .. }) => {
                        let queries = answer.results.into_iter().map(|result| result.query).collect();
                        self.replay(&answer.kind, queries, false).await.into()
                    }
                    Err(reason) => Answer::failed(reason).into(),
                },
                Ask::Replay { kind, queries, .. } => self.replay(kind, queries.clone(), true).await.into(),
                Ask::Rechart { of, kind } => rechart::answer(self, of, kind).await.into(),
                Ask::Schedule { subject, when } => schedule::answer(self, subject, when).await,
                Ask::Remember { answer } => {
                    let accepted = self.archive.turn(answer).await.and_then(|earlier| {
                        teaching::accept(&earlier.answer).ok_or_else(|| say!("feedback-unclear"))
                    });
                    accepted.unwrap_or_else(Answer::failed).into()
                }
                Ask::Help | Ask::Decide { .. } => self.help().await.into(),
            }
        };
        answer.boxed()
    }

    /// The query for SQL or a request for metrics that a person wrote.
    async fn written(self, ask: &Ask) -> Result<Query, Declined> {
        let outlook =
            if let Ask::Forecast { periods, .. } = ask { Some(Outlook::Ahead(*periods)) } else { None };
        let (query, chart) = match ask.without_forecast() {
            Ask::Sql { sql, chart } => {
                let sql = self.agent.knowledge.expand_metrics(self.reader, sql, self.progress).await?;
                (Query { sql, ..Query::default() }, chart)
            }
            Ask::Metric { request, chart } => (metric::query(self, &request.parse()?).await?, chart),
            _ => return Err(Declined(say!("failure-nothing-to-run"))),
        };
        Ok(Query { chart: chart.clone(), outlook, ..query })
    }

    /// `headline` is the query's template, unless that is yet to arrive.
    pub(super) fn pipeline(self, headline: Option<&str>) -> Pipeline<'a> {
        let Self { reader, progress, agent: Agent { checks: settings, keys, knowledge, .. }, .. } = self;
        let may_show_sums = headline.is_none_or(|it| template::shows_sums(it, false));
        Pipeline { reader, profiles: knowledge, settings, keys, progress, may_show_sums }
    }

    /// Fetches the sums of the whole, if the query's headline shows one.
    pub(super) async fn fetch_sums(self, query: &Query, rows: &mut Rows) {
        if template::shows_sums(&query.template, rows.table.truncated) && !rows.is_wrong() {
            self.pipeline(Some(&query.template)).fetch_sums(&query.sql, rows).await;
        }
    }

    /// Whether a person has approved the turn's queries, which must then run exactly as they were shown.
    pub(super) fn is_approved(self) -> bool {
        self.reader.restriction().is_some_and(|it| it.terms.is_approved)
    }

    pub(super) fn presenter(self) -> Presenter<'a> {
        Presenter { charts: &self.agent.charts, conversation: self.conversation, progress: self.progress }
    }

    pub(super) fn commenter(self) -> Commenter<'a> {
        let caller = self.caller().filter(|_| !self.reader.withholds_values());
        Commenter { caller, conversation: self.conversation }
    }

    pub(super) fn caller(self) -> Option<Caller> {
        Some(Caller { model: self.agent.model.clone()?, meter: self.meter.clone(), deadline: self.deadline })
    }

    /// Runs stored queries again. With `all_or_nothing`, one refused section refuses the whole report.
    async fn replay(self, kind: &AnswerKind, mut queries: Vec<Query>, all_or_nothing: bool) -> Answer {
        for query in &mut queries {
            match metric::renewed(self, std::mem::take(query)).await {
                Ok(renewed) => *query = renewed,
                Err(instead) => return *instead,
            }
        }
        match kind {
            AnswerKind::Sections(title) => report::replay(self, title, queries, all_or_nothing).await,
            AnswerKind::Single if queries.is_empty() => Answer::failed(say!("failure-nothing-to-run")),
            AnswerKind::Single => settled::answer(self, queries.swap_remove(0)).await,
        }
    }
}
