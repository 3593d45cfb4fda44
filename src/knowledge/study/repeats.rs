//! Rows that share an identifier: double imports and versions.

use futures::future::join_all;
use itertools::Itertools;

use super::cells::{Cells, Rows};
use super::groups::{complete_groups, groups, varies};
use super::sharing::{Sharing, is_history, is_serial};
use super::{Study, Subject, copies, names};
use crate::domain::profile::{Repeat, RepeatKind};
use crate::domain::sensitivity::Sensitivity;

/// With more rows to a value than this, a column groups rows and does not identify them.
const LARGEST_MEAN_GROUP: usize = 15;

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
    repeats.sort_by_key(|repeat| match repeat.kind {
        RepeatKind::Copies | RepeatKind::Versions { .. } | RepeatKind::Echoes => 0,
        RepeatKind::MaybeCopies => 1,
        RepeatKind::MaybeVersions { .. } => 2,
        RepeatKind::Shared => 3,
    });
    let first = repeats.first().map_or(RepeatKind::Shared, |repeat| repeat.kind.clone());
    if matches!(first, RepeatKind::Shared | RepeatKind::MaybeVersions { .. })
        && let Some(copies) = copies::find(study, subject).await
    {
        return vec![copies];
    }
    if first != RepeatKind::Shared {
        repeats.truncate(1);
    }
    repeats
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
    let (differing, agreeing) = others.partition(|other| varies(other, &groups) * 25 > groups.len());
    let sharing = Sharing { subject, identifier: cells, distinct, groups, differing, agreeing };
    Some(Repeat {
        columns: vec![column.to_owned()],
        kind: sharing.kind()?,
        respelt: distinct < cells.real().map(|entry| entry.key).unique().count(),
        distinct: distinct as u64,
        rows: cells.real_rows() as u64,
        differing: sharing.differing.iter().map(|other| other.name.clone()).collect(),
    })
}
