//! Refuses spellings from other dialects that an engine accepts, and gives a wrong result for.

use super::lexer::Cursor;
use super::refusal::Refusal;
use crate::domain::Dialect;

const COMPARISONS: &str = "= <> != < > <= >= <=> like in is between regexp rlike exists";
const OPERAND_ENDS: &str =
    "|| && , and or xor select from where on by having when then else end as join group order limit union";

pub(super) fn check(at: Cursor, dialect: Dialect) -> Result<(), Refusal> {
    let (here, mysql) = (at.here(), dialect == Dialect::MySql);
    // The engine takes such a word for the table's alias, and makes an inner join.
    let is_join_kind = here.is_any("anti semi asof") || mysql && here.is("full");
    let problem = if is_join_kind && at.sees(1, "join") && !at.sees(-1, "as from join , . =") {
        format!("{} has no {} JOIN", dialect.name(), here.text.to_uppercase())
    } else if mysql && here.is("||") && is_condition(at, -1) && is_condition(at, 1) {
        "here || joins text, so write OR between conditions".into()
    } else if dialect == Dialect::Sqlite
        && here.is_any("date datetime time timestamp")
        && at.sees(-1, "as")
        && at.is_in_call("cast")
    {
        format!(
            "SQLite's CAST to {} keeps only the first number, such as the year, so use date(), time() or datetime()",
            here.text.to_uppercase()
        )
    } else {
        return Ok(());
    };
    Err(Refusal::syntax(problem))
}

/// Whether the operand on one side of the operator at the cursor is a comparison.
fn is_condition(at: Cursor, side: isize) -> bool {
    let operand: Vec<Cursor> = at.neighbours(side).take_while(|part| !part.sees(0, OPERAND_ENDS)).collect();
    match operand[..] {
        [only] if only.sees(0, "(") && !only.sees(1, "select with case") => {
            only.step(1).is_some_and(|first| first.neighbours(1).any(|part| part.sees(0, COMPARISONS)))
        }
        _ => operand.iter().any(|part| part.sees(0, COMPARISONS)),
    }
}
