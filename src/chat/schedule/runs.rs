//! Queues the runs that are due, and carries one out.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta, Utc};

use super::Definition;
use super::alert::{self, Standing};
use super::destination::Obstacle;
use crate::chat::delivery::{Delivery, REPLY};
use crate::chat::job::Job;
use crate::chat::request::{Request, Task, to_json};
use crate::chat::retry::until_stored;
use crate::chat::{Card, Chat, Failure, Person, PersonFacts, fingerprint};
use crate::domain::{Answer, Origin};
use crate::say;
use crate::store::inbox::InboxEntry;
use crate::store::schedules::StoredSchedule;

const RUN_PREFIX: &str = "run-";
const LATE: TimeDelta = TimeDelta::minutes(10);
const MAX_WAIT_FOR_NEXT: TimeDelta = TimeDelta::hours(12);

impl Definition {
    /// Whether a run that was missed is not worth making up for, as the next one is about to say the same.
    /// An alert is always checked, as it posts only what has changed.
    fn is_overtaken(&self, due: i64, now: DateTime<Utc>) -> bool {
        let next = self.cadence.next_after(now);
        let Some((next, later)) = next.and_then(|next| Some((next, self.cadence.next_after(next)?))) else {
            return false;
        };
        let is_missed = now.timestamp() - due > LATE.num_seconds();
        is_missed
            && self.routine.threshold.is_none()
            && next - now <= ((later - next) / 4).min(MAX_WAIT_FOR_NEXT)
    }
}

impl Chat {
    /// Queues the due runs. They take at most half of the slots, so that a busy Monday morning holds up
    /// nobody's question. Returns whether more may be waiting for a slot.
    pub async fn queue_due_runs(self: &Arc<Self>, origin: Origin) -> bool {
        let (store, now) = (self.store(), self.service.clock().now().to_utc());
        let room = self.settings.turns_at_once.div_ceil(2).saturating_sub(self.running_with(RUN_PREFIX));
        let batch = until_stored(|| store.due_schedules(origin.name(), now.timestamp(), room)).await;
        let is_full = batch.len() == room;
        for stored in batch {
            let definition = Definition::of(&stored);
            if let (Some(definition), Some(due)) = (&definition, stored.next_at)
                && !definition.is_overtaken(due, now)
            {
                let time = format!("{due}{}", "'".repeat(definition.rewinds as usize));
                let id = format!("{RUN_PREFIX}{}", fingerprint(&[&stored.id, &time]));
                let task = Task::Scheduled { schedule: stored.id.clone(), due };
                let (user, place) = (stored.owner.clone(), definition.place_of_runs());
                let request =
                    Request::new(Person { origin, user, place, facts: PersonFacts::default() }, task);
                let entry = InboxEntry {
                    conversation: id.clone(),
                    id,
                    platform: stored.platform.clone(),
                    asker: stored.owner.clone(),
                    request: to_json(&request),
                    ..InboxEntry::default()
                };
                self.enqueue(entry, async {}).await;
            }
            // The next run is counted from now, so that downtime is made up for with one run.
            let next = definition.and_then(|definition| definition.cadence.next_after(now));
            until_stored(|| store.advance_schedule(&stored, next.map(|next| next.timestamp()))).await;
        }
        is_full
    }

    /// Brings back the schedules that a clock which was ahead has left in the future.
    pub async fn rewind_schedules(&self, origin: Origin) {
        let (store, now) = (self.store(), self.service.clock().now().to_utc());
        for stored in until_stored(|| store.schedules(origin.name(), "", "")).await {
            let Some(mut definition) = Definition::of(&stored) else { continue };
            let next_after = |time| Some(definition.cadence.next_after(time)?.timestamp());
            // Another replica's clock may be a little ahead of this one.
            if stored.next_at <= next_after(now + LATE) {
                continue;
            }
            // Counted from the last turn, so that a run that fell due since then is made up for.
            let active = until_stored(|| store.last_active_before(now.timestamp())).await;
            let active = active.and_then(|time| DateTime::from_timestamp(time, 0));
            let Some(next) = next_after(active.unwrap_or(now)) else { continue };
            tracing::warn!("schedule {} was set by a clock that was ahead, and is put back", stored.number);
            definition.rewinds += 1;
            let definition = to_json(&definition);
            until_stored(|| store.rewind_schedule(&stored, next, &definition)).await;
        }
    }
}

impl Job<'_> {
    pub(in crate::chat) async fn run_schedule(
        &self,
        delivery: &Delivery<'_>,
        id: &str,
        due: i64,
    ) -> Result<(), Failure> {
        let stored = until_stored(|| self.chat.store().schedule(id)).await;
        let Some((definition, stored)) = stored.and_then(|stored| Some((Definition::of(&stored)?, stored)))
        else {
            return Ok(());
        };
        definition.routine.queries.first().map(|query| query.language).unwrap_or_default().adopt();
        let replayed = self.replay(&self.entry.id, &definition).await;
        let run = Run { job: self, delivery, stored, definition, due };
        let outcome = run.report(replayed).await;
        if let Err(failure @ (Failure::Gone | Failure::Forbidden(_))) = &outcome {
            tracing::warn!("schedule {} is paused, as it cannot be posted", run.stored.number);
            run.pause().await;
            if let Some(to) = &run.definition.to {
                let notice = run.pause_notice(&say!(
                    "schedule-cannot-send-to",
                    to = to.name,
                    why = failure.to_string()
                ));
                return delivery.aside(self.user()).await?.show_all(vec![Card::text(notice)]).await;
            }
        }
        outcome
    }
}

struct Run<'a> {
    job: &'a Job<'a>,
    delivery: &'a Delivery<'a>,
    stored: StoredSchedule,
    definition: Definition,
    due: i64,
}

impl Run<'_> {
    /// Posts the outcome, then saves an alert's state. After a crash, the journal stops a second post.
    async fn report(&self, replayed: Result<Answer, Obstacle>) -> Result<(), Failure> {
        let (definition, label) = (&self.definition, self.definition.label(self.stored.number));
        let mut answer = match replayed {
            Ok(answer) => answer,
            Err(Obstacle::Lasting(why)) => {
                self.tell_owner(self.pause_notice(&why)).await?;
                self.pause().await;
                return Ok(());
            }
            Err(Obstacle::Passing(why)) if definition.routine.threshold.is_some() => Answer::failed(why),
            Err(Obstacle::Passing(why)) => {
                let warning = say!("schedule-not-sent", label = label, why = why);
                return self.tell_owner(warning).await;
            }
        };
        let mut note = vec![format!("{label}, {}.", definition.cadence.describe())];
        if definition.to.is_some() {
            let owner = self.job.platform.name_of(self.job.user()).await;
            note.push(say!("schedule-set-up-by", name = owner));
        }
        if definition.recipient().is_some() {
            note.push(say!("schedule-how-to-end", number = self.stored.number.to_string()));
        }
        answer.notes.insert(0, note.join(" "));
        let Some(threshold) = &definition.routine.threshold else { return self.post(answer).await };

        let before: Standing = serde_json::from_str(&self.stored.standing).unwrap_or_default();
        let after = match alert::read(&answer, threshold, self.job.chat.service.clock().today()) {
            Ok(reading) => {
                let (after, news) = before.after(&reading);
                if let Some(text) = news {
                    self.post(Answer { text, ..answer }).await?;
                }
                after
            }
            Err(why) => {
                if !before.failing {
                    // The reason may quote rows, which were cleared only for where the runs go.
                    let is_cleared = definition.to.is_none() || answer.database.is_none();
                    let why = if is_cleared { why } else { say!("schedule-query-failed") };
                    let warning = say!("alert-unchecked", label = label, why = why);
                    self.tell_owner(warning).await?;
                }
                Standing { failing: true, ..before }
            }
        };
        if after != before {
            let after = to_json(&after);
            until_stored(|| self.job.chat.store().set_standing(&self.stored.id, &after)).await;
        }
        Ok(())
    }

    async fn post(&self, mut answer: Answer) -> Result<(), Failure> {
        let due = DateTime::from_timestamp(self.due, 0).unwrap_or_default();
        if self.job.chat.service.clock().now().to_utc() - due > LATE {
            let due = self.definition.cadence.moment(due);
            answer.text = format!("{}\n{}", say!("schedule-late", due = due), answer.text);
        }
        // A report puts its sections in a thread under its summary. A single answer is posted directly.
        match answer.kind.title() {
            Some(title) => {
                let mut heading = Card::text(&answer.text);
                heading.heading = Some(say!("schedule-report-heading", title = title));
                self.delivery.head_with(&heading).await?;
            }
            None => self.delivery.settle_at(self.definition.place_of_runs()),
        }
        if self.definition.recipient().is_none() {
            return self.job.deliver(self.delivery, &answer).await;
        }
        // The turn is the owner's, so its buttons would not work for the person who gets it.
        let mut cards = Card::all_of(&answer, self.delivery.id(), self.job.chat.settings.show_sql);
        cards.iter_mut().for_each(|card| card.buttons.clear());
        self.delivery.show_all(cards).await
    }

    fn pause_notice(&self, why: &str) -> String {
        let (label, number) = (self.definition.label(self.stored.number), self.stored.number);
        say!("schedule-had-to-pause", label = label, why = why, number = number.to_string())
    }

    /// Posts in the thread where the schedule was set up, which its owner follows.
    async fn tell_owner(&self, text: String) -> Result<(), Failure> {
        self.delivery.settle_at(self.definition.place.clone());
        self.delivery.show(REPLY, Card::text(text)).await
    }

    async fn pause(&self) {
        until_stored(|| self.job.chat.store().set_next_run(&self.stored.id, None)).await;
    }
}
