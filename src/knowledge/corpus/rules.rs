//! The entries of `rules.yaml`: what holds for every question, in words and as facts for the checks.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::facts::{FactNote, Status};
use super::{Corpus, Term, or_empty};

pub const TAG_LENGTH: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    #[serde(deserialize_with = "or_empty")]
    pub rule: String,
    /// The tables that it bears on, beside those of its facts. With none at all, it bears on every query.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub tables: Vec<String>,
    /// What the checks enforce of it, by table.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "BTreeMap::is_empty")]
    pub facts: BTreeMap<String, Vec<FactNote>>,
    /// The ids of the rules and terms that are out of force for as long as this rule exists.
    #[serde(default, deserialize_with = "or_empty", skip_serializing_if = "Vec::is_empty")]
    pub replaces: Vec<String>,
}

impl Rule {
    pub fn tag(&self) -> String {
        tag(&self.id, &self.rule)
    }

    pub fn all_tables(&self) -> impl Iterator<Item = &String> {
        self.tables.iter().chain(self.facts.keys()).unique()
    }

    pub fn all_facts(&self) -> impl Iterator<Item = (&String, &FactNote)> {
        self.facts.iter().flat_map(|(table, facts)| facts.iter().map(move |fact| (table, fact)))
    }
}

impl Term {
    pub fn tag(&self) -> String {
        tag(&self.id, &self.definition)
    }
}

/// A short name by which the model cites a rule. It has no digit, as a note may hold no figure.
fn tag(id: &str, wording: &str) -> String {
    let hash = Sha256::digest(format!("{id} {wording}"));
    hash[..TAG_LENGTH].iter().map(|byte| char::from(b'a' + byte % 26)).collect()
}

impl Corpus {
    /// Drops what a rule or a term replaces, and gathers the facts of the rules that remain.
    pub fn settle_rules(&mut self) {
        let by_terms = self.glossary.iter().flat_map(|term| &term.replaces);
        let replaced: HashSet<String> =
            self.rules.iter().flat_map(|rule| &rule.replaces).chain(by_terms).cloned().collect();
        self.rules.retain(|rule| !replaced.contains(&rule.id));
        self.glossary.retain(|term| !replaced.contains(&term.id));
        let facts = self.rules.iter().flat_map(Rule::all_facts);
        self.rule_facts = facts.map(|(table, fact)| (table.clone(), fact.clone())).collect();
    }

    /// Adds the suspicions that a curator settled. A rule that contradicts one wins.
    pub fn add_settled(&mut self, mut facts: Vec<(String, FactNote)>) {
        facts.retain(|(table, fact)| {
            !self.rule_facts.iter().any(|it| contradict((table, fact), (&it.0, &it.1)))
        });
        self.rule_facts.append(&mut facts);
    }

    /// The facts of `tables.yaml`, each with its table.
    pub fn table_facts(&self) -> impl Iterator<Item = (&String, &FactNote)> {
        self.tables.iter().flat_map(|note| note.facts.iter().map(|fact| (&note.name, fact)))
    }

    /// The facts that count. Where a rule and `tables.yaml` disagree, the rule wins.
    pub fn standing_facts(&self) -> impl Iterator<Item = (&String, &FactNote)> {
        let of_rules = || self.rule_facts.iter().map(|(table, fact)| (table, fact));
        self.table_facts()
            .filter(move |own| !of_rules().any(|other| contradict(*own, other)))
            .chain(of_rules())
    }

    /// A sentence for each pair of rules whose facts cannot both be true.
    pub fn conflicts(&self) -> impl Iterator<Item = String> {
        let with_facts = self.rules.iter().filter(|rule| !rule.facts.is_empty());
        let pairs = with_facts.array_combinations().filter(|[one, other]| disagree(one, other));
        pairs.map(|[one, other]| {
            format!("the rules `{}` and `{}` contradict each other. Remove one", one.id, other.id)
        })
    }
}

pub fn disagree(one: &Rule, other: &Rule) -> bool {
    one.all_facts().any(|own| other.all_facts().any(|theirs| contradict(own, theirs)))
}

/// Whether two confirmed facts give different answers to one question about a table.
pub fn contradict((table, one): (&String, &FactNote), (other_table, other): (&String, &FactNote)) -> bool {
    let differ = |one: &Option<String>, other: &Option<String>| {
        one.as_ref().zip(other.as_ref()).is_some_and(|(one, other)| !one.eq_ignore_ascii_case(other))
    };
    let shares_column =
        one.column.0.iter().any(|name| other.column.0.iter().any(|it| it.eq_ignore_ascii_case(name)));
    let of_column = differ(&one.unit, &other.unit)
        || differ(&one.time_zone, &other.time_zone)
        || differ(&one.unit_column, &other.unit_column);
    let of_versions = one.one_row_per == other.one_row_per && differ(&one.latest, &other.latest);
    table.eq_ignore_ascii_case(other_table)
        && [one, other].iter().all(|fact| fact.status == Status::Confirmed)
        && (shares_column && of_column || of_versions)
}
