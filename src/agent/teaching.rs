//! Turns what an asker said into a lesson.
//!
//! A curator's lesson takes effect unreviewed, so it is worded by a call of its own. That call reads the
//! asker's own messages and the definitions. It reads no thread, no row and nothing that the planner wrote.

use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use regex::Regex;
use serde_json::json;

use super::Turn;
use super::call::Caller;
use super::prompt::ROOM_TOKENS;
use crate::domain::{Answer, Ask, FindingKind, Progress, Query, Status, Teaching, TeachingStage};
use crate::knowledge::{Entry, LessonDraft, Rule};
use crate::model::{Message, ModelError, Request, strict_schema};
use crate::pipeline::Outcome;
use crate::say;
use crate::sql::resolve;

const MAX_MESSAGES: usize = 3;
const MAX_LISTED: usize = 50;

static TAKES_THE_OFFER: LazyLock<Regex> = LazyLock::new(|| {
    // The offer names these words, in each language.
    pattern(concat!(
        r"^((yes|ok|please)[ ,]+)*(remember( (that|this|it))?|merk dir das|retiens ça|recuerda eso|lembre disso",
        r"|覚えて)([ ,]+(please|thanks))?[ .!]*$",
    ))
});
static ASKS_FOR_THE_LIST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((list|show)( the| your)? )?rules[ .!?]*$"));
/// With no model to word a lesson, these openings mark one that is kept as it was typed.
static STATES_A_RULE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(remember( that| to|:|,) |(?<own>(?<bare>always |never )|from now on[ ,]))"));

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?i){text}")).expect("the pattern is valid")
}

/// Answers what needs no model: "remember that" after an offer, and "rules".
pub async fn command(turn: Turn<'_>, text: &str) -> Option<Answer> {
    let text = text.trim();
    // A schedule's topic comes through here too, in the model's words.
    own_messages(turn).last().filter(|own| own.trim() == text)?;
    if ASKS_FOR_THE_LIST.is_match(text) {
        return Some(list(turn).await);
    }
    if TAKES_THE_OFFER.is_match(text) {
        return accept(&turn.conversation.history.last()?.answer);
    }
    let opening =
        STATES_A_RULE.captures(text).filter(|_| turn.agent.model.is_none() && !text.contains('?'))?;
    let rule = Rule::new(if opening.name("own").is_some() { text } else { &text[opening[0].len()..] });
    // Code cannot tell "never count refunds" from "never mind", so it asks.
    let stage =
        if opening.name("bare").is_some() { TeachingStage::Offered } else { TeachingStage::Requested };
    Some(match rule {
        Ok(rule) => alone(teaching(turn, &Entry::Rule(rule), stage).await),
        Err(why) => Answer::refused(why.to_string()),
    })
}

/// Asks for what `earlier` offered to be remembered, exactly as it was shown.
pub fn accept(earlier: &Answer) -> Option<Answer> {
    let offered = earlier.teaching.clone().filter(|it| it.stage == TeachingStage::Offered)?;
    Some(alone(Teaching { stage: TeachingStage::Requested, ..offered }))
}

/// An answer with only a lesson. The service words it, as it decides what comes of the lesson.
pub fn alone(teaching: Teaching) -> Answer {
    Answer { teaching: Some(teaching), ..Answer::default() }
}

pub async fn list(turn: Turn<'_>) -> Answer {
    let all = turn.agent.knowledge.in_force(turn.reader).await;
    if all.is_empty() {
        return Answer::message(Status::Answered, say!("feedback-no-rules"));
    }
    let lines = all.iter().take(MAX_LISTED).map(|entry| format!("• {} ({})", entry.wording(), entry.id()));
    let more = (all.len() > MAX_LISTED).then(|| say!("feedback-more", count = all.len() - MAX_LISTED));
    Answer::message(
        Status::Answered,
        [say!("feedback-rules")].into_iter().chain(lines).chain(more).join("\n"),
    )
}

/// The lesson in the asker's last message, if it holds one.
pub async fn draft(turn: Turn<'_>) -> Result<Option<Teaching>, ModelError> {
    let (said, Some(caller)) = (own_messages(turn), turn.caller()) else { return Ok(None) };
    if said.is_empty() {
        return Ok(None);
    }
    let mut request = request(turn, &said).await;
    let mut draft = ask(&caller, &request).await?;
    let mut lesson = checked(turn, &draft).await;
    if let Err(why) = &lesson {
        request.messages.push(Message::Assistant(json!({"text": draft.text}).to_string()));
        request.messages.push(Message::User(format!("That could not be used: {why}. Reply again in full.")));
        draft = ask(&caller, &request).await?;
        lesson = checked(turn, &draft).await;
    }
    if lesson.is_err() {
        // The words still hold, though nothing can enforce them.
        draft.metric.clear();
        draft.tables.extend(std::mem::take(&mut draft.facts).into_iter().map(|fact| fact.table));
        lesson = checked(turn, &draft).await;
    }
    let Some(entry) = lesson.map_err(ModelError::Malformed)? else { return Ok(None) };
    let stage = if draft.asked { TeachingStage::Requested } else { TeachingStage::Offered };
    Ok(Some(teaching(turn, &entry, stage).await))
}

/// What the asker typed in this conversation, ending with this turn's message. It is empty if that was one
/// of the options that the model offered, as those are the model's words.
fn own_messages<'a>(turn: Turn<'a>) -> Vec<&'a str> {
    let (now, history) = (turn.conversation.question, turn.conversation.history);
    let typed = |ask: &'a Ask| match ask {
        Ask::Question(text) if !history.iter().any(|it| it.answer.offers(text)) => Some(text.as_str()),
        _ => None,
    };
    let Some(latest) = typed(&now.ask) else { return Vec::new() };
    let own = history.iter().map(|it| &it.question).filter(|it| it.asker.user == now.asker.user);
    own.filter_map(|it| typed(&it.ask)).chain([latest]).tail(MAX_MESSAGES).collect()
}

async fn request(turn: Turn<'_>, said: &[&str]) -> Request {
    let results = turn.conversation.last_with_rows().into_iter().flat_map(|last| &last.answer.results);
    let earlier: Vec<&Query> = results.map(|result| &result.query).collect();
    let context = turn.agent.knowledge.drafting_context(turn.reader, &said.join("\n"), &earlier).await;
    let mut lines = said.iter().map(|text| format!("They said: {}", json!(text))).collect_vec();
    let read =
        earlier.iter().flat_map(|it| resolve::tables(&it.sql, turn.reader.catalog())).unique().join(", ");
    if !read.is_empty() {
        lines.insert(lines.len() - 1, format!("The last answer read: {read}"));
    }
    let instructions = include_str!("prompts/lesson.md").replace("{dialect}", turn.reader.dialect().name());
    Request {
        prefix: instructions.into(),
        messages: vec![Message::User(format!("{context}# Messages, oldest first\n{}", lines.join("\n")))],
        schema: Arc::new(strict_schema::<LessonDraft>()),
        max_tokens: ROOM_TOKENS,
    }
}

async fn ask(caller: &Caller, request: &Request) -> Result<LessonDraft, ModelError> {
    let mut call = caller.start(request).await?;
    while call.advance().await? {}
    serde_json::from_value(call.whole()?).map_err(|_| ModelError::Malformed("it is not a lesson".into()))
}

/// Makes the lesson, and tries its SQL on the data. The error is for the model, and quotes no value.
async fn checked(turn: Turn<'_>, draft: &LessonDraft) -> Result<Option<Entry>, String> {
    // A rule would outlive a file, and reach those who never saw it.
    let mut files = turn.reader.attached().into_iter().flat_map(|attached| &attached.files);
    let tables = draft.tables.iter().chain(draft.facts.iter().map(|fact| &fact.table)).join(" ");
    let is_about_a_file = files.any(|file| crate::domain::has_word(&tables, &file.table.name));
    if draft.text.trim().is_empty() || is_about_a_file {
        return Ok(None);
    }
    let entry =
        turn.agent.knowledge.lesson_from(turn.reader, draft).await.map_err(|why| format!("{why:#}"))?;
    let quiet = Turn { progress: &Progress::default(), ..turn };
    let trials = turn.agent.knowledge.trials(turn.reader, &entry).await;
    for (subject, sql) in trials.map_err(|why| format!("{why:#}"))? {
        let fault = match quiet.pipeline(Some("")).run(&sql, None).await {
            Ok(Outcome::Rows(rows))
                if rows.findings.iter().any(|it| it.kind == FindingKind::UnknownValue) =>
            {
                "names a value that is not stored"
            }
            Ok(Outcome::Rows(_) | Outcome::Held) => continue,
            Ok(Outcome::Refused(_)) | Err(_) => "does not run",
        };
        return Err(format!("{subject} {fault}"));
    }
    Ok(Some(entry))
}

async fn teaching(turn: Turn<'_>, entry: &Entry, stage: TeachingStage) -> Teaching {
    let remarks = turn.agent.knowledge.remarks(entry, Some(turn.reader.into())).await;
    Teaching { entry: json!(entry), wording: entry.wording(), remarks, stage }
}
