//! Slack's Socket Mode. Each envelope goes to one socket, and again to another until acknowledged.

use axum::extract::State;
use axum::extract::ws::{self, WebSocket, WebSocketUpgrade};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::rules::text;
use super::world::{Order, Socket};
use super::{CHANNEL, Message, Shared, TALLY, World};

pub(super) struct Envelope {
    frame: Value,
    sent_on: Option<Socket>,
}

pub(super) async fn connect(State(shared): State<Shared>, upgrade: WebSocketUpgrade) -> Response {
    if shared.world().refuses_connection() {
        return StatusCode::SERVICE_UNAVAILABLE.into_response();
    }
    upgrade.on_upgrade(|socket| async move {
        let (own, orders) = mpsc::unbounded_channel();
        let hello = json!({"type": "hello", "num_connections": 1, "connection_info": {"app_id": "A1"}, "debug_info": {"host": "fake"}});
        own.send(Order::Send(hello)).unwrap_or(());
        if shared.world().hangs_up() {
            own.send(Order::Drop).unwrap_or(());
        } else {
            let mut world = shared.world();
            world.sockets.push(own);
            world.connections += 1;
            flush(&mut world);
        }
        relay(socket, orders, |acknowledgement| {
            let id = &acknowledgement["envelope_id"];
            shared.world().unacknowledged.retain(|envelope| envelope.frame["envelope_id"] != *id);
        })
        .await;
        flush(&mut shared.world());
    })
}

/// Carries out orders and passes on frames, until either side ends.
pub(super) async fn relay(
    mut socket: WebSocket,
    mut orders: mpsc::UnboundedReceiver<Order>,
    mut hear: impl FnMut(Value),
) {
    loop {
        tokio::select! {
            order = orders.recv() => match order {
                Some(Order::Send(frame)) => {
                    let message = match frame["close"].as_u64() {
                        Some(code) => ws::Message::Close(Some(ws::CloseFrame { code: code as u16, reason: "".into() })),
                        None => frame.to_string().into(),
                    };
                    if socket.send(message).await.is_err() {
                        return;
                    }
                }
                Some(Order::GoSilent) => {
                    orders.close();
                    std::future::pending().await
                }
                Some(Order::Drop) | None => return,
            },
            frame = socket.recv() => match frame {
                Some(Ok(ws::Message::Text(frame))) => hear(serde_json::from_str(&frame).unwrap()),
                Some(Ok(_)) => {}
                _ => return,
            },
        }
    }
}

fn flush(world: &mut World) {
    world.sockets.retain(|socket| !socket.is_closed());
    let mut sockets = world.sockets.iter().cycle().skip(world.messages.len());
    for envelope in &mut world.unacknowledged {
        if envelope.sent_on.as_ref().is_none_or(Socket::is_closed)
            && !world.sockets.is_empty()
            && let Some(socket) = sockets.next()
        {
            envelope.frame["retry_attempt"] = u8::from(envelope.sent_on.is_some()).into();
            socket.send(Order::Send(envelope.frame.clone())).unwrap_or(());
            envelope.sent_on = Some(socket.clone());
        }
    }
}

fn send(world: &mut World, kind: &str, payload: Value) {
    let frame = json!({"type": kind, "envelope_id": world.next_id(), "accepts_response_payload": false, "payload": payload});
    world.unacknowledged.push(Envelope { frame, sent_on: None });
    flush(world);
}

/// What the event holds under `payload` goes beside it.
pub(super) fn event(world: &mut World, mut event: Value) {
    let is_shared = world.shared_channels.iter().any(|channel| event["channel"] == **channel);
    let own = event.as_object_mut().unwrap().remove("payload");
    let mut payload = json!({
        "team_id": "T1", "api_app_id": "A1", "event_id": world.next_id(), "event_time": 1, "event": event,
        "is_ext_shared_channel": is_shared,
    });
    payload.as_object_mut().unwrap().extend(own.iter().flat_map(|own| own.as_object().unwrap().clone()));
    send(world, "events_api", payload);
}

pub(super) fn object(message: &Message) -> Value {
    let body = message.versions.last().unwrap_or(&Value::Null);
    let mut object =
        json!({"type": "message", "ts": message.id, "user": message.author, "text": text(&body["said"])});
    if let Some(thread) = &message.thread {
        object["thread_ts"] = thread.as_str().into();
    }
    if let Some(files) = body.get("shared") {
        object["files"] = files.clone();
    }
    if message.is_tallys() {
        object["bot_id"] = "B1".into();
        object["text"] = text(&body["text"]).into();
        object["blocks"] = body["blocks"].clone();
        object["metadata"] = message.versions.first().map_or(Value::Null, |first| first["metadata"].clone());
        object["files"] =
            message.files.iter().map(|file| json!({"id": file.id, "name": file.name})).collect();
    }
    object
}

/// A mention in a channel arrives twice, in either order.
pub(super) fn announce(world: &mut World, message: &Message, alter: &dyn Fn(&mut Value)) {
    let is_direct = message.channel.starts_with('D');
    let mut kinds = vec!["message"];
    if !is_direct && text(&object(message)["text"]).contains(&format!("<@{TALLY}>")) {
        kinds.insert(world.messages.len() % 2, "app_mention");
    }
    for kind in kinds {
        let mut object = object(message);
        object["type"] = kind.into();
        object["channel"] = message.channel.as_str().into();
        object["channel_type"] = if is_direct { "im" } else { "channel" }.into();
        alter(&mut object);
        event(world, object);
    }
}

pub(super) fn command(world: &mut World, user: u32, name: &str, text: &str) {
    let payload = json!({
        "team_id": "T1", "channel_id": CHANNEL, "user_id": user.to_string(), "command": format!("/{name}"), "text": text,
        "trigger_id": world.next_id(), "response_url": format!("{}/respond/{CHANNEL}", world.origin),
    });
    send(world, "slash_commands", payload);
}

pub(super) fn click(world: &mut World, user: u32, message: &Message, value: &str) {
    let payload = json!({
        "type": "block_actions", "team": {"id": "T1"}, "api_app_id": "A1", "user": {"id": user.to_string()},
        "trigger_id": world.next_id(), "message": object(message),
        "container": {"type": "message", "channel_id": message.channel, "message_ts": message.id},
        "actions": [{"type": "button", "action_id": value, "value": value, "action_ts": world.next_id()}],
    });
    send(world, "interactive", payload);
}
