//! The audit log's account of one turn. It holds no value from any result.

use serde::{Deserialize, Serialize};

use super::{Origin, Question, Usage};

/// A question that is refused for its length is still logged, cut to this many characters.
const MAX_QUESTION_CHARACTERS: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub turn: String,
    /// When the turn began, in Unix seconds.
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
    /// How many rows the answer's results have in all.
    pub rows: u64,
    pub usage: Usage,
    /// Whether the turn counts against the budgets.
    pub charged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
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
    Stopped,
    Silent,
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
    /// The query waits for approval.
    Held,
    Stopped,
}

impl Record {
    /// The entry of a turn that has only begun.
    pub fn new(question: &Question, at: i64) -> Self {
        let mut text = question.ask.text();
        for file in &question.files {
            text += &format!(" [{}]", if file.name.is_empty() { "pasted list" } else { &file.name });
        }
        Self {
            turn: question.id.clone(),
            at,
            origin: question.asker.origin,
            user: question.asker.user.clone(),
            channel: question.asker.channel.clone(),
            conversation: question.conversation.clone(),
            database: None,
            roles: Vec::new(),
            question: text.trim_start().chars().take(MAX_QUESTION_CHARACTERS).collect(),
            decision: Decision::Stopped,
            private: false,
            queries: Vec::new(),
            rows: 0,
            usage: Usage::default(),
            charged: false,
        }
    }

    /// The tokens that count against a budget. Cache reads are left out, as providers charge little for them.
    pub fn tokens(&self) -> u64 {
        self.usage.input_tokens.saturating_sub(self.usage.cache_read_tokens) + self.usage.output_tokens
    }
}

impl Decision {
    pub fn name(self) -> String {
        clap::ValueEnum::to_possible_value(&self).map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}
