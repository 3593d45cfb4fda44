//! Sets up an alert. Its query runs once now, so that a faulty one is repaired at once.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::schedule::{TIMELESS, goes_stale, needs_posting, not_set_up};
use super::{Action, AttemptError, Next, Planner, Unread, outlook};
use crate::agent::{present, streaming};
use crate::database::QueryError;
use crate::domain::{
    self, Answer, AnswerKind, ChartChoice, Outlook, Query, Repeat, ScheduledQuery, Table, Threshold,
};
use crate::model::ModelError;

#[derive(Deserialize, JsonSchema)]
pub struct Alert {
    alert: String,
    title: String,
    when: String,
    check: String,
}

#[async_trait]
impl Action for Alert {
    const PROMPT: &str = r#"{"alert":"SELECT …","title":"Refunds today","when":">500","check":"every hour"} for "tell me when". The SQL returns the figure to watch as its last column, never NULL, after any label columns; code compares it. Test "below" on the last whole period, once a day. For "if anything looks unusual", when is "unusual" and alert is a SERIES by day over the last year (by hour if checked hourly), of the main figure unless one is named."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let (turn, asked, sql) = (planner.turn, planner.question, self.alert);
        planner.sent_back = None;
        if let Err(instead) = needs_posting(turn) {
            return Ok((*instead).into());
        }
        let threshold = Threshold::try_from(self.when).map_err(ModelError::Malformed)?;
        let is_unusual = threshold == Threshold::Unusual;
        let query =
            Query { sql: sql.clone(), title: self.title, chart: ChartChoice::None, ..Query::default() };
        if goes_stale(asked, &query, &Table::default()) {
            return Err(AttemptError::Query { sql, error: QueryError::Invalid(TIMELESS.into()) });
        }
        let answer = if is_unusual {
            outlook::answer(planner, &sql, &query.title, "", Outlook::Watch, None).await?
        } else {
            let outcome = turn.pipeline(Some("")).run(&sql, Some(asked)).await;
            match streaming::sound(&sql, outcome)? {
                Some(rows) => present::single(
                    domain::Action::Query,
                    turn.presenter().present(query.clone(), *rows, None),
                ),
                None => Answer::held(AnswerKind::Single, vec![query.clone()]),
            }
        };
        let Some(result) = answer.results.first() else { return Ok(not_set_up(answer).into()) };
        let query = if is_unusual { result.query.clone() } else { query };
        let routine =
            ScheduledQuery { queries: vec![query], threshold: Some(threshold), ..ScheduledQuery::default() };
        Ok(Answer { repeat: Some(Repeat { when: self.check, routine }), ..answer }.into())
    }
}
