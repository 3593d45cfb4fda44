//! Kaleido as the renderer: the real one against the built-in one, and a stand-in that misbehaves.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use tallybot::chart::{ChartError, Charts, RendererKind, Settings};
use tempfile::TempDir;

use super::gallery::{Example, examples};
use super::picture::Picture;
use super::{draw_with, patient, tables, try_draw};
use crate::support::tally::Tally;

/// The share of 10-pixel squares that may differ.
const TOLERANCE: f64 = 0.01;

/// Answers with its process id in place of a PNG, unless the chart's title tells it otherwise.
const STAND_IN: &str = r#"#!/bin/sh
echo '{"code": 0, "version": "0.2.1"}'
while read -r request; do
    case $request in
        *Hang*) sleep 600 & echo $! > "$0.child"; wait ;;
        *Crash*) exit 1 ;;
        *Refuse*) echo '{"code": 525, "message": "no such trace"}' ;;
        *) echo "{\"code\": 0, \"result\": \"$(echo $$ | base64)\"}" ;;
    esac
    case $request in *Last*) exit ;; esac
done
"#;

fn kaleido(program: PathBuf, timeout_seconds: f64) -> Charts {
    Charts::new(Settings { renderer: RendererKind::Kaleido, kaleido: program, timeout_seconds, ..patient() })
}

fn stand_in(folder: &TempDir) -> PathBuf {
    let (source, program) = (folder.path().join("source"), folder.path().join("kaleido"));
    std::fs::write(&source, STAND_IN).unwrap();
    // A file that this process had open for writing may be busy while other tests fork.
    assert!(Command::new("install").args([&source, &program]).status().unwrap().success());
    program
}

async fn process_that_draws(charts: &Charts, title: &str) -> Result<Vec<u8>, ChartError> {
    Ok(draw_with(charts, "bar", &tables::categories(), title).await?.chart.png.to_vec())
}

#[tokio::test]
async fn one_process_is_kept_alive_and_replaced_when_it_dies() {
    let folder = TempDir::new().unwrap();
    let charts = kaleido(stand_in(&folder), 120.0);
    let first = process_that_draws(&charts, "One").await.unwrap();
    assert_eq!(process_that_draws(&charts, "Last").await.unwrap(), first);
    assert_ne!(process_that_draws(&charts, "Next").await.unwrap(), first);

    for (title, cause) in [("Crash", "Kaleido exited"), ("Refuse", "no such trace")] {
        assert_eq!(process_that_draws(&charts, title).await, Err(ChartError::Renderer(cause.into())));
        process_that_draws(&charts, "Next").await.unwrap();
    }
}

#[tokio::test]
async fn a_renderer_that_never_returns_is_killed_and_the_next_chart_is_drawn() {
    let folder = TempDir::new().unwrap();
    let charts = kaleido(stand_in(&folder), 4.0);
    assert_eq!(process_that_draws(&charts, "Hang").await, Err(ChartError::TimedOut(Duration::from_secs(4))));
    process_that_draws(&charts, "Next").await.unwrap();

    let child = std::fs::read_to_string(folder.path().join("kaleido.child")).unwrap();
    let is_sleeping = || {
        std::fs::read_to_string(format!("/proc/{}/stat", child.trim()))
            .is_ok_and(|stat| stat.contains(") S "))
    };
    assert!(!is_sleeping(), "its child outlived it");
}

#[tokio::test]
async fn the_table_arrives_with_a_note_when_the_renderer_never_returns() {
    let folder = TempDir::new().unwrap();
    let program = stand_in(&folder);
    let settings =
        format!("[charts]\nrenderer = 'kaleido'\nkaleido = '{}'\ntimeout_seconds = 1", program.display());
    let sql = "SELECT 'Hang' AS city, 3 AS sales UNION ALL SELECT 'Oslo', 4";
    let (code, answer) = Tally::default().settings(&settings).json(&["sql", sql, "--chart", "bar"]).await;
    let result = &answer["results"][0];
    assert_eq!(
        (code, &result["rows"], &result["chart"]),
        (0, &json!([["Hang", 3], ["Oslo", 4]]), &json!(null))
    );
    assert!(
        answer["text"].as_str().unwrap().contains("No chart was drawn. Drawing the chart took more than 1 s")
    );
}

#[tokio::test]
async fn a_missing_program_names_the_setting() {
    let error = process_that_draws(&kaleido("/no/such/kaleido".into(), 120.0), "").await.unwrap_err();
    assert!(error.to_string().contains("charts.kaleido"), "{error}");
}

#[tokio::test]
#[ignore = "needs Kaleido"]
async fn both_renderers_draw_the_same_pictures() {
    let program = std::env::var_os("KALEIDO").expect("set KALEIDO to what .ci/install-kaleido prints");
    let charts = kaleido(program.into(), 120.0);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("kaleido");
    std::fs::create_dir_all(&folder).unwrap();
    let mut differences = Vec::new();
    let mut previous: Option<Picture> = None;
    for Example { name, form, title, table } in examples() {
        let ours = Picture::decode(&try_draw(form, &table, title).await.unwrap().chart.png);
        let theirs = draw_with(&charts, form, &table, title).await.unwrap().chart.png;
        std::fs::write(folder.join(format!("{name}.png")), &theirs).unwrap();
        differences.push((name, ours.difference(&Picture::decode(&theirs))));
        assert!(
            previous.is_none_or(|other| other.difference(&ours) > TOLERANCE),
            "the tolerance hides a different chart"
        );
        previous = Some(ours);
    }
    println!("{differences:.4?}");
    assert!(differences.iter().all(|(_, difference)| *difference <= TOLERANCE));
}
