//! Holds a query to what one asker may read.
//!
//! Hidden rows and denied columns are kept out by the engine itself: a subquery without them takes
//! the table's place. Masked columns stay real, so that counts and joins are right. They may be used
//! only in ways that do not show them, and are blanked in the result.

mod admission;
mod ambiguity;
mod contents;
mod denial;
mod flow;
mod look_ups;
mod mentions;
mod reading;
mod rewrite;
mod rules;
mod secure_view;
mod shapes;
mod stored;
mod taint;
mod uses;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub use contents::{Content, Contents};
pub use denial::Denial;
pub use reading::Reading;
pub use rewrite::{checked_filter, filtered_definition};
pub use rules::{ColumnRule, Level, Read, Rules, TableRule};

use crate::domain::sensitivity::detector::{self, HIDDEN};
use crate::domain::{ColumnType, Table, Value};
use crate::say;

const CLEAN_VALUES_KEPT: usize = 4_096;

/// A query that may run, and what must be done to its result.
#[derive(Clone, Debug, Default)]
pub struct Admitted {
    /// What to run, if that is not the text as written.
    pub rewritten: Option<String>,
    /// What the asker should know about the result.
    pub notes: Vec<String>,
    pub reads: Vec<Read>,
    /// Whether the engine works on values that the asker may not see, and so could quote one.
    pub handles_hidden_values: bool,
    /// The result's columns, as far as the text tells.
    pub outputs: Vec<String>,
    /// The supplied columns that are looked up in a masked one, as table and column.
    pub look_ups: Vec<(String, String)>,
    masks: Vec<Mask>,
    /// The columns whose text could have a protected value in it.
    screened: Vec<usize>,
    /// The columns that an engine would name after text that was rewritten.
    renamed: Vec<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Mask {
    column: usize,
    /// Whether to show which cells are equal. Not where the asker could supply one of them.
    numbered: bool,
}

impl Admitted {
    pub fn has_masks(&self) -> bool {
        !self.masks.is_empty()
    }

    /// For rows that go into another query, whose own admission masks them.
    pub fn drop_masks(&mut self) {
        let masks = std::mem::take(&mut self.masks);
        self.screened.retain(|&column| masks.iter().all(|mask| mask.column != column));
    }

    /// `None` if the result is not laid out as expected, so that the masks could miss. The asker
    /// sees the first `shown` rows.
    pub fn finish(&mut self, mut table: Table, shown: usize) -> Option<Table> {
        if table.columns.len() == self.outputs.len() {
            if self.masks.iter().any(|mask| self.has_moved(mask.column, &table)) {
                return None;
            }
            for &column in &self.renamed {
                table.columns[column].name = self.outputs[column].clone();
            }
        } else if !self.masks.is_empty() {
            return None;
        } else if !self.screened.is_empty() {
            self.screened = (0..table.columns.len()).collect();
        }
        for mask in &self.masks {
            mask.apply(&mut table, shown, |cell| Vec::from_iter(whole(&cell.as_text())));
            table.columns[mask.column].kind = ColumnType::Text;
        }
        for &column in &self.screened {
            if (Mask { column, numbered: true }).apply(&mut table, shown, strays) {
                self.notes.push(say!("note-values-hidden", column = table.columns[column].name));
            }
        }
        Some(table)
    }

    /// Whether the engine has put the output at `place` where another was expected.
    fn has_moved(&self, place: usize, table: &Table) -> bool {
        let name = &self.outputs[place];
        let mut pairs = table.columns.iter().zip(&self.outputs);
        !table.columns[place].name.eq_ignore_ascii_case(name)
            && pairs.any(|(column, expected)| {
                column.name.eq_ignore_ascii_case(name) && !expected.eq_ignore_ascii_case(name)
            })
    }
}

fn whole(text: &str) -> Option<Range<usize>> {
    (!text.is_empty()).then_some(0..text.len())
}

fn strays(cell: &Value) -> Vec<Range<usize>> {
    match cell {
        Value::Text(text) if contents::is_protected_document(text) => Vec::from_iter(whole(text)),
        Value::Text(text) => detector::find(text).into_iter().map(|found| found.range).collect(),
        _ => Vec::new(),
    }
}

impl Mask {
    /// Hides the `parts` of each cell. Returns whether there were any in the first `shown` rows.
    fn apply(self, table: &mut Table, shown: usize, parts: impl Fn(&Value) -> Vec<Range<usize>>) -> bool {
        let (mut numbers, mut found, mut last_shown) = (HashMap::<String, usize>::new(), Vec::new(), 0);
        // Most columns repeat a few values, and searching one costs far more than looking it up.
        let mut clean = HashSet::new();
        for (row, cell) in table.values(self.column).enumerate() {
            let text = if let Value::Text(text) = cell { Some(text.as_str()) } else { None };
            let ranges = if text.is_some_and(|text| clean.contains(text)) { Vec::new() } else { parts(cell) };
            if ranges.is_empty() && clean.len() < CLEAN_VALUES_KEPT {
                clean.extend(text);
            }
            for range in &ranges {
                let next = numbers.len() + 1;
                numbers.entry(cell.as_text()[range.clone()].to_owned()).or_insert(next);
            }
            found.extend((!ranges.is_empty()).then_some((row, ranges)));
            last_shown = if row < shown { numbers.len() } else { last_shown };
        }
        let label = |part: &str| match numbers[part] {
            number if self.numbered && (number > 1 || last_shown > 1) => format!("[hidden {number}]"),
            _ => HIDDEN.into(),
        };
        for (row, ranges) in found {
            let cell = &mut table.rows[row][self.column];
            *cell = Value::Text(detector::replace(&cell.as_text(), ranges, label));
        }
        last_shown > 0
    }
}
