//! What people teach Tally as they use it. Callers decide who may.

use anyhow::{Result, ensure};
use chrono::NaiveDate;
use itertools::Itertools;
use serde_json::json;

use super::applied_rules::taught;
use super::corpus::{Example, Rule, Term, matching, rules};
use super::drafting::names_metric;
use super::lesson::{self, TaughtMetric, lesson_id};
use super::{Entry, Knowledge, Lesson, Scope};
use crate::domain::{ChartChoice, Query};
use crate::say;
use crate::store::Store;
use crate::store::knowledge::{Rating, StoredLesson};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Export {
    /// Approved answers, for examples.yaml.
    Examples,
    /// Taught definitions, for glossary.yaml.
    Glossary,
    /// Taught rules, for rules.yaml.
    Rules,
    /// Taught metrics, for metrics.yaml.
    Metrics,
    /// Evaluation cases, from the turns that got a 👎.
    Cases,
}

pub(super) async fn load(store: &Store, database: &str) -> Result<Vec<Lesson>> {
    let read = |stored: StoredLesson| {
        Ok(Lesson { entry: serde_json::from_str(&stored.entry)?, id: stored.id, by: stored.by })
    };
    store.lessons(database).await?.into_iter().map(read).collect()
}

impl Knowledge {
    /// Makes `query` the verified answer to its title, and to no other wording. Returns its id.
    pub async fn approve(&self, query: &Query, by: &str, today: NaiveDate) -> Result<String> {
        ensure!(!query.sql.trim().is_empty(), say!("feedback-no-query"));
        ensure!(!matching::key(&query.title).is_empty(), say!("feedback-no-question"));
        // Stored SQL would keep its figure after the definition changed.
        ensure!(query.metric.is_none(), say!("metrics-not-verifiable"));
        ensure!(!query.is_personal, say!("asker-not-verifiable"));
        // A date that the question does not state came from the calendar, in whatever language.
        let is_dated = matching::hard_codes_period(&query.title, &query.sql)
            || matching::adds_a_date(&query.title, &query.sql);
        let corpus = self.corpus().await;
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
            rules: corpus
                .rules
                .iter()
                .map(|rule| rule.id.clone())
                .chain(taught(&corpus).map(Term::tag))
                .collect(),
            as_of: is_dated.then_some(today),
        };
        self.keep(&Entry::Example(example), by).await
    }

    /// Adds a term to the glossary, or redefines it. Returns its id.
    pub async fn teach(&self, term: &str, definition: &str, by: &str) -> Result<String> {
        self.keep(&Entry::term(term, definition)?, by).await
    }

    /// Puts a lesson in force. Returns its id.
    pub async fn keep(&self, entry: &Entry, by: &str) -> Result<String> {
        for lesson in self.lessons_to_save(entry, by).await? {
            self.store.save_lesson(&self.database, &lesson).await?;
        }
        self.library.lessons_changed().await;
        Ok(entry.id().to_owned())
    }

    /// The lesson, and each rule that had replaced it and now no longer does.
    pub(super) async fn lessons_to_save(&self, entry: &Entry, by: &str) -> Result<Vec<StoredLesson>> {
        let freed = self.lessons().await?.into_iter().filter_map(|lesson| {
            let Entry::Rule(mut rule) = lesson.entry else { return None };
            rule.replaces.remove(rule.replaces.iter().position(|id| id == entry.id())?);
            Some((Entry::Rule(rule), lesson.by))
        });
        let stored = |(entry, by): (Entry, String)| {
            Ok(StoredLesson { id: entry.id().to_owned(), entry: serde_json::to_string(&entry)?, by })
        };
        freed.chain([(entry.clone(), by.to_owned())]).map(stored).collect()
    }

    /// Sentences on what a lesson would enforce, and on what it would replace or overrule. With a `scope`,
    /// they quote only what that asker may see.
    pub async fn remarks(&self, entry: &Entry, scope: Option<Scope<'_>>) -> Vec<String> {
        let whole = self.corpus().await;
        let corpus = scope.map_or_else(|| whole.clone(), |scope| scope.corpus(&whole));
        let known = corpus.rules.iter().cloned().map(Entry::Rule);
        let known = known.chain(corpus.glossary.iter().cloned().map(Entry::Term));
        let displaced = known.filter(|old| match (entry, old) {
            (Entry::Term(new) | Entry::Metric(TaughtMetric { term: new, .. }), Entry::Term(old)) => {
                matching::key(&new.term) == matching::key(&old.term) && new.definition != old.definition
            }
            (Entry::Rule(new), old) => new.replaces.iter().any(|id| id == old.id()),
            _ => false,
        });
        let mut displaced = displaced.map(|old| old.wording()).collect_vec();
        if let Entry::Rule(rule) = entry {
            let is_overruled = |old: &_| rule.all_facts().any(|new| rules::contradict(new, *old));
            let overruled = corpus.table_facts().filter(is_overruled);
            displaced.extend(overruled.map(|(table, fact)| format!("{table}: {}", lesson::written(fact))));
        }
        if let Entry::Metric(TaughtMetric { definition: new, .. }) = entry {
            let old = corpus.metrics.iter().filter(|old| old.is_metric_named(&new.id) && **old != **new);
            displaced.extend(old.map(|old| format!("{} = {}", old.id, old.formula_text())));
        }
        let displaced = displaced.into_iter().map(|old| say!("feedback-replaces", lesson = old));
        let rival = match entry {
            Entry::Term(term) => corpus.metrics.iter().find(|it| names_metric(&term.term, it)),
            _ => None,
        };
        let rival = rival.map(|metric| say!("feedback-metric-stands", metric = metric.id));
        entry.enforced().into_iter().chain(displaced).chain(rival).collect()
    }

    /// The rules of `rules.yaml` and the taught ones, less those that another replaces.
    pub async fn rules(&self) -> Vec<Rule> {
        self.corpus().await.rules.clone()
    }

    /// A sentence for each pair of rules that contradict each other.
    pub async fn conflicts(&self) -> Vec<String> {
        self.corpus().await.conflicts().collect()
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
                (Entry::Metric(metric), Export::Metrics) => Some(json!(metric.definition)),
                (Entry::Rule(rule), Export::Rules) => Some(json!(rule)),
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
