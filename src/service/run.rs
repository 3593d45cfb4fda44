//! Runs the agent under one asker's rights, and decides who may see what it says.

use std::sync::Mutex;
use std::sync::atomic::Ordering;

use futures::FutureExt;
use itertools::Itertools;
use tokio::time::{Duration, Instant, timeout_at};

use super::approval::address_to_approvers;
use super::audience::{Audience, Records, clearance_of};
use super::entry::Entry;
use super::files::Brought;
use super::{Listeners, Service, Source};
use crate::access::{Clearance, People, Readers};
use crate::agent::{Conversation, Draft, KnownAsker, Turn};
use crate::database::{QueryError, Terms};
use crate::domain::{Action, Answer, Ask, Asked, Progress, Question, Status, locked};
use crate::render::number;
use crate::store::StoredTurn;
use crate::{locale, say};

/// This much time is allowed after the model's deadline, to draw and show rows that were already fetched.
const GRACE: Duration = Duration::from_secs(5);

pub(super) struct Run<'a> {
    pub service: &'a Service,
    pub source: &'a Source,
    pub question: &'a Question,
    pub brought: &'a Brought,
    pub entry: &'a Entry<'a>,
    /// Whether the turn's queries have been approved.
    pub is_approved: bool,
    /// Whether the answer goes only to the asker, whatever it holds.
    pub is_private: bool,
}

impl Run<'_> {
    /// Runs the agent. The comment is left to stream later only if everyone present may watch it.
    pub async fn answer(&self, mut history: Vec<StoredTurn>, listeners: Listeners) -> (Draft, Clearance) {
        let &Self { service, source, question, entry, .. } = self;
        let (listener, readers) = listeners.hold_back();
        let deadline = Instant::now() + service.limits.time;
        let working = async {
            if let Err(why) = service.check_once(source).await? {
                tracing::error!("{why}");
                return Ok((Answer::refused(say!("refusal-not-safe")).into(), Clearance::default()));
            }
            let (audience, told) =
                tokio::join!(service.audience(source, &question.asker), self.introduction());
            let audience = &audience?.tagged(entry.tag());
            let asker = &self.known_asker(told.clone(), &audience.rights.rules.catalog);
            let is_open = audience.is_even() && !self.is_private;
            let terms = self.confine(&mut history, audience, asker);
            let reader = audience.reader(source, terms, entry.query_log.clone());
            let (reader, read) = self.attach(reader, &history).boxed().await;
            let reader = &reader;
            let for_rerun = matches!(question.ask, Ask::Rerun { .. });
            let archive = &Records { service, audience, lent: Mutex::default(), for_rerun };
            let conversation =
                Conversation { question, asker, history: &history, today: reader.now().date_naive() };
            let (agent, progress, meter) = (&source.agent, &entry.relay(&listener, is_open), &entry.meter);
            let turn = Turn { agent, conversation, reader, archive, progress, meter, deadline };

            let Draft { mut answer, mut comment } = match self.is_only_a_file() {
                true => {
                    Answer { text: say!("files-ask-away", read = read.join(" ")), ..Answer::default() }.into()
                }
                false => turn.answer(&question.ask).await,
            };
            self.remember(told, asker, &mut answer).await;
            self.note_files(reader, &mut answer).await;
            answer.notes.splice(..0, read.into_iter().filter(|_| !self.is_only_a_file()));
            if !answer.results.is_empty() {
                answer.asked.get_or_insert(Asked::new(question.ask.text(), reader.now()));
            }
            if let Some(unwatched) = comment.take_if(|_| !is_open) {
                answer = unwatched.add_to(answer, progress).await;
            }
            let is_telling =
                !audience.is_even() && audience.is_given_away_by(source, question, reader, &answer).await;
            let mut clearance =
                audience.clearance_for(&answer, reader, &entry.query_log, &locked(&archive.lent));
            clearance.reads.take_if(|_| is_telling);
            if history.iter().any(|turn| clearance_of(turn).had_files == Some(true)) {
                clearance.had_files = Some(true);
            }
            let follows_private = history.iter().any(|turn| !audience.channel_may_see(turn));
            if !audience.is_even() && (follows_private || !audience.channel_clears(&clearance)) {
                answer.private_to = Some(question.asker.user.clone());
            }
            Ok((Draft { answer, comment }, clearance))
        };
        let alone = |answer: Answer| (answer.into(), Clearance::default());
        let (readers, worked) = tokio::join!(biased; readers, timeout_at(deadline + GRACE, working.boxed()));
        // A private answer pauses a schedule, and a failed look-up should not.
        if matches!((&readers, &question.ask), (Readers::Unknown(_), Ask::Replay { .. })) && !self.is_approved
        {
            return alone(Answer::failed(say!(People::UNKNOWN)));
        }
        let (mut draft, clearance) = match worked {
            Ok(Ok(answered)) => answered,
            Ok(Err(QueryError::Refused(refusal))) => alone(Answer::refused(refusal.for_asker())),
            Ok(Err(error)) => alone(Answer::failed(error.for_asker())),
            Err(_) => alone(Answer::failed(say!(
                "failure-too-slow",
                seconds = locale::respelt(&service.limits.time.as_secs_f64().to_string())
            ))),
        };
        let answer: &mut Answer = &mut draft.answer;
        answer.database = Some(source.name.clone());
        answer.notes.extend(source.note.clone().filter(|_| !answer.results.is_empty()));
        let trace = &entry.trace;
        let id =
            if trace.is_estimated.load(Ordering::Relaxed) { "note-scanned-at-most" } else { "note-scanned" };
        answer.notes.extend(
            trace.scanned.bytes().map(|bytes| say!(id, size = locale::respelt(&number::bytes(bytes)))),
        );
        address_to_approvers(answer, source, service.now(), trace.held.bytes());
        if readers != Readers::Served {
            draft = self.for_asker_alone(draft, readers, &listener).await.into();
        }
        (draft, clearance)
    }

    /// For a channel that someone who is not served may be able to read.
    async fn for_asker_alone(
        &self,
        Draft { mut answer, comment }: Draft,
        readers: Readers,
        listener: &Progress,
    ) -> Answer {
        if let Readers::Unknown(why) = readers {
            answer.notes.push(say!("note-readers-unknown", why = why));
        }
        if let Some(comment) = comment {
            answer = comment.add_to(answer, &self.entry.relay(listener, false)).await;
        }
        Answer { private_to: Some(self.question.asker.user.clone()), ..answer }
    }

    /// Cuts `history` down to what the model may be shown, and returns the terms of this turn's queries.
    fn confine(&self, history: &mut Vec<StoredTurn>, audience: &Audience, asker: &KnownAsker) -> Terms {
        let &Self { service, source, question, .. } = self;
        history.retain(|turn| {
            turn.answer.database.as_ref() == Some(&source.name) && audience.asker_may_see(turn)
        });
        // A lesson reaches other people's prompts only from the corpus, once it is in force.
        history.retain(|StoredTurn { question: earlier, answer, .. }| {
            earlier.asker.user == question.asker.user
                || answer.teaching.is_none()
                || !answer.results.is_empty()
        });
        let hold = source.policy.hold().filter(|_| !self.is_approved && !question.asker.is_operator());
        let typed = typed(question, history, service.limits.question_characters);
        let terms = Terms {
            // The asker could as well type their own name, so counting it as typed gives them nothing new.
            typed: typed.map(|typed| format!("{typed}\n{}", asker.aliases.join("\n"))),
            hold,
            is_approved: self.is_approved,
            ..service.terms(source, &question.asker)
        };
        history
            .iter_mut()
            .filter(|it| terms.withholds_values || it.answer.is_withheld)
            .for_each(forget_values);
        terms
    }
}

/// What people typed in this conversation, in lower case. `None` where no model writes the SQL.
fn typed(question: &Question, history: &[StoredTurn], most_characters: usize) -> Option<String> {
    // A model's own SQL may look up no more masked values than a question could hold, now or in a follow-up.
    let is_bulk = |asked: &Question| {
        asked.asker.origin.capabilities().is_read_by_model
            && asked.ask.text().chars().count() > most_characters
    };
    if matches!(
        question.ask.without_forecast(),
        Ask::Sql { .. } | Ask::Metric { .. } | Ask::Replay { .. } | Ask::Rerun { .. } | Ask::Rechart { .. }
    ) {
        return is_bulk(question).then(String::new);
    }
    let questions = history.iter().map(|turn| &turn.question).chain([question]).filter(|own| !is_bulk(own));
    let mut texts =
        questions.flat_map(|own| own.context.iter().map(|said| said.text.clone()).chain([own.ask.text()]));
    Some(texts.join("\n").to_lowercase())
}

/// Hides an earlier turn's rows and headline from the model, and leaves its question and SQL.
fn forget_values(turn: &mut StoredTurn) {
    turn.rows_expired = true;
    let answer = &mut turn.answer;
    if !answer.results.is_empty() || answer.status == Status::Failed || answer.action == Action::Rechart {
        answer.text = "(shown only to the asker)".into();
    }
}
