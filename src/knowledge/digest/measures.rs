//! A line for each thing found about a measure's unit, sign or freshness.

use itertools::Itertools;

use super::{Worth, condition, figure, literal, percent, rough};
use crate::domain::profile::{Adjustment, Profiles, Ratio, Split, SplitKind, TableProfile};
use crate::domain::{Catalog, TableDef, Value};
use crate::knowledge::definitions::typed;

pub fn findings(
    table: &TableDef,
    profile: &TableProfile,
    profiles: &Profiles,
    catalog: &Catalog,
) -> Vec<(Worth, String)> {
    let current =
        profile.ratios.iter().filter(|one| profiles.stale_total(&one.parent, &one.parent_column).is_none());
    let stale = profile.columns.iter().filter_map(|column| {
        let (child, ratio) = profiles.stale_total(&table.sql_name, &column.name)?;
        let (name, day) = (typed(table, &column.name), ratio.stale_after?);
        Some((
            Worth::Finding,
            format!("{name} is stale: it leaves out {child} after about {day}. Compute it from the rows"),
        ))
    });
    let ratios = current.filter_map(|one| ratio(table, one, catalog));
    ratios.chain(stale).chain(profile.splits.iter().map(|one| split(table, one))).collect()
}

fn ratio(table: &TableDef, ratio: &Ratio, catalog: &Catalog) -> Option<(Worth, String)> {
    let parent = catalog.table(&ratio.parent)?;
    let theirs = format!("{}.{}", parent.sql_name, typed(parent, &ratio.parent_column));
    let measure = ratio.measure.as_deref().map(|name| typed(table, name));
    let quantity =
        ratio.quantity.as_deref().map(|name| format!("{} × ", typed(table, name))).unwrap_or_default();
    let factor = if ratio.factor == 1.0 { String::new() } else { format!("{} × ", figure(ratio.factor)) };
    let equation = match measure {
        None => format!("the row count = {factor}{theirs}"),
        Some(measure) if ratio.summed => format!("sum({quantity}{measure}) = {factor}{theirs}"),
        Some(measure) => format!("{measure} = {factor}{quantity}{theirs}"),
    };
    let holds = format!("in {} of cases", percent(ratio.matching / 5 * 5, ratio.compared / 5 * 5));
    if ratio.is_mixed {
        let when = ratio.when.as_ref().and_then(|when| condition(when, table, catalog));
        return Some((Worth::Finding, format!("mixed units: {equation} {}", when.unwrap_or(holds))));
    }
    let adjusted = ratio.adjustment.as_ref().map(|one| adjustment(table, one)).unwrap_or_default();
    let (worth, meaning) = match (ratio.factor.abs(), measure) {
        (100.0, Some(measure)) => (Worth::Finding, format!(": {measure} is in hundredths (cents)")),
        (0.01, Some(_)) => (Worth::Finding, format!(": {theirs} is in hundredths (cents)")),
        (1.0, _) if ratio.factor < 0.0 => (Worth::Surprise, ": the signs are opposed".into()),
        (1.0, _) if ratio.adjustment.is_some() => (Worth::Vocabulary, String::new()),
        (1.0, _) if ratio.summed && ratio.matching * 100 < ratio.compared * 97 => {
            (Worth::Vocabulary, " only; elsewhere they disagree".into())
        }
        (1.0, _) => (Worth::Coverage, String::new()),
        _ => (Worth::Finding, ": the units differ".into()),
    };
    Some((worth, format!("{equation} {holds}{adjusted}{meaning}")))
}

fn adjustment(table: &TableDef, adjustment: &Adjustment) -> String {
    let by = typed(table, &adjustment.by);
    let part = |(verb, values): (&str, &Vec<Value>)| {
        (!values.is_empty()).then(|| format!(", {verb} {by} {}", values.iter().map(literal).join(" ")))
    };
    [("leaving out", &adjustment.left_out), ("subtracting", &adjustment.subtracted)]
        .into_iter()
        .filter_map(part)
        .collect()
}

fn split(table: &TableDef, split: &Split) -> (Worth, String) {
    let (measure, by) = (typed(table, &split.measure), typed(table, &split.by));
    let medians = split
        .medians
        .iter()
        .map(|(value, median)| format!("{}={}", literal(value), rough(*median)))
        .join(" ");

    let boundary = split
        .boundary
        .map(|size| format!("; a value's side of {} tells its unit", rough(size)))
        .unwrap_or_default();
    let finding = match split.kind {
        SplitKind::Sign => format!("the sign of {measure} depends on {by}"),
        SplitKind::Unit => format!("{measure} is in the unit that {by} names, so convert before adding"),
        SplitKind::Since(day) => format!("{measure} changes unit at {by} {day}{boundary}"),
        SplitKind::Unexplained => {
            format!("{measure} has two far-apart sizes, so units may be mixed{boundary}")
        }
        SplitKind::Conversion => {
            format!("the size of {measure} depends on {by}, as metric and imperial units would")
        }
        SplitKind::Size => {
            format!("the size of {measure} depends on {by}, so units may differ")
        }
        SplitKind::Scale => {
            return (Worth::Finding, format!("the scale of {measure} depends on {by}; top marks {medians}"));
        }
        SplitKind::Tendency => {
            // Two or three categories are more often two systems than kinds of product.
            let worth = if split.medians.len() <= 3 { Worth::Coverage } else { Worth::Detail };
            return (worth, format!("median {measure} by {by}: {medians}"));
        }
    };
    (Worth::Finding, format!("{finding}; medians {medians}"))
}
