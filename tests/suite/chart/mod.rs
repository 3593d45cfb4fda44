//! Charts, from a form and rows to pixels.

mod awkward;
mod defaults;
mod gallery;
mod kaleido;
mod limits;
mod long_form;
mod picture;
mod shape;
mod tables;

use std::sync::{Arc, LazyLock};

use chrono::NaiveDate;
use serde_json::Value as Json;
use tallybot::chart::{self, ChartError, Charts, Drawn, Settings};
use tallybot::domain::{ChartChoice, Table};

const TODAY: NaiveDate = NaiveDate::from_ymd_opt(2025, 6, 12).unwrap();

/// Settings under which a busy machine fails no test.
fn patient() -> Settings {
    Settings { timeout_seconds: 120.0, ..Settings::default() }
}

/// `form` is anything that a model may write, `auto` included.
async fn draw_with(charts: &Charts, form: &str, table: &Table, title: &str) -> Result<Drawn, ChartError> {
    let spec = match chart::parse(form)? {
        ChartChoice::Spec(spec) => spec,
        _ => chart::suggest(table).expect("the rows earn a chart"),
    };
    charts.draw(&spec, Arc::new(table.clone()), title, TODAY).await
}

async fn try_draw(form: &str, table: &Table, title: &str) -> Result<Drawn, ChartError> {
    static CHARTS: LazyLock<Charts> = LazyLock::new(|| Charts::new(patient()));
    draw_with(&CHARTS, form, table, title).await
}

async fn draw(form: &str, table: &Table) -> Drawn {
    try_draw(form, table, "").await.unwrap()
}

async fn refusal(form: &str, table: &Table) -> String {
    match try_draw(form, table, "").await.map(|drawn| drawn.chart.alt) {
        Err(error @ (ChartError::Invalid(_) | ChartError::NoSuchColumn { .. })) => error.to_string(),
        other => panic!("{form} gave {other:?}"),
    }
}

/// The part of the Plotly figure at a JSON pointer, or null.
fn part(drawn: &Drawn, pointer: &str) -> Json {
    drawn.chart.figure.pointer(pointer).cloned().unwrap_or_default()
}

/// What the picture says under its title.
fn remarks(drawn: &Drawn) -> String {
    part(drawn, "/layout/title/subtitle/text").as_str().unwrap_or_default().replace("<br>", " ")
}
