//! The SQL that can move from one engine to another and keep its meaning.
//!
//! SQLite accepts much that it reads differently: it casts a date to its year, and divides whole
//! numbers. So what is not known to be safe is refused.

use super::rewrite::Rewrite;
use crate::database::sqlite::scratch;
use crate::domain::{ColumnType, among};
use crate::sql::lex;
use crate::sql::resolve::{Call, ExprId, Kind, Resolved, Sort};

const PLAIN_CALLS: &str = "count sum avg min max coalesce nullif abs lower upper trim";
const SQLITE_CALLS: &str = "ifnull round floor ceil ltrim rtrim replace row_number rank dense_rank lag lead";
const FRACTIONS: &str = "numeric decimal real float float8 float64 double";

/// Whether every engine gives `expr` the same meaning, apart from its operands.
pub fn is_plain(query: &Resolved, expr: ExprId) -> bool {
    match &query[expr].kind {
        Kind::Call(call) => among(PLAIN_CALLS, &call.name) && call.window.is_none() && call.filter.is_none(),
        Kind::Arithmetic(sign) => "+-*".contains(*sign) && !is_time(query, expr),
        Kind::Other => among("true false", &query.text(expr).to_lowercase()),
        Kind::Row(_) | Kind::Member(_) | Kind::Cast(_) | Kind::Concat | Kind::Like { .. } => false,
        _ => true,
    }
}

/// Adds to `rewrites` what gives the rest of the query its meaning in SQLite. The error is what cannot move.
pub fn for_sqlite(query: &Resolved, rewrites: &mut Vec<Rewrite>) -> Result<(), ExprId> {
    if scratch::DIALECT.understands(query.catalog.dialect) {
        return Ok(());
    }
    let is_left = |&expr: &ExprId| !rewrites.iter().any(|it| it.removes(&query[expr].span));
    let left: Vec<ExprId> = query.exprs().filter(is_left).collect();
    let windows = left.iter().filter_map(|&expr| match &query[expr].kind {
        Kind::Call(call) => call.window.as_ref(),
        _ => None,
    });
    let sorts = query.blocks().flat_map(|block| &query[block].order).chain(windows.flat_map(|it| &it.order));
    for rewrite in sorts.filter_map(|sort| placing_nulls(query, sort)) {
        // Calls can share a named window.
        if rewrites.iter().all(|other| other.span != rewrite.span) {
            rewrites.push(rewrite);
        }
    }
    for expr in left {
        rewrites.extend(moved(query, expr).ok_or(expr)?);
    }
    Ok(())
}

/// `None` if it cannot move.
fn moved(query: &Resolved, expr: ExprId) -> Option<Option<Rewrite>> {
    let (own, dialect) = (&query[expr], query.catalog.dialect);
    let around = |before, inner: ExprId, after| {
        Some(Some(Rewrite::around(&own.span, before, &query[inner].span, after)))
    };
    let is_stored_as = |side: ExprId, kinds: &[ColumnType]| {
        let is_stored = matches!(&query[side].kind, Kind::Column(it) if query.definition(it[0]).is_some());
        is_stored && stored_kinds(query, side).all(|it| kinds.contains(&it))
    };
    // A subquery's column may be a comparison, whose type is not followed.
    let tests_a_truth = |text: &str| {
        let test = own.parent.filter(|&it| matches!(query[it].kind, Kind::Compare(_) | Kind::InList { .. }));
        let kinds: Vec<_> =
            test.iter().flat_map(|&it| &query[it].children).flat_map(|&it| stored_kinds(query, it)).collect();
        kinds == [ColumnType::Boolean] || test.is_some() && kinds.is_empty() && among("true false t f", text)
    };
    match (&own.kind, &own.children[..]) {
        // SQLite holds a truth as a number, which equals no text.
        (Kind::Text(text), _) if tests_a_truth(text) => None,
        (Kind::Text(text), _) if query.text(expr).contains(['"', '\\']) => {
            (!text.contains('\\')).then(|| Some(Rewrite::replace(&own.span, scratch::DIALECT.literal(text))))
        }
        (Kind::Text(text), _) if text.get(10..) == Some(scratch::MIDNIGHT) => {
            Some(Some(Rewrite::replace(&own.span, scratch::DIALECT.literal(&text[..10]))))
        }
        // SQLite takes places before the point for none.
        (Kind::Call(call), &[_, places]) if call.name == "round" => {
            query.text(places).parse::<u8>().ok().map(|_| None)
        }
        _ if is_plain(query, expr) => Some(None),
        (Kind::Concat | Kind::Like { any_case: false, .. }, _) => Some(None),
        (Kind::Arithmetic('%'), _) if stored_kinds(query, expr).all(|it| it == ColumnType::Integer) => {
            Some(None)
        }
        (Kind::Arithmetic('/'), &[left, right]) => {
            let is_column = |side: ExprId| matches!(query[side].kind, Kind::Column(_) | Kind::Number(_));
            let span = &query[left].span;
            let keeps_type = dialect.division.truncates && is_column(left) && is_column(right);
            Some((!keeps_type).then(|| Rewrite::around(span, "(1.0 * (", span, "))")))
        }
        (Kind::Cast(target), &[inner]) => match target.trim_end_matches(" precision") {
            target if among(FRACTIONS, target) => around("CAST(", inner, " AS REAL)"),
            target if among("text varchar char string", target) => {
                let is_exact = stored_kinds(query, inner)
                    .all(|it| !matches!(it, ColumnType::Decimal | ColumnType::Float));
                around("CAST(", inner, " AS TEXT)").filter(|_| is_exact)
            }
            target if among("int integer bigint int64 signed", target) => {
                // Rounding goes through a float, which would change a long id.
                match is_stored_as(inner, &[ColumnType::Integer, ColumnType::Text]) {
                    true => around("CAST(", inner, " AS INTEGER)"),
                    false => around("CAST(round(", inner, ") AS INTEGER)"),
                }
            }
            "date" => around("date(substr(", inner, ", 1, 10))"),
            _ => None,
        },
        (Kind::Call(call), _) if among(PLAIN_CALLS, &call.name) || among(SQLITE_CALLS, &call.name) => {
            Some(None)
        }
        (Kind::Call(call), _) => {
            let (before, inner, after) = date_part(query, call)?;
            around(before, inner, after)
        }
        _ => None,
    }
}

fn date_part(query: &Resolved, call: &Call) -> Option<(&'static str, ExprId, &'static str)> {
    Some(match (call.name.as_str(), &call.arguments[..]) {
        ("extract year" | "year", &[time]) => ("CAST(substr(", time, ", 1, 4) AS INTEGER)"),
        ("extract month" | "month", &[time]) => ("CAST(substr(", time, ", 6, 2) AS INTEGER)"),
        ("date_trunc", &[unit, time]) => match &query[unit].kind {
            Kind::Text(unit) if unit.eq_ignore_ascii_case("year") => {
                ("(substr(", time, ", 1, 4) || '-01-01')")
            }
            Kind::Text(unit) if unit.eq_ignore_ascii_case("month") => ("(substr(", time, ", 1, 7) || '-01')"),
            _ => return None,
        },
        _ => return None,
    })
}

fn placing_nulls(query: &Resolved, sort: &Sort) -> Option<Rewrite> {
    let (dialect, key) = (query.catalog.dialect, &query[sort.expr].span);
    let is_first = (dialect.puts_nulls_first)(sort.descending);
    if sort.nulls_first.is_some() || is_first == (scratch::DIALECT.puts_nulls_first)(sort.descending) {
        return None;
    }
    let words = lex(&query.sql, dialect).ok()?;
    let direction = words.iter().find(|word| word.offset >= key.end).filter(|word| word.is_any("asc desc"));
    let span = key.start..direction.map_or(key.end, |word| word.range().end);
    Some(Rewrite::around(&span, "", &span, if is_first { " NULLS FIRST" } else { " NULLS LAST" }))
}

/// The types of the stored columns that `expr` is made of.
fn stored_kinds(query: &Resolved, expr: ExprId) -> impl Iterator<Item = ColumnType> {
    let changes_type = |kind: &Kind| match kind {
        Kind::Call(call) => {
            among("count year month row_number", &call.name) || call.name.starts_with("extract")
        }
        _ => matches!(kind, Kind::Compare(_) | Kind::Between { .. } | Kind::IsNull { .. }),
    };
    query.base_columns_short_of(expr, &changes_type).into_iter().map(|base| base.column.kind)
}

fn is_time(query: &Resolved, expr: ExprId) -> bool {
    let is_cast = |&side: &ExprId| matches!(&query[side].kind, Kind::Cast(to) if to.contains("date") || to.contains("time"));
    query[expr].children.iter().any(is_cast)
        || stored_kinds(query, expr)
            .any(|kind| matches!(kind, ColumnType::Date | ColumnType::Timestamp | ColumnType::Time))
}
