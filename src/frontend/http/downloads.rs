//! An earlier answer and its files, for the token that asked.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::tokens::Caller;
use super::wire::Reply;
use super::{Problem, Server};
use crate::domain::{Answer, QueryResult, ResultRef};
use crate::render;
use crate::spreadsheet::answer as workbook;

pub async fn answer(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let (answer, conversation) = own_answer(&server, &caller, &id).await?;
    Ok(Json(Reply::new(&answer, &conversation)).into_response())
}

pub async fn html(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let (answer, _) = own_answer(&server, &caller, &id).await?;
    let title = answer.kind.title().ok_or_else(|| missing("That answer is not a report."))?;
    Ok(file(title, "html", "text/html; charset=utf-8", render::html::report(&answer).into()))
}

pub async fn workbook(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response, Problem> {
    let (answer, _) = own_answer(&server, &caller, &id).await?;
    if !workbook::has_rows(&answer) {
        return Err(missing("That answer has no rows."));
    }
    let subject = workbook::subject(&answer).to_owned();
    let written =
        tokio::task::spawn_blocking(move || answer.language.speak(|| workbook::write(&answer, usize::MAX)))
            .await;
    let failed = |why: String| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, why);
    let bytes = written.map_err(|it| failed(it.to_string()))?.map_err(|it| failed(it.to_string()))?;
    Ok(file(&subject, "xlsx", workbook::MEDIA_TYPE, bytes))
}

pub async fn chart(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path((id, position)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let result = own_result(&server, &caller, &id, &position).await?;
    let chart = result.chart.ok_or_else(|| missing("That result has no chart."))?;
    Ok(file(&result.query.title, "png", "image/png", chart.png.to_vec()))
}

pub async fn csv(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path((id, position)): Path<(String, String)>,
) -> Result<Response, Problem> {
    let result = own_result(&server, &caller, &id, &position).await?;
    Ok(file(&result.query.title, "csv", "text/csv; charset=utf-8", render::csv::write(&result.table)))
}

/// Loads the caller's answer with all its rows, and the name of its conversation.
async fn own_answer(server: &Server, caller: &Caller, id: &str) -> Result<(Answer, String), Problem> {
    let (mut answer, conversation) = own_outline(server, caller, id).await?;
    for (position, result) in answer.results.iter_mut().enumerate() {
        *result = whole_result(server, caller, id, position).await?;
    }
    Ok((answer, conversation))
}

/// Loads the caller's answer with only its first rows. Another token's answer is reported as missing.
pub async fn own_outline(server: &Server, caller: &Caller, id: &str) -> Result<(Answer, String), Problem> {
    let unknown = || missing("This token has no answer with that id.");
    if !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(unknown());
    }
    let stored = server.service.outline(id).await.map_err(|error| {
        tracing::error!("turn {id} cannot be read: {error:#}");
        Problem::new(StatusCode::SERVICE_UNAVAILABLE, "Tally cannot read its own records just now.")
    })?;
    let stored = stored.ok_or_else(unknown)?;
    let conversation = caller.conversation_name(&stored.question).ok_or_else(unknown)?;
    if stored.rows_expired {
        return Err(Problem::new(StatusCode::GONE, "Those rows have expired. Ask again to get fresh ones."));
    }
    Ok((stored.answer, conversation.to_owned()))
}

async fn own_result(
    server: &Server,
    caller: &Caller,
    id: &str,
    position: &str,
) -> Result<QueryResult, Problem> {
    let (answer, _) = own_outline(server, caller, id).await?;
    let has_rows = |position: &usize| answer.results.get(*position).is_some_and(|result| !result.failed);
    let position =
        position.parse().ok().filter(has_rows).ok_or_else(|| missing("That answer has no such result."))?;
    whole_result(server, caller, id, position).await
}

/// Loads all the rows through the service, as the token may have lost rights since it asked.
async fn whole_result(
    server: &Server,
    caller: &Caller,
    id: &str,
    position: usize,
) -> Result<QueryResult, Problem> {
    let result =
        server.service.stored_result(&ResultRef { answer: id.into(), position }, &caller.asker()).await;
    result.map_err(|why| missing(&why.to_string()))
}

fn missing(what: &str) -> Problem {
    Problem::new(StatusCode::NOT_FOUND, what)
}

fn file(title: &str, extension: &str, media_type: &str, contents: Vec<u8>) -> Response {
    let disposition = format!("attachment; filename=\"{}.{extension}\"", render::prose::file_stem(title));
    ([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &disposition)], contents)
        .into_response()
}
