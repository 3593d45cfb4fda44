//! Tally's own state, on both back ends.

use futures::future::join_all;
use serde_json::Value;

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
    let file = format!("sqlite:{}", on_sqlite.home().join("state/state.sqlite").display());
    for (tally, url) in
        [(on_sqlite, file), (Tally::default().env("TALLY_STATE", postgres.url()), postgres.url())]
    {
        tally.run(&["sql", "SELECT 1"]).await;
        let newer = "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
                     SELECT 99, description, success, checksum, 0 FROM _sqlx_migrations";
        servers::execute(&url, newer).await.unwrap();
        let output = tally.run(&["sql", "SELECT 2"]).await;
        assert!(output.code == 1 && output.stderr.contains("format 99, from a newer release"), "{output:?}");
        let (_, turns) = Tally::default().json(&["sql", "SELECT count(*) FROM turns", "--db", &url]).await;
        assert_eq!(turns["results"][0]["rows"][0][0], 1);
    }
}

#[tokio::test]
async fn state_is_copied_into_postgres_once() {
    let (postgres, (tally, _model)) = (servers::postgres("").await, with_model().await);
    let (_, first) = tally.json(&QUESTION).await;
    assert_eq!(tally.run(&["state", "copy", &postgres.url()]).await.code, 0);
    let again = tally.run(&["state", "copy", &postgres.url()]).await;
    assert!(again.code == 1 && again.stderr.contains("already holds"), "{again:?}");
    assert_eq!(rechart(&tally.env("TALLY_STATE", postgres.url())).await, first["results"][0]["rows"]);
}
