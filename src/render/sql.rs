//! SQL laid out for reading. The model writes it on one line, to save time.

use sqlparser::dialect::{Dialect, GenericDialect, PostgreSqlDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer, Whitespace};

/// Shorter SQL reads well on one line. Longer SQL could be deep enough to exhaust the stack.
const LENGTHS: std::ops::Range<usize> = 80..6000;
const STACK: usize = 64 << 20;

/// `sql` with a line for each clause. It stays as it is if it has lines already, or if a word would change.
pub fn laid_out(sql: &str) -> String {
    let sql = sql.trim();
    // Engines disagree on where a string with a backslash ends.
    if !LENGTHS.contains(&sql.len()) || sql.contains(['\n', '\\']) {
        return sql.into();
    }
    let lay_out = |grammar: &dyn Dialect| {
        let [statement] = &Parser::parse_sql(grammar, sql).ok()?[..] else { return None };
        let text = format!("{statement:#}");
        (words(grammar, &text)? == words(grammar, sql)?).then_some(text)
    };
    let text = stacker::grow(STACK, || lay_out(&PostgreSqlDialect {}).or_else(|| lay_out(&GenericDialect)));
    text.unwrap_or_else(|| sql.into())
}

/// The tokens that carry meaning. The printer adds `AS` before an alias, and puts keywords in capitals.
fn words(grammar: &dyn Dialect, sql: &str) -> Option<Vec<String>> {
    let word = |token: Token| match token {
        Token::Whitespace(Whitespace::Space | Whitespace::Newline | Whitespace::Tab) | Token::SemiColon => {
            None
        }
        Token::Word(word) if word.quote_style.is_none() => {
            Some(word.value.to_lowercase()).filter(|it| it != "as")
        }
        other => Some(other.to_string()),
    };
    Some(Tokenizer::new(grammar, sql).tokenize().ok()?.into_iter().filter_map(word).collect())
}
