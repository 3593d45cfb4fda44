//! Why the guard declined a query.

/// A plain sentence, for the asker and for the model that repairs the query.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Refusal(Box<Reason>);

/// It is boxed, as every frame of a walk down a deep query has room for many refusals.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Reason {
    message: String,
    /// The message in the asker's language, where there is one.
    translated: Option<String>,
    syntax: bool,
}

impl Refusal {
    /// The query was understood, and may not run.
    pub fn forbidden(message: impl Into<String>) -> Self {
        Self(Box::new(Reason { message: message.into(), translated: None, syntax: false }))
    }

    /// The same, for a refusal that askers meet, which `write` words for them and for the model.
    pub fn worded(write: impl Fn() -> String) -> Self {
        let message = crate::locale::in_english(&write);
        Self(Box::new(Reason { message, translated: Some(write()), syntax: false }))
    }

    pub fn for_asker(&self) -> &str {
        self.0.translated.as_ref().unwrap_or(&self.0.message)
    }

    pub(super) fn syntax(problem: impl std::fmt::Display) -> Self {
        let message = format!("The SQL has a syntax error: {problem}.");
        Self(Box::new(Reason { message, translated: None, syntax: true }))
    }

    /// Whether the text could not be read as SQL at all.
    pub fn is_syntax(&self) -> bool {
        self.0.syntax
    }
}

/// The start of `text`, short enough to quote in a message.
pub(super) fn excerpt(text: &str) -> String {
    const LETTERS: usize = 60;
    let start: String = text.chars().take(LETTERS).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    start.split_whitespace().collect::<Vec<_>>().join(" ") + more
}
