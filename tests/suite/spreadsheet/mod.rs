//! Reading files and pasted lists, and writing workbooks.

mod cells;
mod fixtures;
mod formats;
mod layout;
mod limits;
mod lists;
mod samples;
mod totals;
mod workbook;

use tallybot::domain::ColumnType;
use tallybot::spreadsheet::{FileError, Hints, Sheet, read};

fn try_read(bytes: impl AsRef<[u8]>) -> Result<Vec<Sheet>, FileError> {
    read("data.csv", bytes.as_ref(), Hints::default())
}

/// The one table of a file.
#[track_caller]
fn sheet(bytes: impl AsRef<[u8]>) -> Sheet {
    let mut sheets = try_read(bytes).unwrap();
    assert_eq!(sheets.len(), 1, "{:#?}", sheets.iter().map(Sheet::summary).collect::<Vec<_>>());
    sheets.remove(0)
}

/// Each row with `|` between its cells.
fn lines(sheet: &Sheet) -> Vec<String> {
    sheet.rows().map(|row| row.iter().map(|value| value.as_text()).collect::<Vec<_>>().join("|")).collect()
}

fn names(sheet: &Sheet) -> Vec<&str> {
    sheet.columns.iter().map(|column| column.name.as_str()).collect()
}

fn kinds(sheet: &Sheet) -> Vec<ColumnType> {
    sheet.columns.iter().map(|column| column.kind).collect()
}
