//! What people teach Tally as they use it. Callers decide who may.

use anyhow::{Result, ensure};
use chrono::NaiveDate;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::corpus::{Example, Term, matching};
use super::{Knowledge, text};
use crate::domain::{ChartChoice, Query};
use crate::store::Store;
use crate::store::knowledge::{Rating, StoredLesson};

const MAX_TERM_LENGTH: usize = 100;
const MAX_DEFINITION_LENGTH: usize = 2_000;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Lesson {
    pub id: String,
    pub by: String,
    #[serde(flatten)]
    pub entry: Entry,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Example(Example),
    Term(Term),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Export {
    /// Approved answers, for examples.yaml.
    Examples,
    /// Taught definitions, for glossary.yaml.
    Glossary,
    /// Evaluation cases, from the turns that got a 👎.
    Cases,
}

pub(super) async fn load(store: &Store, database: &str) -> Result<Vec<Lesson>> {
    let read = |stored: StoredLesson| {
        Ok(Lesson { entry: serde_json::from_str(&stored.entry)?, id: stored.id, by: stored.by })
    };
    store.lessons(database).await?.into_iter().map(read).collect()
}

/// The id is the same for all matching wordings, so that a second lesson replaces the first.
fn lesson_id(kind: &str, wording: &str) -> String {
    let key = matching::key(wording);
    format!("{}_{}", text::slug(&key), &text::hash(&format!("{kind} {key}"))[..6])
}

impl Knowledge {
    /// Makes `query` the verified answer to its title, and to no other wording. Returns its id.
    pub async fn approve(&self, query: &Query, by: &str, today: NaiveDate) -> Result<String> {
        ensure!(!query.sql.trim().is_empty(), "That answer ran no query, so there is nothing to approve.");
        ensure!(!matching::key(&query.title).is_empty(), "That answer has no question to store it under.");
        ensure!(!query.is_personal, crate::say!("asker-not-verifiable"));
        // A date that the question does not state came from the calendar, in whatever language.
        let is_dated = matching::hard_codes_period(&query.title, &query.sql)
            || matching::adds_a_date(&query.title, &query.sql);
        let example = Example {
            id: lesson_id("example", &query.title),
            question: query.title.clone(),
            aliases: Vec::new(),
            sql: query.sql.clone(),
            verified: true,
            chart: match &query.chart {
                ChartChoice::Auto => None,
                ChartChoice::None => Some(json!("none")),
                ChartChoice::Spec(spec) => Some(spec.clone()),
            },
            headline: query.template.clone(),
            note: query.assumption.clone(),
            accepted: query.accepted.clone(),
            as_of: is_dated.then_some(today),
        };
        self.keep(example.id.clone(), &Entry::Example(example), by).await
    }

    /// Adds a term to the glossary, or redefines it. Returns its id.
    pub async fn teach(&self, term: &str, definition: &str, by: &str) -> Result<String> {
        let (term, definition) = (term.trim().to_owned(), definition.trim().to_owned());
        ensure!(!term.is_empty() && !definition.is_empty(), "Give both a term and its definition.");
        ensure!(
            term.chars().count() <= MAX_TERM_LENGTH && definition.chars().count() <= MAX_DEFINITION_LENGTH,
            "A term can have {MAX_TERM_LENGTH} characters, and a definition {MAX_DEFINITION_LENGTH}."
        );
        let term = Term { id: lesson_id("term", &term), term, aliases: Vec::new(), definition };
        self.keep(term.id.clone(), &Entry::Term(term), by).await
    }

    async fn keep(&self, id: String, entry: &Entry, by: &str) -> Result<String> {
        let lesson = StoredLesson { id, entry: serde_json::to_string(entry)?, by: by.to_owned() };
        self.store.save_lesson(&self.database, &lesson).await?;
        self.library.lessons_changed().await;
        Ok(lesson.id)
    }

    /// Ratings change nothing that Tally believes, so anyone may give one.
    pub async fn rate(&self, rating: &Rating) -> Result<()> {
        self.store.save_rating(&self.database, rating).await
    }

    pub async fn lessons(&self) -> Result<Vec<Lesson>> {
        load(&self.store, &self.database).await
    }

    pub async fn ratings(&self) -> Result<Vec<Rating>> {
        self.store.ratings(&self.database).await
    }

    /// Removes a lesson, or a turn's ratings. False if nothing has that id.
    pub async fn forget(&self, id: &str) -> Result<bool> {
        let removed = self.store.forget(&self.database, id).await?;
        self.library.lessons_changed().await;
        Ok(removed)
    }

    /// The entries of a corpus file or an evaluation file.
    pub async fn export(&self, what: Export) -> Result<Vec<serde_json::Value>> {
        let lessons = self.lessons().await?;
        if what != Export::Cases {
            let wanted = lessons.iter().filter_map(|lesson| match (&lesson.entry, what) {
                (Entry::Example(example), Export::Examples) => Some(json!(example)),
                (Entry::Term(term), Export::Glossary) => Some(json!(term)),
                _ => None,
            });
            return Ok(wanted.collect());
        }
        let mut cases = Vec::new();
        let disliked = self.ratings().await?.into_iter().filter(|rating| !rating.good);
        for rating in disliked.unique_by(|rating| rating.turn.clone()) {
            let mut case = json!({"id": rating.turn, "question": rating.question});
            // Disliked SQL cannot be the gold query, but a verified answer that differs from it can.
            match self.verified(&rating.question, rating.on).await.filter(|right| right.sql != rating.sql) {
                Some(right) => case["gold_sql"] = json!(right.sql),
                None => case["expect"] = json!({"status": "answered"}),
            }
            cases.push(case);
        }
        Ok(cases)
    }
}
