//! Puts quotes around a column that is named like a keyword, where its author left them out.

use std::collections::{HashMap, HashSet};

use super::lexer::{Cursor, Kind, lex};
use super::splice::splice_exactly;
use crate::domain::Catalog;

const BEFORE_A_NAME: &str =
    "select distinct by where and or on not having qualify case when then else between like ilike as ( , .";
const AFTER_A_NAME: &str = "from as asc desc nulls is in not like ilike between and or when then else end where \
    group having window qualify order limit offset fetch union intersect except join left right inner full \
    cross rows range collate ) ,";
/// These are values, even beside a column of the same name.
const CONSTANTS: &str = "null true false";

/// `None` if no such column stands bare in `sql`.
pub fn quote_keyword_columns(sql: &str, catalog: &Catalog) -> Option<String> {
    let lexemes = lex(sql, catalog.dialect).ok()?;
    let named: HashSet<_> = lexemes.iter().filter_map(|lexeme| lexeme.name()).collect();
    let columns = named.iter().flat_map(|name| catalog.named(name)).flat_map(|table| &table.columns);
    let quoted: HashMap<String, &String> = columns
        .filter(|column| column.sql_name.ends_with(['"', '`']))
        .map(|column| (column.name.to_ascii_lowercase(), &column.sql_name))
        .collect();
    let mut edits = Vec::new();
    let mut last_name = None;
    for at in Cursor::all(&lexemes).filter(|at| at.here().kind == Kind::Word && !at.sees(0, CONSTANTS)) {
        // In `ORDER BY desc DESC`, only the first is a name.
        let follows_name = last_name.is_some_and(|index| index + 1 == at.index);
        let name = quoted.get(&at.here().text.to_ascii_lowercase());
        if let Some(name) = name.filter(|_| !follows_name && stands_for_a_value(at)) {
            edits.push((at.here().range(), (*name).clone()));
            last_name = Some(at.index);
        }
    }
    (!edits.is_empty()).then(|| splice_exactly(sql, &edits))
}

fn stands_for_a_value(at: Cursor) -> bool {
    let is_operator = |distance| at.at(distance).is_some_and(|lexeme| lexeme.kind == Kind::Operator);
    let follows_star = at.sees(-1, "*") && at.sees(-2, "select distinct , .");
    let is_type = at.sees(-1, "::") || at.sees(-1, "as") && at.is_in_call("cast try_cast safe_cast");
    let is_date_part = at.sees(-1, "(") && at.sees(-2, "extract");
    // The keyword of `CASE WHEN` or `NOT -x`, unless what follows could not follow that.
    let is_prefix = at.sees(0, "case") && at.sees(1, "when")
        || at.sees(0, "select distinct all not")
            && at.sees(1, "* - in like ilike between")
            && !at.sees(-1, ".");
    (at.sees(-1, BEFORE_A_NAME) || is_operator(-1) && !follows_star)
        && (at.at(1).is_none() || at.sees(1, AFTER_A_NAME) || is_operator(1))
        && !(is_type || is_date_part || is_prefix)
}
