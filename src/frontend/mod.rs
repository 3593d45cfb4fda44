//! Translation at the edge, between the service and those who ask.

pub mod discord;
pub mod http;
pub mod mcp;
pub mod slack;
pub mod terminal;

use crate::config::{Config, ConfigError};

const MAX_CONVERSATION_NAME_LENGTH: usize = 200;

/// For a name that a program chose. The error says what a name may be.
fn check_conversation_name(name: &str) -> Result<(), String> {
    let fits = (1..=MAX_CONVERSATION_NAME_LENGTH).contains(&name.chars().count());
    (fits && !name.contains(char::is_control)).then_some(()).ok_or_else(|| {
        format!("A conversation's name is one line of 1 to {MAX_CONVERSATION_NAME_LENGTH} characters.")
    })
}

/// The address that replaces a platform's own, with no trailing slash.
fn api_url(config: &Config, variable: &str) -> Result<Option<String>, ConfigError> {
    let Some(url) = config.variable(variable) else { return Ok(None) };
    match url::Url::parse(&url) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            Ok(Some(url.as_str().trim_end_matches('/').into()))
        }
        _ => Err(ConfigError(format!("{variable} must be a URL that starts with http:// or https://"))),
    }
}

/// For a field that a platform may send as `null`.
fn null_as_default<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de> + Default,
{
    <Option<T> as serde::Deserialize>::deserialize(deserializer).map(Option::unwrap_or_default)
}
