//! Turns lexemes into sqlparser's tokens, respelling what the engines accept and it does not.
//!
//! Only the tree sees these spellings; the engine gets the original text. A respelling changes
//! fixed keywords alone, so it can hide no table, column or call.

use sqlparser::dialect::Dialect as Grammar;
use sqlparser::tokenizer::{Token, TokenWithSpan, Tokenizer};

use super::lexer::{Cursor, Kind, Lexeme};
use super::refusal::{Refusal, excerpt};
use crate::domain::Dialect;

const COMPOUND_UNITS: &str = "year_month day_hour day_minute day_second day_microsecond hour_minute \
    hour_second hour_microsecond minute_second minute_microsecond second_microsecond";

pub(super) fn tokens(
    lexemes: &[Lexeme],
    dialect: Dialect,
    grammar: &dyn Grammar,
) -> Result<Vec<TokenWithSpan>, Refusal> {
    let mut tokens = Vec::with_capacity(lexemes.len());
    let mut index = 0;
    while let Some(lexeme) = lexemes.get(index) {
        let cursor = Cursor { lexemes, index };
        let continues_text = cursor.at(-1).is_some_and(|before| {
            (before.kind, lexeme.kind) == (Kind::Text, Kind::Text)
                && before.span.end.line < lexeme.span.start.line
        });
        if continues_text && dialect == Dialect::Postgres {
            tokens.push(TokenWithSpan::new(Token::StringConcat, lexeme.span));
        }
        let (used, spelling) = match respelling(cursor, dialect) {
            Some(respelt) => respelt,
            None => (1, plain(lexeme, grammar)?),
        };
        tokens.extend(spelling.into_iter().map(|token| TokenWithSpan::new(token, lexeme.span)));
        index += used;
    }
    Ok(tokens)
}

fn plain(lexeme: &Lexeme, grammar: &dyn Grammar) -> Result<Vec<Token>, Refusal> {
    match lexeme.kind {
        Kind::Word => Ok(vec![Token::make_word(lexeme.text, None)]),
        Kind::Number => Ok(vec![Token::Number(lexeme.text.to_owned(), false)]),
        kind => match Tokenizer::new(grammar, lexeme.text).tokenize() {
            Ok(tokens) if tokens.iter().any(|token| matches!(token, Token::Whitespace(_))) => {
                Err(unreadable(lexeme))
            }
            Ok(tokens) if tokens.len() == 1 || kind == Kind::Operator => Ok(tokens),
            _ => Err(unreadable(lexeme)),
        },
    }
}

fn unreadable(lexeme: &Lexeme) -> Refusal {
    Refusal::syntax(format!("`{}` cannot be read", excerpt(lexeme.text)))
}

/// How many lexemes to replace at the cursor, and with what.
fn respelling(at: Cursor, dialect: Dialect) -> Option<(usize, Vec<Token>)> {
    use Dialect::{MySql, Postgres, Sqlite, Trino};
    let keywords = |words: &str| words.split(' ').map(Token::make_keyword).collect::<Vec<_>>();
    // sqlparser prints a custom operator as it was given, so the tree keeps the meaning.
    let operator = |text: &str| Token::CustomBinaryOperator(text.to_owned());
    let prefix = |word: &str| vec![Token::Placeholder(word.to_owned()), operator("")];
    let here = at.here();
    if at.sees(-1, ".") || !matches!(here.kind, Kind::Word | Kind::Operator) {
        return None;
    }
    let after_value = at.at(-1).is_some_and(|before| match before.kind {
        Kind::Word => !before.is_any("select distinct as by where and or on when then else not having"),
        Kind::Punctuation => before.is_any(") ]"),
        kind => kind != Kind::Operator,
    });
    Some(match (&*here.text.to_ascii_lowercase(), dialect) {
        ("table", _)
            if (at.index == 0 || at.sees(-1, "( ) union intersect except all")) && !at.sees(1, "(") =>
        {
            (1, vec![Token::make_keyword("SELECT"), Token::Mul, Token::make_keyword("FROM")])
        }
        ("exclude", _) if at.sees(-1, "preceding following row") => {
            (if at.sees(1, "current no") { 3 } else { 2 }, ends_frame(at).then(Vec::new)?)
        }
        ("isnull", Postgres | Sqlite) if after_value && !at.sees(1, "(") => (1, keywords("IS NULL")),
        ("symmetric", Postgres) if at.sees(-1, "between") => (1, prefix("SYMMETRIC")),
        ("variadic", Postgres) if at.sees(-1, "( ,") => (1, prefix("VARIADIC")),
        ("distinct", Postgres | Trino) if at.sees(-1, "by") && at.sees(-2, "group") => (1, vec![]),
        ("leading" | "trailing" | "both", _) if at.sees(1, "from") && at.sees(-2, "trim") => {
            (1, vec![Token::make_keyword(here.text), Token::SingleQuotedString(" ".into())])
        }
        ("cross", Sqlite) if at.sees(1, "join") && (3..=5).any(|ahead| at.sees(ahead, "on using")) => {
            (1, vec![])
        }
        ("rows", Postgres)
            if at.sees(1, "from")
                && at.sees(-1, "from join lateral ,")
                && at.sees(2, "(")
                && at.sees(4, "(")
                && !at.sees(3, "select values") =>
        {
            (2, keywords("UNNEST"))
        }
        ("asymmetric", Postgres) if at.sees(-1, "between") => (1, vec![]),
        ("as", Sqlite) if at.sees(1, "materialized") && at.sees(2, "(") => (2, keywords("AS")),
        ("as", Sqlite) if at.sees(1, "not") && at.sees(2, "materialized") => (3, keywords("AS")),
        ("not", Sqlite) if at.sees(1, "glob match") => {
            (2, vec![operator(&format!("NOT {}", at.at(1)?.text))])
        }
        ("sounds", MySql) if at.sees(1, "like") => (2, vec![operator("SOUNDS LIKE")]),
        ("mod", MySql) if after_value && at.at(1).is_some() && !at.sees(1, ", from )") => {
            (1, vec![Token::Mod])
        }
        ("!", MySql) => (1, keywords("NOT")),
        ("character", MySql) if at.sees(1, "set") && at.sees(3, ")") => (3, vec![]),
        ("charset", MySql) if at.sees(-1, "char )") && at.sees(2, ")") => (2, vec![]),
        ("using", MySql) if at.sees(2, ")") && enclosing_call(at)?.is("char") => (2, vec![]),
        (_, MySql) if here.is_any(COMPOUND_UNITS) && (after_value || at.sees(1, "from")) => {
            (1, keywords("DAY"))
        }
        ("row" | "map" | "array", Trino)
            if at.sees(-1, "as") && enclosing_call(at)?.is_any("cast try_cast") =>
        {
            let length = parenthesised(at)? + 1;
            let words: Vec<&str> = at.lexemes[at.index..][..length].iter().map(|part| part.text).collect();
            (length, vec![Token::make_word(&words.join(" "), None)])
        }
        _ => return None,
    })
}

fn ends_frame(at: Cursor) -> bool {
    at.sees(1, "group ties") && at.sees(2, ")")
        || at.sees(1, "current no") && at.sees(2, "row others") && at.sees(3, ")")
}

/// The lexeme before the parenthesis that the cursor stands in.
fn enclosing_call<'l, 'a>(at: Cursor<'l, 'a>) -> Option<&'l Lexeme<'a>> {
    let mut depth = 0;
    let open = at.lexemes[..at.index].iter().rposition(|lexeme| {
        depth += i32::from(lexeme.is(")")) - i32::from(lexeme.is("("));
        depth < 0
    })?;
    at.lexemes.get(open.checked_sub(1)?)
}

/// How many lexemes the parentheses that follow the cursor span.
pub(super) fn parenthesised(at: Cursor) -> Option<usize> {
    let mut depth = 0;
    let close = at.lexemes[at.index + 1..].iter().position(|lexeme| {
        depth += i32::from(lexeme.is("(")) - i32::from(lexeme.is(")"));
        depth <= 0
    })?;
    at.sees(1, "(").then_some(close + 1)
}
