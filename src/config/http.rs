//! The `[http]` table.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub listen: Option<String>,
    /// The policy role of `TALLY_API_TOKEN`.
    pub role: Option<String>,
    /// Tokens beside `TALLY_API_TOKEN`, by name.
    pub tokens: BTreeMap<String, TokenSettings>,
    /// For each token.
    pub requests_per_minute: u32,
    pub turns_at_once: usize,
    /// Turns that may wait for a place, beyond which a new one is refused.
    pub queue: usize,
    /// The longest silence in a stream.
    pub keep_alive_seconds: f64,
    /// How long turns may go on after SIGTERM.
    pub drain_seconds: f64,
    /// The origins of pages, beside those on this machine, that may call `/mcp`.
    pub mcp_origins: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct TokenSettings {
    /// The variable that holds the token, which keeps it out of the file.
    pub variable: String,
    pub role: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: None,
            role: None,
            tokens: BTreeMap::new(),
            requests_per_minute: 20_000,
            turns_at_once: 256,
            queue: 1000,
            keep_alive_seconds: 5.0,
            drain_seconds: 8.0,
            mcp_origins: Vec::new(),
        }
    }
}
