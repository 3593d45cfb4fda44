//! Forecasts and the usual range. `cargo bench --bench forecasts` measures them on many more series.

mod asking;
#[path = "../../../benches/forecasts/made.rs"]
mod made;
mod reading;
mod statistics;
