//! Carries out one inbox entry, from its first sign of life to its last message.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::delivery::{Delivery, REPLY, first_page};
use super::progress::{self, Live};
use super::request::{Request, Task};
use super::retry::{TRIES, briefly, patiently};
use super::{Card, Chat, ChatPlatform, Failure, Style};
use crate::domain::{Answer, Ask, Asker, Progress, Question, ResultRef, ThreadMessage};
use crate::render::text_table::shorten;
use crate::store::inbox::InboxEntry;

/// A turn that has been cut off this often may be what brings the process down.
const MOST_CLAIMS: i64 = 25;
const CONTEXT_MESSAGES: usize = 20;
const CONTEXT_CHARACTERS: usize = 500;

pub(super) struct Job<'a> {
    pub chat: &'a Chat,
    pub platform: &'a dyn ChatPlatform,
    pub entry: &'a InboxEntry,
    pub request: &'a Request,
    pub stop: &'a CancellationToken,
}

impl Job<'_> {
    pub async fn run(&self) -> Result<(), Failure> {
        let delivery = Delivery::new(self.chat, self.platform, self.entry, self.request);
        let outcome = match &self.request.task {
            Task::Turn { .. } if self.entry.claims > MOST_CLAIMS => {
                self.say(&delivery, "Tally was interrupted too often to answer this. Please ask again.").await
            }
            Task::Turn { ask, read_thread } => self.turn(&delivery, ask, *read_thread).await,
            Task::ShowSql(of) => self.show_sql(&delivery, of).await,
            Task::SendCsv(of) => self.send_csv(&delivery, of).await,
            Task::Say(text) => self.say(&delivery, text).await,
            Task::OfferTimes(answer) => delivery.show(REPLY, Card::times_for(answer)).await,
            Task::Schedules(command) => delivery.show(REPLY, self.manage_schedules(*command).await).await,
            Task::Scheduled { schedule, due } => self.run_schedule(&delivery, schedule, *due).await,
        };
        if let Err(Failure::Forbidden(why)) = &outcome {
            let card = Card::text(format!("Tally cannot answer here: {why}."));
            if let Err(failure) = self.whisper(&card).await {
                tracing::debug!("the asker could not be told why: {failure}");
            }
        }
        outcome
    }

    async fn turn(&self, delivery: &Delivery<'_>, ask: &Ask, read_thread: bool) -> Result<(), Failure> {
        let (id, user) = (&self.entry.id, &self.request.user);
        let working = Live::default().card(id);
        if self.chat.must_wait(self.entry).await {
            // No slot is held while waiting, or the turn ahead might never get one.
            let slot = self.chat.slot_for_errand(user).await;
            delivery.open(working.clone()).await?;
            drop(slot);
            self.stop.run_until_cancelled(self.chat.wait_for_turn(self.entry)).await;
        }
        let _slot = self.stop.run_until_cancelled(self.chat.slot_for_turn(user)).await;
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
            delivery.open(working).await?;
            progress::follow(delivery, changes, &ended).await
        };
        let ((), Some(mut answer)) = tokio::try_join!(biased; show, work)? else {
            let stopped = live.borrow().stopped(id);
            return delivery.show(REPLY, stopped).await;
        };
        self.keep_schedule(&mut answer).await;
        self.deliver(delivery, &answer).await
    }

    pub async fn deliver(&self, delivery: &Delivery<'_>, answer: &Answer) -> Result<(), Failure> {
        for (index, card) in Card::all_of(answer, &self.entry.id).into_iter().enumerate() {
            let part = if index == 0 { REPLY.to_owned() } else { format!("section{index}") };
            delivery.show(&part, card).await?;
        }
        Ok(())
    }

    pub async fn asker(&self) -> Asker {
        self.request.asker()
    }

    pub async fn answer(&self, ask: &Ask, read_thread: bool, progress: &Progress) -> Answer {
        let question = Question {
            id: self.entry.id.clone(),
            conversation: self.entry.conversation.clone(),
            asker: self.asker().await,
            ask: ask.clone(),
            context: if read_thread { self.context().await } else { Vec::new() },
        };
        let _slot = self.chat.turns.acquire().await;
        // On a task of its own, so that its work never holds up the messages that report it.
        let (service, progress) = (self.chat.service.clone(), progress.clone());
        let turn = async move { service.turn(question, &progress).await };
        let turn = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(turn));
        turn.await
            .unwrap_or_else(|_| Answer::failed("Something went wrong inside Tally. Its log has the details."))
    }

    async fn context(&self) -> Vec<ThreadMessage> {
        let mut messages =
            briefly(|| self.platform.read_thread(&self.request.place)).await.unwrap_or_else(|failure| {
                tracing::warn!("answering without the thread's earlier messages: {failure}");
                Vec::new()
            });
        messages.retain(|message| !message.text.trim().is_empty());
        messages.drain(..messages.len().saturating_sub(CONTEXT_MESSAGES));
        messages.iter_mut().for_each(|message| message.text = shorten(&message.text, CONTEXT_CHARACTERS));
        messages
    }

    async fn show_sql(&self, delivery: &Delivery<'_>, of: &ResultRef) -> Result<(), Failure> {
        let _slot = self.chat.slot_for_errand(&self.request.user).await;
        let sql = match self.chat.service.stored_result(of, &self.asker().await).await {
            Ok(result) => result.query.sql,
            Err(why) => return self.whisper_or_post(delivery, Card::text(why.to_string())).await,
        };
        let mut card = Card::text("The SQL behind that answer:");
        card.sql = Some(sql.clone());
        if self.platform.lay_out(&card, Style::Rich).whole_sql {
            return self.whisper_or_post(delivery, card).await;
        }
        card.attach_sql(&sql);
        delivery.show(REPLY, card).await
    }

    async fn send_csv(&self, delivery: &Delivery<'_>, of: &ResultRef) -> Result<(), Failure> {
        let _slot = self.chat.slot_for_errand(&self.request.user).await;
        match self.chat.service.stored_result(of, &self.asker().await).await {
            Ok(result) => delivery.show(REPLY, Card::csv(&result)).await,
            Err(why) => self.whisper_or_post(delivery, Card::text(why.to_string())).await,
        }
    }

    async fn say(&self, delivery: &Delivery<'_>, text: &str) -> Result<(), Failure> {
        let _slot = self.chat.slot_for_errand(&self.request.user).await;
        delivery.show(REPLY, Card::text(text)).await
    }

    async fn whisper_or_post(&self, delivery: &Delivery<'_>, card: Card) -> Result<(), Failure> {
        match self.whisper(&card).await {
            Ok(()) => Ok(()),
            Err(_) => delivery.show(REPLY, card).await,
        }
    }

    async fn whisper(&self, card: &Card) -> Result<(), Failure> {
        let page = first_page(self.platform, card);
        patiently(TRIES, || self.platform.whisper(&self.request.place, &self.request.user, &page)).await
    }

    /// A fault in Tally ends one job, not the process, and is not tried for ever.
    pub async fn run_guarded(&self) -> Result<(), Failure> {
        let outcome = AssertUnwindSafe(self.run()).catch_unwind().await;
        outcome.unwrap_or_else(|_| Err(Failure::Rejected("delivery panicked".into())))
    }
}
