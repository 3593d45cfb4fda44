//! What ClickHouse would run, and Tally refuses.

use super::AGGREGATES;
use crate::dialect::lexeme::{Cursor, Kind};
use crate::dialect::misreadings::cast_without_scale;
use crate::dialect::rewrites::{CLAUSES, follows_value};

/// Each item of a select list is compared with the whole query.
const MAX_ITEMS: usize = 200;
/// These take a lambda first, or else the name of any function.
const HIGHER_ORDER: &str = "arrayall arrayavg arraycompact arraycount arraycumsum arraydifference arrayexists \
    arrayfill arrayfilter arrayfirst arrayfirstindex arrayfirstornull arrayfold arraylast arraylastindex \
    arraylastornull arraymap arraymax arraymin arrayproduct arrayreversefill arrayreversesort arraysort arraysplit \
    arraysum mapall mapapply mapexists mapfilter mapsort";

pub fn is_internal(path: &[String], table: &str) -> bool {
    // A materialized view keeps its rows in a table whose name starts with a dot.
    path.iter().any(|part| part == "system") || table.contains(['.', '/'])
}

pub fn forbidden(at: Cursor) -> Option<&'static str> {
    let name = at.here().name()?;
    // In quotes it is a column, unless it is called.
    let is_in = name == "in" && (at.here().kind == Kind::Word || at.sees(1, "("));
    if is_in && reads_table(at) && !reads_leading_cte(at) {
        Some("Here a name after IN is a table. Write IN (SELECT …), or has(array, x) for an array.")
    } else if at.sees(1, "(")
        && HIGHER_ORDER.split(' ').any(|own| own == name)
        && at.step(2).and_then(after_lone_name).is_some_and(|next| next.sees(0, ","))
    {
        Some("A function may not be passed by its name. Write a lambda, such as x -> f(x).")
    } else if name == "apply" && at.sees(1, "(") && !applies_aggregate(at) {
        Some("APPLY may only follow COLUMNS(…), with the name of an aggregate. Write each column instead.")
    } else if at.sees(0, "totals") && at.sees(-1, "with") && !at.sees(1, "as (") {
        Some("WITH TOTALS adds a row that Tally cannot tell from the others. Use GROUP BY ROLLUP.")
    } else {
        None
    }
}

/// What follows the name at the cursor, if the name stands alone in any parentheses around it.
fn after_lone_name<'l, 'a>(mut at: Cursor<'l, 'a>) -> Option<Cursor<'l, 'a>> {
    let start = at;
    while at.sees(0, "(") {
        at = at.step(1)?;
    }
    let (depth, end) = ((at.index - start.index) as isize, at.end_of_name()?);
    let is_alone = !at.sees(0, "null true false") && (1..=depth).all(|distance| end.sees(distance, ")"));
    // At the end of the query the name itself will do.
    is_alone.then(|| end.step(depth + 1).unwrap_or(end))
}

/// `COLUMNS(…) APPLY(max)`. The resolver does not follow `COLUMNS`, so the function tells it nothing.
pub fn applies_aggregate(at: Cursor) -> bool {
    let follows_columns = at.step(-1).is_some_and(|close| close.sees(0, ")") && close.is_in_call("columns"));
    follows_columns && at.sees(1, "(") && at.sees(2, AGGREGATES) && at.sees(3, ")")
}

/// `x IN name`, where the query's opening `WITH` has already defined `name`.
pub fn reads_leading_cte(at: Cursor) -> bool {
    let Some(name) = at.at(1).filter(|name| name.kind == Kind::Word && !at.sees(2, ". (")) else {
        return false;
    };
    let outermost = Cursor::all(at.lexemes).filter(|word| word.here().opener.is_none());
    let defines = |word: Cursor| {
        let end = word.step(2).and_then(|body| Some(body.index + body.bracketed()?));
        word.here().text == name.text
            && word.sees(-1, "with ,")
            && word.sees(1, "as")
            && word.sees(3, "select")
            && end.is_some_and(|end| end <= at.index)
    };
    at.lexemes[0].is("with") && outermost.take_while(|word| !word.sees(0, "select from")).any(defines)
}

/// `x IN t`, `x IN (t)` and `in(x, t)`.
fn reads_table(at: Cursor) -> bool {
    let Some(next) = at.step(1) else { return false };
    let others = || at.neighbours(-1).chain(at.neighbours(1));
    if at.is_in_call("position") && !others().any(|other| other.sees(0, ", in")) {
        return false;
    }
    let is_last_name = |start: Cursor| after_lone_name(start).is_some_and(|after| after.sees(0, ")"));
    let second = || next.step(1)?.neighbours(1).find(|word| word.sees(0, ","))?.step(1);
    after_lone_name(next).is_some_and(|after| !after.sees(0, "("))
        || next.sees(0, "(")
            && at.at(-1).is_none_or(|before| before.kind != Kind::Text)
            && !next.sees(1, "select with")
            && second().is_some_and(is_last_name)
}

pub fn misreading(at: Cursor) -> Option<String> {
    let limits_one_arm = || {
        let select = at.last_of("select");
        select.is_some_and(|select| {
            select.sees(-1, "union intersect except") || select.sees(-1, "all distinct")
        })
    };
    if at.sees(0, "limit") && limits_one_arm() {
        Some("here LIMIT cuts only the last SELECT of a UNION, so put the UNION in a subquery".into())
    } else if at.sees(0, "select") {
        let name = hidden_column(at)?;
        Some(format!(
            "the alias {name} hides the column {name} in the rest of the query, so give it another name"
        ))
    } else {
        cast_without_scale(at)
    }
}

/// The `x` of `f(x) AS x`, if the select list, a join or a filter uses it again.
fn hidden_column(select: Cursor) -> Option<String> {
    let ends = |word: &Cursor| {
        word.sees(0, CLAUSES) && !word.sees(0, "from prewhere where") && !word.sees(-1, "* . as")
    };
    let words: Vec<Cursor> = select.neighbours(1).take_while(|word| !ends(word)).collect();
    let last = words.last()?;
    let end = last.index + last.bracketed().unwrap_or(1);
    let list = words.split(|word| word.sees(0, "from")).next()?;
    list.split(|word| word.sees(0, ",")).take(MAX_ITEMS).find_map(|item| {
        let [first, .., before, alias] = item else { return None };
        let has_alias = before.sees(0, "as")
            || alias.here().name().is_some() && follows_value(*alias) && !before.sees(0, "like ilike in");
        let value_end = if before.sees(0, "as") { before.index } else { alias.index };
        let is_copy = first.end_of_name().is_some_and(|end| end.index + 1 == value_end);
        let name = alias.here().text.trim_matches(['`', '"']);
        let is_hiding =
            has_alias && !is_copy && !alias.sees(0, "end null") && uses(*first, value_end, name, true);
        let is_reused = || {
            uses(select, first.index, name, false)
                || alias.step(1).is_some_and(|next| uses(next, end, name, false))
        };
        (is_hiding && is_reused()).then(|| name.to_owned())
    })
}

/// Whether the lexemes from the cursor to `end` have `name` for a column, outside any subquery.
fn uses(start: Cursor, end: usize, name: &str, even_qualified: bool) -> bool {
    let mut index = start.index;
    while index < end {
        let at = Cursor { index, ..start };
        if at.here().name().is_some()
            && at.here().text.trim_matches(['`', '"']) == name
            && !at.sees(1, "( .")
            && !at.sees(-1, "as from join")
            && (even_qualified || !at.sees(-1, "."))
        {
            return true;
        }
        index += if at.sees(1, "select with") { at.bracketed().unwrap_or(1) } else { 1 };
    }
    false
}
