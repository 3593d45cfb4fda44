//! Reads Discord's messages. Only the fields that Tally needs are required, so one that is missing
//! elsewhere loses no question.

use serde::Deserialize;
use serde_json::Value;

use super::Discord;
use super::ids::{ChannelId, GuildId, MessageId, RoleId, UserId};
use super::members::facts_in;
use crate::chat::{Addressee, Attachment, IncomingMessage, Person, Place};
use crate::domain::Origin;

const ORDINARY: u8 = 0;
const REPLY: u8 = 19;
const THREAD_STARTER: u8 = 21;

#[derive(Clone, Debug, Deserialize)]
pub(super) struct Message {
    pub id: MessageId,
    pub channel_id: ChannelId,
    pub guild_id: Option<GuildId>,
    pub author: User,
    #[serde(default, deserialize_with = "crate::frontend::null_as_default")]
    pub content: String,
    #[serde(default)]
    pub components: Value,
    #[serde(default)]
    attachments: Value,
    #[serde(rename = "type", default)]
    kind: u8,
    webhook_id: Option<Value>,
    #[serde(default)]
    member: Value,
    #[serde(default, deserialize_with = "crate::frontend::null_as_default")]
    mentions: Vec<User>,
    #[serde(default)]
    message_reference: Value,
    referenced_message: Option<Box<Message>>,
    /// Only a message in a thread has one.
    position: Option<u64>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct User {
    pub id: UserId,
    #[serde(default)]
    pub username: String,
    global_name: Option<String>,
    #[serde(default, deserialize_with = "crate::frontend::null_as_default")]
    pub bot: bool,
}

impl Message {
    pub fn files(&self) -> Vec<Attachment> {
        let file = |listed: &Value| {
            let text = |key: &str| listed[key].as_str().unwrap_or_default().to_owned();
            let size = listed["size"].as_u64().unwrap_or_default();
            Attachment { id: text("id"), name: text("filename"), url: text("url"), size }
        };
        self.attachments.as_array().into_iter().flatten().map(file).collect()
    }

    pub fn is_from_person(&self) -> bool {
        !self.author.bot && self.webhook_id.is_none() && matches!(self.kind, ORDINARY | REPLY)
    }

    /// A thread's first message is an empty pointer to the one that it was started from.
    pub fn or_starter(self) -> Self {
        match self.referenced_message {
            Some(starter) if self.kind == THREAD_STARTER => *starter,
            _ => self,
        }
    }

    /// With people's names in place of their ids, and without the `dropped` mentions.
    pub fn plain_text(&self, dropped: &[String]) -> String {
        let mut text = self.content.replace("<@!", "<@");
        for mention in dropped {
            text = text.replace(mention, "");
        }
        for user in &self.mentions {
            text = text.replace(&format!("<@{}>", user.id), &format!("@{}", user.username));
        }
        text.trim().to_owned()
    }
}

impl Discord {
    /// `None` for what is not a person's message from somewhere that may ask.
    pub(super) async fn heard(&self, message: Message) -> Option<IncomingMessage> {
        let tally = *self.user.get()?;
        if !message.is_from_person()
            || message.author.id == tally
            || !self.admits(message.guild_id, message.author.id).await
        {
            return None;
        }
        let content = message.content.replace("<@!", "<@");
        let role: Option<RoleId> = match message.guild_id {
            Some(guild) if content.contains("<@&") => self.own_role(guild).await,
            _ => None,
        };
        let names: Vec<String> =
            role.map(|role| format!("<@&{role}>")).into_iter().chain([format!("<@{tally}>")]).collect();
        let replies_to = message.referenced_message.as_deref();
        let addressee = if message.guild_id.is_none() || names.iter().any(|name| content.contains(name)) {
            Addressee::Tally
        } else if ["<@", "@here", "@everyone"].iter().any(|mark| content.contains(mark)) {
            Addressee::Others
        } else {
            // A reply that pings its author names them, even when the message itself is left out.
            let pinged = message.mentions.first().map(|user| user.id);
            match replies_to.map(|earlier| earlier.author.id).or(pinged) {
                Some(author) if author == tally => Addressee::Answer,
                Some(author) if author != message.author.id => Addressee::Others,
                _ => Addressee::Nobody,
            }
        };
        let mut place =
            Place { message: Some(message.id.to_string()), ..place(message.guild_id, message.channel_id) };
        if addressee == Addressee::Tally && !place.private {
            let likely = message.position.is_some_and(|position| position > 0).then_some(message.channel_id);
            match self.parent(message.channel_id).await.unwrap_or(likely) {
                Some(parent) => {
                    (place.channel, place.thread) = (parent.to_string(), Some(place.channel.clone()))
                }
                None => place.thread = place.message.clone(),
            }
        } else if !place.private {
            // It matters only if this is a thread that Tally follows, and the inbox knows those.
            place.thread = Some(place.channel.clone());
        }
        // A message's member does not repeat its author.
        let (mut facts, author) = (facts_in(message.guild_id, &message.member), message.author.clone());
        facts.name = facts.name.or(author.global_name).or(Some(author.username));
        let mentions =
            message.mentions.iter().map(|user| (format!("@{}", user.username), user.id.to_string()));
        Some(IncomingMessage {
            mentions: mentions.collect(),
            from: Person { origin: Origin::Discord, user: message.author.id.to_string(), place, facts },
            text: message.plain_text(&names),
            addressee,
            files: message.files(),
            replies_to: replies_to
                .map(|earlier| earlier.id.to_string())
                .or_else(|| message.message_reference["message_id"].as_str().map(str::to_owned)),
        })
    }
}

pub(super) fn place(guild: Option<GuildId>, channel: ChannelId) -> Place {
    Place {
        scope: Origin::Discord.name().into(),
        space: guild.map(|guild| guild.to_string()),
        channel: channel.to_string(),
        private: guild.is_none(),
        ..Place::default()
    }
}
