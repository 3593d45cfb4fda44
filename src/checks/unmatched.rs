//! Counts the rows of a file that a join finds no match for.
//!
//! The query's own filters are left out, so that a row which is merely filtered away does not count.

use std::time::Duration;

use futures::future::join_all;
use itertools::Itertools;

use crate::database::Reader;
use crate::domain::{Purpose, TableDef};
use crate::say;
use crate::sql::resolve::{Clause, Comparison, ExprId, Kind, RelationId, Resolved, resolve};
use crate::sql::{Edit, splice};

const TIME: Duration = Duration::from_secs(10);
const MAX_JOINS: usize = 3;
const MAX_DEPTH: usize = 16;

/// An expression, written over the columns of one stored table.
#[derive(Clone, Default)]
struct Key {
    relation: Option<RelationId>,
    sql: String,
    columns: Vec<String>,
}

/// A line for each table that `sql` joins a file to.
pub async fn unmatched_rows(reader: &Reader, sql: &str) -> Vec<String> {
    let Some(attached) = reader.attached().filter(|it| !it.files.is_empty()) else { return Vec::new() };
    let Ok(query) = resolve(sql, reader.catalog()) else { return Vec::new() };
    let table = |key: &Key| query[key.relation?].table();
    let is_file = |key: &Key| table(key).is_some_and(|it| attached.file(&it.sql_name).is_some());
    let pair = |expr: ExprId| {
        let [one, other] = sides(&query, expr)?.map(|side| key(&query, side, 0));
        let (one, other) = (one?, other?);
        let is_first = is_file(&one) && (!is_file(&other) || one.relation < other.relation);
        let (own, other) = if is_first { (one, other) } else { (other, one) };
        // Equalities that must hold together are one key.
        let whole = query[expr].parent.filter(|&it| query[it].kind == Kind::And).unwrap_or(expr);
        let is_join = is_file(&own) && table(&own)?.sql_name != table(&other)?.sql_name;
        is_join.then_some(((whole, own.relation, other.relation), (own, other)))
    };
    let joins =
        query.exprs().filter_map(pair).into_group_map().into_iter().sorted_by_key(|(place, _)| *place);
    let joins = joins
        .filter_map(|(_, keys)| Some(Join { file: table(&keys[0].0)?, other: table(&keys[0].1)?, keys }));
    let joins = joins.unique_by(Join::probe).take(MAX_JOINS).collect_vec();
    let reader = &reader.for_purpose(Purpose::Check);
    join_all(joins.iter().map(|join| join.line(reader)).collect_vec()).await
}

struct Join<'a> {
    file: &'a TableDef,
    other: &'a TableDef,
    /// The file's side comes first.
    keys: Vec<(Key, Key)>,
}

impl Join<'_> {
    fn probe(&self) -> String {
        let own = self
            .keys
            .iter()
            .enumerate()
            .map(|(at, (key, _))| format!("{} AS tally_{at}", key.sql))
            .join(", ");
        let other = self
            .keys
            .iter()
            .enumerate()
            .map(|(at, (_, key))| format!("{} AS tally_{at}", key.sql))
            .join(", ");
        let on = (0..self.keys.len()).map(|at| format!("f.tally_{at} = d.tally_{at}")).join(" AND ");
        format!(
            "SELECT count(*) FROM (SELECT {own} FROM {}) AS f \
             LEFT JOIN (SELECT DISTINCT {other} FROM {}) AS d ON {on} WHERE d.tally_0 IS NULL",
            self.file.sql_name, self.other.sql_name
        )
    }

    async fn line(&self, reader: &Reader) -> String {
        let (file, rows) = (&self.file.sql_name, self.file.estimated_rows.unwrap_or_default());
        let columns = self.keys.iter().flat_map(|(_, key)| &key.columns).unique();
        let key = columns.map(|column| format!("{}.{column}", self.other.sql_name)).join(" + ");
        let counted = reader.probe(&self.probe(), 1, TIME).await;
        match counted.ok().and_then(|table| table.values(0).next()?.as_f64()) {
            Some(count) if count > 0.0 => {
                say!("files-unmatched", count = count as u64, rows = rows, file = file, key = key)
            }
            Some(_) => say!("files-all-matched", rows = rows, file = file, key = key),
            None => say!("files-unmatched-unknown", file = file, key = key),
        }
    }
}

fn sides(query: &Resolved, expr: ExprId) -> Option<[ExprId; 2]> {
    let picks_rows = matches!(query[expr].clause, Clause::From | Clause::On | Clause::Where);
    match (&query[expr].kind, &query[expr].children[..]) {
        (Kind::Compare(Comparison::Equal), &[one, other]) if picks_rows => Some([one, other]),
        (Kind::InQuery { query: block, .. }, &[one]) => Some([one, query[*block].outputs.first()?.expr]),
        _ => None,
    }
}

fn key(query: &Resolved, expr: ExprId, depth: usize) -> Option<Key> {
    let own = &query[expr];
    match &own.kind {
        _ if depth > MAX_DEPTH => None,
        Kind::Column(fields) => match query.definition(*fields.first()?) {
            Some((_, column)) => Some(Key {
                relation: Some(fields[0].relation),
                sql: column.sql_name.clone(),
                columns: vec![column.name.clone()],
            }),
            None => key(query, query.behind(fields[0])?, depth + 1),
        },
        Kind::Output(output) => key(query, *output, depth + 1),
        Kind::Call(call) if call.aggregate || call.window.is_some() => None,
        Kind::Call(_)
        | Kind::Cast(_)
        | Kind::Concat
        | Kind::Arithmetic(_)
        | Kind::Text(_)
        | Kind::Number(_) => {
            let parts: Vec<Key> =
                own.children.iter().map(|&it| key(query, it, depth + 1)).collect::<Option<_>>()?;
            let relation = parts.iter().filter_map(|part| part.relation).unique().at_most_one().ok()?;
            let read = own.children.iter().zip(&parts).filter(|(_, part)| part.relation.is_some());
            let edits =
                read.map(|(&child, part)| Edit::replace(&query[child].span, format!("({})", part.sql)));
            let sql = splice(&query.sql, &own.span, &edits.collect_vec());
            Some(Key { relation, sql, columns: parts.into_iter().flat_map(|part| part.columns).collect() })
        }
        _ => None,
    }
}
