//! Who is in a channel, and which of them are guests or outsiders.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use moka::future::Cache;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::directory::{FACTS_LAST, Member, REMEMBERED};
use super::{Slack, text_at};
use crate::chat::retry::{TRIES, with_retries};
use crate::chat::{Change, Failure};
use crate::domain::{Standing, locked};

/// Slack allows 100 `users.info` calls a minute, so more people than this are found in the roster.
const MAX_LOOK_UPS: usize = 10;
/// It allows only 20 pages of the roster a minute. Events keep it right meanwhile.
const ROSTER_LASTS: Duration = Duration::from_secs(15 * 60);
const PAGE_SIZE: usize = 999;

pub(super) struct Membership {
    /// A cell is entered before its listing starts, so that an event during the listing evicts it.
    channels: Cache<String, Arc<OnceCell<Vec<String>>>>,
    roster: Cache<(), Arc<Roster>>,
}

/// Everyone in the workspace.
struct Roster {
    standings: Mutex<HashMap<String, Standing>>,
    listed_at: Instant,
}

impl Default for Membership {
    fn default() -> Self {
        Self {
            channels: Cache::builder().max_capacity(REMEMBERED).time_to_live(FACTS_LAST).build(),
            roster: Cache::builder().time_to_live(ROSTER_LASTS).build(),
        }
    }
}

impl Slack {
    pub(super) async fn visitors_in(&self, channel: &str) -> Result<Vec<(String, Standing)>, Arc<Failure>> {
        let cell = self.membership.channels.get_with_by_ref(channel, async { Arc::default() }).await;
        let members = cell.get_or_try_init(|| self.list_members(channel)).await?;
        let mut found: Vec<_> = members.iter().map(|user| (user, Standing::Unknown)).collect();
        let unknown =
            |found: &[(&String, Standing)]| found.iter().filter(|it| it.1 == Standing::Unknown).count();
        if members.len() > MAX_LOOK_UPS {
            let roster = self.roster().await?;
            found = roster.look_up(members);
            if unknown(&found) > MAX_LOOK_UPS && roster.listed_at.elapsed() > FACTS_LAST {
                self.membership.roster.invalidate(&()).await;
                found = self.roster().await?.look_up(members);
            }
        }
        // A few who are missing may be new. Many who are missing from a fresh roster are from elsewhere.
        let are_many = unknown(&found) > MAX_LOOK_UPS;
        found.retain(|(_, standing)| *standing != Standing::Member);
        let settled = found.into_iter().map(|(user, standing)| async move {
            let standing = match standing {
                Standing::Unknown if are_many => Standing::External,
                Standing::Unknown => self.member(user).await?.as_reader(),
                known => known,
            };
            Ok::<_, Arc<Failure>>((standing != Standing::Member).then(|| (user.clone(), standing)))
        });
        Ok(try_join_all(settled.collect::<Vec<_>>()).await?.into_iter().flatten().collect())
    }

    pub(super) async fn apply(&self, change: Change) {
        match change {
            Change::Membership(channel) => self.membership.channels.invalidate(&channel).await,
            Change::Standing(user, standing) => {
                self.directory.forget(&user).await;
                if let Some(roster) = self.membership.roster.get(&()).await {
                    locked(&roster.standings).insert(user, standing);
                }
            }
        }
    }

    pub(super) async fn list_members(&self, channel: &str) -> Result<Vec<String>, Failure> {
        let tally = &self.identity().await.user;
        let read = |member: &Value| member.as_str().filter(|id| id != tally).map(str::to_owned);
        self.list("conversations.members", ("channel", Some(channel.to_owned())), read).await
    }

    async fn roster(&self) -> Result<Arc<Roster>, Arc<Failure>> {
        let listing = async {
            let identity = self.identity().await;
            let read = |user: &Value| Some((text_at(user, "/id")?, Member::read(user, identity).as_reader()));
            let team = identity.team.clone().filter(|_| identity.is_in_grid);
            let standings = self.list("users.list", ("team_id", team), read).await?.into_iter().collect();
            Ok(Arc::new(Roster { standings: Mutex::new(standings), listed_at: Instant::now() }))
        };
        self.membership.roster.try_get_with((), listing).await
    }

    /// The `members` of every page. Part of a list vouches for nothing.
    async fn list<T>(
        &self,
        method: &str,
        of: (&'static str, Option<String>),
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Vec<T>, Failure> {
        let failed = |why: String| Failure::Rejected(format!("{method} failed: {why}"));
        let (mut all, mut cursor) = (Vec::new(), None);
        loop {
            let arguments = [of.clone(), ("limit", Some(PAGE_SIZE.to_string())), ("cursor", cursor)];
            let page = with_retries(TRIES, || self.api.get(method, &arguments)).await;
            let page = page.map_err(|failure| failed(failure.to_string()))?;
            let members = page["members"].as_array().ok_or_else(|| failed("it listed nobody".into()))?;
            all.extend(members.iter().filter_map(&read));
            cursor = text_at(&page, "/response_metadata/next_cursor");
            if cursor.is_none() {
                return Ok(all);
            }
        }
    }
}

impl Roster {
    fn look_up<'a>(&self, users: &'a [String]) -> Vec<(&'a String, Standing)> {
        let standings = locked(&self.standings);
        users.iter().map(|user| (user, standings.get(user).copied().unwrap_or_default())).collect()
    }
}
