//! Runs a turn, and shows its progress until the answer is ready.

use std::time::Duration;

use futures::FutureExt;
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::addressing::Overheard;
use super::delivery::{Delivery, REPLY};
use super::job::Job;
use super::people::ReadersToCome;
use super::progress::{self, Live};
use super::retry::with_brief_retries;
use super::{Attachment, Card, Failure, Rank};
use crate::domain::{Answer, Ask, Progress, Question, Status, ThreadMessage};
use crate::render::text_table::shorten;
use crate::say;
use crate::service::Listeners;

const CONTEXT_MESSAGES: usize = 20;
const CONTEXT_CHARACTERS: usize = 500;
/// When edits are scarce, a turn runs this long before it gets a progress message.
const MAX_SILENCE: Duration = Duration::from_secs(10);
const TRIES_WITHOUT_STORE: usize = 3;

impl Job<'_> {
    pub async fn turn(&self, delivery: &Delivery<'_>, ask: &Ask, read_thread: bool) -> Result<(), Failure> {
        // This is checked only on the first claim. Later, this request may have made the decision itself.
        if let (Ask::Decide { answer, .. }, 1) = (ask, self.entry.claims)
            && let Err(why) = self.chat.service.may_decide(answer, &self.asker(Rank::Matters).await).await
        {
            return self.tell(Card::text(why.to_string())).map(Ok).await;
        }
        let id = &self.entry.id;
        let working = Live::default().card(id);
        if self.chat.must_wait(self.entry).await {
            // No slot is held while waiting, or the turn ahead might never get one.
            if self.request.overheard.is_none() {
                let _slot = self.chat.slots.for_errand(self.user()).await;
                delivery.open(working.clone()).await?;
            }
            self.stop.run_until_cancelled(self.chat.wait_for_turn(self.entry)).await;
        }
        let is_piled_up = self.chat.slots.are_used_up_by(self.user());
        let _slot = self.stop.run_until_cancelled(self.chat.slots.for_turn(self.user())).await;
        let is_quiet = self.request.task.lists_reports()
            || self.platform.must_save_edits(is_piled_up, self.chat.unfinished());
        let (live, changes) = watch::channel(Live::default());
        let events = live.clone();
        let progress = Progress::new(move |event| events.send_modify(|live| live.apply(event)));
        let ended = CancellationToken::new();
        let work = async {
            let answer = self.stop.run_until_cancelled(self.answer(ask, read_thread, &progress)).await;
            ended.cancel();
            Ok(answer)
        };
        let show = async {
            // Nothing is posted until the model takes an overheard message up, so silence leaves no trace.
            let mut watched = changes.clone();
            let engaged = async { watched.wait_for(|live| live.is_engaged).await.is_ok() };
            if self.request.overheard.is_some() && ended.run_until_cancelled(engaged).await.is_none() {
                return Ok(());
            }
            if is_quiet && timeout(MAX_SILENCE, ended.cancelled()).await.is_ok() {
                return Ok(());
            }
            delivery.open(working).await?;
            progress::follow(delivery, changes, &ended).await
        };
        match tokio::try_join!(biased; show, work)? {
            ((), Some(answer)) if !delivery.has_reply() && self.is_left_unsaid(&answer) => Ok(()),
            ((), Some(answer)) if answer.is_silent => {
                delivery.show(REPLY, Card::text(crate::say!("asker-nothing-to-add"))).await
            }
            ((), Some(mut answer)) => {
                self.keep_schedule(&mut answer).await;
                self.deliver(delivery, &answer).await?;
                if let Ask::Decide { answer: request, approve } = ask {
                    self.close_request(request, *approve).await;
                }
                Ok(())
            }
            ((), None) => {
                let stopped = live.borrow().stopped(id);
                delivery.show(REPLY, stopped).await
            }
        }
    }

    /// A remark between people draws no complaint about a budget, a right or a model that is down.
    fn is_left_unsaid(&self, answer: &Answer) -> bool {
        let is_complaint = matches!(answer.status, Status::Failed | Status::Refused)
            && answer.approval.is_none()
            && answer.teaching.is_none();
        answer.is_silent || is_complaint && self.request.overheard == Some(Overheard::Unlikely)
    }

    async fn answer(&self, ask: &Ask, read_thread: bool, progress: &Progress) -> Answer {
        let rank = if matches!(ask, Ask::Decide { .. }) { Rank::Matters } else { Rank::Ignored };
        let from = &self.request.from;
        let readers = self.chat.readers(from);
        let context = async { if read_thread { self.context().await } else { Default::default() } };
        let asker = async {
            if ask.may_need_model() { self.chat.describe_fully(from).await } else { self.asker(rank).await }
        };
        let (asker, (context, earlier)) = tokio::join!(asker, context);
        // Nothing is fetched for someone who will be turned away.
        let (files, notes) = match self.chat.service.admits(&asker) {
            Ok(()) => match self.uploads(earlier).await {
                Ok(fetched) => fetched,
                Err(why) => return Answer::failed(why),
            },
            Err(_) => Default::default(),
        };
        let (id, conversation) = (self.entry.id.clone(), self.entry.conversation.clone());
        let is_overheard = self.request.overheard.is_some();
        let question =
            Question { id, context, is_overheard, files, ..Question::new(conversation, asker, ask.clone()) };
        let mut answer = self.put(question, readers, progress).await;
        answer.notes.extend(notes);
        answer
    }

    /// Puts a question to the service, again if the store was down.
    pub async fn put(&self, question: Question, readers: ReadersToCome, progress: &Progress) -> Answer {
        let _slot = self.chat.slots.for_service().await;
        let mut tries = 1;
        loop {
            // The turn runs in its own task, so that its work never holds up its progress messages.
            let (service, asked) = (self.chat.service.clone(), question.clone());
            let is_manager = self.chat.is_manager(&self.request.from);
            let listeners =
                Listeners { progress: progress.clone(), readers: readers.clone().boxed(), is_manager };
            let turn =
                AbortOnDropHandle::new(tokio::spawn(async move { service.turn(asked, listeners).await }));
            let Ok(answer) = turn.await else {
                return Answer::failed(say!("failure-inside"));
            };
            answer.language.adopt();
            if answer.status != Status::Failed
                || tries == TRIES_WITHOUT_STORE
                || self.is_recorded(&question).await
            {
                return answer;
            }
            tries += 1;
        }
    }

    /// Whether the turn was stored. If the store is down, this waits until it is back.
    async fn is_recorded(&self, question: &Question) -> bool {
        self.chat.stored_turn(&question.id).await.is_some()
    }

    async fn context(&self) -> (Vec<ThreadMessage>, Vec<Attachment>) {
        let read = with_brief_retries(|| self.platform.read_thread(&self.request.from.place)).await;
        let (mut messages, files) = read.unwrap_or_else(|failure| {
            tracing::warn!("answering without the thread's earlier messages: {failure}");
            Default::default()
        });
        messages.retain(|message| !message.text.trim().is_empty());
        messages.drain(..messages.len().saturating_sub(CONTEXT_MESSAGES));
        messages.iter_mut().for_each(|message| message.text = shorten(&message.text, CONTEXT_CHARACTERS));
        (messages, files)
    }
}
