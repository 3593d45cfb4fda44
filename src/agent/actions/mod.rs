//! What the model may reply. Each action is one type, whose fields are its schema. Its part of the prompt and
//! its handler are in the same file.

mod alert;
pub mod explore;
mod introduce;
mod lesson;
mod look;
pub mod method;
pub mod metric;
mod outline;
mod outlook;
mod query;
pub mod rechart;
pub mod schedule;
mod verified;
pub mod why;
mod words;

use std::sync::{Arc, LazyLock};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

pub use query::QueryPlan;

use super::planner::{AttemptError, Next, Planner};
use super::streaming::Unread;
use crate::domain::Answer;
use crate::model::{ModelError, strict_schema};
use crate::say;

#[async_trait]
trait Action: JsonSchema + Sized {
    const PROMPT: &str;
    /// Whether the model may answer a report's section with this action.
    const SUITS_A_SECTION: bool;

    /// `unread` is present only for an action that can start before its reply ends.
    async fn perform(self, planner: &mut Planner<'_>, unread: Option<Unread>) -> Result<Next, AttemptError>;
}

macro_rules! actions {
    ($($name:ident: $action:ty),* $(,)?) => {
        /// Each action is known by its first key, which saves the tokens of a tag.
        #[derive(Deserialize)]
        #[serde(untagged)]
        pub enum Plan {
            $($name($action)),*
        }

        pub const PROMPTS: &[&str] = &[$(<$action>::PROMPT),*];

        /// The reply's schema. Strict modes allow no `anyOf` at the root, so it is wrapped in `do`.
        pub static SCHEMA: LazyLock<Arc<Json>> = LazyLock::new(|| {
            let choice = json!({"anyOf": [$(strict_schema::<$action>()),*]});
            Arc::new(json!({"type": "object", "properties": {"do": choice}, "required": ["do"], "additionalProperties": false}))
        });

        impl Plan {
            pub(super) async fn perform(self, planner: &mut Planner<'_>, unread: Option<Unread>) -> Result<Next, AttemptError> {
                match self {
                    $(Self::$name(action) => perform(action, planner, unread).await),*
                }
            }
        }
    };
}

actions! {
    Query: query::QueryPlan,
    Value: query::SingleValue,
    Metric: metric::Metric,
    Fix: query::Fix,
    Keep: query::Keep,
    Verified: verified::Verified,
    Lesson: lesson::Lesson,
    Rechart: rechart::Rechart,
    Method: method::Method,
    Report: outline::Outline,
    Why: why::Why,
    Explore: explore::Explore,
    Look: look::Look,
    Forecast: outlook::Forecast,
    Usual: outlook::Usual,
    Schedule: schedule::Schedule,
    Alert: alert::Alert,
    Introduce: introduce::Introduce,
    Clarify: words::Clarify,
    Reply: words::Reply,
    Talk: words::Talk,
    Refuse: words::Refuse,
    Silent: words::Silent,
}

async fn perform<A: Action>(
    action: A,
    planner: &mut Planner<'_>,
    unread: Option<Unread>,
) -> Result<Next, AttemptError> {
    if planner.is_section && !A::SUITS_A_SECTION {
        return Ok(Answer::failed(say!("failure-section")).into());
    }
    action.perform(planner, unread).await
}

impl Plan {
    /// Reads a whole reply, or as much of one as has arrived.
    pub fn read(reply: &Json) -> Result<Self, ModelError> {
        Self::deserialize(reply.get("do").unwrap_or(reply))
            .map_err(|_| ModelError::Malformed("it is not one of the replies that Tally asked for".into()))
    }

    pub(super) fn can_start_early(&self) -> bool {
        matches!(self, Self::Query(_) | Self::Value(_) | Self::Report(_))
    }

    pub fn into_query(self) -> Option<QueryPlan> {
        match self {
            Self::Query(plan) => Some(plan),
            Self::Value(value) => Some(value.into()),
            _ => None,
        }
    }
}
