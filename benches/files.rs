//! The time and memory that `tally sql --file` takes to read a CSV file and join it to the sample shop.
//!
//! `cargo bench --bench files [-- --json]`

mod harness;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::io::{BufWriter, Write};
use std::time::Instant;

use anyhow::{Result, ensure};
use harness::figures::print;
use serde_json::json;
use support::tally::Tally;

const READ: &str = "SELECT count(*) FROM visits WHERE amount >= 0";
const JOIN: &str = "SELECT count(*), sum(v.amount) FROM visits v JOIN customers c ON c.id = v.customer_id";

#[tokio::main]
async fn main() -> Result<()> {
    let tally = Tally::default();
    tally.run(&["sql", "SELECT count(*) FROM customers"]).await;
    // The peak is that of the largest run so far, so the small file goes first.
    for rows in [100_000, 1_000_000] {
        let mut file = BufWriter::new(std::fs::File::create(tally.home().join("visits.tsv"))?);
        writeln!(file, "id\tcustomer_id\tday\tpage\tamount")?;
        for id in 0..rows {
            let (customer, day, cents) = (1 + id % 2_000, 1 + id % 28, id % 100);
            writeln!(file, "{id}\t{customer}\t2026-03-{day:02}\tpage-{}\t{}.{cents:02}", id % 97, id % 500)?;
        }
        file.flush()?;
        for (name, sql) in [("read", READ), ("join", JOIN)] {
            let started = Instant::now();
            let (_, answer) = tally.json(&["sql", sql, "--file", "visits.tsv"]).await;
            let seconds = started.elapsed().as_secs_f64();
            ensure!(answer["results"][0]["rows"][0][0] == rows, "{sql} got {}", answer["text"]);
            print(
                json!({"scenario": name, "rows": rows, "seconds": seconds, "peak_megabytes": peak_of_children()}),
            );
        }
    }
    Ok(())
}

fn peak_of_children() -> f64 {
    // SAFETY: zeros are a valid `rusage`, and the call only writes through the pointer that it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    usage.ru_maxrss as f64 / 1024.0
}
