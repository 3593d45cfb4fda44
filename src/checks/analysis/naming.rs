//! What the query and the asker call things.

use super::Analysis;
use crate::checks::wording;
use crate::domain::TableDef;
use crate::say;
use crate::sql::resolve::{ExprId, RelationId};

impl Analysis<'_> {
    /// The alias of the output that is exactly `expr`.
    pub fn alias_of(&self, expr: ExprId) -> Option<&str> {
        let outputs = &self[self[expr].block].outputs;
        outputs.iter().find(|output| output.aliased && output.expr == expr).map(|output| output.name.as_str())
    }

    /// What to call `expr` in front of an asker.
    pub fn label(&self, expr: ExprId) -> String {
        let expr = self.unaliased(expr);
        let root = self.ancestors(expr).last().unwrap_or(expr);
        let first_column =
            || self.base_columns(expr).first().map(|base| wording::column(base.table, &base.column.name));
        let alias = || {
            self.alias_of(root)
                .or(self.alias_of(self.source(expr)))
                .filter(|alias| alias.len() > 2)
                .map(wording::name)
        };
        self.stored(expr)
            .map(|stored| stored.label())
            .or_else(alias)
            .or_else(first_column)
            .unwrap_or_else(|| say!("check-figure"))
    }

    /// The table whose rows a relation holds, or starts from.
    pub fn first_table(&self, relation: RelationId) -> Option<&TableDef> {
        let inner = self[relation].query().and_then(|block| self[block].relations.first());
        self[relation]
            .table()
            .or_else(|| self.first_table(*inner.filter(|it| **it != relation && self.step())?))
    }

    /// What one row of a relation is, for comparing with other names and for the model.
    pub fn noun(&self, relation: RelationId) -> String {
        self.first_table(relation).map_or("row".into(), wording::noun)
    }

    /// The same in an asker's words.
    pub fn row(&self, relation: RelationId) -> String {
        self.first_table(relation).map_or_else(|| say!("check-row"), wording::row)
    }

    pub fn rows(&self, relation: RelationId) -> String {
        wording::several(self.row(relation))
    }
}
