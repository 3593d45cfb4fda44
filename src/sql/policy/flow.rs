//! Follows protected values through a query.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::reading::Reading;
use super::taint::{CLEAN, Taint, unprotected};
use crate::sql::resolve::{BlockId, ExprId, Field, Kind, RelationId};

/// Each pass follows values through one more set operation.
const MAX_PASSES: usize = 200;

pub(super) struct Flow<'a> {
    pub reading: &'a Reading<'a>,
    stored: &'a HashMap<Field, Taint<'a>>,
    /// What people typed, in lower case. `None` if they wrote the SQL itself.
    pub typed: Option<&'a str>,
    taints: HashMap<ExprId, Taint<'a>>,
}

#[derive(Default)]
pub(super) struct Followed<'a> {
    /// One for each column of the result.
    pub taints: Vec<Taint<'a>>,
    /// The expressions that take a domain.
    pub domains: Vec<ExprId>,
    pub look_ups: Vec<(String, String)>,
}

impl<'a> Flow<'a> {
    /// An error holds the value that the query misuses.
    pub fn follow(
        reading: &'a Reading<'a>,
        stored: &'a HashMap<Field, Taint<'a>>,
        typed: Option<&'a str>,
    ) -> Result<Followed<'a>, Taint<'a>> {
        let mut flow = Self { reading, stored, typed, taints: HashMap::new() };
        let query = &reading.query;
        if !(0..MAX_PASSES).any(|_| flow.settle()) {
            return Err(stored.values().fold(CLEAN, |all, &one| all.or(one)));
        }
        query.exprs().try_for_each(|expr| flow.evaluate(expr).map(drop))?;
        flow.check_blocks()?;
        let outputs = query[query.top()].outputs.iter().map(|output| flow.of(output.expr));
        let domains = query.exprs().filter(|&expr| flow.is_domain(expr)).collect();
        Ok(Followed { taints: outputs.collect(), domains, look_ups: flow.look_ups() })
    }

    /// Whether another pass changed nothing.
    fn settle(&mut self) -> bool {
        let mut settled = true;
        for expr in self.reading.query.exprs() {
            let known = self.of(expr);
            let taint = known.or(self.evaluate(expr).unwrap_or(CLEAN));
            settled &= taint.class == known.class;
            self.taints.insert(expr, taint);
        }
        settled
    }

    pub(super) fn of(&self, expr: ExprId) -> Taint<'a> {
        self.taints.get(&expr).copied().unwrap_or_default()
    }

    pub(super) fn any_of(&self, exprs: impl IntoIterator<Item = ExprId>) -> Taint<'a> {
        exprs.into_iter().fold(Taint::default(), |all, expr| all.or(self.of(expr)))
    }

    pub(super) fn outputs(&self, block: BlockId) -> Taint<'a> {
        self.any_of(self.reading.query[block].outputs.iter().map(|output| output.expr))
    }

    pub(super) fn field(&self, field: Field) -> Taint<'a> {
        let query = &self.reading.query;
        let behind = query.behind(field).map(|expr| self.of(expr));
        behind.or(self.stored.get(&field).copied()).unwrap_or(CLEAN)
    }

    pub(super) fn row(&self, relation: RelationId) -> Taint<'a> {
        let columns = 0..self.reading.query[relation].columns.len();
        columns.fold(CLEAN, |all, column| all.or(self.field(Field { relation, column })))
    }

    /// The engine names a column of a subquery that has no name, or another's. A decoy could take that name.
    fn check_made_up_names(&self) -> Result<(), Taint<'a>> {
        let query = &self.reading.query;
        for relation in query
            .relations()
            .filter(|&id| query[id].query().is_some() && self.reading.dialect().scopes.contested)
        {
            let names = query[relation].columns.iter().map(|name| name.to_lowercase()).collect_vec();
            let counts = names.iter().counts();
            let has_repeats = counts.len() < names.len();
            // The repeat of `a` may become `a_1`, and push aside another of that name.
            let is_pushed = |name: &str| {
                has_repeats && name.rsplit_once(['_', ':']).is_some_and(|(_, end)| end.parse::<u32>().is_ok())
            };
            for column in
                names.iter().positions(|name| name.is_empty() || counts[name] > 1 || is_pushed(name))
            {
                unprotected(self.field(Field { relation, column }))?;
            }
        }
        Ok(())
    }

    /// Checks the uses that a block, and not another expression, makes of a value.
    fn check_blocks(&self) -> Result<(), Taint<'a>> {
        let query = &self.reading.query;
        let mut accounted: HashSet<ExprId> = HashSet::new();
        for block in query.blocks().map(|id| &query[id]) {
            let outputs = || block.outputs.iter().map(|output| output.expr);
            let keys =
                block.group.iter().chain(&block.distinct_on).chain(block.order.iter().map(|key| &key.expr));
            let is_set = block.distinct || block.arms.len() > 1 && !block.union_all;
            // `GROUP BY ALL` names no keys.
            let groups_by_all = self
                .reading
                .words_in(&block.body)
                .windows(2)
                .any(|pair| pair[0].is("by") && pair[1].is("all"));
            let compared = keys.clone().copied().chain(outputs().filter(|_| is_set || groups_by_all));
            for taint in compared.map(|expr| self.of(expr)) {
                if !taint.is_comparable() {
                    return Err(taint);
                }
            }
            if block.open {
                unprotected(self.any_of(outputs()))?;
            }
            accounted.extend(keys.copied().chain(outputs()));
        }
        self.check_made_up_names()?;
        for expr in query.exprs() {
            if let Kind::Either(sources) = &query[expr].kind {
                accounted.extend(sources);
            }
        }
        let loose = query.exprs().filter(|expr| query[*expr].parent.is_none() && !accounted.contains(expr));
        unprotected(self.any_of(loose)).map(drop)
    }
}
