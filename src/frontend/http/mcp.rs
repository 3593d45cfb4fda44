//! `/mcp`: MCP over streamable HTTP. It keeps no session, so any replica can take any request.

use std::sync::{Arc, Mutex, Weak};

use async_trait::async_trait;
use axum::body::Body;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;
use futures::future::BoxFuture;
use rmcp::model::CallToolResult;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio_util::sync::CancellationToken;
use url::{Host, Url};

use super::tokens::Caller;
use super::{Problem, Server, admission, ask};
use crate::config::ConfigError;
use crate::domain::{Asker, Origin, locked};
use crate::frontend::mcp::{Mcp, Transport, failure};

pub const PATH: &str = "/mcp";
const SESSION: &str = "mcp-session-id";

pub struct Endpoint {
    origins: Vec<url::Origin>,
    /// Before 2026-07-28 a call is cancelled by a second request, which finds it here.
    calls: Mutex<Vec<(CallKey, Weak<Exchange>)>>,
}

/// The token's name, the session and the request's id. Clients that share a token count their ids alike.
type CallKey = (String, Option<HeaderValue>, Value);

/// One request, within the server's limits.
struct Exchange {
    server: Arc<Server>,
    cancel: CancellationToken,
}

impl Endpoint {
    pub fn new(origins: &[String]) -> Result<Self, ConfigError> {
        let read = |text: &String| {
            Url::parse(text).ok().map(|url| url.origin()).filter(url::Origin::is_tuple).ok_or_else(|| {
                ConfigError(format!(
                    "http.mcp_origins: {text:?} is not an origin such as https://example.com"
                ))
            })
        };
        Ok(Self { origins: origins.iter().map(read).collect::<Result<_, _>>()?, calls: Mutex::default() })
    }

    /// A browser names the page behind every POST, a rebound name's too. So `Host` needs no check, and may be
    /// whatever a proxy makes it.
    fn allows(&self, origin: &HeaderValue) -> bool {
        let Some(url) = origin.to_str().ok().and_then(|text| Url::parse(text).ok()) else { return false };
        let is_local = match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        is_local || self.origins.contains(&url.origin())
    }

    /// Notes a call that starts, or cancels the one that `message` names.
    fn follow(&self, message: &Value, user: &str, headers: &HeaderMap, exchange: &Arc<Exchange>) {
        let key = |id: &Value| (user.to_owned(), headers.get(SESSION).cloned(), id.clone());
        let mut calls = locked(&self.calls);
        calls.retain(|(_, call)| call.strong_count() > 0);
        if message["method"] == "tools/call" {
            calls.push((key(&message["id"]), Arc::downgrade(exchange)));
        } else if message["method"] == "notifications/cancelled" && headers.contains_key(SESSION) {
            let wanted = key(&message["params"]["requestId"]);
            let named = calls.iter().filter(|(key, _)| *key == wanted);
            named.filter_map(|(_, call)| call.upgrade()).for_each(|call| call.cancel.cancel());
        }
    }
}

/// A request that no page sent, or one that may call.
pub struct AllowedOrigin;

impl FromRequestParts<Arc<Server>> for AllowedOrigin {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, server: &Arc<Server>) -> Result<Self, Problem> {
        const FOREIGN: &str =
            "A page at that origin may not call /mcp. To allow it, list it in http.mcp_origins.";
        let is_allowed = request.headers.get_all(header::ORIGIN).iter().all(|it| server.mcp.allows(it));
        is_allowed.then_some(Self).ok_or_else(|| Problem::new(StatusCode::FORBIDDEN, FOREIGN))
    }
}

pub async fn respond(
    State(server): State<Arc<Server>>,
    _: AllowedOrigin,
    caller: Caller,
    request: Request,
) -> Result<Response, Problem> {
    let (parts, body) = request.into_parts();
    let bytes = ask::read_body(Request::from_parts(parts.clone(), body)).await?;
    // The library reports what is wrong with a message.
    let message: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let asker = Asker { origin: Origin::Mcp, ..caller.asker() };
    let exchange = Arc::new(Exchange { server: server.clone(), cancel: CancellationToken::new() });
    server.mcp.follow(&message, &asker.user, &parts.headers, &exchange);

    let conversations = format!("mcp:{}", caller.conversation(""));
    let mcp = Mcp { service: server.service.clone(), asker, conversations, transport: exchange };
    let settings = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_sse_keep_alive(Some(server.keep_alive));
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(mcp.clone()), sessions, settings);
    let mut response = service.handle(Request::from_parts(parts, Body::from(bytes))).await.map(Body::new);

    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    // Nothing is kept under this id. It only tells one client's calls from another's.
    if message["method"] == "initialize" && response.status().is_success() {
        response.headers_mut().insert(SESSION, fastrand::u64(..).into());
    }
    Ok(response)
}

#[async_trait]
impl Transport for Exchange {
    async fn run(&self, call: BoxFuture<'_, CallToolResult>) -> CallToolResult {
        let Server { admission, metrics, abandon, .. } = &*self.server;
        let Ok(ticket) = admission.ticket() else { return failure(admission::BUSY) };
        let timer = metrics.time_turn(Origin::Mcp);
        tokio::select! {
            result = admission.run(ticket, call) => {
                timer.finish();
                result
            }
            () = self.cancel.cancelled() => failure("The call was cancelled."),
            () = abandon.cancelled() => failure(ask::SHUTTING_DOWN),
        }
    }
}
