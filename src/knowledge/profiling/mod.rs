//! Reads tables and works out what they hold. No model is involved, and no row is kept.

mod cells;
mod columns;
mod conditions;
mod copies;
mod factors;
mod groups;
mod interpretation;
mod key_candidates;
mod links;
pub(super) mod loading;
mod mixed_units;
pub(super) mod names;
mod overlap;
mod parent_child;
mod paths;
mod quoting;
mod ratios;
mod repeats;
mod row_gathering;
mod sampled_table;
pub(super) mod sampling;
mod scattering;
mod sentinels;
mod shapes;
mod similar_tables;
pub(super) mod sizing;
mod test_rows;
mod unique_keys;
mod units;

use std::collections::BTreeMap;

use futures::{FutureExt, StreamExt, stream};
use itertools::Itertools;
use tokio::sync::SemaphorePermit;

use self::cells::Entry;
use self::loading::Measured;
use self::sampled_table::SampledTable;
pub(super) use self::sampled_table::of_rows;
use self::sampling::{Matches, Sampler};
use self::sizing::Size;
use super::corpus::Corpus;
use crate::database::QueryError;
use crate::domain::Value;
use crate::domain::profile::TableProfile;
use crate::memory::Frugal;

const MAX_HOPS: usize = 3;
/// This many tables look rows up at once, and hold what they found.
pub const LOOK_UPS_AT_ONCE: usize = 3;
const VALUES_A_COLUMN: usize = 200_000;
/// Beyond this many rows, stored values come from the sample alone.
const LISTED_UP_TO: u64 = 2_000_000;

/// The names and labels that are stored in one column.
pub struct Labels {
    pub column: String,
    pub count: usize,
    /// A JSON array, which takes a fraction of the memory of a list of strings.
    pub json: String,
}

/// One study: some tables and their neighbours, with their rows in memory.
pub struct Profiling<'a> {
    sampler: Sampler<'a>,
    subjects: BTreeMap<&'a str, SampledTable<'a>>,
    /// The tables that could not be read.
    pub failures: Vec<(&'a str, QueryError)>,
    /// These come last, so that they end after the rows are freed.
    frugal: Option<Frugal>,
    memory: Option<SemaphorePermit<'a>>,
}

impl<'a> Profiling<'a> {
    /// Samples the tables and finds their foreign keys. For those that are to be `compared`, it also samples
    /// the tables that they refer to or resemble.
    pub async fn begin(
        sampler: Sampler<'a>,
        corpus: &Corpus,
        tables: Vec<Measured<'a>>,
        compared: impl Fn(&Size) -> bool,
    ) -> Self {
        let mut profiling =
            Self { sampler, subjects: BTreeMap::new(), failures: Vec::new(), frugal: None, memory: None };
        let guesser = key_candidates::Guesser::new(sampler.reader.catalog(), corpus);
        let own = tables.iter().map(|(table, _)| &table.sql_name).collect_vec();
        profiling.load(tables, compared, &guesser).await;
        let finding = profiling
            .subjects
            .values()
            .map(|it| links::find(&profiling, it, &guesser, own.contains(&&it.def.sql_name)).boxed());
        let found: Vec<_> = stream::iter(finding.collect_vec()).buffered(LOOK_UPS_AT_ONCE).collect().await;
        let zero_less = links::zero_less(&profiling);
        for (subject, links) in profiling.subjects.values_mut().zip(found) {
            subject.profile.links = links;
            links::mark_stand_ins(subject, &zero_less);
        }
        profiling
    }

    /// Whether finishing takes more queries, so that what is known so far is worth publishing.
    pub fn needs_scans(&self) -> bool {
        self.subjects.values().any(|subject| subject.profile.sampled && !subject.def.is_view())
    }

    /// The part of a profile that the sample alone shows.
    pub fn outline(&self, table: &str) -> Option<TableProfile> {
        let subject = self.subjects.get(table)?;
        Some(TableProfile {
            splits: mixed_units::find(subject),
            dependences: conditions::dependences(subject),
            unique_keys: unique_keys::find(subject),
            ..subject.profile.clone()
        })
    }

    /// The labels in the rows that were read.
    pub fn labels(&self, table: &str) -> Vec<Labels> {
        let columns = self.subjects.get(table).into_iter().flat_map(SampledTable::label_columns);
        columns.map(|cells| Labels::new(&cells.name, cells.real().map(|entry| &entry.value))).collect()
    }

    /// Completes a profile by comparing rows with each other, and with those of other tables.
    pub async fn finish(&self, table: &str, mut profile: TableProfile) -> (TableProfile, Vec<Labels>) {
        let Some(subject) = self.subjects.get(table).filter(|subject| subject.rows.len > 0) else {
            return (profile, Vec::new());
        };
        (profile.repeats, profile.ratios, profile.similar_tables, (profile.rivals, profile.agreeing_paths)) = tokio::join!(
            repeats::find(self, subject),
            ratios::find(self, subject, &profile.splits),
            similar_tables::find(self, subject),
            paths::find(self, subject)
        );
        let mut stored = self.labels(table);
        if profile.sampled && profile.rows <= LISTED_UP_TO {
            // Where every value recurs, the sample has very likely met them all.
            let has_rare = |name: &str| {
                subject.rows.column(name).is_some_and(|cells| cells.real().any(|e| e.count == 1))
            };
            for labels in stored.iter_mut().filter(|labels| has_rare(&labels.column)).take(4) {
                if let Some(all) = self.sampler.distinct(subject.def, &labels.column, VALUES_A_COLUMN).await {
                    *labels = Labels::new(&labels.column, all.iter());
                }
            }
        }
        (profile, stored)
    }

    /// Rows of `subject` that include all those whose `column` has one of `values`.
    async fn matching(
        &self,
        subject: &SampledTable<'_>,
        column: &str,
        values: Vec<&Entry>,
    ) -> Option<Matches> {
        if !subject.profile.sampled {
            return Some(Matches { rows: subject.rows.clone(), asked: None });
        }
        // Values sent in a query end up in the database's logs.
        subject.profile.column(column).filter(|column| column.sensitivity.is_ordinary())?;
        self.sampler.matching(subject.def, column, values).await
    }
}

impl Labels {
    fn new<'v>(column: &str, values: impl Iterator<Item = &'v Value>) -> Self {
        let texts = values.filter(|value| matches!(value, Value::Text(_)) && quoting::is_showable(value));
        let texts = texts.take(VALUES_A_COLUMN).map(Value::as_text).collect_vec();
        let json = serde_json::to_string(&texts).expect("texts are plain data");
        Self { column: column.to_owned(), count: texts.len(), json }
    }
}
