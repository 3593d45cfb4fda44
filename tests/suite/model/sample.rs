//! The sample shop's data.

use serde_json::{Value, json};
use sqlx::sqlite::SqliteConnectOptions;
use sqlx::{ConnectOptions, SqliteConnection};
use tallybot::sample;
use tempfile::TempDir;

use crate::support::tally::Tally;

async fn shop() -> (TempDir, SqliteConnection) {
    let folder = TempDir::new().unwrap();
    let path = sample::database(folder.path()).await.unwrap();
    (folder, SqliteConnectOptions::new().filename(path).read_only(true).connect().await.unwrap())
}

async fn text(shop: &mut SqliteConnection, sql: &'static str) -> String {
    sqlx::query_scalar(sql).fetch_one(shop).await.unwrap()
}

#[tokio::test]
async fn two_first_runs_at_once_leave_one_whole_file() {
    let home = TempDir::new().unwrap();
    let folder = home.path().join("not yet made");
    let (first, second) = tokio::join!(sample::database(&folder), sample::database(&folder));
    assert_eq!(first.as_ref().unwrap(), &second.unwrap());
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 1);
    let mut shop = SqliteConnectOptions::new().filename(first.unwrap()).connect().await.unwrap();
    assert_eq!(text(&mut shop, "PRAGMA integrity_check").await, "ok");
}

/// If the rows change on purpose, the version in the file's name must change too.
#[tokio::test]
async fn the_rows_are_fixed_and_add_up() {
    let (_folder, mut shop) = shop().await;
    let summary = "SELECT printf('%d %.2f %s %s', COUNT(*), SUM(total), MIN(ordered_on), MAX(ordered_on))
                   FROM orders WHERE status = 'completed'";
    assert_eq!(text(&mut shop, summary).await, "7684 924278.53 2024-01-01 2026-12-31");
    let faults =
        "SELECT printf('%d %d', (SELECT COUNT(*) FROM pragma_foreign_key_check), COUNT(*)) FROM orders o
                  WHERE ABS(total - (SELECT TOTAL(quantity * unit_price - discount)
                                     FROM order_items WHERE order_id = o.id)) > 0.001";
    assert_eq!(text(&mut shop, faults).await, "0 0");
}

#[tokio::test]
async fn the_worst_month_of_2026_has_a_cause_to_find() {
    let (_folder, mut shop) = shop().await;
    let worst = "SELECT substr(ordered_on, 1, 7) FROM orders WHERE status = 'completed' AND ordered_on >= '2026-01-01'
                 GROUP BY 1 ORDER BY SUM(total)";
    assert_eq!(text(&mut shop, worst).await, "2026-03");
    let cause = "SELECT channel || ' ' || cancel_reason FROM orders
                 WHERE status = 'cancelled' AND ordered_on LIKE '2026-03%' GROUP BY 1 HAVING COUNT(*) > 50";
    assert_eq!(text(&mut shop, cause).await, "mobile_app payment_failed");
}

#[tokio::test]
async fn every_verified_question_is_answered_cleanly_with_no_model() {
    let examples = sample::CORPUS.iter().find(|(name, _)| *name == "examples.yaml").unwrap().1;
    let examples: Vec<Value> = serde_saphyr::from_str(examples).unwrap();
    let case = |example: &Value| {
        // The headline is the template's own, not a fallback, if the template's longest phrase is in it.
        let phrases = example["headline"].as_str().unwrap().split(['{', '}']).step_by(2);
        json!({"id": example["id"], "question": example["question"], "expect": {
            "rows_non_empty": true, "findings_absent": true, "chart_present": example["chart"].is_object(),
            "text_mentions_all": phrases.max_by_key(|phrase| phrase.len()),
        }})
    };
    let tally = Tally::default();
    tally.write("cases.yaml", examples.iter().map(case).collect::<Value>().to_string());
    let output = tally.run(&["eval", "cases.yaml"]).await;
    assert!(output.code == 0 && examples.len() >= 12, "{}{}", output.stdout, output.stderr);
}
