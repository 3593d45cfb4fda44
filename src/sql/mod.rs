//! Reading SQL. No I/O.

pub mod resolve;
