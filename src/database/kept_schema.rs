//! Notices when a schema that is kept for minutes has fallen behind.

use itertools::Itertools;

use super::{Database, QueryError, Schema, SchemaCache};
use crate::domain::{Catalog, Table};
use crate::sql::Refusal;
use crate::sql::resolve::resolve;

/// Masks go by position, so a `*` must give the columns that the policy took it for.
pub(super) async fn check_stars(
    database: &dyn Database,
    kept: &SchemaCache,
    known: &Schema,
    sql: &str,
    mut table: Table,
) -> Result<Table, QueryError> {
    let Some(expected) = expected_names(sql, &known.catalog) else { return Ok(table) };
    let found = table.columns.iter().map(|column| column.name.to_lowercase()).collect_vec();
    if found.len() == expected.len()
        && expected.iter().zip(&found).all(|(own, it)| own.is_empty() || own == it)
    {
        return Ok(table);
    }
    kept.forget();
    if database.schema(None).await?.catalog.fingerprint() != known.catalog.fingerprint() {
        return Err(QueryError::Unavailable("its tables have just changed. Ask again".into()));
    }
    // The service may list a table's columns in another order than it selects them.
    let places =
        expected.iter().filter_map(|name| found.iter().position(|it| it == name)).unique().collect_vec();
    if places.len() == found.len() {
        table.columns = places.iter().map(|&place| table.columns[place].clone()).collect();
        for row in &mut table.rows {
            *row = places.iter().map(|&place| row[place].clone()).collect();
        }
    } else if expected
        .iter()
        .zip(&found)
        .any(|(own, it)| !own.is_empty() && own != it && expected.contains(it))
    {
        return Err(Refusal::forbidden("Tally cannot tell which columns * gives here. Name each one.").into());
    }
    Ok(table)
}

/// In lower case, and empty where the engine makes a name up. `None` if there is no `*` to check.
fn expected_names(sql: &str, catalog: &Catalog) -> Option<Vec<String>> {
    let query = sql.contains('*').then(|| resolve(sql, catalog).ok())??;
    let has_star =
        query.blocks().flat_map(|block| &query[block].outputs).any(|it| query[it.expr].implied.is_some());
    let top = &query[query.top()];
    let names = top.outputs.iter().map(|output| {
        let is_word = output.name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let is_sure = is_word || output.aliased || query[output.expr].implied.is_some();
        if is_sure { output.name.to_lowercase() } else { String::new() }
    });
    (has_star && !top.open).then(|| names.collect())
}
