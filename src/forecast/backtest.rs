//! Forecasts a series from several points in its own past. The errors weigh the methods and set the range.

use std::ops::Range;

use distrs::StudentsT;

use super::method;
use super::numbers::{Estimate, closed_places, last, mean};
use super::scale::Scale;

/// With fewer periods than this, a forecast cannot be tested.
pub const MIN_HISTORY: usize = 8;
const MAX_HISTORY: usize = 1500;
const MAX_TRIALS: usize = 16;
/// The share of outcomes that a forecast's range should hold.
const COVERAGE: f64 = 0.8;

pub struct Forecast {
    pub periods: Vec<Estimate>,
    /// From how many points in the past it was tested.
    pub trials: usize,
    /// How far the errors of different periods go together, from 0 to 1.
    likeness: f64,
}

/// What each method forecast from one point in the past, and what came.
struct Trial<'a> {
    start: usize,
    forecasts: Vec<Vec<f64>>,
    actual: &'a [f64],
}

/// One period of a trial.
struct Outcome {
    trial: usize,
    steps: usize,
    forecast: f64,
    actual: f64,
}

impl Forecast {
    /// `values` has at least [`MIN_HISTORY`] periods. `cycles` are the lengths that may repeat, shortest first.
    pub fn of(values: &[f64], cycles: &[usize], ahead: usize) -> Self {
        let values = last(values, MAX_HISTORY);
        let cycles: Vec<usize> = cycles.iter().copied().filter(|cycle| values.len() > *cycle).collect();
        let all_scales = Scale::all_for(values);
        let scales: Vec<Scale> = all_scales.iter().copied().filter(|scale| *scale != Scale::Root).collect();
        let closed = closed_places(values, cycles.first().copied().unwrap_or(1));
        let is_closed = |at: usize| closed[at % closed.len()];

        // One step ahead tells little about a trend, so the trials look further.
        let reach = ahead.max(4);
        let trial = |start: usize| {
            let actual = &values[start..values.len().min(start + reach)];
            Trial { start, forecasts: method::forecasts(&values[..start], &scales, &cycles, reach), actual }
        };
        let trials: Vec<Trial> = starts(values.len(), &cycles, reach).map(trial).collect();
        let weights = weights(&trials);
        let mut outcomes = Vec::new();
        for (trial, Trial { start, forecasts, actual }) in trials.iter().enumerate() {
            let open = actual.iter().enumerate().filter(|(steps, _)| !is_closed(start + steps));
            outcomes.extend(open.map(|(steps, &actual)| Outcome {
                trial,
                steps,
                actual,
                forecast: blend(forecasts, &weights, steps),
            }));
        }

        let spread = Spread::fitted(&outcomes, &all_scales, values.len());
        let tested = trials.iter().map(|trial| values.len() - trial.start).max().unwrap_or(1) as f64;
        // Trials overlap, so they are worth fewer than their number.
        let freedom = (tested / (reach as f64).powf(0.3)).max(2.0);
        let likeness = spread.likeness(&outcomes);
        // Errors that go together are fewer than they seem, and come of a trend that may turn.
        let width = (0.95 + 0.35 * likeness) * StudentsT::ppf(0.5 + COVERAGE / 2.0, freedom);
        let forecasts = method::forecasts(values, &scales, &cycles, reach);
        let period = |steps: usize| {
            let (value, Spread { scale, .. }) = (blend(&forecasts, &weights, steps), spread);
            let [low, high] =
                [-width, width].map(|side| scale.back(scale.of(value) + side * spread.at(steps)));
            let open = Estimate { value, low, high }.signed_as(values);
            if is_closed(values.len() + steps) { Estimate::default() } else { open }
        };
        Self { periods: (0..ahead).map(period).collect(), trials: trials.len(), likeness }
    }

    /// The sum of some periods. Its range is narrower than the sum of theirs, as errors partly cancel.
    pub fn total(&self, periods: Range<usize>) -> Estimate {
        let periods = &self.periods[periods];
        let reach = |side: fn(&Estimate) -> f64| {
            let (sum, squares) =
                periods.iter().map(side).fold((0.0, 0.0), |(sum, squares), it| (sum + it, squares + it * it));
            (self.likeness * sum * sum + (1.0 - self.likeness) * squares).sqrt()
        };
        let value: f64 = periods.iter().map(|period| period.value).sum();
        Estimate {
            value,
            low: value - reach(|it| it.value - it.low),
            high: value + reach(|it| it.high - it.value),
        }
    }
}

/// Where the trials start. Each has enough before it to see the seasons that the forecast will use.
fn starts(count: usize, cycles: &[usize], reach: usize) -> impl Iterator<Item = usize> {
    let seasons = cycles.iter().map(|cycle| cycle + 4.max(cycle / 4)).filter(|least| least + 4 <= count);
    let first =
        seasons.max().unwrap_or(0).max(count / 3).max(4).max(count.saturating_sub((8 * reach).max(48)));
    let mut stride = (count - first).div_ceil(MAX_TRIALS);
    // Otherwise every trial would start on the same day of the week.
    if cycles.first().is_some_and(|cycle| stride.is_multiple_of(*cycle)) {
        stride += 1;
    }
    (first..count).step_by(stride)
}

/// A blend of the better methods does better than the one that happened to do best.
fn weights(trials: &[Trial]) -> Vec<f64> {
    let loss = |method: usize| {
        let pairs = trials.iter().flat_map(|trial| trial.forecasts[method].iter().zip(trial.actual));
        let loss: f64 = pairs.map(|(forecast, actual)| (forecast - actual).abs()).sum();
        if loss.is_finite() { loss.max(f64::MIN_POSITIVE) } else { f64::MAX }
    };
    let losses: Vec<f64> = (0..trials[0].forecasts.len()).map(loss).collect();
    let least = losses.iter().copied().fold(f64::MAX, f64::min);
    let weights: Vec<f64> = losses.iter().map(|loss| (least / loss).powi(6)).collect();
    // A method that went far wrong in the trials could do so again, and outweigh its small weight.
    let weights: Vec<f64> = weights.iter().map(|weight| (weight - 0.1).max(0.0)).collect();
    weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect()
}

fn blend(forecasts: &[Vec<f64>], weights: &[f64], steps: usize) -> f64 {
    let used = forecasts.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    used.map(|(forecast, weight)| forecast[steps] * weight).sum()
}

/// The size of the errors, and how it grows with each step ahead.
#[derive(Clone, Copy)]
struct Spread {
    scale: Scale,
    size: f64,
    growth: f64,
}

impl Spread {
    /// The likeliest, for errors with heavy tails.
    fn fitted(outcomes: &[Outcome], scales: &[Scale], history: usize) -> Self {
        let actual: Vec<f64> = outcomes.iter().map(|outcome| outcome.actual).collect();
        let mut best = (f64::INFINITY, Self { scale: Scale::Plain, size: 0.0, growth: 0.0 });
        for &scale in scales {
            // Even a steady series' trend is not known exactly, so the range always widens.
            for growth in
                [0.0, 0.01, 0.03, 0.1, 0.2, 0.4, 0.7, 1.0, 1.5, 2.5].map(|it| it + 1.5 / history as f64)
            {
                let shape = Self { scale, size: 1.0, growth };
                let size = mean(&outcomes.iter().map(|it| shape.error(it).abs()).collect::<Vec<_>>());
                let widening = mean(&outcomes.iter().map(|it| shape.at(it.steps).ln()).collect::<Vec<_>>());
                let cost = size.ln() + widening - scale.stretch(&actual);
                if cost < best.0 {
                    // The standard deviation of normal errors is this many times their mean size.
                    best = (cost, Self { size: 1.25 * size, ..shape });
                }
            }
        }
        best.1
    }

    fn at(self, steps: usize) -> f64 {
        self.size * (1.0 + self.growth * steps as f64).powf(0.6)
    }

    fn error(self, outcome: &Outcome) -> f64 {
        (self.scale.of(outcome.actual) - self.scale.of(outcome.forecast)) / self.at(outcome.steps)
    }

    /// The mean correlation of two errors of one trial. Few trials understate it, so some is added.
    fn likeness(self, outcomes: &[Outcome]) -> f64 {
        let (mut products, mut most) = (0.0, 0.0);
        for trial in outcomes.chunk_by(|one, other| one.trial == other.trial) {
            let sum: f64 = trial.iter().map(|it| self.error(it)).sum();
            let squares: f64 = trial.iter().map(|it| self.error(it).powi(2)).sum();
            products += sum * sum - squares;
            most += (trial.len() - 1) as f64 * squares;
        }
        if most > 0.0 { (1.4 * (products / most).max(0.0) + 0.025).min(1.0) } else { 1.0 }
    }
}
