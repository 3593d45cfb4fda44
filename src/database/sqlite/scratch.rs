//! One turn's own SQLite connection, which finishes a query whose tables do not travel inside it.
//!
//! Its tables are temporary, so SQLite keeps them in a file that has no name.

use std::collections::HashSet;
use std::ffi::{CString, c_int};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use libsqlite3_sys as ffi;
use sqlx::ConnectOptions;
use sqlx::sqlite::{LockedSqliteHandle, SqliteConnectOptions, SqliteConnection};
use tokio::runtime::Handle;
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::statement::{self, Statement};
use super::{STEPS_BETWEEN_CHECKS, handle};
use crate::database::attached::Guest;
use crate::database::{Limits, QueryError};
use crate::domain::{ColumnType, Dialect, Table, Value};
use crate::sql;

pub const DIALECT: Dialect = Dialect::Sqlite;
pub const MIDNIGHT: &str = " 00:00:00";

/// It compares text as the database that it stands in for does.
pub struct Scratch {
    host: Dialect,
    /// The database itself, which is opened read-only, if it is SQLite's.
    file: Option<PathBuf>,
    state: Arc<Mutex<Option<Loaded>>>,
}

/// A connection, and the names of the tables that it holds.
type Loaded = (SqliteConnection, HashSet<String>);

impl Scratch {
    pub fn new(host: Dialect, file: Option<&Path>) -> Self {
        Self { host, file: file.map(Into::into), state: Arc::default() }
    }

    /// Loads those of `guests` that it lacks, and runs `sql` read-only.
    pub async fn run(&self, guests: Vec<Guest>, sql: &str, limits: Limits) -> Result<Table, QueryError> {
        let (sql, host, file) = (sql::check(sql, DIALECT)?, self.host, self.file.clone());
        let mut state = self.state.clone().lock_owned().await;
        let stop = CancellationToken::new();
        let _stop_when_dropped = stop.clone().drop_guard();
        let work = spawn_blocking(move || {
            let runtime = Handle::current();
            // After a failure while loading, the next query starts afresh.
            let (mut connection, mut loaded) = match state.take() {
                Some(open) => open,
                None => {
                    (runtime.block_on(open(host, file)).map_err(QueryError::unavailable)?, HashSet::new())
                }
            };
            let mut locked = runtime.block_on(connection.lock_handle()).map_err(QueryError::unavailable)?;
            for guest in guests.iter().filter(|guest| loaded.insert(guest.name.clone())) {
                load(&mut locked, guest, host).map_err(QueryError::unavailable)?;
            }
            handle::confine(&mut locked, &limits);
            let deadline = Instant::now() + limits.time;
            let goes_on = move || !stop.is_cancelled() && Instant::now() < deadline;
            locked.set_progress_handler(STEPS_BETWEEN_CHECKS, goes_on);
            let table = statement::fetch(&mut locked, sql.as_str(), limits);
            locked.remove_progress_handler();
            drop(locked);
            *state = Some((connection, loaded));
            table
        });
        work.await.map_err(|error| QueryError::Unavailable(error.to_string()))?
    }
}

async fn open(host: Dialect, file: Option<PathBuf>) -> Result<SqliteConnection, sqlx::Error> {
    let like = if DIALECT.understands(host) || host.text.ignores_case { "OFF" } else { "ON" };
    let options = match file {
        Some(file) => SqliteConnectOptions::new().filename(file).read_only(true),
        None => SqliteConnectOptions::new().in_memory(true),
    };
    let options = options.with_regexp().disable_statement_logging();
    let options = options.pragma("temp_store", "FILE").pragma("case_sensitive_like", like);
    let mut connection = options.connect().await?;
    handle::prepare(&mut connection.lock_handle().await?)?;
    Ok(connection)
}

fn load(locked: &mut LockedSqliteHandle, guest: &Guest, host: Dialect) -> Result<(), sqlx::Error> {
    let database = locked.as_raw_handle().as_ptr();
    let prepare = |sql: String| {
        let sql = CString::new(sql).map_err(|error| sqlx::Error::Protocol(error.to_string()))?;
        let mut statement = Statement(null_mut());
        // SAFETY: the handle is locked, and `sql` is terminated.
        let code =
            unsafe { ffi::sqlite3_prepare_v2(database, sql.as_ptr(), -1, &mut statement.0, null_mut()) };
        handle::succeeded(code).map(|()| statement)
    };
    let step = |statement: &Statement| {
        // SAFETY: the statement is prepared. Resetting it returns the outcome of its step.
        handle::succeeded(unsafe {
            ffi::sqlite3_step(statement.0);
            ffi::sqlite3_reset(statement.0)
        })
    };
    // SAFETY: the handle is locked. The authorizer is set again before any query runs.
    unsafe { ffi::sqlite3_set_authorizer(database, None, null_mut()) };
    let columns =
        guest.columns.iter().map(|it| format!("{} {}", DIALECT.quote(&it.name), declared(it.kind, host)));
    step(&prepare(format!("CREATE TEMP TABLE {} ({})", guest.name, columns.format(", ")))?)?;
    step(&prepare("BEGIN".into())?)?;
    let marks = guest.columns.iter().map(|_| "?").join(", ");
    let insert = prepare(format!("INSERT INTO {} VALUES ({marks})", guest.name))?;
    let stands_in = !DIALECT.understands(host);
    for row in guest.rows() {
        for (place, (value, column)) in (1..).zip(row.iter().zip(&guest.columns)) {
            let code = match value {
                Value::Text(text) if stands_in && column.kind == ColumnType::Timestamp => {
                    bind(&insert, place, &Value::Text(comparable_time(text).to_owned()))
                }
                _ => bind(&insert, place, value),
            };
            handle::succeeded(code)?;
        }
        step(&insert)?;
    }
    step(&prepare("COMMIT".into())?)
}

/// SQLite compares times as text. Without its zone, and with midnight as the bare day, a timestamp
/// compares with dates and other timestamps as it does in its own engine.
fn comparable_time(text: &str) -> &str {
    let zone = text.rfind(['+', '-']).filter(|&at| at >= "2024-01-01 00:00:00".len());
    let local = &text[..zone.unwrap_or(text.len())];
    local.strip_suffix(MIDNIGHT).unwrap_or(local)
}

fn declared(kind: ColumnType, host: Dialect) -> &'static str {
    match kind {
        ColumnType::Integer | ColumnType::Boolean => "INTEGER",
        ColumnType::Decimal | ColumnType::Float => "REAL",
        ColumnType::Date => "DATE",
        ColumnType::Timestamp => "TIMESTAMP",
        _ if host.text.ignores_case => "TEXT COLLATE NOCASE",
        _ => "TEXT",
    }
}

fn bind(statement: &Statement, place: c_int, value: &Value) -> c_int {
    // SAFETY: the statement is prepared, and SQLite copies the text before the call returns.
    unsafe {
        match value {
            Value::Null => ffi::sqlite3_bind_null(statement.0, place),
            Value::Bool(truth) => ffi::sqlite3_bind_int64(statement.0, place, (*truth).into()),
            Value::Int(number) => ffi::sqlite3_bind_int64(statement.0, place, *number),
            Value::Float(number) => ffi::sqlite3_bind_double(statement.0, place, *number),
            Value::Decimal(text) | Value::Text(text) => {
                let length = c_int::try_from(text.len()).unwrap_or(c_int::MAX);
                ffi::sqlite3_bind_text(
                    statement.0,
                    place,
                    text.as_ptr().cast(),
                    length,
                    ffi::SQLITE_TRANSIENT(),
                )
            }
        }
    }
}
