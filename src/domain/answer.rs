//! What a turn returns. Every text in it is plain: front ends escape it and never parse it.

use std::ops::AddAssign;
use std::sync::Arc;

use chrono::DateTime;
use chrono_tz::Tz;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DataEnd, Finding, FindingKind, Outlook, Repeat, Statement, StepTime, Table, Teaching, Verdict};
use crate::locale::Language;
use crate::say;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// The answer has the same id as its question.
    pub id: String,
    pub status: Status,
    pub action: Action,
    /// The name of the database that was asked.
    pub database: Option<String>,
    #[serde(rename = "title")]
    pub kind: AnswerKind,
    /// The headline, a report's summary, the reply, the question asked back, or what failed.
    pub text: String,
    /// The model's reading of the rows.
    pub comment: Option<String>,
    /// A question has one result, and a report has one for each section.
    pub results: Vec<QueryResult>,
    /// The choices of a clarifying question.
    pub options: Vec<String>,
    /// Questions to try, listed under the text.
    pub suggestions: Vec<String>,
    /// These notes apply to the whole answer, not to one result.
    pub notes: Vec<String>,
    pub usage: Usage,
    pub steps: Vec<StepTime>,
    /// What the turn sent to the database. Only the operator is shown these.
    pub statements: Vec<Statement>,
    /// The one person who may be shown this answer. Anyone else is only told that it went to them.
    pub private_to: Option<String>,
    /// This is set while the answer's queries wait for someone to approve them.
    pub approval: Option<Approval>,
    /// The names of the files that it rests on, or asks about.
    pub files: Vec<String>,
    /// Whether it shows something of a file that no prompt may hold.
    pub is_withheld: bool,
    /// Whether the asker wants it as a workbook too.
    pub wants_workbook: bool,
    /// It is set if there are results.
    pub asked: Option<Asked>,
    /// What the asker wants scheduled.
    pub repeat: Option<Repeat>,
    /// A cacheable plan is evicted by this hash of its question.
    pub cached_under: Option<String>,
    /// What the asker said that would hold for later questions too.
    pub teaching: Option<Teaching>,
    #[serde(skip_serializing_if = "Language::is_english")]
    pub language: Language,
    /// Whether the model found that an overheard message was not for Tally. Nothing is shown or kept.
    #[serde(skip)]
    pub is_silent: bool,
    /// How the audit log counts it, if the model replied in its own words in place of an answer from the data.
    #[serde(skip)]
    pub replied: Option<super::Decision>,
}

/// The question and the time that rows were fetched for, as a workbook states them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub question: String,
    pub at: String,
}

impl Asked {
    pub fn new(question: String, at: DateTime<Tz>) -> Self {
        Self { question, at: at.format("%Y-%m-%d %H:%M %Z").to_string() }
    }
}

/// Whether an answer has sections. It is stored as the title, or as null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum AnswerKind {
    /// One result, or words alone.
    #[default]
    Single,
    /// A report or an exploration with this title. Each result has its own title and headline.
    Sections(String),
}

impl AnswerKind {
    pub fn title(&self) -> Option<&str> {
        match self {
            Self::Single => None,
            Self::Sections(title) => Some(title),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Approval {
    #[serde(rename = "title")]
    pub kind: AnswerKind,
    /// An approval runs exactly these queries.
    pub queries: Vec<Query>,
    /// The people and groups who may decide, by id.
    pub approvers: Vec<String>,
    /// When the request expires, in Unix seconds.
    pub expires_at: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Answered,
    Clarify,
    /// Declined before any query ran.
    Refused,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Query,
    Rechart,
    Report,
    /// Looked at the data before answering.
    Look,
    Clarify,
    #[default]
    Reply,
}

/// All that is needed to produce a result, now or later, with no model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Query {
    pub sql: String,
    /// The question, stated so that it stands alone.
    pub title: String,
    pub chart: ChartChoice,
    /// The headline, with placeholders for every figure.
    pub template: String,
    /// What the SQL assumes or corrects for.
    pub assumption: String,
    /// A second fair reading of the question, in a few words, or empty.
    pub other_reading: String,
    /// Whether the SQL rests on who asked, or on their time zone, and so is right for them alone.
    pub is_personal: bool,
    /// Whether a person vouched for this SQL.
    pub verified: bool,
    /// The language that it was asked in, which a scheduled run speaks too.
    #[serde(skip_serializing_if = "Language::is_english")]
    pub language: Language,
    /// The model saw these findings and kept the SQL anyway, so they are shown only as caveats.
    pub accepted: Vec<FindingKind>,
    /// The tags of the rules that the model says the SQL follows.
    pub cited_rules: Vec<String>,
    /// The rules that were in force when the SQL was written or approved. `None` until it has run.
    #[serde(default = "no_rules")]
    pub known_rules: Option<Vec<String>>,
    /// What a metric's definition or the model says of the result's columns.
    pub hints: Vec<ColumnHint>,
    /// This is set if code compiled the SQL from defined metrics.
    pub metric: Option<DefinedMetric>,
    /// What code works out from the rows, in place of the template.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outlook: Option<Outlook>,
    /// Whether the model says that the outlook's figure adds up over time. SQL cannot tell sales from seats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adds_up: Option<bool>,
    /// How many whole periods a watched series lacked when it first ran, which is taken as its normal delay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lag: Option<usize>,
    /// This is set if the SQL shows what accounts for a change, which is searched afresh whenever it runs again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    /// A metric's request, or SQL that gives the figure by date.
    pub figure: String,
    /// The two periods in words, so that they move on with the calendar.
    pub period: String,
    pub versus: String,
    /// The figure in the asker's words, or empty.
    pub subject: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DefinedMetric {
    /// What was asked of the metrics, which is compiled afresh whenever the query runs again.
    pub request: String,
    /// The definition of each metric, one to a line.
    pub definition: String,
}

/// A query that an earlier release stored predates every rule.
fn no_rules() -> Option<Vec<String>> {
    Some(Vec::new())
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ColumnHint {
    pub column: String,
    /// The column's heading, or empty.
    pub label: String,
    /// A currency's sign or code, `%` for 0 to 100, `fraction` for a share of 1, a word such as `days`, a
    /// period such as `month` or `fiscal quarter`, or empty.
    pub unit: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChartChoice {
    /// Code picks a chart, if the shape of the result suits one.
    #[default]
    Auto,
    None,
    /// A chart spec, in the short or the long form.
    Spec(serde_json::Value),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct QueryResult {
    pub query: Query,
    /// For a single question, the headline is also the answer's text.
    pub headline: String,
    /// Whether this is a report section that failed. If so, its headline says why.
    pub failed: bool,
    pub table: Arc<Table>,
    /// This is set when the query's own `LIMIT` left rows out.
    pub limited: Option<Limited>,
    pub findings: Vec<Finding>,
    /// The notes state assumptions, rows left out, and checks that did not run.
    pub notes: Vec<String>,
    /// One quiet line with the dates, the main filters and the age of the data. It may be empty.
    pub rests_on: String,
    /// How the query works, in plain steps. There are none if Tally could not follow it.
    pub method: Vec<String>,
    pub chart: Option<Chart>,
    /// What the chart leaves out, or why there is none.
    pub chart_notes: Vec<String>,
    /// The other types of chart that suit these rows.
    pub other_charts: Vec<String>,
    /// This is set when the period asked for begins after the last row of a table.
    pub data_end: Option<DataEnd>,
    /// This is set if the query watches for the unusual, and its rows were enough to tell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limited {
    /// The rows that there would be with no `LIMIT`. `None` if they were not counted.
    pub of: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Chart {
    /// The chart's type, such as `bar` or `line`. A long-form spec takes that of its first trace.
    pub kind: String,
    /// The spec that was drawn. It holds no data.
    pub spec: serde_json::Value,
    /// The whole Plotly figure, with its data.
    pub figure: Arc<serde_json::Value>,
    #[serde(skip)]
    pub png: Arc<[u8]>,
    /// Alternative text, which describes the picture for those who cannot see it.
    pub alt: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Usage {
    pub model_calls: u32,
    pub repairs: u32,
    /// The whole prompt, cached or not.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    /// What the turn's queries scanned. Only a database that charges for that tells it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scanned_bytes: Option<u64>,
}

impl Answer {
    /// An answer that is only words.
    pub fn message(status: Status, text: impl Into<String>) -> Self {
        Self { status, text: text.into(), ..Self::default() }
    }

    pub fn failed(text: impl Into<String>) -> Self {
        Self::message(Status::Failed, text)
    }

    pub fn refused(text: impl Into<String>) -> Self {
        Self::message(Status::Refused, text)
    }

    /// An answer whose queries wait for approval. The service fills in the approvers and the expiry.
    pub fn held(kind: AnswerKind, queries: Vec<Query>) -> Self {
        let approval = Some(Approval { kind, queries, ..Approval::default() });
        Self { action: Action::Query, approval, ..Self::refused(say!("approval-needed")) }
    }

    /// The queries that ran, and any that wait for approval.
    pub fn queries(&self) -> impl Iterator<Item = &Query> {
        let held = self.approval.iter().flat_map(|approval| &approval.queries);
        self.results.iter().map(|result| &result.query).chain(held)
    }

    /// Whether `question` is behind one of the answer's buttons, and so in the model's words.
    pub fn offers(&self, question: &str) -> bool {
        let others = self.results.iter().filter_map(|result| result.query.other_question());
        self.options.iter().cloned().chain(others).any(|offered| offered == question)
    }

    pub fn has_sections(&self) -> bool {
        matches!(self.kind, AnswerKind::Sections(_))
    }
}

impl Query {
    /// The question that asks for the other reading. It stands alone, as the conversation may have moved on.
    pub fn other_question(&self) -> Option<String> {
        (!self.other_reading.is_empty()).then(|| format!("{} → {}", self.title, self.other_reading))
    }

    /// Whether a person stands behind its SQL and its words, as verified or through a definition.
    pub fn is_vouched_for(&self) -> bool {
        self.verified || self.metric.is_some()
    }
}

impl QueryResult {
    /// The lines that belong under the headline: findings that it does not state, then notes. None repeats another.
    pub fn caveats(&self) -> impl Iterator<Item = &str> {
        let findings = self.findings.iter().map(|finding| &finding.message);
        let lines: Vec<&String> = findings.chain(&self.notes).chain(&self.chart_notes).collect();
        let all = lines.clone();
        let is_said = move |place: usize, line: &str| {
            let has_it =
                |(other, whole): (usize, &&String)| whole.contains(line) && (other < place || *whole != line);
            line.ends_with(['.', '。'])
                && (self.headline.contains(line) || all.iter().enumerate().any(has_it))
        };
        lines
            .into_iter()
            .enumerate()
            .filter(move |(place, line)| !is_said(*place, line))
            .map(|(_, line)| &**line)
    }

    /// The line on what its figures rest on, if there is anything certain to say.
    pub fn rests_on(&self) -> Option<&str> {
        Some(self.rests_on.as_str()).filter(|line| !line.is_empty())
    }

    /// Whether the checks found that its figures cannot be trusted.
    pub fn is_wrong(&self) -> bool {
        self.findings.iter().any(Finding::is_wrong)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.model_calls += other.model_calls;
        self.repairs += other.repairs;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cache_read_tokens += other.cache_read_tokens;
        self.cache_write_tokens += other.cache_write_tokens;
        self.scanned_bytes =
            self.scanned_bytes.into_iter().chain(other.scanned_bytes).reduce(u64::saturating_add);
    }
}
