//! From what was asked to the query that gives the figure by date.

use itertools::Itertools;

use crate::agent::Turn;
use crate::domain::{Change, DefinedMetric, Query, name_words};
use crate::investigate::{LATER, Windows};
use crate::locale;
use crate::metrics::{Declined, Definition, Kind, Request, exclusions_in};

const MAX_DEFINED_DIMENSIONS: usize = 8;

pub async fn by_date(
    turn: Turn<'_>,
    query: Query,
    change: &Change,
    windows: &Windows,
) -> Result<Query, Declined> {
    let (knowledge, reader) = (&turn.agent.knowledge, turn.reader);
    let first_word = name_words(&change.figure.to_lowercase()).into_iter().next().unwrap_or_default();
    if ["select", "with"].contains(&first_word.as_str()) && change.figure.contains(char::is_whitespace) {
        let sql = knowledge.expand_metrics(reader, &change.figure, turn.progress).await?;
        return Ok(Query { sql, metric: None, ..query });
    }
    let (asked, metrics) = (change.figure.parse::<Request>()?, knowledge.metrics(reader).await);
    let Ok(name) = asked.metrics.iter().exactly_one() else {
        return Err(Declined("Name one metric.".into()));
    };
    let inputs = metrics.with_inputs(metrics.metric(name)?);
    if inputs.iter().any(|it| it.cumulative.is_some() || it.offset.is_some()) {
        return Err(Declined(format!(
            "{name} reaches over several periods. Ask about the metric that it builds on."
        )));
    }
    // A balance is that of a period's last day, so it is not made of its days.
    let unit = match inputs.iter().any(|it| it.balance.is_some()) {
        true => knowledge.calendar().unit_of(windows.0[LATER].period()),
        false => Some(crate::metrics::TimeUnit::Day),
    };
    let unit = unit.ok_or_else(|| {
        Declined(format!("{name} is a balance. Name one whole week, month, quarter or year."))
    })?;
    let mut request = Request {
        metrics: asked.metrics.clone(),
        conditions: asked.conditions.clone(),
        ..Request::default()
    };
    request.by.push(unit.words());
    let mut compiled = knowledge.compile(reader, &request, turn.progress).await?;
    let definition = metrics.definition_text(&request);

    // Plain columns are found anyway. A dimension that is worked out is known only by its definition.
    let is_computed = |it: &&Definition| it.dimension.as_ref().is_some_and(|sql| sql.contains([' ', '(']));
    let is_own = |it: &&Definition| it.grain.is_none() && inputs.iter().any(|input| input.table == it.table);
    let defined = metrics.of_kind(Kind::Dimension).filter(is_computed).filter(is_own);
    for dimension in defined.take(MAX_DEFINED_DIMENSIONS).collect_vec() {
        request.by.push(dimension.id.clone());
        match knowledge.compile(reader, &request, turn.progress).await {
            Ok(wider) if exclusions_in(&wider.sql).eq(exclusions_in(&compiled.sql)) => compiled = wider,
            _ => drop(request.by.pop()),
        }
    }
    Ok(Query {
        sql: compiled.sql,
        title: locale::all_of(metrics.names_in(&request)),
        hints: compiled.hints.split_off(compiled.dimensions),
        metric: Some(DefinedMetric { request: change.figure.clone(), definition }),
        ..query
    })
}
