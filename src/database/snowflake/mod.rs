//! Snowflake, through its SQL API. Each statement is a session of its own.

mod address;
mod client;
mod credentials;
mod decode;
mod introspect;
mod rights;

use std::sync::Arc;

use async_trait::async_trait;
use chrono_tz::Tz;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::address::Address;
use self::client::{Client, Statement};
use super::pool::{self, wait_for_turn};
use super::rows::{Rows, rows_to_compute};
use super::schema::{INSPECTION_TIME, SchemaCache};
use super::text::picked;
use super::{Database, Limits, Privileges, QueryError, Schema, Session, Tag, UrlError, refuse_role};
use crate::domain::{Catalog, Column, Dialect, Table, Value, has_word};
use crate::net::Network;
use crate::sql::CheckedSql;
use crate::sql::resolve::{Block, resolve};

/// A list of no more rows reads a few partitions at most.
const FEW_ROWS: u64 = 250_000;

pub(super) struct Snowflake {
    client: Arc<Client>,
    queries: Semaphore,
    schemas: SchemaCache,
}

impl Snowflake {
    pub fn new(url: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, UrlError> {
        let client = Arc::new(Client::new(Address::parse(url, variable)?, Network::new(variable)));
        Ok(Self { client, queries: Semaphore::new(pool::QUERIES), schemas: SchemaCache::new() })
    }

    /// The named columns of one of Tally's own statements, none of which needs the warehouse.
    async fn show<const N: usize>(
        &self,
        sql: &str,
        names: [&str; N],
    ) -> Result<Vec<[String; N]>, QueryError> {
        match self.fetch(sql, Limits::whole(INSPECTION_TIME), Tz::UTC, &Tag::CATALOG).await {
            Err(QueryError::TimedOut(_)) => Err(pool::silent()),
            listing => Ok(picked(&listing?, names)),
        }
    }

    /// The result has `total_rows` even if it is cut.
    async fn fetch(&self, sql: &str, limits: Limits, zone: Tz, tag: &Tag) -> Result<Table, QueryError> {
        let follow = async {
            let statement = Statement { sql, time: limits.time, zone: zone.name(), tag };
            let mut first = self.client.execute(&statement).await?;
            let layout = first.result_set_meta_data.take().ok_or_else(|| self.client.garbled())?;
            let fields = &layout.row_type;
            let columns: Vec<_> = fields.iter().map(|it| Column::new(&it.name, it.kind())).collect();
            let (mut rows, mut data) = (Rows::new(limits), std::mem::take(&mut first.data));
            'partitions: for next in 1.. {
                for row in data {
                    if row.len() != fields.len() {
                        return Err(self.client.garbled());
                    }
                    let cells = row.iter().zip(fields).zip(&columns).map(|((cell, field), column)| {
                        cell.as_ref().map_or(Value::Null, |cell| field.value(cell, column.kind, zone))
                    });
                    if !rows.push(cells.collect())? {
                        break 'partitions;
                    }
                }
                if next >= layout.partition_info.len() {
                    break;
                }
                data = self.client.partition(&first, next).await?.data;
            }
            let table = rows.into_table(columns);
            match (table.total_rows, layout.num_rows) {
                (Some(read), Some(all)) if read != all => {
                    Err(QueryError::Unavailable(format!("Snowflake sent {read} of the result's {all} rows")))
                }
                (read, all) => Ok(Table { total_rows: read.or(all), ..table }),
            }
        };
        timeout(limits.time, follow).await.map_err(|_| QueryError::TimedOut(limits.time))?
    }
}

#[async_trait]
impl Database for Snowflake {
    fn dialect(&self) -> Dialect {
        Dialect::Snowflake
    }

    async fn schema(&self, role: Option<&str>) -> Result<Arc<Schema>, QueryError> {
        refuse_role(role, Dialect::Snowflake)?;
        self.schemas.get(None, String::new(), introspect::read(self)).await.map_err(QueryError::of_set_up)
    }

    fn lagging_schemas(&self) -> Option<&SchemaCache> {
        Some(&self.schemas)
    }

    async fn run(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError> {
        refuse_role(session.role.as_deref(), Dialect::Snowflake)?;
        let _permit = wait_for_turn(&self.queries, session.limits.time).await?;
        // Snowflake stores a whole result before it sends a row, and the API has no cap.
        let most = rows_to_compute(session);
        let capped = sql.limited_to(most);
        let text = capped.as_deref().unwrap_or(sql.as_str());
        let fetched = self.fetch(text, session.limits, session.now.timezone(), &session.tag).await;
        let mut table = fetched.inspect_err(|error| {
            if matches!(error, QueryError::Invalid(words) if names_something_missing(words)) {
                self.schemas.forget();
            }
        })?;
        table.total_rows = table.total_rows.filter(|&total| capped.is_none() || total < most as u64);
        for column in &mut table.columns {
            column.name = as_written(&column.name, sql.as_str());
        }
        Ok(table)
    }

    /// The size of the partitions that are left after pruning, with all of their columns. Planning needs no
    /// warehouse. A plan that fails prices nothing, as the query will then give its own error.
    async fn estimate(&self, sql: &CheckedSql, session: &Session) -> Result<Option<u64>, QueryError> {
        if stops_early(sql.as_str(), &self.schema(None).await?.catalog) {
            return Ok(None);
        }
        let (explain, limits) =
            (format!("EXPLAIN USING JSON {}", sql.as_str()), Limits::whole(pool::ANSWER_TIME));
        let plan = match self.fetch(&explain, limits, session.now.timezone(), &session.tag).await {
            // What is that slow to plan must not run with no cap.
            Err(error @ QueryError::TimedOut(_)) => return Err(error),
            plan => plan.ok(),
        };
        Ok(plan.and_then(|plan| {
            let plan: serde_json::Value =
                serde_json::from_str(&plan.rows.first()?.first()?.as_text()).ok()?;
            plan["GlobalStats"]["bytesAssigned"].as_u64()
        }))
    }

    async fn ping(&self) -> Result<(), QueryError> {
        rights::listed(self, "SHOW GRANTS".into()).await.map(drop)
    }

    async fn privileges(&self) -> Result<Privileges, QueryError> {
        rights::read(self).await
    }
}

/// Whether it only lists a few rows, which reads far less than its plan says.
fn stops_early(sql: &str, catalog: &Catalog) -> bool {
    let only_lists = |block: &Block| {
        let is_plain = block.filter.is_none() && block.order.is_empty() && block.relations.len() <= 1;
        is_plain && !block.aggregated && !block.distinct
    };
    resolve(sql, catalog).is_ok_and(|query| {
        query[query.top()]
            .limit
            .as_ref()
            .and_then(|limit| limit.rows?.checked_add(limit.offset))
            .is_some_and(|rows| rows <= FEW_ROWS)
            && query.views.is_empty()
            && !has_word(sql, "over")
            && query.blocks().all(|block| only_lists(&query[block]))
    })
}

fn names_something_missing(message: &str) -> bool {
    message.contains("does not exist") || message.contains("invalid identifier")
}

/// Snowflake puts an unquoted name in upper case, which would shout from every heading.
fn as_written(name: &str, sql: &str) -> String {
    let words = sql.split(|letter: char| !letter.is_alphanumeric() && !"_$\"'".contains(letter));
    if sql.contains(&Dialect::Snowflake.quote(name)) || name != name.to_uppercase() {
        return name.into();
    }
    let mut spellings = words.filter(|word| word.eq_ignore_ascii_case(name));
    spellings.next_back().map_or_else(|| name.to_lowercase(), str::to_owned)
}
