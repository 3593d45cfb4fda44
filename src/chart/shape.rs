//! Decides from the shape of a result whether it gets a chart, of which type, and from which columns.

use std::hash::{DefaultHasher, Hash, Hasher};

use itertools::Itertools;
use serde_json::Value as Json;

use super::form::{self, Form, Kind, Short};
use super::measure::coordinates;
use crate::domain::{BandPart, ColumnRole, Grain, Sum, Table, TwoWay};

/// A result with more columns than this is a list of records, not a summary.
const MAX_COLUMNS: usize = 6;
const MAX_MEASURES: usize = 3;
/// Beyond this many rows, only a ranking makes a bar chart.
const MAX_UNRANKED_BARS: usize = 25;
const MIN_ROWS_FOR_A_DISTRIBUTION: usize = 20;

/// A result's columns, by the part that they can play.
struct Shape<'a> {
    table: &'a Table,
    times: Vec<usize>,
    /// The label columns, with names before codes.
    labels: Vec<usize>,
    measures: Vec<usize>,
}

impl<'a> Shape<'a> {
    fn of(table: &'a Table) -> Self {
        let (mut times, mut labels, mut codes, mut measures) = (vec![], vec![], vec![], vec![]);
        for (column, definition) in table.columns.iter().enumerate() {
            if table.column_index(&definition.name).is_none()
                || table.values(column).all(|value| value.is_null())
                // A range is drawn around its line, and is no measure of its own.
                || matches!(definition.band, Some(BandPart::Low | BandPart::High))
            {
                continue;
            }
            match table.role(column) {
                ColumnRole::Measure => measures.push(column),
                // The years are the series, and share an axis of months.
                _ if table.is_year_on_year(column) => times.insert(0, column),
                _ if table.holds_period_codes(column) => times.push(column),
                ColumnRole::Code => codes.push(column),
                _ if Grain::detect(table, column).is_some() => times.push(column),
                _ => labels.push(column),
            }
        }
        labels.append(&mut codes);
        Self { table, times, labels, measures }
    }

    fn name(&self, column: usize) -> String {
        self.table.columns[column].name.clone()
    }

    /// Each row's values in these columns, hashed.
    fn keys(&self, columns: &[usize]) -> impl Iterator<Item = u64> {
        self.table.rows.iter().map(move |row| {
            let mut hasher = DefaultHasher::new();
            columns.iter().for_each(|&column| row[column].as_text().hash(&mut hasher));
            hasher.finish()
        })
    }

    fn distinct(&self, columns: &[usize]) -> usize {
        self.keys(columns).unique().count()
    }

    fn identifies_rows(&self, columns: &[usize]) -> bool {
        self.keys(columns).all_unique()
    }

    /// Whether repeats are few enough to be different things with one name, rather than groups.
    fn seldom_repeats(&self, columns: &[usize]) -> bool {
        self.distinct(columns) * 3 > self.table.rows.len() * 2
    }

    /// The time and label columns. Times come first, and columns that never vary last.
    fn dimensions(&self) -> Vec<usize> {
        let all = self.times.iter().chain(&self.labels).copied();
        all.sorted_by_cached_key(|&column| self.table.values(column).all_equal()).collect()
    }

    fn is_ranked_by(&self, measure: usize) -> bool {
        let sizes = coordinates(self.table, measure).into_iter().flatten();
        sizes.clone().is_sorted() || sizes.rev().is_sorted()
    }

    /// Picks the x column: time, unless each row is a named thing that merely has a date.
    fn main_dimension(&self, taken: &[usize]) -> Option<usize> {
        let free = self.dimensions().into_iter().filter(|column| !taken.contains(column)).collect_vec();
        let is_ranking = self.measures.iter().any(|&measure| self.is_ranked_by(measure));
        let names_rows = |column: &&usize| {
            self.table.role(**column) == ColumnRole::Label
                && !self.times.contains(column)
                && self.identifies_rows(&[**column])
        };
        let is_series = self.times.first().is_some_and(|&time| {
            let texts = || self.table.values(time).map(|value| value.as_text());
            texts().is_sorted() && self.identifies_rows(&[time])
        });
        free.iter().find(names_rows).filter(|_| is_ranking && !is_series).or(free.first()).copied()
    }

    /// The column that tells apart the rows that share an `x`, if they form series.
    fn series(&self, fixed: &[usize]) -> Option<usize> {
        let is_time = fixed.first().is_some_and(|x| self.times.contains(x));
        if self.identifies_rows(fixed) || !is_time && self.seldom_repeats(fixed) {
            return None;
        }
        let tells_apart = |&column: &usize| {
            !self.identifies_rows(&[column]) && self.identifies_rows(&[fixed, &[column]].concat())
        };
        self.dimensions().into_iter().filter(|column| !fixed.contains(column)).find(tells_apart)
    }
}

/// Suggests a short form, if the shape of the result suits a chart.
pub fn suggest(table: &Table) -> Option<Json> {
    if table.rows.len() < 2 || table.columns.len() > MAX_COLUMNS {
        return None;
    }
    let shape = Shape::of(table);
    if let Some(time) = table.band_column(BandPart::Time) {
        let y = [BandPart::Figure, BandPart::Forecast].into_iter().filter_map(|part| table.band_column(part));
        let y = y.map(|column| shape.name(column)).collect();
        return Some(Short { x: Some(shape.name(time)), y, ..Short::of(Kind::Line) }.to_json());
    }
    if let Some(TwoWay { down, across, figure, is_cohort: true, .. }) = table.two_way() {
        let [x, y, z] = [across, down, figure].map(|column| shape.name(column));
        return Some(Short { x: Some(x), y: vec![y], z: Some(z), ..Short::of(Kind::Heatmap) }.to_json());
    }
    let measure = *shape.measures.first()?;
    let rows = table.rows.len();
    let Some(x) = shape.main_dimension(&[]) else {
        let kind = match shape.measures.len() {
            1 if rows >= MIN_ROWS_FOR_A_DISTRIBUTION => Kind::Histogram,
            2 if rows <= MAX_UNRANKED_BARS
                && shape.identifies_rows(&[measure])
                && shape.is_ranked_by(measure) =>
            {
                Kind::Bar
            }
            2 if rows >= 5 => Kind::Scatter,
            _ => return None,
        };
        return Some(fill(Short::of(kind), table).to_json());
    };
    let series = shape.series(&[x]);
    let is_summary = series.is_some() || shape.seldom_repeats(&[x]);
    let is_ranked = shape.measures.iter().any(|&measure| shape.is_ranked_by(measure));
    let is_grouped = table.columns.len() == shape.measures.len() + 1 + usize::from(series.is_some());
    let kind = match series {
        _ if !is_summary => return None,
        None if shape.times.contains(&x) && !shape.identifies_rows(&[x]) => return None,
        _ if shape.times.contains(&x)
            && (is_grouped || !shape.labels.iter().any(|&label| shape.identifies_rows(&[label]))) =>
        {
            if shape.distinct(&[x]) > 4 { Kind::Line } else { Kind::Bar }
        }
        _ if shape.times.contains(&x) => return None,
        _ if is_ranked || is_grouped && (rows <= MAX_UNRANKED_BARS || series.is_some()) => Kind::Bar,
        _ if is_grouped && table.role(x) == ColumnRole::Code && rows <= 60 => Kind::Bar,
        _ => return None,
    };
    Some(fill(Short::of(kind), table).to_json())
}

/// The other types of chart that suit these rows.
pub fn alternatives(table: &Table, current_kind: &str) -> Vec<String> {
    let shape = Shape::of(table);
    let Some(&measure) = shape.measures.first().filter(|_| table.rows.len() > 1) else { return Vec::new() };
    let rows = table.rows.len();
    if table.two_way().is_some_and(|grid| grid.is_cohort) && current_kind == Kind::Heatmap.name() {
        return Vec::new();
    }
    // Only a line shows the range.
    if table.has_band() {
        return Vec::from_iter((current_kind != Kind::Line.name()).then(|| Kind::Line.name().into()));
    }
    let x = shape.main_dimension(&[]);
    let has_series = x.and_then(|x| shape.series(&[x])).is_some();
    let is_summary = has_series || x.is_some_and(|x| shape.seldom_repeats(&[x]));
    let is_time = x.is_some_and(|x| shape.times.contains(&x));
    let are_parts = is_summary
        && table.sum_within(measure, x.filter(|_| is_time).as_slice()) >= Sum::Unproved
        && coordinates(table, measure).into_iter().flatten().all(|value| value >= 0.0);
    let is_one_whole = are_parts && !is_time && !has_series && shape.measures.len() == 1;
    let suited = [
        (Kind::Bar, is_summary && !(is_time && rows > 200)),
        (Kind::Line, is_summary && is_time),
        (Kind::Area, are_parts && is_time),
        (Kind::Pie, is_one_whole),
        (Kind::Treemap, is_one_whole && rows > 4),
        (Kind::Heatmap, has_series),
        (Kind::Scatter, shape.measures.len() > 1 && rows >= 5),
        (Kind::Histogram, !is_time && rows >= MIN_ROWS_FOR_A_DISTRIBUTION),
        (Kind::Box, !is_summary && rows >= MIN_ROWS_FOR_A_DISTRIBUTION),
    ];
    let names = suited.into_iter().filter(|(_, suits)| *suits).map(|(kind, _)| kind.name());
    names.filter(|name| *name != current_kind).map(str::to_owned).collect()
}

/// Fills in the columns that a short form leaves out, from the earlier chart or else the shape.
pub fn complete(spec: &Json, earlier: Option<&Json>, table: &Table) -> Json {
    let Ok(Form::Short(mut short)) = Form::read(spec) else { return spec.clone() };
    if let Some(Ok(Form::Short(earlier))) = earlier.map(Form::read) {
        inherit(&mut short, *earlier, table);
    }
    fill(*short, table).to_json()
}

fn inherit(short: &mut Short, mut earlier: Short, table: &Table) {
    if earlier.kind == Kind::Heatmap && short.kind != Kind::Heatmap {
        earlier.color = earlier.y.pop();
        earlier.y = earlier.z.take().into_iter().collect();
    }
    // These types put a measure on x, where the others put a label, so they share no columns.
    let stands_apart = |kind| matches!(kind, Kind::Scatter | Kind::Histogram);
    if earlier.kind != short.kind && (stands_apart(earlier.kind) || stands_apart(short.kind)) {
        return;
    }
    match short.kind {
        Kind::Heatmap if earlier.kind != Kind::Heatmap => {
            earlier.z = earlier.y.drain(..).next();
            earlier.y.extend(earlier.color.take());
        }
        Kind::Pie | Kind::Funnel | Kind::Waterfall | Kind::Treemap if earlier.kind != short.kind => {
            earlier.x = earlier.color.take().or(earlier.x);
            earlier.y.truncate(if earlier.x.is_some() { 1 } else { usize::MAX });
        }
        _ => {}
    }
    let named = [&short.x, &short.z, &short.color, &short.facet]
        .into_iter()
        .flatten()
        .chain(&short.y)
        .cloned()
        .collect_vec();
    let usable = |name: &String| form::column(table, name).is_ok() && !named.contains(name);
    if short.x.is_none() {
        short.x = earlier.x.filter(usable);
        short.color = short.color.take().or(earlier.color.filter(usable));
        short.facet = short.facet.take().or(earlier.facet.filter(usable));
    }
    if short.y.is_empty() {
        short.y = earlier.y.into_iter().filter(usable).collect();
    }
    short.z = short.z.take().or(earlier.z.filter(usable));
    if short.kind == earlier.kind {
        short.stack = short.stack.or(earlier.stack);
        short.sort = short.sort.or(earlier.sort);
        short.horizontal = short.horizontal.or(earlier.horizontal);
    }
}

/// Fills in missing columns from the shape alone. A name that is wrong stays, to be reported.
pub fn fill(mut short: Short, table: &Table) -> Short {
    let shape = Shape::of(table);
    let index = |name: &String| form::column(table, name).ok();
    let is_measure = |name: &String| index(name).is_some_and(|column| shape.measures.contains(&column));
    let is_text = |name: &String| {
        index(name).is_some_and(|column| !table.columns[column].kind.is_number() && !is_measure(name))
    };
    let taken = |short: &Short| {
        [&short.x, &short.z, &short.color, &short.facet]
            .into_iter()
            .flatten()
            .chain(&short.y)
            .filter_map(index)
            .collect_vec()
    };
    let free_measures = |short: &Short| {
        let taken = taken(short);
        shape
            .measures
            .iter()
            .filter(|column| !taken.contains(column))
            .map(|&column| shape.name(column))
            .collect_vec()
    };
    let free_dimension = |short: &Short| shape.main_dimension(&taken(short)).map(|column| shape.name(column));

    // Horizontal bars are often written with the value as x.
    if let ([y], Some(x)) = (short.y.as_mut_slice(), &mut short.x)
        && short.kind != Kind::Heatmap
        && is_measure(x)
        && is_text(y)
    {
        std::mem::swap(x, y);
        short.horizontal.get_or_insert(true);
    }
    match short.kind {
        Kind::Histogram => {
            short.x =
                short.x.take().or_else(|| short.y.pop()).or_else(|| free_measures(&short).into_iter().next());
            return short;
        }
        Kind::Heatmap => {
            short.z = short.z.take().or_else(|| short.color.take()).or_else(|| free_measures(&short).pop());
            short.x = short.x.take().or_else(|| free_dimension(&short));
            if short.y.is_empty() {
                short.y.extend(free_dimension(&short));
            }
            return short;
        }
        _ if short.x.is_some() => {}
        _ => {
            let spare = free_measures(&short);
            let spare =
                spare.first().filter(|_| spare.len() + short.y.len() > 1 && table.rows.len() > 1).cloned();
            short.x = match short.kind {
                Kind::Scatter => spare.or_else(|| free_dimension(&short)),
                Kind::Box => free_dimension(&short)
                    .filter(|name| index(name).is_some_and(|x| !shape.identifies_rows(&[x]))),
                _ => free_dimension(&short).or(spare),
            };
        }
    }

    let has_series = matches!(short.kind, Kind::Bar | Kind::Line | Kind::Area);
    if has_series && short.color.is_none() && short.x.is_some() {
        let fixed = [&short.x, &short.facet].into_iter().flatten().filter_map(index).collect_vec();
        short.color = shape.series(&fixed).map(|column| shape.name(column));
    }
    if short.y.is_empty() {
        let measures = free_measures(&short);
        let most = match () {
            () if short.x.is_none() && table.rows.len() == 1 => usize::MAX,
            () if has_series && short.color.is_none() && short.facet.is_none() => MAX_MEASURES,
            () => 1,
        };
        // The measure that the rows are ranked by is the one that was asked about.
        let unranked = |name: &String| !index(name).is_some_and(|column| shape.is_ranked_by(column));
        let is_time = short.x.as_ref().and_then(index).is_some_and(|x| shape.times.contains(&x));
        short.y = measures.into_iter().sorted_by_key(|name| !is_time && unranked(name)).take(most).collect();
    }
    short
}
