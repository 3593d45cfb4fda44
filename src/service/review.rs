//! The curators' digest: the answers that people disliked, and the suspicions that keep coming up.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::Result;
use chrono::{NaiveDate, NaiveTime};
use itertools::Itertools;
use serde::Serialize;

use super::{Service, Unavailable};
use crate::domain::Asker;
use crate::render::text_table::{one_line, shorten};
use crate::say;
use crate::store::StoredTurn;

/// A suspicion is worth a curator's time once it has been under this many answers.
const RECURRING: usize = 3;
const MAX_LISTED: usize = 5;
const MAX_TURNS_READ: u32 = 500;
const MAX_LINE_LENGTH: usize = 200;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Review {
    /// The questions whose answers got a 👎, with how many. The most disliked come first.
    pub disliked: Vec<(String, usize)>,
    /// How many more 👎 went to answers that this curator may not see.
    pub unseen: usize,
    /// Each suspicion, with the number of answers that it was under.
    pub suspicions: Vec<(String, usize)>,
}

impl Service {
    /// The digest of `days`, with nothing from an answer that this curator may not see.
    pub async fn review(&self, asker: &Asker, days: Range<NaiveDate>) -> Result<Result<Review, Unavailable>> {
        if let Err(why) = self.requires_curator(asker) {
            return Ok(Err(why));
        }
        let (mut ratings, mut titles, mut unseen) = (Vec::new(), Vec::new(), 0);
        for source in self.sources.all() {
            ratings.extend(source.agent.knowledge.ratings().await?);
        }
        ratings.retain(|rating| !rating.good && days.contains(&rating.on));
        for rating in ratings.into_iter().unique_by(|rating| (rating.turn.clone(), rating.by.clone())) {
            // A section's rating has the section's number after the turn's id.
            let turn = match (self.outline(&rating.turn).await?, rating.turn.rsplit_once('-')) {
                (None, Some((report, _))) => self.outline(report).await?,
                (turn, _) => turn,
            };
            match turn {
                Some(turn) if self.may_review(asker, &turn).await => titles.push(rating.question),
                _ => unseen += 1,
            }
        }
        let disliked = most_first(titles.into_iter().counts());
        Ok(Ok(Review { disliked, unseen, suspicions: self.recurring_suspicions(asker, days).await? }))
    }

    async fn recurring_suspicions(
        &self,
        asker: &Asker,
        days: Range<NaiveDate>,
    ) -> Result<Vec<(String, usize)>> {
        let start = |day: NaiveDate| day.and_time(NaiveTime::MIN).and_utc().timestamp();
        let mut seen: HashMap<String, (Option<String>, usize)> = HashMap::new();
        for id in self.store.turns_with_suspicions(start(days.start)..start(days.end), MAX_TURNS_READ).await?
        {
            let Some(turn) = self.outline(&id).await? else { continue };
            let findings = turn.answer.results.iter().flat_map(|result| &result.findings);
            for finding in findings.filter(|finding| finding.is_suspected()) {
                // The same suspicion comes with other counts under each answer.
                let (shown, count) =
                    seen.entry(finding.message.replace(|it: char| !it.is_alphabetic(), "")).or_default();
                *count += 1;
                if shown.is_none() && self.may_review(asker, &turn).await {
                    *shown = Some(finding.message.clone());
                }
            }
        }
        let recurring = seen.into_values().filter(|(_, count)| *count >= RECURRING);
        Ok(most_first(recurring.filter_map(|(shown, count)| Some((shown?, count)))))
    }

    /// The operator can read the whole state anyway.
    async fn may_review(&self, asker: &Asker, turn: &StoredTurn) -> bool {
        let Some(source) = self.source_of(turn) else { return false };
        asker.is_operator() || self.may_see(&source, asker, turn).await.unwrap_or(false)
    }
}

fn most_first(counted: impl IntoIterator<Item = (String, usize)>) -> Vec<(String, usize)> {
    counted
        .into_iter()
        .sorted_by(|one, other| other.1.cmp(&one.1).then_with(|| one.0.cmp(&other.0)))
        .collect()
}

impl Review {
    /// The digest as short paragraphs. There are none if there is nothing to tell.
    pub fn paragraphs(&self) -> Vec<String> {
        let listed = |heading: String, items: &[(String, usize)]| {
            let line = |(text, count): &(String, usize)| {
                format!("• {} ({count}×)", shorten(&one_line(text), MAX_LINE_LENGTH))
            };
            let more =
                (items.len() > MAX_LISTED).then(|| say!("feedback-more", count = items.len() - MAX_LISTED));
            let lines = items.iter().take(MAX_LISTED).map(line).chain(more);
            (!items.is_empty()).then(|| [heading].into_iter().chain(lines).join("\n"))
        };
        let paragraphs = [
            listed(say!("feedback-disliked"), &self.disliked),
            (self.unseen > 0).then(|| say!("feedback-unseen", count = self.unseen)),
            listed(say!("feedback-suspicions"), &self.suspicions),
        ];
        paragraphs.into_iter().flatten().collect()
    }
}
