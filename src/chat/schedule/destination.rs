//! The channel or person that a schedule is sent to, and whether it may be.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Definition;
use super::command::is_time;
use crate::chat::job::Job;
use crate::chat::request::Task;
use crate::chat::retry::with_brief_retries;
use crate::chat::{Channel, Failure, Person, PersonFacts, Place, Rank};
use crate::domain::{Answer, Ask, Progress, Query, Question, ScheduledQuery, Standing, Status};
use crate::say;

const ME: &str = "me";

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    let named = r"(?:to|in|into|with) +(?:the +)?(<[#@]!?\d+>|[#@][\w.-]*\w)(?: +channel\b)?";
    Regex::new(&format!(r"(?i)(?:^| )(?:{named}|to (me)\b)")).expect("the pattern is valid")
});

static ENDS_IN_THIS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(this|that|it)( report| answer| chart)?$").expect("the pattern is valid")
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

/// Whether a phrase begins with "to #sales".
pub(super) fn opens(phrase: &str) -> bool {
    ADDRESS.find(phrase).is_some_and(|found| found.start() == 0)
}

/// Whether an address between these two texts can be no filter: it follows "this", or ends a time.
fn is_plainly_an_address(before: &str, after: &str) -> bool {
    let ends_in_a_time = || before.match_indices(' ').any(|(at, _)| is_time(&before[at..]));
    ENDS_IN_THIS.is_match(before) || !after.contains(char::is_alphanumeric) && ends_in_a_time()
}

/// Whether the query's title has a mention as it was written, or a literal has its name or id.
fn is_about(query: &Query, written: &str, id: &str) -> bool {
    let (sql, name) = (query.sql.to_lowercase(), bare(written).to_lowercase());
    let mut literals = sql.split('\'').skip(1).step_by(2);
    query.title.contains(written) || literals.any(|it| it.contains(&name) || it == id.to_lowercase())
}

fn bare(written: &str) -> &str {
    written.trim_matches(['<', '>', '#', '@', '!'])
}

impl Job<'_> {
    /// The address in `said`, for when none came with the time. A model that drops "to #exec" must not have the
    /// runs posted here, nor may "tickets in #support" send them there. The error asks which was meant.
    fn dropped_address<'a>(&self, said: &'a str, queries: &[Query]) -> Result<Option<&'a str>, String> {
        let mut is_in_doubt = false;
        for found in ADDRESS.captures_iter(said) {
            let (Some(whole), Some(name)) = (found.get(0), found.get(1)) else { continue };
            let (name, id) = (name.as_str(), self.request.mentions.get(name.as_str()));
            if id.is_none() && !name.starts_with('<') {
                continue;
            } else if is_plainly_an_address(&said[..whole.start()], &said[whole.end()..]) {
                return Ok(Some(name));
            }
            let id = id.map_or(bare(name), String::as_str);
            is_in_doubt |= !queries.iter().any(|query| is_about(query, name, id));
        }
        if is_in_doubt { Err(say!("schedule-filter-or-destination")) } else { Ok(None) }
    }

    /// Finds where the request says to send a schedule. `None` means where it was asked.
    pub(super) async fn destination(
        &self,
        named: Option<&str>,
        queries: &[Query],
    ) -> Result<Option<Destination>, String> {
        let (from, mentions) = (&self.request.from, &self.request.mentions);
        let said = match &self.request.task {
            Task::Turn { ask, .. } => ask.text(),
            _ => String::new(),
        };
        let named = if named.is_some() { named } else { self.dropped_address(&said, queries)? };
        let Some(written) = named else { return Ok(None) };
        let bare = bare(written);
        // The model may not take a destination from anything but the asker's own words.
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

    /// Checks that the owner may post in the channel that the runs go to, be it named or not.
    pub(super) async fn check_channel(&self, definition: &Definition) -> Result<(), Obstacle> {
        let place = definition.place_of_runs();
        // Runs stay in a thread for an owner who may post only there.
        if place.private || place.thread.is_some() {
            return Ok(());
        }
        let (origin, user) = (definition.origin, self.user().to_owned());
        let owner = Person { origin, user, place, facts: PersonFacts::default() };
        let found = with_brief_retries(|| self.platform.channel_for(&owner, &owner.place.channel)).await;
        match (found, &definition.to) {
            (Ok(_), _) => Ok(()),
            (Err(Failure::Forbidden(why)), Some(to)) => {
                Err(Obstacle::Lasting(say!("schedule-cannot-send-to", to = to.name, why = why)))
            }
            (Err(Failure::Forbidden(why)), None) => {
                Err(Obstacle::Lasting(say!("schedule-cannot-send", why = why)))
            }
            (Err(failure), _) => {
                tracing::warn!("the channel of a schedule could not be checked: {failure}");
                let owner = self.platform.name_of(self.user()).await;
                Err(Obstacle::Passing(say!("schedule-unchecked", to = owner)))
            }
        }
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
        self.check_channel(definition).await?;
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
