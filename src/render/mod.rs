//! Results as people and other programs read them.

pub mod column;
pub mod csv;
mod geometry;
pub mod html;
pub mod json;
pub mod number;
pub mod period;
mod pivot;
pub mod prose;
pub mod sql;
pub mod text_table;
