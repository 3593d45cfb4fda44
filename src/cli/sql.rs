//! `tally sql`

use std::process::ExitCode;

use crate::chart;
use crate::config::{Config, Misuse};
use crate::domain::{Ask, ChartChoice};

#[derive(clap::Args)]
pub struct Args {
    /// One read-only statement, or - to read it from standard input
    #[arg(allow_hyphen_values = true)]
    sql: String,
    /// A chart, such as '{"type":"bar","x":"country","y":"revenue"}', or auto
    #[arg(long, value_name = "JSON")]
    chart: Option<String>,
    /// Follow up later with `tally ask --conversation NAME`
    #[arg(long, value_name = "NAME")]
    conversation: Option<String>,
}

pub async fn run(args: Args, config: Config) -> anyhow::Result<ExitCode> {
    let chart = args.chart.as_deref().map_or(Ok(ChartChoice::None), chart::parse);
    let chart = chart.map_err(|error| Misuse(format!("--chart: {error}")))?;
    let sql = if args.sql == "-" { std::io::read_to_string(std::io::stdin())? } else { args.sql };
    let sql = sql.trim_start_matches('\u{feff}').to_owned();
    super::answer(Ask::Sql { sql, chart }, args.conversation, config).await
}
