//! SQLite's own spellings.

use super::{Respelling, as_name, keywords, operator};
use crate::sql::lexer::Cursor;

pub(super) fn respelling(at: Cursor, word: &str) -> Respelling {
    Some(match word {
        "cross" if at.sees(1, "join") && (at.sees(-1, "natural") || has_condition(at.step(1)?)) => {
            (1, vec![])
        }
        "as" if at.sees(1, "materialized") && at.sees(2, "(") => (2, keywords("AS")),
        "as" if at.sees(1, "not") && at.sees(2, "materialized") => (3, keywords("AS")),
        "not" if at.sees(1, "glob match") => (2, vec![operator(&format!("NOT {}", at.at(1)?.text))]),
        "interval" | "array" => as_name(at),
        _ => return None,
    })
}

/// Whether the `JOIN` at the cursor has `ON` or `USING`.
fn has_condition(join: Cursor) -> bool {
    let after_table = join.neighbours(1).take(6).find(|at| at.sees(0, "on using join ,"));
    after_table.is_some_and(|at| at.sees(0, "on using"))
}
