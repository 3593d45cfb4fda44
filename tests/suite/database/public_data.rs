//! The guard and the engines on outside cases and data.

use regex::Regex;
use serde_json::Value as Json;
use tallybot::database::{Limits, QueryError};
use tallybot::domain::Dialect;
use tallybot::sql::check;

use super::{limits, open, open_with, query, row};
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::shared_lines;

async fn assert_guard_cases(database: TestDatabase, dialect: &str) {
    let (reader, mut wrong) = (open(&database.url()).await, Vec::new());
    let cases: Vec<Json> =
        shared_lines("cases/guard.jsonl").into_iter().filter(|case| case["dialect"] == dialect).collect();
    for case in &cases {
        match (case["expect"].as_str().unwrap(), reader.query(case["sql"].as_str().unwrap()).await) {
            ("refuse", Err(QueryError::Refused(_))) | ("allow", Ok(_)) => {}
            (_, outcome) => wrong.push(format!("{}: {:?}", case["sql"], outcome.err())),
        }
    }
    assert!(cases.len() > 40 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn every_guard_case_holds_on_sqlite() {
    assert_guard_cases(servers::chinook_sqlite().await, "sqlite").await;
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn every_guard_case_holds_on_postgres() {
    assert_guard_cases(servers::chinook_postgres().await, "postgres").await;
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn every_guard_case_holds_on_mariadb() {
    assert_guard_cases(servers::chinook_mariadb().await, "mysql").await;
}

#[test]
#[ignore = "reads ../shared"]
fn every_gold_query_of_spider_and_messy_passes_the_guard() {
    let dialogues = shared_lines("data/spider/dialogues.jsonl");
    let turns = dialogues.iter().flat_map(|dialogue| dialogue["turns"].as_array().unwrap().clone());
    let cases: Vec<Json> = turns
        .chain(shared_lines("data/spider/questions.jsonl"))
        .chain(shared_lines("data/messy/questions.jsonl"))
        .collect();
    let queries = cases.iter().map(|case| case["gold_sql"].as_str().unwrap());
    // Three dialogue turns have this, which SQLite rejects too.
    let queries = queries.filter(|sql| !sql.contains("! ="));
    let refused: Vec<_> = queries.filter_map(|sql| Some((sql, check(sql, Dialect::Sqlite).err()?))).collect();
    assert!(cases.len() > 1000 && refused.is_empty(), "{} queries: {refused:#?}", cases.len());
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn every_gold_query_of_sql_eval_is_answered() {
    let (cases, choice) =
        (shared_lines("data/sql-eval/questions.jsonl"), Regex::new(r"\{([^}]+)\}").unwrap());
    let mut answered = 0;
    for name in servers::SQL_EVAL_DATABASES {
        let reader = open(&servers::sql_eval(name).await.url()).await;
        let golds =
            cases.iter().filter(|case| case["db"] == name).map(|case| case["gold_sql"].as_str().unwrap());
        for gold in golds.flat_map(|gold| gold.split(';')).filter(|gold| !gold.trim().is_empty()) {
            let columns = choice.captures(gold).map_or("", |found| found.get(1).unwrap().as_str());
            query(&reader, &choice.replace_all(gold, "$1").replace("{}", columns)).await;
            answered += 1;
        }
    }
    assert!(answered >= cases.len());
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn pagilas_payments_are_one_table_with_its_partitions_keys() {
    let reader = open(&servers::pagila().await.url()).await;
    assert_eq!(row(&reader, "SELECT sum(amount) FROM payment").await, ["67416.51"]);
    let payments: Vec<_> =
        reader.catalog().tables().iter().filter(|table| table.name.starts_with("payment")).collect();
    let parents: Vec<_> =
        payments.iter().flat_map(|table| &table.foreign_keys).map(|key| &*key.table).collect();
    assert_eq!((payments.len(), parents), (1, vec!["customer", "staff", "rental"]));
    for table in reader.catalog().tables() {
        query(&reader, &format!("SELECT * FROM {} LIMIT 3", table.sql_name)).await;
        if let Some(view) = &table.view_sql {
            query(&reader, view).await;
        }
    }
}

#[tokio::test]
#[ignore = "reads ../shared"]
async fn chinooks_playlist_entries_are_counted_when_cut() {
    let database = servers::chinook_sqlite().await;
    let reader = open_with(&database.url(), Limits { rows: 500, ..limits() }).await;
    let table = query(&reader, "SELECT * FROM PlaylistTrack").await;
    assert_eq!((table.rows.len(), table.total_rows), (500, Some(8715)));
}
