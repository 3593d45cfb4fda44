//! Reads from a query whether each of its columns adds up, and whether it is a percentage.

use super::wording::among;
use crate::domain::{Derivation, Sum, Table};
use crate::sql::resolve::{Call, ExprId, Kind, Resolved};

/// Bounds the walk through recursive and much reused subqueries.
const MOST_STEPS: usize = 200;
const ADDING: &str = "sum total count count_if";
const KEEPING: &str = "coalesce ifnull nullif round trunc truncate floor ceil";

pub fn mark_derivations(table: &mut Table, query: &Resolved) {
    let top = &query[query.top()];
    if top.open || top.outputs.len() != table.columns.len() {
        return;
    }
    for (column, output) in table.columns.iter_mut().zip(&top.outputs) {
        if column.kind.is_number() {
            column.derivation = Walk { query, steps: 0 }.derive(output.expr);
        }
    }
}

struct Walk<'a> {
    query: &'a Resolved<'a>,
    steps: usize,
}

impl Walk<'_> {
    fn derive(&mut self, expr: ExprId) -> Derivation {
        let query = self.query;
        let children = &query[expr].children[..];
        self.steps += 1;
        match &query[expr].kind {
            _ if self.steps > MOST_STEPS => Derivation::default(),
            Kind::Column(fields) => self.worst(fields.first().and_then(|&field| query.behind(field))),
            Kind::Output(output) => self.derive(*output),
            Kind::Either(sources) => self.worst(sources.iter().copied()),
            Kind::Subquery(block) if !query[*block].correlated => Derivation::default(),
            Kind::Subquery(block) => self.worst(query[*block].outputs.first().map(|output| output.expr)),
            Kind::Call(call) => self.call(expr, call),
            Kind::Arithmetic(sign @ ('*' | '/')) => self.product(*sign, children),
            Kind::Arithmetic('+' | '-') | Kind::Cast(_) | Kind::Negate | Kind::Case { .. } => {
                self.worst(children.iter().copied())
            }
            _ => Derivation::default(),
        }
    }

    fn worst(&mut self, parts: impl IntoIterator<Item = ExprId>) -> Derivation {
        let parts: Vec<Derivation> = parts.into_iter().map(|part| self.derive(part)).collect();
        Derivation {
            sum: parts.iter().filter_map(|part| part.sum).min(),
            times_100: parts.iter().filter_map(|part| part.times_100).max(),
        }
    }

    fn call(&mut self, expr: ExprId, call: &Call) -> Derivation {
        let adding = |sum| Derivation { sum: Some(sum), times_100: None };
        let first = call.arguments.first().copied();
        match call.name.as_str() {
            "avg" => {
                let scaled =
                    self.worst(first).times_100 == Some(true) || first.is_some_and(|it| self.holds_100(it));
                Derivation { sum: Some(Sum::Meaningless), times_100: Some(scaled) }
            }
            _ if call.window.is_some() => adding(Sum::Meaningless),
            "count" if call.distinct && first.is_some_and(|it| self.falls_in_one_group(expr, it)) => {
                adding(Sum::Meaningful)
            }
            name if name == "approx_distinct" || call.distinct && call.aggregate => adding(Sum::Doubtful),
            name if among(ADDING, name) => adding(Sum::Meaningful),
            _ if call.aggregate => adding(Sum::Meaningless),
            name if among(KEEPING, name) => self.worst(first),
            _ => Derivation::default(),
        }
    }

    fn product(&mut self, sign: char, factors: &[ExprId]) -> Derivation {
        let mut derivation = self.worst(factors.iter().copied());
        if sign == '/' && factors.last().is_some_and(|&divisor| self.constant(divisor).is_none()) {
            let scaled = derivation.times_100 == Some(true) || self.holds_100(factors[0]);
            derivation = Derivation { sum: Some(Sum::Meaningless), times_100: Some(scaled) };
        } else if sign == '*' && derivation.times_100.is_some() {
            let is_100 = factors.iter().any(|&factor| self.constant(factor) == Some(100.0));
            derivation.times_100 = derivation.times_100.max(Some(is_100));
        }
        derivation
    }

    fn constant(&self, expr: ExprId) -> Option<f64> {
        let mut casts = std::iter::successors(Some(&self.query[expr]), |outer| match outer.kind {
            Kind::Cast(_) => Some(&self.query[*outer.children.first()?]),
            _ => None,
        });
        casts.find_map(|inner| match &inner.kind {
            Kind::Number(digits) => digits.parse().ok(),
            _ => None,
        })
    }

    /// Whether 100 is a factor or a result, as in `100.0 * won` or `CASE … THEN 100`.
    fn holds_100(&self, expr: ExprId) -> bool {
        let mut pending = vec![expr];
        while let Some(next) = pending.pop() {
            match &self.query[next].kind {
                Kind::Number(_) if self.constant(next) == Some(100.0) => return true,
                Kind::Arithmetic('*') | Kind::Cast(_) | Kind::Case { .. } | Kind::Call(_) => {
                    pending.extend(&self.query[next].children)
                }
                _ => {}
            }
        }
        false
    }

    /// Whether `counted` is a table's key, and the groups are made of that table's own columns.
    fn falls_in_one_group(&self, call: ExprId, counted: ExprId) -> bool {
        let [key] = self.query.base_columns(counted)[..] else { return false };
        let groups = self.query[self.query[call].block].group.iter();
        key.table.primary_key == [key.column.name.as_str()]
            && groups
                .flat_map(|&group| self.query.base_columns(group))
                .all(|base| base.table.sql_name == key.table.sql_name)
    }
}
