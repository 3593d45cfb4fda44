//! Slack, over Socket Mode.

mod api;
mod blocks;
mod channels;
mod directory;
mod events;
mod files;
mod membership;
mod socket;

use std::convert::Infallible;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::SetOnce;

use self::api::Api;
use self::directory::{Directory, Identity};
use self::events::{Message, plain_text};
use self::membership::Membership;
use crate::chat::layout::Laid;
use crate::chat::{
    Attachment, Card, Change, Channel, Chat, ChatPlatform, Failure, File, Page, Person, PersonFacts, Place,
    Style, Uploads, Wanted,
};
use crate::config::{Config, ConfigError};
use crate::domain::{Details, Origin, Standing, ThreadMessage, Upload};
use crate::net::Network;

const EDIT: &str = "chat.update";
const PAGES_READ_BACK: usize = 5;

pub struct Slack {
    api: Api,
    directory: Directory,
    membership: Membership,
    identity: SetOnce<Identity>,
}

impl Slack {
    /// `None` when neither token is set.
    pub fn from_config(config: &Config) -> anyhow::Result<Option<Self>> {
        let tokens = (config.variable("SLACK_BOT_TOKEN"), config.variable("SLACK_APP_TOKEN"));
        let missing = match tokens {
            (None, None) => return Ok(None),
            (Some(bot), Some(app)) => {
                let url = super::api_url(config, "TALLY_SLACK_API_URL")?;
                let slack = Self::new(&bot, &app, url.as_deref(), &config.network());
                return Ok(Some(slack.map_err(|mistake| ConfigError(mistake.to_string()))?));
            }
            (None, Some(_)) => "SLACK_BOT_TOKEN (xoxb-…, under OAuth & Permissions)",
            (Some(_), None) => "SLACK_APP_TOKEN (xapp-…, under Basic Information, App-Level Tokens)",
        };
        Err(ConfigError(format!("Slack needs two tokens. Set {missing} as well")).into())
    }

    pub fn new(
        bot_token: &str,
        app_token: &str,
        url: Option<&str>,
        network: &Network,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            api: Api::new(bot_token, app_token, url, network)?,
            directory: Directory::default(),
            membership: Membership::default(),
            identity: SetOnce::new(),
        })
    }

    /// The client that makes every call, and the API's address.
    pub fn endpoint(&self) -> (&reqwest::Client, &str) {
        (&self.api.client, &self.api.url)
    }

    /// Opens the socket that Slack has offered, and closes it before it takes a share of the events.
    pub async fn try_socket(&self, invitation: &Value) -> Result<(), Failure> {
        self.api.open_socket(invitation).await?.close().await;
        Ok(())
    }

    /// Waits for the sign-in, as requests left by an earlier process start before it.
    async fn identity(&self) -> &Identity {
        self.identity.wait().await
    }

    /// The messages of a place's thread, or the latest of its channel, within `bound`.
    async fn read(&self, place: &Place, bound: &'static str) -> Result<Vec<Message>, Failure> {
        let method = if place.thread.is_some() { "conversations.replies" } else { "conversations.history" };
        let mut messages = Vec::new();
        let mut cursor = None;
        for _ in 0..PAGES_READ_BACK {
            let arguments = [
                ("channel", Some(place.channel.clone())),
                ("ts", place.thread.clone()),
                (bound, place.message.clone()),
                ("limit", Some("200".into())),
                ("include_all_metadata", Some("true".into())),
                ("cursor", cursor),
            ];
            let reply = self.api.get(method, &arguments).await?;
            messages.extend(reply["messages"].as_array().into_iter().flatten().filter_map(Message::read));
            cursor = text_at(&reply, "/response_metadata/next_cursor");
            if cursor.is_none() || place.thread.is_none() {
                break;
            }
        }
        Ok(messages)
    }
}

#[async_trait]
impl ChatPlatform for Slack {
    fn origin(&self) -> Origin {
        Origin::Slack
    }

    async fn listen(self: Arc<Self>, chat: Arc<Chat>) -> anyhow::Result<Infallible> {
        socket::listen(self, chat).await
    }

    fn lay_out(&self, card: &Card, style: Style) -> Laid<Value> {
        blocks::lay_out(card, style)
    }

    async fn post(&self, place: &Place, key: &str, page: &Page) -> Result<String, Failure> {
        let mut body = addressed(page, place);
        body["unfurl_links"] = false.into();
        body["unfurl_media"] = false.into();
        // Marked twice, as a plain message has no blocks and Slack may drop unregistered metadata.
        body["metadata"] = json!({"event_type": "tally_message", "event_payload": {"key": key}});
        if let Some(block) = body.pointer_mut("/blocks/0") {
            block["block_id"] = key.into();
        }
        let reply = self.api.post("chat.postMessage", &body).await?;
        text_at(&reply, "/ts")
            .or_else(|| text_at(&reply, "/message/ts"))
            .ok_or_else(|| Failure::Unsure("Slack's reply named no message".into()))
    }

    async fn find(&self, place: &Place, key: &str, page: &Page) -> Result<Option<String>, Failure> {
        let is_it = |message: &Message| match message.key() {
            Some(other) => other == key,
            None => message.bot_id.is_some() && page.body["text"] == *message.text,
        };
        Ok(self.read(place, "oldest").await?.into_iter().find(is_it).map(|message| message.ts))
    }

    async fn edit(&self, place: &Place, message: &str, page: &Page) -> Result<(), Failure> {
        let mut body = page.body.clone();
        body["channel"] = place.channel.as_str().into();
        body["ts"] = message.into();
        if body.get("blocks").is_none() {
            // Left out, the earlier blocks could stay and hide the text.
            body["blocks"] = json!([]);
        }
        self.api.post(EDIT, &body).await.map(drop)
    }

    async fn post_ephemeral(&self, place: &Place, user: &str, page: &Page) -> Result<(), Failure> {
        // Slack shows nothing in a thread that has no replies yet.
        let thread = place.thread.clone().filter(|_| !place.starts_thread());
        let mut body = addressed(page, &Place { thread, ..place.clone() });
        body["user"] = user.into();
        match (self.api.post("chat.postEphemeral", &body).await, &place.callback) {
            (Err(Failure::Forbidden(_) | Failure::Rejected(_) | Failure::Gone), Some(url)) => {
                let mut body = page.body.clone();
                body["response_type"] = "ephemeral".into();
                body["replace_original"] = false.into();
                self.api.respond(url, &body).await
            }
            (outcome, _) => outcome.map(drop),
        }
    }

    async fn read_thread(&self, place: &Place) -> Result<(Vec<ThreadMessage>, Vec<Attachment>), Failure> {
        let tally = &self.identity().await.user;
        let messages = self.read(place, "latest").await?.into_iter();
        let by_others = messages
            .take_while(|message| Some(&message.ts) != place.message.as_ref())
            .filter(|message| message.user.as_deref() != Some(tally));
        let by_others: Vec<Message> = by_others.collect();
        let files = by_others.iter().flat_map(|message| files::attachments(&message.files)).collect();
        let said = |message: Message| ThreadMessage {
            text: plain_text(&message.text, tally),
            author: message.user.or(message.bot_id).unwrap_or_default(),
        };
        Ok((by_others.into_iter().map(said).collect(), files))
    }

    async fn download(&self, file: &Attachment) -> Result<Upload, Failure> {
        self.fetch(file).await
    }

    fn can_spare_edit(&self, _: &Place, unfinished: usize) -> bool {
        self.api.pace.has_room(EDIT, unfinished)
    }

    /// The whole workspace shares one limit on edits, which one person must not use up.
    fn must_save_edits(&self, is_piled_up: bool, unfinished: usize) -> bool {
        self.api.pace.is_held(EDIT) || is_piled_up && !self.api.pace.has_room(EDIT, unfinished)
    }

    async fn look_up(&self, person: &Person, wanted: Wanted<'_>) -> PersonFacts {
        self.facts(person, wanted).await
    }

    async fn visitors(&self, channel: &str) -> Result<Vec<(String, Standing)>, Failure> {
        self.visitors_in(channel).await.map_err(Arc::unwrap_or_clone)
    }

    async fn note(&self, change: Change) {
        self.apply(change).await;
    }

    async fn people_in(&self, id: &str) -> Vec<String> {
        self.expand(id).await
    }

    async fn name_of(&self, user: &str) -> String {
        self.name(user).await.unwrap_or_else(|| user.to_owned())
    }

    async fn details(&self, person: &Person) -> Details {
        // An outsider is nearly always turned away, which is not worth a look-up.
        let is_outsider = person.facts.standing == Standing::External;
        let details = if is_outsider { Details::default() } else { self.profile(&person.user).await };
        Details { name: details.name.or(person.facts.name.clone()), ..details }
    }

    async fn channel_for(&self, person: &Person, channel: &str) -> Result<Channel, Failure> {
        self.channel_to_post_in(&person.user, channel).await
    }

    async fn open_direct(&self, user: &str) -> Result<Place, Failure> {
        let reply = self.api.post("conversations.open", &json!({ "users": user })).await?;
        let channel = text_at(&reply, "/channel/id");
        let channel = channel.ok_or_else(|| Failure::Rejected("Slack named no channel".into()))?;
        Ok(Place { private: true, ..events::place(channel, self.identity().await.team.clone(), None) })
    }

    fn uploads(&self) -> Option<&dyn Uploads> {
        Some(self)
    }
}

#[async_trait]
impl Uploads for Slack {
    async fn stage(&self, file: &File) -> Result<String, Failure> {
        let arguments = [
            ("filename", Some(file.name.clone())),
            ("length", Some(file.bytes.len().to_string())),
            ("alt_txt", Some(file.description.clone()).filter(|_| file.is_picture())),
        ];
        let reply = self.api.get("files.getUploadURLExternal", &arguments).await?;
        let (url, id) = text_at(&reply, "/upload_url")
            .zip(text_at(&reply, "/file_id"))
            .ok_or_else(|| Failure::Rejected("Slack gave no address to upload to".into()))?;
        self.api.upload(&url, &file.bytes).await?;
        Ok(id)
    }

    async fn share(&self, place: &Place, id: &str, file: &File) -> Result<(), Failure> {
        let mut body = json!({"files": [{"id": id, "title": file.name}], "channel_id": place.channel});
        if let Some(thread) = &place.thread {
            body["thread_ts"] = thread.as_str().into();
        }
        self.api.post("files.completeUploadExternal", &body).await.map(drop)
    }

    async fn is_shared(&self, place: &Place, id: &str) -> Result<bool, Failure> {
        let messages = self.read(place, "oldest").await?;
        Ok(messages
            .iter()
            .flat_map(|message| message.files.as_array())
            .flatten()
            .any(|file| file["id"] == id))
    }
}

fn addressed(page: &Page, place: &Place) -> Value {
    let mut body = page.body.clone();
    body["channel"] = place.channel.as_str().into();
    if let Some(thread) = &place.thread {
        body["thread_ts"] = thread.as_str().into();
    }
    body
}

fn text_at(value: &Value, pointer: &str) -> Option<String> {
    value.pointer(pointer)?.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
