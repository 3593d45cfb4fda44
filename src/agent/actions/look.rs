//! A few bounded probes, for a model that needs to see the data before it can plan.

use std::time::Duration;

use async_trait::async_trait;
use futures::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::Turn;
use crate::agent::prompt::{self, RowBudget};
use crate::domain::{Answer, Step};
use crate::say;

const MAX_PROBES: usize = 4;
const MAX_TABLES: usize = 12;
const PROBE_ROWS: usize = 40;
const PROBE_TEXT: RowBudget = RowBudget { cell: 1000, all: 12_000 };
const PROBE_TIME: Duration = Duration::from_secs(5);

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Look {
    look: Vec<String>,
    #[serde(default)]
    tables: Vec<String>,
}

#[async_trait]
impl Action for Look {
    const PROMPT: &str = r#"{"look":["SELECT …"],"tables":["name"]} when the query depends on something that you are not shown: how a sheet is laid out, how values are written, which rows a name matches, which of two join paths is meant, or the definition of another table. At most 4 probes of 40 rows. You then reply again."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        if !planner.budget.take_look() {
            return Ok(Answer::failed(say!("failure-looked")).into());
        }
        let Turn { reader, agent, progress, .. } = planner.turn;
        let mut step = progress.start(Step::Look);
        let probes = self.look.iter().take(MAX_PROBES).map(|sql| reader.look(sql, PROBE_ROWS, PROBE_TIME));
        let outcomes = join_all(probes).await;
        step.set_completed(outcomes.is_empty() || outcomes.iter().any(Result::is_ok));
        let told = (1..).zip(outcomes).map(|(number, outcome)| match outcome {
            Ok(table) if reader.withholds_values() => {
                let found = if table.is_blank() { "nothing" } else { "rows, which you may not see" };
                format!("Probe {number} returned {found}.")
            }
            Ok(table) => format!("Probe {number} returned this data:\n{}", prompt::rows(&table, PROBE_TEXT)),
            Err(error) => format!("Probe {number} failed: {error}"),
        });
        let mut seen: Vec<String> = told.collect();
        if !self.tables.is_empty() {
            seen.push(
                agent.knowledge.describe(reader, &self.tables[..self.tables.len().min(MAX_TABLES)]).await,
            );
        }
        seen.push("Now answer the question. Figures must still come from your SQL.".into());
        planner.add_exchange(json!(self), seen.join("\n\n"));
        Ok(Next::Again)
    }
}
