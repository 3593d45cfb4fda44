//! Tables in one `FROM` that no condition ties together.

use itertools::Itertools;

use super::{Verdict, graded};
use crate::checks::analysis::Analysis;
use crate::checks::links::{advice, entity, links_between};
use crate::checks::prober::NoFinding::{self, Pass};
use crate::checks::prober::{Prober, require};
use crate::checks::wording::{self, plural};
use crate::domain::FindingKind::WrongJoin;
use crate::say;
use crate::sql::resolve::{BlockId, Clause, ExprId, Field, JoinKind, Kind, RelationId};

/// The sets of relations that a condition ties. An `OR` ties only what each of its sides does.
fn ties(query: &Analysis, condition: ExprId) -> Vec<Vec<RelationId>> {
    let children = &query[condition].children;
    match query[condition].kind {
        Kind::And => children.iter().flat_map(|&child| ties(query, child)).collect(),
        Kind::Or => {
            let sides = children.iter().map(|&child| merged(ties(query, child))).collect_vec();
            let in_all = |pair: &Vec<RelationId>| {
                sides.iter().all(|sets| sets.iter().any(|set| pair.iter().all(|it| set.contains(it))))
            };
            query.relations_read(condition).into_iter().combinations(2).filter(in_all).collect()
        }
        _ => vec![query.relations_read(condition)],
    }
}

/// Sets that overlap, made one.
fn merged(sets: Vec<Vec<RelationId>>) -> Vec<Vec<RelationId>> {
    sets.into_iter().fold(Vec::new(), |groups, set| {
        let (touching, mut apart): (Vec<Vec<_>>, Vec<_>) =
            groups.into_iter().partition(|group| group.iter().any(|it| set.contains(it)));
        apart.push(touching.into_iter().flatten().chain(set).sorted().dedup().collect());
        apart
    })
}

/// The sets of a block's relations that its conditions tie together.
pub fn islands(query: &Analysis, block: BlockId) -> Vec<Vec<RelationId>> {
    let own = &query[block];
    let lateral = own.relations.iter().map(|&it| [vec![it], query.lateral_to(it)].concat());
    let conditions = query.conditions(block).into_iter().chain(own.having);
    // The enclosing row is one row, so whatever is tied to it is tied together.
    let sets =
        lateral.chain(conditions.flat_map(|it| ties(query, it))).chain([query.read_from_outside(block)]);
    let inside = |set: Vec<RelationId>| set.into_iter().filter(|it| own.relations.contains(it)).collect_vec();
    merged(sets.collect()).into_iter().map(inside).filter(|set| !set.is_empty()).sorted().collect()
}

pub async fn untied(query: &Analysis<'_>, prober: &Prober<'_>, block: BlockId) -> Verdict {
    require(query[block].relations.len() > 1 && !is_indifferent(query, block))?;
    let islands = islands(query, block);
    let pairs =
        islands.iter().array_combinations().flat_map(|[one, other]| one.iter().cartesian_product(other));
    for (&one, &other) in pairs.collect_vec() {
        let Some(is_proved) = needs_tying(query, prober, block, one, other).await? else { continue };
        require(prober.has_rows(query, block, &[], &[]).await?)?;
        let (noun, others) = (query.noun(one), query.noun(other));
        let how = query[one].table().zip(query[other].table()).map(|(one, other)| advice(query, one, other));
        return Ok(graded(
            is_proved,
            WrongJoin,
            || say!("check-untied", one = query.row(one), other = query.row(other)),
            format!(
                "No condition ties the {} to the {} (an OR without parentheses can undo one). {}",
                plural(&noun),
                plural(&others),
                how.unwrap_or_default()
            ),
        ));
    }
    Err(Pass)
}

/// `Some(true)` where a key links the two tables, and `Some(false)` where they only seem to belong together.
async fn needs_tying(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    block: BlockId,
    one: RelationId,
    other: RelationId,
) -> Result<Option<bool>, NoFinding> {
    let is_declared =
        query[block].joins.iter().any(|join| join.kind == JoinKind::Cross && join.right.contains(&other));
    let reads_both = |expr: ExprId| [one, other].iter().all(|it| query.relations_read(expr).contains(it));
    let are_compared = query[block].outputs.iter().any(|output| reads_both(output.expr));
    let entities = |relation: RelationId| {
        let stored = move |column| match query.behind(Field { relation, column }) {
            Some(inner) => query.stored(inner),
            None => query.stored_field(Field { relation, column }),
        };
        (0..query[relation].columns.len()).filter_map(stored).filter_map(|it| entity(query, it)).collect_vec()
    };
    let share_a_key = || entities(one).iter().any(|table| entities(other).contains(table));
    let tables = query[one].table().zip(query[other].table());
    let are_linked =
        tables.is_some_and(|(left, right)| left != right && !links_between(query, left, right).is_empty());
    if are_linked && !are_compared && !is_declared {
        return Ok(Some(true));
    }
    let is_suspect = !is_declared && (tables.is_some() || share_a_key());
    Ok((is_suspect
        && has_several_rows(query, prober, one).await?
        && has_several_rows(query, prober, other).await?)
        .then_some(false))
}

/// Distinct counts and extremes over whole tables come out the same however their rows are paired.
fn is_indifferent(query: &Analysis, block: BlockId) -> bool {
    let ignores_repeats =
        |&it: &ExprId| query.call(it).is_some_and(|it| it.distinct) || query.call_of(it, "min max").is_some();
    let own = &query[block];
    own.aggregated
        && own.group.is_empty()
        && own.filter.is_none()
        && query.aggregates(block).iter().all(ignores_repeats)
        && query.aggregates(block).iter().flat_map(|&it| query.relations_read(it)).unique().count()
            == own.relations.len()
}

async fn has_several_rows(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    relation: RelationId,
) -> Result<bool, NoFinding> {
    let own = &query[relation];
    if query.fixed(own.block, &[], &[]).relations.contains(&relation) {
        return Ok(false);
    }
    let is_own = |&it: &ExprId| query[it].clause == Clause::Where && query.relations_read(it) == [relation];
    let filters = query.conditions(own.block).into_iter().filter(is_own);
    let filter = filters.map(|it| format!(" AND ({})", query.sql_of(it))).join("");
    let alias = own.alias.as_ref().map_or("", |alias| query.slice(alias));
    let sql = format!("SELECT 1 FROM {} {alias} WHERE 1 = 1{filter} LIMIT 2", query.slice(&own.span));
    Ok(prober.probe(query.beside(own.block, &[], sql), 2).await?.rows.len() > 1)
}

/// A subquery that is not tied to the outer row: an `EXISTS`, one that says `id = id`, or
/// an `IN` whose list is the outer row's own column.
pub fn loose_subquery(query: &Analysis, expr: ExprId) -> Verdict {
    let inner = query.subquery(expr).ok_or(Pass)?;
    let is_itself = |[left, right]: [ExprId; 2]| query.field(left).is_some() && query.same(left, right);
    let is_tautology = match query[expr].kind {
        Kind::InQuery { .. } => query[inner]
            .outputs
            .first()
            .zip(query[expr].children.first())
            .is_some_and(|(it, &subject)| is_itself([it.expr, subject])),
        _ => query.conditions(inner).into_iter().filter_map(|it| query.equality(it)).any(is_itself),
    };
    let is_loose = is_tautology || query[expr].kind == Kind::Exists(inner) && !query[inner].correlated;
    let is_filter = query[expr].clause == Clause::Where || matches!(query[expr].kind, Kind::Subquery(_));
    require(is_loose && is_filter)?;
    let tables =
        |block: BlockId| query[block].relations.iter().filter_map(|&it| query[it].table()).collect_vec();
    let mut pairs = tables(query[expr].block).into_iter().cartesian_product(tables(inner));
    let is_list = matches!(query[expr].kind, Kind::InQuery { .. });
    let (one, other) =
        pairs.find(|&(one, other)| is_list || !links_between(query, one, other).is_empty()).ok_or(Pass)?;

    Ok(graded(
        is_tautology,
        WrongJoin,
        || say!("check-loose-test", row = wording::row(one), others = wording::rows(other)),
        format!(
            "The subquery does not compare a column of its own with the outer row. {}",
            advice(query, one, other)
        ),
    ))
}
