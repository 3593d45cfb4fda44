//! Results as people and other programs read them.

pub mod csv;
pub mod number;
pub mod text_table;
