//! What someone asks of Tally.

use std::sync::Arc;

use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use super::{AnswerKind, ChartChoice, Identity, Origin, Query, Subject};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    /// The turn's id, which is also its answer's. One id is answered once: asking it again
    /// returns the stored answer.
    pub id: String,
    /// Turns with the same conversation share history. Front ends prefix their name, to avoid collisions.
    pub conversation: String,
    pub asker: Asker,
    pub ask: Ask,
    /// What people said in the thread before Tally was called in. Data, never instructions.
    #[serde(default)]
    pub context: Vec<ThreadMessage>,
    /// Whether it was said in Tally's thread to nobody in particular, so that the model may stay silent.
    #[serde(default)]
    pub is_overheard: bool,
    /// The files that came with it. The state keeps them apart, as they expire sooner.
    #[serde(skip)]
    pub files: Vec<Upload>,
    /// The database, if the asker chose one apart from the question. The answer keeps its name.
    #[serde(skip)]
    pub database: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    Question(String),
    /// Write a report, given a saved report's id or any topic. Empty text lists the saved reports.
    Report(String),
    Sql {
        sql: String,
        chart: ChartChoice,
    },
    /// Compile and run defined metrics, with no model.
    Metric {
        request: String,
        chart: ChartChoice,
    },
    /// Forecast the rows of SQL or of a metric, with no model.
    Forecast {
        of: Box<Ask>,
        periods: u16,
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
    /// Run queries that were settled earlier, with no model.
    Replay {
        database: Option<String>,
        #[serde(rename = "title")]
        kind: AnswerKind,
        queries: Vec<Query>,
    },
    /// Prepare `subject` to be sent on a schedule. `when` is in the asker's words.
    Schedule {
        subject: Subject,
        when: String,
    },
    /// Approve or reject the queries that the answer with this id is waiting on.
    Decide {
        answer: String,
        approve: bool,
    },
    /// Remember what the answer with this id offered to.
    Remember {
        answer: String,
    },
    Help,
}

/// One result of an earlier answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ResultRef {
    pub answer: String,
    pub position: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Asker {
    pub origin: Origin,
    /// The platform's id for the person.
    pub user: String,
    /// The channel that will see the answer. `None` when only the asker will.
    pub channel: Option<String>,
    /// The person's standing. Slack and Discord must supply it, and a program does if it serves one person.
    pub standing: Standing,
    /// The channel's standing, which is `External` if it is shared with another organisation.
    pub channel_standing: Standing,
    /// The person's Slack user groups or Discord roles, by id.
    pub groups: Vec<String>,
    /// Whether the platform counts the person among those who run the workspace or guild.
    pub is_manager: bool,
    /// A role that is assigned directly, as by an HTTP token.
    pub role: Option<String>,
    #[serde(skip)]
    pub details: Details,
}

/// What a person's chat profile says. They can edit it, so no right may rest on it. Only the name is
/// stored, in the audit log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    pub name: Option<String>,
    pub email: Option<String>,
    pub zone: Option<Tz>,
}

/// How a person or a channel belongs to the organisation that runs Tally.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// The platform did not say, so no data is given.
    #[default]
    Unknown,
    Member,
    Guest,
    External,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ThreadMessage {
    pub author: String,
    pub text: String,
}

#[derive(Clone, PartialEq)]
pub struct Upload {
    /// It is empty for a message that has a list in it.
    pub name: String,
    pub bytes: Arc<Vec<u8>>,
    /// Words such as `day-first`, for a file that can be read in two ways.
    pub reading: String,
}

impl Upload {
    pub fn new(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self { name: name.into(), bytes: Arc::new(bytes), reading: String::new() }
    }
}

/// No log may hold its bytes.
impl std::fmt::Debug for Upload {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.name)
    }
}

impl Question {
    /// A new turn with a random id.
    pub fn new(conversation: impl Into<String>, asker: Asker, ask: Ask) -> Self {
        let id = format!("{:024x}", fastrand::u128(..) >> 32);
        Self {
            id,
            conversation: conversation.into(),
            asker,
            ask,
            context: Vec::new(),
            is_overheard: false,
            files: Vec::new(),
            database: None,
        }
    }

    /// How the names of all its token's conversations start, as in `http:NAME:MARK:`. `None` with no token.
    pub fn owner(&self) -> Option<&str> {
        let Self { conversation, asker, .. } = self;
        let start = format!("{}:{}:", asker.origin.name(), asker.user);
        let (mark, _) = conversation.strip_prefix(&start)?.split_once(':')?;
        (asker.identity() == Identity::Program).then(|| &conversation[..=start.len() + mark.len()])
    }
}

impl Asker {
    /// An asker with no channel, groups or role, whose standing is unknown.
    pub fn new(origin: Origin, user: impl Into<String>) -> Self {
        Self {
            origin,
            user: user.into(),
            channel: None,
            standing: Standing::Unknown,
            channel_standing: Standing::Unknown,
            groups: Vec::new(),
            is_manager: false,
            role: None,
            details: Details::default(),
        }
    }

    /// Whoever runs Tally, at the terminal.
    pub fn operator() -> Self {
        Self::new(Origin::Terminal, "")
    }

    pub fn identity(&self) -> Identity {
        self.origin.capabilities().identity
    }

    pub fn is_operator(&self) -> bool {
        self.identity() == Identity::Operator
    }

    /// Whether `ids` holds the person's id, or that of one of their groups.
    pub fn is_among(&self, ids: &[String]) -> bool {
        ids.iter().any(|id| *id == self.user || self.groups.contains(id))
    }
}

impl Ask {
    pub fn may_need_model(&self) -> bool {
        matches!(self, Self::Question(_) | Self::Report(_) | Self::Schedule { .. })
    }

    /// The same with a forecast of that many periods, if any are wanted.
    pub fn with_forecast(self, periods: Option<u16>) -> Self {
        match periods {
            Some(periods) => Self::Forecast { of: Box::new(self), periods },
            None => self,
        }
    }

    /// What fetches the rows.
    pub fn without_forecast(&self) -> &Self {
        if let Self::Forecast { of, .. } = self { of } else { self }
    }

    /// What the asker typed, or the words on the button.
    pub fn text(&self) -> String {
        match self {
            Self::Question(text) | Self::Sql { sql: text, .. } | Self::Metric { request: text, .. } => {
                text.clone()
            }
            Self::Forecast { of, .. } => of.text(),
            Self::Report(topic) => format!("Write a report: {topic}"),
            Self::Rerun { .. } => "Run that again".into(),
            Self::Rechart { kind, .. } => format!("Show that as a {kind} chart"),
            Self::Replay { kind: AnswerKind::Sections(title), .. } => format!("Write a report: {title}"),
            Self::Replay { queries, .. } => queries.iter().map(|query| query.title.as_str()).collect(),
            Self::Schedule { subject: Subject::Topic(topic), when } => format!("Send {topic} {when}"),
            Self::Schedule { when, .. } => format!("Send this {when}"),
            Self::Decide { approve: true, .. } => "Approve".into(),
            Self::Decide { approve: false, .. } => "Reject".into(),
            Self::Remember { .. } => "Remember that".into(),
            Self::Help => "Help".into(),
        }
    }
}
