//! Rows that share an identifier: double imports and versions. Also keys that never repeat.

use std::collections::HashMap;

use futures::future::join_all;
use itertools::Itertools;

use super::cells::{Cells, Rows};
use super::sampling::{MOST_KEYS, Matches};
use super::{Study, Subject, copies, names};
use crate::domain::profile::{Repeat, RepeatKind};
use crate::domain::sensitivity::Sensitivity;
use crate::domain::{Value, name_words};
use crate::knowledge::text::{fold, singular};

/// With more rows to a value than this, a column groups rows and does not identify them.
const LARGEST_MEAN_GROUP: usize = 15;

const STATES: &str = "price status state stage rate salary pay tier plan owner level grade title";

pub fn unique_keys(subject: &Subject<'_>) -> Vec<Vec<String>> {
    if subject.profile.sampled || subject.rows.len < 2 {
        return Vec::new();
    }
    let is_full = |cells: &&Cells| cells.real_rows() == subject.rows.len;
    let measures: Vec<&str> = subject.measures().map(|cells| cells.name.as_str()).collect();
    let (unique, repeating): (Vec<&Cells>, Vec<&Cells>) = (subject.rows.columns.iter().filter(is_full))
        .filter(|cells| !measures.contains(&cells.name.as_str()))
        .partition(|cells| cells.is_unique());
    let parts = repeating.into_iter().filter(|cells| {
        subject.parent(&cells.name).is_some() || subject.profile.dated_by.as_ref() == Some(&cells.name)
    });
    let parts: Vec<&Cells> = parts.take(4).collect();
    let pairs = (parts.iter().enumerate())
        .flat_map(|(place, one)| parts[place + 1..].iter().map(move |other| (one, other)))
        .filter(|(one, other)| one.codes.iter().zip(&other.codes).all_unique())
        .map(|(one, other)| vec![one.name.clone(), other.name.clone()]);
    let keys = unique.iter().map(|cells| vec![cells.name.clone()]).chain(pairs);
    keys.filter(|key| *key != subject.def.primary_key && !subject.def.unique_keys.contains(key)).collect()
}

pub async fn find(study: &Study<'_>, subject: &Subject<'_>) -> Vec<Repeat> {
    let orders =
        |cells: &Cells| names::has(&cells.name, names::VERSION) || names::has(&cells.name, names::CHANGE);
    let is_versioned = is_history(subject) || subject.rows.columns.iter().any(orders);
    let may_identify = |cells: &&Cells| {
        let class = subject.profile.column(&cells.name).map(|column| column.sensitivity);
        let is_address = class == Some(Sensitivity::Contact) && names::has(&cells.name, "email mail");
        let is_named =
            names::identified(&cells.name).is_some() && !names::has(&cells.name, "postal zip post");
        let distinct = cells.real().count();
        !subject.is_own_key(&cells.name)
            && !subject.def.unique_keys.iter().any(|key| *key == [cells.name.as_str()])
            && !names::has(&cells.name, names::BOOKKEEPING)
            && !names::has(&cells.name, names::VERSION)
            && (subject.parent(&cells.name).is_none() || is_versioned)
            && (is_address
                || class == Some(Sensitivity::Ordinary) && (is_named || cells.is_code() || is_serial(cells)))
            && !cells.is_time()
            && distinct >= 8
            && distinct * LARGEST_MEAN_GROUP >= cells.real_rows()
    };
    let candidates = subject.rows.columns.iter().filter(may_identify);
    let candidates = candidates.sorted_by_key(|cells| std::cmp::Reverse(cells.entries.len()));
    let checks = candidates.take(if subject.profile.sampled { 2 } else { 6 }).map(|cells| async move {
        let rows = match complete_groups(study, subject, cells).await {
            Some(matches) => matches.rows,
            None => subject.rows.clone(),
        };
        by_identifier(subject, &rows, &cells.name)
    });
    let mut repeats: Vec<Repeat> = join_all(checks).await.into_iter().flatten().collect();
    // One story for a table: the other identifiers repeat because this one does.
    repeats.sort_by_key(|repeat| repeat.kind == RepeatKind::Shared);
    if repeats.first().is_some_and(|repeat| repeat.kind != RepeatKind::Shared) {
        repeats.truncate(1);
    } else if let Some(copies) = copies::find(study, subject).await {
        repeats = vec![copies];
    }
    repeats
}

/// Whether the table's name, or a flag for the current row, says that it keeps old states.
fn is_history(subject: &Subject<'_>) -> bool {
    let is_flag = |cells: &Cells| {
        names::has(&cells.name, "current latest superseded") && (2..=3).contains(&cells.entries.len())
    };
    names::has(&subject.def.name, "versions revisions") || subject.rows.columns.iter().any(is_flag)
        // A history of purchases, or of logins, holds events.
        || names::has(&subject.def.name, "history hist changes") && names::has(&subject.def.name, STATES)
}

/// Whole numbers that fill their range, as those handed out by a counter do.
fn is_serial(cells: &Cells) -> bool {
    let numbers = || cells.real().filter_map(|entry| entry.number);
    let span = numbers().minmax().into_option().map_or(f64::MAX, |(low, high)| high - low + 1.0);
    let distinct = numbers().count();
    distinct >= 50
        && distinct as f64 >= 0.95 * span
        && cells.is_whole_numbers()
        && ![names::MONEY, names::PHYSICAL, names::QUANTITY]
            .iter()
            .any(|words| names::has(&cells.name, words))
}

/// A sample seldom holds both of a pair, so the rest of each group is fetched.
pub async fn complete_groups(study: &Study<'_>, subject: &Subject<'_>, cells: &Cells) -> Option<Matches> {
    let seen_twice = cells.real().filter(|entry| entry.count > 1).take(MOST_KEYS / 12);
    study.matching(subject, &cells.name, seen_twice.chain(cells.spread(MOST_KEYS * 11 / 12)).collect()).await
}

pub fn groups(keys: impl Iterator<Item = (usize, u64)>) -> (usize, Vec<Vec<usize>>) {
    let mut first: HashMap<u64, usize> = HashMap::new();
    let mut shared: HashMap<usize, Vec<usize>> = HashMap::new();
    for (row, key) in keys {
        let leader = *first.entry(key).or_insert(row);
        if leader != row {
            shared.entry(leader).or_insert_with(|| vec![leader]).push(row);
        }
    }
    (first.len(), shared.into_values().collect())
}

/// In how many of the groups a column has more than one meaning.
pub fn varies(cells: &Cells, groups: &[Vec<usize>]) -> usize {
    let same = |one: usize, other: usize| {
        let (one, other) = (cells.at(one), cells.at(other));
        one.key == other.key
            || one.missing && other.missing
            || one.time.is_some() && one.time == other.time
            || one.number.is_some() && one.number == other.number
            || matches!((&one.value, &other.value), (Value::Text(a), Value::Text(b)) if one.number.is_none() && fold(a) == fold(b))
    };
    groups.iter().filter(|group| group[1..].iter().any(|row| !same(group[0], *row))).count()
}

fn by_identifier(subject: &Subject<'_>, rows: &Rows, column: &str) -> Option<Repeat> {
    let cells = rows.column(column)?;
    let loose = cells.entries.iter().map(|entry| (!entry.missing).then(|| entry.loose_key())).collect_vec();
    let (distinct, groups) =
        groups((0..rows.len).filter_map(|row| Some((row, loose[cells.codes[row] as usize]?))));
    if groups.is_empty() || distinct * LARGEST_MEAN_GROUP < cells.real_rows() {
        return None;
    }
    let others = rows.columns.iter().filter(|other| other.name != column);
    let (differing, agreeing): (Vec<&Cells>, Vec<&Cells>) =
        others.partition(|other| varies(other, &groups) * 25 > groups.len());
    let is_incidental = |other: &&Cells| {
        subject.is_own_key(&other.name)
            || names::has(&other.name, names::BOOKKEEPING)
            || names::has(&other.name, names::ARRIVAL)
            || other.is_unique()
                && other.mostly(|entry| entry.time.is_none())
                && names::identified(&other.name).is_some()
    };
    let changing: Vec<&Cells> = differing.iter().copied().filter(|other| !is_incidental(other)).collect();
    let orders = |other: &Cells| {
        let is_distinct = |group: &&Vec<usize>| group.iter().map(|row| other.codes[*row]).all_unique();
        !names::has(&other.name, "to until end")
            && other.mostly(|entry| entry.time.is_some() || entry.number.is_some())
            && groups.iter().filter(is_distinct).count() * 10 >= groups.len() * 8
    };
    let is_named_in_order = |other: &Cells, words: &str| names::has(&other.name, words) && orders(other);
    let is_reference = subject.parent(column).is_some();
    let facts = agreeing.iter().filter(|other| other.real().nth(5).is_some()).count();
    // The rows of one parent are more often its parts or its events than its states.
    let may_be_states = !is_reference
        || differing.iter().filter(|other| other.is_time()).count() == 1
            && (agreeing.iter().any(|other| other.is_time() && other.real().nth(5).is_some())
                || differing.iter().any(|other| names::has(&other.name, "changed")));
    // An amount that every row restates, beside a status that moves on, is one thing's history.
    let is_restated = !is_reference
        && subject.measures().any(|measure| {
            agreeing.iter().any(|other| other.name == measure.name && other.real().nth(20).is_some())
        })
        && changing.iter().any(|other| names::has(&other.name, "status state stage"));
    // `policy_no` in `policies` names the very thing that a row is, so its rows are that thing's states.
    let stem = names::identified(column).unwrap_or_else(|| name_words(column));
    let own = name_words(&subject.def.name).pop().map(|word| singular(&word)).unwrap_or_default();
    let is_own_name = !is_reference
        && facts >= 1
        && stem.last().is_some_and(|word| names::abbreviates(word, &own))
        && differing.iter().filter(|other| other.is_time()).count() == 1
        && changing
            .iter()
            .all(|other| subject.parent(&other.name).is_none() || other.real().nth(20).is_none());
    let order = (differing.iter().find(|other| is_named_in_order(other, names::VERSION)))
        .or(differing.iter().find(|other| may_be_states && is_named_in_order(other, names::CHANGE)))
        .or(differing.iter().find(|other| {
            (is_restated || is_own_name || is_history(subject)) && other.is_time() && orders(other)
        }));
    let only_restamped = changing.iter().all(|other| other.is_time())
        && (agreeing.iter().any(|other| other.is_time()) || groups.len() * 3 < distinct)
        && facts >= 2;
    let kind = match order {
        Some(order) if changing.iter().any(|other| other.name != order.name) => {
            RepeatKind::Versions { order_by: order.name.clone() }
        }
        _ if is_reference => return None,
        _ if facts < 2 && names::identified(column).is_none() && is_serial(cells) => return None,
        _ if facts >= 1 && changing.is_empty() || only_restamped => RepeatKind::Copies,
        // With nothing else in common, a shared value is a coincidence or a category.
        _ if facts == 0 && groups.len() < 5 => return None,
        _ => RepeatKind::Shared,
    };
    Some(Repeat {
        columns: vec![column.to_owned()],
        kind,
        respelt: distinct < cells.real().map(|entry| entry.key).unique().count(),
        distinct: distinct as u64,
        rows: cells.real_rows() as u64,
        differing: differing.iter().map(|other| other.name.clone()).collect(),
    })
}
