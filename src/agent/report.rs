//! Reports: several questions answered side by side, under one summary.

use futures::{FutureExt, Stream, StreamExt, stream};
use itertools::Itertools;
use tokio_util::sync::CancellationToken;

use super::planner::{self, Planner};
use super::{Draft, Turn, settled};
use crate::agent::present;
use crate::domain::{
    Action, Answer, AnswerKind, Event, Finding, Progress, Query, QueryResult, SectionState, Status,
};
use crate::knowledge::Section;
use crate::{locale, say};

pub const MAX_SECTIONS: usize = 30;
const SECTIONS_AT_ONCE: usize = 10;

/// A section's result, or else its query and what stood in the way.
pub type SectionOutcome = Result<QueryResult, (Box<Query>, Box<Answer>)>;

/// Simultaneous requests all miss a provider's cache, so one section goes first and writes it.
#[derive(Default)]
pub struct PromptCache {
    pub written: CancellationToken,
    /// The section that goes first holds this lock.
    first: tokio::sync::Mutex<()>,
}

/// `topic` is a saved report's name, anything else for the model to outline, or empty for a list.
pub async fn on_topic(turn: Turn<'_>, topic: &str) -> Draft {
    let mut saved = turn.agent.knowledge.reports().await;
    if let Some(found) = saved.iter().position(|report| report.is_named(topic)) {
        let report = saved.swap_remove(found);
        let needs_model = report.sections.iter().any(|section| matches!(section, Section::Question(_)));
        let outcomes = answer_sections(turn, stream::iter(report.sections), &PromptCache::default()).await;
        let answer = assemble(report.title, outcomes);
        return Draft {
            comment: needs_model.then(|| turn.commenter().summary(&answer.results)).flatten(),
            answer,
        };
    }
    let listed = saved.iter().map(|report| format!("• {}: {}", report.id, report.title)).join("\n");
    let listed = if saved.is_empty() {
        say!("report-none-saved")
    } else {
        format!("{}\n{listed}", say!("report-saved"))
    };
    if topic.is_empty() {
        return Answer::message(Status::Answered, locale::sentences([say!("report-name-one"), listed]))
            .into();
    }
    if turn.agent.model.is_none() {
        return Answer::failed(format!("{} {listed}", turn.without_model().await.text)).into();
    }
    planner::answer(turn, topic, &format!("Plan a report on: {topic}")).await
}

/// Runs a report's queries again. It calls no model, so a section that had no query fails again.
pub async fn replay(turn: Turn<'_>, title: &str, queries: Vec<Query>, all_or_nothing: bool) -> Answer {
    let cache = &PromptCache::default();
    let runs = queries.into_iter().enumerate().map(|(position, query)| {
        let run = async move {
            if query.sql.is_empty() {
                return Err((query.into(), Answer::failed(say!("failure-section-nothing-to-run")).into()));
            }
            answer_section(turn, position, Section::Example(query.into()), cache).await
        };
        run.boxed()
    });
    let outcomes: Vec<_> = stream::iter(runs.collect_vec()).buffered(SECTIONS_AT_ONCE).collect().await;
    let mut obstacles = outcomes.iter().filter_map(|outcome| Some(&outcome.as_ref().err()?.1));
    match obstacles.find(|it| all_or_nothing && it.status == Status::Refused && it.approval.is_none()) {
        Some(refusal) => Answer { action: Action::Report, ..Answer::refused(&refusal.text) },
        None => assemble(title.to_owned(), outcomes),
    }
}

/// Starts each section as it arrives.
pub async fn answer_sections(
    turn: Turn<'_>,
    outline: impl Stream<Item = Section> + Send,
    cache: &PromptCache,
) -> Vec<SectionOutcome> {
    let running = outline.take(MAX_SECTIONS).enumerate().map(move |(position, section)| {
        answer_section(turn, position, section, cache).map(move |outcome| (position, outcome)).boxed()
    });
    let outcomes: Vec<_> = running.buffer_unordered(SECTIONS_AT_ONCE).boxed().collect().await;
    outcomes.into_iter().sorted_by_key(|(position, _)| *position).map(|(_, outcome)| outcome).collect()
}

async fn answer_section(
    turn: Turn<'_>,
    position: usize,
    section: Section,
    cache: &PromptCache,
) -> SectionOutcome {
    let (title, verified) = match section {
        Section::Example(query) => (query.title.clone(), Some(*query)),
        Section::Question(question) => {
            let verified = turn.verified(&question).await;
            (question, verified)
        }
    };
    let tell = |state| turn.progress.send(Event::Section { position, title: title.clone(), state });
    tell(SectionState::Working);
    // A section does not report its own steps, as those of several sections would be jumbled.
    let quiet = Turn { progress: &Progress::default(), ..turn };
    let mut outcome = match verified {
        Some(query) => settled::run(quiet, query.clone()).await.map_err(|instead| (query.into(), instead)),
        None => {
            let mut answer = plan_section(quiet, &title, cache).boxed().await;
            answer.results.pop().ok_or_else(|| (Box::default(), answer.into()))
        }
    };
    let query = outcome.as_mut().map_or_else(|(query, _)| &mut **query, |result| &mut result.query);
    if query.title.is_empty() {
        query.title = title.clone();
    }
    tell(if outcome.is_ok() { SectionState::Done } else { SectionState::Failed });
    outcome
}

async fn plan_section(turn: Turn<'_>, question: &str, cache: &PromptCache) -> Answer {
    let Some(caller) = turn.caller() else { return turn.without_model().await };
    let recall = planner::recall(turn, question).await;
    let asked = turn.conversation.question.ask.text();
    let task = format!(
        "The asker said: {asked}\nAnswer only this section of the report, with sql.\nQuestion: {question}"
    );
    let on_reply = || cache.written.cancel();
    let mut planner = Planner::new(turn, caller, question, &recall, &task);
    (planner.is_section, planner.on_reply) = (true, &on_reply);
    let _first = tokio::select! {
        biased;
        () = cache.written.cancelled() => None,
        first = cache.first.lock() => Some(first),
    };
    planner.solve().await.0.answer
}

/// A report whose summary is its sections' headlines, until a model writes a better one. If any
/// section is held, the whole report waits for approval.
pub fn assemble(title: String, outcomes: Vec<SectionOutcome>) -> Answer {
    let kind = AnswerKind::Sections(title);
    if outcomes.iter().any(|outcome| outcome.as_ref().is_err_and(|(_, instead)| instead.approval.is_some())) {
        let queries = outcomes.into_iter().filter_map(|outcome| match outcome {
            Ok(result) => Some(result.query),
            Err((_, instead)) => instead.approval?.queries.pop(),
        });
        return Answer::held(kind, queries.collect());
    }
    let failed = |(query, instead): (Box<Query>, Box<Answer>)| QueryResult {
        query: *query,
        headline: instead.text,
        failed: true,
        ..QueryResult::default()
    };
    let mut results = outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(failed)).collect_vec();
    Finding::keep_one_suspicion(results.iter_mut().map(|result| &mut result.findings));
    let notes = present::take_shared_notes(&mut results);
    let mut lines = results.iter().map(|result| match result {
        _ if result.failed => format!("• {}", say!("report-section-failed", title = result.query.title)),
        _ if result.is_wrong() => {
            format!("• {}", say!("report-section-unreliable", title = result.query.title))
        }
        _ => format!("• {}", result.headline),
    });
    let text = lines.join("\n");
    let status = if results.iter().all(|result| result.failed) { Status::Failed } else { Status::Answered };
    Answer { status, action: Action::Report, kind, text, results, notes, ..Answer::default() }
}
