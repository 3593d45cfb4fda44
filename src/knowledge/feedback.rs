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

/// A stored lesson has this key beside its entry, unless it is from format 1 or 2.
const FORMAT_KEY: &str = "format";

pub(super) async fn load(store: &Store, database: &str) -> Result<Vec<Lesson>> {
    let read = |stored: StoredLesson| {
        let mut fields: serde_json::Map<_, _> = serde_json::from_str(&stored.entry)?;
        let is_old = fields.remove(FORMAT_KEY).is_none();
        let mut entry = serde_json::from_value(fields.into())?;
        if let Entry::Term(term) = &mut entry {
            term.predates_rules = is_old;
        }
        Ok(Lesson { entry, id: stored.id, by: stored.by })
    };
    store.lessons(database).await?.into_iter().map(read).collect()
}

impl Knowledge {
    /// Makes `query` the verified answer to its title, and to no other wording. Returns its id.
    pub async fn approve(&self, query: &Query, by: &str, today: NaiveDate) -> Result<String> {
        ensure!(!query.sql.trim().is_empty(), say!("feedback-no-query"));
        ensure!(!matching::key(&query.title).is_empty(), say!("feedback-no-question"));
        // Stored SQL would keep its figure after the definition changed.
        ensure!(query.change.is_none(), say!("why-not-verifiable"));
        ensure!(query.metric.is_none(), say!("metrics-not-verifiable"));
        ensure!(query.outlook.is_none(), say!("forecast-not-verifiable"));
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

    /// Puts a lesson in force. Returns its id.
    pub async fn keep(&self, entry: &Entry, by: &str) -> Result<String> {
        for lesson in self.lessons_to_save(entry, by).await? {
            self.store.save_lesson(&self.database, &lesson).await?;
        }
        self.library.lessons_changed().await;
        Ok(entry.id().to_owned())
    }

    /// The lesson, and each one that had replaced it and now no longer does.
    pub(super) async fn lessons_to_save(&self, entry: &Entry, by: &str) -> Result<Vec<StoredLesson>> {
        let (lessons, corpus) = (self.lessons().await?, self.corpus().await);
        let (mut own, mut replaces) = (entry.clone(), entry.replaces().to_vec());
        // What it replaced is out of sight, so a repeat cannot name that again.
        let written = corpus.rules.iter().filter(|rule| rule.id == entry.id());
        replaces.extend(written.flat_map(|rule| rule.replaces.clone()));
        for Lesson { id, entry: old, .. } in &lessons {
            let is_same = id == entry.id();
            replaces.extend(old.replaces().iter().filter(|_| is_same).cloned());
            match (entry, old) {
                // Words alone change no metric, be it written or taught.
                (Entry::Term(term), Entry::Metric(old))
                    if is_same && corpus.metrics.contains(&old.definition) =>
                {
                    own = Entry::Metric(TaughtMetric { term: term.clone(), ..old.clone() });
                }
                // One metric can be taught under several of its names.
                (Entry::Metric(new), Entry::Metric(old)) if new.definition.id == old.definition.id => {
                    replaces.push(id.clone());
                }
                _ => {}
            }
        }
        let freed = lessons.iter().filter(|it| it.entry.replaces().iter().any(|id| id == entry.id()));
        let freed = freed.map(|Lesson { entry: old, by, .. }| {
            (old.clone().replacing(old.replaces().iter().filter(|id| *id != entry.id())), by.as_str())
        });
        let stored = |(entry, by): (Entry, &str)| {
            let mut fields = json!(entry);
            fields[FORMAT_KEY] = 3.into();
            StoredLesson { id: entry.id().to_owned(), entry: fields.to_string(), by: by.to_owned() }
        };
        Ok(freed.chain([(own.replacing(&replaces), by)]).map(stored).collect())
    }

    /// Sentences on what a lesson would enforce, and on what it would replace or overrule. With a `scope`,
    /// they quote only what that asker may see.
    pub async fn remarks(&self, entry: &Entry, scope: Option<Scope<'_>>) -> Vec<String> {
        let whole = self.corpus().await;
        let corpus = scope.map_or_else(|| whole.clone(), |scope| scope.corpus(&whole));
        let known = corpus.rules.iter().cloned().map(Entry::Rule);
        let known = known.chain(corpus.glossary.iter().cloned().map(Entry::Term));
        let displaced = known.filter(|old| match (entry, old) {
            _ if entry.replaces().iter().any(|id| id == old.id()) => true,
            (Entry::Term(new) | Entry::Metric(TaughtMetric { term: new, .. }), Entry::Term(old)) => {
                matching::key(&new.term) == matching::key(&old.term) && new.definition != old.definition
            }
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
        let defined = match entry {
            Entry::Term(term) => Some(term.term.as_str()),
            // A term with facts is kept as a rule, in this form.
            Entry::Rule(rule) => rule.rule.split_once(':').map(|(term, _)| term),
            _ => None,
        };
        let rival = defined.and_then(|term| corpus.metrics.iter().find(|it| names_metric(term, it)));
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
