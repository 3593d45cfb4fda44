//! Why a figure changed. The model says which figure and when, and code does all the rest.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::query::is_ungrounded;
use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::rules::citations;
use crate::agent::{Turn, planner, present, settled};
use crate::domain::{self, Change, Query};

pub use crate::agent::investigation::contributors;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Why {
    change: String,
    #[serde(rename = "in")]
    period: String,
    #[serde(default)]
    vs: String,
    #[serde(default)]
    title: String,
    #[serde(default)]
    note: String,
}

#[async_trait]
impl Action for Why {
    const PROMPT: &str = r#"{"change":"SELECT created_at,SUM(total) revenue FROM … GROUP BY 1","in":"last month","vs":"previous","title":"Revenue","note":""} for why a figure changed, or what drove it. Code searches every dimension, so name none. change is a defined metric ("revenue; where …"), or SQL for a bare date or timestamp and then one sum, count, average or ratio of them, with only the joins and filters that the figure needs and no date filter. It is computed over each whole period, so for a level such as a balance keep only each period's last date. in: last week, this month, 2026-03, 2026-Q1 or 2026-03-02..2026-03-08; if the asker names none, the last whole month. vs: previous, last year or a period. title: the figure, with no period."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let turn = planner.turn;
        planner.sent_back = None;
        let mut query = query(turn, &self.change, &self.period, &self.vs, &self.title);
        (query.assumption, query.cited_rules) = citations(&self.note);
        if turn.conversation.given().with_query(&self.change, "").invents_a_figure(&query.assumption) {
            query.assumption.clear();
        }
        let outcome = settled::run(turn, query).await;
        let complaint = match &outcome {
            Ok(result) if result.is_wrong() && result.query.metric.is_none() => {
                Some(planner::evidence(&result.findings, turn.reader.withholds_values()))
            }
            Err(instead) if instead.approval.is_none() => Some(instead.text.clone()),
            _ => None,
        };
        if let Some(complaint) = complaint.filter(|_| planner.budget.take_look()) {
            planner.add_exchange(
                json!(self),
                format!("{complaint}\nReply again, with a mended change if you can."),
            );
            return Ok(Next::Again);
        }
        Ok(outcome
            .map_or_else(|instead| *instead, |result| present::single(domain::Action::Query, result))
            .into())
    }
}

/// The query that [`settled::run`] investigates.
pub(super) fn query(turn: Turn<'_>, figure: &str, period: &str, versus: &str, title: &str) -> Query {
    let is_sound = !is_ungrounded(title, &turn.conversation.given().with_query(figure, ""));
    let subject = if is_sound { title.trim() } else { "" }.to_owned();
    let change =
        Change { figure: figure.trim().into(), period: period.into(), versus: versus.into(), subject };
    Query { title: change.subject.clone(), change: Some(change), ..Query::default() }
}
