//! The `FROM` of one aggregation: a metric's table, and whatever its expressions need joined.

use itertools::Itertools;

use super::expression::{enclosed, replace_metric_calls, replace_names, without_templates};
use super::joins::{Hop, Path};
use super::names::Field;
use super::{Compiler, Request, Result, TimeUnit, decline};
use crate::domain::{Fact, TableDef, has_word};

/// How deeply definitions may refer to each other. One that refers to itself ends here.
pub const MAX_DEPTH: usize = 24;
const IS_NOT_EXCLUDED: &str = " THEN 1 ELSE 0 END = 0";

pub struct Source<'a> {
    pub compiler: Compiler<'a>,
    pub root: &'a TableDef,
    /// When a row counts, and the shortest period that this tells apart.
    pub own_time: Option<String>,
    pub grain: Option<TimeUnit>,
    /// The time under which a row is reported, where an offset or a window moves it.
    pub shown_time: Option<String>,
    /// These follow the spine, as they may read its time.
    pub calendar_joins: Vec<String>,
    pub depth: usize,
    /// Whether names come from the request, where a defined one wins over a column.
    pub reads_request: bool,
    aliases: Vec<(Path<'a>, String)>,
    joins: Vec<String>,
}

impl<'a> Source<'a> {
    pub fn new(compiler: Compiler<'a>, root: &'a TableDef, depth: usize) -> Self {
        let (own_time, grain, shown_time, calendar_joins, joins) = Default::default();
        let aliases = vec![(Path::new(), bare_name(root).to_owned())];
        Self {
            compiler,
            root,
            own_time,
            grain,
            shown_time,
            calendar_joins,
            depth,
            reads_request: false,
            aliases,
            joins,
        }
    }

    pub fn tables(&self) -> String {
        [aliased(self.root, &self.aliases[0].1)].iter().chain(&self.joins).join("\n")
    }

    pub fn table_at(&self, path: &[Hop<'a>]) -> &'a TableDef {
        path.last().map_or(self.root, |hop| hop.to)
    }

    /// The name of the table at the end of `path`, which is joined if it was not yet.
    pub fn alias(&mut self, path: &[Hop<'a>]) -> Result<String> {
        if let Some((_, alias)) = self.aliases.iter().find(|(known, _)| known == path) {
            return Ok(alias.clone());
        }
        let (hop, before) = path.split_last().expect("the root has an alias");
        let own = bare_name(hop.to);
        let is_taken = self.aliases.iter().any(|(_, alias)| alias.eq_ignore_ascii_case(own));
        let alias = if is_taken { format!("joined_{}", self.aliases.len()) } else { own.to_owned() };
        self.aliases.push((path.to_vec(), alias.clone()));
        let outer = (self.shown_time.take(), std::mem::take(&mut self.reads_request));
        let equal = |(own, theirs): &(String, String)| {
            Ok(format!("{} = {}", self.operand(theirs, path)?, self.operand(own, before)?))
        };
        let mut on = hop.on.iter().map(equal).collect::<Result<Vec<_>>>()?;
        let partitions = self.partitions(path)?;
        if partitions.is_empty() {
            self.compiler.check_finds_one(hop)?;
        }
        on.extend(partitions);
        (self.shown_time, self.reads_request) = outer;
        self.joins.push(format!("LEFT JOIN {} ON {}", aliased(hop.to, &alias), on.join(" AND ")));
        Ok(alias)
    }

    /// Matches each partition of the table at the end of `path` to that of the nearest table before it.
    fn partitions(&mut self, path: &[Hop<'a>]) -> Result<Vec<String>> {
        let (compiler, mut on) = (self.compiler, Vec::new());
        let of = |table| compiler.dimensions_of(table).filter(|it| it.partition);
        for own in of(self.table_at(path)) {
            let shared = (0..path.len()).rev().find_map(|hops| {
                let other =
                    of(self.table_at(&path[..hops])).find(|it| it.short_name() == own.short_name())?;
                Some((hops, own.dimension.as_ref()?, other.dimension.as_ref()?))
            });
            if let Some((hops, own, other)) = shared {
                on.push(format!("{} = {}", self.operand(own, path)?, self.operand(other, &path[..hops])?));
            }
        }
        Ok(on)
    }

    /// `text`, written for the table at the end of `at`, and what each of its names stands for.
    pub fn expression(&mut self, text: &str, at: &[Hop<'a>]) -> Result<(String, Vec<Field<'a>>)> {
        if self.depth == MAX_DEPTH {
            decline!("The definition that holds `{text}` refers to itself.");
        }
        self.depth += 1;
        let mut fields = Vec::new();
        let text = replace_metric_calls(&without_templates(text), |request| {
            let sql = self.join_metric(&request, at)?;
            fields.push(Field::of(sql.clone()));
            Ok(sql)
        })?;
        let sql = replace_names(&text, self.compiler.catalog.dialect, |parts| {
            let field = self.field(parts, at)?;
            fields.extend(field.clone());
            Ok(field.map(|field| field.sql))
        })?;
        self.depth -= 1;
        Ok((sql, fields))
    }

    pub fn operand(&mut self, text: &str, at: &[Hop<'a>]) -> Result<String> {
        Ok(enclosed(self.expression(text, at)?.0, self.compiler.catalog.dialect))
    }

    /// In a condition, `metric('orders; by customers.id')` is that metric for the row's own customer.
    fn join_metric(&mut self, request: &Request, at: &[Hop<'a>]) -> Result<String> {
        let ([metric], [by]) = (&request.metrics[..], &request.by[..]) else {
            decline!("In a condition, metric() takes one metric and one `by`.")
        };
        let compiled = self.compiler.compile_at(request, self.depth)?;
        let key = self.named(by.rsplit("__").next().unwrap_or(by), at)?.sql;
        let (alias, dialect) = (format!("figure_{}", self.joins.len()), self.compiler.catalog.dialect);
        let [theirs, value] = [0, 1].map(|column| dialect.quote(&compiled.hints[column].column));
        self.joins.push(format!("LEFT JOIN ({}) AS {alias} ON {alias}.{theirs} = {key}", compiled.unsorted));
        let fill = self.compiler.metrics.metric(metric)?.fill;
        Ok(fill.map_or(format!("{alias}.{value}"), |fill| format!("COALESCE({alias}.{value}, {fill})")))
    }

    /// Conditions that leave out the rows which are confirmed not to count, unless `asked` is about them.
    pub fn exclusions(&mut self, asked: &str) -> Result<Vec<String>> {
        let (compiler, root) = (self.compiler, self.root);
        let mut paths = self.aliases.iter().map(|(path, _)| path.clone()).collect_vec();
        let cascades = |fact: &Fact| matches!(fact, Fact::Exclude { cascade: true, .. });
        let nearest = |owner: &str| {
            let leading = compiler.paths(root).into_iter().filter(|it| self.table_at(it).sql_name == owner);
            leading.min_set_by_key(Vec::len)
        };
        for (owner, cascade) in compiler.withheld_exclusions {
            if paths.iter().any(|it| self.table_at(it).sql_name == *owner)
                || *cascade && !nearest(owner).is_empty()
            {
                decline!(
                    "A confirmed rule leaves out some rows behind this metric, by a column that you may not read. \
                     Whoever runs Tally can allow that column."
                );
            }
        }
        for (owner, _) in compiler.profiles.facts.iter().filter(|(_, facts)| facts.iter().any(cascades)) {
            paths.extend(nearest(owner).into_iter().filter(|path| !paths.contains(path)).collect_vec());
        }
        let (joined, mut kept) = (self.aliases.len(), Vec::new());
        for (place, path) in paths.iter().enumerate() {
            let table = self.table_at(path);
            for fact in compiler.profiles.facts.get(&table.sql_name).into_iter().flatten() {
                if let Fact::Exclude { condition, reads, cascade } = fact
                    && (*cascade || place < joined)
                    && !self.speaks_of(asked, condition, reads)
                {
                    kept.push(format!("CASE WHEN {}{IS_NOT_EXCLUDED}", self.expression(condition, path)?.0));
                }
            }
        }
        Ok(kept)
    }

    /// Whether `asked` holds the text that marks the excluded rows or, with no such text, their column.
    fn speaks_of(&self, asked: &str, condition: &str, reads: &[(String, String)]) -> bool {
        let is_asked = |(table, column): &(String, String)| {
            let Some(table) = self.compiler.catalog.table(table) else { return false };
            let is_key = table.primary_key.contains(column)
                || self.compiler.hops(table).iter().any(|hop| has_word(&hop.on[0].0, column));
            let typed = table.column(column).map_or(column, |it| &it.sql_name);
            !is_key && has_word(asked, &format!("{}.{typed}", bare_name(table)))
        };
        let texts = |sql: &str| {
            sql.split('\'').skip(1).step_by(2).map(|it| it.trim_matches('%').to_owned()).collect_vec()
        };
        let (marks, named) = (texts(condition), texts(asked));
        reads.iter().any(is_asked) && (marks.is_empty() || marks.iter().any(|mark| named.contains(mark)))
    }
}

/// The conditions by which compiled `sql` leaves out the rows that are confirmed not to count.
pub fn exclusions_in(sql: &str) -> impl Iterator<Item = &str> {
    sql.match_indices(IS_NOT_EXCLUDED).filter_map(|(end, _)| Some(sql[..end].rsplit_once("CASE WHEN ")?.1))
}

/// The last part of the table's name, as it must be typed.
fn bare_name(table: &TableDef) -> &str {
    let last = table.sql_name.rsplit('.').next().unwrap_or_default();
    let is_whole = !last.ends_with(['"', '`']) || last.starts_with(['"', '`']);
    if is_whole && !table.name.contains('.') { last } else { "fact" }
}

fn aliased(table: &TableDef, alias: &str) -> String {
    if table.sql_name == alias { alias.to_owned() } else { format!("{} AS {alias}", table.sql_name) }
}
