//! Periods that lose or gain a day at one end.

use chrono::Datelike;

use super::{Verdict, graded, wrong};
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::period::{Period, ends_probe, period_between, value_of};
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{self, among};
use crate::domain::ColumnType;
use crate::domain::FindingKind::DateBound;
use crate::say;
use crate::sql::Edit;
use crate::sql::resolve::Comparison::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual};
use crate::sql::resolve::{ExprId, Kind};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Precision {
    Day,
    Moment,
}

fn precision(query: &Analysis, expr: ExprId) -> Option<Precision> {
    let of_column = |column: Stored| match (column.column.kind, column.date_patterns()) {
        (ColumnType::Date, _) if !query.is_written(column) => Some(Precision::Day),
        (ColumnType::Timestamp, _) if !query.is_written(column) => Some(Precision::Moment),
        (kind, _) if column.profile.is_none() && column.is_date() && !kind.is_number() => {
            Some(Precision::Moment)
        }
        (_, patterns) => {
            let sortable =
                patterns.into_iter().filter(|pattern| pattern.starts_with("YYYY") && pattern.len() >= 10);
            sortable.map(|it| if it.contains("hh") { Precision::Moment } else { Precision::Day }).max()
        }
    };
    let source = query.source(expr);
    let first = || precision(query, *query[source].children.first().filter(|_| query.step())?);
    match &query[source].kind {
        Kind::Call(call) if among("datetime to_timestamp from_unixtime date_parse", &call.name) => {
            Some(Precision::Moment)
        }
        Kind::Call(call) if among("min max coalesce replace convert_tz", &call.name) => first(),
        Kind::Call(call) if call.name == "date" => Some(Precision::Day),
        Kind::Subquery(block) if query.step() => precision(query, query[*block].outputs.first()?.expr),
        Kind::Cast(to) if to == "date" => Some(Precision::Day),
        Kind::Cast(to) if to.starts_with("timestamp") || to == "datetime" => Some(Precision::Moment),
        Kind::Other if query.text(source).to_lowercase().contains("at time zone") => first(),
        _ => query.origins(source).into_iter().filter_map(of_column).max(),
    }
}

/// The start of `value` that names a whole day, month or year.
fn whole_period(value: &str) -> Option<(&str, Period)> {
    let is_midnight = |time: &str| time.chars().all(|mark| " T0:.+Z".contains(mark));
    let start = match value.split_at_checked(10) {
        Some((day, time)) => is_midnight(time).then_some(day)?,
        None => value,
    };
    let is_sortable = matches!(start.len(), 4 | 7 | 10)
        && start.bytes().take(4).all(|byte| byte.is_ascii_digit())
        && !start.as_bytes().get(4).is_some_and(u8::is_ascii_digit);
    Some((start, Period::parse(start).filter(|_| is_sortable)?))
}

pub async fn edge(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let test = query.test(expr).ok_or(Pass)?;
    let has_time = precision(query, test.subject).ok_or(Pass)? == Precision::Moment;
    let subject = query.text(test.subject);
    let table = query.base_columns(test.subject).first().map(|it| it.table);
    let rows = || table.map_or_else(|| wording::several(say!("check-row")), wording::rows);
    for &(how, bound) in test.bounds.iter().take(5) {
        let is_literal = query.literal(bound).is_some();
        if matches!(how, GreaterOrEqual | Less)
            || !(is_literal || has_time && matches!(how, Equal | LessOrEqual))
        {
            continue;
        }
        let value = value_of(query, prober, bound).await?;
        let Some((start, period)) = whole_period(&value) else { continue };
        let ends = query.stored(test.subject).and_then(|column| prober.known(ends_probe(column)));
        if ends.and_then(|it| period_between(it.rows.first()?)).is_some_and(|it| it.and(period).is_empty()) {
            continue;
        }
        let (is_day, opens_month) = (period.first == period.last, period.first.day() == 1);
        let is_partial = has_time || !is_day;
        // Whether the named period is lost or gained, and whether the other reading is out of the question.
        let (is_lost, is_certain) = match how {
            Equal if is_partial && (value == start || !is_literal) => (true, true),
            LessOrEqual if is_partial => (true, is_literal && value == start && !(is_day && opens_month)),
            Greater if is_partial && value == start => (false, false),
            _ => continue,
        };
        let text = query.dialect.as_text(subject);
        let within = format!("substr({text}, 1, {}) = {}", start.len(), query.dialect.literal(start));
        let edit =
            if is_lost != test.negated { query.admit(expr, &within) } else { bar(query, expr, &within) };
        if prober.differ(&[], &[edit]).await? {
            let message = || {
                let id = if is_lost != test.negated { "check-edge-lost" } else { "check-edge-gained" };
                let fact = say!(id, rows = rows(), when = period.describe());
                match is_day {
                    true => say!("check-edge-has-time", fact = fact, label = query.label(test.subject)),
                    false => wording::sentence(&fact, None),
                }
            };
            return Ok(graded(
                is_certain,
                DateBound,
                message,
                format!(
                    "{} cuts at the start of {start}. A half-open range, >= the first day AND < the day after the last, takes whole days.",
                    query.text(expr)
                ),
            ));
        }
    }
    Err(Pass)
}

/// `paid_at = due_on` holds only at midnight.
pub async fn moment_against_day(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let [left, right] = query.equality(expr).filter(|_| query[expr].implied.is_none()).ok_or(Pass)?;
    require(!query.is_constant(left) && !query.is_constant(right))?;
    let (moment, day) = match (precision(query, left), precision(query, right)) {
        (Some(Precision::Moment), Some(Precision::Day)) => (left, right),
        (Some(Precision::Day), Some(Precision::Moment)) => (right, left),
        _ => return Err(Pass),
    };
    let cut =
        |it: ExprId| query.replace(it, format!("substr({}, 1, 10)", query.dialect.as_text(query.text(it))));
    prober.matters(&[left, right].map(cut)).await?;

    Ok(wrong(
        DateBound,
        || say!("check-moment-against-day", moment = query.label(moment), day = query.label(day)),
        format!(
            "{} compares a moment with a midnight. Cutting {} to its date compares days.",
            query.text(expr),
            query.text(moment)
        ),
    ))
}

/// Keeps the rows for which `these` holds from passing the condition `expr`.
fn bar(query: &Analysis, expr: ExprId, these: &str) -> Edit {
    query.replace(expr, format!("({} AND NOT ({these}))", query.text(expr)))
}
