//! The audit log's account of one turn. It holds no value from any result.

use serde::{Deserialize, Serialize};

use super::{Origin, Usage};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub turn: String,
    /// In Unix seconds.
    pub at: i64,
    pub origin: Origin,
    pub user: String,
    pub channel: Option<String>,
    pub conversation: String,
    pub database: Option<String>,
    pub roles: Vec<String>,
    pub question: String,
    pub decision: Decision,
    /// Whether the answer was kept from the channel.
    pub private: bool,
    pub queries: Vec<Attempt>,
    /// In the answer's results.
    pub rows: u64,
    pub usage: Usage,
    /// Whether it counts against the budgets.
    pub charged: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Answered,
    Clarify,
    Refused,
    Failed,
    NotAdmitted,
    OverBudget,
    Held,
    Approved,
    Rejected,
    #[default]
    Stopped,
}

/// One query that a person or the model wrote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub sql: String,
    pub outcome: Outcome,
    pub rows: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Ran,
    Refused,
    Failed,
    /// Waits for approval.
    Held,
    Stopped,
}

impl Record {
    /// What a budget counts. A provider charges little for what it reads from its cache.
    pub fn tokens(&self) -> u64 {
        self.usage.input_tokens.saturating_sub(self.usage.cache_read_tokens) + self.usage.output_tokens
    }
}

impl Decision {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}
