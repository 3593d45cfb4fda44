//! What Tally knows about a database beyond its schema, and which of it a question needs.

mod applied_rules;
mod corpus;
mod definitions;
mod digest;
mod dismissal;
mod drafting;
mod feedback;
mod files;
mod learn;
mod lesson;
mod metrics;
mod overview;
mod profiler;
mod profiles;
mod profiling;
mod proposals;
mod recall;
mod scope;
mod suspicions;
mod text;

use std::sync::Arc;
use std::time::Duration;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use self::corpus::library::Library;
use self::corpus::{Corpus, matching};
pub use self::corpus::{
    CorpusError, CorpusSource, Example, Rule, SavedReport, Section, TAG_LENGTH, Term, hard_codes_period,
    reads_clock,
};
pub use self::digest::without_rounded_counts;
pub use self::drafting::LessonDraft;
pub use self::feedback::Export;
pub use self::files::file_digest;
pub use self::learn::{Drafted, Learning, Learnt};
pub use self::lesson::{Entry, Lesson};
pub use self::overview::{Overview, Topic, starter_query};
use self::profiler::Profiler;
pub use self::proposals::Proposal;
use self::recall::embeddings::SemanticSearch;
pub use self::recall::{Recall, StoredValue};
pub use self::scope::Scope;
pub use self::suspicions::Suspicion;
pub use self::text::stem;
use crate::database::Reader;
use crate::domain::{Catalog, Query, seconds};
use crate::metrics::Calendar;
use crate::store::Store;
pub use crate::store::knowledge::Rating;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Whether tables are profiled. If not, there is no digest, and no stored value is recalled.
    pub profile: bool,
    /// The longest that a question waits for tables to be profiled.
    pub wait_seconds: f64,
    /// How often a table in use is checked for changes.
    pub refresh_seconds: f64,
    /// A table with more rows than this is sampled.
    pub whole_rows: usize,
    pub digest_bytes: usize,
    /// Definitions up to this size all go in the prefix. Larger schemas are searched.
    pub schema_bytes: usize,
    /// A glossary and examples up to this size all go in the prefix. Larger ones are searched.
    pub corpus_bytes: usize,
    /// How many tables a search of the schema returns.
    pub tables: usize,
    pub embedding_model: Option<String>,
    pub embedding_url: Option<String>,
    /// From `[calendar]`.
    #[serde(skip)]
    pub calendar: Calendar,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            profile: true,
            wait_seconds: 4.5,
            refresh_seconds: 600.0,
            whole_rows: 100_000,
            digest_bytes: 8_000,
            schema_bytes: 32_000,
            corpus_bytes: 8_000,
            tables: 15,
            embedding_model: None,
            embedding_url: None,
            calendar: Calendar::default(),
        }
    }
}

impl Settings {
    fn wait(&self) -> Duration {
        seconds(self.wait_seconds)
    }

    fn refresh(&self) -> Duration {
        seconds(self.refresh_seconds)
    }
}

pub struct Knowledge {
    library: Library,
    store: Store,
    database: String,
    settings: Settings,
    profiler: Arc<Profiler>,
    meaning: Option<Arc<SemanticSearch>>,
    caches: recall::Caches,
}

impl Knowledge {
    /// Reads the corpus, and nothing from the database.
    pub fn new(
        source: CorpusSource,
        store: Store,
        database_id: String,
        mut settings: Settings,
        variable: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, CorpusError> {
        settings.embedding_model = variable("TALLY_EMBEDDING_MODEL").or(settings.embedding_model);
        settings.embedding_url = variable("TALLY_EMBEDDING_URL").or(settings.embedding_url);
        let embedder = recall::embeddings::embedder(&settings, variable).map_err(|error| CorpusError {
            file: "the embedding settings".into(),
            line: None,
            problem: error.to_string(),
        })?;
        Ok(Self {
            library: Library::open(source)?,
            profiler: Profiler::new(store.clone(), database_id.clone(), settings.clone()),
            meaning: embedder.map(|embedder| SemanticSearch::new(embedder, store.clone())),
            caches: recall::Caches::default(),
            store,
            database: database_id,
            settings,
        })
    }

    /// Embeds whatever is not yet embedded, however long that takes.
    pub async fn embed(&self, reader: &Reader) -> anyhow::Result<()> {
        let Some(meaning) = &self.meaning else { return Ok(()) };
        meaning.prepare(&self.schema_index(reader.into(), &self.corpus().await).await.documents).await
    }

    /// Says that the process will go on running. Stored profiles then serve at once while they are checked,
    /// and the missing ones are made in the background.
    pub fn stay(&self) {
        self.profiler.stay();
    }

    /// The id under which the state keeps what is known of this database.
    pub fn database_id(&self) -> &str {
        &self.database
    }

    async fn corpus(&self) -> Arc<Corpus> {
        self.library.current(&self.store, &self.database).await
    }

    /// The query that a person vouched for as the answer to exactly this question.
    pub async fn verified(&self, question: &str, today: NaiveDate) -> Option<Query> {
        let corpus = self.corpus().await;
        let example = &corpus.examples[*corpus.verified.get(&matching::key(question))?];
        let is_dated = example.is_dated() || matching::hard_codes_period(question, &example.sql);
        (!is_dated || example.as_of == Some(today)).then(|| example.query())
    }

    /// The verified query with this id, unless the asker may not see it, or `question` plainly asks for more.
    pub async fn paraphrased(
        &self,
        reader: &Reader,
        id: &str,
        question: &str,
        today: NaiveDate,
    ) -> Option<Query> {
        let index = self.schema_index(reader.into(), &self.corpus().await).await;
        let example =
            index.corpus.examples.iter().find(|it| it.verified && it.id.eq_ignore_ascii_case(id))?;
        let is_current = !example.is_dated() || example.as_of == Some(today);
        // The SQL's numbers do not count: that for 2024 ends at the start of 2025.
        (is_current && !matching::adds_a_number(question, example.wordings())).then(|| example.query())
    }

    /// A hash that is the same for wordings that differ only in case, spacing and punctuation.
    pub fn question_hash(&self, question: &str) -> String {
        text::hash(&format!("{} {}", self.database, matching::key(question)))
    }

    /// Questions that need no model.
    pub async fn suggestions(&self, reader: &Reader) -> Vec<String> {
        let corpus = Scope::from(reader).corpus(&self.corpus().await);
        let lasting = corpus.examples.iter().filter(|example| example.verified && !example.is_dated());
        lasting.map(|example| example.question.clone()).collect()
    }

    /// Each example's id and query.
    pub async fn examples(&self) -> Vec<(String, Query)> {
        self.corpus().await.examples.iter().map(|example| (example.id.clone(), example.query())).collect()
    }

    /// What in the corpus is ignored, and why.
    pub async fn warnings(&self, catalog: &Catalog) -> Vec<String> {
        let corpus = self.corpus().await;
        let of_rules = corpus.unknown_names_in_rules(catalog).into_iter().chain(corpus.conflicts());
        corpus.misnamed_files.iter().cloned().chain(corpus.unknown_names(catalog)).chain(of_rules).collect()
    }

    pub async fn reports(&self) -> Vec<SavedReport> {
        self.corpus().await.reports.clone()
    }
}
