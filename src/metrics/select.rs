//! The `SELECT` that aggregates one slice of one table.

use itertools::Itertools;

use super::definition::{Offset, Window};
use super::expression::{conjuncts, replace_names, without_templates};
use super::names::Field;
use super::period::{Length, Period};
use super::source::Source;
use super::terms::{Balance, Slice};
use super::time::Cut;
use super::{Compiler, Result, Take, TimeUnit, decline};

const SPINE_TIME: &str = "spine.t";

/// A query, short of its select list.
pub struct Select {
    /// The dimensions, then the keys that keep their values apart.
    pub groups: Vec<String>,
    pub values: Vec<String>,
    pub from: String,
    pub is_aggregate: bool,
}

impl Select {
    /// The query with `outputs`, which begin with the first `shown` groups.
    pub fn with(&self, outputs: &[String], shown: usize) -> String {
        let groups = (1..=shown).map(|place| place.to_string()).chain(self.groups[shown..].iter().cloned());
        let grouping = match self.is_aggregate && !self.groups.is_empty() {
            true => format!("\nGROUP BY {}", { groups }.join(", ")),
            false => String::new(),
        };
        format!("SELECT {}\nFROM {}{grouping}", outputs.join(", "), self.from)
    }

    /// The query, with columns named `d0`, `d1`, … and `v0`, `v1`, ….
    pub fn numbered(&self) -> String {
        let groups = self.groups.iter().enumerate().map(|(place, sql)| format!("{sql} AS d{place}"));
        let values = self.values.iter().enumerate().map(|(place, sql)| format!("{sql} AS v{place}"));
        self.with(&groups.chain(values).collect_vec(), self.groups.len())
    }

    /// A query over this one's rows, which are named `alias`.
    fn nested(&self, alias: &str) -> Self {
        let columns = |letter, count| (0..count).map(|place| format!("{alias}.{letter}{place}")).collect();
        let (groups, values) = (columns('d', self.groups.len()), columns('v', self.values.len()));
        Self { groups, values, from: format!("({}) AS {alias}", self.numbered()), is_aggregate: false }
    }
}

pub struct Aggregation<'a, 'b> {
    source: Source<'a>,
    slice: &'b Slice<'a>,
    by: &'b [String],
    /// The dimensions, as they read before any offset.
    pub fields: Vec<Field<'a>>,
    /// The conditions from outside the table's own metric, each with the fields that it reads.
    conditions: Vec<(String, Vec<Field<'a>>)>,
}

impl<'a, 'b> Aggregation<'a, 'b> {
    pub fn new(compiler: Compiler<'a>, slice: &'b Slice<'a>, by: &'b [String], depth: usize) -> Result<Self> {
        let mut source = Source::new(compiler, compiler.table(slice.table)?, depth);
        slice.time.map(|time| source.set_time(time, slice.grain)).transpose()?;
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
        let (slice, compiler) = (self.slice, self.source.compiler);
        let values =
            values.iter().map(|value| self.source.operand(value, &[])).collect::<Result<Vec<_>>>()?;
        let mut kept = Vec::new();
        for part in slice
            .own_condition
            .map_or(Ok(Vec::new()), |it| conjuncts(&without_templates(it), compiler.catalog.dialect))?
        {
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

        let (spine, timely) = self.place_in_time()?;
        kept.extend(timely);
        self.source.calendar_joins.clear();
        let mut groups =
            self.by.iter().map(|name| Ok(self.source.named(name, &[])?.sql)).collect::<Result<Vec<_>>>()?;
        groups.extend(self.fields.iter().filter_map(|field| field.key.clone()));
        for (text, _) in self.conditions.clone() {
            kept.push(self.condition(&text)?);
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
                from: filtered(&tables, &kept),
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

    /// `text` as SQL that can stand beside `AND`.
    fn condition(&mut self, text: &str) -> Result<String> {
        let sql = self.source.expression(text, &[])?.0;
        let is_loose = ["or", "xor", "||"].iter().any(|word| crate::domain::has_word(&sql, word));
        Ok(if is_loose { format!("({sql})") } else { sql })
    }

    fn balance_keys(&mut self, balance: &Balance) -> Result<(String, Vec<String>)> {
        let as_of = self.source.operand(balance.as_of.or(self.slice.time).unwrap_or_default(), &[])?;
        Ok((as_of, balance.per.iter().map(|key| self.source.operand(key, &[])).collect::<Result<_>>()?))
    }

    fn time_places(&self) -> impl Iterator<Item = usize> + use<> {
        self.fields.iter().positions(|field| field.is_metric_time).collect_vec().into_iter()
    }

    /// The shortest period by which the metric's own time is split.
    fn finest(&self) -> Option<TimeUnit> {
        let unit = |field: &Field| if let Some(Cut::Start(unit)) = field.cut { unit } else { TimeUnit::Day };
        self.fields.iter().filter(|field| field.is_metric_time).map(unit).min()
    }

    /// The period at which a window or an offset is worked out.
    fn base(&self) -> TimeUnit {
        self.slice.grain.unwrap_or(TimeUnit::Day).min(self.finest().unwrap_or(TimeUnit::Day))
    }

    fn has_spine_table(&self) -> bool {
        self.source.compiler.spine_table(self.base()).is_some()
    }

    /// Whether a window is worked out for each day of a longer period. With a declared spine it is, as in dbt.
    fn needs_each_day(&self, take: Take) -> bool {
        let is_by_base =
            self.fields.iter().any(|it| it.is_metric_time && it.cut == Some(Cut::Start(self.base())));
        !is_by_base && (take == Take::Average || self.has_spine_table())
    }

    /// Applies the period, the offsets and the window. Returns any spine to join, and the conditions.
    fn place_in_time(&mut self) -> Result<(Option<String>, Vec<String>)> {
        let (slice, compiler) = (self.slice, self.source.compiler);
        let moves = !slice.offsets.is_empty() || slice.window.is_some();
        let Some(time) = self.source.own_time.clone() else {
            if moves || slice.period != Period::default() {
                decline!("That metric of {} has no `time`, so it has no periods.", slice.table);
            }
            return Ok((None, Vec::new()));
        };
        let Some(finest) = self.finest() else {
            if moves && self.conditions.iter().flat_map(|(_, fields)| fields).any(|it| it.is_metric_time) {
                decline!(
                    "A cumulative, offset or compared metric takes its dates as a period, not as a condition."
                );
            }
            return Ok((None, compiler.within(&time, self.one_period()?)));
        };
        // A month has no 31st to move every 31st to, so days are matched backwards, from a list of them.
        let shifts = |offset: &Offset| match *offset {
            Offset::Back(length) | Offset::Compared(length) if length.unit < TimeUnit::Month => Some(length),
            Offset::Back(length) if self.has_spine_table() => Some(length).filter(|_| finest == length.unit),
            Offset::Back(length) | Offset::Compared(length) => {
                Some(length).filter(|_| finest > TimeUnit::Day)
            }
            Offset::ToStartOf(_) => None,
        };
        match slice.offsets.iter().map(shifts).collect::<Option<Vec<_>>>().filter(|_| slice.window.is_none())
        {
            Some(lengths) => {
                let unit =
                    lengths.iter().map(|it| it.unit).chain([finest, TimeUnit::Day]).min().unwrap_or(finest);
                let start = Ok(compiler.start_of(&time, unit));
                let shown = lengths.iter().rev().fold(start, |time, it| self.moved(&time?, *it, 1, unit))?;
                self.source.shown_time = moves.then_some(shown);
                Ok((None, compiler.within(&time, lengths.into_iter().fold(slice.period, Period::earlier))))
            }
            None => self.match_to_spine(&time, finest),
        }
    }

    /// `time`, which is the start of a `grain`, moved by `length` in the direction of `sign`.
    fn moved(&self, time: &str, length: Length, sign: i64, grain: TimeUnit) -> Result<String> {
        let (count, unit) = length.unit.in_plain_units(length.count * sign);
        match unit {
            TimeUnit::Day if grain < unit => Ok(self.source.compiler.add(time, count * 24, TimeUnit::Hour)),
            _ if (grain < TimeUnit::Day) != (unit < TimeUnit::Day) => {
                decline!("A time by the {} cannot be moved by {}s.", grain.words(), unit.words())
            }
            _ => Ok(self.source.compiler.add(time, count, unit)),
        }
    }

    fn match_to_spine(&mut self, time: &str, finest: TimeUnit) -> Result<(Option<String>, Vec<String>)> {
        let (slice, compiler) = (self.slice, self.source.compiler);
        let grain = if slice.window.is_some() || self.has_spine_table() { self.base() } else { finest };
        let (own, mut anchor) = (compiler.start_of(time, grain), SPINE_TIME.to_owned());
        for offset in &slice.offsets {
            anchor = match *offset {
                Offset::Back(length) | Offset::Compared(length) => self.moved(&anchor, length, -1, grain)?,
                Offset::ToStartOf(unit) => compiler.start_of(&anchor, unit),
            };
        }
        let mut matching =
            vec![format!("{own} {} {anchor}", if slice.window.is_some() { "<=" } else { "=" })];
        match slice.window {
            Some((Window::Trailing(length), _)) => {
                matching.push(format!("{own} > {}", self.moved(&anchor, length, -1, grain)?))
            }
            Some((Window::ToDate(unit), _)) => {
                matching.push(format!("{own} >= {}", compiler.start_of(&anchor, unit)))
            }
            _ => {}
        }
        let (times, from) = self.periods(grain)?;
        let spine = match slice.window {
            // One day stands for each period, so only that day is worked out.
            Some((_, take)) if finest > grain && !self.needs_each_day(take) => {
                let edge = if take == Take::First { "MIN" } else { "MAX" };
                format!("SELECT {edge}({SPINE_TIME}) AS t FROM {from} GROUP BY {}", times.join(", "))
            }
            _ => format!("SELECT {SPINE_TIME} AS t FROM {from}"),
        };
        Ok((Some(spine), matching))
    }

    /// The time dimensions as they read from a spine, and that spine under the conditions on time alone.
    fn periods(&mut self, grain: TimeUnit) -> Result<(Vec<String>, String)> {
        let compiler = self.source.compiler;
        let period =
            if self.has_spine_table() { self.slice.period } else { self.slice.period.up_to(compiler.today) };
        let first_day = compiler.start_of(self.source.own_time.as_deref().unwrap_or_default(), TimeUnit::Day);
        let spine = compiler.spine(
            grain,
            period,
            &format!("SELECT MIN({first_day}) FROM {}", self.source.tables()),
        )?;
        self.source.shown_time = Some(SPINE_TIME.into());
        self.source.calendar_joins.clear();
        let times = self
            .time_places()
            .map(|place| Ok(self.source.named(&self.by[place], &[])?.sql))
            .collect::<Result<_>>()?;
        let start = period.start.map(|start| compiler.calendar.start_of(start, grain));
        let mut kept = compiler.within(SPINE_TIME, Period { start, ..period });
        for (text, fields) in self.conditions.clone() {
            if !fields.is_empty() && fields.iter().all(|field| field.is_metric_time) {
                kept.push(self.condition(&text)?);
            }
        }
        let tables = [format!("({spine}) AS spine")].iter().chain(&self.source.calendar_joins).join("\n");
        Ok((times, filtered(&tables, &kept)))
    }

    /// The rows' own period, where the result is not split by time.
    fn one_period(&self) -> Result<Period> {
        let (slice, Compiler { calendar, today, .. }) = (self.slice, self.source.compiler);
        let mut period = match slice.window {
            Some((Window::AllTime, _)) if slice.offsets.is_empty() => slice.period,
            Some(_) => slice.period.up_to(today),
            None => slice.period,
        };
        let start_of =
            |period: Period, unit| period.last_day().map(|day| calendar.start_of(day.into(), unit));
        for offset in &slice.offsets {
            period = match *offset {
                Offset::Back(length) | Offset::Compared(length) if period != Period::default() => slice
                    .named_period
                    .filter(|_| matches!(offset, Offset::Compared(_)))
                    .unwrap_or(period.earlier(length)),
                Offset::ToStartOf(unit) if slice.window.is_some() => {
                    Period { end: start_of(period, unit).map(|day| TimeUnit::Day.add(day, 1)), ..period }
                }
                _ => decline!(
                    "That metric looks back in time. Split it by a period such as month, or give it dates."
                ),
            };
        }
        let start = match slice.window {
            None => period.start,
            Some((Window::AllTime, _)) => None,
            Some((Window::Trailing(length), _)) => period.earlier(length).end,
            Some((Window::ToDate(unit), _)) => start_of(period, unit),
        };
        Ok(Period { start, ..period })
    }

    /// Adds a row for each period that has none.
    fn with_every_period(&mut self, select: &Select, is_by_day: bool) -> Result<Select> {
        let grain = if is_by_day { self.base() } else { self.base().min(TimeUnit::Day) };
        let (mut times, from) = self.periods(grain)?;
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

fn filtered(tables: &str, conditions: &[String]) -> String {
    match conditions {
        [] => tables.to_owned(),
        _ => format!("{tables}\nWHERE {}", conditions.iter().unique().join("\n  AND ")),
    }
}

/// Reduces `select`, whose last group is the day, to one value for each of the others.
fn one_day_each(select: Select, take: Take) -> Select {
    let mut daily = select.nested("daily");
    let day = daily.groups.pop().unwrap_or_default();
    let (periods, order) = (daily.groups.join(", "), if take == Take::Last { " DESC" } else { "" });
    for value in &mut daily.values {
        *value = match take {
            Take::Average => format!("AVG({value})"),
            _ => format!("FIRST_VALUE({value}) OVER (PARTITION BY {periods} ORDER BY {day}{order})"),
        };
    }
    if take != Take::Average {
        daily = daily.nested("taken");
        daily.values.iter_mut().for_each(|value| *value = format!("MAX({value})"));
    }
    Select { is_aggregate: true, ..daily }
}
