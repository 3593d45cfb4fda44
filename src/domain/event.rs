//! Progress. Events only report: the answer is the turn's return value.

use std::sync::Arc;
use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Answer;
use crate::say;

#[derive(Clone, Debug)]
pub enum Event {
    /// Steps overlap: the query runs while the rest of the plan arrives.
    Started(Step),
    Finished(StepTime),
    /// The SQL that is about to run.
    Sql(String),
    Section {
        position: usize,
        title: String,
        state: SectionState,
    },
    /// The answer without its comment or summary. It is sent only when one of those follows.
    Draft(Arc<Answer>),
    /// The next piece of the draft's comment or summary.
    Text(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SectionState {
    Working,
    Done,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Profile,
    Plan,
    Look,
    Run,
    Repair,
    Chart,
    Comment,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepTime {
    pub step: Step,
    pub seconds: f64,
    /// Whether the step failed, was stopped, or waits for approval.
    #[serde(default)]
    pub incomplete: bool,
}

impl Event {
    /// Whether it says more than that a step began or ended.
    pub fn tells_of_answer(&self) -> bool {
        !matches!(self, Self::Started(_) | Self::Finished(_))
    }
}

impl StepTime {
    pub fn mark(&self) -> char {
        if self.incomplete { '✗' } else { '✓' }
    }
}

impl Step {
    pub fn label(self) -> String {
        say!(match self {
            Self::Profile => "step-profile",
            Self::Plan => "step-plan",
            Self::Look => "step-look",
            Self::Run => "step-run",
            Self::Repair => "step-repair",
            Self::Chart => "step-chart",
            Self::Comment => "step-comment",
        })
    }
}

/// Where a turn's events go. The listener must not block. The default drops them.
#[derive(Clone)]
pub struct Progress(Arc<dyn Fn(Event) + Send + Sync>);

impl Progress {
    pub fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Arc::new(listener))
    }

    pub fn send(&self, event: Event) {
        (self.0)(event);
    }

    /// Reports `step` as started, and as finished when the timer is dropped. The step counts as incomplete
    /// unless the timer is told otherwise, so an early return or a cancellation is not shown as a success.
    pub fn start(&self, step: Step) -> StepTimer {
        self.send(Event::Started(step));
        let span = tracing::info_span!("step", ?step);
        StepTimer { progress: self.clone(), step, started: Instant::now(), span, completed: false }
    }
}

impl Default for Progress {
    fn default() -> Self {
        Self::new(drop)
    }
}

#[must_use = "the step finishes when this is dropped"]
pub struct StepTimer {
    progress: Progress,
    step: Step,
    started: Instant,
    span: tracing::Span,
    completed: bool,
}

impl StepTimer {
    pub fn set_completed(&mut self, completed: bool) {
        self.completed = completed;
    }
}

impl Drop for StepTimer {
    fn drop(&mut self) {
        let seconds = self.started.elapsed().as_secs_f64();
        tracing::debug!(parent: &self.span, seconds, "step finished");
        self.progress.send(Event::Finished(StepTime {
            step: self.step,
            seconds,
            incomplete: !self.completed,
        }));
    }
}
