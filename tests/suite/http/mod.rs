//! `tally serve` over HTTP, through the real binary, with a scripted model.

mod asking;
mod conversations;
mod files;
mod limits;
pub mod nginx;
mod openapi;
mod operating;
mod page;
mod policy;
pub mod server;
mod sharing;
mod streaming;
mod tokens;
mod usage;
mod usage_page;
