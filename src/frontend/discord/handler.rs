//! Sorts the gateway's events by kind, whether or not serenity could read them.

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde_json::Value;
use serenity::model::channel::GuildChannel;
use serenity::model::event::Event;
use serenity::model::id::{ApplicationId, GuildId, UserId};
use serenity::prelude::{Context, RawEventHandler};
use tokio::sync::mpsc;

use super::Discord;
use super::arrivals::Arrival;
use super::directory::Channel;
use super::events::Message;
use super::interactions::Interaction;
use crate::chat::Chat;

pub(super) struct Handler {
    pub discord: Arc<Discord>,
    pub chat: Arc<Chat>,
    pub arrivals: mpsc::UnboundedSender<Arrival>,
}

impl Handler {
    /// Takes the JSON form, which is all that there is of an event that serenity could not read.
    async fn dispatch(&self, kind: &str, data: Value) -> serde_json::Result<()> {
        match kind {
            "MESSAGE_CREATE" => {
                let message = Message::deserialize(data)?;
                if message.is_from_person() {
                    drop(self.arrivals.send(Arrival::Message(Box::new(message))));
                }
            }
            "INTERACTION_CREATE" => self.discord.interact(Interaction::deserialize(data)?, &self.chat).await,
            "GUILD_CREATE" => {
                let listed =
                    [&data["channels"], &data["threads"]].into_iter().filter_map(Value::as_array).flatten();
                let channels = listed.filter_map(|channel| Channel::deserialize(channel).ok()).collect();
                self.guild_arrived(GuildId::deserialize(&data["id"])?, channels).await;
            }
            "THREAD_CREATE" => self.discord.remember(Channel::deserialize(data)?).await,
            "READY" => {
                let user = UserId::deserialize(&data["user"]["id"])?;
                // A bot shares its id with its application, unless it is very old.
                let application = ApplicationId::deserialize(&data["application"]["id"]);
                drop(self.arrivals.send(Arrival::Ready(user, application.unwrap_or(user.get().into()))));
            }
            _ => {}
        }
        Ok(())
    }

    async fn guild_arrived(&self, guild: GuildId, channels: Vec<Channel>) {
        if self.discord.guilds.contains(&guild) {
            for channel in &channels {
                self.discord.remember(*channel).await;
            }
            drop(self.arrivals.send(Arrival::Guild(guild, channels)));
        }
    }
}

fn channel_of(channel: &GuildChannel) -> Channel {
    let GuildChannel { id, kind, parent_id, last_message_id, .. } = *channel;
    Channel { id, kind: kind.into(), parent_id, last_message_id }
}

#[async_trait]
impl RawEventHandler for Handler {
    async fn raw_event(&self, _: Context, event: Event) {
        // Once Tally is stopping, what arrives is left for the next process to catch up on.
        if self.arrivals.is_closed() {
            return;
        }
        let (kind, data) = match event {
            Event::Ready(event) => {
                return drop(
                    self.arrivals.send(Arrival::Ready(event.ready.user.id, event.ready.application.id)),
                );
            }
            Event::GuildCreate(event) => {
                let channels = event.guild.channels.values().chain(&event.guild.threads);
                return self.guild_arrived(event.guild.id, channels.map(channel_of).collect()).await;
            }
            Event::ThreadCreate(event) => return self.discord.remember(channel_of(&event.thread)).await,
            Event::MessageCreate(event) => {
                ("MESSAGE_CREATE".into(), serde_json::to_value(event.message).unwrap_or_default())
            }
            Event::InteractionCreate(event) => {
                let mut data = serde_json::to_value(&event.interaction).unwrap_or_default();
                data["type"] = u8::from(event.interaction.kind()).into();
                ("INTERACTION_CREATE".into(), data)
            }
            Event::Unknown(event) => (event.kind, event.value),
            _ => return,
        };
        if let Err(error) = self.dispatch(&kind, data).await {
            tracing::warn!("ignored a {kind} event from Discord: {error}");
        }
    }
}
