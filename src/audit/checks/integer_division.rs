//! Divisions that drop their fraction.

use super::{Verdict, wrong};
use crate::audit::case::Stop::Sound;
use crate::audit::case::{Case, require};
use crate::audit::intake::measured;
use crate::audit::wording::among;
use crate::domain::FindingKind::IntegerDivision;
use crate::domain::{ColumnType, Dialect, name_words};
use crate::sql::resolve::{Call, Clause, ExprId, Kind};

const BUCKETS: &str = "bucket band bin decade century quarter tier bracket cohort whole full";
const WHOLE_ON_PURPOSE: &str = "floor trunc truncate date datetime time strftime to_timestamp from_unixtime \
    substr ntile make_date";

/// Whether `expr` surely has a type with fractions. Where that is not clear, the probe decides.
fn is_fractional(case: &Case, expr: ExprId) -> bool {
    let expr = case.source(expr);
    let any = |operands: &[ExprId]| case.step() && operands.iter().any(|&it| is_fractional(case, it));
    match &case[expr].kind {
        // Trino keeps only as many decimals as the operands have, so `1.0 *` is no cure there.
        Kind::Number(digits) => {
            digits.contains(['e', 'E']) || digits.contains('.') && !is_coarse(case, digits)
        }
        Kind::Cast(to) if case.dialect == Dialect::Sqlite => {
            ["real", "floa", "doub"].iter().any(|it| to.contains(it))
        }
        Kind::Cast(to) => !to.contains("int"),
        Kind::Column(_) => case.stored(expr).is_some_and(|stored| match stored.column.kind {
            ColumnType::Integer => false,
            ColumnType::Float => true,
            // SQLite keeps a whole `NUMERIC` as an integer.
            _ => {
                case.dialect != Dialect::Sqlite
                    || stored.profile.is_some_and(|profile| {
                        profile.all_values
                            && !profile
                                .values
                                .iter()
                                .any(|it| it.value.as_f64().is_some_and(|it| it.fract() == 0.0))
                    })
            }
        }),
        // Other engines give every branch one type.
        Kind::Case { .. } if case.dialect != Dialect::Sqlite => any(&measured(case, expr)),
        Kind::Call(call) if case.dialect == Dialect::Postgres && is_numeric_in_postgres(case, call) => true,
        Kind::Arithmetic(_) | Kind::Negate => any(&case[expr].children),
        Kind::Call(call)
            if among("avg total julianday sqrt power date_part percentile_cont stddev", &call.name) =>
        {
            true
        }
        Kind::Call(call) if among("sum min max abs round coalesce nullif lag lead", &call.name) => {
            any(&call.arguments[..call.arguments.len().min(1)])
        }
        Kind::Subquery(block) => case[*block].outputs.first().is_some_and(|output| any(&[output.expr])),
        _ => false,
    }
}

fn is_numeric_in_postgres(case: &Case, call: &Call) -> bool {
    let is_count = |&it: &ExprId| case.call_of(case.source(it), "count").is_some();
    call.name.starts_with("extract") || call.name == "sum" && call.arguments.iter().any(is_count)
}

fn is_coarse(case: &Case, digits: &str) -> bool {
    case.dialect == Dialect::Trino && digits == "1.0"
}

/// Bands, quarters, medians and `minutes:seconds` all want the whole part.
fn is_on_purpose(case: &Case, expr: ExprId, top: ExprId, bottom: ExprId) -> bool {
    let is_wanted_whole = |it: ExprId| match &case[it].kind {
        Kind::Cast(to) => to.contains("int"),
        _ => case.call_of(it, WHOLE_ON_PURPOSE).is_some(),
    };
    let root = case.ancestors(expr).last().unwrap_or(expr);
    let alias = name_words(case.alias_of(root).unwrap_or_default());
    let has_remainder = case.exprs().any(|other| {
        let is_remainder = case[other].kind == Kind::Arithmetic('%') || case.call_of(other, "mod").is_some();
        is_remainder && case[other].children.iter().any(|&it| it == expr || case.same(it, top))
    });
    if case[expr].clause == Clause::Other || has_remainder || case[expr].parent.is_some_and(is_wanted_whole) {
        return true;
    } else if !case.is_constant(bottom) {
        return false;
    }
    let is_scaled_back = case[expr].parent.is_some_and(|parent| {
        case[parent].kind == Kind::Arithmetic('*')
            && case[parent].children.iter().any(|&it| case.same(it, bottom))
    });
    let is_shifted = matches!(case[top].kind, Kind::Arithmetic('+' | '-'))
        && case[top].children.iter().any(|&it| case.literal(it).is_some());
    let mut keys = case.blocks().flat_map(|block| &case[block].group).flat_map(|&key| case.parts(key));
    let is_position = |it: ExprId| case.call_of(case.source(it), "row_number").is_some();
    is_scaled_back
        || is_shifted
        || alias.iter().any(|word| among(BUCKETS, word))
        || keys.any(|key| case.source(key) == root || case.same(key, expr))
        || case.ancestors(expr).any(|it| case[it].children.iter().any(|&sibling| is_position(sibling)))
        || case.stored(top).is_some_and(|stored| stored.is_date())
}

pub async fn truncated(case: &Case<'_>, expr: ExprId) -> Verdict {
    let &[top, bottom] = &case[expr].children[..] else { return Err(Sound) };
    require(case.dialect != Dialect::MySql && !is_fractional(case, top) && !is_fractional(case, bottom))?;
    require(!is_on_purpose(case, expr, top, bottom) && !case.asks("whole"))?;
    let (above, below) = (case.text(top), case.text(bottom));
    let exact = match case.dialect {
        Dialect::Trino => format!("CAST({above} AS DOUBLE) / {below}"),
        _ => format!("1.0 * ({above}) / {below}"),
    };
    // A decimal that is right to two places has lost nothing that an asker would see.
    let seen = |sql: &str| match case.dialect {
        Dialect::Trino => [case.replace(expr, format!("round(CAST({sql} AS DOUBLE), 2)"))],
        _ => [case.replace(expr, format!("({sql})"))],
    };
    let own = if case.dialect == Dialect::Trino { seen(case.text(expr)).to_vec() } else { Vec::new() };
    if case[expr].clause == Clause::OrderBy {
        case.reorders(&seen(&exact)).await?;
    } else {
        require(case.differ(&own, &seen(&exact)).await?)?;
    }
    Ok(wrong(
        IntegerDivision,
        "A division of whole numbers drops its fraction, so the result is cut short.",
        format!(
            "{} is truncated. Write {exact}, or wrap it in FLOOR if the whole part is meant.",
            case.text(expr)
        ),
    ))
}
