//! One sheet of a file, as a table.

use std::collections::HashSet;
use std::sync::Arc;

use deunicode::deunicode;
use itertools::Itertools;

use super::{column, names};
use crate::database::contents_of_rows;
use crate::database::schema::fingerprint;
use crate::domain::sensitivity::Sensitivity;
use crate::domain::{ColumnDef, Dialect, TableDef};
use crate::spreadsheet::Sheet;
use crate::sql::policy::Content;

/// The rows by which a column is judged are spread over this many of the first.
const ROWS_JUDGED: usize = 20_000;

const MAX_ROWS_KEYED: usize = 200_000;
const KEY_CANDIDATES: usize = 4;

#[derive(Clone)]
pub struct FileTable {
    /// The same for the same sheet of the same bytes.
    pub id: String,
    /// The file's name.
    pub file: String,
    pub sheet: Arc<Sheet>,
    pub table: TableDef,
    /// The columns whose values no prompt may hold.
    pub private: Vec<String>,
}

impl FileTable {
    /// `is_protected` gives the policy's word on a column, if it has one.
    pub fn new(
        id: String,
        file: String,
        sheet: Arc<Sheet>,
        dialect: Dialect,
        is_protected: impl Fn(&TableDef, &ColumnDef) -> Option<bool>,
    ) -> Self {
        let (name, sql_name) = names(&sheet.name, dialect);
        let mut table = TableDef {
            name,
            sql_name,
            on_search_path: true,
            is_attached: true,
            columns: sheet.columns.iter().map(|it| column(&it.name, it.kind, dialect)).collect(),
            // It sets the catalog's fingerprint apart, so that nothing remembered of one file serves another.
            comment: Some(id.clone()),
            estimated_rows: Some(sheet.len() as u64),
            ..TableDef::default()
        };
        table.unique_keys.extend(key(&sheet).map(|place| vec![table.columns[place].name.clone()]));
        let step = (sheet.len().min(ROWS_JUDGED) / 400).max(1);
        let rows = sheet.rows().take(ROWS_JUDGED).step_by(step).collect_vec();
        let contents =
            contents_of_rows(&table, &table.columns.iter().collect_vec(), &rows).unwrap_or_default();
        let is_private = |column: &&ColumnDef| {
            is_protected(&table, column).unwrap_or_else(|| {
                Sensitivity::of_column(&table, column) == Sensitivity::Secret
                    || contents.get(&column.name).is_some_and(Content::is_protected)
            })
        };
        let private = table.columns.iter().filter(is_private).map(|column| column.name.clone()).collect();
        Self { id, file, sheet, table, private }
    }
}

/// A column that tells the rows apart on any engine, by which the checks can see that a join repeats them.
fn key(sheet: &Sheet) -> Option<usize> {
    let is_key = |&place: &usize| {
        let mut seen = HashSet::new();
        // Some engines compare text without its case and its accents.
        let mut is_new = |text: &str| seen.insert(fingerprint(deunicode(text).to_lowercase()));
        sheet.rows().all(|row| !row[place].is_null() && is_new(&row[place].as_text()))
    };
    (0..sheet.columns.len().min(KEY_CANDIDATES)).filter(|_| sheet.len() <= MAX_ROWS_KEYED).find(is_key)
}
