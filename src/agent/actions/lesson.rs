//! The action for a message that teaches something. It carries no text, so the planner can plant none.

use async_trait::async_trait;
use futures::FutureExt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::teaching;
use crate::domain::{Answer, Status};
use crate::model::ModelError;
use crate::say;

#[derive(Deserialize, JsonSchema)]
pub struct Lesson {
    lesson: String,
}

#[async_trait]
impl Action for Lesson {
    const PROMPT: &str = r#"{"lesson":"answer"} first, when the asker's last message corrects an answer or states a rule, definition or fact that would hold for later questions too ("that's wrong, leave out test orders", "always …", "remember that"). Not for a period, split or filter wanted this once. You are then asked for the answer. {"lesson":"only"} if there is nothing to answer or redo; {"lesson":"list"} if asked what you were taught."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let turn = planner.turn;
        if std::mem::replace(&mut planner.has_taken_lesson, true) {
            return Err(ModelError::Malformed("the lesson is noted already".into()).into());
        }
        match self.lesson.as_str() {
            "list" => Ok(teaching::list(turn).await.into()),
            "only" => {
                let unclear = || Answer::message(Status::Answered, say!("feedback-unclear"));
                Ok(teaching::draft(turn).await?.map_or_else(unclear, teaching::alone).into())
            }
            _ => {
                let outcome = "Code sees to remembering it. Now answer with it applied.";
                planner.add_exchange(json!({"lesson": "answer"}), outcome.into());
                // The plan is not cached, as a replay would skip the lesson.
                let ((mut draft, _), lesson) = tokio::join!(planner.solve().boxed(), teaching::draft(turn));
                match lesson {
                    Ok(lesson) => draft.answer.teaching = lesson,
                    Err(why) => draft.answer.notes.push(say!("feedback-not-drafted", why = why.to_string())),
                }
                Ok(draft.into())
            }
        }
    }
}
