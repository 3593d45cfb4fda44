//! Sends an answer to those who may see it: the room, one person, or those who must approve it.

use futures::future::join_all;
use itertools::Itertools;

use super::delivery::{Delivery, REPLY, first_page};
use super::job::Job;
use super::retry::{until_stored, with_brief_retries};
use super::{Card, Failure, Style};
use crate::access::Readers;
use crate::domain::{Answer, Approval};
use crate::say;

const MAX_APPROVERS_TOLD: usize = 20;

impl Job<'_> {
    pub async fn deliver(&self, delivery: &Delivery<'_>, answer: &Answer) -> Result<(), Failure> {
        let mut cards = Card::all_of(answer, &self.entry.id, self.chat.settings.show_sql);
        // Nobody can approve SQL that they cannot read to its end.
        if let Some(sql) = cards[0].sql.clone().filter(|_| answer.approval.is_some())
            && !self.platform.lay_out(&cards[0], Style::Rich).whole_sql
        {
            cards[0].attach_sql(&sql);
        }
        let is_direct = self.request.from.place.private;
        let first = cards[0].clone();
        match answer.private_to.as_deref() {
            // A direct message is always the first asker's own, whoever has since decided on it.
            Some(user) if !is_direct => self.send_privately(delivery, user, cards).await?,
            _ => delivery.show_all(cards).await?,
        }
        if let Some(approval) = answer.approval.as_ref().filter(|_| is_direct || answer.private_to.is_some())
        {
            self.ask_approvers(delivery, approval, first).await?;
        }
        self.tell_curators(delivery, answer).await
    }

    /// Shows part of an earlier answer, in a channel that may have gained readers since.
    pub async fn show_data(&self, delivery: &Delivery<'_>, card: Card) -> Result<(), Failure> {
        match self.chat.readers(&self.request.from).await {
            Readers::Served => delivery.show(REPLY, card).await,
            _ => self.send_privately(delivery, self.user(), vec![card]).await,
        }
    }

    /// Replaces the buttons of the request that was decided on with who decided, and how.
    pub async fn close_request(&self, request: &str, approved: bool) {
        if until_stored(|| self.chat.service.decision_on(request)).await.as_ref() != Some(&self.entry.id) {
            return;
        }
        let place = self.request.clicked_at.as_ref().unwrap_or(&self.request.from.place);
        let turn = self.chat.stored_turn(request).await;
        let Some((turn, message)) = turn.zip(place.message.as_ref()) else { return };
        let id = if approved { "approval-approved-by" } else { "approval-rejected-by" };
        let name = self.platform.name_of(self.user()).await;
        let mut card = Card::text(say!(id, name = name));
        card.sql = Card::answer(&turn.answer, request).sql;
        if self.request.clicked_at.is_some() {
            card.paragraphs.push(say!("approval-outcome-elsewhere"));
        }
        let page = first_page(self.platform, &card);
        if let Err(failure) = with_brief_retries(|| self.platform.edit(place, message, &page)).await {
            tracing::debug!("a decided request keeps its buttons: {failure}");
        }
    }

    pub async fn send_privately(
        &self,
        delivery: &Delivery<'_>,
        user: &str,
        mut cards: Vec<Card>,
    ) -> Result<(), Failure> {
        cards[0].footer.push(say!("chat-why-private"));
        let whom = say!(if user == self.user() { "chat-to-you" } else { "chat-to-the-asker" });
        let notice = match send_aside(delivery, user, cards).await? {
            Ok(()) => say!("chat-sent-privately", whom = whom),
            Err(why) => say!("chat-not-sent-privately", whom = whom, why = why.to_string()),
        };
        delivery.show(REPLY, Card::text(notice)).await
    }

    /// Sends the request to each approver, as they cannot see one that was made, or is shown, in private.
    async fn ask_approvers(
        &self,
        delivery: &Delivery<'_>,
        approval: &Approval,
        mut card: Card,
    ) -> Result<(), Failure> {
        let name = self.platform.name_of(self.user()).await;
        card.paragraphs = vec![say!("approval-asked-by", name = name)];
        card.paragraphs.extend(approval.queries.iter().map(|query| query.title.clone()));
        let people = join_all(approval.approvers.iter().map(|id| self.platform.people_in(id))).await;
        let others = people.iter().flatten().unique().filter(|id| *id != self.user());
        let mut is_told = false;
        // A Discord role's id looks like a person's, and a message to one simply fails.
        for approver in others.take(MAX_APPROVERS_TOLD) {
            is_told |= send_aside(delivery, approver, vec![card.clone()]).await?.is_ok();
        }
        if is_told { Ok(()) } else { delivery.show("untold", Card::text(say!("approval-nobody-told"))).await }
    }
}

/// Sends cards by direct message. The inner error says why that failed, and the outer one ends the job.
pub(super) async fn send_aside(
    delivery: &Delivery<'_>,
    user: &str,
    cards: Vec<Card>,
) -> Result<Result<(), Failure>, Failure> {
    match async { delivery.aside(user).await?.show_all(cards).await }.await {
        Err(failure @ (Failure::TakenOver | Failure::BadToken(_))) => Err(failure),
        sent => {
            Ok(sent.inspect_err(|why| tracing::warn!("no direct message could be sent to {user}: {why}")))
        }
    }
}
