//! Forecasts, and whether a figure is usual. The model chooses a series, and code does the rest.

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, AttemptError, Next, Planner, Unread, metric};
use crate::agent::rules::citations;
use crate::agent::template::states_an_outcome;
use crate::agent::{Turn, outlook, present, streaming};
use crate::database::QueryError;
use crate::domain::{self, Answer, AnswerKind, Outlook, Query, name_words};
use crate::metrics::{Declined, Length, Request};
use crate::model::ModelError;

#[derive(Deserialize, JsonSchema)]
pub struct Forecast {
    forecast: String,
    #[serde(rename = "for")]
    period: String,
    #[serde(default)]
    adds_up: bool,
    title: String,
    #[serde(default)]
    note: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Usual {
    usual: String,
    #[serde(rename = "for")]
    period: String,
    #[serde(default)]
    adds_up: bool,
    title: String,
    #[serde(default)]
    note: String,
}

#[async_trait]
impl Action for Forecast {
    const PROMPT: &str = r#"{"forecast":"SERIES","for":"next 6 months","adds_up":true,"title":"Revenue","note":""} for any forecast or "where will we land". Never project in SQL. SERIES is SQL for (period start, figure) over all history, or a defined metric ("revenue; by month"); by day to land this month or quarter. for is in English: this|last|next [N] day|week|month|quarter|year|fiscal year, yesterday, 2026-03 or 2026-Q1. adds_up is true only if periods sum to a total (sales, signups), false for a level or rate (seats, subscribers). title names no period."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        Ok(answer(
            planner,
            &self.forecast,
            &self.title,
            &self.note,
            Outlook::Through(self.period),
            Some(self.adds_up),
        )
        .await?
        .into())
    }
}

#[async_trait]
impl Action for Usual {
    const PROMPT: &str = r#"{"usual":"SERIES","for":"last month","adds_up":true,"title":"Revenue","note":""} for "is that good?" or "is that normal?". SERIES is by day for a figure that adds up, else by that period."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        Ok(answer(
            planner,
            &self.usual,
            &self.title,
            &self.note,
            Outlook::Usual(self.period),
            Some(self.adds_up),
        )
        .await?
        .into())
    }
}

/// `series` is SQL, or a request for a metric.
pub(super) async fn answer(
    planner: &mut Planner<'_>,
    series: &str,
    title: &str,
    note: &str,
    outlook: Outlook,
    adds_up: Option<bool>,
) -> Result<Answer, AttemptError> {
    let (turn, question) = (planner.turn, planner.question);
    planner.sent_back = None;
    let (action, words) = match &outlook {
        Outlook::Through(words) => ("forecast", words.as_str()),
        Outlook::Usual(words) => ("usual", words.as_str()),
        Outlook::Ahead(_) | Outlook::Watch => ("alert", ""),
    };
    let period = turn
        .agent
        .knowledge
        .calendar()
        .period(words, turn.conversation.today)
        .map_err(|it| ModelError::Malformed(it.0))?;
    // The transcript shows a failed query as the sql action, so the model is told which one it chose.
    let mend = |why: String| AttemptError::Query {
        sql: series.to_owned(),
        error: QueryError::Invalid(format!("{why} (Action: {action})")),
    };
    let given = turn.conversation.given().with_query(series, words);
    let title =
        if given.invents_a_figure(title) || states_an_outcome(title, &given) { question } else { title };
    let said = note.split('|').next().unwrap_or_default().trim();
    let (assumption, cited_rules) =
        citations(&said.split("; ").filter(|it| !given.invents_a_figure(it)).join("; "));

    let mut why_not = String::new();
    for query in queries(turn, series, title, &outlook, period.length).await.map_err(|it| mend(it.0))? {
        let (assumption, cited_rules, outlook) =
            (assumption.clone(), cited_rules.clone(), Some(outlook.clone()));
        let mut query = Query { assumption, cited_rules, outlook, adds_up, ..query };
        // The question's own period is not the series', so the checks are given the title.
        let outcome = turn.pipeline(Some("")).run(&query.sql, Some(title)).await;
        let mut rows = match streaming::sound(series, outcome) {
            Ok(Some(rows)) => *rows,
            Ok(None) => return Ok(Answer::held(AnswerKind::Single, vec![query])),
            Err(AttemptError::Query { error: QueryError::Invalid(why), .. }) => return Err(mend(why)),
            Err(error) => return Err(error),
        };
        turn.note_rules(&mut query, &mut rows).await;
        if query.metric.is_none() && !series.contains("metric(") {
            let columns = rows.table.columns.iter().map(|column| column.name.as_str()).collect_vec();
            let departure = metric::departure(turn, series, &columns).await;
            rows.notes.extend(departure);
        }
        match outlook::present(turn, query, rows).await {
            Ok(result) => return Ok(present::single(domain::Action::Query, result)),
            Err(why) => why_not = why,
        }
    }
    Err(mend(why_not))
}

/// The queries to try. Only its rows tell whether a metric's days add up to a period.
async fn queries(
    turn: Turn<'_>,
    series: &str,
    title: &str,
    outlook: &Outlook,
    length: Option<Length>,
) -> Result<Vec<Query>, Declined> {
    let words = name_words(&series.split(';').next().unwrap_or_default().to_lowercase());
    if words.iter().any(|word| word == "select") && words.len() > 2 {
        let sql = turn.agent.knowledge.expand_metrics(turn.reader, series.trim(), turn.progress).await?;
        return Ok(vec![Query { sql, title: title.to_owned(), ..Query::default() }]);
    }
    // A series needs all of its history, whatever period was asked about.
    let Request { metrics, by, conditions, .. } = series.parse()?;
    let request = Request { metrics, conditions, title: title.replace(';', ","), ..Request::default() };
    let units = match (outlook, length) {
        (Outlook::Usual(_), Some(length)) if by.len() <= 1 => {
            vec![vec!["day".into()], vec![length.unit.words()]]
        }
        (Outlook::Watch, _) if by.is_empty() => vec![vec!["day".into()]],
        _ if by.is_empty() => vec![vec!["month".into()]],
        _ => vec![by],
    };
    let (mut queries, mut declined) = (Vec::new(), None);
    for by in units.into_iter().dedup().collect_vec() {
        match metric::query(turn, &Request { by, ..request.clone() }).await {
            Ok(query) => queries.push(query),
            Err(why) => declined = Some(why),
        }
    }
    declined.filter(|_| queries.is_empty()).map_or(Ok(queries), Err)
}
