//! Decides what a message, a command or a click asks for, and stores it. Each call returns once
//! that is durable, so the platform may then acknowledge it.

use std::sync::Arc;

use super::button::{Act, Press};
use super::delivery::first_page;
use super::etiquette::{ask_of, is_follow_up};
use super::request::{Request, Task, place_of, to_json};
use super::retry::{briefly, until_stored};
use super::{Addressee, Card, Chat, Place, schedule};
use crate::domain::{Ask, Origin};
use crate::store::RowsWanted;
use crate::store::inbox::InboxEntry;

/// Refusals are queued too. Beyond this many times a queue's length, a request gets none.
const FLOOD: usize = 4;

/// A person's message.
#[derive(Clone, Debug)]
pub struct Heard {
    pub origin: Origin,
    pub user: String,
    pub place: Place,
    /// Plain, and without the mention of Tally.
    pub text: String,
    pub addressee: Addressee,
    /// The message that this one replies to.
    pub replies_to: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Click {
    pub origin: Origin,
    pub user: String,
    /// Its message is the one that holds the button.
    pub place: Place,
    /// The same when one click is delivered twice.
    pub id: String,
    pub value: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlashCommand {
    Report,
    Schedule,
}

impl Chat {
    pub async fn hear(self: &Arc<Self>, heard: Heard) {
        let Heard { origin, user, mut place, text, addressee, replies_to } = heard;
        let Some(message) = place.message.clone().filter(|_| addressee != Addressee::Others) else { return };
        let in_thread = place.thread.clone().filter(|_| !place.starts_thread());
        let mut earlier = None;
        for key in in_thread.iter().chain(&replies_to).map(|id| place.key(id)) {
            if earlier.is_none() {
                earlier = until_stored(|| self.store().entry_at(&key, &user)).await;
            }
        }
        let about_schedules = schedule::task_of_message(&text);
        let wanted = match (addressee, &earlier) {
            (Addressee::Tally, _) => true,
            (_, Some(_)) if about_schedules.is_some() => true,
            (_, Some(earlier)) => {
                is_follow_up(&text, addressee == Addressee::Answer || earlier.asker == user)
            }
            (_, None) => false,
        };
        if !wanted {
            return;
        }
        if let Some(answered) = earlier.as_ref().and_then(place_of).filter(|_| !place.private) {
            (place.channel, place.thread) = (answered.channel, answered.thread);
        }
        let read_thread = in_thread.is_some() && earlier.is_none();
        let task = about_schedules.unwrap_or_else(|| Task::Turn { ask: ask_of(&text), read_thread });
        let id = place.key(&message);
        let conversation =
            earlier.map_or_else(|| new_conversation(&place, &id), |earlier| earlier.conversation);
        self.submit(id, conversation, Request { origin, user, place, task }, async {}).await;
    }

    /// `acknowledge` runs after it is stored and before any work on it.
    pub async fn command(
        self: &Arc<Self>,
        (origin, user, place): (Origin, String, Place),
        id: &str,
        (command, text): (SlashCommand, &str),
        acknowledge: impl Future<Output = ()>,
    ) {
        let id = place.key(id);
        let mut conversation = new_conversation(&place, &id);
        if let Some(earlier) = until_stored(|| self.store().entry_at(&conversation, &user)).await {
            conversation = earlier.conversation;
        }
        let task = match command {
            SlashCommand::Report => Task::turn(Ask::Report(text.trim().into())),
            SlashCommand::Schedule => schedule::task_of_command(text),
        };
        self.submit(id, conversation, Request { origin, user, place, task }, acknowledge).await;
    }

    /// Whoever clicks is the asker, so their own rights apply.
    pub async fn click(self: &Arc<Self>, click: Click, acknowledge: impl Future<Output = ()>) {
        const TOO_OLD: &str = "That answer is too old for its buttons to work. Please ask again.";
        let Some(press) = Press::read(&click.value) else { return acknowledge.await };
        let entry = until_stored(|| self.store().entry(&press.answer)).await;
        let is_here = |place: &Place| {
            place.channel == click.place.channel || place.thread.as_ref() == Some(&click.place.channel)
        };
        let Some((place, entry)) = entry.as_ref().and_then(place_of).filter(is_here).zip(entry) else {
            return self.decline(click, TOO_OLD, acknowledge).await;
        };
        let mut id = place.key(&click.id);
        let task = match press.act.clone() {
            Act::Stop if entry.asker != click.user => {
                return self.decline(click, "Only the person who asked can stop this.", acknowledge).await;
            }
            Act::Stop => {
                until_stored(|| self.store().stop_entry(&entry.id)).await;
                self.stop_here(&entry.id);
                return acknowledge.await;
            }
            Act::Sql(position) => Task::ShowSql(press.result(position)),
            Act::Csv(position) => Task::SendCsv(press.result(position)),
            Act::Chart(position, kind) => Task::turn(Ask::Rechart { of: press.result(position), kind }),
            Act::Again => Task::turn(Ask::Rerun { answer: press.answer }),
            Act::Schedule(time) => {
                if time.is_some() {
                    // A double click makes one schedule.
                    id = place.key(&super::digest(&[&click.value, &click.user]));
                }
                schedule::offer(&press.answer, time)
            }
            Act::Choose(index) => {
                let now = self.service.clock().now().timestamp();
                let turn = until_stored(|| self.store().turn(&entry.id, RowsWanted::First, now)).await;
                let Some(option) = turn.and_then(|turn| turn.answer.options.into_iter().nth(index)) else {
                    return self.decline(click, TOO_OLD, acknowledge).await;
                };
                // A double click chooses once.
                id = place.key(&super::digest(&[&click.value, &click.user]));
                Task::turn(Ask::Question(option))
            }
        };
        let message = click.place.message.or(place.message.clone());
        let place = Place { message, callback: click.place.callback, ..place };
        let request = Request { origin: click.origin, user: click.user, place, task };
        self.submit(id, entry.conversation, request, acknowledge).await;
    }

    /// The places where Tally was asked most recently, newest first.
    pub async fn places_in_use(&self, origin: Origin, most: u32) -> Vec<Place> {
        let entries = until_stored(|| self.store().recent_entries(origin.name(), most)).await;
        entries.iter().filter_map(place_of).collect()
    }

    async fn decline(
        self: &Arc<Self>,
        click: Click,
        why: &'static str,
        acknowledge: impl Future<Output = ()>,
    ) {
        acknowledge.await;
        let chat = Arc::clone(self);
        tokio::spawn(async move {
            let Some(platform) = chat.platform(click.origin.name()) else { return };
            let page = first_page(platform, &Card::text(why));
            if let Err(failure) = briefly(|| platform.whisper(&click.place, &click.user, &page)).await {
                tracing::debug!("a click was declined without a word: {failure}");
            }
        });
    }

    async fn submit(
        self: &Arc<Self>,
        id: String,
        conversation: String,
        mut request: Request,
        acknowledge: impl Future<Output = ()>,
    ) {
        let platform = request.origin.name();
        let backlog = until_stored(|| self.store().backlog(platform, &request.user)).await;
        let (own, all) =
            (backlog.of_asker / self.settings.queue_per_person, backlog.all / self.settings.queue);
        if own.max(all) >= FLOOD {
            return tracing::warn!("ignored {id} from {}, as too many requests are waiting", request.user);
        } else if own > 0 {
            request.task = Task::Say("Sorry, you have too many questions waiting. Please ask this one again once those are answered.".into());
        } else if all > 0 {
            request.task = Task::Say(
                "Sorry, Tally has too many questions waiting. Please try again in a few minutes.".into(),
            );
        }
        let entry = InboxEntry {
            id,
            platform: platform.into(),
            conversation,
            asker: request.user.clone(),
            thread: request.place.thread.as_ref().map(|thread| request.place.key(thread)).unwrap_or_default(),
            request: to_json(&request),
            ..InboxEntry::default()
        };
        self.enqueue(entry, acknowledge).await;
    }

    /// Does nothing if the entry's id is known.
    pub(super) async fn enqueue(self: &Arc<Self>, entry: InboxEntry, acknowledge: impl Future<Output = ()>) {
        let running = self.mark_running(&entry.id);
        let Some(entry) = until_stored(|| self.store().add_entry(&entry, self.lease())).await else { return };
        acknowledge.await;
        if let Some(running) = running {
            self.start(running, Some(entry));
        }
    }
}

/// A thread is a conversation, and so is a direct message's channel.
fn new_conversation(place: &Place, request: &str) -> String {
    match &place.thread {
        Some(thread) => place.key(thread),
        None if place.private => place.key(&place.channel),
        None => request.to_owned(),
    }
}
