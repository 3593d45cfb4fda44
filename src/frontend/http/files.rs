//! A file that is sent to a conversation, as a turn of its own or with a question.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;
use futures::TryStreamExt;
use tokio::sync::Semaphore;

use super::tokens::Caller;
use super::wire::FileRequest;
use super::{Problem, Server, ask};
use crate::domain::{Ask, Upload};
use crate::spreadsheet::{FileError, MAX_BYTES};

const BODY_WITHIN: Duration = Duration::from_secs(300);
/// Each is held in memory.
static ARRIVING: Semaphore = Semaphore::const_new(4);

pub async fn upload(
    State(server): State<Arc<Server>>,
    caller: Caller,
    headers: HeaderMap,
    request: Result<Query<FileRequest>, QueryRejection>,
    body: Body,
) -> Result<Response, Problem> {
    let mistake = |what: String| Problem::new(StatusCode::BAD_REQUEST, what);
    let Query(FileRequest { name, conversation, question, reading }) =
        request.map_err(|it| mistake(it.body_text()))?;
    let is_form =
        headers.get(header::CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"multipart/"));
    if name.trim().is_empty() || is_form {
        return Err(mistake("Send the file's own bytes as the body, and its name in `name`.".into()));
    }
    let announced = headers.get(header::CONTENT_LENGTH).and_then(|it| it.to_str().ok()?.parse().ok());
    let late = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "The file took too long to arrive.");
    let _place = ARRIVING.acquire().await;
    let bytes =
        tokio::time::timeout(BODY_WITHIN, read(body, announced.unwrap_or(0))).await.map_err(late)??;
    let file = Upload { reading: reading.unwrap_or_default(), ..Upload::new(name, bytes) };
    let ask = Ask::Question(question.unwrap_or_default());
    ask::respond_with(server, &caller, &headers, (ask, vec![file]), conversation).await
}

async fn read(body: Body, announced: usize) -> Result<Vec<u8>, Problem> {
    let too_large = || Problem::new(StatusCode::PAYLOAD_TOO_LARGE, FileError::TooLarge.to_string());
    if announced > MAX_BYTES {
        return Err(too_large());
    }
    let broken = |_| Problem::new(StatusCode::BAD_REQUEST, "The body could not be read.");
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::with_capacity(announced));
    while let Some(chunk) = chunks.try_next().await.map_err(broken)? {
        if bytes.len() + chunk.len() > MAX_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}
