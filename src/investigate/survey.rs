//! Fetches the sums that the search needs, within the time and the bytes that one query may take.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use chrono::NaiveDate;
use deunicode::deunicode;
use futures::{StreamExt, stream};
use itertools::Itertools;
use tokio::time::Instant;

use super::cell::Cell;
use super::days::Days;
use super::dimensions::{Dimensions, Segment};
use super::figure::{Figure, Grouping, Source, group_by};
use super::formula::Term;
use super::windows::{EARLIER, LATER, Window, Windows};
use crate::database::{QueryError, Reader};
use crate::domain::{Table, Value, has_word, read_time};

const MAX_ROWS: usize = 100_000;
const QUERIES_AT_ONCE: usize = 3;
/// The policy's marks for what it hides. Such a value cannot be named in a condition.
const HIDDEN: &str = "[hidden";

pub struct Survey<'a> {
    reader: &'a Reader,
    pub figure: &'a Figure<'a>,
    deadline: Instant,
    bytes_left: AtomicU64,
}

/// Each value of one dimension, with its cell in each window.
pub type Split = Vec<(Value, Vec<Cell>)>;

/// The things, such as customers, with rows in the later period alone, in the earlier alone, and in both.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turnover {
    pub name: String,
    /// For each kind, their number and the change in their amount.
    pub new: (f64, f64),
    pub lost: (f64, f64),
    pub kept: (f64, f64),
}

impl<'a> Survey<'a> {
    pub fn new(reader: &'a Reader, figure: &'a Figure<'a>, deadline: Instant) -> Self {
        let bytes_left = reader.limits().scan.into();
        Self { reader, figure, deadline, bytes_left }.with_fresh_time(deadline)
    }

    /// Starts the clock again, as time that went on profiles is not the search's.
    pub fn with_fresh_time(self, deadline: Instant) -> Self {
        Self { deadline: deadline.min(Instant::now() + self.reader.limits().time), ..self }
    }

    async fn run(&self, query: &str) -> Option<Table> {
        let sql = self.figure.statement(query);
        if self.figure.dialect.is_paid() {
            let bytes = self.reader.estimate(&sql).await.ok()?.unwrap_or_default();
            self.bytes_left
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(bytes))
                .ok()?;
        }
        let time = self.deadline.checked_duration_since(Instant::now())?;
        let failed = |error: &QueryError| tracing::debug!(%error, "a part of the search was left out");
        self.reader
            .probe(&sql, MAX_ROWS, time)
            .await
            .inspect_err(failed)
            .ok()
            .filter(|table| !table.truncated)
    }

    /// `None` if the rows cannot be counted, and `Some(None)` if their time is no date. Of several sources,
    /// the one with the fewest rows counts, so that none hides another's empty days.
    pub async fn days(&self, windows: &Windows) -> Option<Option<Days>> {
        let (dialect, mut all) = (self.figure.dialect, None::<BTreeMap<NaiveDate, f64>>);
        for source in &self.figure.sources {
            let grouping = Grouping {
                groups: vec![(dialect.times.start_of)(&source.time, "day")],
                conditions: vec![windows.condition(&source.time, dialect)],
                ..Grouping::default()
            };
            let table = self.run(&source.select(&grouping, "COUNT(*)")).await?;
            let own = table.rows.iter().map(|row| Some((day_of(&row[0])?, number(&row[1]))));
            let Some(own) = own.collect::<Option<BTreeMap<_, _>>>() else { return Some(None) };
            let fewest = |(day, rows): (NaiveDate, f64)| Some((day, rows.min(*own.get(&day)?)));
            all = Some(all.map_or_else(|| own.clone(), |all| all.into_iter().filter_map(fewest).collect()));
        }
        Some(Some(Days::new(all?, windows)))
    }

    /// The cells of the rows in `within` and in none of `beside`, and their split by each of `wanted` that
    /// could be had.
    pub async fn splits(
        &self,
        windows: &Windows,
        dimensions: &Dimensions,
        wanted: &[usize],
        within: Option<&Segment>,
        beside: &[Segment],
    ) -> Option<(Vec<Cell>, BTreeMap<usize, Split>)> {
        // Where each scan is billed there is one. Otherwise each table has its own, so that the nearest are
        // done if time runs out, and one that fails spoils no other. A column of unknown size goes alone.
        let batch = |dimension: &&usize| match &dimensions.all[**dimension] {
            _ if within.is_some() => (None, None),
            own if own.values.is_none() => (None, Some(**dimension)),
            own => (own.reaches[0].joins.last().filter(|_| !self.figure.dialect.is_paid()), None),
        };
        let mut batches = wanted.iter().into_group_map_by(batch).into_values().sorted().collect_vec();
        batches.extend(batches.is_empty().then(Vec::new));
        let fetches = batches.into_iter().map(|batch| {
            let batch = batch.into_iter().copied().collect_vec();
            async move { self.batch(windows, dimensions, &batch, within, beside).await }
        });
        let fetched: Vec<_> = stream::iter(fetches.collect_vec()).buffered(QUERIES_AT_ONCE).collect().await;
        // A join that repeats rows shows in their number.
        let rows = |cells: &[Cell]| cells.iter().map(|cell| cell.rows).sum::<f64>();
        let whole =
            fetched.iter().flatten().map(|it| &it.0).min_by(|a, b| rows(a).total_cmp(&rows(b)))?.clone();
        let sound = fetched.into_iter().flatten().filter(|(own, _)| rows(own) <= rows(&whole) * 1.001);
        let splits = sound.flat_map(|(_, splits)| splits).collect();
        Some((whole, splits))
    }

    async fn batch(
        &self,
        windows: &Windows,
        dimensions: &Dimensions,
        batch: &[usize],
        within: Option<&Segment>,
        beside: &[Segment],
    ) -> Option<(Vec<Cell>, BTreeMap<usize, Split>)> {
        let dialect = self.figure.dialect;
        let mut cuts = vec![BTreeMap::<Option<String>, (Value, Vec<Cell>)>::new(); batch.len() + 1];
        for (place, source) in self.figure.sources.iter().enumerate() {
            let mut grouping = in_windows(source, windows, self.figure);
            for (index, dimension) in batch.iter().enumerate() {
                let reach = &dimensions.all[*dimension].reaches[place];
                grouping.groups.push(format!("{} AS d{index}", reach.sql));
                grouping.joins.extend(reach.joins.clone());
            }
            for (segment, is_in) in
                within.map(|it| (it, true)).into_iter().chain(beside.iter().map(|it| (it, false)))
            {
                let reach = dimensions.condition(segment, place, dialect);
                let outside = format!("CASE WHEN {} THEN 1 ELSE 0 END = 0", reach.sql);
                grouping.conditions.push(if is_in { reach.sql } else { outside });
                grouping.joins.extend(reach.joins);
            }
            for row in self.run(&self.cells_query(source, grouping, batch.len())?).await?.rows {
                let (cut, window) = (number(&row[0]) as usize, number(&row[1]) as usize);
                let value = if cut < batch.len() { row[2 + cut].clone() } else { Value::Null };
                let key = self.key(&value);
                let cells =
                    cuts.get_mut(cut)?.entry(key).or_insert((value, vec![Cell::default(); windows.0.len()]));
                let own = cells.1.get_mut(window)?;
                *own = *own + cell(&row[2 + batch.len()..]);
            }
        }
        let whole =
            cuts.pop()?.into_values().next().map_or(vec![Cell::default(); windows.0.len()], |it| it.1);
        // A column with too many values, or hidden ones, is no dimension.
        let split = |(&dimension, cut): (&usize, BTreeMap<Option<String>, _>)| {
            let is_fit = cut.len() as u64 <= dimensions.all[dimension].most
                && !cut.keys().flatten().any(|text| text.contains(HIDDEN));
            (dimension, cut.into_values().filter(|_| is_fit).collect())
        };
        Some((whole, batch.iter().zip(cuts).map(split).collect()))
    }

    /// The same for any two values that the database takes for equal.
    pub fn key(&self, value: &Value) -> Option<String> {
        let text = (!value.is_null()).then(|| value.as_text())?;
        Some(if self.figure.dialect.text.ignores_case {
            deunicode(text.trim_end()).to_lowercase()
        } else {
            text.into()
        })
    }

    /// One scan groups by all the dimensions. Its few rows are then summed once for each, and once for none.
    fn cells_query(&self, source: &Source, mut grouping: Grouping, dimensions: usize) -> Option<String> {
        let formula = self.figure.formula.as_ref()?;
        let own = |terms: &[Term]| terms.iter().filter(|it| it.block == source.block).cloned().collect_vec();
        let (amount, base) = (own(&formula.amount), own(&formula.base));
        let cast = |sql: String| format!("CAST({sql} AS {})", self.figure.dialect.casts.number);
        let amount_row = cast(row_of(&amount));
        let base_row = cast(match amount.first().and_then(|term| term.quantity.as_ref()) {
            _ if formula.is_ratio() => row_of(&base),
            Some((_, quantity)) if formula.amount.len() == 1 => format!("COALESCE({quantity}, 0)"),
            // A sum may pick its rows by giving the others nothing.
            _ if amount.iter().any(|term| has_word(&term.row, "case")) => {
                format!("CASE WHEN {amount_row} <> 0 THEN 1 ELSE 0 END")
            }
            _ => u8::from(!amount.is_empty()).to_string(),
        });
        let mut sums = ["r", "a", "b", "aa", "bb", "ab"].map(|name| format!("SUM({name})"));
        for (terms, name, places) in [(&amount, "key_a", [1, 3]), (&base, "key_b", [2, 4])] {
            if let Some(term) = terms.iter().find(|term| term.is_distinct) {
                grouping.groups.push(format!("{} AS {name}", term.row));
                for (place, factor) in places.into_iter().zip([term.factor, term.factor.powi(2)]) {
                    sums[place] = format!("{factor:?} * COUNT(DISTINCT {name})");
                }
            }
        }
        let (a, b) = (&amount_row, &base_row);
        let values = format!(
            "COUNT(*) AS r, SUM({a}) AS a, SUM({b}) AS b, SUM({a} * {a}) AS aa, SUM({b} * {b}) AS bb, \
             SUM({a} * {b}) AS ab, MAX({a}) AS m, MAX({}) AS t",
            source.time
        );
        let cuts = (0..=dimensions).map(|cut| format!("SELECT {cut} AS cut")).join(" UNION ALL ");
        let labels =
            (0..dimensions).map(|cut| format!("CASE WHEN cut = {cut} THEN d{cut} END AS v{cut}, ")).join("");
        Some(format!(
            "SELECT cut, w, {labels}{}, MAX(m), MAX(t)\nFROM ({}) AS cells\nCROSS JOIN ({cuts}) AS cuts\n{}",
            sums.join(", "),
            source.select(&grouping, &values),
            group_by(dimensions + 2)
        ))
    }

    /// For a total of one source. A count of different things is about those, and any other about `owner`.
    pub async fn turnover(&self, windows: &Windows, owner: Option<&(String, String)>) -> Option<Turnover> {
        let formula = self.figure.formula.as_ref().filter(|formula| !formula.is_ratio())?;
        let source = self.figure.sources.iter().exactly_one().ok()?;
        let (name, key) = match formula.amount.first().filter(|term| term.is_distinct) {
            Some(term) => (String::new(), term.row.clone()),
            None => owner?.clone(),
        };
        let (dialect, amount) = (self.figure.dialect, row_of(&formula.amount));
        let within = |window: Window, value: &str| {
            format!("SUM(CASE WHEN {} THEN {value} ELSE 0 END)", window.condition(&source.time, dialect))
        };
        let [now, then] = [LATER, EARLIER].map(|window| windows.0[window]);
        let values = format!(
            "{} AS later_rows, {} AS earlier_rows, {} - {} AS difference",
            within(now, "1"),
            within(then, "1"),
            within(now, &amount),
            within(then, &amount)
        );
        let conditions = vec![windows.compared().condition(&source.time, dialect)];
        let each = source.select(
            &Grouping { groups: vec![format!("{key} AS thing")], conditions, joins: Vec::new() },
            &values,
        );
        let kind = "CASE WHEN thing IS NULL THEN 3 WHEN earlier_rows = 0 THEN 0 WHEN later_rows = 0 THEN 1 ELSE 2 END";
        let table = self
            .run(&format!("SELECT {kind}, COUNT(*), SUM(difference) FROM ({each}) AS things GROUP BY 1"))
            .await?;
        let of = |kind: f64| {
            let row = table.rows.iter().find(|row| number(&row[0]) == kind);
            row.map_or((0.0, 0.0), |row| (number(&row[1]), number(&row[2])))
        };
        // Rows that belong to nothing would keep the three from adding up.
        (of(3.0).1 == 0.0).then(|| Turnover { name, new: of(0.0), lost: of(1.0), kept: of(2.0) })
    }
}

fn in_windows(source: &Source, windows: &Windows, figure: &Figure) -> Grouping {
    Grouping {
        groups: vec![format!("{} AS w", windows.place(&source.time, figure.dialect))],
        conditions: vec![windows.condition(&source.time, figure.dialect)],
        joins: Vec::new(),
    }
}

/// What one row adds to the sums among `terms`.
fn row_of(terms: &[Term]) -> String {
    let mut parts = terms.iter().filter(|term| !term.is_distinct).map(|term| match term.factor {
        1.0 => format!("COALESCE({}, 0)", term.row),
        factor => format!("({factor:?}) * COALESCE({}, 0)", term.row),
    });
    Some(parts.join(" + ")).filter(|sql| !sql.is_empty()).unwrap_or_else(|| "0".into())
}

fn cell(values: &[Value]) -> Cell {
    let [rows, amount, base, amount_squares, base_squares, products, largest] =
        std::array::from_fn(|it| number(&values[it]));
    Cell { rows, amount, base, amount_squares, base_squares, products, largest, last_day: day_of(&values[7]) }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

fn day_of(value: &Value) -> Option<NaiveDate> {
    read_time(value, false).map(|(time, _)| time.date())
}
