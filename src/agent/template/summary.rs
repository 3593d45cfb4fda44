//! Describes results to the model that comments on them. It holds only what the rows determine.

use itertools::Itertools;
use serde_json::json;

use super::ResultFacts;
use crate::render::number;
use crate::render::text_table::shorten;

const MAX_CELL_CHARS: usize = 60;
const MAX_GROUPS: usize = 8;
const MAX_ROWS: usize = 120;

/// Describes each section under its title, in about `budget_bytes` for all of them.
pub fn summary(sections: &[ResultFacts], titles: &[&str], budget_bytes: usize) -> String {
    let mut text = String::new();
    for (index, (facts, title)) in sections.iter().zip(titles).enumerate() {
        let budget = budget_bytes.saturating_sub(text.len()) / (sections.len() - index);
        let number = if sections.len() > 1 { format!("Section {}: ", index + 1) } else { String::new() };
        let cut = if facts.is_cut() { ", and more that were left out" } else { "" };
        let names = facts.table.columns.iter().map(|column| &column.name).collect_vec();
        let size = number::rows(facts.table.rows.len() as u64);
        let mut section = format!("## {number}{} ({size}{cut})\n", json!(shorten(title, 200)));
        for line in facts.measures().into_iter().filter_map(|column| overview(facts, column)) {
            if section.len() + line.len() < budget / 2 {
                section += &line;
            }
        }
        section += &format!("{}\n", shorten(&json!(names).to_string(), budget / 4));
        text += &section;
        text += &rows(facts, budget.saturating_sub(section.len()));
    }
    text
}

fn overview(facts: &ResultFacts, column: usize) -> Option<String> {
    let all = Some(facts.all_rows()).filter(|rows| rows.len() > 1)?;
    let extreme = |highest| match facts.extremes(&all, column, highest)[..] {
        [] => None,
        [row] => Some(format!("#{}", row + 1)),
        _ => Some("tied".into()),
    };
    let name = json!(shorten(&facts.table.columns[column].name, MAX_CELL_CHARS));
    let mut line = format!("{name}: highest {}, lowest {}", extreme(true)?, extreme(false)?);
    match facts.amount(&all, column) {
        None => line += "; has no sum, avg or share",
        Some(_) if facts.is_cut() => {}
        Some(total) => {
            line += &format!("; total {}", facts.column(column).format.figure(&total));
            for by in facts.label_columns() {
                let firsts = all.iter().unique_by(|&&row| facts.table.rows[row][by].as_text());
                let firsts = firsts.take(MAX_GROUPS + 1).collect_vec();
                for &&row in
                    firsts.iter().filter(|_| (2..all.len().min(MAX_GROUPS + 1)).contains(&firsts.len()))
                {
                    let sum = facts.amount(&facts.rows_like(row, by), column).unwrap_or_default();
                    line +=
                        &format!("; @{} {}", cell(facts, row, by), facts.column(column).format.figure(&sum));
                }
            }
        }
    }
    Some(line + "\n")
}

/// Writes as many rows as fit: the extremes, then from the top, and for a series also from the end.
fn rows(facts: &ResultFacts, budget: usize) -> String {
    let (all, open) = (facts.all_rows(), facts.open_rows());
    let ends = facts.measures().into_iter().cartesian_product([true, false]);
    let extremes =
        ends.filter_map(|(column, highest)| facts.extremes(&all, column, highest).first().copied());
    let latest = all.iter().rev().filter(|_| facts.time.is_some());
    let mut used = 0;
    let lines =
        extremes.chain(all.iter().interleave(latest).copied()).unique().take(MAX_ROWS).map_while(|row| {
            let cells = (0..facts.roles.len()).map(|column| cell(facts, row, column)).join(" | ");
            let line =
                format!("#{} {cells}{}\n", row + 1, if open.contains(&row) { " (not over yet)" } else { "" });
            used += line.len();
            (used <= budget).then_some((row, line))
        });
    lines.sorted().map(|(_, line)| line).collect()
}

/// Text is quoted, so that a cell cannot pose as part of the description.
fn cell(facts: &ResultFacts, row: usize, column: usize) -> String {
    let value = &facts.table.rows[row][column];
    // The model selects a period by its stored text.
    let written = match facts.roles[column] {
        _ if value.is_null() => "NULL".into(),
        crate::domain::ColumnRole::Time => shorten(&value.as_text(), MAX_CELL_CHARS),
        _ => shorten(&facts.written(row, column), MAX_CELL_CHARS),
    };
    if value.is_number() || value.is_null() { written } else { json!(written).to_string() }
}
