//! The databases that Tally reads.

mod attached;
mod bigquery;
mod cancel;
mod clickhouse;
mod cost;
mod databricks;
mod duckdb;
mod error;
#[cfg(test)]
mod fence_tests;
mod http;
mod information_schema;
mod jwt;
mod kept_schema;
mod mysql;
mod paid_sample;
mod pii_judge;
mod pii_scanner;
mod polling;
mod pool;
mod postgres;
mod query_log;
mod reader;
mod restriction;
mod result_memory;
mod row_security;
mod rows;
mod schema;
#[cfg(test)]
#[path = "../../tests/support/servers/engines/mod.rs"]
pub mod servers;
mod snowflake;
mod sqlite;
mod stamp;
mod tag;
mod text;
mod trino;
mod verdicts;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use chrono::DateTime;
use chrono_tz::Tz;

pub use attached::{Attached, FileTable, LookUpCap, OtherDatabase, plain_name};
pub use cancel::finish_cancelling;
pub use cost::{Allowance, Scanned};
pub use error::QueryError;
pub use pii_judge::contents_of_rows;
pub use pii_scanner::PiiScanner;
pub use query_log::QueryLog;
pub use reader::{Reader, Widened};
pub use restriction::{Hold, Restriction, Terms};
pub use result_memory::ResultMemory;
pub use row_security::secured_tables;
pub use schema::{Schema, SchemaCache};
pub use tag::{Tag, Trace};

pub use crate::connection::UrlError;
use crate::connection::{check_scheme, normalized};
use crate::domain::{Catalog, ColumnDef, Dialect, Table, TableDef};
use crate::net::Network;
use crate::sql::CheckedSql;

/// One engine. Everything above this module reads through a [`Reader`].
#[async_trait]
pub trait Database: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// What `role`, or else the connection's own user, can read. Cheap while nothing changes.
    async fn schema(&self, role: Option<&str>) -> Result<Arc<Schema>, QueryError>;

    /// Where the schema is kept, if [`Self::schema`] can miss a change of columns until that is cleared.
    fn lagging_schemas(&self) -> Option<&SchemaCache> {
        None
    }

    /// Runs a query read-only and within its limits. A result that is cut has no `total_rows`, unless the
    /// engine tells it anyway. Dropping the future stops the work in the database.
    async fn run(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError>;

    /// The bytes that `sql` would be billed for, any minimum included, if the engine can tell
    /// without running it and free of charge.
    async fn estimate(&self, _sql: &CheckedSql, _session: &Session) -> Result<Option<u64>, QueryError> {
        Ok(None)
    }

    /// Rows from all over `table`, with its `total_rows`, if the engine can list them free of charge.
    async fn preview(
        &self,
        _table: &TableDef,
        _columns: &[&ColumnDef],
        _session: &Session,
    ) -> Result<Option<Table>, QueryError> {
        Ok(None)
    }

    async fn privileges(&self) -> Result<Privileges, QueryError>;

    /// The file, if SQLite can read it. A file's rows can then stand beside it as a temporary table.
    fn sqlite_file(&self) -> Option<&Path> {
        None
    }

    /// Fails unless the database answers its user.
    async fn ping(&self) -> Result<(), QueryError> {
        self.privileges().await.map(drop)
    }

    /// False if reading the schema or the rights would wake a warehouse, or keep it awake. Then only
    /// a question or the operator has them read.
    async fn has_free_catalog(&self) -> bool {
        true
    }

    /// Fails if the result of `sql` depends on time zones that the server does not know.
    async fn check_time_zones(
        &self,
        _sql: &CheckedSql,
        _catalog: &Catalog,
        _session: &Session,
    ) -> Result<(), QueryError> {
        Ok(())
    }

    /// For each table that the engine can tell, by `sql_name`, text that changes when its rows do.
    async fn write_marks(&self, _catalog: &Catalog) -> HashMap<String, String> {
        HashMap::new()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    pub time: Duration,
    pub rows: usize,
    pub bytes: usize,
    /// The highest planner's estimate that PostgreSQL may start on. Reading ten million rows is
    /// about 200,000, and a correlated subquery on each of them about 100 million.
    pub cost: f64,
    /// The most bytes that a query may scan where that costs money, before and after a person approves it.
    pub scan: u64,
    pub approved_scan: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(30),
            rows: 100_000,
            bytes: 32 << 20,
            cost: 1e10,
            scan: 100_000_000_000,
            approved_scan: 10_000_000_000_000,
        }
    }
}

impl Limits {
    /// For one of Tally's own statements, whose result must not be cut.
    fn whole(time: Duration) -> Self {
        Self { time, rows: usize::MAX, bytes: usize::MAX, ..Self::default() }
    }
}

/// The conditions that one query runs under.
#[derive(Clone, Debug)]
pub struct Session {
    pub limits: Limits,
    /// The time, in the business's time zone.
    pub now: DateTime<Tz>,
    /// A PostgreSQL role to act as. The other engines refuse one.
    pub role: Option<String>,
    pub tag: Tag,
    /// Where a driver adds the bytes that its engine says the query scanned.
    pub scanned: Scanned,
    /// Without one, a sample is held only to the limits of any query.
    pub allowance: Option<Allowance>,
}

impl Session {
    /// As the connection's own user, for no turn.
    pub fn new(limits: Limits, now: DateTime<Tz>) -> Self {
        Self { limits, now, role: None, tag: Tag::default(), scanned: Scanned::default(), allowance: None }
    }
}

/// What the connection's user could do beyond reading.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Privileges {
    pub user: String,
    /// Phrases that follow the user's name, such as "is a superuser". Empty for a proper role.
    pub excess: Vec<String>,
    /// The engine would not list the rights, so `excess` may lack some.
    pub is_unchecked: bool,
    /// What makes a proper role on this engine.
    pub role_sql: &'static str,
    /// Takes back rights that every role has, and so a new role would have too.
    pub revoke_sql: Option<String>,
}

impl Privileges {
    /// How to be rid of the excess.
    pub fn remedy(&self) -> String {
        let revoke = self.revoke_sql.iter().map(|sql| format!("Take that right from every role:\n\n{sql}"));
        let needs_role = self.excess.len() > usize::from(self.revoke_sql.is_some());
        let role = format!(
            "Make a role that can only read, and put it in the database's URL:\n\n{}",
            self.role_sql.trim()
        );
        revoke.chain(needs_role.then_some(role)).collect::<Vec<_>>().join("\n\n")
    }
}

/// Reads the URL and contacts no server, so it also succeeds while the database is down.
pub fn connect(url: &str) -> Result<Arc<dyn Database>, UrlError> {
    connect_through(url, &|_| None)
}

/// `variable` reads the environment, which may hold a proxy, trust roots and credentials.
pub fn connect_through(
    url: &str,
    variable: &dyn Fn(&str) -> Option<String>,
) -> Result<Arc<dyn Database>, UrlError> {
    let plain = normalized(url);
    let (scheme, rest) = plain.split_once(':').ok_or(UrlError::UnknownEngine)?;
    check_scheme(scheme)?;
    Ok(match scheme {
        "sqlite" => Arc::new(sqlite::Sqlite::new(rest)?),
        "duckdb" => Arc::new(duckdb::DuckDb::new(rest, variable)?),
        "clickhouse" | "clickhouses" | "clickhousedb" | "ch" => {
            Arc::new(clickhouse::ClickHouse::new(url, Network::new(variable))?)
        }
        "postgres" | "postgresql" => Arc::new(postgres::Postgres::new(url)?),
        "mysql" | "mariadb" => Arc::new(mysql::MySql::new(url)?),
        "bigquery" => Arc::new(bigquery::BigQuery::new(&plain, variable)?),
        "trino" => Arc::new(trino::Trino::new(url, Network::new(variable))?),
        "snowflake" => Arc::new(snowflake::Snowflake::new(url, variable)?),
        "databricks" => Arc::new(databricks::Databricks::new(url, variable)?),
        _ => return Err(UrlError::UnknownEngine),
    })
}

/// Ignoring a role would show its holder more than it should.
fn refuse_role(role: Option<&str>, dialect: Dialect) -> Result<(), QueryError> {
    match role {
        Some(_) => {
            Err(QueryError::Unavailable(format!("{} cannot run a query as another role", dialect.name())))
        }
        None => Ok(()),
    }
}
