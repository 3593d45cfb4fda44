//! Discord never redelivers what was sent while Tally was away, so each new session reads it back.

use std::sync::Arc;

use futures::StreamExt;
use itertools::Itertools;
use serenity::model::id::{ChannelId, GuildId};

use super::Discord;
use crate::chat::retry::{patiently, until_stored};
use crate::chat::{Chat, Failure, Place};
use crate::domain::Origin;

const RECENT_REQUESTS: u32 = 1000;
const MOST_CHANNELS: usize = 100;
const MOST_PAGES: usize = 10;
const FULL_PAGE: usize = 100;
const CHANNELS_AT_ONCE: usize = 4;
/// Enough to outlast an outage of several minutes.
const TRIES: usize = 60;

impl Discord {
    pub(super) async fn catch_up(&self, chat: &Arc<Chat>) {
        let places = chat.places_in_use(Origin::Discord, RECENT_REQUESTS).await;
        let cursor = until_stored(|| chat.store().cursor(Origin::Discord.name())).await;
        let first_asked = places.iter().filter_map(|place| place.message.as_ref()?.parse().ok()).min();
        let Some(after) = cursor.or(first_asked) else { return };
        futures::stream::iter(channels_of(&places))
            .for_each_concurrent(CHANNELS_AT_ONCE, |(channel, guild)| async move {
                match self.read_back(chat, channel, guild, after).await {
                    Ok(()) | Err(Failure::Gone) => {}
                    Err(failure) => {
                        tracing::warn!("questions missed in channel {channel} stay unanswered: {failure}")
                    }
                }
            })
            .await;
    }

    async fn read_back(
        &self,
        chat: &Arc<Chat>,
        channel: ChannelId,
        guild: Option<GuildId>,
        after: i64,
    ) -> Result<(), Failure> {
        let mut after = after.to_string();
        for _ in 0..MOST_PAGES {
            let messages = patiently(TRIES, || self.read(channel, Some(("after", &after)))).await?;
            let next =
                messages.last().filter(|_| messages.len() == FULL_PAGE).map(|last| last.id.to_string());
            for mut message in messages {
                // History leaves the guild out.
                message.guild_id = guild;
                if let Some(heard) = self.heard(message).await {
                    chat.hear(heard).await;
                }
            }
            let Some(next) = next else { return Ok(()) };
            after = next;
        }
        Err(Failure::Rejected(format!("only the first {} messages are read back", MOST_PAGES * FULL_PAGE)))
    }
}

/// Channels come before threads, as most questions start in them.
fn channels_of(places: &[Place]) -> Vec<(ChannelId, Option<GuildId>)> {
    let channels = places.iter().map(|place| (&place.channel, place));
    let threads = places.iter().filter_map(|place| Some((place.thread.as_ref()?, place)));
    let ids = channels.chain(threads).filter_map(|(id, place)| {
        Some((id.parse().ok()?, place.space.as_deref().map(str::parse).transpose().ok()?))
    });
    ids.unique().take(MOST_CHANNELS).collect()
}
