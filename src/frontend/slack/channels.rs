//! Finds a channel, and whether someone may post in it.

use std::sync::Arc;

use serde_json::Value;

use super::{Slack, events, text_at};
use crate::chat::{Channel, Failure};
use crate::domain::Standing;
use crate::say;

/// Slack allows 20 pages of channels a minute.
const MAX_PAGES: usize = 10;

impl Slack {
    /// A private channel that the person is not in gets the same refusal as one that does not exist.
    pub(super) async fn channel_to_post_in(&self, user: &str, channel: &str) -> Result<Channel, Failure> {
        let refused = || Failure::Forbidden(say!("schedule-may-not-post"));
        let is_id = channel.starts_with(['C', 'G']) && !channel.contains(char::is_lowercase);
        let id = if is_id {
            channel.to_owned()
        } else {
            self.channel_named(channel).await?.ok_or_else(refused)?
        };
        let info = match self.api.get("conversations.info", &[("channel", Some(id.clone()))]).await {
            Err(Failure::Forbidden(_) | Failure::Gone) => return Err(refused()),
            reply => reply?["channel"].take(),
        };
        let is_closed =
            ["is_archived", "is_read_only", "is_thread_only"].iter().any(|flag| info[flag] == true);
        if is_closed
            || info["is_member"] == false
            || !self.list_members(&id).await?.iter().any(|member| member == user)
            || !self.is_among_posters(user, &info["properties"]["posting_restricted_to"]).await?
        {
            return Err(refused());
        }
        let name = text_at(&info, "/name").unwrap_or_else(|| channel.to_owned());
        Ok(Channel { place: events::place(id, self.identity().await.team.clone(), None), name })
    }

    /// `allowed` lists the kinds of member, and the people, to whom a channel limits posting.
    async fn is_among_posters(&self, user: &str, allowed: &Value) -> Result<bool, Failure> {
        let lists = |field: &str, wanted: &str| {
            allowed[field].as_array().is_some_and(|all| all.contains(&wanted.into()))
        };
        // `ra` stands for everyone, and `ee` for everyone but guests.
        if !allowed.is_object() || lists("user", user) || lists("type", "ra") {
            return Ok(true);
        }
        let member = self.member(user).await.map_err(Arc::unwrap_or_clone)?;
        Ok(member.is_manager || lists("type", "ee") && member.as_reader() == Standing::Member)
    }

    async fn channel_named(&self, name: &str) -> Result<Option<String>, Failure> {
        let (name, mut cursor) = (name.to_lowercase(), None);
        for _ in 0..MAX_PAGES {
            let arguments = [
                ("types", Some("public_channel,private_channel".into())),
                ("exclude_archived", Some("true".into())),
                ("limit", Some("999".into())),
                ("cursor", cursor),
            ];
            let page = self.api.get("conversations.list", &arguments).await?;
            if let Some(found) =
                page["channels"].as_array().into_iter().flatten().find(|it| it["name"] == *name)
            {
                return Ok(text_at(found, "/id"));
            }
            cursor = text_at(&page, "/response_metadata/next_cursor");
            if cursor.is_none() {
                break;
            }
        }
        Ok(None)
    }
}
