//! The model's key, name and replies.

use serde_json::json;

use super::{SECRET, doctor};
use crate::support::model::{FakeModel, Quirks, Script};
use crate::support::tally::Tally;
use crate::support::{plans, servers};

#[tokio::test]
async fn each_way_in_which_a_model_can_be_unfit_has_its_remedy() {
    let (model, database) =
        (FakeModel::start().await, servers::sqlite("CREATE TABLE sales (amount INTEGER)").await);
    let with = |variables: Vec<(&str, String)>| {
        let tally = Tally::default().env("TALLY_DATABASE_URL", database.url());
        variables.into_iter().fold(tally, |tally, (name, value)| tally.env(name, value))
    };
    let tally = || with(model.variables());
    model.reply(plans::reply("ready")).reply(plans::reply("ready"));
    doctor(&tally()).await.says("model", "ok", &["anthropic:claude-sonnet-5-6", "structured"]);
    doctor(&with(model.openai_variables())).await.says("model", "ok", &["openai:"]);
    let seen = &model.requests()[0];
    assert!(seen.prefix.contains("read-only SQL") && seen.prefix.contains("amount"), "{}", seen.prefix);
    assert!(seen.schema.to_string().contains("explore"));

    doctor(&tally().env("ANTHROPIC_API_KEY", SECRET)).await.fails_only("model", &["ANTHROPIC_API_KEY"]);
    model
        .reply(Script::error_body(404, json!({"type": "not_found_error", "message": "model: claude-sonet"})));
    doctor(&tally()).await.fails_only("model", &["claude-sonet", "TALLY_MODEL"]);
    let misnamed = doctor(&tally().env("TALLY_MODEL", SECRET)).await;
    misnamed.fails_only("model", &["anthropic:NAME"]).says("tables", "ok", &[]);
    let gone = format!("http://127.0.0.1:{}", servers::Daemon::in_new_folder().port);
    doctor(&tally().env("TALLY_MODEL_URL", gone)).await.fails_only("model", &["reached", "TALLY_MODEL_URL"]);

    model.reply("Ready!").reply(plans::reply("ready"));
    doctor(&tally()).await.says("model", "warning", &["ignores"]);
    model.reply("Ready!").reply("Ready, I said.");
    doctor(&tally()).await.fails_only("model", &["structured"]);

    model.behave(Quirks { usage: Some(|_| json!({"prompt_tokens": 600})), ..Quirks::default() });
    model.reply(plans::reply("ready"));
    doctor(&with(model.openai_variables()))
        .await
        .fails_only("model", &["600 tokens", "OLLAMA_CONTEXT_LENGTH"]);
}
