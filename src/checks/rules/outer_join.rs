//! Outer joins whose unmatched rows are counted, or thrown away again.

use itertools::Itertools;

use super::{Verdict, graded, suspected};
use crate::checks::aggregate_inputs::groups;
use crate::checks::analysis::Analysis;
use crate::checks::analysis::path::Path;
use crate::checks::prober::NoFinding::Pass;
use crate::checks::prober::{Prober, require};
use crate::say;

use crate::domain::FindingKind::OuterJoin;
use crate::sql::Edit;
use crate::sql::resolve::{BlockId, Call, ExprId, Join, JoinKind, Kind, RelationId};

/// A `LEFT` or `RIGHT JOIN`.
#[derive(Clone, Copy)]
pub struct Outer<'a> {
    block: BlockId,
    join: &'a Join,
    kept: &'a [RelationId],
    /// The relation of `kept` that the condition reads.
    owner: RelationId,
    optional: RelationId,
    /// A column of `optional` that is NULL exactly where nothing matched.
    witness: ExprId,
}

pub fn outer_joins<'a>(query: &'a Analysis, block: BlockId) -> Vec<Outer<'a>> {
    let read = |join: &'a Join| {
        let (kept, optional) = match join.kind {
            JoinKind::Left => (&join.left, &join.right),
            JoinKind::Right => (&join.right, &join.left),
            _ => return None,
        };
        let equalities =
            join.conditions.iter().flat_map(|&it| query.conjuncts(it)).filter_map(|it| query.equality(it));
        equalities.flat_map(|[left, right]| [(left, right), (right, left)]).find_map(|(side, other)| {
            let is_strict = query.relations_read(side).len() == 1 && rejects_unmatched(query, side);
            let witness = *query.columns(side).first().filter(|_| is_strict)?;
            let optional = query.field(witness).map(|it| it.relation).filter(|it| optional.contains(it))?;
            let owner = query.relations_read(other).into_iter().find(|it| kept.contains(it))?;
            Some(Outer { block, join, kept, owner, optional, witness })
        })
    };
    query[block].joins.iter().filter_map(read).collect()
}

impl Outer<'_> {
    /// Whether it adds details to each kept row, as opposed to listing that row's children.
    fn is_lookup(&self, query: &Analysis) -> bool {
        let refers_back = query.stored_here(self.witness).is_some_and(|it| {
            let is_declared_unique = it.table.primary_key == [it.column.name.as_str()]
                || it.table.unique_keys.iter().any(|key| *key == [it.column.name.as_str()]);
            !is_declared_unique && query.links(it.table).any(|link| link.columns == [it.column.name.as_str()])
        });
        !refers_back && query.fixed(self.block, &[], self.kept).relations.contains(&self.optional)
    }

    fn is_read_by(&self, query: &Analysis, expr: ExprId) -> bool {
        query.relations_read(expr).contains(&self.optional)
    }

    fn conditions_in_where(&self, query: &Analysis) -> Vec<ExprId> {
        let conditions = query[self.block].filter.into_iter().flat_map(|it| query.conjuncts(it));
        conditions.filter(|&it| self.is_read_by(query, it)).collect()
    }

    /// Whether dropping the unmatched rows can take a row out of the result that was meant to be there.
    fn lists_owners(&self, query: &Analysis) -> bool {
        let block = &query[self.block];
        let names_owner = |&key: &ExprId| query.relations_read(key).iter().any(|it| self.kept.contains(it));
        let keeps_top = block.limit.is_some() && block.order.first().is_some_and(|key| key.descending);
        let shows_optional = block.outputs.iter().any(|output| self.is_read_by(query, output.expr));
        !keeps_top
            && match block.aggregated {
                true => {
                    block.group.iter().any(names_owner)
                        && !block.group.iter().any(|&it| self.is_read_by(query, it))
                }
                false => shows_optional && block.outputs.iter().any(|output| names_owner(&output.expr)),
            }
    }

    fn dropped(&self, query: &Analysis) -> String {
        say!("check-unmatched-dropped", rows = query.rows(self.owner), other = query.row(self.optional))
    }
}

/// The outer joins whose rows reach `block`, each with the way down to its optional side.
fn reaching<'a>(query: &'a Analysis, block: BlockId) -> Vec<(Path, Outer<'a>)> {
    let own = outer_joins(query, block).into_iter().map(|outer| (vec![outer.optional], outer));
    let below = query[block].relations.iter().flat_map(|&relation| {
        let inner = query.passes_on(relation).filter(|_| query.step()).map(|inner| reaching(query, inner));
        inner.into_iter().flatten().map(move |(path, outer)| ([vec![relation], path].concat(), outer))
    });
    own.chain(below).collect()
}

pub async fn counts_unmatched(
    query: &Analysis<'_>,
    prober: &Prober<'_>,
    expr: ExprId,
    call: &Call,
) -> Verdict {
    let (block, keys) = (query[expr].block, groups(query, query[expr].block, call.window.as_ref()));
    require(!call.distinct && (call.window.is_none() || !query[block].aggregated))?;
    let counted = call.arguments.first().copied().filter(|&it| query.literal(it).is_none());
    require(
        counted.is_none_or(|it| call.name == "count" && query.field(it).is_some() && !query.is_optional(it)),
    )?;
    require(call.name == "count" || call.arguments.first().is_some_and(|&it| query.text(it) == "1"))?;
    require(!keys.is_empty())?;
    let fixed = query.fixed(block, &keys, &[]);
    for (path, outer) in reaching(query, block) {
        let tests_match = |it: ExprId| {
            matches!(query[it].kind, Kind::IsNull { .. }) && query.is_optional(query[it].children[0])
        };
        let seeks_unmatched = query
            .exprs()
            .filter(|&it| query[it].block == block || query[it].block == outer.block)
            .any(tests_match);
        let counts_matches = |&other: &ExprId| {
            query
                .call_of(other, "count")
                .is_some_and(|it| it.arguments.first().is_some_and(|&it| query.is_optional(it)))
        };
        let is_per_owner = fixed.relations.contains(&outer.owner);
        let is_suspect = match counted {
            Some(_) => is_per_owner,
            None => {
                !query.fixed(outer.block, &[], outer.kept).relations.contains(&outer.optional)
                    || is_per_owner && query[outer.optional].table().is_some()
            }
        };
        let is_grouped_by_it = keys.iter().any(|&key| outer.is_read_by(query, key));
        let is_beside_matches = query.aggregates(block).iter().any(counts_matches);
        // Where another join multiplies the rows, the count may be of that table's.
        let pair = query.fixed(outer.block, &[], &[outer.owner, outer.optional]);
        let is_only_list = query.fixes_row(outer.block, &pair);
        let is_suspect = is_suspect && (is_only_list || !is_per_owner);
        if !is_suspect || seeks_unmatched || is_beside_matches || is_grouped_by_it && !is_per_owner {
            continue;
        }
        let mut edits = Vec::new();
        let witness = query.lift(&path, query.sql_of(outer.witness), &mut edits);
        let (_, after) = query.text(expr).split_once(')').ok_or(Pass)?;
        let before = edits.clone();
        edits.push(query.replace(expr, format!("COUNT({witness}){after}")));
        if prober.differ(&before, &edits).await? {
            return Ok(graded(
                is_per_owner,
                OuterJoin,
                || {
                    say!(
                        "check-unmatched-counted",
                        row = query.row(outer.owner),
                        other = query.row(outer.optional)
                    )
                },
                format!(
                    "{} counts the unmatched rows of the outer join. COUNT({}) counts only matches.",
                    query.text(expr),
                    query.text(outer.witness)
                ),
            ));
        }
    }
    Err(Pass)
}

/// Whether `condition` fails wherever the outer join found no match.
fn rejects_unmatched(query: &Analysis, condition: ExprId) -> bool {
    query.parts(condition).into_iter().all(|part| match &query[part].kind {
        Kind::IsNull { .. } | Kind::Case { .. } | Kind::Exists(_) => false,
        Kind::Other => query.columns(part).is_empty(),
        _ => query.call_of(part, "coalesce ifnull if iif").is_none(),
    })
}

pub async fn undone_by_where(query: &Analysis<'_>, prober: &Prober<'_>, outer: Outer<'_>) -> Verdict {
    let conditions = outer.conditions_in_where(query);
    let is_explicit = |&it: &ExprId| matches!(query[it].kind, Kind::IsNull { .. });
    let seeks_unmatched = conditions.iter().any(|&it| {
        query[it].kind == Kind::IsNull { negated: false }
            && query.stored(query[it].children[0]).is_some_and(|it| {
                !it.may_be_null() || query.is_key(it) && it.profile.is_some_and(|it| it.nulls == 0)
            })
    });
    require(seeks_unmatched || !conditions.iter().any(is_explicit))?;
    require(seeks_unmatched || !outer.is_lookup(query) && outer.lists_owners(query))?;
    let rejecting = conditions.into_iter().filter(|&it| rejects_unmatched(query, it)).collect_vec();
    let culprit = *rejecting.first().ok_or(Pass)?;
    let unmatched = format!("{} IS NULL", query.sql_of(outer.witness));
    let on = outer.join.conditions.first().copied().filter(|&on| query[on].implied.is_none());
    let stays_inside = |&it: &ExprId| {
        query
            .relations_read(it)
            .iter()
            .all(|it| outer.join.left.contains(it) || outer.join.right.contains(it))
    };
    let remedy = format!(
        "{} in WHERE undoes the outer join. In ON it would keep the unmatched rows, and a plain JOIN says that only matches are meant.",
        query.text(culprit)
    );
    let edits = match on.filter(|_| rejecting.iter().all(stays_inside)) {
        Some(on) => {
            let moved =
                [on].iter().chain(&rejecting).map(|&it| format!("({})", query.sql_of(it))).join(" AND ");
            rejecting.iter().map(|&it| query.replace(it, "1 = 1")).chain([query.replace(on, moved)]).collect()
        }
        None => rejecting.iter().map(|&it| query.admit(it, &unmatched)).collect_vec(),
    };
    prober.matters(&edits).await?;
    // No row can both lack a match and pass a test on it. Otherwise only matches may be meant.
    Ok(graded(seeks_unmatched, OuterJoin, || outer.dropped(query), remedy))
}

/// `a LEFT JOIN b JOIN c ON c.b_id = b.id`.
pub async fn undone_by_join(query: &Analysis<'_>, prober: &Prober<'_>, outer: Outer<'_>) -> Verdict {
    let follows = |join: &&Join| {
        join.kind == JoinKind::Inner
            && join.left.contains(&outer.optional)
            && join.conditions.iter().any(|&it| outer.is_read_by(query, it) && rejects_unmatched(query, it))
    };
    let later = query[outer.block].joins.iter().skip_while(|join| !follows(join)).collect_vec();
    require(!later.is_empty() && outer.lists_owners(query))?;
    let inner = later.iter().filter(|join| join.kind == JoinKind::Inner);
    prober.matters(&inner.map(|join| Edit::replace(&join.keyword, "LEFT JOIN")).collect_vec()).await?;
    let remedy = "A plain JOIN on the optional side undoes the LEFT JOIN before it.";
    Ok(suspected(OuterJoin, || outer.dropped(query), remedy))
}
