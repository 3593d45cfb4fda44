//! An answer laid out for a terminal.

use comfy_table::{CellAlignment, presets};
use itertools::Itertools;

use super::files::{MAX_ROWS, Saved};
use crate::domain::{Answer, QueryResult};
use crate::render::json::Files;
use crate::render::number::Digits;
use crate::render::text_table::{TextTable, one_line, shorten};
use crate::render::{prose, sql};

const MAX_CELL_LENGTH: usize = 120;

/// The answer without its footer, which comes after any streamed comment.
pub fn body(answer: &Answer, saved: &Saved) -> String {
    let mut blocks: Vec<String> =
        answer.kind.title().into_iter().map(|title| underlined(title, '=')).collect();
    if answer.has_sections() || answer.results.is_empty() {
        blocks.push([answer.text.clone()].into_iter().chain(prose::choices(answer)).join("\n"));
    }
    for (number, (result, files)) in (1..).zip(answer.results.iter().zip(&saved.results)) {
        if answer.has_sections() {
            blocks.push(underlined(&format!("{number}. {}", result.query.title), '-'));
        }
        blocks.extend(result_blocks(result, files));
    }
    blocks.extend(answer.comment.clone());
    printable(&(blocks.join("\n\n") + "\n"))
}

pub fn footer(answer: &Answer, saved: &Saved) -> String {
    let report = saved.html.iter().map(|path| format!("Report: {path}"));
    let lines: String =
        report.chain(saved.trouble.clone()).chain(answer.notes.clone()).map(|line| line + "\n").collect();
    if lines.is_empty() { lines } else { printable(&format!("\n{lines}")) }
}

/// Keeps line breaks, and nothing else that a terminal would obey.
pub fn printable(text: &str) -> String {
    text.split('\n').map(one_line).join("\n")
}

fn result_blocks(result: &QueryResult, files: &Files) -> Vec<String> {
    let headline =
        if result.failed { format!("Failed: {}", result.headline) } else { result.headline.clone() };
    let mut blocks = vec![[headline.as_str()].into_iter().chain(result.caveats()).join("\n")];
    let other = Some(&result.query.other_reading).filter(|other| !other.is_empty());
    blocks.extend(other.map(|other| crate::say!("asker-other-reading", reading = other)));
    // Only the user's own SQL has no title. They get its rows as they wrote them, with every digit.
    // A forecast is at the end of its rows, where that layout would cut it off.
    let is_own = result.query.title.is_empty() && !result.table.has_band();
    let text = match is_own {
        true => {
            Some(TextTable::new(&result.table, MAX_ROWS, Digits::All)).filter(|text| !text.rows.is_empty())
        }
        false => TextTable::of(result, MAX_ROWS),
    };
    blocks.extend(text.as_ref().map(table));
    blocks.extend(result.rests_on().filter(|_| !is_own).map(String::from));
    if !result.query.sql.is_empty() {
        blocks.extend(result.query.metric.as_ref().map(|metric| metric.definition.clone()));
        let label = match result.query.metric {
            Some(_) => "SQL (defined metric)",
            None if result.query.verified => "SQL (verified)",
            None => "SQL",
        };
        let sql = if is_own { result.query.sql.trim().to_owned() } else { sql::laid_out(&result.query.sql) };
        blocks.push(format!("{label}:\n{}", sql.lines().map(|line| format!("  {line}")).join("\n")));
    }
    let paths = [("Chart", &files.chart), ("CSV", &files.csv)];
    let paths =
        paths.iter().filter_map(|(label, path)| Some(format!("{label}: {}", path.as_ref()?))).join("\n");
    blocks.extend(Some(paths).filter(|paths| !paths.is_empty()));
    blocks
}

fn table(text: &TextTable) -> String {
    let mut grid = comfy_table::Table::new();
    grid.load_style(presets::UTF8_FULL_CONDENSED).set_header(&text.headers);
    for row in &text.rows {
        let cells = row.iter().zip(&text.measures);
        grid.add_row(
            cells.map(|(cell, &measure)| if measure { cell.clone() } else { shorten(cell, MAX_CELL_LENGTH) }),
        );
    }
    for (column, _) in grid.column_iter_mut().zip(&text.measures).filter(|(_, measure)| **measure) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    [grid.to_string()].into_iter().chain(text.caption()).join("\n")
}

fn underlined(heading: &str, rule: char) -> String {
    let width = unicode_width::UnicodeWidthStr::width(heading);
    format!("{heading}\n{}", rule.to_string().repeat(width))
}
