//! Who belongs to the listed guilds, and with which roles.

use std::sync::Arc;

use reqwest::Method;
use serde_json::Value;

use super::Discord;
use super::api::Call;
use super::ids::{GuildId, UserId};
use super::permissions::bits;
use crate::chat::retry::{TRIES, with_brief_retries, with_retries};
use crate::chat::{Failure, Person, PersonFacts, Rank, Wanted};
use crate::domain::Standing;

/// The permissions Administrator and Manage Server.
const MANAGING: u64 = 1 << 3 | 1 << 5;

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub roles: Vec<String>,
    name: Option<String>,
}

/// Those who run a guild: its owner, and the roles that may manage it.
pub(super) type Managers = Arc<[String]>;

/// What a message or an interaction says of its author. In a guild, only a member can send one.
pub(super) fn facts_in(guild: Option<GuildId>, member: &Value) -> PersonFacts {
    let Some(guild) = guild else { return PersonFacts::default() };
    PersonFacts {
        standing: Standing::Member,
        channel_standing: Standing::Member,
        groups: member["roles"].is_array().then(|| roles_of(member, guild)),
        is_manager: manages(member),
        name: name_in(member),
    }
}

impl Discord {
    /// Only a listed guild may ask and, in a direct message, only its members. Unknown means no.
    pub(super) async fn admits(&self, guild: Option<GuildId>, user: UserId) -> bool {
        let Some(guild) = guild else {
            return self.memberships(&self.guilds, user).await.is_ok_and(|found| !found.is_empty());
        };
        let listed = self.guilds.contains(&guild);
        if !listed && self.directory.unlisted.entry(guild).or_insert(()).await.is_fresh() {
            tracing::warn!(
                "ignoring the Discord server {guild}. To let it ask, add that id to TALLY_DISCORD_GUILDS"
            );
        }
        listed
    }

    pub(super) async fn facts(&self, person: &Person, wanted: Wanted<'_>) -> PersonFacts {
        let mut facts = PersonFacts { channel_standing: Standing::Member, ..person.facts.clone() };
        let Ok(user) = person.user.parse() else { return PersonFacts::default() };
        let here = person.place.space.as_ref();
        let guilds = self.guilds.iter().filter(|guild| here.is_none_or(|here| *here == guild.to_string()));
        let guilds: Vec<GuildId> = guilds.copied().collect();
        if guilds.is_empty() {
            return PersonFacts { standing: Standing::External, ..facts };
        }
        let needs_rank = wanted.rank == Rank::Matters && facts.is_manager.is_none();
        let needs_roles = wanted.groups.iter().any(|id| id.parse::<u64>().is_ok() && *id != person.user);
        let is_needed = facts.standing == Standing::Unknown || facts.groups.is_none() && needs_roles;
        if is_needed || facts.groups.is_none() && needs_rank {
            match self.memberships(&guilds, user).await {
                Ok(found) => {
                    facts.standing = if found.is_empty() { Standing::External } else { Standing::Member };
                    facts.groups = Some(found.into_iter().flat_map(|member| member.roles).collect());
                }
                Err(_) if is_needed => facts.standing = Standing::Unknown,
                Err(_) => {}
            }
        }
        if needs_rank {
            let own: Vec<&String> = facts.groups.iter().flatten().chain([&person.user]).collect();
            let managers = futures::future::join_all(guilds.iter().map(|guild| self.managers(*guild))).await;
            let is_manager = managers.iter().flatten().any(|ids| ids.iter().any(|id| own.contains(&id)));
            facts.is_manager = Some(is_manager);
        }
        facts
    }

    pub(super) async fn name(&self, user: &str) -> Option<String> {
        self.memberships(&self.guilds, user.parse().ok()?).await.ok()?.into_iter().next()?.name
    }

    /// One for each of `guilds` that the person is in.
    pub(super) async fn memberships(
        &self,
        guilds: &[GuildId],
        user_id: UserId,
    ) -> Result<Vec<Member>, Arc<Failure>> {
        let in_guild = |&guild_id: &GuildId| {
            let call =
                move || self.api.send(Call::new(Method::GET, format!("guilds/{guild_id}/members/{user_id}")));
            self.directory.members.try_get_with((guild_id, user_id), async move {
                match with_retries(TRIES, call).await {
                    Ok(member) if member.is_object() => {
                        Ok(Some(Member { roles: roles_of(&member, guild_id), name: name_in(&member) }))
                    }
                    Err(failure @ (Failure::Unsure(_) | Failure::BadToken(_))) => Err(failure),
                    _ => Ok(None),
                }
            })
        };
        let found = futures::future::try_join_all(guilds.iter().map(in_guild)).await;
        let found =
            found.inspect_err(|failure| tracing::warn!("cannot tell whether {user_id} may ask: {failure}"));
        Ok(found?.into_iter().flatten().collect())
    }

    async fn managers(&self, guild_id: GuildId) -> Result<Managers, Arc<Failure>> {
        let ask = async {
            let guild =
                with_brief_retries(|| self.api.send(Call::new(Method::GET, format!("guilds/{guild_id}"))))
                    .await?;
            let roles = guild["roles"].as_array().into_iter().flatten();
            let ids = roles.filter(|role| manages(role) == Some(true)).map(|role| &role["id"]);
            Ok(ids.chain([&guild["owner_id"]]).filter_map(Value::as_str).map(str::to_owned).collect())
        };
        self.directory.managers.try_get_with(guild_id, ask).await
    }
}

/// With @everyone, whose id is the guild's and which Discord does not list.
fn roles_of(member: &Value, guild: GuildId) -> Vec<String> {
    let listed = member["roles"].as_array().into_iter().flatten().filter_map(Value::as_str);
    listed.map(str::to_owned).chain([guild.to_string()]).collect()
}

/// The name that others in the guild see.
fn name_in(member: &Value) -> Option<String> {
    let names = [&member["nick"], &member["user"]["global_name"], &member["user"]["username"]];
    names.into_iter().find_map(Value::as_str).map(str::to_owned)
}

fn manages(member_or_role: &Value) -> Option<bool> {
    bits(&member_or_role["permissions"]).map(|held| held & MANAGING != 0)
}
