//! Counts of rows that a join has multiplied. Only its alias says what a count is meant to count.

use itertools::Itertools;

use super::fan_out::{Fold, multiplier};
use super::{Verdict, graded, suspected};
use crate::checks::aggregate_inputs::{
    claims_to_count, measured_paths, speaks_of_counting, takes_rows, telling_words,
};
use crate::checks::analysis::Analysis;
use crate::checks::analysis::path::{Path, end, tables_read};
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{self, among, plural};
use crate::domain::FindingKind::FanOut;
use crate::sql::resolve::{Call, ExprId};
use crate::{locale, say};

pub async fn repeated(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId, call: &Call) -> Verdict {
    let (fold, counted) = (Fold::of(query, prober, expr, call), measured_paths(query, expr));
    let counts = call.name == "count" || among("sum total", &call.name) && counted.is_empty();
    require(counts && takes_rows(query, expr, call))?;
    let tables = tables_read(query, query[expr].block);
    let is_named =
        |path: &&Path| query[end(path)].table().is_some_and(|table| speaks_of_counting(query, expr, table));
    let named = tables.iter().filter(is_named).exactly_one().ok();
    let path = match (&counted[..], named) {
        ([], None) => return combinations(&fold, expr, &tables).await,
        ([], Some(named)) => named,
        ([own], _) if named == Some(own) || telling_words(query, expr).is_empty() => own,
        _ => return Err(Pass),
    };
    let paths = std::slice::from_ref(path);
    let (source, by) = (end(path), multiplier(query, query[expr].block, &fold.keys, paths).ok_or(Pass)?);
    // Counting a column of the row that each group stands for is a common way to count the joined rows.
    let reads_source = |&key: &ExprId| {
        query.stored(key).is_some_and(|it| it.field.relation == source && it.is_named("name title"))
    };
    let is_group = query.fixed(query[expr].block, &fold.keys, &[]).relations.contains(&path[0])
        || fold.keys.iter().any(reads_source);
    // `FROM sales JOIN products` counts products sold, under either name. Lines are never orders.
    let noun = query.noun(source);
    let is_apart = by > source || query.noun(by).starts_with(&noun);
    require(if named.is_some() { is_apart || !counted.is_empty() } else { is_apart && !is_group })?;
    let repeat = fold.repeat(paths, "").await?;
    // The query itself picks these rows to count, and labels the figure as their number.
    let is_proved = repeat.is_proved
        && is_apart
        && !counted.is_empty()
        && query[source].table().is_some_and(|table| claims_to_count(query, expr, table));
    Ok(graded(
        is_proved,
        FanOut,
        || wording::sentence(&repeat.describe(query, &say!("check-one-row", row = query.row(source))), None),
        format!(
            "{} counts joined rows. COUNT(DISTINCT …) on the {noun}'s key counts each once.",
            query.text(expr)
        ),
    ))
}

/// Two lists that hang off one parent: each row is a pair, which few mean to count.
async fn combinations(fold: &Fold<'_>, expr: ExprId, tables: &[Path]) -> Verdict {
    let (query, block) = (fold.query, fold.intake.block);
    let stored = tables.iter().filter_map(|path| query[end(path)].table()).collect_vec();
    require(stored.len() > 1 && stored.iter().map(|table| &table.sql_name).all_unique())?;
    require(stored.iter().all(|table| query.links(table).next().is_some() || !table.primary_key.is_empty()))?;
    require(query[block].relations.iter().all(|&it| tables.iter().any(|path| path[0] == it)))?;
    require(tables.chunks(1).all(|path| multiplier(query, block, &fold.keys, path).is_some()))?;
    let mut causes = Vec::new();
    for path in tables.chunks(1) {
        causes.push(fold.repeat(path, "").await?.by);
    }
    let causes = causes.into_iter().unique().take(2).collect_vec();
    let nouns = causes.iter().map(|&by| plural(&query.noun(by))).join(" and ");
    Ok(suspected(
        FanOut,
        || say!("check-combinations", rows = locale::all_of(causes.iter().map(|&by| query.rows(by)))),
        format!(
            "{} counts combinations of {nouns}. COUNT(DISTINCT key) counts one of them.",
            query.text(expr)
        ),
    ))
}
