//! Real servers, stateful fakes, and the binary as a user runs it.

pub mod fuzz;
pub mod load;
pub mod markers;
pub mod mcp;
pub mod model;
pub mod network;
pub mod older_log;
pub mod plans;
pub mod platforms;
pub mod sales;
pub mod servers;
pub mod tally;
