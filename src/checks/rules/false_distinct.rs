//! `DISTINCT`, used as a cure for repeated rows, that also drops equal amounts.

use itertools::Itertools;

use super::{Verdict, wrong};
use crate::checks::aggregate_inputs::{Intake, measured_paths};
use crate::checks::analysis::Analysis;
use crate::checks::analysis::path::end;
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::plural;
use crate::domain::FindingKind::FanOut;
use crate::say;
use crate::sql::resolve::{Call, ExprId};

/// `SUM(DISTINCT total)`.
pub async fn in_aggregate(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId, call: &Call) -> Verdict {
    let argument = *call.arguments.first().ok_or(Pass)?;
    require(query.is_rowwise(argument) && !query.asks("distinct unique different"))?;
    let path = measured_paths(query, expr).into_iter().exactly_one().map_err(|_| Pass)?;
    // With no join to repeat rows, the different values may be just what is meant.
    require(path.len() > 1 || query[query[expr].block].relations.len() > 1)?;
    let (mut edits, intake) = (Vec::new(), Intake::of(query, expr, call));
    let key = query.identity(&path, &mut edits).and_then(|mut keys| keys.pop()).ok_or(Pass)?;
    intake
        .repeats(
            query,
            prober,
            &edits,
            std::slice::from_ref(&intake.value),
            &format!("COUNT(DISTINCT {key})"),
            "",
        )
        .await?;
    let rows = plural(&query.noun(end(&path)));
    Ok(wrong(
        FanOut,
        || say!("check-false-distinct", rows = query.rows(end(&path)), label = query.label(argument)),
        format!(
            "{} drops equal amounts of different {rows}. Aggregating before any join takes each row once without it.",
            query.text(expr)
        ),
    ))
}
