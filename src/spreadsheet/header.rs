//! Finds the lines that name a table's columns, by how they differ from the rows below.

use std::mem::{Discriminant, discriminant};

use super::cell::Cell;
use super::grid::{Grid, shown};

const MAX_LINES: usize = 4;

/// What the columns hold in a sample of rows.
pub struct Body<'a> {
    grid: &'a Grid,
    rows: Vec<Vec<&'a str>>,
    /// `None` for a column that is mostly text.
    types: Vec<Option<Discriminant<Cell<'a>>>>,
}

/// How many typed columns a line names, and in how many it has a value like the rest.
#[derive(Default)]
pub struct Votes {
    pub names: usize,
    pub values: usize,
}

impl Votes {
    pub fn is_only_names(&self) -> bool {
        self.names > 0 && self.values == 0
    }
}

impl<'a> Body<'a> {
    pub fn new(grid: &'a Grid, rows: &[u32]) -> Self {
        let rows: Vec<Vec<_>> =
            rows.iter().take(60).map(|row| grid.padded(*row as usize).collect()).collect();
        let type_of = |column: usize| {
            let cells: Vec<_> = rows.iter().map(|row| Cell::of(row[column])).collect();
            let texts = cells.iter().filter(|cell| cell.is_text()).count();
            let typed: Vec<_> = cells.iter().filter(|cell| cell.is_typed()).collect();
            typed.get(typed.len() / 2).filter(|_| typed.len() >= texts).map(|cell| discriminant(*cell))
        };
        Self { grid, types: (0..grid.width()).map(type_of).collect(), rows }
    }

    pub fn is_typed(&self, column: usize) -> bool {
        self.types[column].is_some()
    }

    fn column(&self, column: usize) -> impl Iterator<Item = &'a str> {
        self.rows.iter().map(move |row| row[column]).filter(|cell| !cell.is_empty())
    }

    pub fn longest(&self, column: usize) -> usize {
        self.column(column).map(str::len).max().unwrap_or_default()
    }

    pub fn votes(&self, row: usize) -> Votes {
        let line: Vec<_> = self.grid.padded(row).collect();
        let is_series = is_series(&line) && !self.rows.iter().take(3).any(|row| is_series(row));
        let mut votes = Votes::default();
        for (column, text) in line.iter().enumerate() {
            let Some(kind) = self.types[column] else { continue };
            match Cell::of(text) {
                Cell::Empty | Cell::StandIn => {}
                // `<5` and `withheld` stand among numbers, where a heading stands once.
                Cell::Text
                    if self.column(column).any(|other| other == *text) && self.is_odd_one(column, text) => {}
                Cell::Number(_) if is_series && self.is_unlike_column(column, text) => votes.names += 1,
                cell if discriminant(&cell) == kind => votes.values += 1,
                _ => votes.names += 1,
            }
        }
        votes
    }

    /// Whether `text` recurs in rows that also hold values, which a repeated header does not.
    fn is_odd_one(&self, column: usize, text: &str) -> bool {
        self.rows.iter().any(|row| row[column] == text && row.iter().any(|cell| Cell::of(cell).is_typed()))
    }

    fn is_unlike_column(&self, column: usize, text: &str) -> bool {
        !is_year(text) || !self.column(column).all(is_year)
    }

    /// Whether a line of text looks like the rows below: a value recurs, or has their pattern.
    fn resembles(&self, row: usize) -> bool {
        let pattern = |text: &str| (text.contains('@'), text.bytes().any(|byte| byte.is_ascii_digit()));
        let mut cells = self.grid.cells(row).enumerate().filter(|(_, text)| !text.is_empty());
        let is_repeated = self.rows.iter().any(|other| self.grid.padded(row).eq(other.iter().copied()));
        cells.any(|(column, text)| {
            let (alike, all) = self.column(column).fold((0, 0), |(alike, all), other| {
                let is_alike = pattern(other) == pattern(text)
                    && (text.contains('@') || other.len().abs_diff(text.len()) <= 2);
                (alike + usize::from(is_alike), all + 1)
            });
            let recurs =
                self.column(column).any(|other| other == text) && (!is_repeated || self.types.len() == 1);
            recurs || pattern(text) != (false, false) && 2 * alike > all
        })
    }
}

fn is_year(text: &str) -> bool {
    shown(text).parse().is_ok_and(|year: u16| (1900..2100).contains(&year))
}

/// Whether a line's numbers are years in order, or count up by one, as the headings of a cross table do.
fn is_series(line: &[&str]) -> bool {
    let numbers: Vec<_> = line.iter().filter(|text| matches!(Cell::of(text), Cell::Number(_))).collect();
    let whole: Vec<i32> = numbers.iter().filter_map(|text| shown(text).parse().ok()).collect();
    let are_years = numbers.iter().all(|text| is_year(text));
    let counts_up = whole.len() >= 6 && whole.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    let is_near = whole.windows(2).all(|pair| pair[0].abs_diff(pair[1]) <= 10);
    whole.len() == numbers.len() && (are_years && whole.len() >= 2 && is_near || counts_up)
}

/// Where a table's header is, as positions in the list of its rows that are not blank.
pub struct Header {
    pub start: usize,
    pub end: usize,
    /// Nothing showed that the line is a header, as is usual where every column is text.
    pub is_assumed: bool,
}

/// `first` is the first line that is about as full as the table.
pub fn find(grid: &Grid, rows: &[u32], first: usize) -> Header {
    let below = |position: usize| Body::new(grid, &rows[position + 1..]);
    let (row, body) = (rows[first] as usize, below(first));
    let votes = body.votes(row);
    let has_values = grid.cells(row).any(|text| Cell::of(text).is_typed());
    let is_assumed = votes.names + votes.values == 0;
    let is_header = if is_assumed {
        !has_values && !body.resembles(row)
    } else if grid.cells(row).any(|text| Cell::of(text).is_text()) {
        votes.names >= votes.values
    } else {
        votes.is_only_names()
    };
    let mut header = Header { start: first, end: first + 1, is_assumed: is_assumed && !body.rows.is_empty() };
    if !is_header {
        // A sparse line of names can stand above full rows.
        let is_named = first > 0 && {
            let above = rows[first - 1] as usize;
            above + 1 == row && grid.filled(above) > 1 && body.votes(above).is_only_names()
        };
        return Header { start: first - usize::from(is_named), end: first, is_assumed: false };
    }
    while header.end - header.start < MAX_LINES
        && header.end + 1 < rows.len()
        && continues(&below(header.end), rows[header.end - 1] as usize, rows[header.end] as usize)
    {
        header.end += 1;
    }
    while header.end - header.start < MAX_LINES
        && header.start > 0
        && groups(grid, rows[header.start - 1] as usize, rows[header.start] as usize)
    {
        header.start -= 1;
    }
    header
}

/// Whether a line cannot name the columns alone, since it has a gap or a name twice.
fn is_incomplete(line: &[&str]) -> bool {
    line.iter().enumerate().any(|(column, text)| text.is_empty() || line[..column].contains(text))
}

/// Whether `lower` is a further line of the header, such as one of units.
fn continues(body: &Body, upper: usize, lower: usize) -> bool {
    let votes = body.votes(lower);
    let pairs: Vec<_> = body.grid.padded(upper).zip(body.grid.padded(lower)).collect();
    let used = pairs.iter().filter(|(above, below)| !above.is_empty() || !below.is_empty());
    let (above, below): (Vec<_>, Vec<_>) = used.copied().unzip();
    let named: Vec<_> = (0..pairs.len())
        .filter(|at| body.is_typed(*at))
        .map(|at| pairs[at].1)
        .filter(|text| !text.is_empty())
        .collect();
    let is_section_label = body.grid.cells(lower).count() == 1;
    let has_no_label = below.first().is_some_and(|label| label.is_empty() || Some(label) == above.first());
    let has_digits = named.iter().any(|text| text.bytes().any(|byte| byte.is_ascii_digit()));
    let are_distinct_words = named.len() > 1 && !is_incomplete(&named) && !has_digits;
    // Figures are headings only below the name of a group, which leaves gaps.
    let has_figures = named.iter().any(|text| Cell::of(text).is_typed());
    let is_needed = if has_figures {
        above.iter().skip(1).any(|text| text.is_empty())
    } else {
        is_incomplete(&above) || has_no_label || are_distinct_words
    };
    votes.is_only_names() && !is_section_label && is_needed
}

/// Whether a sparse line names groups of the columns below it, and is not a title.
fn groups(grid: &Grid, upper: usize, lower: usize) -> bool {
    let (above, below): (Vec<_>, Vec<_>) = (grid.cells(upper).collect(), grid.cells(lower).collect());
    let margin =
        above.iter().zip(&below).take_while(|(one, other)| one.is_empty() && other.is_empty()).count();
    let (above, below) = (&above[margin..], &below[margin..]);
    let is_label_and_value =
        above.len() == 2 && !below[0].is_empty() && !above[0].is_empty() && above[0] != below[0];
    let is_grouped = grid.filled(upper) > 1 || above.len() > 1 && is_incomplete(below);
    upper + 1 == lower && is_grouped && !is_label_and_value && !above[0].ends_with(':')
}

/// One heading for each column. A name in an upper line also covers the gap to its right, as merged cells do.
pub fn headings(grid: &Grid, lines: &[u32]) -> Vec<String> {
    let mut headings = vec![String::new(); grid.width()];
    for line in lines.iter().rev() {
        let mut group = "";
        for (heading, text) in headings.iter_mut().zip(grid.padded(*line as usize)) {
            let name = if text.is_empty() && !heading.is_empty() { group } else { shown(text) };
            let is_unit = heading.starts_with(['(', '[']);
            group = if heading.is_empty() || heading == name || is_unit { "" } else { name };
            if heading != name {
                *heading =
                    name.split_whitespace().chain(heading.split_whitespace()).collect::<Vec<_>>().join(" ");
            }
        }
    }
    headings
}
