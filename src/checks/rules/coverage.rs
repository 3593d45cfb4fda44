//! A period that begins after the last row of its table.

use itertools::Itertools;

use super::{Verdict, qualifies};
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::period::{Period, nothing_in, period_asked, period_stored};
use crate::checks::prober::NoFinding::{self, Pass};
use crate::checks::prober::{Prober, require};
use crate::domain::DataEnd;
use crate::domain::FindingKind::DirtyData;
use crate::sql::resolve::{ExprId, Field, Kind, Place, RelationId};

/// Fewer days than this show no habit.
const MIN_DAILY_RUN: u64 = 7;

/// The days that conditions anywhere in the query let through for `column`.
async fn asked_of(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    column: Stored<'_>,
) -> Result<Period, NoFinding> {
    let conditions = query.blocks().flat_map(|block| query.conditions(block)).collect_vec();
    let is_on_it = |subject: ExprId| query.on_table(subject).is_some_and(|(it, _)| it.field == column.field);
    let tests = conditions
        .iter()
        .filter_map(|&it| query.test(it))
        .filter(|test| is_on_it(test.subject))
        .collect_vec();
    let patterns = conditions.iter().filter_map(|&it| match (&query[it].kind, &query[it].children[..]) {
        (Kind::Like { negated: false, .. }, &[subject, pattern]) if is_on_it(subject) => {
            Period::parse(query.literal(pattern)?.trim_matches(['%', '-', '/']))
        }
        _ => None,
    });
    let matched = patterns.fold(Period::ALWAYS, Period::and);
    Ok(period_asked(query, prober, &tests).await?.and(matched))
}

pub async fn period(query: &Analysis<'_>, prober: &Prober<'_>, relation: RelationId) -> Verdict {
    let table = query[relation].table().filter(|table| !table.may_hide_rows()).ok_or(Pass)?;
    let profile = query.profiles.table(&table.sql_name).ok_or(Pass)?;
    let column = table.columns.iter().position(|it| Some(&it.name) == profile.dated_by.as_ref());
    let column = column.and_then(|column| query.stored_field(Field { relation, column })).ok_or(Pass)?;
    let (dates, asked) = (profile.dates().ok_or(Pass)?, asked_of(query, prober, column).await?);
    require(!asked.is_empty() && asked.first > dates.last)?;
    // Another table may supply the period, and finding no match may be the point.
    let block = query[relation].block;
    require(!query[relation].optional && !matches!(query[block].place, Place::Expression | Place::Arm))?;
    require(column.odd_date_patterns().is_empty() && column.placeholders().is_empty())?;
    let is_filter = |it: ExprId| query.on_table(it).is_some_and(|(it, _)| it.field == column.field);
    let filters = query.blocks().flat_map(|it| query.conditions(it)).filter(|&it| is_filter(it));
    require(!{ filters }.all(|it| prober.was_met(query, it)))?;
    // The profile may be older than the newest rows.
    let covered = period_stored(prober, column).await?.filter(|it| asked.first > it.last).ok_or(Pass)?;
    let remedy = format!(
        "{} has no rows after {}. Use a table that covers the period, if there is one.",
        table.sql_name, covered.last
    );
    let mut finding = qualifies(DirtyData, || nothing_in(column, asked, covered), remedy);
    let span = (dates.last - dates.first).num_days() + 1;
    let was_daily = dates.days >= MIN_DAILY_RUN && dates.days as f64 >= 0.95 * span as f64;
    finding.data_end = Some(DataEnd { last: covered.last, was_daily });
    Ok(finding)
}
