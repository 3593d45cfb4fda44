//! Rows that a query misses: tables and totals that stopped being filled, and keys that lead nowhere.

use itertools::Itertools;

use super::{Verdict, graded, qualifies, wrong};
use crate::audit::case::Stop::{self, Sound};
use crate::audit::case::{Case, require};
use crate::audit::period::{Period, nothing_in};
use crate::audit::reading::Stored;
use crate::audit::wording::{self, day};
use crate::domain::FindingKind::DirtyData;
use crate::domain::profile::Link;
use crate::sql::resolve::{Clause, ExprId, Field, Kind, Place, RelationId};

/// The days that conditions anywhere in the query let through for `column`.
async fn asked_of(case: &Case<'_>, column: Stored<'_>) -> Result<Period, Stop> {
    let conditions = case.blocks().flat_map(|block| case.conditions(block)).collect_vec();
    let is_on_it = |subject: ExprId| case.on_table(subject).is_some_and(|(it, _)| it.field == column.field);
    let tests =
        conditions.iter().filter_map(|&it| case.test(it)).filter(|test| is_on_it(test.subject)).collect_vec();
    let patterns = conditions.iter().filter_map(|&it| match (&case[it].kind, &case[it].children[..]) {
        (Kind::Like { negated: false, .. }, &[subject, pattern]) if is_on_it(subject) => {
            Period::parse(case.literal(pattern)?.trim_matches(['%', '-', '/']))
        }
        _ => None,
    });
    let matched = patterns.fold(Period::ALWAYS, Period::and);
    Ok(case.period_asked(&tests).await?.and(matched))
}

pub async fn period(case: &Case<'_>, relation: RelationId) -> Verdict {
    let table = case[relation].table().ok_or(Sound)?;
    let profile = case.profiles.table(&table.sql_name).ok_or(Sound)?;
    let column = table.columns.iter().position(|it| Some(&it.name) == profile.dated_by.as_ref());
    let column = column.and_then(|column| case.stored_field(Field { relation, column })).ok_or(Sound)?;
    let dates = profile.dates().ok_or(Sound)?;
    let (asked, stopped) = (asked_of(case, column).await?, case.profiles.stopped(&table.sql_name).is_some());
    require(!asked.is_empty() && !profile.twins.iter().any(|twin| case.reads(&twin.table)))?;
    let is_open = asked == Period::ALWAYS;
    let is_named =
        case.asks(&format!("{} archive archived legacy old", wording::plain(&table.name))) && is_open;
    let elsewhere = profile.twins.iter().filter(|_| !is_open || case.question.is_some()).find_map(|twin| {
        let theirs = case.profiles.table(&twin.table)?.dates()?;
        let later = stopped && asked.last > dates.last && theirs.last > dates.last;
        let earlier = !is_open
            && case.profiles.stopped(&twin.table).is_some()
            && asked.first < dates.first
            && asked.first <= theirs.last
            && (dates.first - theirs.first).num_days() > 30;
        (later || earlier).then_some((&twin.table, later))
    });
    let runs_past = stopped && !is_open && asked.last > dates.last;
    require(elsewhere.is_some() || runs_past || asked.first > dates.last)?;

    // The profile may be older than the newest rows.
    let fresh = if column.odd_date_patterns().is_empty() { case.period_stored(column).await? } else { None };
    let is_real = |it: &Period| column.placeholders().is_empty() && it.last >= dates.last;
    let covered = fresh.filter(is_real).unwrap_or(Period { first: dates.first, last: dates.last });
    let rows = column.rows();
    if let Some((twin, later)) = elsewhere {
        let others = case.catalog.table(twin).map_or("other rows".into(), wording::nouns);
        let (side, edge) = if later { ("after", covered.last) } else { ("before", covered.first) };
        return Ok(graded(
            !is_open || !is_named && case.asks("now today current currently still"),
            DirtyData,
            format!(
                "There are no {rows} {side} {}; those are kept as {others}, which the query leaves out.",
                day(edge)
            ),
            format!(
                "{} has no rows {side} {edge}. Read {twin} for that time, taking each row once.",
                table.sql_name
            ),
        ));
    }
    let remedy = format!(
        "{} has no rows after {}. Use a table that covers the period, if there is one.",
        table.sql_name, covered.last
    );
    if asked.first > covered.last {
        require(
            !case[relation].optional && case[case[relation].block].place != Place::Expression || stopped,
        )?;
        return Ok(qualifies(DirtyData, nothing_in(column, asked, covered), remedy));
    }
    require(runs_past && covered.last == dates.last)?;
    Ok(qualifies(
        DirtyData,
        format!("The {rows} stop on {}, so the rest of the period is missing.", day(covered.last)),
        remedy,
    ))
}

/// A stored total that is no longer kept up.
pub async fn stale_total(case: &Case<'_>, reference: ExprId) -> Verdict {
    let column = case.stored_here(reference).ok_or(Sound)?;
    let (child, ratio) =
        case.profiles.stale_total(&column.table.sql_name, &column.column.name).ok_or(Sound)?;
    require(!case.reads(child) && !case.asks("stale stored"))?;
    let rows = case.catalog.table(child).map_or("rows".into(), wording::nouns);
    Ok(wrong(
        DirtyData,
        format!(
            "The {} is out of date: it leaves out {rows} after about {}.",
            column.label(),
            day(ratio.stale_after.ok_or(Sound)?)
        ),
        format!("{} is stale. Compute it from {child}.", column.sql_name()),
    ))
}

/// A key that is often empty, where a longer way leads to the same row every time.
pub async fn sparse_link(case: &Case<'_>, reference: ExprId) -> Verdict {
    let column = case.stored_here(reference).ok_or(Sound)?;
    require(column.profile.is_some_and(|profile| profile.null_share() > 0.1))?;
    let is_used = case[reference].clause == Clause::GroupBy
        || case[reference].parent.is_some_and(|it| {
            case.equality(it).is_some() || case.call_of(it, "count").is_some_and(|it| it.distinct)
        });
    let is_patched = |it: ExprId| {
        case[it].parent.is_some_and(|it| {
            matches!(case[it].kind, Kind::IsNull { .. }) || case.call_of(it, "coalesce ifnull").is_some()
        })
    };
    require(is_used && !case.mentions(column.table, &column.column.name).into_iter().any(is_patched))?;
    let direct =
        case.links(column.table).find(|link| link.columns == [column.column.name.as_str()]).ok_or(Sound)?;
    let (first, middle, second) = case
        .links(column.table)
        .filter(|link| link.table != direct.table && link.table != column.table.sql_name)
        .find_map(|first| {
            let middle = case.catalog.table(&first.table)?;
            Some((
                first,
                middle,
                case.links(middle)
                    .find(|it| it.table == direct.table && it.references == direct.references)?,
            ))
        })
        .ok_or(Sound)?;
    let quote =
        |names: &[String]| names.iter().exactly_one().map(|name| case.dialect.quote(name)).map_err(|_| Sound);
    let (own, theirs) = (format!("a.{}", column.column.sql_name), format!("b.{}", quote(&second.columns)?));
    let (block, ties) = (case[reference].block, case.conditions_on(reference));
    let sql = format!(
        "SELECT COUNT(CASE WHEN {own} = {theirs} THEN 1 END), COUNT(CASE WHEN {own} <> {theirs} THEN 1 END), \
         COUNT(CASE WHEN {own} IS NULL THEN {theirs} END) FROM {} a JOIN {} b ON a.{} = b.{}",
        column.table.sql_name,
        middle.sql_name,
        quote(&first.columns)?,
        quote(&first.references)?
    );
    let counts = case.first_row(sql).await?.ok_or(Sound)?;
    require(counts.iter().map(|count| count.as_f64() > Some(0.0)).eq([true, false, true]))?;
    require(case.has_rows(block, &ties, &[format!("{} IS NULL", case.sql_of(reference))]).await?)?;
    Ok(wrong(
        DirtyData,
        format!("Many {} have no {} of their own, and are missed.", column.rows(), column.name()),
        format!(
            "{} is often NULL. Reach {} through {} instead.",
            column.sql_name(),
            direct.table,
            middle.sql_name
        ),
    ))
}

/// A join on a key that some rows spell with other capitals, spaces or zeros.
pub async fn respelt_key(case: &Case<'_>, expr: ExprId) -> Verdict {
    let [left, right] = case.equality(expr).ok_or(Sound)?;
    for (own, theirs) in [(left, right), (right, left)] {
        let (child, parent) = case.stored(own).zip(case.stored(theirs)).ok_or(Sound)?;
        let mut links =
            case.profiles.table(&child.table.sql_name).into_iter().flat_map(|profile| &profile.links);
        let is_respelt = |it: &Link| {
            it.respelt > 0
                && it.key.table == parent.table.sql_name
                && it.key.columns == [child.column.name.as_str()]
        };
        if !links.any(is_respelt) {
            continue;
        }
        let (name, key) = (&child.column.sql_name, &parent.column.sql_name);
        let lost = format!(
            "SELECT 1 FROM {} WHERE {name} NOT IN (SELECT {key} FROM {} WHERE {key} IS NOT NULL) LIMIT 1",
            child.table.sql_name, parent.table.sql_name
        );
        require(case.any_row(lost).await?)?;
        return Ok(wrong(
            DirtyData,
            format!(
                "Some {} spell their {} otherwise than the {} do, and are missed.",
                child.rows(),
                child.name(),
                parent.rows()
            ),
            format!("In {}, ignore case, spaces, marks and leading zeros on both sides.", case.text(expr)),
        ));
    }
    Err(Sound)
}
