//! A table in monospaced text that fits a phone where it can.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::render::text_table::TextTable;

const PHONE_WIDTH: usize = 40;
/// Many rows read far better as a table than as fields, even if a phone must be turned for it.
const DESKTOP_WIDTH: usize = 72;
/// A pivoted table has no other form.
const PIVOT_WIDTH: usize = 110;
const MAX_ROWS_AS_FIELDS: usize = 2;
const GAP: usize = 2;
/// Wrapped any narrower, text is harder to read than a list of fields.
const NARROWEST_WRAP: usize = 18;

/// Draws aligned columns, with long text wrapped. If they do not fit, each field gets its own line.
pub fn grid(table: &TextTable) -> String {
    let widest = |column: usize| {
        let cells = table.rows.iter().map(|row| &row[column]).chain([&table.headers[column]]);
        cells.map(|cell| cell.width()).max().unwrap_or(0)
    };
    let wraps = |column: usize| !table.measures[column] && widest(column) > NARROWEST_WRAP;
    let columns = 0..table.headers.len();
    let least = |column: usize| if wraps(column) { NARROWEST_WRAP } else { widest(column) };
    let narrowest: usize = columns.clone().map(|column| least(column) + GAP).sum();
    let width = match () {
        () if table.legend.is_some() => PIVOT_WIDTH,
        () if narrowest <= PHONE_WIDTH + GAP || table.rows.len() <= MAX_ROWS_AS_FIELDS => PHONE_WIDTH,
        () => DESKTOP_WIDTH,
    };
    if columns.len() > 1 && narrowest > width + GAP {
        return records(table);
    }
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::NOTHING).set_header(&table.headers).add_rows(&table.rows);
    // A lone column has nothing to line up with, so the reader's screen may wrap it.
    if columns.len() > 1 {
        grid.set_content_arrangement(ContentArrangement::Dynamic).set_width((width + GAP) as u16);
    }
    for (index, column) in grid.column_iter_mut().enumerate() {
        column.set_padding((0, GAP as u16));
        if !wraps(index) {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
        if table.measures[index] {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    grid.trim_fmt()
}

fn records(table: &TextTable) -> String {
    let width = table.headers.iter().map(|name| name.width()).max().unwrap_or(0).min(PHONE_WIDTH / 2);
    let field = |(name, cell): (&String, &String)| {
        format!("{name}{}{cell}", " ".repeat(width.saturating_sub(name.width()) + GAP))
    };
    table.rows.iter().map(|row| table.headers.iter().zip(row).map(field).join("\n")).join("\n\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{Table, Value};
    use crate::render::number::Digits;

    fn drawn(names: &[&str], rows: Vec<Vec<Value>>) -> String {
        grid(&TextTable::new(&Table::from_rows(names, rows), 9, Digits::Readable))
    }

    #[test]
    fn figures_line_up_on_the_right() {
        let rows = vec![vec!["São Paulo".into(), 48213.into()], vec!["東京".into(), 7.into()]];
        assert_eq!(drawn(&["city", "n"], rows), "City        Count\nSão Paulo  48,213\n東京            7");
    }

    #[test]
    fn long_text_wraps_and_figures_stay_whole() {
        let title = "Symphony No. 9 in D minor, fourth movement, with choir";
        let text = drawn(&["track", "plays"], vec![vec![title.into(), 1234567890123.into()]]);
        assert!(text.lines().all(|line| line.width() <= PHONE_WIDTH), "{text}");
        assert!(text.contains("1,234,567,890,123") && text.contains("choir"), "{text}");
    }

    #[test]
    fn many_columns_become_a_field_a_line() {
        let names = ["first_figure", "second_figure", "third_figure"];
        let text = drawn(&names, vec![vec![1.into(), 2.into(), 3.into()]]);
        assert_eq!(text, "First figure   1\nSecond figure  2\nThird figure   3");
    }
}
