//! `tally metric`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use crate::app;
use crate::config::{Config, ConfigError};
use crate::domain::Ask;
use crate::forecast::MAX_AHEAD;
use crate::metrics::{Definition, Kind, Ranking, Request};
use crate::render::text_table::one_line;

#[derive(clap::Args)]
pub struct Args {
    /// Metrics, comma-separated. Leave them out to list the defined ones
    ids: Option<String>,
    /// table.column, a defined name, or day, week, month, quarter or year. May be repeated
    #[arg(long, value_name = "DIMENSION", requires = "ids")]
    by: Vec<String>,
    /// SQL on table.column, dimensions and segments. May be repeated
    #[arg(long = "where", value_name = "CONDITION", requires = "ids", allow_hyphen_values = true)]
    conditions: Vec<String>,
    /// The first day
    #[arg(long, value_name = "DATE", requires = "ids")]
    from: Option<String>,
    /// The last day, which is included
    #[arg(long, value_name = "DATE", requires = "ids")]
    to: Option<String>,
    /// Such as "last month", "fiscal year to date" or 2026-Q1
    #[arg(long = "in", value_name = "PERIOD", requires = "ids", conflicts_with_all = ["from", "to"])]
    period: Option<String>,
    /// Compare with "previous", "last year" or another period
    #[arg(long = "vs", value_name = "PERIOD", requires = "ids")]
    versus: Option<String>,
    /// Only the rows with the highest values of the first metric
    #[arg(long, value_name = "N", requires = "ids", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// A chart, as for `tally sql`
    #[arg(long, value_name = "JSON")]
    chart: Option<String>,
    /// Forecast this many periods, with an 80% range. With no --by, they are months
    #[arg(long, value_name = "N", requires = "ids", conflicts_with_all = ["versus", "top"], value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_AHEAD)))]
    forecast: Option<u16>,
    /// Follow up later with `tally ask --conversation NAME`
    #[arg(long, value_name = "NAME")]
    conversation: Option<String>,
    #[command(flatten)]
    export: super::Export,
}

pub async fn run(args: Args, config: Config) -> Result<ExitCode> {
    let Some(ids) = args.ids else { return list(&config).await };
    let days = Request::days(&args.from.unwrap_or_default(), &args.to.unwrap_or_default());
    let request = Request {
        metrics: Request::names(&ids),
        by: match args.by.is_empty() && args.forecast.is_some() {
            true => vec!["month".into()],
            false => Request::names(&args.by.join(",")),
        },
        conditions: Request::conditions(&args.conditions),
        period: args.period.unwrap_or(days),
        versus: args.versus.unwrap_or_default(),
        ranking: args.top.map(Ranking::Top),
        ..Request::default()
    };
    let mistake = || ConfigError("name a metric, close each quote, and leave out any `;`".into());
    let request = request.line().ok_or_else(mistake)?;
    let chart = super::sql::chart_choice(args.chart.as_deref().or(args.forecast.and(Some("auto"))))?;
    let ask = Ask::Metric { request, chart }.with_forecast(args.forecast);
    super::answer(ask, args.conversation, &Default::default(), args.export, config).await
}

async fn list(config: &Config) -> Result<ExitCode> {
    let service = app::service(config).await?;
    let metrics = service.admin().knowledge().metrics(&service.admin().reader().await?).await;
    let of_kind =
        |kind| metrics.definitions().iter().filter(move |it| it.kind() == kind && !it.hidden).collect();
    let groups: [(&str, Vec<&Definition>); 3] = [
        ("Metrics", of_kind(Kind::Metric)),
        ("Dimensions", of_kind(Kind::Dimension)),
        ("Segments", of_kind(Kind::Segment)),
    ];
    let mut out = std::io::stdout().lock();
    if config.json {
        let [metrics, dimensions, segments] = groups.map(|(_, definitions)| definitions);
        writeln!(out, "{}", json!({"metrics": metrics, "dimensions": dimensions, "segments": segments}))?;
        return Ok(ExitCode::SUCCESS);
    }
    if groups[0].1.is_empty() {
        writeln!(out, "No metric is defined. Write metrics.yaml in the corpus, or run `tally learn`.")?;
    }
    for (heading, definitions) in groups.iter().filter(|(_, definitions)| !definitions.is_empty()) {
        let width = definitions.iter().map(|it| it.id.chars().count()).max().unwrap_or(0);
        writeln!(out, "{heading}")?;
        for it in definitions {
            writeln!(out, "  {:width$}  {}", it.id, one_line(&it.formula_text()))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}
