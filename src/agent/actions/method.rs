//! Says how the last result was worked out. Code wrote the steps, so they cannot differ from the query.

use async_trait::async_trait;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::Turn;
use crate::domain::{Answer, QueryResult, Status, name_words};
use crate::say;

#[derive(Deserialize, JsonSchema)]
pub struct Method {
    #[serde(rename = "method")]
    _asked: bool,
}

#[async_trait]
impl Action for Method {
    const PROMPT: &str = r#"{"method":true} when asked how the last result was worked out."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        Ok(answer(planner.turn).into())
    }
}

/// Whether `text` is one of the usual ways to ask, which need no model.
pub fn is_asked_by(text: &str) -> bool {
    let words = name_words(&text.to_lowercase());
    say!("method-questions").split('|').any(|usual| name_words(usual) == words)
}

pub fn answer(turn: Turn<'_>) -> Answer {
    let Some(last) = turn.conversation.last_with_rows().map(|turn| &turn.answer) else {
        return Answer::failed(say!("method-no-result"));
    };
    let mut sections = last.results.iter().filter(|result| !result.failed).map(|result| {
        let opening = match result.query.title.trim_end_matches(['.', '?']) {
            "" => say!("method-opening"),
            title => say!("method-opening-titled", title = title),
        };
        if result.method.is_empty() {
            say!("method-unknown")
        } else {
            format!("{opening}\n{}", steps(result))
        }
    });
    Answer::message(Status::Answered, sections.join("\n\n"))
}

fn steps(result: &QueryResult) -> String {
    let assumption = Some(&result.query.assumption).filter(|it| !it.is_empty());
    let steps = (1..).zip(&result.method).map(|(number, step)| format!("{number}. {step}"));
    let metric = result.query.metric.as_ref().map(|_| say!("method-metric"));
    steps.chain(metric).chain(assumption.map(|it| say!("method-assumption", assumption = it))).join("\n")
}
