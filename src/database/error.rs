//! What can go wrong with a database, in plain sentences.

use std::time::Duration;

use crate::connection::{UrlError, describe_failure};
use crate::sql::Refusal;
use crate::{locale, say};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum QueryError {
    /// Tally declined to run it: the guard did, or its estimated cost is past the limit.
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("That data is read only with approval, so it cannot be probed. Write the final query.")]
    NeedsApproval,
    /// The engine's own words, and its hint.
    #[error("The database rejected the query: {0}")]
    Invalid(String),
    #[error("The query timed out after {} s and was stopped.", (.0.as_secs_f64() * 100.0).round() / 100.0)]
    TimedOut(Duration),
    /// No change to the query would help.
    #[error("The database is unavailable: {}.", .0.trim_end_matches('.'))]
    Unavailable(String),
    /// The result would mislead until an administrator acts. These sentences say why, and how.
    #[error("{0}")]
    NeedsSetup(String),
}

/// For a mistake in the URL that only the server could show.
impl From<UrlError> for QueryError {
    fn from(error: UrlError) -> Self {
        Self::NeedsSetup(error.to_string())
    }
}

impl QueryError {
    /// The error in the asker's language. What the engine or the guard said stays as it is.
    pub fn for_asker(&self) -> String {
        match self {
            Self::Refused(refusal) => refusal.for_asker().to_owned(),
            Self::Invalid(cause) => say!("failure-rejected", cause = cause),
            Self::TimedOut(time) => {
                let seconds = (time.as_secs_f64() * 100.0).round() / 100.0;
                say!("failure-timed-out", seconds = locale::respelt(&seconds.to_string()))
            }
            Self::Unavailable(cause) => say!("failure-unavailable", cause = cause.trim_end_matches('.')),
            Self::NeedsApproval | Self::NeedsSetup(_) => self.to_string(),
        }
    }

    /// Whether another query could do better.
    pub fn is_repairable(&self) -> bool {
        !matches!(self, Self::Unavailable(_) | Self::NeedsSetup(_))
    }

    /// Whether what was added to a query could be the cause, so that it may still run as it is written.
    pub fn may_be_of_widening(&self) -> bool {
        matches!(self, Self::Invalid(_) | Self::Refused(_))
    }

    /// For a failure that cannot be the query's fault.
    pub(super) fn unavailable(error: sqlx::Error) -> Self {
        Self::Unavailable(describe_failure(error))
    }

    /// For one of Tally's own statements, whose rejection no change to the query would mend.
    pub(super) fn of_set_up(self) -> Self {
        match self {
            Self::Invalid(cause) => Self::Unavailable(cause),
            other => other,
        }
    }

    pub(super) fn row_too_large(limit: usize) -> Self {
        Self::Invalid(format!(
            "a single row is larger than the limit of {limit} bytes. Select fewer or shorter columns."
        ))
    }
}
