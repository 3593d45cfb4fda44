//! Remembers who the asker says they are. Anyone may claim to be anyone, as no right rests on it.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::asker::MAX_WHO_LENGTH;
use crate::domain::{Answer, Status, locked};
use crate::model::ModelError;
use crate::render::text_table::{one_line, shorten};
use crate::say;
use crate::store::askers::Introduction;

const FORGET: &str = "-";

#[derive(Deserialize, JsonSchema)]
pub struct Introduce {
    me: String,
    #[serde(default)]
    zone: String,
    #[serde(default)]
    question: String,
}

#[async_trait]
impl Action for Introduce {
    const PROMPT: &str = r#"{"me":"sales rep Jo Park","zone":"Asia/Seoul","question":"…"} when the asker tells you who they are in the data, or their time zone. It is remembered. "" leaves either as it is, and me "-" forgets both. question is what still waits for an answer, or ""."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let zone = Some(self.zone.trim()).filter(|zone| !zone.is_empty()).map(str::parse).transpose();
        let zone =
            zone.map_err(|_| ModelError::Malformed("zone must be a name such as Asia/Seoul".into()))?;
        let kept = planner.turn.conversation.asker.introduction.as_ref();
        if let Some(mut told) = kept.map(locked) {
            match one_line(&self.me).trim() {
                FORGET => *told = Introduction::default(),
                "" => {}
                who => told.who = shorten(who, MAX_WHO_LENGTH),
            }
            told.zone = zone.or(told.zone);
        }
        if self.question.trim().is_empty() {
            let text = if kept.is_some() { say!("asker-noted") } else { say!("asker-noted-for-now") };
            return Ok(Answer::message(Status::Answered, text).into());
        }
        if !planner.budget.take_look() {
            return Err(ModelError::Malformed("it does not answer the question".into()).into());
        }
        let outcome = format!("Noted. Now answer.\nQuestion: {}", self.question);
        planner.add_exchange(json!({"me": self.me, "zone": self.zone, "question": self.question}), outcome);
        Ok(Next::Again)
    }
}
