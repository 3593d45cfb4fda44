//! Which rows must be left out of a sum, or subtracted, for it to reach the parent's figure.

use itertools::Itertools;

use super::cells::Cells;
use super::factors::reaches;
use super::families::Families;
use crate::domain::profile::Adjustment;

const MOST_VALUES: usize = 8;
const MOST_FAMILIES: usize = 1_500;

/// A parent's rows among the pairs, and the figure that their sum should reach.
pub type Goal<'a> = (&'a [(usize, usize)], f64);

/// The adjustment that mends most of the sums that miss, and the share that then reach their figure.
pub fn find(
    families: &Families<'_>,
    goals: &[Goal<'_>],
    term: impl Fn(usize) -> f64,
) -> Option<(Adjustment, f64)> {
    let goals = goals.iter().step_by(goals.len() / MOST_FAMILIES + 1).collect_vec();
    let adjust = |cells: &Cells| {
        let by_value = |(rows, _): &&Goal<'_>| {
            let mut sums = [0.0; MOST_VALUES];
            rows.iter().for_each(|(row, _)| sums[cells.codes[*row] as usize] += term(*row));
            sums
        };
        let sums = goals.iter().map(by_value).collect_vec();
        let reached = |weights: &[f64; MOST_VALUES]| {
            let totals = sums.iter().map(|sums| sums.iter().zip(weights).map(|(sum, by)| sum * by).sum());
            totals.zip(&goals).filter(|(total, (_, figure))| reaches(*total, *figure)).count()
        };
        let mut weights = [1.0; MOST_VALUES];
        let plain = reached(&weights);
        let mut best = plain;
        for (place, weight) in (0..cells.entries.len()).cartesian_product([0.0, -1.0]) {
            let mut tried = weights;
            tried[place] = weight;
            let now = reached(&tried);
            if now >= best + 3 {
                (weights, best) = (tried, now);
            }
        }
        let with = |wanted: f64| {
            let chosen = cells.entries.iter().zip(weights).filter(|(_, weight)| *weight == wanted);
            chosen.map(|(entry, _)| entry.value.clone()).collect()
        };
        let mends_most = best >= plain + 10 && (best - plain) * 10 >= (goals.len() - plain) * 7;
        mends_most.then(|| {
            (Adjustment { by: cells.name.clone(), left_out: with(0.0), subtracted: with(-1.0) }, best)
        })
    };
    let categories = families.child.ordinary().filter_map(|cells| families.children.column(&cells.name));
    let (adjustment, reached) = categories
        .filter(|cells| cells.is_category(MOST_VALUES))
        .filter_map(adjust)
        .max_by_key(|(_, best)| *best)?;
    Some((adjustment, reached as f64 / goals.len() as f64))
}
