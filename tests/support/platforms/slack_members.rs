//! Who is in Slack's workspace and its channels.

use itertools::Itertools;
use serde_json::{Value, json};

use super::rules::text;
use super::world::channel_name;
use super::{OWNER, STRANGER, TALLY, World, slack_socket};

/// The ids from here up are the workspace's own again, so that it can be large.
const CROWD: u32 = 10_000;

impl World {
    /// Fills a channel with colleagues, and tells nobody.
    pub fn crowd(&mut self, channel: &str, count: u32) {
        self.members.entry(channel.into()).or_default().extend(CROWD..CROWD + count);
    }

    pub fn join(&mut self, channel: &str, user: u32) {
        self.members.entry(channel.into()).or_default().push(user);
        let event = json!({"type": "member_joined_channel", "channel": channel, "user": user.to_string()});
        slack_socket::event(self, event);
    }

    pub fn leave(&mut self, channel: &str, user: u32) {
        self.members.entry(channel.into()).or_default().retain(|member| *member != user);
        let event = json!({"type": "member_left_channel", "channel": channel, "user": user.to_string()});
        slack_socket::event(self, event);
    }

    pub fn make_guest(&mut self, user: u32) {
        self.guests.push(user);
        let event = json!({"type": "user_change", "user": self.user(user)});
        slack_socket::event(self, event);
    }

    pub(super) fn user(&self, id: u32) -> Value {
        json!({
            "id": id.to_string(), "name": format!("user{id}"), "team_id": if is_stranger(id) { "T2" } else { "T1" },
            "real_name": self.names.get(&id), "tz": self.zones.get(&id),
            "is_restricted": self.guests.contains(&id), "is_owner": id == OWNER, "deleted": self.deactivated.contains(&id),
        })
    }

    pub(super) fn channel(&self, id: &str) -> Value {
        let mut channel = json!({
            "id": id, "name": channel_name(id), "is_member": true,
            "is_ext_shared": self.shared_channels.iter().any(|it| it == id),
            "is_pending_ext_shared": self.invited_channels.iter().any(|it| it == id),
        });
        let barred = self.barred.iter().filter(|(it, _)| it == id).map(|(_, user)| user).collect_vec();
        if !barred.is_empty() {
            let posters = self.members.get(id).into_iter().flatten().filter(|user| !barred.contains(user));
            let allowed = json!({"type": ["admin"], "user": posters.map(u32::to_string).collect_vec()});
            channel["properties"] = json!({"posting_restricted_to": allowed});
        }
        channel
    }

    pub(super) fn channel_page(&self, body: &Value) -> Value {
        let members = self.members.get(text(&body["channel"])).into_iter().flatten().map(u32::to_string);
        page(members.chain([TALLY.into()]).collect(), body, Value::from)
    }

    /// People from other organisations are not listed.
    pub(super) fn roster_page(&self, body: &Value) -> Value {
        let own = self.members.values().flatten().copied().filter(|id| !is_stranger(*id));
        page(own.sorted().dedup().collect(), body, |id| self.user(id))
    }
}

fn is_stranger(id: u32) -> bool {
    (STRANGER..CROWD).contains(&id)
}

fn page<T>(all: Vec<T>, body: &Value, show: impl Fn(T) -> Value) -> Value {
    let start: usize = text(&body["cursor"]).parse().unwrap_or(0);
    let end = start + text(&body["limit"]).parse().unwrap_or(100).min(999);
    let next = if end < all.len() { end.to_string() } else { String::new() };
    let members: Value = all.into_iter().take(end).skip(start).map(show).collect();
    json!({"members": members, "response_metadata": {"next_cursor": next}})
}
