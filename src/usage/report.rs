//! What `tally usage --json` prints and the API returns. The comments are the OpenAPI descriptions.

use schemars::JsonSchema;
use serde::Serialize;

use crate::domain::{Decision, Usage};

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[schemars(rename = "UsageReport")]
pub struct Report {
    /// The first day, in the business's time zone.
    pub since: String,
    /// The last day.
    pub until: String,
    #[serde(flatten)]
    pub outcomes: Outcomes,
    /// The number of 👎 given in the period.
    pub rated_down: u64,
    pub latency: Latency,
    pub tokens: Tokens,
    /// What the turns' queries scanned, on databases that charge for that.
    pub warehouse_bytes: u64,
    /// What Tally's own samples scanned there.
    pub sample_bytes: u64,
    /// Each day that had a turn.
    pub days: Vec<Day>,
    /// How many people and tokens asked.
    pub people_count: u64,
    /// Those who asked most.
    pub people: Vec<Person>,
    pub commonest_questions: Vec<Item>,
    pub declined_questions: Vec<Item>,
    pub refused_questions: Vec<Item>,
    pub failed_questions: Vec<Item>,
    pub corrected_questions: Vec<Item>,
    pub rated_down_questions: Vec<Item>,
    /// What Tally could not answer, grouped by the words that it lacks.
    pub to_define: Vec<Topic>,
}

/// How turns ended. All but `corrected` add up to `turns`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Outcomes {
    pub turns: u64,
    pub answered: u64,
    /// Tally said that the data cannot answer it.
    pub declined: u64,
    /// Tally asked what was meant.
    pub asked_back: u64,
    /// By the guard, the policy, a budget or an approver.
    pub refused: u64,
    pub failed: u64,
    /// Small talk, talk between people, descriptions over MCP, and turns that were stopped or held for approval.
    pub other: u64,
    /// The turns that corrected an earlier answer.
    pub corrected: u64,
}

/// From a question to the end of its answer.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Latency {
    /// How many turns were timed.
    pub turns: u64,
    /// How many of those are from before state format 4, and have the sum of their steps as their time.
    pub estimated: u64,
    pub median_seconds: Option<f64>,
    pub p95_seconds: Option<f64>,
    pub max_seconds: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Tokens {
    pub model_calls: u64,
    /// Whole prompts, cached or not.
    pub input: u64,
    /// The part of `input` that was read from the provider's cache.
    pub cached: u64,
    pub output: u64,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Day {
    pub day: String,
    pub turns: u64,
    pub answered: u64,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Person {
    /// Their latest display name in the period, or else their id.
    pub name: String,
    pub id: String,
    pub origin: String,
    #[serde(flatten)]
    pub outcomes: Outcomes,
    /// Input and output together.
    pub tokens: u64,
    pub warehouse_bytes: u64,
}

/// One wording of a question.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "UsageItem")]
pub struct Item {
    /// With `#` for each figure that may come from an answer.
    pub question: String,
    pub count: u64,
    pub people: u64,
    /// The latest day.
    pub last: String,
    /// The latest turn, for `tally trace`.
    pub turn: String,
    /// Why it was refused or failed, in fixed words, or the correction.
    pub note: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Topic {
    /// The words that the questions share.
    pub term: String,
    /// How often they were asked.
    pub count: u64,
    pub people: u64,
    /// The commonest wordings.
    pub examples: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Queue {
    /// The oldest proposals.
    pub proposals: Vec<Waiting>,
    pub suspicions: Vec<Waiting>,
    /// How many more wait behind these.
    pub more: u64,
    /// Whether the caller is a curator.
    pub may_settle: bool,
    /// Names each database whose part of the queue could not be read.
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Waiting {
    pub id: String,
    pub database: String,
    pub wording: String,
    /// What a proposal would enforce or replace, or the evidence for a suspicion.
    pub remarks: Vec<String>,
    /// Who proposed it.
    pub by: Option<String>,
    /// Whether `#` stands for something in it.
    pub is_masked: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Settlement {
    pub id: String,
    pub kind: Kind,
    pub approved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "WaitingKind")]
pub enum Kind {
    Proposal,
    Suspicion,
}

impl Outcomes {
    pub(super) fn add(&mut self, decision: Decision, corrects: bool) {
        use Decision::*;
        self.turns += 1;
        self.corrected += u64::from(corrects);
        *match decision {
            Answered | Approved => &mut self.answered,
            Declined => &mut self.declined,
            Clarify => &mut self.asked_back,
            Refused | NotAdmitted | OverBudget | Rejected => &mut self.refused,
            Failed => &mut self.failed,
            SmallTalk | Silent | Stopped | Held => &mut self.other,
        } += 1;
    }
}

impl Tokens {
    pub(super) fn add(&mut self, usage: &Usage) {
        self.model_calls += u64::from(usage.model_calls);
        self.input = self.input.saturating_add(usage.input_tokens);
        self.cached = self.cached.saturating_add(usage.cache_read_tokens);
        self.output = self.output.saturating_add(usage.output_tokens);
    }
}
