//! Divisions that drop their fraction.

use super::{Verdict, graded};
use crate::checks::aggregate_inputs::measured;
use crate::checks::analysis::Analysis;
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::among;
use crate::domain::ColumnType;
use crate::domain::FindingKind::IntegerDivision;
use crate::say;
use crate::sql::resolve::{Call, Clause, ExprId, Kind};

const WHOLE_ON_PURPOSE: &str = "floor trunc truncate date datetime time strftime to_timestamp from_unixtime \
    substr ntile make_date";

/// Whether `expr` surely has a type with fractions. Where that is not clear, the probe decides.
fn is_fractional(query: &Analysis, expr: ExprId) -> bool {
    let expr = query.source(expr);
    let any = |operands: &[ExprId]| query.step() && operands.iter().any(|&it| is_fractional(query, it));
    match &query[expr].kind {
        Kind::Number(digits) => {
            digits.contains(['e', 'E']) || digits.contains('.') && !is_coarse(query, digits)
        }
        Kind::Cast(to) if query.dialect.types.dynamic => {
            ["real", "floa", "doub"].iter().any(|it| to.contains(it))
        }
        Kind::Cast(to) => !to.contains("int"),
        Kind::Column(_) => query.stored(expr).is_some_and(|stored| match stored.column.kind {
            ColumnType::Integer => false,
            ColumnType::Float => true,
            // SQLite keeps a whole `NUMERIC` as an integer.
            _ => {
                !query.dialect.types.dynamic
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
        Kind::Case { .. } if !query.dialect.types.dynamic => any(&measured(query, expr)),
        Kind::Call(call) if query.dialect.division.widens && is_widened(query, call) => true,
        Kind::Arithmetic(_) | Kind::Negate => any(&query[expr].children),
        Kind::Call(call)
            if among("avg total julianday sqrt power date_part percentile_cont stddev", &call.name) =>
        {
            true
        }
        Kind::Call(call) if among("sum min max abs round coalesce nullif lag lead", &call.name) => {
            any(&call.arguments[..call.arguments.len().min(1)])
        }
        Kind::Subquery(block) => query[*block].outputs.first().is_some_and(|output| any(&[output.expr])),
        _ => false,
    }
}

fn is_widened(query: &Analysis, call: &Call) -> bool {
    let is_count = |&it: &ExprId| query.call_of(query.source(it), "count").is_some();
    call.name.starts_with("extract") || call.name == "sum" && call.arguments.iter().any(is_count)
}

fn is_coarse(query: &Analysis, digits: &str) -> bool {
    query.dialect.division.keeps_scale && digits == "1.0"
}

/// Whether the query itself asks for the whole part, or takes the remainder too.
fn is_on_purpose(query: &Analysis, expr: ExprId, top: ExprId) -> bool {
    let is_wanted_whole = |it: ExprId| match &query[it].kind {
        Kind::Cast(to) => to.contains("int"),
        _ => query.call_of(it, WHOLE_ON_PURPOSE).is_some(),
    };
    let has_remainder = query.exprs().any(|other| {
        let is_remainder =
            query[other].kind == Kind::Arithmetic('%') || query.call_of(other, "mod").is_some();
        is_remainder && query[other].children.iter().any(|&it| it == expr || query.same(it, top))
    });
    let is_position = |it: ExprId| query.call_of(query.source(it), "row_number rank dense_rank").is_some();
    query[expr].clause == Clause::Other
        || has_remainder
        || query[expr].parent.is_some_and(is_wanted_whole)
        || query.within(query.ancestors(expr).last().unwrap_or(expr)).into_iter().any(is_position)
}

pub async fn truncated(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let &[top, bottom] = &query[expr].children[..] else { return Err(Pass) };
    require(query.dialect.division.truncates && !is_fractional(query, top) && !is_fractional(query, bottom))?;
    require(!is_on_purpose(query, expr, top) && !query.asks("whole"))?;
    // A query that rounds the quotient to decimals, or divides by a total, expects a fraction.
    let expects_decimals = query[expr].parent.is_some_and(|it| match &query[it].kind {
        Kind::Cast(_) => is_fractional(query, it),
        _ => query
            .call_of(it, "round")
            .and_then(|call| call.arguments.get(1))
            .is_some_and(|&it| query.text(it) != "0"),
    });
    let is_proved = expects_decimals || query.is_total(bottom) && !query.is_constant(top);
    // One row's value over a constant is how bands, ages and weeks are written.
    let is_summed = query
        .ancestors(expr)
        .filter_map(|it| query.call_of(it, "sum total")?.arguments.first())
        .any(|&it| query.within(it).contains(&expr));
    let is_band =
        query.is_constant(bottom) && !is_summed && query.call_of(query.source(top), "sum").is_none();
    let is_scaled_back = query[expr].parent.is_some_and(|it| {
        query[it].kind == Kind::Arithmetic('*') && query[it].children.iter().any(|&it| query.same(it, bottom))
    });
    require(!is_scaled_back && (is_proved || !is_band))?;
    let (above, below, number) = (query.text(top), query.text(bottom), query.dialect.casts.number);
    let exact = match query.dialect.division.keeps_scale {
        true => format!("CAST({above} AS {number}) / {below}"),
        false => format!("1.0 * ({above}) / {below}"),
    };
    // A decimal that is right to two places has lost nothing that an asker would see.
    let seen = |sql: &str| match query.dialect.division.keeps_scale {
        true => [query.replace(expr, format!("round(CAST({sql} AS {number}), 2)"))],
        false => [query.replace(expr, format!("({sql})"))],
    };
    let own = if query.dialect.division.keeps_scale { seen(query.text(expr)).to_vec() } else { Vec::new() };
    if query[expr].clause == Clause::OrderBy {
        prober.reorders(&seen(&exact)).await?;
    } else {
        require(prober.differ(&own, &seen(&exact)).await?)?;
    }
    Ok(graded(
        is_proved,
        IntegerDivision,
        || say!("check-integer-division"),
        format!(
            "{} is truncated. {exact} keeps the fraction, and FLOOR says that the whole part is meant.",
            query.text(expr)
        ),
    ))
}
