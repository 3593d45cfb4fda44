//! Shows a turn while it runs. Events pile into one state, and each edit shows the latest.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::button::{Act, Button};
use super::card::step_times;
use super::delivery::Delivery;
use super::{Card, Failure};
use crate::domain::{Answer, Event, SectionState, Step, StepTime};
use crate::say;

/// A turn that ends sooner than this costs no edit for progress.
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, Default)]
pub(super) struct Live {
    running: Vec<Step>,
    finished: Vec<StepTime>,
    sections: BTreeMap<usize, (String, SectionState)>,
    draft: Option<Arc<Answer>>,
    streamed: String,
    /// Whether the model has taken the message up.
    pub is_engaged: bool,
}

impl Live {
    pub fn apply(&mut self, event: Event) {
        self.is_engaged |= event.tells_of_answer() || matches!(event, Event::Started(Step::Run | Step::Look));
        match event {
            Event::Started(step) => self.running.push(step),
            Event::Finished(time) => {
                if let Some(index) = self.running.iter().position(|step| *step == time.step) {
                    self.running.remove(index);
                }
                self.finished.push(time);
            }
            Event::Section { position, title, state } => drop(self.sections.insert(position, (title, state))),
            Event::Draft(answer) => self.draft = Some(answer),
            Event::Text(text) => self.streamed += &text,
            Event::Sql(_) => {}
        }
    }

    pub fn card(&self, id: &str) -> Card {
        let mut card = self.draft_card(id).unwrap_or_else(|| {
            let finished =
                step_times(&self.finished).into_iter().map(|(mark, line)| format!("{mark} {line}"));
            let running = self.running.iter().unique().map(|step| format!("… {}", step.label()));
            let sections = self.sections.iter().map(|(position, (title, state))| {
                let (mark, title) = match state {
                    SectionState::Working => ("…", title.clone()),
                    SectionState::Done => ("✓", title.clone()),
                    SectionState::Failed => ("⚠", say!("chat-section-failed", title = title)),
                };
                format!("{mark} {}. {title}", position + 1)
            });
            let mut card = Card::text(say!("chat-working"));
            card.footer.push(finished.chain(running).chain(sections).join("\n"));
            card
        });
        card.buttons = vec![Button::new(say!("chat-stop"), Act::Stop, id)];
        card
    }

    /// The card that stays when the asker stops the turn. Nothing is stored, so it has no buttons.
    pub fn stopped(&self, id: &str) -> Card {
        let mut card = self.draft_card(id).unwrap_or_default();
        card.paragraphs.push(say!("chat-stopped"));
        card.buttons.clear();
        card
    }

    fn draft_card(&self, id: &str) -> Option<Card> {
        let mut draft = Answer::clone(self.draft.as_ref()?);
        let so_far = format!("{} …", self.streamed.trim_end());
        if draft.text.is_empty() {
            draft.text = so_far;
            let done = draft.results.iter().zip(1..).filter(|(result, _)| !result.failed);
            draft.comment =
                Some(done.map(|(result, number)| format!("{number}. {}", result.headline)).join("\n"));
        } else {
            draft.comment = Some(so_far);
        }
        Some(Card::answer(&draft, id))
    }
}

/// Edits the reply until `ended`. An edit is never abandoned, so none can overtake the answer.
pub(super) async fn follow(
    delivery: &Delivery<'_>,
    mut live: watch::Receiver<Live>,
    ended: &CancellationToken,
) -> Result<(), Failure> {
    let mut shown = Live::default().card(delivery.id());
    let mut drafted = false;
    let mut pause = FIRST_PAUSE;
    loop {
        tokio::select! {
            biased;
            () = ended.cancelled() => return Ok(()),
            _ = live.wait_for(|live| live.draft.is_some()), if !drafted => {}
            () = tokio::time::sleep(pause) => {}
        }
        let now = live.borrow().clone();
        let card = now.card(delivery.id());
        let edited = if now.draft.is_some() && !drafted {
            drafted = true;
            delivery.show_draft(card.clone()).await?;
            true
        } else {
            card != shown && delivery.glance(&card).await?
        };
        pause = if edited { PAUSE } else { FIRST_PAUSE };
        if edited {
            shown = card;
        }
    }
}
