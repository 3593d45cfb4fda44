//! The digest of a file, which quotes no more of it than of a table in the database.

use super::{digest, profiling};
use crate::database::FileTable;
use crate::domain::{Catalog, Value};

/// A line on each column that has something to tell. `rows` are the file's first.
pub fn file_digest(file: &FileTable, rows: &[Vec<Value>], catalog: &Catalog) -> Vec<String> {
    let mut profile = profiling::of_rows(&file.table, rows, file.sheet.len());
    profile.columns.retain(|column| !file.private.contains(&column.name));
    digest::columns::lines(&file.table, &profile, catalog).into_iter().map(|line| line.text).collect()
}
