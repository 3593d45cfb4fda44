//! Runs a query that needs no planning. Findings are reported, and nothing is rewritten.

use futures::FutureExt;
use futures::future::BoxFuture;

use super::{Turn, investigation, outlook, present};
use crate::domain::{Action, Answer, AnswerKind, ChartChoice, Query, QueryResult};
use crate::pipeline::Outcome;

pub async fn answer(turn: Turn<'_>, query: Query) -> Answer {
    run(turn, query).await.map_or_else(|instead| *instead, |result| present::single(Action::Query, result))
}

/// Runs `query`. The error is the answer to give instead: that it is held, was refused or failed.
pub fn run(turn: Turn<'_>, query: Query) -> BoxFuture<'_, Result<QueryResult, Box<Answer>>> {
    match query.change.clone().filter(|_| !turn.is_approved()) {
        Some(change) => investigation::run(turn, query, change).boxed(),
        None => run_as_written(turn, query).boxed(),
    }
}

async fn run_as_written(turn: Turn<'_>, mut query: Query) -> Result<QueryResult, Box<Answer>> {
    if query.chart != ChartChoice::None {
        turn.agent.charts.warm();
    }
    let question = Some(query.title.as_str()).filter(|title| !title.is_empty());
    let mut rows = match turn.pipeline(Some(&query.template)).run(&query.sql, question).await {
        Ok(Outcome::Rows(rows)) => *rows,
        Ok(Outcome::Held) => return Err(Answer::held(AnswerKind::Single, vec![query]).into()),
        Ok(Outcome::Refused(refusal)) => return Err(present::query_failure(&refusal.into()).into()),
        Err(error) => return Err(present::query_failure(&error).into()),
    };
    rows.accept(&query.accepted);
    rows.findings.retain(|finding| !(query.is_vouched_for() && finding.is_suspected()));
    turn.note_rules(&mut query, &mut rows).await;
    if query.outlook.is_some() {
        let failed = |why| Answer { action: Action::Query, ..Answer::failed(why) }.into();
        return outlook::present(turn, query, rows).await.map_err(failed);
    }
    turn.fetch_sums(&query, &mut rows).await;
    let picture = turn.presenter().picture(&query, &mut rows).await;
    Ok(turn.presenter().present(query, rows, picture))
}
