//! Turns a click into a request. Whoever clicks is the asker, so their own rights apply.

use std::sync::Arc;

use super::button::{Act, Press};
use super::curation::Curation;
use super::intake::new_conversation;
use super::request::{Journal, Request, Target, Task, place_of};
use super::retry::until_stored;
use super::{Chat, Person, PersonFacts, Place, fingerprint, schedule};
use crate::domain::{Ask, Standing};
use crate::locale::Language;
use crate::say;
use crate::service::Ruling;
use crate::store::inbox::InboxEntry;

#[derive(Clone, Debug)]
pub struct Click {
    /// Who clicked. Their place's `message` is the one that holds the button.
    pub from: Person,
    /// The id stays the same if one click is delivered twice.
    pub id: String,
    pub value: String,
}

impl Chat {
    /// `acknowledge` runs after the click is stored and before any work on it.
    pub async fn click(self: &Arc<Self>, click: Click, acknowledge: impl Future<Output = ()>) {
        let Click { mut from, id, value } = click;
        let Some(press) = Press::read(&value) else { return acknowledge.await };
        let mut id = from.place.key(&id);
        let entry = until_stored(|| self.store().entry(&press.answer)).await;
        let Some((shown_at, entry)) =
            entry.as_ref().and_then(|entry| shown_at(entry, &from.place)).zip(entry)
        else {
            return self
                .submit(id.clone(), id, Request::new(from, Task::Whisper(say!("chat-too-old"))), acknowledge)
                .await;
        };
        let task = match press.act.clone() {
            Act::Stop if entry.asker != from.user => {
                let asked = Request::of(&entry).map(|request| request.task);
                let language = match asked {
                    Some(Task::Turn { ask, .. }) => self.service.language(&entry.conversation, &ask).await,
                    _ => Language::English,
                };
                Task::Whisper(language.speak(|| say!("chat-not-yours-to-stop")))
            }
            Act::Stop => {
                until_stored(|| self.store().stop_entry(&entry.id)).await;
                self.stop_here(&entry.id);
                return acknowledge.await;
            }
            Act::Sql(position) => Task::ShowSql(press.result(position)),
            Act::Csv(position) => Task::SendCsv(press.result(position)),
            Act::Open(position) => Task::Open(press.result(position)),
            Act::Workbook => Task::SendWorkbook(press.answer),
            Act::Rate(position, good) => Task::Rate { of: press.result(position), good },
            Act::Verify(position) => Task::Verify(Target::Result(press.result(position))),
            Act::Chart(position, kind) => Task::turn(Ask::Rechart { of: press.result(position), kind }),
            Act::Again => Task::turn(Ask::Rerun { answer: press.answer }),
            Act::Decide(approve) => Task::turn(Ask::Decide { answer: press.answer, approve }),
            Act::Remember => Task::turn(Ask::Remember { answer: press.answer }),
            Act::Settle(proposal, approve) => {
                let ruling = if approve { Ruling::Approve } else { Ruling::Reject };
                Task::Curate(Curation::Settle { proposal, ruling })
            }
            Act::Schedule(time) => schedule::offer(&press.answer, time),
            Act::Choose(_) | Act::Other(_) => match self.question_behind(&entry, &press.act).await {
                Some(question) => Task::turn(Ask::Question(question)),
                None => {
                    Task::Whisper(self.service.language_of(&entry.id).await.speak(|| say!("chat-too-old")))
                }
            },
        };
        let is_choice = matches!(press.act, Act::Choose(_) | Act::Other(_));
        if is_choice || matches!(press.act, Act::Remember | Act::Schedule(Some(_))) {
            // A double click chooses once.
            id = from.place.key(&fingerprint(&[&value, &from.user]));
        }
        let asked_at = place_of(&entry).filter(|asked_at| asked_at.channel != shown_at.channel);
        let message = from.place.message.take().or(shown_at.message.clone());
        from.place = Place { message, callback: from.place.callback.take(), ..shown_at };
        let (conversation, request) = match asked_at {
            _ if matches!(press.act, Act::Settle(..)) => {
                (id.clone(), Request { clicked_at: Some(from.place.clone()), ..Request::new(from, task) })
            }
            None => (entry.conversation, Request::new(from, task)),
            // After a decision in a direct message, the answer still goes where the question was asked.
            Some(place) if matches!(press.act, Act::Decide(_)) => {
                let clicked_at = Some(std::mem::replace(&mut from.place, place));
                from.facts = PersonFacts { channel_standing: Standing::Unknown, ..from.facts };
                (entry.conversation, Request { clicked_at, ..Request::new(from, task) })
            }
            // An option needs the question that it answers, so it stays in that conversation.
            Some(_) if is_choice => (entry.conversation, Request::new(from, task)),
            Some(_) => (new_conversation(&from.place, &id), Request::new(from, task)),
        };
        self.submit(id, conversation, request, acknowledge).await;
    }

    async fn question_behind(&self, entry: &InboxEntry, act: &Act) -> Option<String> {
        let answer = self.stored_turn(&entry.id).await?.answer;
        match *act {
            Act::Choose(index) => answer.options.into_iter().nth(index),
            Act::Other(position) => answer.results.get(position)?.query.other_question(),
            _ => None,
        }
    }
}

/// Finds the clicked place among those that got the entry's answer. A button works nowhere else.
fn shown_at(entry: &InboxEntry, clicked: &Place) -> Option<Place> {
    let mut places = place_of(entry).into_iter().chain(Journal::of(entry).asides.into_values());
    places.find(|place| place.channel == clicked.channel || place.thread.as_ref() == Some(&clicked.channel))
}
