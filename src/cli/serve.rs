//! `tally serve`

use std::convert::Infallible;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use crate::app;
use crate::chat::{Chat, ChatPlatform};
use crate::config::{Config, Misuse};
use crate::frontend::discord::Discord;
use crate::frontend::slack::Slack;
use crate::service::Service;

const TIDY_EVERY: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, config: Config) -> anyhow::Result<ExitCode> {
    config.settings.chat.check().map_err(Misuse)?;
    let mut platforms: Vec<Arc<dyn ChatPlatform>> = Vec::new();
    if let Some(slack) = Slack::from_config(&config)? {
        platforms.push(Arc::new(slack));
    }
    if let Some(discord) = Discord::from_config(&config)? {
        platforms.push(Arc::new(discord));
    }
    if platforms.is_empty() {
        let advice = "there is nothing to serve. Set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN";
        return Err(Misuse(advice.into()).into());
    }
    let shutdown = shutdown_signal()?;
    let service = app::service(&config).await?;
    let chat = Chat::new(Arc::clone(&service), platforms, config.settings.chat.clone());
    tokio::select! {
        outcome = chat.serve(shutdown) => outcome.map(|()| ExitCode::SUCCESS),
        never = keep_tidy(&service) => match never {},
    }
}

async fn keep_tidy(service: &Service) -> Infallible {
    loop {
        tokio::time::sleep(TIDY_EVERY).await;
        if let Err(error) = service.tidy().await {
            tracing::warn!("expired rows were not deleted: {error:#}");
        }
    }
}

#[cfg(unix)]
fn shutdown_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn shutdown_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or(()) })
}
