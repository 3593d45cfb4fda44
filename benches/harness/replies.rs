//! `replies.json`: what a model replied to each of the benchmark's prompts, and its recorder.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::support::model::Seen;

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/replies.json");

#[derive(Default, Deserialize, Serialize)]
pub struct Replies {
    /// Who replied.
    pub model: String,
    /// By question. A report's sections are questions too.
    replies: BTreeMap<String, ToQuestion>,
}

#[derive(Default, Deserialize, Serialize)]
struct ToQuestion {
    /// The first plan, then each correction.
    plans: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prose: Option<String>,
}

impl Replies {
    pub fn load() -> Result<Self> {
        Ok(serde_json::from_str(&std::fs::read_to_string(FILE)?)?)
    }

    pub fn save(&self) -> Result<()> {
        Ok(std::fs::write(FILE, serde_json::to_string_pretty(self)? + "\n")?)
    }

    pub fn to(&self, seen: &Seen) -> Option<&String> {
        let replies = self.replies.get(question(seen))?;
        if wants_prose(seen) { replies.prose.as_ref() } else { replies.plans.get(seen.messages.len() / 2) }
    }

    pub fn keep(&mut self, seen: &Seen, reply: String) {
        let replies = self.replies.entry(question(seen).to_owned()).or_default();
        if wants_prose(seen) { replies.prose = Some(reply) } else { replies.plans.push(reply) }
    }
}

pub fn wants_prose(seen: &Seen) -> bool {
    seen.schema["properties"]["text"].is_object()
}

/// A plan's question follows the recalled examples, and a comment's comes before the results.
pub fn question(seen: &Seen) -> &str {
    let mut questions = seen.messages[0].lines().filter_map(|line| line.strip_prefix("Question: "));
    if wants_prose(seen) { questions.next() } else { questions.next_back() }.unwrap_or_default()
}

/// Passes a request on to an OpenAI-compatible server, and returns the text of its reply.
pub async fn ask_real_model(url: &str, seen: &Seen) -> Result<String> {
    let mut body = seen.body.clone();
    body.as_object_mut().context("a request is an object")?.retain(|name, _| !name.starts_with("stream"));
    let key = std::env::var("OPENAI_API_KEY").unwrap_or_default();
    let request = reqwest::Client::new().post(format!("{url}/chat/completions")).bearer_auth(key).json(&body);
    let reply: Json = request.send().await?.error_for_status()?.json().await?;
    Ok(reply["choices"][0]["message"]["content"].as_str().context("the reply has no text")?.to_owned())
}
