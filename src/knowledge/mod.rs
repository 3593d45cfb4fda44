//! What Tally knows about a database beyond its schema, and which of it a question needs.

mod corpus;
mod definitions;
mod feedback;
mod text;

use std::sync::{Arc, Mutex, PoisonError};

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use self::corpus::library::Library;
use self::corpus::{Corpus, matching};
pub use self::corpus::{CorpusError, CorpusSource, Example, SavedReport, Section, Term};
pub use self::feedback::{Entry, Export, Lesson};
use crate::database::Reader;
use crate::domain::profile::Profiles;
use crate::domain::{Progress, Query};
use crate::store::Store;
pub use crate::store::knowledge::Rating;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

pub struct Knowledge {
    library: Library,
    store: Store,
    database: String,
    prefix: Mutex<Arc<str>>,
}

/// What a question needs.
#[derive(Clone, Debug, Default)]
pub struct Recall {
    /// The same bytes, and the same `Arc`, for every question until something changes.
    pub prefix: Arc<str>,
    /// For this question only.
    pub recalled: String,
    pub profiles: Arc<Profiles>,
    /// For the asker.
    pub notes: Vec<String>,
    /// Best first.
    pub tables: Vec<String>,
    pub values: Vec<StoredValue>,
    pub glossary: Vec<String>,
    pub examples: Vec<String>,
}

/// A value that the question seems to mention, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StoredValue {
    pub table: String,
    pub column: String,
    pub value: String,
}

impl Knowledge {
    /// Reads the corpus, and nothing from the database.
    pub fn new(
        source: CorpusSource,
        store: Store,
        database_id: String,
        _settings: Settings,
        _variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, CorpusError> {
        Ok(Self { library: Library::open(source)?, store, database: database_id, prefix: Mutex::default() })
    }

    async fn corpus(&self) -> Arc<Corpus> {
        self.library.current(&self.store, &self.database).await
    }

    /// Why an edit to the corpus is not in use.
    pub async fn corpus_mistake(&self) -> Option<CorpusError> {
        self.corpus().await;
        self.library.mistake().await
    }

    /// The query that a person vouched for as the answer to exactly this question.
    pub async fn verified(&self, question: &str, today: NaiveDate) -> Option<Query> {
        let corpus = self.corpus().await;
        let example = &corpus.examples[*corpus.verified.get(&matching::key(question))?];
        let is_dated = example.is_dated() || matching::hard_codes_period(question, &example.sql);
        (!is_dated || example.as_of == Some(today)).then(|| example.query())
    }

    /// Questions that need no model.
    pub async fn suggestions(&self) -> Vec<String> {
        let corpus = self.corpus().await;
        let lasting = corpus.examples.iter().filter(|example| example.verified && !example.is_dated());
        lasting.map(|example| example.question.clone()).collect()
    }

    pub async fn reports(&self) -> Vec<SavedReport> {
        self.corpus().await.reports.clone()
    }

    pub async fn recall(
        &self,
        reader: &Reader,
        _question: &str,
        _earlier: &[&Query],
        _: &Progress,
    ) -> Recall {
        let corpus = self.corpus().await;
        let tables: Vec<String> =
            reader.catalog().tables().iter().map(|table| table.sql_name.clone()).collect();
        let text = [
            ("Tables", format!("{}\n{}", definitions::LEGEND, self.describe(reader, &tables).await)),
            ("Notes", corpus.notes.clone()),
            ("Glossary", corpus.glossary.iter().map(definitions::term).collect()),
            ("Examples", corpus.examples.iter().map(definitions::example).collect()),
        ]
        .map(|(heading, body)| definitions::section(heading, &body))
        .concat();
        let mut prefix = self.prefix.lock().unwrap_or_else(PoisonError::into_inner);
        if **prefix != text {
            *prefix = text.into();
        }
        Recall { prefix: prefix.clone(), tables, ..Recall::default() }
    }

    /// The definitions of tables that the model asked for by name.
    pub async fn describe(&self, reader: &Reader, names: &[String]) -> String {
        let (corpus, catalog) = (self.corpus().await, reader.catalog());
        let notes = corpus.table_notes(catalog);
        let describe = |name: &String| match catalog.table(name) {
            Some(table) => definitions::table(table, notes.get(table.sql_name.as_str()).copied(), catalog),
            None => format!(
                "There is no table {name}. Nearest: {}\n",
                definitions::nearest(name, catalog).join(", ")
            ),
        };
        names.iter().map(describe).collect()
    }

    /// Profiles for SQL that had no recall, and notes for the asker.
    pub async fn profiles(
        &self,
        _: &Reader,
        _tables: &[String],
        _: &Progress,
    ) -> (Arc<Profiles>, Vec<String>) {
        Default::default()
    }
}
