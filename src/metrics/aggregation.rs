//! The `SELECT` that aggregates one slice of one table.

use itertools::Itertools;

use super::expression::{conjuncts, replace_names, without_templates};
use super::names::Field;
use super::select::{Select, filtered, one_day_each};
use super::source::Source;
use super::terms::{Balance, Slice};
use super::timing::SPINE_TIME;
use super::{Compiler, Result, Take, TimeUnit};
use crate::domain::has_word;

pub struct Aggregation<'a, 'b> {
    pub(super) source: Source<'a>,
    pub(super) slice: &'b Slice<'a>,
    pub(super) by: &'b [String],
    /// The dimensions, as they read before any offset.
    pub fields: Vec<Field<'a>>,
    /// The conditions from outside the table's own metric, each with the fields that it reads.
    pub(super) conditions: Vec<(String, Vec<Field<'a>>)>,
}

impl<'a, 'b> Aggregation<'a, 'b> {
    pub fn new(compiler: Compiler<'a>, slice: &'b Slice<'a>, by: &'b [String], depth: usize) -> Result<Self> {
        let mut source = Source::new(compiler, compiler.table(slice.table)?, depth);
        slice.time.map(|time| source.set_time(time, slice.grain)).transpose()?;
        source.reads_request = true;
        let fields = by.iter().map(|name| source.named(name, &[])).collect::<Result<_>>()?;
        let mut conditions = Vec::new();
        for condition in &slice.conditions {
            for part in conjuncts(&without_templates(condition), compiler.catalog.dialect)? {
                let fields = source.expression(&part, &[])?.1;
                conditions.push((part, fields));
            }
        }
        Ok(Self { source, slice, by, fields, conditions })
    }

    pub fn select(&mut self, values: &[&str]) -> Result<Select> {
        let slice = self.slice;
        self.source.reads_request = false;
        let values =
            values.iter().map(|value| self.source.operand(value, &[])).collect::<Result<Vec<_>>>()?;
        let mut kept = Vec::new();
        for part in self.own_conditions()? {
            kept.push(self.condition(&part)?);
        }
        let balance = slice.balance.as_ref().map(|balance| self.balance_keys(balance)).transpose()?;
        let asked = self
            .conditions
            .iter()
            .map(|(text, fields)| format!("{text} {}", fields.iter().map(|it| &it.sql).join(" ")));
        let asked = asked
            .chain(self.fields.iter().map(|it| it.sql.clone()))
            .chain(kept.iter().chain(&values).cloned())
            .join(" ");
        kept.extend(self.source.exclusions(&asked)?);
        self.source.reads_request = true;

        let (spine, timely) = self.place_in_time()?;
        kept.extend(timely);
        self.source.calendar_joins.clear();
        let mut groups =
            self.by.iter().map(|name| Ok(self.source.named(name, &[])?.sql)).collect::<Result<Vec<_>>>()?;
        groups.extend(self.fields.iter().filter_map(|field| field.key.clone()));
        // A balance is found first, and then filtered. dbt, whose projects all have a spine, filters first.
        let mut of_edges = kept.clone();
        for (text, fields) in self.conditions.clone() {
            kept.push(self.condition(&text)?);
            if self.has_spine_table() || fields.iter().all(|field| field.is_metric_time) {
                of_edges.extend(kept.last().cloned());
            }
        }
        let spine = spine.map(|spine| format!("CROSS JOIN ({spine}) AS spine"));
        let mut tables =
            [self.source.tables()].iter().chain(&spine).chain(&self.source.calendar_joins).join("\n");
        if let (Some(Balance { take, .. }), Some((as_of, mut keys))) = (&slice.balance, balance) {
            keys.extend(self.time_places().map(|place| groups[place].clone()));
            let edge = format!("{}({as_of})", if *take == Take::First { "MIN" } else { "MAX" });
            let edges = Select {
                groups: keys,
                values: vec![edge],
                from: filtered(&tables, &of_edges),
                is_aggregate: true,
            };
            tables += &format!("\nCROSS JOIN ({}) AS edges", edges.numbered());
            kept.push(format!("{as_of} = edges.v0"));
            kept.extend(
                edges.groups.iter().enumerate().map(|(place, key)| format!("{key} = edges.d{place}")),
            );
        }
        let by_day =
            slice.window.map(|(_, take)| take).filter(|take| spine.is_some() && self.needs_each_day(*take));
        groups.extend(by_day.map(|_| SPINE_TIME.to_owned()));
        let mut select = Select { groups, values, from: filtered(&tables, &kept), is_aggregate: true };
        if slice.every_period && slice.offsets.is_empty() && self.finest().is_some() {
            select = self.with_every_period(&select, by_day.is_some())?;
        }
        Ok(match by_day {
            Some(take) => one_day_each(select, take),
            None => select,
        })
    }

    fn own_conditions(&self) -> Result<Vec<String>> {
        let dialect = self.source.compiler.catalog.dialect;
        self.slice.own_condition.map_or(Ok(Vec::new()), |it| conjuncts(&without_templates(it), dialect))
    }

    /// `text` as SQL that can stand beside `AND`.
    pub(super) fn condition(&mut self, text: &str) -> Result<String> {
        let sql = self.source.expression(text, &[])?.0;
        let is_loose = has_word(&sql, "or") || has_word(&sql, "xor") || sql.contains("||");
        Ok(if is_loose { format!("({sql})") } else { sql })
    }

    fn balance_keys(&mut self, balance: &Balance) -> Result<(String, Vec<String>)> {
        let as_of = self.source.operand(balance.as_of.or(self.slice.time).unwrap_or_default(), &[])?;
        let dialect = self.source.compiler.catalog.dialect;
        // Rows with no key have a balance too, and NULL equals nothing.
        let key =
            |key: &String| Ok(format!("COALESCE({}, '')", dialect.as_text(&self.source.operand(key, &[])?)));
        Ok((as_of, balance.per.iter().map(key).collect::<Result<_>>()?))
    }

    /// Adds a row for each period that has none.
    fn with_every_period(&mut self, select: &Select, is_by_day: bool) -> Result<Select> {
        let grain =
            if is_by_day { self.base() } else { self.finest().unwrap_or(TimeUnit::Day).min(TimeUnit::Day) };
        let (mut times, from) = self.periods(grain, &self.own_conditions()?)?;
        times.extend(is_by_day.then(|| SPINE_TIME.to_owned()));
        let places = self.time_places().chain(is_by_day.then(|| select.groups.len() - 1)).collect_vec();
        let periods =
            Select { groups: times, values: Vec::new(), from, is_aggregate: true }.nested("periods");
        let mut found = select.nested("found");
        let on = places
            .iter()
            .zip(&periods.groups)
            .map(|(&place, own)| format!("{} = {own}", found.groups[place]));
        let tables = format!("{}\nLEFT JOIN {} ON {}", periods.from, found.from, { on }.join(" AND "));
        places.iter().zip(periods.groups).for_each(|(&place, own)| found.groups[place] = own);
        // A condition on the dimensions also holds for the added rows, in which they are NULL.
        let place_of = |field: &Field| self.fields.iter().position(|it| it.sql == field.sql);
        let mut kept = Vec::new();
        for (text, fields) in
            self.conditions.iter().filter(|(_, fields)| fields.iter().any(|it| !it.is_metric_time))
        {
            let Some(places) = fields.iter().map(place_of).collect::<Option<Vec<_>>>() else { continue };
            let mut columns = places.into_iter().map(|place| found.groups[place].clone());
            kept.push(replace_names(text, self.source.compiler.catalog.dialect, |parts| {
                Ok(self.source.field(parts, &[])?.and_then(|_| columns.next()))
            })?);
        }
        if let Some(fill) = self.slice.fill {
            found.values.iter_mut().for_each(|value| *value = format!("COALESCE({value}, {fill})"));
        }
        Ok(Select {
            from: filtered(&tables, &kept.iter().map(|it| format!("({it})")).collect_vec()),
            ..found
        })
    }
}
