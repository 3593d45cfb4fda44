//! An answer as a tool's result, cut to fit a model's context. The comments on fields are what it reads.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{CallToolResult, ContentBlock};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value as Json, json};

use super::{failure, first_that_fit, size};
use crate::domain::{Answer, QueryResult, Status, Value};
use crate::metrics::Kind;
use crate::render::json::{ColumnJson, Files, FindingJson, ReadingJson, ResultJson};
use crate::render::prose;
use crate::service::Description;

const MAX_BYTES: usize = 40_000;
const MAX_ROWS: usize = 200;
const MAX_CELL_CHARACTERS: usize = 1_000;
const MAX_TEXT_CHARACTERS: usize = 8_000;
/// As base64, which keeps a whole result under the megabyte that some clients take.
const MAX_PICTURE_BYTES: usize = 800_000;

const CUT: &str = "… [cut]";
const ROWS_LEFT_OUT: &str = "Some rows are left out, so do not count or add up those given. \
                             Aggregate, filter or select fewer columns in the query.";
const TOO_LARGE: &str = "The result is too large to return, even without its rows. Ask for fewer columns.";
const HELD: &str = "This needs a person's approval, so it was not run. No tool can give that. The user can ask \
                    Tally in Slack, in Discord or on its page, where an approver decides.";

#[derive(Default, Serialize, JsonSchema)]
pub struct Reply<'a> {
    status: Status,
    /// All that Tally says in words: the headline and its caveats, a question back, or what failed.
    text: String,
    /// Give this to ask, to follow up.
    conversation: &'a str,
    /// The turn's id in the audit log.
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<&'a str>,
    database: Option<&'a str>,
    /// One for a question, and one for each section of a report.
    results: Vec<Rows<'a>>,
    /// The choices of a question back.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    options: &'a [String],
    /// Whether the policy keeps the results' values from models.
    withheld: bool,
    /// Present if the queries were not run, as they need a person's approval.
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<Held<'a>>,
    /// What query_metrics lists when it has no arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    definitions: Vec<Defined<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Rows<'a> {
    title: &'a str,
    headline: &'a str,
    sql: &'a str,
    columns: Vec<ColumnJson<'a>>,
    /// Decimals, and integers beyond 2^53, are strings. A protected value reads `[hidden]` or `[hidden 1]`.
    rows: Vec<Vec<Json>>,
    /// Null if they were not counted, or are withheld.
    total_rows: Option<u64>,
    /// Whether `rows` lacks some of the query's rows.
    truncated: bool,
    /// What the checks found. With the severity `wrong`, the figures must not be reported.
    findings: Vec<FindingJson<'a>>,
    notes: Vec<&'a str>,
    /// The dates, the main filters and the age of the data.
    rests_on: Option<&'a str>,
    /// Whether a person vouched for the SQL.
    verified: bool,
    /// The definitions of the metrics that the SQL was compiled from.
    definition: Option<&'a str>,
    /// Whether this is a report's section that could not be answered.
    failed: bool,
    /// A second fair reading of the question.
    other_reading: Option<ReadingJson<'a>>,
    chart: Option<Picture<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Picture<'a> {
    #[serde(rename = "type")]
    kind: &'a str,
    alt: &'a str,
    /// The place of its PNG in the result's content. Null if there was no room for it.
    content: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Held<'a> {
    sql: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Defined<'a> {
    id: &'a str,
    /// `metric`, `dimension` or `segment`.
    kind: &'static str,
    label: String,
    description: Option<&'a str>,
    definition: String,
    unit: Option<&'a str>,
}

pub fn of(answer: &Answer, conversation: &str) -> CallToolResult {
    let mut pictures = Pictures { blocks: Vec::new(), room: MAX_PICTURE_BYTES };
    let approval =
        answer.approval.as_ref().map(|it| Held { sql: it.queries.iter().map(|it| &*it.sql).collect() });
    let text = if approval.is_some() { HELD.into() } else { answer.language.speak(|| prose::whole(answer)) };
    let mut reply = json!(Reply {
        status: answer.status,
        text,
        conversation,
        id: Some(&answer.id),
        database: answer.database.as_deref(),
        results: answer.results.iter().map(|result| without_rows(result, &mut pictures)).collect(),
        options: &answer.options,
        withheld: answer.is_withheld,
        approval,
        definitions: Vec::new(),
    });
    cut_texts(&mut reply, MAX_TEXT_CHARACTERS);
    let Some(room) = MAX_BYTES.checked_sub(size(&reply) + size(&ROWS_LEFT_OUT)) else {
        return failure(TOO_LARGE);
    };
    add_rows(&mut reply, &answer.results, room);
    let mut result = match answer.status {
        Status::Answered | Status::Clarify => CallToolResult::structured(reply),
        Status::Refused | Status::Failed => CallToolResult::structured_error(reply),
    };
    result.content.extend(pictures.blocks);
    result
}

pub fn of_metrics(Description { database, metrics, .. }: &Description, conversation: &str) -> CallToolResult {
    let mut all: Vec<_> = metrics.definitions().iter().filter(|it| it.told().is_some()).collect();
    all.sort_by_key(|it| it.kind() != Kind::Metric);
    let defined = all.iter().map(|it| Defined {
        id: &it.id,
        kind: it.kind().name(),
        label: it.name(),
        description: it.description.as_deref(),
        definition: it.formula_text(),
        unit: it.unit.as_deref(),
    });
    let definitions = first_that_fit(defined, MAX_BYTES - MAX_CELL_CHARACTERS);
    let text = match (definitions.len(), all.len()) {
        (_, 0) => "No metric is defined. Use describe and run_sql.".into(),
        (some, all) if some < all => {
            format!("These are {some} of {all} definitions. Search them with describe.")
        }
        _ => "These are all the definitions.".into(),
    };
    let database = Some(database.as_str());
    CallToolResult::structured(json!(Reply { text, conversation, database, definitions, ..Reply::default() }))
}

struct Pictures {
    blocks: Vec<ContentBlock>,
    room: usize,
}

impl Pictures {
    /// Returns the picture's place, after the text that comes first.
    fn add(&mut self, png: &[u8]) -> Option<usize> {
        let data = Some(STANDARD.encode(png)).filter(|data| !data.is_empty())?;
        self.room = self.room.checked_sub(data.len())?;
        self.blocks.push(ContentBlock::image(data, "image/png"));
        Some(self.blocks.len())
    }
}

fn without_rows<'a>(result: &'a QueryResult, pictures: &mut Pictures) -> Rows<'a> {
    let whole = ResultJson::new(result, Files::default());
    let chart = result.chart.as_ref();
    Rows {
        title: whole.title,
        headline: whole.headline,
        sql: whole.sql,
        columns: whole.columns,
        rows: Vec::new(),
        total_rows: whole.total_rows,
        truncated: whole.truncated,
        findings: whole.findings,
        notes: whole.notes,
        rests_on: whole.rests_on,
        verified: whole.verified,
        definition: whole.definition,
        failed: whole.failed,
        other_reading: whole.other_reading,
        chart: chart.map(|it| Picture { kind: &it.kind, alt: &it.alt, content: pictures.add(&it.png) }),
    }
}

/// Each result gets an even share of the room that those before it have left.
fn add_rows(reply: &mut Json, results: &[QueryResult], mut room: usize) {
    let mut is_cut = false;
    for (position, QueryResult { table, .. }) in results.iter().enumerate() {
        let rows = table.rows.iter().take(MAX_ROWS).map(|row| {
            let mut row = row.iter().map(Value::to_json).collect();
            cut_texts(&mut row, MAX_CELL_CHARACTERS);
            row
        });
        let rows: Vec<Json> = first_that_fit(rows, room / (results.len() - position));
        room = room.saturating_sub(size(&rows));
        let result = &mut reply["results"][position];
        if rows.len() < table.rows.len() {
            (result["truncated"], is_cut) = (true.into(), true);
        }
        result["rows"] = rows.into();
    }
    if let (Json::String(text), true) = (&mut reply["text"], is_cut) {
        *text += &format!("\n{ROWS_LEFT_OUT}");
    }
}

fn cut_texts(value: &mut Json, most: usize) {
    match value {
        Json::String(text) => {
            if let Some((end, _)) = text.char_indices().nth(most) {
                text.replace_range(end.., CUT);
            }
        }
        Json::Array(items) => items.iter_mut().for_each(|item| cut_texts(item, most)),
        Json::Object(fields) => fields.values_mut().for_each(|field| cut_texts(field, most)),
        _ => {}
    }
}
