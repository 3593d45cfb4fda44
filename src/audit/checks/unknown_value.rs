//! Filters on a value that a column does not hold, or holds under other spellings too.

use itertools::Itertools;
use regex::Regex;

use super::{Verdict, graded, qualifies, wrong};
use crate::audit::case::Stop::{self, Sound};
use crate::audit::case::{Case, require};
use crate::audit::period::Period;
use crate::audit::reading::Stored;
use crate::audit::spelling::{self, Likeness};
use crate::audit::wording::{self, among, quoted, quoted_list};
use crate::domain::FindingKind::UnknownValue;
use crate::domain::{ColumnType, Dialect, Finding, name_words};
use crate::sql::resolve::{Clause, Comparison, ExprId, Kind};

/// Of a longer list, the rest are not looked up.
const MOST_LOOKED_UP: usize = 50;
const MOST_DESCRIBED: usize = 3;
const CALENDAR: &str = "monday tuesday wednesday thursday friday saturday sunday january february march april \
    may june july august september october november december";

/// A comparison of one stored column, or of something worked out from it, with listed values.
struct Lookup<'a> {
    subject: ExprId,
    column: Stored<'a>,
    /// The subject as SQL on the column's table.
    sql: String,
    items: Vec<(ExprId, String)>,
    negated: bool,
}

/// `first_name || ' ' || last_name`, as SQL on the one table that holds its parts.
fn full_name<'a>(case: &Case<'a>, subject: ExprId) -> Option<(Stored<'a>, String)> {
    let whole = case.source(subject);
    if case[whole].kind != Kind::Concat && case.call_of(whole, "concat concat_ws").is_none()
        || !case.is_rowwise(whole)
    {
        return None;
    }
    let part = |it: ExprId| Some((it, case.stored(it).filter(|it| it.sensitivity().is_ordinary())?));
    let parts: Vec<_> = case.columns(whole).into_iter().map(part).collect::<Option<_>>()?;
    parts.iter().map(|(_, column)| column.field.relation).all_equal_value().ok()?;
    let edits = parts.iter().map(|(it, column)| case.replace(*it, &column.column.sql_name)).collect_vec();
    Some((parts[0].1, format!("({})", case.splice(&case[whole].span, &edits))))
}

fn lookup<'a>(case: &Case<'a>, expr: ExprId) -> Option<Lookup<'a>> {
    let (subject, items, negated) = match (&case[expr].kind, &case[expr].children[..]) {
        (Kind::Case { operand: true }, [subject, branches @ ..]) => {
            (*subject, branches.chunks_exact(2).map(|branch| branch[0]).collect_vec(), false)
        }
        (Kind::Other, &[subject, other]) => {
            let operator = case.slice(&(case[subject].span.end..case[other].span.start));
            match operator
                .to_lowercase()
                .replace(|mark: char| mark.is_whitespace() || mark == '(', "")
                .as_str()
            {
                "=any" => (subject, case[other].children.clone(), false),
                "<>all" | "!=all" => (subject, case[other].children.clone(), true),
                "is" | "isnotdistinctfrom" | "<=>" => (subject, vec![other], false),
                "isnot" | "isdistinctfrom" => (subject, vec![other], true),
                _ => return None,
            }
        }
        _ => {
            let test = case.test(expr)?;
            let items = test.bounds.iter().filter(|(how, _)| *how == Comparison::Equal);
            (test.subject, items.map(|&(_, item)| item).collect(), test.negated)
        }
    };
    let items = items.into_iter().filter_map(|item| Some((item, case.literal(item)?))).collect_vec();
    let (column, sql) =
        case.on_table(subject).or_else(|| full_name(case, subject)).filter(|_| !items.is_empty())?;
    // A label that the query itself makes up is not a stored value.
    let is_made_up = case.parts(case.source(subject)).into_iter().any(|part| match &case[part].kind {
        Kind::Text(text) => items.iter().any(|(_, item)| item == text),
        kind => matches!(kind, Kind::Case { .. }),
    });
    (!is_made_up && !column.is_date()).then_some(Lookup { subject, column, sql, items, negated })
}

/// A `LIKE` on a column with few values, as the list of those that it matches.
fn matching<'a>(case: &Case<'a>, expr: ExprId) -> Option<Lookup<'a>> {
    let (&Kind::Like { negated, .. }, &[subject, pattern]) = (&case[expr].kind, &case[expr].children[..])
    else {
        return None;
    };
    let (column, sql) = case
        .on_table(subject)
        .filter(|(it, _)| it.profile.is_some_and(|it| it.all_values) && !it.is_date())?;
    let wildcards = regex::escape(&case.literal(pattern)?).replace('%', ".*").replace('_', ".");
    let matcher = Regex::new(&format!("(?i)^{wildcards}$")).ok()?;
    let items = profiled_values(column).into_iter().filter(|it| matcher.is_match(it)).map(|it| (pattern, it));
    Some(Lookup { subject, column, sql, items: items.collect(), negated })
}

/// Every value that `expr`, and the condition or `CASE` that it is part of, compare with the column.
fn named_values(case: &Case, expr: ExprId, column: Stored) -> Vec<String> {
    let is_logic =
        |&it: &ExprId| matches!(case[it].kind, Kind::And | Kind::Or | Kind::Not | Kind::Case { .. });
    let whole = case.ancestors(expr).take_while(is_logic).last().unwrap_or(expr);
    let lookups =
        case.within(whole).into_iter().filter_map(|it| lookup(case, it).or_else(|| matching(case, it)));
    lookups.filter(|it| it.column.is(&column)).flat_map(|it| it.items).map(|(_, item)| item).collect()
}

fn profiled_values(column: Stored) -> Vec<String> {
    let Some(profile) = column.profile else { return Vec::new() };
    let listed = profile.values.iter().map(|counted| counted.value.as_text().into_owned());
    listed.chain(profile.spellings.iter().flatten().cloned()).unique().collect()
}

pub async fn absent(case: &Case<'_>, expr: ExprId) -> Verdict {
    let Lookup { subject, column, sql, items, negated } = lookup(case, expr).ok_or(Sound)?;
    let is_bare = case.stored(subject).is_some();
    // That no quantity is 7 is an answer. That no category is numbered 7 is a mistake.
    let is_coded = is_bare
        && (case.is_key(column)
            || column.column.kind == ColumnType::Text
            || column.is_named("code status type year"));
    let known = if is_bare { profiled_values(column) } else { Vec::new() };
    let unknown = items.iter().filter(|(item, text)| match case[*item].kind {
        _ if known.contains(text) => false,
        Kind::Text(_) | Kind::Call(_)
            if !column.column.kind.is_number() || !is_bare || text.parse::<f64>().is_err() =>
        {
            !is_blank(text) || !negated && is_bare && case[expr].clause == Clause::Where
        }
        _ => is_coded && !negated && case[expr].clause == Clause::Where && !text.starts_with(['0', '-']),
    });
    let unknown = unknown.take(MOST_LOOKED_UP).collect_vec();
    require(!unknown.is_empty())?;
    let table = &column.table.sql_name;
    let looks = unknown
        .iter()
        .map(|(item, _)| format!("(SELECT 1 FROM {table} WHERE {sql} = {} LIMIT 1)", case.text(*item)));
    let found = case.first_row(format!("SELECT {}", { looks }.join(", "))).await?.ok_or(Sound)?;
    let missing = unknown.iter().zip(found).filter(|(_, found)| found.is_null()).map(|((_, text), _)| text);

    let case_of =
        [expr].into_iter().chain(case.ancestors(expr)).find(|&it| matches!(case[it].kind, Kind::Case { .. }));
    let is_mapping = case_of.is_some_and(|it| case[it].children.len() > 4);
    let (mut sentences, mut is_mistake) = (Vec::new(), false);
    for typed in missing.collect_vec() {
        if is_blank(typed) {
            if let Some(finding) = stored_as_null(case, expr, subject, column, typed).await? {
                return Ok(finding);
            }
            continue;
        }
        let (absence, named) = (case.absence(column, &sql, typed).await?, named_values(case, expr, column));
        match &absence.nearest {
            // Listing a spelling that might occur, beside one that does, harms nothing.
            Some((Likeness::Same | Likeness::Slip, nearest))
                if nearest.iter().any(|value| named.contains(value)) =>
            {
                continue;
            }
            Some((Likeness::Same | Likeness::Slip, _)) => is_mistake = true,
            // A table of labels, or the days of a weekend, rightly lists what does not occur.
            _ if is_mapping || among(CALENDAR, &typed.to_lowercase()) && items.len() > 1 => continue,
            // A state that the asker never named is the model's own guess.
            _ => {
                let is_guess = case.question.is_some() && !case.asks(&wording::plain(typed));
                is_mistake |= is_guess && items.len() == 1 && !negated && column.is_named("status stage");
            }
        }
        sentences.push(absence.describe(column, typed));
        if sentences.len() == MOST_DESCRIBED {
            break;
        }
    }
    require(!sentences.is_empty())?;
    let remedy = format!("In {}, use the values that {} holds.", case.text(expr), column.sql_name());
    Ok(graded(is_mistake, UnknownValue, sentences.join(" "), remedy))
}

fn is_blank(text: &str) -> bool {
    text.trim().is_empty() || among("null none n/a", &text.to_lowercase())
}

/// `company = ''`, where a missing company is NULL.
async fn stored_as_null(
    case: &Case<'_>,
    expr: ExprId,
    subject: ExprId,
    column: Stored<'_>,
    typed: &str,
) -> Result<Option<Finding>, Stop> {
    let is_null = format!("{} IS NULL", case.text(subject));
    let is_filter = case.test(expr).is_some() && column.may_be_null();
    let matters = is_filter && case.differ(&[], &[case.admit(expr, &is_null)]).await?;
    Ok(matters.then(|| {
        let (name, rows) = (column.name(), column.rows());
        let message =
            format!("A missing {name} is not stored as {}, so those {rows} are left out.", quoted(typed));
        wrong(UnknownValue, message, format!("Use {is_null}."))
    }))
}

pub async fn some_spellings(case: &Case<'_>, expr: ExprId) -> Verdict {
    let Lookup { subject, column, items, negated, .. } =
        lookup(case, expr).or_else(|| matching(case, expr)).ok_or(Sound)?;
    // A reference to `lower(status) AS status` is looked at where it is tidied.
    let subject = if case.stored(subject).is_some() { subject } else { case.source(subject) };
    let is_tidying = |&part: &ExprId| {
        case.field(part).is_some() || case.call_of(part, "lower upper trim ltrim rtrim").is_some()
    };
    require(case.parts(subject).iter().all(is_tidying) && column.sensitivity().is_ordinary())?;
    let reference = *case.columns(subject).first().ok_or(Sound)?;
    require(case.stored(reference).is_some() && !column.holds_numbers_as_text())?;
    require(
        column.column.kind == ColumnType::Text && column.table.primary_key != [column.column.name.as_str()],
    )?;

    let (name, mut stored) = (&column.column.name, profiled_values(column));
    if !column.profile.is_some_and(|profile| profile.all_values) {
        let places = items.iter().flat_map(|(_, item)| spelling::place_names(item, name));
        let mut guesses = places.map(str::to_lowercase).collect_vec();
        if case.profiles.table(&column.table.sql_name).is_none() {
            guesses.extend(items.iter().map(|(_, item)| item.trim().to_lowercase()));
        }
        if !guesses.is_empty() {
            let sql = &column.column.sql_name;
            let list = guesses.iter().map(|guess| case.dialect.literal(guess)).join(", ");
            let filter = format!("AND lower(trim({sql})) IN ({list})");
            stored.extend(case.values(column, sql, &filter, MOST_LOOKED_UP).await?.0);
        }
    }
    let ignores_case = case.dialect == Dialect::MySql || case.call_of(subject, "lower upper").is_some();
    let named = named_values(case, expr, column);
    let is_named = |value: &String| {
        named.iter().any(|it| it == value || ignores_case && it.to_lowercase() == value.to_lowercase())
    };
    // With no spelling right, the value is simply absent.
    let is_held =
        |item: &&String| stored.iter().any(|it| it == *item || ignores_case && it.eq_ignore_ascii_case(item));
    let missed =
        |item: &String| spelling::variants(item, &stored, name).into_iter().filter(|value| !is_named(value));
    let held = items.iter().map(|(_, item)| item).filter(is_held);
    let missed = held
        .flat_map(|item| missed(item).map(move |other| (other, item)))
        .unique_by(|it| it.0.clone())
        .collect_vec();
    require(!missed.is_empty())?;
    let others = missed.iter().map(|(other, _)| other).collect_vec();
    let list = others.iter().map(|value| case.dialect.literal(value)).join(", ");
    let branch = |(other, item): &(String, &String)| {
        format!("WHEN {} THEN {}", case.dialect.literal(other), case.dialect.literal(item))
    };
    let (sql, branches) = (case.text(reference), missed.iter().map(branch).join(" "));
    case.matters(&[case.replace(reference, format!("CASE {sql} {branches} ELSE {sql} END"))]).await?;
    let effect = if negated { "are not excluded" } else { "are left out" };
    Ok(wrong(
        UnknownValue,
        format!(
            "The {} is also stored as {}, and those {} {effect}.",
            column.label(),
            quoted_list(others.iter().take(6), "and"),
            column.rows()
        ),
        format!("{} misses other spellings of the same value. Add {list}.", case.text(expr)),
    ))
}

pub async fn unmatched_pattern(case: &Case<'_>, expr: ExprId) -> Verdict {
    let (&Kind::Like { negated, any_case }, &[subject, pattern]) =
        (&case[expr].kind, &case[expr].children[..])
    else {
        return Err(Sound);
    };
    let (typed, (column, sql)) = case.literal(pattern).zip(case.on_table(subject)).ok_or(Sound)?;
    let core = typed.trim_matches(['%', '_']);
    require(!column.is_date() && Period::parse(core).is_none() && !name_words(core).is_empty())?;
    require(matches!(case[expr].clause, Clause::Where | Clause::On) || !negated)?;
    let any = |condition: String| {
        case.any_row(format!("SELECT 1 FROM {} WHERE {condition} LIMIT 1", column.table.sql_name))
    };
    require(
        !any(format!("{sql} {} {}", if any_case { "ILIKE" } else { "LIKE" }, case.text(pattern))).await?,
    )?;

    let (noun, name) = (wording::noun(column.table), column.name());
    let shown = if column.sensitivity().is_ordinary() { quoted(core) } else { "that".into() };
    let none = format!("No {noun} has a {name} like {shown}");
    // One of several guesses may well match nothing.
    require(case[expr].parent.is_none_or(|parent| case[parent].kind != Kind::Or))?;
    let widened =
        if typed.contains('%') { typed.to_lowercase() } else { format!("%{}%", typed.to_lowercase()) };
    let loosely = format!("lower({}) LIKE {}", case.dialect.as_text(&sql), case.dialect.literal(&widened));
    if any(loosely.clone()).await? {
        let message = format!("{none} as typed, though some have it in other capitals or among other words.");
        return Ok(wrong(
            UnknownValue,
            message,
            format!("{} matches nothing. Use {loosely}.", case.text(expr)),
        ));
    }
    let remedy = format!("{} matches nothing in {}.", case.text(expr), column.sql_name());
    match case.absence(column, &sql, core).await?.nearest {
        Some((Likeness::Same | Likeness::Slip, values)) => Ok(wrong(
            UnknownValue,
            format!("{none}; the nearest stored is {}.", quoted_list(values, "or")),
            remedy,
        )),
        _ if negated => Err(Sound),
        _ => Ok(qualifies(UnknownValue, format!("{none}."), remedy)),
    }
}
