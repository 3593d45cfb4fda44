//! What people have written down about a database.

pub(super) mod facts;
pub(super) mod files;
pub(super) mod library;
pub(super) mod matching;
pub(super) mod rules;

pub use matching::{hard_codes_period, reads_clock};
pub use rules::{Rule, TAG_LENGTH};

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use chrono::NaiveDate;
use serde::{Deserialize, Deserializer, Serialize};

use self::facts::{FactNote, Status};
use crate::chart;
use crate::domain::{Catalog, ChartChoice, ColumnDef, Facts, FindingKind, ForeignKey, Query, TableDef};
use crate::metrics::Definition;
use crate::render::prose;

#[derive(Clone, Debug)]
pub enum CorpusSource {
    None,
    Folder(PathBuf),
    /// A corpus built into the program, as file names and their contents.
    Embedded(&'static [(&'static str, &'static str)]),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {problem}", line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct CorpusError {
    pub file: String,
    pub line: Option<u64>,
    pub problem: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SavedReport {
    pub id: String,
    pub title: String,
    pub sections: Vec<Section>,
}

impl SavedReport {
    pub fn is_named(&self, name: &str) -> bool {
        [&self.id, &self.title].iter().any(|own| own.to_lowercase() == name.to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Section {
    Example(Box<Query>),
    Question(String),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Corpus {
    pub glossary: Vec<Term>,
    pub examples: Vec<Example>,
    pub reports: Vec<SavedReport>,
    pub tables: Vec<TableNote>,
    pub rules: Vec<Rule>,
    /// The facts of the rules and of settled suspicions, each with its table. They hold also for an asker
    /// from whom a rule's words are kept.
    pub rule_facts: Vec<(String, FactNote)>,
    pub metrics: Vec<Definition>,
    pub notes: String,
    /// A sentence for each file that seems meant as a part of the corpus, and is not read.
    pub misnamed_files: Vec<String>,
    /// Maps the matching key of each verified wording to its index in `examples`.
    pub verified: HashMap<String, usize>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Term {
    pub id: String,
    #[serde(deserialize_with = "or_empty")]
    pub term: String,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(deserialize_with = "or_empty")]
    pub definition: String,
    /// The ids of the rules and terms that are out of force for as long as this term exists.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<String>,
    /// Whether it was taught before queries recorded what they knew, so that none can be called older.
    #[serde(skip)]
    pub predates_rules: bool,
    /// Whether it came from a lesson. An answer then names it, as it does a rule.
    #[serde(skip)]
    pub is_taught: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub id: String,
    #[serde(deserialize_with = "or_empty")]
    pub question: String,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(deserialize_with = "or_empty")]
    pub sql: String,
    #[serde(default)]
    pub verified: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chart: Option<serde_json::Value>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "String::is_empty")]
    pub headline: String,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The only day on which the dates in the SQL mean what the question says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<NaiveDate>,
    /// The kinds of finding that this SQL was kept against. They are shown only as caveats.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<FindingKind>,
    /// The rules and taught terms that this SQL is known to agree with, by id or tag.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TableNote {
    #[serde(alias = "table", alias = "id")]
    pub name: String,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, String>,
    /// Maps a column to the `table.column` that it refers to.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub keys: BTreeMap<String, String>,
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<FactNote>,
    /// The tables that are built from this one, and are better to ask.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub prefer: Vec<String>,
}

/// Reads a YAML key with no value as an empty text or list.
fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(value: D) -> Result<T, D::Error> {
    Option::deserialize(value).map(Option::unwrap_or_default)
}

impl Corpus {
    /// Rebuilds `verified`. If two examples share a wording, the later one wins.
    pub fn index_wordings(&mut self) {
        let verified = self.examples.iter().enumerate().filter(|(_, example)| example.verified);
        self.verified = verified
            .flat_map(|(place, example)| example.wordings().map(move |text| (matching::key(text), place)))
            .collect();
    }

    /// A sentence on the tables and columns that the notes name and the database lacks.
    pub fn unknown_names(&self, catalog: &Catalog) -> Option<String> {
        let unknown = |note: &TableNote| {
            let Some(table) = catalog.table(&note.name) else { return vec![note.name.clone()] };
            let columns =
                note.columns.keys().chain(note.keys.keys()).filter(|name| table.column(name).is_none());
            let targets = note.keys.values().filter(|target| find_column(target, catalog).is_none());
            let facts = note.facts.iter().filter_map(|fact| fact.facts(table, catalog).err());
            columns.map(|name| format!("{}.{name}", note.name)).chain(targets.cloned()).chain(facts).collect()
        };
        let names: Vec<String> = self.tables.iter().flat_map(unknown).collect();
        let listed = prose::list(names.iter().cloned(), names.len() as u64, 10);
        (!names.is_empty())
            .then(|| format!("tables.yaml names what the database lacks or cannot read: {listed}"))
    }

    /// A sentence for each rule that names what the database lacks.
    pub fn unknown_names_in_rules(&self, catalog: &Catalog) -> Vec<String> {
        let unknown = |rule: &Rule| {
            let table = rule.all_tables().find(|name| catalog.table(name).is_none()).cloned();
            let mut facts = rule.all_facts();
            let name = table
                .or_else(|| facts.find_map(|(name, it)| it.facts(catalog.table(name)?, catalog).err()))?;
            Some(format!("the rule `{}` names what the database lacks or cannot read: {name}", rule.id))
        };
        self.rules.iter().filter_map(unknown).collect()
    }

    /// The facts with `status`, less those that name what the database lacks.
    pub fn facts(&self, catalog: &Catalog, status: Status) -> Facts {
        let mut all = Facts::new();
        for (name, written) in self.standing_facts().filter(|(_, written)| written.status == status) {
            let Some(table) = catalog.table(name) else { continue };
            let own = all.entry(table.sql_name.clone()).or_default();
            for fact in written.facts(table, catalog).unwrap_or_default() {
                if !own.contains(&fact) {
                    own.push(fact);
                }
            }
        }
        all
    }

    /// The notes on tables that exist, by `sql_name`.
    pub fn table_notes<'a>(&'a self, catalog: &'a Catalog) -> HashMap<&'a str, &'a TableNote> {
        let named = |note: &'a TableNote| Some((catalog.table(&note.name)?.sql_name.as_str(), note));
        self.tables.iter().filter_map(named).collect()
    }
}

impl Example {
    pub(super) fn wordings(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.question).chain(&self.aliases)
    }

    /// Whether the SQL answers the question only on the day on which it was written.
    pub(super) fn is_dated(&self) -> bool {
        self.as_of.is_some() || matching::hard_codes_period(&self.question, &self.sql)
    }

    pub(super) fn chart_choice(&self) -> Result<ChartChoice, String> {
        use serde_json::Value;
        match &self.chart {
            None | Some(Value::Bool(true)) => Ok(ChartChoice::Auto),
            Some(Value::Bool(false)) => Ok(ChartChoice::None),
            Some(Value::String(form)) => chart::parse(form).map_err(|error| error.to_string()),
            Some(spec) => chart::parse(&spec.to_string()).map_err(|error| error.to_string()),
        }
    }

    pub(super) fn query(&self) -> Query {
        Query {
            sql: self.sql.trim().to_owned(),
            title: self.question.trim().to_owned(),
            chart: self.chart_choice().unwrap_or_default(),
            template: self.headline.trim().to_owned(),
            assumption: self.note.trim().to_owned(),
            verified: self.verified,
            accepted: self.accepted.clone(),
            known_rules: Some(self.rules.clone()),
            ..Query::default()
        }
    }
}

impl TableNote {
    pub fn column(&self, name: &str) -> Option<&str> {
        let found = self.columns.iter().find(|(column, _)| column.eq_ignore_ascii_case(name));
        found.map(|(_, description)| description.as_str())
    }

    /// The keys whose two ends exist, and that the database does not declare itself.
    pub fn foreign_keys(&self, table: &TableDef, catalog: &Catalog) -> Vec<ForeignKey> {
        let resolve = |(column, target): (&String, &String)| {
            let (parent, reference) = find_column(target, catalog)?;
            Some(ForeignKey {
                columns: vec![table.column(column)?.name.clone()],
                table: parent.sql_name.clone(),
                references: vec![reference.name.clone()],
            })
        };
        self.keys.iter().filter_map(resolve).filter(|key| !table.foreign_keys.contains(key)).collect()
    }
}

/// Finds the column that `name`, written as `table.column`, refers to.
fn find_column<'a>(name: &str, catalog: &'a Catalog) -> Option<(&'a TableDef, &'a ColumnDef)> {
    let (table, column) = name.rsplit_once('.')?;
    let table = catalog.table(table)?;
    Some((table, table.column(column)?))
}

/// Splits Markdown before each heading.
pub(super) fn note_sections(notes: &str) -> impl Iterator<Item = &str> {
    let starts = [0].into_iter().chain(notes.match_indices("\n#").map(|(place, _)| place + 1));
    let ends = starts.clone().skip(1).chain([notes.len()]);
    starts.zip(ends).map(|(start, end)| &notes[start..end]).filter(|section| !section.is_empty())
}
