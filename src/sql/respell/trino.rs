//! Trino's own spellings.

use std::collections::HashSet;

use sqlparser::tokenizer::Token;

use super::Respelling;
use crate::sql::lexer::{Cursor, Lexeme};

pub(super) fn respelling(at: Cursor, word: &str) -> Respelling {
    Some(match word {
        "row" | "map" | "array" if at.sees(-1, "as") && at.is_in_call("cast try_cast") => {
            let length = at.parenthesised()? + 1;
            let words: Vec<&str> = at.lexemes[at.index..][..length].iter().map(|part| part.text).collect();
            (length, vec![Token::make_word(&words.join(" "), None)])
        }
        "key" if at.is_in_call("json_object") && at.sees(-1, "( ,") && at.sees(2, "value") => (1, vec![]),
        ":" | "value" if at.is_in_call("json_object") && super::follows_value(at) => (1, vec![Token::Comma]),
        _ => return None,
    })
}

/// Where the rows of `VALUES 1, 2` lack the parentheses that sqlparser needs.
#[derive(Default)]
pub(super) struct BareRows {
    pub starts: HashSet<usize>,
    /// One past each row's last lexeme.
    pub ends: HashSet<usize>,
}

pub(super) fn bare_rows(lexemes: &[Lexeme]) -> BareRows {
    const LIST_ENDS: &str = "values order limit offset fetch union except intersect";
    let mut rows = BareRows::default();
    for values in Cursor::all(lexemes).filter(|at| at.sees(0, "values") && !at.sees(1, "( row")) {
        let mut end = values.index + 1;
        rows.starts.insert(end);
        for part in values.neighbours(1).take_while(|part| !part.sees(0, LIST_ENDS)) {
            if part.sees(0, ",") {
                rows.ends.insert(part.index);
                rows.starts.insert(part.index + 1);
            }
            end = part.index + part.bracketed().unwrap_or(1);
        }
        rows.ends.insert(end);
    }
    rows
}
