//! An earlier answer and its files, for a token that may open it.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use chrono::DateTime;

use super::earlier::Earlier;
use super::tokens::Caller;
use super::wire::Reply;
use super::{Problem, Server};
use crate::domain::{Asked, QueryResult};
use crate::render;
use crate::render::prose::file_stem;
use crate::spreadsheet::answer as workbook;

pub async fn answer(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let Earlier { turn, conversation, .. } = Earlier::open(&server, &caller, &id).await?.unexpired()?;
    Ok(Json(Reply::in_conversation(&turn.answer, conversation.as_deref())).into_response())
}

pub async fn html(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let Earlier { turn, place, .. } = Earlier::open(&server, &caller, &id).await?.unexpired()?;
    let at = DateTime::from_timestamp(place.asked_at, 0).unwrap_or_default();
    let (at, mut answer) = (at.with_timezone(&server.service.clock().now().timezone()), turn.answer);
    answer.asked.get_or_insert_with(|| Asked::new(turn.question.ask.text(), at));
    let name = format!("{}-{}.html", file_stem(render::html::title(&answer)), at.date_naive());
    Ok(file(&name, "text/html; charset=utf-8", render::html::report(&answer).into()))
}

pub async fn workbook(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let answer = Earlier::open(&server, &caller, &id).await?.unexpired()?.turn.answer;
    if !workbook::has_rows(&answer) {
        return Err(Problem::missing("That answer has no rows."));
    }
    let name = format!("{}.xlsx", file_stem(workbook::subject(&answer)));
    let written =
        tokio::task::spawn_blocking(move || answer.language.speak(|| workbook::write(&answer, usize::MAX)))
            .await;
    let failed = |why: String| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, why);
    let bytes = written.map_err(|it| failed(it.to_string()))?.map_err(|it| failed(it.to_string()))?;
    Ok(file(&name, workbook::MEDIA_TYPE, bytes))
}

pub async fn chart(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path((id, position)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let result = result(&server, &caller, &id, &position).await?;
    let chart = result.chart.ok_or_else(|| Problem::missing("That result has no chart."))?;
    Ok(file(&format!("{}.png", file_stem(&result.query.title)), "image/png", chart.png.to_vec()))
}

pub async fn csv(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path((id, position)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let result = result(&server, &caller, &id, &position).await?;
    let name = format!("{}.csv", file_stem(&result.query.title));
    Ok(file(&name, "text/csv; charset=utf-8", render::csv::write(&result.table)))
}

async fn result(server: &Server, caller: &Caller, id: &str, position: &str) -> Result<QueryResult, Problem> {
    let results = Earlier::open(server, caller, id).await?.unexpired()?.turn.answer.results;
    let result = position.parse().ok().and_then(|position| results.into_iter().nth(position));
    result.filter(|result| !result.failed).ok_or_else(|| Problem::missing("That answer has no such result."))
}

fn file(name: &str, media_type: &str, contents: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], contents)
        .into_response()
}
