//! The result of `describe`. The comments on fields are what the calling model reads.

use rmcp::model::CallToolResult;
use schemars::JsonSchema;
use serde::Serialize;

use super::{first_that_fit, size};
use crate::service::Description;

/// About 18,000 tokens. It holds a prompt with the default budgets of `[knowledge]`.
const MAX_CONTEXT_BYTES: usize = 60_000;
const MAX_NAMES_BYTES: usize = 4_000;

#[derive(Serialize, JsonSchema)]
pub struct Described {
    database: String,
    other_databases: Vec<String>,
    /// The SQL dialect that run_sql takes.
    dialect: &'static str,
    today: String,
    /// The tables that you may read. Those that fit the question come first.
    tables: Vec<String>,
    /// The ids that query_metrics takes.
    metrics: Vec<String>,
    /// The tables' definitions, measurements of their data, and the company's terms, rules and metrics.
    context: String,
    /// Whether a list or the context was cut. A narrower question brings what fits it.
    truncated: bool,
    notes: Vec<String>,
}

pub fn of(description: Description) -> CallToolResult {
    let Description { database, other_databases, dialect, today, general, recalled, notes, .. } = description;
    let tables = first_that_fit(description.tables.iter().cloned(), MAX_NAMES_BYTES);
    let ids = || description.metrics.offered().map(|metric| metric.id.clone());
    let metrics = first_that_fit(ids(), MAX_NAMES_BYTES);
    let context = shared_out(&(general.clone() + &recalled), MAX_CONTEXT_BYTES);
    let truncated = context.len() < general.len() + recalled.len()
        || tables.len() < description.tables.len()
        || metrics.len() < ids().count();
    let notes = first_that_fit(notes, MAX_NAMES_BYTES);
    let described =
        Described { database, other_databases, dialect, today, tables, metrics, context, truncated, notes };
    CallToolResult::structured(serde_json::json!(described))
}

/// Cuts the longest sections at line ends, so that a long list of tables cannot push out the rules.
fn shared_out(text: &str, mut room: usize) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let mut sections: Vec<_> = lines.chunk_by(|_, next| !next.starts_with("# ")).enumerate().collect();
    sections.sort_by_cached_key(|(_, lines)| size(lines));
    let mut kept = vec![String::new(); sections.len()];
    for (left, (place, lines)) in (1..=sections.len()).rev().zip(sections) {
        kept[place] = first_that_fit(lines.iter().copied(), room / left).concat();
        room = room.saturating_sub(size(&kept[place]));
    }
    kept.concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_long_sections_are_cut() {
        let text = format!("# Tables\n{}# Rules\nLeave out tests.\n", "orders(id, total)\n".repeat(100));
        assert_eq!(shared_out(&text, 10_000), text);
        let cut = shared_out(&text, 300);
        assert!(cut.len() <= 300 && cut.starts_with("# Tables\norders(id, total)\n"), "{cut}");
        assert!(cut.ends_with("total)\n# Rules\nLeave out tests.\n"), "{cut}");
    }
}
