//! Answers with defined metrics. The model chooses them, and code writes the SQL and the words.

use async_trait::async_trait;
use chrono::Datelike;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::query::reading_label;
use super::{Action, AttemptError, Next, Planner, QueryPlan, Unread};
use crate::agent::{Draft, Turn, present, settled};
use crate::domain::{self, Answer, ColumnHint, DefinedMetric, Query};
use crate::metrics::{Compiled, Declined, Period, Ranking, Request};
use crate::{locale, say};

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Metric {
    metric: String,
}

#[async_trait]
impl Action for Metric {
    const PROMPT: &str =
        r#"{"metric":"…"} comes before sql and value for any figure that a Metrics section below defines."#;
    const SUITS_A_SECTION: bool = true;

    async fn perform(self, planner: &mut Planner<'_>, _: Option<Unread>) -> Result<Next, AttemptError> {
        let turn = planner.turn;
        planner.sent_back = None;
        let planned = async {
            let (asked, other_reading) = split_reading(&self.metric);
            let mut request: Request = asked.parse()?;
            let given = turn.conversation.given().with_query(&request.conditions.join(" "), &request.period);
            // Code cannot put a condition into words, so the question stands in for a missing title.
            if given.invents_a_figure(&request.title)
                || request.title.is_empty() && !request.conditions.is_empty()
            {
                request.title = planner.question.replace(';', ",");
            }
            let has_days = !request.period.is_empty() || request.by.iter().any(|by| by.ends_with("day"));
            let zone_note = turn.conversation.asker.business_days_note(planner.question);
            let assumption = zone_note.filter(|_| has_days).unwrap_or_default();
            let query = Query { other_reading, assumption, ..query(turn, &request).await? };
            Ok((query, request.why && !planner.is_section))
        };
        let (query, why): (Query, bool) = match planned.await {
            Ok(planned) => planned,
            Err(Declined(why)) if planner.budget.take_look() => {
                let advice =
                    "Reply again. Write sql only if no metric can give this, and then say so in note.";
                planner.add_exchange(json!(self), format!("That was declined. {why}\n{advice}"));
                return Ok(Next::Again);
            }
            Err(declined) => return Ok(Answer::failed(declined.to_string()).into()),
        };
        let result = match settled::run(turn, query.clone()).await {
            Ok(result) => result,
            Err(instead) if instead.approval.is_none() && planner.budget.take_look() => {
                planner.add_exchange(json!(self), format!("{} Reply again.", instead.text));
                return Ok(Next::Again);
            }
            Err(instead) => return Ok((*instead).into()),
        };
        let comment = why.then(|| turn.commenter().comment(std::slice::from_ref(&result))).flatten();
        let plan = QueryPlan { why: Some(why), compiled: Some(query.into()), ..QueryPlan::default() };
        let draft = Draft { answer: present::single(domain::Action::Query, result), comment };
        Ok(Next::Done(Box::new((draft, (planner.budget.looks == 0).then_some(plan)))))
    }
}

/// Parts a request from the other reading that its last clause may offer.
fn split_reading(request: &str) -> (&str, String) {
    let is_outside_quotes =
        |(asked, _): &(&str, &str)| !asked.contains("where") || asked.matches('\'').count() % 2 == 0;
    let (asked, other) = request.rsplit_once("; or ").filter(is_outside_quotes).unwrap_or((request, ""));
    (asked, reading_label(other))
}

/// A stored query by today's dates and definitions. An approved one runs exactly as it was shown.
pub async fn renewed(turn: Turn<'_>, stored: Query) -> Result<Query, Box<Answer>> {
    let is_due = !turn.is_approved() && stored.change.is_none();
    let Some(metric) = stored.metric.as_ref().filter(|_| is_due) else { return Ok(stored) };
    let fresh = async { query(turn, &metric.request.parse()?).await }.await.map_err(|it| refusal(&it))?;
    let Query { sql, title, template, hints, metric, .. } = fresh;
    Ok(Query { sql, title, template, hints, metric, ..stored })
}

pub fn refusal(declined: &Declined) -> Answer {
    Answer { action: domain::Action::Query, ..Answer::refused(declined.to_string()) }
}

/// A note for rows that are named after a metric, from SQL that does not compute it as defined.
pub async fn departure(turn: Turn<'_>, sql: &str, columns: &[&str]) -> Option<String> {
    let metrics = turn.agent.knowledge.metrics(turn.reader).await;
    let metric = metrics.departed_from(sql, columns, turn.reader.dialect())?;
    Some(say!("metrics-departs", metric = metric.name()))
}

pub async fn query(turn: Turn<'_>, request: &Request) -> Result<Query, Declined> {
    let knowledge = &turn.agent.knowledge;
    let (compiled, metrics) =
        (knowledge.compile(turn.reader, request, turn.progress).await?, knowledge.metrics(turn.reader).await);
    let title = match request.title.as_str() {
        "" => title(request, &compiled, locale::all_of(metrics.names_in(request))),
        own if own.contains(char::is_numeric) || own.ends_with('?') => own.to_owned(),
        own => locale::series([own.to_owned()].into_iter().chain(period_words(compiled.period))),
    };
    let Compiled { sql, mut hints, dimensions, period, compared, .. } = compiled;
    let mut template = String::new();
    if let Some(before) = compared {
        let when = period_words(before).unwrap_or_else(|| say!("metrics-before"));
        let is_alone = hints.len() == dimensions + 3;
        for (metric, name) in hints[dimensions..].chunks_mut(3).zip(metrics.names_in(request)) {
            let labels =
                [period_words(period).filter(|_| is_alone), Some(when.clone()), Some(say!("metrics-change"))];
            for (hint, label) in
                metric.iter_mut().zip(labels).filter_map(|(hint, label)| Some((hint, label?)))
            {
                hint.label = if is_alone { label } else { format!("{name}, {label}") };
            }
        }
        let subjects =
            metrics.names_in(request).into_iter().map(|name| if is_alone { title.clone() } else { name });
        let sentences = hints
            .as_chunks()
            .0
            .iter()
            .zip(subjects)
            .map(|(hints, subject)| comparison(hints, &subject, &when));
        template = sentences.filter(|_| dimensions == 0).join(". ");
    }
    let metric =
        Some(DefinedMetric { request: request.to_string(), definition: metrics.definition_text(request) });
    Ok(Query { sql, title, template, hints, metric, ..Query::default() })
}

/// The template of a sentence on one metric's figure, the earlier one and the change.
fn comparison([now, then, _]: &[ColumnHint; 3], subject: &str, earlier: &str) -> String {
    let [value, before] = [now, then].map(|hint| format!("{{{}}}", hint.column));
    let title = subject.replace(['{', '}'], "");
    let sentence = say!("metrics-compared", title = title, value = value, before = before, period = earlier);
    match now.unit.as_str() {
        // A change of a percentage by a percentage would be read as points.
        "%" | "fraction" => sentence,
        _ => format!("{sentence} ({{change({},{}):+.1%}})", then.column, now.column),
    }
}

fn title(request: &Request, compiled: &Compiled, mut title: String) -> String {
    let dimensions = compiled.hints[..compiled.dimensions].iter().map(|hint| match hint.label.as_str() {
        _ if !hint.unit.is_empty() => say!("metrics-unit", unit = hint.unit.replace(' ', "_")),
        "" => hint.column.rsplit("__").next().unwrap_or_default().replace('_', " "),
        label => label.to_lowercase(),
    });
    if compiled.dimensions > 0 {
        title = say!("metrics-by", metrics = title, dimensions = locale::all_of(dimensions));
    }
    let ranking = request.ranking.map(|ranking| match ranking {
        Ranking::Top(count) => say!("metrics-top", count = u64::from(count)),
        Ranking::Bottom(count) => say!("metrics-bottom", count = u64::from(count)),
    });
    locale::series(
        [title]
            .into_iter()
            .chain(ranking)
            .chain(period_words(compiled.period))
            .chain(request.conditions.clone()),
    )
}

pub fn period_words(period: Period) -> Option<String> {
    let (first, last) = (period.start.map(|start| start.date()), period.last_day());
    let ends_month = last.and_then(|last| last.succ_opt()).is_some_and(|next| next.day() == 1);
    Some(match (first, last) {
        (None, None) => return None,
        (Some(first), None) => say!("metrics-since", day = locale::day(first)),
        (None, Some(last)) => say!("metrics-until", day = locale::day(last)),
        (Some(first), Some(last)) => match (first.month(), last.month()) {
            _ if !ends_month || first.day() != 1 || first.year() != last.year() => locale::days(first, last),
            (1, 12) => first.year().to_string(),
            (from, to) if from == to => locale::month(first),
            _ => locale::days(first, last),
        },
    })
}
