//! Time series: reading one from a result, forecasting it, and the range that is usual for it. No I/O.

mod backtest;
mod edges;
mod method;
mod numbers;
mod scale;
mod season;
mod series;
mod spelling;
mod timeline;
mod usual;

pub use backtest::{Forecast, MIN_HISTORY};
pub use numbers::Estimate;
pub use series::{Check, Series};
pub use timeline::{Context, Timeline};

/// The most periods that one forecast may have.
pub const MAX_AHEAD: u16 = 1000;
