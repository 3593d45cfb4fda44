//! Runs a plan's SQL, and draws its chart, while the rest of the model's reply is still arriving.

use itertools::Itertools;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::actions::{Plan, QueryPlan, metric};
use super::call::Call;
use super::planner::{AttemptError, Next, Planner};
use super::{Draft, present};
use crate::database::QueryError;
use crate::domain::{Action, Answer, AnswerKind, Query, StepTimer};
use crate::model::ModelError;
use crate::pipeline::{Outcome, Rows};

/// A reply that has not ended, and the step that lasts until it does.
pub struct Unread {
    pub call: Call,
    pub step: StepTimer,
}

/// A plan whose SQL has arrived, and whose other fields may still be on their way.
pub struct StreamingPlan {
    pub sql: String,
    /// The rows that the checks disputed, and the model's reason for keeping them.
    pub kept: Option<(Box<Rows>, String)>,
    plan: watch::Receiver<QueryPlan>,
    /// This task reads the rest of the reply. It returns `false` if the SQL changed on the way.
    reading: AbortOnDropHandle<Result<bool, ModelError>>,
    step: Option<StepTimer>,
}

impl StreamingPlan {
    pub fn new(opening: QueryPlan, unread: Option<Unread>) -> Self {
        let sql = opening.sql.trim().to_owned();
        let (sender, plan) = watch::channel(opening);
        let (call, step) = unread.map(|Unread { call, step }| (call, step)).unzip();
        Self {
            sql,
            kept: None,
            plan,
            reading: AbortOnDropHandle::new(tokio::spawn(read_rest(call, sender))),
            step,
        }
    }

    /// Runs the query and presents its rows. If it needs repair, the plan is left in `planner.sent_back`.
    pub async fn answer(mut self, planner: &mut Planner<'_>) -> Result<Next, AttemptError> {
        let (turn, question) = (planner.turn, planner.question);
        let expanded = turn.agent.knowledge.expand_metrics(turn.reader, &self.sql, turn.progress).await;
        let builds_on_metrics = expanded.as_ref() != Ok(&self.sql);
        let written = self.sql.clone();
        self.sql = expanded.map_err(|declined| AttemptError::Query {
            sql: self.sql.clone(),
            error: QueryError::Invalid(declined.to_string()),
        })?;
        let sql = self.sql.clone();
        let (mut arrived, mut watched, step) = (self.plan.clone(), self.plan.clone(), self.step.take());
        let (mut kept, reason) = self.kept.take().unzip();
        let disputed = kept.iter().flat_map(|rows| &rows.findings).filter(|finding| finding.is_wrong());
        let accepted = disputed.map(|finding| finding.kind).unique().collect_vec();
        kept.iter_mut().for_each(|rows| rows.accept(&accepted));
        let settle = |plan| {
            QueryPlan { sql: sql.clone(), ..plan }
                .without_invented_amounts(turn.conversation.given(), question)
        };
        let is_section = planner.is_section;

        let timing = async move {
            let _step = step;
            once(&mut watched, |_| false).await;
            Ok(())
        };
        let working = async {
            let rows = match kept {
                Some(rows) => Some(rows),
                None => {
                    // The headline is whole once the field after it has begun.
                    let plan = arrived.borrow().clone();
                    let headline = plan.say.filter(|_| plan.note.is_some());
                    sound(&sql, turn.pipeline(headline.as_deref()).run(&sql, Some(question)).await)?
                }
            };
            let Some(mut rows) = rows else { return Ok(None) };
            let plan = once(&mut arrived, |plan| plan.why.is_some()).await;
            let comment = (plan.why == Some(true) && !is_section && reason.is_none()).then(|| {
                // The title and template may not have arrived, and the same rows must give the same prompt.
                let bare = Query { sql: sql.clone(), ..Query::default() };
                turn.commenter().comment(&[turn.presenter().present(bare, Rows::clone(&rows), None)])
            });
            // A chart of money waits for the headline, which may name the currency.
            let needs_headline = rows.table.lacks_a_currency();
            let is_ready = |plan: &QueryPlan| {
                plan.chart.is_some() && plan.title.is_some() && (plan.say.is_some() || !needs_headline)
            };
            let plan = once(&mut arrived, is_ready).await;
            let picture = match settle(plan).query() {
                (query, None) => turn.presenter().picture(&query, &mut rows).await,
                (_, Some(error)) => Some(Err(error)),
            };
            Ok(Some((*rows, picture, comment.flatten())))
        };
        let ran = match tokio::try_join!(timing, working) {
            Ok(((), ran)) => ran,
            Err(error) => {
                planner.sent_back = Some(self);
                return Err(error);
            }
        };

        let read = self.reading.await.unwrap_or_else(|error| Err(ModelError::Cut(error.to_string())));
        if read == Ok(false) {
            return Err(ModelError::Malformed("it holds two different plans".into()).into());
        }
        if let Some(error) = read.clone().err().filter(ModelError::voids_reply) {
            return Err(error.into());
        }
        let plan = arrived.borrow().clone().with_whole_note(reason.as_deref());
        let (plan, has_looked) = (settle(plan), planner.budget.looks > 0);
        let mut query = Query { accepted, ..plan.query().0 };
        let draft = match ran {
            None => Answer::held(AnswerKind::Single, vec![query]).into(),
            Some((mut rows, mut picture, comment)) => {
                if turn.presenter().apply_hints(&query, &mut rows) && matches!(picture, Some(Ok(_))) {
                    picture = turn.presenter().picture(&query, &mut rows).await;
                }
                turn.note_rules(&mut query, &mut rows).await;
                turn.fetch_sums(&query, &mut rows).await;
                if !builds_on_metrics {
                    let columns = rows.table.columns.iter().map(|column| column.name.as_str()).collect_vec();
                    let departure = metric::departure(turn, &sql, &columns).await;
                    rows.notes.extend(departure);
                }
                let cut = read.as_ref().err();
                rows.notes.extend(
                    cut.map(|error| format!("{error} Its query had arrived whole, and these are the rows.")),
                );
                let action = if has_looked { Action::Look } else { Action::Query };
                Draft {
                    answer: present::single(action, turn.presenter().present(query, rows, picture)),
                    comment,
                }
            }
        };
        // Any metric in it is compiled afresh when it is replayed.
        let plan = QueryPlan { sql: written, ..plan };
        Ok(Next::Done(Box::new((draft, (read.is_ok() && reason.is_none() && !has_looked).then_some(plan)))))
    }
}

/// Returns rows in which the checks find nothing wrong, or `None` if the query is held. An error carries
/// `sql`, which is what the model must mend.
pub fn sound(sql: &str, outcome: Result<Outcome, QueryError>) -> Result<Option<Box<Rows>>, AttemptError> {
    let sql = sql.to_owned();
    match outcome {
        Ok(Outcome::Rows(rows)) if rows.is_wrong() => Err(AttemptError::Disputed { sql, rows }),
        Ok(Outcome::Rows(rows)) => Ok(Some(rows)),
        Ok(Outcome::Held) => Ok(None),
        Ok(Outcome::Refused(refusal)) => Err(AttemptError::Query { sql, error: refusal.into() }),
        Err(error) => Err(AttemptError::Query { sql, error }),
    }
}

pub fn so_far(call: &Call) -> Option<Plan> {
    Plan::read(&call.json().so_far()?).ok()
}

async fn read_rest(call: Option<Call>, sender: watch::Sender<QueryPlan>) -> Result<bool, ModelError> {
    let Some(mut call) = call else { return Ok(true) };
    let sql = sender.borrow().sql.clone();
    let publish = |plan: Option<Plan>| {
        let same = plan.and_then(Plan::into_query).filter(|plan| plan.sql == sql);
        same.map(|plan| sender.send_replace(plan)).is_some()
    };
    while call.advance().await? {
        publish(so_far(&call));
    }
    Ok(publish(Some(Plan::read(&call.whole()?)?)))
}

/// The plan once it is `ready`, or as it stands when the reply ends.
async fn once(arrived: &mut watch::Receiver<QueryPlan>, ready: impl Fn(&QueryPlan) -> bool) -> QueryPlan {
    drop(arrived.wait_for(ready).await);
    arrived.borrow().clone()
}
