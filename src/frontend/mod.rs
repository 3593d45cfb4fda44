//! Translation at the edge, between the service and those who ask.

pub mod terminal;
