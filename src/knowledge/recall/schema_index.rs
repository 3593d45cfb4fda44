//! All that can be worked out once for a schema and a corpus, before any question.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::embeddings::Documents;
use super::metrics::MetricSearch;
use super::search::Index;
use super::tables::TableSearch;
use crate::domain::profile::Profiles;
use crate::domain::{Catalog, TableDef, locked};
use crate::knowledge::corpus::{Corpus, note_sections};
use crate::knowledge::definitions::{self, section};
use crate::knowledge::scope::Scope;
use crate::knowledge::{Settings, digest, text};
use crate::metrics::Metrics;

const MAX_TABLES_WHOLE: usize = 80;
const NOTES_BYTES: usize = 16_000;
const MAX_NOTE_BYTES: usize = 4_000;
const RULES_BYTES: usize = 12_000;
const RULES_LEGEND: &str =
    "These outrank the glossary and the examples, unless the question itself says otherwise.";
const NAMES_BYTES: usize = 4_000;
/// Past this many tables, the digest's budget grows in proportion.
const TABLES_A_DIGEST: usize = 30;
const DIGEST_HEADING: &str = "What the data holds";

pub struct SchemaIndex {
    pub catalog: Arc<Catalog>,
    pub corpus: Arc<Corpus>,
    pub places: HashMap<String, usize>,
    pub definitions: Vec<String>,
    /// Whether every definition is in the prefix.
    pub schema_fits: bool,
    /// Whether every glossary entry and example is in the prefix.
    pub corpus_fits: bool,
    pub tables: TableSearch,
    pub glossary: Index,
    pub examples: Index,
    pub metrics: Arc<Metrics>,
    pub withheld_exclusions: Vec<(String, bool)>,
    pub metric_search: MetricSearch,
    /// The places of the tables that others are preferred to.
    pub staging: Vec<usize>,
    notes: String,
    rules: String,
    /// The rules and the sections of the notes for which the prefix has no room.
    pub further_notes: (Vec<String>, Index),
    /// The texts to embed, for what is not in the prefix: the tables, then the glossary, then the examples.
    pub documents: Arc<Documents>,
    digest_bytes: usize,
    written: Mutex<Option<Written>>,
}

/// The visible profiles and the prefix, cached until the whole set of profiles changes.
#[derive(Clone)]
pub struct Written {
    from: Arc<Profiles>,
    pub profiles: Arc<Profiles>,
    pub prefix: Arc<str>,
}

impl SchemaIndex {
    pub fn new(scope: Scope<'_>, corpus: &Arc<Corpus>, settings: &Settings) -> Self {
        let (catalog, corpus) = (scope.visible.clone(), scope.corpus(corpus));
        let table_notes = corpus.table_notes(&catalog);
        let note = |table: &TableDef| table_notes.get(table.sql_name.as_str()).copied();
        let tables = catalog.tables();
        let places = tables.iter().map(|table| table.sql_name.clone()).zip(0..).collect();
        let facts = scope.facts(&corpus);
        let definition = |table: &TableDef| {
            let rules = facts.get(&table.sql_name).into_iter().flatten();
            definitions::table(table, note(table), &catalog)
                + &rules.map(|fact| definitions::rule(fact, table, catalog.dialect)).join("")
        };
        let definitions: Vec<String> = tables.iter().map(definition).collect();
        let schema_fits = tables.len() <= MAX_TABLES_WHOLE
            && definitions.iter().map(String::len).sum::<usize>() <= settings.schema_bytes;
        let terms = corpus.glossary.iter().map(definitions::term);
        let entries: Vec<String> = terms.chain(corpus.examples.iter().map(definitions::example)).collect();
        let corpus_fits = entries.iter().map(String::len).sum::<usize>() <= settings.corpus_bytes;

        let mut texts = Vec::new();
        if !schema_fits && settings.embedding_model.is_some() {
            texts.extend(tables.iter().map(|table| {
                let columns = table
                    .columns
                    .iter()
                    .take(60)
                    .map(|column| text::words(&column.name).join(" "))
                    .join(", ");
                let about = note(table).map(|note| note.description.as_str()).or(table.comment.as_deref());
                format!(
                    "{}: {columns}. {}",
                    text::words(&table.sql_name).join(" "),
                    about.unwrap_or_default()
                )
            }));
        }
        if !corpus_fits && settings.embedding_model.is_some() {
            texts.extend(entries.into_iter().take(corpus.glossary.len()));
            texts.extend(corpus.examples.iter().map(|example| example.question.clone()));
        }
        let glossary = corpus.glossary.iter().map(|term| {
            let names = term.aliases.iter().chain([&term.term]).map(|name| (name.as_str(), 2.0));
            names.chain([(term.definition.as_str(), 0.3)]).collect()
        });
        let examples = corpus.examples.iter().map(|example| {
            example.wordings().map(|text| (text.as_str(), 1.0)).chain([(example.sql.as_str(), 0.2)]).collect()
        });
        let (mut notes, mut further) = (String::new(), Vec::new());
        for part in note_sections(&corpus.notes).flat_map(pieces) {
            if notes.len() + part.len() <= NOTES_BYTES {
                notes += part;
            } else {
                further.push(part.to_owned());
            }
        }
        let mut rules = String::new();
        for line in corpus.rules.iter().map(definitions::worded_rule) {
            if rules.len() + line.len() <= RULES_BYTES {
                rules += &line;
            } else {
                further.push(line);
            }
        }
        let further_index = Index::new(further.iter().map(|part| vec![(part.as_str(), 1.0)]).collect());
        let keys =
            |table: &TableDef| Some((table.sql_name.clone(), note(table)?.foreign_keys(table, &catalog)));
        let metrics = Metrics::new(corpus.metrics.clone(), tables.iter().filter_map(keys).collect());
        Self {
            metric_search: MetricSearch::new(&metrics, settings.corpus_bytes),
            metrics: metrics.into(),
            withheld_exclusions: scope.withheld_exclusions(&corpus),
            staging: tables
                .iter()
                .positions(|it| note(it).is_some_and(|note| !note.prefer.is_empty()))
                .collect(),
            tables: TableSearch::new(&catalog, &corpus, &places),
            glossary: Index::new(glossary.collect()),
            examples: Index::new(examples.collect()),
            further_notes: (further, further_index),
            documents: Documents::new(texts),
            digest_bytes: settings.digest_bytes,
            written: Mutex::default(),
            catalog,
            corpus,
            places,
            definitions,
            schema_fits,
            corpus_fits,
            notes,
            rules,
        }
    }

    pub fn written(&self, scope: Scope<'_>, all: &Arc<Profiles>) -> Written {
        let mut last = locked(&self.written);
        if let Some(written) = last.as_ref().filter(|written| Arc::ptr_eq(&written.from, all)) {
            return written.clone();
        }
        let profiles = scope.profiles(all, &self.corpus);
        let prefix = match last.take() {
            Some(before) if !self.schema_fits => before.prefix,
            before => {
                let text = self.prefix(&profiles);
                before
                    .map(|before| before.prefix)
                    .filter(|same| **same == text)
                    .unwrap_or_else(|| text.into())
            }
        };
        last.insert(Written { from: all.clone(), profiles, prefix }).clone()
    }

    fn prefix(&self, profiles: &Profiles) -> String {
        let tables = self.catalog.tables();
        let mut text = if self.schema_fits {
            section("Tables", &format!("{}\n{}", definitions::LEGEND, self.definitions.concat()))
                + &self.digest(&tables.iter().collect_vec(), profiles)
        } else {
            let names = tables.iter().map(|table| &table.sql_name).join(", ");
            let names =
                if names.len() <= NAMES_BYTES { format!(" They are: {names}") } else { String::new() };
            let told = "Those that seem to fit come with each question; look up any other by name.";
            section(
                "Tables",
                &format!("{}\nThere are {} tables. {told}{names}", definitions::LEGEND, tables.len()),
            )
        };
        text += &section("Notes", &self.notes);
        if self.corpus_fits {
            text += &section("Glossary", &self.corpus.glossary.iter().map(definitions::term).join(""));
            text += &section("Examples", &self.corpus.examples.iter().map(definitions::example).join(""));
        }
        if !self.rules.is_empty() {
            text += &section("Rules", &format!("{RULES_LEGEND}\n{}", self.rules));
        }
        text + &self.metric_search.prefix()
    }

    pub fn digest(&self, tables: &[&TableDef], profiles: &Profiles) -> String {
        let budget = self.digest_bytes * tables.len().max(TABLES_A_DIGEST) / TABLES_A_DIGEST;
        let body =
            digest::write(tables, profiles, &self.catalog, budget.saturating_sub(DIGEST_HEADING.len() + 4));
        section(DIGEST_HEADING, &body)
    }
}

/// A section of the notes, cut at line ends where it is too long to be recalled whole.
fn pieces(mut section: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let room = &section[..section.floor_char_boundary(MAX_NOTE_BYTES)];
        let line_end = room.rfind('\n').filter(|_| room.len() < section.len());
        let piece;
        (piece, section) = section.split_at(line_end.map_or(room.len(), |end| end + 1));
        (!piece.is_empty()).then_some(piece)
    })
}
