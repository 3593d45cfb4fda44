//! Answers a paraphrase of a verified question with its stored SQL.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::{present, settled};
use crate::domain;
use crate::model::ModelError;
use crate::say;

#[derive(Deserialize, JsonSchema)]
pub struct Verified {
    verified: String,
}

#[async_trait]
impl Action for Verified {
    const PROMPT: &str = r#"{"verified":"id"} runs a verified example as it is. Prefer it when the question asks for exactly the same in other words (the same measure, filters, period, split and number of rows) and that SQL obeys every rule."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let (turn, id) = (planner.turn, self.verified.trim());
        let found =
            turn.agent.knowledge.paraphrased(turn.reader, id, planner.question, turn.conversation.today);
        let obstacle = match found.await {
            None => "No verified example with that id answers this question.",
            Some(query) => match settled::run(turn, query).await {
                Ok(mut result) if !result.is_wrong() => {
                    result.notes.insert(0, say!("feedback-paraphrase", question = result.query.title));
                    return Ok(present::single(domain::Action::Query, result).into());
                }
                Err(held) if held.approval.is_some() => return Ok((*held).into()),
                _ => "Its SQL now fails, or goes against a rule or a check.",
            },
        };
        if !planner.budget.take_look() {
            return Err(ModelError::Malformed("it picks an example that cannot be used".into()).into());
        }
        planner.add_exchange(json!({ "verified": id }), format!("{obstacle} Answer with SQL of your own."));
        Ok(Next::Again)
    }
}
