//! Why a file was not read.

use std::fmt::{self, Display};

use super::{Hints, MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_SHEETS};
use crate::say;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileError {
    TooLarge,
    TooManyRows,
    TooManyColumns,
    TooManyCells,
    TooManySheets,
    UnpacksTooLarge,
    FarCell {
        row: usize,
        column: usize,
    },
    Encrypted,
    /// The id of the message that says what the file is.
    Unsupported(&'static str),
    Damaged(String),
    UnclosedQuote {
        line: u64,
    },
    Empty,
    /// Each option has a label, and the hints to read the file with. They include the earlier hints.
    Ambiguous {
        question: String,
        options: Vec<(String, Hints)>,
    },
}

impl FileError {
    pub(super) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string().chars().take(100).collect())
    }
}

impl Display for FileError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match self {
            Self::TooLarge => say!("sheet-too-large", most = MAX_BYTES >> 20),
            Self::TooManyRows => say!("sheet-too-many-rows"),
            Self::TooManyColumns => say!("sheet-too-many-columns", most = MAX_COLUMNS),
            Self::TooManyCells => say!("sheet-too-many-cells", most = MAX_CELLS),
            Self::TooManySheets => say!("sheet-too-many-tables", most = MAX_SHEETS),
            Self::UnpacksTooLarge => say!("sheet-unpacks-too-large"),
            Self::FarCell { row, column } => {
                say!("sheet-far-cell", row = row.to_string(), column = column.to_string(), most = MAX_COLUMNS)
            }
            Self::Encrypted => say!("sheet-encrypted"),
            Self::Unsupported(what) => say!("sheet-unsupported", what = say!(what)),
            Self::Damaged(cause) => say!("sheet-damaged", cause = cause),
            Self::UnclosedQuote { line } => say!("sheet-unclosed-quote", line = line.to_string()),
            Self::Empty => say!("sheet-empty"),
            Self::Ambiguous { question, .. } => question.clone(),
        })
    }
}

impl std::error::Error for FileError {}
