//! A result as cells of text, in the layout that fits it, ready for any front end to draw.

use itertools::Itertools;

use super::column::ColumnFormat;
use super::number::{self, Digits};
use super::pivot::pivoted;
use crate::domain::{ColumnRole, QueryResult, Table, Value};
use crate::say;

/// One row with more columns than this is turned into a list of fields.
const MAX_COLUMNS_OF_ONE_ROW: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextTable {
    pub headers: Vec<String>,
    /// Which columns are quantities, and so align right.
    pub measures: Vec<bool>,
    /// Each cell is one line, with no control characters.
    pub rows: Vec<Vec<String>>,
    /// What the cells are, if the table is pivoted and so has no heading for them.
    pub legend: Option<String>,
    /// Whether every column of the result is in view, in some form.
    pub has_every_column: bool,
    /// `None` if the rows were cut and not counted.
    pub(super) total_rows: Option<u64>,
    pub(super) fetched_rows: usize,
    /// Whether the rows run from old to new, so that the first give way when not all fit.
    pub(super) keeps_newest: bool,
}

impl TextTable {
    /// The first rows, with the columns as the query gave them.
    pub fn new(table: &Table, max_rows: usize, digits: Digits) -> Self {
        Self::of_rows(table, &(0..table.rows.len().min(max_rows)).collect_vec(), digits)
    }

    /// The layout for an asker. There is none if the result is empty, or if its headline says it all.
    pub fn of(result: &QueryResult, max_rows: usize) -> Option<Self> {
        let table = &*result.table;
        if table.rows.is_empty() || table.columns.is_empty() || is_in_headline(result) {
            return None;
        }
        // A row that a `LIMIT` left out would look like a pair that has no figure.
        if let Some(mut grid) = result.limited.is_none().then(|| pivoted(table)).flatten() {
            grid.keep_rows(max_rows);
            return Some(grid);
        }
        let (order, keeps_newest) = (table.reading_order(), result.limited.is_none() && is_series(table));
        let skipped = if keeps_newest { order.len().saturating_sub(max_rows) } else { 0 };
        let rows = order.into_iter().skip(skipped).take(max_rows).collect_vec();
        let text = Self { keeps_newest, ..Self::of_rows(table, &rows, Digits::Readable) };
        let is_record = table.total_rows == Some(1)
            && (MAX_COLUMNS_OF_ONE_ROW + 1..=max_rows).contains(&table.columns.len());
        Some(if is_record { text.into_fields() } else { text })
    }

    fn of_rows(table: &Table, rows: &[usize], digits: Digits) -> Self {
        let shown =
            Table { rows: rows.iter().map(|&row| table.rows[row].clone()).collect(), ..table.head(0) };
        let columns = 0..shown.columns.len();
        let formats = columns.clone().map(|column| ColumnFormat::new(&shown, column, digits)).collect_vec();
        let cells = columns.clone().map(|column| cells(&shown, column, &formats[column])).collect_vec();
        Self {
            headers: columns.map(|column| one_line(&shown.heading(column))).collect(),
            measures: formats.iter().map(ColumnFormat::is_measure).collect(),
            rows: (0..rows.len())
                .map(|row| cells.iter().map(|column| column[row].clone()).collect())
                .collect(),
            legend: None,
            has_every_column: true,
            total_rows: table.total_rows,
            fetched_rows: table.rows.len(),
            keeps_newest: false,
        }
    }

    fn into_fields(mut self) -> Self {
        let fields = self.headers.into_iter().zip(self.rows.swap_remove(0));
        let rows = fields.map(|(heading, cell)| vec![heading, cell]).collect_vec();
        Self {
            headers: vec![say!("layout-item"), say!("layout-value")],
            measures: vec![false, self.measures.iter().skip(1).all(|is_measure| *is_measure)],
            total_rows: Some(rows.len() as u64),
            fetched_rows: rows.len(),
            keeps_newest: false,
            rows,
            ..self
        }
    }

    pub fn keep_rows(&mut self, most: usize) {
        if self.keeps_newest {
            self.rows.drain(..self.rows.len().saturating_sub(most));
        }
        self.rows.truncate(most);
    }

    pub fn keep_columns(&mut self, most: usize) {
        self.has_every_column &= self.headers.len() <= most;
        self.headers.truncate(most);
        self.measures.truncate(most);
        self.rows.iter_mut().for_each(|row| row.truncate(most));
    }

    pub fn has_every_row(&self) -> bool {
        self.rows.len() == self.fetched_rows
    }

    /// The line under the table: what its cells are, and how many of the rows are in view.
    pub fn caption(&self) -> Option<String> {
        let shown = self.rows.len();
        let cut = (self.total_rows != Some(shown as u64))
            .then(|| part_of(self.keeps_newest, shown, self.total_rows, self.fetched_rows));
        Some(self.legend.iter().cloned().chain(cut).join(" · ")).filter(|line| !line.is_empty())
    }
}

/// Every cell of a column, with a mark on a period that was not over.
pub(super) fn cells(table: &Table, column: usize, format: &ColumnFormat) -> Vec<String> {
    let open = table.columns[column].open_period.as_deref();
    let write = |value: &Value| match one_line(&format.write(value)) {
        text if open == Some(&value.as_text()) => say!("layout-so-far", period = text),
        text => text,
    };
    table.values(column).map(write).collect()
}

/// Whether the rows are figures from old to new, and no list of things with a date each. The last rows of a result that was cut are not its newest.
fn is_series(table: &Table) -> bool {
    let in_order = match table.periods(0) {
        Some(periods) => table.reading_order().into_iter().map(|row| periods.positions[row]).is_sorted(),
        None => table.holds_period_codes(0) && table.values(0).map(Value::as_text).is_sorted(),
    };
    let others = || (1..table.columns.len()).map(|column| (column, table.role(column)));
    let names_each_row = |(column, role)| {
        matches!(role, ColumnRole::Label | ColumnRole::Code)
            && table.values(column).map(Value::as_text).all_unique()
    };
    in_order
        && !table.truncated
        && !table.values(0).all_equal()
        && others().any(|(_, role)| role == ColumnRole::Measure)
        && !others().any(names_each_row)
}

/// Whether the result is one row, and the headline states each of its cells.
fn is_in_headline(result: &QueryResult) -> bool {
    let (table, headline) = (&*result.table, &result.headline);
    let digits = |text: &str| text.replace(|letter: char| !letter.is_ascii_digit(), "");
    let is_in_figure = |letter: char| letter.is_ascii_digit() || ".,\u{a0}\u{202f}".contains(letter);
    let figures_of = |text: &str| text.split(|letter| !is_in_figure(letter)).map(digits).collect_vec();
    let mut figures = figures_of(headline);
    let mut take =
        |figure: &String| figures.iter().position(|it| it == figure).map(|at| figures.swap_remove(at));
    // The 30 of "in the last 30 days" states no cell.
    for typed in result.query.template.split(['{', '}']).step_by(2).flat_map(figures_of) {
        take(&typed);
    }
    let is_stated = |column: usize| {
        let (value, format) = (&table.rows[0][column], ColumnFormat::new(table, column, Digits::Readable));
        match value.as_decimal() {
            // A headline rounds as its template says, and gives a fall as a word.
            Some(size) => {
                let sizes = [size.clone(), size * 100].into_iter().cartesian_product(0..=4);
                let mut forms =
                    sizes.map(|(size, places)| number::grouped(&size, places)).chain([format.write(value)]);
                forms.any(|form| take(&digits(&form)).is_some())
            }
            None => headline.contains(&format.in_words(value)),
        }
    };
    table.total_rows == Some(1)
        && !result.is_wrong()
        && (table.is_blank() || (0..table.columns.len()).all(is_stated))
}

/// Says that only `shown` rows of `table` are in view, unless that is all of them.
pub fn rows_left_out(table: &Table, shown: usize) -> Option<String> {
    (table.truncated || shown < table.rows.len())
        .then(|| part_of(false, shown, table.total_rows, table.rows.len()))
}

fn part_of(is_newest: bool, shown: usize, total: Option<u64>, fetched: usize) -> String {
    let total = match total {
        Some(total) => say!("rows", count = total),
        None => say!("layout-more-than", rows = say!("rows", count = fetched)),
    };
    match is_newest {
        true => say!("layout-latest-rows", shown = shown, total = total),
        false => say!("layout-first-rows", shown = shown, total = total),
    }
}

/// Replaces line breaks, terminal escapes and text-direction marks with spaces.
pub fn one_line(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() || is_direction_override(letter), " ")
}

fn is_direction_override(letter: char) -> bool {
    matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` cut to `most` characters, the last of them an ellipsis.
pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        None => text.to_owned(),
        Some(_) => text.chars().take(most.saturating_sub(1)).chain(['…']).collect(),
    }
}
