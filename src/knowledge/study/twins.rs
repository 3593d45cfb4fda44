//! Tables that hold the same kind of row: archives, successors and copies.

use std::collections::HashSet;

use itertools::Itertools;

use super::cells::{Cells, Rows, hash};
use super::sampling::MOST_KEYS;
use super::{Study, Subject, names};
use crate::domain::TableDef;
use crate::domain::profile::{Dates, Twin};
use crate::knowledge::text::fold;

const MOST_TWINS: usize = 3;

/// By the names of their columns alone.
pub fn look_alike(one: &TableDef, other: &TableDef) -> bool {
    let (few, many) =
        (one.columns.len().min(other.columns.len()), one.columns.len().max(other.columns.len()));
    if one.sql_name == other.sql_name || one.is_view() || other.is_view() || many > 2 * few {
        return false;
    }
    let is_shared = |name: &String| one.primary_key != [name.as_str()] && other.column(name).is_some();
    let shared = one.columns.iter().filter(|column| is_shared(&column.name)).count();
    shared >= 3 && shared * 10 >= (few - 1) * 6
}

/// Whether two columns of a few words each hold mostly the same ones.
fn share_labels(one: &Cells, other: &Cells) -> bool {
    if one.entries.len().max(other.entries.len()) > 60 {
        return false;
    }
    let labels = |cells: &Cells| -> HashSet<String> {
        let words = cells.real().filter(|entry| entry.number.is_none() && entry.time.is_none());
        words.map(|entry| fold(&entry.value.as_text())).collect()
    };
    let (one, other) = (labels(one), labels(other));
    let shared = one.intersection(&other).count();
    shared >= 3 && shared * 2 > one.len().max(other.len())
}

/// The measures of `one` that are so much larger than their counterparts that the units must differ.
fn larger(one: &Subject<'_>, other: &Subject<'_>) -> Vec<(String, String, f64)> {
    let middle = |cells: &Cells| {
        let (count, sum) =
            cells.figures().fold((0.0, 0.0), |(count, sum), number| (count + 1.0, sum + number.abs().ln()));
        (count > 0.0).then(|| (sum / count).exp())
    };
    let compare = |mine: &Cells| {
        let words = [names::MONEY, names::PHYSICAL].into_iter().find(|words| names::has(&mine.name, words));
        let of_the_kind = |cells: &&Cells| words.is_some_and(|words| names::has(&cells.name, words));
        let theirs =
            other.measures().find(|theirs| theirs.name.eq_ignore_ascii_case(&mine.name)).or_else(|| {
                one.measures().filter(of_the_kind).exactly_one().ok()?;
                other.measures().filter(of_the_kind).exactly_one().ok()
            })?;
        let times = middle(mine)? / middle(theirs)?;
        let least = if words == Some(names::PHYSICAL) { 1.5 } else { 30.0 };
        (times >= least).then(|| (mine.name.clone(), theirs.name.clone(), times))
    };
    one.measures().filter_map(compare).collect()
}

/// The columns that play the same part in both, whatever they are called.
fn aligned<'s>(one: &'s Subject<'_>, other: &'s Subject<'_>) -> Vec<(&'s Cells, &'s Cells)> {
    let is_dating =
        |subject: &Subject<'_>, cells: &Cells| subject.profile.dated_by.as_ref() == Some(&cells.name);
    let counterpart = |mine: &'s Cells| {
        let theirs =
            || other.rows.columns.iter().filter(|theirs| !other.is_own_key(&theirs.name) || theirs.is_code());
        let plays_same_part = |theirs: &&Cells| {
            one.parent(&mine.name).is_some_and(|parent| other.parent(&theirs.name) == Some(parent))
                || is_dating(one, mine) && is_dating(other, theirs)
                || share_labels(mine, theirs)
                || mine.is_code()
                    && mine.real().next().map(|e| mine.shape(e))
                        == theirs.real().next().map(|e| theirs.shape(e))
        };
        let found = theirs().find(|theirs| theirs.name.eq_ignore_ascii_case(&mine.name));
        found.or_else(|| theirs().find(plays_same_part)).map(|theirs| (mine, theirs))
    };
    one.rows
        .columns
        .iter()
        .filter(|mine| !one.is_own_key(&mine.name) || mine.is_code())
        .filter_map(counterpart)
        .collect()
}

pub async fn find(study: &Study<'_>, one: &Subject<'_>) -> Vec<Twin> {
    let mut twins = Vec::new();
    for other in study.subjects.values() {
        let is_related = |child: &Subject<'_>, parent: &Subject<'_>| {
            child.profile.links.iter().any(|link| link.key.table == parent.def.sql_name)
        };
        let (few, many) = (
            one.def.columns.len().min(other.def.columns.len()),
            one.def.columns.len().max(other.def.columns.len()),
        );
        if twins.len() == MOST_TWINS
            || one.def.sql_name == other.def.sql_name
            || one.def.is_view()
            || other.def.is_view()
            || one.rows.len.min(other.rows.len) < 20
            || many > 2 * few
            || is_related(one, other)
            || is_related(other, one)
        {
            continue;
        }
        let is_alike = look_alike(one.def, other.def) || look_alike(other.def, one.def);
        let dates = one.profile.dates().zip(other.profile.dates());
        let hands_over = dates.is_some_and(|(mine, theirs)| {
            let (early, late) = if mine.first < theirs.first { (mine, theirs) } else { (theirs, mine) };
            let shortest = (early.last - early.first).min(late.last - late.first);
            (early.last - late.first).abs() * 3 < shortest && shortest.num_days() > 30
        });
        if !is_alike && !hands_over && (dates.is_none() || one.profile.sampled || other.profile.sampled) {
            continue;
        }
        let pairs = aligned(one, other);
        let shares_code =
            pairs.iter().any(|(mine, theirs)| identifies(one, mine) && identifies(other, theirs));
        if !is_alike && !shares_code && (!hands_over || pairs.len() < 2) {
            continue;
        }
        let (checked, also_there) = overlap(study, one, other, &pairs).await.unwrap_or_default();
        // Many tables say who and when, so those two alone must come with a seamless change-over.
        let succeeds = hands_over && (pairs.len() >= 4 || is_seamless(one, other));
        if also_there * 20 > checked || succeeds || is_alike && dates.is_some() {
            twins.push(Twin {
                table: other.def.sql_name.clone(),
                checked,
                also_there,
                larger: larger(one, other),
            });
        }
    }
    twins
}

/// Whether one table begins within days of the other's end, and is filled about as fast.
fn is_seamless(one: &Subject<'_>, other: &Subject<'_>) -> bool {
    let Some((mine, theirs)) = one.profile.dates().zip(other.profile.dates()) else { return false };
    let a_day = |subject: &Subject<'_>, dates: &Dates| {
        subject.profile.rows as f64 / ((dates.last - dates.first).num_days() + 1) as f64
    };
    let (rate, their_rate) = (a_day(one, mine), a_day(other, theirs));
    let gap = (mine.first.max(theirs.first) - mine.last.min(theirs.last)).num_days().abs();
    gap as f64 <= 5.0 + 5.0 / rate.min(their_rate) && (0.2..5.0).contains(&(rate / their_rate))
}

fn identifies(subject: &Subject<'_>, cells: &Cells) -> bool {
    cells.entries.len() * 10 >= subject.rows.len * 8
        && cells.is_code()
        && subject.parent(&cells.name).is_none()
}

/// Systems recode statuses and units, so rows are matched on as few columns as tell them apart.
async fn overlap(
    study: &Study<'_>,
    one: &Subject<'_>,
    other: &Subject<'_>,
    pairs: &[(&Cells, &Cells)],
) -> Option<(u64, u64)> {
    let prints = |rows: &Rows, columns: &[(&str, bool)], shift: i64| -> Option<Vec<u64>> {
        let mut prints = vec![0_u64; rows.len];
        for (name, by_minute) in columns {
            let cells = rows.column(name)?;
            let meanings = cells.entries.iter().map(|entry| match (entry.time, entry.number) {
                _ if entry.missing => 0,
                (Some(time), _) => {
                    ((time.and_utc().timestamp() + shift) / if *by_minute { 60 } else { 86_400 }) as u64
                }
                (_, Some(number)) => number.to_bits(),
                _ => hash(fold(&entry.value.as_text())),
            });
            let meanings = meanings.collect_vec();
            for (print, code) in prints.iter_mut().zip(&cells.codes) {
                *print = hash((*print, meanings[*code as usize]));
            }
        }
        Some(prints)
    };
    let code = pairs.iter().filter(|(mine, _)| identifies(one, mine)).take(1);
    let who_and_when = pairs.iter().filter(|(mine, _)| {
        one.parent(&mine.name).is_some() || one.profile.dated_by.as_ref() == Some(&mine.name)
    });
    let is_sharp = who_and_when.clone().count() > 1
        && who_and_when.clone().any(|(mine, theirs)| mine.has_clock() && theirs.has_clock());
    let but_codes = pairs.iter().filter(|(mine, _)| !identifies(one, mine) && mine.entries.len() > 12);
    let fallback = if is_sharp { who_and_when.collect_vec() } else { but_codes.collect_vec() };
    let mut best = None;
    for chosen in [code.collect_vec(), fallback] {
        let Some((lead, their_lead)) = chosen.iter().max_by_key(|(mine, _)| mine.entries.len()) else {
            continue;
        };
        let by_minute = |mine: &Cells, theirs: &Cells| mine.has_clock() && theirs.has_clock();
        let (mine, theirs): (Vec<_>, Vec<_>) = (chosen.iter())
            .map(|(a, b)| ((a.name.as_str(), by_minute(a, b)), (b.name.as_str(), by_minute(a, b))))
            .unzip();
        let own = prints(&one.rows, &mine, 0)?;
        if own.iter().unique().count() * 10 < own.len() * 7 {
            continue;
        }
        let Some(matches) = study.matching(other, &their_lead.name, lead.spread(MOST_KEYS).collect()).await
        else {
            continue;
        };
        let there: HashSet<u64> = prints(&matches.rows, &theirs, 0)?.into_iter().collect();
        let asked = (0..own.len()).filter(|row| matches.covers(lead.at(*row).key)).collect_vec();
        let matching = |own: &[u64]| asked.iter().filter(|row| there.contains(&own[**row])).count();
        let mut found = matching(&own);
        // As many rows as would match had they happened a week later, match by chance.
        if chosen.iter().any(|(mine, _)| mine.is_time())
            && found <= 2 + 2 * matching(&prints(&one.rows, &mine, 7 * 86_400)?)
        {
            found = 0;
        }
        best = Some((asked.len() as u64, found as u64));
        if found > 0 {
            break;
        }
    }
    best
}
