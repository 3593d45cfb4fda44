//! Carries out one inbox entry, from its first sign of life to its last message.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use tokio_util::sync::CancellationToken;

use super::delivery::{Delivery, REPLY, first_page};
use super::request::{Request, Target, Task};
use super::retry::{TRIES, with_retries};
use super::{Card, Chat, ChatPlatform, Failure, Rank, Style};
use crate::domain::{Ask, Asker, QueryResult, ResultRef};
use crate::locale::Language;
use crate::say;
use crate::service::Unavailable;
use crate::store::inbox::InboxEntry;

/// A turn that has been cut off this often may be what brings the process down.
const MAX_CLAIMS: i64 = 25;

pub(super) struct Job<'a> {
    pub chat: &'a Chat,
    pub platform: &'a dyn ChatPlatform,
    pub entry: &'a InboxEntry,
    pub request: &'a Request,
    pub stop: &'a CancellationToken,
}

impl Job<'_> {
    /// Runs the job and catches a panic, so that it ends one job and is not retried for ever.
    pub async fn run_guarded(&self) -> Result<(), Failure> {
        let language = self.language().await;
        let outcome = AssertUnwindSafe(language.scope(self.run())).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| Err(Failure::Rejected("delivery panicked".into())));
        if let Err(Failure::Forbidden(why)) = &outcome {
            self.tell(Card::text(language.speak(|| say!("chat-cannot-answer", why = why)))).await;
        }
        outcome
    }

    /// A scheduled run takes its language from its answer, once it has one.
    async fn language(&self) -> Language {
        let (service, conversation) = (&self.chat.service, &self.entry.conversation);
        match &self.request.task {
            Task::Turn { ask, .. } => service.language(conversation, ask).await,
            Task::ShowSql(of) | Task::SendCsv(of) | Task::Open(of) => service.language_of(&of.answer).await,
            Task::SendWorkbook(answer) => service.language_of(answer).await,
            _ => service.language(conversation, &Ask::Help).await,
        }
    }

    async fn run(&self) -> Result<(), Failure> {
        let delivery = &Delivery::new(self.chat, self.platform, self.entry, self.request);
        if self.entry.claims > MAX_CLAIMS {
            let apology = Card::text(say!("chat-interrupted"));
            return delivery.show(REPLY, apology).await;
        }
        let _slot = match &self.request.task {
            Task::Turn { .. } | Task::Scheduled { .. } => None,
            Task::Verify(Target::Answer(None)) => {
                self.chat.wait_for_turn(self.entry).await;
                self.chat.slots.for_errand(self.user()).await
            }
            _ => self.chat.slots.for_errand(self.user()).await,
        };
        match &self.request.task {
            Task::Turn { ask, read_thread } => self.turn(delivery, ask, *read_thread).boxed().await,
            Task::ShowSql(of) => self.show_sql(delivery, of).boxed().await,
            Task::SendCsv(of) => self.show_result(delivery, of, Card::csv).boxed().await,
            Task::Open(of) => self.show_result(delivery, of, |result| Card::opened(result, of)).boxed().await,
            Task::SendWorkbook(answer) => self.send_workbook(delivery, answer).boxed().await,
            Task::Rate { of, good } => self.rate(of, *good).boxed().map(Ok).await,
            Task::Verify(target) => self.verify(delivery, target).boxed().await,
            Task::Teach { term, definition } => self.teach(delivery, term, definition).boxed().await,
            Task::Curate(task) => self.curate(delivery, task).boxed().await,
            Task::OfferTimes(answer) => delivery.show(REPLY, Card::times_for(answer)).await,
            Task::Schedules(command) => delivery.show(REPLY, self.manage_schedules(*command).await).await,
            Task::Scheduled { schedule, due } => self.run_schedule(delivery, schedule, *due).boxed().await,
            Task::Say(text) => delivery.show(REPLY, Card::text(text)).await,
            Task::Whisper(text) => self.tell(Card::text(text)).map(Ok).await,
        }
    }

    async fn show_sql(&self, delivery: &Delivery<'_>, of: &ResultRef) -> Result<(), Failure> {
        let result = match self.stored_result(of).await {
            Ok(result) => result,
            Err(why) => return self.post_ephemeral_or_public(delivery, Card::text(why.to_string())).await,
        };
        let steps = self.chat.stored_turn(&of.answer).await.map(|turn| turn.answer.steps);
        let mut card = Card::text(say!("layout-sql-behind"));
        card.show_workings(Some(&result), &steps.unwrap_or_default());
        if !self.platform.lay_out(&card, Style::Rich).whole_sql {
            card.attach_sql(&result.query.sql);
        } else if self.post_ephemeral(&card).await.is_ok() {
            return Ok(());
        }
        self.show_data(delivery, card).await
    }

    async fn show_result(
        &self,
        delivery: &Delivery<'_>,
        of: &ResultRef,
        card: impl Fn(&QueryResult) -> Card,
    ) -> Result<(), Failure> {
        match self.stored_result(of).await {
            Ok(result) => self.show_data(delivery, card(&result)).await,
            Err(why) => self.post_ephemeral_or_public(delivery, Card::text(why.to_string())).await,
        }
    }

    async fn send_workbook(&self, delivery: &Delivery<'_>, id: &str) -> Result<(), Failure> {
        match self.chat.service.stored_answer(id, &self.asker(Rank::Ignored).await).await {
            Ok(answer) => {
                self.show_data(delivery, Card::text(crate::say!("files-workbook")).with_workbook(&answer))
                    .await
            }
            Err(why) => self.post_ephemeral_or_public(delivery, Card::text(why.to_string())).await,
        }
    }

    async fn stored_result(&self, of: &ResultRef) -> Result<QueryResult, Unavailable> {
        self.chat.service.stored_result(of, &self.asker(Rank::Ignored).await).await
    }

    pub async fn asker(&self, rank: Rank) -> Asker {
        self.chat.describe(&self.request.from, rank).await
    }

    pub fn user(&self) -> &str {
        &self.request.from.user
    }

    pub async fn post_ephemeral_or_public(&self, delivery: &Delivery<'_>, card: Card) -> Result<(), Failure> {
        match self.post_ephemeral(&card).await {
            Ok(()) => Ok(()),
            Err(_) => delivery.show(REPLY, card).await,
        }
    }

    /// Posts an ephemeral message, for what is not worth one that everyone sees.
    pub async fn tell(&self, card: Card) {
        if let Err(failure) = self.post_ephemeral(&card).await {
            tracing::debug!("{} could not be told: {failure}", self.user());
        }
    }

    async fn post_ephemeral(&self, card: &Card) -> Result<(), Failure> {
        let page = first_page(self.platform, card);
        let place = self.request.clicked_at.as_ref().unwrap_or(&self.request.from.place);
        with_retries(TRIES, || self.platform.post_ephemeral(place, self.user(), &page)).await
    }
}
