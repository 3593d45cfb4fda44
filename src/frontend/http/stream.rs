//! A turn as server-sent events.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::mpsc::{self, UnboundedSender};

use super::Server;
use super::admission::Ticket;
use super::wire::Reply;
use crate::domain::{Answer, Event, Progress, QueryResult, Question, SectionState, Step};
use crate::render::json::{Files, ResultJson};
use crate::render::sql;
use crate::render::text_table::TextTable;

pub const MEDIA_TYPE: &str = "text/event-stream";
/// The header that tells a client how long a silence may last.
const KEEP_ALIVE: &str = "tally-keep-alive-seconds";
pub const ROWS_SHOWN: usize = 200;

/// One server-sent event: its name, and the JSON in its `data` line.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(!untagged, tag = "event", content = "data", rename_all = "lowercase", rename = "Event")]
pub enum Message<'a> {
    /// The first event.
    Turn { id: &'a str, conversation: &'a str },
    /// A step has started or, with `seconds`, finished. Steps overlap.
    Step {
        step: Step,
        label: String,
        seconds: Option<f64>,
        /// Whether the step failed, was stopped, or waits for approval.
        incomplete: bool,
    },
    /// A query that is about to run. A correction may follow it.
    Sql { sql: &'a str },
    /// The progress of one section of a report.
    Section { position: usize, title: &'a str, state: SectionState },
    /// A result with its first rows. The `answer` event has all of them, and the paths of its files.
    Rows {
        position: usize,
        #[serde(flatten)]
        result: Box<ResultJson<'a>>,
        display: Display<'a>,
    },
    /// A result's chart, as a Plotly figure.
    Chart { position: usize, alt: &'a str, figure: &'a serde_json::Value },
    /// The next piece of the comment, or of a report's summary.
    Text { text: &'a str },
    /// The last event.
    Answer(Box<Reply<'a>>),
}

/// A result as people should read it.
#[derive(Serialize, JsonSchema)]
pub struct Display<'a> {
    headings: Vec<String>,
    /// The rows in the layout that fits them, which may be pivoted. Empty when the headline says it all.
    cells: Vec<Vec<String>>,
    /// Which columns are quantities, and so align right.
    measures: Vec<bool>,
    /// The lines that belong under the headline.
    caveats: Vec<&'a str>,
    /// Says how many rows there are, when `cells` lacks some, and what a pivoted table's cells are.
    cut: Option<String>,
    /// The SQL, laid out for reading.
    sql: String,
}

impl<'a> Display<'a> {
    pub fn of(result: &'a QueryResult) -> Self {
        let text = TextTable::of(result, ROWS_SHOWN);
        let cut = text.as_ref().and_then(TextTable::caption);
        let (headings, cells, measures) =
            text.map(|it| (it.headers, it.rows, it.measures)).unwrap_or_default();
        let (caveats, sql) = (result.caveats().collect(), sql::laid_out(&result.query.sql));
        Self { headings, cells, measures, caveats, cut, sql }
    }
}

impl Message<'_> {
    fn name(&self) -> &'static str {
        match self {
            Self::Turn { .. } => "turn",
            Self::Step { .. } => "step",
            Self::Sql { .. } => "sql",
            Self::Section { .. } => "section",
            Self::Rows { .. } => "rows",
            Self::Chart { .. } => "chart",
            Self::Text { .. } => "text",
            Self::Answer(_) => "answer",
        }
    }
}

/// The turn is a task of its own, so that a slow reader never holds a database connection.
pub fn respond(server: Arc<Server>, ticket: Ticket, question: Question, conversation: String) -> Response {
    let (sender, mut events) = mpsc::unbounded_channel();
    let keep_alive = KeepAlive::new().interval(server.keep_alive).text("keep-alive");
    let headers =
        [("x-accel-buffering", "no".into()), (KEEP_ALIVE, server.keep_alive.as_secs_f64().to_string())];
    let outbox = Arc::new(Outbox { sender, results_sent: AtomicBool::new(false) });
    outbox.send(&Message::Turn { id: &question.id, conversation: &conversation });
    tokio::spawn(async move {
        let progress = Progress::new({
            let outbox = Arc::clone(&outbox);
            move |event| outbox.relay(&event)
        });
        let answer = tokio::select! {
            answer = server.turn(ticket, question, &progress) => answer,
            () = outbox.sender.closed() => return,
        };
        outbox.send_results(&answer);
        outbox.send(&Message::Answer(Box::new(Reply::new(&answer, &conversation))));
    });
    let events = futures::stream::poll_fn(move |context| events.poll_recv(context));
    (headers, Sse::new(events).keep_alive(keep_alive)).into_response()
}

struct Outbox {
    sender: UnboundedSender<Result<sse::Event, Infallible>>,
    results_sent: AtomicBool,
}

impl Outbox {
    fn send(&self, message: &Message) {
        let data = serde_json::to_string(message).expect("every key of a message is text");
        let _ = self.sender.send(Ok(sse::Event::default().event(message.name()).data(data)));
    }

    fn relay(&self, event: &Event) {
        self.send(&match *event {
            Event::Started(step) => {
                Message::Step { step, label: step.label(), seconds: None, incomplete: false }
            }
            Event::Finished(time) => Message::Step {
                step: time.step,
                label: time.step.label(),
                seconds: Some(time.seconds),
                incomplete: time.incomplete,
            },
            Event::Sql(ref sql) => Message::Sql { sql },
            Event::Section { position, ref title, state } => Message::Section { position, title, state },
            Event::Text(ref text) => Message::Text { text },
            Event::Draft(ref draft) => return self.send_results(draft),
        });
    }

    /// Sends the results once: from the draft if there is one, and otherwise from the answer.
    fn send_results(&self, answer: &Answer) {
        if self.results_sent.swap(true, Ordering::Relaxed) {
            return;
        }
        for (position, result) in answer.results.iter().enumerate() {
            self.send(&answer.language.speak(|| rows(position, result)));
            if let Some(chart) = &result.chart {
                self.send(&Message::Chart { position, alt: &chart.alt, figure: &chart.figure });
            }
        }
    }
}

fn rows(position: usize, result: &QueryResult) -> Message<'_> {
    let mut first = ResultJson::new(result, Files::default());
    first.keep_rows(ROWS_SHOWN);
    Message::Rows { position, result: Box::new(first), display: Display::of(result) }
}
