//! The curators' messages: proposals to settle, lessons to remove, and their digest.

use std::sync::{Arc, LazyLock};

use chrono::{Datelike, NaiveDate, TimeDelta};
use futures::future::join_all;
use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::audience::send_aside;
use super::button::{Act, Button};
use super::delivery::{Delivery, REPLY, first_page};
use super::job::Job;
use super::request::{Request, Task, to_json};
use super::retry::{until_stored, with_brief_retries};
use super::{Card, Chat, Failure, Person, PersonFacts, Place, Rank};
use crate::domain::{Answer, Asker, Origin, Teaching, TeachingStage};
use crate::say;
use crate::service::{Pending, Ruling};
use crate::store::inbox::InboxEntry;

const MAX_CURATORS_TOLD: usize = 20;
const MAX_PROPOSALS_SHOWN: usize = 5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Curation {
    ListProposals,
    Settle {
        proposal: String,
        ruling: Ruling,
    },
    Forget(String),
    /// Sends each curator the digest of the days from `first` up to, but not including, `end`.
    Digest {
        first: NaiveDate,
        end: NaiveDate,
    },
}

/// Each command names an id, so that no question is taken for one.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?isx)^(?:
        (?<verb>approve|reject|edit) \s+ (?<proposal>[0-9a-f]{8}) (?: [.!]? | [:\s]\s*(?<wording>.+) )
        | (?:forget|remove) \s+ (?:rule\s+)? (?<lesson>[a-z0-9_]*_[0-9a-f]{6}) [.!]?
        | (?:(?:list|show)\s+)? proposals [.!?]?
    )$";
    Regex::new(pattern).expect("the pattern is valid")
});

impl Curation {
    pub fn read(text: &str) -> Option<Self> {
        let found = COMMAND.captures(text.trim())?;
        let part = |name: &str| found.name(name).map(|part| part.as_str().to_lowercase());
        let Some(proposal) = part("proposal") else {
            return Some(part("lesson").map_or(Self::ListProposals, Self::Forget));
        };
        let ruling = match (part("verb")?.as_str(), found.name("wording")) {
            ("reject", _) => Ruling::Reject,
            ("approve", None) => Ruling::Approve,
            // Words after "approve" may be a condition or a compliment, so they settle nothing.
            ("approve", Some(_)) => return None,
            (_, wording) => Ruling::Edit(wording.map_or("", |it| it.as_str()).into()),
        };
        Some(Self::Settle { proposal, ruling })
    }
}

impl Chat {
    /// Queues the digest of the last whole period. Its id is the same on every replica, so it is sent once.
    pub(super) async fn queue_digest(self: &Arc<Self>, origin: Origin) {
        let (length, today) = (i64::from(self.settings.digest_days), self.service.clock().now().date_naive());
        if length == 0 || self.service.curators().is_empty() {
            return;
        }
        // Day 1 was a Monday, so a period of seven days is a week.
        let days_in = i64::from(today.num_days_from_ce() - 1) % length;
        // Only the inbox remembers that it was sent, and that forgets after a time.
        if TimeDelta::days(days_in + 1).as_seconds_f64() > self.settings.remember_seconds {
            return;
        }
        let end = today - TimeDelta::days(days_in);
        let (first, id) = (end - TimeDelta::days(length), format!("digest-{}-{end}", origin.name()));
        let whole =
            until_stored(|| async { self.service.review(&Asker::operator(), first..end).await }).await;
        let waiting = until_stored(|| async { self.service.proposals(&Asker::operator()).await }).await;
        let has_waited =
            |it: &Pending| it.proposal.at < end.and_time(Default::default()).and_utc().timestamp();
        if whole.is_ok_and(|it| it.paragraphs().is_empty()) && !waiting.iter().flatten().any(has_waited) {
            return;
        }
        let from =
            Person { origin, user: String::new(), place: Place::default(), facts: PersonFacts::default() };
        let request = to_json(&Request::new(from, Task::Curate(Curation::Digest { first, end })));
        let platform = origin.name().into();
        let entry = InboxEntry { conversation: id.clone(), id, platform, request, ..InboxEntry::default() };
        self.enqueue(entry, async {}).await;
    }
}

impl Job<'_> {
    pub async fn curate(&self, delivery: &Delivery<'_>, task: &Curation) -> Result<(), Failure> {
        match task {
            Curation::ListProposals => self.list_proposals(delivery).await,
            Curation::Settle { proposal, ruling } => self.settle(delivery, proposal, ruling).await,
            Curation::Forget(id) => {
                let asker = self.asker(Rank::Matters).await;
                let removed = until_stored(|| self.chat.service.forget(&asker, id)).await;
                let card = removed.map(|()| Card::text(say!("feedback-forgotten", id = id)));
                self.confirm(delivery, card.map_err(|why| why.to_string())).await
            }
            Curation::Digest { first, end } => self.send_digests(delivery, *first, *end).await,
        }
    }

    /// If `answer` made a proposal, sends it to the curators. If none can be reached, it is shown here.
    pub async fn tell_curators(&self, delivery: &Delivery<'_>, answer: &Answer) -> Result<(), Failure> {
        let Some(Teaching { stage: TeachingStage::Proposed(id), .. }) = &answer.teaching else {
            return Ok(());
        };
        let Some(pending) = until_stored(|| self.chat.service.proposal(id)).await else { return Ok(()) };
        let (card, mut is_told) = (self.proposal_card(&pending).await, false);
        for curator in self.curators().await {
            let Some(asker) = self.curator(&curator).await else { continue };
            if self.chat.service.requires_curator(&asker).is_ok() {
                is_told |= send_aside(delivery, &curator, vec![card.clone()]).await?.is_ok();
            }
        }
        if is_told {
            return Ok(());
        }
        let mut card = Card::text(say!("feedback-nobody-told", id = id));
        // Nobody should approve what they cannot read.
        if answer.private_to.is_none() && !self.request.from.place.private {
            card.buttons = self.settling_buttons(id);
        }
        delivery.show("no-curator", card).await
    }

    async fn settle(&self, delivery: &Delivery<'_>, id: &str, ruling: &Ruling) -> Result<(), Failure> {
        let asker = self.asker(Rank::Matters).await;
        let settled = match until_stored(|| self.chat.service.settle(&asker, id, ruling)).await {
            Ok(settled) => settled,
            Err(why) => return self.confirm(delivery, Err(why.to_string())).await,
        };
        let (name, place) = (self.platform.name_of(self.user()).await, &self.request.from.place);
        let outcome = match &settled.kept {
            Some(_) => say!("feedback-approved-by", name = name, id = id),
            None => say!("feedback-rejected-by", name = name, id = id),
        };
        // The lesson may have been proposed in private, or name what this channel may not see.
        delivery.show(REPLY, Card::text(if place.private { &settled.text } else { &outcome })).await?;
        if let (Some(message), Ruling::Approve | Ruling::Reject) = (&place.message, ruling)
            && self.request.clicked_at.is_some()
        {
            let page = first_page(self.platform, &Card::text(&outcome));
            if let Err(failure) = with_brief_retries(|| self.platform.edit(place, message, &page)).await {
                tracing::debug!("a settled proposal keeps its buttons: {failure}");
            }
        }
        let proposal = &settled.proposal;
        if proposal.origin == self.platform.origin() && proposal.by != self.user() {
            let lesson = settled.kept.as_ref().unwrap_or(&proposal.entry).wording();
            let card = Card::text(format!("{outcome}\n“{lesson}”"));
            send_aside(delivery, &proposal.by, vec![card]).await?.ok();
        }
        Ok(())
    }

    async fn list_proposals(&self, delivery: &Delivery<'_>) -> Result<(), Failure> {
        let asker = self.asker(Rank::Matters).await;
        let cards = match until_stored(|| self.chat.service.proposals(&asker)).await {
            Ok(waiting) if waiting.is_empty() => {
                return delivery.show(REPLY, Card::text(say!("feedback-none-waiting"))).await;
            }
            Ok(waiting) => self.proposal_cards(&waiting).await,
            Err(why) => return self.confirm(delivery, Err(why.to_string())).await,
        };
        if self.request.from.place.private {
            return delivery.show_all(cards).await;
        }
        self.send_privately(delivery, self.user(), cards).await
    }

    async fn send_digests(
        &self,
        delivery: &Delivery<'_>,
        first: NaiveDate,
        end: NaiveDate,
    ) -> Result<(), Failure> {
        for curator in self.curators().await {
            let Some(asker) = self.curator(&curator).await else { continue };
            let review = until_stored(|| self.chat.service.review(&asker, first..end)).await;
            let waiting = until_stored(|| self.chat.service.proposals(&asker)).await;
            let (Ok(review), Ok(waiting)) = (review, waiting) else { continue };
            let mut digest = Card::default();
            digest.heading =
                Some(say!("feedback-digest", days = crate::locale::days(first, end - TimeDelta::days(1))));
            digest.paragraphs = review.paragraphs();
            let digest = Some(digest).filter(|it| !it.paragraphs.is_empty());
            let cards = digest.into_iter().chain(self.proposal_cards(&waiting).await).collect();
            send_aside(delivery, &curator, cards).await?.ok();
        }
        Ok(())
    }

    async fn curators(&self) -> Vec<String> {
        let people =
            join_all(self.chat.service.curators().iter().map(|id| self.platform.people_in(id))).await;
        people.into_iter().flatten().unique().take(MAX_CURATORS_TOLD).collect()
    }

    /// A curator, as they are in their direct messages. `None` for an id that is no person on this platform.
    async fn curator(&self, user: &str) -> Option<Asker> {
        let place = with_brief_retries(|| self.platform.open_direct(user)).await;
        let place =
            place.inspect_err(|why| tracing::warn!("the curator {user} cannot be messaged: {why}")).ok()?;
        let person = Person {
            origin: self.platform.origin(),
            user: user.into(),
            place,
            facts: PersonFacts::default(),
        };
        Some(self.chat.describe(&person, Rank::Matters).await)
    }

    async fn proposal_cards(&self, waiting: &[Pending]) -> Vec<Card> {
        let mut cards =
            join_all(waiting.iter().take(MAX_PROPOSALS_SHOWN).map(|it| self.proposal_card(it))).await;
        if waiting.len() > MAX_PROPOSALS_SHOWN {
            cards.push(Card::text(say!("feedback-more", count = waiting.len() - MAX_PROPOSALS_SHOWN)));
        }
        cards
    }

    async fn proposal_card(&self, Pending { proposal, database, wording, remarks }: &Pending) -> Card {
        let name = match proposal.origin == self.platform.origin() {
            true => self.platform.name_of(&proposal.by).await,
            false => format!("{} ({})", proposal.by, proposal.origin.name()),
        };
        let mut card = Card::text(say!("feedback-proposes", name = name, lesson = wording));
        card.paragraphs.extend(remarks.iter().cloned());
        card.footer.push(say!("feedback-how-to-edit", id = proposal.id, database = database));
        card.buttons = self.settling_buttons(&proposal.id);
        card
    }

    fn settling_buttons(&self, proposal: &str) -> Vec<Button> {
        let button =
            |(label, approve)| Button::new(label, Act::Settle(proposal.into(), approve), &self.entry.id);
        [(say!("feedback-approve"), true), (say!("feedback-reject"), false)].map(button).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_told_from_a_question() {
        let settle = |ruling| Some(Curation::Settle { proposal: "0a1b2c3d".into(), ruling });
        assert_eq!(Curation::read("Approve 0A1B2C3D."), settle(Ruling::Approve));
        assert_eq!(
            Curation::read("edit 0a1b2c3d: Leave out Lima"),
            settle(Ruling::Edit("Leave out Lima".into()))
        );
        assert_eq!(Curation::read("forget no_lima_0a1b2c"), Some(Curation::Forget("no_lima_0a1b2c".into())));
        for text in ["forget that", "approve 0a1b2c3d if finance agrees", "proposals by month", "remove Lima"]
        {
            assert_eq!(Curation::read(text), None, "{text}");
        }
    }
}
