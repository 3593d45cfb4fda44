//! Answers why a figure changed: one result, with what accounts for it, what was ruled out, and a waterfall.

mod account;
mod checked;
mod parts;
mod request;
mod wording;

use std::sync::Arc;

use chrono::NaiveDate;
use futures::FutureExt;
use itertools::Itertools;
use serde_json::json;

use self::account::Account;
use self::parts::Parts;
use super::actions::metric::period_words;
use super::{Turn, present, settled};
use crate::domain::heading::in_words;
use crate::domain::meaning::{LEVEL_WORDS, has};
use crate::domain::{Answer, Change, ChartChoice, Progress, Query, QueryResult, Step, Sum, Table};
use crate::investigate::{self, Days, EARLIER, Figure, Grouping, LATER, Survey, Window, Windows};
use crate::metrics::Declined;
use crate::{locale, say};

/// `query` has no SQL of its own that counts, as `change` is worked out afresh.
pub async fn run(turn: Turn<'_>, query: Query, change: Change) -> Result<QueryResult, Box<Answer>> {
    let declined = |Declined(why)| Box::new(Answer::failed(why));
    let windows = Windows::read(
        &change.period,
        &change.versus,
        turn.agent.knowledge.calendar(),
        turn.conversation.today,
    );
    let windows = windows.map_err(declined)?;
    let query = request::by_date(turn, query, &change, &windows).await.map_err(declined)?;
    let subject = if change.subject.is_empty() { query.title.clone() } else { change.subject.clone() };
    let mut result = investigate(turn, query, subject, windows).boxed().await?.0;
    result.query.change = Some(change);
    Ok(result)
}

/// What accounts for the `unusual` period of a series, set against the `usual` ones. `None` if nothing does.
pub async fn contributors(
    turn: Turn<'_>,
    series_sql: &str,
    usual: &[(NaiveDate, NaiveDate)],
    unusual: (NaiveDate, NaiveDate),
) -> Option<QueryResult> {
    let before = usual.iter().copied().filter(|(_, end)| *end <= unusual.0).sorted().rev();
    let windows = [unusual].into_iter().chain(before).map(|(start, end)| Window { start, end }).collect_vec();
    let windows = (windows.len() > EARLIER).then_some(Windows(windows))?;
    let query = Query { sql: series_sql.into(), ..Query::default() };
    let (result, has_contributors) = investigate(turn, query, String::new(), windows).boxed().await.ok()?;
    has_contributors.then_some(result)
}

/// `query` gives the figure by date. Also returns whether any segment stood out.
async fn investigate(
    turn: Turn<'_>,
    query: Query,
    subject: String,
    windows: Windows,
) -> Result<(QueryResult, bool), Box<Answer>> {
    let (reader, today) = (turn.reader, turn.conversation.today);
    let figure = &Figure::read(&query.sql, reader.catalog()).map_err(|Declined(why)| Answer::failed(why))?;
    // A further group, such as a currency, would be summed over. A metric's are its own dimensions.
    if query.metric.is_none() && figure.sources.iter().any(|source| !source.groups.is_empty()) {
        return Err(Answer::failed(say!("why-no-groups")).into());
    }
    let survey = Survey::new(reader, figure, turn.deadline);
    turn.agent.charts.warm();
    let days = survey.days(&windows).await;
    // A time that was cut to its week, or written as text, would put rows in the wrong period.
    let tells_days =
        |days: &Days| days.date_whole_periods(&windows) || days.follow_each_other() || days.first().is_none();
    let has_days = figure.has_bare_time() && days.is_none()
        || days
            .as_ref()
            .is_some_and(|days| days.as_ref().is_some_and(|days| figure.has_bare_time() || tells_days(days)));
    let days = days.flatten().unwrap_or_default();
    let cut = windows.like_for_like(today).filter(|_| !days.date_whole_periods(&windows));
    let is_cut = cut.is_some();
    let windows = &cut.unwrap_or(windows).since(days.first().unwrap_or(NaiveDate::MIN));
    let periods = windows.0.iter().map(|it| period_words(it.period()).unwrap_or_default()).collect_vec();
    let subject = if subject.is_empty() { in_words(&figure.name) } else { locale::capitalised(&subject) };
    let title = say!("why-title", measure = subject, to = periods[LATER], from = periods[EARLIER]);

    // The checks see the figure as it was written, and their findings stand for every split of it.
    let sql = by_period(figure, windows, &periods);
    let plain =
        Query { sql, title, chart: ChartChoice::None, template: String::new(), change: None, ..query };
    let mut result = settled::run(turn, plain).await?;
    if !has_days {
        return Err(Answer::failed(say!("why-no-date")).into());
    }
    let series = result.table.clone();
    if result.is_wrong() || series.is_blank() {
        return Ok((result, false));
    }
    let values = periods.iter().map(|period| {
        let row = series.rows.iter().find(|row| row[0].as_text() == *period);
        row.and_then(|row| row[1].as_f64())
    });
    let mut account =
        Account::new(figure, &series, subject, periods.clone(), values.collect(), windows, &days);
    (account.is_cut, account.is_open) = (is_cut, windows.0[LATER].end > today);
    account.gap = days.gap(windows, today);
    if account.can_be_split() {
        find(turn, survey, &days, &mut account).boxed().await;
    }
    // By its name it is a level, which only the asker can tell from a flow.
    if series.columns[1].derivation.over_time == Some(Sum::Snapshot) || has(&figure.name, LEVEL_WORDS) {
        result.notes.extend((days.are_steady() && !figure.is_ratio()).then(|| say!("why-sums-days")));
    }
    let parts = Parts::fetch(turn, &account, &series).boxed().await;
    (result.headline, result.notes) =
        (account.headline(parts.as_ref()), [account.notes(), result.notes].concat());
    let has_contributors = parts.is_some() && account.findings.is_some_and(|it| !it.contributors.is_empty());
    let (spec, drawn) = match parts {
        Some(Parts { sql, table, steps, hidden, .. }) => {
            (result.query.sql, result.table) = (sql, Arc::new(table));
            result.notes = result.notes.into_iter().chain(hidden).unique().collect();
            (
                json!({"type": "waterfall", "x": steps.columns[0].name, "y": steps.columns[1].name}),
                Arc::new(steps),
            )
        }
        None => (series_chart(&series), series),
    };
    // These describe the query of all the periods, which the headline says better.
    (result.rests_on, result.method, result.query.chart) = (String::new(), Vec::new(), ChartChoice::Auto);
    if drawn.rows.len() > 1 {
        let picture = turn.presenter().draw(&spec, &drawn, None, &result.query.title).await;
        present::attach(&mut result, Some(picture));
        result.other_charts.clear();
    }
    Ok((result, has_contributors))
}

async fn find(turn: Turn<'_>, survey: Survey<'_>, days: &Days, account: &mut Account<'_>) {
    let mut step = turn.progress.start(Step::Look);
    let dimensions = turn.agent.knowledge.dimensions(turn.reader, survey.figure, &Progress::default()).await;
    let survey = &survey.with_fresh_time(turn.deadline);
    let (findings, turnover) = tokio::join!(
        investigate::search(survey, account.windows, days, &dimensions),
        survey.turnover(account.windows, dimensions.owner.as_ref())
    );
    account.findings = findings.filter(|findings| account.agrees_with(findings));
    account.turnover = turnover.filter(|_| account.findings.is_some());
    account.dimensions = dimensions;
    step.set_completed(account.findings.is_some());
}

/// The figure in each window, oldest first.
fn by_period(figure: &Figure, windows: &Windows, periods: &[String]) -> String {
    let (dialect, name) = (figure.dialect, figure.dialect.quote(&figure.name));
    let inner = figure.grouped(&["periods_back", &name], |_, source| Grouping {
        groups: vec![windows.place(&source.time, dialect)],
        conditions: vec![windows.condition(&source.time, dialect)],
        joins: Vec::new(),
    });
    figure.statement(&format!(
        "SELECT {} AS {}, {name}\nFROM (\n{inner}\n) AS periods\nORDER BY periods_back DESC",
        parts::labelled("periods_back", periods, dialect),
        dialect.quote(&say!("why-period"))
    ))
}

fn series_chart(series: &Table) -> serde_json::Value {
    json!({"type": "bar", "x": series.columns[0].name, "y": series.columns[1].name})
}
