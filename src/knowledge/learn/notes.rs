//! Measurements of the data, written for the people who keep the corpus. None holds a date, which
//! would go stale in the prompt.

use itertools::Itertools;

use crate::domain::profile::{ColumnProfile, Link, LinkSource, Profiles, Rivals, TableProfile};
use crate::domain::{Catalog, TableDef, Value};
use crate::knowledge::definitions::{target, typed, typed_list};
use crate::knowledge::digest::{findings, literal, percent};
use crate::knowledge::profiling::names;
use crate::render::number;

const STATE: &str = "status state active inactive enabled disabled deleted archived removed \
    deactivated void voided cancelled canceled test";

/// Drafts the notes as headings and bodies, the most important first.
pub fn draft(catalog: &Catalog, profiles: &Profiles) -> Vec<(String, String)> {
    let mut sections: Vec<(u8, String, String)> = Vec::new();
    for table in catalog.tables().iter().filter(|table| !table.is_view()) {
        let Some(profile) = profiles.table(&table.sql_name).filter(|profile| profile.rows > 0) else {
            continue;
        };
        let name = &table.sql_name;
        let mut add = |weight: u8, heading: String, lines: Vec<String>| {
            let sampled =
                profile.sampled.then(|| format!("From a sample of {}.", number::rows(profile.rows_read)));
            if !lines.is_empty() {
                sections.push((weight, heading, lines.into_iter().chain(sampled).join("\n")));
            }
        };
        for one in &profile.rivals {
            add(0, format!("Paths from {name} to {} disagree", one.target), rivals(table, one, catalog));
        }
        add(2, format!("Undeclared keys of {name}"), keys(table, profile, catalog));
        add(4, format!("Most rows of {name} are unused"), unused(table, profile, catalog, profiles));
        add(5, format!("Status and soft-delete columns of {name}"), states(table, profile));
        add(6, format!("Constant and empty columns of {name}"), constants(table, profile));
    }
    sections.sort_by_key(|(weight, ..)| *weight);
    sections.into_iter().map(|(_, heading, body)| (heading, body)).collect()
}

fn rivals(table: &TableDef, rivals: &Rivals, catalog: &Catalog) -> Vec<String> {
    let summed = rivals
        .measure
        .as_deref()
        .map_or("rows".into(), |measure| format!("sum of {}", typed(table, measure)));
    let amount = |total: f64| {
        let places = if rivals.measure.is_some() { 2 } else { 0 };
        Value::float(total).as_decimal().map(|total| number::grouped(&total, places)).unwrap_or_default()
    };
    let paths = rivals.paths.iter().map(|path| {
        let totals = path
            .totals
            .iter()
            .map(|(key, total)| format!("{} {}: {}", rivals.target, literal(key), amount(*total)));
        format!("- {} ({})", findings::path(table, &path.keys, catalog), { totals }.join("; "))
    });
    let share = percent(rivals.disagreeing, rivals.compared);
    let lead = format!("They differ for {share} of rows. Each is shown with its largest totals ({summed}):");
    [lead].into_iter().chain(paths).collect()
}

fn keys(table: &TableDef, profile: &TableProfile, catalog: &Catalog) -> Vec<String> {
    let undeclared = profile.links.iter().filter(|link| link.source != LinkSource::Declared && link.holds());
    let line = |link: &Link| {
        let (found, checked) = (number::count(link.checked - link.orphans), number::count(link.checked));
        Some(format!(
            "- {} -> {}: {found} of {checked} rows match.",
            typed_list(table, &link.key.columns),
            target(&link.key, catalog)?
        ))
    };
    undeclared.filter_map(line).collect()
}

fn unused(table: &TableDef, profile: &TableProfile, catalog: &Catalog, profiles: &Profiles) -> Vec<String> {
    let children =
        catalog.tables().iter().filter_map(|child| Some((child, profiles.table(&child.sql_name)?)));
    // A child with fewer rows than its parent could not use them all.
    let links = children.filter(|(_, child)| child.rows >= profile.rows && profile.rows >= 5).flat_map(
        |(child, own)| {
            own.links
                .iter()
                .filter(|link| link.key.table == table.sql_name && link.checked > 0)
                .map(move |link| (child, link))
        },
    );
    let line = |(child, link): (&TableDef, &Link)| {
        let used = (link.parents_used.filter(|used| *used < 0.5)? * profile.rows as f64).round() as u64;
        let column = typed_list(child, &link.key.columns);
        Some(format!(
            "- {}.{column} refers to {} of its {}.",
            child.sql_name,
            number::count(used),
            number::rows(profile.rows)
        ))
    };
    links.filter_map(line).collect()
}

fn states(table: &TableDef, profile: &TableProfile) -> Vec<String> {
    let line = |column: &ColumnProfile| {
        let (name, rows) = (typed(table, &column.name), column.present + column.nulls);
        let blank: u64 = column.placeholders.iter().map(|counted| counted.count).sum();
        let values = column
            .values
            .iter()
            .map(|counted| format!("{} ({})", literal(&counted.value), percent(counted.count, rows)));
        match column.distinct {
            _ if column.dates.is_some() => {
                Some(format!("- {name} is set on {} of rows.", percent(column.present - blank, rows)))
            }
            1..=20 if column.all_values && (column.distinct > 1 || column.nulls > 0) => {
                Some(format!("- {name}: {}.", { values }.join(", ")))
            }
            _ => None,
        }
    };
    profile.columns.iter().filter(|column| names::has(&column.name, STATE)).filter_map(line).collect()
}

fn constants(table: &TableDef, profile: &TableProfile) -> Vec<String> {
    let line = |column: &ColumnProfile| match (column.nulls, column.distinct, &column.values[..]) {
        (1.., 0, _) => Some(format!("- {} is NULL in every row.", typed(table, &column.name))),
        (0, 1, [only]) => {
            Some(format!("- {} is {} in every row.", typed(table, &column.name), literal(&only.value)))
        }
        _ => None,
    };
    profile.columns.iter().filter(|_| profile.rows >= 5).filter_map(line).collect()
}
