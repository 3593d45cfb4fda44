//! Limits with no order, ties at the cut, and NULLs at the top.

use std::ops::Range;

use itertools::Itertools;

use super::{Verdict, graded, qualifies};
use crate::checks::analysis::Analysis;
use crate::checks::prober::NoFinding::{self, Pass};
use crate::checks::prober::{Prober, require};
use crate::checks::same_pass::{MAX_RANKING_LENGTH, Ranked, TIES_COUNTED};
use crate::checks::wording;
use crate::domain::FindingKind::Ranking;
use crate::domain::{Finding, Value, heading};
use crate::say;
use crate::sql::Edit;
use crate::sql::resolve::{BlockId, Call, Comparison, ExprId, Kind, Sort};

const SUPERLATIVES: &str = "top bottom most least best worst highest lowest largest smallest biggest longest \
    shortest latest earliest newest oldest first last cheapest fewest recent";
const SAMPLES: &str = "sample samples example examples any some few random preview";

/// The first `rows` of `block`, and how many were asked for, which is fewer if the query fetched them.
async fn leading(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    block: BlockId,
    rows: usize,
) -> Result<(Vec<Ranked>, usize), NoFinding> {
    let (own, fetched) = (&query[block], prober.fetched);
    require(!own.correlated && !own.open && prober.known_rows(query, block) != Some(false))?;
    if let Some(leading) = fetched.leading(query, block) {
        return Ok(leading);
    }
    let (mut extra, mut places) = (Vec::new(), Vec::new());
    for key in &own.order {
        places.push(own.outputs.iter().position(|it| query.same(it.expr, key.expr)).unwrap_or_else(|| {
            extra.push(format!(", {} AS tally_key{}", query.sql_of(key.expr), extra.len()));
            own.outputs.len() + extra.len() - 1
        }));
    }
    require(extra.is_empty() || own.arms.is_empty() && !own.distinct)?;
    let end = own.end_before_limit();
    let edits = (!extra.is_empty()).then(|| Edit::after(&own.select_list, extra.concat()));
    let sql = format!("{} LIMIT {rows}", query.splice(&(own.body.start..end), edits.as_slice()));
    let table = prober.probe(query.beside(block, &[], sql), rows).await?;
    let split = |row: &Vec<Value>| {
        let keys = places.iter().map(|&place| row.get(place).cloned()).collect::<Option<_>>()?;
        Some((row.get(..own.outputs.len())?.to_vec(), keys))
    };
    Ok((table.rows.iter().filter_map(split).collect(), rows))
}

pub async fn unordered(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let own = &query[block];
    let rows = own.limit.as_ref().and_then(|limit| limit.rows).filter(|&rows| rows > 0).ok_or(Pass)?;
    // In single quotes, a sort key is a text that is the same for every row.
    require(own.order.iter().all(|key| matches!(query[key.expr].kind, Kind::Text(_))))?;
    require(!query.fixes_row(block, &query.fixed(block, &[], &[])) || !own.arms.is_empty())?;
    require(!own.is_one_total())?;
    require(!query.exprs().any(|it| query[it].kind == Kind::Exists(block)) && !query.asks(SAMPLES))?;
    let inherits_order = |inner: BlockId| {
        !query[inner].order.is_empty()
            && (query.dialect.subqueries.keep_order || query[inner].limit.is_some())
    };
    require(
        own.aggregated
            || !matches!(own.relations[..], [only] if query[only].query().is_some_and(inherits_order)),
    )?;
    let is_ranking = own.aggregated || query.asks(SUPERLATIVES);
    let is_glance =
        own.outputs.iter().all(|output| query[output.expr].implied.is_some()) && own.arms.is_empty();
    let is_sample = match block == query.top() {
        true => query.question.is_some() || is_glance || rows > MAX_RANKING_LENGTH,
        false => rows > 1,
    };
    require(is_ranking || !is_sample)?;
    let is_whole = own.limit.as_ref().is_some_and(|it| it.offset == 0)
        && prober.fetched.table.total_rows.is_some_and(|it| it < rows);
    require(block != query.top() || !is_whole)?;
    let rows = rows.min(1_000) as usize;
    let (found, _) = leading(query, prober, block, rows + TIES_COUNTED).await?;
    require(found.len() > rows && !found.iter().all_equal())?;
    Ok(graded(
        own.aggregated && rows as u64 <= MAX_RANKING_LENGTH || block != query.top() && rows == 1,
        Ranking,
        || say!("check-unsorted"),
        "LIMIT without ORDER BY keeps arbitrary rows. An ORDER BY on the measure keeps the top ones.",
    ))
}

fn is_measure(query: &Analysis, expr: ExprId) -> bool {
    query.stored(expr).is_none_or(|it| it.column.kind.is_number() && !query.is_key(it) && !it.is_date())
}

/// Numbers that differ only by the noise of binary sums are tied.
fn are_tied(one: &[Value], other: &[Value]) -> bool {
    one.iter()
        .zip(other)
        .all(|(one, other)| one == other || one.is_number() && one.as_decimal() == other.as_decimal())
}

/// Whether a check will ask for the first rows of `block`.
pub fn may_rank_badly(query: &Analysis, block: BlockId) -> bool {
    possible_tie(query, block).is_ok() || nullable_key(query, block).is_ok()
}

/// The rows that `block` keeps, and how many of its sort keys decide a tie, unless its keys rule one out.
fn possible_tie(query: &Analysis, block: BlockId) -> Result<(Range<usize>, usize), NoFinding> {
    let own = &query[block];
    let limit = own
        .limit
        .as_ref()
        .filter(|limit| !limit.with_ties && limit.offset <= MAX_RANKING_LENGTH)
        .ok_or(Pass)?;
    let rows = limit.rows.filter(|rows| (1..=MAX_RANKING_LENGTH).contains(rows)).ok_or(Pass)?;
    let first = own.order.first().filter(|key| !query.is_constant(key.expr)).ok_or(Pass)?.expr;
    require(query.stored(first).is_none_or(|it| it.is_date() || is_measure(query, first)))?;
    // Whoever wrote a tie-breaker chose the winner. An asker never saw that choice.
    let deciding = match query.question {
        Some(_) if is_measure(query, first) => {
            own.order.iter().take_while(|key| is_measure(query, key.expr)).count()
        }
        _ => own.order.len(),
    };
    let fixed = query.fixed(block, &own.order[..deciding].iter().map(|key| key.expr).collect_vec(), &[]);
    let is_unique = match own.aggregated {
        true => own.group.iter().all(|&key| query.is_fixed(key, &fixed)),
        false => own.arms.is_empty() && query.fixes_row(block, &fixed),
    };
    require(!is_unique)?;
    Ok((limit.offset as usize..(limit.offset + rows) as usize, deciding))
}

pub async fn tie_at_limit(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let (Range { start, end }, deciding) = possible_tie(query, block)?;
    let (found, asked) = leading(query, prober, block, end + TIES_COUNTED).await?;
    let at_cut = |cut: usize| {
        let (last, next) = (found.get(cut.checked_sub(1)?)?, found.get(cut)?);
        let tied = found.iter().positions(|row| are_tied(&row.1[..deciding], &last.1)).collect_vec();
        let is_cut = are_tied(&next.1[..deciding], &last.1) && !last.1[0].is_null();
        (is_cut && !tied.iter().map(|&place| &found[place].0).all_equal()).then_some(tied)
    };
    let tied = at_cut(end).or_else(|| at_cut(start)).ok_or(Pass)?;
    let kept = tied.iter().filter(|place| (start..end).contains(place)).count();
    let id = if tied.last() == Some(&(asked - 1)) { "check-tied-at-least" } else { "check-tied" };
    Ok(qualifies(
        Ranking,
        || say!(id, tied = tied.len(), key = key_label(query, query[block].order[0].expr), kept = kept),
        "LIMIT cuts through a tie. RANK() keeps every tied row.",
    ))
}

fn key_label(query: &Analysis, key: ExprId) -> String {
    let key = query.unaliased(key);
    let output = query[query[key].block].outputs.iter().find(|it| it.aliased && query.same(it.expr, key));
    match output {
        Some(output) if output.name.len() > 3 => {
            say!("check-key-named", name = wording::spelt(&heading::stem(&output.name)))
        }
        _ if query.call_of(query.source(key), "count").is_some() => say!("check-key-count"),
        // A short alias, such as `tot`, says nothing to an asker.
        _ if query.stored(key).is_none()
            && query.alias_of(query.source(key)).is_some_and(|it| it.len() <= 3) =>
        {
            say!("check-key-unnamed")
        }
        _ => say!("check-key", label = query.label(key)),
    }
}

fn puts_nulls_first(query: &Analysis, key: &Sort) -> bool {
    let by_default = (query.dialect.puts_nulls_first)(key.descending);
    // A total of nothing is rightly the lowest.
    let is_total = query.call_of(query.source(key.expr), "sum").is_some() && !key.descending;
    by_default
        && key.nulls_first.is_none()
        && query.may_be_null(key.expr)
        && !is_total
        && !query.is_constant(key.expr)
}

fn nulls_on_top(query: &Analysis, key: ExprId, is_cut: bool) -> Finding {
    // A missing date can stand for "never" or "still open", which may rightly come first.
    graded(
        is_cut
            && !query
                .parts(query.source(key))
                .iter()
                .any(|&it| query.stored(it).is_some_and(|it| it.is_date())),
        Ranking,
        || say!("check-nulls-first", key = key_label(query, key)),
        format!(
            "{} is NULL in some rows, which sort first. They can be filtered out, or sorted last.",
            query.sql_of(key)
        ),
    )
}

/// The first sort key of `block` if NULLs could lead by it, and where a short ranking is cut.
fn nullable_key<'a>(query: &'a Analysis, block: BlockId) -> Result<(&'a Sort, Option<u64>), NoFinding> {
    let own = &query[block];
    let key = own.order.first().filter(|key| puts_nulls_first(query, key)).ok_or(Pass)?;
    let limit = own.limit.as_ref().and_then(|limit| Some(limit.rows? + limit.offset));
    let limit = limit.filter(|&rows| rows <= MAX_RANKING_LENGTH);
    require(limit.is_some() || block == query.top() && key.descending && is_measure(query, key.expr))?;
    Ok((key, limit))
}

pub async fn nulls_first(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    let (key, limit) = nullable_key(query, block)?;
    if query[block].correlated {
        prober.matters(&[nulls_last(query, key)]).await?;
    } else {
        // As many rows as the check for ties reads, so that one probe serves both.
        let (found, _) =
            leading(query, prober, block, limit.map_or(2, |rows| rows as usize + TIES_COUNTED)).await?;
        require(found.len() > 1 && found[0].1[0].is_null())?;
    }
    Ok(nulls_on_top(query, key.expr, limit.is_some()))
}

fn nulls_last(query: &Analysis, key: &Sort) -> Edit {
    query.replace(key.expr, format!("({0}) IS NULL, {0}", query.sql_of(key.expr)))
}

/// Whether the result holds the rows that `window` ranks first, and shows that none lacks its `key`.
fn leads_with_values(query: &Analysis, prober: &Prober, window: ExprId, key: ExprId) -> bool {
    let (top, table, block) = (&query[query.top()], &prober.fetched.table, query[window].block);
    let keeps_first = |condition: ExprId| {
        query.test(condition).is_some_and(|test| {
            let from_one = |&(how, bound): &(_, ExprId)| {
                matches!(how, Comparison::Less | Comparison::LessOrEqual)
                    || query.literal(bound).as_deref() == Some("1")
            };
            let is_cut = query.source(test.subject) == window && !test.negated;
            is_cut && test.bounds.iter().all(|it| it.0 != Comparison::Greater && from_one(it))
        })
    };
    let passes_all = block != query.top()
        && matches!(top.relations[..], [only] if query[only].query() == Some(block))
        && !top.aggregated
        && top.distinct_on.is_empty()
        && [top, &query[block]].iter().all(|it| it.limit.is_none())
        && query.conditions(query.top()).into_iter().all(keeps_first);
    let is_key = |it: ExprId| query[it].block == block && query.same(it, key);
    let shown = top
        .outputs
        .iter()
        .position(|it| query.field(it.expr).and_then(|it| query.behind(it)).is_some_and(is_key));
    passes_all
        && !table.truncated
        && !table.rows.is_empty()
        && shown.is_some_and(|place| place < table.columns.len() && table.values(place).all(Value::is_number))
}

/// The same faults, in `RANK() OVER (ORDER BY …)` and its kin.
pub async fn in_window(query: &Analysis<'_>, prober: &Prober<'_>, expr: ExprId, call: &Call) -> Verdict {
    let order = &call.window.as_ref().ok_or(Pass)?.order;
    let key = order.first().ok_or(Pass)?;
    let has_nulls = query.stored(key.expr).and_then(|it| it.profile).is_none_or(|it| it.nulls > 0);
    let is_nullable = puts_nulls_first(query, key) && (has_nulls || query.is_optional(key.expr));
    if is_nullable && query.is_local(key.expr) && !leads_with_values(query, prober, expr, key.expr) {
        // Tied rows may get other numbers from run to run, but never other ranks.
        let name = query.text(expr).to_lowercase().find("row_number").filter(|_| call.name == "row_number");
        let name = name.map(|at| query[expr].span.start + at);
        let ranked = name.map(|at| Edit::replace(&(at..at + call.name.len()), "RANK"));
        let first = query.replace(key.expr, format!("({0}) IS NOT NULL, {0}", query.sql_of(key.expr)));
        let [last, first] =
            [nulls_last(query, key), first].map(|it| ranked.iter().cloned().chain([it]).collect_vec());
        if prober.differ(&last, &first).await? {
            return Ok(nulls_on_top(query, key.expr, true));
        }
    }
    // Rows numbered by a date or a key are being thinned to one each, on purpose.
    let is_cut = query.exprs().filter_map(|it| query.test(it)).any(|test| query.source(test.subject) == expr);
    require(call.name == "row_number" && is_cut && order.iter().all(|key| is_measure(query, key.expr)))?;
    require(order.iter().all(|key| !query.is_constant(key.expr)))?;
    let (_, rest) = query.text(expr).split_once('(').ok_or(Pass)?;
    prober.matters(&[query.replace(expr, format!("RANK({rest}"))]).await?;
    Ok(qualifies(
        Ranking,
        || say!("check-some-tied", key = key_label(query, key.expr)),
        "ROW_NUMBER() cuts through ties. RANK() keeps every tied row.",
    ))
}
