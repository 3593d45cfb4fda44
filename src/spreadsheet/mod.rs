//! Reads the files and pasted lists that people send, and writes answers as workbooks.
//!
//! Each format is first read into a `Grid` of cells as they were saved. `layout` finds the tables in
//! it, `profile` settles the type of each column, and `totals` finds the rows that add up others.

pub mod answer;
mod archive;
mod assemble;
mod biff;
mod cell;
mod date;
mod delimited;
mod error;
mod excel;
mod format;
mod grid;
mod header;
mod layout;
mod list;
mod names;
mod notes;
mod number;
mod number_format;
mod ods;
mod parquet;
mod profile;
mod sheet;
mod totals;
pub mod workbook;
mod workbook_cell;

use std::io::Read;
use std::panic::catch_unwind;
use std::path::Path;

pub use error::FileError;
pub use list::read_list;
pub use notes::{LeftOut, Note};
pub use sheet::{Sheet, SheetColumn};

use crate::domain::Upload;
use assemble::Ambiguity;
use format::Format;

pub const MAX_BYTES: usize = 50 << 20;
/// The limit is for all the sheets of a file together.
pub const MAX_ROWS: usize = 1_000_000;
pub const MAX_COLUMNS: usize = 1_000;
const MAX_SHEETS: usize = 50;
/// Rows times columns, since an empty cell also takes room in a table.
const MAX_CELLS: usize = 30_000_000;
/// A workbook takes about 40 bytes of XML for each cell.
const MAX_UNPACKED_BYTES: u64 = 500 << 20;
/// A compressed file can store one long text and use it in every cell.
const MAX_TEXT_BYTES: usize = 200 << 20;

/// The asker's answers to [`FileError::Ambiguous`]. They apply where a column's own cells settle nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Hints {
    pub day_first: Option<bool>,
    pub decimal_comma: Option<bool>,
}

/// Loads no more of a file than [`read`] needs to refuse it, as a pipe may never end.
pub fn open(path: &Path) -> std::io::Result<Upload> {
    let (file, most) = (std::fs::File::open(path)?, MAX_BYTES as u64 + 1);
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(most) as usize);
    file.take(most).read_to_end(&mut bytes)?;
    Ok(Upload::new(path.file_name().unwrap_or_default().to_string_lossy(), bytes))
}

/// The tables of a file, of which there is at least one. The content decides the format, not the name.
pub fn read(file_name: &str, bytes: &[u8], hints: Hints) -> Result<Vec<Sheet>, FileError> {
    if bytes.len() > MAX_BYTES {
        return Err(FileError::TooLarge);
    }
    // The libraries can panic on a damaged file.
    let mut sheets = catch_unwind(|| read_sheets(bytes, hints))
        .unwrap_or_else(|_| Err(FileError::damaged("its content is not valid")))?;
    if sheets.iter().map(Sheet::len).sum::<usize>() > MAX_ROWS {
        return Err(FileError::TooManyRows);
    }
    names::name_sheets(file_name, &mut sheets);
    Ok(sheets)
}

fn read_sheets(bytes: &[u8], hints: Hints) -> Result<Vec<Sheet>, FileError> {
    let grids = match Format::of(bytes)? {
        Format::Parquet => return Ok(vec![parquet::read(bytes)?]),
        Format::Text => vec![delimited::read(bytes)?],
        Format::Xls => excel::read_xls(bytes)?,
        Format::Zip => archive::read(bytes)?,
    };
    let (hidden, shown): (Vec<_>, Vec<_>) = grids.into_iter().partition(|grid| grid.is_hidden);
    let mut sheets = Vec::new();
    for grid in shown {
        sheets.extend(assemble::sheets(grid, hints, Ambiguity::Ask)?);
        if sheets.len() > MAX_SHEETS {
            return Err(FileError::TooManySheets);
        }
    }
    sheets.first_mut().ok_or(FileError::Empty)?.left_out.hidden_sheets = hidden.len();
    Ok(sheets)
}
