//! Slack's Web API.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::rules::{self, items, text};
use super::world::Request;
use super::{
    CHANNEL, Call, EXEC, Fault, Message, Shared, TALLY, Upload, World, direct_channel, slack_socket,
};

pub(super) const BOT_TOKEN: &str = "xoxb-fake";
pub(super) const APP_TOKEN: &str = "xapp-fake";

pub(super) fn routes() -> Router<Shared> {
    Router::new()
        .route("/api/{method}", any(call))
        .route("/upload/{id}", post(upload))
        .route("/respond/{channel}", post(respond))
        .route("/socket", get(slack_socket::connect))
}

/// Each method's kind, its calls a minute, and the arguments that Slack's reference lists for it.
fn method(name: &str) -> Option<(Call, usize, &'static str)> {
    Some(match name {
        "auth.test" | "apps.connections.open" => (Call::Other, 100, ""),
        "chat.postMessage" => {
            (Call::Post, 60, "channel text blocks metadata mrkdwn parse thread_ts unfurl_links unfurl_media")
        }
        "chat.update" => (Call::Edit, 50, "channel ts text blocks metadata parse file_ids"),
        "chat.postEphemeral" => (Call::Other, 100, "channel user text blocks parse thread_ts"),
        "conversations.replies" | "conversations.history" => {
            (Call::Optional, 50, "channel ts cursor include_all_metadata inclusive latest limit oldest")
        }
        "users.info" => (Call::LookUp, 100, "user"),
        "users.list" => (Call::List, 20, "cursor limit team_id"),
        "conversations.list" => (Call::List, 20, "cursor exclude_archived limit types"),
        "conversations.members" => (Call::List, 100, "channel cursor limit"),
        "usergroups.users.list" => (Call::LookUp, 100, "usergroup"),
        "conversations.info" => (Call::Optional, 50, "channel"),
        "conversations.open" => (Call::OpenDirect, 50, "users"),
        "files.getUploadURLExternal" => (Call::Upload, 100, "filename length alt_txt snippet_type"),
        "files.completeUploadExternal" => (Call::Share, 100, "files channel_id thread_ts initial_comment"),
        _ => return None,
    })
}

async fn call(
    State(shared): State<Shared>,
    Path(name): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let token = if name.starts_with("apps.") { APP_TOKEN } else { BOT_TOKEN };
    if headers["authorization"] != format!("Bearer {token}") {
        return error("invalid_auth");
    }
    let Some((call, per_minute, known)) = method(&name) else {
        shared.world().violations.push(format!("unknown method {name}"));
        return error("unknown_method");
    };
    let takes_json = !matches!(call, Call::Upload | Call::Optional | Call::LookUp | Call::List);
    let body: Value = if takes_json { serde_json::from_slice(&body).unwrap() } else { json!(query) };
    shared.world().requests.push((name.clone(), body.clone()));
    let mut checked = rules::only_keys(&body, known);
    if name.starts_with("chat.") {
        checked = checked.and_then(|()| rules::slack(&body));
    }
    if call == Call::Post && (body["unfurl_links"] != false || body["unfurl_media"] != false) {
        checked = Err("links would unfurl".into());
    }
    if let Err(rule) = checked {
        shared.world().violations.push(format!("{name}: {rule}"));
        return error("invalid_blocks");
    }
    let limit = match call {
        Call::Post => (format!("{name} {}", body["channel"]), per_minute / 6, 10),
        _ => (name.clone(), per_minute, 60),
    };
    let request = Request { calls: vec![call], body: &body, limit: Some(limit) };
    let reply = |world: &mut World| match act(world, &name, &body) {
        Ok(mut reply) => {
            reply["ok"] = true.into();
            Json(reply).into_response()
        }
        Err(code) => error(code),
    };
    shared.handle(request, reply, |fault| refuse(fault, call)).await
}

fn act(world: &mut World, name: &str, body: &Value) -> Result<Value, &'static str> {
    let thread = body["thread_ts"].as_str().map(str::to_owned);
    if thread.as_ref().is_some_and(|root| world.message(root).is_none()) {
        return Err("cannot_reply_to_message");
    }
    let channel = text(body.get("channel").unwrap_or(&body["channel_id"])).to_owned();
    let posted = Message { channel: channel.clone(), thread, ..Message::default() };
    Ok(match name {
        "auth.test" => {
            json!({"user_id": TALLY, "team_id": "T1", "team": "Shop", "url": "https://shop.example/"})
        }
        "apps.connections.open" => json!({"url": world.socket_url("socket")}),
        "users.info" => {
            let id: u32 = text(&body["user"]).parse().map_err(|_| "user_not_found")?;
            json!({"user": world.user(id)})
        }
        "users.list" => world.roster_page(body),
        "conversations.members" => world.channel_page(body),
        "usergroups.users.list" => {
            let members = world.groups.iter().filter(|(group, _)| body["usergroup"] == **group);
            json!({"users": members.map(|(_, user)| user.to_string()).collect::<Vec<_>>()})
        }
        "conversations.info" => json!({"channel": world.channel(&channel)}),
        "conversations.list" => json!({"channels": ([CHANNEL, EXEC].map(|id| world.channel(id)))}),
        "conversations.open" => json!({"channel": {"id": direct_channel(text(&body["users"]))}}),
        "chat.postMessage" | "chat.postEphemeral" => {
            let is_ephemeral = name == "chat.postEphemeral";
            let ts = world.add_posted(Message { versions: vec![body.clone()], is_ephemeral, ..posted });
            json!({"channel": channel, "ts": ts, "message": {"ts": ts}})
        }
        "chat.update" => {
            let message = world.message(text(&body["ts"])).filter(|message| message.channel == channel);
            message.ok_or("message_not_found")?.versions.push(body.clone());
            let edited = json!({"ts": body["ts"], "text": body["text"], "bot_id": "B1"});
            let event = json!({"type": "message", "subtype": "message_changed", "channel": channel, "message": edited});
            slack_socket::event(world, event);
            json!({"channel": channel, "ts": body["ts"]})
        }
        "files.getUploadURLExternal" => {
            let id = format!("F{}", world.next_id());
            let (name, alt) = (text(&body["filename"]).into(), text(&body["alt_txt"]).into());
            world.staged.insert(id.clone(), Upload { id: id.clone(), name, alt, ..Upload::default() });
            json!({"upload_url": format!("{}/upload/{id}", world.origin), "file_id": id})
        }
        "files.completeUploadExternal" => {
            let files = items(&body["files"]).iter().map(|file| world.staged.remove(text(&file["id"])));
            let files = files.collect::<Option<_>>().ok_or("file_not_found")?;
            world.add_posted(Message { files, ..posted });
            json!({"files": body["files"]})
        }
        _ => {
            let root = body["ts"].as_str();
            let (oldest, latest) =
                (body["oldest"].as_str().unwrap_or("0"), body["latest"].as_str().unwrap_or("9"));
            let messages = world.messages.iter().filter(|message| {
                let in_range = oldest < &*message.id && &*message.id < latest;
                let is_listed = Some(&*message.id) == root || message.thread.as_deref() == root && in_range;
                message.channel == channel && is_listed && !message.is_ephemeral
            });
            json!({"messages": messages.map(slack_socket::object).collect::<Vec<_>>(), "has_more": false})
        }
    })
}

async fn upload(State(shared): State<Shared>, Path(id): Path<String>, bytes: Bytes) -> String {
    shared.world().staged.get_mut(&id).unwrap().bytes = bytes.to_vec();
    format!("OK - {}", bytes.len())
}

async fn respond(
    State(shared): State<Shared>,
    Path(channel): Path<String>,
    Json(body): Json<Value>,
) -> &'static str {
    shared.world().add_posted(Message {
        channel,
        versions: vec![body],
        is_ephemeral: true,
        ..Message::default()
    });
    "ok"
}

fn refuse(fault: Fault, call: Call) -> Response {
    match fault {
        Fault::Throttle(seconds) => (
            StatusCode::TOO_MANY_REQUESTS,
            [("retry-after", seconds.ceil().to_string())],
            error("ratelimited"),
        )
            .into_response(),
        Fault::Reject => error("invalid_blocks"),
        Fault::Unknown => error("unknown_method"),
        Fault::Forbid if call == Call::Upload => {
            Json(json!({"ok": false, "error": "missing_scope", "needed": "files:write"})).into_response()
        }
        Fault::Forbid if matches!(call, Call::LookUp | Call::List | Call::OpenDirect) => {
            error("missing_scope")
        }
        Fault::Forbid => error("not_in_channel"),
        _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn error(code: &str) -> Response {
    Json(json!({"ok": false, "error": code})).into_response()
}
