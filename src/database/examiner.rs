//! Samples a table to learn which columns hold secrets or contact details, whatever their names.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use moka::future::Cache;

use super::{Limits, QueryError, Reader};
use crate::domain::sensitivity::Sensitivity;
use crate::domain::{ColumnDef, ColumnType, Dialect, TableDef, name_words};
use crate::sql::policy::{Content, Contents};

const SAMPLE_ROWS: usize = 200;
const LONGEST_VALUE: usize = 20_000;
/// How far, and how often, to look for values of columns that the first rows left empty.
const SEARCHED_ROWS: usize = 50_000;
const SEARCHES: usize = 3;
const LIFETIME: Duration = Duration::from_secs(600);
/// A few more rows can change the verdict on a nearly empty table.
const LIFETIME_IF_SMALL: Duration = Duration::from_secs(10);
const TABLES_KEPT: u64 = 10_000;

/// By the catalog's fingerprint, the database role and the table.
type Key = (u64, Option<String>, String);

pub struct Examiner(Cache<Key, (Arc<Contents>, Instant)>);

impl Default for Examiner {
    fn default() -> Self {
        Self(Cache::new(TABLES_KEPT))
    }
}

impl Examiner {
    /// `reader` is under no policy. Callers that arrive together share one sample.
    pub async fn contents(&self, reader: &Reader, table: &str) -> Result<Arc<Contents>, QueryError> {
        let catalog = reader.catalog();
        let Some(definition) = catalog.table(table) else { return Ok(Arc::default()) };
        let key = (catalog.fingerprint(), reader.role().map(str::to_owned), table.to_owned());
        match self.0.get(&key).await {
            Some((contents, due)) if due > Instant::now() => return Ok(contents),
            Some(_) => self.0.invalidate(&key).await,
            None => {}
        }
        match self
            .0
            .try_get_with(key, Box::pin(examine(reader, definition)))
            .await
            .map_err(Arc::unwrap_or_clone)
        {
            Ok((contents, _)) => Ok(contents),
            // The engine's words could quote a value.
            Err(QueryError::Invalid(_)) => {
                Err(QueryError::Invalid(format!("the rows of {table} cannot be read.")))
            }
            Err(error) => Err(error),
        }
    }
}

async fn examine(reader: &Reader, table: &TableDef) -> Result<(Arc<Contents>, Instant), QueryError> {
    let is_wanted = |column: &&ColumnDef| match Sensitivity::of_name(&table.name, &column.name, column.kind) {
        Sensitivity::Ordinary => Content::may_be_in(column.kind),
        Sensitivity::Contact => true,
        Sensitivity::Secret => false,
    };
    let mut empty = table.columns.iter().filter(is_wanted).collect_vec();
    let (mut sampled, mut lifetime) = (Vec::new(), LIFETIME);
    for round in 0..=SEARCHES {
        if empty.is_empty() {
            break;
        }
        let sql = sample_sql(table, &empty, round > 0, reader.dialect());
        let rows = reader.run(&reader.check(&sql)?, Limits { rows: SAMPLE_ROWS, ..reader.limits() }).await?;
        for (index, column) in std::mem::take(&mut empty).into_iter().enumerate() {
            let texts = rows.values(index).map(|value| value.as_text().into_owned());
            match texts.filter(|text| !text.is_empty()).collect_vec() {
                values if values.is_empty() => empty.push(column),
                values => sampled.push((column, values)),
            }
        }
        if rows.rows.len() < SAMPLE_ROWS && !rows.truncated {
            lifetime = if round == 0 { LIFETIME_IF_SMALL } else { lifetime };
            break;
        }
    }
    Ok((Arc::new(judge(table, &sampled)), Instant::now() + lifetime))
}

fn sample_sql(table: &TableDef, columns: &[&ColumnDef], only_filled: bool, dialect: Dialect) -> String {
    // The other engines cannot cast every type to text.
    let casts = matches!(dialect, Dialect::Postgres | Dialect::Sqlite);
    let value = |column: &&ColumnDef| match casts {
        true => format!("nullif(substr({}, 1, {LONGEST_VALUE}), '')", dialect.as_text(&column.sql_name)),
        false => column.sql_name.clone(),
    };
    let list = columns.iter().map(value).enumerate().map(|(index, value)| format!("{value} AS c{index}"));
    let all = format!("SELECT {} FROM {}", list.format(", "), table.sql_name);
    if !only_filled {
        return format!("{all} LIMIT {SAMPLE_ROWS}");
    }
    let filled = (0..columns.len()).take(500).map(|index| format!("c{index} IS NOT NULL")).join(" OR ");
    format!("SELECT * FROM ({all} LIMIT {SEARCHED_ROWS}) AS tally_rows WHERE {filled} LIMIT {SAMPLE_ROWS}")
}

fn judge(table: &TableDef, sampled: &[(&ColumnDef, Vec<String>)]) -> Contents {
    let is_called = |column: &ColumnDef, words: &[&str]| {
        name_words(&column.name).last().is_some_and(|last| words.contains(&last.as_str()))
    };
    // In a table of settings, the names in one column say that another holds secrets.
    let names_a_secret = sampled.iter().any(|(column, values)| {
        is_called(column, &["key", "name", "setting", "option", "param", "parameter", "property"])
            && values.iter().any(|name| {
                !name.contains(' ') && Sensitivity::of_name("", name, ColumnType::Text) == Sensitivity::Secret
            })
    });
    let content = |(column, values): &(&ColumnDef, Vec<String>)| {
        let mut keys = table.foreign_keys.iter().flat_map(|key| &key.columns).chain(&table.primary_key);
        let content = match names_a_secret && is_called(column, &["value", "val"]) {
            true => Content::Secret,
            false => Content::of(
                &column.name,
                keys.contains(&column.name),
                &values.iter().map(String::as_str).collect_vec(),
            )?,
        };
        Some((column.name.clone(), content))
    };
    sampled.iter().filter_map(content).collect()
}
