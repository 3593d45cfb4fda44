//! What each platform accepts in a message, and what a reader then sees.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;
use serde_json::Value;

static SLACK_LIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[<>]|://|www\.|@here|@channel|@everyone").unwrap());
static DISCORD_LIVE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[*~`|\[<]|://|@here|@everyone|\b_|(?m)^\s*[#>-]").unwrap());
static DISCORD_OWN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^-# |^\*\*|\*\*$").unwrap());
static ESCAPED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\([[:punct:]])").unwrap());

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

fn sized(value: &Value, most: usize, what: &str) -> Result<(), String> {
    let length = text(value).encode_utf16().count();
    require(
        (1..=most).contains(&length),
        &format!("{what} has {length} characters, and may have 1 to {most}"),
    )
}

pub(super) fn only_keys(body: &Value, known: &str) -> Result<(), String> {
    let mut keys = body.as_object().into_iter().flat_map(|object| object.keys());
    keys.try_for_each(|key| {
        require(known.split_whitespace().contains(&key.as_str()), &format!("unknown field {key}"))
    })
}

/// The limits of a post and of an edit, and that nothing in it pings, links or ends a code block.
pub fn slack(body: &Value) -> Result<(), String> {
    sized(&body["text"], 4000, "text")?;
    require(!SLACK_LIVE.is_match(text(&body["text"])), "text holds a live mention or link")?;
    let blocks = items(&body["blocks"]);
    require(!blocks.is_empty() || text(&body["text"]).matches("```").count() == 2, "a code block is broken")?;
    require(blocks.len() <= 50, "over 50 blocks")?;
    require(body["blocks"].to_string().chars().count() <= 13_000, "blocks too long")?;
    require(blocks.iter().filter(|block| block["type"] == "table").count() <= 1, "two tables")?;
    for block in blocks {
        let elements = items(&block["elements"]);
        match text(&block["type"]) {
            "rich_text" => {
                for element in elements.iter().flat_map(|section| items(&section["elements"])) {
                    require(element["type"] == "text", "rich text that is not just text")?;
                    sized(&element["text"], 12_000, "rich text")?;
                }
            }
            "context" => {
                require((1..=10).contains(&elements.len()), "context size")?;
                require(elements.iter().all(|element| element["type"] == "plain_text"), "parsed context")?;
                elements.iter().try_for_each(|element| sized(&element["text"], 3000, "context"))?;
            }
            "actions" => {
                require((1..=25).contains(&elements.len()), "actions size")?;
                require(
                    elements.iter().map(|button| text(&button["action_id"])).all_unique(),
                    "repeated action_id",
                )?;
                for button in elements {
                    sized(&button["text"]["text"], 75, "label")?;
                    sized(&button["action_id"], 255, "action_id")?;
                    sized(&button["value"], 2000, "value")?;
                }
            }
            "table" => {
                let rows = items(&block["rows"]);
                require((1..=100).contains(&rows.len()), "table rows")?;
                require(rows.iter().all(|row| (1..=20).contains(&items(row).len())), "table columns")?;
                let cells = rows.iter().flat_map(items);
                require(
                    cells.clone().all(|cell| cell["type"] == "raw_text" && cell["text"] != ""),
                    "empty cell",
                )?;
                require(
                    cells.map(|cell| text(&cell["text"]).chars().count()).sum::<usize>() <= 10_000,
                    "cells too long",
                )?;
            }
            other => return Err(format!("unexpected block {other}")),
        }
    }
    Ok(())
}

/// As [`slack`], and that no text is read as Markdown.
pub fn discord(body: &Value) -> Result<(), String> {
    sized(&body["content"], 2000, "content")?;
    require(body["allowed_mentions"] == serde_json::json!({"parse": []}), "mentions are allowed")?;
    require(body["flags"].as_u64().is_some_and(|flags| flags & 4 != 0), "links would unfurl")?;
    let stretches = stretches(text(&body["content"]));
    require(stretches.len() % 2 == 1, "a code block is left open")?;
    for prose in stretches.iter().step_by(2) {
        let bare = DISCORD_OWN.replace_all(&ESCAPED.replace_all(prose, "."), ".").into_owned();
        require(!DISCORD_LIVE.is_match(&bare), &format!("live markup in {prose:?}"))?;
    }
    let rows = items(&body["components"]);
    require(
        rows.len() <= 5 && rows.iter().all(|row| (1..=5).contains(&items(&row["components"]).len())),
        "rows",
    )?;
    let buttons = rows.iter().flat_map(|row| items(&row["components"]));
    require(buttons.clone().map(|button| text(&button["custom_id"])).all_unique(), "repeated custom_id")?;
    for button in buttons {
        sized(&button["label"], 80, "label")?;
        sized(&button["custom_id"], 100, "custom_id")?;
    }
    require(text(&body["nonce"]).len() <= 25, "nonce too long")?;
    require(items(&body["attachments"]).len() <= 10, "over 10 files")
}

/// Prose and code, in turn.
fn stretches(content: &str) -> Vec<&str> {
    content.split("```").collect()
}

/// The words of a message on either platform, without its markup.
pub fn shown(body: &Value) -> String {
    if let Some(content) = body["content"].as_str() {
        let unescape = |(index, stretch): (usize, &str)| match index % 2 {
            0 => ESCAPED.replace_all(&DISCORD_OWN.replace_all(stretch, ""), "$1").into_owned(),
            _ => stretch.to_owned(),
        };
        return stretches(content).into_iter().enumerate().map(unescape).collect();
    }
    let blocks = items(&body["blocks"]).iter().filter(|block| block["type"] != "actions");
    let lines = blocks.map(|block| words(block).join(" ")).collect_vec();
    match body["text"].as_str() {
        Some(text) if lines.is_empty() => {
            text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
        }
        Some(_) => lines.join("\n"),
        None => text(&body["said"]).to_owned(),
    }
}

fn words(value: &Value) -> Vec<&str> {
    match value {
        Value::Array(values) => values.iter().flat_map(words).collect(),
        Value::Object(fields) if value["text"].is_string() => vec![text(&fields["text"])],
        Value::Object(fields) => fields.values().flat_map(words).collect(),
        _ => Vec::new(),
    }
}

pub(super) fn buttons(body: &Value) -> Vec<(String, String)> {
    let actions = items(&body["blocks"]).iter().filter(|block| block["type"] == "actions");
    let slack = actions
        .flat_map(|block| items(&block["elements"]))
        .map(|button| (&button["text"]["text"], &button["value"]));
    let rows = items(&body["components"]).iter().flat_map(|row| items(&row["components"]));
    let discord = rows.map(|button| (&button["label"], &button["custom_id"]));
    slack.chain(discord).map(|(label, value)| (text(label).into(), text(value).into())).collect()
}
