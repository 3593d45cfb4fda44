//! One binary for every integration test, as linking is the slow part.

mod suite;
pub mod support;
