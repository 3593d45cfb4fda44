//! The time to list, search and open conversations when one token has a million turns.
//!
//! `cargo bench --bench conversations [-- --json]`. `TURNS` changes their number.

mod harness;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use anyhow::{Result, ensure};
use harness::figures::{median, print};
use harness::server::{Server, UNRATIONED};
use serde_json::{Value as Json, json};
use support::servers;
use support::tally::Tally;

#[tokio::main]
async fn main() -> Result<()> {
    let turns: u64 = std::env::var("TURNS").map_or(Ok(1_000_000), |text| text.parse())?;
    let tally = Tally::default().settings(UNRATIONED);
    let server = Server::start(&tally).await?;
    server.ask("Show monthly revenue", Some("real")).await?;
    // Four turns to a conversation. Each has the real turn's words, and a number of its own.
    let copies = format!(
        "CREATE TEMP TABLE copy AS
           WITH RECURSIVE copy(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM copy WHERE n < {turns} - 1)
           SELECT n, printf('%024x', n) AS id, owner, owner || printf('%032x', n / 4) AS name, words
           FROM copy, listed_turns;
         INSERT INTO turns (id, conversation, position, asked_at, question, answer, asker, clearance)
           SELECT copy.id, name, 1 + n % 4, asked_at, question, answer, asker, clearance
           FROM copy, (SELECT * FROM turns LIMIT 1);
         INSERT INTO listed_turns SELECT id, owner, name, n + 1, n % 4 = 3, words || ' #' || n || '.' FROM copy;
         PRAGMA wal_checkpoint(TRUNCATE)"
    );
    servers::execute(&format!("sqlite:{}/state/state.sqlite", tally.home().display()), &copies).await?;
    for (scenario, path, list, count) in [
        ("list", "", "conversations", 50),
        ("last page", "?before=201", "conversations", 50),
        ("common word", "?q=revenue", "conversations", 50),
        ("oldest turn", "?q=revenue+%230.", "conversations", 1),
        ("no match", "?q=aardvark", "conversations", 0),
        ("open", "/real", "turns", 1),
    ] {
        let mut times = Vec::new();
        for _ in 0..5 {
            let started = Instant::now();
            let reply: Json =
                serde_json::from_slice(&server.get(&format!("/v1/conversations{path}")).await?)?;
            times.push(started.elapsed().as_secs_f64());
            ensure!(reply[list].as_array().map(Vec::len) == Some(count), "{scenario} got {reply}");
        }
        print(json!({"scenario": scenario, "turns": turns, "seconds": median(times)}));
    }
    Ok(())
}
