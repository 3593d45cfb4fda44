//! What an asker said that would hold for later questions too, and how far it has got.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Teaching {
    /// What would be remembered, in the knowledge module's form.
    pub entry: serde_json::Value,
    /// The lesson as it is quoted back.
    pub wording: String,
    /// Sentences on what it enforces, replaces or contradicts.
    pub remarks: Vec<String>,
    pub stage: TeachingStage,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TeachingStage {
    /// Tally offers to remember it.
    Offered,
    /// The asker wants it remembered. The service decides what comes of that.
    Requested,
    /// It is in force, as the lesson with this id.
    Kept(String),
    /// It waits for a curator, as the proposal with this id.
    Proposed(String),
}

impl TeachingStage {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Offered => "offered",
            Self::Requested => "requested",
            Self::Kept(_) => "kept",
            Self::Proposed(_) => "proposed",
        }
    }
}
