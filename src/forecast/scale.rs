//! The scales on which a figure's errors may be even, whatever its size.

use super::numbers::mean;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Plain,
    /// Suits counts.
    Root,
    /// Suits errors that are a share of the figure. The offset makes room for zero.
    Log(f64),
}

impl Scale {
    /// The scales that can hold every value.
    pub fn all_for(values: &[f64]) -> Vec<Self> {
        let (least, mean) = (values.iter().copied().fold(f64::INFINITY, f64::min), mean(values));
        if least < 0.0 || mean <= 0.0 {
            return vec![Self::Plain];
        }
        vec![Self::Plain, Self::Root, Self::Log(if least > 0.0 { 0.01 * least } else { 0.2 * mean })]
    }

    pub fn of(self, value: f64) -> f64 {
        match self {
            Self::Plain => value,
            Self::Root => value.max(0.0).sqrt(),
            Self::Log(offset) => (value.max(0.0) + offset).ln(),
        }
    }

    pub fn back(self, scaled: f64) -> f64 {
        match self {
            Self::Plain => scaled,
            Self::Root => scaled.max(0.0).powi(2),
            Self::Log(offset) => scaled.exp() - offset,
        }
    }

    /// The mean logarithm of how much the scale stretches `values`. Errors on two scales compare once it is
    /// taken from the logarithm of their size.
    pub fn stretch(self, values: &[f64]) -> f64 {
        let least = 0.05 * mean(values);
        let at = |value: &f64| match self {
            Self::Plain => 0.0,
            Self::Root => -(2.0 * value.max(least).sqrt()).ln(),
            Self::Log(offset) => -(value + offset).ln(),
        };
        values.iter().map(at).sum::<f64>() / values.len() as f64
    }
}
