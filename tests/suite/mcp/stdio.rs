//! Progress, cancelling and ending, on standard input and output.

use serde_json::json;

use super::{TOTAL_SQL, audited, set_up, sql, started};
use crate::suite::http::server::{BY_CITY, text, until};
use crate::support::mcp::{self, Client};
use crate::support::model::Script;
use crate::support::servers;

#[tokio::test]
async fn progress_rises_until_the_result_and_logs_stay_off_the_output() {
    let mut server = set_up("").await;
    server.tally.set("TALLY_LOG", "trace");
    let mut client = Client::start(&server.tally);
    let mut call = mcp::call(1, "run_sql", json!({"sql": BY_CITY}));
    call["params"]["_meta"]["progressToken"] = "mine".into();
    client.send(&call).await;
    let mut reports = Vec::new();
    while let Some(message) = client.receive().await.filter(|message| message["id"] != 1) {
        assert_eq!(message["params"]["progressToken"], "mine");
        reports.push((
            message["params"]["progress"].as_f64().unwrap(),
            text(&message["params"]["message"]).to_owned(),
        ));
    }
    assert!(reports.is_sorted_by(|earlier, later| earlier.0 < later.0), "{reports:?}");
    assert!(reports.iter().any(|(_, label)| label.contains("chart")), "{reports:?}");
    // With no token, the next message is the result.
    client.answer("run_sql", sql(TOTAL_SQL)).await;
    client.process.stdin.take();
    assert_eq!(client.receive().await, None);
    assert!(client.process.wait().await.unwrap().success());
    assert!(server.log().contains("answered"));
}

#[tokio::test]
async fn cancelling_or_a_signal_stops_the_model_call_and_is_logged() {
    let (server, mut client) = started("").await;
    server.model.respond(|_| Script::silence());
    client.send(&mcp::call(1, "ask", json!({"question": "One"}))).await;
    client.send(&mcp::call(2, "ask", json!({"question": "Two"}))).await;
    server.model.wait_for_requests(2).await;
    client.send(&mcp::cancellation(1)).await;
    server.model.wait_for_hang_ups(1).await;
    let logged = async || audited(&server.tally, &["decision", "question"]).await;
    until("the entry", async || (logged().await == ["stopped One"]).then_some(())).await;
    client.request("tools/list", json!({})).await;

    let kill = format!("kill {}", client.process.id().unwrap());
    assert!(tokio::process::Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    let _open = client.process.stdin.take();
    assert!(client.process.wait().await.unwrap().success());
    assert_eq!(logged().await, ["stopped One", "stopped Two"]);
}

#[tokio::test]
async fn a_cancelled_query_gives_up_its_place() {
    let (_server, mut client) =
        started("budgets.person_queries_at_once = 1\nlimits.query_seconds = 600").await;
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    let mut call = mcp::call(1, "run_sql", sql(endless));
    call["params"]["_meta"]["progressToken"] = 1.into();
    client.send(&call).await;
    while client.receive().await.unwrap()["params"]["message"] != "Running the query" {}
    client.send(&mcp::cancellation(1)).await;
    assert_eq!(client.answer("run_sql", sql(TOTAL_SQL)).await["results"][0]["rows"], json!([[48213]]));
}

#[tokio::test]
async fn it_does_not_start_with_a_database_user_that_can_write() {
    let (mut server, database) =
        (set_up("").await, servers::postgres("CREATE TABLE sales (amount int)").await);
    server.tally.set("TALLY_DATABASE_URL", database.url());
    let output = server.tally.run(&["mcp"]).await;
    assert_eq!((output.code, output.stdout.as_str()), (2, ""));
    assert!(output.stderr.contains("will not serve"), "{output:?}");
}
