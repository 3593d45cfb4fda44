//! What one check found.

use std::fmt::Display;

use serde::Serialize;

use crate::render::prose;

#[derive(Clone, Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub status: Verdict,
    pub message: String,
    /// How to mend it. Every failure and warning has one.
    pub remedy: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Ok,
    /// Not set up, or behind something that failed.
    Skipped,
    /// Tally runs, but does less than it could.
    Warning,
    Failed,
}

impl Check {
    pub fn ok(name: &str, message: impl Display) -> Self {
        Self { name: name.into(), status: Verdict::Ok, message: sentence(message), remedy: None }
    }

    pub fn skipped(name: &str, message: impl Display) -> Self {
        Self { status: Verdict::Skipped, ..Self::ok(name, message) }
    }

    pub fn warning(name: &str, message: impl Display, remedy: impl Into<String>) -> Self {
        Self { status: Verdict::Warning, remedy: Some(remedy.into()), ..Self::ok(name, message) }
    }

    pub fn failed(name: &str, message: impl Display, remedy: impl Into<String>) -> Self {
        Self { status: Verdict::Failed, ..Self::warning(name, message, remedy) }
    }

    pub fn wrong_setting(name: &str, mistake: impl Display) -> Self {
        Self::failed(name, mistake, "Correct that in the environment, .env or tally.toml.")
    }
}

fn sentence(message: impl Display) -> String {
    let message = format!("{message:#}");
    if message.ends_with(['.', '?']) { message } else { message + "." }
}

/// The first few names, and how many more there are.
pub fn some_of(names: impl IntoIterator<Item = impl Display>, most: usize) -> String {
    let names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    prose::list(names.iter().cloned(), names.len() as u64, most)
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
