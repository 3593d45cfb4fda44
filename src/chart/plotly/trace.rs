//! Binds one trace of a long form to the rows.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::validate::{self, DATA, Fields, STYLE_OR_DATA};
use crate::chart::axis::extent;
use crate::chart::measure::{Measure, coordinates, number};
use crate::chart::page::Page;
use crate::chart::text::{self, markup};
use crate::chart::{ChartError, downsample, form, invalid, theme};
use crate::domain::{ColumnRole, Grain, Table, Unit, Value, among, read_time};
use crate::render::column::ColumnFormat;
use crate::render::number::Digits;

/// The most rows for a trace that draws a shape and a label for each.
const MAX_SHAPES: usize = 500;
const MAX_CELLS: usize = 10_000;
const MAX_BUBBLE_SIZE: f64 = 56.0;

pub struct Trace {
    pub fields: Fields,
    pub kind: String,
    /// The columns bound to top-level fields.
    pub columns: HashMap<String, usize>,
}

impl Trace {
    pub fn bind(fields: Fields, table: &Table, page: &mut Page) -> Result<Self, ChartError> {
        let kind = fields.get("type").and_then(Json::as_str).unwrap_or_default().to_owned();
        let named = fields.iter().filter(|(name, _)| among(DATA, name));
        let columns =
            named.map(|(name, column)| Ok((name.clone(), column_of(table, name, column)?))).try_collect()?;
        let mut trace = Self { fields, kind, columns };
        trace.check(table)?;
        let rows = trace.with_gaps(table, trace.rows_to_draw(table, page)?);
        trace.set_defaults(table, rows.len());
        fill(&mut trace.fields, table, &rows)?;
        if among("treemap sunburst", &trace.kind) {
            trace.add_missing_parents();
        }
        if !trace.has_axes()
            || ["groupnorm", "histnorm"].iter().any(|field| trace.fields.contains_key(*field))
        {
            page.qualify_shares();
        }
        Ok(trace)
    }

    pub fn column(&self, field: &str) -> Option<usize> {
        self.columns.get(field).copied()
    }

    pub fn has_axes(&self) -> bool {
        !among("pie treemap sunburst", &self.kind)
    }

    /// The field that holds the quantity, and the one that holds its label or position.
    pub fn roles(&self, table: &Table) -> (&'static str, &'static str) {
        let is_measure =
            |field| self.column(field).is_some_and(|column| table.role(column) == ColumnRole::Measure);
        match self.fields.get("orientation").and_then(Json::as_str) {
            _ if !self.has_axes() => ("values", "labels"),
            _ if self.column("z").is_some() => ("z", "x"),
            Some("h") => ("x", "y"),
            None if is_measure("x") && !is_measure("y") => ("x", "y"),
            _ => ("y", "x"),
        }
    }

    fn is_line(&self) -> bool {
        self.kind == "scatter"
            && self.fields.get("mode").and_then(Json::as_str).is_none_or(|mode| mode.contains("lines"))
    }

    /// Rejects a trace that Plotly would silently draw as an empty or a misleading chart.
    fn check(&self, table: &Table) -> Result<(), ChartError> {
        let kind = &self.kind;
        let needed = match kind.as_str() {
            "pie" | "treemap" | "sunburst" => "labels values",
            "heatmap" => "x y z",
            "histogram" | "box" | "violin" if self.column("x").is_some() => "x",
            "histogram" | "box" | "violin" => "y",
            _ => "x y",
        };
        if let Some(field) = needed.split(' ').find(|field| self.column(field).is_none()) {
            return invalid(format!("A {kind} trace needs \"{field}\", written as \"$column\"."));
        }
        let (value, place) = self.roles(table);
        if kind.starts_with("histogram") {
            let adds_up = self.fields.get("histfunc").is_some_and(|function| function == "sum");
            return if adds_up { self.check_sum(table, true) } else { Ok(()) };
        }
        let measure = Measure::new(table, self.column(value).or(self.column(place)).unwrap_or(0))?;
        if !self.has_axes() && measure.coordinates.iter().flatten().any(|value| *value < 0.0) {
            return invalid(format!("A {kind} cannot show negative values."));
        }
        let is_stacked = self.fields.contains_key("stackgroup");
        if !self.has_axes() || kind == "waterfall" || is_stacked {
            self.check_sum(table, is_stacked)?;
        }
        let keys = match kind.as_str() {
            "box" | "violin" => return Ok(()),
            "scatter" if !self.is_line() => return Ok(()),
            "heatmap" => vec!["x", "y"],
            _ if self.column("ids").is_some() => vec!["ids"],
            _ => vec![place],
        };
        let keys = keys.into_iter().filter_map(|field| self.column(field)).collect_vec();
        let key =
            |row: &Vec<Value>| keys.iter().map(|&column| text::clean(&row[column].as_text())).join(", ");
        match table.rows.iter().map(key).duplicates().next() {
            Some(repeated) => invalid(format!(
                "Several rows share \"{repeated}\", and a {kind} trace would merge or overdraw them. \
                 Group the rows, or use the short form with color."
            )),
            None => Ok(()),
        }
    }

    /// Rejects a misleading sum. A stack adds up the values in one place, and a pie or the like all rows.
    pub fn check_sum(&self, table: &Table, is_stacked: bool) -> Result<(), ChartError> {
        let (value, place) = self.roles(table);
        let shared = self.column(place).filter(|_| is_stacked);
        match self.column(value).and_then(|column| table.sum_within(column, shared.as_slice()).objection()) {
            Some(objection) => invalid(format!("This {} would add up its values: {objection}.", self.kind)),
            None => Ok(()),
        }
    }

    fn rows_to_draw(&self, table: &Table, page: &mut Page) -> Result<Vec<usize>, ChartError> {
        let all = (0..table.rows.len()).collect_vec();
        let coordinate =
            |field, row: usize| self.column(field).and_then(|column| number(&table.rows[row][column]));
        let most = match self.kind.as_str() {
            "scatter" if all.len() <= downsample::MAX_MARKERS => return Ok(all),
            "scatter" if self.is_line() => {
                let (value, _) = self.roles(table);
                let place = |&row: &usize| [row as f64, coordinate(value, row).unwrap_or(0.0)];
                return Ok(downsample::line(&all, all.len() as f64 / downsample::STRIPS, place));
            }
            "scatter" => {
                let place = |&row: &usize| ["x", "y"].map(|field| coordinate(field, row).unwrap_or(0.0));
                let kept = downsample::markers(&all.iter().map(place).collect_vec());
                page.remark(downsample::remark(kept.len(), all.len()));
                return Ok(kept);
            }
            "histogram" | "histogram2d" | "box" | "violin" => usize::MAX,
            "heatmap" => MAX_CELLS,
            _ => MAX_SHAPES,
        };
        if all.len() > most {
            return invalid(format!(
                "A {} trace shows at most {most} rows. The short form can summarise more.",
                self.kind
            ));
        }
        Ok(all)
    }

    /// Puts a line's rows in order of time, with `None` where periods are missing.
    fn with_gaps(&self, table: &Table, mut rows: Vec<usize>) -> Vec<Option<usize>> {
        let times =
            self.column("x").filter(|_| self.is_line()).and_then(|column| Grain::detect(table, column));
        let Some((grain, positions)) = times else { return rows.into_iter().map(Some).collect() };
        let position = |row: &usize| positions[*row].unwrap_or(f64::INFINITY);
        rows.sort_by(|one, other| position(one).total_cmp(&position(other)));
        // Days and hours are often sparse, and a stack cannot be broken.
        let has_gaps =
            grain >= Grain::Week && rows.len() == table.rows.len() && !self.fields.contains_key("stackgroup");
        let longest = grain.step().filter(|_| has_gaps).map_or(f64::INFINITY, |step| 1.5 * step);
        let runs = rows.chunk_by(|one, next| position(next) - position(one) < longest);
        runs.flat_map(|run| [None].into_iter().chain(run.iter().copied().map(Some))).skip(1).collect()
    }

    fn set_defaults(&mut self, table: &Table, rows: usize) {
        let (value, _) = self.roles(table);
        let name = self.column(value).map(|column| markup(&text::caption(table, column)));
        let mut defaults = match self.kind.as_str() {
            "scatter" if self.is_line() => {
                json!({"mode": if rows > 40 { "lines" } else { "lines+markers" }, "line": {"width": if rows > 200 { 2 } else { 4 }}, "marker": {"size": 10}})
            }
            "scatter" => json!({"marker": {"size": if rows > 500 { 7 } else { 13 }, "opacity": 0.7}}),
            "heatmap" | "histogram2d" => json!({"colorscale": theme::sequential_scale(1.0)}),
            "bar" | "funnel" | "waterfall" if value == "x" => json!({"orientation": "h"}),
            "box" | "violin" if value == "x" && self.column("y").is_some() => json!({"orientation": "h"}),
            "pie" => {
                json!({"direction": "clockwise", "marker": {"line": {"color": theme::WHITE, "width": 2}}})
            }
            "histogram" => json!({"marker": {"line": {"color": theme::WHITE, "width": 1}}}),
            "treemap" | "sunburst" if self.column("parents").is_none() => json!({"parents": vec![""; rows]}),
            _ => json!({}),
        };
        defaults["name"] = name.unwrap_or_default().into();
        super::merge_defaults(&mut self.fields, &defaults);
    }

    /// Adds a node for each parent that the rows name but that is not a row itself.
    fn add_missing_parents(&mut self) {
        let texts = |field: &str| self.fields.get(field).and_then(Json::as_array).cloned();
        let known: HashSet<Json> = texts("ids").or(texts("labels")).into_iter().flatten().collect();
        let parents = texts("parents").into_iter().flatten().unique();
        let missing = parents
            .filter(|parent| !known.contains(parent) && *parent != "" && !parent.is_null())
            .collect_vec();
        for parent in missing {
            self.fields.remove("branchvalues");
            for (field, value) in
                [("ids", parent.clone()), ("labels", parent), ("parents", "".into()), ("values", 0.into())]
            {
                if let Some(Json::Array(values)) = self.fields.get_mut(field) {
                    values.push(value);
                }
            }
        }
    }
}

/// Finds the column that `name` means. An unknown name with no `$` is reported as typed-in data.
fn column_of(table: &Table, field: &str, name: &Json) -> Result<usize, ChartError> {
    let name = name.as_str().unwrap_or_default();
    form::column(table, name)
        .or_else(|error| if name.starts_with('$') { Err(error) } else { validate::typed_in(field) })
}

/// Replaces each column's name with its values.
fn fill(fields: &mut Fields, table: &Table, rows: &[Option<usize>]) -> Result<(), ChartError> {
    let mut bubble_scale = None;
    for (field, value) in fields.iter_mut() {
        let names_column =
            |name: &str| among(DATA, field) || among(STYLE_OR_DATA, field) && name.starts_with('$');
        match value {
            Json::Object(inner) if !among("title colorbar", field) => fill(inner, table, rows)?,
            Json::String(name) if names_column(name) => {
                let column = column_of(table, field, value)?;
                *value = values(table, column, field, rows);
                if field == "size" {
                    bubble_scale = Some(
                        2.0 * extent(table.values(column).filter_map(number))[1] / MAX_BUBBLE_SIZE.powi(2),
                    );
                }
            }
            _ => {}
        }
    }
    if let Some(scale) = bubble_scale {
        fields.extend([("sizemode".into(), "area".into()), ("sizeref".into(), scale.into())]);
    }
    Ok(())
}

fn values(table: &Table, column: usize, field: &str, rows: &[Option<usize>]) -> Json {
    let cells = rows.iter().map(|row| row.map_or(&Value::Null, |row| &table.rows[row][column]));
    let is_words = among("text hovertext labels parents ids", field);
    let holds_numbers = table.columns[column].kind.is_number() || table.unit(column) != Unit::None;
    if holds_numbers && !is_words {
        let coordinates = coordinates(table, column);
        return rows.iter().map(|row| coordinates[(*row)?]).collect();
    }
    if among("color colors", field) {
        let mut known = HashMap::new();
        let color = |cell: &Value| {
            let next = known.len();
            theme::color(*known.entry(cell.as_text().into_owned()).or_insert(next))
        };
        return cells.map(color).collect();
    }
    let format = ColumnFormat::new(table, column, Digits::Readable);
    let is_category = field == "labels"
        || among("x y", field) && table.role(column) == ColumnRole::Label && !rows.contains(&None);
    let is_time = !is_words && table.role(column) == ColumnRole::Time;
    let write = |cell: &Value| match cell {
        Value::Null if is_category => Some(text::NULL_LABEL.to_owned()),
        Value::Null => None,
        // Plotly reads a date axis from ISO dates.
        _ if is_time && let Some((time, _)) = read_time(cell, false) => {
            Some(time.to_string().trim_end_matches(" 00:00:00").to_owned())
        }
        _ => Some(markup(&text::clean(&format.write(cell)))),
    };
    cells.map(write).collect()
}
