//! A state that a release of format 2 used opens whole.

use serde_json::json;

use super::format_1::{assert_follows_up, install};
use super::{contents, file_url};
use crate::support::servers;
use crate::support::tally::Tally;

#[tokio::test]
async fn its_rows_are_all_kept_and_its_conversation_goes_on() {
    let mut tally = Tally::default();
    install(&mut tally, false, "sample").await;
    let added = include_str!("../../fixtures/state-2-sqlite.sql");
    servers::execute(&file_url(&tally), &format!("PRAGMA foreign_keys = OFF; {added}")).await.unwrap();
    let before = contents(&file_url(&tally)).await;
    tally.store().await;
    let after = contents(&file_url(&tally)).await;
    assert!(
        after.contains_key("proposals") && before.iter().all(|(name, rows)| rows.is_subset(&after[name]))
    );

    let rows = assert_follows_up(&mut tally, "Orders by year", "five or more orders").await;
    assert_eq!(rows, json!([["2024", 2150], ["2025", 2705], ["2026", 3256]]));
    // Terms that were taught before rules existed put no verified answer in doubt.
    let (_, verified) = tally.json(&["ask", "How many countries do we sell to?"]).await;
    assert!(
        verified["usage"]["model_calls"] == 0 && !verified.to_string().contains("saved without"),
        "{verified}"
    );
}
