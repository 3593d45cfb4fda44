//! The cells of one sheet, kept in one string so that they take no more room than a CSV file.

use unicode_normalization::{UnicodeNormalization, is_nfc};

use super::{FileError, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, MAX_TEXT_BYTES, Note};

const CELL_END: u8 = 0x1f;
/// Starts a number that the file stored as a number, so that its point is known to be a decimal point.
pub const STORED_NUMBER: char = '\u{1}';
/// A million rows may come with titles, totals and notes.
const MAX_LINES: usize = MAX_ROWS + 10_000;

#[derive(Debug, Default)]
pub struct Grid {
    pub name: String,
    pub is_hidden: bool,
    pub is_comma_separated: bool,
    pub notes: Vec<Note>,
    text: String,
    row_starts: Vec<u32>,
    cells_in_last_row: usize,
    width: usize,
    /// What the file's earlier sheets took of the limits.
    earlier_bytes: usize,
    earlier_cells: usize,
}

/// A cell that is merged with those below it.
pub struct Merge {
    pub column: usize,
    pub first_row: usize,
    pub last_row: usize,
}

impl Grid {
    pub fn with_capacity(bytes: usize) -> Self {
        Self { text: String::with_capacity(bytes), ..Self::default() }
    }

    /// A sheet that shares the limits with the `earlier` ones.
    pub fn after(earlier: &[Self], name: &str, is_hidden: bool) -> Self {
        Self {
            name: name.into(),
            is_hidden,
            earlier_bytes: earlier.iter().map(|grid| grid.text.len() + 4 * grid.height()).sum(),
            earlier_cells: earlier.iter().map(|grid| grid.width * grid.height()).sum(),
            ..Self::default()
        }
    }

    /// Cells must come in reading order. Empty ones take no room at the end of a row or sheet.
    pub fn put(&mut self, row: usize, column: usize, text: &str) -> Result<(), FileError> {
        self.put_marked(
            row,
            column,
            None,
            text.trim_matches(|letter: char| letter < ' ' || letter.is_whitespace()),
        )
    }

    pub fn put_number(&mut self, row: usize, column: usize, digits: &str) -> Result<(), FileError> {
        self.put_marked(row, column, Some(STORED_NUMBER), digits)
    }

    fn put_marked(
        &mut self,
        row: usize,
        column: usize,
        mark: Option<char>,
        text: &str,
    ) -> Result<(), FileError> {
        if text.is_empty() {
            return Ok(());
        }
        self.check_limits(row, column, text.len())?;
        if row >= self.height() {
            self.row_starts.resize(row + 1, self.text.len() as u32);
            self.cells_in_last_row = 0;
        }
        if row + 1 < self.height() || column < self.cells_in_last_row {
            return Err(FileError::damaged("its cells are out of order"));
        }
        for _ in self.cells_in_last_row..column {
            self.text.push(CELL_END.into());
        }
        if let Some(mark) = mark {
            self.text.push(mark);
        }
        if text.bytes().all(|byte| (b' '..0x80).contains(&byte)) {
            self.text.push_str(text);
        } else {
            self.push_normalised(text);
        }
        self.text.push(CELL_END.into());
        self.cells_in_last_row = column + 1;
        self.width = self.width.max(column + 1);
        Ok(())
    }

    /// Text that looks the same must match in a join, whichever program saved it.
    fn push_normalised(&mut self, text: &str) {
        let plain = text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ");
        let composed = if is_nfc(&plain) { plain } else { plain.nfc().collect() };
        self.text.extend(composed.chars().filter(|letter| *letter >= ' ' || matches!(letter, '\n' | '\t')));
    }

    fn check_limits(&self, row: usize, column: usize, bytes: usize) -> Result<(), FileError> {
        let error = if row >= MAX_LINES || column >= MAX_COLUMNS {
            if row > self.height().saturating_add(100) || column > self.width + 100 {
                FileError::FarCell { row: row.saturating_add(1), column: column.saturating_add(1) }
            } else if row >= MAX_LINES {
                FileError::TooManyRows
            } else {
                FileError::TooManyColumns
            }
        } else if self.earlier_cells + (row + 1) * self.width.max(column + 1) > MAX_CELLS {
            FileError::TooManyCells
        } else if self.earlier_bytes + self.text.len() + bytes > MAX_TEXT_BYTES {
            FileError::UnpacksTooLarge
        } else {
            return Ok(());
        };
        Err(error)
    }

    /// Repeats a merged label in each row that it covers. A repeated number would be added up twice.
    pub fn fill_down(self, mut merges: Vec<Merge>) -> Result<Self, FileError> {
        if merges.is_empty() {
            return Ok(self);
        }
        merges.sort_by_key(|merge| merge.first_row);
        let mut merges = merges.into_iter().peekable();
        let mut open = vec![(0, ""); self.width];
        let mut filled = Self::after(&[], &self.name, self.is_hidden);
        (filled.earlier_bytes, filled.earlier_cells) = (self.earlier_bytes, self.earlier_cells);
        for row in 0..self.height() {
            while let Some(merge) = merges.next_if(|merge| merge.first_row == row) {
                let label = self.cells(row).nth(merge.column).filter(|cell| !cell.starts_with(STORED_NUMBER));
                if let Some(label) = label {
                    open[merge.column] = (merge.last_row, label);
                }
            }
            for (column, cell) in self.padded(row).enumerate().filter(|_| !self.is_blank(row)) {
                let (last_row, label) = open[column];
                match cell.strip_prefix(STORED_NUMBER) {
                    Some(digits) => filled.put_number(row, column, digits)?,
                    None if cell.is_empty() && row <= last_row => filled.put(row, column, label)?,
                    None => filled.put(row, column, cell)?,
                }
            }
        }
        Ok(filled)
    }

    pub fn height(&self) -> usize {
        self.row_starts.len()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// A whole row as one string, for comparing rows.
    pub fn line(&self, row: usize) -> &str {
        let start = |row: usize| self.row_starts.get(row).map_or(self.text.len(), |start| *start as usize);
        &self.text[start(row)..start(row + 1)]
    }

    pub fn is_blank(&self, row: usize) -> bool {
        self.line(row).is_empty()
    }

    /// The cells of a row, up to the last that is not empty.
    pub fn cells(&self, row: usize) -> impl Iterator<Item = &str> {
        let mut rest = self.line(row);
        std::iter::from_fn(move || {
            let end = rest.bytes().position(|byte| byte == CELL_END)?;
            let cell = &rest[..end];
            rest = &rest[end + 1..];
            Some(cell)
        })
    }

    /// One cell for each column of the sheet.
    pub fn padded(&self, row: usize) -> impl Iterator<Item = &str> {
        self.cells(row).chain(std::iter::repeat("")).take(self.width)
    }

    /// How many cells of a row are not empty.
    pub fn filled(&self, row: usize) -> usize {
        self.cells(row).filter(|cell| !cell.is_empty()).count()
    }
}

/// A cell as a person would see it.
pub fn shown(cell: &str) -> &str {
    cell.strip_prefix(STORED_NUMBER).unwrap_or(cell)
}
