//! The messages around a rating, an approved answer and a taught definition.

use super::button::{Act, Button};
use super::delivery::{Delivery, REPLY};
use super::job::Job;
use super::request::Target;
use super::retry::until_stored;
use super::{Card, Failure, Rank};
use crate::domain::ResultRef;
use crate::say;
use crate::service::Rated;

impl Job<'_> {
    pub async fn rate(&self, of: &ResultRef, good: bool) {
        let asker = self.asker(Rank::Matters).await;
        let card = match until_stored(|| self.chat.service.rate(&asker, of, good)).await {
            Err(why) => Card::text(why.to_string()),
            Ok(_) if !good => Card::text(say!("feedback-noted-bad")),
            Ok(Rated { approvable }) => {
                let mut card = Card::text(say!("feedback-noted"));
                if let Some(title) = approvable {
                    card.paragraphs.push(say!("feedback-may-approve", question = title));
                    card.buttons.push(Button::new(
                        say!("feedback-approve-answer"),
                        Act::Verify(of.position),
                        &of.answer,
                    ));
                }
                card
            }
        };
        self.tell(card).await;
    }

    pub async fn verify(&self, delivery: &Delivery<'_>, target: &Target) -> Result<(), Failure> {
        let verified = async {
            let (asker, of) = (self.asker(Rank::Matters).await, self.result_meant(target).await?);
            let verified = until_stored(|| self.chat.service.verify(&asker, &of)).await;
            let (id, query) = verified.map_err(|why| why.to_string())?;
            let mut card = Card::text(say!("feedback-verified", question = query.title));
            card.footer.push(say!("feedback-undo", id = id));
            Ok(card)
        };
        self.confirm(delivery, verified.await).await
    }

    pub async fn teach(&self, delivery: &Delivery<'_>, term: &str, definition: &str) -> Result<(), Failure> {
        let (asker, conversation) = (self.asker(Rank::Matters).await, &self.entry.conversation);
        let taught = until_stored(|| self.chat.service.teach(&asker, conversation, term, definition)).await;
        let card = taught.as_ref().map(|answer| Card::text(&answer.text));
        self.confirm(delivery, card.map_err(|why| why.to_string())).await?;
        self.tell_curators(delivery, &taught.unwrap_or_default()).await
    }

    /// Announces a lesson to everyone. A refusal is shown only to the person, where that is possible.
    pub async fn confirm(
        &self,
        delivery: &Delivery<'_>,
        lesson: Result<Card, String>,
    ) -> Result<(), Failure> {
        match lesson {
            Ok(card) => delivery.show(REPLY, card).await,
            Err(why) => self.post_ephemeral_or_public(delivery, Card::text(why)).await,
        }
    }

    async fn result_meant(&self, target: &Target) -> Result<ResultRef, String> {
        let turn = match target {
            Target::Result(of) => return Ok(of.clone()),
            Target::Answer(Some(id)) => self.chat.stored_turn(id).await,
            Target::Answer(None) => {
                until_stored(|| self.chat.service.latest_with_rows(&self.entry.conversation)).await
            }
        };
        match turn.ok_or_else(|| say!("feedback-no-answer"))? {
            turn if turn.answer.has_sections() => Err(say!("feedback-by-section")),
            turn => Ok(ResultRef { answer: turn.question.id, position: 0 }),
        }
    }
}
