//! Which rules a query follows, and which came after it.

use std::sync::Arc;

use itertools::Itertools;

use super::corpus::{Corpus, Rule, Term};
use super::{Entry, Knowledge, Scope, text};
use crate::domain::{Catalog, Query, has_word};
use crate::metrics::exclusions_in;
use crate::sql::resolve::{Resolved, resolve};

/// A rule or a taught term that bears on one query.
pub struct RuleUse {
    pub tag: String,
    pub wording: String,
    /// Whether the compiler applied it, or the model cited it and nothing in the SQL says otherwise.
    pub is_applied: bool,
    pub has_facts: bool,
    /// Whether the query was written or approved without it.
    pub is_newer: bool,
}

impl Knowledge {
    /// The rules and taught terms that the asker may see and that bear on `query`.
    pub async fn rules_for<'a>(&self, scope: impl Into<Scope<'a>>, query: &Query) -> Vec<RuleUse> {
        let scope = scope.into();
        let Some(corpus) = self.with_rules(scope).await else { return Vec::new() };
        let resolved = resolve(&query.sql, scope.visible).ok();
        let is_cited = |tag: &String| query.cited_rules.contains(tag);
        let is_newer = |id: &String, tag: &String| {
            query.known_rules.as_ref().is_some_and(|known| !known.contains(id) && !known.contains(tag))
        };
        let of_rule = |rule: &Rule| {
            let tag = rule.tag();
            let bears = resolved.as_ref().is_none_or(|sql| bears_on(rule, sql, scope.visible));
            let used =
                resolved.as_ref().map(|sql| columns_used(rule, sql, scope.visible)).unwrap_or_default();
            let is_applied = match &query.metric {
                Some(_) => {
                    rule.all_facts().all(|(_, fact)| fact.exclude.is_some())
                        && used
                            .iter()
                            .cartesian_product(exclusions_in(&query.sql).collect_vec())
                            .any(|(column, sql)| has_word(sql, column))
                }
                None => is_cited(&tag) && (rule.facts.is_empty() || !used.is_empty()),
            };
            let (is_newer, has_facts) = (is_newer(&rule.id, &tag), !rule.facts.is_empty());
            bears.then(|| RuleUse { tag, wording: rule.rule.clone(), is_applied, has_facts, is_newer })
        };
        let of_term = |term: &Term| {
            let tag = term.tag();
            let is_compiled =
                query.metric.as_ref().is_some_and(|it| it.definition.contains(&term.definition));
            let is_applied = is_cited(&tag) || is_compiled;
            let is_newer = !term.predates_rules && is_newer(&term.id, &tag);
            let wording = Entry::Term(term.clone()).wording();
            (is_applied || is_named_in(term, &query.title)).then_some(RuleUse {
                tag,
                wording,
                is_applied,
                has_facts: false,
                is_newer,
            })
        };
        corpus.rules.iter().filter_map(of_rule).chain(taught(&corpus).filter_map(of_term)).collect()
    }

    /// The rules and taught terms that are in force, and that the asker may see.
    pub async fn in_force<'a>(&self, scope: impl Into<Scope<'a>>) -> Vec<Entry> {
        let Some(corpus) = self.with_rules(scope.into()).await else { return Vec::new() };
        let rules = corpus.rules.iter().cloned().map(Entry::Rule);
        rules.chain(taught(&corpus).cloned().map(Entry::Term)).collect()
    }

    /// The asker's part of the corpus. `None` if there is no rule, which spares the work of finding it.
    async fn with_rules(&self, scope: Scope<'_>) -> Option<Arc<Corpus>> {
        let whole = self.corpus().await;
        if whole.rules.is_empty() && taught(&whole).next().is_none() {
            return None;
        }
        Some(self.schema_index(scope, &whole).await.corpus.clone())
    }
}

pub(super) fn taught(corpus: &Corpus) -> impl Iterator<Item = &Term> {
    corpus.glossary.iter().filter(|term| term.is_taught)
}

fn bears_on(rule: &Rule, query: &Resolved, catalog: &Catalog) -> bool {
    let read = query.tables();
    let is_read = |name: &String| {
        catalog.table(name).is_some_and(|table| read.iter().any(|it| it.sql_name == table.sql_name))
    };
    rule.all_tables().next().is_none() || rule.all_tables().any(is_read)
}

/// The columns of the rule's facts that the query uses. With none, it cannot follow the rule.
fn columns_used(rule: &Rule, query: &Resolved, catalog: &Catalog) -> Vec<String> {
    let used = query.exprs().flat_map(|expr| query.base_columns(expr));
    let used = used.map(|it| (it.table.sql_name.as_str(), it.column.name.as_str())).unique().collect_vec();
    let mut found = Vec::new();
    for (name, note) in rule.all_facts() {
        let Some(table) = catalog.table(name) else { continue };
        for fact in note.facts(table, catalog).unwrap_or_default() {
            // The keys by which a condition reaches another table are in most joins anyway.
            let (keys, marks): (Vec<_>, Vec<_>) = fact
                .columns(&table.sql_name)
                .into_iter()
                .partition(|(table, column)| is_key(catalog, table, column));
            let own = if marks.is_empty() { keys } else { marks };
            found.extend(own.into_iter().filter(|it| used.contains(it)).map(|(_, column)| column.to_owned()));
        }
    }
    found
}

fn is_key(catalog: &Catalog, table: &str, column: &str) -> bool {
    catalog.table(table).is_some_and(|table| {
        let foreign = table.foreign_keys.iter().flat_map(|key| &key.columns);
        table.primary_key.iter().chain(foreign).any(|name| name == column)
    })
}

fn is_named_in(term: &Term, question: &str) -> bool {
    term.aliases.iter().chain([&term.term]).any(|name| text::is_within(name, question))
}
