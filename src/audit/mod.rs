//! Checks on queries that run but mislead.
