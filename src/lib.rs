//! Tally answers questions about a SQL database in Slack, Discord and the terminal.
//!
//! This library exists for the `tally` binary, its tests and its benchmarks. It is not a stable API.

pub mod access;
pub mod agent;
pub mod app;
pub mod chart;
pub mod chat;
pub mod checks;
pub mod cli;
pub mod config;
pub mod connection;
pub mod database;
pub mod dialect;
mod doctor;
pub mod domain;
pub mod eval;
pub mod forecast;
pub mod frontend;
pub mod investigate;
pub mod knowledge;
pub mod locale;
mod memory;
pub mod metrics;
pub mod model;
pub mod net;
pub mod pipeline;
pub mod render;
pub mod sample;
pub mod service;
pub mod spreadsheet;
pub mod sql;
pub mod store;
pub mod usage;
