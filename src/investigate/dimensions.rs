//! The columns by which a figure can be split: its own tables', and those that a key leads to.

use std::collections::HashMap;

use itertools::Itertools;

use super::figure::{Figure, Reachable, Source};
use crate::dialect::Dialect;
use crate::domain::heading::{in_sentence, in_words};
use crate::domain::meaning::{ID_WORDS, has};
use crate::domain::profile::{Profiles, Shape};
use crate::domain::{ColumnDef, ColumnType, TableDef, Value, among, name_words, singular};
use crate::metrics::Compiler;

const MAX_HOPS: usize = 3;
const MAX_DIMENSIONS: usize = 60;
const MAX_VALUES: u64 = 1000;
/// A number with more values than this is a quantity, not a code.
const MAX_CODES: u64 = 30;

#[derive(Clone, Debug, Default)]
pub struct Dimensions {
    /// The nearest come first.
    pub all: Vec<Dimension>,
    /// The name and the key of the things, such as customers, that rows most finely belong to.
    pub owner: Option<(String, String)>,
    /// Whether some table was not yet profiled, so that keys which lead further may be unknown.
    pub is_partial: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dimension {
    pub name: String,
    /// How many values it has, if its table was profiled.
    pub values: Option<u64>,
    /// With more values than this it is no dimension after all.
    pub most: u64,
    /// One for each of the figure's sources.
    pub reaches: Vec<Reach>,
    /// The same for the same column of any source.
    key: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reach {
    pub sql: String,
    pub joins: Vec<String>,
}

/// The rows with one value of a dimension, or of each of two.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment(pub Vec<(usize, Value)>);

/// One row of a table, for each row of a source.
struct Place<'c> {
    table: &'c TableDef,
    /// What the row is to the source's own, in words. It is empty for that one.
    role: String,
    columns: Vec<(&'c ColumnDef, String)>,
    joins: Vec<String>,
    /// The tables on the way here.
    path: Vec<&'c str>,
}

impl Dimensions {
    /// Also returns the tables that were reached, whose profiles may lead further.
    pub fn of<'c>(
        figure: &Figure<'c>,
        compiler: Compiler<'c>,
        is_open: &dyn Fn(&str) -> bool,
    ) -> (Self, Vec<String>) {
        let (mut found, mut tables) = (None::<Self>, Vec::new());
        for source in &figure.sources {
            let (places, owner) = places(source, compiler, is_open);
            tables.extend(places.iter().map(|place| place.table.sql_name.clone()));
            let own = dimensions(source, &places, compiler);
            found = Some(match found {
                None => Self { all: own, owner, is_partial: false },
                Some(Self { all, .. }) => Self {
                    all: all.into_iter().filter_map(|it| it.shared(&own)).collect(),
                    ..Self::default()
                },
            });
        }
        let mut found = found.unwrap_or_default();
        found.all.truncate(MAX_DIMENSIONS);
        (found, tables.into_iter().unique().collect())
    }

    /// The condition that picks `segment` from one source, and the joins that it needs.
    pub fn condition(&self, segment: &Segment, source: usize, dialect: Dialect) -> Reach {
        let reaches =
            segment.0.iter().map(|(dimension, value)| (&self.all[*dimension].reaches[source], value));
        let mut tests = reaches.clone().map(|(Reach { sql, .. }, value)| match value {
            Value::Null => format!("{sql} IS NULL"),
            Value::Text(text) => format!("{sql} = {}", dialect.literal(text)),
            Value::Bool(truth) => format!("{sql} = {}", if *truth { "TRUE" } else { "FALSE" }),
            number => format!("{sql} = {}", number.as_text()),
        });
        Reach {
            sql: tests.join(" AND "),
            joins: reaches.flat_map(|(reach, _)| reach.joins.clone()).collect(),
        }
    }
}

impl Segment {
    /// Whether a row could be in both.
    pub fn may_overlap(&self, other: &Self) -> bool {
        !self.0.iter().cartesian_product(&other.0).any(|(own, theirs)| own.0 == theirs.0 && own.1 != theirs.1)
    }
}

impl Dimension {
    /// The same dimension, if the next source reaches it too, and in one way only.
    fn shared(mut self, others: &[Self]) -> Option<Self> {
        let same = others
            .iter()
            .filter(|other| other.key == self.key)
            .min_set_by_key(|it| it.reaches[0].joins.len());
        self.reaches.push(same.into_iter().exactly_one().ok()?.reaches[0].clone());
        Some(self)
    }
}

fn places<'c>(
    source: &Source<'c>,
    compiler: Compiler<'c>,
    is_open: &dyn Fn(&str) -> bool,
) -> (Vec<Place<'c>>, Option<(String, String)>) {
    let by_row = |it: &&Reachable| (it.relation, it.table.sql_name.clone());
    let rows = source.columns.iter().into_group_map_by(by_row).into_iter().sorted_by(|a, b| a.0.cmp(&b.0));
    let own_tables = source.columns.iter().map(|it| it.table.sql_name.as_str()).unique().collect_vec();
    let place = |(index, (_, columns)): (usize, (_, Vec<&Reachable<'c>>))| Place {
        table: columns[0].table,
        role: if index == 0 {
            String::new()
        } else {
            singular(&name_words(&columns[0].table.name).join(" "))
        },
        columns: columns.iter().map(|it| (it.column, it.sql.clone())).collect(),
        joins: Vec::new(),
        path: Vec::new(),
    };
    let (mut places, mut done, mut owners) = (rows.enumerate().map(place).collect_vec(), 0, Vec::new());
    while let Some(from) =
        places.get(done).filter(|it| it.path.len() < MAX_HOPS && places.len() < MAX_DIMENSIONS)
    {
        let mut onward = Vec::new();
        let hops = compiler.hops(from.table);
        for hop in
            hops.iter().filter(|hop| is_open(&hop.to.sql_name) && compiler.check_finds_one(hop).is_ok())
        {
            let alias = format!("by_{}", places.len() + onward.len());
            let own = |name: &str| {
                from.columns.iter().find(|(column, _)| column.sql_name.eq_ignore_ascii_case(name))
            };
            let equal =
                |(key, theirs): &(String, String)| Some(format!("{alias}.{theirs} = {}", own(key)?.1));
            let Some(on) = hop.on.iter().map(equal).collect::<Option<Vec<_>>>() else { continue };
            let Some((key, key_sql)) = own(&hop.on[0].0) else { continue };
            let (role, name) = (role_of(key, hop.to), hop.to.sql_name.as_str());
            if from.joins.is_empty() && hop.on.len() == 1 {
                let size = compiler.profiles.table(name).map_or(0, |profile| profile.rows);
                owners.push((size, in_sentence(&in_words(&hop.to.name)), key_sql.clone()));
            }
            // A table that the query has joined is searched there, unless several keys lead to it.
            let is_only_way = hops.iter().filter(|other| other.to.sql_name == name).count() == 1;
            if from.path.contains(&name) || from.joins.is_empty() && is_only_way && own_tables.contains(&name)
            {
                continue;
            }
            let join = format!("LEFT JOIN {name} AS {alias} ON {}", on.join(" AND "));
            onward.push(Place {
                table: hop.to,
                role: [from.role.as_str(), &role].join(" ").trim().to_owned(),
                columns: hop.to.columns.iter().map(|it| (it, format!("{alias}.{}", it.sql_name))).collect(),
                joins: from.joins.iter().cloned().chain([join]).collect(),
                path: [&from.path[..], &[from.table.sql_name.as_str()]].concat(),
            });
        }
        places.extend(onward);
        done += 1;
    }
    (places, owners.into_iter().max().filter(|it| it.0 > MAX_CODES).map(|(_, name, key)| (name, key)))
}

/// `origin_depot_id` leads to the origin depot.
fn role_of(key: &ColumnDef, parent: &TableDef) -> String {
    let words = name_words(&key.name).into_iter().filter(|word| !among(ID_WORDS, word)).join(" ");
    if words.is_empty() { singular(&name_words(&parent.name).join(" ")) } else { words }
}

fn dimensions<'c>(source: &Source<'c>, places: &[Place<'c>], compiler: Compiler<'c>) -> Vec<Dimension> {
    let dimension = |name: String, key, values, sql: &String, joins: &[String]| Dimension {
        name,
        key,
        values,
        most: MAX_VALUES,
        reaches: vec![Reach { sql: sql.clone(), joins: joins.to_vec() }],
    };
    let groups = source.groups.iter().enumerate();
    let mut found = groups
        .map(|(place, (name, sql))| {
            dimension(in_sentence(&in_words(name)), place.to_string(), None, sql, &[])
        })
        .collect_vec();
    let measured = source.columns.iter().filter(|it| it.is_measured).map(|it| &it.sql).collect_vec();
    for Place { table, role, columns, joins, .. } in places {
        let keys = compiler.hops(table).into_iter().flat_map(|hop| hop.on).map(|(key, _)| key).collect_vec();
        let counts = categories(table, compiler.profiles, &keys);
        let rows = compiler.profiles.table(&table.sql_name).map(|profile| profile.rows_read);
        // Columns that name each row all split alike, so the most readable one stands for them.
        let names_rows = |column: &ColumnDef| rows.is_some() && counts.get(&column.name) == Some(&rows);
        let readable = |column: &&ColumnDef| {
            (
                column.kind != ColumnType::Text,
                !has(&column.name, "name title label"),
                has(&column.name, ID_WORDS),
            )
        };
        let label = columns.iter().map(|it| it.0).filter(|it| names_rows(it)).min_by_key(readable);
        for (column, sql) in columns.iter().filter(|(_, sql)| !measured.contains(&sql)) {
            let is_label = label.is_some_and(|label| label.name == column.name) && !role.is_empty();
            let Some(values) = counts.get(&column.name).filter(|_| is_label || !names_rows(column)) else {
                continue;
            };
            let own = if is_label { Vec::new() } else { name_words(&column.name) };
            let name = role.split_whitespace().map(String::from).chain(own).dedup().join(" ");
            let most = if column.kind.is_number() && values.is_none() { MAX_CODES } else { MAX_VALUES };
            found.push(Dimension {
                most,
                ..dimension(name, format!("{}.{}", table.sql_name, column.name), *values, sql, joins)
            });
        }
    }
    found.into_iter().unique_by(|it| it.reaches[0].sql.clone()).collect()
}

/// The columns that sort a table's rows into kinds, with the number of kinds where that is known.
fn categories(table: &TableDef, profiles: &Profiles, keys: &[String]) -> HashMap<String, Option<u64>> {
    let category = |column: &ColumnDef| {
        let is_text = matches!(column.kind, ColumnType::Text | ColumnType::Boolean | ColumnType::Other);
        let Some(profile) = profiles.column(&table.sql_name, &column.name) else {
            let may_be = matches!(column.kind, ColumnType::Text | ColumnType::Boolean | ColumnType::Integer);
            return (may_be && !has(&column.name, ID_WORDS)).then_some(None);
        };
        let is_own_key = table.primary_key == [column.name.clone()];
        let most = match column.kind {
            ColumnType::Integer if is_own_key => MAX_VALUES,
            ColumnType::Integer => MAX_CODES,
            _ if is_text => MAX_VALUES,
            _ => 0,
        };
        let is_plain = profile.forms.first().is_none_or(|form| match form.shape {
            Shape::Date(_) | Shape::Epoch(_) | Shape::Json => false,
            Shape::NumberAsText | Shape::DecoratedNumber(_) => profile.distinct <= MAX_CODES || is_own_key,
            _ => true,
        });
        let values = profile.distinct + u64::from(profile.nulls > 0);
        (profile.sensitivity.is_ordinary() && is_plain && (2..=most).contains(&values))
            .then_some(Some(profile.distinct))
    };
    let plain = table
        .columns
        .iter()
        .filter(|column| !keys.iter().any(|key| key.eq_ignore_ascii_case(&column.sql_name)));
    plain.filter_map(|column| Some((column.name.clone(), category(column)?))).collect()
}
