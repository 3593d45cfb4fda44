//! The channel or person that a schedule is sent to, and whether it may be.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Definition;
use crate::chat::job::Job;
use crate::chat::request::Task;
use crate::chat::retry::with_brief_retries;
use crate::chat::{Channel, Failure, Person, PersonFacts, Place, Rank};
use crate::domain::{Answer, Ask, Progress, Question, ScheduledQuery, Standing, Status};
use crate::say;

pub(super) const ME: &str = "me";

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let named = r"(?:to|in|into|with) +(?:the +)?(<[#@]!?\d+>|[#@][\w.-]*\w)(?: +channel\b)?";
    Regex::new(&format!(r"(?i)(?:^| )(?:{named}|to (me)\b)")).expect("the pattern is valid")
});

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Destination {
    pub place: Place,
    /// `#channel`, or a person's name.
    pub name: String,
    /// The person whose direct messages these are, unless that is the owner.
    pub person: Option<String>,
}

/// Why a run is not sent.
pub(super) enum Obstacle {
    /// It will stand until someone changes a right.
    Lasting(String),
    /// The next run may go through.
    Passing(String),
}

/// Takes "to #sales" out of a phrase. Returns the name as it was written, and the rest.
pub(super) fn split(phrase: &str) -> (Option<&str>, String) {
    let name = ADDRESS.captures(phrase).map(|found| found.get(1).map_or(ME, |name| name.as_str()));
    (name, ADDRESS.replace(phrase, "").trim().to_owned())
}

impl Job<'_> {
    /// Finds where the request says to send a schedule. `None` means where it was asked.
    pub(super) async fn destination(&self, named: Option<&str>) -> Result<Option<Destination>, String> {
        let (from, mentions) = (&self.request.from, &self.request.mentions);
        let said = match &self.request.task {
            Task::Turn { ask, .. } => ask.text(),
            _ => String::new(),
        };
        // A model that drops "to #exec" must not have the runs posted here instead.
        let in_text = split(&said).0.filter(|name| name.starts_with('<') || mentions.contains_key(*name));
        let Some(written) = named.or(in_text.filter(|name| name.contains('#'))) else { return Ok(None) };
        let bare = written.trim_matches(['<', '>', '#', '@', '!']);
        // Nor may it take a destination from anything but the asker's own words.
        if written != ME && !said.to_lowercase().contains(&bare.to_lowercase()) {
            return Err(say!("schedule-name-destination"));
        }
        let id = mentions.get(written).map_or(bare, String::as_str);
        let failed = |failure: Failure| say!("schedule-cannot-send", why = failure.to_string());
        let to = if written.contains('#') {
            let found = with_brief_retries(|| self.platform.channel_for(from, id)).await;
            let Channel { place, name } = found.map_err(failed)?;
            Destination { place, name: format!("#{name}"), person: None }
        } else {
            let user = if written == ME { &from.user } else { id };
            if written != ME && user.contains(char::is_lowercase) {
                return Err(say!("schedule-unknown-person", name = written));
            }
            let place = with_brief_retries(|| self.platform.open_direct(user)).await.map_err(failed)?;
            let person = (user != from.user).then(|| user.to_owned());
            Destination { place, name: self.platform.name_of(user).await, person }
        };
        Ok(Some(to))
    }

    /// Runs a schedule's queries as its owner, in a turn with this id, if the outcome may go where it is sent.
    pub(super) async fn replay(&self, id: &str, definition: &Definition) -> Result<Answer, Obstacle> {
        let at = |user: &str, place: Place| Person {
            origin: definition.origin,
            user: user.to_owned(),
            place,
            facts: PersonFacts::default(),
        };
        let to = definition.to.as_ref();
        // The owner's rights can come from a channel, so those of a direct message are not used.
        let is_direct = to.is_some_and(|to| to.place.private);
        let owner =
            at(self.user(), if is_direct { definition.place.clone() } else { definition.place_of_runs() });
        if let Some(to) = to.filter(|_| !is_direct) {
            match with_brief_retries(|| self.platform.channel_for(&owner, &to.place.channel)).await {
                Err(Failure::Forbidden(why)) => {
                    return Err(Obstacle::Lasting(say!("schedule-cannot-send-to", to = to.name, why = why)));
                }
                Err(failure) => {
                    tracing::warn!("the channel of a schedule could not be checked: {failure}");
                    return Err(Obstacle::Passing(say!("schedule-unchecked", to = to.name)));
                }
                Ok(_) => {}
            }
        }
        let ScheduledQuery { database, kind, queries, .. } = definition.routine.clone();
        let (readers, asker) = (self.chat.readers(&owner), self.chat.describe(&owner, Rank::Ignored).await);
        let ask = Ask::Replay { database, kind, queries };
        let question = Question { id: id.to_owned(), ..Question::new(id, asker, ask) };
        let answer = self.put(question, readers, &Progress::default()).await;

        let unseen =
            || {
                Obstacle::Lasting(to.map_or_else(
                    || say!("schedule-unseen-here"),
                    |to| say!("schedule-unseen-by", to = to.name),
                ))
            };
        if answer.private_to.is_some() && !is_direct {
            return Err(unseen());
        } else if answer.status == Status::Refused && answer.approval.is_none() {
            return Err(Obstacle::Lasting(answer.text));
        }
        let Some((to, user)) = to.zip(definition.recipient()) else { return Ok(answer) };
        if answer.approval.is_some() {
            return Err(Obstacle::Lasting(say!("schedule-needs-approval")));
        } else if answer.status == Status::Failed {
            return Err(Obstacle::Passing(say!("schedule-query-failed")));
        }
        let reader = self.chat.describe(&at(user, to.place.clone()), Rank::Ignored).await;
        match self.chat.service.may_be_sent(id, &reader).await {
            Ok(true) => Ok(answer),
            Ok(false) if reader.standing != Standing::Unknown => Err(unseen()),
            _ => Err(Obstacle::Passing(say!("schedule-unchecked", to = to.name))),
        }
    }
}
