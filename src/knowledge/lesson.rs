//! One thing that was taught: an approved answer, a term, a rule, a metric or a settled suspicion.

use anyhow::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::corpus::facts::FactNote;
use super::corpus::{Example, Rule, Term, matching};
use super::{Suspicion, text};
use crate::metrics::Definition;
use crate::say;

const MAX_TERM_LENGTH: usize = 100;
const MAX_WORDING_LENGTH: usize = 2_000;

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
    Rule(Rule),
    Metric(TaughtMetric),
    Fact(Box<Suspicion>),
}

/// A term whose definition code can compile. It has the term's id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TaughtMetric {
    pub term: Term,
    pub definition: Box<Definition>,
}

/// The id is the same for all matching wordings, so that a second lesson replaces the first.
pub(super) fn lesson_id(kind: &str, wording: &str) -> String {
    let key = matching::key(wording);
    format!("{}_{}", text::slug(&key), &text::hash(&format!("{kind} {key}"))[..6])
}

impl Rule {
    /// A rule in words alone, which bears on every query.
    pub fn new(wording: &str) -> Result<Self> {
        let rule = checked(wording, MAX_WORDING_LENGTH)?;
        Ok(Self { id: lesson_id("rule", &rule), rule, ..Self::default() })
    }
}

impl Entry {
    pub fn term(term: &str, definition: &str) -> Result<Self> {
        let (term, definition) = (checked(term, MAX_TERM_LENGTH)?, checked(definition, MAX_WORDING_LENGTH)?);
        Ok(Self::Term(Term { id: lesson_id("term", &term), term, definition, ..Term::default() }))
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Metric(metric) => &metric.term.id,
            Self::Fact(settled) => &settled.id,
            Self::Example(Example { id, .. }) | Self::Term(Term { id, .. }) | Self::Rule(Rule { id, .. }) => {
                id
            }
        }
    }

    /// The ids of the rules and terms that it puts out of force.
    pub fn replaces(&self) -> &[String] {
        match self {
            Self::Example(_) | Self::Fact(_) => &[],
            Self::Term(term) | Self::Metric(TaughtMetric { term, .. }) => &term.replaces,
            Self::Rule(rule) => &rule.replaces,
        }
    }

    /// The same lesson, replacing exactly these. It never replaces itself.
    pub(super) fn replacing<'a>(mut self, ids: impl IntoIterator<Item = &'a String>) -> Self {
        let ids = ids.into_iter().filter(|id| *id != self.id()).unique().cloned().collect();
        match &mut self {
            Self::Example(_) | Self::Fact(_) => {}
            Self::Term(term) | Self::Metric(TaughtMetric { term, .. }) => term.replaces = ids,
            Self::Rule(rule) => rule.replaces = ids,
        }
        self
    }

    /// The lesson in a line, as it is quoted to people.
    pub fn wording(&self) -> String {
        match self {
            Self::Example(example) => example.question.clone(),
            Self::Term(term) | Self::Metric(TaughtMetric { term, .. }) => {
                format!("{}: {}", term.term, term.definition)
            }
            Self::Rule(rule) => rule.rule.clone(),
            Self::Fact(settled) => settled.wording(),
        }
    }

    /// A sentence with all that the lesson holds beside its wording, so that nothing is approved unseen.
    pub fn enforced(&self) -> Option<String> {
        if let Self::Metric(TaughtMetric { definition, .. }) = self {
            return Some(say!(
                "feedback-compiled",
                metric = definition.id,
                formula = definition.formula_text()
            ));
        }
        let Self::Rule(rule) = self else { return None };
        let facts = rule.all_facts().map(|(table, fact)| format!("{table}: {}", written(fact))).join("; ");
        (!facts.is_empty()).then(|| say!("feedback-enforced", facts = facts))
    }

    /// Each table of which the lesson leaves out rows, with the condition.
    pub fn exclusions(&self) -> Vec<(&String, &String)> {
        let Self::Rule(rule) = self else { return Vec::new() };
        rule.all_facts().filter_map(|(table, fact)| Some((table, fact.exclude.as_ref()?))).collect()
    }

    /// The lesson in a curator's words. The facts or SQL of the old words go with them.
    pub fn reworded(&self, wording: &str) -> Result<Self> {
        let reworded = match self {
            Self::Term(Term { term, .. }) | Self::Metric(TaughtMetric { term: Term { term, .. }, .. }) => {
                Self::term(term, wording.strip_prefix(&format!("{term}:")).unwrap_or(wording))?
            }
            Self::Rule(old) => {
                Self::Rule(Rule { tables: old.all_tables().cloned().collect(), ..Rule::new(wording)? })
            }
            Self::Example(_) | Self::Fact(_) => Self::Rule(Rule::new(wording)?),
        };
        Ok(reworded.replacing(self.replaces()))
    }
}

fn checked(wording: &str, longest: usize) -> Result<String> {
    let wording = text::squeeze(wording);
    ensure!(!matching::key(&wording).is_empty(), say!("feedback-empty"));
    ensure!(wording.chars().count() <= longest, say!("feedback-too-long", most = longest));
    Ok(wording)
}

/// A fact's keys and values, as in `column amount, unit cents`.
pub(super) fn written(fact: &FactNote) -> String {
    let fields = json!(fact);
    let fields = fields.as_object().into_iter().flatten().filter(|(key, _)| *key != "status");
    fields
        .map(|(key, value)| format!("{key} {}", value.as_str().map_or_else(|| value.to_string(), Into::into)))
        .join(", ")
}
