//! What the asker is told about how a file was read.

use std::fmt;
use std::mem::take;

use crate::locale::all_of;
use crate::say;

const MAX_NAMED_COLUMNS: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeftOut {
    pub title_lines: usize,
    /// Totals and subtotals.
    pub total_rows: usize,
    pub footnotes: usize,
    pub repeated_headers: usize,
    /// Only those between rows of the table.
    pub blank_rows: usize,
    /// Counted on a file's first table.
    pub hidden_sheets: usize,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let all = [
            (self.title_lines, "sheet-title-lines"),
            (self.total_rows, "sheet-total-rows"),
            (self.footnotes, "sheet-footnotes"),
            (self.repeated_headers, "sheet-repeated-headers"),
            (self.blank_rows, "sheet-blank-rows"),
            (self.hidden_sheets, "sheet-hidden-sheets"),
        ];
        let parts =
            all.into_iter().filter(|(count, _)| *count > 0).map(|(count, id)| say!(id, count = count));
        out.write_str(&all_of(parts))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    NoHeader,
    AssumedHeader,
    JoinedHeader {
        lines: usize,
    },
    LongRows {
        rows: usize,
    },
    LoneCells {
        rows: usize,
    },
    SideBySide,
    TotalDiffers,
    UnprovedTotals {
        rows: usize,
    },
    FirstRowSumsOthers,
    LastRowSumsOthers,
    /// `wanted` is the id of a message, here and below.
    ReadAsEmpty {
        column: String,
        cells: usize,
        wanted: &'static str,
    },
    KeptAsText {
        column: String,
        cells: usize,
        wanted: &'static str,
    },
    MixedUnits {
        column: String,
    },
    MixedSpellings {
        column: String,
    },
    TwoReadings {
        column: String,
    },
    MovedToUtc {
        column: String,
    },
    ShortYears {
        column: String,
        day_first: bool,
    },
    GuessedEncoding(&'static str),
    UnsavedFormulas,
}

impl Note {
    /// The column that the note is about, and any count of cells.
    fn subject(&mut self) -> Option<(&mut String, Option<&mut usize>)> {
        match self {
            Self::ReadAsEmpty { column, cells, .. } | Self::KeptAsText { column, cells, .. } => {
                Some((column, Some(cells)))
            }
            Self::MixedUnits { column }
            | Self::MixedSpellings { column }
            | Self::TwoReadings { column }
            | Self::MovedToUtc { column }
            | Self::ShortYears { column, .. } => Some((column, None)),
            _ => None,
        }
    }
}

/// Makes one note of those that say the same of several columns, so that a wide table's summary stays short.
pub fn merged(notes: &[Note]) -> Vec<Note> {
    let mut groups: Vec<(Note, Vec<String>, usize)> = Vec::new();
    for mut note in notes.iter().cloned() {
        let (column, cells) =
            note.subject().map(|(column, cells)| (take(column), cells.map_or(0, take))).unwrap_or_default();
        match groups.iter_mut().find(|(other, ..)| *other == note) {
            Some((_, columns, all_cells)) => {
                columns.push(column);
                *all_cells += cells;
            }
            None => groups.push((note, vec![column], cells)),
        }
    }
    let merge = |(mut note, mut columns, all_cells): (Note, Vec<String>, usize)| {
        if columns.len() > MAX_NAMED_COLUMNS {
            let others = columns.split_off(MAX_NAMED_COLUMNS - 1);
            columns.push(say!("sheet-other-columns", count = others.len()));
        }
        if let Some((column, cells)) = note.subject() {
            *column = all_of(columns);
            if let Some(cells) = cells {
                *cells = all_cells;
            }
        }
        note
    };
    groups.into_iter().map(merge).collect()
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match self {
            Self::NoHeader => say!("sheet-no-header"),
            Self::AssumedHeader => say!("sheet-assumed-header"),
            Self::JoinedHeader { lines } => say!("sheet-joined-header", lines = lines),
            Self::LongRows { rows } => say!("sheet-long-rows", rows = rows),
            Self::LoneCells { rows } => say!("sheet-lone-cells", rows = rows),
            Self::SideBySide => say!("sheet-side-by-side"),
            Self::TotalDiffers => say!("sheet-total-differs"),
            Self::UnprovedTotals { rows } => say!("sheet-unproved-totals", rows = rows),
            Self::FirstRowSumsOthers => say!("sheet-first-row-sums"),
            Self::LastRowSumsOthers => say!("sheet-last-row-sums"),
            Self::ReadAsEmpty { column, cells, wanted } => {
                say!("sheet-read-as-empty", column = column, cells = cells, lacking = say!(wanted))
            }
            Self::KeptAsText { column, cells, wanted } => {
                say!("sheet-kept-as-text", column = column, cells = cells, lacking = say!(wanted))
            }
            Self::MixedUnits { column } => say!("sheet-mixed-units", column = column),
            Self::MixedSpellings { column } => say!("sheet-mixed-spellings", column = column),
            Self::TwoReadings { column } => say!("sheet-two-readings", column = column),
            Self::MovedToUtc { column } => say!("sheet-moved-to-utc", column = column),
            Self::ShortYears { column, day_first: true } => say!("sheet-short-years-day", column = column),
            Self::ShortYears { column, .. } => say!("sheet-short-years-month", column = column),
            Self::GuessedEncoding(name) => say!("sheet-encoding", name = name),
            Self::UnsavedFormulas => say!("sheet-unsaved-formulas"),
        })
    }
}
