//! What the model is told when it words a lesson, and the lesson that its reply makes.

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::corpus::facts::{FactNote, Status};
use super::corpus::{Corpus, Rule, Term, rules};
use super::definitions::{self, section};
use super::lesson::TaughtMetric;
use super::{Entry, Knowledge, Scope, text};
use crate::database::Reader;
use crate::domain::{Catalog, Progress, Query, name_words};
use crate::metrics::{Compiler, Definition, Kind, Metrics, Request};

const MAX_METRICS: usize = 20;
const MAX_KNOWN_BYTES: usize = 16_000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LessonDraft {
    pub text: String,
    /// Whether the person asked for it to be remembered.
    pub asked: bool,
    pub term: String,
    /// The keys of a `metrics.yaml` entry, if the term is one. It is a list, as a schema has no optional key.
    pub metric: Vec<MetricDraft>,
    pub tables: Vec<String>,
    pub facts: Vec<FactDraft>,
    /// The tags of the rules and terms that it contradicts.
    pub conflicts: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct FactDraft {
    pub table: String,
    pub fact: String,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MetricDraft {
    table: String,
    value: String,
    #[serde(rename = "where")]
    condition: String,
    time: String,
    unit: String,
}

impl Knowledge {
    /// The definitions that `said` needs, and what was taught before. It holds nothing of the rows, but for
    /// the stored spelling of words that are in `said`.
    pub async fn drafting_context<'a>(
        &self,
        scope: impl Into<Scope<'a>>,
        said: &str,
        earlier: &[&Query],
    ) -> String {
        let scope = scope.into();
        let recall = self.recall(scope, said, earlier, &Progress::default()).await;
        let index = self.schema_index(scope, &self.corpus().await).await;
        let places = recall.tables.iter().filter_map(|name| index.places.get(name)).sorted();
        let tables = places.map(|place| &index.definitions[*place]).join("");
        let spelt = recall.values.iter().filter(|it| text::is_within(&it.value, said));
        let values = spelt.map(|it| {
            format!(
                "{}.{}: {}\n",
                it.table,
                it.column,
                scope.visible.dialect.literal(&text::squeeze(&it.value))
            )
        });
        let Corpus { rules, glossary, .. } = &*index.corpus;
        let terms = glossary.iter().map(|term| (term.tag(), Entry::Term(term.clone()).wording()));
        let known = rules.iter().map(|rule| (rule.tag(), rule.rule.clone())).chain(terms);
        // Those with the most words in common come first, in case not all fit.
        let shared =
            |wording: &str| text::words(wording).iter().filter(|it| text::is_within(it, said)).count();
        let known = known.sorted_by_cached_key(|(_, wording)| std::cmp::Reverse(shared(wording)));
        let metrics = index.corpus.metrics.iter().filter(|it| it.kind() == Kind::Metric && !it.draft);
        let metrics =
            metrics.filter_map(Definition::told).sorted_by_cached_key(|it| std::cmp::Reverse(shared(it)));
        let mut room = MAX_KNOWN_BYTES;
        let known = known.map(|(tag, wording)| format!("#{tag} {}\n", text::squeeze(&wording)));
        let known = known.take_while(|line| room.checked_sub(line.len()).map(|left| room = left).is_some());
        section("Tables", &format!("{}\n{tables}", definitions::LEGEND))
            + &section("Already known", &known.collect::<String>())
            + &section("Metrics", &metrics.take(MAX_METRICS).collect::<String>())
            + &section("Stored spellings", &values.collect::<String>())
    }

    /// Makes the lesson. The error says which part of the draft does not fit the database.
    pub async fn lesson_from<'a>(&self, scope: impl Into<Scope<'a>>, draft: &LessonDraft) -> Result<Entry> {
        let scope = scope.into();
        let corpus = self.schema_index(scope, &self.corpus().await).await.corpus.clone();
        let is_named = |tag: String| draft.conflicts.iter().any(|it| it.trim_start_matches('#') == tag);
        let term = draft.term.trim();
        // A term replaces the one of its own name anyway.
        let terms =
            corpus.glossary.iter().filter(|it| is_named(it.tag()) && !it.term.eq_ignore_ascii_case(term));
        let rules = corpus.rules.iter().filter(|rule| is_named(rule.tag()));
        let mut replaces = rules.map(|it| it.id.clone()).chain(terms.map(|it| it.id.clone())).collect_vec();
        ensure!(draft.metric.is_empty() || !term.is_empty(), "a metric needs its term");
        // A metric's own condition says what counts for it, so it takes no facts.
        if !term.is_empty() && (draft.facts.is_empty() || !draft.metric.is_empty()) {
            return match (Entry::term(term, &draft.text)?.replacing(&replaces), draft.metric.first()) {
                (Entry::Term(term), Some(metric)) => {
                    let definition =
                        metric.read(&term, &corpus).map_err(|why| anyhow!("the metric: {why}"))?;
                    Ok(Entry::Metric(TaughtMetric { term, definition: definition.into() }))
                }
                (entry, _) => Ok(entry),
            };
        }
        let mut rule =
            Rule::new(&if term.is_empty() { draft.text.clone() } else { format!("{term}: {}", draft.text) })?;
        for fact in &draft.facts {
            let (table, note) =
                fact.read(scope.visible).with_context(|| format!("the fact `{}`", fact.fact))?;
            rule.facts.entry(table).or_default().push(note);
        }
        let tables = draft.tables.iter().filter_map(|name| scope.visible.table(name));
        rule.tables =
            tables.map(|table| table.sql_name.clone()).filter(|it| !rule.facts.contains_key(it)).collect();
        replaces.extend(corpus.rules.iter().filter(|it| rules::disagree(it, &rule)).map(|it| it.id.clone()));
        Ok(Entry::Rule(rule).replacing(&replaces))
    }

    /// Queries that must run if the lesson fits the data, each with what it tries.
    pub async fn trials(&self, reader: &Reader, entry: &Entry) -> Result<Vec<(String, String)>> {
        let Entry::Metric(TaughtMetric { definition, .. }) = entry else {
            let trial = |(table, condition)| {
                let sql = format!("SELECT 1 AS found FROM {table} WHERE {condition} LIMIT 1");
                (format!("the condition `{condition}` on {table}"), sql)
            };
            return Ok(entry.exclusions().into_iter().map(trial).collect());
        };
        let known = self.metrics(reader).await;
        let others = known.definitions().iter().filter(|it| !it.is_metric_named(&definition.id));
        let metrics = &Metrics::new(others.chain([&**definition]).cloned().collect(), Default::default());
        let (profiles, _) = &self.profiles(reader, definition.table.as_slice(), &Progress::default()).await;
        let (catalog, calendar, today) =
            (reader.catalog(), self.settings.calendar, reader.now().date_naive());
        let by_time = if definition.time.is_some() { vec!["year".into()] } else { Vec::new() };
        let request = Request { metrics: vec![definition.id.clone()], by: by_time, ..Request::default() };
        let compiled = Compiler { withheld_exclusions: &[], metrics, catalog, profiles, calendar, today }
            .compile(&request)?;
        Ok(vec![("the metric".into(), compiled.sql)])
    }
}

/// Whether `name` is the metric's id, label or alias.
pub(super) fn names_metric(name: &str, metric: &Definition) -> bool {
    let mut names = metric.wordings().chain([&metric.id]);
    metric.kind() == Kind::Metric && !metric.draft && names.any(|own| name_words(own) == name_words(name))
}

impl MetricDraft {
    /// A metric that is redefined keeps its id and names, so that those built on it follow.
    fn read(&self, term: &Term, corpus: &Corpus) -> Result<Definition, String> {
        let old = corpus.metrics.iter().find(|it| names_metric(&term.term, it));
        let given = |text: &String| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let definition = Definition {
            id: old.map_or_else(|| text::slug(&term.term), |old| old.id.clone()),
            label: old.and_then(|old| old.label.clone()).or_else(|| given(&term.term)),
            aliases: old.map(|old| old.aliases.clone()).unwrap_or_default(),
            description: given(&term.definition),
            table: given(&self.table),
            value: given(&self.value),
            condition: given(&self.condition),
            time: given(&self.time),
            unit: given(&self.unit),
            ..Definition::default()
        };
        definition.check().map(|()| definition)
    }
}

impl FactDraft {
    fn read(&self, catalog: &Catalog) -> Result<(String, FactNote)> {
        let table =
            catalog.table(&self.table).with_context(|| format!("there is no table {}", self.table))?;
        let fact = self.fact.trim();
        // SQL is not YAML, so a condition is taken as it stands.
        let note = match fact.strip_prefix("exclude:") {
            Some(condition) => FactNote { exclude: Some(condition.trim().into()), ..FactNote::default() },
            None => serde_saphyr::from_str(&format!("{{{}}}", fact.trim_matches(['{', '}'])))
                .map_err(|_| anyhow!("it is in none of the forms"))?,
        };
        ensure!(note.status == Status::Confirmed, "it may have no status");
        note.facts(table, catalog).map_err(|what| anyhow!("this cannot be read: {what}"))?;
        Ok((table.sql_name.clone(), note))
    }
}
