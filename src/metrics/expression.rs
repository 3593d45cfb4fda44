//! Rewrites the pieces of SQL that definitions and requests hold.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::{Declined, Request, Result, decline};
use crate::dialect::Dialect;
use crate::dialect::lexeme::{Cursor, Kind, Lexeme};
use crate::domain::among;
use crate::sql::lex;

/// The words that a formula can hold beside ids, functions and types.
const FORMULA_WORDS: &str = "case when then else end and or not is null in between true false as precision";

static METRIC_CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\bmetric\(\s*'((?:[^']|'')+)'\s*\)"));
static TEMPLATE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?s)\{\{-?\s*(\w+)\s*\((.*?)\)\s*-?\}\}"));
/// Texts, types, functions and numbers are matched only to be passed over.
static FORMULA_NAME: LazyLock<Regex> = LazyLock::new(|| {
    // Unicode's `\w` takes milliseconds to compile, and every command reads the formulas.
    let word = "[[:word:][:^ascii:]]";
    pattern(&format!(
        r"'[^']*'|(?:::|(?i-u:\bas\s))(?-u:\s)*{word}+|{word}+(?-u:\s)*\(|[0-9]{word}*|(?<id>{word}+)"
    ))
});
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"['"](\w+)['"]"#));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The request of each `metric('…')` in `sql`.
pub fn requests_in(sql: &str) -> Result<Vec<Request>> {
    let mut requests = Vec::new();
    replace_metric_calls(sql, |request| {
        requests.push(request);
        Ok(String::new())
    })?;
    Ok(requests)
}

/// Puts what `compile` gives in the place of each `metric('…')`.
pub(super) fn replace_metric_calls(
    sql: &str,
    mut compile: impl FnMut(Request) -> Result<String>,
) -> Result<String> {
    if !sql.to_lowercase().contains("metric(") {
        return Ok(sql.to_owned());
    }
    let (mut text, mut done) = (String::new(), 0);
    for call in METRIC_CALL.captures_iter(sql) {
        let place = call.get_match().range();
        text += &sql[done..place.start];
        text += &compile(call[1].replace("''", "'").parse()?)?;
        done = place.end;
    }
    Ok(text + &sql[done..])
}

/// Turns dbt's `{{ Dimension('a__b') }}` and its kin into plain names. Others are left as they are.
pub fn without_templates(text: &str) -> Cow<'_, str> {
    if !text.contains("{{") {
        return text.into();
    }
    TEMPLATE.replace_all(text, |call: &Captures| {
        let quoted = |text: &str| QUOTED.captures_iter(text).map(|it| it[1].to_owned()).collect_vec();
        let (arguments, path) = match call[2].split_once("entity_path") {
            Some((before, after)) => {
                let (path, after) = after.split_once([']', ')']).unwrap_or((after, ""));
                (format!("{before}{after}"), quoted(path))
            }
            None => (call[2].to_owned(), Vec::new()),
        };
        // `Dimension('a').date_part('year')` is one call here, as the pattern runs up to the braces.
        let (arguments, part) = arguments.split_once("date_part").unwrap_or((&arguments, ""));
        let (mut names, part) =
            (quoted(arguments), quoted(part).into_iter().map(|it| format!("extract_{it}")));
        if part.len() > 0 {
            names.truncate(1);
        }
        match (&call[1], &names[..]) {
            ("Metric", [metric, by]) => format!("metric('{metric}; by {by}')"),
            ("Dimension" | "TimeDimension" | "Entity", [_, ..]) => {
                path.into_iter().chain(names).chain(part).join("__").to_lowercase()
            }
            _ => call[0].to_owned(),
        }
    })
}

/// Fails unless `text` can stand between parentheses and stay there.
fn lexemes(text: &str, dialect: Dialect) -> Result<Vec<Lexeme<'_>>> {
    if text.contains("{{") {
        decline!("Tally cannot read the template in `{text}`.");
    }
    let lexemes = lex(text, dialect).map_err(|refusal| Declined(format!("In `{text}`: {refusal}")))?;
    let mut depths = lexemes.iter().scan(0, |depth, it| {
        *depth += i32::from(it.is("(")) - i32::from(it.is(")"));
        Some(if it.is(";") { -1 } else { *depth })
    });
    if depths.clone().last() != Some(0) || depths.any(|depth| depth < 0) {
        decline!("`{text}` is not one SQL expression.");
    }
    Ok(lexemes)
}

/// Writes `lexemes` out without comments. `replace` may give the text for a run of them, and its length.
fn rewrite(
    lexemes: &[Lexeme],
    mut replace: impl FnMut(Cursor) -> Result<Option<(String, usize)>>,
) -> Result<String> {
    let (mut text, mut index) = (String::new(), 0);
    while let Some(here) = lexemes.get(index) {
        if index > 0 && lexemes[index - 1].range().end < here.offset {
            text.push(' ');
        }
        let (piece, length) =
            replace(Cursor { lexemes, index })?.unwrap_or_else(|| (here.text.to_owned(), 1));
        text += &piece;
        index += length;
    }
    Ok(text)
}

/// How many lexemes lie between the cursor, at `(`, and the end of its `)`.
fn group_length(at: Cursor) -> usize {
    let mut depth = 0;
    let inside = at.lexemes[at.index..].iter().take_while(|it| {
        depth += i32::from(it.is("(")) - i32::from(it.is(")"));
        depth > 0
    });
    inside.count() + 1
}

/// The dotted name at the cursor, unless it is a function's, a type's or a part of a date.
fn name_at(at: Cursor) -> Option<Vec<String>> {
    let mut parts = vec![at.here().name()?.into_owned()];
    while at.sees(parts.len() as isize * 2 - 1, ".") {
        parts.push(at.at(parts.len() as isize * 2)?.name()?.into_owned());
    }
    let next = at.at(parts.len() as isize * 2 - 1);
    let is_syntax = next.is_some_and(|it| it.is("(") || it.kind == Kind::Text)
        || at.sees(-1, ". : :: as")
        || at.sees(-2, "interval extract") && at.at(-1).is_some_and(|it| it.kind != Kind::Word);
    (!is_syntax).then_some(parts)
}

/// Puts what `resolve` gives in the place of each name. A subquery has names of its own, and is left alone.
pub(super) fn replace_names(
    text: &str,
    dialect: Dialect,
    mut resolve: impl FnMut(&[String]) -> Result<Option<String>>,
) -> Result<String> {
    let mut subquery_end = 0;
    rewrite(&lexemes(text, dialect)?, |at| {
        if at.index >= subquery_end && at.sees(0, "(") && at.sees(1, "select with") {
            subquery_end = at.index + group_length(at);
        }
        match name_at(at).filter(|_| at.index >= subquery_end) {
            Some(parts) => Ok(resolve(&parts)?.map(|sql| (sql, parts.len() * 2 - 1))),
            None => Ok(None),
        }
    })
}

/// The conditions that `AND` joins at the top of `text`, or all of it where an `OR` binds more loosely.
pub(super) fn conjuncts(text: &str, dialect: Dialect) -> Result<Vec<String>> {
    let lexemes = lexemes(text, dialect)?;
    let is_outer = |it: &Lexeme, words| it.opener.is_none() && it.is_any(words);
    let is_whole = lexemes.iter().any(|it| is_outer(it, "or xor between case ||"));
    lexemes.split(|it| !is_whole && is_outer(it, "and")).map(|part| rewrite(part, |_| Ok(None))).collect()
}

/// The ids in a formula, in lower case.
pub(super) fn formula_inputs(formula: &str) -> Vec<String> {
    let names =
        FORMULA_NAME.captures_iter(formula).filter_map(|it| Some(it.name("id")?.as_str().to_lowercase()));
    names.filter(|name| !among(FORMULA_WORDS, name)).unique().collect()
}

/// Makes each division keep its fraction, and give NULL for a zero divisor.
pub(super) fn with_safe_division(formula: &str, dialect: Dialect) -> Result<String> {
    rewrite(&lexemes(formula, dialect)?, |at| {
        let Some(first) = at.step(1).filter(|_| at.sees(0, "/")) else { return Ok(None) };
        let length = match first.step(1).filter(|next| next.sees(0, "(")) {
            _ if first.sees(0, "(") => group_length(first),
            Some(arguments) if first.here().kind == Kind::Word => 1 + group_length(arguments),
            _ if first.sees(0, "case") || first.here().kind == Kind::Operator => {
                decline!("Put the divisor in `{formula}` between parentheses.")
            }
            _ => 1,
        };
        let divisor = &at.lexemes[first.index..first.index + length];
        let divisor = with_safe_division(&rewrite(divisor, |_| Ok(None))?, dialect)?;
        Ok(Some((format!("/ NULLIF(CAST({divisor} AS {}), 0)", dialect.casts.number), length + 1)))
    })
}

/// `sql` between parentheses, unless no operator beside it could bind to a part of it.
pub(super) fn enclosed(sql: String, dialect: Dialect) -> String {
    let lexemes = lex(&sql, dialect).unwrap_or_default();
    let outer = lexemes.iter().filter(|it| it.opener.is_none() && !it.is_any("( ) ."));
    let is_atom = outer.count() <= 1 + usize::from(lexemes.get(1).is_some_and(|it| it.is(".")));
    if is_atom { sql } else { format!("({sql})") }
}

/// The words and symbols of `sql` in lower case, without what stands before a dot.
pub(super) fn skeleton(sql: &str, dialect: Dialect) -> String {
    let lexemes = lex(sql, dialect).unwrap_or_default();
    let kept = Cursor::all(&lexemes).filter(|at| !at.sees(0, ". ( )") && !at.sees(1, "."));
    kept.map(|at| format!(" {} ", at.here().name().unwrap_or(at.here().text.into()).to_lowercase())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_names_of_columns_are_replaced() {
        let text = "EXTRACT(month FROM t.day) = month -- why\n AND date > DATE '2026-01-01' + INTERVAL '1' day \
                    AND id IN (SELECT id FROM u) AND CAST(id AS date) IS NULL";
        let known = |parts: &[String]| {
            Ok(among("month day date id", &parts[parts.len() - 1]).then(|| format!("<{}>", parts.join("|"))))
        };
        assert_eq!(
            replace_names(text, Dialect::Postgres, known).unwrap(),
            "EXTRACT(month FROM <t|day>) = <month> AND <date> > DATE '2026-01-01' + INTERVAL '1' day \
             AND <id> IN (SELECT id FROM u) AND CAST(<id> AS date) IS NULL"
        );
    }

    #[test]
    fn a_condition_cannot_leave_its_parentheses() {
        for text in ["1 = 1) OR (1 = 1", "a; b", "(a", ""] {
            assert!(conjuncts(text, Dialect::Postgres).is_err(), "{text}");
        }
    }

    #[test]
    fn templates_become_names() {
        for (template, name) in [
            ("{{ Dimension('a__b', entity_path=()) }}", "a__b"),
            ("{{Dimension(\"b__c\", entity_path=['a'])}}", "a__b__c"),
            ("{{ TimeDimension('metric_time', 'DAY') }}", "metric_time__day"),
            ("{{ Dimension('metric_time').grain('month') }}", "metric_time__month"),
            ("{{ TimeDimension('a__b', 'day', date_part_name='year') }}", "a__b__extract_year"),
            ("{{ Metric('views', group_by=['listing']) }}", "metric('views; by listing')"),
        ] {
            assert_eq!(without_templates(template), name);
        }
    }
}
