//! `tally sql`

use std::io::Read;
use std::process::ExitCode;

use anyhow::Context;

use crate::chart;
use crate::config::{Config, ConfigError};
use crate::domain::{Ask, ChartChoice};
use crate::forecast::MAX_AHEAD;
use crate::sql::MAX_SQL_LENGTH;

#[derive(clap::Args)]
pub struct Args {
    /// One read-only statement, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    sql: String,
    /// A chart, such as '{"type":"bar","x":"country","y":"revenue"}', or auto
    #[arg(long, value_name = "JSON")]
    chart: Option<String>,
    /// Forecast this many periods, with an 80% range. The result must be a time and a figure
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_AHEAD)))]
    forecast: Option<u16>,
    /// Follow up later with `tally ask --conversation NAME`
    #[arg(long, value_name = "NAME")]
    conversation: Option<String>,
    #[command(flatten)]
    files: super::Files,
    #[command(flatten)]
    export: super::Export,
}

pub async fn run(args: Args, config: Config) -> anyhow::Result<ExitCode> {
    let chart = chart_choice(args.chart.as_deref().or(args.forecast.and(Some("auto"))))?;
    let sql = if args.sql == "-" { read_input()? } else { args.sql };
    let sql = sql.trim_start_matches('\u{feff}').to_owned();
    let ask = Ask::Sql { sql, chart }.with_forecast(args.forecast);
    super::answer(ask, args.conversation, &args.files, args.export, config).await
}

pub(super) fn chart_choice(flag: Option<&str>) -> Result<ChartChoice, ConfigError> {
    flag.map_or(Ok(ChartChoice::None), chart::parse).map_err(|error| ConfigError(format!("--chart: {error}")))
}

/// Reads SQL from stdin. It stops once there is enough for the guard to refuse, as input may never end.
fn read_input() -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().take(2 * MAX_SQL_LENGTH as u64).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_SQL_LENGTH {
        return Ok(String::from_utf8_lossy(&bytes).into_owned());
    }
    String::from_utf8(bytes).context("the SQL is not UTF-8 text")
}
