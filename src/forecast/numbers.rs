//! Small statistics, and estimates rounded to the precision that they deserve.

/// A figure that is expected, and the range around it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Estimate {
    pub fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self { value: change(self.value), low: change(self.low), high: change(self.high) }
    }

    pub fn holds(self, figure: f64) -> bool {
        let noise = figure.abs() * 1e-8;
        (self.low - noise..=self.high + noise).contains(&figure)
    }

    /// Keeps the digits that are worth a hundredth to a tenth of the range, and two at least. If `history`
    /// has only whole numbers, so has the range.
    pub fn rounded(self, history: &[f64]) -> Self {
        let are_whole = history.iter().all(|value| value.fract() == 0.0);
        let round = |figure: f64, is_whole: bool| {
            let worth = (self.high - self.low).min(figure.abs()).max(figure.abs() * 1e-8);
            let power = (worth.log10().floor() - 1.0).max(if is_whole { 0.0 } else { -12.0 }) as i32;
            let step = 10_f64.powi(power.abs());
            // Adding zero turns -0 into 0.
            0.0 + if power < 0 { (figure * step).round() / step } else { (figure / step).round() * step }
        };
        let (low, high) = (round(self.low, are_whole), round(self.high, are_whole));
        Self { value: round(self.value, are_whole && self.value.abs() >= 10.0).max(low).min(high), low, high }
    }

    /// Never negative, if `history` never is.
    pub(super) fn signed_as(self, history: &[f64]) -> Self {
        if history.iter().all(|value| *value >= 0.0) { self.map(|figure| figure.max(0.0)) } else { self }
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The value that a `share` of them lie below, or zero if there are none.
pub fn quantile(values: impl IntoIterator<Item = f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    let place = share * last as f64;
    let (below, above) = (values[place as usize], values[place.ceil() as usize]);
    below + (above - below) * place.fract()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    quantile(values, 0.5)
}

/// The slope of the least-squares line.
pub fn slope(values: &[f64]) -> f64 {
    let (count, middle) = (values.len() as f64, (values.len() as f64 - 1.0) / 2.0);
    let moment: f64 = values.iter().enumerate().map(|(at, value)| (at as f64 - middle) * value).sum();
    if values.len() < 2 { 0.0 } else { moment * 12.0 / (count * (count * count - 1.0)) }
}

pub fn last(values: &[f64], count: usize) -> &[f64] {
    &values[values.len().saturating_sub(count)..]
}

/// For each place in a cycle, whether it is always zero while the others seldom are, as a shop's
/// Sundays are.
pub fn closed_places(values: &[f64], cycle: usize) -> Vec<bool> {
    let recent = values.len().saturating_sub(26 * cycle)..values.len();
    let zeros = |place: usize| {
        let own: Vec<f64> = recent.clone().filter(|at| at % cycle == place).map(|at| values[at]).collect();
        let zeros = own.iter().filter(|value| **value == 0.0).count();
        if own.len() < 3 { 0.0 } else { zeros as f64 / own.len() as f64 }
    };
    let shares: Vec<f64> = (0..cycle).map(zeros).collect();
    let open: Vec<f64> = shares.iter().copied().filter(|share| *share < 1.0).collect();
    shares.iter().map(|share| *share == 1.0 && !open.is_empty() && mean(&open) < 0.25).collect()
}
