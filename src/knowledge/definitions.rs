//! Table definitions, glossary entries and examples, as the model reads them.

use itertools::Itertools;

use super::corpus::{Example, Rule, TableNote, Term};
use super::text::{fold, squeeze};
use crate::domain::{Catalog, ColumnDef, Dialect, Fact, ForeignKey, Partitioning, TableDef, Value};
use crate::render::text_table::{one_line, shorten};

const MAX_COMMENT_LENGTH: usize = 400;
/// A type is cut to this length, as an enum's can list all its labels.
const MAX_TYPE_LENGTH: usize = 300;

pub const LEGEND: &str = "Names are written as they must be typed. `?` marks a column that may be NULL, \
    PK the primary key, and `->` a foreign key.";

/// A column's name as it must be typed.
pub fn typed<'a>(table: &'a TableDef, column: &'a str) -> &'a str {
    table.column(column).map_or(column, |column| &column.sql_name)
}

pub fn typed_list(table: &TableDef, columns: &[String]) -> String {
    columns.iter().map(|column| typed(table, column)).join(", ")
}

/// Writes a key's target: `invoices.id`, or `lines(order_id, position)`. `None` if the catalog lacks it.
pub fn target(key: &ForeignKey, catalog: &Catalog) -> Option<String> {
    let parent = catalog.table(&key.table)?;
    key.references.iter().all(|column| parent.column(column).is_some()).then(|| match &key.references[..] {
        [] => parent.sql_name.clone(),
        [column] => format!("{}.{}", parent.sql_name, typed(parent, column)),
        columns => format!("{}({})", parent.sql_name, typed_list(parent, columns)),
    })
}

pub fn table(table: &TableDef, note: Option<&TableNote>, catalog: &Catalog) -> String {
    let written_keys = note.map(|note| note.foreign_keys(table, catalog)).unwrap_or_default();
    let keys: Vec<&ForeignKey> = table.foreign_keys.iter().chain(&written_keys).collect();
    let column = |column: &ColumnDef| {
        let is_alone = |columns: &[String]| matches!(columns, [only] if *only == column.name);
        let mut text =
            format!("{} {}", column.sql_name, shorten(&squeeze(&column.declared_type), MAX_TYPE_LENGTH));
        text.truncate(text.trim_end().len());
        if is_alone(&table.primary_key) {
            text += " PK";
        } else if column.nullable && !table.is_view() {
            text += "?";
        }
        if table.unique_keys.iter().any(|key| is_alone(key)) {
            text += " UNIQUE";
        }
        for parent in keys.iter().filter(|key| is_alone(&key.columns)).filter_map(|key| target(key, catalog))
        {
            text += &format!(" -> {parent}");
        }
        text + &comment(note.and_then(|note| note.column(&column.name)), column.comment.as_deref())
    };
    let mut parts: Vec<String> = table.columns.iter().map(column).collect();
    let is_composite =
        |columns: &[String]| columns.len() > 1 && columns.iter().all(|name| table.column(name).is_some());
    if is_composite(&table.primary_key) {
        parts.push(format!("PK({})", typed_list(table, &table.primary_key)));
    }
    for key in table.unique_keys.iter().filter(|key| is_composite(key)) {
        parts.push(format!("UNIQUE({})", typed_list(table, key)));
    }
    for key in keys.iter().filter(|key| is_composite(&key.columns)) {
        parts.extend(target(key, catalog).map(|to| format!("({}) -> {to}", typed_list(table, &key.columns))));
    }
    let described = comment(note.map(|note| note.description.as_str()), table.comment.as_deref());
    let preferred = note.into_iter().flat_map(|note| &note.prefer).filter_map(|name| catalog.table(name));
    let preferred = Some(preferred.map(|table| &table.sql_name).join(", ")).filter(|names| !names.is_empty());
    let described = described
        + &comment(preferred.map(|names| format!("Raw or staging. Prefer {names}")).as_deref(), None);
    let kind = if table.is_view() { "view " } else { "" };
    format!(
        "{kind}{}({}){}{described}\n",
        table.sql_name,
        parts.join(", "),
        partitioning(table, catalog.dialect)
    )
}

/// Leaves out a column that the asker may not read.
fn partitioning(table: &TableDef, dialect: Dialect) -> String {
    let Some(Partitioning { column, needs_filter, clustered_by }) = &table.partitioning else {
        return String::new();
    };
    let is_shown = |name: &&String| {
        table.column(name).is_some() || dialect.system_columns.contains(&&*name.to_lowercase())
    };
    let demand = if *needs_filter { " (every query must filter on it with constants)" } else { "" };
    let by =
        column.iter().filter(is_shown).map(|name| format!(" PARTITION BY {}{demand}", typed(table, name)));
    let clusters = clustered_by.iter().filter(is_shown).map(|name| typed(table, name)).join(", ");
    by.chain((!clusters.is_empty()).then(|| format!(" CLUSTER BY {clusters}"))).collect()
}

/// A confirmed fact, as a line under the definition of its table.
pub fn rule(fact: &Fact, table: &TableDef, dialect: Dialect) -> String {
    let name = |column: &String| typed(table, column).to_owned();
    let rule = match fact {
        Fact::StandIns { column, values } => {
            let values = values.iter().map(|value| literal(value, dialect)).join(" or ");
            format!("in {}, {values} means no value. Treat it as NULL", name(column))
        }
        Fact::Unit { column, unit, divisor: None } => format!("{} is in {unit}", name(column)),
        Fact::Unit { column, unit, divisor: Some(divisor) } => {
            format!(
                "{} is in {unit}. Divide it by {divisor}.0, or end the result's name in _{unit}",
                name(column)
            )
        }
        Fact::UnitColumn { column, by } => {
            format!("{} is in the unit that {} names. Never add up across units", name(column), name(by))
        }
        Fact::OneRowPer { key, latest: None } => {
            format!("rows with the same ({}) are copies. Keep one of each", typed_list(table, key))
        }
        Fact::OneRowPer { key, latest: Some(latest) } => format!(
            "rows with the same ({}) are versions. Unless asked for history, take the one with the greatest {} \
             first, then filter",
            typed_list(table, key),
            name(latest)
        ),
        Fact::Unique { key } => format!("({}) is unique", typed_list(table, key)),
        Fact::Values { column, values } => {
            format!(
                "{} is only ever {}",
                name(column),
                values.iter().map(|it| literal(it, dialect)).join(", ")
            )
        }
        Fact::Exclude { condition, cascade, .. } => {
            let theirs = if *cascade { ", and the rows of other tables that belong to them," } else { "" };
            format!("unless asked about them, leave out the rows{theirs} where this is true: {condition}")
        }
        Fact::Snapshot { date, measures } => {
            let measures =
                if measures.is_empty() { "each figure".into() } else { typed_list(table, measures) };
            format!("{measures} is a snapshot as of {0}. Never sum it over several values of {0}", name(date))
        }
        Fact::TimeZone { column, zone } => {
            format!(
                "{} is stored in {zone} time. Convert it where another zone's days or hours are meant",
                name(column)
            )
        }
    };
    format!(" Confirmed rule: {}.\n", one_line(&rule))
}

/// Writes `value` as a SQL literal.
pub fn literal(value: &Value, dialect: Dialect) -> String {
    match value {
        Value::Text(text) => dialect.literal(text),
        other => other.as_text().into_owned(),
    }
}

/// Writes a description as a SQL comment. The corpus's wins over the database's.
fn comment(written: Option<&str>, declared: Option<&str>) -> String {
    let text = [written, declared].into_iter().flatten().map(squeeze).find(|text| !text.is_empty());
    text.map(|text| format!(" /* {} */", shorten(&text.replace("*/", "* /"), MAX_COMMENT_LENGTH)))
        .unwrap_or_default()
}

/// The table names that are most like an unknown `name`.
pub fn nearest<'a>(name: &str, catalog: &'a Catalog) -> Vec<&'a str> {
    let wanted = fold(name);
    let likeness = |table: &TableDef| {
        let own = fold(&table.name);
        let contains = own.contains(&wanted) || wanted.contains(&own);
        strsim::normalized_damerau_levenshtein(&own, &wanted) + if contains { 0.5 } else { 0.0 }
    };
    let scored = catalog.tables().iter().map(|table| (likeness(table), table.sql_name.as_str()));
    scored.sorted_by(|one, other| other.0.total_cmp(&one.0)).take(5).map(|(_, name)| name).collect()
}

pub fn term(term: &Term) -> String {
    let aliases =
        if term.aliases.is_empty() { String::new() } else { format!(" ({})", term.aliases.join(", ")) };
    let tag = if term.is_taught { format!(" #{}", term.tag()) } else { String::new() };
    format!("- {}{aliases}: {}{tag}\n", squeeze(&term.term), squeeze(&term.definition))
}

pub fn worded_rule(rule: &Rule) -> String {
    format!("- Rule #{}: {}\n", rule.tag(), squeeze(&rule.rule))
}

pub fn example(example: &Example) -> String {
    let warning = match example.is_dated() {
        true => " (its dates were right only when it was written: work them out again)".into(),
        false if example.verified => format!(" (verified: {})", squeeze(&example.id)),
        false => String::new(),
    };
    format!("Q: {}{warning}\n{}\n", squeeze(&example.question), example.sql.trim())
}

/// Puts `body` under a heading. An empty body gives an empty string.
pub fn section(heading: &str, body: &str) -> String {
    if body.trim().is_empty() { String::new() } else { format!("# {heading}\n{}\n\n", body.trim_end()) }
}
