//! Charts, from a form that names columns to a PNG.
//!
//! A short or long form is bound to a result's rows, which gives a Plotly figure; a renderer draws it.

mod axis;
mod downsample;
mod fonts;
mod form;
mod measure;
mod page;
mod period;
mod plotly;
mod renderer;
mod shape;
mod spec;
mod text;
mod theme;

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use serde_json::Value as Json;

pub use crate::domain::Grain;
use crate::domain::{Chart, Table, seconds};
use crate::locale::Language;
use crate::say;
use form::Form;
pub use form::{Kind, Short, Stack, kind_in_words, parse};
use renderer::Pool;
pub use shape::{alternatives, complete, suggest};

/// `None` for a whole Plotly figure.
pub fn short_form(spec: &Json) -> Option<Short> {
    if let Form::Short(short) = Form::read(spec).ok()? { Some(*short) } else { None }
}

/// Teaches the model to write a chart.
pub const GUIDE: &str = "\
A chart is `auto`, `none`, or one line naming result columns: `bar x=genre y=revenue`. \
Types: bar, line, area, scatter, pie, funnel, waterfall, treemap (x label, y value), histogram (x value), \
box (x group, y value; unaggregated rows), heatmap (x, y, z value). \
Options: y=a,b (several measures), color=COLUMN (a series each), facet=COLUMN (a panel each), stack, \
stack=percent, sort=asc|desc|label, horizontal, log_x, log_y, bins=N. \
Layout, formats and \"Other\" are automatic. \
Only for a second axis, mixed types or annotations, write a Plotly figure as JSON, \"$column\" standing for \
each data array; never type data values: \
{\"data\":[{\"type\":\"bar\",\"x\":\"$month\",\"y\":\"$revenue\"},{\"type\":\"scatter\",\"x\":\"$month\",\
\"y\":\"$orders\",\"yaxis\":\"y2\"}],\"layout\":{\"yaxis2\":{\"overlaying\":\"y\",\"side\":\"right\"}}}";

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub renderer: RendererKind,
    /// The path of the Kaleido program.
    pub kaleido: PathBuf,
    /// How many charts the built-in renderer draws at once.
    pub workers: usize,
    /// The time allowed for one chart, not counting its wait for a renderer.
    pub timeout_seconds: f64,
    /// The memory allowed for each worker's JavaScript engine.
    pub memory_megabytes: usize,
    /// How long a worker keeps an engine that has nothing to do.
    pub idle_seconds: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            renderer: RendererKind::Builtin,
            kaleido: "kaleido".into(),
            workers: 2,
            timeout_seconds: 10.0,
            memory_megabytes: 128,
            idle_seconds: 60.0,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RendererKind {
    Builtin,
    Kaleido,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ChartError {
    /// The form is malformed, or does not suit the rows.
    #[error("{0}")]
    Invalid(String),
    #[error("The result has no column \"{name}\". Its columns are {columns}.")]
    NoSuchColumn { name: String, columns: String },
    #[error("Drawing the chart took more than {} s.", .0.as_secs_f64())]
    TimedOut(Duration),
    #[error("Drawing the chart took more memory than it is allowed.")]
    OutOfMemory,
    #[error("The chart renderer failed: {0}.")]
    Renderer(String),
}

impl ChartError {
    fn renderer(cause: impl Display) -> Self {
        Self::Renderer(cause.to_string())
    }
}

fn invalid<T>(sentence: impl Into<String>) -> Result<T, ChartError> {
    Err(ChartError::Invalid(sentence.into()))
}

#[derive(Clone, Debug)]
pub struct Drawn {
    pub chart: Chart,
    /// These tell the asker where the chart differs from the one asked for, and why.
    pub notes: Vec<String>,
}

/// A form bound to its rows.
struct Figure {
    kind: String,
    plotly: Json,
    alt: String,
    notes: Vec<String>,
}

pub struct Charts {
    pool: Pool,
    timeout: Duration,
}

impl Charts {
    /// Starts nothing until a chart is needed.
    pub fn new(settings: Settings) -> Self {
        Self { timeout: seconds(settings.timeout_seconds), pool: Pool::new(settings) }
    }

    /// Starts a renderer in the background, as a chart may be needed soon.
    pub fn warm(&self) {
        self.pool.warm();
    }

    /// Draws a chart. `title` is used if the form has none, and `today` tells if the last period is over.
    pub async fn draw(
        &self,
        spec: &Json,
        table: Arc<Table>,
        title: &str,
        today: NaiveDate,
    ) -> Result<Drawn, ChartError> {
        let place = self.pool.place().await?;
        let (spec, title, language) = (spec.clone(), title.to_owned(), Language::current());
        let work = async {
            let binding =
                tokio::task::spawn_blocking(move || language.speak(|| bind(&spec, &table, &title, today)));
            let (mut drawn, figure) = binding.await.map_err(ChartError::renderer)??;
            drawn.chart.png = place.render(figure).await?.into();
            Ok(drawn)
        };
        tokio::time::timeout(self.timeout, work).await.map_err(|_| ChartError::TimedOut(self.timeout))?
    }
}

/// Builds all of a chart but its picture. Also returns the figure's JSON for the renderer.
pub fn bind(
    spec: &Json,
    table: &Table,
    title: &str,
    today: NaiveDate,
) -> Result<(Drawn, String), ChartError> {
    let form = Form::read(spec)?;
    if table.is_blank() {
        return invalid("There are no values to draw.");
    }
    let (spec, figure) = match form {
        Form::Long(figure) => (spec.clone(), plotly::bind(figure, table, title, today)?),
        Form::Short(short) => {
            let short: Short = shape::fill(*short, table);
            (short.to_json(), spec::expand(&short, table, title, today)?)
        }
    };
    let Figure { kind, plotly, alt, mut notes } = figure;
    let json = plotly.to_string();
    if let Some(letter) = fonts::missing_character(&json) {
        notes.push(say!("chart-lacks-font", letter = letter.to_string()));
    }
    let chart = Chart { kind, spec, figure: Arc::new(plotly), png: Arc::default(), alt };
    Ok((Drawn { chart, notes }, json))
}

/// The plotly.js that draws [`Chart::figure`], gzipped. Serve it with `Content-Encoding: gzip`.
pub fn plotly_js() -> &'static [u8] {
    static GZIPPED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plotly.js.gz"));
    GZIPPED
}
