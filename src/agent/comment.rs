//! The model's prose about results. It follows the visible answer, and if it fails the answer stands.

use std::sync::Arc;

use tokio_util::task::AbortOnDropHandle;

use super::call::Call;
use super::sentences::Sentences;
use super::{Turn, prompt};
use crate::audit::Fetched;
use crate::audit::prose::Evidence;
use crate::domain::{Answer, Event, Query, QueryResult, Step};
use crate::model::ModelError;

const DIGEST_BYTES: usize = 12_000;

/// A call that runs in the background until its words are wanted.
pub struct PendingProse {
    call: AbortOnDropHandle<Result<Call, ModelError>>,
    evidence: Evidence,
    sentences: Sentences,
}

impl Turn<'_> {
    /// Starts as soon as there are rows, while the rest of the plan is still arriving.
    pub(super) fn start_comment(&self, sql: &str, fetched: &Fetched) -> Option<PendingProse> {
        // The title and template may not have arrived, and the same rows must give the same prompt.
        let query = Query { sql: sql.to_owned(), ..Query::default() };
        self.comment_on(vec![self.present(query, fetched.clone(), None)])
    }

    pub(super) fn comment_on(&self, results: Vec<QueryResult>) -> Option<PendingProse> {
        self.start_prose(&results, "two or three sentences, at most 60 words")
    }

    pub(super) async fn with_comment(&self, mut answer: Answer, comment: Option<PendingProse>) -> Answer {
        if let Some(comment) = comment {
            answer.comment = self.stream_prose(answer.clone(), comment).await;
        }
        answer
    }

    /// Replaces a report's list of headlines with a summary, if one can be had.
    pub(super) async fn with_summary(&self, mut report: Answer) -> Answer {
        if let Some(summary) =
            self.start_prose(&report.results, "the report's summary: one paragraph, at most 90 words")
        {
            let draft = Answer { text: String::new(), ..report.clone() };
            report.text = self.stream_prose(draft, summary).await.unwrap_or(report.text);
        }
        report
    }

    fn start_prose(&self, results: &[QueryResult], length: &str) -> Option<PendingProse> {
        let model = self.agent.model.clone().filter(|_| !self.reader.withholds_values())?;
        let sound: Vec<&QueryResult> =
            results.iter().filter(|result| !result.failed && !result.is_wrong()).collect();
        if sound.iter().all(|result| result.table.is_blank()) {
            return None;
        }
        let evidence = Evidence::new(&sound, &self.question.ask.text(), self.today());
        let request = prompt::prose_request(self, &evidence.digest(DIGEST_BYTES), length);
        let (meter, deadline) = (self.meter.clone(), self.deadline);
        let call = tokio::spawn(async move { Call::start(&*model, &request, &meter, deadline).await });
        let sentences = Sentences::new(sound.iter().map(|result| &*result.table));
        Some(PendingProse { call: AbortOnDropHandle::new(call), evidence, sentences })
    }

    /// Shows `draft`, then each sentence that the rows bear out. Returns what was shown.
    async fn stream_prose(&self, draft: Answer, pending: PendingProse) -> Option<String> {
        self.progress.send(Event::Draft(Arc::new(draft)));
        let _step = self.progress.start(Step::Comment);
        let PendingProse { call, evidence, mut sentences } = pending;
        let mut shown = String::new();
        let mut show = |ready: Vec<String>| {
            for sentence in ready.into_iter().filter(|sentence| evidence.supports(sentence.trim())) {
                let piece = if shown.is_empty() { sentence.trim_start().to_owned() } else { sentence };
                shown += &piece;
                self.progress.send(Event::Text(piece));
            }
        };
        let streaming = async {
            let mut call = call.await.map_err(|error| ModelError::Cut(error.to_string()))??;
            while call.advance().await? {
                if let Some(text) = call.json().open_string() {
                    show(sentences.ready(&text));
                }
            }
            let whole = call.whole()?;
            show(sentences.ready(&format!("{}\n", whole["text"].as_str().unwrap_or_default())));
            Ok::<_, ModelError>(())
        };
        if let Err(error) = streaming.await {
            tracing::warn!(%error, "the comment was cut short");
        }
        Some(shown).filter(|text| !text.is_empty())
    }
}
