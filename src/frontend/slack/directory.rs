//! What Slack says of people, channels and user groups. Each is asked for when first needed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use moka::future::Cache;
use serde_json::Value;
use tokio::time::timeout;

use super::{Slack, text_at};
use crate::chat::retry::{TRIES, with_retries};
use crate::chat::{Failure, Person, PersonFacts, Rank, Wanted};
use crate::domain::{Details, Standing};

const CHANNEL_INFO: &str = "conversations.info";
pub(super) const REMEMBERED: u64 = 10_000;
/// How long a change to a person, a channel or a group can go unnoticed.
pub(super) const FACTS_LAST: Duration = Duration::from_secs(60);
/// No right rests on a profile, and an event tells of a change to one.
const PROFILES_LAST: Duration = Duration::from_secs(6 * 3600);
/// For a look-up that only confirms what the event said.
const CONFIRMING_TIME: Duration = Duration::from_secs(3);

/// The installation that the bot token belongs to.
pub(super) struct Identity {
    pub user: String,
    pub team: Option<String>,
    /// In an Enterprise Grid, one person belongs to several workspaces and an event names any of them.
    pub is_in_grid: bool,
}

pub(super) struct Directory {
    people: Cache<String, Member>,
    profiles: Cache<String, Details>,
    channels: Cache<String, Standing>,
    groups: Cache<String, Arc<BTreeSet<String>>>,
}

#[derive(Clone)]
pub(super) struct Member {
    details: Details,
    standing: Standing,
    pub is_manager: bool,
    is_deactivated: bool,
}

impl Default for Directory {
    fn default() -> Self {
        fn cache<T: Clone + Send + Sync + 'static>() -> Cache<String, T> {
            Cache::builder().max_capacity(REMEMBERED).time_to_live(FACTS_LAST).build()
        }
        let profiles = Cache::builder().max_capacity(REMEMBERED).time_to_live(PROFILES_LAST).build();
        Self { people: cache(), profiles, channels: cache(), groups: cache() }
    }
}

impl Directory {
    pub async fn forget(&self, user: &str) {
        self.people.invalidate(user).await;
        self.profiles.invalidate(user).await;
    }
}

impl Member {
    pub fn read(user: &Value, identity: &Identity) -> Self {
        let is = |flag: &str| user[flag] == true;
        let mut teams = user["enterprise_user"]["teams"].as_array().into_iter().flatten();
        let is_colleague = !identity.is_other_team(user["team_id"].as_str())
            || teams.any(|team| team.as_str() == identity.team.as_deref());
        let standing = match () {
            () if !is_colleague || is("is_stranger") || is("deleted") => Standing::External,
            () if is_guest(user) => Standing::Guest,
            () => Standing::Member,
        };
        let name =
            ["/real_name", "/profile/real_name", "/name"].iter().find_map(|field| text_at(user, field));
        let zone = user["tz"].as_str().and_then(|zone| zone.parse().ok());
        Self {
            details: Details { name, email: text_at(user, "/profile/email"), zone },
            standing,
            is_manager: is("is_admin") || is("is_owner"),
            is_deactivated: is("deleted"),
        }
    }

    /// A deactivated account reads nothing, so it keeps no answer from a channel.
    pub fn as_reader(&self) -> Standing {
        if self.is_deactivated { Standing::Member } else { self.standing }
    }
}

impl Identity {
    pub fn is_other_team(&self, team: Option<&str>) -> bool {
        team.zip(self.team.as_deref()).is_some_and(|(team, own)| !team.is_empty() && team != own)
    }
}

impl Slack {
    pub(super) async fn facts(&self, person: &Person, wanted: Wanted<'_>) -> PersonFacts {
        let (user, said) = (&person.user, &person.facts);
        let member = async {
            match said.standing {
                Standing::Unknown => {}
                Standing::Member if wanted.rank == Rank::Matters => {}
                settled => return Ok((settled, None)),
            }
            self.member(user).await.map(|member| (member.standing, Some(member.is_manager)))
        };
        let channel = async {
            match said.channel_standing {
                _ if person.place.private => Ok(Standing::Member),
                Standing::Unknown => self.channel(&person.place.channel).await,
                Standing::Member if self.api.pace.is_held(CHANNEL_INFO) => Ok(Standing::Member),
                // An event does not tell of an invitation that another organisation has yet to accept.
                Standing::Member => {
                    let confirmed = timeout(CONFIRMING_TIME, self.channel(&person.place.channel)).await;
                    Ok(confirmed.ok().and_then(Result::ok).unwrap_or(Standing::Member))
                }
                settled => Ok(settled),
            }
        };
        let (member, channel, groups) = tokio::join!(member, channel, self.groups_of(user, wanted.groups));
        let unknown =
            |failure: &Arc<Failure>| tracing::warn!("cannot tell whether {user} may ask: {failure}");
        let (standing, is_manager) = member.inspect_err(unknown).unwrap_or((said.standing, None));
        let groups = groups.inspect_err(unknown).ok();
        PersonFacts {
            standing: if groups.is_some() { standing } else { Standing::Unknown },
            channel_standing: channel.inspect_err(unknown).unwrap_or_default(),
            groups,
            is_manager,
            name: None,
        }
    }

    pub(super) async fn name(&self, user: &str) -> Option<String> {
        self.member(user).await.ok()?.details.name
    }

    pub(super) async fn expand(&self, id: &str) -> Vec<String> {
        if !is_group(id) {
            return vec![id.to_owned()];
        }
        let members =
            self.group(id).await.inspect_err(|failure| tracing::warn!("cannot list {id}: {failure}"));
        members.unwrap_or_default().iter().cloned().collect()
    }

    pub(super) async fn profile(&self, user: &str) -> Details {
        let ask = async { Some(self.member(user).await.ok()?.details) };
        self.directory.profiles.optionally_get_with_by_ref(user, ask).await.unwrap_or_default()
    }

    pub(super) async fn member(&self, user: &str) -> Result<Member, Arc<Failure>> {
        let ask = async {
            let user = self.ask_for("users.info", "user", user, "user").await?;
            Ok(Member::read(&user, self.identity().await))
        };
        self.directory.people.try_get_with_by_ref(user, ask).await
    }

    async fn channel(&self, channel: &str) -> Result<Standing, Arc<Failure>> {
        let ask = async {
            let channel = self.ask_for(CHANNEL_INFO, "channel", channel, "channel").await?;
            let is_shared = channel["is_ext_shared"] == true || channel["is_pending_ext_shared"] == true;
            Ok(if is_shared { Standing::External } else { Standing::Member })
        };
        self.directory.channels.try_get_with_by_ref(channel, ask).await
    }

    async fn groups_of(&self, user: &str, named: &[String]) -> Result<Vec<String>, Arc<Failure>> {
        let own: Vec<&String> = named.iter().filter(|id| is_group(id)).collect();
        let members = try_join_all(own.iter().map(|group| self.group(group))).await?;
        let joined = own.into_iter().zip(members).filter(|(_, members)| members.contains(user));
        Ok(joined.map(|(group, _)| group.clone()).collect())
    }

    async fn group(&self, group: &str) -> Result<Arc<BTreeSet<String>>, Arc<Failure>> {
        let ask = async {
            let users = self.ask_for("usergroups.users.list", "usergroup", group, "users").await?;
            let ids = users.as_array().into_iter().flatten().filter_map(Value::as_str);
            Ok(Arc::new(ids.map(str::to_owned).collect()))
        };
        self.directory.groups.try_get_with_by_ref(group, ask).await
    }

    /// The `field` of the reply. A reply without it vouches for nothing.
    async fn ask_for(&self, method: &str, argument: &str, id: &str, field: &str) -> Result<Value, Failure> {
        let arguments = [(argument, Some(id.to_owned()))];
        let reply = with_retries(TRIES, || self.api.get(method, &arguments)).await;
        let mut reply = reply.map_err(|failure| Failure::Rejected(format!("{method} failed: {failure}")))?;
        let found = reply.get_mut(field).map(Value::take).filter(|value| !value.is_null());
        found.ok_or_else(|| Failure::Rejected(format!("{method} said nothing of {id}")))
    }
}

pub(super) fn is_guest(user: &Value) -> bool {
    user["is_restricted"] == true || user["is_ultra_restricted"] == true
}

fn is_group(id: &str) -> bool {
    id.starts_with('S')
}
