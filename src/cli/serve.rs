//! `tally serve`

use std::convert::Infallible;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::app;
use crate::chat::{Chat, ChatPlatform};
use crate::config::{Config, ConfigError};
use crate::frontend::discord::Discord;
use crate::frontend::http::Http;
use crate::frontend::slack::Slack;
use crate::service::Service;

const SHRINK_EVERY: Duration = Duration::from_secs(30);
const TIDY_EVERY: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct Args {}

pub async fn run(_: Args, config: Config) -> anyhow::Result<ExitCode> {
    let mut platforms: Vec<Arc<dyn ChatPlatform>> = Vec::new();
    if let Some(slack) = Slack::from_config(&config)? {
        platforms.push(Arc::new(slack));
    }
    if let Some(discord) = Discord::from_config(&config)? {
        platforms.push(Arc::new(discord));
    }
    let http = Http::from_config(&config)?;
    if platforms.is_empty() && !http.is_wanted() {
        let advice = "there is nothing to serve. Set TALLY_API_TOKEN to any long secret for the page and the \
                      HTTP API, SLACK_BOT_TOKEN and SLACK_APP_TOKEN for Slack, or DISCORD_TOKEN for Discord";
        return Err(ConfigError(advice.into()).into());
    }
    let signal = shutdown_signal()?;
    let listener = match http.bind().await {
        Err(error) if !http.is_wanted() => {
            tracing::warn!("there will be no probes or metrics: {error}");
            None
        }
        bound => Some(bound?),
    };
    let (service, store) = app::service_and_store(&config).await?;
    http.tokens().check_roles(&service)?;
    service.check_before_serving().await.map_err(ConfigError)?;
    service.tidy().await;

    let shutdown = CancellationToken::new();
    let chatting = async {
        if platforms.is_empty() {
            return Ok(());
        }
        // If the chat stops, as with a revoked token, the HTTP server and the process stop too.
        let _end_http = shutdown.drop_guard_ref();
        let chat = Chat::new(Arc::clone(&service), store, platforms, config.settings.chat.clone());
        chat.serve(shutdown.cancelled()).await
    };
    let answering = async {
        if let Some(listener) = listener {
            http.serve(listener, Arc::clone(&service), &shutdown).await;
        }
    };
    let tending = async {
        signal.await;
        shutdown.cancel();
        std::future::pending::<Infallible>().await
    };
    tokio::select! {
        (outcome, ()) = futures::future::join(chatting, answering) => outcome.map(|()| ExitCode::SUCCESS),
        never = tending => match never {},
        never = keep_small() => match never {},
        never = keep_tidy(&service) => match never {},
    }
}

pub(super) async fn keep_small() -> Infallible {
    loop {
        tokio::time::sleep(SHRINK_EVERY).await;
        tokio::task::spawn_blocking(crate::memory::give_back_unused);
    }
}

pub(super) async fn keep_tidy(service: &Service) -> Infallible {
    loop {
        tokio::time::sleep(TIDY_EVERY).await;
        service.tidy().await;
        service.index_log().await;
    }
}

#[cfg(unix)]
pub(super) fn shutdown_signal() -> std::io::Result<impl Future<Output = ()>> {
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
pub(super) fn shutdown_signal() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or(()) })
}
