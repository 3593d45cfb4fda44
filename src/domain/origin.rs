//! The front ends, and what each can do. The rest of Tally asks that, and never which one it is.

use serde::{Deserialize, Serialize};

/// The front end that a question came from. It has no default, so none passes for the terminal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Terminal,
    Slack,
    Discord,
    Http,
    Mcp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    pub identity: Identity,
    /// Whether it can post with nobody asking, as schedules and alerts need.
    pub can_post_later: bool,
    /// Whether a thread can have fewer readers than its channel.
    pub has_private_threads: bool,
    /// Whether a model asks and reads. It gets only what a provider may be sent, and curates nothing.
    pub is_read_by_model: bool,
}

/// Whom a front end speaks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// Whoever runs Tally. They hold its credentials, so no budget or approval binds them.
    Operator,
    /// A program, which may serve many people.
    Program,
    /// A person whose standing the chat platform reports.
    Person,
}

impl Origin {
    pub fn name(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Slack => "slack",
            Self::Discord => "discord",
            Self::Http => "http",
            Self::Mcp => "mcp",
        }
    }

    pub fn capabilities(self) -> Capabilities {
        use Identity::{Operator, Person, Program};
        let plain = |identity| Capabilities {
            identity,
            can_post_later: false,
            has_private_threads: false,
            is_read_by_model: false,
        };
        match self {
            Self::Terminal => plain(Operator),
            Self::Http => plain(Program),
            Self::Mcp => Capabilities { is_read_by_model: true, ..plain(Program) },
            Self::Slack => Capabilities { can_post_later: true, ..plain(Person) },
            Self::Discord => {
                Capabilities { can_post_later: true, has_private_threads: true, ..plain(Person) }
            }
        }
    }
}
