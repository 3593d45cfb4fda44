//! A line for each thing that only shows when rows or tables are compared.

use itertools::Itertools;

use super::{Line, Worth, figure, literal, percent, rounded};
use crate::domain::profile::{
    Profiles, Ratio, Repeat, RepeatKind, Rivals, Split, SplitKind, TableProfile, Twin,
};
use crate::domain::{Catalog, ForeignKey, TableDef};
use crate::knowledge::definitions::{typed, typed_list};

pub fn lines(table: &TableDef, profiles: &Profiles, catalog: &Catalog) -> Vec<Line> {
    let Some(profile) = profiles.table(&table.sql_name) else { return Vec::new() };
    let mut found: Vec<(Worth, String)> = Vec::new();
    found.extend(profile.repeats.iter().map(|one| repeat(table, profile, one)));
    let current =
        profile.ratios.iter().filter(|one| profiles.stale_total(&one.parent, &one.parent_column).is_none());
    found.extend(current.filter_map(|one| ratio(table, one, catalog)));
    for column in profile.columns.iter().filter(|column| column.range.is_some()) {
        if let Some((child, Ratio { stale_after: Some(day), .. })) =
            profiles.stale_total(&table.sql_name, &column.name)
        {
            let name = typed(table, &column.name);
            found.push((
                Worth::Finding,
                format!("{name} is stale: it leaves out {child} after about {day}. Compute it from the rows"),
            ));
        }
    }
    found.extend(profile.splits.iter().map(|one| split(table, one)));
    if let Some(day) = profiles.stopped(&table.sql_name) {
        found.push((Worth::Finding, format!("no rows after {day}, while other tables go on")));
    }
    if let Some(dates) = profile.dates().filter(|dates| !dates.gaps.is_empty()) {
        let gaps = dates.gaps.iter().take(2).map(|(before, after)| format!("{before} and {after}"));
        found.push((Worth::Range, format!("no rows between {}", { gaps }.join(", or "))));
    }
    found.extend(profile.twins.iter().filter_map(|one| twin(table, profile, one, profiles)));
    found.extend(profile.rivals.iter().map(|one| (Worth::Finding, rivals(table, one, catalog))));
    let line = |(worth, text): (Worth, String)| Line {
        worth,
        text: if worth >= Worth::Surprise { format!("! {text}") } else { text },
    };
    found.into_iter().map(line).collect()
}

fn repeat(table: &TableDef, profile: &TableProfile, repeat: &Repeat) -> (Worth, String) {
    let (key, differing) = (typed_list(table, &repeat.columns), typed_list(table, &repeat.differing));
    let differing = if differing.is_empty() { "nothing".to_owned() } else { differing };
    let extra = repeat.rows - repeat.distinct;
    let share = if profile.sampled { "some".into() } else { percent(extra, repeat.rows) };
    match &repeat.kind {
        RepeatKind::Copies => (
            Worth::Finding,
            format!(
                "duplicates: {share} of rows repeat another's {key}, differing only in {differing}. Keep one row per {} before counting or summing",
                if repeat.columns.len() > 1 { "such set" } else { &key }
            ),
        ),
        RepeatKind::Versions { order_by } => (
            Worth::Finding,
            format!(
                "versions: rows sharing a {key} are its history, differing in {differing}. Take the latest {} per {key} first, then filter",
                typed(table, order_by)
            ),
        ),
        RepeatKind::Shared => (
            Worth::Vocabulary,
            format!(
                "{key} is not unique ({} values in {} rows); rows sharing it differ in {differing}",
                rounded(repeat.distinct),
                rounded(repeat.rows)
            ),
        ),
    }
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
    let holds = percent(ratio.matching / 5 * 5, ratio.compared / 5 * 5);
    let (worth, meaning) = match (ratio.factor.abs(), measure) {
        (100.0, Some(measure)) => (Worth::Finding, format!(": {measure} is in hundredths (cents)")),
        (0.01, Some(_)) => (Worth::Finding, format!(": {theirs} is in hundredths (cents)")),
        (1.0, _) if ratio.factor < 0.0 => (Worth::Surprise, ": the signs are opposed".into()),
        (1.0, _) if ratio.summed && ratio.matching * 100 < ratio.compared * 97 => {
            (Worth::Vocabulary, " only".into())
        }
        (1.0, _) => (Worth::Range, String::new()),
        _ => (Worth::Finding, ": the units differ".into()),
    };
    Some((worth, format!("{equation} in {holds} of cases{meaning}")))
}

fn split(table: &TableDef, split: &Split) -> (Worth, String) {
    let (measure, by) = (typed(table, &split.measure), typed(table, &split.by));
    let rough = |median: f64| figure(format!("{median:.1e}").parse().unwrap_or(median));
    let medians = split
        .medians
        .iter()
        .map(|(value, median)| format!("{}={}", literal(value), rough(*median)))
        .join(" ");
    let sizes = split.medians.iter().map(|(_, median)| median.abs()).minmax().into_option();
    match split.kind {
        SplitKind::Sign => {
            (Worth::Finding, format!("the sign of {measure} depends on {by}; medians {medians}"))
        }
        SplitKind::Unit => (
            Worth::Finding,
            format!("{measure} is in the unit that {by} names, so convert before adding; medians {medians}"),
        ),
        SplitKind::Since(day) => {
            (Worth::Finding, format!("{measure} changes unit at {by} {day}; medians {medians}"))
        }
        SplitKind::Size if sizes.is_some_and(|(low, high)| high >= 30.0 * low) => (
            Worth::Finding,
            format!("the size of {measure} depends on {by}, so units may differ; medians {medians}"),
        ),
        SplitKind::Size => (Worth::Coverage, format!("median {measure} by {by}: {medians}")),
    }
}

fn twin(
    table: &TableDef,
    profile: &TableProfile,
    twin: &Twin,
    profiles: &Profiles,
) -> Option<(Worth, String)> {
    let other = profiles.table(&twin.table);
    let name = &twin.table;
    let is_within = |twin: &Twin| twin.checked > 0 && twin.also_there * 100 >= twin.checked * 99;
    let reverse = other.and_then(|other| other.twins.iter().find(|back| back.table == table.sql_name));
    let theirs = other.and_then(TableProfile::dates);
    let covers = theirs.map(|dates| format!(" ({}..{})", dates.first, dates.last)).unwrap_or_default();
    let ends_sooner = profile.dates().zip(theirs).map(|(mine, theirs)| (theirs.last - mine.last).num_days());
    Some(match () {
        () if is_within(twin) => {
            (Worth::Finding, format!("these rows are also in {name}{covers}: never add the two"))
        }
        () if reverse.is_some_and(is_within) => return None,
        () if twin.also_there > 0 => (
            Worth::Finding,
            format!(
                "{} of these rows are also in {name}{covers}: when combining the two, count those once",
                percent(twin.also_there, twin.checked)
            ),
        ),
        () if ends_sooner.is_some_and(|days| days.abs() > 30) => {
            let shared = if twin.checked == 0 {
                "overlap not checked"
            } else if profile.sampled {
                "no shared row seen"
            } else {
                "no row in both"
            };
            (
                Worth::Finding,
                format!(
                    "{name}{covers} seems to hold the same kind of row, {shared}: if so, UNION ALL the two"
                ),
            )
        }
        () => (Worth::Detail, format!("has columns like those of {name}")),
    })
}

/// `payment.rental_id -> rental.inventory_id -> inventory.store_id`
pub fn path(table: &TableDef, keys: &[ForeignKey], catalog: &Catalog) -> String {
    let owners = [Some(table)].into_iter().chain(keys.iter().map(|key| catalog.table(&key.table)));
    let hops = owners
        .zip(keys)
        .filter_map(|(owner, key)| Some(format!("{}.{}", owner?.sql_name, typed_list(owner?, &key.columns))));
    { hops }.join(" -> ")
}

fn rivals(table: &TableDef, rivals: &Rivals, catalog: &Catalog) -> String {
    format!(
        "paths to {} disagree for {} of rows: {}. Take the one that fits the question, and say that others differ",
        rivals.target,
        percent(rivals.disagreeing, rivals.compared),
        rivals.paths.iter().map(|one| path(table, &one.keys, catalog)).join(" | ")
    )
}
