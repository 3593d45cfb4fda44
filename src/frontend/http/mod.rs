//! The HTTP API, the page at `/`, and the probes and metrics of a serving process.

mod admission;
mod ask;
mod connections;
mod conversations;
mod downloads;
mod earlier;
mod files;
mod mcp;
mod metrics;
mod openapi;
mod page;
mod paths;
mod problem;
mod sharing;
mod status;
mod stream;
mod tokens;
mod usage;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::{get, post, put};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::config::http::Settings;
use crate::config::{Config, ConfigError};
use crate::service::Service;
use admission::Admission;
use metrics::Metrics;
use problem::Problem;
pub use tokens::Tokens;

const DEFAULT_ADDRESS: &str = "127.0.0.1:8080";
/// After the drain, each stream gets this long to send its last events.
const FAREWELL: Duration = Duration::from_secs(1);

/// The server as the settings describe it, before it listens.
pub struct Http {
    address: Option<String>,
    tokens: Tokens,
    settings: Settings,
    mcp: mcp::Endpoint,
}

/// What every request shares.
struct Server {
    service: Arc<Service>,
    tokens: Tokens,
    admission: Admission,
    mcp: mcp::Endpoint,
    metrics: Arc<Metrics>,
    readiness: moka::future::Cache<(), status::Readiness>,
    keep_alive: Duration,
    /// Ends the turns that outlast the drain.
    abandon: CancellationToken,
}

impl Http {
    pub fn from_config(config: &Config) -> Result<Self, ConfigError> {
        let settings = config.settings.http.clone();
        let address = config.variable("TALLY_LISTEN").or(settings.listen.clone());
        let mcp = mcp::Endpoint::new(&settings.mcp_origins)?;
        Ok(Self { address, tokens: Tokens::from_config(config)?, settings, mcp })
    }

    /// Whether the settings ask for HTTP, by naming an address or a token.
    pub fn is_wanted(&self) -> bool {
        self.address.is_some() || !self.tokens.is_empty()
    }

    pub fn address(&self) -> &str {
        self.address.as_deref().unwrap_or(DEFAULT_ADDRESS)
    }

    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    pub async fn bind(&self) -> anyhow::Result<TcpListener> {
        connections::bind(self.address()).await
    }

    /// Serves until `shutdown`, then lets turns finish for a bounded time.
    pub async fn serve(self, listener: TcpListener, service: Arc<Service>, shutdown: &CancellationToken) {
        if let Ok(address) = listener.local_addr() {
            tracing::info!("listening on http://{address}");
        }
        if self.tokens.is_empty() {
            tracing::info!("asking over HTTP is off, as TALLY_API_TOKEN is not set");
        }
        for variable in self.tokens.weak() {
            tracing::warn!("the token in {variable} is short enough to guess");
        }
        let (metrics, abandon) = (Arc::new(Metrics::new()), CancellationToken::new());
        service.observe({
            let metrics = Arc::clone(&metrics);
            move |question, answer| metrics.count_turn(question, answer)
        });
        tokio::spawn(shutdown.clone().run_until_cancelled_owned({
            let service = Arc::clone(&service);
            async move { service.read_older_turns().await }
        }));
        let server = Server {
            service,
            tokens: self.tokens,
            admission: Admission::new(&self.settings),
            mcp: self.mcp,
            metrics,
            readiness: status::readiness_cache(),
            keep_alive: Duration::from_secs_f64(self.settings.keep_alive_seconds),
            abandon: abandon.clone(),
        };

        let open = connections::accept(listener, routes(server), shutdown).await;
        tracing::info!("stopping, once any running turns are answered");
        let _ = tokio::time::timeout(Duration::from_secs_f64(self.settings.drain_seconds), open.wait()).await;
        abandon.cancel();
        let _ = tokio::time::timeout(FAREWELL, open.wait()).await;
    }
}

fn routes(server: Server) -> Router {
    let unknown = async || Problem::new(StatusCode::NOT_FOUND, "There is no such path. See /openapi.json.");
    let wrong_method = async || {
        Problem::new(StatusCode::METHOD_NOT_ALLOWED, "That path takes another method. See /openapi.json.")
    };
    Router::new()
        .route(paths::ASK, post(ask::ask))
        .route(paths::REPORT, post(ask::report))
        .route(paths::FILES, post(files::upload))
        .route(paths::DECISION, post(ask::decide))
        .route(paths::STARTERS, get(ask::starters))
        .route(paths::ANSWER, get(downloads::answer))
        .route(paths::TURN, get(conversations::turn))
        .route(paths::SHARE, put(sharing::share).delete(sharing::unshare))
        .route(paths::CONVERSATIONS, get(conversations::list))
        // A name may hold a slash, which a proxy decodes.
        .route(&paths::CONVERSATION.replace("{name}", "{*name}"), get(conversations::turns))
        .route(paths::HTML, get(downloads::html))
        .route(paths::XLSX, get(downloads::workbook))
        .route(paths::CHART, get(downloads::chart))
        .route(paths::CSV, get(downloads::csv))
        .route(mcp::PATH, post(mcp::respond))
        .route(status::HEALTH, get(status::health))
        .route(status::READY, get(status::ready))
        .route(status::METRICS, get(status::metrics))
        .route("/openapi.json", get(async || axum::Json(openapi::document())))
        .merge(page::routes())
        .merge(usage::routes())
        .fallback(unknown)
        .method_not_allowed_fallback(wrong_method)
        .layer(axum::extract::DefaultBodyLimit::max(ask::MAX_BODY_SIZE))
        .layer(axum::middleware::map_response(with_safe_defaults))
        .with_state(Arc::new(server))
}

/// Answers hold rows, so no proxy may keep them, and no browser may take one for a page.
async fn with_safe_defaults(mut response: Response) -> Response {
    let defaults = [
        (header::CACHE_CONTROL, "no-store"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
    ];
    for (name, value) in defaults {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
