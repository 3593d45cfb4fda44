//! Finds the tables of a sheet among its titles, blank lines and footnotes.

use super::cell::Cell;
use super::grid::Grid;
use super::header::{self, Body};
use super::{FileError, LeftOut, MAX_SHEETS, Note};

/// How many lines are looked at for the start of a table.
const SAMPLE_LINES: usize = 200;
/// A block above a wider table, such as a statement's account and period, is a title up to this length.
const MAX_TITLE_LINES: usize = 12;

pub struct Layout {
    /// One for each column of the grid, and empty where a column has none.
    pub headings: Vec<String>,
    pub rows: Vec<u32>,
    pub left_out: LeftOut,
    pub notes: Vec<Note>,
}

pub fn tables(grid: &Grid) -> Result<Vec<Layout>, FileError> {
    let lines: Vec<u32> = (0..grid.height() as u32).filter(|row| !grid.is_blank(*row as usize)).collect();
    let (mut tables, mut rest, mut titles) = (Vec::new(), &lines[..], 0);
    while !rest.is_empty() {
        let fullness = usual_fullness(grid, rest);
        let header = header::find(grid, rest, first_full_line(grid, rest, fullness));
        let (names, below) = (&rest[header.start..header.end], &rest[header.end..]);
        let (own, next) = below.split_at(next_table(grid, names, below).unwrap_or(below.len()));
        let length = rest.len() - next.len();
        let widest =
            |lines: &[u32]| lines.iter().take(MAX_TITLE_LINES).map(|row| grid.filled(*row as usize)).max();
        let has_label = |row: &u32| grid.cells(*row as usize).next().is_some_and(|text| text.ends_with(':'));
        let is_unlike_table = names.is_empty()
            || own.is_empty()
            || names.iter().any(has_label)
            || header.is_assumed && widest(own) <= Some(2);
        if tables.is_empty()
            && length <= MAX_TITLE_LINES
            && is_unlike_table
            && widest(&rest[..length]) < widest(next)
        {
            titles += length;
        } else {
            let mut layout = lay_out(grid, names, own, fullness);
            layout.left_out.title_lines = std::mem::take(&mut titles) + header.start;
            if names.is_empty() {
                layout.notes.push(Note::NoHeader);
            } else if names.len() > 1 {
                layout.notes.push(Note::JoinedHeader { lines: names.len() });
            } else if header.is_assumed {
                layout.notes.push(Note::AssumedHeader);
            }
            tables.push(layout);
        }
        if tables.len() > MAX_SHEETS || titles > SAMPLE_LINES {
            return Err(FileError::TooManySheets);
        }
        rest = next;
    }
    Ok(tables)
}

/// How many cells a full row has. It is 1 for a list with few other cells.
fn usual_fullness(grid: &Grid, lines: &[u32]) -> usize {
    let all: Vec<_> = lines.iter().take(SAMPLE_LINES).map(|row| grid.filled(*row as usize)).collect();
    let mut several: Vec<_> = all.iter().copied().filter(|cells| *cells > 1).collect();
    several.sort_unstable();
    let first = all.iter().position(|cells| *cells > 1).unwrap_or_default();
    let is_list = several.len() * 5 < all.len() || several.len() == 1 && first > 0 && all.len() > 2;
    if is_list { 1 } else { several[several.len() / 2] }
}

fn first_full_line(grid: &Grid, lines: &[u32], fullness: usize) -> usize {
    let filled = |position: usize| grid.filled(lines[position] as usize);
    if fullness > 1 {
        let is_full = |position: &usize| filled(*position) > 1 && 2 * filled(*position) > fullness;
        let first = (0..lines.len()).find(is_full).unwrap_or_default();
        // Pairs such as `Account,123` are titles when a fuller line of names follows.
        let cells = |position: usize| grid.cells(lines[position] as usize);
        let next = (first..lines.len()).take(MAX_TITLE_LINES).find(|position| cells(*position).count() != 2);
        let is_names = |position: &usize| {
            filled(*position) >= fullness && cells(*position).all(|text| Cell::of(text).is_text())
        };
        return next.filter(is_names).unwrap_or(first);
    }
    // In a list, a title is a phrase with a blank line or the heading of numbers below it.
    let text = |position: usize| grid.cells(lines[position] as usize).last().unwrap_or_default();
    let is_phrase = |position: &usize| {
        filled(*position) == 1 && Cell::of(text(*position)).is_text() && text(*position).contains(' ')
    };
    let phrases = (0..lines.len().saturating_sub(2).min(5)).take_while(is_phrase).count();
    let starts_list = |position: &usize| {
        let is_apart =
            lines[*position] > lines[position - 1] + 1 && lines[position + 1] == lines[*position] + 1;
        let heads_values = Cell::of(text(*position)).is_text() && Cell::of(text(position + 1)).is_typed();
        is_apart || heads_values || filled(*position) > 1
    };
    (1..=phrases).find(starts_list).unwrap_or_default()
}

/// Where another table starts: after a blank line, with a header of its own and perhaps a title.
fn next_table(grid: &Grid, names: &[u32], lines: &[u32]) -> Option<usize> {
    (1..lines.len()).filter(|at| lines[*at] > lines[at - 1] + 1).find(|&start| {
        let titles = lines[start..].iter().take(3).take_while(|row| grid.filled(**row as usize) == 1).count();
        let [row, below @ ..] = &lines[start + titles..] else { return false };
        let is_wordy = |row: u32| grid.cells(row as usize).filter(|text| Cell::of(text).is_text()).count();
        let is_repeat = names.iter().any(|name| grid.line(*name as usize) == grid.line(*row as usize));
        if is_repeat || is_wordy(*row) < 2 || is_wordy(*row) < grid.filled(*row as usize) {
            return false;
        }
        let together =
            below.iter().zip(row + 1..).take(20).take_while(|(line, next)| **line == *next).count();
        let body = Body::new(grid, &below[..together]);
        // A row of the same table that lacks its figures has no words above them.
        body.votes(*row as usize).is_only_names()
            || names.is_empty()
                && together > 1
                && grid.filled(*row as usize) > grid.filled(lines[start - 1] as usize) + 1
    })
}

fn lay_out(grid: &Grid, names: &[u32], lines: &[u32], fullness: usize) -> Layout {
    let headings = header::headings(grid, names);
    let named = headings.iter().filter(|heading| !heading.is_empty()).count();
    let footnotes = count_footnotes(grid, lines, fullness.max(named));
    let body = &lines[..lines.len() - footnotes];
    let is_repeat = |row: u32| names.iter().any(|name| grid.line(*name as usize) == grid.line(row as usize));
    let rows: Vec<u32> = body.iter().copied().filter(|row| !is_repeat(*row)).collect();
    let span = body.first().zip(body.last()).map_or(0, |(first, last)| (last - first + 1) as usize);
    let left_out = LeftOut {
        footnotes,
        repeated_headers: body.len() - rows.len(),
        blank_rows: span - body.len(),
        ..LeftOut::default()
    };
    let mut notes = Vec::new();
    let last_named = headings.iter().rposition(|heading| !heading.is_empty());
    if let Some(last) = last_named.filter(|last| last + 1 < grid.width()) {
        let long = rows.iter().filter(|row| grid.cells(**row as usize).count() > last + 1).count();
        notes.extend((long > 0).then_some(Note::LongRows { rows: long }));
    }
    if fullness > 2 {
        let is_lone =
            |row: &&u32| grid.cells(**row as usize).filter(|text| !text.is_empty()).nth(1).is_none();
        let lone = rows.iter().filter(is_lone).count();
        notes.extend((lone > 0).then_some(Note::LoneCells { rows: lone }));
    }
    Layout { headings, rows, left_out, notes }
}

/// Counts the last lines that are notes. A last row with only its name filled in is not one.
fn count_footnotes(grid: &Grid, lines: &[u32], fullness: usize) -> usize {
    let is_sparse = |row: &&u32| {
        let cells: Vec<_> = grid.cells(**row as usize).filter(|text| !text.is_empty()).collect();
        match cells[..] {
            [only] => !Cell::of(only).is_typed(),
            [label, text] => {
                fullness > 2
                    && (label.ends_with(':') && !super::totals::is_label(label)
                        || label.len() <= 3 && is_sentence(text))
            }
            _ => false,
        }
    };
    let sparse = lines.iter().rev().take_while(is_sparse).take(SAMPLE_LINES).count();
    // In a list of names every line is sparse, and only the last few can be notes.
    let is_list = sparse == lines.len().min(SAMPLE_LINES);
    let start = if is_list { lines.len().saturating_sub(3).max(1) } else { lines.len() - sparse };
    let body = Body::new(grid, &lines[..start.min(lines.len())]);
    let starts_notes = |at: &usize| {
        let row = lines[*at] as usize;
        let Some((column, text)) = grid.cells(row).enumerate().find(|(_, text)| !text.is_empty()) else {
            return false;
        };
        let is_apart = grid.is_blank(row - 1) && (*at < 2 || lines[at - 1] == lines[at - 2] + 1);
        let is_marked = text.starts_with(['*', '†', '©', '(', '[', '#']) && text.contains(' ')
            || text.contains(": ")
            || text.ends_with(':');
        let is_long = is_sentence(text) && text.len() > body.longest(column);
        if is_list {
            is_apart && (is_marked || is_long)
        } else {
            is_apart && (fullness > 1 || text.contains(' '))
                || is_marked
                || is_long
                || body.is_typed(column) && text.contains(' ')
        }
    };
    (start..lines.len()).find(starts_notes).map_or(0, |at| lines.len() - at)
}

fn is_sentence(text: &str) -> bool {
    text.split(' ').count() >= 5
}
