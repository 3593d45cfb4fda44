//! Decides what a message or a command asks for, and stores it. Each call returns once that is
//! durable, so the platform may then acknowledge it.

use std::sync::Arc;

use super::addressing::{
    Overheard, could_be_a_choice, has_question_mark, is_plain_thanks, mentions_in_passing, task_of,
};
use super::request::{Request, Target, Task, place_of, to_json};
use super::retry::until_stored;
use super::{Addressee, Attachment, Chat, Mentions, Person, Place, schedule};
use crate::domain::{Ask, Origin, Status};
use crate::store::inbox::InboxEntry;

/// Refusals are queued too, so a request is ignored once a queue is this many times its limit.
const FLOOD: usize = 4;
const OWN_QUEUE_FULL: &str =
    "Sorry, you have too many questions waiting. Please ask this one again once those are answered.";
const QUEUE_FULL: &str = "Sorry, Tally has too many questions waiting. Please try again in a few minutes.";

/// A person's message.
#[derive(Clone, Debug)]
pub struct IncomingMessage {
    pub from: Person,
    /// The text is plain, and has the mention of Tally removed.
    pub text: String,
    pub mentions: Mentions,
    pub addressee: Addressee,
    /// The message that this one replies to.
    pub replies_to: Option<String>,
    pub files: Vec<Attachment>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlashCommand {
    Report,
    Schedule,
}

impl Chat {
    pub async fn hear(self: &Arc<Self>, heard: IncomingMessage) {
        let IncomingMessage { mut from, text, mentions, addressee, replies_to, files } = heard;
        let Person { user, place, .. } = &mut from;
        let about_schedules = schedule::task_of_message(&text);
        // "Send this to @Bob every Monday" mentions Bob, and is still for Tally.
        let may_be_for_tally = about_schedules.is_some() || files.is_empty() && mentions_in_passing(&text);
        let is_for_others = addressee == Addressee::Others && !may_be_for_tally;
        let Some(message) = place.message.clone().filter(|_| !is_for_others) else { return };
        let in_thread = place.thread.clone().filter(|_| !place.starts_thread());
        let replied_to = self.entry_at(place, replies_to.as_deref(), user).await;
        let earlier = self.entry_at(place, in_thread.as_deref(), user).await.or(replied_to.clone());
        let mut task = about_schedules.clone().unwrap_or_else(|| task_of(&text));
        let is_command = about_schedules.is_some() || !matches!(task, Task::Turn { .. });
        let overheard = match (addressee, &earlier) {
            (Addressee::Tally, _) => None,
            (_, None) => return,
            (_, Some(earlier)) if self.came_before_tally(&message, earlier).await => return,
            _ if is_command => None,
            (_, Some(earlier)) => {
                let has_asked = earlier.asker == *user;
                let is_choice = has_asked && could_be_a_choice(&text) && self.asked_back(earlier).await;
                match () {
                    () if addressee == Addressee::Others => Some(Overheard::Unlikely),
                    () if is_choice || has_asked && files.iter().any(Attachment::is_table) => None,
                    () if is_plain_thanks(&text) => return,
                    () if !matches!(task, Task::Turn { ask: Ask::Question(_), .. }) => None,
                    () if has_asked || addressee == Addressee::Answer || has_question_mark(&text) => {
                        Some(Overheard::Likely)
                    }
                    () => Some(Overheard::Unlikely),
                }
            }
        };
        if let Some(answered) = earlier.as_ref().and_then(place_of).filter(|_| !place.private) {
            (place.channel, place.thread) = (answered.channel, answered.thread);
        }
        match &mut task {
            Task::Turn { read_thread, .. } => *read_thread = in_thread.is_some() && earlier.is_none(),
            Task::Verify(Target::Answer(id)) => *id = replied_to.map(|entry| entry.id),
            _ => {}
        }
        let mut id = place.key(&message);
        // Slack sends a mention twice, and the first may lack the files. Its answer would pass them over.
        if !files.is_empty() && self.came_without_files(&id).await {
            until_stored(|| self.store().stop_entry(&id)).await;
            self.stop_here(&id);
            id += "-files";
        }
        let conversation =
            earlier.map_or_else(|| new_conversation(place, &id), |earlier| earlier.conversation);
        self.submit(
            id,
            conversation,
            Request { overheard, mentions, files, ..Request::new(from, task) },
            async {},
        )
        .await;
    }

    async fn came_without_files(&self, id: &str) -> bool {
        let entry = until_stored(|| self.store().entry(id)).await;
        entry.and_then(|entry| Request::of(&entry)).is_some_and(|request| request.files.is_empty())
    }

    /// Whether `message` was sent before Tally was called in, as events can arrive out of order.
    async fn came_before_tally(&self, message: &str, earlier: &InboxEntry) -> bool {
        let first = until_stored(|| self.store().first_entry(&earlier.conversation)).await;
        let called_in = first.and_then(|first| Request::of(&first)?.from.place.message);
        // On both platforms an id is digits that grow with time.
        called_in.is_some_and(|called_in| (message.len(), message) < (called_in.len(), called_in.as_str()))
    }

    /// Stores a slash command. `acknowledge` runs after it is stored and before any work on it.
    pub async fn command(
        self: &Arc<Self>,
        from: Person,
        id: &str,
        (command, text): (SlashCommand, &str),
        acknowledge: impl Future<Output = ()>,
    ) {
        let id = from.place.key(id);
        let earlier = self.entry_at(&from.place, from.place.thread.as_deref(), &from.user).await;
        let conversation =
            earlier.map_or_else(|| new_conversation(&from.place, &id), |earlier| earlier.conversation);
        let task = match command {
            SlashCommand::Report => Task::turn(Ask::Report(text.trim().into())),
            SlashCommand::Schedule => schedule::task_of_command(text),
        };
        self.submit(id, conversation, Request::new(from, task), acknowledge).await;
    }

    /// The places where Tally was asked most recently, newest first.
    pub async fn places_in_use(&self, origin: Origin, most: u32) -> Vec<Place> {
        let entries = until_stored(|| self.store().recent_entries(origin.name(), most)).await;
        // A digest was asked for nowhere.
        entries.iter().filter_map(place_of).filter(|place| !place.channel.is_empty()).collect()
    }

    async fn asked_back(&self, entry: &InboxEntry) -> bool {
        let turn = self.stored_turn(&entry.id).await;
        turn.is_some_and(|turn| turn.answer.status == Status::Clarify)
    }

    /// The entry that was answered in the thread, or by the message, with this id.
    async fn entry_at(&self, place: &Place, id: Option<&str>, user: &str) -> Option<InboxEntry> {
        let key = place.key(id?);
        until_stored(|| self.store().entry_at(&key, user)).await
    }

    pub(super) async fn submit(
        self: &Arc<Self>,
        id: String,
        conversation: String,
        mut request: Request,
        acknowledge: impl Future<Output = ()>,
    ) {
        // A duplicate of a message that is being answered here needs no visit to the store.
        if self.is_running(&id) {
            return acknowledge.await;
        }
        let Person { origin, user, place, .. } = &request.from;
        let backlog = until_stored(|| self.store().backlog(origin.name(), user)).await;
        let (own, all) =
            (backlog.of_asker / self.settings.queue_per_person, backlog.all / self.settings.queue);
        let most = if request.overheard == Some(Overheard::Unlikely) { 1 } else { FLOOD };
        if own.max(all) >= most {
            return tracing::warn!("ignored {id} from {user}, as too many requests are waiting");
        } else if own.max(all) > 0 {
            request.task = Task::Say(if own > 0 { OWN_QUEUE_FULL } else { QUEUE_FULL }.into());
        }
        // Rating an answer does not make someone an asker in its thread, nor does a remark until it is answered.
        let is_asking = matches!(request.task, Task::Turn { .. }) && request.overheard.is_none();
        let thread = place.thread.as_ref().filter(|_| is_asking);
        let entry = InboxEntry {
            id,
            platform: origin.name().into(),
            conversation,
            asker: user.clone(),
            thread: thread.map(|thread| place.key(thread)).unwrap_or_default(),
            request: to_json(&request),
            ..InboxEntry::default()
        };
        self.enqueue(entry, acknowledge).await;
    }

    /// Stores and starts the entry. If its id is already known, it is only acknowledged.
    pub(super) async fn enqueue(self: &Arc<Self>, entry: InboxEntry, acknowledge: impl Future<Output = ()>) {
        let running = self.mark_running(&entry.id);
        let added = until_stored(|| self.store().add_entry(&entry, self.lease())).await;
        acknowledge.await;
        if let Some(running) = running.filter(|_| added.is_some()) {
            self.start(running, added);
        }
    }
}

/// A thread is a conversation, and so is a direct message's channel.
pub(super) fn new_conversation(place: &Place, request: &str) -> String {
    match &place.thread {
        Some(thread) => place.key(thread),
        None if place.private => place.key(&place.channel),
        None => request.to_owned(),
    }
}
