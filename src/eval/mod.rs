//! Evaluation cases, and how answers are scored against them.
