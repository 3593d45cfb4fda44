//! The range in which the next period is expected, from how well each earlier one could have been foretold.
//!
//! It runs through the series once for each setting, so every past period is a trial. An outlier moves
//! the level only a little, and so does not hide the next one.

use distrs::StudentsT;

use super::numbers::{Estimate, closed_places, last, mean, median, quantile};
use super::scale::Scale;

/// With fewer periods than this, nothing is usual yet.
pub const MIN_HISTORY: usize = 6;
/// The size of the errors is taken from at most this many of the latest.
const MAX_ERRORS: usize = 180;
/// An error counts for at most this many standard deviations.
const CLIP: f64 = 3.0;
/// A few errors are weighed with all the rest, which count as this many.
const POOLING: f64 = 15.0;

#[derive(Clone, Copy)]
struct Setting {
    scale: Scale,
    /// The length of the cycle, or 1.
    cycle: usize,
    /// The share of an error that moves the level.
    gain: f64,
    has_trend: bool,
}

struct Run {
    scale: Scale,
    next: f64,
    /// Each period's error on the scale. There is none where it was closed or could not be foretold.
    errors: Vec<Option<f64>>,
}

/// The range that holds a share `coverage` of such periods. `echoes` lists earlier periods that the next may
/// resemble outside any cycle, such as the first days of months. `values` has at least [`MIN_HISTORY`].
pub fn expected(values: &[f64], cycles: &[usize], echoes: &[Vec<usize>], coverage: f64) -> Estimate {
    let cycles: Vec<usize> =
        cycles.iter().copied().filter(|cycle| values.len() >= cycle + 8.max(cycle / 2)).collect();
    let longest = cycles.last().copied().unwrap_or(1);
    let skipped = values.len().saturating_sub((2 * MAX_ERRORS).max(6 * longest));
    let (values, count) = (&values[skipped..], values.len() - skipped);
    let closed = closed_places(values, longest);
    let is_open = |at: &usize| !closed[at % longest];
    let tested: Vec<usize> =
        (longest.max(2).max(count.saturating_sub(MAX_ERRORS))..count).filter(is_open).collect();
    if !is_open(&count) {
        return Estimate::default();
    }
    let run = best_run(values, &cycles, &closed, &tested);
    let errors: Vec<f64> = tested.iter().filter_map(|&at| run.errors[at]).collect();
    let overall = deviation(&errors);

    // Some days of the week are less even than others, and so are some times of the year.
    let alike = tested.iter().filter(|&at| (count - at).is_multiple_of(cycles.first().copied().unwrap_or(1)));
    let alike: Vec<f64> = alike.filter_map(|&at| run.errors[at]).collect();
    let own = |errors: &[f64]| {
        let squares: f64 = errors.iter().map(|error| error.abs().min(CLIP * overall).powi(2)).sum();
        ((squares + POOLING * overall * overall) / (errors.len() as f64 + POOLING)).sqrt()
    };
    let size = own(&alike).max(own(last(&errors, 28))).max(0.9 * overall);
    let width = size * StudentsT::ppf(0.5 + coverage / 2.0, (0.7 * errors.len() as f64).max(3.0));
    // A long tail on one side shows in its largest errors. Those that are far out were faults themselves.
    let tail = |side: f64| {
        let ordinary = errors.iter().map(|error| side * error).filter(|error| *error < 1.5 * width);
        width.max(quantile(ordinary, 0.5 + coverage / 2.0))
    };

    let echo = |earlier: &Vec<usize>| {
        let errors: Vec<f64> = earlier.iter().filter_map(|at| run.errors[at.checked_sub(skipped)?]).collect();
        let is_steady = |side: f64| {
            3 * errors.iter().filter(|&error| side * error > 2.0 * overall).count() >= 2 * errors.len()
        };
        (errors.len() >= 2 && (is_steady(1.0) || is_steady(-1.0))).then(|| median(errors))
    };
    let shift = echoes.iter().find_map(echo).unwrap_or(0.0);
    let (low, high) = (shift.min(0.0) * 1.25 - tail(-1.0), shift.max(0.0) * 1.25 + tail(1.0));
    let range = Estimate { value: shift, low, high }.map(|distance| run.scale.back(run.next + distance));
    allowing_for_chance(range, values, coverage).signed_as(values)
}

/// A few rare events are Poisson, which no scale makes even: after weeks of none, one is no surprise.
fn allowing_for_chance(range: Estimate, values: &[f64], coverage: f64) -> Estimate {
    let recent = last(values, 60);
    if mean(recent) > 3.0
        || values.iter().any(|value| value.fract() != 0.0 || *value < 0.0)
        || !recent.contains(&0.0)
    {
        return range;
    }
    let rate = range.value.max(mean(recent)) + 1.0 / recent.len() as f64;
    let (mut most, mut chance) = (0.0, (-rate).exp());
    let mut held = chance;
    while held < 0.5 + coverage / 2.0 && most < range.high + 20.0 {
        most += 1.0;
        chance *= rate / most;
        held += chance;
    }
    Estimate { high: range.high.max(most), ..range }
}

fn best_run(values: &[f64], cycles: &[usize], closed: &[bool], tested: &[usize]) -> Run {
    let actual: Vec<f64> = tested.iter().map(|&at| values[at]).collect();
    let mut runs = Vec::new();
    for scale in Scale::all_for(values) {
        let scaled: Vec<f64> = values.iter().map(|value| scale.of(*value)).collect();
        let stretch = scale.stretch(&actual);
        for &cycle in [1].iter().chain(cycles) {
            for (gain, has_trend) in
                [0.04, 0.12, 0.3, 0.6, 1.0].into_iter().flat_map(|it| [(it, false), (it, true)])
            {
                let run = Setting { scale, cycle, gain, has_trend }.run(&scaled, closed);
                let errors: Vec<f64> = tested.iter().filter_map(|&at| run.errors[at]).collect();
                runs.push((deviation(&errors).ln() - stretch, run));
            }
        }
    }
    let best = (0..runs.len()).min_by(|&one, &other| runs[one].0.total_cmp(&runs[other].0));
    runs.swap_remove(best.unwrap_or(0)).1
}

/// The standard deviation, with outliers pulled in.
fn deviation(errors: &[f64]) -> f64 {
    let mut size = f64::INFINITY;
    for _ in 0..4 {
        let squares: f64 = errors.iter().map(|error| error.abs().min(CLIP * size).powi(2)).sum();
        size = (squares / errors.len().max(1) as f64).sqrt();
    }
    size
}

impl Setting {
    /// Holt and Winters' smoothing, which learns quickly at first.
    fn run(self, scaled: &[f64], closed: &[bool]) -> Run {
        let Self { scale, cycle, gain, has_trend } = self;
        let opening = scaled.iter().zip(&scaled[cycle..]).take(cycle.max(4));
        let steps: Vec<f64> = opening.map(|(from, to)| (to - from) / cycle as f64).collect();
        let mut pace = if has_trend { mean(&steps) } else { 0.0 };
        let mut level = scaled[cycle - 1];
        let mut effects: Vec<f64> =
            (0..cycle).map(|at| scaled[at] + pace * (cycle - 1 - at) as f64 - level).collect();
        let (mut errors, mut usual_error, mut seen) = (vec![None; scaled.len()], 0.0, 0.0);
        let mut was_far = 0.0;
        for at in cycle..scaled.len() {
            level += pace;
            if closed[at % closed.len()] {
                continue;
            }
            let error = scaled[at] - level - effects[at % cycle];
            errors[at] = Some(error);
            seen += 1.0;
            // Each further outlier on the same side counts for more, as the level may have moved for good.
            let bound = if seen < 5.0 || usual_error == 0.0 { f64::INFINITY } else { CLIP * usual_error };
            was_far =
                if error.abs() > bound && error * was_far >= 0.0 { was_far + error.signum() } else { 0.0 };
            let bound = bound * f64::abs(was_far).max(1.0);
            let kept = error.max(-bound).min(bound);
            usual_error += (kept.abs() - usual_error) / f64::min(seen, 30.0);
            let gain = gain.max(1.0 / (seen + 1.0));
            level += gain * kept;
            if has_trend {
                pace += gain * kept * (0.3 * gain).min(0.1).max(1.0 / (seen + 4.0));
            }
            if cycle > 1 {
                effects[at % cycle] +=
                    (1.0 - gain).max(0.3) * kept * (1.0 / (at / cycle + 1) as f64).max(0.08);
            }
        }
        Run { scale, next: level + pace + effects[scaled.len() % cycle], errors }
    }
}
