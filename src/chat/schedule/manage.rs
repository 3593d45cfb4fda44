//! Setting up, listing, pausing and removing schedules.

use chrono::{DateTime, TimeDelta};
use itertools::Itertools;

use super::alert::{self, Standing};
use super::destination::{self, Obstacle};
use super::{Command, Definition, phrase};
use crate::chat::Rank;
use crate::chat::job::Job;
use crate::chat::request::to_json;
use crate::chat::retry::until_stored;
use crate::chat::{Card, Place};
use crate::domain::{Answer, Repeat, ScheduledQuery, Status};
use crate::say;
use crate::store::schedules::StoredSchedule;

const MAX_LISTED: usize = 50;

impl Job<'_> {
    /// Stores the schedule that an answer asks for, if any, and adds the outcome to the answer's text.
    pub(in crate::chat) async fn keep_schedule(&self, answer: &mut Answer) {
        let Some(repeat) = &answer.repeat else { return };
        let outcome = self.try_to_keep(answer, repeat).await;
        let outcome = outcome.unwrap_or_else(|why| say!("schedule-not-kept", why = why));
        let shows_rows = !answer.results.is_empty() && repeat.routine.threshold.is_none();
        answer.text = if shows_rows { format!("{outcome}\n\n{}", answer.text) } else { outcome };
    }

    async fn try_to_keep(&self, answer: &Answer, repeat: &Repeat) -> Result<String, String> {
        let (settings, now) = (&self.chat.settings, self.chat.service.clock().now());
        if answer.private_to.is_some() {
            return Err(say!("schedule-private-answer"));
        }
        let (from, (named, when)) = (&self.request.from, destination::split(&repeat.when));
        let told = self.chat.service.zone_told(from.origin, &from.user, answer.database.as_deref()).await;
        let zone = told.or(self.platform.details(from).await.zone).unwrap_or(now.timezone());
        let cadence = phrase::read(&when, zone)
            .ok_or_else(|| {
                format!("{} {}", say!("schedule-unknown-time", when = when), say!("schedule-examples"))
            })?
            .starting(now.to_utc());
        if cadence.shortest_gap() < TimeDelta::minutes(settings.schedule_least_minutes.into()) {
            return Err(say!("schedule-too-often", minutes = settings.schedule_least_minutes));
        }
        let reading = repeat
            .routine
            .threshold
            .as_ref()
            .map(|threshold| alert::read(answer, threshold, now.date_naive()));
        let reading = reading.transpose()?;
        let cadence = if reading.is_some() { cadence.watching(now.timezone()) } else { cadence };
        let place = &self.request.from.place;
        let thread = place.thread.clone().filter(|_| !place.starts_thread());
        let to = self.destination(named, &repeat.routine.queries).await?;
        let may_be_private = to.is_none() && thread.is_some();
        let definition = Definition {
            has_open_thread: may_be_private && self.platform.is_open_thread(from).await,
            to,
            origin: self.request.from.origin,
            place: Place { thread, message: None, callback: None, ..place.clone() },
            routine: ScheduledQuery { database: answer.database.clone(), ..repeat.routine.clone() },
            cadence,
            rewinds: 0,
        };
        if definition.to.is_some() {
            // A run that nobody is shown tells whether those at the other end may see one.
            match self.replay(&format!("{}-trial", self.entry.id), &definition).await {
                Ok(trial) if trial.status == Status::Failed => {
                    return Err(say!("schedule-trial-failed"));
                }
                Ok(_) => {}
                Err(Obstacle::Lasting(why) | Obstacle::Passing(why)) => return Err(why),
            }
        } else if let Err(Obstacle::Lasting(why)) = self.check_channel(&definition).await {
            return Err(why);
        }
        let new = StoredSchedule {
            id: self.entry.id.clone(),
            platform: self.entry.platform.clone(),
            owner: self.request.from.user.clone(),
            channel: definition.place_of_runs().channel,
            definition: to_json(&definition),
            standing: to_json(&Standing {
                met: reading.as_ref().is_some_and(|reading| reading.met),
                has_stopped: reading.as_ref().is_some_and(|reading| reading.has_stopped),
                verdict: reading.as_ref().and_then(|reading| reading.verdict),
                failing: false,
            }),
            next_at: definition.cadence.next_after(now.to_utc()).map(|next| next.timestamp()),
            ..StoredSchedule::default()
        };
        let add = || self.chat.store().add_schedule(&new, settings.schedules_per_person, settings.schedules);
        let kept = until_stored(add).await.ok_or_else(|| {
            say!("schedule-too-many", own = settings.schedules_per_person, all = settings.schedules)
        })?;
        let (line, number) = (line(&kept, &definition), kept.number);
        let promise = reading.map_or_else(String::new, |reading| {
            format!(" {}", say!("alert-promise", reading = reading.sentence))
        });
        Ok(format!("{line}{promise}\n{}", say!("schedule-how-to-end", number = number.to_string())))
    }

    pub(in crate::chat) async fn manage_schedules(&self, command: Command) -> Card {
        let (service, store, asker) =
            (&self.chat.service, self.chat.store(), self.asker(Rank::Matters).await);
        if let Err(why) = service.admits(&asker) {
            return Card::text(why.to_string());
        }
        let is_admin = service.is_admin(&asker);
        let (Command::Pause(number) | Command::Resume(number) | Command::Remove(number)) = command else {
            return Card::text(self.list(is_admin).await);
        };
        let stored = until_stored(|| store.schedule_numbered(number)).await;
        let number = number.to_string();
        let stored = stored.filter(|stored| stored.platform == self.entry.platform);
        let found = stored.and_then(|stored| Some((Definition::of(&stored)?, stored)));
        let may_change = |(definition, stored): &(Definition, StoredSchedule)| {
            let is_declined =
                definition.recipient() == Some(&asker.user) && !matches!(command, Command::Resume(_));
            stored.owner == asker.user || is_declined || is_admin && self.is_same_space(definition)
        };
        let Some((definition, stored)) = found.filter(may_change) else {
            return Card::text(say!("schedule-not-yours", number = number));
        };
        // The title is left out, as this channel may not be the one that the schedule posts to.
        Card::text(match command {
            Command::Remove(_) => {
                until_stored(|| store.remove_schedule(&stored.id)).await;
                say!("schedule-removed", number = number)
            }
            Command::Pause(_) => {
                until_stored(|| store.set_next_run(&stored.id, None)).await;
                say!("schedule-paused", number = number)
            }
            _ => {
                let next = definition.cadence.next_after(service.clock().now().to_utc());
                let next_at = stored.next_at.or(next.map(|next| next.timestamp()));
                until_stored(|| store.set_next_run(&stored.id, next_at)).await;
                say!("schedule-running", number = number, next = next_run(next_at, &definition))
            }
        })
    }

    /// A channel is shown only what is sent to it or was set up in it, as a title can give something away.
    async fn list(&self, is_admin: bool) -> String {
        let place = &self.request.from.place;
        let find = async |owner: &str, channel: &str| {
            until_stored(|| self.chat.store().schedules(&self.entry.platform, owner, channel)).await
        };
        let stored = match place.private && is_admin {
            true => find("", "").await,
            false => [find("", &place.channel).await, find(self.user(), "").await].concat(),
        };
        let lines =
            stored.iter().sorted_by_key(|it| it.number).unique_by(|it| it.number).filter_map(|stored| {
                let definition =
                    Definition::of(stored).filter(|definition| self.is_same_space(definition))?;
                let is_here =
                    place.private || [&stored.channel, &definition.place.channel].contains(&&place.channel);
                is_here.then(|| format!("• {}", line(stored, &definition)))
            });
        let mut lines = lines.collect_vec();
        if lines.is_empty() {
            return say!("schedule-none");
        }
        if let more @ 1.. = lines.len().saturating_sub(MAX_LISTED) {
            lines.truncate(MAX_LISTED);
            lines.push(say!("schedule-more", count = more));
        }
        format!("{}\n{}", lines.join("\n"), say!("schedule-how-to-change"))
    }

    /// Whether the schedule is in the asker's workspace or guild. A Discord direct message is in none.
    fn is_same_space(&self, definition: &Definition) -> bool {
        let space = &self.request.from.place.space;
        space.is_none() || definition.place.space.is_none() || *space == definition.place.space
    }
}

fn line(stored: &StoredSchedule, definition: &Definition) -> String {
    let (label, when) = (definition.label(stored.number), definition.cadence.describe());
    let line = match (&definition.to, definition.routine.threshold.is_some()) {
        (None, false) => say!("schedule-sent", label = label, when = when),
        (None, true) => say!("schedule-checked", label = label, when = when),
        (Some(to), false) => say!("schedule-sent-to", label = label, when = when, to = to.name),
        (Some(to), true) => say!("schedule-checked-for", label = label, when = when, to = to.name),
    };
    format!("{line} {}", next_run(stored.next_at, definition))
}

fn next_run(next_at: Option<i64>, definition: &Definition) -> String {
    match next_at.and_then(|next| DateTime::from_timestamp(next, 0)) {
        Some(next) => say!("schedule-next-run", moment = definition.cadence.moment(next)),
        None => say!("schedule-is-paused"),
    }
}
