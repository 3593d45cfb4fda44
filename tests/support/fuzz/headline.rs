//! A headline's template, over a table.

use tallybot::agent::headline::{Facts, fill, plain};
use tallybot::audit::Whole;
use tallybot::domain::Table;

use super::{line_and_table, now};

pub fn headline(input: &str) {
    let (template, table) = line_and_table(input);
    let cut = Table { truncated: true, total_rows: None, ..table.clone() };
    let whole = Whole { rows: Some(1000), sums: vec![Some(0.into()); table.columns.len()] };
    for (table, whole) in [(&table, None), (&table, Some(&whole)), (&cut, None)] {
        let facts = Facts { table, whole, today: now().date_naive(), known: "Top 3 genres" };
        let filled = fill(template, &facts);
        assert!(filled.is_none() || !table.rows.is_empty(), "an empty result filled a template");
        assert!(!plain(template, &facts).is_empty());
    }
}
