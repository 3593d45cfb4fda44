//! A block's conditions, gathered by the stored column that they test.

use itertools::Itertools;

use crate::checks::analysis::{Analysis, Stored, Test};
use crate::checks::wording;
use crate::say;
use crate::sql::resolve::{BlockId, Clause, Comparison, ExprId, Kind};

pub const MAX_LISTED: usize = 5;

/// Every condition that one block puts on one stored column.
pub struct Filter<'a> {
    pub column: Stored<'a>,
    pub conditions: Vec<ExprId>,
    /// The same, as SQL on the column's table alone.
    pub sql: String,
}

impl Filter<'_> {
    /// For any row of its table that passes it.
    pub fn probe(&self) -> String {
        self.column.any_row_where(&self.sql)
    }

    /// Those of its conditions that compare the column with constants, and are not negated.
    pub fn tests(&self, query: &Analysis) -> Vec<Test> {
        self.conditions.iter().filter_map(|&it| query.test(it)).filter(|test| !test.negated).collect()
    }

    pub fn is_required(&self, query: &Analysis) -> bool {
        self.conditions.iter().all(|&it| query.is_required(it))
    }

    /// Whether it names rows by a declared key, so that an index finds them.
    pub fn picks_by_key(&self, query: &Analysis) -> bool {
        let Stored { table, column, .. } = self.column;
        let mut keys = [&table.primary_key].into_iter().chain(&table.unique_keys);
        keys.any(|key| key.len() == 1 && key[0] == column.name)
            && self.is_required(query)
            && wanted(query, self).is_some_and(|(subject, _)| query.stored(subject).is_some())
    }

    /// Whether its column is told by its ends, and not by its values.
    pub fn has_range(&self) -> bool {
        self.column.is_date() || self.column.column.kind.is_number()
    }
}

pub fn filters<'a>(query: &Analysis<'a>, block: BlockId) -> Vec<Filter<'a>> {
    let mut filters: Vec<Filter> = Vec::new();
    for condition in query.conditions(block) {
        let keeps_rows = query[condition].clause == Clause::On
            && query.relations_read(condition).iter().any(|&relation| query[relation].optional);
        let is_anti_join = query[condition].kind == (Kind::IsNull { negated: false })
            && query.relations_read(condition).iter().any(|&relation| query[relation].optional);
        let Some((column, sql)) = query.on_table(condition).filter(|_| !keeps_rows && !is_anti_join) else {
            continue;
        };
        match filters.iter_mut().find(|filter| filter.column.field == column.field) {
            Some(filter) => {
                filter.conditions.push(condition);
                filter.sql += &format!(" AND {sql}");
            }
            None => filters.push(Filter { column, conditions: vec![condition], sql }),
        }
    }
    filters
}

/// The subject and the values of a filter that is one `=` or `IN`.
pub fn wanted(query: &Analysis, filter: &Filter) -> Option<(ExprId, Vec<String>)> {
    let test = query.test(*filter.conditions.iter().exactly_one().ok()?).filter(|test| !test.negated)?;
    let values =
        test.bounds.iter().map(|&(how, bound)| query.literal(bound).filter(|_| how == Comparison::Equal));
    Some((test.subject, values.collect::<Option<_>>()?))
}

/// A filter in words, with its column called `name`.
pub fn describe(query: &Analysis, filter: &Filter, name: &str) -> String {
    match wanted(query, filter).filter(|_| filter.column.sensitivity().is_ordinary()) {
        Some((_, values)) => {
            let values = wording::any_quoted(values.iter().take(MAX_LISTED));
            say!("check-filter", name = name, values = values)
        }
        None => say!("check-filter-asked", name = name),
    }
}

/// A filter's column as SQL in `block`, and a probe of what it holds in the rows that pass every other filter.
pub fn rest_probe(query: &Analysis, block: BlockId, filter: &Filter) -> Option<(String, String)> {
    let reference = query.columns(filter.conditions[0]).into_iter().find(|&it| query.stored(it).is_some());
    let column = query.sql_of(reference.filter(|_| filter.column.sensitivity().is_ordinary())?);
    let rows = query.rows_without(block, &[], &filter.conditions, &[format!("{column} IS NOT NULL")]);
    let sql = match filter.has_range() {
        true => format!("SELECT MIN({column}), MAX({column}) {rows}"),
        false => format!("SELECT DISTINCT {column} {rows} ORDER BY 1 LIMIT {}", MAX_LISTED + 1),
    };
    Some((column, query.beside(block, &[], sql)))
}
