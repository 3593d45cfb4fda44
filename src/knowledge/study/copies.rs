//! Rows stored twice in a table where no identifier gives them away.

use std::collections::HashSet;

use itertools::Itertools;

use super::cells::{Cells, hash};
use super::repeats::{complete_groups, groups, varies};
use super::{Study, Subject, names};
use crate::domain::profile::{Repeat, RepeatKind};

const ECHO_SECONDS: i64 = 60;

/// Rows that agree in all but their key and bookkeeping, far more often than chance would have it.
pub async fn find(study: &Study<'_>, subject: &Subject<'_>) -> Option<Repeat> {
    let dated = subject.rows.column(subject.profile.dated_by.as_deref()?)?;
    let is_incidental = |name: &str| {
        names::has(name, names::BOOKKEEPING)
            || names::has(name, names::ARRIVAL)
                && !names::has(name, names::MONEY)
                && !names::has(name, names::QUANTITY)
    };
    let is_fact = |name: &str| name == dated.name || !subject.is_own_key(name) && !is_incidental(name);
    let facts: Vec<&Cells> = subject.rows.columns.iter().filter(|cells| is_fact(&cells.name)).collect();
    let is_keyed = subject.def.primary_key.len() > 1
        || facts.iter().any(|cells| !cells.is_time() && cells.is_code() && cells.is_unique());
    if facts.len() < 3 || is_keyed || subject.def.is_view() {
        return None;
    }
    let sharpest = facts.iter().max_by_key(|cells| cells.entries.len())?;
    let fetched = match sharpest.entries.len() * 4 > subject.rows.len {
        true => complete_groups(study, subject, sharpest).await,
        false => None,
    };
    let rows = fetched.map_or(subject.rows.clone(), |matches| matches.rows);
    let compared: Vec<&Cells> = rows.columns.iter().filter(|cells| is_fact(&cells.name)).collect();
    let print = |row: usize| compared.iter().fold(0, |sum: u64, cells| hash((sum, cells.codes[row])));
    let (distinct, groups) = groups((0..rows.len).map(|row| (row, print(row))));
    let agreement = |cells: &&Cells| {
        let pairs = cells.entries.iter().map(|entry| f64::from(entry.count) * f64::from(entry.count - 1));
        pairs.sum::<f64>() / (rows.len as f64).powi(2)
    };
    // Columns depend on each other, so only the three sharpest count as independent evidence.
    let by_chance = compared.iter().map(agreement).sorted_by(f64::total_cmp).take(3).product::<f64>()
        * (rows.len as f64).powi(2)
        / 2.0;
    let copies = rows.len - distinct;
    if copies < 5 || copies * 1_000 < rows.len || (copies as f64) < 20.0 * by_chance {
        return echoes(&compared, rows.column(&dated.name)?);
    }
    let names: HashSet<&str> = compared.iter().map(|cells| cells.name.as_str()).collect();
    let differing = rows
        .columns
        .iter()
        .filter(|cells| !names.contains(cells.name.as_str()) && varies(cells, &groups) > 0);
    Some(Repeat {
        columns: compared.iter().map(|cells| cells.name.clone()).collect(),
        kind: RepeatKind::Copies,
        respelt: false,
        distinct: distinct as u64,
        rows: rows.len as u64,
        differing: differing.map(|cells| cells.name.clone()).collect(),
    })
}

/// Rows that repeat another within a minute, though hardly ever within the rest of a day: retries.
fn echoes(facts: &[&Cells], dated: &Cells) -> Option<Repeat> {
    let others = facts.iter().filter(|cells| cells.name != dated.name).collect_vec();
    let print = |row: usize| others.iter().fold(0, |sum: u64, cells| hash((sum, cells.codes[row])));
    let rows = dated.codes.len();
    let moments = (0..rows).filter_map(|row| Some((print(row), dated.at(row).time?.and_utc().timestamp())));
    let same = moments.sorted_unstable().tuple_windows().filter(|(one, next): &(_, _)| one.0 == next.0);
    let waits = same.map(|(one, next)| next.1 - one.1).filter(|wait| (1..86_400).contains(wait));
    let (soon, later): (Vec<i64>, Vec<i64>) = waits.partition(|wait| *wait <= ECHO_SECONDS);
    (soon.len() >= 10.max(rows / 500) && soon.len() >= 10 * later.len()).then(|| Repeat {
        columns: others.iter().map(|cells| cells.name.clone()).collect(),
        kind: RepeatKind::Echoes,
        respelt: false,
        distinct: (rows - soon.len()) as u64,
        rows: rows as u64,
        differing: vec![dated.name.clone()],
    })
}
