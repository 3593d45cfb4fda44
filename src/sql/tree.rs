//! Parses one query, within limits that keep hostile text from exhausting the stack.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use sqlparser::ast::{Expr, Query, SelectItem, Statement};
use sqlparser::keywords::ALL_KEYWORDS;
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Location, Token};

use super::lexer::{Kind, Lexeme, lex};
use super::refusal::{Refusal, excerpt};
use super::token_rewrites;
use crate::domain::{Dialect, locked};

const MAX_BRACKET_DEPTH: i32 = 64;
const MAX_PARSER_DEPTH: usize = 256;
/// Words and operators. Each can deepen the tree by a level, as in `a + b + c`.
const MAX_TERMS: usize = 20_000;
/// sqlparser copies the left side of each of these, which is quadratic in a chain.
const COPYING_OPERATORS: &str = "glob regexp match div";
const MAX_COPYING_OPERATORS: usize = 500;
/// Address space only: pages are touched as they are needed, and freed afterwards.
const STACK_PER_PARSER_LEVEL: usize = 256 << 10;
const STACK_PER_TERM: usize = 16 << 10;

const OTHER_STATEMENTS: &str = "abort alter analyze attach begin call checkpoint close cluster comment commit \
    copy create deallocate declare delete deny desc describe detach discard do drop end execute explain fetch \
    flush grant handler import insert install kill listen load lock merge move notify optimize pragma prepare \
    reassign refresh reindex release rename repair replace reset revoke rollback savepoint set show shutdown \
    start truncate unlisten unlock update use vacuum xa assert backup cache export get list msck put remove \
    restore summarize system uncache undrop unset";

/// Parses `sql`, lends the tree to `read` and drops it, all on a stack that is large enough for
/// `read` to recurse over it too. It makes none of the guard's checks on the tree.
pub fn with_tree<T>(sql: &str, dialect: Dialect, read: impl FnOnce(&Query) -> T) -> Result<T, Refusal> {
    with_parsed(sql, &lex(sql, dialect)?, dialect, read)
}

/// Whether the guard takes the plain word `name` for a table or a column. It reserves a few
/// words that the engines do not.
pub fn reads_as_name(name: &str, dialect: Dialect) -> bool {
    // A large schema asks about the same few keywords thousands of times.
    static KNOWN: LazyLock<Mutex<HashMap<(usize, Dialect), bool>>> = LazyLock::new(Mutex::default);
    let Ok(keyword) = ALL_KEYWORDS.binary_search(&&*name.to_ascii_uppercase()) else { return true };
    let mut known = locked(&KNOWN);
    *known.entry((keyword, dialect)).or_insert_with(|| parses_as_name(name, dialect))
}

/// A word can read as a name in one place and start an expression in another, so many places are tried.
fn parses_as_name(name: &str, dialect: Dialect) -> bool {
    let sql = format!(
        "SELECT {name}, {name} - 1, {name} AS a, max({name}), CASE {name} WHEN 1 THEN {name} ELSE {name} END, \
         {name} FROM {name} WHERE {name} = 1 AND {name} IS NULL AND {name} IN (1) AND 1 = {name} \
         GROUP BY {name}, {name} ORDER BY {name} DESC, {name} LIMIT 1"
    );
    let query = lex(&sql, dialect).and_then(|lexemes| parse(&sql, &lexemes, dialect));
    let is_name = |expr: &Expr| matches!(expr, Expr::Identifier(_));
    query.is_ok_and(|query| match query.body.as_select().map(|select| &select.projection[..]) {
        Some([SelectItem::UnnamedExpr(alone), SelectItem::UnnamedExpr(Expr::BinaryOp { left, .. }), ..]) => {
            is_name(alone) && is_name(left)
        }
        _ => false,
    })
}

pub(super) fn with_parsed<T>(
    sql: &str,
    lexemes: &[Lexeme],
    dialect: Dialect,
    read: impl FnOnce(&Query) -> T,
) -> Result<T, Refusal> {
    require_one_query(lexemes, dialect)?;
    let stack = stack_needed(lexemes)?;
    stacker::grow(stack, || parse(sql, lexemes, dialect).map(|query| read(&query)))
}

fn require_one_query(lexemes: &[Lexeme], dialect: Dialect) -> Result<(), Refusal> {
    let Some(first) = lexemes.iter().find(|lexeme| !lexeme.is("(")) else {
        return Err(Refusal::syntax("there is no query"));
    };
    if lexemes.iter().any(|lexeme| lexeme.is(";")) {
        Err(Refusal::forbidden("Only one statement can run at a time."))
    } else if first.is_any("select with values table") || first.is_any(dialect.query_starts) {
        Ok(())
    } else if first.is_any(OTHER_STATEMENTS) {
        Err(not_a_query(&first.text.to_uppercase()))
    } else {
        Err(Refusal::syntax(format!("a query starts with SELECT or WITH, not `{}`", excerpt(first.text))))
    }
}

pub(super) fn not_a_query(what: &str) -> Refusal {
    Refusal::forbidden(format!("Tally only reads data, with SELECT, so {what} is not allowed."))
}

fn stack_needed(lexemes: &[Lexeme]) -> Result<usize, Refusal> {
    let (mut depth, mut deepest, mut terms, mut copying) = (0, 0, 0, 0);
    for (index, lexeme) in lexemes.iter().enumerate() {
        match (lexeme.kind, lexeme.text) {
            // Adjacent strings are joined.
            (Kind::Text, _) if index > 0 && lexemes[index - 1].kind == Kind::Text => terms += 1,
            (Kind::Punctuation, "(" | "[" | "{") => (depth, terms) = (depth + 1, terms + 1),
            (Kind::Punctuation, ")" | "]" | "}") => depth -= 1,
            (Kind::Operator, run) => terms += run.len(),
            (Kind::Word, _) => {
                (terms, copying) = (terms + 1, copying + usize::from(lexeme.is_any(COPYING_OPERATORS)))
            }
            _ => {}
        }
        deepest = deepest.max(depth);
        if depth < 0 {
            let Location { line, column } = lexeme.span.start;
            return Err(Refusal::syntax(format!(
                "`{}` at line {line}, column {column} closes nothing",
                lexeme.text
            )));
        }
    }
    if deepest > MAX_BRACKET_DEPTH {
        Err(too_deep())
    } else if terms > MAX_TERMS || copying > MAX_COPYING_OPERATORS {
        Err(Refusal::forbidden("The SQL has too many terms to check. Write a shorter query."))
    } else if depth > 0 {
        Err(Refusal::syntax("a parenthesis or bracket is never closed"))
    } else {
        Ok(MAX_PARSER_DEPTH.min(terms + 8) * STACK_PER_PARSER_LEVEL + terms * STACK_PER_TERM)
    }
}

fn too_deep() -> Refusal {
    Refusal::forbidden("The SQL is nested too deeply to check. Write a flatter query.")
}

fn parse(sql: &str, lexemes: &[Lexeme], dialect: Dialect) -> Result<Box<Query>, Refusal> {
    let tokens = token_rewrites::tokens(lexemes, dialect)?;
    let mut parser = Parser::new(dialect.grammar)
        .with_recursion_limit(MAX_PARSER_DEPTH)
        .with_tokens_with_locations(tokens);
    let statement = parser.parse_statement().and_then(|statement| match parser.peek_token() {
        end if end.token == Token::EOF => Ok(statement),
        more => parser.expected("the end of the query", more),
    });
    match statement {
        Ok(Statement::Query(query)) => Ok(query),
        Ok(_) => Err(not_a_query("this statement")),
        Err(ParserError::RecursionLimitExceeded) => Err(too_deep()),
        Err(ParserError::ParserError(problem) | ParserError::TokenizerError(problem)) => {
            Err(explain(&problem, sql, lexemes))
        }
    }
}

/// Rewords sqlparser's `Expected: X, found: Y at Line: 1, Column: 2`, and quotes the place.
fn explain(problem: &str, sql: &str, lexemes: &[Lexeme]) -> Refusal {
    let (problem, place) = problem.rsplit_once(" at Line: ").unwrap_or((problem, ""));
    let problem = match problem.strip_prefix("Expected: ").and_then(|rest| rest.split_once(", found: ")) {
        Some((wanted, "EOF")) => format!("expected {wanted}, but the query ends"),
        Some((wanted, found)) => format!("expected {wanted}, but found `{}`", excerpt(found)),
        None => problem.chars().take(200).collect(),
    };
    let place = place
        .split_once(", Column: ")
        .and_then(|(line, column)| Some(Location::new(line.parse().ok()?, column.parse().ok()?)));
    match lexemes.iter().position(|lexeme| Some(lexeme.span.start) == place) {
        Some(index) => {
            let around = excerpt(&sql[lexemes[index.saturating_sub(3)].offset..]);
            Refusal::syntax(format!("{problem} on line {}, near `{around}`", lexemes[index].span.start.line))
        }
        None => Refusal::syntax(problem),
    }
}
