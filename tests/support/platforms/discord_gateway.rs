//! Discord's gateway. A session replays what it missed when resumed; a new one gets nothing old.

use axum::extract::State;
use axum::extract::ws::WebSocketUpgrade;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use itertools::Itertools;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::discord::TOKEN;
use super::rules::{items, text};
use super::slack_socket::relay;
use super::world::{Order, Socket};
use super::{CHANNEL, GUILD, Message, Shared, TALLY, World};

const MESSAGE_CONTENT: u64 = 1 << 15;
const HEARTBEAT_MILLISECONDS: u64 = 3000;

pub(super) struct Session {
    socket: Socket,
    frames: Vec<Value>,
}

#[derive(Clone)]
pub(super) struct Interaction {
    pub channel: String,
    pub acknowledged: bool,
    /// A command was deferred, and everyone sees that Tally is "thinking…".
    pub is_thinking: bool,
    pub original: Option<String>,
}

impl Session {
    fn dispatch(&mut self, kind: &str, data: Value) {
        let frame = json!({"op": 0, "s": self.frames.len() + 1, "t": kind, "d": data});
        self.frames.push(frame.clone());
        self.socket.send(Order::Send(frame)).unwrap_or(());
    }
}

pub(super) async fn connect(State(shared): State<Shared>, uri: Uri, upgrade: WebSocketUpgrade) -> Response {
    if shared.world().refuses_connection() {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    if uri.query() != Some("v=10&encoding=json") {
        shared.world().violations.push(format!("{uri} does not name the gateway's version and encoding"));
    }
    upgrade.on_upgrade(|socket| async move {
        let (own, orders) = mpsc::unbounded_channel();
        own.send(Order::Send(json!({"op": 10, "d": {"heartbeat_interval": HEARTBEAT_MILLISECONDS}})))
            .unwrap_or(());
        relay(socket, orders, |frame| hear(&mut shared.world(), &own, uri.path(), &frame)).await;
    })
}

fn hear(world: &mut World, socket: &Socket, path: &str, frame: &Value) {
    let send = |frame: Value| socket.send(Order::Send(frame)).unwrap_or(());
    let data = &frame["d"];
    match frame["op"].as_u64().unwrap() {
        1 => {
            world.heartbeats.push(data.clone());
            return send(json!({"op": 11}));
        }
        2 | 6 if world.hangs_up() => return send(json!({"close": 4000})),
        6 if path != "/resume" => return send(json!({"op": 9, "d": false})),
        2 | 6 if data["token"] != TOKEN => return send(json!({"close": 4004})),
        2 if data["intents"].as_u64().unwrap() & MESSAGE_CONTENT != 0 && !world.has_content_intent => {
            return send(json!({"close": 4014}));
        }
        2 => {
            let mut session = Session { socket: socket.clone(), frames: Vec::new() };
            let ready = json!({
                "v": 10, "user": user(TALLY), "guilds": [], "session_id": world.sessions.len().to_string(),
                "resume_gateway_url": world.socket_url("resume"),
                "application": world.names_application.then(|| json!({"id": TALLY, "flags": 0})),
            });
            session.dispatch("READY", ready);
            if world.announces_guild {
                session.dispatch("GUILD_CREATE", guild(world));
            }
            world.sessions.push(session);
        }
        6 => {
            let session = &mut world.sessions[text(&data["session_id"]).parse::<usize>().unwrap()];
            session.socket = socket.clone();
            session.frames.iter().skip(data["seq"].as_u64().unwrap() as usize).cloned().for_each(send);
            session.dispatch("RESUMED", json!({}));
        }
        _ => return,
    }
    world.sockets.push(socket.clone());
    world.connections += 1;
}

pub(super) fn dispatch(world: &mut World, kind: &str, data: Value) {
    world.sessions.iter_mut().for_each(|session| session.dispatch(kind, data.clone()));
}

fn user(id: &str) -> Value {
    json!({"id": id, "username": format!("user{id}"), "bot": id == TALLY})
}

pub(super) fn member(world: &World, id: &str) -> Value {
    let nick = id.parse::<u32>().ok().and_then(|id| world.names.get(&id));
    json!({"user": user(id), "nick": nick, "roles": world.groups_of(id), "deaf": false, "mute": false, "flags": 0})
}

/// With each channel and thread that has a message.
fn guild(world: &World) -> Value {
    let messages = world.messages.iter().rev().filter(|message| message.channel.starts_with('C'));
    let channel = |last: &Message| {
        let (kind, parent) = if last.thread.is_some() { (11, &last.channel[1..]) } else { (0, "42") };
        json!({"id": channel_id(last), "type": kind, "parent_id": parent, "last_message_id": last.id})
    };
    let (threads, channels): (Vec<Value>, Vec<Value>) = messages
        .unique_by(|message| channel_id(message))
        .map(channel)
        .partition(|channel| channel["type"] == 11);
    json!({"id": GUILD, "channels": channels, "threads": threads})
}

fn channel_id(message: &Message) -> &str {
    message.thread.as_deref().unwrap_or(&message.channel[1..])
}

pub(super) fn object(message: &Message) -> Value {
    let body = message.versions.last().unwrap();
    let content = text(body.get("content").unwrap_or(&body["said"]));
    let ids = content.split("<@").skip(1).filter_map(|rest| rest.split_once('>')).map(|(id, _)| id);
    let is_said = body.get("said").is_some();
    let mentions = Vec::from_iter(ids.filter(|id| is_said && id.parse::<u64>().is_ok()).map(user));
    json!({
        "id": message.id, "channel_id": channel_id(message), "author": user(&message.author), "content": content,
        "timestamp": "2027-01-01T00:00:00Z", "type": 0, "tts": false, "pinned": false, "mention_everyone": false,
        "mentions": mentions, "mention_roles": [], "attachments": items(&body["shared"]), "embeds": [],
        "components": items(&body["components"]),
    })
}

pub(super) fn announce(world: &mut World, message: &Message, alter: &dyn Fn(&mut Value)) {
    let mut event = object(message);
    if !message.channel.starts_with('D') {
        event["guild_id"] = GUILD.into();
        event["member"] = member(world, &message.author);
    }
    alter(&mut event);
    if !world.has_content_intent && event["guild_id"].is_string() && event["mentions"] == json!([]) {
        event["content"] = "".into();
    }
    dispatch(world, "MESSAGE_CREATE", event);
}

pub(super) fn command(world: &mut World, user: u32, name: &str, text: &str, is_typing: bool) {
    let option = if name == "report" { "topic" } else { "request" };
    let option = json!({"name": option, "type": 3, "value": text, "focused": is_typing});
    let options = Vec::from_iter((is_typing || !text.is_empty()).then_some(option));
    let data = json!({"id": "1", "name": name, "type": 1, "options": options});
    interact(world, user, &CHANNEL[1..], json!({"type": if is_typing { 4 } else { 2 }, "data": data}));
}

pub(super) fn click(world: &mut World, user: u32, message: &Message, value: &str) {
    let data = json!({"custom_id": value, "component_type": 2});
    interact(world, user, channel_id(message), json!({"type": 3, "data": data, "message": object(message)}));
}

fn interact(world: &mut World, who: u32, channel: &str, own: Value) {
    let id = world.next_id();
    let token = format!("token{id}");
    let member = member(world, &who.to_string());
    let mut event = json!({
        "id": id, "application_id": TALLY, "guild_id": GUILD, "channel_id": channel, "token": token, "version": 1,
        "locale": "en-GB", "entitlements": [], "attachment_size_limit": 10 << 20, "member": member,
    });
    if channel.len() == 4 {
        event["user"] = user(&who.to_string());
        event.as_object_mut().unwrap().retain(|field, _| field != "guild_id" && field != "member");
    }
    event.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
    world.interactions.insert(
        token,
        Interaction { channel: channel.into(), acknowledged: false, is_thinking: false, original: None },
    );
    dispatch(world, "INTERACTION_CREATE", event);
}
