//! Drafts metrics from the aggregates of verified and often-asked queries.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::domain::{Catalog, ColumnType, name_words};
use crate::metrics::Definition;
use crate::sql::resolve::{ExprId, Kind, RelationId, Resolved, resolve};
use crate::sql::{Edit, splice};

/// An aggregate that no verified query holds must have been asked for this often.
const TIMES_ASKED: usize = 3;
const MAX_DRAFTS: usize = 30;

/// One query's use of an aggregate.
struct Use {
    name: String,
    conditions: Vec<String>,
    time: Option<String>,
    is_verified: bool,
}

/// Each query comes with whether it is verified. A condition is kept only if all of them share it.
pub fn draft(queries: &[(String, bool)], catalog: &Catalog, defined: &[Definition]) -> Vec<Definition> {
    let mut uses: BTreeMap<(String, String), Vec<Use>> = BTreeMap::new();
    for (sql, is_verified) in queries {
        let Some(query) = resolve(sql, catalog).ok().filter(Resolved::has_known_names) else { continue };
        for output in query[query.top()].outputs.iter().filter(|output| output.aliased) {
            let Some((relation, value)) = aggregate(&query, output.expr) else { continue };
            let Some(table) = query[relation].table() else { continue };
            let (conditions, time) = (conditions(&query, relation), time(&query, relation));
            let found =
                Use { name: name_words(&output.name).join("_"), conditions, time, is_verified: *is_verified };
            uses.entry((table.sql_name.clone(), value)).or_default().push(found);
        }
    }
    uses.retain(|_, uses| uses.len() >= TIMES_ASKED || uses.iter().any(|it| it.is_verified));
    let drafts = uses.into_iter().sorted_by_key(|(_, uses)| usize::MAX - uses.len()).filter_map(
        |((table, value), uses)| {
            let names = uses.iter().map(|it| &it.name).counts();
            let id = names.into_iter().sorted().max_by_key(|(_, count)| *count)?.0.clone();
            let uses = uses.iter().filter(|it| it.name == id).collect_vec();
            let mut shared =
                uses[0].conditions.iter().filter(|own| uses.iter().all(|it| it.conditions.contains(own)));
            Some(Definition {
                condition: Some(shared.join(" AND ")).filter(|text| !text.is_empty()),
                time: uses.iter().find_map(|it| it.time.clone()),
                table: Some(table),
                value: Some(value),
                draft: true,
                id,
                ..Definition::default()
            })
        },
    );
    let is_new =
        |draft: &Definition| !defined.iter().any(|it| !it.draft && it.id.eq_ignore_ascii_case(&draft.id));
    drafts
        .filter(|it| it.check().is_ok() && is_new(it))
        .unique_by(|it| it.id.clone())
        .take(MAX_DRAFTS)
        .collect()
}

/// The table that `expr` aggregates, and its SQL without any rounding.
fn aggregate(query: &Resolved, expr: ExprId) -> Option<(RelationId, String)> {
    let Kind::Call(call) = &query[expr].kind else { return None };
    if call.name == "round" {
        return aggregate(query, *call.arguments.first()?);
    }
    let read = columns(query, expr).into_iter().map(|(_, relation)| relation).unique().collect_vec();
    let relation = match (&read[..], &query[query.top()].relations[..]) {
        ([only], _) | ([], [only]) => *only,
        _ => return None,
    };
    let sql = written(query, expr, relation).filter(|_| call.aggregate && call.window.is_none())?;
    Some((relation, sql.split_once('(').map(|(name, rest)| format!("{}({rest}", name.to_uppercase()))?))
}

fn columns(query: &Resolved, expr: ExprId) -> Vec<(ExprId, RelationId)> {
    match &query[expr].kind {
        Kind::Column(fields) => fields.first().map(|field| (expr, field.relation)).into_iter().collect(),
        _ => query[expr].children.iter().flat_map(|&child| columns(query, child)).collect(),
    }
}

/// `expr` as it would stand in a definition on the table of `own`.
fn written(query: &Resolved, expr: ExprId, own: RelationId) -> Option<String> {
    let rename = |(column, relation): (ExprId, RelationId)| {
        let Kind::Column(fields) = &query[column].kind else { return None };
        let (table, definition) = query.definition(fields[0])?;
        let owner = if relation == own { String::new() } else { format!("{}.", table.sql_name) };
        Some(Edit::replace(&query[column].span, format!("{owner}{}", definition.sql_name)))
    };
    let edits = columns(query, expr).into_iter().map(rename).collect::<Option<Vec<_>>>()?;
    let sql = splice(&query.sql, &query[expr].span, &edits).split_whitespace().join(" ");
    Some(sql.replace("( ", "(").replace(" )", ")"))
}

fn is_time(query: &Resolved, column: ExprId) -> bool {
    query
        .base_columns(column)
        .iter()
        .any(|it| matches!(it.column.kind, ColumnType::Date | ColumnType::Timestamp))
}

/// The filters on single columns, other than those on a period.
fn conditions(query: &Resolved, own: RelationId) -> Vec<String> {
    let parts = query[query.top()].filter.into_iter().flat_map(|filter| match query[filter].kind {
        Kind::And => query[filter].children.clone(),
        _ => vec![filter],
    });
    let is_kept = |part: &ExprId| match columns(query, *part)[..] {
        [(column, _)] => !is_time(query, column) || matches!(query[*part].kind, Kind::IsNull { .. }),
        _ => false,
    };
    parts.filter(is_kept).filter_map(|part| written(query, part, own)).collect()
}

/// The date by which the query groups or bounds its rows.
fn time(query: &Resolved, own: RelationId) -> Option<String> {
    let top = &query[query.top()];
    let used =
        top.outputs.iter().map(|output| output.expr).chain(top.filter).flat_map(|it| columns(query, it));
    used.filter(|(column, _)| is_time(query, *column)).find_map(|(column, _)| written(query, column, own))
}
