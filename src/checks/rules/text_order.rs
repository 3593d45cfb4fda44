//! Numbers that are ranked as text, which puts 9 above 10.

use itertools::Itertools;

use super::{Verdict, wrong};
use crate::checks::analysis::Analysis;
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::domain::FindingKind::Ranking;
use crate::say;
use crate::sql::resolve::{BlockId, ExprId, Kind};

/// A column that holds numbers as text.
pub async fn stored(query: &Analysis<'_>, prober: &Prober<'_>, reference: ExprId) -> Verdict {
    let column =
        query.stored(reference).filter(|it| it.holds_numbers_as_text() && !query.is_key(*it)).ok_or(Pass)?;
    let (sql, user) = (query.sql_of(reference), query[reference].parent);
    let mended = query.replace(reference, query.as_number(column, &sql));
    if query.is_sort_key(reference) {
        let own = &query[query[reference].block];
        // A whole list in the order of its text may be a list of codes.
        require(user.is_some() || own.limit.is_some())?;
        require(own.arms.is_empty() && (!own.distinct || query.dialect.sorts_distinct_by_anything))?;
        prober.reorders(&[mended]).await?;
    } else {
        let extreme = user.filter(|&it| query.call_of(it, "min max").is_some()).ok_or(Pass)?;
        let as_written = query.replace(extreme, query.as_number(column, query.text(extreme)));
        let is_compared = query[extreme].parent.is_some() || query[extreme].block != query.top();
        match is_compared {
            // Its result must stay text for whatever it is compared with, so the column is asked alone.
            true => {
                let block = query[extreme].block;
                let (own, right) = (
                    query.splice(&query[extreme].span, &[as_written]),
                    query.splice(&query[extreme].span, &[mended]),
                );
                let sql = format!("SELECT {own}, {right} {}", query.rows_of(block, &[], &[]));
                let row = prober.first_row(query.beside(block, &[], sql)).await?.ok_or(Pass)?;
                require(row[0] != row[1])?;
            }
            false => require(prober.differ(&[as_written], &[mended]).await?)?,
        }
    }
    Ok(wrong(
        Ranking,
        || say!("check-ranked-as-text", label = column.label()),
        format!("As a number it is {}.", query.as_number(column, &sql)),
    ))
}

/// The number inside `'$' || SUM(total)`, `printf('%.2f', x)` and their kin.
fn number_within(query: &Analysis, expr: ExprId) -> Option<ExprId> {
    let is_formatting = match &query[expr].kind {
        Kind::Cast(to) => to.contains("char") || to == "text",
        kind => *kind == Kind::Concat || query.call_of(expr, "printf format to_char concat").is_some(),
    };
    let varying = query[expr].children.iter().copied().filter(|&it| !query.is_constant(it));
    let inner = varying.exactly_one().ok().filter(|_| is_formatting)?;
    let is_number = matches!(query[query.source(inner)].kind, Kind::Arithmetic('*' | '/'))
        || query.call_of(query.source(inner), "sum total avg count round").is_some()
        || query
            .stored(inner)
            .is_some_and(|it| it.column.kind.is_number() && !it.is_date() && !query.is_key(it));
    if is_number { Some(inner) } else { number_within(query, inner) }
}

/// A number that the query itself turns into text, and then sorts by.
pub async fn formatted(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let key = query[block].order.first().filter(|_| !query[block].distinct).ok_or(Pass)?.expr;
    let number = number_within(query, query.unaliased(key)).ok_or(Pass)?;
    // The rows may be grouped by the text alone, and then the bare number cannot sort them.
    let is_grouped = query[block].aggregated && query.stored(number).is_some();
    let sql = if is_grouped { format!("MIN({})", query.sql_of(number)) } else { query.sql_of(number) };
    prober.reorders(&[query.replace(key, sql)]).await?;
    Ok(wrong(
        Ranking,
        || say!("check-turned-into-text", label = query.label(number)),
        format!("The number itself is {}.", query.text(number)),
    ))
}
