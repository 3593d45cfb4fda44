//! Each reading of a table, with the conditions that surely hold for its rows.

use itertools::Itertools;

use crate::checks::analysis::{Analysis, Stored};
use crate::domain::{ColumnDef, TableDef};
use crate::sql::resolve::{BlockId, Clause, ExprId, JoinKind, Kind, RelationId};

pub struct Read<'a> {
    pub table: &'a TableDef,
    /// Each tests one column alone.
    pub conditions: Vec<(Stored<'a>, ExprId)>,
    /// Whether its rows go into the result. Otherwise they only decide which others do, perhaps by their absence.
    pub is_direct: bool,
}

pub struct Reads<'a> {
    query: &'a Analysis<'a>,
    pub all: Vec<Read<'a>>,
    /// The blocks on the way down to the one that is being read. A recursive CTE leads back to itself.
    path: Vec<BlockId>,
    is_complete: bool,
}

const MAX_READS: usize = 200;

impl<'a> Reads<'a> {
    pub fn of(query: &'a Analysis<'a>) -> Self {
        let mut reads = Self { query, all: Vec::new(), path: Vec::new(), is_complete: true };
        reads.walk(query.top(), &[], true);
        if !reads.is_complete {
            reads.all.clear();
        }
        reads
    }

    /// The direct readings of `table`, or else the others.
    pub fn of_table(&self, table: &TableDef) -> Vec<&Read<'a>> {
        self.all
            .iter()
            .filter(|read| read.table.sql_name == table.sql_name)
            .max_set_by_key(|read| read.is_direct)
    }

    /// Whether some condition on `column` belongs to no reading, so that those which do are not the whole story.
    pub fn is_narrowed_elsewhere(&self, column: Stored) -> bool {
        self.any_narrowed_elsewhere(|other| std::ptr::eq(other, column.column))
    }

    pub fn any_narrowed_elsewhere(&self, is_meant: impl Fn(&ColumnDef) -> bool) -> bool {
        let query = self.query;
        let is_known =
            |condition| self.all.iter().flat_map(|read| &read.conditions).any(|it| it.1 == condition);
        let is_link =
            |condition| query.equality(condition).is_some() && query.relations_read(condition).len() > 1;
        let conditions =
            query.blocks().flat_map(|it| query.conditions(it).into_iter().chain(query[it].having));
        let mut others = conditions.filter(|&it| !is_known(it) && !is_link(it));
        others.any(|it| query.base_columns(it).iter().any(|base| is_meant(base.column)))
    }

    /// `outer` holds the conditions that enclosing blocks put on the rows of `block`.
    fn walk(&mut self, block: BlockId, outer: &[ExprId], is_direct: bool) {
        let (query, own) = (self.query, &self.query[block]);
        self.is_complete &= self.all.len() < MAX_READS && query.step();
        if !self.is_complete || self.path.contains(&block) {
            return;
        }
        self.path.push(block);
        // A window or a limit has taken in the rows that an outer condition drops.
        let has_window = query.exprs_in(block).any(|it| query.call(it).is_some_and(|it| it.window.is_some()));
        let reads_one_twice = !own.relations.iter().filter_map(|&it| query[it].query()).all_unique();
        let is_opaque = has_window || own.limit.is_some() || !own.distinct_on.is_empty() || reads_one_twice;
        for &relation in &own.relations {
            let inherited = outer.iter().copied().filter(|_| !is_opaque);
            let conditions = on_rows_of(query, relation).into_iter().chain(inherited).collect_vec();
            let is_direct = is_direct && !is_sought_absent(query, relation);
            if let Some(table) = query[relation].table() {
                let tests = conditions.into_iter().filter_map(|it| Some((query.on_table(it)?.0, it)));
                let conditions = tests.filter(|(column, _)| column.field.relation == relation).collect();
                self.all.push(Read { table, conditions, is_direct });
            } else if let Some(inner) = query[relation].query() {
                self.walk(inner, &conditions, is_direct);
            }
        }
        own.arms.iter().for_each(|&arm| self.walk(arm, &[], is_direct && own.union_all));
        for expr in query.exprs_in(block) {
            if let Some(inner) = query.subquery(expr) {
                let is_shown =
                    query[expr].clause == Clause::Select && query[expr].kind == Kind::Subquery(inner);
                self.walk(inner, &[], is_direct && is_shown);
            }
        }
        self.path.pop();
    }
}

/// The conditions of its own block that the rows of `relation` must meet, and that read nothing else.
fn on_rows_of(query: &Analysis, relation: RelationId) -> Vec<ExprId> {
    let block = &query[query[relation].block];
    let joins = block.joins.iter().filter(|join| match join.kind {
        JoinKind::Inner | JoinKind::Cross => true,
        JoinKind::Left => join.right.contains(&relation),
        JoinKind::Right => join.left.contains(&relation),
        JoinKind::Full => false,
    });
    let demands = joins.flat_map(|join| &join.conditions).chain(&block.first_filter).chain(&block.filter);
    demands.flat_map(|&it| query.conjuncts(it)).filter(|&it| query.relations_read(it) == [relation]).collect()
}

/// Whether the query may keep just the rows that have no match in `relation`.
fn is_sought_absent(query: &Analysis, relation: RelationId) -> bool {
    let is_null =
        |&it: &ExprId| query[it].kind == Kind::IsNull { negated: false } && query[it].clause == Clause::Where;
    let having = query[query[relation].block].having;
    query[relation].optional
        && (on_rows_of(query, relation).iter().any(is_null)
            || having.is_some_and(|it| query.relations_read(it).contains(&relation)))
}
