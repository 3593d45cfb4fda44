//! One planning call, with the work that can start before it ends.

use tokio::sync::watch;

use super::Turn;
use super::call::Call;
use super::comment::PendingProse;
use super::fetch::Fetched;
use super::plan::{Plan, QueryPlan};
use crate::database::QueryError;
use crate::domain::{QueryResult, StepTimer};
use crate::knowledge::Recall;
use crate::model::ModelError;

/// A query that ran.
pub struct Ran {
    pub plan: QueryPlan,
    pub result: QueryResult,
    /// Whether the whole plan arrived and nothing is wrong with its result.
    pub sound: bool,
    pub comment: Option<PendingProse>,
}

pub enum Setback {
    Query {
        sql: String,
        error: QueryError,
    },
    /// The query ran, and the audit says that its figures are wrong.
    Misleading {
        sql: String,
        fetched: Box<Fetched>,
    },
    Model(ModelError),
}

impl From<ModelError> for Setback {
    fn from(error: ModelError) -> Self {
        Self::Model(error)
    }
}

/// Reads until there is something to act on: a query's SQL, a report's title, or the whole reply.
pub async fn opening(call: &mut Call) -> Result<Plan, ModelError> {
    while call.advance().await? {
        if let Some(plan @ (Plan::Query(_) | Plan::Report { .. })) = so_far(call) {
            return Ok(plan);
        }
    }
    Plan::read(&call.whole()?)
}

pub fn so_far(call: &Call) -> Option<Plan> {
    Plan::read(&call.json().so_far()?).ok()
}

impl Turn<'_> {
    /// Runs the SQL and draws the chart while the rest of the plan arrives. A setback hangs up on
    /// the model, as the rest of its reply is of no use.
    pub(super) async fn finish_query(
        &self,
        opening: QueryPlan,
        mut call: Call,
        planning: StepTimer,
        recall: &Recall,
        question: &str,
        may_comment: bool,
    ) -> Result<Ran, Setback> {
        let sql = opening.sql.trim().to_owned();
        let (arriving, mut arrived) = watch::channel(opening);
        let reading = async move {
            let _planning = planning;
            let outcome = read_rest(&mut call, &arriving).await;
            Ok::<_, Setback>(outcome)
        };
        let working = async {
            let fetched = match self.fetch(&sql, &recall.profiles, Some(question)).await {
                Err(error) => return Err(Setback::Query { sql: sql.clone(), error }),
                Ok(fetched) if fetched.is_wrong() => {
                    return Err(Setback::Misleading { sql: sql.clone(), fetched: Box::new(fetched) });
                }
                Ok(fetched) => fetched,
            };
            let plan = once(&mut arrived, |plan| plan.why.is_some()).await;
            let wants_comment = may_comment && plan.why == Some(true) && !fetched.table.is_blank();
            let comment = wants_comment.then(|| self.start_comment(&plan, &fetched)).flatten();
            let plan = once(&mut arrived, |plan| plan.chart.is_some() && plan.title.is_some()).await;
            let picture = match plan.query() {
                (query, None) => self.picture(&query, &fetched).await,
                (_, Some(error)) => Some(Err(error)),
            };
            Ok((fetched, picture, comment))
        };
        let (read, (mut fetched, picture, comment)) = tokio::try_join!(reading, working)?;

        let plan = arrived.borrow().clone();
        match &read {
            Ok(true) => {}
            Ok(false) => return Err(ModelError::Malformed("it holds two different plans".into()).into()),
            Err(error) => {
                fetched.notes.push(format!("{error} Its query had arrived whole, and these are the rows."))
            }
        }
        let result = self.present(plan.query().0, fetched, picture);
        Ok(Ran { plan, result, sound: read.is_ok(), comment })
    }
}

/// `false` if the finished reply does not hold the SQL that was run.
async fn read_rest(call: &mut Call, arriving: &watch::Sender<QueryPlan>) -> Result<bool, ModelError> {
    let sql = arriving.borrow().sql.clone();
    let publish = |plan: Option<Plan>| match plan {
        Some(Plan::Query(plan)) if plan.sql == sql => {
            arriving.send_replace(plan);
            true
        }
        _ => false,
    };
    while call.advance().await? {
        publish(so_far(call));
    }
    Ok(publish(Some(Plan::read(&call.whole()?)?)))
}

/// The plan once it is `ready`, or as it stands when the reply ends.
async fn once(arrived: &mut watch::Receiver<QueryPlan>, ready: impl Fn(&QueryPlan) -> bool) -> QueryPlan {
    drop(arrived.wait_for(ready).await);
    arrived.borrow().clone()
}
