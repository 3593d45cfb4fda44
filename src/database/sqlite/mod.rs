//! SQLite: a file opened read-only, behind an authorizer.

mod handle;
mod introspect;
mod math;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures::TryStreamExt;
use libsqlite3_sys as ffi;
use sqlx::sqlite::{SqliteColumn, SqliteConnectOptions, SqliteConnection, SqliteRow};
use sqlx::{
    AssertSqlSafe, Column as _, ConnectOptions, Either, Executor, Row, SqlSafeStr, Statement, TypeInfo,
    ValueRef,
};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::pool::{self, GRACE, Lease, Pool};
use super::rows::{self, Rows};
use super::schema::{INSPECTION_TIME, SchemaCache};
use super::{Database, Limits, Privileges, QueryError, Schema, Session, UrlError, refuse_role};
use crate::domain::{ColumnType, Dialect, Table, Value};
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
        let path = location.strip_prefix("//").unwrap_or(location);
        // Options such as `?mode=rwc` are dropped: the file is only ever read.
        let path =
            path.rsplit_once('?').filter(|(_, options)| options.contains('=')).map_or(path, |(path, _)| path);
        if path.is_empty() || path == ":memory:" {
            return Err(UrlError::Invalid("sqlite: must be followed by the path of a file".into()));
        }
        Ok(Self {
            path: path.into(),
            queries: Pool::new(pool::QUERIES),
            inspections: Pool::new(pool::INSPECTIONS),
            schemas: SchemaCache::new(),
        })
    }

    /// Changes when the file does. An open connection would go on reading one that was replaced.
    fn generation(&self) -> Result<u64, QueryError> {
        let problem = match std::fs::metadata(&self.path) {
            Ok(file) if file.is_file() => {
                let mut hasher = DefaultHasher::new();
                (file.len(), file.modified().ok(), file.created().ok()).hash(&mut hasher);
                return Ok(hasher.finish());
            }
            Ok(_) => "is not a file".to_owned(),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => "does not exist".to_owned(),
            Err(error) => format!("cannot be read ({error})"),
        };
        Err(QueryError::Unavailable(format!("the SQLite file {} {problem}", self.path.display())))
    }

    async fn open(&self) -> Result<SqliteConnection, sqlx::Error> {
        let options = SqliteConnectOptions::new().filename(&self.path).read_only(true).with_regexp();
        let options = options.statement_cache_capacity(0).row_buffer_size(16).disable_statement_logging();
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

    fn failure(&self, error: sqlx::Error, limits: &Limits) -> QueryError {
        let Some(reported) = error.as_database_error() else { return self.unreadable(error) };
        let code: i32 = reported.code().and_then(|code| code.parse().ok()).unwrap_or(ffi::SQLITE_ERROR);
        match code & 0xff {
            ffi::SQLITE_INTERRUPT => QueryError::TimedOut(limits.time),
            ffi::SQLITE_TOOBIG => QueryError::row_too_large(limits.bytes),
            ffi::SQLITE_CONSTRAINT => {
                QueryError::Invalid("REGEXP has a pattern or a text that is not valid".into())
            }
            ffi::SQLITE_ERROR | ffi::SQLITE_AUTH | ffi::SQLITE_MISMATCH | ffi::SQLITE_RANGE => {
                QueryError::Invalid(reported.message().to_owned())
            }
            _ => self.unreadable(error),
        }
    }

    async fn fetch(
        &self,
        connection: &mut SqliteConnection,
        sql: &str,
        limits: Limits,
    ) -> Result<Table, QueryError> {
        let failure = |error| self.failure(error, &limits);
        let (mut rows, mut columns) = (Rows::new(limits), None);
        let mut stream = connection.fetch_many(sqlx::raw_sql(AssertSqlSafe(sql)));
        while let Some(Either::Right(row)) = stream.try_next().await.map_err(failure)? {
            columns.get_or_insert_with(|| row.columns().to_vec());
            let values = (0..row.len()).map(|index| decode(&row, index)).collect::<Result<_, _>>();
            if !rows.push(values.map_err(failure)?)? {
                break;
            }
        }
        drop(stream);
        let columns = match columns {
            Some(columns) => columns,
            None => connection
                .prepare(AssertSqlSafe(sql).into_sql_str())
                .await
                .map_err(failure)?
                .columns()
                .to_vec(),
        };
        Ok(typed(rows.into_table(Vec::new()), &columns))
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
        let stop_when_dropped = stop.clone().drop_guard();
        {
            let mut handle = lease.connection.lock_handle().await.map_err(QueryError::unavailable)?;
            handle::confine(&mut handle, &limits);
            handle.set_progress_handler(STEPS_BETWEEN_CHECKS, move || {
                !stop.is_cancelled() && Instant::now() < deadline
            });
        }
        let fetched =
            timeout(limits.time + GRACE, self.fetch(&mut lease.connection, sql.as_str(), limits)).await;
        let table = fetched.map_err(|_| QueryError::TimedOut(limits.time))?;
        drop(stop_when_dropped);
        // The handle is free once the worker has reset the statement, which unlocks the file.
        if timeout(GRACE, lease.connection.lock_handle()).await.is_ok_and(|handle| handle.is_ok()) {
            lease.release();
        }
        table
    }

    async fn privileges(&self) -> Result<Privileges, QueryError> {
        // SQLite has no users. Opening the file read-only stands in for a role.
        self.generation().map(|_| Privileges::default())
    }
}

fn decode(row: &SqliteRow, index: usize) -> Result<Value, sqlx::Error> {
    let raw = row.try_get_raw(index)?;
    if raw.is_null() {
        return Ok(Value::Null);
    }
    Ok(match raw.type_info().name() {
        "INTEGER" => Value::Int(row.try_get_unchecked(index)?),
        "REAL" => Value::float(row.try_get_unchecked(index)?),
        "BLOB" => rows::from_bytes(row.try_get_unchecked(index)?),
        _ => Value::Text(String::from_utf8_lossy(row.try_get_unchecked(index)?).into_owned()),
    })
}

/// Any column can hold any value, so the values decide its type. The declared type only says
/// what text stands for, and what a column of NULLs would have held.
fn typed(table: Table, columns: &[SqliteColumn]) -> Table {
    let names: Vec<&str> = columns.iter().map(|column| column.name()).collect();
    let mut typed = Table {
        total_rows: table.total_rows,
        truncated: table.truncated,
        ..Table::from_rows(&names, table.rows)
    };
    for (index, column) in columns.iter().enumerate() {
        let declared = introspect::kind(column.type_info().name());
        let fits = |value: &Value| match (value, declared) {
            (Value::Null, _) => true,
            (Value::Text(text), ColumnType::Date) => text.parse::<chrono::NaiveDate>().is_ok(),
            (Value::Text(text), ColumnType::Timestamp) => {
                text.get(..10).is_some_and(|day| day.parse::<chrono::NaiveDate>().is_ok())
            }
            (Value::Text(text), ColumnType::Bytes) => text.starts_with("\\x"),
            _ => false,
        };
        if typed.values(index).all(fits) {
            typed.columns[index].kind = declared;
        }
    }
    typed
}
