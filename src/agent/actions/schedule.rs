//! Prepares an answer's queries to run on a schedule. Keeping the schedule is the chat layer's job.

use async_trait::async_trait;
use chrono::Month;
use futures::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Action, AttemptError, Next, Planner, Unread};
use crate::agent::{Draft, Turn, planner};
use crate::domain::{
    Answer, AnswerKind, Ask, DefinedMetric, Query, QueryResult, Repeat, ScheduledQuery, Status, Subject,
    Table, name_words,
};
use crate::knowledge::{hard_codes_period, reads_clock};
use crate::metrics::Request;
use crate::model::ModelError;
use crate::say;

pub(super) const TIMELESS: &str = "It will run on a schedule. Write its period from CURRENT_DATE, \
    and name no date, month or year in the title, say or a column name.";

#[derive(Deserialize, JsonSchema)]
pub struct Schedule {
    schedule: String,
    #[serde(default)]
    question: String,
}

#[async_trait]
impl Action for Schedule {
    const PROMPT: &str = r#"{"schedule":"every Monday at 09:00","question":""} to send something regularly. schedule is in English, with a time zone only if one was named. If the asker says where to send it, end with "to #channel" or "to @person" as they wrote it, or "to me" for a direct message; so does an alert's check. question is what to send, or "" for the last answer."#;
    const SUITS_A_SECTION: bool = false;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        // The same question again would wait for its own place in the plan cache.
        if self.question == planner.question {
            return Err(ModelError::Malformed("question must be only what to send".into()).into());
        }
        let subject =
            if self.question.trim().is_empty() { Subject::Last } else { Subject::Topic(self.question) };
        Ok(answer(planner.turn, &subject, &self.schedule).await.into())
    }
}

pub async fn answer(turn: Turn<'_>, subject: &Subject, when: &str) -> Draft {
    try_to_schedule(turn, subject, when).await.unwrap_or_else(|instead| not_set_up(*instead).into())
}

/// Tells whoever gets a request for approval that it sets nothing up.
pub(super) fn not_set_up(mut answer: Answer) -> Answer {
    if answer.approval.is_some() {
        answer.notes.push(say!("approval-sets-nothing-up"));
    }
    answer
}

async fn try_to_schedule(turn: Turn<'_>, subject: &Subject, when: &str) -> Result<Draft, Box<Answer>> {
    needs_posting(turn)?;
    let mut shown: Draft = Answer::message(Status::Answered, format!("That is to be sent {when}.")).into();
    let (asked, answer) = match subject {
        Subject::Topic(topic) => {
            let is_saved = turn.agent.knowledge.reports().await.iter().any(|report| report.is_named(topic));
            let ask = if is_saved { Ask::Report(topic.clone()) } else { Ask::Question(topic.clone()) };
            shown = turn.answer(&ask).await;
            (topic.clone(), shown.answer.clone())
        }
        Subject::Answer(id) => {
            let earlier = turn.archive.turn(id).await.map_err(Answer::failed)?;
            (earlier.question.ask.text(), earlier.answer)
        }
        Subject::Last => {
            let nothing = say!("failure-nothing-to-schedule");
            let last = turn.conversation.last_with_rows().ok_or_else(|| Answer::failed(nothing))?;
            (last.question.ask.text(), last.answer.clone())
        }
    };
    if answer.results.is_empty() {
        return Err(Box::new(answer));
    }
    if !answer.files.is_empty() {
        return Err(Answer::refused(crate::say!("files-no-schedule")).into());
    }
    if answer.results.iter().any(|result| result.failed || result.is_wrong()) {
        let why = say!("failure-unfit-to-schedule");
        return Err(Answer::failed(why).into());
    }
    // A period in the request for a report, such as "this quarter", need not apply to every section.
    let asked = if answer.has_sections() { "" } else { &asked };
    let queries =
        try_join_all(answer.results.into_iter().map(|result| timeless(turn, asked, result))).await?;
    let moves = queries.iter().any(|query| reads_clock(&query.sql));
    let kind = match answer.kind {
        AnswerKind::Sections(title) if moves && names_a_date(&title, "") => {
            AnswerKind::Sections("Report".into())
        }
        kind => kind,
    };
    shown.answer.repeat = Some(Repeat {
        when: when.to_owned(),
        routine: ScheduledQuery { kind, queries, ..ScheduledQuery::default() },
    });
    Ok(shown)
}

/// Returns the result's query, planned again if it would go stale on a schedule.
async fn timeless(turn: Turn<'_>, asked: &str, result: QueryResult) -> Result<Query, Box<Answer>> {
    let typed_in = |title: &str| {
        let why = "has its dates typed in, so it would not move on with the calendar";
        Box::new(Answer::failed(format!("I didn't schedule that: “{title}” {why}.")))
    };
    // A change is searched afresh for each run. Its SQL names stored values, so no model may be shown it.
    if let Some(change) = &result.query.change {
        return if names_a_date(&change.period, asked) {
            Err(typed_in(&result.query.title))
        } else {
            Ok(result.query)
        };
    }
    // A metric is compiled afresh for each run, so only a title of the model's can go stale.
    if let Some(metric) = &result.query.metric {
        let mut request: Request = metric.request.parse().map_err(|it| super::metric::refusal(&it))?;
        if names_a_date(&request.title, asked) {
            request.title = asked.replace(';', ",");
        }
        let metric = Some(DefinedMetric { request: request.to_string(), ..metric.clone() });
        return Ok(Query { metric, ..result.query });
    }
    if !goes_stale(asked, &result.query, &result.table) {
        return Ok(result.query);
    }
    let (title, sql) = (&result.query.title, &result.query.sql);
    let task =
        format!("Rewrite this query, with sql. {TIMELESS}\nAsked: {asked}\nSQL: {sql}\nQuestion: {title}");
    let (outlook, adds_up) = (result.query.outlook.clone(), result.query.adds_up);
    let mut again = planner::answer(turn, title, &task).await.answer;
    match again.results.pop() {
        Some(result) if !result.is_wrong() && !goes_stale(asked, &result.query, &result.table) => {
            Ok(Query { outlook, adds_up, ..result.query })
        }
        None if again.approval.is_some() => Err(again.into()),
        _ => Err(typed_in(title)),
    }
}

pub(super) fn needs_posting(turn: Turn) -> Result<(), Box<Answer>> {
    if turn.conversation.question.asker.origin.capabilities().can_post_later {
        return Ok(());
    }
    Err(Answer::refused(say!("refusal-cannot-post")).into())
}

/// Whether the SQL has fixed dates for a moving period, or follows the clock while its words name a date.
pub(super) fn goes_stale(asked: &str, query: &Query, table: &Table) -> bool {
    let headings = table.columns.iter().map(|column| &column.name);
    let mut words = [&query.title, &query.template, &query.assumption].into_iter().chain(headings);
    hard_codes_period(&format!("{asked} {}", query.title), &query.sql)
        || reads_clock(&query.sql) && words.any(|words| names_a_date(words, asked))
}

/// Whether `text` holds a month, quarter or year that `asked` does not.
fn names_a_date(text: &str, asked: &str) -> bool {
    let asked = name_words(asked);
    let is_year =
        |word: &str| word.len() == 4 && word.parse().is_ok_and(|year: u32| (1990..2100).contains(&year));
    let words = text.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase);
    words.filter(|word| !asked.contains(word)).any(|word| {
        is_year(&word) || word.parse::<Month>().is_ok() || matches!(word.as_bytes(), [b'q', b'1'..=b'4'])
    })
}
