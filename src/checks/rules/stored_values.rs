//! Values that do not mean what they seem to: placeholders, numbers as text, and spellings.

use chrono::NaiveDate;
use itertools::Itertools;

use super::{Verdict, confirmed, suspected, wrong};
use crate::checks::aggregate_inputs::{AVERAGES, measured, operand};
use crate::checks::analysis::{Analysis, Stored};
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{all_quoted, among, quoted};
use crate::domain::FindingKind::DirtyData;
use crate::domain::{ColumnType, Fact, Value};
use crate::sql::resolve::{Clause, Comparison, ExprId, Kind};
use crate::{locale, say};

const MAX_GROUPS: usize = 200;
/// In a shorter code, such as `Mb` and `MB`, the capitals can be the meaning.
const MIN_WORD_LENGTH: usize = 4;

/// The values that stand for none in `column`, and whether that is confirmed.
fn stand_ins<'a>(query: &Analysis<'a>, column: Stored<'a>) -> (Vec<&'a Value>, bool) {
    let stated = query.facts_of(column).flat_map(|fact| match fact {
        Fact::StandIns { values, .. } => &values[..],
        _ => &[],
    });
    match stated.collect_vec() {
        // A price of 999 and a score of -1 are too often real.
        none if none.is_empty() => {
            (column.placeholders().into_iter().filter(|it| !it.is_number()).collect(), false)
        }
        stated => (stated, true),
    }
}

pub async fn placeholder(query: &Analysis<'_>, prober: &Prober<'_>, reference: ExprId) -> Verdict {
    let origins = query.origins(reference).into_iter().map(|it| (it, stand_ins(query, it)));
    let (column, (mut values, is_confirmed)) =
        { origins }.find(|(_, (values, _))| !values.is_empty()).ok_or(Pass)?;
    let block = &query[query[reference].block];
    let takes = |names: &str| {
        query.ancestors(reference).any(|it| {
            query.call_of(it, names).is_some()
                && operand(query, it).is_some_and(|taken| measured(query, taken).contains(&reference))
        })
    };
    let is_ranged = |it: &ExprId| {
        query.test(*it).is_some_and(|test| test.bounds.iter().any(|(how, _)| *how != Comparison::Equal))
    };
    let is_grouped = block.group.iter().any(|&key| query.same(key, reference));
    let is_figure = !is_grouped && (takes("sum total min max") || takes(AVERAGES));
    let is_tested = query[reference].parent.is_some_and(|it| matches!(query[it].kind, Kind::IsNull { .. }));
    let is_ranked = block.limit.is_some() && block.order.first().is_some_and(|it| it.expr == reference);
    // A date far in the future or the past is meant to compare as "always" or "never".
    let is_date = column.is_date() || values.iter().any(|it| it.as_text().parse::<NaiveDate>().is_ok());
    let range = query.ancestors(reference).find(is_ranged).filter(|_| !is_date);
    require(is_figure || is_tested || is_ranked || range.is_some() || !is_grouped && takes("count"))?;
    if !(is_figure && is_confirmed) {
        // A query that names the value has chosen what to do with it.
        let users =
            query.mentions(column.table, &column.column.name).into_iter().filter_map(|it| query[it].parent);
        let beside = users.filter(|it| !is_ranged(it)).flat_map(|it| &query[it].children);
        let named = beside.filter_map(|&it| query.literal(it)).collect_vec();
        values.retain(|it| !named.contains(&it.as_text().into_owned()));
        require(!values.is_empty())?;
    }
    if let Some(range) = range.filter(|_| !is_figure) {
        // A bound with every real value on one side, such as `< 0`, is there to find the stand-ins.
        let (_, test) = query.on_table(range).ok_or(Pass)?;
        let (table, real) = (&column.table.sql_name, query.nulled(&column.column.sql_name, &values));
        let sides = format!(
            "SELECT DISTINCT CASE WHEN {test} THEN 1 ELSE 0 END FROM {table} WHERE {real} IS NOT NULL"
        );
        require(prober.probe(format!("{sides} LIMIT 2"), 2).await?.rows.len() == 2)?;
    }
    let sql = query.sql_of(reference);
    let nulled = query.nulled(&sql, &values);
    if is_ranked {
        require(!block.distinct && block.arms.is_empty() && !block.aggregated)?;
        let is_stand_in = format!("CASE WHEN {sql} IS NOT NULL AND {nulled} IS NULL THEN 1 ELSE 0 END");
        let keys = |first: &str| [query.replace(reference, format!("{first}, {sql}"))];
        let sorted = keys(&format!("CASE WHEN {sql} IS NULL THEN 0 ELSE 0 END"));
        require(prober.differ(&sorted, &keys(&is_stand_in)).await?)?;
    } else {
        // PostgreSQL needs an expression to be the same wherever a grouped query repeats it.
        let key = query.ancestors(reference).find(|&it| block.group.iter().any(|&key| query.same(key, it)));
        let similar_tables = key
            .into_iter()
            .flat_map(|key| query.exprs_in(query[key].block).filter(move |&it| query.same(it, key)));
        let alike = similar_tables.flat_map(|it| query.within(it)).filter(|&it| query.same(it, reference));
        let edits = alike.chain([reference]).unique().map(|it| query.replace(it, &nulled)).collect_vec();
        prober.matters(&edits).await?;
    }
    let shown = |value: &&Value| match value {
        Value::Text(text) if text.trim().is_empty() => say!("check-blank"),
        Value::Text(text) => quoted(text),
        number => number.as_text().into_owned(),
    };
    let message =
        |id| say!(id, label = column.label(), values = locale::any_of(values.iter().map(shown).unique()));
    let remedy = format!("Treat those values as missing: {nulled}.");
    Ok(if is_confirmed {
        confirmed(DirtyData, || message("check-stand-in"), remedy)
    } else {
        suspected(DirtyData, || message("check-may-stand-in"), remedy)
    })
}

/// A file's column is text only if some of it could not be read as numbers, and it has no profile to say what.
pub async fn text_of_a_file(query: &Analysis<'_>, prober: &Prober<'_>, reference: ExprId) -> Verdict {
    let is_text = |it: &Stored| it.table.is_attached && it.column.kind == ColumnType::Text;
    let (column, block) = (query.stored(reference).filter(is_text).ok_or(Pass)?, query[reference].block);
    let user = query[reference].parent.ok_or(Pass)?;
    let is_read = match &query[user].kind {
        Kind::Cast(to) => ["int", "dec", "num", "real", "float", "double"].iter().any(|it| to.contains(it)),
        kind => matches!(kind, Kind::Arithmetic(_)) || query.call_of(user, "sum total avg").is_some(),
    };
    // A CASE may be there to pass over such values.
    let is_chosen = query.ancestors(reference).any(|it| matches!(query[it].kind, Kind::Case { .. }));
    require(is_read && !is_chosen && query[reference].clause == Clause::Select)?;
    let sql = query.sql_of(reference);
    let has_mark =
        "$€£¥,% ".chars().map(|mark| format!("replace({sql}, '{mark}', '') <> {sql}")).join(" OR ");
    let has_digit = (0..10).map(|digit| format!("{sql} LIKE '%{digit}%'")).join(" OR ");
    require(prober.has_rows(query, block, &[], &[format!("({has_mark}) AND ({has_digit})")]).await?)?;
    Ok(wrong(
        DirtyData,
        || say!("check-text-not-number", label = column.label()),
        "Take out its signs and separators first, pass over what is no number, and add no two currencies.",
    ))
}

/// Text such as `$1,200`, which a cast or a sum reads as 0 and a comparison reads letter by letter.
pub async fn number_as_text(query: &Analysis<'_>, prober: &Prober<'_>, reference: ExprId) -> Verdict {
    let column = query.stored(reference).filter(Stored::holds_numbers_as_text).ok_or(Pass)?;
    let is_tidying =
        |&it: &ExprId| query.call_of(it, "replace trim ltrim rtrim nullif coalesce substr").is_some();
    let text = query.ancestors(reference).take_while(is_tidying).last().unwrap_or(reference);
    let (user, sql) = (query[text].parent.ok_or(Pass)?, query.text(text));
    let is_read = match &query[user].kind {
        Kind::Cast(to) => !to.contains("char") && to != "text",
        Kind::Call(call) => among("sum total avg round abs", &call.name),
        Kind::Case { .. } => {
            query.ancestors(user).any(|it| query.call_of(it, "sum total avg").is_some())
                && measured(query, user).contains(&reference)
        }
        kind => matches!(kind, Kind::Arithmetic(_) | Kind::Negate),
    };
    let edits = match query.test(user) {
        Some(test)
            if test.bounds.iter().any(|(how, _)| *how != Comparison::Equal) && !query.is_key(column) =>
        {
            let number = |&(_, bound): &(_, ExprId)| {
                Some(query.replace(bound, query.literal(bound).filter(|it| it.parse::<f64>().is_ok())?))
            };
            let bounds: Vec<_> = test.bounds.iter().map(number).collect::<Option<_>>().ok_or(Pass)?;
            [bounds, vec![query.replace(text, query.as_number(column, sql))]].concat()
        }
        _ if is_read && !column.decorations().is_empty() && !query.dialect.casts.read_money => {
            vec![query.replace(text, query.undecorated(column, sql))]
        }
        _ => return Err(Pass),
    };
    prober.matters(&edits).await?;
    let forms = column.profile.iter().flat_map(|profile| &profile.forms);
    let example =
        forms.max_by_key(|form| form.example.chars().filter(|it| !it.is_ascii_digit() && *it != '.').count());
    let message = || match example {
        Some(form) => say!("check-text-such-as", label = column.label(), example = quoted(&form.example)),
        None => say!("check-text-not-number", label = column.label()),
    };
    Ok(wrong(
        DirtyData,
        message,
        format!(
            "In {}, clean the text and cast it first, as in {}.",
            query.text(user),
            query.as_number(column, query.text(reference))
        ),
    ))
}

/// Grouping by, or counting the different values of, a word that is stored with several capitalisations.
pub async fn split_spellings(query: &Analysis<'_>, prober: &Prober<'_>, key: ExprId) -> Verdict {
    let column = query.stored(key).filter(|_| query.is_local(key)).ok_or(Pass)?;
    let profile = column.profile.filter(|it| it.all_values && it.present > 2 * it.distinct).ok_or(Pass)?;
    require(column.column.kind == ColumnType::Text && !query.is_key(column))?;
    let alike = |values: Vec<String>| {
        let words = values.iter().filter(|it| it.trim().chars().count() >= MIN_WORD_LENGTH);
        let mut pairs = words.sorted().array_combinations();
        let pair = pairs.find(|[one, other]| one.trim().to_lowercase() == other.trim().to_lowercase());
        pair.map(|pair| pair.map(String::clone)).ok_or(Pass)
    };
    alike(profile.values.iter().map(|it| it.value.as_text().into_owned()).collect())?;
    let block = query[key].block;
    // An inner grouping may be on its way to a mapping of the spellings.
    require(block == query.top())?;
    let sql = format!("SELECT DISTINCT {} {}", query.sql_of(key), query.rows_of(block, &[], &[]));
    let found = prober.probe(query.beside(block, &[], sql), MAX_GROUPS).await?;
    let spellings = alike(found.values(0).map(|it| it.as_text().into_owned()).collect())?;
    Ok(suspected(
        DirtyData,
        || say!("check-spellings-apart", label = column.label(), values = all_quoted(&spellings)),
        "If they mean the same, group by one spelling.",
    ))
}
