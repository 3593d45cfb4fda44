//! What comes of a lesson: a curator's takes effect, and anyone else's waits for a curator. Each method's
//! outer error comes from the store, and the call can then be made again.

use anyhow::Result;
use itertools::Itertools;

use super::audience::is_open_to;
use super::feedback::RECENT_TURNS;
use super::{Service, Source, Unavailable};
use crate::domain::{Answer, Ask, Asker, Question, Teaching, TeachingStage};
use crate::knowledge::{Entry, Proposal};
use crate::say;

/// A button can be pressed long after its answer has left the history that a turn reads.
const TURNS_WITH_BUTTONS: u32 = 500;

/// A curator's decision on a proposal.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Approve,
    /// Approve it in these words instead.
    Edit(String),
    Reject,
}

/// A proposal, with what a curator should know of it.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Pending {
    #[serde(flatten)]
    pub proposal: Proposal,
    pub database: String,
    pub wording: String,
    /// Sentences on what it would enforce, replace or contradict.
    pub remarks: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Settled {
    pub proposal: Proposal,
    /// What is now in force. `None` if the proposal was rejected.
    pub kept: Option<Entry>,
    /// The outcome, quoted back.
    pub text: String,
}

impl Service {
    /// Acts on the lesson in `answer`, and says so there. `asker` must have their rank looked up.
    pub(super) async fn take_lesson(
        &self,
        source: &Source,
        asker: &Asker,
        answer: &mut Answer,
    ) -> Result<()> {
        let Some(mut teaching) = answer.teaching.take() else { return Ok(()) };
        let text = self.advance(source, asker, &mut teaching).await?;
        if answer.text.is_empty() {
            answer.text = text;
        } else {
            answer.notes.insert(0, text);
        }
        answer.teaching = Some(teaching).filter(|it| it.stage != TeachingStage::Requested);
        Ok(())
    }

    /// Whether `ask` is not in the asker's own words: it is behind a button that the model wrote, or is
    /// someone else's message, for which the asker has only named the database.
    pub(super) async fn is_second_hand(&self, asked: &Question, ask: &Ask) -> Result<bool> {
        let Ask::Question(text) = ask else { return Ok(false) };
        let turns = self.store.recent_turns(&asked.conversation, TURNS_WITH_BUTTONS, self.now()).await?;
        let is_anothers = |earlier: &Question| earlier.ask == *ask && earlier.asker.user != asked.asker.user;
        Ok(turns
            .iter()
            .any(|turn| turn.answer.offers(text) || *ask != asked.ask && is_anothers(&turn.question)))
    }

    /// Moves a requested lesson on, if it can be. Returns what to tell the asker.
    async fn advance(&self, source: &Source, asker: &Asker, teaching: &mut Teaching) -> Result<String> {
        let (knowledge, lesson) = (&source.agent.knowledge, teaching.wording.clone());
        let entry: Entry = serde_json::from_value(teaching.entry.clone())?;
        let opening = if teaching.stage == TeachingStage::Offered {
            say!("feedback-offer", lesson = lesson)
        } else if self.people.is_curator(asker) {
            teaching.stage = TeachingStage::Kept(knowledge.keep(&entry, self.name_of(asker)).await?);
            return Ok(quoted_back(&entry, &teaching.remarks));
        } else if let Some(id) = knowledge.propose(&entry, asker, self.now()).await? {
            teaching.stage = TeachingStage::Proposed(id.clone());
            say!("feedback-proposed", lesson = lesson, id = id)
        } else {
            return Ok(say!("feedback-too-many"));
        };
        Ok([&opening].into_iter().chain(&teaching.remarks).join("\n"))
    }

    /// Defines a term for the conversation's database, or proposes that. The answer says which.
    pub async fn teach(
        &self,
        asker: &Asker,
        conversation: &str,
        term: &str,
        definition: &str,
    ) -> Result<Result<Answer, Unavailable>> {
        let mut history = self.store.recent_turns(conversation, RECENT_TURNS, self.now()).await?;
        history.retain(|turn| is_open_to(turn, asker));
        let about = Question::new(conversation, asker.clone(), Ask::Help);
        let prepared = self.admits(asker).and_then(|()| {
            let chosen = self.sources.choose(&about, &history);
            let (source, _) = chosen.map_err(|_| Unavailable(say!("feedback-which-database")))?;
            Ok((source, Entry::term(term, definition).map_err(|why| Unavailable(why.to_string()))?))
        });
        let (source, entry) = match prepared {
            Ok(prepared) => prepared,
            Err(why) => return Ok(Err(why)),
        };
        // Teaching needs no database, so it goes on without remarks if the rights cannot be worked out.
        let remarks = match self.audience(&source, asker).await {
            Ok(audience) => audience.remarks_on(&source, &entry).await,
            Err(_) => Vec::new(),
        };
        let (wording, entry, stage) =
            (entry.wording(), serde_json::to_value(entry)?, TeachingStage::Requested);
        let teaching = Some(Teaching { entry, wording, remarks, stage });
        let mut answer = Answer { teaching, ..Answer::default() };
        self.take_lesson(&source, asker, &mut answer).await?;
        Ok(Ok(answer))
    }

    /// The proposals that wait, for a curator.
    pub async fn proposals(&self, asker: &Asker) -> Result<Result<Vec<Pending>, Unavailable>> {
        match self.requires_curator(asker) {
            Ok(()) => self.pending().await.map(Ok),
            Err(why) => Ok(Err(why)),
        }
    }

    /// One proposal, to be sent to the curators. It checks no rights.
    pub async fn proposal(&self, id: &str) -> Result<Option<Pending>> {
        Ok(self.pending().await?.into_iter().find(|it| it.proposal.id == id))
    }

    async fn pending(&self) -> Result<Vec<Pending>> {
        let mut all: Vec<Pending> = Vec::new();
        for source in self.sources.all() {
            let knowledge = &source.agent.knowledge;
            for proposal in knowledge.proposals().await? {
                let (wording, remarks) =
                    (proposal.entry.wording(), knowledge.remarks(&proposal.entry, None).await);
                all.push(Pending { proposal, database: source.name.clone(), wording, remarks });
            }
        }
        // Two sources can share their lessons.
        Ok(all.into_iter().unique_by(|it| it.proposal.id.clone()).collect())
    }

    /// Approves, edits or rejects a proposal. Of several curators, only the first settles it.
    pub async fn settle(
        &self,
        asker: &Asker,
        id: &str,
        ruling: &Ruling,
    ) -> Result<Result<Settled, Unavailable>> {
        if let Err(why) = self.requires_curator(asker) {
            return Ok(Err(why));
        }
        for source in self.sources.all() {
            let knowledge = &source.agent.knowledge;
            let Some(proposal) = knowledge.proposals().await?.into_iter().find(|it| it.id == id) else {
                continue;
            };
            let kept = match ruling {
                Ruling::Approve => Some(proposal.entry.clone()),
                Ruling::Edit(wording) => match proposal.entry.reworded(wording) {
                    Ok(entry) => Some(entry),
                    Err(why) => return Ok(Err(Unavailable(why.to_string()))),
                },
                Ruling::Reject => None,
            };
            let text = match &kept {
                Some(entry) => quoted_back(entry, &knowledge.remarks(entry, None).await),
                None => say!("feedback-rejected", lesson = proposal.entry.wording()),
            };
            if knowledge.close_proposal(id, kept.as_ref(), self.name_of(asker)).await? {
                return Ok(Ok(Settled { proposal, kept, text }));
            }
        }
        Ok(Err(Unavailable(say!("feedback-no-proposal", id = id))))
    }

    /// Removes the lesson with this id.
    pub async fn forget(&self, asker: &Asker, id: &str) -> Result<Result<(), Unavailable>> {
        if let Err(why) = self.requires_curator(asker) {
            return Ok(Err(why));
        }
        let mut is_removed = false;
        for source in self.sources.all() {
            is_removed |= source.agent.knowledge.forget(id).await?;
        }
        Ok(is_removed.then_some(()).ok_or_else(|| Unavailable(say!("feedback-no-lesson", id = id))))
    }

    /// The people and groups who curate, by id. It is empty if that is left to a platform's own admins.
    pub fn curators(&self) -> &[String] {
        self.people.named_curators()
    }

    pub(super) fn name_of<'a>(&self, asker: &'a Asker) -> &'a str {
        if asker.is_operator() { asker.origin.name() } else { &asker.user }
    }
}

fn quoted_back(entry: &Entry, remarks: &[String]) -> String {
    let (opening, undoing) =
        (say!("feedback-kept", lesson = entry.wording()), say!("feedback-undo", id = entry.id()));
    [&opening].into_iter().chain(remarks).chain([&undoing]).join("\n")
}
