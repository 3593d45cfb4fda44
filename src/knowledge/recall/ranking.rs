//! Chooses the tables and corpus entries that fit a question and the turns before it.

use itertools::Itertools;

use super::embeddings;
use super::schema_index::SchemaIndex;
use super::search::{self, Index, Terms};
use super::values::{Fit, StoredValue};
use crate::domain::Query;
use crate::knowledge::text;

pub struct Asked<'a> {
    pub question: &'a str,
    /// The queries of earlier turns, oldest first.
    pub earlier: &'a [&'a Query],
}

impl Asked<'_> {
    fn terms(&self, index: &Index) -> Terms {
        let mut terms = Terms::new();
        index.add_terms(&mut terms, self.question, 1.0);
        if let Some(last) = self.earlier.last() {
            index.add_terms(&mut terms, &last.title, 0.5);
        }
        terms
    }

    pub fn choose(&self, index: &Index, likeness: &[f32], most: usize) -> Vec<usize> {
        if index.is_empty() {
            return Vec::new();
        }
        let mut scores = index.scores(&self.terms(index));
        search::normalise(&mut scores);
        scores
            .iter_mut()
            .zip(embeddings::standardise(likeness))
            .for_each(|(score, alike)| *score += 0.6 * alike.max(0.0));
        search::best(&scores, most).into_iter().filter(|place| scores[*place] >= 0.2).collect()
    }

    pub fn rank(
        &self,
        schema_index: &SchemaIndex,
        glossary: &[usize],
        examples: &[usize],
        values: &[(StoredValue, Fit)],
        likeness: &[f32],
        most: usize,
    ) -> Vec<usize> {
        let search = &schema_index.tables;
        let mut terms = self.terms(&search.index);
        let defined = glossary.iter().take(2).map(|place| &schema_index.corpus.glossary[*place].definition);
        defined.for_each(|definition| search.index.add_terms(&mut terms, definition, 0.4));
        let mut scores = search.scores(&terms);
        if !likeness.is_empty() {
            search.add_meaning(&mut scores, &embeddings::standardise(likeness));
        }
        schema_index.staging.iter().for_each(|&place| scores[place] *= 0.6);
        cited(schema_index, glossary, examples).into_iter().for_each(|place| scores[place] += 0.25);
        // The search leaves out digits, which are all that tells `events_17` from `events_18`.
        let is_numbered =
            |place: &usize| schema_index.catalog.tables()[*place].name.contains(char::is_numeric);
        named(schema_index, self.question)
            .into_iter()
            .filter(is_numbered)
            .for_each(|place| scores[place] += 1.0);
        // A value that many tables hold points at none of them.
        let holders = values.iter().unique_by(|(value, _)| &value.table).collect_vec();
        for (value, fit) in &holders {
            let sharing = holders.iter().filter(|(other, _)| other.value == value.value).count();
            scores[schema_index.places[&value.table]] +=
                if *fit == Fit::Part { 0.3 } else { 0.7 } / sharing as f32;
        }
        self.followed(schema_index).into_iter().take(most / 2).for_each(|place| scores[place] += 1.0);
        search::best(&search.widen(&scores), most)
    }

    /// A follow-up needs the tables of what it follows, though it may name none of them.
    pub fn followed(&self, schema_index: &SchemaIndex) -> Vec<usize> {
        self.earlier.iter().rev().take(2).flat_map(|query| named(schema_index, &query.sql)).unique().collect()
    }
}

/// The tables that the best example and glossary entries name.
pub fn cited(schema_index: &SchemaIndex, glossary: &[usize], examples: &[usize]) -> Vec<usize> {
    let corpus = &schema_index.corpus;
    let defined = glossary.iter().take(2).map(|place| &corpus.glossary[*place].definition);
    let texts = examples.iter().take(1).map(|place| &corpus.examples[*place].sql).chain(defined);
    texts.flat_map(|text| named(schema_index, text)).unique().collect()
}

fn named(schema_index: &SchemaIndex, text: &str) -> Vec<usize> {
    let tables =
        text::identifiers(text).flat_map(|name| schema_index.catalog.named(&name).take(3).collect_vec());
    tables.map(|table| schema_index.places[&table.sql_name]).unique().collect()
}
