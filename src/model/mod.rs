//! Language models, behind one streamed call.

mod anthropic;
mod client;
mod embedder;
mod events;
mod fallback;
mod headers;
mod http;
mod json_reply;
mod openai;
mod schema;
mod setup;
mod truncation;
mod whole_reply;

use std::sync::Arc;

use async_trait::async_trait;
use futures::stream::BoxStream;

use crate::domain::Usage;
use crate::say;

pub use embedder::{Embedder, Purpose};
pub use json_reply::JsonReply;
pub use schema::strict_schema;
pub use setup::{Settings, SetupError, connect};
pub use whole_reply::{ask, whole_reply};

#[async_trait]
pub trait Model: Send + Sync {
    /// As in `TALLY_MODEL`: `anthropic:NAME` or `openai:NAME`.
    fn name(&self) -> &str;

    /// Starts a reply. The stream ends only when the reply is whole: anything else is an error
    /// item. Dropping it hangs up.
    async fn stream(&self, request: &Request) -> Result<Reply, ModelError>;
}

pub type Reply = BoxStream<'static, Result<Chunk, ModelError>>;

#[derive(Clone, Debug)]
pub struct Request {
    /// The system prompt. The same bytes on every call, and marked for the provider's cache.
    pub prefix: Arc<str>,
    /// Alternating, and ending with the user's.
    pub messages: Vec<Message>,
    /// A JSON schema within what both providers' strict modes accept.
    pub schema: Arc<serde_json::Value>,
    pub max_tokens: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Message {
    User(String),
    Assistant(String),
}

impl Request {
    /// The prefix, then each message.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let messages =
            self.messages.iter().map(|(Message::User(text) | Message::Assistant(text))| text.as_str());
        std::iter::once(&*self.prefix).chain(messages)
    }
}

impl Message {
    /// The form that both APIs take. Anthropic refuses a blank turn.
    fn to_json(&self) -> serde_json::Value {
        let (role, text) = match self {
            Self::User(text) => ("user", text),
            Self::Assistant(text) => ("assistant", text),
        };
        serde_json::json!({"role": role, "content": if text.trim().is_empty() { "(empty)" } else { text }})
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Chunk {
    Text(String),
    /// Tokens to add to those already reported for this call.
    Usage(Usage),
}

/// Each reads as a plain sentence that an asker can be shown, and holds no secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    #[error("The model could not be reached: {0}.")]
    Unreachable(String),
    #[error("The model's provider turned the request down (HTTP {status}): {message}")]
    Rejected { status: u16, message: String },
    #[error("The model went silent for {seconds} seconds.")]
    Stalled { seconds: u64 },
    #[error("The model's reply broke off: {0}.")]
    Cut(String),
    #[error("The model's reply ran past its length limit.")]
    OutOfRoom,
    #[error("The model declined to answer.")]
    Declined,
    #[error("The model's reply could not be read: {0}.")]
    Malformed(String),
    #[error(
        "The model's server read only {tokens} tokens of a prompt of {characters} characters, so its reply \
         was not used. Raise its context size (for Ollama, OLLAMA_CONTEXT_LENGTH or num_ctx)."
    )]
    PromptCut { tokens: u64, characters: usize },
}

impl ModelError {
    /// The error for the asker. In another language it is put briefly, ahead of the cause in English.
    pub fn for_asker(&self) -> String {
        say!("failure-model", cause = self.to_string())
    }

    fn off_schema() -> Self {
        Self::Malformed("the provider could not hold it to the form asked for".into())
    }

    /// Whether even the part of the reply that arrived whole must not be used.
    pub fn voids_reply(&self) -> bool {
        matches!(self, Self::PromptCut { .. }) || *self == Self::off_schema()
    }
}
