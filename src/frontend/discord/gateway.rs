//! Keeps the gateway connected, and passes on what arrives in the order that it was sent.

use std::convert::Infallible;
use std::io::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::bail;
use async_trait::async_trait;
use futures::StreamExt;
use futures::stream::FuturesOrdered;
use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;
use serenity::gateway::{ConnectionStage, GatewayError, PresenceData, ShardManager, ShardManagerOptions};
use serenity::http::Route;
use serenity::model::Permissions;
use serenity::model::channel::GuildChannel;
use serenity::model::event::Event;
use serenity::model::id::{ApplicationId, GuildId, UserId};
use serenity::prelude::{Context, GatewayIntents, Mutex, RawEventHandler, RwLock, TypeMap};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::Discord;
use super::api::{BAD_TOKEN, Call};
use super::catch_up::heard_until;
use super::directory::Channel;
use super::events::Message;
use super::interactions::Interaction;
use crate::chat::retry::{TRIES, patiently, until_stored};
use crate::chat::{Chat, Failure};
use crate::domain::Origin;

const PERMISSIONS: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::ATTACH_FILES)
    .union(Permissions::READ_MESSAGE_HISTORY)
    .union(Permissions::CREATE_PUBLIC_THREADS)
    .union(Permissions::SEND_MESSAGES_IN_THREADS);
/// serenity hands each event to a task of its own, so those that arrive together are sorted again.
const GATHER: Duration = Duration::from_millis(2);
const CURSOR_EVERY: Duration = Duration::from_secs(2);
/// serenity puts no time limit on connecting.
const LONGEST_OUTAGE: Duration = Duration::from_secs(60);
/// Discord resets the token of a bot that uses up its sessions for the day.
const SESSIONS_KEPT: u64 = 20;

enum Arrival {
    Ready(UserId, ApplicationId),
    Guild(GuildId, Vec<Channel>),
    Message(Box<Message>),
}

pub(super) async fn listen(discord: Arc<Discord>, chat: Arc<Chat>) -> anyhow::Result<Infallible> {
    if discord.guilds.is_empty() {
        tracing::warn!("TALLY_DISCORD_GUILDS is empty, so nobody on Discord may ask yet");
    }
    let (arrivals, queue) = mpsc::unbounded_channel();
    let handler = Arc::new(Handler { discord: Arc::clone(&discord), chat: Arc::clone(&chat), arrivals });
    tokio::select! {
        outcome = stay_connected(handler) => outcome,
        never = take_in(discord, chat, queue) => match never {},
    }
}

async fn stay_connected(handler: Arc<Handler>) -> anyhow::Result<Infallible> {
    let mut intents = GatewayIntents::GUILDS
        | GatewayIntents::GUILD_MESSAGES
        | GatewayIntents::DIRECT_MESSAGES
        | GatewayIntents::MESSAGE_CONTENT;
    loop {
        // serenity's own client would fall back to the real gateway if it could not ask for one.
        let (manager, mut outcomes) = ShardManager::new(ShardManagerOptions {
            data: Arc::new(RwLock::new(TypeMap::new())),
            event_handlers: Vec::new(),
            raw_event_handlers: vec![handler.clone()],
            shard_index: 0,
            shard_init: 1,
            shard_total: 1,
            ws_url: Arc::new(Mutex::new(gateway_url(&handler.discord).await?)),
            http: Arc::new(handler.discord.api.for_gateway()),
            intents,
            presence: Some(PresenceData::default()),
        });
        manager.initialize()?;
        let outcome = tokio::select! {
            outcome = outcomes.next() => outcome,
            () = long_outage(&manager) => None,
        };
        tokio::spawn(async move { manager.shutdown_all().await });
        match outcome {
            Some(Err(GatewayError::DisallowedGatewayIntents)) if intents.message_content() => {
                intents.remove(GatewayIntents::MESSAGE_CONTENT);
                tracing::warn!(
                    "the Message Content intent is off, so Tally cannot read follow-ups or a thread's earlier \
                     messages unless they mention it or reply to it. Switch it on under Bot in the developer portal"
                );
            }
            Some(Err(GatewayError::InvalidAuthentication)) => bail!(BAD_TOKEN),
            Some(Err(error)) => bail!("Discord closed the gateway for good: {error}"),
            _ => tracing::warn!("cannot connect to Discord's gateway. Still trying"),
        }
    }
}

async fn gateway_url(discord: &Discord) -> anyhow::Result<String> {
    let ask = |route| patiently(TRIES, move || discord.api.send(Call::new(Method::GET, route)));
    loop {
        let reply = match ask(Route::GatewayBot).await {
            Err(Failure::Rejected(_)) => ask(Route::Gateway).await,
            reply => reply,
        };
        match reply {
            Ok(reply) => {
                let limit = &reply["session_start_limit"];
                if limit["remaining"]
                    .as_u64()
                    .is_some_and(|left| left < SESSIONS_KEPT && limit["total"] != left)
                {
                    let wait = Duration::from_millis(limit["reset_after"].as_u64().unwrap_or(0))
                        / SESSIONS_KEPT as u32;
                    tracing::warn!("Tally has connected to Discord too often today, so it waits {wait:.0?}");
                    sleep(wait).await;
                }
                let Some(url) = reply["url"].as_str() else { bail!("Discord named no gateway") };
                return Ok(url.to_owned());
            }
            Err(Failure::Unsure(why)) => tracing::warn!("{why}. Still trying"),
            Err(failure) => bail!("cannot sign in to Discord: {failure}"),
        }
    }
}

async fn long_outage(manager: &ShardManager) {
    let mut connected_at = Instant::now();
    while connected_at.elapsed() < LONGEST_OUTAGE {
        sleep(LONGEST_OUTAGE / 12).await;
        if manager.runners.lock().await.values().any(|runner| runner.stage == ConnectionStage::Connected) {
            connected_at = Instant::now();
        }
    }
}

/// Look-ups for several messages overlap, and the messages are still stored in order.
async fn take_in(
    discord: Arc<Discord>,
    chat: Arc<Chat>,
    mut queue: mpsc::UnboundedReceiver<Arrival>,
) -> Infallible {
    let mut reading = FuturesOrdered::new();
    let (mut errands, mut catching_up) = (JoinSet::new(), JoinSet::new());
    let mut ticks = tokio::time::interval(CURSOR_EVERY);
    // The cursor trails by a tick, in case an earlier message is still on its way.
    let (mut newest, mut settled, mut saved) = (0, 0, 0);
    let mut missed_after = None;
    loop {
        tokio::select! {
            biased;
            Some((id, heard)) = reading.next() => {
                if let Some(heard) = heard {
                    chat.hear(heard).await;
                }
                newest = i64::max(newest, id);
            }
            Some(first) = queue.recv() => for arrival in gather(first, &mut queue).await {
                let (discord, chat) = (Arc::clone(&discord), Arc::clone(&chat));
                match arrival {
                    Arrival::Message(message) => {
                        reading.push_back(async move { (i64::from(message.id), discord.heard(*message).await) });
                    }
                    Arrival::Ready(user, application) => {
                        tracing::info!("connected to Discord");
                        if discord.user.set(user).is_ok() {
                            print_invitation(application);
                            let discord = Arc::clone(&discord);
                            errands.spawn(async move { discord.register_command(application).await });
                        }
                        missed_after = heard_until(&chat).await;
                        catching_up.spawn(async move { discord.catch_up(&chat, missed_after).await });
                    }
                    Arrival::Guild(guild, channels) => {
                        catching_up.spawn(async move { discord.catch_up_on_guild(&chat, guild, channels, missed_after).await });
                    }
                }
            },
            Some(_) = catching_up.join_next() => {}
            _ = ticks.tick() => {
                if settled > saved && catching_up.is_empty() {
                    until_stored(|| chat.store().advance_cursor(Origin::Discord.name(), settled)).await;
                    saved = settled;
                }
                settled = newest;
            }
        }
    }
}

async fn gather(first: Arrival, queue: &mut mpsc::UnboundedReceiver<Arrival>) -> Vec<Arrival> {
    sleep(GATHER).await;
    let mut arrivals: Vec<Arrival> =
        [first].into_iter().chain(std::iter::from_fn(|| queue.try_recv().ok())).collect();
    arrivals.sort_by_key(|arrival| match arrival {
        Arrival::Ready(..) => 0,
        Arrival::Guild(..) => 1,
        Arrival::Message(message) => message.id.get(),
    });
    arrivals
}

fn print_invitation(application: ApplicationId) {
    // Nobody may be reading, and that is no reason to stop.
    let _ = writeln!(
        std::io::stdout(),
        "To add Tally to a Discord server, open \
         https://discord.com/oauth2/authorize?client_id={application}&scope=bot+applications.commands&permissions={}",
        PERMISSIONS.bits()
    );
}

struct Handler {
    discord: Arc<Discord>,
    chat: Arc<Chat>,
    arrivals: mpsc::UnboundedSender<Arrival>,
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
                drop(
                    self.arrivals
                        .send(Arrival::Ready(user, ApplicationId::deserialize(&data["application"]["id"])?)),
                );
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
