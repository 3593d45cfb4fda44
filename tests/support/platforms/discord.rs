//! Discord's HTTP API. Its channel ids are those of [`Message::channel`] without their letter.

use std::collections::HashMap;

use axum::body::Bytes;
use axum::extract::{FromRequest, Multipart, Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use serde_json::{Value, json};

use super::discord_gateway::{self, object};
use super::rules::{self, items, text};
use super::world::{Request, channel_name};
use super::{
    CHANNEL, Call, EXEC, Fault, GUILD, Message, OWNER, STRANGER, Shared, TALLY, Upload, World, direct_channel,
};

pub(super) const TOKEN: &str = "fake.discord.token";
const EDIT_FIELDS: &str = "content embeds flags allowed_mentions components attachments";

const VIEW: u64 = 1 << 10;
const SEND: u64 = 1 << 11;

type Refusal = (u16, u64);

pub(super) fn routes() -> Router<Shared> {
    Router::new()
        .route("/api/v10/{*path}", any(call))
        .route("/socket", get(discord_gateway::connect))
        .route("/resume", get(discord_gateway::connect))
}

async fn call(
    State(shared): State<Shared>,
    Path(path): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    request: axum::extract::Request,
) -> Response {
    if request.headers()["authorization"] != format!("Bot {TOKEN}") {
        return error((401, 0));
    }
    let method = request.method().to_string();
    let Some((body, files)) = read(request).await else { return error((400, 50_035)) };
    let path: Vec<&str> = path.split('/').collect();
    let (call, fields) = match (&*method, &path[..]) {
        ("POST", ["channels", _, "messages"]) => {
            (Call::Post, format!("{EDIT_FIELDS} nonce enforce_nonce message_reference"))
        }
        ("PATCH", ["channels", ..]) => (Call::Edit, EDIT_FIELDS.into()),
        ("POST" | "PATCH", ["webhooks", ..]) => (Call::Other, EDIT_FIELDS.into()),
        ("POST", [.., "threads"]) => (Call::Thread, String::new()),
        ("POST", ["users", "@me", "channels"]) => (Call::OpenDirect, String::new()),
        ("GET", ["guilds", _, "members", _]) => (Call::LookUp, String::new()),
        ("GET" | "PUT", _) if path != ["gateway"] => (Call::Optional, String::new()),
        _ => (Call::Other, String::new()),
    };
    if !body.is_null() {
        shared.world().requests.push((format!("{method} /{}", path.join("/")), body.clone()));
    }
    if !fields.is_empty() {
        let mut checked = rules::only_keys(&body, &fields).and_then(|()| rules::discord(&body));
        if items(&body["attachments"]).len() != files.len()
            || files.iter().any(|file| file.bytes.len() > 10 << 20)
        {
            checked = Err("files are too large, or differ from the attachments listed".into());
        }
        if let Err(rule) = checked {
            shared.world().violations.push(format!("{method} {path:?}: {rule}"));
            return error((400, 50_035));
        }
    }
    let limit = matches!(call, Call::Post | Call::Edit).then(|| (path[1].to_owned(), 5, 5));
    let calls = [call].into_iter().chain((!files.is_empty()).then_some(Call::Upload)).collect();
    let reply = |world: &mut World| match act(world, &method, &path, &query, &body, files) {
        Ok(Value::Null) => StatusCode::NO_CONTENT.into_response(),
        Ok(reply) => Json(reply).into_response(),
        Err(refusal) => error(refusal),
    };
    shared.handle(Request { calls, body: &body, limit }, reply, refuse).await
}

/// `None` if the sender died part way.
async fn read(request: axum::extract::Request) -> Option<(Value, Vec<Upload>)> {
    let kind = request.headers().get("content-type");
    if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"multipart")) {
        let body = Bytes::from_request(request, &()).await.ok()?;
        return Some((serde_json::from_slice(&body).unwrap_or_default(), Vec::new()));
    }
    let mut form = Multipart::from_request(request, &()).await.ok()?;
    let (mut body, mut files) = (Value::Null, Vec::new());
    while let Some(field) = form.next_field().await.ok()? {
        if field.name()? == "payload_json" {
            body = serde_json::from_slice(&field.bytes().await.ok()?).unwrap();
        } else {
            assert_eq!(field.name()?, format!("files[{}]", files.len()));
            let name = field.file_name()?.to_owned();
            let alt = text(&body["attachments"][files.len()]["description"]).to_owned();
            files.push(Upload { name, alt, bytes: field.bytes().await.ok()?.to_vec(), ..Upload::default() });
        }
    }
    Some((body, files))
}

fn act(
    world: &mut World,
    method: &str,
    path: &[&str],
    query: &HashMap<String, String>,
    body: &Value,
    files: Vec<Upload>,
) -> Result<Value, Refusal> {
    Ok(match (method, path) {
        ("GET", ["gateway", ..]) => json!({"url": world.socket_url("socket"), "shards": 1}),
        ("GET", ["users" | "applications", "@me"]) => json!({"id": TALLY, "username": "Tally"}),
        ("GET", ["users", "@me", "guilds"]) => json!([{"id": GUILD, "name": "Shop"}]),
        ("PUT", ["applications", TALLY, "commands"]) => {
            world.commands = body.clone();
            json!([])
        }
        ("GET", ["guilds", _, "roles"]) => json!([{"id": "65"}, {"id": "66", "tags": {"bot_id": TALLY}}]),
        ("GET", ["guilds", guild, "members", user]) => {
            let is_member = *guild == GUILD && user.parse::<u32>().unwrap() < STRANGER;
            is_member.then(|| discord_gateway::member(world, user)).ok_or((404, 10_007))?
        }
        ("GET", ["guilds", guild]) => {
            let everyone = json!({"id": guild, "permissions": (VIEW | SEND).to_string()});
            json!({"id": guild, "owner_id": OWNER.to_string(), "roles": [everyone]})
        }
        ("GET", ["guilds", _, "channels"]) => [CHANNEL, EXEC].map(|id| text_channel(world, id)).into(),
        ("POST", ["users", "@me", "channels"]) => {
            json!({"id": direct_channel(text(&body["recipient_id"]))[1..], "type": 1})
        }
        ("GET", ["channels", id]) => match locate(world, id)? {
            Message { thread: Some(_), channel, .. } => {
                json!({"id": id, "type": if world.has_private_threads { 12 } else { 11 }, "parent_id": channel[1..]})
            }
            Message { channel, .. } => text_channel(world, &channel),
        },
        ("GET", ["channels", id, "messages"]) => history(world, id, query)?,
        ("POST", ["channels", id, "messages"]) => {
            let nonce = body["nonce"].as_str().filter(|_| body["enforce_nonce"] == true);
            let posted = Message { versions: vec![body.clone()], files, ..locate(world, id)? };
            let id = nonce
                .and_then(|nonce| world.nonces.get(nonce).cloned())
                .unwrap_or_else(|| world.add_posted(posted));
            world.nonces.extend(nonce.map(|nonce| (nonce.to_owned(), id.clone())));
            object(world.message(&id).ok_or((404, 10_008))?)
        }
        ("PATCH", ["channels", channel, "messages", id]) => {
            let thread = locate(world, channel)?.thread;
            let message =
                world.message(id).filter(|message| message.thread == thread).ok_or((404, 10_008))?;
            message.versions.push(body.clone());
            if body.get("attachments").is_some() {
                let was_seen =
                    |file: &Upload| message.files.iter().any(|old| old.seen && old.bytes == file.bytes);
                message.files =
                    files.into_iter().map(|file| Upload { seen: was_seen(&file), ..file }).collect();
            }
            object(message)
        }
        ("POST", ["channels", channel, "messages", id, "threads"]) => {
            world.message(id).ok_or((404, 10_008))?;
            let place = locate(world, channel)?;
            if place.thread.is_some() || place.channel.starts_with('D') {
                return Err((400, 50_024));
            } else if !(1..=100).contains(&text(&body["name"]).encode_utf16().count()) {
                return Err((400, 50_035));
            }
            world.threads.insert((*id).into()).then(|| json!({"id": id, "type": 11})).ok_or((400, 160_004))?
        }
        ("POST", ["interactions", _, token, "callback"]) => {
            let interaction = world.interactions.get_mut(*token).ok_or((404, 10_062))?;
            if std::mem::replace(&mut interaction.acknowledged, true) {
                return Err((400, 40_060));
            }
            interaction.is_thinking = body["type"] == 5;
            let choices = body["data"]["choices"].as_array();
            world.choices =
                choices.map(|choices| choices.iter().map(|choice| text(&choice["value"]).into()).collect());
            Value::Null
        }
        ("GET" | "DELETE", ["webhooks", TALLY, token, "messages", "@original"]) => {
            let interaction = world.interactions.get_mut(*token).ok_or((404, 10_015))?;
            match (method, interaction.is_thinking, interaction.original.clone()) {
                (_, false, None) => return Err((404, 10_008)),
                ("GET", is_thinking, _) => json!({"flags": if is_thinking { 128 } else { 0 }}),
                (_, _, original) => {
                    interaction.is_thinking = false;
                    original.inspect(|id| world.delete(id));
                    Value::Null
                }
            }
        }
        (_, ["webhooks", TALLY, token, original @ ..]) => {
            let interaction = world.interactions.get(*token).filter(|interaction| interaction.acknowledged);
            let interaction = interaction.ok_or((404, 10_015))?.clone();
            // What takes the place of "thinking…" is as public as that was.
            let is_ephemeral = body["flags"].as_u64().unwrap() & 64 != 0 && !interaction.is_thinking;
            let posted = Message {
                versions: vec![body.clone()],
                is_ephemeral,
                ..locate(world, &interaction.channel)?
            };
            let id = interaction
                .original
                .filter(|_| !original.is_empty())
                .unwrap_or_else(|| world.add_posted(posted));
            let interaction = world.interactions.get_mut(*token).unwrap();
            if std::mem::take(&mut interaction.is_thinking) || !original.is_empty() {
                interaction.original = Some(id.clone());
            }
            object(world.message(&id).unwrap())
        }
        _ => {
            world.violations.push(format!("unknown route {method} {path:?}"));
            return Err((404, 0));
        }
    })
}

fn text_channel(world: &World, id: &str) -> Value {
    let barred = world.barred.iter().filter(|(channel, _)| channel == id);
    let overwrite =
        |user: u32| json!({"id": user.to_string(), "type": 1, "allow": "0", "deny": SEND.to_string()});
    json!({
        "id": id[1..], "type": 0, "guild_id": GUILD, "parent_id": "42", "name": channel_name(id),
        "permission_overwrites": barred.map(|(_, user)| overwrite(*user)).collect::<Vec<_>>(),
    })
}

/// An empty message in the channel or thread with this id.
fn locate(world: &mut World, id: &str) -> Result<Message, Refusal> {
    let (channel, thread) = match id.len() {
        3 => (format!("C{id}"), None),
        4 => (format!("D{id}"), None),
        _ if world.threads.contains(id) => (world.message(id).unwrap().channel.clone(), Some(id.to_owned())),
        _ => return Err((404, 10_003)),
    };
    Ok(Message { channel, thread, ..Message::default() })
}

/// Newest first, and with no guild.
fn history(world: &mut World, id: &str, query: &HashMap<String, String>) -> Result<Value, Refusal> {
    let place = locate(world, id)?;
    let (after, before) = (query.get("after"), query.get("before"));
    let mut messages: Vec<&Message> = world
        .messages
        .iter()
        .filter(|message| {
            (&message.channel, &message.thread, message.is_ephemeral)
                == (&place.channel, &place.thread, false)
                && after.is_none_or(|after| message.id > *after)
                && before.is_none_or(|before| message.id < *before)
        })
        .collect();
    let most: usize = query["limit"].parse().unwrap();
    if after.is_some() {
        messages.truncate(most);
    }
    let mut listed: Vec<Value> = messages.into_iter().rev().take(most).map(object).collect();
    if let (Some(root), None) = (&place.thread, after) {
        let starter = object(world.message(root).unwrap());
        listed.push(json!({"id": root, "channel_id": root, "author": starter["author"], "type": 21, "referenced_message": starter}));
    }
    Ok(listed.into())
}

fn refuse(fault: Fault) -> Response {
    match fault {
        Fault::Throttle(seconds) => {
            let body =
                json!({"message": "You are being rate limited.", "retry_after": seconds, "global": false});
            (StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds.ceil().to_string())], Json(body))
                .into_response()
        }
        Fault::Reject => error((400, 50_035)),
        Fault::Forbid => error((403, 50_013)),
        Fault::Unknown => error((404, 0)),
        _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn error((status, code): Refusal) -> Response {
    (StatusCode::from_u16(status).unwrap(), Json(json!({"code": code, "message": format!("error {code}")})))
        .into_response()
}
