//! A level, such as a balance, added up over the days on which it was recorded.

use itertools::Itertools;

use super::{Verdict, confirmed};
use crate::checks::aggregate_inputs::{Intake, measured_paths, takes_rows};
use crate::checks::analysis::path::end;
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::domain::Fact;
use crate::domain::FindingKind::DirtyData;
use crate::say;
use crate::sql::resolve::{Call, ExprId, Kind};

pub async fn summed_over_time(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    expr: ExprId,
    call: &Call,
) -> Verdict {
    let argument = *call.arguments.first().filter(|_| takes_rows(query, expr, call)).ok_or(Pass)?;
    let dated = query.measured_columns(argument).into_iter().find_map(|column| {
        query.facts_of(column).find_map(|fact| match fact {
            Fact::Snapshot { date, .. } => Some((column, date)),
            _ => None,
        })
    });
    let (column, date) = dated.ok_or(Pass)?;
    let (table, paths) = (column.table, measured_paths(query, expr));
    let path = paths.iter().find(|path| end(path) == column.field.relation).ok_or(Pass)?;
    // One day less another is a change, and a sum divided by its days is an average.
    let has_sign = query
        .parts(argument)
        .iter()
        .any(|&it| matches!(query[it].kind, Kind::Negate | Kind::Arithmetic('-')))
        && query.base_columns(argument).iter().any(|it| it.table == table && it.column.name == *date);
    require(!has_sign && !is_averaged(query, column))?;

    // Each thing may rightly be taken on its own last day, so the days are counted for each.
    let mut keys = [&table.primary_key].into_iter().chain(&table.unique_keys);
    let things = match keys.find(|key| key.contains(date)) {
        Some(key) => key.iter().filter(|name| *name != date).collect_vec(),
        None => {
            let picks_a_day = |&it: &ExprId| {
                query[it].parent.is_some_and(|user| query.call_of(user, "min max").is_some())
                    || query.is_sort_key(it) && query[it].block != query.top()
            };
            require(!query.uses(table, date).iter().any(picks_a_day))?;
            query.links(table).flat_map(|link| &link.columns).filter(|name| *name != date).collect()
        }
    };
    let mut edits = Vec::new();
    let things: Option<Vec<_>> =
        things.iter().map(|name| query.lift_column(path, name, &mut edits)).collect();
    let count = format!("COUNT(DISTINCT {})", query.lift_column(path, date, &mut edits).ok_or(Pass)?);
    let days = Intake::of(query, expr, call)
        .repeats(query, prober, &edits, &things.ok_or(Pass)?, &count, "")
        .await?;
    Ok(confirmed(
        DirtyData,
        || say!("check-snapshot", label = column.label(), days = days),
        format!("{} is a snapshot. Take one {date}, group by it, or average over it.", column.sql_name()),
    ))
}

/// Whether the query divides the column by anything but a change of unit.
fn is_averaged(query: &Analysis, column: Stored) -> bool {
    query.exprs().any(|expr| match (&query[expr].kind, &query[expr].children[..]) {
        (Kind::Arithmetic('/'), &[dividend, divisor]) => {
            let constant = query.literal(divisor).and_then(|it| it.parse::<f64>().ok());
            constant.is_none_or(|it| it < 100.0 || it.log10().fract() != 0.0)
                && query.base_columns(dividend).iter().any(|it| std::ptr::eq(it.column, column.column))
        }
        _ => false,
    })
}
