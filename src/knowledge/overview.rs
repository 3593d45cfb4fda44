//! What a database is about, in its users' words, and questions about it that need no corpus and no model.

use std::cmp::Reverse;

use itertools::Itertools;

use super::corpus::matching;
use super::{Knowledge, Scope};
use crate::database::Reader;
use crate::domain::profile::{Profiles, Shape};
use crate::domain::{
    Catalog, ColumnDef, ColumnType, Progress, Query, TableDef, among, name_words, plural, singular,
};
use crate::render::text_table::{one_line, shorten};

const MAX_TOPICS: usize = 6;
const MAX_ANGLES: usize = 4;
const MAX_CATEGORIES: u64 = 30;
const MAX_DESCRIPTION_LENGTH: usize = 120;
/// The parts of a name that say how a table was built, not what it holds.
const BUILDERS_WORDS: &str = "tbl dim fct fact stg raw vw v t";

pub struct Overview {
    /// The main subjects, the most central first.
    pub topics: Vec<Topic>,
    /// The names of the lesser ones.
    pub others: Vec<String>,
}

pub struct Topic {
    pub name: String,
    pub description: Option<String>,
    /// What it can be broken down by.
    pub angles: Vec<String>,
    pub is_dated: bool,
    /// A question that [`starter_query`] can answer.
    pub question: String,
}

impl Knowledge {
    /// Covers only what the reader may see.
    pub async fn overview(&self, reader: &Reader, progress: &Progress) -> Overview {
        let (catalog, corpus) = (reader.catalog(), self.corpus().await);
        let mut ranked = subjects(catalog);
        let lesser = ranked.split_off(MAX_TOPICS.min(ranked.len()));
        // Help is not worth a bill.
        let measured = ranked.iter().filter(|_| !catalog.dialect.is_paid());
        let measured = measured.map(|table| table.sql_name.clone()).collect_vec();
        let (profiles, _) = self.profiles(reader, &measured, progress).await;
        let (notes, scope) = (corpus.table_notes(catalog), Scope::from(reader));
        let topic = |table: &TableDef| {
            let categories =
                table.columns.iter().filter(|it| is_category(table, it, &profiles)).collect_vec();
            let parents = table.foreign_keys.iter().filter(|key| key.table != table.sql_name);
            let parents = parents.filter_map(|key| catalog.table(&key.table)).map(noun);
            let angles = categories.iter().map(|column| label(column)).interleave(parents);
            let written = notes.get(&*table.sql_name).map(|note| &note.description);
            // A description may quote rows, or name what is hidden.
            let written = written.filter(|it| !it.is_empty()).or(table.comment.as_ref());
            Topic {
                name: nouns(table),
                description: written.filter(|_| scope.is_whole()).map(|text| first_sentence(text)),
                angles: angles.unique().take(MAX_ANGLES).collect(),
                is_dated: is_dated(table)
                    || profiles.table(&table.sql_name).is_some_and(|it| it.dated_by.is_some()),
                question: question(table, categories.first().copied()),
            }
        };
        let topics = ranked.into_iter().map(topic).collect_vec();
        let is_new = |table: &&TableDef| !topics.iter().any(|topic| topic.angles.contains(&noun(table)));
        Overview { others: lesser.into_iter().filter(is_new).map(nouns).collect(), topics }
    }
}

/// The query for "How many orders are there?" or "How many orders are there by status?".
pub fn starter_query(asked: &str, catalog: &Catalog) -> Option<Query> {
    let key = matching::key(asked);
    let choices = subjects(catalog).into_iter().flat_map(|table| {
        let texts = table.columns.iter().filter(|column| column.kind == ColumnType::Text);
        [None].into_iter().chain(texts.map(Some)).map(move |by| (table, by))
    });
    let (table, by) = { choices }.find(|&(table, by)| matching::key(&question(table, by)) == key)?;
    let (rows, from) = (nouns(table), &table.sql_name);
    let count = catalog.dialect.quote(&format!("number_of_{}", rows.replace(' ', "_")));
    Some(match by {
        None => Query {
            sql: format!("SELECT count(*) AS {count} FROM {from}"),
            title: format!("Number of {rows}"),
            ..Query::default()
        },
        Some(column @ ColumnDef { sql_name: by, .. }) => Query {
            sql: format!("SELECT {by}, count(*) AS {count} FROM {from} GROUP BY {by} ORDER BY {count} DESC"),
            title: format!("Number of {rows} by {}", label(column)),
            ..Query::default()
        },
    })
}

fn question(table: &TableDef, by: Option<&ColumnDef>) -> String {
    let by = by.map(|column| format!(" by {}", label(column))).unwrap_or_default();
    format!("How many {} are there{by}?", nouns(table))
}

/// The tables that people would name, most central first. One that only links two others is no subject.
fn subjects(catalog: &Catalog) -> Vec<&TableDef> {
    let tables = catalog.tables();
    let children = tables.iter().flat_map(|table| &table.foreign_keys).map(|key| &key.table).counts();
    let is_link = |table: &TableDef| {
        let is_key = |it: &ColumnDef| table.foreign_keys.iter().any(|key| key.columns.contains(&it.name));
        table.foreign_keys.len() > 1 && table.columns.iter().filter(|it| !is_key(it)).count() < 2
    };
    let weight = |table: &TableDef| {
        let links = table.foreign_keys.len() + children.get(&table.sql_name).unwrap_or(&0);
        let own = 2 * usize::from(is_dated(table)) + table.columns.len().min(12) / 4;
        (!table.is_view(), links + own, table.estimated_rows)
    };
    let named = tables.iter().filter(|table| !is_link(table) && !noun(table).is_empty());
    named.sorted_by_cached_key(|table| Reverse(weight(table))).unique_by(|table| noun(table)).collect()
}

fn is_dated(table: &TableDef) -> bool {
    table.columns.iter().any(|column| matches!(column.kind, ColumnType::Date | ColumnType::Timestamp))
}

fn is_category(table: &TableDef, column: &ColumnDef, profiles: &Profiles) -> bool {
    let is_key = name_words(&column.name).last().is_none_or(|word| word == "id");
    let has_few = profiles.column(&table.sql_name, &column.name).is_some_and(|it| {
        let is_filled = it.present > it.nulls && it.distinct * 2 <= it.present;
        let is_words = it.forms.iter().all(|form| form.shape == Shape::Text);
        it.sensitivity.is_ordinary() && is_filled && is_words && (2..=MAX_CATEGORIES).contains(&it.distinct)
    });
    column.kind == ColumnType::Text && !is_key && has_few
}

fn noun(table: &TableDef) -> String {
    let words = name_words(&table.name);
    let start = words.iter().position(|word| !among(BUILDERS_WORDS, word)).unwrap_or(0);
    singular(&words[start..].join(" "))
}

fn nouns(table: &TableDef) -> String {
    plural(&noun(table))
}

fn label(column: &ColumnDef) -> String {
    name_words(&column.name).join(" ")
}

fn first_sentence(text: &str) -> String {
    shorten(one_line(text).trim().split(". ").next().unwrap_or_default(), MAX_DESCRIPTION_LENGTH)
}
