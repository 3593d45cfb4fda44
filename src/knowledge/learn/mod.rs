//! Drafts a corpus from the data, a dbt manifest and, if there is one, a model.

mod dbt;
mod drafts;
pub(super) mod facts;
mod merge;
mod metrics;
mod notes;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use serde::Serialize;

pub use self::merge::Drafted;
use self::merge::{Folder, Unit};
use super::corpus::facts::Status;
use super::corpus::files::{self, FileKind};
use super::corpus::{Corpus, TableNote};
use super::{Knowledge, Scope};
use crate::database::Reader;
use crate::domain::profile::LinkSource;
use crate::domain::{Decision, Usage};
use crate::model::Model;

/// Metrics are drafted from this many of the latest turns.
const RECORDS_READ: i64 = 5_000;

pub struct Learning<'a> {
    pub folder: &'a Path,
    /// The database's name in the audit log.
    pub name: &'a str,
    pub dbt: Option<&'a Path>,
    pub model: Option<&'a Arc<dyn Model>>,
    /// This is called with the current stage, the number of tables done and the total.
    pub progress: &'a (dyn Fn(&'static str, usize, usize) + Sync),
}

#[derive(Debug, Default, Serialize)]
pub struct Learnt {
    pub tables: usize,
    /// The headings of the drafted notes.
    pub findings: Vec<String>,
    /// How many facts await a person.
    pub unconfirmed: usize,
    /// How many metrics await a person.
    pub draft_metrics: usize,
    pub files: Vec<Drafted>,
    /// What was not imported from dbt, each with its reason.
    pub skipped: Vec<String>,
    pub warnings: Vec<String>,
    pub usage: Usage,
}

/// The note on each table, keyed by its `sql_name`.
type TableNotes = BTreeMap<String, TableNote>;

impl Knowledge {
    pub async fn learn(&self, reader: &Reader, learning: Learning<'_>) -> Result<Learnt> {
        let (stored, catalog) = (self.corpus().await, reader.catalog());
        let mut learnt = Learnt::default();
        let written = stored.table_notes(catalog);
        let note = |name: &String| {
            let blank = || TableNote { name: name.clone(), ..TableNote::default() };
            (name.clone(), written.get(name.as_str()).copied().cloned().unwrap_or_else(blank))
        };
        let mut tables: TableNotes = catalog.tables().iter().map(|table| note(&table.sql_name)).collect();
        let mut folder = Folder::open(learning.folder)?;
        let mut corpus = stored.clone();
        let imported = learning.dbt.map(|path| dbt::import(path, catalog, &mut tables)).transpose()?;
        if imported.is_some() {
            // Imported keys join the corpus, so that they are checked against the data like any other.
            Arc::make_mut(&mut corpus).tables = tables.values().cloned().collect();
        }

        let done = AtomicUsize::new(0);
        let advance = |more: usize| {
            let before = done.fetch_add(more, Ordering::Relaxed);
            (learning.progress)("Profiling", before + more, catalog.tables().len());
        };
        advance(0);
        let scope = Scope::from(reader);
        let studied = self.profiler.profile_all(scope.whole, &corpus, &advance).await.profiles.clone();
        let profiles = scope.profiles(&studied, &corpus);
        learnt.tables = studied.tables.len();
        for (name, note) in &mut tables {
            let Some(profile) = profiles.table(name) else {
                let is_late = self.settings.profile && studied.table(name).is_none();
                let is_hidden = reader.catalog().table(name).is_some_and(|table| table.hides_all_rows());
                let why =
                    if is_hidden { "is hidden by row-level security" } else { "could not be read in time" };
                learnt.warnings.extend(is_late.then(|| format!("{name} {why}.")));
                continue;
            };
            for link in profile.links.iter().filter(|link| link.source == LinkSource::Learnt && link.holds())
            {
                note.keys.insert(
                    link.key.columns[0].clone(),
                    format!("{}.{}", link.key.table, link.key.references[0]),
                );
            }
        }

        let sections = notes::draft(catalog, &profiles);
        learnt.findings = sections.iter().map(|(heading, _)| heading.clone()).collect();
        let section = |(heading, body): &(String, String)| Unit {
            key: heading.clone(),
            text: format!("## {heading}\n{body}\n\n"),
            facts: Vec::new(),
        };
        learnt.files.push(folder.merge(FileKind::Notes, sections.iter().map(section).collect())?);

        if let Some(model) = learning.model {
            let drafting = drafts::Drafting {
                knowledge: self,
                reader,
                model,
                corpus: &corpus,
                progress: learning.progress,
            };
            let (glossary, examples) = drafting.run(&mut tables, &mut learnt).await;
            let glossary = glossary.iter().map(|term| Unit::yaml(&term.id, term));
            learnt.files.push(folder.merge(FileKind::Glossary, glossary.collect::<Result<_>>()?)?);
            let examples = examples.iter().map(|example| Unit::yaml(&example.id, example));
            learnt.files.push(folder.merge(FileKind::Examples, examples.collect::<Result<_>>()?)?);
        }
        let mut units = Vec::new();
        for (name, note) in &mut tables {
            let drafts = catalog.table(name).map(|table| facts::draft(note, table, &profiles, catalog));
            let facts = drafts.iter().flatten().map(|(subject, fact)| Unit::yaml(subject, fact));
            units.push(Unit { facts: facts.collect::<Result<_>>()?, ..Unit::yaml(&note.name, note)? });
        }
        learnt.files.push(folder.merge(FileKind::Tables, units)?);
        let is_imported = imported.is_some();
        let definitions = match imported {
            Some(imported) => {
                learnt.skipped = imported.skipped;
                imported.definitions
            }
            None => {
                metrics::draft(&self.known_queries(&stored, learning.name).await?, catalog, &stored.metrics)
            }
        };
        if is_imported || !definitions.is_empty() {
            let units = definitions.iter().map(|it| Unit::yaml(&merge::key_of_definition(it), it));
            folder.drops_undrafted = is_imported;
            learnt.files.push(folder.merge(FileKind::Metrics, units.collect::<Result<_>>()?)?);
        }
        learnt.warnings.append(&mut folder.warnings);
        let written = files::read(learning.folder)?;
        learnt.draft_metrics = written.metrics.iter().filter(|it| it.draft).count();
        let written = written.tables.into_iter().flat_map(|note| note.facts);
        learnt.unconfirmed = written.filter(|fact| fact.status == Status::Unconfirmed).count();
        if let Err(error) = self.embed(reader).await {
            learnt.warnings.push(format!("Nothing was embedded: {error:#}"));
        }
        Ok(learnt)
    }

    /// The verified queries, and those that were lately run for anyone, each with whether it is verified.
    async fn known_queries(&self, corpus: &Corpus, name: &str) -> Result<Vec<(String, bool)>> {
        let verified = corpus.examples.iter().filter(|it| it.verified).map(|it| (it.sql.clone(), true));
        let records = self.store.latest_records(RECORDS_READ).await?.into_iter();
        let answered =
            records.filter(|it| it.decision == Decision::Answered && it.database.as_deref() == Some(name));
        Ok(verified.chain(answered.filter_map(|mut it| Some((it.queries.pop()?.sql, false)))).collect())
    }
}
