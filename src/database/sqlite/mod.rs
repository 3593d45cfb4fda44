//! SQLite: a file opened read-only, behind an authorizer.

mod handle;
mod introspect;
mod math;
mod redact;
pub(super) mod scratch;
mod statement;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use sqlx::ConnectOptions;
use sqlx::sqlite::{SqliteConnectOptions, SqliteConnection};
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::pool::{self, GRACE, Lease, Pool};
use super::schema::{INSPECTION_TIME, SchemaCache};
use super::{Database, Privileges, QueryError, Schema, Session, UrlError, refuse_role, stamp};
use crate::connection::file_and_options;
use crate::domain::{Catalog, Dialect, Table};
use crate::sql::CheckedSql;

/// Steps of SQLite's virtual machine between looks at the clock.
const STEPS_BETWEEN_CHECKS: i32 = 2_000;

pub(super) struct Sqlite {
    path: PathBuf,
    queries: Pool<SqliteConnection>,
    inspections: Pool<SqliteConnection>,
    schemas: SchemaCache,
}

impl Sqlite {
    /// `location` is what follows `sqlite:`.
    pub fn new(location: &str) -> Result<Self, UrlError> {
        let (path, mut options) = file_and_options(location);
        // These concern writing and locking, and the file is only ever read.
        for key in [
            "mode",
            "cache",
            "immutable",
            "uri",
            "busytimeout",
            "journalmode",
            "foreignkeys",
            "checksamethread",
        ] {
            options.take(key)?;
        }
        options.finish("none for SQLite")?;
        if path.is_empty() || path == ":memory:" {
            return Err(UrlError::Invalid("sqlite: must be followed by the path of a file".into()));
        }
        Ok(Self {
            path: path.into(),
            queries: Pool::to_file(pool::QUERIES),
            inspections: Pool::to_file(pool::INSPECTIONS),
            schemas: SchemaCache::new(),
        })
    }

    /// Changes when the file does. An open connection would go on reading one that was replaced.
    fn generation(&self) -> Result<u64, QueryError> {
        stamp::of(&self.path, Dialect::Sqlite)
    }

    async fn open(&self) -> Result<SqliteConnection, sqlx::Error> {
        let options = SqliteConnectOptions::new().filename(&self.path).read_only(true).with_regexp();
        let options = options.statement_cache_capacity(0).disable_statement_logging();
        let mut connection = options.connect().await?;
        handle::prepare(&mut connection.lock_handle().await?)?;
        Ok(connection)
    }

    async fn lease<'p>(
        &self,
        pool: &'p Pool<SqliteConnection>,
        patience: Duration,
    ) -> Result<Lease<'p, SqliteConnection>, QueryError> {
        pool.lease(patience, self.generation()?, self.open()).await
    }

    fn unreadable(&self, error: sqlx::Error) -> QueryError {
        match QueryError::unavailable(error) {
            QueryError::Unavailable(cause) => {
                QueryError::Unavailable(format!("{}: {cause}", self.path.display()))
            }
            other => other,
        }
    }
}

#[async_trait]
impl Database for Sqlite {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    async fn schema(&self, role: Option<&str>) -> Result<Arc<Schema>, QueryError> {
        refuse_role(role, Dialect::Sqlite)?;
        let mut lease = self.lease(&self.inspections, INSPECTION_TIME).await?;
        let version =
            introspect::version(&mut lease.connection).await.map_err(|error| self.unreadable(error))?;
        let read =
            async { introspect::read(&mut lease.connection).await.map_err(|error| self.unreadable(error)) };
        let schema = self.schemas.get(None, version, read).await?;
        lease.release();
        Ok(schema)
    }

    async fn run(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError> {
        refuse_role(session.role.as_deref(), Dialect::Sqlite)?;
        let limits = session.limits;
        let mut lease = self.lease(&self.queries, limits.time).await?;
        let (stop, deadline) = (CancellationToken::new(), Instant::now() + limits.time);
        let _stop_when_dropped = stop.clone().drop_guard();
        let (mut connection, sql) = (lease.connection, sql.as_str().to_owned());
        let work = spawn_blocking(move || {
            let handle =
                Handle::current().block_on(connection.lock_handle()).map_err(QueryError::unavailable);
            let table = handle.and_then(|mut handle| {
                handle::confine(&mut handle, &limits);
                let goes_on = move || !stop.is_cancelled() && Instant::now() < deadline;
                handle.set_progress_handler(STEPS_BETWEEN_CHECKS, goes_on);
                let table = statement::fetch(&mut handle, &sql, limits);
                handle.remove_progress_handler();
                table
            });
            (connection, table)
        });
        let ended =
            timeout(limits.time + GRACE, work).await.map_err(|_| QueryError::TimedOut(limits.time))?;
        let (connection, table) = ended.map_err(|error| QueryError::Unavailable(error.to_string()))?;
        lease.connection = connection;
        lease.release();
        table
    }

    fn sqlite_file(&self) -> Option<&Path> {
        Some(&self.path)
    }

    async fn write_marks(&self, catalog: &Catalog) -> HashMap<String, String> {
        let Ok(mark) = stamp::with_log(&self.path, "-wal", Dialect::Sqlite) else { return HashMap::new() };
        catalog.tables().iter().map(|table| (table.sql_name.clone(), mark.to_string())).collect()
    }

    async fn privileges(&self) -> Result<Privileges, QueryError> {
        // SQLite has no users. Opening the file read-only stands in for a role.
        self.generation().map(|_| Privileges::default())
    }
}
