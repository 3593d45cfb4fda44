//! Finds a channel, and works out whether someone may post in it. Discord has no call that tells.

use std::sync::Arc;

use reqwest::Method;
use serde::Deserialize;
use serde_json::Value;

use super::api::Call;
use super::ids::{ChannelId, GuildId, UserId};
use super::{Discord, events, parse};
use crate::chat::{Channel, Failure, Person, Place};
use crate::say;

const ADMINISTRATOR: u64 = 1 << 3;
/// View Channel and Send Messages.
const POSTING: u64 = 1 << 10 | 1 << 11;
/// A text channel and an announcement channel.
const PLAIN_CHANNELS: [u64; 2] = [0, 5];
const PUBLIC_THREADS: [u64; 2] = [10, 11];

impl Discord {
    /// A channel that the person cannot see gets the same refusal as one that does not exist.
    pub(super) async fn channel_to_post_in(
        &self,
        person: &Person,
        channel: &str,
    ) -> Result<Channel, Failure> {
        let refused = || Failure::Forbidden(say!("schedule-may-not-post"));
        let here = person.place.space.as_ref();
        let guilds = self.guilds.iter().filter(|guild| here.is_none_or(|here| *here == guild.to_string()));
        let found = match self.find_channel(channel, guilds.copied().collect()).await {
            Err(Failure::Forbidden(_) | Failure::Gone) => None,
            found => found?,
        };
        let is_plain = |(_, info): &(GuildId, Value)| PLAIN_CHANNELS.iter().any(|kind| info["type"] == *kind);
        let (guild_id, info) = found.filter(is_plain).ok_or_else(refused)?;
        let guild = self.get(format!("guilds/{guild_id}")).await?;
        let tally: Option<UserId> = self.user.get().copied();
        for user in [parse(&person.user)?].into_iter().chain(tally) {
            let member = self.memberships(&[guild_id], user).await.map_err(Arc::unwrap_or_clone)?.pop();
            let roles = member.ok_or_else(refused)?.roles;
            if permissions(&guild, &info, &user.to_string(), &roles) & POSTING != POSTING {
                return Err(refused());
            }
        }
        let id = ChannelId::deserialize(&info["id"]).map_err(|_| refused())?;
        let name = info["name"].as_str().unwrap_or(channel).to_owned();
        Ok(Channel { place: events::place(Some(guild_id), id), name })
    }

    pub(super) async fn is_public_thread(&self, place: &Place) -> bool {
        let Some(thread) = place.thread.as_deref().and_then(|id| parse(id).ok()) else { return false };
        let info = self.get(format!("channels/{thread}")).await;
        info.is_ok_and(|info| PUBLIC_THREADS.iter().any(|kind| info["type"] == *kind))
    }

    /// The channel of `guilds` with this id, or the only one with this name.
    async fn find_channel(
        &self,
        channel: &str,
        guilds: Vec<GuildId>,
    ) -> Result<Option<(GuildId, Value)>, Failure> {
        if let Ok(id) = parse(channel) {
            let info = self.get(format!("channels/{id}")).await?;
            let guild = GuildId::deserialize(&info["guild_id"]).ok().filter(|guild| guilds.contains(guild));
            return Ok(guild.map(|guild| (guild, info)));
        }
        let (name, mut found) = (channel.to_lowercase(), Vec::new());
        for guild in guilds {
            let all = self.get(format!("guilds/{guild}/channels")).await?;
            let named = all.as_array().into_iter().flatten().filter(|info| info["name"] == *name);
            found.extend(named.map(|info| (guild, info.clone())));
        }
        Ok(found.pop().filter(|_| found.is_empty()))
    }

    async fn get(&self, route: String) -> Result<Value, Failure> {
        self.api.send(Call::new(Method::GET, route)).await
    }
}

/// What `user` may do in `channel`. Its overwrites apply in order: everyone's, their roles', their own.
fn permissions(guild: &Value, channel: &Value, user: &str, roles: &[String]) -> u64 {
    let is_held = |id: &Value| roles.iter().any(|role| id == role);
    let union = |list: &Value, field: &str, applies: &dyn Fn(&Value) -> bool| {
        let own = list.as_array().into_iter().flatten().filter(|item| applies(&item["id"]));
        own.filter_map(|item| bits(&item[field])).fold(0, |all, more| all | more)
    };
    let granted = union(&guild["roles"], "permissions", &is_held);
    if guild["owner_id"] == user || granted & ADMINISTRATOR != 0 {
        return u64::MAX;
    }
    let layers: [&dyn Fn(&Value) -> bool; 3] =
        [&|id| *id == guild["id"], &|id| *id != guild["id"] && is_held(id), &|id| id == user];
    let overwrites = &channel["permission_overwrites"];
    layers.into_iter().fold(granted, |held, applies| {
        held & !union(overwrites, "deny", applies) | union(overwrites, "allow", applies)
    })
}

/// Discord writes a set of permissions as a number in a string.
pub(super) fn bits(set: &Value) -> Option<u64> {
    set.as_u64().or_else(|| set.as_str()?.parse().ok())
}
