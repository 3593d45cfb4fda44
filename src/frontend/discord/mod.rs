//! Discord, over its gateway.

mod api;
mod arrivals;
mod catch_up;
mod directory;
mod events;
mod gateway;
mod handler;
mod ids;
mod interactions;
mod markdown;
mod members;
mod permissions;

use std::convert::Infallible;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use self::api::{ALREADY_HAS_THREAD, Api, Call};
use self::directory::Directory;
use self::events::Message;
use self::ids::{ChannelId, GuildId, Id, UserId};
use crate::chat::layout::Laid;
use crate::chat::{
    Attachment, Card, Channel, Chat, ChatPlatform, Failure, Page, Person, PersonFacts, Place, Style, Wanted,
    file_bytes, fingerprint, request_file,
};
use crate::config::{Config, ConfigError};
use crate::domain::{Details, Origin, ThreadMessage, Upload};
use crate::net::Network;
use crate::render::text_table::{one_line, shorten};

const EPHEMERAL: u64 = 64;
/// Marks the "thinking…" of a command that has no reply yet.
const LOADING: u64 = 128;
/// Discord allows 100, and may count an emoji as two.
const MAX_THREAD_NAME_LENGTH: usize = 50;

pub struct Discord {
    api: Api,
    guilds: Vec<GuildId>,
    directory: Directory,
    /// Tally's own user id, known once the gateway is ready.
    user: OnceLock<UserId>,
}

impl Discord {
    /// `None` when there is no token.
    pub fn from_config(config: &Config) -> anyhow::Result<Option<Self>> {
        let Some(token) = config.variable("DISCORD_TOKEN") else { return Ok(None) };
        let listed = config.variable("TALLY_DISCORD_GUILDS").unwrap_or_default();
        let guilds = listed.split([',', ' ', '\n']).map(str::trim).filter(|id| !id.is_empty()).map(|id| {
            id.parse().map_err(|_| {
                ConfigError(format!("TALLY_DISCORD_GUILDS holds {id:?}, which is not a server id. Ids are numbers, separated by commas"))
            })
        });
        let guilds = guilds.collect::<Result<_, _>>()?;
        let url = super::api_url(config, "TALLY_DISCORD_API_URL")?;
        let discord = Self::new(&token, guilds, url, &config.network());
        Ok(Some(discord.map_err(|mistake| ConfigError(mistake.to_string()))?))
    }

    pub fn new(
        token: &str,
        guilds: Vec<GuildId>,
        url: Option<String>,
        network: &Network,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            api: Api::new(token, url, network)?,
            guilds,
            directory: Directory::default(),
            user: OnceLock::new(),
        })
    }

    pub fn guilds(&self) -> Vec<String> {
        self.guilds.iter().map(GuildId::to_string).collect()
    }

    /// The client that makes every call, and the API's address.
    pub fn endpoint(&self) -> (&reqwest::Client, &str) {
        (&self.api.client, &self.api.url)
    }

    /// Opens the gateway as far as its greeting, which uses none of the day's sessions.
    pub async fn try_gateway(&self) -> anyhow::Result<()> {
        let (url, _) = gateway::ask_for_gateway(self).await?;
        self.api.open_gateway(&url).await?.0.close().await;
        Ok(())
    }

    /// A command's first follow-up would take the place of its "thinking…", and be as public as that is.
    async fn remove_thinking(&self, webhook: &str) -> Result<(), Failure> {
        let call = |method| self.api.send(Call::new(method, format!("{webhook}/messages/@original")));
        let removed = match call(Method::GET).await {
            Ok(original) if original["flags"].as_u64().unwrap_or(0) & LOADING == 0 => return Ok(()),
            Ok(_) => call(Method::DELETE).await,
            failed => failed,
        };
        removed.map(drop).or_else(|failure| if failure == Failure::Gone { Ok(()) } else { Err(failure) })
    }

    /// Up to 100 messages, oldest first. `bound` is `before` or `after` a message.
    async fn read(
        &self,
        channel_id: ChannelId,
        bound: Option<(&str, &str)>,
    ) -> Result<Vec<Message>, Failure> {
        let call =
            Call::new(Method::GET, format!("channels/{channel_id}/messages")).needs("Read Message History");
        let reply = self.api.send(call.query([("limit", "100")].into_iter().chain(bound))).await?;
        let messages =
            reply.as_array().into_iter().flatten().filter_map(|value| Message::deserialize(value).ok());
        let mut messages: Vec<Message> = messages.collect();
        messages.sort_by_key(|message| message.id);
        Ok(messages)
    }

    async fn create(&self, place: &Place, key: Option<&str>, page: &Page) -> Result<String, Failure> {
        let mut body = page.body.clone();
        if let Some(key) = key {
            body["nonce"] = fingerprint(&[key]).into();
            body["enforce_nonce"] = true.into();
        }
        if let (Some(message), None, false) = (&place.message, &place.thread, place.private) {
            body["message_reference"] = json!({"message_id": message, "fail_if_not_exists": false});
        }
        let call = Call::new(Method::POST, format!("channels/{}/messages", channel_of(place)?));
        let call = call.needs(match place.thread {
            Some(_) => "Send Messages in Threads",
            None => "Send Messages (with Read Message History)",
        });
        id_of(&self.api.send(call.message(body, page.files.as_deref())).await?)
    }
}

#[async_trait]
impl ChatPlatform for Discord {
    fn origin(&self) -> Origin {
        Origin::Discord
    }

    async fn listen(self: Arc<Self>, chat: Arc<Chat>) -> anyhow::Result<Infallible> {
        gateway::listen(self, chat).await
    }

    fn lay_out(&self, card: &Card, style: Style) -> Laid<Value> {
        markdown::lay_out(card, style)
    }

    async fn post(&self, place: &Place, key: &str, page: &Page) -> Result<String, Failure> {
        // A command's first message replaces its "thinking…", for as long as its token lasts.
        if let (Some(webhook), None) = (webhook_of(place), &place.message) {
            let route = format!("{webhook}/messages/@original");
            match self.api.send(Call::new(Method::PATCH, route).body(page.body.clone())).await {
                Ok(reply) if reply["id"].is_string() => return id_of(&reply),
                Err(failure @ (Failure::Unsure(_) | Failure::Throttled(_))) => return Err(failure),
                _ => {}
            }
        }
        self.create(place, Some(key), page).await
    }

    /// The nonce guards only for a few minutes, and history does not show it. So this goes by the
    /// words, and by the buttons, which name their request.
    async fn find(&self, place: &Place, _: &str, page: &Page) -> Result<Option<String>, Failure> {
        // A command's first message replaces its "thinking…", which can be done twice.
        if place.message.is_none() && place.callback.is_some() {
            return Ok(None);
        }
        let first_button = |components: &Value| components[0]["components"][0]["custom_id"].clone();
        let is_it = |message: &Message| {
            (message.author.bot || self.user.get() == Some(&message.author.id))
                && page.body["content"].as_str().map(str::trim) == Some(message.content.trim())
                && (message.components.is_null()
                    || first_button(&message.components) == first_button(&page.body["components"]))
        };
        let messages =
            self.read(channel_of(place)?, place.message.as_deref().map(|asked| ("after", asked))).await?;
        Ok(messages.into_iter().find(is_it).map(|message| message.id.to_string()))
    }

    async fn edit(&self, place: &Place, message: &str, page: &Page) -> Result<(), Failure> {
        let route = format!("channels/{}/messages/{}", channel_of(place)?, parse(message)?);
        let call = Call::new(Method::PATCH, route).message(page.body.clone(), page.files.as_deref());
        self.api.send(call).await.map(drop)
    }

    async fn open_thread(&self, place: &Place, title: &str) -> Result<Option<String>, Failure> {
        let message_id = parse(place.message.as_deref().unwrap_or_default())?;
        let route = format!("channels/{}/messages/{message_id}/threads", parse(&place.channel)?);
        let name = shorten(one_line(title).trim(), MAX_THREAD_NAME_LENGTH).replace(['<', '@'], "");
        let body = json!({"name": if name.trim().is_empty() { "Tally" } else { &name }});
        let call = Call::new(Method::POST, route).needs("Create Public Threads").body(body);
        let reply = self.api.send(call.allowing(ALREADY_HAS_THREAD)).await?;
        let thread = id_of(&reply).unwrap_or_else(|_| message_id.to_string());
        self.remember_thread(parse(&thread)?, parse(&place.channel)?).await;
        Ok(Some(thread))
    }

    async fn post_ephemeral(&self, place: &Place, _: &str, page: &Page) -> Result<(), Failure> {
        let Some(webhook) = webhook_of(place) else {
            // Only a command or a click can be answered privately. The channel is the next best.
            let thread = place.thread.clone().filter(|_| !place.starts_thread());
            return self.create(&Place { thread, ..place.clone() }, None, page).await.map(drop);
        };
        let mut body = page.body.clone();
        body["flags"] = (markdown::SUPPRESS_EMBEDS | EPHEMERAL).into();
        if place.message.is_none() {
            self.remove_thinking(&webhook).await?;
        }
        self.api.send(Call::new(Method::POST, webhook).body(body)).await.map(drop)
    }

    async fn read_thread(&self, place: &Place) -> Result<(Vec<ThreadMessage>, Vec<Attachment>), Failure> {
        let messages =
            self.read(channel_of(place)?, place.message.as_deref().map(|id| ("before", id))).await?;
        let earlier = messages.into_iter().filter(|message| Some(message.id.to_string()) != place.message);
        let by_others =
            earlier.map(Message::or_starter).filter(|message| self.user.get() != Some(&message.author.id));
        let by_others: Vec<Message> = by_others.collect();
        let files = by_others.iter().flat_map(Message::files).collect();
        let said = |message: Message| ThreadMessage {
            text: message.plain_text(&[]),
            author: message.author.username,
        };
        Ok((by_others.into_iter().map(said).collect(), files))
    }

    async fn download(&self, file: &Attachment) -> Result<Upload, Failure> {
        let response = request_file(self.api.file_request(&file.url)?).await?;
        Ok(Upload::new(&file.name, file_bytes(response).await?))
    }

    fn can_spare_edit(&self, place: &Place, _: usize) -> bool {
        channel_of(place).is_ok_and(|channel| self.api.can_spare_write(channel))
    }

    async fn look_up(&self, person: &Person, wanted: Wanted<'_>) -> PersonFacts {
        self.facts(person, wanted).await
    }

    /// Discord tells a bot nobody's time zone or email address.
    async fn details(&self, person: &Person) -> Details {
        let name = match person.facts.name.clone() {
            None => self.name(&person.user).await,
            known => known,
        };
        Details { name, ..Details::default() }
    }

    async fn channel_for(&self, person: &Person, channel: &str) -> Result<Channel, Failure> {
        self.channel_to_post_in(person, channel).await
    }

    async fn is_open_thread(&self, person: &Person) -> bool {
        self.is_public_thread(&person.place).await
            && self.channel_to_post_in(person, &person.place.channel).await.is_ok()
    }

    async fn name_of(&self, user: &str) -> String {
        self.name(user).await.unwrap_or_else(|| user.to_owned())
    }

    async fn open_direct(&self, user: &str) -> Result<Place, Failure> {
        let body = json!({"recipient_id": parse(user)?.to_string()});
        let reply = self.api.send(Call::new(Method::POST, "users/@me/channels").body(body)).await?;
        Ok(events::place(None, parse(&id_of(&reply)?)?))
    }
}

/// A thread is a channel of its own.
fn channel_of(place: &Place) -> Result<ChannelId, Failure> {
    parse(place.thread.as_ref().unwrap_or(&place.channel))
}

/// The path at which a command or a click is answered.
fn webhook_of(place: &Place) -> Option<String> {
    place.callback.as_ref().map(|application_and_token| format!("webhooks/{application_and_token}"))
}

fn parse(id: &str) -> Result<Id, Failure> {
    id.parse().map_err(|_| Failure::Rejected(format!("{id:?} is not a Discord id")))
}

fn id_of(reply: &Value) -> Result<String, Failure> {
    reply["id"]
        .as_str()
        .map(str::to_owned)
        .ok_or_else(|| Failure::Unsure("Discord's reply named no message".into()))
}
