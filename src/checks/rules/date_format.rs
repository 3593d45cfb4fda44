//! Dates that are compared, sorted or read in another format than the one they are stored in.

use itertools::Itertools;

use super::{Verdict, graded, wrong};
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::period::{Period, value_of};
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{among, quoted};
use crate::domain::FindingKind::DateBound;
use crate::domain::{ColumnType, Finding};
use crate::sql::resolve::{Clause, Comparison, ExprId, Kind};
use crate::{locale, say};

const DATE_READERS: &str = "date datetime strftime julianday unixepoch year month day quarter week \
    date_format datediff timestampdiff";

fn misread(column: Stored, sql: &str, is_proved: bool) -> Finding {
    let listed = || {
        let patterns = column.date_patterns().into_iter().map(str::to_owned).unique().take(3);
        Some(locale::any_of(patterns)).filter(|it| !it.is_empty()).unwrap_or("YYYY-MM-DD".into())
    };
    let patterns = locale::in_english(listed);
    graded(
        is_proved && column.profile.is_some(),
        DateBound,
        || say!("check-date-misread", label = column.label(), form = listed()),
        format!(
            "{} is stored as {patterns}, which {sql} gets wrong. Text compares as dates do only once every form, and each value compared, is YYYY-MM-DD.",
            column.sql_name()
        ),
    )
}

/// Whether `text` starts with a date that is written in `pattern`.
fn fits(text: &str, pattern: &str) -> bool {
    let date = pattern.split(['h', 'T']).next().unwrap_or(pattern).trim_end();
    let alike = |(own, wanted): (char, char)| {
        if "YMD".contains(wanted) { own.is_ascii_digit() } else { own == wanted }
    };
    text.len() >= date.len() && text.chars().zip(date.chars()).all(alike)
}

/// `typed` as `YYYY-MM-DD`, as far as it goes, with any time of day joined as in `pattern`.
fn typed_as_iso(typed: &str, pattern: &str) -> Option<String> {
    let period = Period::parse(typed)?;
    let length = match (period.last - period.first).num_days() {
        0 if pattern != "YYYY-MM" => 10,
        0..=31 => 7,
        _ => 4,
    };
    let day = period.first.to_string()[..length].to_owned();
    let time = typed.split_once([' ', 'T']).map(|(_, time)| time).filter(|time| time.contains(':'));
    Some(match time {
        Some(time) if pattern.contains("Thh") => format!("{day}T{time}"),
        Some(time) if pattern.contains("hh") || time.contains(|digit| ('1'..='9').contains(&digit)) => {
            format!("{day} {time}")
        }
        _ => day,
    })
}

/// The stored date behind `expr`. Of the arms of a union, the one that is most easily misread.
fn stored_date<'a>(query: &Analysis<'a>, expr: ExprId) -> Option<Stored<'a>> {
    query.origins(expr).into_iter().filter(Stored::is_date).max_by_key(|it| it.odd_date_patterns().len())
}

/// A stored date, compared with constants.
pub async fn compared(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let test = query.test(expr).ok_or(Pass)?;
    let column = stored_date(query, test.subject).ok_or(Pass)?;
    let (patterns, odd) = (column.date_patterns(), column.odd_date_patterns());
    let is_unprofiled = column.profile.is_none() && !column.column.kind.is_number();
    let is_lenient = query.is_written(column) || query.dialect.types.mix;
    require(is_lenient && (is_unprofiled || !patterns.is_empty()))?;
    let pattern = patterns.first().copied().unwrap_or("YYYY-MM-DD hh:mm");

    let (mut edits, mut is_native) = (Vec::new(), patterns.len() == 1);
    for &(how, bound) in &test.bounds {
        // Without its quotes, 2024-01-31 is a subtraction.
        let unquoted = (query[bound].kind == Kind::Arithmetic('-')).then(|| query.text(bound).to_owned());
        let typed = match query.literal(bound).or(unquoted.filter(|it| Period::parse(it).is_some())) {
            Some(typed) => typed,
            None if odd.is_empty() => continue,
            // The query may work the bound out in the column's own format.
            None => value_of(query, prober, bound).await?,
        };
        let is_own_form = odd.iter().any(|pattern| fits(&typed, pattern));
        is_native &= is_own_form && (how == Comparison::Equal || pattern.starts_with("YYYY"));
        let iso = typed_as_iso(&typed, pattern).ok_or(Pass)?;
        // SQLite turns '2024' into a number beside a column of type DATE.
        let is_text = matches!(query[bound].kind, Kind::Text(_) | Kind::Cast(_))
            && (typed.len() > 4 || column.column.kind == ColumnType::Text);
        match as_iso(query, column, query.text(bound)).filter(|_| is_own_form) {
            Some(converted) => edits.push(query.replace(bound, converted)),
            None if iso == typed && is_text => {}
            None => edits.push(query.replace(bound, query.dialect.literal(&iso))),
        }
    }
    require(!is_native && (!odd.is_empty() || !edits.is_empty()))?;
    let subject = query.text(test.subject);
    match as_iso(query, column, subject) {
        Some(iso) => edits.push(query.replace(test.subject, iso)),
        None if odd.is_empty() => edits.push(query.replace(test.subject, query.dialect.as_text(subject))),
        None => {
            let is_range = test.bounds.iter().any(|(how, _)| *how != Comparison::Equal);
            require(query[expr].clause == Clause::Where && (is_range || edits.is_empty()))?;
            return Ok(misread(column, query.text(expr), false));
        }
    }
    prober.matters(&edits).await?;
    Ok(misread(column, query.text(expr), true))
}

/// `LIKE '2025-%'`, where some or all dates start otherwise.
pub async fn matched(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let (Kind::Like { negated: false, .. }, &[subject, pattern]) =
        (&query[expr].kind, &query[expr].children[..])
    else {
        return Err(Pass);
    };
    let (column, typed) = stored_date(query, subject).zip(query.literal(pattern)).ok_or(Pass)?;
    let core = typed.replace("/%/", "/");
    let start = typed_as_iso(core.trim_matches(['%', '-', '/', '.', ' ']), "").ok_or(Pass)?;
    let converted = as_iso(query, column, query.text(subject));
    require(converted.is_some() || column.odd_date_patterns().is_empty() && !typed.starts_with(&start))?;
    let iso = converted.unwrap_or(query.dialect.as_text(query.text(subject)));
    prober
        .matters(&[query.admit(expr, &format!("{iso} LIKE {}", query.dialect.literal(&format!("{start}%"))))])
        .await?;
    Ok(misread(column, query.text(expr), true))
}

/// A date function, `MIN`, `MAX` or a sort, on text that is not `YYYY-MM-DD`.
pub async fn read(query: &Analysis<'_>, prober: &Prober<'_>, reference: ExprId) -> Verdict {
    let column = stored_date(query, reference).filter(|it| !it.odd_date_patterns().is_empty()).ok_or(Pass)?;
    let sorts = column
        .date_patterns()
        .iter()
        .all(|it| it.starts_with("YYYY") && mask(it) == mask(column.date_patterns()[0]));
    let sql = query.sql_of(reference);
    let Some(user) = query[reference].parent.filter(|_| !query.is_sort_key(reference)) else {
        require(query.is_sort_key(reference) && !sorts)?;
        prober.reorders(&[query.replace(reference, as_iso(query, column, &sql).ok_or(Pass)?)]).await?;
        return Ok(misread(column, &format!("ORDER BY {sql}"), true));
    };
    // Dates that are compared or subtracted only come right together.
    let root = query.ancestors(reference).last().unwrap_or(user);
    let name = |it: ExprId| query.call(it).map(|call| &call.name);
    let is_read_alike = |&it: &ExprId| {
        query[it].parent.is_some_and(|it| it == user || name(user).is_some() && name(it) == name(user))
    };
    let mend =
        |it: ExprId| Some(query.replace(it, as_iso(query, stored_date(query, it)?, &query.sql_of(it))?));
    let mended = mend(reference)
        .map(|_| query.within(root).into_iter().filter(is_read_alike).filter_map(mend).collect_vec());
    let literals = || query[user].children.iter().filter_map(|&it| query.literal(it)).join(" ");
    let is_reader = match &query[user].kind {
        Kind::Call(call) if among("min max", &call.name) && !sorts => {
            let outside = query.replace(user, as_iso(query, column, query.text(user)).ok_or(Pass)?);
            require(prober.differ(&[outside], &[mend(reference).ok_or(Pass)?]).await?)?;
            return Ok(misread(column, query.text(user), true));
        }
        Kind::Call(call) if among("substr left", &call.name) => {
            !sorts
                && ["1 4", "1 7", "4", "7"].contains(&&*literals())
                && (call.name == "left" || call.arguments.len() == 3)
        }
        Kind::Call(call) => among(DATE_READERS, &call.name) || call.name.starts_with("extract"),
        Kind::Compare(how) => {
            !sorts
                && *how != Comparison::Equal
                && query[user].children.iter().all(|&it| query.field(it).is_some())
        }
        _ => false,
    };
    require(is_reader)?;
    match &mended {
        Some(edits) => prober.matters(edits).await?,
        None => require(!query.ancestors(user).any(|it| matches!(query[it].kind, Kind::Case { .. })))?,
    }
    Ok(misread(column, query.text(user), mended.is_some()))
}

/// `strftime('%Y', day) = 2024` in SQLite, or `= '3'` where the month comes out as `03`.
pub async fn formatted(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let test = query.test(expr).ok_or(Pass)?;
    let source = query.source(test.subject);
    let call = query.call_of(source, "strftime date_format to_char date substr").ok_or(Pass)?;
    let arguments = call.arguments.iter().filter_map(|&it| query.literal(it)).collect_vec();
    let is_iso = |it: Stored| it.is_date() && it.odd_date_patterns().is_empty();
    let layout = match (call.name.as_str(), arguments.first().map(String::as_str)) {
        ("date", _) if query.dialect.types.dynamic => "%Y-%m-%d",
        ("substr", Some("1"))
            if call.arguments.first().and_then(|&it| query.stored(it)).is_some_and(is_iso) =>
        {
            let lengths = [("4", "%Y"), ("7", "%Y-%m"), ("10", "%Y-%m-%d")];
            lengths.iter().find(|(length, _)| arguments.get(1).is_some_and(|it| it == length)).ok_or(Pass)?.1
        }
        (_, Some("%Y" | "YYYY")) => "%Y",
        (_, Some("%Y-%m" | "YYYY-MM")) => "%Y-%m",
        (_, Some("%Y-%m-%d" | "YYYY-MM-DD")) => "%Y-%m-%d",
        (_, Some("%m" | "%d" | "%H" | "MM" | "DD" | "HH24")) => "00",
        (_, Some("%w")) => "0",
        _ => return Err(Pass),
    };
    let respelt = |&(how, bound): &(Comparison, ExprId)| {
        let typed = query.literal(bound)?;
        // A day sorts before its own last second, and after the bare year or month that it is in.
        if how == Comparison::Less && typed.contains(":59")
            || how == Comparison::Greater && layout.len() > 2 && typed.len() == 4
        {
            return None;
        }
        let wanted = match layout {
            "0" | "00" => format!("{:01$}", typed.parse::<u8>().ok()?, layout.len()),
            _ => {
                let period = Period::parse(&typed)?;
                let day = if how == Comparison::LessOrEqual { period.last } else { period.first };
                day.format(layout).to_string()
            }
        };
        let is_number = query.dialect.types.dynamic && matches!(query[bound].kind, Kind::Number(_));
        (wanted != typed || is_number).then_some((bound, wanted))
    };
    let respelt = test.bounds.iter().filter_map(respelt).collect_vec();
    let (bound, wanted) = respelt.first().ok_or(Pass)?;
    prober
        .matters(
            &respelt.iter().map(|(bound, wanted)| query.replace(*bound, format!("'{wanted}'"))).collect_vec(),
        )
        .await?;
    Ok(wrong(
        DateBound,
        || say!("check-written-otherwise", label = query.label(source), value = quoted(wanted)),
        format!(
            "{} gives text such as '{wanted}', which is not how {} is written.",
            query.text(source),
            query.text(*bound)
        ),
    ))
}

/// A count of seconds or milliseconds since 1970, taken for something else.
pub async fn epoch(query: &Analysis<'_>, prober: &Prober<'_>, reference: ExprId) -> Verdict {
    let (column, user) = query.stored(reference).zip(query[reference].parent).ok_or(Pass)?;
    let scale = column.epoch_scale().ok_or(Pass)?;
    let says =
        |word: &str| query[user].children.iter().any(|&it| query.literal(it).is_some_and(|it| it == word));
    let mut is_misread = match &query[user].kind {
        Kind::Call(call) if among(DATE_READERS, &call.name) => {
            scale > 1 || !says("unixepoch") && !says("auto")
        }
        Kind::Call(call) if among("to_timestamp from_unixtime", &call.name) => scale > 1,
        _ => false,
    };
    // The size of a number only suggests its unit.
    let mut is_proved = is_misread;
    for (_, bound) in query.test(user).into_iter().flat_map(|test| test.bounds).take(2) {
        let value = value_of(query, prober, bound).await?;
        is_proved |= value.parse::<f64>().is_err();
        is_misread |= match value.parse::<f64>() {
            Ok(number) => number > 1000.0 && !(1e7..1e11).contains(&(number / scale as f64)),
            Err(_) => Period::parse(&value).is_some(),
        };
    }
    require(is_misread)?;
    let unit = match scale {
        1 => "seconds",
        1_000 => "milliseconds",
        1_000_000 => "microseconds",
        _ => "nanoseconds",
    };
    Ok(graded(
        is_proved,
        DateBound,
        || {
            say!(
                "check-date-misread",
                label = column.label(),
                form = say!("check-epoch", unit = say!(&format!("unit-{unit}")))
            )
        },
        format!(
            "{} holds {unit} since 1970, which {} gets wrong. It can be converted to a date first.",
            column.sql_name(),
            query.text(user)
        ),
    ))
}

/// `sql`, a value of `column`, as `YYYY-MM-DD…`. `None` if a form has no fixed places.
fn as_iso(query: &Analysis, column: Stored, sql: &str) -> Option<String> {
    let text = query.dialect.as_text(sql);
    let branch = |pattern: &str| {
        let mask = mask(pattern)?;
        let part = |part: &str| Some(format!("substr({text}, {}, {})", pattern.find(part)? + 1, part.len()));
        let time = format!("substr({text}, {})", mask.len() + 1);
        let parts = [part("YYYY")?, "'-'".into(), part("MM")?, "'-'".into(), part("DD")?, time];
        let joined = (query.dialect.concat)(&parts);
        let more = if mask.contains(|mark| mark != '_') { "%" } else { "" };
        Some(format!("WHEN {text} LIKE '{mask}{more}' THEN {joined}"))
    };
    let branches: Option<Vec<_>> = column.odd_date_patterns().into_iter().map(branch).collect();
    Some(format!("CASE {} ELSE {text} END", branches.filter(|all| !all.is_empty())?.join(" ")))
}

/// A `LIKE` pattern for the day part of a date pattern whose parts have fixed places.
fn mask(pattern: &str) -> Option<String> {
    let end = ["YYYY", "MM", "DD"].iter().map(|part| Some(pattern.find(part)? + part.len()));
    let end = end.collect::<Option<Vec<_>>>()?.into_iter().max()?;
    Some(pattern[..end].chars().map(|mark| if mark.is_alphabetic() { '_' } else { mark }).collect())
}
