//! The report on usage and the curators' queue, for admins' tokens, and their page at `/usage`.

use std::sync::Arc;

use axum::extract::rejection::QueryRejection;
use axum::extract::{Path, Query, State};
use axum::http::{StatusCode, header};
use axum::routing::{get, post};
use axum::{Json, Router};

use super::ask::Body;
use super::page::{POLICY, SCRIPT};
use super::tokens::Caller;
use super::wire::DecisionRequest;
use super::{Problem, Server, paths};
use crate::locale::capitalised;
use crate::usage::{Queue, Report, Settlement, Wanted};

const FILES: [(&str, &str, &str); 6] = [
    ("/usage", "text/html; charset=utf-8", include_str!("usage/index.html")),
    ("/usage/usage.css", "text/css; charset=utf-8", include_str!("usage/usage.css")),
    ("/usage/app.js", SCRIPT, include_str!("usage/app.js")),
    ("/usage/call.js", SCRIPT, include_str!("usage/call.js")),
    ("/usage/queue.js", SCRIPT, include_str!("usage/queue.js")),
    ("/usage/report.js", SCRIPT, include_str!("usage/report.js")),
];

pub(super) fn routes() -> Router<Arc<Server>> {
    let routes = Router::new()
        .route(paths::USAGE, get(report))
        .route(paths::QUEUE, get(queue))
        .route(paths::QUEUE_ITEM, post(settle));
    FILES.into_iter().fold(routes, |routes, (path, media_type, text)| {
        let headers = [(header::CONTENT_TYPE, media_type), (header::CONTENT_SECURITY_POLICY, POLICY)];
        routes.route(path, get(async move || (headers, text)))
    })
}

async fn report(
    State(server): State<Arc<Server>>,
    caller: Caller,
    wanted: Result<Query<Wanted>, QueryRejection>,
) -> Result<Json<Report>, Problem> {
    let mistake = |what: String| Problem::new(StatusCode::BAD_REQUEST, format!("{}.", capitalised(&what)));
    let Query(wanted) = wanted.map_err(|it| mistake(it.body_text()))?;
    let now = server.service.clock().now();
    let period = wanted.period(now.date_naive(), now.timezone()).map_err(mistake)?;
    server.service.usage(&caller.asker(), period).await.map_err(unreadable)?.map(Json).ok_or_else(no_admin)
}

async fn queue(State(server): State<Arc<Server>>, caller: Caller) -> Result<Json<Queue>, Problem> {
    server.service.queue(&caller.asker()).await.map_err(unreadable)?.map(Json).ok_or_else(no_admin)
}

async fn settle(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
    Body(DecisionRequest { approve }): Body<DecisionRequest>,
) -> Result<Json<Settlement>, Problem> {
    let (service, asker) = (&server.service, caller.asker());
    if !service.is_admin(&asker) {
        return Err(no_admin());
    }
    service.requires_curator(&asker).map_err(|why| Problem::new(StatusCode::FORBIDDEN, why.to_string()))?;
    let gone =
        || Problem::new(StatusCode::NOT_FOUND, "That is not waiting. It may have been settled already.");
    service.settle_waiting(&asker, &id, approve).await.map_err(unreadable)?.map(Json).ok_or_else(gone)
}

fn no_admin() -> Problem {
    Problem::new(StatusCode::FORBIDDEN, "This is for admins. Add the token's name to access.admins.")
}

fn unreadable(error: anyhow::Error) -> Problem {
    tracing::error!("usage cannot be read: {error:#}");
    Problem::new(StatusCode::SERVICE_UNAVAILABLE, "Tally cannot read its own records just now.")
}
