//! Finds the parts of a query that one database can run by itself.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::OtherDatabase;
use super::portable::is_plain;
use super::rewrite::{Rewrite, contains, rewritten};
use crate::domain::{Column, ColumnType, TableDef};
use crate::sql::resolve::{BlockId, ExprId, Kind, RelationId, Resolved, Source, Span};

/// A subquery, a CTE or a table, whose rows are fetched so that the rest can run elsewhere.
pub struct Side {
    /// In the dialect of its own database.
    pub sql: String,
    /// The names that the rest of the query uses. A type is what the catalog says, if it says.
    pub columns: Vec<Column>,
    /// The tables that it reads.
    pub tables: String,
    part: Part,
}

enum Part {
    Block(BlockId),
    /// With the conditions that went with it.
    Table(RelationId, Vec<ExprId>),
}

impl Side {
    /// Makes the query read the table `name` in its place.
    pub fn replaced_by(&self, query: &Resolved, name: &str) -> Vec<Rewrite> {
        match &self.part {
            Part::Block(block) => {
                vec![Rewrite::replace(&query[*block].span, format!("SELECT * FROM {name}"))]
            }
            Part::Table(relation, conditions) => {
                let met = conditions.iter().map(|&it| Rewrite::replace(&query[it].span, "1 = 1"));
                met.chain([in_place_of(query, *relation, name)]).collect()
            }
        }
    }
}

pub fn in_place_of(query: &Resolved, relation: RelationId, source: &str) -> Rewrite {
    let own = &query[relation];
    let written = query.slice(&own.span).rsplit('.').next().unwrap_or_default();
    let is_bare = written.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    match own.alias {
        Some(_) => Rewrite::replace(&own.span, source),
        None if is_bare => Rewrite::replace(&own.span, format!("{source} AS {written}")),
        None => {
            Rewrite::replace(&own.span, format!("{source} AS {}", query.catalog.dialect.quote(&own.name)))
        }
    }
}

/// The places of the columns of a table that the query reads. There is at least one.
pub fn used_columns(query: &Resolved, relation: RelationId, table: &TableDef) -> BTreeSet<usize> {
    let own = &query[relation];
    let is_renamed = own.columns.iter().zip(&table.columns).any(|(name, column)| *name != column.name);
    let mut is_whole = is_renamed || !query.has_known_names() || !own.left_out.is_empty();
    let mut used = BTreeSet::new();
    for expr in query.exprs() {
        match &query[expr].kind {
            Kind::Column(fields) => {
                used.extend(fields.iter().filter(|it| it.relation == relation).map(|it| it.column))
            }
            Kind::Row(row) => is_whole |= *row == relation,
            _ => {}
        }
    }
    used.retain(|&column| column < table.columns.len());
    used.extend(0..if is_whole { table.columns.len() } else { usize::from(used.is_empty()) });
    used
}

/// Splits off the sides of one database.
pub struct Splitter<'a> {
    pub query: &'a Resolved<'a>,
    /// `None` for the turn's own database.
    pub other: Option<&'a OtherDatabase>,
    pub owns: &'a dyn Fn(&TableDef) -> bool,
}

impl Splitter<'_> {
    /// The largest parts, so that the database filters and adds up all that it can.
    pub fn sides(&self) -> Vec<Side> {
        let query = self.query;
        let mut blocks =
            query.blocks().filter(|&it| it != query.top() && self.stands_alone(it)).collect_vec();
        let all = blocks.clone();
        blocks.retain(|&block| !all.iter().any(|&outer| outer != block && self.is_inside(block, outer)));
        let is_left = |&id: &RelationId| !blocks.iter().any(|&block| self.is_inside(query[id].block, block));
        let tables = query.relations().filter(is_left);
        let tables =
            tables.filter_map(|id| Some((id, query[id].table().filter(|table| (self.owns)(table))?)));
        let of_tables = tables.map(|(relation, table)| self.of_table(relation, table)).collect_vec();
        blocks.iter().map(|&block| self.of_block(block)).chain(of_tables).collect()
    }

    fn is_inside(&self, block: BlockId, outer: BlockId) -> bool {
        std::iter::successors(Some(block), |&block| self.query[block].parent).any(|block| block == outer)
    }

    fn relations_in(&self, block: BlockId) -> impl Iterator<Item = RelationId> {
        self.query.relations().filter(move |&id| self.is_inside(self.query[id].block, block))
    }

    fn stands_alone(&self, block: BlockId) -> bool {
        let (query, own) = (self.query, &self.query[block]);
        let is_own = |id: RelationId| match &query[id].source {
            Source::Table(table) => (self.owns)(table),
            Source::Cte(cte) => *cte != block && self.is_inside(*cte, block),
            Source::Subquery(_) => true,
            Source::Function(_) => self.other.is_none(),
            Source::Unknown => false,
        };
        let names = own.outputs.iter().filter(|it| !it.name.is_empty()).map(|it| it.name.to_lowercase());
        !own.open
            && !own.correlated
            && names.into_iter().all_unique()
            && self.relations_in(block).all(is_own)
            && self.relations_in(block).any(|id| query[id].table().is_some())
            && self.can_travel(&own.span)
    }

    /// Whether the text at `span` means the same to the database that is to run it.
    fn can_travel(&self, span: &Span) -> bool {
        let query = self.query;
        let is_cut = |block: BlockId| query[block].limit.is_some() && contains(span, &query[block].span);
        self.other.is_none_or(|other| other.reader.dialect().understands(query.catalog.dialect))
            || !query.slice(span).contains(['"', '`', '\\', '['])
                && !query.blocks().any(is_cut)
                && query.exprs().filter(|&it| contains(span, &query[it].span)).all(|it| is_plain(query, it))
    }

    fn of_block(&self, block: BlockId) -> Side {
        let query = self.query;
        let tables = self.relations_in(block).filter_map(|id| Some((id, query[id].table()?))).collect_vec();
        let renamed = tables.iter().filter_map(|&(id, table)| self.under_seen_names(id, table)).collect_vec();
        let columns = query[block].outputs.iter().enumerate().map(|(at, output)| {
            let name = if output.name.is_empty() { format!("tally_{at}") } else { output.name.clone() };
            Column::new(name, ColumnType::Other)
        });
        Side {
            sql: rewritten(query, &query[block].span, &renamed),
            columns: columns.collect(),
            tables: tables.iter().map(|(_, table)| &table.sql_name).unique().join(", "),
            part: Part::Block(block),
        }
    }

    fn of_table(&self, relation: RelationId, table: &TableDef) -> Side {
        let (query, own) = (self.query, &self.query[relation]);
        let columns =
            used_columns(query, relation, table).into_iter().map(|at| &table.columns[at]).collect_vec();
        let conditions = match query[own.block].filter.filter(|_| !own.optional) {
            Some(filter) if query[filter].kind == Kind::And => query[filter].children.clone(),
            filter => Vec::from_iter(filter),
        };
        let conditions = conditions.into_iter().filter(|&it| self.concerns_only(it, relation)).collect_vec();
        let filter = conditions.iter().map(|&it| format!(" AND ({})", query.text(it))).join("");
        let source = rewritten(query, &own.span, &Vec::from_iter(self.under_seen_names(relation, table)));
        let alias = own.alias.as_ref().map(|_| format!(" AS {}", self.quoted(&own.name))).unwrap_or_default();
        let list = columns.iter().map(|column| self.quoted(&column.name)).join(", ");
        Side {
            sql: format!("SELECT {list} FROM {source}{alias} WHERE 1 = 1{filter}"),
            columns: columns.iter().map(|column| Column::new(&column.name, column.kind)).collect(),
            tables: table.sql_name.clone(),
            part: Part::Table(relation, conditions),
        }
    }

    fn concerns_only(&self, condition: ExprId, relation: RelationId) -> bool {
        let (query, span) = (self.query, &self.query[condition].span);
        let mut parts = query.exprs().filter(|&it| contains(span, &query[it].span));
        self.can_travel(span)
            && parts.all(|part| match &query[part].kind {
                Kind::Column(fields) => fields.iter().all(|field| field.relation == relation),
                Kind::Output(_)
                | Kind::Row(_)
                | Kind::Subquery(_)
                | Kind::Exists(_)
                | Kind::InQuery { .. } => false,
                _ => true,
            })
    }

    /// Makes another database's table answer to the names that the query knows it by.
    fn under_seen_names(&self, relation: RelationId, table: &TableDef) -> Option<Rewrite> {
        let (query, own) = (self.query, &self.query[relation]);
        let (_, original) = self.other?.original(&table.sql_name)?;
        let columns = used_columns(query, relation, table).into_iter();
        let mut list = columns.map(|at| {
            format!("{} AS {}", original.columns[at].sql_name, self.quoted(&table.columns[at].name))
        });
        let alias =
            if own.alias.is_some() { String::new() } else { format!(" AS {}", self.quoted(&own.name)) };
        Some(Rewrite::replace(
            &own.span,
            format!("(SELECT {} FROM {}){alias}", list.join(", "), original.sql_name),
        ))
    }

    /// A name of the query, for the database that runs the side.
    fn quoted(&self, name: &str) -> String {
        let host = self.query.catalog.dialect;
        match self.other.map(|other| other.reader.dialect()).filter(|dialect| !dialect.understands(host)) {
            Some(dialect) => dialect.quote(&(dialect.fold_name)(&name.to_lowercase(), false)),
            None => host.quote(name),
        }
    }
}
