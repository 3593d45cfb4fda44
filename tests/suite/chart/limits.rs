//! The built-in renderer under load, out of time and out of memory, and on rows that nobody expects.

use std::time::Duration;

use futures::future::join_all;
use tallybot::chart::{ChartError, Charts, Settings};
use tallybot::domain::{Table, Value};

use super::{draw_with, patient, tables, try_draw};

/// Plotly draws every point of every violin, for minutes.
fn endless() -> (String, Table) {
    let trace = r#"{"type": "violin", "y": "$order_value", "points": "all"}"#;
    (format!(r#"{{"data": [{}]}}"#, [trace; 12].join(",")), tables::orders(20_000))
}

async fn small_chart(charts: &Charts) -> Result<(), ChartError> {
    draw_with(charts, "bar", &tables::categories(), "").await.map(drop)
}

#[tokio::test]
async fn a_chart_that_never_ends_is_stopped_and_the_next_is_drawn() {
    let charts =
        Charts::new(Settings { workers: 1, timeout_seconds: 4.0, memory_megabytes: 4096, ..patient() });
    let (form, rows) = endless();
    let error = draw_with(&charts, &form, &rows, "").await.err();
    assert_eq!(error, Some(ChartError::TimedOut(Duration::from_secs(4))));
    assert_eq!(small_chart(&charts).await, Ok(()));
}

#[tokio::test]
async fn a_dropped_chart_frees_its_place() {
    let charts = Charts::new(Settings { workers: 1, memory_megabytes: 4096, ..patient() });
    let (form, rows) = endless();
    assert!(
        tokio::time::timeout(Duration::from_secs(1), draw_with(&charts, &form, &rows, "")).await.is_err()
    );
    assert_eq!(small_chart(&charts).await, Ok(()));
}

#[tokio::test]
async fn a_chart_out_of_memory_is_stopped_and_the_next_is_drawn() {
    let charts = Charts::new(Settings { workers: 1, memory_megabytes: 24, ..patient() });
    let (form, rows) = endless();
    assert_eq!(draw_with(&charts, &form, &rows, "").await.err(), Some(ChartError::OutOfMemory));
    assert_eq!(small_chart(&charts).await, Ok(()));
}

#[tokio::test]
async fn charts_drawn_together_or_after_a_rest_are_the_same() {
    let charts = Charts::new(Settings { idle_seconds: 0.01, ..patient() });
    charts.warm();
    let rows = tables::top_ten();
    let together = join_all((0..6).map(|_| draw_with(&charts, "bar", &rows, ""))).await;
    tokio::time::sleep(Duration::from_millis(200)).await;
    let later = draw_with(&charts, "bar", &rows, "").await.unwrap();
    assert!(together.into_iter().all(|drawn| drawn.unwrap().chart.png == later.chart.png));
}

/// Each is drawn, or refused with a reason. None may break the renderer.
#[tokio::test]
async fn odd_rows_never_break_a_chart() {
    let texts = |texts: &[&str]| texts.iter().map(|text| Value::from(*text)).collect::<Vec<_>>();
    let pools = [
        texts(&["", " ", "a&b;", "<br>", "\u{0}", "__proto__", "1", "مرحبا", &"long ".repeat(200)]),
        texts(&["1000-01-01", "2025-06-12", "9999-12-31 23:59:59.999"]),
        texts(&["2025-04", "2025-05", "2025-06"]),
        vec![0.into(), 1.into(), 2.into(), i64::MAX.into()],
        vec![0.0.into(), (-2.5).into(), 1e300.into(), 1e-300.into(), f64::NAN.into()],
        vec![3.into(), 5.into(), 2024.into()],
    ];
    let kinds = [
        "bar",
        "line",
        "area",
        "scatter",
        "pie",
        "funnel",
        "waterfall",
        "treemap",
        "histogram",
        "box",
        "heatmap",
    ];
    let options = [
        "",
        "x=a y=c",
        "color=b",
        "facet=b",
        "stack",
        "stack=percent",
        "sort=asc",
        "horizontal",
        "log_x",
        "log_y",
    ];
    let rounds = std::env::var("CHART_ROUNDS").map_or(110, |rounds| rounds.parse().unwrap());
    let mut faults = Vec::new();
    for seed in 0..rounds {
        let mut random = fastrand::Rng::with_seed(seed);
        let columns = [0..6, 0..6, 3..6].map(|choices| &pools[random.usize(choices)]);
        let mut cell =
            |pool: &Vec<Value>| pool.get(random.usize(..=pool.len())).cloned().unwrap_or(Value::Null);
        let rows = (0..=seed % 7).map(|_| columns.map(&mut cell).to_vec()).collect();
        let rows = Table::from_rows(&["a", "b", "c"], rows);
        let [one, other] = [(); 2].map(|()| options[random.usize(..options.len())]);
        let form = format!("{} {one} {other}", kinds[seed as usize % kinds.len()]);
        match try_draw(&form, &rows, "").await {
            Ok(_) | Err(ChartError::Invalid(_) | ChartError::NoSuchColumn { .. }) => {}
            Err(error) => faults.push(format!("seed {seed}, {form}: {error}")),
        }
    }
    assert_eq!(faults, [""; 0]);
}
