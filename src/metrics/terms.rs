//! Takes a metric apart into aggregates over one table each, and the arithmetic that joins them.

use super::definition::{Offset, Window};
use super::expression::{replace_names, with_safe_division};
use super::period::Period;
use super::source::MAX_DEPTH;
use super::{Compiler, Definition, Result, Take, TimeUnit, decline};

/// Bounds a formula whose inputs each use the next twice.
const MAX_FORMULA_BYTES: usize = 20_000;
const PLACEHOLDER: char = '\u{1}';

/// The rows that an aggregate covers. Aggregates over one slice share a `SELECT`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slice<'a> {
    pub table: &'a str,
    pub time: Option<&'a str>,
    pub grain: Option<TimeUnit>,
    /// The table's own metric holds these, so they see each row's own time.
    pub own_condition: Option<&'a str>,
    pub conditions: Vec<&'a str>,
    pub period: Period,
    /// Stands for `period` moved back by the offsets, where a comparison names its own dates.
    pub named_period: Option<Period>,
    /// The outermost comes first.
    pub offsets: Vec<Offset>,
    pub window: Option<(Window, Take)>,
    pub balance: Option<Balance<'a>>,
    pub every_period: bool,
    pub fill: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Balance<'a> {
    pub take: Take,
    pub as_of: Option<&'a str>,
    pub per: &'a [String],
}

/// Each slice with its aggregates.
#[derive(Default)]
pub struct Terms<'a> {
    pub slices: Vec<(Slice<'a>, Vec<&'a str>)>,
}

impl<'a> Terms<'a> {
    /// Adds the aggregates of `metric`, and returns its formula over them, for [`filled`].
    pub fn add(
        &mut self,
        compiler: Compiler<'a>,
        metric: &'a Definition,
        mut slice: Slice<'a>,
        depth: usize,
    ) -> Result<String> {
        let (id, dialect) = (&metric.id, compiler.catalog.dialect);
        if let Some(why) = &metric.unsupported {
            decline!("Tally cannot work out {id}: {why}.");
        }
        if depth >= MAX_DEPTH {
            decline!("{id} is defined by itself.");
        }
        if slice.window.is_some()
            && (metric.cumulative.is_some() || metric.offset.is_some() || metric.balance.is_some())
        {
            decline!("A cumulative metric cannot build on {id}, which is cumulative, offset or a balance.");
        }
        slice.offsets.extend(metric.parsed_offset());
        slice.window = slice.window.or(metric.window().map(|it| (it, metric.take.unwrap_or(Take::Last))));
        slice.every_period |= metric.every_period;
        let formula = match (&metric.formula, &metric.table, &metric.value) {
            (None, Some(table), Some(value)) => {
                let as_of = metric.as_of.as_deref();
                let balance = metric.balance.map(|take| Balance { take, as_of, per: &metric.per });
                let (time, own_condition) = (metric.time.as_deref(), metric.condition.as_deref());
                // Within a window, a day with no rows is filled before one day is taken for its period.
                let fill = metric.fill.filter(|_| slice.window.is_some() && slice.every_period);
                self.place(
                    Slice { table, time, grain: metric.grain, own_condition, balance, fill, ..slice },
                    value,
                )
            }
            (Some(formula), ..) => {
                slice.conditions.extend(metric.condition.as_deref());
                let inputs = metric.inputs();
                let sql = replace_names(&with_safe_division(formula, dialect)?, dialect, |parts| {
                    let is_input = parts.len() == 1 && inputs.contains(&parts[0]);
                    let input = is_input.then(|| compiler.metrics.metric(&parts[0])).transpose()?;
                    let sql = input.map(|it| self.add(compiler, it, slice.clone(), depth + 1)).transpose()?;
                    Ok(sql.map(|sql| if sql.contains(' ') { format!("({sql})") } else { sql }))
                })?;
                if sql.len() > MAX_FORMULA_BYTES {
                    decline!("The formula of {id} is too long once its inputs are written out.");
                }
                sql
            }
            _ => decline!("{id} has neither a `value` nor a `formula`."),
        };
        Ok(metric.fill.map_or(formula.clone(), |fill| format!("COALESCE({formula},{fill})")))
    }

    fn place(&mut self, slice: Slice<'a>, value: &'a str) -> String {
        let known = self.slices.iter().position(|(known, _)| *known == slice);
        let group = known.unwrap_or(self.slices.len());
        self.slices.extend(known.is_none().then(|| (slice, Vec::new())));
        let values = &mut self.slices[group].1;
        let known = values.iter().position(|known| *known == value);
        values.extend(known.is_none().then_some(value));
        format!("{PLACEHOLDER}{group}.{}{PLACEHOLDER}", known.unwrap_or(values.len() - 1))
    }
}

/// `formula` with the SQL of each aggregate, which `values` holds slice by slice.
pub fn filled(formula: &str, values: &[Vec<String>]) -> String {
    let value = |place: &str| {
        let (slice, value) = place.split_once('.')?;
        Some(values.get(slice.parse::<usize>().ok()?)?.get(value.parse::<usize>().ok()?)?.as_str())
    };
    let pieces = formula.split(PLACEHOLDER).enumerate();
    pieces.map(|(index, piece)| if index % 2 == 1 { value(piece).unwrap_or(piece) } else { piece }).collect()
}
