//! Gathers what one question needs: tables, stored values, glossary entries and examples.

pub(super) mod embeddings;
mod metrics;
mod own_tables;
mod ranking;
pub(super) mod schema_index;
mod search;
mod tables;
mod value_cache;
mod value_segment;
mod values;

use std::sync::Arc;
use std::time::Duration;

use chrono::DateTime;
use chrono_tz::Tz;
use itertools::Itertools;
use tokio::sync::Mutex;
use tokio::time::Instant;

use self::ranking::Asked;
use self::schema_index::SchemaIndex;

use self::value_cache::ValueCache;
use self::values::Fit;
pub use self::values::StoredValue;
use super::corpus::Corpus;
use super::definitions::{self, section, typed};
use super::profiler::{Depth, Snapshot, Wanted};
use super::{Knowledge, Scope, text};
use crate::domain::profile::Profiles;
use crate::domain::{Catalog, Progress, Query, TableDef};
use crate::metrics::Calendar;
use crate::render::text_table::one_line;

const MAX_TERMS: usize = 6;
const MAX_EXAMPLES: usize = 4;
const MAX_NOTES: usize = 4;
/// This many schema indexes are cached. Each role that is asking needs its own.
const INDEXES_KEPT: usize = 16;
const EMBEDDING_PATIENCE: Duration = Duration::from_secs(2);

/// What a question needs.
#[derive(Clone, Debug, Default)]
pub struct Recall {
    /// The prompt's cached prefix. It is the same `Arc` for every question until something changes.
    pub prefix: Arc<str>,
    /// The text that was recalled for this question only.
    pub recalled: String,
    pub profiles: Arc<Profiles>,
    /// Which of the question's own tables were not profiled in time.
    pub notes: Vec<String>,
    /// The recalled tables, best first.
    pub tables: Vec<String>,
    pub values: Vec<StoredValue>,
    pub glossary: Vec<String>,
    pub examples: Vec<String>,
    pub metrics: Vec<String>,
    pub calendar: Calendar,
}

impl Recall {
    /// The date and the calendar, as a model is told them.
    pub fn today(&self, now: DateTime<Tz>) -> String {
        let (day, calendar) = (now.format("%A %Y-%m-%d"), self.calendar.told(now.date_naive()));
        format!("Today is {day} ({}). {calendar}", now.timezone())
    }
}

struct CachedIndex {
    scope: (u64, u64, Vec<String>),
    corpus: Arc<Corpus>,
    schema_index: Arc<SchemaIndex>,
}

#[derive(Default)]
pub(super) struct Caches {
    schema_indexes: Mutex<Vec<CachedIndex>>,
    values: Mutex<ValueCache>,
}

impl Knowledge {
    pub(super) async fn schema_index(&self, scope: Scope<'_>, corpus: &Arc<Corpus>) -> Arc<SchemaIndex> {
        let (key, mut kept) = (scope.key(), self.caches.schema_indexes.lock().await);
        kept.retain(|one| Arc::ptr_eq(&one.corpus, corpus) && one.scope.0 == key.0);
        if let Some(one) = kept.iter().find(|one| one.scope == key) {
            return one.schema_index.clone();
        }
        if let Some(unknown) = corpus.unknown_names(scope.whole.catalog()).filter(|_| kept.is_empty()) {
            tracing::warn!("{unknown}");
        }
        let schema_index = Arc::new(SchemaIndex::new(scope, corpus, &self.settings));
        kept.insert(
            0,
            CachedIndex { scope: key, corpus: corpus.clone(), schema_index: schema_index.clone() },
        );
        kept.truncate(INDEXES_KEPT);
        schema_index
    }

    pub(super) async fn cached_schema_index(
        &self,
        scope: Scope<'_>,
        corpus: &Arc<Corpus>,
    ) -> Option<Arc<SchemaIndex>> {
        let (key, kept) = (scope.key(), self.caches.schema_indexes.lock().await);
        let found = kept.iter().find(|one| Arc::ptr_eq(&one.corpus, corpus) && one.scope == key);
        found.map(|one| one.schema_index.clone())
    }

    /// Loads what is stored, so that the first question need not, and starts to profile in the background.
    pub async fn prepare(&self, scope: Scope<'_>) {
        let corpus = self.corpus().await;
        let known = self.profiler.known(scope.whole.catalog(), &corpus).await;
        let schema_index = self.schema_index(scope, &corpus).await;
        self.stored_values(scope, &schema_index, &known, &[], "").await;
        self.sweep(scope, &corpus);
    }

    fn sweep(&self, scope: Scope<'_>, corpus: &Arc<Corpus>) {
        let names = scope.visible.tables().iter().map(|table| &table.sql_name);
        self.profiler.sweep(scope.whole, corpus, names.filter(|name| !scope.filtered.contains(name)));
    }

    async fn stored_values(
        &self,
        scope: Scope<'_>,
        schema_index: &SchemaIndex,
        snapshot: &Arc<Snapshot>,
        favoured: &[String],
        question: &str,
    ) -> Vec<(StoredValue, Fit)> {
        let index =
            self.caches.values.lock().await.index(snapshot, favoured, &self.store, &self.database).await;
        index.find(
            question,
            |word| schema_index.tables.index.knows(word),
            |table, column| scope.shows(table, column),
        )
    }

    pub async fn recall<'a>(
        &self,
        scope: impl Into<Scope<'a>>,
        question: &str,
        earlier: &[&Query],
        progress: &Progress,
    ) -> Recall {
        let (scope, deadline) = (scope.into(), Instant::now() + self.settings.wait());
        let corpus = self.corpus().await;
        let schema_index = self.schema_index(scope, &corpus).await;
        let all = schema_index.catalog.tables();
        let likeness = match &self.meaning {
            Some(meaning) => meaning.likeness(&schema_index.documents, question, EMBEDDING_PATIENCE).await,
            None => None,
        };
        let likeness = likeness.unwrap_or_default();
        let (of_tables, of_entries) =
            likeness.split_at(if schema_index.schema_fits { 0 } else { all.len().min(likeness.len()) });
        let (of_terms, of_examples) =
            of_entries.split_at(schema_index.corpus.glossary.len().min(of_entries.len()));
        let asked = Asked { question, earlier };
        let terms = asked.choose(&schema_index.glossary, of_terms, MAX_TERMS);
        let examples = asked.choose(&schema_index.examples, of_examples, MAX_EXAMPLES);

        let cited =
            [asked.followed(&schema_index), ranking::cited(&schema_index, &terms, &examples)].concat();
        let choose = |values: &[(StoredValue, Fit)]| {
            let most = if schema_index.schema_fits { all.len() } else { self.settings.tables };
            let ranked = asked.rank(&schema_index, &terms, &examples, values, of_tables, most);
            let own = match question.is_empty() {
                // With no question to go by, every table is wanted.
                true => ranked.clone(),
                false => own_tables::find(&schema_index, question, &ranked, &cited, values),
            };
            [ranked, own].map(|places| places.into_iter().map(|place| &all[place]).collect_vec())
        };
        let names = |tables: &[&TableDef]| tables.iter().map(|table| table.sql_name.clone()).collect_vec();
        let (reader, known) = (scope.whole, self.profiler.known(scope.whole.catalog(), &corpus).await);
        let [_, by_words] = choose(&[]);
        let mut values = self.stored_values(scope, &schema_index, &known, &names(&by_words), question).await;
        let [mut tables, mut own] = choose(&values);
        let mut snapshot = known.clone();
        if own_tables::is_greeting(question) {
            own.clear();
        } else {
            let wanted = &self.profiler.affordable(reader, &names(&own), &tables, deadline).await;
            let wanted = Wanted { reader, corpus: &corpus, tables: wanted, depth: Depth::Full };
            snapshot = self.profiler.ensure(wanted, deadline, progress).await;
        }
        self.sweep(scope, &corpus);
        if !Arc::ptr_eq(&known, &snapshot) {
            values = self.stored_values(scope, &schema_index, &snapshot, &names(&own), question).await;
            if schema_index.schema_fits {
                [tables, _] = choose(&values);
            }
        }
        values.retain(|(value, _)| tables.iter().any(|table| table.sql_name == value.table));

        let written = schema_index.written(scope, &snapshot.profiles);
        let (glossary, stored) = (&schema_index.corpus.glossary, &schema_index.corpus.examples);
        let mut recalled = String::new();
        if !schema_index.schema_fits {
            recalled += &described(&schema_index, &tables, &written.profiles);
        }
        let (further, index) = &schema_index.further_notes;
        recalled += &section(
            "More notes",
            &asked.choose(index, &[], MAX_NOTES).iter().map(|place| &further[*place]).join(""),
        );
        if !schema_index.corpus_fits {
            recalled += &section(
                "Glossary",
                &terms.iter().map(|place| definitions::term(&glossary[*place])).join(""),
            );
            recalled += &section(
                "Examples",
                &examples.iter().map(|place| definitions::example(&stored[*place])).join(""),
            );
        }
        let (metrics, lines) = schema_index.metric_search.recall(&asked);
        recalled += &lines;
        recalled += &section(
            "Stored values that the question may mean",
            &value_lines(&values, &schema_index.catalog),
        );
        Recall {
            prefix: written.prefix,
            recalled,
            metrics,
            calendar: self.settings.calendar,
            profiles: written.profiles,
            notes: self.unchecked(&own, Depth::Full, &snapshot),
            tables: names(&tables),
            values: values.into_iter().map(|(value, _)| value).collect(),
            glossary: terms.iter().map(|place| glossary[*place].id.clone()).collect(),
            examples: examples.iter().map(|place| stored[*place].id.clone()).collect(),
        }
    }

    /// The definitions of tables that the model asked for by name.
    pub async fn describe<'a>(&self, scope: impl Into<Scope<'a>>, names: &[String]) -> String {
        let (scope, deadline) = (scope.into(), Instant::now() + self.settings.wait());
        let corpus = self.corpus().await;
        let schema_index = self.schema_index(scope, &corpus).await;
        let mut text = String::new();
        let mut tables = Vec::new();
        for name in names.iter().take(self.settings.tables) {
            match schema_index
                .catalog
                .table(name.trim())
                .or_else(|| schema_index.catalog.table(&name.replace(['"', '`'], "")))
            {
                Some(table) => tables.push(table),
                None => {
                    let nearest = definitions::nearest(name, &schema_index.catalog).join(", ");
                    text +=
                        &format!("There is no table {}. The nearest are: {nearest}\n", text::squeeze(name));
                }
            }
        }
        let wanted: Vec<String> = tables.iter().map(|table| table.sql_name.clone()).collect();
        let wanted = Wanted { reader: scope.whole, corpus: &corpus, tables: &wanted, depth: Depth::Full };
        let snapshot = self.profiler.ensure(wanted, deadline, &Progress::default()).await;
        text + &described(&schema_index, &tables, &schema_index.written(scope, &snapshot.profiles).profiles)
    }
}

fn described(schema_index: &SchemaIndex, tables: &[&TableDef], profiles: &Profiles) -> String {
    let definitions =
        tables.iter().map(|table| &schema_index.definitions[schema_index.places[&table.sql_name]]).join("");
    section("Tables", &definitions) + &schema_index.digest(tables, profiles)
}

fn value_lines(values: &[(StoredValue, Fit)], catalog: &Catalog) -> String {
    let columns = values.iter().map(|(value, _)| (&value.table, &value.column)).unique();
    let line = |(table, column): (&String, &String)| {
        let own = values.iter().filter(|(value, _)| value.table == *table && value.column == *column);
        let literals = own.map(|(value, _)| catalog.dialect.literal(&one_line(&value.value)));
        Some(format!("{table}.{}: {}\n", typed(catalog.table(table)?, column), { literals }.join(", ")))
    };
    columns.filter_map(line).collect()
}
