//! An open question. The model sees each round's results and chooses the next queries, within fixed bounds.

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::join_all;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::query::is_ungrounded;
use super::{Action, AttemptError, Next, Planner, Unread, metric, why};
use crate::agent::prompt::{self, RowBudget};
use crate::agent::report::{self, SectionOutcome};
use crate::agent::{Draft, Turn, settled};
use crate::domain::{self, Answer, Event, Progress, Query, SectionState};
use crate::model::ModelError;
use crate::render::text_table::{one_line, shorten};
use crate::say;

const MAX_ROUNDS: u32 = 3;
const QUERIES_AT_ONCE: usize = 4;
const MAX_QUERIES: usize = 10;
const ROWS: RowBudget = RowBudget { cell: 80, all: 2500 };
const MAX_TEXT_LENGTH: usize = 1200;
const MAX_TITLE_LENGTH: usize = 120;

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Explore {
    explore: Vec<Inquiry>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Inquiry {
    sql: String,
    #[serde(default, rename = "in")]
    period: String,
    #[serde(default)]
    title: String,
}

/// What the rounds so far have found.
#[derive(Default)]
pub struct Exploration {
    rounds: u32,
    outcomes: Vec<SectionOutcome>,
}

#[async_trait]
impl Action for Explore {
    const PROMPT: &str = r#"{"explore":[{"sql":"…","in":"","title":"…"},…]} only for an open question that no single query answers ("what is going on with churn?"). Up to 4 queries run at once; you see their rows and choose the next. To have code find what drove a change, write sql as for change, and its period in in."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let (turn, done) = (planner.turn, planner.exploration.outcomes.len());
        planner.sent_back = None;
        if self.explore.is_empty() && done == 0 {
            return Err(ModelError::Malformed("it explores with no query".into()).into());
        }
        let inquiries = self.explore.iter().take(QUERIES_AT_ONCE.min(MAX_QUERIES - done));
        let runs = (done..).zip(inquiries).map(|(position, inquiry)| inquiry.run(turn, position).boxed());
        let outcomes = join_all(runs.collect_vec()).await;
        let told = (done + 1..).zip(&outcomes).map(|(number, outcome)| told(number, outcome)).join("\n\n");
        let is_held = outcomes.iter().any(is_held);
        let exploration = &mut planner.exploration;
        exploration.outcomes.extend(outcomes);
        exploration.rounds += 1;
        let (rounds, queries) = (MAX_ROUNDS - exploration.rounds, MAX_QUERIES - exploration.outcomes.len());
        if self.explore.is_empty() || rounds == 0 || queries == 0 || is_held || turn.reader.withholds_values()
        {
            return Ok(conclude(planner).unwrap_or_default().into());
        }
        // A plan that rests on what was seen must not be cached.
        planner.budget.looks = planner.budget.looks.max(1);
        let advice = format!(
            "If these answer the question, reply {{\"do\":{{\"explore\":[]}}}}, and a summary is written. \
             Otherwise explore what they point to. Rounds left: {rounds}. Queries left: {queries}."
        );
        planner.add_exchange(json!(self), format!("{told}\n\n{advice}"));
        Ok(Next::Again)
    }
}

impl Inquiry {
    async fn run(&self, turn: Turn<'_>, position: usize) -> SectionOutcome {
        let is_sound = !is_ungrounded(&self.title, &turn.conversation.given().with_query(&self.sql, ""));
        let title = Some(one_line(self.title.trim())).filter(|title| is_sound && !title.is_empty());
        let title = title.unwrap_or_else(|| say!("explore-query", number = position + 1));
        let tell = |state| turn.progress.send(Event::Section { position, title: title.clone(), state });
        tell(SectionState::Working);
        let quiet = Turn { progress: &Progress::default(), ..turn };
        let query = match self.period.trim() {
            "" => {
                let sql =
                    turn.agent.knowledge.expand_metrics(turn.reader, self.sql.trim(), quiet.progress).await;
                sql.map(|sql| Query { sql, title: title.clone(), ..Query::default() })
            }
            period => Ok(why::query(turn, &self.sql, period, "", &title)),
        };
        let outcome = match query {
            Ok(query) => settled::run(quiet, query.clone()).await.map_err(|instead| (query.into(), instead)),
            Err(declined) => Err((Box::default(), metric::refusal(&declined).into())),
        };
        tell(if outcome.is_ok() { SectionState::Done } else { SectionState::Failed });
        outcome
    }
}

fn is_held(outcome: &SectionOutcome) -> bool {
    outcome.as_ref().is_err_and(|(_, instead)| instead.approval.is_some())
}

fn told(number: usize, outcome: &SectionOutcome) -> String {
    match outcome {
        Ok(result) => {
            let said = [result.headline.as_str()].into_iter().chain(result.caveats()).join(" ");
            let rows = prompt::rows(&result.table, ROWS);
            format!("Query {number} gave this data: {}\n{rows}", prompt::quoted(&said, MAX_TEXT_LENGTH))
        }
        Err((_, instead)) => {
            format!("Query {number} failed: {}", prompt::quoted(&instead.text, MAX_TEXT_LENGTH))
        }
    }
}

/// The answer from all that was explored, if anything was.
pub fn conclude(planner: &mut Planner<'_>) -> Option<Draft> {
    let outcomes = Some(std::mem::take(&mut planner.exploration.outcomes)).filter(|it| !it.is_empty())?;
    let is_useful =
        |outcome: &SectionOutcome| outcome.as_ref().is_ok_and(|it| !it.is_wrong()) || is_held(outcome);
    let (useful, failed): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(is_useful);
    let title = shorten(&one_line(planner.question), MAX_TITLE_LENGTH);
    if useful.is_empty() {
        return Some(Answer { action: domain::Action::Look, ..report::assemble(title, failed) }.into());
    }
    let mut answer = report::assemble(title, useful);
    if answer.approval.is_none() {
        answer.action = domain::Action::Look;
        answer.notes.extend((!failed.is_empty()).then(|| say!("explore-left-out", count = failed.len())));
    }
    Some(Draft { comment: planner.turn.commenter().conclusion(&answer.results), answer })
}
