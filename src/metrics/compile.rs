//! From a request to SQL. Each slice is aggregated apart, so that no table repeats another's rows.

use itertools::Itertools;

use super::aggregation::Aggregation;
use super::definition::Offset;
use super::expression::replace_metric_calls;
use super::names::{Field, METRIC_TIME};
use super::period::{Length, Period};
use super::select::Select;
use super::source::MAX_DEPTH;
use super::terms::{Slice, Terms, filled};
use super::time::Cut;
use super::{Compiler, Definition, Ranking, Request, Result, TimeUnit, decline};
use crate::domain::ColumnHint;

const MAX_SLICES: usize = 40;

#[derive(Clone, Debug)]
pub struct Compiled {
    pub sql: String,
    /// The query for use inside another, sorted only where a ranking needs that.
    pub(super) unsorted: String,
    /// Each column, in order. The dimensions come first.
    pub hints: Vec<ColumnHint>,
    pub dimensions: usize,
    pub period: Period,
    /// The period that it is compared with, which adds two columns to each metric.
    pub compared: Option<Period>,
}

impl AsRef<str> for Compiled {
    fn as_ref(&self) -> &str {
        &self.sql
    }
}

impl<'a> Compiler<'a> {
    pub fn compile(&self, request: &Request) -> Result<Compiled> {
        self.compile_at(request, 0)
    }

    /// Puts a subquery in the place of each `metric('…')`.
    pub fn expand(&self, sql: &str) -> Result<String> {
        replace_metric_calls(sql, |request| Ok(format!("({})", self.compile(&request)?.unsorted)))
    }

    pub(super) fn compile_at(&self, request: &Request, depth: usize) -> Result<Compiled> {
        let metrics =
            request.metrics.iter().map(|name| self.metrics.metric(name)).collect::<Result<Vec<_>>>()?;
        let metrics = metrics.into_iter().unique_by(|metric| &metric.id).collect_vec();
        let (names, by): (Vec<_>, Vec<_>) =
            request.by.iter().map(|name| self.dimension(name, &metrics)).unzip();
        let mut whole = Slice { period: self.period_of(request, &by)?, ..Slice::default() };
        whole.conditions = request.conditions.iter().map(String::as_str).collect();
        // A month that is not over is set against the same days of the earlier one. dbt does not do so.
        let looks_back =
            metrics.iter().flat_map(|it| self.metrics.with_inputs(it)).any(|it| it.offset.is_some());
        let has_begun = whole.period.start.is_none_or(|start| start.date() <= self.today);
        let is_dated = whole.period != Period::default() || self.finest(&by).is_some();
        if looks_back && has_begun && is_dated && self.spine_table(TimeUnit::Day).is_none() {
            whole.period = whole.period.up_to(self.today);
        }
        let before = self.comparison(request, &by, &mut whole)?;

        let (mut terms, mut outputs) = (Terms::default(), Vec::new());
        for metric in metrics {
            let (label, unit) =
                (metric.label.clone().unwrap_or_default(), self.unit(metric).unwrap_or_default());
            let hint = |suffix: &str, label: &str, unit: &str| ColumnHint {
                column: format!("{}{suffix}", metric.id),
                label: label.to_owned(),
                unit: unit.to_owned(),
            };
            let now = terms.add(*self, metric, whole.clone(), depth)?;
            outputs.push((hint("", &label, &unit), now.clone()));
            if let Some(before) = &before {
                let then = terms.add(*self, metric, before.clone(), depth)?;
                let number = self.catalog.dialect.casts.number;
                let change = format!("100 * (({now}) - ({then})) / NULLIF(ABS(CAST({then} AS {number})), 0)");
                outputs.extend([(hint("_before", "", &unit), then), (hint("_change_pct", "", "%"), change)]);
            }
        }
        if terms.slices.len() > MAX_SLICES {
            decline!(
                "That needs more than {MAX_SLICES} passes over the data. Ask for fewer metrics at once."
            );
        }
        let (mut selects, mut fields) = (Vec::new(), Vec::new());
        for (slice, values) in &terms.slices {
            let mut aggregation = Aggregation::new(*self, slice, &by, depth)?;
            selects.push(aggregation.select(values)?);
            fields = aggregation.fields;
        }
        if selects.is_empty() || !selects.iter().map(|select| select.groups.len()).all_equal() {
            decline!("{} read no table, or do not share those dimensions.", request.metrics.join(" and "));
        }
        let (select, values) = side_by_side(selects);
        let mut hints = dimension_hints(&names, &fields, outputs.iter().map(|(hint, _)| &hint.column));
        let mut columns = select.groups[..by.len()].to_vec();
        for (hint, formula) in outputs {
            columns.push(filled(&formula, &values));
            hints.push(hint);
        }
        let named = |(sql, hint): (&String, &ColumnHint)| {
            format!("{sql} AS {}", self.catalog.dialect.quote(&hint.column))
        };
        let unsorted = select.with(&columns.iter().zip(&hints).map(named).collect_vec(), by.len());
        let sql = format!("{unsorted}{}", self.order(request.ranking, &fields, &columns)?);
        let compared = before.map(|it| match (it.named_period, &it.offsets[..]) {
            (None, [Offset::Compared(length)]) => it.period.earlier(*length),
            (named, _) => named.unwrap_or_default(),
        });
        let unsorted = if request.ranking.is_some() { sql.clone() } else { unsorted };
        Ok(Compiled { sql, unsorted, hints, dimensions: by.len(), period: whole.period, compared })
    }

    /// A formula that only names another metric, to filter, move or accumulate it, has that one's unit.
    fn unit(&self, metric: &'a Definition) -> Option<String> {
        let input = |metric: &&Definition| self.metrics.metric(metric.formula.as_ref()?.trim()).ok();
        std::iter::successors(Some(metric), input).take(MAX_DEPTH).find_map(|it| it.unit.clone())
    }

    /// The column's name, and the name to look up. A period alone is a period of each metric's own time.
    fn dimension(&self, name: &str, metrics: &[&Definition]) -> (String, String) {
        if name.eq_ignore_ascii_case(METRIC_TIME) {
            let own = |metric: &&Definition| {
                let inputs = || self.metrics.with_inputs(metric).into_iter().filter_map(|it| it.grain).max();
                metric.default_grain.unwrap_or_else(|| inputs().unwrap_or(TimeUnit::Day).max(TimeUnit::Day))
            };
            let name =
                format!("{METRIC_TIME}__{}", metrics.iter().map(own).max().unwrap_or(TimeUnit::Day).name());
            return (name.clone(), name);
        }
        let word = name.replace(' ', "_").to_lowercase();
        match self.cut(&word) {
            Some(_) => (word.clone(), format!("{METRIC_TIME}__{word}")),
            None => (name.to_owned(), name.to_owned()),
        }
    }

    /// The shortest period that `by` names.
    fn finest(&self, by: &[String]) -> Option<TimeUnit> {
        let cuts = by.iter().filter_map(|name| self.cut(name.rsplit_once("__")?.1));
        cuts.filter_map(|cut| if let Cut::Start(unit) = cut { Some(unit) } else { None }).min()
    }

    fn period_of(&self, request: &Request, by: &[String]) -> Result<Period> {
        let mut period = self.calendar.period(&request.period, self.today)?;
        // An hour or a minute is never cut in two.
        if let Some(unit) = self.finest(by).filter(|unit| *unit < TimeUnit::Day) {
            period.start = period.start.map(|start| self.calendar.start_of(start, unit));
            period.end = period
                .end
                .map(|end| unit.add(self.calendar.start_of(TimeUnit::Second.add(end, -1), unit), 1));
        }
        Ok(period)
    }

    /// The slice to compare with. A period that is not over is compared day for day, so `whole` ends today.
    fn comparison(
        &self,
        request: &Request,
        by: &[String],
        whole: &mut Slice<'a>,
    ) -> Result<Option<Slice<'a>>> {
        if request.versus.is_empty() {
            return Ok(None);
        }
        let finest = self.finest(by).map(|unit| Length { count: 1, unit });
        if whole.period.start.is_none() && finest.is_none() {
            decline!("A comparison needs a period with a start, or a split by one.");
        }
        let (length, named_period) = self.calendar.compared(&request.versus, whole.period, self.today)?;
        let Some(length) = length.or(finest.filter(|_| named_period.is_none())) else {
            decline!("The period to compare with must start before the other.")
        };
        if named_period.is_none() {
            whole.period = whole.period.up_to(self.today);
        }
        Ok(Some(Slice { offsets: vec![Offset::Compared(length)], named_period, ..whole.clone() }))
    }

    /// Times in their order, and anything else by the first metric.
    fn order(&self, ranking: Option<Ranking>, fields: &[Field], columns: &[String]) -> Result<String> {
        let (times, labels): (Vec<usize>, Vec<_>) =
            (1..=fields.len()).partition(|place| fields[place - 1].cut.is_some());
        let (place, is_descending) = (fields.len() + 1, !matches!(ranking, Some(Ranking::Bottom(_))));
        let by_value = match (is_descending, (self.catalog.dialect.puts_nulls_first)(is_descending)) {
            (true, true) => format!("{place} DESC NULLS LAST"),
            (true, false) => format!("{place} DESC"),
            (false, true) => format!("({}) IS NULL, {place}", columns[place - 1]),
            (false, false) => place.to_string(),
        };
        Ok(match ranking {
            _ if fields.is_empty() => String::new(),
            Some(_) if !times.is_empty() && !labels.is_empty() => {
                decline!("top and bottom rank one list. They cannot rank within, or across, periods.")
            }
            Some(Ranking::Top(rows) | Ranking::Bottom(rows)) => {
                format!("\nORDER BY {by_value}\nLIMIT {rows}")
            }
            None => {
                let rest = (!labels.is_empty()).then_some(by_value);
                format!("\nORDER BY {}", times.iter().map(usize::to_string).chain(rest).join(", "))
            }
        })
    }
}

/// One query with the rows of all `selects`, matched by their groups, and its SQL for each one's values.
/// A union matches NULL with NULL, which a join does not do on every engine.
fn side_by_side(mut selects: Vec<Select>) -> (Select, Vec<Vec<String>>) {
    if selects.len() == 1 {
        let only = selects.remove(0);
        let values = vec![only.values.clone()];
        return (only, values);
    }
    let columns =
        selects.iter().enumerate().flat_map(|(own, it)| (0..it.values.len()).map(move |value| (own, value)));
    // PostgreSQL takes two untyped NULLs for text.
    let (columns, nothing) = (columns.collect_vec(), if selects.len() > 2 { "NULLIF(0, 0)" } else { "NULL" });
    let groups = (0..selects[0].groups.len()).map(|place| format!("parts.d{place}")).collect();
    let values = (0..selects.len()).map(|own| {
        columns
            .iter()
            .positions(|(owner, _)| *owner == own)
            .map(|place| format!("MAX(parts.v{place})"))
            .collect()
    });
    let values = values.collect();
    let mut arms = selects.into_iter().enumerate().map(|(own, select)| {
        let value = |&(owner, place): &(usize, usize)| {
            if owner == own { select.values[place].clone() } else { nothing.into() }
        };
        Select { values: columns.iter().map(value).collect(), ..select }.numbered()
    });
    let from = format!("(\n{}\n) AS parts", arms.join("\nUNION ALL\n"));
    (Select { groups, values: Vec::new(), from, is_aggregate: true }, values)
}

/// A column is named after the last part of its dimension, unless another would then share that name.
fn dimension_hints<'a>(
    names: &[String],
    fields: &[Field],
    taken: impl Iterator<Item = &'a String>,
) -> Vec<ColumnHint> {
    let last = |name: &str| name.rsplit('.').next().unwrap_or_default().trim_matches(['"', '`']).to_owned();
    let uses =
        names.iter().map(|name| last(name)).chain(taken.cloned()).counts_by(|name| name.to_lowercase());
    let hint = |(name, field): (&String, &Field)| {
        let is_shared = uses[&last(name).to_lowercase()] > 1;
        let mut column = if is_shared { name.replace(['"', '`'], "").replace('.', "_") } else { last(name) };
        let unit = if let Some(Cut::Start(unit)) = field.cut { Some(unit) } else { None };
        column.extend(
            unit.filter(|_| field.has_implied_cut && name.contains("__"))
                .map(|it| format!("__{}", it.name())),
        );
        let label = field.definition.and_then(|it| it.label.clone()).unwrap_or_default();
        ColumnHint { column, label, unit: unit.map(TimeUnit::words).unwrap_or_default() }
    };
    names.iter().zip(fields).map(hint).collect()
}
