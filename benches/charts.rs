//! Times charts, from rows to PNG. With `KALEIDO` set to Kaleido's program, it is timed too.
//!
//! `cargo bench --bench charts [-- --json]`. CPU time and memory are read from Linux's `/proc`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::{Value as Json, json};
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

/// A process and all below it.
fn processes(id: u32) -> Vec<u32> {
    let children = per_thread(id, "children").join(" ");
    children
        .split_whitespace()
        .filter_map(|child| child.parse().ok())
        .flat_map(processes)
        .chain([id])
        .collect()
}

fn per_thread(process: u32, file: &str) -> Vec<String> {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    threads.filter_map(|thread| std::fs::read_to_string(thread.path().join(file)).ok()).collect()
}

fn cpu_milliseconds() -> f64 {
    let threads = processes(std::process::id()).into_iter().flat_map(|id| per_thread(id, "schedstat"));
    threads.filter_map(|line| line.split(' ').next()?.parse::<f64>().ok()).sum::<f64>() / 1e6
}

fn resident_megabytes() -> f64 {
    let kilobytes = |id| {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).ok()?;
        status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    processes(std::process::id()).into_iter().filter_map(kilobytes).sum::<f64>() / 1024.0
}

/// Wall and CPU time, in milliseconds.
async fn timed<T>(work: impl Future<Output = Result<T>>) -> Result<[f64; 2]> {
    let (cpu, start) = (cpu_milliseconds(), Instant::now());
    work.await?;
    Ok([start.elapsed().as_secs_f64() * 1e3, cpu_milliseconds() - cpu])
}

fn report(renderer: RendererKind, scenario: &str, runs: &[[f64; 2]]) {
    let median = |part: usize| {
        let mut times: Vec<f64> = runs.iter().map(|run| run[part]).collect();
        times.sort_by(f64::total_cmp);
        times.get(times.len() / 2).map(|time| (time * 10.0).round() / 10.0)
    };
    let line = json!({
        "renderer": renderer, "scenario": scenario,
        "wall_ms": median(0), "cpu_ms": median(1), "resident_mb": resident_megabytes().round(),
    });
    if std::env::args().any(|argument| argument == "--json") {
        println!("{line}");
    } else {
        let cell = |(name, value): (&String, &Json)| match value {
            Json::String(text) => format!("{text:<16}"),
            _ => format!("{:>8} {name}", value.to_string()),
        };
        println!("{}", line.as_object().into_iter().flatten().map(cell).collect::<String>());
    }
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
