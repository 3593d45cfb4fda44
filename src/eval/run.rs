//! Puts one case to Tally, and marks each turn.

use std::time::Instant;

use anyhow::{Context, Result};
use futures::future::try_join_all;

use super::case::{Case, Turn};
use super::compare::Mismatch;
use super::gold::Gold;
use super::judge::first_rows;
use super::plain::Plain;
use super::predicates::{Observed, Predicate};
use super::scorecard::{CaseScore, Subject, TurnScore};
use crate::database::Reader;
use crate::domain::{Asker, Progress, Question, Status};
use crate::service::Service;

const ROWS_IN_A_FAILURE: usize = 5;

pub async fn run(case: &Case, service: &Service, subject: Subject) -> CaseScore {
    let asker = Asker { user: "eval".into(), ..Asker::operator() };
    let reader = match service.admin().reader_as(&asker).await {
        Ok(reader) => reader,
        Err(error) => {
            let errors = vec![error.to_string()];
            let unasked = |turn: &Turn| TurnScore {
                question: turn.ask.text(),
                errors: errors.clone(),
                ..TurnScore::default()
            };
            return CaseScore::new(&case.id, case.turns.iter().map(unasked).collect());
        }
    };
    let conversation = format!("eval:{:032x}", fastrand::u128(..));
    let (mut plain, mut questions, mut scores) = (Plain::default(), Vec::new(), Vec::new());
    for turn in &case.turns {
        questions.push(turn.ask.text());
        let started = Instant::now();
        let answer = match subject {
            Subject::Tally => {
                let question = Question::new(&conversation, asker.clone(), turn.ask.clone());
                service.turn(Question { files: turn.files.clone(), ..question }, &Progress::default()).await
            }
            Subject::PlainPrompt => plain.turn(service.admin().model(), &reader, &turn.ask.text()).await,
        };
        let score = TurnScore::of(turn.ask.text(), &answer, started.elapsed());
        let (catalog, judge) = (reader.catalog(), service.admin().model());
        let seen = Observed { questions: &questions, answer: &answer, catalog, judge };
        scores.push(mark(score, turn, &seen, &reader).await);
    }
    CaseScore::new(&case.id, scores)
}

async fn mark(mut score: TurnScore, turn: &Turn, seen: &Observed<'_>, reader: &Reader) -> TurnScore {
    let names_a_status = turn.expect.iter().any(|(_, predicate)| matches!(predicate, Predicate::Status(_)));
    if seen.answer.status == Status::Failed && !names_a_status {
        score.failures.push("the turn failed".into());
    }
    if let Err(error) = mark_rows(&mut score, turn, seen, reader).await {
        score.gold_failed = true;
        score.errors.push(format!("{error:#}"));
    }
    for (name, predicate) in &turn.expect {
        match predicate.check(seen).await {
            Ok(objection) => score.failures.extend(objection.map(|reason| format!("{name}: {reason}"))),
            Err(error) => score.errors.push(format!("{name}: {error:#}")),
        }
    }
    score.passed = score.failures.is_empty() && score.errors.is_empty();
    score
}

async fn mark_rows(score: &mut TurnScore, turn: &Turn, seen: &Observed<'_>, reader: &Reader) -> Result<()> {
    score.gold_sql = turn.gold_sql.first().cloned();
    let golds = try_join_all(turn.gold_sql.iter().map(|sql| Gold::run(reader, sql, turn.ordered)));
    let golds = golds.await.context("the gold SQL failed")?;
    let Some(first_gold) = golds.first() else { return Ok(()) };
    let Some(first_result) = seen.results().next() else {
        score.declined = seen.answer.status != Status::Failed;
        score.failures.push("gold_sql: the answer has no rows".into());
        return Ok(());
    };
    let mut mismatches = Vec::new();
    for result in seen.results() {
        for gold in &golds {
            match gold.compare(reader, &result.table).await {
                Ok(()) => return Ok(()),
                Err(mismatch) => mismatches.push(mismatch),
            }
        }
    }
    let only_order = mismatches.contains(&Mismatch::Order);
    score.failures.push(format!("gold_sql: {}", if only_order { &Mismatch::Order } else { &mismatches[0] }));
    score.silently_wrong = !only_order && score.findings.is_empty();
    score.rows = first_rows(&first_result.table, ROWS_IN_A_FAILURE);
    score.gold_rows = first_rows(&first_gold.table, ROWS_IN_A_FAILURE);
    Ok(())
}
