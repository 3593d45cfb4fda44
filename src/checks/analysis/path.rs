//! Follows rows down through CTEs and subqueries, and carries their columns back up.

use itertools::Itertools;

use super::Analysis;
use crate::domain::{ColumnType, TableDef};
use crate::sql::Edit;
use crate::sql::resolve::{BlockId, ExprId, Field, RelationId, Source};

/// The way from a block down to a relation whose rows it passes on, outermost first.
pub type Path = Vec<RelationId>;

pub fn end(path: &Path) -> RelationId {
    path[path.len() - 1]
}

/// Every stored table whose rows reach `block`.
pub fn tables_read(query: &Analysis, block: BlockId) -> Vec<Path> {
    let below = |&relation: &RelationId| match query.passes_on(relation).filter(|_| query.step()) {
        Some(inner) => {
            tables_read(query, inner).into_iter().map(|rest| [vec![relation], rest].concat()).collect()
        }
        None => query[relation].table().map(|_| vec![relation]).into_iter().collect_vec(),
    };
    query[block].relations.iter().flat_map(below).collect()
}

impl Analysis<'_> {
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
            (_, Some(table)) if table.primary_key.is_empty() && self.has_row_ids(table) => {
                self.dialect.row_id.iter().map(|name| self.qualified(relation, name)).collect_vec()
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

    pub fn has_row_ids(&self, table: &TableDef) -> bool {
        !table.is_view() && !table.is_attached && !self.dialect.row_id.is_empty()
    }

    /// The identity of the rows at the ends of several paths, taken together.
    pub fn identities(&self, paths: &[Path], edits: &mut Vec<Edit>) -> Option<Vec<String>> {
        let each: Option<Vec<_>> = paths.iter().map(|path| self.identity(path, edits)).collect();
        Some(each?.concat())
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
        Some(self.lift(path, self.column_of(*path.last()?, name)?, edits))
    }

    pub fn qualified(&self, relation: RelationId, column: &str) -> String {
        match (&self[relation].alias, &self[relation].source) {
            (None, Source::Subquery(_)) => column.to_owned(),
            (alias, _) => format!("{}.{column}", self.slice(alias.as_ref().unwrap_or(&self[relation].span))),
        }
    }
}
