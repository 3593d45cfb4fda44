//! One row taken of several, with nothing to say which.

use itertools::Itertools;

use super::{Verdict, wrong};
use crate::checks::analysis::Analysis;
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::domain::FindingKind::Ranking;
use crate::domain::{ColumnType, Finding};
use crate::say;
use crate::sql::Edit;
use crate::sql::resolve::{BlockId, ExprId, Kind};

/// `id = (SELECT id …)` with several rows is an error elsewhere, but SQLite takes the first.
pub async fn of_subquery(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let own = &query[block];
    require(
        query.dialect.subqueries.take_first_row
            && !own.correlated
            && own.limit.is_none()
            && own.order.is_empty(),
    )?;
    require(!own.arms.is_empty() || !query.fixes_row(block, &query.fixed(block, &[], &[])))?;
    require(!own.is_one_total())?;
    let sql = format!("SELECT DISTINCT * FROM ({}) LIMIT 2", query.slice(&own.span));
    require(prober.probe(query.beside(own.parent.ok_or(Pass)?, &[], sql), 2).await?.rows.len() > 1)?;
    Ok(only_first(query, block, own.outputs.first().ok_or(Pass)?.expr))
}

/// The same for each outer row, or by a `LIMIT 1` with no order.
pub async fn of_correlated(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let own = &query[block];
    let takes_one = match &own.limit {
        Some(limit) => {
            limit.rows == Some(1) && !query.exprs().any(|it| query[it].kind == Kind::Exists(block))
        }
        None => {
            query.dialect.subqueries.take_first_row
                && query.exprs().any(|it| query[it].kind == Kind::Subquery(block))
        }
    };
    require(own.correlated && takes_one && own.order.is_empty() && !own.aggregated && own.arms.is_empty())?;
    let output = own.outputs.first().ok_or(Pass)?.expr;
    require(!query.is_fixed(output, &query.fixed(block, &[], &[])) && can_sort(query, output))?;
    let sorted = |way: &str| [Edit::after(&own.body, format!("ORDER BY 1 {way}"))];
    require(prober.differ(&sorted("ASC"), &sorted("DESC")).await?)?;
    Ok(only_first(query, block, output))
}

fn only_first(query: &Analysis, block: BlockId, output: ExprId) -> Finding {
    wrong(
        Ranking,
        || say!("check-only-first", label = query.label(output)),
        format!(
            "({}) fits several rows. IN or an aggregate takes them all, and ORDER BY with LIMIT 1 picks one.",
            query.slice(&query[block].span)
        ),
    )
}

fn can_sort(query: &Analysis, output: ExprId) -> bool {
    query.stored(output).is_some_and(|it| it.column.kind != ColumnType::Json)
}

/// `DISTINCT ON`, where no order says which row comes first.
pub async fn of_distinct_on(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let own = &query[block];
    // Rows that are thinned inside a subquery are often copies.
    require(block == query.top() && !own.distinct_on.is_empty() && own.order.len() <= own.distinct_on.len())?;
    let shown = own.outputs.iter().map(|output| output.expr).filter(|&it| can_sort(query, it)).collect_vec();
    require(!shown.is_empty())?;
    let settled = |way: &str| {
        let keys = shown.iter().map(|&it| format!(", {} {way}", query.text(it))).join("");
        let picked = own.distinct_on.iter().map(|&it| query.sql_of(it)).join(", ");
        match own.order.is_empty() {
            true => Edit::after(&own.body, format!("ORDER BY {picked}{keys}")),
            false => {
                let end = own.end_before_limit();
                Edit::after(&(end..end), keys)
            }
        }
    };
    require(prober.differ(&[settled("ASC")], &[settled("DESC")]).await?)?;
    Ok(wrong(
        Ranking,
        || say!("check-one-of-tied", label = query.label(own.distinct_on[0])),
        "DISTINCT ON keeps any of the rows that its ORDER BY leaves tied. A further sort key picks one, and RANK() keeps them all.",
    ))
}
