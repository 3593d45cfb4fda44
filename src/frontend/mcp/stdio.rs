//! MCP on standard input and output, for one client that started Tally.

use std::sync::Arc;

use async_trait::async_trait;
use futures::future::BoxFuture;
use rmcp::ServiceExt;
use rmcp::model::CallToolResult;
use rmcp::service::ServerInitializeError;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::{Mcp, Transport};
use crate::domain::{Asker, Origin, Standing};
use crate::service::Service;

#[async_trait]
impl Transport for TaskTracker {
    async fn run(&self, call: BoxFuture<'_, CallToolResult>) -> CallToolResult {
        self.track_future(call).await
    }
}

/// Serves until the input ends or `stop` is cancelled. With no `role`, the client has the default one.
pub async fn serve(
    service: Arc<Service>,
    role: Option<String>,
    stop: CancellationToken,
) -> anyhow::Result<()> {
    // No token or chat id has a colon, so an account's name cannot bring someone else's roles.
    let user = format!("stdio:{}", service.operator());
    let conversations = format!("mcp:{user}:{}:", role.as_deref().unwrap_or_default());
    let asker = Asker { role, standing: Standing::Member, ..Asker::new(Origin::Mcp, user) };
    let calls = TaskTracker::new();
    let mcp = Mcp { service: service.clone(), asker, conversations, transport: Arc::new(calls.clone()) };
    match mcp.serve_with_ct(rmcp::transport::stdio(), stop.clone()).await {
        Ok(running) => drop(running.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {}
        Err(error) => anyhow::bail!("the client did not open as MCP requires: {error}"),
    }
    stop.cancel();
    calls.close();
    calls.wait().await;
    service.finish_logging().await;
    Ok(())
}
