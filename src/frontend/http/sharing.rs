//! An owner shares an answer, or takes that back.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use schemars::JsonSchema;
use serde::Serialize;

use super::earlier::{Earlier, unreadable};
use super::tokens::Caller;
use super::{Problem, Server, paths};
use crate::say;

#[derive(Serialize, JsonSchema)]
pub struct Sharing {
    shared: bool,
    /// The answer's address on the page.
    link: String,
}

pub async fn share(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Sharing>, Problem> {
    let own = Earlier::own(&server, &caller, &id).await?;
    if !own.is_open_to(&server, &caller).await? {
        return Err(Problem::missing(say!("refusal-not-yours")));
    }
    let shared = server.service.share(&own.turn).await.map_err(unreadable)?;
    shared
        .map_err(|why| Problem::new(StatusCode::CONFLICT, format!("This answer cannot be shared. {why}")))?;
    Ok(Json(Sharing { shared: true, link: paths::fill(paths::LINK, &own.turn.answer, 0) }))
}

pub async fn unshare(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Json<Sharing>, Problem> {
    let own = Earlier::own(&server, &caller, &id).await?;
    server.service.unshare(&id).await.map_err(unreadable)?;
    Ok(Json(Sharing { shared: false, link: paths::fill(paths::LINK, &own.turn.answer, 0) }))
}
