//! Results as people and other programs read them.

pub mod csv;
pub mod html;
pub mod json;
pub mod number;
pub mod prose;
pub mod text_table;
