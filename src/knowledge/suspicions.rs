//! The suspicions about the data that nobody has settled: what `tally learn` would draft as facts.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::corpus::TableNote;
use super::corpus::facts::{FactNote, Status};
use super::learn::facts::draft;
use super::{Entry, Knowledge, Scope, lesson, text};
use crate::database::Reader;
use crate::domain::{Fact, TableDef};

const ID_LENGTH: usize = 8;

/// A fact about one table that is kept in the state. It is unconfirmed until a curator has settled it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspicion {
    pub id: String,
    pub table: String,
    pub(super) fact: FactNote,
}

impl Knowledge {
    /// From the stored profiles and `tables.yaml`, as far as `reader` may see. No row is read.
    pub async fn suspicions(&self, reader: &Reader) -> Vec<Suspicion> {
        let (scope, corpus) = (Scope::from(reader), self.corpus().await);
        let catalog = scope.whole.catalog();
        let profiles = scope.profiles(&self.profiler.known(catalog, &corpus).await.profiles, &corpus);
        let written =
            corpus.standing_facts().filter_map(|(name, fact)| Some((&catalog.table(name)?.sql_name, fact)));
        let written = written.into_group_map();
        let mut found = Vec::new();
        for table in catalog.tables() {
            let name = &table.sql_name;
            let facts = written.get(name).into_iter().flatten().map(|fact| (*fact).clone()).collect_vec();
            let read = |note: &FactNote| note.facts(table, catalog).unwrap_or_default();
            let subjects = |note: &FactNote| read(note).iter().map(|fact| fact.subject(name)).collect_vec();
            let is_open = |note: &FactNote| note.status == Status::Unconfirmed;
            let settled = facts.iter().filter(|note| !is_open(note)).flat_map(subjects).collect_vec();
            let is_shown =
                |fact: &Fact| fact.columns(name).iter().all(|(table, column)| scope.shows(table, column));
            let mut drafted = TableNote { facts: facts.clone(), ..TableNote::default() };
            draft(&mut drafted, table, &profiles, catalog);
            let open = facts.into_iter().chain(drafted.facts).filter(|note| {
                let (facts, subjects) = (read(note), subjects(note));
                is_open(note) && facts.iter().all(is_shown) && subjects.iter().any(|it| !settled.contains(it))
            });
            found.extend(open.unique_by(subjects).map(|fact| self.suspicion(table, fact)));
        }
        // Nearly every table has a timestamp without a zone, and those would bury the rest.
        found.sort_by_key(|it| it.fact.time_zone.is_some());
        found
    }

    /// The id covers the whole fact, so that a curator settles exactly what they were shown.
    fn suspicion(&self, table: &TableDef, fact: FactNote) -> Suspicion {
        let claim = lesson::written(&FactNote { evidence: None, ..fact.clone() });
        let id = text::hash(&format!("{} {} {claim}", self.database, table.sql_name))[..ID_LENGTH].to_owned();
        Suspicion { id, table: table.sql_name.clone(), fact }
    }
}

impl Suspicion {
    /// The lesson that confirms or dismisses it.
    pub fn settled(self, is_true: bool) -> Entry {
        let status = if is_true { Status::Confirmed } else { Status::Dismissed };
        Entry::Fact(Box::new(Self { fact: FactNote { status, evidence: None, ..self.fact }, ..self }))
    }

    pub fn evidence(&self) -> Option<&str> {
        self.fact.evidence.as_deref()
    }

    /// What it says of the data, as a sentence.
    pub fn claim(&self) -> String {
        let Self { table, fact, .. } = self;
        let columns = fact.column.0.iter().map(|column| format!("{table}.{column}")).join(", ");
        let (mut parts, key) = (Vec::new(), fact.one_row_per.0.join(" and "));
        if !fact.missing.0.is_empty() {
            parts.push(format!("In {columns}, {} stands for no value.", fact.missing.0.join(" or ")));
        }
        parts.extend(fact.unit.iter().map(|unit| format!("{columns} is in {unit}.")));
        parts.extend(fact.unit_column.iter().map(|by| format!("{columns} is in the unit that {by} names.")));
        parts.extend(fact.time_zone.iter().map(|zone| format!("{columns} is in the time zone {zone}.")));
        parts.extend(fact.exclude.iter().map(|test| format!("Rows of {table} do not count where {test}.")));
        parts.extend(fact.snapshot.iter().map(|day| format!("{table} restates its figures for each {day}.")));
        parts.extend((!key.is_empty()).then(|| match &fact.latest {
            Some(latest) => {
                format!("Rows of {table} with one {key} are versions, and the latest {latest} counts.")
            }
            None => format!("Rows of {table} with one {key} are copies."),
        }));
        // A person may have written keys that Tally never drafts, and nothing is approved unseen.
        let has_more = fact.cascade || fact.divide_by.is_some() || !fact.values.0.is_empty();
        if parts.is_empty() || has_more {
            return format!("{table}: {}", lesson::written(&FactNote { evidence: None, ..fact.clone() }));
        }
        parts.join(" ")
    }

    pub(super) fn wording(&self) -> String {
        match self.fact.status {
            Status::Dismissed => format!("Dismissed: {}", self.claim()),
            _ => self.claim(),
        }
    }
}
