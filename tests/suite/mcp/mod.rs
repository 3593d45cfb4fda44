//! MCP, through the real binary.

mod official;
mod over_http;
mod policy;
mod stdio;
mod tools;

use serde_json::{Value, json};

use super::http::server::Server;
use crate::support::markers::PLANTED_TABLE;
use crate::support::mcp::Client;
use crate::support::tally::Tally;

const TOTAL_SQL: &str = "SELECT sum(amount) AS total FROM sales";
const METRICS: &str = "- {id: sold, label: Sold, table: sales, value: SUM(amount), unit: $}";
const VISITS: &str = "
    CREATE TABLE towns (id INTEGER PRIMARY KEY, budget INTEGER);
    CREATE TABLE visits (id INTEGER PRIMARY KEY, town_id INTEGER REFERENCES towns (id));
    INSERT INTO towns VALUES (1, 7100), (2, 900);
    INSERT INTO visits VALUES (1, 1), (2, 1), (3, 2);";
/// It counts the first town's budget twice.
const FAN_OUT: &str = "SELECT sum(t.budget) AS budget FROM towns t JOIN visits v ON v.town_id = t.id";

/// The HTTP tests' set-up, with more tables and a metric. Nothing runs yet.
async fn set_up(settings: &str) -> Server {
    let server = Server::prepare(settings).await;
    server.database.execute(&format!("{PLANTED_TABLE}{VISITS}")).await;
    server.tally.write("corpus/metrics.yaml", METRICS);
    server
}

async fn started(settings: &str) -> (Server, Client) {
    let server = set_up(settings).await;
    let client = Client::start(&server.tally);
    (server, client)
}

fn sql(sql: &str) -> Value {
    json!({"sql": sql, "chart": "none"})
}

/// The audit log's entries, with these fields of each, sorted.
async fn audited(tally: &Tally, fields: &[&str]) -> Vec<String> {
    let (_, printed) = tally.json(&["audit"]).await;
    let line = |entry: &Value| {
        fields.iter().map(|field| entry[field].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let mut lines: Vec<String> = printed["entries"].as_array().unwrap().iter().map(line).collect();
    lines.sort();
    lines
}
