//! Puts a reply's cards on the platform, in the richest form that it accepts.

mod once;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::request::{Journal, Request, Task};
use super::retry::{TRIES, with_retries};
use super::{Card, Chat, ChatPlatform, Failure, File, Page, Place, Style};
use crate::domain::{Ask, locked};
use crate::say;
use crate::store::inbox::InboxEntry;

/// The journal's key for the message that shows progress and then the answer.
pub(super) const REPLY: &str = "reply";
const HEADING: &str = "heading";
const MAX_OUTAGE: Duration = Duration::from_secs(6 * 3600);

pub(super) struct Delivery<'a> {
    chat: &'a Chat,
    platform: &'a dyn ChatPlatform,
    entry: &'a InboxEntry,
    request: &'a Request,
    /// If set, the cards go to this person's direct messages, instead of where the request was made.
    aside: Option<String>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    journal: Journal,
    in_doubt: HashSet<String>,
    /// The files on the reply, when they are known.
    attached: Option<Vec<File>>,
    /// The message whose edit made the last attempt fail.
    failed_edit: Option<String>,
    /// The message that the platform keeps refusing to edit. What it should show is posted afresh.
    stuck: Option<String>,
}

impl<'a> Delivery<'a> {
    pub fn new(
        chat: &'a Chat,
        platform: &'a dyn ChatPlatform,
        entry: &'a InboxEntry,
        request: &'a Request,
    ) -> Self {
        let state = State { journal: Journal::of(entry), ..State::default() };
        Self { chat, platform, entry, request, aside: None, state: Arc::new(Mutex::new(state)) }
    }

    /// A delivery to one person's direct messages, kept in the same journal.
    pub async fn aside(&self, user: &str) -> Result<Self, Failure> {
        if !self.state().journal.asides.contains_key(user) {
            let place = with_retries(TRIES, || self.platform.open_direct(user)).await?;
            self.state().journal.asides.insert(user.to_owned(), place);
            // The place is saved before anything is posted, so that a button works as soon as it is seen.
            self.save().await?;
        }
        Ok(Self { aside: Some(user.to_owned()), state: Arc::clone(&self.state), ..*self })
    }

    pub fn id(&self) -> &str {
        &self.entry.id
    }

    /// Makes the reply go straight to `place`, with no heading or new thread.
    pub fn settle_at(&self, place: Place) {
        self.state().journal.place.get_or_insert(place);
    }

    pub fn has_reply(&self) -> bool {
        self.sent(REPLY).is_some()
    }

    /// Posts the message that the reply's thread will hang from, where nobody wrote one.
    pub async fn head_with(&self, card: &Card) -> Result<(), Failure> {
        if self.sent(HEADING).is_none() {
            self.send(HEADING, card, 1).await?;
        }
        Ok(())
    }

    /// Posts `card` as the reply, unless there is one already.
    pub async fn open(&self, card: Card) -> Result<(), Failure> {
        if !self.has_reply() {
            self.show(REPLY, card).await?;
        }
        Ok(())
    }

    /// Posts a card, or edits the message that was already posted for `part`.
    pub async fn show(&self, part: &str, card: Card) -> Result<(), Failure> {
        self.show_pages(part, card, usize::MAX).await
    }

    /// The first card is the reply, and the rest follow it.
    pub async fn show_all(&self, cards: Vec<Card>) -> Result<(), Failure> {
        let prefix = self.aside.as_ref().map(|user| format!("to-{user}-")).unwrap_or_default();
        for (index, card) in cards.into_iter().enumerate() {
            let part =
                if index == 0 { format!("{prefix}{REPLY}") } else { format!("{prefix}section{index}") };
            self.show(&part, card).await?;
        }
        Ok(())
    }

    /// Shows only the first page of a draft, as the final answer may break its pages elsewhere.
    pub async fn show_draft(&self, card: Card) -> Result<(), Failure> {
        if self.platform.must_save_edits(false, self.chat.unfinished()) {
            return Ok(());
        }
        self.show_pages(REPLY, card, 1).await
    }

    /// Tries once to make an edit that can be skipped. Returns whether it tried.
    pub async fn glance(&self, card: &Card) -> Result<bool, Failure> {
        let place = self.place();
        let is_spare = self.platform.can_spare_edit(&place, self.chat.unfinished());
        let Some(message) = self.sent(REPLY).filter(|_| is_spare) else {
            return Ok(false);
        };
        self.fence().await?;
        if let Err(failure) = self.platform.edit(&place, &message, &first_page(self.platform, card)).await {
            tracing::debug!("progress was not shown: {failure}");
        }
        Ok(true)
    }

    async fn show_pages(&self, part: &str, mut card: Card, max_pages: usize) -> Result<(), Failure> {
        self.find_place().await?;
        if let Some(table) = card.rows.clone()
            && !self.platform.lay_out(&card, Style::Rich).whole_table
        {
            card.attach_csv(&table);
        }
        let Some(uploads) = self.platform.uploads() else { return self.send(part, &card, max_pages).await };
        let files = std::mem::take(&mut card.files);
        self.send(part, &card, max_pages).await?;
        for file in &files {
            match self.upload(uploads, part, file).await {
                Err(failure @ (Failure::Unsure(_) | Failure::Rejected(_) | Failure::Forbidden(_))) => {
                    tracing::warn!("{} was not attached: {failure}", file.name);
                    card.note_missing(file, &failure.to_string());
                    self.send(part, &card, max_pages).await?;
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    /// Opens the reply's thread. A command has no message to start one from, so a heading is posted first.
    async fn find_place(&self) -> Result<(), Failure> {
        if self.state().journal.place.is_some() || self.aside.is_some() {
            return Ok(());
        }
        let title = match &self.request.task {
            task if task.lists_reports() && self.request.from.place.message.is_none() => return Ok(()),
            task if task.lists_reports() => "Saved reports".into(),
            Task::Turn { ask: Ask::Report(topic), .. } => format!("Report: {topic}"),
            Task::Turn { ask, .. } => ask.text(),
            Task::Schedules(_) => "Schedules".into(),
            Task::Scheduled { .. } => "Scheduled report".into(),
            Task::Teach { term, .. } => term.clone(),
            _ => "Tally".into(),
        };
        let mut place = self.request.from.place.clone();
        if place.message.is_none() {
            self.head_with(&Card::text(&title)).await?;
            place.message = self.sent(HEADING);
            place.thread = place.thread.or(place.message.clone().filter(|_| !place.private));
        }
        if place.starts_thread() {
            place.thread = match with_retries(TRIES, || self.platform.open_thread(&place, &title)).await {
                Err(failure @ Failure::BadToken(_)) => return Err(failure),
                outcome => outcome.unwrap_or_else(|failure| {
                    tracing::warn!("answering in the channel, as no thread could be started: {failure}");
                    None
                }),
            };
        }
        self.state().journal.place = Some(Place { callback: None, ..place });
        Ok(())
    }

    /// Waits out an outage, and posts afresh what cannot be shown by an edit.
    async fn send(&self, part: &str, card: &Card, max_pages: usize) -> Result<(), Failure> {
        let started = Instant::now();
        let mut outcome = self.send_any_form(part, card, max_pages).await;
        loop {
            let may_post_afresh = matches!(*self.state(), State { failed_edit: Some(_), stuck: None, .. });
            match &outcome {
                Err(Failure::Unsure(_)) if started.elapsed() < MAX_OUTAGE => {}
                Err(Failure::Rejected(_) | Failure::Forbidden(_)) if may_post_afresh => {}
                _ => break,
            }
            if may_post_afresh && let Some(message) = self.stuck_message(card, &outcome).await {
                if part == REPLY && max_pages == 1 {
                    // A draft is not worth a message that could never be finished.
                    return Ok(());
                }
                self.state().stuck = Some(message);
            }
            outcome = self.send_any_form(part, card, max_pages).await;
        }
        let stuck = self.state().stuck.take();
        match (outcome, stuck) {
            (Ok(()), Some(message)) => {
                let pointer = first_page(self.platform, &Card::text(say!("chat-answer-below")));
                drop(self.edit(&message, &pointer).await);
                Ok(())
            }
            (Err(Failure::Rejected(why)), stuck) => {
                let apology = Card::text(say!("chat-not-shown", why = why.to_string()));
                if stuck.is_some() && self.send_pages(part, &apology, Style::Plain, 1, 1).await.is_ok() {
                    return Ok(());
                }
                self.state().stuck = stuck;
                self.send_pages(part, &apology, Style::Plain, 1, TRIES).await
            }
            (outcome, _) => outcome,
        }
    }

    /// The message whose edit failed, unless an outage explains that.
    async fn stuck_message(&self, card: &Card, outcome: &Result<(), Failure>) -> Option<String> {
        let message = self.state().failed_edit.take()?;
        if matches!(outcome, Err(Failure::Unsure(_))) {
            // The edit is tried once more, as the outage may have ended just before the read.
            self.platform.read_thread(&self.place()).await.ok()?;
            let Err(Failure::Unsure(_)) = self.edit(&message, &first_page(self.platform, card)).await else {
                return None;
            };
        }
        Some(message)
    }

    /// Tries the card as it is, and then simpler forms of it.
    async fn send_any_form(&self, part: &str, card: &Card, max_pages: usize) -> Result<(), Failure> {
        let mut outcome = self.send_pages(part, card, Style::Rich, max_pages, TRIES).await;
        for (style, with_files) in [(Style::Rich, false), (Style::Plain, true), (Style::Plain, false)] {
            let Err(Failure::Unsure(why) | Failure::Rejected(why) | Failure::Forbidden(why)) = &outcome
            else {
                break;
            };
            let mut simpler = card.clone();
            if !with_files {
                if card.files.is_empty() {
                    continue;
                }
                simpler.files.clear();
                card.files.iter().for_each(|file| simpler.note_missing(file, why));
            }
            tracing::warn!("a message was not accepted, so trying a simpler one: {why}");
            outcome = self.send_pages(part, &simpler, style, max_pages, 1).await;
        }
        outcome
    }

    async fn send_pages(
        &self,
        part: &str,
        card: &Card,
        style: Style,
        most: usize,
        tries: usize,
    ) -> Result<(), Failure> {
        for (index, body) in self.platform.lay_out(card, style).pages.into_iter().take(most).enumerate() {
            let part = if index == 0 { part.to_owned() } else { format!("{part}-{index}") };
            let known = if part == REPLY { self.state().attached.take() } else { None };
            let files = Some(card.files.clone()).filter(|files| index == 0 && known.as_ref() != Some(files));
            let mut page = Page { body, files };
            let mut key = format!("{}/{part}", self.entry.id);
            let mut edited = Err(Failure::Gone);
            if let Some(message) = self.sent(&part) {
                if self.state().stuck.as_ref() != Some(&message) {
                    edited = with_retries(tries, || self.edit(&message, &page)).await;
                }
                // Someone who deletes the progress message still gets the answer, in a new one.
                key = format!("{key}/{message}");
            }
            let has_failed = edited.as_ref().is_err_and(|failure| *failure != Failure::Gone);
            let failed_edit = self.sent(&part).filter(|_| has_failed);
            self.state().failed_edit = failed_edit;
            if edited == Err(Failure::Gone) {
                page.files = (index == 0).then(|| card.files.clone());
                let message = with_retries(tries, || self.post(&key, &page)).await?;
                self.record(&part, message).await?;
            } else {
                edited?;
            }
            if part == REPLY {
                self.state().attached = Some(card.files.clone());
            }
        }
        Ok(())
    }

    fn sent(&self, part: &str) -> Option<String> {
        self.state().journal.sent.get(part).cloned()
    }

    fn place(&self) -> Place {
        let aside = self.aside.as_ref().map(|user| self.state().journal.asides[user].clone());
        aside.unwrap_or_else(|| self.own_place())
    }

    fn own_place(&self) -> Place {
        self.state().journal.place.clone().unwrap_or_else(|| self.request.from.place.clone())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }
}

pub(super) fn first_page(platform: &dyn ChatPlatform, card: &Card) -> Page {
    Page { body: platform.lay_out(card, Style::Rich).pages.swap_remove(0), files: None }
}
