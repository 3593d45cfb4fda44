//! Chat messages waiting for an answer.
