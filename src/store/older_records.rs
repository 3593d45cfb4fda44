//! Entries of the audit log from before format 4. They are never rewritten: what they lack is read from
//! their turns, for as long as those are kept.

use std::collections::HashMap;

use anyhow::Result;
use futures::TryStreamExt;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sqlx::{AnyConnection, Row};

use crate::domain::{Action, Ask, Decision, Form, Record, StepTime};

pub(super) struct Logged {
    pub record: Record,
    /// What the steps of an older turn add up to. They overlap, so this only estimates its time.
    pub step_milliseconds: Option<u64>,
}

struct Turn {
    ask: Ask,
    answer: Outline,
    is_follow_up: bool,
}

#[derive(Deserialize)]
struct Asked {
    ask: Ask,
}

/// As much of a stored answer as tells what kind it was.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Outline {
    pub text: String,
    action: Action,
    results: Vec<IgnoredAny>,
    teaching: Option<IgnoredAny>,
    repeat: Option<IgnoredAny>,
    steps: Vec<StepTime>,
}

/// `records` are in order of time.
pub(super) async fn brought_up_to_date(
    connection: &mut AnyConnection,
    records: Vec<Record>,
) -> Result<Vec<Logged>> {
    let is_older = |record: &&Record| record.milliseconds.is_none();
    let mut turns = HashMap::new();
    if let Some((first, last)) = records.iter().find(is_older).zip(records.iter().rfind(is_older)) {
        let query = sqlx::query(
            "SELECT id, question, answer, position FROM turns WHERE asked_at >= $1 AND asked_at <= $2",
        );
        let mut rows = query.bind(first.at).bind(last.at).fetch(connection);
        while let Some(row) = rows.try_next().await? {
            let read = (serde_json::from_str(row.try_get(1)?), serde_json::from_str(row.try_get(2)?));
            if let (Ok(Asked { ask }), Ok(answer)) = read {
                let is_follow_up = row.try_get::<i64, _>(3)? > 1;
                turns.insert(row.try_get::<String, _>(0)?, Turn { ask, answer, is_follow_up });
            }
        }
    }
    let logged = |record: Record| match (record.milliseconds, turns.get(&record.turn)) {
        (Some(_), _) => Logged { record, step_milliseconds: None },
        (None, Some(turn)) => with_turn(record, turn),
        (None, None) => Logged { record: without_turn(record), step_milliseconds: None },
    };
    Ok(records.into_iter().map(logged).collect())
}

fn with_turn(mut record: Record, Turn { ask, answer, is_follow_up }: &Turn) -> Logged {
    let used_model = record.usage.model_calls > 0;
    let is_only_words = answer.action == Action::Reply
        && answer.results.is_empty()
        && answer.teaching.is_none()
        && answer.repeat.is_none();
    if record.decision == Decision::Answered && used_model && is_only_words {
        record.decision = Decision::of_older_reply(&record.question, &answer.text);
    }
    record.form = Form::of(ask);
    record.corrects = used_model && *is_follow_up && answer.teaching.is_some();
    let seconds: f64 = answer.steps.iter().map(|step| step.seconds).sum();
    Logged { record, step_milliseconds: (!answer.steps.is_empty()).then_some((seconds * 1000.0) as u64) }
}

fn without_turn(mut record: Record) -> Record {
    if record.queries.iter().any(|query| query.sql == record.question) {
        record.form = Form::Sql;
    }
    record
}
