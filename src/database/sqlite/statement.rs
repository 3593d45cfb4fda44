//! Steps one SQLite statement on the calling thread.
//!
//! sqlx would copy each value and pass each row between threads, and would run a second statement.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::{null, null_mut};

use chrono::NaiveDate;
use libsqlite3_sys as ffi;
use sqlx::sqlite::LockedSqliteHandle;

use super::introspect;
use crate::database::rows::{self, Rows};
use crate::database::{Limits, QueryError};
use crate::domain::{ColumnType, Table, Value};

/// Lives within one call that holds the connection's lock.
pub(super) struct Statement(pub *mut ffi::sqlite3_stmt);

pub(super) fn fetch(handle: &mut LockedSqliteHandle, sql: &str, limits: Limits) -> Result<Table, QueryError> {
    let database = handle.as_raw_handle().as_ptr();
    // SAFETY: the handle is locked, and the message is copied at once.
    let failure = |code| failure(code, unsafe { text(ffi::sqlite3_errmsg(database)) }, &limits);
    let sql = CString::new(sql).map_err(|error| QueryError::Invalid(error.to_string()))?;
    let (mut statement, mut rest) = (Statement(null_mut()), null());
    // SAFETY: the handle is locked, and `sql` is terminated.
    let code = unsafe { ffi::sqlite3_prepare_v2(database, sql.as_ptr(), -1, &mut statement.0, &mut rest) };
    if code != ffi::SQLITE_OK {
        return Err(failure(code));
    }
    let columns = statement.columns();
    // SAFETY: `rest` points into `sql`. A NULL statement counts as read-only, with no columns.
    if unsafe { *rest != 0 || ffi::sqlite3_stmt_readonly(statement.0) == 0 } || columns.is_empty() {
        return Err(QueryError::Invalid("it is not a single query".into()));
    }
    let mut rows = Rows::new(limits);
    loop {
        // SAFETY: the statement is prepared.
        match unsafe { ffi::sqlite3_step(statement.0) } {
            ffi::SQLITE_ROW if rows.push(statement.row(columns.len(), &limits)?)? => {}
            ffi::SQLITE_ROW | ffi::SQLITE_DONE => break,
            code => return Err(failure(code)),
        }
    }
    // Stepping prepares the statement again if the schema has changed, so its columns may have too.
    if statement.columns() != columns {
        drop(statement);
        return fetch(handle, &sql.to_string_lossy(), limits);
    }
    Ok(typed(rows.into_table(Vec::new()), &columns))
}

impl Statement {
    /// Each column's name and declared type.
    fn columns(&self) -> Vec<(String, String)> {
        // SAFETY: the indexes are in range, and the strings are copied at once.
        unsafe {
            let column = |index| {
                (
                    text(ffi::sqlite3_column_name(self.0, index)),
                    text(ffi::sqlite3_column_decltype(self.0, index)),
                )
            };
            (0..ffi::sqlite3_column_count(self.0)).map(column).collect()
        }
    }

    fn row(&self, width: usize, limits: &Limits) -> Result<Vec<Value>, QueryError> {
        let (mut row, mut size) = (Vec::with_capacity(width), 0);
        for index in 0..width as c_int {
            // SAFETY: the statement stands on a row, and the bytes are copied before it moves on.
            row.push(unsafe {
                match ffi::sqlite3_column_type(self.0, index) {
                    ffi::SQLITE_NULL => Value::Null,
                    ffi::SQLITE_INTEGER => Value::Int(ffi::sqlite3_column_int64(self.0, index)),
                    ffi::SQLITE_FLOAT => Value::float(ffi::sqlite3_column_double(self.0, index)),
                    kind => {
                        let start = match kind {
                            ffi::SQLITE_BLOB => ffi::sqlite3_column_blob(self.0, index).cast(),
                            _ => ffi::sqlite3_column_text(self.0, index),
                        };
                        let length = ffi::sqlite3_column_bytes(self.0, index) as usize;
                        size += length;
                        if size > limits.bytes.max(rows::MIN_ROW_LIMIT) {
                            return Err(QueryError::row_too_large(limits.bytes));
                        }
                        let bytes =
                            if start.is_null() { &[] } else { std::slice::from_raw_parts(start, length) };
                        match kind {
                            ffi::SQLITE_BLOB => rows::from_bytes(bytes),
                            _ => Value::Text(String::from_utf8_lossy(bytes).into_owned()),
                        }
                    }
                }
            });
        }
        Ok(row)
    }
}

impl Drop for Statement {
    fn drop(&mut self) {
        // SAFETY: it is NULL or prepared, and is not used again. This also unlocks the file.
        unsafe { ffi::sqlite3_finalize(self.0) };
    }
}

/// # Safety
/// `pointer` is NULL or a terminated string.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        String::new()
    } else {
        // SAFETY: as the caller promises.
        unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned()
    }
}

fn failure(code: c_int, message: String, limits: &Limits) -> QueryError {
    match code & 0xff {
        ffi::SQLITE_INTERRUPT => QueryError::TimedOut(limits.time),
        ffi::SQLITE_TOOBIG => QueryError::row_too_large(limits.bytes),
        ffi::SQLITE_NOMEM => {
            QueryError::Invalid("it needs too much memory. Select fewer or shorter values.".into())
        }
        // This is how sqlx's REGEXP fails.
        ffi::SQLITE_CONSTRAINT => {
            QueryError::Invalid("REGEXP has a pattern or a text that is not valid".into())
        }
        ffi::SQLITE_ERROR | ffi::SQLITE_AUTH | ffi::SQLITE_MISMATCH | ffi::SQLITE_RANGE => {
            QueryError::Invalid(message)
        }
        _ => QueryError::Unavailable(message),
    }
}

/// Any column can hold any value, so the values decide its type. The declared type only says
/// what text stands for, and what a column of NULLs would have held.
fn typed(table: Table, columns: &[(String, String)]) -> Table {
    let names: Vec<&str> = columns.iter().map(|(name, _)| name.as_str()).collect();
    let mut typed = Table {
        total_rows: table.total_rows,
        truncated: table.truncated,
        ..Table::from_rows(&names, table.rows)
    };
    let is_date = |text: &str| text.len() == 10 && text.parse::<NaiveDate>().is_ok();
    for (index, (_, declared)) in columns.iter().enumerate() {
        let declared = introspect::kind(declared);
        let fits = |value: &Value| match (value, declared) {
            (Value::Null, _) => true,
            (Value::Text(text), ColumnType::Date) => is_date(text),
            (Value::Text(text), ColumnType::Timestamp) => text.get(..10).is_some_and(is_date),
            (Value::Text(text), ColumnType::Bytes) => text.starts_with("\\x"),
            _ => false,
        };
        if typed.values(index).all(fits) {
            typed.columns[index].kind = declared;
        }
    }
    typed
}
