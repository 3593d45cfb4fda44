//! Real database servers, and the public data sets loaded into them.

mod datasets;
mod engines;
mod stores;

pub use datasets::*;
pub use engines::*;
pub use stores::*;
