//! Odd and oversized input.

mod fuzzed;
mod limits;
