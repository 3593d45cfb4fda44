//! How long `tally usage` takes over a million turns that release 0.1.0 stored, on each back end.
//!
//! `cargo bench --bench usage [-- sqlite|postgres] [--json]`. It needs 5 GB of disk.

mod harness;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use anyhow::{Result, ensure};
use harness::figures::{is_wanted, median, print};
use serde_json::json;
use support::tally::Tally;
use support::{older_log, servers};

const TURNS: u64 = 1_000_000;
const PEOPLE: u64 = 2_000;
const DAYS: u64 = 89;
const RUNS: usize = 5;

#[tokio::main]
async fn main() -> Result<()> {
    let turns = older_log::script(TURNS, PEOPLE, DAYS);
    let set_up = || Tally::default().env("TALLY_NOW", "2026-07-10T10:00:00Z");
    if is_wanted("sqlite") {
        let (tally, dump) = (set_up(), include_str!("../tests/fixtures/state-1-sqlite.sql"));
        let url = format!("sqlite:{}", tally.write("state/state.sqlite", "").display());
        servers::execute(&url, &format!("PRAGMA foreign_keys = OFF; {dump} {turns}")).await?;
        measure("sqlite", &tally).await?;
    }
    if is_wanted("postgres") {
        let state = servers::postgres(include_str!("../tests/fixtures/state-1-postgres.sql")).await;
        state.execute(&turns).await;
        measure("postgres", &set_up().env("TALLY_STATE", state.url())).await?;
    }
    Ok(())
}

async fn measure(state: &str, tally: &Tally) -> Result<()> {
    let started = Instant::now();
    ensure!(tally.run(&["sql", "SELECT count(*) FROM orders"]).await.code == 0, "the state did not open");
    print(json!({"state": state, "scenario": "upgrade, once", "seconds": started.elapsed().as_secs_f64()}));
    for days in [365, 30, 1] {
        let (mut times, mut turns) = (Vec::new(), 0);
        for _ in 0..RUNS {
            let started = Instant::now();
            let (_, report) = tally.json(&["usage", "--days", &days.to_string()]).await;
            times.push(started.elapsed().as_secs_f64());
            turns = report["turns"].as_u64().unwrap_or_default();
            ensure!(days < DAYS || turns > TURNS && report["declined"] == TURNS / 20, "it miscounted");
        }
        let (scenario, first) = (format!("{days} days"), times[0]);
        print(
            json!({"state": state, "scenario": scenario, "turns": turns, "first": first, "seconds": median(times)}),
        );
    }
    Ok(())
}
