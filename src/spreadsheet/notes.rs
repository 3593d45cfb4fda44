//! What the asker is told about how a file was read.

use std::fmt;
use std::mem::take;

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
            (self.title_lines, "title line"),
            (self.total_rows, "total row"),
            (self.footnotes, "footnote"),
            (self.repeated_headers, "repeated header"),
            (self.blank_rows, "blank row"),
            (self.hidden_sheets, "hidden sheet"),
        ];
        let parts: Vec<_> =
            all.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)).collect();
        out.write_str(&listed(&parts))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    NoHeader,
    AssumedHeader,
    JoinedHeader { lines: usize },
    LongRows { rows: usize },
    LoneCells { rows: usize },
    SideBySide,
    TotalDiffers,
    UnprovedTotals { rows: usize },
    FirstRowSumsOthers,
    LastRowSumsOthers,
    ReadAsEmpty { column: String, cells: usize, wanted: &'static str },
    KeptAsText { column: String, cells: usize, wanted: &'static str },
    MixedUnits { column: String },
    MixedSpellings { column: String },
    TwoReadings { column: String },
    MovedToUtc { column: String },
    ShortYears { column: String, day_first: bool },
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
            columns.push(counted(others.len(), "other column"));
        }
        if let Some((column, cells)) = note.subject() {
            *column = listed(&columns);
            if let Some(cells) = cells {
                *cells = all_cells;
            }
        }
        note
    };
    groups.into_iter().map(merge).collect()
}

fn listed(parts: &[String]) -> String {
    match parts {
        [] => "nothing".into(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&match self {
            Self::NoHeader => "I found no headings, so the first line is a row.".into(),
            Self::AssumedHeader => "I took the first line as the headings.".into(),
            Self::JoinedHeader { lines } => format!("I joined {lines} lines to make the headings."),
            Self::LongRows { rows } => {
                format!(
                    "There are cells past the last heading in {}, which may be shifted.",
                    counted(*rows, "row")
                )
            }
            Self::LoneCells { rows } => {
                format!("I kept {} with only one cell filled.", counted(*rows, "row"))
            }
            Self::SideBySide => "An empty column divides it, so it may be tables side by side.".into(),
            Self::TotalDiffers => "The file's total is not the sum of its rows.".into(),
            Self::UnprovedTotals { rows } => format!(
                "I kept {} marked as a total, as the figures are not the sums of other rows.",
                counted(*rows, "row")
            ),
            Self::FirstRowSumsOthers => {
                "The first row seems to be a total of others, so a sum of all rows counts figures twice."
                    .into()
            }
            Self::LastRowSumsOthers => "I kept the last row, though it equals the sum of the others.".into(),
            Self::ReadAsEmpty { column, cells, wanted } => {
                format!("In {column}, I read {} with no {wanted} as empty.", counted(*cells, "cell"))
            }
            Self::KeptAsText { column, cells, wanted } => {
                format!("I kept {column} as text because of {} with no {wanted}.", counted(*cells, "cell"))
            }
            Self::MixedUnits { column } => format!("I kept {column} as text because of mixed units."),
            Self::MixedSpellings { column } => {
                format!("I kept {column} as text because the values are written in ways that conflict.")
            }
            Self::TwoReadings { column } => {
                format!("I kept {column} as text because the values can be read in two ways.")
            }
            Self::MovedToUtc { column } => format!("I converted the times in {column} to UTC."),
            Self::ShortYears { column, day_first } => {
                let order = if *day_first { "day, month" } else { "month, day" };
                format!("I read {column} as {order} and a year from 1950 to 2049.")
            }
            Self::GuessedEncoding(name) => format!("I read the text as {name}."),
            Self::UnsavedFormulas => {
                "Formulas that were saved without a result are empty; saving the file in Excel fills them."
                    .into()
            }
        })
    }
}

/// "1 row" or "1,200 rows".
pub fn counted(count: usize, noun: &str) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    format!("{digits} {noun}{}", if count == 1 { "" } else { "s" })
}
