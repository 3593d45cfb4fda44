//! The part of what is known that one asker may be shown.

use std::collections::HashSet;
use std::sync::Arc;

use super::corpus::facts::Status;
use super::corpus::{Corpus, Rule, note_sections};
use super::text::identifiers;
use super::{Entry, dismissal, lesson};
use crate::database::{Reader, Restriction};
use crate::domain::profile::{
    Condition, Dependence, Link, Profiles, Ratio, Repeat, RepeatKind, Rivals, SimilarTable, Split,
    TableProfile, TestRows,
};
use crate::domain::{Catalog, Fact, Facts, ForeignKey};

/// Profiles are made once, for everyone, and then cut down to what an asker may read.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// This reader has no policy, and is used only to make profiles.
    pub whole: &'a Reader,
    pub visible: &'a Arc<Catalog>,
    /// Tables of which the asker may read only some rows. Nothing is told of their data.
    pub filtered: &'a [String],
    /// Tables and columns whose values are masked, whatever their profiles make of them.
    pub masked: &'a [(String, String)],
}

impl<'a> From<&'a Reader> for Scope<'a> {
    fn from(reader: &'a Reader) -> Self {
        match reader.restriction() {
            Some(Restriction { whole, rules, .. }) => {
                Self { whole, visible: &rules.catalog, filtered: &rules.unprofiled, masked: &rules.masked }
            }
            None => Self { whole: reader, visible: reader.catalog(), filtered: &[], masked: &[] },
        }
    }
}

impl Scope<'_> {
    pub(super) fn is_whole(&self) -> bool {
        self.filtered.is_empty()
            && self.masked.is_empty()
            && self.visible.fingerprint() == self.whole.catalog().fingerprint()
    }

    pub(super) fn key(&self) -> (u64, u64, Vec<String>) {
        let masked = self.masked.iter().map(|(table, column)| format!("{table} {column}"));
        (
            self.whole.catalog().fingerprint(),
            self.visible.fingerprint(),
            self.filtered.iter().cloned().chain(masked).collect(),
        )
    }

    fn shows_table(&self, table: &str) -> bool {
        self.visible.table(table).is_some_and(|found| found.sql_name == table)
            && !self.filtered.iter().any(|name| name == table)
    }

    pub(super) fn shows(&self, table: &str, column: &str) -> bool {
        self.shows_table(table)
            && !self.masked.iter().any(|(owner, name)| owner == table && name == column)
            && self.visible.table(table).is_some_and(|table| table.column(column).is_some())
    }

    fn shows_path(&self, from: &str, path: &[ForeignKey]) -> bool {
        let owners = [from].into_iter().chain(path.iter().map(|key| key.table.as_str()));
        owners.zip(path).all(|(owner, key)| {
            key.columns.iter().all(|column| self.shows(owner, column))
                && key.references.iter().all(|column| self.shows(&key.table, column))
        })
    }

    /// The confirmed facts that name nothing hidden or masked. They tell nothing of any row.
    pub(super) fn facts(&self, corpus: &Corpus) -> Facts {
        let is_open = |&(table, column): &(&str, &str)| {
            self.visible.table(table).is_some_and(|it| it.sql_name == table && it.column(column).is_some())
                && !self.masked.iter().any(|(owner, name)| owner == table && name == column)
        };
        let mut facts = corpus.facts(self.whole.catalog(), Status::Confirmed);
        for (table, own) in &mut facts {
            own.retain(|fact| fact.columns(table).iter().all(is_open));
        }
        facts
    }

    /// The tables with a confirmed exclusion that [`Self::facts`] leaves out, and whether it cascades.
    pub(super) fn withheld_exclusions(&self, corpus: &Corpus) -> Vec<(String, bool)> {
        let (shown, mut withheld) = (self.facts(corpus), Vec::new());
        for (table, facts) in corpus.facts(self.whole.catalog(), Status::Confirmed) {
            for fact in facts.iter().filter(|fact| !shown[&table].contains(fact)) {
                if let Fact::Exclude { cascade, .. } = fact {
                    withheld.push((table.clone(), *cascade));
                }
            }
        }
        withheld
    }

    /// The visible profiles, with the facts that `corpus` confirms and without the suspicions it dismisses.
    pub(super) fn profiles(&self, all: &Arc<Profiles>, corpus: &Corpus) -> Arc<Profiles> {
        let (facts, is_whole) = (self.facts(corpus), self.is_whole());
        let dismissed = corpus.facts(self.whole.catalog(), Status::Dismissed);
        if is_whole && facts.is_empty() && dismissed.is_empty() {
            return all.clone();
        }
        let shown = all.tables.iter().filter(|(table, _)| self.shows_table(table));
        let tables = shown.map(|(name, whole)| {
            let mut own = if is_whole { whole.clone() } else { Arc::new(self.profile(name, whole)) };
            let compared = whole.ratios.iter().map(|ratio| &ratio.parent);
            for (table, facts) in compared.chain([name]).filter_map(|table| dismissed.get_key_value(table)) {
                facts.iter().for_each(|fact| dismissal::strip(Arc::make_mut(&mut own), name, table, fact));
            }
            (name.clone(), own)
        });
        Arc::new(Profiles { tables: tables.collect(), facts })
    }

    /// Every field is named, here and in the patterns, so that a new one does not compile until
    /// someone has decided who may see it.
    fn profile(&self, table: &str, whole: &TableProfile) -> TableProfile {
        let shows = |column: &String| self.shows(table, column);
        let shows_when = |Condition { table, column, test: _ }: &Condition| self.shows(table, column);
        let link = |Link {
                        key,
                        source: _,
                        checked: _,
                        orphans: _,
                        respelt: _,
                        respelling: _,
                        strays: _,
                        parents_used: _,
                        reaches_test_rows: _,
                    }: &Link| { self.shows_path(table, std::slice::from_ref(key)) };
        let repeat = |&Repeat { ref columns, ref kind, respelt, distinct, rows, ref differing }: &Repeat| {
            let is_shown = match kind {
                RepeatKind::Versions { order_by } => shows(order_by),
                RepeatKind::Copies | RepeatKind::Echoes | RepeatKind::Shared => true,
            };
            let (columns, kind, differing) = (columns.clone(), kind.clone(), kept(differing, shows));
            (is_shown && columns.iter().all(shows)).then_some(Repeat {
                columns,
                kind,
                respelt,
                distinct,
                rows,
                differing,
            })
        };
        let ratio = |ratio: &Ratio| {
            let Ratio {
                measure,
                quantity,
                path,
                parent,
                parent_column,
                when,
                summed: _,
                factor: _,
                matching: _,
                compared: _,
                stale_after: _,
                is_mixed: _,
            } = ratio;
            let is_shown = measure.iter().chain(quantity).all(shows)
                && self.shows_path(table, path)
                && self.shows(parent, parent_column);
            is_shown.then(|| Ratio { when: when.clone().filter(shows_when), ..ratio.clone() })
        };
        TableProfile {
            rows: whole.rows,
            rows_read: whole.rows_read,
            sampled: whole.sampled,
            columns: kept(&whole.columns, |column| shows(&column.name)),
            dated_by: whole.dated_by.clone().filter(shows),
            unique_keys: kept(&whole.unique_keys, |key| key.iter().all(shows)),
            links: kept(&whole.links, link),
            repeats: whole.repeats.iter().filter_map(repeat).collect(),
            ratios: whole.ratios.iter().filter_map(ratio).collect(),
            splits: kept(&whole.splits, |Split { measure, by, kind: _, medians: _ }| {
                shows(measure) && shows(by)
            }),
            similar_tables: kept(
                &whole.similar_tables,
                |SimilarTable { table, on, checked: _, also_there: _ }| {
                    self.shows_table(table) && on.iter().all(shows)
                },
            ),
            rivals: kept(
                &whole.rivals,
                |Rivals { paths, measure, target: _, compared: _, disagreeing: _ }| {
                    measure.iter().all(shows) && paths.iter().all(|path| self.shows_path(table, &path.keys))
                },
            ),
            agreeing_paths: kept(&whole.agreeing_paths, |path| self.shows_path(table, path)),
            dependences: kept(&whole.dependences, |Dependence { column, when, what: _ }| {
                shows(column) && shows_when(when)
            }),
            test_rows: whole.test_rows.clone().filter(|TestRows { column, mark: _ }| shows(column)),
        }
    }

    /// Tells whether a text names no hidden table or column.
    fn openness(&self) -> impl Fn(&str) -> bool + use<> {
        let mut hidden: Vec<(String, Option<String>)> = Vec::new();
        for table in self.whole.catalog().tables() {
            let name = table.name.to_lowercase();
            match self.visible.table(&table.sql_name).filter(|found| found.sql_name == table.sql_name) {
                Some(shown) => {
                    let gone = table.columns.iter().filter(|column| shown.column(&column.name).is_none());
                    hidden.extend(gone.map(|column| (name.clone(), Some(column.name.to_lowercase()))));
                }
                None => hidden.push((name, None)),
            }
        }
        move |text: &str| {
            let named: HashSet<String> = identifiers(text).collect();
            !hidden.iter().any(|(table, column)| named.contains(column.as_ref().unwrap_or(table)))
        }
    }

    /// Whether a text names a table of which the asker may read only some rows.
    fn names_filtered(&self, text: &str) -> bool {
        let tables = self.filtered.iter().filter_map(|name| self.visible.table(name));
        tables.map(|table| table.name.to_lowercase()).any(|name| identifiers(text).any(|word| word == name))
    }

    /// An example's literals may come from rows that the asker cannot read.
    fn shows_example(&self, sql: &str, is_open: impl Fn(&str) -> bool) -> bool {
        is_open(sql) && !(self.names_filtered(sql) && sql.contains('\''))
    }

    /// Whether the asker may see all of a lesson: its wording, and everything that it would enforce.
    pub fn shows_lesson(&self, entry: &Entry) -> bool {
        if self.is_whole() {
            return true;
        }
        let is_open = &self.openness();
        is_open(&entry.wording())
            && match entry {
                Entry::Rule(rule) => {
                    rule.all_tables().all(|table| self.visible.table(table).is_some())
                        && self.shows_rule(rule, is_open)
                }
                Entry::Metric(metric) => is_open(&metric.definition.sql()),
                Entry::Example(example) => self.shows_example(&example.sql, is_open),
                Entry::Term(_) | Entry::Fact(_) => true,
            }
    }

    /// The corpus without the entries, and the sections of the notes, that name something hidden.
    pub(super) fn corpus(&self, whole: &Arc<Corpus>) -> Arc<Corpus> {
        if self.is_whole() {
            return whole.clone();
        }
        let is_open = &self.openness();
        let mut own = Corpus::clone(whole);
        own.glossary.retain(|term| is_open(&term.definition));
        own.rules.retain(|rule| is_open(&rule.rule) && self.shows_rule(rule, is_open));
        own.metrics.retain(|definition| is_open(&definition.sql()));
        for definition in &mut own.metrics {
            definition.description.take_if(|text| !is_open(text));
        }
        own.examples.retain(|it| self.shows_example(&it.sql, is_open));
        // Notes may quote figures from any row.
        own.notes =
            note_sections(&whole.notes).filter(|text| is_open(text) && !self.names_filtered(text)).collect();
        Arc::new(own)
    }

    /// Whether the rule bears on a table that the asker sees, and its facts there name nothing hidden.
    fn shows_rule(&self, rule: &Rule, is_open: impl Fn(&str) -> bool) -> bool {
        let is_visible = |name: &String| self.visible.table(name).is_some();
        (rule.all_tables().next().is_none() || rule.all_tables().any(is_visible))
            && rule.all_facts().all(|(table, fact)| !is_visible(table) || is_open(&lesson::written(fact)))
    }
}

fn kept<T: Clone>(all: &[T], is_shown: impl Fn(&T) -> bool) -> Vec<T> {
    all.iter().filter(|item| is_shown(item)).cloned().collect()
}
