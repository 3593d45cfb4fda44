//! The audit log, as `tally usage` reads it: quickly, from an index, and then a few entries in full.

mod blocks;
mod look_ups;
mod mark;

pub use look_ups::{Disliked, Shown};
pub use mark::{Mark, person_key, question_key};
