//! A report's outline. Each section starts as its line arrives.

use async_trait::async_trait;
use futures::channel::mpsc;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, AttemptError, Next, Plan, Planner, Unread};
use crate::agent::report::{self, MAX_SECTIONS, PromptCache};
use crate::agent::{Draft, streaming};
use crate::knowledge::Section;
use crate::model::ModelError;
use crate::say;

#[derive(Deserialize, JsonSchema)]
pub struct Outline {
    report: String,
    #[serde(default)]
    sections: Vec<String>,
}

#[async_trait]
impl Action for Outline {
    const PROMPT: &str = r#"{"report":"Title","sections":["question",…]} for a report, or a message that asks for several results that cannot share one table. 2 to 6 short stand-alone questions, unless more are asked for."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(self, planner: &mut Planner<'_>, unread: Option<Unread>) -> Result<Next, AttemptError> {
        let (turn, title, (sender, sections)) = (planner.turn, self.report.clone(), mpsc::unbounded());
        let reading = async move {
            let mut sent = 0;
            let mut publish = |plan: Option<Plan>| {
                let Some(Plan::Report(outline)) = plan else { return };
                for question in outline.sections.into_iter().skip(sent) {
                    sent += 1;
                    sender.unbounded_send(Section::Question(question)).ok();
                }
            };
            publish(Some(Plan::Report(self)));
            let read = async {
                let Some(Unread { mut call, mut step }) = unread else { return Ok(()) };
                step.set_completed(false);
                while call.advance().await? {
                    publish(streaming::so_far(&call));
                }
                publish(Some(Plan::read(&call.whole()?)?));
                step.set_completed(true);
                Ok::<_, ModelError>(())
            };
            (read.await, sent)
        };
        // This call has already written the provider's cache.
        let cache = PromptCache::default();
        cache.written.cancel();
        let ((read, planned), outcomes) =
            tokio::join!(reading, report::answer_sections(turn, sections, &cache));
        if outcomes.is_empty() || read.as_ref().is_err_and(ModelError::voids_reply) {
            return Err(read
                .err()
                .unwrap_or(ModelError::Malformed("its report has no sections".into()))
                .into());
        }
        let is_invented = turn.conversation.given().invents_a_figure(&title);
        let title = if is_invented { turn.conversation.question.ask.text() } else { title };
        let mut answer = report::assemble(title, outcomes);
        answer.notes.extend(read.err().map(|error| format!("{error} Sections may be missing.")));
        if planned > MAX_SECTIONS {
            answer.notes.push(say!("report-too-long", most = MAX_SECTIONS));
        }
        Ok(Draft { comment: turn.commenter().summary(&answer.results), answer }.into())
    }
}
