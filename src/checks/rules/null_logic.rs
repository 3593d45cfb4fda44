//! Comparisons, sums and counts that NULL quietly defeats.

use itertools::Itertools;

use super::{Verdict, qualifies, suspected, wrong};
use crate::checks::aggregate_inputs::claims_to_count;
use crate::checks::analysis::Analysis;
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::domain::ColumnType;
use crate::domain::FindingKind::NullLogic;
use crate::say;

use crate::sql::resolve::{Call, Clause, Comparison, ExprId, Kind};

fn is_under_not(query: &Analysis, expr: ExprId) -> bool {
    query.ancestors(expr).filter(|&it| query[it].kind == Kind::Not).count() % 2 == 1
}

/// `= NULL`, `<> NULL`, a NULL in a list, and `CASE x WHEN NULL`.
pub async fn compared_with_null(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let children = &query[expr].children;
    let (&subject, rest) = children.split_first().ok_or(Pass)?;
    let is_null = |it: &ExprId| query[*it].kind == Kind::Null;
    let subject = if is_null(&subject) { *rest.first().ok_or(Pass)? } else { subject };
    let sql = query.text(subject);
    let edits = match query[expr].kind {
        Kind::Compare(how @ (Comparison::Equal | Comparison::NotEqual)) if children.iter().any(is_null) => {
            let not = if how == Comparison::Equal { "" } else { "NOT " };
            vec![query.replace(expr, format!("({sql} IS {not}NULL)"))]
        }
        Kind::InList { negated } if rest.iter().any(is_null) => {
            let others = rest.iter().filter(|it| !is_null(it)).map(|&it| query.text(it)).join(", ");
            let listed = if others.is_empty() { others } else { format!(" OR {sql} IN ({others})") };
            vec![
                query
                    .replace(expr, format!("({}({sql} IS NULL{listed}))", if negated { "NOT " } else { "" })),
            ]
        }
        Kind::Case { operand: true } => {
            let branch = rest.chunks_exact(2).find(|branch| is_null(&branch[0])).ok_or(Pass)?;
            let (then, whole) = (query.text(branch[1]), query.text(expr));
            vec![query.replace(expr, format!("CASE WHEN {sql} IS NULL THEN {then} ELSE {whole} END"))]
        }
        _ => return Err(Pass),
    };
    prober.matters(&edits).await?;
    Ok(wrong(
        NullLogic,
        || say!("check-equals-null", label = query.label(subject)),
        format!(
            "In {}, nothing equals or differs from NULL. IS NULL and IS NOT NULL test for it.",
            query.text(expr)
        ),
    ))
}

pub async fn not_in_nulls(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let Kind::InQuery { negated, query: list } = query[expr].kind else { return Err(Pass) };
    require(negated != is_under_not(query, expr) && query[list].outputs.len() == 1)?;
    let arms = if query[list].arms.is_empty() { &[list][..] } else { &query[list].arms };
    let (mut edits, mut culprit) = (Vec::new(), None);
    for &arm in arms {
        let listed = query[arm].outputs.first().ok_or(Pass)?.expr;
        if !query.may_be_null(listed) || !query.is_rowwise(listed) || !query.is_local(listed) {
            continue;
        }
        let sql = query.sql_of(listed);
        let rows = query.rows_of(arm, &[], &[format!("({sql}) IS NULL")]);
        let count = prober.first_row(query.beside(arm, &[], format!("SELECT COUNT(*) {rows}"))).await?;
        if let Some(nulls) = count.and_then(|row| row[0].as_f64()).filter(|&nulls| nulls > 0.0) {
            edits.push(query.narrow(arm, &format!("({sql}) IS NOT NULL")));
            culprit = Some((listed, nulls as u64));
        }
    }
    let (culprit, nulls) = culprit.ok_or(Pass)?;
    prober.unless_harmless(&edits).await?;
    Ok(wrong(
        NullLogic,
        || say!("check-not-in-nulls", label = query.label(culprit), count = nulls),
        format!(
            "NOT IN is never true when its list holds a NULL, as {} does. NOT EXISTS is not misled by it.",
            query.text(culprit)
        ),
    ))
}

/// `state <> 'CA'` also drops the rows that have no state.
pub async fn negative_filter(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let first = *query[expr].children.first().ok_or(Pass)?;
    let (subject, negated, values) = match (query.test(expr), &query[expr].kind) {
        (Some(test), _) if test.bounds.iter().all(|&(_, it)| query[it].kind != Kind::Null) => (
            test.subject,
            test.negated,
            test.bounds.iter().filter_map(|&(_, it)| query.literal(it)).collect(),
        ),
        (None, &Kind::Like { negated, .. } | &Kind::InQuery { negated, .. }) => (first, negated, Vec::new()),
        (None, &Kind::Compare(how)) if how != Comparison::NotEqual => (first, false, Vec::new()),
        _ => return Err(Pass),
    };
    let inverted = is_under_not(query, expr);
    require(negated != inverted)?;
    let is_counted = query.ancestors(expr).any(|it| query.is_aggregate(it));
    require(matches!(query[expr].clause, Clause::Where | Clause::On) || is_counted)?;
    let (column, _) = query.on_table(subject).ok_or(Pass)?;
    require(column.may_be_null() && !query.columns(subject).iter().any(|&it| query.is_optional(it)))?;
    let whole = query.profiles.table(&column.table.sql_name).is_some_and(|profile| !profile.sampled);
    require(!whole || column.profile.is_none_or(|profile| profile.nulls > 0))?;
    // Whoever excludes blanks and zeros means to exclude what is missing too.
    let is_nothing = |value: &String| {
        value.trim().is_empty() || value == "0" && column.profile.is_none_or(|profile| profile.distinct > 2)
    };
    require(!values.iter().any(is_nothing))?;
    let is_handled =
        |it: ExprId| query[it].parent.is_some_and(|it| matches!(query[it].kind, Kind::IsNull { .. }));
    let mentions = query.mentions(column.table, &column.column.name);
    require(!mentions.into_iter().any(|it| is_handled(it) && query[it].block == query[expr].block))?;

    let is_null = format!("{} IS NULL", query.text(subject));
    let denial = query.ancestors(expr).filter(|&it| inverted && query[it].kind == Kind::Not).last();
    prober.matters(&[query.admit(denial.unwrap_or(expr), &is_null)]).await?;
    Ok(suspected(
        NullLogic,
        || say!("check-nulls-left-out", rows = column.rows(), name = column.name()),
        format!(
            "{} is not true for NULL. OR {is_null} keeps those rows, and AND {} IS NOT NULL says that they should go.",
            query.text(expr),
            query.text(subject)
        ),
    ))
}

/// `SUM(price - discount)` skips the whole row where the discount is NULL.
pub async fn summed_with_null(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    require(query.ancestors(expr).any(|it| query.call_of(it, "sum total").is_some()))?;
    let is_gap = |&it: &ExprId| {
        let stored = query.stored(it);
        let is_amount = stored.is_none_or(|it| it.column.kind.is_number() && !it.is_date());
        let has_nulls = stored.is_some_and(|it| it.may_be_null() && it.profile.is_none_or(|it| it.nulls > 0));
        query.field(it).is_some() && is_amount && (has_nulls || query.is_optional(it))
    };
    let gaps = query[expr].children.iter().copied().filter(is_gap).collect_vec();
    let gap = *gaps.last().ok_or(Pass)?;
    prober
        .matters(
            &gaps
                .iter()
                .map(|&it| query.replace(it, format!("COALESCE({}, 0)", query.text(it))))
                .collect_vec(),
        )
        .await?;
    Ok(suspected(
        NullLogic,
        || say!("check-nulls-drop-out", label = query.label(gap)),
        format!("{} is NULL when either side is. COALESCE(…, 0) keeps those rows.", query.text(expr)),
    ))
}

/// `COUNT(x)` counts whatever is not NULL, which may be too few rows or too many.
pub async fn miscounted(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId, call: &Call) -> Verdict {
    let argument = *call.arguments.first().filter(|_| !call.distinct).ok_or(Pass)?;
    let (sql, children) = (query.text(argument), &query[argument].children);
    let is_zero = |it: &ExprId| query[*it].kind == Kind::Number("0".into());
    let when_true = match query[argument].kind {
        Kind::Case { operand }
            if children.len().is_multiple_of(2) == operand && children.last().is_some_and(is_zero) =>
        {
            format!("NULLIF({sql}, 0)")
        }
        Kind::Compare(_)
        | Kind::Like { .. }
        | Kind::InList { .. }
        | Kind::Between { .. }
        | Kind::IsNull { .. } => {
            format!("CASE WHEN {sql} THEN 1 END")
        }
        _ => {
            let column = query.stored(argument).filter(|it| it.may_be_null() && !query.is_optional(argument));
            let column = column.filter(|it| claims_to_count(query, expr, it.table)).ok_or(Pass)?;
            prober.matters(&[query.replace(argument, "1")]).await?;
            let message = || say!("check-nulls-not-counted", rows = column.rows(), name = column.name());
            return Ok(suspected(
                NullLogic,
                message,
                format!("{} skips NULLs, and COUNT(*) does not.", query.text(expr)),
            ));
        }
    };
    prober.matters(&[query.replace(argument, &when_true)]).await?;
    Ok(wrong(
        NullLogic,
        || say!("check-counts-failures"),
        format!("{} counts 0 and false too. COUNT({when_true}) does not.", query.text(expr)),
    ))
}

/// Whether the reference is to a column of text that is known to have gaps.
fn is_patchy_text(query: &Analysis, expr: ExprId) -> bool {
    query.stored(expr).is_some_and(|it| {
        it.column.kind == ColumnType::Text && it.may_be_null() && it.profile.is_none_or(|it| it.nulls > 0)
    })
}

/// `city || ', ' || state` is NULL wherever the state is.
pub async fn joined_with_null(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId) -> Verdict {
    let is_guard = |it: ExprId| {
        matches!(query[it].kind, Kind::Case { .. }) || query.call_of(it, "coalesce ifnull").is_some()
    };
    require(matches!(query[expr].clause, Clause::Select) && !query.ancestors(expr).any(is_guard))?;
    let gap = query[expr].children.iter().copied().find(|&it| is_patchy_text(query, it)).ok_or(Pass)?;
    let root = query.ancestors(expr).take_while(|&it| query.is_rowwise(it)).last().unwrap_or(expr);
    require(query.is_local(root) && query.is_rowwise(root) && query.columns(root).len() > 1)?;
    let (sql, block) = (query.text(gap), query[expr].block);
    require(
        prober
            .has_rows(query, block, &[], &[format!("{sql} IS NULL AND ({}) IS NULL", query.text(root))])
            .await?,
    )?;
    Ok(qualifies(
        NullLogic,
        || say!("check-empty-label", label = query.label(gap)),
        format!("{} is NULL when any part is. COALESCE({sql}, '') keeps the rest.", query.text(root)),
    ))
}
