//! Tests each segment against ordinary variation, which the earlier periods measure.
//!
//! Real segments move more than chance would have it: rows come in clusters, and shares drift. A few periods
//! tell little about one segment, so its own record is blended with a fit to all the others.

use distrs::Normal;
use itertools::Itertools;

use super::cell::Cell;
use super::contrast::{Contrast, Sides, Signal};

/// A period is also set against this many before it, which are steadier than one.
const LONG_SPAN: usize = 3;
/// The longer comparison may strengthen the asked one only so far.
const MAX_GAIN: f64 = 1.4;
/// The fit counts for as many periods of a segment's own.
const FIT_WEIGHT: f64 = 14.0;
/// Successive changes share a period, so each tells less than one.
const CHANGE_WEIGHT: f64 = 0.7;
const MIN_CHANGES: usize = 3;
/// The drift that is assumed with too little history to measure it.
const USUAL_DRIFT: f64 = 0.07;
/// Where the same rows recur in each period, as subscriptions do, figures move far less than by chance.
const STEADY: std::ops::Range<f64> = 0.01..0.5;

/// A segment's cells, and the group of segments that it is split from.
pub struct Subject<'a> {
    pub cells: &'a [Cell],
    pub whole: &'a [Cell],
    pub group: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    /// The move, in standard deviations of segments like it. This ranks the segments.
    pub score: f64,
    /// The chance of so large a move, given the segment's own record too.
    pub chance: f64,
}

struct Record {
    now: Contrast,
    /// The mean square of its earlier scores, and their number.
    dispersion: f64,
    changes: usize,
    group: usize,
}

/// One verdict for each subject, where it has enough rows for one.
pub fn judge(subjects: &[Subject], signal: Signal) -> Vec<Option<Verdict>> {
    let stronger = |(asked, longer): (Option<Verdict>, Option<Verdict>)| {
        let asked = asked?;
        let gain = longer.map_or(0.0, |longer| longer.score / asked.score);
        Some(match longer {
            Some(longer) if gain > MAX_GAIN => {
                let score = asked.score * MAX_GAIN;
                Verdict { score, chance: longer.chance.max(chance(score, FIT_WEIGHT)).min(asked.chance) }
            }
            Some(longer) if gain > 1.0 => Verdict { chance: longer.chance.min(asked.chance), ..longer },
            _ => asked,
        })
    };
    over(subjects, signal, 1).into_iter().zip(over(subjects, signal, LONG_SPAN)).map(stronger).collect()
}

fn over(subjects: &[Subject], signal: Signal, span: usize) -> Vec<Option<Verdict>> {
    let record = |&Subject { cells, whole, group }: &Subject| {
        let contrast = |at| Sides::of(cells, whole, at, span)?.contrast(signal);
        let earlier = (1..cells.len()).filter_map(contrast).map(|it| it.score().powi(2)).collect_vec();
        let changes = if earlier.len() < MIN_CHANGES { 0 } else { earlier.len() };
        let dispersion = earlier.iter().sum::<f64>() / earlier.len().max(1) as f64;
        Some(Record { now: contrast(0)?, dispersion, changes, group })
    };
    let records = subjects.iter().map(record).collect_vec();
    let known = records.iter().flatten().filter(|record| record.changes > 0).collect_vec();
    if known.is_empty() && span > 1 {
        return vec![None; subjects.len()];
    }
    let clustering = clustering(&known);
    let groups = known.iter().copied().into_group_map_by(|record| record.group);
    let drifts: std::collections::HashMap<usize, (f64, f64)> =
        groups.iter().map(|(group, own)| (*group, (drift(own, clustering), own.len() as f64))).collect();
    let overall = median(drifts.values().map(|it| it.0)).unwrap_or(USUAL_DRIFT.powi(2));
    let verdict = |record: &Record| {
        let (own, size) = drifts.get(&record.group).copied().unwrap_or_default();
        let fitted = clustering + (own * size + overall * 2.0) / (size + 2.0) * record.exposure();
        let weight = record.changes as f64 * CHANGE_WEIGHT;
        let blended = (fitted * FIT_WEIGHT + record.dispersion * weight) / (FIT_WEIGHT + weight);
        let score = |dispersion: f64| record.now.score() / dispersion.sqrt();
        Verdict { score: score(fitted), chance: chance(score(blended.max(clustering)), FIT_WEIGHT + weight) }
    };
    records.iter().map(|record| record.as_ref().map(verdict)).collect()
}

impl Record {
    /// How much drift adds to its dispersion. Large segments have little chance to hide it in.
    fn exposure(&self) -> f64 {
        self.now.level.powi(2) / self.now.variance
    }
}

/// The dispersion of the smaller segments, in which drift is lost.
fn clustering(records: &[&Record]) -> f64 {
    let by_size = records.iter().sorted_by(|one, other| one.exposure().total_cmp(&other.exposure()));
    match median(by_size.take(records.len().div_ceil(2)).map(|record| record.dispersion)) {
        Some(dispersion) if dispersion < STEADY.end => (dispersion * 2.0).max(STEADY.start),
        dispersion => dispersion.unwrap_or_default().max(1.0),
    }
}

/// The variance of the relative drift that best explains what clustering leaves, by reweighted least squares.
fn drift(records: &[&Record], clustering: f64) -> f64 {
    (0..4).fold(USUAL_DRIFT.powi(2), |drift, _| {
        let weight = |record: &Record| record.exposure() / (clustering + drift * record.exposure()).powi(2);
        let left: f64 = records.iter().map(|it| weight(it) * (it.dispersion - clustering)).sum();
        (left / records.iter().map(|it| weight(it) * it.exposure()).sum::<f64>()).max(0.0)
    })
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let sorted = values.sorted_by(f64::total_cmp).collect_vec();
    sorted.get(sorted.len() / 2).copied()
}

/// Both tails of Student's t, by Wallace's approximation, which takes any degrees of freedom.
fn chance(score: f64, degrees: f64) -> f64 {
    let normal =
        (degrees * (score * score / degrees).ln_1p()).sqrt() * (8.0 * degrees + 1.0) / (8.0 * degrees + 3.0);
    2.0 * Normal::cdf(-normal, 0.0, 1.0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn chances_are_those_of_the_t_table() {
        for (score, degrees, expected) in [(2.145, 14.0, 0.05), (3.850, 20.0, 0.001), (0.0, 15.0, 1.0)] {
            assert!((super::chance(score, degrees) / expected - 1.0).abs() < 0.03, "{score}");
        }
    }
}
