//! Real database servers, and the public data sets loaded into them.

mod datasets;
mod engines;

pub use datasets::*;
pub use engines::*;
