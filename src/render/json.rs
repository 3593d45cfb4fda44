//! An answer as the JSON that `--json` prints. Programs rely on these fields: add, never rename.

use schemars::JsonSchema;
use serde::Serialize;

use super::prose;
use crate::domain::{
    Action, Answer, Basis, ColumnType, FindingKind, QueryResult, Severity, Status, StepTime, Usage, Value,
};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Answer")]
pub struct AnswerJson<'a> {
    pub status: Status,
    /// Everything that Tally says in words: the headline, its caveats, any comment and options.
    pub text: String,
    pub usage: Usage,
    pub results: Vec<ResultJson<'a>>,
    pub id: &'a str,
    pub action: Action,
    pub database: Option<&'a str>,
    /// A report's title.
    pub title: Option<&'a str>,
    pub comment: Option<&'a str>,
    /// The choices of a clarifying question.
    pub options: &'a [String],
    pub steps: &'a [StepTime],
    /// What came of a lesson in the question: `offered`, `proposed` or `kept`.
    pub lesson: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Result")]
pub struct ResultJson<'a> {
    pub title: &'a str,
    pub sql: &'a str,
    pub columns: Vec<ColumnJson<'a>>,
    /// Decimals, and integers beyond 2^53, are strings.
    #[serde(serialize_with = "exact_rows")]
    #[schemars(with = "Vec<Vec<serde_json::Value>>")]
    pub rows: &'a [Vec<Value>],
    /// Null when the result was cut and counting timed out.
    pub total_rows: Option<u64>,
    pub truncated: bool,
    pub findings: Vec<FindingJson<'a>>,
    #[serde(flatten)]
    pub files: Files,
    pub headline: &'a str,
    pub notes: Vec<&'a str>,
    /// The dates, the main filters and the age of the data, as far as they are certain.
    pub rests_on: Option<&'a str>,
    pub verified: bool,
    /// The definitions of the metrics that the SQL was compiled from. Null for any other SQL.
    pub definition: Option<&'a str>,
    /// A report section that could not be answered. Its headline says why.
    pub failed: bool,
    /// A second fair reading of the question, where the model chose between two.
    pub other_reading: Option<ReadingJson<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Reading")]
pub struct ReadingJson<'a> {
    pub label: &'a str,
    /// Ask this in the same conversation to run it.
    pub question: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Column")]
pub struct ColumnJson<'a> {
    pub name: &'a str,
    #[serde(rename = "type")]
    pub kind: ColumnType,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Finding")]
pub struct FindingJson<'a> {
    pub kind: FindingKind,
    pub message: &'a str,
    pub severity: Severity,
    pub basis: Basis,
}

/// Where a result's chart and CSV can be found.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Files {
    pub chart: Option<String>,
    pub csv: Option<String>,
}

impl<'a> AnswerJson<'a> {
    /// `files` has an entry for each result.
    pub fn new(answer: &'a Answer, files: &[Files]) -> Self {
        let results =
            answer.results.iter().zip(files).map(|(result, files)| ResultJson::new(result, files.clone()));
        Self {
            status: answer.status,
            text: answer.language.speak(|| prose::whole(answer)),
            usage: answer.usage,
            results: results.collect(),
            id: &answer.id,
            action: answer.action,
            database: answer.database.as_deref(),
            title: answer.kind.title(),
            comment: answer.comment.as_deref(),
            options: &answer.options,
            steps: &answer.steps,
            lesson: answer.teaching.as_ref().map(|teaching| teaching.stage.name()),
        }
    }
}

impl<'a> ResultJson<'a> {
    pub fn new(result: &'a QueryResult, files: Files) -> Self {
        let findings = result.findings.iter().map(|finding| FindingJson {
            kind: finding.kind,
            message: &finding.message,
            severity: finding.severity(),
            basis: finding.basis(),
        });
        Self {
            title: &result.query.title,
            sql: &result.query.sql,
            columns: result
                .table
                .columns
                .iter()
                .map(|column| ColumnJson { name: &column.name, kind: column.kind })
                .collect(),
            rows: &result.table.rows,
            total_rows: result.table.total_rows,
            truncated: result.table.truncated,
            findings: findings.collect(),
            files,
            headline: &result.headline,
            notes: result.notes.iter().chain(&result.chart_notes).map(String::as_str).collect(),
            rests_on: result.rests_on(),
            verified: result.query.verified,
            definition: result.query.metric.as_ref().map(|metric| metric.definition.as_str()),
            failed: result.failed,
            other_reading: (result.query.other_question())
                .map(|question| ReadingJson { label: &result.query.other_reading, question }),
        }
    }

    pub fn keep_rows(&mut self, most: usize) {
        self.truncated |= most < self.rows.len();
        self.rows = &self.rows[..self.rows.len().min(most)];
    }
}

/// The word that stands for a plain enum's `variant` in JSON.
pub fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|word| Some(word.as_str()?.to_owned())).unwrap_or_default()
}

fn exact_rows<S: serde::Serializer>(rows: &&[Vec<Value>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(rows.iter().map(|row| row.iter().map(Value::to_json).collect::<Vec<_>>()))
}
