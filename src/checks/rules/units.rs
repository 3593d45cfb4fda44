//! Figures in another unit than they seem to be, or in several at once.

use itertools::Itertools;

use super::{Verdict, confirmed, suspected};
use crate::checks::aggregate_inputs::{Intake, measured_paths, takes_rows};
use crate::checks::analysis::path::end;
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{self, among};
use crate::domain::FindingKind::DirtyData;
use crate::domain::profile::SplitKind;
use crate::domain::{ColumnType, Fact, Symbol, name_words};
use crate::say;
use crate::sql::resolve::{Call, ExprId, Kind, Output};

/// A recursive CTE leads back to itself.
const MAX_DEPTH: usize = 24;

/// A column of the result that is still in cents, or the like, and does not say so.
pub async fn undivided(query: &Analysis<'_>, prober: &Prober<'_>, output: &Output) -> Verdict {
    let reference =
        in_stored_unit(query, output.expr, MAX_DEPTH, &|it| small_unit(query, it).is_some()).ok_or(Pass)?;
    let column = query.stored(reference).ok_or(Pass)?;
    let (unit, divisor) = small_unit(query, column).ok_or(Pass)?;
    let singular =
        |name: &str| name_words(name).iter().map(|it| it.trim_end_matches('s').to_owned()).collect();
    let (named, wanted): (Vec<_>, Vec<_>) = (singular(&output.name), singular(unit));
    // Some scripts put nothing between words.
    let says_so =
        wanted.iter().all(|word| named.contains(word)) || !unit.is_ascii() && output.name.contains(unit);
    require(!says_so)?;
    let (block, sql) = (query[reference].block, query.sql_of(reference));
    require(column.column.kind.is_number() || query.dialect.types.dynamic)?;
    require(prober.has_rows(query, block, &[], &[format!("{sql} <> 0")]).await?)?;
    Ok(confirmed(
        DirtyData,
        || say!("check-small-unit", label = column.label(), unit = unit, divisor = divisor),
        format!("Divide {} by {divisor}.0, or end the result's name in _{unit}.", column.sql_name()),
    ))
}

fn small_unit<'a>(query: &Analysis<'a>, column: Stored<'a>) -> Option<(&'a str, u64)> {
    query.facts_of(column).find_map(|fact| match fact {
        Fact::Unit { unit, divisor, .. } => Some((unit.as_str(), (*divisor)?)),
        _ => None,
    })
}

/// The unit that confirmed facts give to all that `expr` measures.
pub fn confirmed_unit<'a>(query: &Analysis<'a>, expr: ExprId) -> Option<&'a str> {
    let unit_of = |table: &'a str, column: &'a str| {
        query.profiles.facts_of(table, column).find_map(|fact| match fact {
            Fact::Unit { unit, .. } => Some(unit.as_str()),
            _ => None,
        })
    };
    let mut bases = query.base_columns(expr);
    bases.retain(|base| base.column.kind.is_number());
    let units = || bases.iter().map(|base| unit_of(&base.table.sql_name, &base.column.name));
    let unit = units().flatten().all_equal_value().ok()?;
    // A price times a whole number is still money, but a weight times one may be its price.
    if !matches!(Symbol::read(unit), Symbol::Currency(_)) && units().any(|it| it.is_none()) {
        return None;
    }
    let has_unit = |it: Stored<'a>| unit_of(&it.table.sql_name, &it.column.name).is_some();
    in_stored_unit(query, expr, MAX_DEPTH, &has_unit).map(|_| unit)
}

/// The reference to a column that `is_sought`, whose unit `expr` surely has.
fn in_stored_unit<'a>(
    query: &Analysis<'a>,
    expr: ExprId,
    depth: usize,
    is_sought: &dyn Fn(Stored<'a>) -> bool,
) -> Option<ExprId> {
    if let Some(column) = query.stored(expr) {
        return is_sought(column)
            .then_some(expr)
            .filter(|_| query[expr].implied.is_none() || depth < MAX_DEPTH);
    }
    let (expr, depth) = (query.source(expr), depth.checked_sub(1).filter(|_| query.step())?);
    let inner = |&it: &ExprId| in_stored_unit(query, it, depth, is_sought);
    let of_each = |values: Vec<&ExprId>| {
        values.into_iter().filter(|&&it| !query.is_constant(it)).map(inner).collect::<Option<Vec<_>>>()?.pop()
    };
    let is_count = |it: ExprId| {
        let is_quantity =
            |it: Stored| it.column.kind == ColumnType::Integer && query.facts_of(it).next().is_none();
        query.stored(it).is_some_and(is_quantity)
            || query.call_of(query.source(it), "count").is_some()
            || query.literal(it).is_some_and(|it| it.parse() == Ok(1.0))
    };
    match (&query[expr].kind, &query[expr].children[..]) {
        (Kind::Call(call), _)
            if among("sum total avg min max abs round coalesce ifnull nullif", &call.name) =>
        {
            inner(call.arguments.first()?)
        }
        (Kind::Cast(_) | Kind::Negate | Kind::Arithmetic('+' | '-'), parts) => parts.iter().find_map(inner),
        (Kind::Either(arms), _) => of_each(arms.iter().collect()),
        (Kind::Subquery(block), _) => inner(&query[*block].outputs.first()?.expr),
        (Kind::Arithmetic('*'), &[one, other]) if is_count(one) => inner(&other),
        (Kind::Arithmetic('*'), &[one, other]) if is_count(other) => inner(&one),
        (Kind::Arithmetic('/'), &[one, other]) if is_count(other) && query.stored(other).is_none() => {
            inner(&one)
        }
        (Kind::Case { operand }, parts) => {
            of_each(parts[usize::from(*operand)..].chunks(2).filter_map(<[_]>::last).collect())
        }
        _ => None,
    }
}

/// A sum across currencies.
pub async fn mixed(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId, call: &Call) -> Verdict {
    let argument = *call.arguments.first().filter(|_| takes_rows(query, expr, call)).ok_or(Pass)?;
    let columns = query.measured_columns(argument);
    let (column, (by, is_confirmed)) =
        columns.iter().find_map(|&it| Some((it, unit_column(query, it)?))).ok_or(Pass)?;
    // Any other factor than a quantity on the same row may be the rate that converts it.
    let is_no_rate = |it: &Stored| {
        it.field.relation == column.field.relation
            && (it.column.kind == ColumnType::Integer || unit_column(query, *it).is_some())
    };
    let converts =
        query.base_columns(argument).iter().any(|it| it.table != column.table || it.column.name == by);
    require(columns.iter().all(is_no_rate) && !converts)?;
    let paths = measured_paths(query, expr);
    let path = paths.iter().find(|path| end(path) == column.field.relation).ok_or(Pass)?;
    let mut edits = Vec::new();
    let unit = query.lift_column(path, by, &mut edits).ok_or(Pass)?;
    let count = format!("COUNT(DISTINCT upper(trim({})))", query.dialect.as_text(&unit));
    let units = Intake::of(query, expr, call).repeats(query, prober, &edits, &[], &count, "").await?;
    let message = |id| say!(id, label = column.label(), by = wording::name(by), count = units);
    let remedy = format!("Convert {} to one {by}, or report each apart.", column.sql_name());
    Ok(if is_confirmed {
        confirmed(DirtyData, || message("check-mixed-units"), remedy)
    } else {
        suspected(DirtyData, || message("check-may-mix-units"), remedy)
    })
}

/// The column that names the unit of `column`, and whether that is confirmed.
fn unit_column<'a>(query: &Analysis<'a>, column: Stored<'a>) -> Option<(&'a str, bool)> {
    let stated = query.facts_of(column).find_map(|fact| match fact {
        Fact::UnitColumn { by, .. } => Some((by.as_str(), true)),
        _ => None,
    });
    stated.or_else(|| {
        let has_one_unit =
            query.facts_of(column).any(|fact| matches!(fact, Fact::Unit { divisor: None, .. }));
        let mut splits =
            query.profiles.table(&column.table.sql_name).filter(|_| !has_one_unit)?.splits.iter();
        let split = splits.find(|it| it.measure == column.column.name && it.kind == SplitKind::Unit)?;
        Some((split.by.as_str(), false))
    })
}
