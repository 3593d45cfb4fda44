//! The index that `tally usage` reads: after an upgrade, a late entry, an erasure and retention.

use serde_json::{Value, json};
use tallybot::domain::{Ask, Asker, Decision, Origin, Question, Record, Usage};

use super::file_url;
use super::format_1::install;
use crate::support::older_log::{self, LAST_ASKED};
use crate::support::servers;
use crate::support::tally::Tally;

/// Two blocks, and a rest that is read from the log.
const TURNS: u64 = 8400;
/// The turns that the dump holds.
const OWN: u64 = 4;

async fn usage(tally: &Tally, period: &[&str]) -> Value {
    let (code, report) = tally.json(&[&["usage"], period].concat()).await;
    assert_eq!(code, 0, "{report}");
    report
}

async fn counts_stay_exact(on_postgres: bool) {
    let mut tally = Tally::default();
    let state = install(&mut tally, on_postgres, "sample").await;
    let url = state.as_ref().map_or_else(|| file_url(&tally), |state| state.url());
    servers::execute(&url, &older_log::script(TURNS, 3, 20)).await.unwrap();
    let blocks = async || servers::execute(&url, "SELECT 'block' FROM usage_blocks").await.unwrap().len();
    let store = tally.store().await;
    assert_eq!(blocks().await, 2, "the upgrade indexes the log");

    let report = usage(&tally, &[]).await;
    let counts = ["turns", "declined", "failed", "rated_down", "people_count"].map(|key| &report[key]);
    assert_eq!(json!(counts), json!([TURNS + OWN, TURNS / 20, TURNS / 20, TURNS / 100, 5]));
    assert_eq!(report["tokens"]["cached"], TURNS * 800);
    assert_eq!(
        json!([&report["latency"]["median_seconds"], &report["latency"]["max_seconds"]]),
        json!([1.4, 1.9])
    );
    let topics = report["to_define"].as_array().unwrap();
    let mut topics: Vec<String> = topics.iter().map(|it| format!("{} {}", it["term"], it["count"])).collect();
    topics.sort();
    assert_eq!(topics, [r#""NPS" 210"#, r#""churn rate" 210"#]);
    // The log itself says the same of the old turns, and of a day that ends within a block.
    let day = ["--since", "2026-07-01", "--until", "2026-07-01"];
    let (_, log) = tally.json(&[&["audit", "--decision", "declined"], &day[..]].concat()).await;
    let of_day = usage(&tally, &day).await;
    assert_eq!((of_day["turns"].as_u64(), &of_day["declined"]), (Some(420), &json!(21)));
    assert_eq!(log["entries"].as_array().unwrap().len(), 21);

    // A turn that ends late falls into a block that has been made.
    let question = Question::new("c", Asker::new(Origin::Http, "late"), Ask::Question("Late?".into()));
    let late = Record {
        decision: Decision::Answered,
        usage: Usage { scanned_bytes: Some(5 << 40), ..Usage::default() },
        milliseconds: Some(90_000),
        ..Record::new(&question, LAST_ASKED - 15 * 86_400)
    };
    store.save_record(&late, None).await.unwrap();
    let report = usage(&tally, &[]).await;
    let counts = [&report["turns"], &report["warehouse_bytes"], &report["latency"]["max_seconds"]];
    assert_eq!((json!(counts), blocks().await), (json!([TURNS + OWN + 1, 5_u64 << 40, 90.0]), 3));

    // The short page before a block that is left is indexed too.
    store.erase("U1").await.unwrap();
    let report = usage(&tally, &[]).await;
    assert_eq!((&report["turns"], blocks().await), (&json!(TURNS / 3 * 2 + OWN + 1), 2));
    assert!(!report.to_string().contains("U1"), "{report}");

    // Nothing is guessed of an older entry whose turn is gone.
    store.drop_older(LAST_ASKED + 1, 0).await.unwrap();
    let (_, log) = tally.json(&[&["audit", "--decision", "declined"], &day[..]].concat()).await;
    assert_eq!(log["entries"], json!([]));

    store.drop_older(LAST_ASKED, LAST_ASKED).await.unwrap();
    assert_eq!((&usage(&tally, &[]).await["turns"], blocks().await), (&json!(OWN + 1), 0));
}

#[tokio::test]
async fn counts_stay_exact_on_sqlite() {
    counts_stay_exact(false).await;
}

#[tokio::test]
async fn counts_stay_exact_on_postgres() {
    counts_stay_exact(true).await;
}
