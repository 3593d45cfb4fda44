//! Thirty questions with recorded replies, as both platforms show their answers.
//!
//! `tests/run showcase -- --ignored` compares them with the snapshots. `SHOWCASE_OUT` names a folder for each
//! message's JSON and files. `SHOWCASE_BINARY` and `SHOWCASE_REPLIES` try another program or other replies.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use serde::Deserialize;
use serde_json::json;
use tokio::process::Command;

use super::bot::ANN;
use crate::support::model::FakeModel;
use crate::support::platforms::{At, FakeChat, Message, Platform};
use crate::support::sales::patient;
use crate::support::servers::{pagila, saas, unique_name};
use crate::support::tally::Tally;

#[derive(Deserialize)]
struct Case {
    number: usize,
    database: String,
    question: String,
    replies: Vec<String>,
}

#[tokio::test]
#[ignore = "needs the shared data sets"]
async fn the_showcase_reads_as_it_did() {
    let replies = std::env::var("SHOWCASE_REPLIES").map(|path| std::fs::read_to_string(path).unwrap());
    let cases: Vec<Case> =
        serde_json::from_str(replies.as_deref().unwrap_or(include_str!("showcase.json"))).unwrap();
    let databases = [("saas", saas().await, "America/Los_Angeles"), ("pagila", pagila().await, "UTC")];
    // Tally does not serve as a superuser.
    let reader = unique_name("reader");
    databases[0].1.execute(&format!("CREATE ROLE {reader} LOGIN IN ROLE pg_read_all_data")).await;
    let mut snapshots = Vec::new();
    for platform in [Platform::Slack, Platform::Discord] {
        let mut shown = String::new();
        for (name, database, zone) in &databases {
            let tally = Tally::default()
                .settings(&patient(""))
                .env("TALLY_DATABASE_URL", database.url_as(&reader))
                .env("TALLY_TIME_ZONE", zone)
                .env("TALLY_NOW", "2027-01-02T10:00:00Z");
            shown += &ask(platform, tally, cases.iter().filter(|case| case.database == *name)).await;
        }
        snapshots.push((format!("{platform:?}").to_lowercase(), shown));
    }
    for (name, shown) in snapshots.into_iter().filter(|_| replies.is_err()) {
        insta::assert_snapshot!(name, shown);
    }
}

async fn ask(platform: Platform, tally: Tally, cases: impl Iterator<Item = &Case>) -> String {
    let (chat, model) = (FakeChat::start(platform).await, FakeModel::start().await);
    chat.world().speed = 50;
    let usual = tally.command(&[]);
    let program = std::env::var_os("SHOWCASE_BINARY").unwrap_or(usual.as_std().get_program().into());
    let mut server = Command::new(program);
    server.arg("serve").current_dir(tally.home()).env_clear().kill_on_drop(true);
    server.envs(usual.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    let _server = server.envs(chat.variables()).envs(model.variables()).spawn().unwrap();
    chat.connected(1).await;
    let store = tally.store().await;

    let mut shown = String::new();
    for case in cases {
        for reply in &case.replies {
            model.reply(reply.clone());
        }
        let asked = chat.say(ANN, At::Channel, &format!("@Tally {}", case.question));
        let is_in_thread = |message: &Message| message.thread.as_ref() == Some(&asked) && message.is_tallys();
        let is_done = |message: &Message| {
            is_in_thread(message) && !message.versions.is_empty() && !message.is_working()
        };
        chat.until("an answer", |world| world.messages.iter().any(is_done).then_some(())).await;
        // Files follow the message, so the answer is whole only once its request has left the inbox.
        while store.backlog("", "").await.unwrap().all > 0 {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        let mut messages = Vec::new();
        for message in chat.world().messages.iter_mut().filter(|message| is_in_thread(message)) {
            message.seen = true;
            message.files.iter_mut().for_each(|file| file.seen = true);
            messages.push(message.clone());
        }
        save(platform, case, &messages);
        shown += &format!("> {}\n{}\n\n", case.question, messages.iter().map(as_text).join("\n"));
    }
    shown
}

fn as_text(message: &Message) -> String {
    let buttons = message.buttons().into_iter().map(|(label, _)| format!("[{label}]")).join(" ");
    let files = message.files.iter().map(|file| format!("{}: {}", file.name, file.alt));
    let words = message.versions.last().map(|_| message.shown());
    words.into_iter().chain([buttons]).chain(files).filter(|line| !line.is_empty()).join("\n")
}

fn save(platform: Platform, case: &Case, messages: &[Message]) {
    let Some(folder) = std::env::var_os("SHOWCASE_OUT").map(PathBuf::from) else { return };
    let folder = folder.join(format!("{platform:?}-{}", case.number).to_lowercase());
    std::fs::create_dir_all(&folder).unwrap();
    let bodies = messages.iter().filter_map(|message| message.versions.last()).collect_vec();
    std::fs::write(folder.join("messages.json"), json!(bodies).to_string()).unwrap();
    for file in messages.iter().flat_map(|message| &message.files) {
        std::fs::write(folder.join(&file.name), &file.bytes).unwrap();
    }
}
