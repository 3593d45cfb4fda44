//! Join paths between two tables that end at different rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use super::cells::Rows;
use super::sampling::MAX_KEYS;
use super::{MAX_HOPS, Profiling, SampledTable, names};
use crate::domain::ForeignKey;
use crate::domain::profile::{JoinPath, Rivals};

const MAX_ROUTES: usize = 120;
const MAX_RIVALS: usize = 4;

/// Chains of single-column keys that visit no table twice, shortest first.
pub fn routes(profiling: &Profiling<'_>, from: &SampledTable<'_>, hops: usize) -> Vec<Vec<ForeignKey>> {
    let mut routes: Vec<Vec<ForeignKey>> = vec![Vec::new()];
    let mut next = 0;
    while let Some(route) =
        routes.get(next).filter(|route| route.len() < hops && routes.len() < MAX_ROUTES).cloned()
    {
        let end = route.last().map_or(Some(from), |key| profiling.subjects.get(key.table.as_str()));
        for key in end.into_iter().flat_map(|end| &end.profile.links).map(|link| &link.key) {
            let is_new =
                key.table != from.def.sql_name && route.iter().all(|earlier| earlier.table != key.table);
            if is_new && key.columns.len() == 1 && key.references.len() == 1 {
                routes.push(route.iter().chain([key]).cloned().collect());
            }
        }
        next += 1;
    }
    routes.split_off(1)
}

/// The rows at the end of `path`, and for each starting row the one that it leads to.
pub async fn follow(
    profiling: &Profiling<'_>,
    mut rows: Arc<Rows>,
    path: &[ForeignKey],
) -> Option<(Arc<Rows>, Vec<Option<usize>>)> {
    let mut places: Vec<Option<usize>> = (0..rows.len).map(Some).collect();
    for key in path {
        let (cells, parent) = (rows.column(&key.columns[0])?, profiling.subjects.get(key.table.as_str())?);
        let reached = places.iter().flatten().map(|row| cells.at(*row)).filter(|entry| !entry.missing);
        let step = if cells.entries.len() <= MAX_KEYS {
            1
        } else {
            reached.clone().count().div_ceil(MAX_KEYS).max(1)
        };
        let parents =
            profiling.matching(parent, &key.references[0], reached.step_by(step).collect()).await?.rows;
        let index = parents.column(&key.references[0])?.index();
        let parent_of: Vec<Option<usize>> =
            cells.entries.iter().map(|entry| index.get(&entry.key).copied()).collect();
        for place in &mut places {
            *place = place.and_then(|row| parent_of[cells.codes[row] as usize]);
        }
        rows = parents;
    }
    Some((rows, places))
}

/// The paths that disagree, and those that agree with one of the table's own keys.
pub async fn find(profiling: &Profiling<'_>, from: &SampledTable<'_>) -> (Vec<Rivals>, Vec<Vec<ForeignKey>>) {
    // A path to a row that is not shared, such as a person's address, cannot be expected to agree.
    let ends_in_shared_row = |route: &Vec<ForeignKey>| {
        let owner =
            route.iter().rev().nth(1).map_or(Some(from), |key| profiling.subjects.get(key.table.as_str()));
        let cells = owner.zip(route.last()).and_then(|(owner, key)| owner.rows.column(&key.columns[0]));
        cells.is_some_and(|cells| cells.real().count() * 10 < cells.real_rows() * 9)
    };
    let mut by_target: BTreeMap<String, Vec<Vec<ForeignKey>>> = BTreeMap::new();
    for route in routes(profiling, from, MAX_HOPS).into_iter().filter(ends_in_shared_row) {
        by_target.entry(route[route.len() - 1].table.clone()).or_default().push(route);
    }
    let (mut found, mut agreeing) = (Vec::new(), Vec::new());
    for (target, routes) in by_target {
        // Routes that arrive from the same table are roles (from, to), or differed earlier on.
        let arrival = |route: &Vec<ForeignKey>| route.iter().rev().nth(1).map(|key| key.table.clone());
        let rivals: Vec<_> = routes.into_iter().unique_by(arrival).take(MAX_RIVALS).collect();
        // If all the paths start with one key, they are reported for the next table instead.
        if !rivals.iter().map(|route| &route[0].columns).all_equal() {
            found.extend(compare(profiling, from, target, rivals, &mut agreeing).await);
        }
    }
    (found, agreeing)
}

async fn compare(
    profiling: &Profiling<'_>,
    from: &SampledTable<'_>,
    target: String,
    routes: Vec<Vec<ForeignKey>>,
    agreeing: &mut Vec<Vec<ForeignKey>>,
) -> Option<Rivals> {
    let measure = from.measures().find(|cells| names::has(&cells.name, names::MONEY));
    let reference = routes[0].last()?.references[0].clone();
    let can_show =
        profiling.subjects.get(target.as_str())?.profile.column(&reference)?.sensitivity.is_ordinary();
    let mut ends: Vec<Vec<Option<u64>>> = Vec::new();
    let mut paths = Vec::new();
    for keys in routes {
        let Some((rows, places)) = follow(profiling, from.rows.clone(), &keys).await else { continue };
        let cells = rows.column(&reference)?;
        let mut totals: BTreeMap<usize, f64> = BTreeMap::new();
        for (row, place) in places.iter().enumerate().filter_map(|(row, place)| Some((row, (*place)?))) {
            *totals.entry(place).or_default() +=
                measure.map_or(1.0, |cells| cells.at(row).number.unwrap_or(0.0));
        }
        let largest = totals
            .into_iter()
            .filter(|(place, _)| can_show && cells.may_quote(cells.at(*place)))
            .sorted_by(|one, other| other.1.total_cmp(&one.1))
            .take(3);
        paths.push(JoinPath {
            keys,
            totals: largest.map(|(place, total)| (cells.at(place).value.clone(), total)).collect(),
        });
        ends.push(places.iter().map(|place| cells.key((*place)?)).collect());
    }
    for (path, end) in paths.iter().zip(&ends).skip(1).filter(|_| paths[0].keys.len() == 1) {
        let mut pairs = end.iter().zip(&ends[0]).filter_map(|(own, direct)| own.zip(*direct)).peekable();
        if pairs.peek().is_some() && pairs.all(|(own, direct)| own == direct) {
            agreeing.push(path.keys.clone());
        }
    }
    // Paths that hardly ever meet lead to different things, as a buyer's address and a shop's do.
    let (mut compared, mut disagreeing, mut meeting) = (0, 0, 0);
    for row in 0..from.rows.len {
        let mut reached = ends.iter().filter_map(|end| end[row]);
        if reached.clone().count() > 1 {
            compared += 1;
            meeting += u64::from(!reached.clone().all_unique());
            disagreeing += u64::from(!reached.all_equal());
        }
    }
    let measure = measure.map(|cells| cells.name.clone());
    (meeting * 50 >= compared && disagreeing >= 3 && disagreeing * 200 >= compared).then_some(Rivals {
        target,
        paths,
        compared,
        disagreeing,
        measure,
    })
}
