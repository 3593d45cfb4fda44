//! Draws an earlier result another way, from its stored rows.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::query::without_invented_title;
use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::{Turn, present, settled};
use crate::chart;
use crate::domain::{self, Answer, ChartChoice, QueryResult, ResultRef};
use crate::say;

#[derive(Deserialize, JsonSchema)]
pub struct Rechart {
    rechart: String,
    /// Counts from 1.
    #[serde(default)]
    section: usize,
}

#[async_trait]
impl Action for Rechart {
    const PROMPT: &str = r#"{"rechart":"pie","section":1} redraws the last result with no new query. section is 1 unless that was a report."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let Some(last) = planner.turn.conversation.last_with_rows() else {
            return Ok(Answer::failed(say!("failure-nothing-to-chart")).into());
        };
        let given = planner.turn.conversation.given();
        let given = last
            .answer
            .results
            .iter()
            .fold(given, |given, it| given.with_query(&it.query.sql, &it.query.title));
        let form = without_invented_title(self.rechart.into(), &given);
        let position = if last.answer.has_sections() { self.section.saturating_sub(1) } else { 0 };
        Ok(answer(
            planner.turn,
            &ResultRef { answer: last.answer.id.clone(), position },
            form.as_str().unwrap_or_default(),
        )
        .await
        .into())
    }
}

pub async fn answer(turn: Turn<'_>, of: &ResultRef, form: &str) -> Answer {
    let action = domain::Action::Rechart;
    match redraw(turn, of, form).await {
        Ok(result) => present::single(action, result),
        Err(held) if held.approval.is_some() => *held,
        Err(why) => Answer { action, ..Answer::failed(say!("failure-chart", why = why.text)) },
    }
}

async fn redraw(turn: Turn<'_>, of: &ResultRef, form: &str) -> Result<QueryResult, Box<Answer>> {
    turn.agent.charts.warm();
    let stored = turn.archive.turn(&of.answer).await.map_err(failed)?;
    let found = stored.answer.results.into_iter().nth(of.position).filter(|result| !result.failed);
    let mut result = found.ok_or_else(|| failed(say!("refusal-no-such-result")))?;
    let earlier = result.chart.take().map(|chart| chart.spec);
    if stored.rows_expired {
        result.query.chart = ChartChoice::None;
        result = settled::run(turn, result.query).await?;
        result.notes.push(say!("note-run-again"));
    }
    if result.is_wrong() || result.table.is_blank() {
        return Err(failed(result.headline));
    }
    let spec = match chart::parse(form).map_err(failed)? {
        ChartChoice::Spec(spec) => chart::complete(&spec, earlier.as_ref(), &result.table),
        ChartChoice::Auto => {
            chart::suggest(&result.table).ok_or_else(|| failed(say!("failure-no-chart-suits")))?
        }
        ChartChoice::None => {
            result.query.chart = ChartChoice::None;
            return Ok(QueryResult { chart_notes: Vec::new(), other_charts: Vec::new(), ..result });
        }
    };
    let drawn = turn.presenter().draw(&spec, &result.table, result.limited, &result.query.title).await;
    present::attach(&mut result, Some(Ok(drawn.map_err(failed)?)));
    result.query.chart = ChartChoice::Spec(spec);
    Ok(result)
}

fn failed(why: impl ToString) -> Box<Answer> {
    Answer::failed(why.to_string()).into()
}
