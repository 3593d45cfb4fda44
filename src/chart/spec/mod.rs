//! Expands a short form into a Plotly figure, with the defaults that make it readable and honest.

mod band;
mod bars;
mod cube;
mod dimension;
mod distribution;
mod heatmap;
mod lines;
mod parts;
mod scatter;
mod series;
mod steps;
mod tiling;

use chrono::NaiveDate;
use itertools::Itertools;
use serde_json::Value as Json;

use super::axis::Axis;
use super::form::{self, Kind, Short, Stack};
use super::page::{Page, Panel};
use super::{ChartError, Figure, invalid, text};
use crate::domain::heading::in_sentence;
use crate::domain::{Sum, Symbol, Table, name_words};
use crate::say;
use cube::{Cube, FACET, Rest, SERIES};
use dimension::Scale;

const MAX_PANELS: usize = 6;
const MAX_MEASURES: usize = 8;

/// A chart while it is being built.
struct Drawing<'a> {
    form: &'a Short,
    table: &'a Table,
    today: NaiveDate,
    cube: Cube,
    page: Page,
}

enum Outcome {
    Drawn(Json),
    /// The rows do not suit this kind, for the reason given.
    Instead(Kind, String),
}

pub fn expand(form: &Short, table: &Table, title: &str, today: NaiveDate) -> Result<Figure, ChartError> {
    if form.x.is_none() && form.y.len() > 1 && table.rows.len() == 1 {
        let (form, table) = transposed(form, table)?;
        return expand(&form, &table, title, today);
    }
    let page = Page::new(form.title.as_deref().unwrap_or(title), table);
    let banded = band::cube(form, table);
    let has_band = banded.is_some();
    let mut drawing = Drawing { form, table, today, cube: cube_of(form, table)?, page };
    if drawing.page.title.is_empty() {
        drawing.page.title = match form.kind {
            Kind::Histogram => say!("chart-distribution", name = in_sentence(&drawing.cube.subject())),
            _ => drawing.cube.subject(),
        };
    }
    for measure in &drawing.cube.measures {
        let cells = table.values(measure.column).zip(&measure.coordinates);
        let unsized_rows = cells.filter(|(cell, at)| !cell.is_null() && at.is_none()).count() as u64;
        if unsized_rows > 0 {
            let (rows, name) = (say!("rows", count = unsized_rows), in_sentence(&measure.name));
            drawing.page.remark(say!("chart-leaves-out-unsized", rows = rows, name = name));
        }
    }
    drawing.cube = banded.unwrap_or(drawing.cube);
    let outcome = match form.kind {
        _ if has_band => band::draw(&mut drawing),
        Kind::Bar => bars::draw(&mut drawing),
        Kind::Line | Kind::Area => lines::draw(&mut drawing),
        Kind::Scatter => scatter::draw(&mut drawing),
        Kind::Pie => parts::pie(&mut drawing),
        Kind::Treemap => parts::treemap(&mut drawing),
        Kind::Funnel => steps::funnel(&mut drawing),
        Kind::Waterfall => steps::waterfall(&mut drawing),
        Kind::Histogram => distribution::histogram(&mut drawing),
        Kind::Box => distribution::boxes(&mut drawing),
        Kind::Heatmap => heatmap::draw(&mut drawing),
    };
    match outcome? {
        Outcome::Drawn(plotly) => {
            let alt = drawing.page.describe(form.kind.name(), &drawing.cube.describe());
            Ok(Figure { kind: form.kind.name().into(), plotly, alt, notes: Vec::new() })
        }
        Outcome::Instead(kind, reason) => {
            let mut figure = expand(&Short { kind, ..form.clone() }, table, title, today)?;
            figure.notes.push(say!("chart-instead", kind = form::kind_in_words(&figure.kind), why = reason));
            Ok(figure)
        }
    }
}

fn cube_of(form: &Short, table: &Table) -> Result<Cube, ChartError> {
    let column = |name: &Option<String>| name.as_deref().map(|name| form::column(table, name)).transpose();
    let (x, z) = (column(&form.x)?, column(&form.z)?);
    let y: Vec<usize> = form.y.iter().map(|name| form::column(table, name)).try_collect()?;
    let y = y.into_iter().unique().collect_vec();
    let facet = column(&form.facet)?;
    // A colour for each x, each panel or each value adds nothing.
    let color =
        column(&form.color)?.filter(|color| Some(*color) != x && Some(*color) != facet && !y.contains(color));
    let (dimensions, measures) = match form.kind {
        Kind::Histogram if y.is_empty() => ([None, color, facet], Vec::from_iter(x)),
        Kind::Heatmap if y.len() != 1 || x.is_none() => {
            return invalid(
                "A heatmap needs a column of labels for each of x and y, and one of numbers for z.",
            );
        }
        Kind::Heatmap => ([x, Some(y[0]), facet], Vec::from_iter(z)),
        Kind::Pie | Kind::Funnel | Kind::Waterfall if facet.is_none() => ([x, None, color], y),
        _ => ([x, color, facet], y),
    };
    let kind = form.kind.name();
    if measures.is_empty() {
        return invalid(format!(
            "The {kind} chart needs a column of numbers, and the result has none to spare."
        ));
    }
    if measures.len() > MAX_MEASURES {
        return invalid(format!("A chart can show at most {MAX_MEASURES} columns of numbers."));
    }
    if x.is_none() && form.kind != Kind::Box {
        return invalid(format!(
            "The {kind} chart needs a second column for x, and the result has none to spare."
        ));
    }
    Cube::new(table, dimensions, &measures)
}

/// Turns one row of several measures into a row for each measure.
fn transposed(form: &Short, table: &Table) -> Result<(Short, Table), ChartError> {
    let row = |name: &String| {
        let column = form::column(table, name)?;
        Ok(vec![text::caption(table, column).as_str().into(), table.rows[0][column].clone()])
    };
    let rows = form.y.iter().map(row).collect::<Result<_, ChartError>>()?;
    let mut turned = Table::from_rows(&["measure", "value"], rows);
    let sum = |name: &String| Some(table.sum_within(form::column(table, name).ok()?, &[]));
    turned.columns[1].derivation.sum = form.y.iter().filter_map(sum).chain([Sum::Unproved]).min();
    let mut kinds =
        form.y.iter().filter_map(|name| Some(table.columns[form::column(table, name).ok()?].kind));
    turned.columns[1].kind = kinds.all_equal_value().unwrap_or(turned.columns[1].kind);
    let mut symbols = form.y.iter().filter_map(|name| Some(table.symbol(form::column(table, name).ok()?)));
    turned.columns[1].unit = match symbols.all_equal_value() {
        Ok(Symbol::Currency(currency)) => currency,
        Ok(Symbol::Percent) => "%",
        Ok(Symbol::Fraction) => "fraction",
        _ => "",
    }
    .into();
    (turned.truncated, turned.total_rows) = (table.truncated, None);
    let form = Short {
        x: Some("measure".into()),
        y: vec!["value".into()],
        color: None,
        facet: None,
        ..form.clone()
    };
    Ok((form, turned))
}

impl Drawing<'_> {
    /// Cuts the facets down to those that fit with `each` panels apiece, and returns how many are left.
    fn limit_facets(&mut self, each: usize) -> usize {
        self.cube.limit(FACET, (MAX_PANELS / each).max(1), Rest::Omit, &mut self.page);
        self.cube.dimensions[FACET].len()
    }

    /// A panel's heading: its facet, and its measure unless the title names that.
    fn heading(&self, facet: usize, measure: Option<&str>) -> String {
        let title = self.page.title.to_lowercase();
        let is_news =
            |name: &&str| *name != "Value" && !name_words(name).iter().all(|word| title.contains(word));
        let facet = self.cube.dimensions[FACET].full_label(facet);
        [facet.as_str()]
            .into_iter()
            .chain(measure.filter(is_news))
            .filter(|part| !part.is_empty())
            .join(" · ")
    }

    /// The last x slot, if its period is not over yet. A remark on the page then says so.
    fn unfinished_slot(&mut self) -> Option<usize> {
        let x = self.cube.x();
        let Some(Scale::Periods(grain)) = x.scale else { return None };
        let slot =
            x.slots.iter().position(|slot| slot.key.is_some_and(|key| grain.includes(key, self.today)))?;
        let is_last = x.slots.iter().all(|other| other.key <= x.slots[slot].key);
        is_last.then(|| self.page.remark_unfinished(&x.slots[slot].label))?;
        Some(slot)
    }

    /// Whether a log scale that was asked for is possible. Either way, a remark says so.
    fn log_scale(&mut self, is_wanted: bool, name: &str, values: impl IntoIterator<Item = f64>) -> bool {
        if !is_wanted {
            return false;
        }
        let is_possible = values.into_iter().all(|value| value > 0.0);
        self.page.remark(match is_possible {
            true => say!("chart-log", name = in_sentence(name)),
            false => say!("chart-no-log", name = in_sentence(name)),
        });
        is_possible
    }

    fn log_values(&mut self, is_wanted: bool) -> bool {
        let name =
            if let [only] = &self.cube.measures[..] { only.name.clone() } else { say!("chart-each-measure") };
        let values = self.cube.points.iter().map(|point| point.value).collect_vec();
        self.log_scale(is_wanted, &name, values)
    }

    /// Whether x goes on a log scale, which only numbers can.
    fn log_positions(&mut self) -> bool {
        let x = self.cube.x();
        let (name, ends) = (x.name.clone(), x.ends());
        self.log_scale(self.form.log_x && matches!(x.scale, Some(Scale::Numbers(_))), &name, ends)
    }

    fn position_axis(&self, width: f64, is_log: bool) -> Axis {
        match self.cube.x().scale {
            Some(Scale::Numbers(notation)) if is_log => {
                series::value_axis_across(self.cube.x().ends(), notation, true, width)
            }
            _ => self.cube.x().axis(width, false),
        }
    }

    /// Stacking adds values up, so it is refused where their sum would mislead.
    fn checked_stack(&mut self, stack: Stack) -> Stack {
        if let Some(objection) = self.cube.sum(SERIES).objection() {
            self.page.remark(say!("chart-not-stacked", why = objection));
            return Stack::Off;
        }
        if stack == Stack::Percent && self.cube.has_negatives() {
            self.page.remark(say!("chart-not-percent"));
            return Stack::Values;
        }
        if stack == Stack::Percent {
            self.page.qualify_shares();
        }
        stack
    }

    fn finish(&self, panels: Vec<Panel>, columns: usize) -> Result<Outcome, ChartError> {
        Ok(Outcome::Drawn(self.page.figure(panels, columns)))
    }
}

/// How many columns a grid of like panels has.
fn columns_for(panels: usize) -> usize {
    if panels == 4 { 2 } else { panels.clamp(1, 3) }
}

fn instead(kind: Kind, reason: String) -> Result<Outcome, ChartError> {
    Ok(Outcome::Instead(kind, reason))
}
