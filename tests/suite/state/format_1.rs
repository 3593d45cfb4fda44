//! A state of release 0.1.0 opens whole. The two dumps hold the same things, about the sample shop. Their
//! chart's picture is shrunk to one pixel.

use std::path::Path;

use serde_json::json;
use tallybot::domain::{Ask, Asker, Origin, Question, Status};
use tallybot::store::RowsWanted;

use super::{contents, file_url};
use crate::suite::chat::bot::Bot;
use crate::support::model::FakeModel;
use crate::support::plans;
use crate::support::platforms::Platform;
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::{Tally, shared};

const SOON_AFTER: &str = "2026-07-10T10:00:00Z";

/// Gives `tally` the old state, with what was taught kept under `database_id`.
pub async fn install(tally: &mut Tally, on_postgres: bool, database_id: &str) -> Option<TestDatabase> {
    let name = if on_postgres { "postgres" } else { "sqlite" };
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/state-1-{name}.sql"));
    let dump = std::fs::read_to_string(path).unwrap().replace("'sample'", &format!("'{database_id}'"));
    tally.set("TALLY_NOW", SOON_AFTER);
    if on_postgres {
        let state = servers::postgres(&dump).await;
        tally.set("TALLY_STATE", state.url());
        return Some(state);
    }
    tally.write("state/state.sqlite", "");
    servers::execute(&file_url(tally), &format!("PRAGMA foreign_keys = OFF; {dump}")).await.unwrap();
    None
}

/// The model is shown the conversation and the term, and the stored rows are drawn again with no query.
pub async fn assert_follows_up(tally: &mut Tally, earlier: &str, term: &str) -> serde_json::Value {
    let model = FakeModel::start().await;
    model.reply(plans::rechart("line"));
    model.variables().into_iter().for_each(|(name, value)| tally.set(name, value));
    let (code, answer) = tally.json(&["ask", "Draw that as a line", "--conversation", "kept"]).await;
    assert!(code == 0 && !answer["steps"].to_string().contains("run"), "{answer}");
    let prompt = model.requests()[0].text();
    assert!(prompt.contains(earlier) && prompt.contains(term), "{prompt}");
    answer["results"][0]["rows"].clone()
}

#[tokio::test]
async fn its_turns_lessons_and_audit_log_open_on_either_back_end() {
    for on_postgres in [false, true] {
        let mut tally =
            Tally::default().settings("[policy.approval]\ntables = ['refunds']\napprovers = ['default']");
        let _state = install(&mut tally, on_postgres, "sample").await;
        let (_, log) = tally.json(&["audit"]).await;
        let entries = log["entries"].as_array().unwrap();
        let store = tally.store().await;
        let turn = async |conversation: &str| {
            let entry =
                entries.iter().find(|entry| entry["conversation"].as_str().unwrap().ends_with(conversation));
            let id = entry.unwrap()["turn"].as_str().unwrap();
            store.turn(id, RowsWanted::AllAndCharts, 0).await.unwrap().unwrap().answer
        };
        let chart = turn("kept").await.results[0].chart.clone().unwrap();
        assert!(chart.png.starts_with(b"\x89PNG") && json!(chart.figure).to_string().contains("3894"));
        let report = turn("report").await;
        assert_eq!(report.kind.title(), Some("Catalogue review"));
        assert_eq!(json!(report.results[0].table.rows), json!([[30]]));
        let finding = &turn("finding").await.results[0].findings[0];
        assert!(finding.is_wrong() && finding.message.contains("once for every order item"));

        let approver = Asker { origin: Origin::Http, user: "default".into(), ..Asker::operator() };
        let approve =
            Question::new("c", approver, Ask::Decide { answer: turn("held").await.id, approve: true });
        let approved = tally.service().await.turn(approve, &Default::default()).await;
        assert!(approved.status == Status::Answered && approved.text.contains("676 refunds"), "{approved:?}");

        let list = tally.run(&["learn", "list"]).await.stdout;
        assert!(
            list.contains("(approved by 11)") && list.contains("👍 Orders and buyers by channel"),
            "{list}"
        );
        let (_, verified) = tally.json(&["ask", "How many countries do we sell to?"]).await;
        assert_eq!(verified["results"][0]["rows"], json!([[8]]));
        let rows = assert_follows_up(&mut tally, "Orders and buyers by channel", "four or more items").await;
        assert_eq!(rows[0], json!(["web", 3894, 1774]));
    }
}

#[tokio::test]
async fn its_unanswered_message_is_answered_and_its_schedule_runs() {
    for on_postgres in [false, true] {
        let mut bot = Bot::prepare(Platform::Slack, "").await;
        let _state = install(&mut bot.tally, on_postgres, "sample").await;
        ["TALLY_DATABASE_URL", "TALLY_CORPUS"].into_iter().for_each(|name| bot.tally.set(name, ""));
        bot.run().await;
        let heading = bot.answer("How many countries do we sell to?").await;
        assert!(bot.answer_in(&heading.id).await.shown().contains("We sell to 8 countries"));
        assert!(bot.answer("Schedule 1").await.shown().contains("There are 30 products"));
        bot.kill().await;
    }
}

#[tokio::test]
async fn a_backup_before_the_upgrade_leaves_both_copies_in_format_1() {
    let mut tally = Tally::default();
    install(&mut tally, false, "sample").await;
    let before = contents(&file_url(&tally)).await;
    assert_eq!(tally.run(&["state", "backup", "saved/"]).await.code, 0);
    for folder in ["state", "saved"] {
        let url = format!("sqlite:{}", tally.home().join(folder).join("state.sqlite").display());
        assert_eq!(contents(&url).await, before);
    }
}

#[tokio::test]
#[ignore = "reads outside data"]
async fn a_state_that_was_used_in_slack_opens_whole() {
    let mut bot = Bot::prepare(Platform::Slack, "").await;
    bot.tally.write("state/state.sqlite", std::fs::read(shared("data/state-1/state.sqlite")).unwrap());
    // The fake's own ids for the person, the channel and the workspace.
    let rename = "UPDATE schedules SET owner = '11', channel = 'C100',
                  definition = replace(replace(definition, 'C0000000001', 'C100'), 'T0000000001', 'T1')";
    servers::execute(&file_url(&bot.tally), rename).await.unwrap();
    for (name, value) in
        [("TALLY_DATABASE_URL", ""), ("TALLY_CORPUS", ""), ("TALLY_NOW", "2027-01-02T08:00:00Z")]
    {
        bot.tally.set(name, value);
    }
    bot.run().await;
    let run = bot.answer("Schedule 1").await;
    assert!(run.shown().contains("web leads with 3,894 orders"));
    bot.until("its chart", |world| {
        let message = world.messages.iter_mut().find(|message| !message.files.is_empty())?;
        (message.seen, message.files[0].seen) = (true, true);
        Some(())
    })
    .await;
    bot.kill().await;

    assert_eq!(bot.tally.json(&["audit"]).await.1["entries"].as_array().unwrap().len(), 4);
    let (_, verified) = bot.tally.json(&["ask", "Orders by channel"]).await;
    assert!(
        verified["usage"]["model_calls"] == 0 && verified["results"][0]["rows"][0][1] == 3894,
        "{verified}"
    );
    let rows = assert_follows_up(&mut bot.tally, "revenue by category", "five or more orders").await;
    assert_eq!(rows.as_array().unwrap().len(), 6);
}
