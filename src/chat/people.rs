//! Who is asking and who else reads, as the access policy needs to know it.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, maybe_done};
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::{Chat, Place};
use crate::access::Readers;
use crate::domain::{Asker, Details, Origin, Standing};

const MAX_READERS_WAIT: Duration = Duration::from_secs(20);
/// How much longer than the look-up of someone's rights a turn waits for their name and time zone.
const MAX_DETAILS_WAIT: Duration = Duration::from_millis(500);

pub(super) type ReadersToCome = Shared<BoxFuture<'static, Readers>>;

/// What is known of a person and a channel. The default knows nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct PersonFacts {
    pub standing: Standing,
    pub channel_standing: Standing,
    pub groups: Option<Vec<String>>,
    pub is_manager: Option<bool>,
    pub name: Option<String>,
}

/// Someone who spoke or clicked, and where.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Person {
    pub origin: Origin,
    pub user: String,
    pub place: Place,
    /// The facts that came with the event itself.
    #[serde(default)]
    pub facts: PersonFacts,
}

/// What a platform is asked to find out, beyond the standing of the person and the channel.
#[derive(Clone, Copy, Debug)]
pub struct Wanted<'a> {
    /// Only membership of these groups is looked up. Some may be another platform's.
    pub groups: &'a [String],
    pub rank: Rank,
}

/// Whether it matters if the person runs the workspace or guild, which can cost a look-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rank {
    Matters,
    Ignored,
}

/// News of who can read a channel.
#[derive(Clone, Debug)]
pub enum Change {
    /// Someone joined or left this channel.
    Membership(String),
    /// A person, and the standing with which they now read.
    Standing(String, Standing),
}

impl Chat {
    pub async fn note(&self, origin: Origin, change: Change) {
        if let Some(platform) = self.platform(origin.name()) {
            platform.note(change).await;
        }
    }

    /// Starts to find out who can read where `person` spoke. A listing that takes too long goes on,
    /// so that it is there for the next question.
    pub(super) fn readers(&self, person: &Person) -> ReadersToCome {
        let (service, channel) = (Arc::clone(&self.service), person.place.channel.clone());
        let serves_anyone =
            [Standing::Guest, Standing::External].iter().all(|it| service.may_read(&channel, "*", *it));
        if person.place.private || serves_anyone {
            return std::future::ready(Readers::Served).boxed().shared();
        }
        let platform = self.platforms.iter().find(|platform| platform.origin() == person.origin).cloned();
        let listing = tokio::spawn(async move {
            let visitors = platform?.visitors(&channel).await;
            let may_read =
                |(user, standing): &(String, Standing)| service.may_read(&channel, user, *standing);
            Some(match visitors {
                Ok(visitors) if visitors.iter().all(may_read) => Readers::Served,
                Ok(_) => Readers::Unserved,
                Err(failure) => Readers::Unknown(failure.to_string()),
            })
        });
        let waiting = async move {
            let listed = timeout(MAX_READERS_WAIT, listing).await.ok().and_then(Result::ok).flatten();
            let readers =
                listed.unwrap_or_else(|| Readers::Unknown("its members were not listed in time".into()));
            if let Readers::Unknown(why) = &readers {
                tracing::warn!("no data is shown in a channel whose readers are unknown: {why}");
            }
            readers
        };
        waiting.boxed().shared()
    }

    /// Whether `person` runs the workspace or guild. Nothing is looked up until this is awaited.
    pub(super) fn is_manager(&self, person: &Person) -> BoxFuture<'static, bool> {
        let platform = self.platforms.iter().find(|platform| platform.origin() == person.origin).cloned();
        let person = person.clone();
        let looking_up = async move {
            platform?.look_up(&person, Wanted { groups: &[], rank: Rank::Matters }).await.is_manager
        };
        looking_up.map(|found| found == Some(true)).boxed()
    }

    /// Looks up whatever the event left out. What cannot be found out stays unknown, which means no.
    pub async fn describe(&self, person: &Person, rank: Rank) -> Asker {
        let groups = self.service.named_groups();
        let facts = match self.platform(person.origin.name()) {
            Some(platform) => platform.look_up(person, Wanted { groups: &groups, rank }).await,
            None => PersonFacts::default(),
        };
        Asker {
            origin: person.origin,
            user: person.user.clone(),
            channel: (!person.place.private).then(|| person.place.channel.clone()),
            standing: facts.standing,
            channel_standing: facts.channel_standing,
            groups: facts.groups.unwrap_or_default(),
            is_manager: facts.is_manager.unwrap_or(false),
            role: None,
            details: Details::default(),
        }
    }

    /// Also finds the person's name and time zone, if the platform tells them in time.
    pub(super) async fn describe_fully(&self, person: &Person) -> Asker {
        let Some(platform) = self.platform(person.origin.name()) else {
            return self.describe(person, Rank::Ignored).await;
        };
        let mut details = maybe_done(platform.details(person));
        let mut describing = pin!(self.describe(person, Rank::Ignored));
        let asker = tokio::select! {
            biased;
            asker = &mut describing => asker,
            () = &mut details => describing.await,
        };
        drop(timeout(MAX_DETAILS_WAIT, &mut details).await);
        let unknown = || Details { name: person.facts.name.clone(), ..Details::default() };
        Asker { details: Pin::new(&mut details).take_output().unwrap_or_else(unknown), ..asker }
    }
}
