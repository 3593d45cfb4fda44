//! A state that a release of format 3 used opens whole.

use serde_json::{Value, json};

use super::format_1::{assert_follows_up, install};
use super::{contents, file_url};
use crate::suite::http::server::{Server, TOKEN, problem, text};
use crate::support::tally::Tally;
use crate::support::{plans, servers};

async fn install_format_3(tally: &mut Tally) {
    install(tally, false, "sample").await;
    let second = include_str!("../../fixtures/state-2-sqlite.sql");
    let third = include_str!("../../fixtures/state-3-sqlite.sql");
    servers::execute(&file_url(tally), &format!("PRAGMA foreign_keys = OFF; {second} {third}"))
        .await
        .unwrap();
}

#[tokio::test]
async fn its_rows_are_all_kept_and_its_conversation_goes_on() {
    let mut tally = Tally::default();
    install_format_3(&mut tally).await;
    let before = contents(&file_url(&tally)).await;
    tally.store().await;
    let after = contents(&file_url(&tally)).await;
    assert!(after.contains_key("shares") && before.iter().all(|(name, rows)| rows.is_subset(&after[name])));

    let rows = assert_follows_up(&mut tally, "segment", "five or more orders").await;
    assert_eq!(rows, json!([["business", 303], ["consumer", 2416]]));
}

#[tokio::test]
async fn its_conversations_over_http_are_listed_found_shared_and_keep_their_files() {
    let mut server = Server::prepare("").await;
    install_format_3(&mut server.tally).await;
    ["TALLY_DATABASE_URL", "TALLY_CORPUS"].into_iter().for_each(|name| server.tally.set(name, ""));
    server.run().await;
    let read = async |path: &str| server.get(path).await.json::<Value>().await.unwrap();
    let listed = read("/v1/conversations").await;
    let entry =
        |place: usize| ["name", "title", "turns"].map(|key| listed["conversations"][place][key].clone());
    assert_eq!(
        json!([entry(0), entry(1)]),
        json!([["trip", "help", 2], ["plain", "How many countries do we sell to?", 1]])
    );
    let found = read("/v1/conversations?q=countries+8").await;
    assert_eq!((&found["conversations"][0]["name"], &found["partial"]), (&json!("plain"), &json!(false)));

    let (plain, trip) = (read("/v1/conversations/plain").await, read("/v1/conversations/trip").await);
    assert_eq!(plain["turns"][0]["results"][0]["rows"], json!([[8]]));
    let sharing = |turns: &Value| {
        let id = text(&turns["turns"][0]["id"]);
        server.client.put(format!("{}/v1/answers/{id}/share", server.url)).bearer_auth(TOKEN)
    };
    assert_eq!(sharing(&plain).send().await.unwrap().status(), 200);
    assert!(problem(sharing(&trip)).await.1.contains("beside a file"));

    server.model.reply(plans::query("SELECT sum(nights) AS nights FROM stops", "Nights", "none", "{nights}"));
    assert_eq!(server.say(TOKEN, "trip", "How long is it?").await["results"][0]["rows"], json!([[5]]));
}
