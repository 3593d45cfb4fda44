//! Tables in one `FROM` that no condition ties together.

use itertools::Itertools;

use super::{Verdict, wrong};
use crate::audit::case::Stop::{self, Sound};
use crate::audit::case::{Case, require};
use crate::audit::links::{advice, entity, links_between};
use crate::audit::wording::{self, plural};
use crate::domain::FindingKind::WrongJoin;
use crate::sql::resolve::{BlockId, Clause, ExprId, Field, JoinKind, Kind, RelationId, Source};

/// The sets of relations that a condition ties. An `OR` ties only what each of its sides does.
fn ties(case: &Case, condition: ExprId) -> Vec<Vec<RelationId>> {
    let children = &case[condition].children;
    match case[condition].kind {
        Kind::And => children.iter().flat_map(|&child| ties(case, child)).collect(),
        Kind::Or => {
            let sides = children.iter().map(|&child| merged(ties(case, child))).collect_vec();
            let in_all = |pair: &Vec<RelationId>| {
                sides.iter().all(|sets| sets.iter().any(|set| pair.iter().all(|it| set.contains(it))))
            };
            case.relations_read(condition).into_iter().combinations(2).filter(in_all).collect()
        }
        _ => vec![case.relations_read(condition)],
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

fn islands(case: &Case, block: BlockId) -> Vec<Vec<RelationId>> {
    let own = &case[block];
    let lateral = own.relations.iter().map(|&relation| {
        let read = match &case[relation].source {
            Source::Function(arguments) => arguments.iter().flat_map(|&it| case.relations_read(it)).collect(),
            Source::Subquery(inner) => case.read_from_outside(*inner),
            _ => Vec::new(),
        };
        [vec![relation], read].concat()
    });
    let conditions = case.conditions(block).into_iter().chain(own.having);
    // The enclosing row is one row, so whatever is tied to it is tied together.
    let sets = lateral.chain(conditions.flat_map(|it| ties(case, it))).chain([case.read_from_outside(block)]);
    let inside = |set: Vec<RelationId>| set.into_iter().filter(|it| own.relations.contains(it)).collect_vec();
    merged(sets.collect()).into_iter().map(inside).filter(|set| !set.is_empty()).sorted().collect()
}

pub async fn untied(case: &Case<'_>, block: BlockId) -> Verdict {
    require(case[block].relations.len() > 1 && case.unresolved.is_empty() && !is_indifferent(case, block))?;
    let islands = islands(case, block);
    let pairs =
        islands.iter().array_combinations().flat_map(|[one, other]| one.iter().cartesian_product(other));
    for (&one, &other) in pairs.collect_vec() {
        if !needs_tying(case, block, one, other).await? {
            continue;
        }
        require(case.has_rows(block, &[], &[]).await?)?;
        let (noun, others) = (case.noun(one), case.noun(other));
        let how = case[one].table().zip(case[other].table()).map(|(one, other)| advice(case, one, other));
        return Ok(wrong(
            WrongJoin,
            format!("Every {noun} is paired with every {others}, whether or not they belong together."),
            format!(
                "No condition ties the {} to the {} (an OR without parentheses can undo one). {}",
                plural(&noun),
                plural(&others),
                how.unwrap_or("Join them on their shared key.".into())
            ),
        ));
    }
    Err(Sound)
}

async fn needs_tying(
    case: &Case<'_>,
    block: BlockId,
    one: RelationId,
    other: RelationId,
) -> Result<bool, Stop> {
    let is_declared =
        case[block].joins.iter().any(|join| join.kind == JoinKind::Cross && join.right.contains(&other));
    let reads_both = |expr: ExprId| [one, other].iter().all(|it| case.relations_read(expr).contains(it));
    let are_compared = case[block].outputs.iter().any(|output| reads_both(output.expr));
    let entities = |relation: RelationId| {
        let stored = move |column| match case.behind(Field { relation, column }) {
            Some(inner) => case.stored(inner),
            None => case.stored_field(Field { relation, column }),
        };
        (0..case[relation].columns.len()).filter_map(stored).filter_map(|it| entity(case, it)).collect_vec()
    };
    let share_a_key = || entities(one).iter().any(|table| entities(other).contains(table));
    let is_suspect = match (case[one].table(), case[other].table()) {
        (Some(left), Some(right)) => {
            let belong = !links_between(case, left, right).is_empty() || !is_declared && share_a_key();
            if left != right && belong && !are_compared {
                return Ok(true);
            }
            !is_declared || case[block].aggregated && !are_compared
        }
        _ => !is_declared && share_a_key(),
    };
    Ok(is_suspect && has_several_rows(case, one).await? && has_several_rows(case, other).await?)
}

/// Distinct counts and extremes over whole tables come out the same however their rows are paired.
fn is_indifferent(case: &Case, block: BlockId) -> bool {
    let ignores_repeats =
        |&it: &ExprId| case.call(it).is_some_and(|it| it.distinct) || case.call_of(it, "min max").is_some();
    let own = &case[block];
    own.aggregated
        && own.group.is_empty()
        && own.filter.is_none()
        && case.aggregates(block).iter().all(ignores_repeats)
        && case.aggregates(block).iter().flat_map(|&it| case.relations_read(it)).unique().count()
            == own.relations.len()
}

async fn has_several_rows(case: &Case<'_>, relation: RelationId) -> Result<bool, Stop> {
    let own = &case[relation];
    if case.fixed(own.block, &[], &[]).relations.contains(&relation) {
        return Ok(false);
    }
    let is_own = |&it: &ExprId| case[it].clause == Clause::Where && case.relations_read(it) == [relation];
    let filters = case.conditions(own.block).into_iter().filter(is_own);
    let filter = filters.map(|it| format!(" AND ({})", case.sql_of(it))).join("");
    let alias = own.alias.as_ref().map_or("", |alias| case.slice(alias));
    let sql = format!("SELECT 1 FROM {} {alias} WHERE 1 = 1{filter} LIMIT 2", case.slice(&own.span));
    Ok(case.probe(case.beside(own.block, &[], sql), 2).await?.rows.len() > 1)
}

/// A subquery that is not tied to the outer row: an `EXISTS`, one that says `id = id`, or
/// an `IN` whose list is the outer row's own column.
pub async fn loose_subquery(case: &Case<'_>, expr: ExprId) -> Verdict {
    let (inner, is_loose) = match case[expr].kind {
        Kind::Exists(inner) => (inner, !case[inner].correlated),
        Kind::InQuery { query, .. } => {
            let (listed, subject) =
                case[query].outputs.first().zip(case[expr].children.first()).ok_or(Sound)?;
            (query, case.field(listed.expr).is_some() && case.field(listed.expr) == case.field(*subject))
        }
        Kind::Subquery(inner) => {
            let mut equalities = case.conditions(inner).into_iter().filter_map(|it| case.equality(it));
            (inner, equalities.any(|[left, right]| case.field(left).is_some() && case.same(left, right)))
        }
        _ => return Err(Sound),
    };
    let is_filter = case[expr].clause == Clause::Where || matches!(case[expr].kind, Kind::Subquery(_));
    require(is_loose && is_filter && case.unresolved.is_empty())?;
    let tables =
        |block: BlockId| case[block].relations.iter().filter_map(|&it| case[it].table()).collect_vec();
    let mut pairs = tables(case[expr].block).into_iter().cartesian_product(tables(inner));
    let is_list = matches!(case[expr].kind, Kind::InQuery { .. });
    let (one, other) =
        pairs.find(|&(one, other)| is_list || !links_between(case, one, other).is_empty()).ok_or(Sound)?;
    let (noun, others) = (wording::noun(one), wording::nouns(other));
    Ok(wrong(
        WrongJoin,
        format!("The test on {others} is not tied to each {noun}, so it comes out the same for all of them."),
        format!(
            "The subquery does not compare a column of its own with the outer row. {}",
            advice(case, one, other)
        ),
    ))
}
