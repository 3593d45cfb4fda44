//! Why a figure changed between two periods. Code does the search and the statistics, with no model.

mod cell;
mod contrast;
mod days;
mod dimensions;
mod figure;
mod formula;
mod search;
mod significance;
mod survey;
mod windows;

pub use cell::Cell;
pub use contrast::Signal;
pub use days::{Days, Gap};
pub use dimensions::{Dimensions, Segment};
pub use figure::{Figure, Grouping};
pub use search::{Contributor, Findings, search};
pub use survey::{Survey, Turnover};
pub use windows::{EARLIER, LATER, Window, Windows};
