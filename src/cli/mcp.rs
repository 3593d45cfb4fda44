//! `tally mcp`

use std::io::IsTerminal;
use std::process::ExitCode;

use tokio_util::sync::CancellationToken;

use super::serve::{keep_small, keep_tidy, shutdown_signal};
use crate::app;
use crate::config::{Config, ConfigError};
use crate::frontend::mcp::stdio;

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, config: Config) -> anyhow::Result<ExitCode> {
    if config.variable("TALLY_AS_USER").is_some() {
        tracing::warn!(
            "TALLY_AS_USER is for the terminal. An MCP client has TALLY_ROLE, or the default role"
        );
    }
    let service = app::service(&config).await?;
    service.check_before_serving().await.map_err(ConfigError)?;
    service.tidy().await;
    if std::io::stdin().is_terminal() {
        eprintln!(
            "This speaks MCP on standard input and output. Have an MCP client start it; Ctrl-C stops it."
        );
    }
    let (signal, stop) = (shutdown_signal()?, CancellationToken::new());
    let stopping = async {
        signal.await;
        stop.cancel();
        std::future::pending::<std::convert::Infallible>().await
    };
    tokio::select! {
        outcome = stdio::serve(service.clone(), config.variable("TALLY_ROLE"), stop.clone()) => {
            outcome.map(|()| ExitCode::SUCCESS)
        }
        never = stopping => match never {},
        never = keep_small() => match never {},
        never = keep_tidy(&service) => match never {},
    }
}
