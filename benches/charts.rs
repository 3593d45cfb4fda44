//! Times charts, from rows to PNG. With `KALEIDO` set to Kaleido's program, it is timed too.
//!
//! `cargo bench --bench charts [-- --json]`.

#[allow(dead_code, reason = "the other benchmarks use the rest")]
mod harness {
    pub mod figures;
    pub mod process;
}

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::try_join_all;
use harness::figures::{median, print};
use harness::process::Process;
use serde_json::json;
use tallybot::chart::{Charts, RendererKind, Settings};
use tallybot::domain::{Table, Value};

const RUNS: usize = 41;
const IDLE: Duration = Duration::from_secs(2);

/// No two rounds share a category or a figure, so that plotly.js's cache of measured text helps little.
fn table(form: &str, round: usize) -> Arc<Table> {
    let mut random = fastrand::Rng::with_seed(round as u64);
    let mut amount = |most: f64| Value::Decimal(format!("{:.2}", most * (0.8 + 0.2 * random.f64())));
    let rows: Vec<Vec<Value>> = match form {
        "line" => {
            let month =
                |index: usize| Value::Text(format!("{}-{:02}", 1980 + round + index / 12, index % 12 + 1));
            (0..24).map(|index| vec![month(index), amount(50_000.0)]).collect()
        }
        "scatter" => (0..50_000).map(|_| vec![amount(100.0), amount(900.0)]).collect(),
        _ => {
            let product = |rank: usize| Value::Text(format!("Product {rank} of catalogue {round}"));
            (1..=10).map(|rank| vec![product(rank), amount(50_000.0 / rank as f64)]).collect()
        }
    };
    let mut table = Table::from_rows(&["item", "revenue"], rows);
    (table.truncated, table.total_rows) = (true, Some(100_000));
    Arc::new(table)
}

async fn draw(charts: &Charts, form: &str, table: Arc<Table>) -> Result<()> {
    let spec = json!({"type": form, "x": "item", "y": "revenue"});
    charts.draw(&spec, table, "Revenue by item", chrono::NaiveDate::MAX).await?;
    Ok(())
}

/// Wall and CPU time, in milliseconds.
async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<[f64; 2]> {
    let (cpu, start) = (Process::this().cpu_seconds(), Instant::now());
    work.await?;
    Ok([start.elapsed().as_secs_f64() * 1e3, (Process::this().cpu_seconds() - cpu) * 1e3])
}

fn report(renderer: RendererKind, scenario: &str, runs: &[[f64; 2]]) {
    let median = |part: usize| (!runs.is_empty()).then(|| median(runs.iter().map(|run| run[part])));
    print(json!({
        "renderer": renderer, "scenario": scenario,
        "wall_ms": median(0), "cpu_ms": median(1), "resident_mb": Process::this().resident_megabytes(),
    }));
}

async fn measure(settings: Settings) -> Result<()> {
    let renderer = settings.renderer;
    let charts = Charts::new(settings);
    report(renderer, "cold", &[timed(draw(&charts, "bar", table("bar", 0))).await?]);
    for form in ["bar", "line", "pie"] {
        let mut runs = Vec::new();
        for round in 1..=RUNS {
            runs.push(timed(draw(&charts, form, table(form, round))).await?);
        }
        report(renderer, &format!("warm_{form}"), &runs);
    }
    let fifty = try_join_all((100..150).map(|round| draw(&charts, "bar", table("bar", round))));
    report(renderer, "fifty_at_once", &[timed(fifty).await?]);
    report(renderer, "50000_points", &[timed(draw(&charts, "scatter", table("scatter", 0))).await?]);
    tokio::time::sleep(2 * IDLE).await;
    report(renderer, "idle", &[]);
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    measure(Settings { idle_seconds: IDLE.as_secs_f64(), ..Settings::default() }).await?;
    if let Some(program) = std::env::var_os("KALEIDO") {
        measure(Settings { renderer: RendererKind::Kaleido, kaleido: program.into(), ..Settings::default() })
            .await?;
    }
    Ok(())
}
