//! A figure, read from a query that gives it by date, and written again with other groups.

use itertools::Itertools;

use super::formula::{Formula, FormulaReader, descendants, is_aggregate, side_by_side};
use crate::dialect::Dialect;
use crate::domain::heading::{in_sentence, in_words};
use crate::domain::{Catalog, ColumnDef, TableDef, singular};
use crate::metrics::Declined;
use crate::sql::resolve::{BlockId, ExprId, Field, Kind, Resolved, resolve};
use crate::sql::{Edit, splice};

const FORM: &str = "The SQL must be one SELECT of a date or timestamp and then one aggregate figure, grouped by \
    the date, with no HAVING, DISTINCT, LIMIT or window function.";

pub struct Figure<'c> {
    pub dialect: Dialect,
    /// The name of its column.
    pub name: String,
    /// `None` for a figure such as a median, which is not made of its rows' contributions.
    pub formula: Option<Formula>,
    pub sources: Vec<Source<'c>>,
    /// Any `WITH` clause.
    pub(super) opening: String,
    expression: String,
    /// The name under which several sources stand side by side.
    union_alias: Option<String>,
}

/// The rows that some of the figure's aggregates cover.
pub struct Source<'c> {
    pub block: BlockId,
    pub time: String,
    pub columns: Vec<Reachable<'c>>,
    /// The name and the SQL of each further group that the query has.
    pub groups: Vec<(String, String)>,
    /// Whether `time` is a stored column.
    is_bare: bool,
    from: String,
    filter: Option<String>,
    /// Its part of the select list, where it is one of several.
    values: String,
}

/// A stored column that a source can name as it stands.
pub struct Reachable<'c> {
    pub table: &'c TableDef,
    pub column: &'c ColumnDef,
    pub sql: String,
    /// Columns with the same number come from one row.
    pub relation: usize,
    /// Whether the figure is computed from it, so that it would explain itself.
    pub is_measured: bool,
}

/// How to group the rows of one source.
#[derive(Default)]
pub struct Grouping {
    pub groups: Vec<String>,
    pub joins: Vec<String>,
    pub conditions: Vec<String>,
}

impl<'c> Figure<'c> {
    pub fn read(sql: &str, catalog: &'c Catalog) -> Result<Self, Declined> {
        let query = resolve(sql, catalog).map_err(|refusal| Declined(refusal.to_string()))?;
        Self::of(&query).ok_or_else(|| Declined(FORM.into()))
    }

    fn of(query: &Resolved<'c>) -> Option<Self> {
        let top = &query[query.top()];
        let figure =
            top.outputs.last().filter(|_| top.outputs.len() > 1 && is_plain_grouping(query, query.top()))?;
        let aggregates = descendants(query, figure.expr).filter(|it| is_aggregate(query, *it)).collect_vec();
        let is_side_by_side = aggregates.iter().all(|it| side_by_side(query, *it).is_some());
        let (keys, text) = (top.outputs.len() - 1, |expr: ExprId| qualified(query, expr));
        let union = top.relations.first().map(|it| &query[*it]).filter(|_| is_side_by_side);
        let blocks = match union {
            _ if aggregates.is_empty() => return None,
            Some(_) if top.relations.len() > 1 || top.filter.is_some() => return None,
            Some(union) => query[union.query()?].arms.clone(),
            None => vec![query.top()],
        };
        Some(Self {
            dialect: query.catalog.dialect,
            name: Some(figure.name.clone()).filter(|_| figure.aliased).unwrap_or_else(|| "value".into()),
            formula: FormulaReader { query, text: &text }.read(figure.expr),
            sources: blocks.into_iter().map(|block| Source::of(query, block, keys)).collect::<Option<_>>()?,
            opening: query.slice(&(top.span.start..top.body.start)).to_owned(),
            expression: if union.is_some() { query.text(figure.expr).to_owned() } else { text(figure.expr) },
            union_alias: union.map(|union| union.name.clone()),
        })
    }

    pub fn is_ratio(&self) -> bool {
        self.formula.as_ref().is_some_and(Formula::is_ratio)
    }

    /// Whether the parts of a split add up to the whole.
    pub fn adds_up(&self) -> bool {
        self.formula.as_ref().is_some_and(|formula| !formula.counts_distinct())
    }

    pub fn has_bare_time(&self) -> bool {
        self.sources.iter().all(|source| source.is_bare)
    }

    /// What its rows are, if it is clear which table that is, and its name is a plural.
    pub fn rows_in_words(&self) -> Option<String> {
        let columns = &self.sources.iter().exactly_one().ok()?.columns;
        let is_clear = columns.iter().all(|it| it.relation == 0 || !it.is_measured);
        columns
            .first()
            .filter(|it| is_clear && singular(&it.table.name) != it.table.name)
            .map(|it| in_sentence(&in_words(&it.table.name)))
    }

    /// A whole query, from one that [`Self::grouped`] or a source wrote.
    pub fn statement(&self, query: &str) -> String {
        format!("{}{query}", self.opening)
    }

    /// The figure as it was written, by the groups that `grouping` gives for each source. `names` are those of
    /// the groups and then of the figure.
    pub fn grouped(&self, names: &[&str], grouping: impl Fn(usize, &Source) -> Grouping) -> String {
        let Some((name, keys)) = names.split_last() else { return String::new() };
        let figure = format!("{} AS {name}", self.expression);
        let mut arms = self.sources.iter().enumerate().map(|(place, source)| {
            let mut grouping = grouping(place, source);
            grouping.groups.iter_mut().zip(keys).for_each(|(group, key)| *group += &format!(" AS {key}"));
            source.select(&grouping, if self.union_alias.is_some() { &source.values } else { &figure })
        });
        let arms = arms.join("\nUNION ALL\n");
        match &self.union_alias {
            Some(alias) => {
                format!(
                    "SELECT {}, {figure}\nFROM (\n{arms}\n) AS {alias}\n{}",
                    keys.join(", "),
                    group_by(keys.len())
                )
            }
            None => arms,
        }
    }
}

impl<'c> Source<'c> {
    /// The first `keys` outputs of `block` are its groups.
    fn of(query: &Resolved<'c>, id: BlockId, keys: usize) -> Option<Self> {
        let (block, text) = (&query[id], |expr: ExprId| qualified(query, expr));
        let (groups, values) =
            block.outputs.split_at_checked(keys).filter(|_| is_plain_grouping(query, id))?;
        let day = groups.first()?.expr;
        // A bare time lets an index serve.
        let start_of = query.catalog.dialect.times.start_of;
        let is_cut_to_day =
            |inner: &ExprId| start_of(query.text(*inner), "day").eq_ignore_ascii_case(query.text(day));
        let time = descendants(query, day).skip(1).find(is_cut_to_day).unwrap_or(day);
        let is_bare = matches!(&query[time].kind, Kind::Column(fields) if fields.iter().all(|it| stored(query, *it).is_some()));
        let measured = values.iter().flat_map(|value| query.base_columns(value.expr)).collect_vec();
        let fields = block.relations.iter().enumerate().flat_map(|(place, &relation)| {
            (0..query[relation].columns.len()).map(move |column| (place, Field { relation, column }))
        });
        let columns = fields.filter_map(|(relation, field)| {
            let (table, column) = stored(query, field)?;
            let is_measured = measured.iter().any(|it| std::ptr::eq(it.column, column));
            Some(Reachable { table, column, sql: name_of(query, field), relation, is_measured })
        });
        let value = |it: &crate::sql::resolve::Output| format!("{} AS {}", text(it.expr), it.name);
        Some(Self {
            block: id,
            time: text(time),
            is_bare,
            columns: columns.collect(),
            groups: groups[1..].iter().map(|group| (group.name.clone(), text(group.expr))).collect(),
            from: splice(&query.sql, block.from.as_ref()?, &qualifiers(query, id)),
            filter: block.filter.map(text),
            values: values.iter().map(value).join(", "),
        })
    }

    /// `values` are aggregates over this source's rows.
    pub fn select(&self, Grouping { groups, joins, conditions }: &Grouping, values: &str) -> String {
        let tables = [&self.from].into_iter().chain(joins.iter().unique()).map(|it| it.trim()).join("\n");
        let own = self.filter.iter().map(|filter| format!("({filter})"));
        let conditions = own.chain(conditions.iter().cloned()).join("\n  AND ");
        format!(
            "SELECT {}, {values}\nFROM {tables}\nWHERE {conditions}\n{}",
            groups.join(", "),
            group_by(groups.len())
        )
    }
}

pub fn group_by(groups: usize) -> String {
    format!("GROUP BY {}", (1..=groups).join(", "))
}

/// Whether the block only groups its rows, so that grouping them otherwise gives the same figure.
fn is_plain_grouping(query: &Resolved, id: BlockId) -> bool {
    let block = &query[id];
    let has_window = |expr: ExprId| matches!(&query[expr].kind, Kind::Call(call) if call.window.is_some());
    block.aggregated
        && !block.group.is_empty()
        && !(block.distinct || block.open || block.having.is_some() || block.first_filter.is_some())
        && block.limit.is_none()
        && block.distinct_on.is_empty()
        && !query.exprs().any(|expr| query[expr].block == id && has_window(expr))
}

/// The table's or the view's column that `field` passes on unchanged.
fn stored<'c>(query: &Resolved<'c>, field: Field) -> Option<(&'c TableDef, &'c ColumnDef)> {
    query.definition(field).or_else(|| match &query[query.behind(field)?].kind {
        Kind::Column(fields) => stored(query, *fields.first()?),
        _ => None,
    })
}

/// [`Resolved::field_sql`], with quotes only where the catalog has them, as people read this SQL.
fn name_of(query: &Resolved, field: Field) -> String {
    let relation = &query[field.relation];
    match query.definition(field).filter(|(_, column)| column.name == relation.columns[field.column]) {
        Some((_, column)) => {
            format!("{}.{}", query.slice(relation.alias.as_ref().unwrap_or(&relation.span)), column.sql_name)
        }
        None => query.field_sql(field),
    }
}

/// The edits that put its table before each of the block's columns, so that a further join confuses none.
fn qualifiers(query: &Resolved, block: BlockId) -> Vec<Edit> {
    let edit = |expr: ExprId| match &query[expr].kind {
        Kind::Column(fields) if query[expr].implied.is_none() && !query.text(expr).contains('.') => {
            let field = fields.iter().exactly_one().ok().filter(|it| query[it.relation].block == block)?;
            Some(Edit::replace(&query[expr].span, name_of(query, *field)))
        }
        Kind::Output(output)
            if query[expr].block == block && query[*output].span.end < query[expr].span.start =>
        {
            Some(Edit::replace(&query[expr].span, format!("({})", query.text(*output))))
        }
        _ => None,
    };
    query.exprs().filter_map(edit).collect()
}

fn qualified(query: &Resolved, expr: ExprId) -> String {
    splice(&query.sql, &query[expr].span, &qualifiers(query, query[expr].block)).trim().to_owned()
}
