//! What the model is told. Whatever changes between calls comes after the cached prefix.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::json;

use super::{Conversation, actions};
use crate::chart;
use crate::database::Reader;
use crate::dialect::Dialect;
use crate::domain::{Change, Outlook, QueryResult, Status, Table, Value};
use crate::knowledge::Recall;
use crate::model::{Message, Request, strict_schema};
use crate::render::text_table::{rows_left_out, shorten};
use crate::store::StoredTurn;

/// The limit on a reply's tokens. Reasoning models spend part of it before they write.
pub const ROOM_TOKENS: u32 = 4096;
const MAX_CELL_LENGTH: usize = 80;
/// A follow-up needs only enough of the earlier rows to tell which one is meant.
const EARLIER_ROWS: RowBudget = RowBudget { cell: MAX_CELL_LENGTH, all: 3000 };
const MAX_EARLIER_TEXT_LENGTH: usize = 600;
const MAX_EARLIER_SQL_LENGTH: usize = 4000;
const THREAD_MESSAGES: usize = 20;

/// Prose comes as JSON too, which keeps a local model's reasoning out of it.
#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Prose {
    pub text: String,
}

pub fn plan_request(reader: &Reader, conversation: Conversation, recall: &Recall, task: &str) -> Request {
    let parts = [
        recall.today(reader.now()),
        conversation.asker.line.clone(),
        recall.recalled.trim().to_owned(),
        super::attached::describe(reader),
        thread(conversation),
        history(conversation.history),
        overheard(conversation),
        task.to_owned(),
    ];
    plan_request_for(
        Some(reader.dialect()),
        recall,
        parts.iter().filter(|part| !part.is_empty()).join("\n\n"),
    )
}

/// The instructions, the tables and the schema of a plan, before any one message.
pub fn plan_request_for(dialect: Option<Dialect>, recall: &Recall, message: String) -> Request {
    let guidance = dialect.map_or("", |dialect| dialect.guidance);
    let instructions = include_str!("prompts/plan.md")
        .replace("{dialect}", dialect.map_or("SQL", Dialect::name))
        .replace("{guidance}", &guidance.lines().map(|line| format!("\n- {line}")).join(""))
        .replace("{actions}", &actions::PROMPTS.join("\n"))
        .replace("{asker}", include_str!("prompts/asker.md"))
        .replace("{charts}", chart::GUIDE.trim());
    Request {
        prefix: Arc::from(instructions + &recall.prefix),
        messages: vec![Message::User(message)],
        schema: actions::SCHEMA.clone(),
        max_tokens: ROOM_TOKENS,
    }
}

pub fn prose_request(conversation: Conversation, results: &str, length: &str) -> Request {
    let earlier = conversation.history.last().map(|last| {
        format!("Asked before: {}\n", quoted(&last.question.ask.text(), MAX_EARLIER_TEXT_LENGTH))
    });
    let message = format!(
        "Today is {}.\n{}Question: {}\n\n# Results\n{results}\n\nWrite {length}.",
        conversation.today,
        earlier.unwrap_or_default(),
        conversation.question.ask.text(),
    );
    Request {
        prefix: include_str!("prompts/comment.md").into(),
        messages: vec![Message::User(message)],
        schema: Arc::new(strict_schema::<Prose>()),
        max_tokens: ROOM_TOKENS,
    }
}

/// How many characters of a result the model is shown.
#[derive(Clone, Copy)]
pub struct RowBudget {
    pub cell: usize,
    pub all: usize,
}

/// Writes rows as JSON lines, so that no stored text can pose as part of the prompt.
pub fn rows(table: &Table, budget: RowBudget) -> String {
    let names: Vec<&str> = table.columns.iter().map(|column| column.name.as_str()).collect();
    let mut text = shorten(&json!(names).to_string(), budget.all);
    let mut shown = 0;
    for row in &table.rows {
        let line = format!("\n[{}]", row.iter().map(|value| cell(value, budget.cell)).join(","));
        // The first row is always shown, even if it must be shortened.
        if shown > 0 && text.len() + line.len() > budget.all {
            break;
        }
        text += &shorten(&line, budget.all);
        shown += 1;
    }
    match crate::locale::in_english(|| rows_left_out(table, shown)) {
        Some(cut) => format!("{text}\n({cut})"),
        None if shown == 0 => format!("{text}\n(no rows)"),
        None => text,
    }
}

/// The cut is marked outside the quotes, where it cannot be taken for part of the value.
fn cell(value: &Value, most: usize) -> String {
    match value.to_json() {
        serde_json::Value::String(text) if text.chars().count() > most => {
            let start: String = text.chars().take(most).collect();
            format!("{}(cut: {} characters in all)", json!(start), text.chars().count())
        }
        whole => whole.to_string(),
    }
}

pub(super) fn quoted(text: &str, longest: usize) -> String {
    json!(shorten(text, longest)).to_string()
}

fn thread(conversation: Conversation) -> String {
    let earlier = conversation.history.iter().flat_map(|earlier| &earlier.question.context);
    let said = earlier.chain(&conversation.question.context).tail(THREAD_MESSAGES);
    let mut lines = said.map(|message| {
        format!(
            "{}: {}",
            quoted(&message.author, MAX_CELL_LENGTH),
            quoted(&message.text, MAX_EARLIER_TEXT_LENGTH)
        )
    });
    under("# What people said in this thread", lines.join("\n"))
}

fn overheard(Conversation { question, history, .. }: Conversation) -> String {
    if !question.is_overheard {
        return String::new();
    }
    let is_same = history.last().is_some_and(|last| last.question.asker.user == question.asker.user);
    let who = if is_same { "The person who asked last" } else { "Another person" };
    format!("{who} wrote what follows in your thread, without mentioning you. You may stay silent.")
}

fn history(turns: &[StoredTurn]) -> String {
    let latest_with_rows = turns.iter().rposition(|turn| !turn.answer.results.is_empty());
    let mut told = turns.iter().enumerate().map(|(index, turn)| {
        let answer = &turn.answer;
        let mut lines =
            vec![format!("Asked: {}", quoted(&turn.question.ask.text(), MAX_EARLIER_TEXT_LENGTH))];
        let latest = Some(index) == latest_with_rows;
        for (number, result) in (1..).zip(&answer.results) {
            let label = if answer.has_sections() { format!("Section {number}") } else { "Title".into() };
            lines.push(format!("{label}: {}", quoted(&result.query.title, MAX_EARLIER_TEXT_LENGTH)));
            if !result.failed && (latest || !answer.has_sections()) {
                lines.push(earlier_result(result, latest && !turn.rows_expired && !answer.has_sections()));
            }
        }
        let outcome = match answer.status {
            Status::Answered => "Answered",
            Status::Clarify => "You asked back",
            Status::Refused => "Refused",
            Status::Failed => "Failed",
        };
        lines.push(format!("{outcome}: {}", quoted(&answer.text, MAX_EARLIER_TEXT_LENGTH)));
        if !answer.options.is_empty() {
            lines.push(format!("Options: {}", json!(answer.options)));
        }
        lines.join("\n")
    });
    under("# Earlier turns, oldest first", told.join("\n\n"))
}

fn earlier_result(result: &QueryResult, with_rows: bool) -> String {
    let mut text = match (&result.query.change, &result.query.metric) {
        // Its SQL names stored values, which the model may not be allowed to see.
        (Some(Change { figure, period, versus, .. }), _) => {
            format!(
                "Change: {} in {} vs {}",
                quoted(figure, MAX_EARLIER_SQL_LENGTH),
                json!(period),
                json!(versus)
            )
        }
        (_, Some(metric)) => format!("Metric: {}", quoted(&metric.request, MAX_EARLIER_SQL_LENGTH)),
        _ => format!("SQL: {}", quoted(&result.query.sql, MAX_EARLIER_SQL_LENGTH)),
    };
    match &result.query.outlook {
        Some(Outlook::Ahead(periods)) => text += &format!("\nCode added a forecast of {periods} periods."),
        Some(Outlook::Through(period)) => text += &format!("\nAction: forecast, for {}", json!(period)),
        Some(Outlook::Usual(period)) => text += &format!("\nAction: usual, for {}", json!(period)),
        Some(Outlook::Watch) => text += "\nAction: alert, when unusual",
        None => {}
    }
    if let Some(chart) = &result.chart {
        text += &format!("\nChart: {}", shorten(&chart.spec.to_string(), MAX_EARLIER_TEXT_LENGTH));
    }
    if with_rows {
        text += &format!("\nRows:\n{}", rows(&result.table, EARLIER_ROWS));
    }
    text
}

fn under(heading: &str, body: String) -> String {
    if body.is_empty() { body } else { format!("{heading}\n{body}") }
}
