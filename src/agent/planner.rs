//! Asks the model for an action, and asks again with what went wrong, until there is an answer or
//! a clear failure.
//!
//! It and the actions import each other, as a report or a schedule plans further questions.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::actions::explore::{self, Exploration};
use super::actions::{Plan, QueryPlan, metric};
use super::call::Caller;
use super::streaming::{self, StreamingPlan, Unread};
use super::{Draft, Turn, present, prompt, settled};
use crate::database::QueryError;
use crate::domain::{Action, Answer, Finding, Query, Status, Step, Usage};
use crate::knowledge::Recall;
use crate::model::{Message, ModelError, Request};
use crate::pipeline::Rows;
use crate::render::json::word;
use crate::say;

const MAX_REPAIRS: u32 = 3;
const MAX_LOOKS: u32 = 2;

/// The state of planning one question: its transcript, its budget and its last failed attempt.
pub struct Planner<'a> {
    pub turn: Turn<'a>,
    pub question: &'a str,
    pub transcript: Request,
    pub budget: Budget,
    /// Whether the question is a report's section, which must be answered with one query.
    pub is_section: bool,
    /// This is called when the model starts to reply, which is when the provider's cache becomes readable.
    pub on_reply: &'a (dyn Fn() + Sync),
    /// The plan whose query was last sent back for repair. Its reply is still read, for `fix` or `keep`.
    pub sent_back: Option<StreamingPlan>,
    /// The last query that the checks called wrong, and its rows.
    pub disputed: Option<(String, Box<Rows>)>,
    pub has_taken_lesson: bool,
    pub exploration: Exploration,
    caller: Caller,
}

/// Counts the extra model calls that a question has used.
#[derive(Default)]
pub struct Budget {
    pub looks: u32,
    repairs: u32,
    has_had_more_room: bool,
    has_been_asked_again: bool,
}

pub enum Next {
    /// The answer, with its plan if that may be cached.
    Done(Box<(Draft, Option<QueryPlan>)>),
    /// The transcript has grown, and the model replies again.
    Again,
}

pub enum AttemptError {
    Query {
        sql: String,
        error: QueryError,
    },
    /// The query ran, and the checks say that its figures are wrong.
    Disputed {
        sql: String,
        rows: Box<Rows>,
    },
    Model(ModelError),
}

/// Plans and answers `question`. `task` is the question as the model should read it.
pub async fn answer(turn: Turn<'_>, question: &str, task: &str) -> Draft {
    let Some(caller) = turn.caller() else { return turn.without_model().await.into() };
    turn.agent.charts.warm();
    let recall = recall(turn, question).await;
    let mut planner = Planner::new(turn, caller, question, &recall, task);
    match turn.agent.plans.slot(&planner).await {
        None => planner.solve().await.0,
        Some(slot) => slot.replay_or_solve(planner).await,
    }
}

pub async fn recall(turn: Turn<'_>, question: &str) -> Recall {
    let results = turn.conversation.history.iter().flat_map(|turn| &turn.answer.results);
    let earlier: Vec<&Query> = results.map(|result| &result.query).collect();
    turn.agent.knowledge.recall(turn.reader, question, &earlier, turn.progress).await
}

impl<'a> Planner<'a> {
    pub fn new(turn: Turn<'a>, caller: Caller, question: &'a str, recall: &Recall, task: &str) -> Self {
        Self {
            turn,
            question,
            transcript: prompt::plan_request(turn.reader, turn.conversation, recall, task),
            budget: Budget::default(),
            is_section: false,
            on_reply: &|| {},
            sent_back: None,
            disputed: None,
            has_taken_lesson: false,
            exploration: Exploration::default(),
            caller,
        }
    }

    /// Calls the model until there is an answer. Also returns the plan, if it may be cached.
    pub async fn solve(&mut self) -> (Draft, Option<QueryPlan>) {
        loop {
            let next = match self.next_plan().await {
                Ok((plan, unread)) => plan.perform(self, unread).await,
                Err(error) => Err(error.into()),
            };
            match next.unwrap_or_else(|error| self.recover(error)) {
                Next::Done(mut done) => {
                    // What was explored tells more than words alone, or than a later failure.
                    if done.0.answer.queries().next().is_none()
                        && let Some(draft) = explore::conclude(self)
                    {
                        *done = (draft, None);
                    }
                    self.mark_personal(&mut done.0.answer);
                    return *done;
                }
                Next::Again => {}
            }
        }
    }

    pub fn mark_personal(&self, answer: &mut Answer) {
        let Turn { conversation, reader, .. } = self.turn;
        // In a follow-up, "my mistake" or "my guess" says nothing of the query.
        let opening = if conversation.history.is_empty() { self.question } else { "" };
        conversation.asker.mark(answer, opening, reader.dialect());
    }

    /// Runs a plan from the cache. Returns `None` if it now fails, or the checks call it wrong.
    pub async fn replay(&self, plan: &QueryPlan) -> Option<Draft> {
        // The key covers the prompt, which does not hold all that a metric is compiled from.
        let Turn { agent, reader, progress, .. } = self.turn;
        let mut query = metric::renewed(self.turn, plan.query().0).await.ok()?;
        query.sql = agent.knowledge.expand_metrics(reader, &query.sql, progress).await.ok()?;
        match settled::run(self.turn, query).await {
            Ok(result) if !result.is_wrong() => {
                let commenter = (plan.why == Some(true)).then(|| self.turn.commenter());
                let comment = commenter.and_then(|it| it.comment(std::slice::from_ref(&result)));
                Some(Draft { answer: present::single(Action::Query, result), comment })
            }
            Err(held) if held.approval.is_some() => Some((*held).into()),
            _ => None,
        }
    }

    /// Adds the model's reply and its outcome to the transcript. `action` must obey the schema.
    pub fn add_exchange(&mut self, action: Json, outcome: String) {
        self.transcript.messages.push(Message::Assistant(json!({ "do": action }).to_string()));
        self.transcript.messages.push(Message::User(outcome));
    }

    /// Returns as soon as there is something to act on, with the rest of the reply if it has not ended.
    async fn next_plan(&mut self) -> Result<(Plan, Option<Unread>), ModelError> {
        let mut step =
            self.turn.progress.start(if self.budget.repairs == 0 { Step::Plan } else { Step::Repair });
        let mut call = self.caller.start(&self.transcript).await?;
        let first_text = call.advance().await;
        (self.on_reply)();
        first_text?;
        while call.advance().await? {
            if let Some(plan) = streaming::so_far(&call).filter(Plan::can_start_early) {
                step.set_completed(true);
                return Ok((plan, Some(Unread { call, step })));
            }
        }
        let plan = Plan::read(&call.whole()?)?;
        step.set_completed(true);
        Ok((plan, None))
    }

    /// Tells the model what went wrong, or gives up.
    fn recover(&mut self, error: AttemptError) -> Next {
        let is_last_chance = self.budget.repairs == MAX_REPAIRS;
        let (sql, complaint) = match error {
            AttemptError::Model(ModelError::OutOfRoom) if !self.budget.has_had_more_room => {
                self.budget.has_had_more_room = true;
                self.transcript.max_tokens *= 4;
                return Next::Again;
            }
            AttemptError::Model(ModelError::Malformed(why)) if !self.budget.has_been_asked_again => {
                self.budget.has_been_asked_again = true;
                let outcome =
                    format!("That reply could not be used: {why}. Reply again, with one line of JSON.");
                self.add_exchange(json!({"reply": "…"}), outcome);
                return Next::Again;
            }
            AttemptError::Model(error @ ModelError::PromptCut { .. }) => {
                // Any disputed rows may have come of a cut prompt too.
                return Answer::failed(error.for_asker()).into();
            }
            AttemptError::Model(error) => return self.give_up(Answer::failed(error.for_asker())),
            AttemptError::Query { error, .. } if is_last_chance || !error.is_repairable() => {
                return self.give_up(failure_after(self.budget.repairs, &error));
            }
            AttemptError::Query { sql, error } => {
                let how = if self.sent_back.is_some() { "with fix, or in full" } else { "in full" };
                let complaint = format!(
                    "That query failed: {error}\nReply again {how}. The SQL must differ from every \
                     earlier attempt, and still answer the same question."
                );
                (sql, complaint)
            }
            AttemptError::Disputed { sql, rows } => {
                let is_repeated = self.disputed.as_ref().is_some_and(|(earlier, _)| *earlier == sql);
                let complaint = format!(
                    "{}\nReply in full with SQL that mends it.{}",
                    evidence(&rows.findings, self.turn.reader.withholds_values()),
                    if self.sent_back.is_some() {
                        " Only if the question calls for exactly this, reply with keep."
                    } else {
                        ""
                    }
                );
                self.disputed = Some((sql.clone(), rows));
                if is_last_chance || is_repeated {
                    return self.give_up(Answer::default());
                }
                (sql, complaint)
            }
        };
        self.budget.repairs += 1;
        self.turn.meter.add(Usage { repairs: 1, ..Usage::default() });
        let outcome = format!("{complaint} (Correction {} of {MAX_REPAIRS}.)", self.budget.repairs);
        self.add_exchange(QueryPlan::replayed(&sql, self.question), outcome);
        Next::Again
    }

    /// Ends with the last disputed rows, if any, as they tell the asker more than a later error does.
    fn give_up(&mut self, failure: Answer) -> Next {
        let Some((sql, rows)) = self.disputed.take() else { return failure.into() };
        let query = Query { sql, title: self.question.to_owned(), ..Query::default() };
        present::single(Action::Query, self.turn.presenter().present(query, *rows, None)).into()
    }
}

impl Budget {
    /// Counts one more look, if there is one left.
    pub fn take_look(&mut self) -> bool {
        let is_left = self.looks < MAX_LOOKS;
        self.looks += u32::from(is_left);
        is_left
    }
}

impl<T: Into<Draft>> From<T> for Next {
    fn from(draft: T) -> Self {
        Self::Done(Box::new((draft.into(), None)))
    }
}

impl From<ModelError> for AttemptError {
    fn from(error: ModelError) -> Self {
        Self::Model(error)
    }
}

/// Words the findings for the model. They can quote the data, so `only_kinds` gives only their kinds.
pub fn evidence(findings: &[Finding], only_kinds: bool) -> String {
    let wrong = findings.iter().filter(|finding| finding.is_wrong());
    let mut lines = wrong.map(|finding| match only_kinds {
        true => format!("- ({}) {}", word(finding.basis()), json!(finding.kind)),
        false => format!("- ({}) {} {}", word(finding.basis()), finding.in_english(), finding.remedy),
    });
    format!("That query ran, and checks against the data found this:\n{}", lines.join("\n"))
}

fn failure_after(repairs: u32, error: &QueryError) -> Answer {
    let mut answer = present::query_failure(error);
    // A syntax error is the model's failure, not a refusal of what the asker wanted.
    if matches!(error, QueryError::Refused(refusal) if refusal.is_syntax()) {
        answer.status = Status::Failed;
    }
    if repairs > 0 {
        answer.text = say!("failure-attempts", attempts = repairs + 1, why = answer.text);
    }
    answer
}
