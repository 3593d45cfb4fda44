//! A line for each thing that only shows when rows or tables are compared.

use itertools::Itertools;

use super::{Line, Worth, condition, literal, measures, percent, quoted, rough};
use crate::domain::profile::{
    Dependence, Link, Profiles, Repeat, RepeatKind, Rivals, SplitKind, TableProfile, Test, TestMark,
    TestRows, Trait, Twin,
};
use crate::domain::{Catalog, ForeignKey, TableDef};
use crate::knowledge::definitions::{typed, typed_list};
use crate::render::text_table::shorten;

pub fn lines(table: &TableDef, profiles: &Profiles, catalog: &Catalog) -> Vec<Line> {
    let Some(profile) = profiles.table(&table.sql_name) else { return Vec::new() };
    let paths = profile.rivals.iter().map(|one| (Worth::Finding, rivals(table, one, catalog)));
    let line = |(worth, text): (Worth, String)| Line {
        worth,
        text: if worth >= Worth::Surprise { format!("! {text}") } else { text },
    };
    of_rows(table, profile, profiles, catalog).into_iter().chain(paths).map(line).collect()
}

/// All but the join paths.
pub fn of_rows(
    table: &TableDef,
    profile: &TableProfile,
    profiles: &Profiles,
    catalog: &Catalog,
) -> Vec<(Worth, String)> {
    let mut found: Vec<(Worth, String)> = Vec::new();
    found.extend(profile.repeats.iter().map(|one| repeat(table, profile, one)));
    found.extend(profile.test_rows.iter().map(|test| test_rows(table, test, profiles)));
    found.extend(measures::findings(table, profile, profiles, catalog));
    let is_told = |one: &Dependence| {
        one.what == Trait::Totalled && profiles.stale_total(&table.sql_name, &one.column).is_some()
            || one.what == Trait::Negative
                && one.within.is_none()
                && profile
                    .splits
                    .iter()
                    .any(|split| split.kind == SplitKind::Sign && split.measure == one.column)
    };
    found.extend(
        profile
            .dependences
            .iter()
            .filter(|one| !is_told(one))
            .filter_map(|one| dependence(table, profile, one, catalog)),
    );
    if let Some(day) = profiles.stopped(&table.sql_name) {
        found.push((Worth::Finding, format!("no rows after {day}, while other tables go on")));
    }
    if let Some(dates) = profile.dates().filter(|dates| !dates.gaps.is_empty()) {
        let gaps = dates.gaps.iter().take(2).map(|(before, after)| format!("{before} and {after}"));
        found.push((Worth::Range, format!("no rows between {}", { gaps }.join(", or "))));
    }
    found.extend(profile.twins.iter().filter_map(|one| twin(table, profile, one, profiles)));
    for twin in &profile.twins {
        found.extend(twin.larger.iter().filter_map(|(mine, theirs, times)| {
            let (mine, theirs) = (typed(table, mine), typed(catalog.table(&twin.table)?, theirs));
            let text = format!(
                "{mine} is about {} × {}.{theirs}, so their units may differ",
                rough(*times),
                twin.table
            );
            Some((Worth::Finding, text))
        }));
    }
    found
}

fn test_rows(table: &TableDef, test: &TestRows, profiles: &Profiles) -> (Worth, String) {
    let column = typed(table, &test.column);
    let mark = match &test.mark {
        TestMark::Among(values) => format!("in ({})", values.iter().map(literal).join(",")),
        TestMark::StartsWith(start) => format!("starts with {}", quoted(start)),
    };
    let leads_here = |link: &Link| link.reaches_test_rows && link.key.table == table.sql_name;
    let children = profiles.tables.iter().filter(|(_, child)| child.links.iter().any(leads_here));
    let children = children.map(|(name, _)| name).sorted().join(", ");
    let theirs = if children.is_empty() { children } else { format!(", and their rows in {children}") };
    (Worth::Finding, format!("test rows where {column} {mark}: unless asked, leave them out{theirs}"))
}

fn dependence(
    table: &TableDef,
    profile: &TableProfile,
    one: &Dependence,
    catalog: &Catalog,
) -> Option<(Worth, String)> {
    let (column, when) = (typed(table, &one.column), condition(&one.when, table, catalog)?);
    let filled = format!("{column} {} filled only {when}", if profile.sampled { "was seen" } else { "is" });
    Some(match (one.what, &one.when.test) {
        (Trait::DayFirst, _) => {
            (Worth::Finding, format!("{column} has the day first {when}, and otherwise the month"))
        }
        (Trait::Negative, _) => {
            let within = one.within.as_ref().and_then(|within| condition(within, table, catalog));
            let within = within.map(|rows| format!("{rows}, ")).unwrap_or_default();
            (Worth::Finding, format!("{within}{column} is negative {when}, and otherwise positive"))
        }
        (Trait::Totalled, _) => (Worth::Finding, format!("{column} is 0 except {when}, so it seems stale")),
        (Trait::Filled, Test::Before(_) | Test::Since(_)) => (Worth::Vocabulary, filled),
        (Trait::Filled, Test::Among(_) | Test::NotAmong(_)) => (Worth::Coverage, filled),
    })
}

fn repeat(table: &TableDef, profile: &TableProfile, repeat: &Repeat) -> (Worth, String) {
    let (key, differing) = (typed_list(table, &repeat.columns), typed_list(table, &repeat.differing));
    let only = if differing.is_empty() { String::new() } else { format!(", differing only in {differing}") };
    let loosely = if repeat.respelt { " (ignoring case, spaces and marks)" } else { "" };
    // Grouping by the identifier would fold all the rows that lack one into a single row.
    let lacks = |name: &String| {
        profile.column(name).is_some_and(|column| column.nulls > 0 || !column.placeholders.is_empty())
    };
    let others = if matches!(&repeat.columns[..], [name] if lacks(name)) {
        ", and keep every row that has none"
    } else {
        ""
    };
    let each = if repeat.columns.len() > 1 { "such set" } else { &key };
    let extra = repeat.rows - repeat.distinct;
    let share = if profile.sampled { "some".into() } else { percent(extra, repeat.rows) + " of" };
    match &repeat.kind {
        RepeatKind::Copies => (
            Worth::Finding,
            format!(
                "duplicates: {share} rows repeat another's {key}{loosely}{only}. Keep one row per {each} before counting or summing{others}"
            ),
        ),
        RepeatKind::Versions { order_by } => (
            Worth::Finding,
            format!(
                "versions: rows sharing a {key}{loosely} are its history, differing in {differing}. Take the latest {} per {key} first (up to the day asked about), then filter{others}",
                typed(table, order_by)
            ),
        ),
        RepeatKind::MaybeCopies => (
            Worth::Finding,
            format!(
                "{share} rows repeat another's {key}{loosely}{only}. If one fact stored again, keep one row per {each}{others}; if separate items or events, keep all"
            ),
        ),
        RepeatKind::MaybeVersions { order_by } => (
            Worth::Finding,
            format!(
                "rows sharing a {key}{loosely} differ in {differing}. If states of one thing, take the latest {} per {key} first; if separate items or events, keep all",
                typed(table, order_by)
            ),
        ),
        RepeatKind::Echoes => (
            Worth::Finding,
            format!("{share} rows repeat another's {key} within a minute of its {differing}: likely retries"),
        ),
        RepeatKind::Shared => (
            Worth::Vocabulary,
            format!(
                "{key}{loosely} is not unique: {share} rows repeat another's, differing in {}",
                shorten(&differing, 80)
            ),
        ),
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
                "{} of these rows are also in {name}{covers}{}: when combining the two, count those once",
                if profile.sampled { "some".into() } else { percent(twin.also_there, twin.checked) },
                twin.key.iter().map(|key| format!(" under the same {}", typed(table, key))).join("")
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
        "paths to {} disagree for {} of rows: {}. Choose by meaning, and say that others differ",
        rivals.target,
        percent(rivals.disagreeing, rivals.compared),
        rivals.paths.iter().map(|one| path(table, &one.keys, catalog)).join(" | ")
    )
}
