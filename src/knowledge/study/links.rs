//! Foreign keys: names propose the undeclared ones, and the data confirms them all.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::cells::{Cells, Entry};
use super::sampling::MOST_KEYS;
use super::{Study, Subject, names};
use crate::domain::profile::{Counted, Link, LinkSource};
use crate::domain::{Catalog, ColumnDef, ColumnType, ForeignKey, TableDef, name_words};
use crate::knowledge::corpus::{Corpus, TableNote};
use crate::knowledge::text::{among, singular};

const PEOPLE: &str = "user staff employee agent person people member";
const ROLES: &str = "by owner author assignee assigned creator approver manager";
const EXACT_NAME: u8 = 4;

/// Proposes keys from names alone.
pub struct Guesser<'a, 'c> {
    catalog: &'a Catalog,
    /// Each table's words, in the singular.
    words: Vec<Vec<String>>,
    notes: HashMap<&'c str, &'c TableNote>,
}

fn single(column: &str, table: &TableDef, reference: &str) -> ForeignKey {
    ForeignKey {
        columns: vec![column.into()],
        table: table.sql_name.clone(),
        references: vec![reference.into()],
    }
}

impl<'a: 'c, 'c> Guesser<'a, 'c> {
    pub fn new(catalog: &'a Catalog, corpus: &'c Corpus) -> Self {
        let words = |table: &TableDef| name_words(&table.name).iter().map(|word| singular(word)).collect();
        Self {
            catalog,
            words: catalog.tables().iter().map(words).collect(),
            notes: corpus.table_notes(catalog),
        }
    }

    fn known(&self, table: &TableDef) -> Vec<(ForeignKey, LinkSource)> {
        let note = self.notes.get(table.sql_name.as_str());
        let written = note.map(|note| note.foreign_keys(table, self.catalog)).unwrap_or_default();
        let declared = table.foreign_keys.iter().map(|key| (key.clone(), LinkSource::Declared));
        declared.chain(written.into_iter().map(|key| (key, LinkSource::Corpus))).collect()
    }

    /// Every table that this one does, or may, refer to.
    pub fn parents(&self, table: &TableDef) -> Vec<&'a TableDef> {
        let known = self.known(table);
        let free = table
            .columns
            .iter()
            .filter(|column| !known.iter().any(|(key, _)| key.columns.contains(&column.name)));
        let guessed = free.flat_map(|column| self.guesses(table, column)).map(|(key, _)| key).collect_vec();
        known
            .iter()
            .map(|(key, _)| key)
            .chain(&guessed)
            .filter_map(|key| self.catalog.table(&key.table))
            .collect()
    }

    /// Best first, each with how well the names agree.
    fn guesses(&self, table: &TableDef, column: &ColumnDef) -> Vec<(ForeignKey, u8)> {
        let is_role = names::has(&column.name, ROLES);
        let stem = match names::identified(&column.name) {
            Some(stem) => stem,
            None if is_role || column.kind == ColumnType::Integer => name_words(&column.name),
            None => return Vec::new(),
        };
        let is_marked = is_role || names::identified(&column.name).is_some();
        let stem: Vec<String> = stem.iter().map(|word| singular(word)).collect();
        let Some(last) = stem.last() else { return Vec::new() };
        let own_words = name_words(&table.name);
        let mut found = Vec::new();
        for (parent, words) in self.catalog.tables().iter().zip(&self.words) {
            let (Some(head), false) = (words.last(), parent.is_view()) else { continue };
            let is_self = parent.sql_name == table.sql_name;
            let fit = match () {
                () if is_self => {
                    u8::from(among("parent manager supervisor", &stem[0]) || stem.len() > 1 && head == last)
                        * 2
                }
                () if words.ends_with(&stem) || words.concat() == stem.concat() => {
                    EXACT_NAME + u8::from(*words == stem)
                }
                () if !is_marked => 0,
                () if head == last => 3,
                () if names::abbreviates(last, head) || names::abbreviates(head, last) => 2,
                () if words.contains(last)
                    || words.iter().filter_map(|word| word.get(..1)).join("") == *last =>
                {
                    2
                }
                () => u8::from(is_role && among(PEOPLE, head)),
            };
            if fit == 0 {
                continue;
            }
            let kinship =
                words.iter().zip(&own_words).take_while(|(one, other)| **one == singular(other)).count();
            let same_name = parent.column(&column.name).filter(|_| !is_self).map(|same| &same.name);
            let plain = parent.columns.iter().map(|other| &other.name).filter(|name| {
                names::identified(name)
                    .is_some_and(|own| own.last().is_none_or(|word| names::abbreviates(word, head)))
            });
            let primary = parent.primary_key.iter().filter(|_| parent.primary_key.len() == 1);
            for reference in same_name.into_iter().chain(primary).chain(plain).unique().take(3) {
                if !is_self || *reference != column.name {
                    found.push((
                        (fit, parent.schema == table.schema, kinship),
                        single(&column.name, parent, reference),
                    ));
                }
            }
        }
        found.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
        found.into_iter().take(5).map(|((fit, ..), key)| (key, fit)).collect()
    }
}

/// How a child's values fared in a parent.
struct Check {
    link: Link,
    /// The share of its different values that were found.
    found: f64,
    parent_is_unique: bool,
}

async fn check(
    study: &Study<'_>,
    child: &Subject<'_>,
    key: &ForeignKey,
    source: LinkSource,
) -> Option<Check> {
    let ([column], [reference]) = (&key.columns[..], &key.references[..]) else { return None };
    let (cells, parent) = (child.rows.column(column)?, study.subjects.get(key.table.as_str())?);
    if source == LinkSource::Learnt && !parent.rows.column(reference)?.is_unique() {
        return None;
    }
    let matches = study.matching(parent, reference, cells.spread(MOST_KEYS).collect()).await?;
    let parents = matches.rows.column(reference)?;
    let held: HashSet<u64> = parents.entries.iter().map(|entry| entry.key).collect();
    let asked = cells.real().filter(|entry| matches.covers(entry.key));
    let (found, lost): (Vec<&Entry>, Vec<&Entry>) = asked.partition(|entry| held.contains(&entry.key));
    let rows = |entries: &[&Entry]| entries.iter().map(|entry| u64::from(entry.count)).sum::<u64>();
    let lost: Vec<&Entry> = lost.into_iter().filter(|entry| entry.number != Some(0.0)).collect();
    let both_whole = !child.profile.sampled && !parent.profile.sampled;
    Some(Check {
        found: found.len() as f64 / (found.len() + lost.len()).max(1) as f64,
        parent_is_unique: parents.is_unique(),
        link: Link {
            key: key.clone(),
            source,
            checked: rows(&found) + rows(&lost),
            orphans: rows(&lost),
            parents_used: both_whole.then(|| found.len() as f64 / parents.real().count().max(1) as f64),
        },
    })
}

fn unchecked(key: ForeignKey, source: LinkSource) -> Link {
    Link { key, source, checked: 0, orphans: 0, parents_used: None }
}

pub async fn find(study: &Study<'_>, child: &Subject<'_>, guesser: &Guesser<'_, '_>) -> Vec<Link> {
    let mut links = Vec::new();
    for (key, source) in guesser.known(child.def) {
        links.push(
            check(study, child, &key, source)
                .await
                .map_or_else(|| unchecked(key, source), |check| check.link),
        );
    }
    for cells in child.ordinary() {
        let is_known = links.iter().any(|link| link.key.columns.contains(&cells.name));
        let is_whole_numbers =
            cells.real().all(|entry| entry.number.is_none_or(|number| number.fract() == 0.0));
        if !is_known && is_whole_numbers && cells.real().next().is_some() && !cells.is_time() {
            links.extend(learn(study, child, cells, guesser).await);
        }
    }
    links
}

async fn learn(
    study: &Study<'_>,
    child: &Subject<'_>,
    cells: &Cells,
    guesser: &Guesser<'_, '_>,
) -> Option<Link> {
    let own_words = name_words(&child.def.name);
    let names_itself = names::identified(&cells.name).is_some_and(|stem| {
        stem.last().is_none_or(|last| own_words.last().is_some_and(|head| names::abbreviates(last, head)))
    });
    if names_itself && (child.is_own_key(&cells.name) || cells.is_unique()) {
        return None;
    }
    let mut best: Option<((u8, u64), Link)> = None;
    for (key, fit) in guesser.guesses(child.def, child.def.column(&cells.name)?) {
        if best.as_ref().is_some_and(|((best_fit, _), _)| *best_fit > fit) {
            break;
        }
        let parent = study.subjects.get(key.table.as_str());
        // A table's own identifier, kept in its archive or its successor, is no reference.
        if parent.is_some_and(|parent| cells.is_unique() && super::twins::look_alike(child.def, parent.def)) {
            continue;
        }
        let link = match check(study, child, &key, LinkSource::Learnt).await {
            Some(check) if check.parent_is_unique => {
                let Link { checked, orphans, .. } = check.link;
                let mostly_found = fit >= 3 && check.found >= 0.4 && orphans * 5 <= checked;
                (check.found >= if fit >= 2 { 0.8 } else { 0.95 } || mostly_found).then_some(check.link)
            }
            Some(_) => None,
            // A parent too large to search is trusted only on the strength of the very same name.
            None => parent
                .filter(|parent| parent.profile.sampled && fit >= 2 && key.references == key.columns)
                .filter(|parent| parent.rows.column(&cells.name).is_some_and(Cells::is_unique))
                .map(|_| unchecked(key, LinkSource::Learnt)),
        };
        if let Some(link) = link {
            let merit = (1_000 - 1_000 * link.orphans / link.checked.max(1))
                + (link.parents_used.unwrap_or(0.5) * 100.0) as u64;
            if best.as_ref().is_none_or(|(rank, _)| (fit, merit) > *rank) {
                best = Some(((fit, merit), link));
            }
        }
    }
    match best {
        Some((_, link)) => Some(link),
        None => by_values_alone(study, child, cells).await,
    }
}

/// Codes seldom agree by chance. Numbers often do, so they must also fill the parent's range.
async fn by_values_alone(study: &Study<'_>, child: &Subject<'_>, cells: &Cells) -> Option<Link> {
    let is_code = cells.is_code();
    if cells.real().count() < 12 || cells.is_unique() || !is_code && names::identified(&cells.name).is_none()
    {
        return None;
    }
    let mut fitting = Vec::new();
    for parent in study.subjects.values().filter(|parent| !parent.profile.sampled && !parent.def.is_view()) {
        let is_key = |other: &&Cells| if is_code { other.is_code() } else { parent.is_own_key(&other.name) };
        let is_other =
            parent.def.sql_name != child.def.sql_name && !super::twins::look_alike(child.def, parent.def);
        for other in parent.ordinary().filter(|_| is_other).filter(is_key) {
            let key = single(&cells.name, parent.def, &other.name);
            if let Some(check) = check(study, child, &key, LinkSource::Learnt).await
                && check.found >= if is_code { 0.85 } else { 1.0 }
                && (is_code || check.link.parents_used.is_some_and(|used| used >= 0.9))
            {
                fitting.push(check.link);
            }
        }
    }
    fitting.into_iter().exactly_one().ok()
}

/// A key of 0 that matches no parent stands for none.
pub fn mark_stand_ins(subject: &mut Subject<'_>, zero_less: &HashSet<String>) {
    for link in subject.profile.links.iter().filter(|link| zero_less.contains(&link.key.table)) {
        let name = &link.key.columns[0];
        let zero =
            subject.rows.column(name).and_then(|cells| cells.real().find(|entry| entry.number == Some(0.0)));
        if let (Some(zero), Some(column)) =
            (zero, subject.profile.columns.iter_mut().find(|column| column.name == *name))
        {
            column.placeholders.push(Counted { value: zero.value.clone(), count: zero.count.into() });
        }
    }
}

/// The tables whose own keys start above 0.
pub fn zero_less(study: &Study<'_>) -> HashSet<String> {
    let starts_above = |subject: &&Subject<'_>| {
        let key = subject.def.primary_key.first().and_then(|key| subject.profile.column(key));
        key.or(subject.profile.columns.first()).and_then(|key| key.range).is_some_and(|(low, _)| low > 0.0)
    };
    study.subjects.values().filter(starts_above).map(|subject| subject.def.sql_name.clone()).collect()
}
