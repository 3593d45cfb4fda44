//! The one way that the rest of Tally reads a database.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::DateTime;
use chrono_tz::Tz;

use super::{Database, Limits, QueryError, Schema, Session};
use crate::domain::{Catalog, Dialect, Table, Value};
use crate::sql::{self, CheckedSql};

/// The guard, a database and its catalog, at one reading of the clock.
#[derive(Clone)]
pub struct Reader {
    database: Arc<dyn Database>,
    schema: Arc<Schema>,
    session: Session,
}

impl Reader {
    /// Cheap while the schema is unchanged, so open one for each turn.
    pub async fn open(
        database: Arc<dyn Database>,
        limits: Limits,
        now: DateTime<Tz>,
    ) -> Result<Self, QueryError> {
        Self::open_as(database, Session { limits, now, role: None }).await
    }

    /// With a role, the catalog and every query have that role's rights.
    pub async fn open_as(database: Arc<dyn Database>, session: Session) -> Result<Self, QueryError> {
        let schema = database.schema(session.role.as_deref()).await?;
        Ok(Self { database, schema, session })
    }

    pub fn catalog(&self) -> &Arc<Catalog> {
        &self.schema.catalog
    }

    pub fn dialect(&self) -> Dialect {
        self.database.dialect()
    }

    pub fn now(&self) -> DateTime<Tz> {
        self.session.now
    }

    pub fn limits(&self) -> Limits {
        self.session.limits
    }

    /// If a cap cuts the result, its rows are counted in what is left of the time limit.
    pub async fn query(&self, sql: &str) -> Result<Table, QueryError> {
        let (sql, limits, started) = (self.check(sql)?, self.limits(), Instant::now());
        let mut table = self.run(&sql, limits).await?;
        if let Some(time) = limits.time.checked_sub(started.elapsed()).filter(|_| table.truncated) {
            let limits = Limits { time, cost: limits.cost, ..Limits::default() };
            let counted = self.run(&sql.counting(table.columns.len()), limits).await;
            table.total_rows = match counted.as_ref().map(|counted| counted.values(0).next()) {
                // A smaller count means that the data changed in between.
                Ok(Some(&Value::Int(total))) if total > table.rows.len() as i64 => Some(total as u64),
                _ => None,
            };
        }
        Ok(table)
    }

    /// A query with a row cap and a time limit of its own. A cut result is not counted.
    pub async fn probe(&self, sql: &str, rows: usize, time: Duration) -> Result<Table, QueryError> {
        self.run(&self.check(sql)?, Limits { rows, time, ..self.limits() }).await
    }

    /// For each table that the engine can tell, by `sql_name`, text that changes when its rows do.
    pub async fn write_marks(&self) -> HashMap<String, String> {
        self.database.write_marks(self.catalog()).await
    }

    fn check(&self, sql: &str) -> Result<CheckedSql, QueryError> {
        Ok(sql::check_with(sql, self.dialect(), &self.schema.functions)?.pinned(self.now())?)
    }

    async fn run(&self, sql: &CheckedSql, limits: Limits) -> Result<Table, QueryError> {
        // To the servers a limit of zero means none, and one past 24 days is an error.
        let time = limits.time.clamp(Duration::from_millis(1), Duration::from_secs(24 * 3600));
        let session = Session { limits: Limits { time, ..limits }, ..self.session.clone() };
        let mut table = self.database.run(sql, &session).await?;
        for column in &mut table.columns {
            column.name = sql.original_name(&column.name);
        }
        Ok(table)
    }
}
