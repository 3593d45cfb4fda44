//! Filters on a value that a column does not hold, or holds under other spellings too.

use std::sync::LazyLock;

use itertools::Itertools;

use super::{Verdict, qualifies, suspected, wrong};
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::lookup::{Lookup, arms, lookup, named_values, profiled_values};
use crate::checks::period::Period;
use crate::checks::prober::NoFinding::{self, Pass, TooDear};
use crate::checks::prober::{Prober, require};
use crate::checks::spelling::{self, Likeness};
use crate::checks::values::{absence, instead, like_in_any_case};
use crate::checks::wording::{self, all_quoted, among, any_quoted, quoted};
use crate::domain::FindingKind::UnknownValue;
use crate::domain::{ColumnType, Finding, Value, name_words};
use crate::sql::resolve::{Clause, ExprId, Kind};
use crate::{locale, say};

/// Of a longer list, the rest are not looked up.
const MAX_LOOKED_UP: usize = 50;
const MAX_DESCRIBED: usize = 3;

pub async fn absent(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    match absent_from_rows(query, prober, expr).await {
        Err(TooDear) => absent_from_profile(query, prober, expr).ok_or(TooDear),
        verdict => verdict,
    }
}

/// A profile may be old or a sample, so it makes a figure wrong only if the query found nothing either.
fn absent_from_profile(query: &Analysis, prober: &Prober, expr: ExprId) -> Option<Finding> {
    let Lookup { subject, column, items, negated, .. } = lookup(query, expr)?;
    let is_open = query.stored(subject).is_some() && column.sensitivity().is_ordinary();
    let profile = column.profile.filter(|_| is_open)?;
    let (known, named) = (profiled_values(column), named_values(query, expr, column));
    let found_nothing = !negated && prober.fetched.is_nothing();

    let remedy =
        format!("{} names a value that the profile of {} lacks.", query.text(expr), column.sql_name());
    items.iter().filter(|(_, typed)| !known.contains(typed)).find_map(|(_, typed)| {
        let nearest =
            spelling::nearest(typed, &known).filter(|(_, it)| !it.iter().any(|it| named.contains(it)));
        let is_mistake = match &nearest {
            Some((Likeness::Same, _)) => found_nothing,
            _ if !found_nothing || !profile.all_values => return None,
            Some((likeness, _)) => {
                matches!(likeness, Likeness::Initials | Likeness::Slip) && named.len() == 1
            }
            None => false,
        };
        let message = || {
            let row = wording::visible_row(column.table);
            let none = say!("check-none-seen", row = row, name = column.name(), value = quoted(typed));
            wording::sentence(&none, nearest.as_ref().map(instead))
        };
        let grade = if is_mistake { wrong } else { qualifies };
        Some(grade(UnknownValue, message, remedy.clone()))
    })
}

async fn absent_from_rows(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let Lookup { subject, column, sql, items, negated } = lookup(query, expr).ok_or(Pass)?;
    let is_bare = query.stored(subject).is_some();
    // That no quantity is 7 is an answer. That no category is numbered 7 is a mistake.
    let is_coded = is_bare
        && (query.is_key(column)
            || column.column.kind == ColumnType::Text
            || column.is_named("code status type year"));
    let known = if is_bare { profiled_values(column) } else { Vec::new() };
    let unknown = items.iter().filter(|(item, text)| match query[*item].kind {
        _ if known.contains(text) => false,
        Kind::Text(_) | Kind::Call(_)
            if !column.column.kind.is_number() || !is_bare || text.parse::<f64>().is_err() =>
        {
            !is_blank(text) || !negated && is_bare && query[expr].clause == Clause::Where
        }
        _ => is_coded && !negated && query[expr].clause == Clause::Where && !text.starts_with(['0', '-']),
    });
    let unknown = unknown.take(MAX_LOOKED_UP).collect_vec();
    let is_held = if negated { None } else { known_match(query, prober, expr) };
    require(!unknown.is_empty() && (is_held != Some(true) || items.len() > 1))?;
    let others = arms(query, subject).into_iter().skip(1).map(|it| (it.table, &it.column.sql_name));
    let places = [(column.table, &sql)].into_iter().chain(others).collect_vec();
    let looks = unknown.iter().map(|(item, _)| {
        let mut finds = places.iter().map(|(table, sql)| {
            format!("(SELECT 1 FROM {} WHERE {sql} = {} LIMIT 1)", table.sql_name, query.text(*item))
        });
        format!("COALESCE({}, NULL)", finds.join(", "))
    });
    let found = match is_held {
        Some(false) => vec![Value::Null; unknown.len()],
        _ => prober.first_row(format!("SELECT {}", { looks }.join(", "))).await?.ok_or(Pass)?,
    };
    let missing = unknown.iter().zip(found).filter(|(_, found)| found.is_null()).map(|((_, text), _)| text);

    let case_of = [expr]
        .into_iter()
        .chain(query.ancestors(expr))
        .find(|&it| matches!(query[it].kind, Kind::Case { .. }));
    let is_mapping = case_of.is_some_and(|it| query[it].children.len() > 4);
    let (mut absent, mut is_mistake) = (Vec::new(), false);
    for typed in missing.collect_vec() {
        if is_blank(typed) {
            if let Some(finding) = stored_as_null(query, prober, expr, subject, column, typed).await? {
                return Ok(finding);
            }
            continue;
        }
        let absence = absence(query, prober, column, &sql, typed).await?;
        let named = named_values(query, expr, column);
        match &absence.nearest {
            // Listing a spelling that might occur, beside one that does, harms nothing.
            Some((likeness, nearest))
                if *likeness < Likeness::Similar && nearest.iter().any(|it| named.contains(it)) =>
            {
                continue;
            }
            Some((Likeness::Same | Likeness::Initials, _)) => is_mistake = true,
            // Among other values, one that is a letter away from a stored one may simply not occur.
            Some((Likeness::Slip, _)) => is_mistake |= named.len() == 1 && case_of.is_none() && !negated,
            // A table of labels rightly lists what does not occur.
            _ if is_mapping => continue,
            _ => {}
        }
        absent.push((absence, typed));
        if absent.len() == MAX_DESCRIBED {
            break;
        }
    }
    require(!absent.is_empty())?;
    let message = || locale::sentences(absent.iter().map(|(absence, typed)| absence.describe(column, typed)));
    let remedy = format!("{} names a value that no row of {} holds.", query.text(expr), column.sql_name());
    Ok(if is_mistake { wrong } else { qualifies }(UnknownValue, message, remedy))
}

/// Whether any stored row meets `condition`, if the query's result or an earlier probe shows it.
fn known_match(query: &Analysis, prober: &Prober, condition: ExprId) -> Option<bool> {
    if prober.was_met(query, condition) {
        return Some(true);
    }
    let (column, sql) = query.on_table(condition)?;
    prober.known(column.any_row_where(&sql)).map(|found| !found.rows.is_empty())
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty() || among("null none n/a", &text.to_lowercase())
}

/// `company = ''`, where a missing company is NULL.
async fn stored_as_null(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    expr: ExprId,
    subject: ExprId,
    column: Stored<'_>,
    typed: &str,
) -> Result<Option<Finding>, NoFinding> {
    let is_null = format!("{} IS NULL", query.text(subject));
    let is_filter = query.test(expr).is_some() && column.may_be_null();
    let matters = is_filter && prober.differ(&[], &[query.admit(expr, &is_null)]).await?;
    Ok(matters.then(|| {
        let message = || {
            say!(
                "check-missing-not-stored-so",
                name = column.name(),
                value = quoted(typed),
                rows = column.rows()
            )
        };
        wrong(UnknownValue, message, format!("{is_null} finds them."))
    }))
}

pub async fn some_spellings(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let Lookup { subject, column, items, negated, .. } = lookup(query, expr).ok_or(Pass)?;
    // A reference to `lower(status) AS status` is looked at where it is tidied.
    let subject = if query.origins(subject).is_empty() { query.source(subject) } else { subject };
    let is_tidying = |&part: &ExprId| {
        query.field(part).is_some() || query.call_of(part, "lower upper trim ltrim rtrim").is_some()
    };
    require(query.parts(subject).iter().all(is_tidying) && column.sensitivity().is_ordinary())?;
    let reference = *query.columns(subject).first().ok_or(Pass)?;
    let origins = query.origins(reference);
    require(!origins.is_empty() && !column.holds_numbers_as_text())?;
    require(
        column.column.kind == ColumnType::Text && column.table.primary_key != [column.column.name.as_str()],
    )?;

    let stored = origins.into_iter().flat_map(profiled_values).unique().collect_vec();
    let ignores_case = query.dialect.text.ignores_case || query.call_of(subject, "lower upper").is_some();
    // Reading the whole condition again is dear, and only a value with other spellings needs it.
    let named = LazyLock::new(|| named_values(query, expr, column));
    let is_named = |value: &String| {
        named.iter().any(|it| it == value || ignores_case && it.to_lowercase() == value.to_lowercase())
    };
    // With no spelling right, the value is simply absent.
    let is_held =
        |item: &&String| stored.iter().any(|it| it == *item || ignores_case && it.eq_ignore_ascii_case(item));
    let missed =
        |item: &String| spelling::variants(item, &stored).into_iter().filter(|value| !is_named(value));
    let held = items.iter().map(|(_, item)| item).filter(is_held);
    let missed = held
        .flat_map(|item| missed(item).map(move |other| (other, item)))
        .unique_by(|it| it.0.clone())
        .collect_vec();
    require(!missed.is_empty())?;
    let others = missed.iter().map(|(other, _)| other).collect_vec();
    let list = others.iter().map(|value| query.dialect.literal(value)).join(", ");
    let branch = |(other, item): &(String, &String)| {
        format!("WHEN {} THEN {}", query.dialect.literal(other), query.dialect.literal(item))
    };
    let (sql, branches) = (query.text(reference), missed.iter().map(branch).join(" "));
    prober.matters(&[query.replace(reference, format!("CASE {sql} {branches} ELSE {sql} END"))]).await?;
    let id = if negated { "check-spellings-not-excluded" } else { "check-spellings-left-out" };
    // `Mb` and `MB` can be different things.
    Ok(suspected(
        UnknownValue,
        || say!(id, label = column.label(), values = all_quoted(others.iter().take(6)), rows = column.rows()),
        format!("{} does not match {list}.", query.text(expr)),
    ))
}

pub async fn unmatched_pattern(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let (&Kind::Like { negated, any_case }, &[subject, pattern]) =
        (&query[expr].kind, &query[expr].children[..])
    else {
        return Err(Pass);
    };
    let (typed, (column, sql)) = query.literal(pattern).zip(query.on_table(subject)).ok_or(Pass)?;
    let core = typed.trim_matches(['%', '_']);
    require(!column.is_date() && Period::parse(core).is_none() && !name_words(core).is_empty())?;
    require(matches!(query[expr].clause, Clause::Where | Clause::On) || !negated)?;
    let any = |condition: String| prober.any_row(column.any_row_where(&condition));
    require(!match known_match(query, prober, expr).filter(|_| !negated) {
        Some(is_held) => is_held,
        None => {
            any(format!("{sql} {} {}", if any_case { "ILIKE" } else { "LIKE" }, query.text(pattern))).await?
        }
    })?;

    let none = |detail| {
        let value =
            if column.sensitivity().is_ordinary() { quoted(core) } else { say!("check-private-value") };
        let (row, name) = (wording::visible_row(column.table), wording::any(&column.name()));
        wording::sentence(&say!("check-none-like", row = row, name = name, value = value), detail)
    };
    // One of several guesses may well match nothing.
    require(query[expr].parent.is_none_or(|parent| query[parent].kind != Kind::Or))?;
    let loosely = like_in_any_case(query, &sql, &typed);
    if any(loosely.clone()).await? {
        let message = || none(Some(say!("check-other-capitals")));
        return Ok(wrong(
            UnknownValue,
            message,
            format!("{} matches nothing, and {loosely} does.", query.text(expr)),
        ));
    }
    let remedy = format!("{} matches nothing in {}.", query.text(expr), column.sql_name());
    match absence(query, prober, column, &sql, core).await?.nearest {
        Some((Likeness::Same | Likeness::Slip, values)) if !negated => Ok(wrong(
            UnknownValue,
            || none(Some(say!("check-nearest", values = any_quoted(&values)))),
            remedy,
        )),
        _ if negated => Err(Pass),
        _ => Ok(qualifies(UnknownValue, || none(None), remedy)),
    }
}
