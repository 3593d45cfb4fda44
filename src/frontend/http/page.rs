//! The page at `/`. Its files are in the binary, and it may load nothing from elsewhere.

use axum::Router;
use axum::http::header;
use axum::routing::get;

use crate::chart;

/// Inline styles are allowed because plotly.js writes its own style elements.
pub const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data: blob:; \
                      style-src 'self' 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
pub const SCRIPT: &str = "text/javascript; charset=utf-8";

const FILES: [(&str, &str, &str); 15] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/page/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/page/layout.css", "text/css; charset=utf-8", include_str!("page/layout.css")),
    ("/page/api.js", SCRIPT, include_str!("page/api.js")),
    ("/page/app.js", SCRIPT, include_str!("page/app.js")),
    ("/page/axes.js", SCRIPT, include_str!("page/axes.js")),
    ("/page/chart.js", SCRIPT, include_str!("page/chart.js")),
    ("/page/conversation.js", SCRIPT, include_str!("page/conversation.js")),
    ("/page/dom.js", SCRIPT, include_str!("page/dom.js")),
    ("/page/figure.js", SCRIPT, include_str!("page/figure.js")),
    ("/page/result.js", SCRIPT, include_str!("page/result.js")),
    ("/page/share.js", SCRIPT, include_str!("page/share.js")),
    ("/page/sidebar.js", SCRIPT, include_str!("page/sidebar.js")),
    ("/page/table.js", SCRIPT, include_str!("page/table.js")),
    ("/page/turn.js", SCRIPT, include_str!("page/turn.js")),
];

pub fn routes<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let plotly = [
        (header::CONTENT_TYPE, SCRIPT),
        (header::CONTENT_ENCODING, "gzip"),
        (header::CACHE_CONTROL, "max-age=3600"),
    ];
    let routes = Router::new().route("/page/plotly.js", get(async move || (plotly, chart::plotly_js())));
    FILES.into_iter().fold(routes, |routes, (path, media_type, text)| {
        let headers = [(header::CONTENT_TYPE, media_type), (header::CONTENT_SECURITY_POLICY, POLICY)];
        routes.route(path, get(async move || (headers, text)))
    })
}
