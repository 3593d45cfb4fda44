//! The actions that answer with one query.

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::rules::citations;
use crate::agent::streaming::StreamingPlan;
use crate::agent::template::{Given, states_an_outcome};
use crate::chart;
use crate::domain::{ChartChoice, Query};
use crate::model::ModelError;
use crate::render::text_table::{one_line, shorten};

const MAX_READING_LENGTH: usize = 80;

/// All but the SQL is optional, as work starts before the rest has arrived.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct QueryPlan {
    pub sql: String,
    /// Stands for `say` and `chart` when the answer is one figure.
    #[schemars(skip)]
    pub unit: Option<String>,
    pub why: Option<bool>,
    pub title: Option<String>,
    #[schemars(with = "String")]
    pub chart: Option<Json>,
    pub say: Option<String>,
    pub note: Option<String>,
    /// What followed the bar in `note`. A field of its own would lengthen every reply.
    #[serde(skip)]
    pub other_reading: String,
    /// A compiled metric's query, which stands for all but `why`.
    #[serde(skip)]
    pub compiled: Option<Box<Query>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct SingleValue {
    value: String,
    title: Option<String>,
    unit: Option<String>,
    note: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Fix {
    fix: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Keep {
    keep: String,
}

#[async_trait]
impl Action for QueryPlan {
    const PROMPT: &str = r#"{"sql":"…","why":false,"title":"…","chart":"…","say":"…","note":""} answers a question.
- why: true only when the asker wants interpretation in words (explain, summarise, what stands out). It follows the answer.
- title: the subject in a few words (no command, no kind of chart), standing alone, with every filter carried over from earlier turns.
- chart: "auto" charts the result if its shape earns it, and is nearly always right. "none" if the asker wants no chart, or for a plain list. Give a form only when the asker names a kind of chart or auto would miss the point.
- say: one short sentence, a template (below).
- note: "" unless you chose between readings or corrected for a flaw in the data; then name each choice in a few words, with no reason and no figures ("Each payment counted once; cents shown as dollars"). Name each rule or term that the SQL follows by its #tag alone, if it has one. If a second fair reading would give another answer, end with | and that reading in at most five words, for a button ("By order date|By ship date")."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, unread: Option<Unread>) -> Result<Next, AttemptError> {
        planner.sent_back = None;
        StreamingPlan::new(self, unread).answer(planner).await
    }
}

#[async_trait]
impl Action for SingleValue {
    const PROMPT: &str = r#"{"value":"…","title":"…","unit":"","note":""} is the short form, for an answer that is one figure. value is the SQL, with a one-word alias. It is shown as "title: figure". unit is a currency sign if you know it, "%", a word such as "days", or "" for a count."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, unread: Option<Unread>) -> Result<Next, AttemptError> {
        QueryPlan::from(self).perform(planner, unread).await
    }
}

#[async_trait]
impl Action for Fix {
    const PROMPT: &str = r#"{"fix":"SELECT …"} only when told that you may: mends a failed query, keeping its meaning and its column names."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let bare = QueryPlan { title: Some(planner.question.into()), ..QueryPlan::default() };
        // A disputed plan's note and unit describe the figure that was wrong.
        let is_disputed =
            |plan: &StreamingPlan| planner.disputed.as_ref().is_some_and(|(sql, _)| *sql == plan.sql);
        let earlier = planner.sent_back.take().filter(|plan| !is_disputed(plan));
        let mut plan = earlier.unwrap_or_else(|| StreamingPlan::new(bare, None));
        plan.sql = self.fix.trim().to_owned();
        plan.answer(planner).await
    }
}

#[async_trait]
impl Action for Keep {
    const PROMPT: &str = r#"{"keep":"reason"} only when told that you may: stands by a query that a check objected to. The asker reads your reason, in a few words, beside the objection."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        // A reason with a figure of its own would not be shown.
        let has_reason =
            !self.keep.trim().is_empty() && !planner.turn.conversation.given().invents_a_figure(&self.keep);
        if let Some((sql, rows)) = planner.disputed.clone().filter(|_| has_reason)
            && let Some(mut plan) = planner.sent_back.take_if(|plan| plan.sql == sql)
        {
            plan.kept = Some((rows, self.keep));
            return plan.answer(planner).await;
        }
        Err(ModelError::Malformed("it keeps no query, or its reason is missing or holds a figure".into())
            .into())
    }
}

impl From<SingleValue> for QueryPlan {
    fn from(SingleValue { value, title, unit, note }: SingleValue) -> Self {
        Self { sql: value, title, unit, note, ..Self::default() }
    }
}

impl QueryPlan {
    /// Rebuilds an earlier reply for the transcript, with stubs for fields that may not have arrived.
    pub(in crate::agent) fn replayed(sql: &str, title: &str) -> Json {
        json!({"sql": sql, "why": false, "title": title, "chart": "auto", "say": "…", "note": ""})
    }

    /// Moves the other reading out of the note, and adds the model's `reason` for keeping a disputed query.
    pub(in crate::agent) fn with_whole_note(self, reason: Option<&str>) -> Self {
        let (note, other_reading) = split_note(self.note.as_deref().unwrap_or_default());
        let note = [note].into_iter().chain(reason).filter(|note| !note.is_empty()).join("; ");
        Self { note: Some(note), other_reading, ..self }
    }

    /// Replaces a title that invents a figure with the question, and drops any clause of the note that does.
    pub(in crate::agent) fn without_invented_amounts(self, given: Given, question: &str) -> Self {
        let given = given.with_query(&self.sql, question);
        let title =
            self.title.map(|title| if is_ungrounded(&title, &given) { question.into() } else { title });
        let note = self
            .note
            .map(|note| note.split("; ").filter(|clause| !given.invents_a_figure(clause)).join("; "));
        Self { title, note, chart: self.chart.map(|form| without_invented_title(form, &given)), ..self }
    }

    /// Returns the query, and an error if its chart spec cannot be parsed.
    pub fn query(&self) -> (Query, Option<chart::ChartError>) {
        if let Some(compiled) = &self.compiled {
            return (Query::clone(compiled), None);
        }
        let chart = match &self.chart {
            Some(Json::String(form)) => chart::parse(form),
            Some(form @ Json::Object(_)) => Ok(ChartChoice::Spec(form.clone())),
            _ => Ok(ChartChoice::Auto),
        };
        let text = |field: &Option<String>| field.as_deref().unwrap_or_default().trim().to_owned();
        let (assumption, cited_rules) = citations(&text(&self.note));
        let query = Query {
            sql: self.sql.trim().to_owned(),
            title: text(&self.title),
            chart: chart.as_ref().map_or(ChartChoice::None, Clone::clone),
            template: self
                .unit
                .as_ref()
                .map_or_else(|| text(&self.say), |unit| labelled(&text(&self.title), unit.trim())),
            assumption,
            cited_rules,
            other_reading: self.other_reading.clone(),
            ..Query::default()
        };
        (query, chart.err())
    }
}

/// Parts what a note says from the other reading that it offers, which may be empty.
fn split_note(note: &str) -> (&str, String) {
    let mut parts = note.split('|').map(str::trim);
    let said = parts.next().unwrap_or_default();
    (said, reading_label(parts.next().unwrap_or_default()))
}

pub(super) fn reading_label(words: &str) -> String {
    shorten(one_line(words).trim(), MAX_READING_LENGTH)
}

/// Builds the headline template for a single figure.
fn labelled(title: &str, unit: &str) -> String {
    match unit {
        "" => format!("{title}: {{}}"),
        "%" => format!("{title}: {{:.1f}}%"),
        _ if unit.contains(['$', '€', '£', '¥', '₹', '₩']) => format!("{title}: {{:{unit}}}"),
        _ => format!("{title}: {{}} {unit}"),
    }
}

/// Drops a chart's own title if it invents a figure. The query's title is drawn instead.
pub(super) fn without_invented_title(form: Json, given: &Given) -> Json {
    let text = form.as_str().map_or_else(|| form.to_string(), str::to_owned);
    let Ok(ChartChoice::Spec(mut spec)) = chart::parse(&text) else { return form };
    let holder = if spec["layout"].is_object() { &mut spec["layout"] } else { &mut spec };
    let title = holder["title"].as_str().or(holder["title"]["text"].as_str());
    if !title.is_some_and(|title| is_ungrounded(title, given)) {
        return form;
    }
    holder.as_object_mut().map(|fields| fields.remove("title"));
    spec.to_string().into()
}

pub(super) fn is_ungrounded(title: &str, given: &Given) -> bool {
    given.invents_a_figure(title) || states_an_outcome(title, given)
}
