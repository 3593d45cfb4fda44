//! The ways to carry a series on. Each is a scale, a trend, and seasons or none.

use augurs_core::{Fit, Predict};
use augurs_ets::AutoETS;

use super::numbers::{last, mean, median, slope};
use super::scale::Scale;
use super::season;

/// A trend is fitted to at most this many periods, or to four times as many as it must forecast.
const TREND_PERIODS: usize = 120;

#[derive(Clone, Copy)]
enum Trend {
    /// The recent level.
    Level,
    /// The recent level, moving at the series' overall pace.
    Drift,
    /// The recent level, moving at the pace of the latest third.
    Recent,
    /// Exponential smoothing, whose trend may fade.
    Smoothed,
}

/// Each method's forecast of the `ahead` periods after `values`, always in the same order.
pub fn forecasts(values: &[f64], scales: &[Scale], cycles: &[usize], ahead: usize) -> Vec<Vec<f64>> {
    let mut all = Vec::new();
    for &scale in scales {
        let scaled: Vec<f64> = values.iter().map(|value| scale.of(*value)).collect();
        for known in 0..=cycles.len() {
            let effects = season::effects(&scaled, &cycles[..known], ahead);
            let rest: Vec<f64> = scaled.iter().zip(&effects).map(|(value, effect)| value - effect).collect();
            let raw = last(&rest, TREND_PERIODS.max(4 * ahead));
            let (rest, lift) = (without_spikes(raw), lift(raw, scale));
            // Smoothing takes far longer to fit than the rest together, so it is tried once.
            let smoothed = (scale == Scale::Plain && known == cycles.len()).then_some(Trend::Smoothed);
            for trend in [Trend::Level, Trend::Drift, Trend::Recent].into_iter().chain(smoothed) {
                let path = trend.ahead(&rest, ahead).into_iter().zip(&effects[values.len()..]);
                all.push(path.map(|(level, effect)| scale.back(level + effect + lift)).collect());
            }
        }
    }
    all
}

/// A mean of logarithms is below the mean, and a total of such forecasts would fall short by this much.
fn lift(scaled: &[f64], scale: Scale) -> f64 {
    let bends = scaled.windows(3).map(|near| (near[1] - (near[0] + near[2]) / 2.0).abs());
    if matches!(scale, Scale::Log(_)) { (1.21 * median(bends)).powi(2) / 2.0 } else { 0.0 }
}

/// Pulls in each value that is far from its neighbours on both sides.
fn without_spikes(values: &[f64]) -> Vec<f64> {
    let steps: Vec<f64> = values.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    let (reach, mut kept) = (3.0 * mean(&steps), values.to_vec());
    for (near, own) in values.windows(3).zip(&mut kept[1..]) {
        *own = own.max(near[0].min(near[2]) - reach).min(near[0].max(near[2]) + reach);
    }
    kept
}

impl Trend {
    fn ahead(self, values: &[f64], ahead: usize) -> Vec<f64> {
        let pace = match self {
            Self::Level => 0.0,
            Self::Drift => slope(values),
            Self::Recent => slope(last(values, (values.len() / 3).max(5))),
            Self::Smoothed => {
                return smoothed(values, ahead).unwrap_or_else(|| Self::Drift.ahead(values, ahead));
            }
        };
        let level = level(values, pace);
        (1..=ahead).map(|steps| level + pace * steps as f64).collect()
    }
}

/// The level at the last value, smoothed as much as best foretold each next one.
fn level(values: &[f64], pace: f64) -> f64 {
    let run = |least_gain: f64| {
        let (mut level, mut squares) = (values[0], 0.0);
        for (seen, value) in values.iter().enumerate().skip(1) {
            let error = value - level - pace;
            squares += error * error;
            level += pace + error * least_gain.max(1.0 / (seen + 1) as f64);
        }
        (level, squares)
    };
    let runs = [0.02, 0.1, 0.2, 0.35, 0.5, 0.75, 1.0].map(run);
    runs.into_iter().min_by(|one, other| one.1.total_cmp(&other.1)).map_or(0.0, |best| best.0)
}

fn smoothed(values: &[f64], ahead: usize) -> Option<Vec<f64>> {
    // The optimiser's steps suit values near 1.
    let centre = mean(values);
    let size = values.iter().map(|value| (value - centre).abs()).fold(0.0, f64::max);
    let values: Vec<f64> = values.iter().map(|value| (value - centre) / size).collect();
    if !values.iter().all(|value| value.is_finite()) {
        return None;
    }
    let path =
        AutoETS::new(1, "AAN").ok()?.damped(true).ok()?.fit(&values).ok()?.predict(ahead, None).ok()?.point;
    path.iter()
        .all(|value| value.is_finite())
        .then(|| path.iter().map(|value| centre + size * value).collect())
}
