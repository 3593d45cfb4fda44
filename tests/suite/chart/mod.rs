//! Charts, from a form and rows to pixels.

mod awkward;
mod gallery;
mod picture;
mod tables;

use std::sync::{Arc, LazyLock};

use chrono::NaiveDate;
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
