//! What repeats in a series: the days of the week, the months of the year.

use super::numbers::{mean, slope};

/// A cycle is measured once this many of its places have come round again.
const MIN_REPEATS: usize = 4;
/// Only this many of the latest cycles are read, as a pattern changes.
const MAX_CYCLES: usize = 12;

/// What the cycles add to each of `values`, and to the `ahead` periods after them.
pub fn effects(values: &[f64], cycles: &[usize], ahead: usize) -> Vec<f64> {
    let mut all = vec![0.0; values.len() + ahead];
    for &cycle in cycles.iter().filter(|&&cycle| values.len() >= cycle + MIN_REPEATS.max(cycle / 4)) {
        let skipped = values.len().saturating_sub(MAX_CYCLES * cycle) / cycle * cycle;
        let rest: Vec<f64> =
            values.iter().zip(&all).skip(skipped).map(|(value, known)| value - known).collect();
        all.iter_mut().zip(pattern(&rest, cycle).iter().cycle()).for_each(|(known, own)| *known += own);
    }
    all
}

/// Each place's mean distance from the trend, shrunk by as much as noise would explain.
fn pattern(values: &[f64], cycle: usize) -> Vec<f64> {
    let distances: Vec<f64> = values.iter().zip(trend(values, cycle)).map(|(value, at)| value - at).collect();
    let place_mean = |place| mean(&distances[place..].iter().step_by(cycle).copied().collect::<Vec<_>>());
    let means: Vec<f64> = (0..cycle).map(place_mean).collect();
    let squares: f64 =
        distances.iter().zip(means.iter().cycle()).map(|(one, mean)| (one - mean).powi(2)).sum();
    let noise = squares / (values.len() - cycle - 1) as f64 * cycle as f64 / values.len() as f64;

    // Neighbours share the slow part of a pattern, which is therefore better known than the rest.
    let reach = cycle / 12;
    let near =
        |place: usize| (0..=2 * reach).map(|step| means[(place + cycle + step - reach) % cycle]).sum::<f64>();
    let (width, centre) = ((2 * reach + 1) as f64, mean(&means));
    let slow: Vec<f64> = (0..cycle).map(|place| near(place) / width - centre).collect();
    let quick: Vec<f64> = means.iter().zip(&slow).map(|(mean, slow)| mean - centre - slow).collect();
    let kept = |part: &[f64], noise: f64| {
        let size = part.iter().map(|effect| effect * effect).sum::<f64>() / cycle as f64;
        if size > noise { 1.0 - noise / size } else { 0.0 }
    };
    let (of_slow, of_quick) = (kept(&slow, noise / width), kept(&quick, noise * (1.0 - 1.0 / width)));
    slow.iter().zip(quick).map(|(slow, quick)| slow * of_slow + quick * of_quick).collect()
}

/// The mean of the cycle around each value, carried on in a straight line to both ends.
fn trend(values: &[f64], cycle: usize) -> Vec<f64> {
    let mut sums = vec![0.0];
    values.iter().for_each(|value| sums.push(sums[sums.len() - 1] + value));
    let mut means: Vec<f64> =
        sums.iter().zip(&sums[cycle..]).map(|(from, to)| (to - from) / cycle as f64).collect();
    if cycle.is_multiple_of(2) {
        means = means.windows(2).map(mean).collect();
    }
    let (reach, end) = (cycle.min(means.len()), means.len() - 1);
    let (opening, closing) = (slope(&means[..reach]), slope(&means[means.len() - reach..]));
    let before = (1..=cycle / 2).rev().map(|steps| means[0] - opening * steps as f64);
    let after = (1..=cycle / 2).map(|steps| means[end] + closing * steps as f64);
    before.chain(means.iter().copied()).chain(after).collect()
}
