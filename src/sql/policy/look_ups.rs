//! A masked column may be compared with a file's values, as with one that the asker typed.
//!
//! Each value is a guess, so the columns that are used in this way are reported, to be counted.

use itertools::Itertools;

use super::flow::Flow;
use super::taint::CLEAN;
use super::uses::{TIDYING, is_punctuation};
use crate::domain::{ColumnDef, ColumnType, TableDef};
use crate::sql::resolve::{ExprId, Kind};

/// A recursive CTE can lead back to itself.
const MAX_STEPS: usize = 32;

impl<'a> Flow<'a> {
    pub(super) fn is_supplied(&self, expr: ExprId) -> bool {
        self.supplied(expr).is_some()
    }

    /// The supplied columns that are compared with a protected value, as table and column.
    pub(super) fn look_ups(&self) -> Vec<(String, String)> {
        let query = &self.reading.query;
        let sides = |expr: ExprId| match query[expr].kind {
            Kind::InQuery { query: block, .. } => {
                let found = query[block].outputs.iter().map(|output| output.expr);
                query[expr].children.iter().copied().chain(found).collect()
            }
            _ if self.tests_equality(expr) => query[expr].children.clone(),
            _ => Vec::new(),
        };
        let tests = query.exprs().map(sides).filter(|it| self.any_of(it.iter().copied()).is_protected());
        let columns = tests.flatten().filter_map(|side| self.supplied(side));
        columns.map(|(table, column)| (table.sql_name.clone(), column.name.clone())).unique().collect()
    }

    /// The column whose values `expr` holds, whole or tidied. Anything more could make guesses of its own.
    fn supplied(&self, mut expr: ExprId) -> Option<(&'a TableDef, &'a ColumnDef)> {
        let (query, mut is_text) = (&self.reading.query, false);
        let is_literal = |expr: ExprId, test: fn(&str) -> bool| matches!(&query[expr].kind, Kind::Text(text) if test(text));
        for _ in 0..MAX_STEPS {
            expr = match (query.meanings(expr).exactly_one().ok()?, &query[expr].children[..]) {
                (Kind::Column(fields), _) => {
                    let &field = fields.iter().exactly_one().ok()?;
                    let Some((table, column)) = query.definition(field) else {
                        expr = query.behind(field)?;
                        continue;
                    };
                    // Some engines compare a number with only the first digits of a text.
                    let is_exact = is_text
                        || column.kind == ColumnType::Text
                        || !self.reading.dialect().types.compare_leading_digits;
                    return (self.reading.rules.of(table).is_supplied && is_exact).then_some((table, column));
                }
                (Kind::Output(output), _) => *output,
                (Kind::Call(call), &[only]) if TIDYING.contains(&&*call.name) => only,
                (Kind::Call(call), &[text, from, to])
                    if call.name == "replace"
                        && is_literal(from, is_punctuation)
                        && is_literal(to, str::is_empty) =>
                {
                    text
                }
                (Kind::Cast(target), &[only]) if self.keeps_text(target, CLEAN) => {
                    is_text = true;
                    only
                }
                _ => return None,
            };
        }
        None
    }
}
