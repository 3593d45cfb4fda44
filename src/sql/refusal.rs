//! Why the guard declined a query.

/// A plain sentence, for the asker and for the model that repairs the query.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    message: String,
    /// The message in the asker's language, where there is one.
    translated: Option<String>,
    syntax: bool,
}

impl Refusal {
    /// The query was understood, and may not run.
    pub fn forbidden(message: impl Into<String>) -> Self {
        Self { message: message.into(), translated: None, syntax: false }
    }

    /// The same, for a refusal that askers meet, which `write` words for them and for the model.
    pub fn worded(write: impl Fn() -> String) -> Self {
        Self { translated: Some(write()), ..Self::forbidden(crate::locale::in_english(&write)) }
    }

    pub fn for_asker(&self) -> &str {
        self.translated.as_ref().unwrap_or(&self.message)
    }

    pub(super) fn syntax(problem: impl std::fmt::Display) -> Self {
        Self { message: format!("The SQL has a syntax error: {problem}."), translated: None, syntax: true }
    }

    /// Whether the text could not be read as SQL at all.
    pub fn is_syntax(&self) -> bool {
        self.syntax
    }
}

/// The start of `text`, short enough to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    const LETTERS: usize = 60;
    let start: String = text.chars().take(LETTERS).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    start.split_whitespace().collect::<Vec<_>>().join(" ") + more
}
