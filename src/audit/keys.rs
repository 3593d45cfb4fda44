//! What keys prove about a block's rows, and how to tell one stored row from another in a probe.

use std::collections::HashSet;

use itertools::Itertools;

use super::case::Case;
use super::reading::Stored;
use super::splice::Edit;
use crate::domain::{ColumnType, Dialect, ForeignKey, TableDef};
use crate::sql::resolve::{BlockId, ExprId, Field, Kind, RelationId, Source};

/// What has a single value once some columns or rows are fixed.
#[derive(Default)]
pub struct Fixed {
    pub fields: HashSet<Field>,
    pub relations: HashSet<RelationId>,
}

/// The way from a block down to a relation whose rows it passes on, outermost first.
pub type Path = Vec<RelationId>;

impl<'a> Case<'a> {
    /// Declared, and learnt from the rows.
    pub fn links(&self, table: &'a TableDef) -> impl Iterator<Item = &'a ForeignKey> + use<'a> {
        let learnt = self.profiles.table(&table.sql_name).into_iter().flat_map(|profile| &profile.links);
        table.foreign_keys.iter().chain(learnt.map(|link| &link.key))
    }

    /// Whether the column identifies its row, or refers to another.
    pub fn is_key(&self, column: Stored<'a>) -> bool {
        let name = &column.column.name;
        column.table.primary_key.contains(name)
            || column.is_named("id key uuid guid")
            || column.column.kind == ColumnType::Integer
                && name.ends_with("id")
                && !column.is_named("paid unpaid valid void")
            || self.links(column.table).any(|link| link.columns.contains(name))
    }

    /// Sets of columns that no two rows of `relation` share. An empty set means one row at most.
    pub fn unique_keys(&self, relation: RelationId) -> Vec<Vec<usize>> {
        match self[relation].source {
            Source::Table(table) => {
                let learnt =
                    self.profiles.table(&table.sql_name).into_iter().flat_map(|own| &own.unique_keys);
                let keys = [&table.primary_key].into_iter().chain(&table.unique_keys).chain(learnt);
                let place = |name: &String| table.columns.iter().position(|column| column.name == *name);
                keys.filter(|key| !key.is_empty()).filter_map(|key| key.iter().map(place).collect()).collect()
            }
            Source::Cte(block) | Source::Subquery(block) if !self.is_inside(self[relation].block, block) => {
                self.output_keys(block)
            }
            _ => Vec::new(),
        }
    }

    fn output_keys(&self, id: BlockId) -> Vec<Vec<usize>> {
        let block = &self[id];
        let one_row = block.aggregated && block.group.is_empty()
            || block.limit.as_ref().is_some_and(|limit| limit.rows == Some(1) && !limit.with_ties);
        if one_row {
            return vec![Vec::new()];
        } else if block.open || !self.step() {
            return Vec::new();
        }
        let place = |key: ExprId| block.outputs.iter().position(|output| self.same(output.expr, key));
        let mut keys: Vec<Vec<usize>> = Vec::new();
        for list in [&block.group, &block.distinct_on].into_iter().filter(|list| !list.is_empty()) {
            keys.extend(list.iter().map(|&key| place(key)).collect::<Option<Vec<_>>>());
        }
        if block.distinct || !block.arms.is_empty() && !block.union_all {
            keys.push((0..block.outputs.len()).collect());
        }
        if block.arms.is_empty() {
            let singles =
                (0..block.outputs.len()).filter(|&index| self.field(block.outputs[index].expr).is_some());
            for key in singles.map(|index| vec![index]).take(8).chain([Vec::new()]) {
                let fixed =
                    self.fixed(id, &key.iter().map(|&index| block.outputs[index].expr).collect_vec(), &[]);
                let is_key = match block.aggregated {
                    true => block.group.iter().all(|&group| self.is_fixed(group, &fixed)),
                    false => self.fixes_row(id, &fixed),
                };
                if is_key && !block.select_list.is_empty() {
                    keys.push(key);
                }
            }
        }
        keys
    }

    /// Whether two expressions of one block are written alike or name the same column.
    pub fn same(&self, one: ExprId, other: ExprId) -> bool {
        let (one, other) = (self.unaliased(one), self.unaliased(other));
        let (left, right) = (&self[one], &self[other]);
        let alike = match (&left.kind, &right.kind) {
            (Kind::Column(_), Kind::Column(_)) => self.field(one) == self.field(other),
            (Kind::Call(left), Kind::Call(right)) => {
                (&left.name, left.distinct) == (&right.name, right.distinct)
            }
            (Kind::Other, Kind::Other) => self.text(one).eq_ignore_ascii_case(self.text(other)),
            (left, right) => left == right,
        };
        one == other
            || alike
                && left.children.len() == right.children.len()
                && left.children.iter().zip(&right.children).all(|(&left, &right)| self.same(left, right))
    }

    /// All that is fixed in a row of `block` by the values of `exprs` and by one row each of `rows`.
    pub fn fixed(&self, block: BlockId, exprs: &[ExprId], rows: &[RelationId]) -> Fixed {
        let mut fixed = Fixed {
            fields: exprs.iter().filter_map(|&expr| self.field(expr)).collect(),
            relations: rows.iter().copied().chain(self.read_from_outside(block)).collect(),
        };
        let equalities = self.conditions(block).into_iter().filter_map(|it| self.equality(it)).collect_vec();
        let keys = self[block]
            .relations
            .iter()
            .map(|&relation| (relation, self.unique_keys(relation)))
            .collect_vec();
        loop {
            let before = fixed.fields.len() + fixed.relations.len();
            for (known, other) in equalities.iter().flat_map(|&[left, right]| [(left, right), (right, left)])
            {
                if self.is_fixed(known, &fixed) {
                    fixed.fields.extend(self.field(other));
                }
            }
            for &(relation, ref keys) in &keys {
                if keys
                    .iter()
                    .any(|key| key.iter().all(|&column| fixed.fields.contains(&Field { relation, column })))
                {
                    fixed.relations.insert(relation);
                }
            }
            if fixed.fields.len() + fixed.relations.len() == before {
                return fixed;
            }
        }
    }

    pub fn is_fixed(&self, expr: ExprId, fixed: &Fixed) -> bool {
        let mut fields = self.columns(expr).into_iter().filter_map(|column| self.field(column));
        self.is_rowwise(expr)
            && fields.all(|field| fixed.fields.contains(&field) || fixed.relations.contains(&field.relation))
    }

    pub fn fixes_row(&self, block: BlockId, fixed: &Fixed) -> bool {
        self[block].relations.iter().all(|relation| fixed.relations.contains(relation))
    }

    /// The block behind `relation`, if each of its rows is one row of its own `FROM`.
    pub fn passes_on(&self, relation: RelationId) -> Option<BlockId> {
        let id = self[relation].query().filter(|&block| !self.is_inside(self[relation].block, block))?;
        let block = &self[id];
        // A column list has no room for the columns that a probe adds.
        let names = block.outputs.iter().map(|output| &output.name);
        let is_plain = !block.aggregated
            && block.distinct_on.is_empty()
            && (!block.distinct || self.fixes_row(id, &self.fixed(id, &self.grain(id), &[])));
        (is_plain && block.from.is_some() && names.eq(&self[relation].columns)).then_some(id)
    }

    /// What tells one result row from another, in a block that folds rows by `GROUP BY` or by `DISTINCT`.
    pub fn grain(&self, block: BlockId) -> Vec<ExprId> {
        let own = &self[block];
        match (own.aggregated, own.distinct && own.distinct_on.is_empty()) {
            (true, false) => own.group.clone(),
            (false, true) => own.outputs.iter().map(|output| output.expr).collect(),
            _ => Vec::new(),
        }
    }

    /// The column behind `field`, where its block folds rows but never two of that column's table.
    fn kept_apart(&self, field: Field) -> Option<ExprId> {
        let output = self.behind(field)?;
        let column = self
            .call_of(output, "min max")
            .filter(|call| call.window.is_none())
            .map_or(Some(&output), |call| call.arguments.first());
        let (column, block) = (*column?, self[output].block);
        let (table, grain) = (self.stored_here(column)?.field.relation, self.grain(block));
        let names = self[block].outputs.iter().map(|output| &output.name);
        let fits = !grain.is_empty() && names.eq(&self[field.relation].columns);
        (fits && self.fixed(block, &grain, &[]).relations.contains(&table)).then_some(column)
    }

    /// The relations whose rows supply the values of `expr`, through blocks that pass rows on.
    pub fn paths(&self, expr: ExprId, columns: &dyn Fn(ExprId) -> Vec<ExprId>) -> Vec<Path> {
        let below = |field: Field| {
            let inner =
                self.passes_on(field.relation).and(self.behind(field)).or_else(|| self.kept_apart(field));
            match inner.filter(|&inner| self.is_rowwise(inner) && self.is_local(inner) && self.step()) {
                Some(inner) => self.paths(inner, columns),
                None => vec![Path::new()],
            }
        };
        let fields = columns(expr).into_iter().filter_map(|column| self.field(column));
        let paths = fields.flat_map(|field| {
            below(field).into_iter().map(move |rest| [vec![field.relation], rest].concat())
        });
        paths.unique().collect()
    }

    /// SQL, for the block at the head of `path`, that tells apart the rows at its end.
    pub fn identity(&self, path: &[RelationId], edits: &mut Vec<Edit>) -> Option<Vec<String>> {
        let relation = *path.last()?;
        let column = |column| self.field_sql(Field { relation, column });
        let every_column =
            || (0..self[relation].columns.len()).filter(|&it| !self[relation].columns[it].is_empty());
        let own = match (self.unique_keys(relation).into_iter().next(), self[relation].table()) {
            (_, Some(table))
                if table.primary_key.is_empty() && !table.is_view() && self.dialect == Dialect::Sqlite =>
            {
                vec![self.qualified(relation, "rowid")]
            }
            (_, Some(table))
                if table.primary_key.is_empty() && !table.is_view() && self.dialect == Dialect::Postgres =>
            {
                vec![self.qualified(relation, "tableoid"), self.qualified(relation, "ctid")]
            }
            (Some(key), _) => key.into_iter().map(column).collect(),
            (None, Some(table)) => {
                let comparable =
                    |&index: &usize| table.columns.get(index).is_some_and(|it| it.kind != ColumnType::Json);
                every_column().filter(comparable).map(column).collect()
            }
            (None, None) => return None,
        };
        Some(own.into_iter().map(|sql| self.lift(path, sql, edits)).collect())
    }

    /// Carries `sql`, which reads the relation at the end of `path`, up to the block at its head.
    pub fn lift(&self, path: &[RelationId], mut sql: String, edits: &mut Vec<Edit>) -> String {
        for (&outer, &inner) in path.iter().tuple_windows().collect_vec().into_iter().rev() {
            let name = format!("tally_{}", edits.len());
            let block = &self[self[inner].block];
            edits.push(Edit::after(&block.select_list, format!(", {sql} AS {name}")));
            edits.extend(block.group.last().map(|&key| Edit::after(&self[key].span, format!(", {sql}"))));
            sql = self.qualified(outer, &name);
        }
        sql
    }

    /// The same for a column, by name, of the table at the end of `path`.
    pub fn lift_column(&self, path: &[RelationId], name: &str, edits: &mut Vec<Edit>) -> Option<String> {
        let relation = *path.last()?;
        let column = self[relation].table()?.columns.iter().position(|column| column.name == name)?;
        Some(self.lift(path, self.field_sql(Field { relation, column }), edits))
    }

    fn qualified(&self, relation: RelationId, column: &str) -> String {
        match (&self[relation].alias, &self[relation].source) {
            (None, Source::Subquery(_)) => column.to_owned(),
            (alias, _) => format!("{}.{column}", self.slice(alias.as_ref().unwrap_or(&self[relation].span))),
        }
    }
}
