//! Reads what Slack sends. Only the fields that Tally needs are looked at, so a new kind of block
//! or a missing field elsewhere loses no question.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::directory::{Identity, Member, is_guest};
use super::text_at;
use crate::chat::{
    Addressee, Change, Chat, Click, IncomingMessage, Mentions, Person, PersonFacts, Place, SlashCommand,
    fingerprint,
};
use crate::domain::{Origin, Standing};

/// A channel or a person, and any name that is given for them.
static MENTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<([#@])(\w+)\|?([^>]*)>").expect("the pattern is valid"));

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    pub ts: String,
    #[serde(deserialize_with = "crate::frontend::null_as_default")]
    pub text: String,
    pub user: Option<String>,
    pub bot_id: Option<String>,
    pub files: Value,
    #[serde(rename = "type")]
    kind: Option<String>,
    subtype: Option<String>,
    channel: Option<String>,
    channel_type: Option<String>,
    thread_ts: Option<String>,
    metadata: Value,
    blocks: Value,
}

impl Message {
    pub fn read(value: &Value) -> Option<Self> {
        Self::deserialize(value).ok().filter(|message| !message.ts.is_empty())
    }

    /// The key that Tally posted it under.
    pub fn key(&self) -> Option<&str> {
        self.metadata["event_payload"]["key"].as_str().or(self.blocks[0]["block_id"].as_str())
    }
}

/// Returns once whatever the envelope asks for is stored.
pub(super) async fn take_in(envelope: &Value, identity: &Identity, chat: &Arc<Chat>) {
    let payload = &envelope["payload"];
    if !is_for_this_workspace(payload, identity) {
        return tracing::debug!("ignored an event from another workspace");
    }
    match envelope["type"].as_str() {
        Some("events_api") => {
            if let Some(change) = change(&payload["event"], identity) {
                chat.note(Origin::Slack, change).await;
            }
            if let Some(heard) = heard(payload, identity) {
                chat.hear(heard).await;
            }
        }
        Some("slash_commands") => {
            let field = |name: &str| payload[name].as_str().unwrap_or_default();
            if let Some((user, channel)) = text_at(payload, "/user_id").zip(text_at(payload, "/channel_id")) {
                let id = fingerprint(&[field("trigger_id"), field("response_url"), &user, field("text")]);
                let place = place(channel, text_at(payload, "/team_id"), text_at(payload, "/response_url"));
                let command = if field("command") == "/schedule" {
                    SlashCommand::Schedule
                } else {
                    SlashCommand::Report
                };
                let text = match command {
                    // A schedule needs the id of where it goes.
                    SlashCommand::Schedule => MENTION.replace_all(field("text"), "<$1$2>"),
                    SlashCommand::Report => field("text").into(),
                };
                let text = plain_text(&text, &identity.user);
                let from = Person { origin: Origin::Slack, user, place, facts: PersonFacts::default() };
                chat.command(from, &id, (command, &text), async {}).await;
            }
        }
        Some("interactive") => {
            if let Some(click) = click(payload, identity) {
                chat.click(click, async {}).await;
            }
        }
        _ => {}
    }
}

/// In a shared channel the payload may name the sender's workspace, and this one only as authorised.
fn is_for_this_workspace(payload: &Value, identity: &Identity) -> bool {
    let authorised = payload["authorizations"][0]["team_id"].as_str();
    !identity.is_other_team(payload["team_id"].as_str().or(payload["team"]["id"].as_str()))
        || authorised.is_some() && authorised == identity.team.as_deref()
}

/// What a payload settles by itself, given its sender's workspace.
fn facts(payload: &Value, team: Option<&str>, identity: &Identity) -> PersonFacts {
    let profile = &payload["event"]["user_profile"];
    let is_elsewhere = identity.is_other_team(team.or(payload["team_id"].as_str()));
    let standing = match () {
        () if is_elsewhere && !identity.is_in_grid => Standing::External,
        () if is_guest(profile) => Standing::Guest,
        () if !is_elsewhere && team.is_some() && profile["is_restricted"] == false => Standing::Member,
        () => Standing::Unknown,
    };
    let channel_standing = match payload["is_ext_shared_channel"].as_bool() {
        Some(true) => Standing::External,
        Some(false) => Standing::Member,
        None => Standing::Unknown,
    };
    PersonFacts { standing, channel_standing, name: text_at(profile, "/real_name"), ..PersonFacts::default() }
}

fn heard(payload: &Value, identity: &Identity) -> Option<IncomingMessage> {
    let tally = identity.user.as_str();
    let message = Message::read(&payload["event"])?;
    let is_mention = message.kind.as_deref() == Some("app_mention");
    let is_new = matches!(message.subtype.as_deref(), None | Some("thread_broadcast" | "file_share"));
    let user = message.user.filter(|user| user != tally && user != "USLACKBOT")?;
    if !is_new || message.bot_id.is_some() || !is_mention && message.kind.as_deref() != Some("message") {
        return None;
    }
    let mut place = place(message.channel?, text_at(payload, "/team_id"), None);
    place.private |= message.channel_type.as_deref() == Some("im");
    place.thread = message.thread_ts.or((!place.private).then(|| message.ts.clone()));
    place.message = Some(message.ts);
    let mentions_tally = ['>', '|'].iter().any(|end| message.text.contains(&format!("<@{tally}{end}")));
    let addressee = if is_mention || mentions_tally || place.private {
        Addressee::Tally
    } else if ["<@", "<!here", "<!channel", "<!everyone", "<!subteam"]
        .iter()
        .any(|mark| message.text.contains(mark))
    {
        Addressee::Others
    } else {
        Addressee::Nobody
    };
    let text = plain_text(&message.text, tally);
    let facts = facts(
        payload,
        payload["event"]["user_team"].as_str().or(payload["event"]["team"].as_str()),
        identity,
    );
    Some(IncomingMessage {
        from: Person { origin: Origin::Slack, user, place, facts },
        text,
        mentions: mentions(&message.text),
        addressee,
        replies_to: None,
        files: super::files::attachments(&message.files),
    })
}

fn mentions(text: &str) -> Mentions {
    let found = MENTION.captures_iter(text).map(|found| found.extract().1);
    found
        .map(|[sign, id, name]| (format!("{sign}{}", if name.is_empty() { id } else { name }), id.to_owned()))
        .collect()
}

/// A join also comes as a message, which reaches an app that lacks the membership events.
fn change(event: &Value, identity: &Identity) -> Option<Change> {
    match event["subtype"].as_str().or(event["type"].as_str())? {
        "member_joined_channel"
        | "member_left_channel"
        | "channel_join"
        | "channel_leave"
        | "group_join"
        | "group_leave" => text_at(event, "/channel").map(Change::Membership),
        "user_change" | "team_join" => Some(Change::Standing(
            text_at(event, "/user/id")?,
            Member::read(&event["user"], identity).as_reader(),
        )),
        _ => None,
    }
}

fn click(payload: &Value, identity: &Identity) -> Option<Click> {
    let either = |one: &str, other: &str| text_at(payload, one).or_else(|| text_at(payload, other));
    let channel = either("/container/channel_id", "/channel/id")?;
    let place = Place {
        thread: either("/container/thread_ts", "/message/thread_ts"),
        message: either("/container/message_ts", "/message/ts"),
        ..place(channel, text_at(payload, "/team/id"), text_at(payload, "/response_url"))
    };
    let (user, value) = (text_at(payload, "/user/id")?, either("/actions/0/value", "/actions/0/action_id")?);
    let id = fingerprint(&[&payload["trigger_id"].to_string(), &payload["actions"][0].to_string(), &user]);
    let facts = facts(payload, payload["user"]["team_id"].as_str(), identity);
    Some(Click { from: Person { origin: Origin::Slack, user, place, facts }, id, value })
}

pub(super) fn place(channel: String, team: Option<String>, response_url: Option<String>) -> Place {
    Place {
        scope: format!("slack-{channel}"),
        space: team,
        private: channel.starts_with('D'),
        channel,
        callback: response_url,
        ..Place::default()
    }
}

/// A message as its author typed it, without any mention of Tally.
pub(super) fn plain_text(text: &str, tally: &str) -> String {
    let mut plain = String::new();
    let mut rest = text;
    while let Some((before, (inside, after))) =
        rest.split_once('<').and_then(|(before, tail)| Some((before, tail.split_once('>')?)))
    {
        let (target, label) =
            inside.split_once('|').map_or((inside, None), |(target, label)| (target, Some(label)));
        plain += before;
        match target.split_at_checked(1) {
            Some(("@", user)) if user == tally => {}
            Some((sign @ ("@" | "#"), id)) => {
                plain += &format!("{sign}{}", label.filter(|it| !it.is_empty()).unwrap_or(id))
            }
            Some(("!", group)) => plain += &label.map_or_else(|| format!("@{group}"), str::to_owned),
            _ => plain += label.unwrap_or(target),
        }
        rest = after;
    }
    plain += rest;
    plain.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_read_as_it_was_typed() {
        let text =
            "<@UBOT> R&amp;B &gt; 5 for <mailto:a@b.example|a@b.example> in <#C1|sales>, <@U2> &amp;lt;";
        assert_eq!(plain_text(text, "UBOT"), "R&B > 5 for a@b.example in #sales, @U2 &lt;");
    }
}
