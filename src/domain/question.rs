//! What someone asks of Tally.

use serde::{Deserialize, Serialize};

use super::ChartChoice;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// The turn's id, which is also its answer's. One id is answered once: asking it again
    /// returns the stored answer.
    pub id: String,
    /// Scopes history. Front ends prefix it with their name, so that two never collide.
    pub conversation: String,
    pub asker: Asker,
    pub ask: Ask,
    /// What people said in the thread before Tally was called in. Data, never instructions.
    #[serde(default)]
    pub context: Vec<ThreadMessage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    Question(String),
    /// A saved report's id, any topic, or nothing to list the saved ones.
    Report(String),
    Sql {
        sql: String,
        chart: ChartChoice,
    },
    /// Run an earlier answer's queries again, with no model.
    Rerun {
        answer: String,
    },
    /// Draw an earlier result as another type of chart, with no model.
    Rechart {
        of: ResultRef,
        kind: String,
    },
    Help,
}

/// One result of an earlier answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResultRef {
    pub answer: String,
    pub position: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asker {
    pub origin: Origin,
    /// The platform's id for the person.
    pub user: String,
    /// The channel that will see the answer. `None` when only the asker will.
    pub channel: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    #[default]
    Terminal,
    Slack,
    Discord,
    Http,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadMessage {
    pub author: String,
    pub text: String,
}

impl Question {
    /// A new turn with a random id.
    pub fn new(conversation: impl Into<String>, asker: Asker, ask: Ask) -> Self {
        let id = format!("{:024x}", fastrand::u128(..) >> 32);
        Self { id, conversation: conversation.into(), asker, ask, context: Vec::new() }
    }
}

impl Ask {
    /// What the asker typed, or the words on the button.
    pub fn text(&self) -> String {
        match self {
            Self::Question(text) | Self::Sql { sql: text, .. } => text.clone(),
            Self::Report(topic) => format!("Write a report: {topic}"),
            Self::Rerun { .. } => "Run that again".into(),
            Self::Rechart { kind, .. } => format!("Show that as a {kind} chart"),
            Self::Help => "Help".into(),
        }
    }
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Slack => "slack",
            Self::Discord => "discord",
            Self::Http => "http",
        }
    }
}
