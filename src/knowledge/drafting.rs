//! What the model is told when it words a lesson, and the lesson that its reply makes.

use anyhow::{Context, Result, anyhow, ensure};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::corpus::facts::{FactNote, Status};
use super::corpus::{Corpus, Rule, rules};
use super::definitions::{self, section};
use super::{Entry, Knowledge, Scope, text};
use crate::domain::{Catalog, Progress, Query};

const MAX_KNOWN_BYTES: usize = 16_000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LessonDraft {
    pub text: String,
    /// Whether the person asked for it to be remembered.
    pub asked: bool,
    pub term: String,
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
        let mut room = MAX_KNOWN_BYTES;
        let known = known.map(|(tag, wording)| format!("#{tag} {}\n", text::squeeze(&wording)));
        let known = known.take_while(|line| room.checked_sub(line.len()).map(|left| room = left).is_some());
        section("Tables", &format!("{}\n{tables}", definitions::LEGEND))
            + &section("Already known", &known.collect::<String>())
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
        if !term.is_empty() && replaces.is_empty() && draft.facts.is_empty() {
            return Entry::term(term, &draft.text);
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
        rule.replaces = replaces.into_iter().filter(|id| *id != rule.id).unique().collect();
        Ok(Entry::Rule(rule))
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
