//! Rows that are confirmed not to count, such as test accounts and soft-deleted records.

use itertools::Itertools;

use super::{Verdict, confirmed};
use crate::checks::analysis::Analysis;
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording;
use crate::domain::FindingKind::DirtyData;
use crate::say;
use crate::sql::resolve::{Clause, ExprId, Kind, RelationId, Resolved, resolve};
use crate::sql::{Edit, splice};

const MAX_ROWS_READ: usize = 100;

pub async fn included(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    relation: RelationId,
    condition: &str,
) -> Verdict {
    let table = query[relation].table().ok_or(Pass)?;
    let rule = format!("SELECT 1 FROM {} WHERE {condition}", table.sql_name);
    let rule = resolve(&rule, query.catalog).map_err(|_| Pass)?;
    require(!speaks_of_them(query, &rule))?;
    let excluded = on_relation(query, &rule, relation).ok_or(Pass)?;
    let kept = format!("CASE WHEN {excluded} THEN 1 ELSE 0 END = 0");
    let (block, mend) = (query[relation].block, query.only_rows(relation, &kept));
    require(prober.has_rows(query, block, &[], &[excluded]).await?)?;
    // A query that picks out nothing but such rows, as by an id, asks about them.
    require(prober.has_rows(query, block, &[], &[kept]).await?)?;
    let mended = query.splice(&query[query.top()].span, std::slice::from_ref(&mend));
    let rest = prober.probe(mended, MAX_ROWS_READ).await?;
    require(rest.rows.iter().flatten().any(|cell| !cell.is_null() && cell.as_f64() != Some(0.0)))?;
    prober.matters_beyond_ties(query, mend).await?;
    Ok(confirmed(
        DirtyData,
        || say!("check-excluded-rows", rows = wording::rows(table)),
        format!(
            "Leave out the rows of {} where {condition}, and keep those where that is NULL.",
            table.sql_name
        ),
    ))
}

/// The condition of `rule`, as SQL in the block that reads `relation`.
fn on_relation(query: &Analysis, rule: &Resolved, relation: RelationId) -> Option<String> {
    let top = &rule[rule.top()];
    let qualify = |expr: ExprId| {
        let Kind::Column(fields) = &rule[expr].kind else { return None };
        let field = fields.first().filter(|field| top.relations.contains(&field.relation))?;
        Some(Edit::replace(&rule[expr].span, query.column_of(relation, &rule.definition(*field)?.1.name)?))
    };
    Some(splice(&rule.sql, &rule[top.filter?].span, &rule.exprs().filter_map(qualify).collect_vec()))
}

/// Whether the query uses a column that marks the rows, other than to filter on some other value of it.
fn speaks_of_them(query: &Analysis, rule: &Resolved) -> bool {
    let marks =
        rule.exprs().filter(|&it| rule[it].clause == Clause::Where).filter_map(|it| match &rule[it].kind {
            Kind::Text(text) | Kind::Number(text) => Some(text.trim_matches('%').to_lowercase()),
            _ => None,
        });
    let marks = marks.collect_vec();
    let is_other_filter = |used: ExprId| {
        let Some(test) = query[used].parent.filter(|it| query.conditions(query[used].block).contains(it))
        else {
            return false;
        };
        let values = query[test].children.iter().filter_map(|&it| query.literal(it)).collect_vec();
        let is_mark = |value: &String| marks.iter().any(|mark| value.to_lowercase().contains(mark));
        !marks.is_empty() && !values.is_empty() && !values.iter().any(is_mark)
    };
    let is_column = |expr: &ExprId| matches!(rule[*expr].kind, Kind::Column(_));
    // The keys by which the condition reaches another table mark nothing.
    let is_key = |expr: ExprId| match rule[expr].parent.map(|parent| &rule[parent]) {
        Some(parent) if matches!(parent.kind, Kind::Compare(_)) => parent.children.iter().all(is_column),
        Some(parent) => matches!(parent.kind, Kind::InQuery { .. }),
        None => rule[expr].clause == Clause::Select,
    };
    let markers =
        rule.exprs().filter(|it| is_column(it) && !is_key(*it)).flat_map(|it| rule.base_columns(it));
    markers.flat_map(|it| query.uses(it.table, &it.column.name)).any(|used| !is_other_filter(used))
}
