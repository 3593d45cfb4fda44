//! Why a file was not read.

use std::fmt::Display;

use super::{Hints, MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_SHEETS};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    #[error("The file is larger than {} MB, which is the most I can read.", MAX_BYTES >> 20)]
    TooLarge,
    #[error("The file has more than a million rows, which is the most I can read.")]
    TooManyRows,
    #[error("The file has more than {MAX_COLUMNS} columns, which is the most I can read.")]
    TooManyColumns,
    #[error("The file has more than {} million cells, which is the most I can read.", MAX_CELLS / 1_000_000)]
    TooManyCells,
    #[error("The file has more than {MAX_SHEETS} tables. Send only the sheets that you need.")]
    TooManySheets,
    #[error("The file unpacks to more than I can read. Send only the rows and columns that you need.")]
    UnpacksTooLarge,
    #[error(
        "A sheet has a cell at row {row}, column {column}, and I read up to a million rows and \
         {MAX_COLUMNS} columns. If it is a stray cell, delete it and send the file again."
    )]
    FarCell { row: usize, column: usize },
    #[error("The file is encrypted. Save a copy without the password and send that.")]
    Encrypted,
    #[error("The file is {0}, which I cannot read as a table. Save it as CSV or XLSX and send that.")]
    Unsupported(&'static str),
    #[error("The file is damaged or cut short ({0}). Save it again and send the new copy.")]
    Damaged(String),
    #[error("A quotation mark near line {line} is not closed, so I cannot tell where the rows end.")]
    UnclosedQuote { line: u64 },
    #[error("The file is empty.")]
    Empty,
    /// Each option has a label, and the hints to read the file with. They include the earlier hints.
    #[error("{question}")]
    Ambiguous { question: String, options: Vec<(String, Hints)> },
}

impl FileError {
    pub(super) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string().chars().take(100).collect())
    }
}
