//! The model's prose about results. It follows the visible answer, and if it fails the answer stands.

use std::sync::Arc;

use chrono::NaiveDate;
use itertools::Itertools;
use tokio_util::task::AbortOnDropHandle;

use super::Conversation;
use super::call::{Call, Caller};
use super::prompt::{self, Prose};
use super::remarks::Remarks;
use super::sentences::Sentences;
use super::template::{self, Given, ResultFacts};
use crate::domain::{Answer, Event, Progress, QueryResult, Step};
use crate::model::ModelError;
use crate::{locale, say};

const MAX_SUMMARY_BYTES: usize = 12_000;

pub struct Commenter<'a> {
    /// There is no caller if no model is set up, or if the model may not see rows.
    pub caller: Option<Caller>,
    pub conversation: Conversation<'a>,
}

/// A model call for a comment, which runs in the background until its text is needed.
pub struct PendingComment {
    call: AbortOnDropHandle<Result<Call, ModelError>>,
    /// The results that the comment's placeholders cite.
    results: Vec<QueryResult>,
    given: Given,
    today: NaiveDate,
    question: String,
    remarks: Remarks,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Comment,
    /// It replaces a report's list of headlines.
    Summary,
    /// A summary whose sentences each end in the numbers of their queries.
    Conclusion,
}

impl Commenter<'_> {
    pub fn comment(self, results: &[QueryResult]) -> Option<PendingComment> {
        self.start(results, "two or three sentences, from three or four observations", Form::Comment)
    }

    pub fn summary(self, results: &[QueryResult]) -> Option<PendingComment> {
        self.start(
            results,
            "the report's summary: one paragraph, from five to eight observations",
            Form::Summary,
        )
    }

    pub fn conclusion(self, results: &[QueryResult]) -> Option<PendingComment> {
        self.start(results, "the answer to the question: three to five sentences", Form::Conclusion)
    }

    fn start(self, results: &[QueryResult], length: &str, form: Form) -> Option<PendingComment> {
        let (caller, today) = (self.caller?, self.conversation.today);
        let is_sound = |result: &&QueryResult| {
            !result.failed
                && !result.is_wrong()
                && result.query.accepted.is_empty()
                && !result.table.is_blank()
        };
        let results: Vec<QueryResult> = results.iter().filter(is_sound).cloned().collect();
        if results.is_empty() {
            return None;
        }
        let titles: Vec<&str> = results.iter().map(|result| result.query.title.as_str()).collect();
        let summary = template::summary(&sections_of(&results, today), &titles, MAX_SUMMARY_BYTES);
        let question = self.conversation.question.ask.text();
        let remarks = Remarks::on(&question, &results, today);
        let summary = format!("{summary}\n# Observations\n{}", remarks.listed(results.len() > 1));
        let request = prompt::prose_request(self.conversation, &summary, length);
        let call = AbortOnDropHandle::new(tokio::spawn(async move { caller.start(&request).await }));
        let given = self.conversation.given();
        let given = results.iter().fold(given, |given, it| given.with_query(&it.query.sql, &it.query.title));
        Some(PendingComment { call, results, given, today, question, remarks, form })
    }
}

impl PendingComment {
    /// The note that the stored answer keeps if the turn ends before the comment is written.
    pub fn note_if_interrupted(&self) -> String {
        say!("comment-interrupted", kind = self.name())
    }

    /// Shows `answer`, then each sentence that can be filled in.
    pub async fn add_to(self, mut answer: Answer, progress: &Progress) -> Answer {
        let (name, Self { call, results, given, today, question, mut remarks, form }) = (self.name(), self);
        let is_summary = form != Form::Comment;
        let position = |own: &QueryResult| answer.results.iter().position(|it| it.query.sql == own.query.sql);
        let positions = results.iter().map(position).collect_vec();
        // The call may have started before the headline said in which currency the figures are.
        let presented = positions.iter().zip(&results).filter_map(|(position, own)| {
            // The title stays as the model saw it, as it can decide which column is spoken of.
            Some(QueryResult { query: own.query.clone(), ..answer.results[(*position)?].clone() })
        });
        let renewed = Remarks::on(&question, &presented.collect_vec(), today);
        if renewed.places().eq(remarks.places()) {
            remarks = renewed;
        }
        let text = if is_summary { String::new() } else { answer.text.clone() };
        progress.send(Event::Draft(Arc::new(Answer { text, ..answer.clone() })));
        let mut step = progress.start(Step::Comment);
        let sections = sections_of(&results, today);
        let (mut sentences, mut shown) = (Sentences::default(), String::new());
        let mut show = |ready: Vec<String>| {
            for sentence in ready {
                let (gap, words) = sentence.split_at(sentence.len() - sentence.trim_start().len());
                let filled = remarks.fill(words, &sections, &given);
                if filled.is_empty() {
                    tracing::debug!("a sentence of the {name} was rejected");
                    continue;
                }
                let filled = locale::sentences(filled.into_iter().map(|(text, places)| {
                    let numbers = places.into_iter().filter_map(|place| Some(positions[place]? + 1));
                    let numbers = numbers.sorted().dedup().join(", ");
                    if form == Form::Conclusion { format!("{text} [{numbers}]") } else { text }
                }));
                let piece = if shown.is_empty() { filled } else { format!("{gap}{filled}") };
                shown += &piece;
                progress.send(Event::Text(piece));
            }
        };
        let streaming = async {
            let mut call = call.await.map_err(|error| ModelError::Cut(error.to_string()))??;
            while call.advance().await? {
                if let Some(text) = call.json().open_string() {
                    show(sentences.ready(&text));
                }
            }
            let whole = serde_json::from_value(call.whole()?).map(|Prose { text }| text);
            show(sentences.ready(&format!("{}\n", whole.unwrap_or_default())));
            Ok::<_, ModelError>(())
        };
        let outcome = streaming.await.inspect_err(|error| tracing::warn!(%error, "the {name} was cut short"));
        if outcome.as_ref().is_err_and(ModelError::voids_reply) {
            shown.clear();
        }
        let note = match (outcome, shown.is_empty()) {
            (Ok(()), false) => None,
            (Ok(()), true) => Some(say!("comment-left-out", kind = name)),
            (Err(error), true) => Some(say!("comment-failed", kind = name, why = error.for_asker())),
            (Err(error), false) => Some(say!("comment-unfinished", kind = name, why = error.for_asker())),
        };
        step.set_completed(note.is_none());
        answer.notes.extend(note);
        match shown {
            _ if shown.is_empty() => answer,
            text if is_summary => Answer { text, ..answer },
            text => Answer { comment: Some(text), ..answer },
        }
    }

    fn name(&self) -> &'static str {
        if self.form == Form::Comment { "comment" } else { "summary" }
    }
}

fn sections_of(results: &[QueryResult], today: NaiveDate) -> Vec<ResultFacts<'_>> {
    results.iter().map(|result| ResultFacts::of(result, today)).collect()
}
