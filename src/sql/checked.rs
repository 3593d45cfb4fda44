//! SQL that has passed the guard. Nothing outside this file can make any.

use chrono::DateTime;
use chrono_tz::Tz;
use itertools::Itertools;

use super::lexer::{Cursor, Lexeme, lex};
use super::splice::splice_exactly;
use super::{Functions, Refusal, calls, clock, guard, tree};
use crate::domain::Dialect;

const NEVER: &str = "SELECT 1 FROM (SELECT 1 AS one) AS tally_one WHERE 1 = 0 AND EXISTS";

/// One read-only query, in its author's own text, without the comments and semicolons around it.
#[derive(Clone, Debug)]
pub struct CheckedSql {
    text: String,
    dialect: Dialect,
    /// What pinning the clock wrote, and what stood there before.
    rewritten: Vec<(String, String)>,
}

/// The guard, allowing built-in functions only.
pub fn check(sql: &str, dialect: Dialect) -> Result<CheckedSql, Refusal> {
    check_with(sql, dialect, &Functions::default())
}

/// The guard, told what the database declares about its own functions.
pub fn check_with(sql: &str, dialect: Dialect, declared: &Functions) -> Result<CheckedSql, Refusal> {
    let lexemes = lex(sql, dialect)?;
    let names = tree::with_parsed(sql, &lexemes, dialect, |query| guard::inspect(query, dialect));
    // An effect is a better reason to give than the syntax error that it may also cause.
    if names.as_ref().err().is_none_or(Refusal::is_syntax) {
        Cursor::all(&lexemes).try_for_each(|at| calls::check_effects(at, dialect))?;
    }
    let names = names??;
    Cursor::all(&lexemes).try_for_each(|at| calls::check(at, &names, dialect, declared))?;
    Cursor::all(&lexemes).try_for_each(|at| guard::check_misreading(at, dialect))?;
    let statement = lexemes[0].offset..lexemes[lexemes.len() - 1].range().end;
    Ok(CheckedSql { text: sql[statement].to_owned(), dialect, rewritten: Vec::new() })
}

impl CheckedSql {
    /// Lets tests try the other fences with this one off.
    #[cfg(test)]
    pub(crate) fn unchecked(sql: &str, dialect: Dialect) -> Self {
        Self { text: sql.to_owned(), dialect, rewritten: Vec::new() }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The same query, with constants for its readings of the clock.
    pub fn pinned(self, now: DateTime<Tz>) -> Result<Self, Refusal> {
        let pins = clock::pins(&self.text, self.dialect, now)?;
        let text = splice_exactly(&self.text, &pins);
        let rewritten = pins.into_iter().map(|(range, pin)| (pin, self.text[range].to_owned())).collect();
        Ok(Self { text, dialect: self.dialect, rewritten })
    }

    /// Some engines name a column after its text. This is that name as the author wrote it.
    pub fn original_name(&self, column: &str) -> String {
        self.rewritten
            .iter()
            .fold(column.to_owned(), |name, (pinned, original)| name.replace(pinned, original))
    }

    /// A query that has this one's mistakes, and reads no row. Not every engine has one.
    pub fn without_reading(&self) -> Option<Self> {
        let text = format!("{NEVER} ({})", self.text);
        self.dialect.subqueries.are_skipped.then_some(Self {
            text,
            dialect: self.dialect,
            rewritten: Vec::new(),
        })
    }

    /// Whether [`Self::without_reading`] made it.
    pub fn reads_nothing(&self) -> bool {
        let rest = self.text.strip_prefix(NEVER).and_then(|rest| lex(rest, self.dialect).ok());
        rest.is_some_and(|words| words.last().is_some_and(|last| last.opener == Some(0)))
    }

    /// The query with `tables` first in its `WITH`. They are too long for the guard, so each must be
    /// made of nothing but quoted names and escaped literals.
    pub(crate) fn after_tables(self, tables: &[String]) -> Result<Self, Refusal> {
        let lexemes = lex(&self.text, self.dialect)?;
        let opening = lexemes.iter().zip(["with", "recursive"]).take_while(|(word, it)| word.is(it)).last();
        let text = match opening.map(|(word, _)| self.text.split_at(word.range().end)) {
            Some((with, rest)) => format!("{with} {},{rest}", tables.iter().format(", ")),
            None => format!("WITH {} {}", tables.iter().format(", "), self.text),
        };
        Ok(Self { text, ..self })
    }

    /// The text with a `LIMIT`, unless it has one, or anything else that a limit could not follow.
    pub fn limited_to(&self, rows: usize) -> Option<String> {
        let lexemes = lex(&self.text, self.dialect).ok()?;
        let is_limited = |it: &Lexeme| it.opener.is_none() && it.is_any("limit fetch top offset ->>");
        let is_open = !lexemes.first()?.is("(") && !lexemes.iter().any(is_limited);
        is_open.then(|| format!("{} LIMIT {rows}", self.text))
    }

    /// A query for the number of rows in this one, which has `columns` columns.
    pub fn counting(&self, columns: usize) -> Self {
        let query = &self.text;
        let text = match self.dialect.subqueries.repeat_names {
            false => {
                let names = (0..columns).map(|index| format!("c{index}")).join(", ");
                format!("WITH tally_counted ({names}) AS ({query}) SELECT count(*) FROM tally_counted")
            }
            true => format!("SELECT count(*) FROM ({query}) AS tally_counted"),
        };
        Self { text, dialect: self.dialect, rewritten: Vec::new() }
    }
}
