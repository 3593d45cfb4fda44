//! Says why a result is empty: which filter emptied it, and what the data does hold.

mod filters;
mod survey;

use futures::future::try_join_all;
use itertools::Itertools;

use super::analysis::Analysis;
use super::budget::Harm;
use super::inline::written_out;
use super::period::{Period, ends_probe, nothing_in, period_asked, period_between, period_stored};
use super::prober::{NoFinding, Prober, Probes};
use super::values::absence;
use super::wording::{self, day};
use crate::domain::profile::Profiles;
use crate::domain::{Purpose, Value};
use crate::render::number;
use crate::sql::resolve::{BlockId, Clause, Kind, Place, resolve};
use crate::{locale, say};
use filters::{Filter, MAX_LISTED, describe, filters, rest_probe, wanted};
use survey::Survey;

/// `None` unless the result has no rows, only NULLs or one row of zeros, and a probe finds the cause.
pub async fn explain_blank(probes: &Probes<'_>, sql: &str, profiles: &Profiles) -> Option<String> {
    let table = &probes.fetched.table;
    if !probes.fetched.is_nothing() {
        return None;
    }
    // A profile may be out of date, so what is said of the data is read afresh.
    let unprofiled = Profiles::default();
    let resolved = written_out(resolve(sql, probes.reader.catalog()).ok()?, &unprofiled);
    let query = Analysis::new(resolved, &unprofiled, None);
    let prober = &probes.on(&query, Purpose::Explain, Harm::Lesser);
    if super::is_too_intricate(&query) || query.tables().iter().any(|table| table.may_hide_rows()) {
        return None;
    }
    // Inner blocks first, as an empty one empties those that read it.
    let blocks = query.blocks().filter(|&block| query[block].from.is_some() && !is_excluded(&query, block));
    let blocks = blocks.map(|block| (block, filters(&query, block))).collect_vec();
    for (index, (block, filters)) in blocks.iter().enumerate().rev() {
        let is_last = blocks[..index].iter().all(|(_, filters)| filters.is_empty());
        Survey { query: &query, prober, profiles, block: *block, filters }.run(is_last).await.ok();
        if let Ok(Some(cause)) = why_empty(&query, prober, *block, filters).await {
            return Some(cause);
        }
    }
    let top = &query[query.top()];
    match (table.rows.is_empty(), top.having) {
        (true, Some(having)) => {
            let label =
                query.test(having).map_or_else(|| say!("check-figure"), |test| query.label(test.subject));
            let any = prober.has_rows(&query, query.top(), &[], &[]).await.ok()?;
            any.then(|| say!("check-no-group", label = label))
        }
        (false, _) if table.is_blank() => {
            let column = *query.base_columns(top.outputs.first()?.expr).first()?;
            let any = prober.has_rows(&query, query.top(), &[], &[]).await.ok()?;
            let (rows, name) = (wording::rows(column.table), wording::name(&column.column.name));
            any.then(|| say!("check-no-value", rows = rows, name = name))
        }
        _ => None,
    }
}

/// Whether the block lists what to leave out, so that its being empty empties nothing.
fn is_excluded(query: &Analysis, block: BlockId) -> bool {
    query[block].place == Place::Expression
        && query.exprs().any(|expr| match query[expr].kind {
            Kind::InQuery { negated, query: inner } => negated && inner == block,
            Kind::Exists(inner) => inner == block && query.text(expr).to_lowercase().contains("not exists"),
            _ => false,
        })
}

async fn why_empty(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    block: BlockId,
    filters: &[Filter<'_>],
) -> Result<Option<String>, NoFinding> {
    if prober.has_rows(query, block, &[], &[]).await? {
        return Ok(None);
    }
    let tables = query[block].relations.iter().filter_map(|&relation| query[relation].table()).collect_vec();
    let unmatched = match filters.iter().position(|filter| prober.finds_nothing(filter.probe())) {
        None => {
            let alone = filters.iter().map(|filter| prober.any_row(filter.probe()));
            try_join_all(alone.collect_vec()).await?.iter().position(|matches| !matches)
        }
        known => known,
    };
    for table in &tables {
        if !prober.any_row(format!("SELECT 1 FROM {} LIMIT 1", table.sql_name)).await? {
            return Ok(Some(say!("check-table-empty", rows = wording::rows(table))));
        }
    }
    if let Some(index) = unmatched {
        return matches_nothing(query, prober, &filters[index]).await.map(Some);
    }

    let rows = query[block].relations.first().map(|&first| query.rows(first)).unwrap_or_default();
    // A period is the filter that an asker can most easily change. Leaving out a key would lose its index.
    for filter in filters.iter().sorted_by_key(|it| (it.picks_by_key(query), !it.column.is_date())) {
        if filters.len() > 1 && prober.has_rows(query, block, &filter.conditions, &[]).await? {
            let all = locale::all_of(filters.iter().map(|it| describe(query, it, &it.column.label())));
            let rest = among_the_rest(query, prober, block, filter).await?;
            let apart = say!("check-only-apart", filters = all);
            return Ok(Some(locale::sentences([apart].into_iter().chain(rest))));
        }
    }
    let conditions = query.conditions(block).into_iter().filter(|&it| query[it].clause == Clause::Where);
    let narrowing = conditions.filter(|&it| query.relations_read(it).len() < 2).collect_vec();
    Ok(Some(match filters {
        _ if !prober.has_rows(query, block, &narrowing, &[]).await? => {
            if tables.len() < 2 {
                return Ok(None);
            }
            say!("check-unlinked", tables = locale::all_of(tables.iter().map(|table| wording::rows(table))))
        }
        [only] if narrowing.len() == only.conditions.len() => {
            say!("check-nothing-linked", filter = describe(query, only, &only.column.label()))
        }
        _ => say!("check-none-meets-all", rows = rows),
    }))
}

async fn matches_nothing(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    filter: &Filter<'_>,
) -> Result<String, NoFinding> {
    let column = filter.column;
    let (row, name) = (wording::row(column.table), column.name());
    let tests = filter.conditions.iter().filter_map(|&condition| query.test(condition)).collect_vec();
    let is_open = column.sensitivity().is_ordinary();
    if is_open && !tests.is_empty() && (column.is_date() || !column.column.kind.is_number()) {
        let asked = period_asked(query, prober, &tests).await?;
        if (column.is_date() || asked != Period::ALWAYS)
            && let Some(covered) = period_stored(prober, column).await?
        {
            return Ok(nothing_in(column, asked, covered));
        }
    }
    if is_open && column.column.kind.is_number() {
        let range = prober.first_row(ends_probe(column)).await?.and_then(|ends| range(&ends));
        let range =
            range.map_or_else(|| say!("check-never-filled"), |range| say!("check-it-runs", range = range));
        let none = say!("check-no-number", row = row, filter = describe(query, filter, &name));
        return Ok(wording::sentence(&none, Some(range)));
    }
    if let Some((subject, values)) = wanted(query, filter)
        && let Some((_, subject)) = query.on_table(subject)
    {
        return Ok(absence(query, prober, column, &subject, &values[0]).await?.describe(column, &values[0]));
    }
    let condition = &query[filter.conditions[0]];
    Ok(match (&condition.kind, condition.children.get(1).and_then(|&pattern| query.literal(pattern))) {
        (Kind::Like { negated: false, .. }, Some(pattern)) if is_open => {
            let value = wording::quoted(pattern.trim_matches('%'));
            wording::sentence(
                &say!("check-none-like", row = row, name = wording::any(&name), value = value),
                None,
            )
        }
        (Kind::IsNull { negated: false }, _) => {
            say!("check-all-filled", row = row, name = wording::any(&name))
        }
        (Kind::IsNull { negated: true }, _) => {
            say!("check-none-filled", row = row, name = wording::any(&name))
        }
        _ => say!("check-no-such-private", row = row, name = name),
    })
}

/// What a filter's column holds in the rows that pass every other filter.
async fn among_the_rest(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    block: BlockId,
    filter: &Filter<'_>,
) -> Result<Option<String>, NoFinding> {
    let Some((_, sql)) = rest_probe(query, block, filter) else { return Ok(None) };
    let label = filter.column.label();
    if filter.has_range() {
        let ends = prober.first_row(sql).await?;
        let range = ends.and_then(|ends| match period_between(&ends).filter(|_| filter.column.is_date()) {
            Some(covered) => Some(say!("period-range", first = day(covered.first), last = day(covered.last))),
            None => range(&ends),
        });
        return Ok(range.map(|range| say!("check-rest-runs", label = label, range = range)));
    }
    let found = prober.probe(sql, MAX_LISTED).await?;
    let values = wording::any_quoted(found.values(0).map(Value::as_text));
    let id = if found.truncated { "check-rest-includes" } else { "check-rest-is" };
    Ok((!found.rows.is_empty()).then(|| say!(id, label = label, values = values)))
}

fn range(ends: &[Value]) -> Option<String> {
    let write = |end: &Value| match end {
        Value::Int(1000..=2100) => Some(end.as_text().into_owned()),
        _ => Some(locale::respelt(&number::readable(&end.as_decimal()?))),
    };
    Some(say!("check-number-range", least = write(ends.first()?)?, most = write(ends.get(1)?)?))
}
