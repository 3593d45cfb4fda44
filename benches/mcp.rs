//! Times the MCP tools that need no model, on the sample shop, over both transports.
//!
//! `cargo bench --bench mcp [-- --json]`

mod harness;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use harness::figures::{median, print};
use harness::process::Process;
use harness::server::{Server, UNRATIONED};
use serde_json::{Value as Json, json};
use support::mcp::Client;
use support::tally::Tally;

const RUNS: usize = 21;
const BY_CHANNEL: &str = "SELECT channel, count(*) AS orders FROM orders GROUP BY 1";

/// Each one's name, tool, arguments and pictures.
fn scenarios() -> [(&'static str, &'static str, Json, usize); 5] {
    [
        ("describe", "describe", json!({"question": "Revenue in Germany by month"}), 0),
        ("sql_value", "run_sql", json!({"sql": "SELECT count(*) FROM orders"}), 0),
        ("sql_chart", "run_sql", json!({"sql": BY_CHANNEL}), 1),
        ("sql_cut", "run_sql", json!({"sql": "SELECT * FROM orders", "chart": "none"}), 0),
        (
            "metric_top_ten",
            "query_metrics",
            json!({"metrics": ["revenue"], "by": ["customer"], "top": 10}),
            1,
        ),
    ]
}

async fn measure(transport: &str, mut call: impl AsyncFnMut(&str, Json) -> Result<Json>) -> Result<()> {
    for (scenario, tool, arguments, pictures) in scenarios() {
        let (mut times, mut result) = (Vec::new(), Json::Null);
        for _ in 0..RUNS {
            let started = Instant::now();
            result = call(tool, arguments.clone()).await?;
            times.push(started.elapsed().as_secs_f64() * 1000.0);
            let blocks = result["content"].as_array().map_or(0, Vec::len);
            ensure!(
                result["isError"] == false && blocks == 1 + pictures,
                "{scenario} got {}",
                result["content"][0]
            );
        }
        let bytes = result["structuredContent"].to_string().len();
        print(
            json!({"transport": transport, "scenario": scenario, "milliseconds": median(times), "bytes": bytes}),
        );
    }
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    let tally = Tally::default().settings(UNRATIONED);
    // This writes the sample and its profiles, as an earlier run would have.
    Client::start(&tally).answer("describe", json!({})).await;

    let started = Instant::now();
    let mut client = Client::start(&tally);
    client.request("tools/list", json!({})).await;
    let milliseconds = started.elapsed().as_secs_f64() * 1000.0;
    let megabytes = Process(client.process.id().context("tally mcp stopped")?).resident_megabytes();
    print(
        json!({"transport": "stdio", "scenario": "start", "milliseconds": milliseconds, "megabytes": megabytes}),
    );
    measure("stdio", async |tool, arguments| Ok(client.call(tool, arguments).await)).await?;
    drop(client);

    let server = Server::start(&tally).await?;
    measure("http", async |tool, arguments| server.call(tool, arguments).await).await
}
