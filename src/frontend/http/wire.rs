//! The bodies of requests and replies. Their comments are the OpenAPI document's descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paths;
use crate::domain::Answer;
use crate::render::json::{AnswerJson, Files};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with a question")]
pub struct AskRequest {
    pub question: String,
    /// The same name continues a conversation. Without one, the reply names a new one.
    #[schemars(length(min = 1, max = 200))]
    pub conversation: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with a topic")]
pub struct ReportRequest {
    /// A saved report's id, or any topic.
    pub topic: String,
    /// The same name continues a conversation. Without one, the reply names a new one.
    #[schemars(length(min = 1, max = 200))]
    pub conversation: Option<String>,
}

/// The parameters that come with a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FileRequest {
    /// The file's name, after which its table is named.
    pub name: String,
    /// The conversation that gets the table. Without one, the reply names a new one.
    pub conversation: Option<String>,
    /// Without one, the reply only says what was read.
    pub question: Option<String>,
    /// Settles a file with two readings: day-first, month-first, decimal-comma or decimal-point.
    pub reading: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with approve")]
pub struct DecisionRequest {
    pub approve: bool,
}

/// What `tally ask --json` prints, with paths on this server in place of files.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Answer")]
pub struct Reply<'a> {
    #[serde(flatten)]
    answer: AnswerJson<'a>,
    /// The answer's address on the page. It opens for another token once it is shared.
    link: Option<String>,
    /// The path of the answer as one dated HTML file.
    html: Option<String>,
    /// The path of the answer as an Excel workbook.
    xlsx: Option<String>,
    /// Send this with a follow-up. Null for an answer that another token shared.
    conversation: Option<&'a str>,
    /// How `text` starts: the headline, a report's summary or the reply, without the small print.
    lead: &'a str,
    /// Questions to try.
    suggestions: &'a [String],
    /// Small print about the whole answer.
    notes: &'a [String],
    /// Present when the policy holds the answer's queries for approval.
    approval: Option<Held<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Held<'a> {
    /// Exactly what would run.
    sql: Vec<&'a str>,
    /// The path that takes the decision.
    decision: String,
}

impl<'a> Reply<'a> {
    pub fn new(answer: &'a Answer, conversation: &'a str) -> Self {
        Self::in_conversation(answer, Some(conversation))
    }

    pub fn in_conversation(answer: &'a Answer, conversation: Option<&'a str>) -> Self {
        let files = answer.results.iter().enumerate().map(|(position, result)| Files {
            chart: result.chart.as_ref().map(|_| paths::fill(paths::CHART, answer, position)),
            csv: (!result.failed).then(|| paths::fill(paths::CSV, answer, position)),
        });
        // A question that was turned away has no database, and is not kept.
        let kept = |path| answer.database.is_some().then(|| paths::fill(path, answer, 0));
        Self {
            answer: AnswerJson::new(answer, &files.collect::<Vec<_>>()),
            link: kept(paths::LINK),
            html: kept(paths::HTML),
            xlsx: crate::spreadsheet::answer::has_rows(answer).then(|| paths::fill(paths::XLSX, answer, 0)),
            conversation,
            lead: &answer.text,
            suggestions: &answer.suggestions,
            notes: &answer.notes,
            approval: answer.approval.as_ref().map(|approval| Held {
                sql: approval.queries.iter().map(|query| query.sql.as_str()).collect(),
                decision: paths::fill(paths::DECISION, answer, 0),
            }),
        }
    }

    pub fn with_first_rows(mut self, most: usize) -> Self {
        self.answer.results.iter_mut().for_each(|result| result.keep_rows(most));
        self
    }

    pub fn without_files(mut self) -> Self {
        self.answer.results.iter_mut().for_each(|result| result.files = Files::default());
        Self { html: None, xlsx: None, ..self }
    }
}

/// What can be asked with no model.
#[derive(Serialize, JsonSchema)]
pub struct Starters {
    pub questions: Vec<String>,
    pub reports: Vec<SavedReport>,
    /// Whether `access.admins` names this token, which may then see `/v1/usage`.
    pub admin: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct SavedReport {
    pub id: String,
    pub title: String,
}
