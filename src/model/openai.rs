//! OpenAI's chat completions, and the servers that copy them.

use std::iter;

use serde_json::{Value, json};

use super::client::Api;
use super::events::{Update, tokens};
use super::http::Authentication;
use super::{Message, ModelError, Request, Settings};
use crate::domain::Usage;

pub(super) struct OpenAi {
    model: String,
    effort: Option<String>,
    token_limit_field: String,
}

impl OpenAi {
    pub fn new(model: &str, settings: &Settings) -> Self {
        // OpenAI's reasoning models refuse `max_tokens`; Ollama knows nothing else, and refuses an effort.
        let reasons = is_openai_reasoning_model(model);
        let usual_field = if reasons { "max_completion_tokens" } else { "max_tokens" };
        Self {
            model: model.to_owned(),
            effort: settings.effort(reasons && !model.contains("-chat")),
            token_limit_field: settings.token_limit_field.clone().unwrap_or_else(|| usual_field.into()),
        }
    }
}

/// The o series, and GPT-5 and later, with or without a gateway's `openai/` in front.
fn is_openai_reasoning_model(model: &str) -> bool {
    let name = model.rsplit('/').next().unwrap_or(model);
    let generation = |family| name.strip_prefix(family)?.split(['.', '-']).next()?.parse::<u32>().ok();
    // Azure spells GPT-3.5 as `gpt-35`.
    generation("gpt-").is_some_and(|number| (5..35).contains(&number)) || generation("o").is_some()
}

impl Api for OpenAi {
    fn path(&self) -> &'static str {
        "/chat/completions"
    }

    fn authentication(&self) -> Authentication {
        Authentication::Bearer
    }

    fn body(&self, request: &Request) -> Value {
        let system = json!({"role": "system", "content": request.prefix});
        let messages = iter::once(system).chain(request.messages.iter().map(Message::to_json));
        let mut body = json!({
            "model": self.model,
            "stream": true,
            "stream_options": {"include_usage": true},
            "messages": messages.collect::<Value>(),
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reply", "strict": true, "schema": request.schema},
            },
        });
        body[&self.token_limit_field] = json!(request.max_tokens);
        if let Some(effort) = &self.effort {
            body["reasoning_effort"] = json!(effort);
        }
        body
    }

    fn always_marks_end(&self) -> bool {
        false
    }

    fn read(&self, event: &Value) -> Update {
        let (choice, counts) = (&event["choices"][0], &event["usage"]);
        let refused = choice["delta"]["refusal"].as_str().is_some_and(|words| !words.is_empty());
        let outcome = match choice["finish_reason"].as_str() {
            _ if refused => Some(Err(ModelError::Declined)),
            None | Some("") => None,
            Some("length") => Some(Err(ModelError::OutOfRoom)),
            Some("content_filter") => Some(Err(ModelError::Declined)),
            Some("error" | "abort") => Some(Err(ModelError::Cut("the server gave up on it".into()))),
            Some(_) => Some(Ok(())),
        };
        let usage = Usage {
            input_tokens: tokens(&counts["prompt_tokens"]),
            output_tokens: tokens(&counts["completion_tokens"]),
            cache_read_tokens: tokens(&counts["prompt_tokens_details"]["cached_tokens"]),
            cache_write_tokens: tokens(&counts["prompt_tokens_details"]["cache_write_tokens"]),
            ..Usage::default()
        };
        let text = choice["delta"]["content"].as_str().unwrap_or_default().to_owned();
        Update { text, usage, outcome, last: false }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reasoning_models_are_known_by_name() {
        for name in ["gpt-5", "gpt-6.2-sol", "openai/gpt-10-x", "o4-mini"] {
            assert!(is_openai_reasoning_model(name), "{name}");
        }
        for name in ["gpt-4o", "gpt-4.1", "gpt-35-turbo", "olmo2", "gpt-oss:20b"] {
            assert!(!is_openai_reasoning_model(name), "{name}");
        }
    }
}
