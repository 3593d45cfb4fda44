//! Tally's own state, on both back ends.

mod clock;
mod deploy;
mod erasing;
mod format_1;
mod format_2;
mod format_3;
mod health;
mod identity;
mod listing;
mod moving;
mod store;
mod usage;

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;

use chrono::Utc;
use chrono_tz::Tz;
use futures::future::join_all;
use serde_json::Value;
use tallybot::database::{Limits, Reader, connect};

use crate::support::model::FakeModel;
use crate::support::tally::Tally;
use crate::support::{plans, servers};

const QUESTION: [&str; 4] = ["ask", "Show monthly revenue", "--conversation", "a"];

async fn with_model() -> (Tally, FakeModel) {
    let (mut tally, model) = (Tally::default(), FakeModel::start().await);
    model.respond(|_| plans::rechart("bar"));
    for (name, value) in model.variables() {
        tally.set(name, value);
    }
    (tally, model)
}

/// Needs the earlier turn and its rows, and runs no query.
async fn rechart(tally: &Tally) -> Value {
    let (code, answer) = tally.json(&["ask", "As bars", "--conversation", "a"]).await;
    assert!(code == 0 && !answer["steps"].to_string().contains("run"), "{answer}");
    answer["results"][0]["rows"].clone()
}

fn file_url(tally: &Tally) -> String {
    format!("sqlite:{}", tally.home().join("state/state.sqlite").display())
}

async fn reader(url: &str) -> Reader {
    Reader::open(connect(url).unwrap(), Limits::default(), Utc::now().with_timezone(&Tz::UTC)).await.unwrap()
}

/// Every row of every table of a state, as text.
async fn contents(url: &str) -> BTreeMap<String, BTreeSet<String>> {
    let (reader, mut tables) = (reader(url).await, BTreeMap::new());
    for table in reader.catalog().tables() {
        let rows = reader.query(&format!("SELECT * FROM {}", table.sql_name)).await.unwrap().rows;
        tables.insert(table.name.clone(), rows.iter().map(|row| format!("{row:?}")).collect());
    }
    tables
}

#[tokio::test]
async fn turns_and_rows_are_kept_on_either_back_end() {
    let postgres = servers::postgres("").await;
    for state in ["my state #1?".to_owned(), postgres.url()] {
        let (tally, _model) = with_model().await;
        let tally = tally.env("TALLY_STATE", state);
        let (_, first) = tally.json(&QUESTION).await;
        assert_eq!(rechart(&tally).await, first["results"][0]["rows"]);
    }
}

#[tokio::test]
async fn processes_that_start_together_migrate_once() {
    let postgres = servers::postgres("").await;
    for state in ["state".to_owned(), postgres.url()] {
        let tally = Tally::default().env("TALLY_STATE", state);
        for output in join_all((0..6).map(|_| tally.run(&["sql", "SELECT 1"]))).await {
            assert_eq!(output.code, 0, "{output:?}");
        }
    }
}

#[tokio::test]
async fn state_from_a_newer_release_is_refused_untouched() {
    let postgres = servers::postgres("").await;
    let on_sqlite = Tally::default();
    let file = file_url(&on_sqlite);
    for (tally, url) in
        [(on_sqlite, file), (Tally::default().env("TALLY_STATE", postgres.url()), postgres.url())]
    {
        tally.run(&["sql", "SELECT 1"]).await;
        let newer = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                     SELECT 99, description, success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
        servers::execute(&url, newer).await.unwrap();
        let before = contents(&url).await;
        let output = tally.run(&["sql", "SELECT 2"]).await;
        assert!(output.code == 1 && output.stderr.contains("format 99, from a newer release"), "{output:?}");
        assert_eq!(contents(&url).await, before);
    }
}

#[tokio::test]
async fn state_that_questions_could_read_is_refused() {
    let postgres = servers::postgres("").await;
    let same = postgres.url_as("reader").replace("127.0.0.1", "localhost");
    let output =
        Tally::default().env("TALLY_STATE", postgres.url()).run(&["sql", "SELECT 1", "--db", &same]).await;
    assert!(output.code == 2 && output.stderr.contains("a database of its own"), "{output:?}");
}

#[tokio::test]
async fn state_that_cannot_be_reached_names_the_cause_and_no_password() {
    let tally = Tally::default().env("TALLY_STATE", "postgres://me:hunter2@127.0.0.1:9/tally");
    let output = tally.run(&["sql", "SELECT 1"]).await;
    assert!(
        output.code == 1 && output.stderr.contains("refused") && !output.stderr.contains("hunter2"),
        "{output:?}"
    );
}

#[tokio::test]
async fn other_accounts_cannot_read_the_state_in_a_folder_that_they_can() {
    let tally = Tally::default();
    let folder = tally.write("state/other", "").with_file_name("");
    tally.run(&["sql", "SELECT 1"]).await;
    assert_eq!(folder.join("state.sqlite").metadata().unwrap().permissions().mode() & 0o077, 0);
}
