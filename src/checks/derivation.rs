//! Reads from a query and the keys of its tables what each column is, and whether it adds up.

use itertools::Itertools;

use super::analysis::{Analysis, Stored};
use super::rules::confirmed_unit;
use crate::domain::{ColumnType, Derivation, Fact, Grain, Meaning, Sum, Table, TableDef, among, has_word};
use crate::sql::resolve::{BaseColumn, BlockId, Call, ExprId, Kind, RelationId};

/// Bounds the walk through recursive and much reused subqueries.
const MAX_STEPS: usize = 200;
const KEEPING: &str = "coalesce ifnull nullif round trunc truncate floor ceil abs";

pub fn mark_derivations(table: &mut Table, query: &Analysis) {
    let top = &query[query.top()];
    if top.open || top.outputs.len() != table.columns.len() {
        return;
    }
    for (column, output) in table.columns.iter_mut().zip(&top.outputs) {
        column.derivation = Walk { query, name: &column.name, steps: 0 }.derive(output.expr, &[]);
        column.unit = confirmed_unit(query, output.expr).unwrap_or_default().to_owned();
        let is_date = |base: &BaseColumn| is_date(base.column.kind);
        if column.kind == ColumnType::Text && query.base_columns(output.expr).iter().any(is_date) {
            column.derivation.meaning = Some(Meaning::Period);
        }
    }
}

struct Walk<'a> {
    query: &'a Analysis<'a>,
    /// The name of the result's column.
    name: &'a str,
    steps: usize,
}

impl<'a> Walk<'a> {
    /// `factors` are the relations whose values `expr` is multiplied by.
    fn derive(&mut self, expr: ExprId, factors: &[RelationId]) -> Derivation {
        let query = self.query;
        let children = &query[expr].children[..];
        self.steps += 1;
        match &query[expr].kind {
            _ if self.steps > MAX_STEPS => capped(Derivation::default(), Some(Sum::Unproved)),
            Kind::Column(fields) if !fields.is_empty() => {
                let own = match query.stored_field(fields[0]) {
                    Some(stored) => self.stored(expr, stored),
                    None => self.stacked(query.behind(fields[0])),
                };
                capped(own, self.repeats(query[expr].block, &[], &[factors, &[fields[0].relation]].concat()))
            }
            Kind::Output(output) => self.derive(*output, factors),
            // One arm may be the total of another, or a different measure.
            Kind::Either(arms) => {
                let own = self.stacked(arms.iter().copied());
                capped(own, own.sum.and(Some(Sum::Unproved)))
            }
            Kind::Subquery(block) => self.subquery(expr, *block),
            Kind::Call(call) => self.call(expr, call, factors),
            Kind::Arithmetic(sign @ ('*' | '/')) => {
                self.product(*sign, children, &[factors, &query.relations_read(expr)].concat())
            }
            Kind::Arithmetic('+' | '-') => computed(self.worst(children.iter().copied(), factors)),
            Kind::Cast(_) | Kind::Negate => self.worst(children.iter().copied(), factors),
            Kind::Case { operand } => {
                let results = children[usize::from(*operand)..].chunks(2).filter_map(<[_]>::last);
                self.worst(results.copied(), factors)
            }
            _ => Derivation::default(),
        }
    }

    fn worst(&mut self, parts: impl IntoIterator<Item = ExprId>, factors: &[RelationId]) -> Derivation {
        worst_of(&parts.into_iter().map(|part| self.derive(part, factors)).collect_vec())
    }

    /// The values that different rows of one column take.
    fn stacked(&mut self, arms: impl IntoIterator<Item = ExprId>) -> Derivation {
        let arms = arms.into_iter().map(|arm| self.derive(arm, &[])).collect_vec();
        let are_alike = arms.iter().map(|arm| arm.meaning == Some(Meaning::Count)).all_equal();
        let own = worst_of(&arms);
        Derivation { mixes_measures: own.mixes_measures || !are_alike, ..own }
    }

    fn stored(&self, expr: ExprId, Stored { table, column, .. }: Stored<'a>) -> Derivation {
        let (query, name, dates) = (self.query, &column.name, self.dates(table));
        let is_key = table.primary_key.contains(name)
            || table.unique_keys.iter().any(|key| *key == [name.as_str()])
            || query.links(table).any(|key| key.columns.contains(name));
        let meaning = match column.kind {
            _ if column.declared_type == "money" => Some(Meaning::Money),
            // MySQL has one type for times of day and for spans of time.
            ColumnType::Time => has_word(&name.replace('_', " "), "duration").then_some(Meaning::Duration),
            _ if dates.contains(&name) => Some(Meaning::Period),
            _ if is_key => Some(Meaning::Identifier),
            // A total or a value is not always money, so the result's own name decides that.
            _ => Meaning::by_name(name).filter(|meaning| *meaning == Meaning::Identifier),
        };
        let over_time = Some(self.over_time(expr)).filter(|sum| *sum != Sum::Unproved || !dates.is_empty());
        // Rows differ in a date or a unit that the query never reads, though the result cannot show it.
        let is_unread = |other: &String| {
            let mut read = query.exprs().filter_map(|it| query.stored_here(it));
            !read.any(|it| it.table.sql_name == table.sql_name && it.column.name == *other)
        };
        let units = query.profiles.facts(&table.sql_name).iter().filter_map(|fact| match fact {
            Fact::UnitColumn { column, by } => Some((column, by)),
            _ => None,
        });
        let sum = match () {
            () if units.clone().any(|(of, by)| of == name && is_unread(by)) => Some(Sum::MixedUnits),
            () if !dates.is_empty() && dates.into_iter().all(is_unread) => over_time,
            // A view may hide a join or an average.
            () => table.is_view().then_some(Sum::Unproved),
        };
        let holds_units = units.clone().any(|(_, by)| by == name);
        Derivation { meaning, sum, over_time, holds_units, ..Derivation::default() }
    }

    fn call(&mut self, expr: ExprId, call: &Call, factors: &[RelationId]) -> Derivation {
        let (query, block) = (self.query, self.query[expr].block);
        let first = call.arguments.first().copied();
        let inner = self.worst(first, factors);
        let quantity = computed(inner).meaning.or(Some(Meaning::Number));
        let made = |meaning, sum| Derivation { meaning, sum: Some(sum), ..Derivation::default() };
        let rows = first.map(|it| query.relations_read(it)).unwrap_or_default();
        match call.name.as_str() {
            "timediff" | "sec_to_time" => Derivation { meaning: Some(Meaning::Duration), ..inner },
            "avg" => {
                let scaled = inner.times_100 == Some(true) || first.is_some_and(|it| self.holds_100(it));
                Derivation {
                    times_100: Some(scaled),
                    is_quotient: inner.is_quotient,
                    ..made(quantity.max(Some(Meaning::Number)), Sum::Meaningless)
                }
            }
            name if among("min max lag lead first_value last_value", name) => {
                Derivation { sum: Some(Sum::Meaningless), ..inner }
            }
            _ if call.window.is_some() => made(quantity.filter(|_| call.aggregate), Sum::Meaningless),
            name if name == "approx_distinct" || name == "count" && call.distinct => {
                let is_apart = self.repeats(block, &call.arguments, &[]) != Some(Sum::Repeated);
                made(
                    Some(Meaning::Count),
                    if is_apart { self.grouping(block, &rows) } else { Sum::Overlapping },
                )
            }
            "sum" | "total" if call.distinct => made(quantity, Sum::Overlapping),
            "count" | "count_if" => Derivation {
                over_time: self.is_dated(expr).then_some(Sum::Unproved),
                ..made(Some(Meaning::Count), self.grouping(block, &rows))
            },
            "sum" | "total" => {
                let is_stored = first.is_some_and(|it| self.adds_stored_values(it));
                Derivation {
                    over_time: is_stored.then(|| self.over_time(expr)),
                    ..made(
                        if is_stored { quantity } else { Some(Meaning::Count) },
                        self.grouping(block, &rows),
                    )
                }
            }
            _ if call.aggregate => made(None, Sum::Meaningless),
            name if among("coalesce ifnull", name) => self.worst(call.arguments.iter().copied(), factors),
            name if among(KEEPING, name) => inner,
            _ => Derivation {
                sum: inner.sum.filter(|sum| *sum < Sum::Unproved),
                holds_units: inner.holds_units,
                grain: self.grain(call).or(inner.grain.filter(|_| call.name == "date")),
                ..Derivation::default()
            },
        }
    }

    /// The period that a call truncates a time to. A format counts only for weeks, which read like months.
    fn grain(&self, call: &Call) -> Option<Grain> {
        let mut words = call.arguments.iter().filter_map(|&it| self.query.literal(it));
        let is_week =
            |format: String| ["IW", "WW", "%W", "%V", "%U", "%v", "%u"].iter().any(|it| format.contains(it));
        match call.name.as_str() {
            "yearweek" | "toyearweek" => Some(Grain::Week),
            "to_char" | "strftime" | "date_format" | "format_date" => {
                words.any(is_week).then_some(Grain::Week)
            }
            name if name.ends_with("trunc") => words.find_map(|word| Grain::named(&word)),
            name => Grain::named(name.strip_prefix("tostartof")?),
        }
    }

    /// False of `CASE WHEN … THEN 1 ELSE 0 END`, whose sum is a count.
    fn adds_stored_values(&self, expr: ExprId) -> bool {
        match (&self.query[expr].kind, &self.query[expr].children[..]) {
            (Kind::Case { operand }, parts) => {
                let mut results = parts[usize::from(*operand)..].chunks(2).filter_map(<[_]>::last);
                results.any(|&result| self.adds_stored_values(result))
            }
            (kind, _) => !matches!(kind, Kind::Number(_) | Kind::Null | Kind::Compare(_)),
        }
    }

    /// A subquery's values add up if each row gives it other rows to read.
    fn subquery(&mut self, expr: ExprId, block: BlockId) -> Derivation {
        let query = self.query;
        let is_outer = |&it: &ExprId| {
            query.is_inside(query[it].block, block)
                && query.field(it).is_some_and(|field| !query.is_inside(query[field.relation].block, block))
        };
        let outer = query.exprs().filter(|_| query[block].correlated).filter(is_outer).collect_vec();
        let is_matched = |&it: &ExprId| query.ancestors(it).any(|above| query.equality(above).is_some());
        let own = self.worst(query[block].outputs.first().map(|output| output.expr), &[]);
        let own = capped(own, self.repeats(query[expr].block, &outer, &[]));
        capped(own, (!outer.iter().all(is_matched)).then_some(Sum::Overlapping))
    }

    /// `Repeated`, unless keys prove that these values and rows reach only one row of the block's output.
    fn repeats(&self, block: BlockId, values: &[ExprId], rows: &[RelationId]) -> Option<Sum> {
        let (query, own) = (self.query, &self.query[block]);
        let fixed = query.fixed(block, values, rows);
        let is_fixed =
            |&group: &ExprId| query.is_fixed(group, &fixed) || values.iter().any(|&it| query.same(it, group));
        let is_once =
            if own.aggregated { own.group.iter().all(is_fixed) } else { query.fixes_row(block, &fixed) };
        if is_once { own.distinct.then_some(Sum::Unproved) } else { Some(Sum::Repeated) }
    }

    /// Whether a sum or a count of `rows` adds up over the block's groups.
    fn grouping(&self, block: BlockId, rows: &[RelationId]) -> Sum {
        let (query, own) = (self.query, &self.query[block]);
        let is_range = |&it: &ExprId| query.equality(it).is_none() && query.relations_read(it).len() > 1;
        let has_range = || query.conditions(block).iter().any(is_range);
        let has_key = |&it: &RelationId| query[it].table().is_some_and(|table| !table.primary_key.is_empty());
        let has_subtotals =
            ["rollup", "cube", "sets"].iter().any(|word| has_word(query.slice(&own.body), word));
        match self.repeats(block, &[], rows) {
            _ if has_subtotals => Sum::Unproved,
            None | Some(Sum::Unproved) => Sum::Meaningful,
            _ if has_range() => Sum::Overlapping,
            _ if rows.is_empty() => Sum::Meaningful,
            // Where every table has its key, one that is not fixed is joined one to many.
            _ if own.relations.iter().all(has_key) => Sum::Overlapping,
            _ => Sum::Unproved,
        }
    }

    /// Lineage cannot tell a level from a flow, so only what is named as a flow is totalled.
    fn over_time(&self, expr: ExprId) -> Sum {
        let bases = self.query.base_columns(expr);
        let names = bases.iter().map(|base| base.column.name.as_str()).chain([self.name]).join(" ");
        let mut facts = bases
            .iter()
            .flat_map(|base| self.query.profiles.facts_of(&base.table.sql_name, &base.column.name));
        match Sum::over_time_by_name(&names) {
            _ if facts.any(|fact| matches!(fact, Fact::Snapshot { .. })) => Sum::Snapshot,
            Sum::Meaningful if self.is_dated(expr) => Sum::Unproved,
            Sum::Unproved if self.is_dated(expr) => Sum::Snapshot,
            sum => sum,
        }
    }

    /// Whether `expr` reads a table that has a row for each date, as a snapshot has.
    fn is_dated(&self, expr: ExprId) -> bool {
        let query = self.query;
        let mut tables = query.base_columns(expr).into_iter().map(|base| base.table).collect_vec();
        if tables.is_empty() {
            tables.extend(query[query[expr].block].relations.iter().filter_map(|&it| query[it].table()));
        }
        tables.into_iter().any(|table| !self.dates(table).is_empty())
    }

    /// The dates in a table's keys, and those that are confirmed to date its snapshots.
    fn dates(&self, table: &'a TableDef) -> Vec<&'a String> {
        let profiles = self.query.profiles;
        let keyed = table.primary_key.iter().chain(table.unique_keys.iter().flatten()).filter(|name| {
            table.column(name).is_some_and(|it| is_date(it.kind))
                || profiles.column(&table.sql_name, name).is_some_and(|it| it.dates.is_some())
        });
        let confirmed = profiles.facts(&table.sql_name).iter().filter_map(|fact| match fact {
            Fact::Snapshot { date, .. } => Some(date),
            _ => None,
        });
        keyed.chain(confirmed).collect()
    }

    fn product(&mut self, sign: char, parts: &[ExprId], factors: &[RelationId]) -> Derivation {
        let mut derivation = computed(self.worst(parts.iter().copied(), factors));
        if sign == '/' && parts.last().is_some_and(|&divisor| self.constant(divisor).is_none()) {
            derivation.times_100 = Some(derivation.times_100 == Some(true) || self.holds_100(parts[0]));
            derivation.meaning = derivation.meaning.map(|_| Meaning::Number);
            derivation.sum = Some(Sum::Meaningless);
            derivation.is_quotient = true;
        } else if sign == '*' && derivation.times_100.is_some() {
            let is_100 = parts.iter().any(|&part| self.constant(part) == Some(100.0));
            derivation.times_100 = derivation.times_100.max(Some(is_100));
        }
        derivation
    }

    fn constant(&self, expr: ExprId) -> Option<f64> {
        self.query.literal(expr)?.parse().ok()
    }

    /// Whether 100 is a factor or a result, as in `100.0 * won` or `CASE … THEN 100`.
    fn holds_100(&self, expr: ExprId) -> bool {
        match &self.query[expr].kind {
            Kind::Arithmetic('*') | Kind::Cast(_) | Kind::Case { .. } | Kind::Call(_) => {
                self.query[expr].children.iter().any(|&child| self.holds_100(child))
            }
            _ => self.constant(expr) == Some(100.0),
        }
    }
}

fn worst_of(parts: &[Derivation]) -> Derivation {
    Derivation {
        meaning: parts.iter().filter_map(|part| part.meaning).max(),
        sum: parts.iter().filter_map(|part| part.sum).min(),
        over_time: parts.iter().filter_map(|part| part.over_time).min(),
        times_100: parts.iter().filter_map(|part| part.times_100).max(),
        is_quotient: parts.iter().any(|part| part.is_quotient),
        mixes_measures: parts.iter().any(|part| part.mixes_measures),
        holds_units: parts.iter().any(|part| part.holds_units),
        grain: parts.iter().filter_map(|part| part.grain).min(),
    }
}

fn capped(derivation: Derivation, cap: Option<Sum>) -> Derivation {
    Derivation { sum: derivation.sum.into_iter().chain(cap).min(), ..derivation }
}

/// Arithmetic on a key gives no key.
fn computed(derivation: Derivation) -> Derivation {
    Derivation { meaning: derivation.meaning.filter(|meaning| *meaning >= Meaning::Count), ..derivation }
}

fn is_date(kind: ColumnType) -> bool {
    matches!(kind, ColumnType::Date | ColumnType::Timestamp)
}
