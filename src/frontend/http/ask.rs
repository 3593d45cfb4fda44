//! Questions and reports: one turn for each request.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Path, Request, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;

use super::admission::Ticket;
use super::earlier::Earlier;
use super::tokens::Caller;
use super::wire::{AskRequest, DecisionRequest, Reply, ReportRequest, SavedReport, Starters};
use super::{Problem, Server, stream};
use crate::domain::{Answer, Ask, Progress, Question, Upload};
use crate::frontend::check_conversation_name;

pub const MAX_BODY_SIZE: usize = 64 * 1024;
const BODY_WITHIN: Duration = Duration::from_secs(10);
pub const SHUTTING_DOWN: &str = "Tally is shutting down. Please ask again in a moment.";
const MAX_STARTERS: usize = 8;

pub async fn ask(
    State(server): State<Arc<Server>>,
    caller: Caller,
    headers: HeaderMap,
    Body(AskRequest { question, conversation }): Body<AskRequest>,
) -> Result<Response, Problem> {
    if question.trim().is_empty() {
        return Err(Problem::new(StatusCode::BAD_REQUEST, "The question is empty."));
    }
    respond(server, &caller, &headers, Ask::Question(question), conversation).await
}

pub async fn report(
    State(server): State<Arc<Server>>,
    caller: Caller,
    headers: HeaderMap,
    Body(ReportRequest { topic, conversation }): Body<ReportRequest>,
) -> Result<Response, Problem> {
    respond(server, &caller, &headers, Ask::Report(topic), conversation).await
}

/// Decides only on the token's own answer, as the outcome could not be delivered to anyone else.
pub async fn decide(
    State(server): State<Arc<Server>>,
    caller: Caller,
    Path(id): Path<String>,
    headers: HeaderMap,
    Body(DecisionRequest { approve }): Body<DecisionRequest>,
) -> Result<Response, Problem> {
    let Earlier { conversation, .. } = Earlier::own(&server, &caller, &id).await?;
    respond(server, &caller, &headers, Ask::Decide { answer: id, approve }, conversation).await
}

pub async fn starters(State(server): State<Arc<Server>>, caller: Caller) -> Json<Starters> {
    let mut questions = server.service.suggestions(&caller.asker()).await;
    questions.truncate(MAX_STARTERS);
    let reports = server.service.saved_reports().await.into_iter();
    let reports = reports.map(|report| SavedReport { id: report.id, title: report.title }).collect();
    Json(Starters { questions, reports, admin: server.service.is_admin(&caller.asker()) })
}

async fn respond(
    server: Arc<Server>,
    caller: &Caller,
    headers: &HeaderMap,
    ask: Ask,
    conversation: Option<String>,
) -> Result<Response, Problem> {
    respond_with(server, caller, headers, (ask, Vec::new()), conversation).await
}

pub(super) async fn respond_with(
    server: Arc<Server>,
    caller: &Caller,
    headers: &HeaderMap,
    (ask, files): (Ask, Vec<Upload>),
    conversation: Option<String>,
) -> Result<Response, Problem> {
    let name = conversation.unwrap_or_else(|| format!("{:032x}", fastrand::u128(..)));
    check_conversation_name(&name).map_err(|mistake| Problem::new(StatusCode::BAD_REQUEST, mistake))?;
    let question = Question { files, ..Question::new(caller.conversation(&name), caller.asker(), ask) };
    let ticket = server.admission.ticket()?;
    if wants_events(headers) {
        return Ok(stream::respond(server, ticket, question, name));
    }
    let answer = server.turn(ticket, question, &Progress::default()).await;
    Ok(Json(Reply::new(&answer, &name)).into_response())
}

fn wants_events(headers: &HeaderMap) -> bool {
    let mut accepted = headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok());
    accepted.any(|types| types.to_ascii_lowercase().contains(stream::MEDIA_TYPE))
}

impl Server {
    /// Dropping the future, as happens when the client leaves, cancels the turn.
    pub(super) async fn turn(&self, ticket: Ticket, question: Question, progress: &Progress) -> Answer {
        let (id, timer) = (question.id.clone(), self.metrics.time_turn(question.asker.origin));
        let turn = self.admission.run(ticket, self.service.turn(question, progress));
        let Some(answer) = self.abandon.run_until_cancelled(Box::pin(turn)).await else {
            return Answer { id, ..Answer::failed(SHUTTING_DOWN) };
        };
        timer.finish();
        answer
    }
}

/// A body that is read as JSON whatever `Content-Type` says, as `curl -d` calls it a form. No cookie
/// authorises a request, so another site's form gains nothing by that.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned, S: Sync + Send> FromRequest<S> for Body<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let bytes = read_body(request).await?;
        let json = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        serde_json::from_slice(json).map(Self).map_err(|error| {
            Problem::new(
                StatusCode::BAD_REQUEST,
                format!("The body is not the JSON that is expected: {error}."),
            )
        })
    }
}

pub async fn read_body(request: Request) -> Result<Bytes, Problem> {
    let late = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "The body took too long to arrive.");
    let read = tokio::time::timeout(BODY_WITHIN, Bytes::from_request(request, &())).await.map_err(late)?;
    read.map_err(|rejection| match rejection.status() {
        status @ StatusCode::PAYLOAD_TOO_LARGE => {
            Problem::new(status, format!("The body is larger than {} KiB.", MAX_BODY_SIZE / 1024))
        }
        status => Problem::new(status, "The body could not be read."),
    })
}
