//! The tools and their arguments. The comments on fields are what the calling model reads.

use std::sync::Arc;

use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, ReplaceBoolSchemas};
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::description::Described;
use super::reply::Reply;
use crate::chart;
use crate::domain::{Ask, ChartChoice};
use crate::frontend::check_conversation_name;
use crate::metrics::{Ranking, Request};
use crate::render::text_table::shorten;

const MAX_MISTAKE_LENGTH: usize = 1000;

#[derive(Clone, Copy)]
pub enum Tool {
    Ask,
    Describe,
    RunSql,
    QueryMetrics,
}

/// A call whose arguments are sound.
pub struct Call {
    pub wanted: Wanted,
    pub conversation: Option<String>,
    pub database: Option<String>,
}

pub enum Wanted {
    Answer(Ask),
    /// For this question, which may be empty.
    Description(String),
    Metrics,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AskArguments {
    /// The user's question, in their own words.
    question: String,
    /// To follow up, the `conversation` of an earlier result.
    #[serde(default)]
    conversation: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DescribeArguments {
    /// A question, or the names of tables. It brings the tables, stored values and definitions that fit.
    #[serde(default)]
    question: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SqlArguments {
    /// One SELECT, in the dialect that describe names.
    sql: String,
    /// `auto` (the default), `none`, or a line such as `bar x=country y=revenue`.
    #[serde(default)]
    chart: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct MetricArguments {
    /// The metrics' ids. With no arguments, the metrics, dimensions and segments are listed.
    #[serde(deserialize_with = "one_or_more")]
    metrics: Vec<String>,
    /// What to split by: a defined dimension, table.column, day, week, month, quarter, year or weekday.
    #[serde(deserialize_with = "one_or_more")]
    by: Vec<String>,
    /// SQL conditions on table.column, dimensions and segments. All must hold.
    #[serde(rename = "where", deserialize_with = "one_or_more")]
    conditions: Vec<String>,
    /// The first day, as YYYY-MM-DD.
    from: String,
    /// The last day, which is included.
    to: String,
    /// In place of from and to: such as `last month`, `last 30 days`, `year to date`, `2026-Q1` or `FY2026`.
    period: String,
    /// A period to compare with: `previous`, `last year` or another period.
    vs: String,
    /// Keeps only this many rows, those with the highest values of the first metric.
    top: u32,
    /// `auto` (the default), `none`, or a line such as `bar x=country y=revenue`.
    chart: String,
}

impl Tool {
    pub const ALL: [Self; 4] = [Self::Ask, Self::Describe, Self::RunSql, Self::QueryMetrics];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ask => "ask",
            Self::Describe => "describe",
            Self::RunSql => "run_sql",
            Self::QueryMetrics => "query_metrics",
        }
    }

    pub fn listed(self, has_several_databases: bool) -> model::Tool {
        let (title, description, mut input) = match self {
            Self::Ask => (
                "Ask a question",
                "Answers a question about the company's data in plain words. Tally's own model writes the SQL, \
                 and mends it if a check objects. It may ask back. If Tally has no model, it answers only \
                 verified questions: use describe and run_sql instead.",
                input::<AskArguments>(),
            ),
            Self::Describe => (
                "Describe the data",
                "Gives the SQL dialect, the tables and columns that you may read, measurements of what they hold, \
                 and the company's terms, rules, verified queries and metrics. Call it with the user's question \
                 before you write SQL.",
                input::<DescribeArguments>(),
            ),
            Self::RunSql => (
                "Run read-only SQL",
                "Runs one read-only SELECT, and checks it against the data for mistakes such as a join that \
                 repeats rows. A finding whose severity is wrong means that the figures are wrong: mend the \
                 query. At most 200 rows come back, so aggregate in SQL.",
                input::<SqlArguments>(),
            ),
            Self::QueryMetrics => (
                "Work out defined metrics",
                "Works out metrics from the company's agreed definitions, so prefer it to SQL for any figure \
                 that one defines. With no arguments, it lists them.",
                input::<MetricArguments>(),
            ),
        };
        if has_several_databases {
            let database = "Which database, of those that describe names. Leave it out for the default.";
            input["properties"]["database"] = serde_json::json!({"type": "string", "description": database});
        }
        let output = match self {
            Self::Describe => schema::<Described>(SchemaSettings::draft2020_12().for_serialize()),
            _ => schema::<Reply>(SchemaSettings::draft2020_12().for_serialize()),
        };
        model::Tool::new(self.name(), description, Arc::new(input))
            .with_title(title)
            .with_raw_output_schema(Arc::new(output))
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
    }

    /// The error tells the calling model what to mend.
    pub fn read(self, arguments: &JsonObject) -> Result<Call, String> {
        self.read_whole(arguments.clone()).map_err(|mistake| shorten(&mistake, MAX_MISTAKE_LENGTH))
    }

    fn read_whole(self, mut arguments: JsonObject) -> Result<Call, String> {
        // Some clients send every optional argument, as null.
        arguments.retain(|_, value| !value.is_null());
        if let Some(spec @ Value::Object(_)) = arguments.get_mut("chart") {
            *spec = spec.to_string().into();
        }
        let database: String = arguments.remove("database").map(parse).transpose()?.unwrap_or_default();
        let (arguments, mut conversation) = (Value::Object(arguments), None);
        let wanted = match self {
            Self::Ask => {
                let asked: AskArguments = parse(arguments)?;
                if asked.question.trim().is_empty() {
                    return Err("The question is empty.".into());
                }
                conversation = Some(asked.conversation).filter(|name| !name.is_empty());
                conversation.as_deref().map(check_conversation_name).transpose()?;
                let is_help = asked.question.trim().eq_ignore_ascii_case("help");
                Wanted::Answer(if is_help { Ask::Help } else { Ask::Question(asked.question) })
            }
            Self::Describe => {
                Wanted::Description(parse::<DescribeArguments>(arguments)?.question.trim().into())
            }
            Self::RunSql => {
                let SqlArguments { sql, chart } = parse(arguments)?;
                Wanted::Answer(Ask::Sql { sql, chart: chart_choice(&chart)? })
            }
            Self::QueryMetrics => parse::<MetricArguments>(arguments)?.wanted()?,
        };
        Ok(Call { wanted, conversation, database: Some(database).filter(|name| !name.is_empty()) })
    }
}

impl MetricArguments {
    fn wanted(self) -> Result<Wanted, String> {
        let days = Request::days(self.from.trim(), self.to.trim());
        if !days.is_empty() && !self.period.is_empty() {
            return Err("Give either period, or from and to.".into());
        }
        let request = Request {
            metrics: Request::names(&self.metrics.join(",")),
            by: Request::names(&self.by.join(",")),
            conditions: Request::conditions(&self.conditions),
            period: days + self.period.trim(),
            versus: self.vs.trim().into(),
            ranking: (self.top > 0).then_some(Ranking::Top(self.top)),
            ..Request::default()
        };
        if request == Request::default() {
            return Ok(Wanted::Metrics);
        }
        let request = request.line().ok_or("Name a metric, close each quote, and leave out any `;`.")?;
        Ok(Wanted::Answer(Ask::Metric { request, chart: chart_choice(&self.chart)? }))
    }
}

fn parse<T: DeserializeOwned>(arguments: Value) -> Result<T, String> {
    serde_json::from_value(arguments).map_err(|error| format!("The arguments do not fit the tool: {error}."))
}

fn chart_choice(text: &str) -> Result<ChartChoice, String> {
    match text.trim() {
        "" => Ok(ChartChoice::Auto),
        text => chart::parse(text).map_err(|error| format!("chart: {error}")),
    }
}

/// A model often writes a list of one as its item alone.
fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::String(one) => Ok(vec![one]),
        more => serde_json::from_value(more).map_err(serde::de::Error::custom),
    }
}

fn input<T: JsonSchema>() -> JsonObject {
    schema::<T>(SchemaSettings::draft2020_12())
}

/// A schema with no references, formats, dialect or bare `true`, as not every client takes those.
fn schema<T: JsonSchema>(mut settings: SchemaSettings) -> JsonObject {
    let plain = RecursiveTransform(|schema: &mut Schema| {
        for key in ["format", "default", "title"] {
            schema.remove(key);
        }
    });
    let mut objects_only = ReplaceBoolSchemas::default();
    objects_only.skip_additional_properties = true;
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let settings = settings.with_transform(plain).with_transform(objects_only);
    let schema = settings.into_generator().into_root_schema_for::<T>();
    schema.as_object().cloned().unwrap_or_default()
}
