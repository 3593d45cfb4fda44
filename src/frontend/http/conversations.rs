//! A token's conversations, and their turns as the page shows them again.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use chrono::{DateTime, SecondsFormat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::earlier::{Earlier, unreadable};
use super::stream::{Display, ROWS_SHOWN};
use super::tokens::Caller;
use super::wire::Reply;
use super::{Problem, Server};
use crate::domain::Answer;
use crate::render::text_table::{one_line, shorten};
use crate::say;
use crate::service::{Summary, label};
use crate::store::Search;

const USUAL_LIMIT: u32 = 50;
const MAX_LIMIT: u32 = 200;
const MAX_TITLE_LENGTH: usize = 120;
const MAX_SEARCH_LENGTH: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListRequest {
    /// Words that one turn must all hold, in its question, titles or headlines.
    q: Option<String>,
    /// From 1 to 200. It is 50 if left out.
    limit: Option<u32>,
    /// The `next` of the page before.
    before: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TurnsRequest {
    /// How many of the latest turns, from 1 to 200. It is 50 if left out.
    limit: Option<u32>,
    /// The `next` of the page before.
    before: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
pub struct Conversations {
    /// Newest first.
    conversations: Vec<Entry>,
    /// Send this as `before` for older ones. Null when there are none.
    next: Option<i64>,
    /// Whether turns from before an upgrade are still being read, so that a search may have missed some.
    partial: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ConversationEntry")]
struct Entry {
    /// Send this as `conversation` to go on with it.
    name: String,
    /// The start of its first question. It is empty if there were only files.
    title: String,
    turns: i64,
    /// In RFC 3339.
    last_asked_at: String,
    /// The last turn that a search found in it.
    found: Option<Found>,
}

#[derive(Serialize, JsonSchema)]
struct Found {
    id: String,
    question: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Conversation {
    name: String,
    /// Oldest first. Each is written out as it is loaded, so that all their rows are never held at once.
    #[schemars(with = "Vec<Turn<'static>>")]
    turns: Vec<serde_json::Value>,
    /// Send this as `before` for earlier turns. Null when there are none.
    next: Option<i64>,
}

/// An answer with its question. Each result has its first 200 rows.
#[derive(Serialize, JsonSchema)]
pub struct Turn<'a> {
    #[serde(flatten)]
    answer: Reply<'a>,
    /// It is empty for a file that came with no words.
    question: String,
    /// The name of the token that asked.
    asked_by: &'a str,
    /// In RFC 3339.
    asked_at: String,
    shared: bool,
    /// Whether the queries that it held have been approved or rejected.
    decided: bool,
    /// Whether its rows, charts and files are gone, which leaves its words and SQL.
    expired: bool,
    /// For each result, what a stream's `rows` and `chart` events add to it.
    shown: Vec<Shown<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Shown<'a> {
    display: Display<'a>,
    chart: Option<Figure<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct Figure<'a> {
    alt: &'a str,
    figure: &'a serde_json::Value,
}

pub async fn list(
    State(server): State<Arc<Server>>,
    caller: Caller,
    request: Result<Query<ListRequest>, QueryRejection>,
) -> Result<Json<Conversations>, Problem> {
    let Query(ListRequest { q, limit, before }) = request.map_err(|it| mistake(it.body_text()))?;
    let words = q.unwrap_or_default();
    let search =
        Search::new(&words).filter(|_| words.chars().count() <= MAX_SEARCH_LENGTH).ok_or_else(|| {
            mistake(format!(
                "A search has at most {} words and {MAX_SEARCH_LENGTH} characters.",
                Search::MAX_WORDS
            ))
        })?;
    let (owner, asker) = (caller.conversation(""), caller.asker());
    let listing = server.service.conversations((&owner, &asker), &search, before, checked(limit)?).await;
    let listing = listing.map_err(unreadable)?;
    let brief = |text: &str| shorten(&one_line(text), MAX_TITLE_LENGTH);
    let entry = |summary: Summary| {
        Some(Entry {
            name: summary.conversation.strip_prefix(&owner)?.into(),
            title: brief(&summary.title),
            turns: summary.turns,
            last_asked_at: moment(summary.last_asked_at),
            found: summary.found.map(|(id, question)| Found { id, question: brief(&question) }),
        })
    };
    let conversations = listing.conversations.into_iter().filter_map(entry).collect();
    Ok(Json(Conversations { conversations, next: listing.next, partial: listing.is_partial }))
}

pub async fn turns(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(name): Path<String>,
    request: Result<Query<TurnsRequest>, QueryRejection>,
) -> Result<Json<Conversation>, Problem> {
    let Query(TurnsRequest { limit, before }) = request.map_err(|it| mistake(it.body_text()))?;
    let (most, unknown) =
        (checked(limit)?, || Problem::missing("This token has no conversation of that name."));
    if name.contains(char::is_control) {
        return Err(unknown());
    }
    let mut places =
        server.service.places(&caller.conversation(&name), before, most + 1).await.map_err(unreadable)?;
    if places.is_empty() && before.is_none() {
        return Err(unknown());
    }
    let has_more = places.len() > most as usize;
    places.truncate(most as usize);
    let next = places.last().filter(|_| has_more).map(|place| place.position);
    let mut turns = Vec::new();
    for place in places.into_iter().rev() {
        let Some(turn) = server.service.whole(&place.id).await.map_err(unreadable)? else { continue };
        let mut earlier = Earlier { turn, place, conversation: Some(name.clone()) };
        if !earlier.is_open_to(&server, &caller).await? {
            let refusal = earlier.turn.answer.language.speak(|| say!("refusal-not-yours"));
            earlier.turn.answer = Answer { id: earlier.place.id.clone(), ..Answer::refused(refusal) };
            earlier.turn.rows_expired = false;
        }
        turns.push(serde_json::to_value(Turn::new(&earlier)).expect("every key of a turn is text"));
    }
    Ok(Json(Conversation { name, turns, next }))
}

pub async fn turn(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    Ok(Json(Turn::new(&Earlier::open(&server, &caller, &id).await?)).into_response())
}

impl<'a> Turn<'a> {
    fn new(Earlier { turn, place, conversation }: &'a Earlier) -> Self {
        let (answer, expired) = (&turn.answer, turn.rows_expired);
        let shown = answer.results.iter().map(|result| Shown {
            display: answer.language.speak(|| Display::of(result)),
            chart: result
                .chart
                .as_ref()
                .filter(|_| !expired)
                .map(|it| Figure { alt: &it.alt, figure: &it.figure }),
        });
        let reply = Reply::in_conversation(answer, conversation.as_deref()).with_first_rows(ROWS_SHOWN);
        Self {
            answer: if expired { reply.without_files() } else { reply },
            question: label(&turn.question, answer),
            asked_by: &turn.question.asker.user,
            asked_at: moment(place.asked_at),
            shared: place.is_shared,
            decided: place.is_decided,
            expired,
            shown: shown.collect(),
        }
    }
}

fn checked(limit: Option<u32>) -> Result<u32, Problem> {
    let limit = Some(limit.unwrap_or(USUAL_LIMIT)).filter(|limit| (1..=MAX_LIMIT).contains(limit));
    limit.ok_or_else(|| mistake(format!("limit is a number from 1 to {MAX_LIMIT}.")))
}

fn mistake(what: String) -> Problem {
    Problem::new(StatusCode::BAD_REQUEST, what)
}

fn moment(seconds: i64) -> String {
    DateTime::from_timestamp(seconds, 0).unwrap_or_default().to_rfc3339_opts(SecondsFormat::Secs, true)
}
