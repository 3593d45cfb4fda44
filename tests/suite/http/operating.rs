//! Probes, metrics, logs, traces, starting and stopping.

use serde_json::{Value, json};

use super::server::{BY_CITY, Server, TOKEN, TOTAL, text, until};
use crate::support::model::{Gate, Script};
use crate::support::plans;
use crate::support::servers::{self, PostgresServer};
use crate::support::tally::Tally;

#[tokio::test]
async fn metrics_count_outcomes_steps_tokens_cache_hits_repairs_and_findings() {
    let server = Server::start("").await;
    assert_eq!(server.metric(r#"tally_turns_total{origin="http",outcome="failed"}"#).await, Some(0.0));
    server.model.reply(plans::query("SELECT lost FROM sales", "Sales", "none", "Here."));
    server.model.reply(plans::query(BY_CITY, "Sales", "none", "{city} leads."));
    let repaired = server.ask("Sales by city").await;
    server.ask("Sales by city").await;
    server.ask(TOTAL).await;
    server.ask(&"why ".repeat(2000)).await;
    for (series, value) in [
        (r#"tally_turns_total{origin="http",outcome="answered"}"#, 3.0),
        (r#"tally_turns_total{origin="http",outcome="refused"}"#, 1.0),
        (r#"tally_step_seconds_count{step="repair"}"#, 1.0),
        (r#"tally_tokens_total{kind="input"}"#, repaired["usage"]["input_tokens"].as_f64().unwrap()),
        (r#"tally_tokens_total{kind="output"}"#, repaired["usage"]["output_tokens"].as_f64().unwrap()),
        (r#"tally_cache_hits_total{cache="plan"}"#, 1.0),
        (r#"tally_cache_hits_total{cache="verified"}"#, 1.0),
        (r#"tally_queue_depth{queue="chat"}"#, 0.0),
        ("tally_http_turn_seconds_count", 4.0),
        ("tally_model_calls_total", 2.0),
        ("tally_repairs_total", 1.0),
    ] {
        assert_eq!(server.metric(series).await, Some(value), "{series}");
    }

    server
        .database
        .execute(
            "CREATE TABLE orders (id INTEGER PRIMARY KEY, total INTEGER);
         CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders (id));
         INSERT INTO orders VALUES (1, 10), (2, 20); INSERT INTO lines VALUES (1, 1), (2, 1), (3, 2);",
        )
        .await;
    let fanned_out = "SELECT sum(o.total) AS total FROM orders o JOIN lines l ON l.order_id = o.id";
    server.model.respond(move |_| plans::query(fanned_out, "Total", "none", "{total}."));
    server.ask("Total of the orders").await;
    assert_eq!(server.metric(r#"tally_findings_total{kind="fan_out",severity="wrong"}"#).await, Some(1.0));
}

#[tokio::test]
async fn readiness_follows_the_database_and_health_does_not() {
    let mut postgres = PostgresServer::start().await;
    let database = postgres
        .database(
            "CREATE TABLE sales (amount int); CREATE ROLE reader LOGIN; GRANT SELECT ON sales TO reader",
        )
        .await;
    let mut server = Server::prepare("").await;
    server.tally.set("TALLY_DATABASE_URL", database.url_as("reader"));
    server.run().await;
    let becomes = async |status: u16| -> Value {
        let probe = async || Some(server.get("/readyz").await).filter(|response| response.status() == status);
        until("the probe", probe).await.json().await.unwrap()
    };
    becomes(200).await;
    postgres.stop();
    assert_eq!(becomes(503).await, json!({"ready": false, "state": true, "database": false}));
    assert_eq!(server.get("/healthz").await.status(), 200);
    postgres.restart();
    becomes(200).await;
}

#[tokio::test]
async fn it_will_not_serve_a_role_that_can_write_or_on_a_port_that_is_taken() {
    let tally = || Tally::default().env("TALLY_API_TOKEN", TOKEN);
    let database = servers::postgres("CREATE TABLE sales (amount int)").await;
    let output = tally().env("TALLY_DATABASE_URL", database.url()).run(&["serve"]).await;
    assert!(output.code == 2 && output.stderr.contains("CREATE ROLE"), "{output:?}");

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let output = tally().env("TALLY_LISTEN", taken.local_addr().unwrap().to_string()).run(&["serve"]).await;
    assert!(output.code == 1 && output.stderr.contains("another program has that port"), "{output:?}");
}

#[tokio::test]
async fn json_logs_name_each_step_within_its_turn_and_trace_shows_them_afterwards() {
    let mut server = Server::prepare("").await;
    server.tally.set("TALLY_LOG_FORMAT", "json");
    server.tally.set("TALLY_LOG", "debug");
    server.run().await;
    server.model.reply(plans::query(BY_CITY, "Sales", "none", "{city} leads."));
    let answer = server.ask("Sales by \u{1b}[31mcity").await;
    let (id, steps) = (text(&answer["id"]), answer["steps"].as_array().unwrap());

    let lines: Vec<Value> = server.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let ends = lines
        .iter()
        .filter(|line| line["fields"]["message"] == "step finished" && line["spans"][0]["id"] == id);
    let logged: Vec<String> = ends.map(|line| text(&line["span"]["step"]).to_lowercase()).collect();
    assert_eq!(logged, steps.iter().map(|time| text(&time["step"])).collect::<Vec<_>>());

    let (code, trace) = server.tally.json(&["trace", id]).await;
    assert_eq!((code, &trace["steps"], &trace["usage"]), (0, &answer["steps"], &answer["usage"]));
    let printed = server.tally.run(&["trace", id]).await.stdout;
    for part in ["http default", "calls 1", "  plan ", "  run ", BY_CITY] {
        assert!(printed.contains(part) && !printed.contains('\u{1b}'), "{part} is not in {printed}");
    }
    let unknown = server.tally.run(&["trace", "nothing"]).await;
    assert!(unknown.code == 1 && unknown.stderr.contains("no turn"), "{unknown:?}");
}

#[tokio::test]
async fn after_sigterm_a_running_turn_is_finished() {
    let mut server = Server::start("[http]\ndrain_seconds = 600").await;
    let gate = Gate::default();
    server.model.reply(Script::new(plans::reply("Hello.")).gate(&gate));
    let mut events = server.stream("Hello").await;
    server.model.wait_for_requests(1).await;
    assert_eq!(server.get("/healthz").await.status(), 200, "this leaves an idle connection");
    server.terminate().await;
    until("the log", async || server.log().contains("stopping").then_some(())).await;
    gate.open();
    assert_eq!(events.answer().await["text"], "Hello.");
    assert!(server.exited().await.success());
}

#[tokio::test]
async fn a_turn_that_outlasts_the_drain_ends_with_a_failed_answer() {
    let mut server = Server::start("[http]\ndrain_seconds = 0").await;
    server.model.reply(Script::silence());
    let mut events = server.stream("Hello").await;
    server.model.wait_for_requests(1).await;
    server.terminate().await;
    assert!(text(&events.answer().await["text"]).contains("shutting down"));
    assert!(server.exited().await.success());
}

#[tokio::test]
async fn completions_need_no_settings_and_bash_can_use_them() {
    let tally = Tally::default().settings("not toml");
    let script = tally.write("tally.bash", tally.run(&["completions", "bash"]).await.stdout);
    let complete = r#"source "$0"; COMP_WORDS=(tally doc); COMP_CWORD=1; _tally tally doc tally; echo "${COMPREPLY[@]}""#;
    let output =
        tokio::process::Command::new("bash").args(["-c", complete]).arg(script).output().await.unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "doctor\n");
    assert!(tally.run(&["completions", "zsh"]).await.stdout.starts_with("#compdef tally"));
}
