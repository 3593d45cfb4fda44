//! One table that was read from a file.

use std::sync::Arc;

use super::cell::Conversion;
use super::grid::Grid;
use super::notes::merged;
use super::{LeftOut, Note};
use crate::domain::{ColumnType, Value};
use crate::say;

#[derive(Clone, Debug)]
pub struct Sheet {
    /// Letters, digits and `_`, and unique in its file.
    pub name: String,
    pub columns: Vec<SheetColumn>,
    pub left_out: LeftOut,
    /// What the asker should know about how cells were read. Notes name columns and hold no values.
    pub notes: Vec<Note>,
    pub(super) grid: Arc<Grid>,
    pub(super) rows: Vec<u32>,
    /// One for each column of the grid, and `None` for an empty one.
    pub(super) conversions: Vec<Option<Conversion>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SheetColumn {
    /// Letters, digits and `_`, and unique in its sheet.
    pub name: String,
    /// As the file has it, and empty if it has none.
    pub heading: String,
    pub kind: ColumnType,
    /// The currency or `%` in its cells. `12%` is read as 12.
    pub unit: Option<String>,
}

impl Sheet {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Values are made as they are asked for, so that a large file is never held twice.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Value>> {
        self.rows.iter().map(|row| {
            let mut values = Vec::with_capacity(self.columns.len());
            let cells = self.grid.cells(*row as usize).chain(std::iter::repeat("")).zip(&self.conversions);
            values.extend(cells.filter_map(|(text, conversion)| Some(conversion.as_ref()?.value(text))));
            values
        })
    }

    /// One line on what was read and what was left out.
    pub fn summary(&self) -> String {
        let mut line = say!("sheet-read", rows = self.len(), columns = self.columns.len(), table = self.name);
        if self.left_out != LeftOut::default() {
            line += &format!(" {}", say!("sheet-left-out", parts = self.left_out.to_string()));
        }
        for note in merged(&self.notes) {
            line += &format!(" {note}");
        }
        line
    }
}
