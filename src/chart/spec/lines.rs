//! Line and area charts. A line never runs across a period that has no value.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::cube::{Cube, Point, Rest, SERIES, X};
use super::series::{self, Plot, Series};
use super::{Drawing, Outcome, instead};
use crate::chart::form::{Kind, Stack};
use crate::chart::page::Panel;
use crate::chart::{ChartError, downsample, theme};
use crate::domain::Sum;
use crate::say;

/// With more points than this in a panel, markers would clutter the lines.
const MAX_MARKED_POINTS: usize = 40;

/// A place on a line. In a stack, a series with no row there has no point and no thickness.
#[derive(Clone, Copy)]
struct Vertex<'a> {
    slot: usize,
    x: f64,
    base: f64,
    y: f64,
    point: Option<&'a Point>,
}

struct Lines<'a> {
    cube: &'a Cube,
    is_filled: bool,
    is_stacked: bool,
    unfinished: Option<usize>,
}

pub fn draw(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    let form = drawing.form;
    if drawing.cube.x().scale.is_some() {
        drawing.cube.place_on_scale(&mut drawing.page)?;
    } else if let Some(sort) = form.sort {
        drawing.cube.sort(sort);
    }
    drawing.cube.resolve_repeats(drawing.table, &mut drawing.page)?;
    let has_colors = drawing.cube.dimensions[SERIES].len() > 1;
    let stack = match form.stack {
        _ if !has_colors && drawing.cube.measures.len() == 1 => Stack::Off,
        None if form.kind == Kind::Area && has_colors && drawing.cube.sum(SERIES) >= Sum::Unproved => {
            Stack::Values
        }
        None | Some(Stack::Off) => Stack::Off,
        Some(stack) => drawing.checked_stack(stack),
    };
    let is_stacked = stack != Stack::Off;
    if is_stacked && drawing.cube.has_negatives() {
        return instead(Kind::Bar, say!("chart-why-negative-areas"));
    }
    let is_filled = is_stacked || form.kind == Kind::Area;
    let unfinished = drawing.unfinished_slot();
    let is_log = drawing.log_values(form.log_y && !is_filled);
    let is_log_x = drawing.log_positions();
    let groups = series::measure_groups(&drawing.cube, is_stacked);
    let mut plots = series::plots(drawing, &groups, if is_stacked { Rest::Gather } else { Rest::Omit });
    let slots = drawing.cube.x().len();
    if stack == Stack::Percent {
        plots.iter_mut().for_each(|plot| plot.restate_as_shares(slots));
    }

    drawing.page.footer = drawing.cube.x().caption();
    let columns = series::upright_columns(&plots);
    let room = drawing.page.room(plots.len(), columns);
    let lines = Lines { cube: &drawing.cube, is_filled, is_stacked, unfinished };
    let panel = |(index, plot): (usize, &Plot)| {
        let [low, high] = match stack {
            Stack::Off => series::shared_extent(&plots, plot, series::plain_values),
            Stack::Values => series::shared_extent(&plots, plot, |plot| plot.stacks(slots).concat()),
            Stack::Percent => [0.0, 100.0],
        };
        // A long line that stays far from zero would be flat on a scale that starts there.
        let starts_at_zero = !is_log && (is_filled || slots <= 4 || low == high || low < 0.6 * high);
        let range = if starts_at_zero { series::with_zero([low, high]) } else { [low, high] };
        let x = drawing.position_axis(room.inside_labels().width, is_log_x);
        let axes = [x, series::value_axis(range, plot.notation, is_log, room)];
        let axes =
            series::share_labels(axes, index, plots.len(), columns, series::rows_share_a_scale(&plots));
        Panel { heading: plot.heading.clone(), axes: Some(axes), traces: lines.traces(plot) }
    };
    drawing.finish(plots.iter().enumerate().map(panel).collect(), columns)
}

impl<'a> Lines<'a> {
    fn traces(&self, plot: &'a Plot) -> Vec<Json> {
        let is_marked = plot.points().count() <= MAX_MARKED_POINTS && !self.is_stacked;
        let mut heights = vec![None; self.cube.x().len()];
        plot.points().for_each(|point| heights[point.at[X]] = Some(0.0));
        let mut traces = Vec::new();
        for series in &plot.series {
            let runs = self.runs(&self.vertices(series, &mut heights));
            if self.is_filled {
                traces.push(self.fill(series, &runs, plot.series.len()));
            }
            traces.extend(self.strokes(series, runs, is_marked));
        }
        traces
    }

    /// A series' vertices. `heights` holds the top of the stack so far, at each slot that has any value.
    fn vertices(&self, series: &'a Series, heights: &mut [Option<f64>]) -> Vec<Vertex<'a>> {
        let vertex = |slot, base, point: Option<&'a Point>| {
            let y = base + point.map_or(0.0, |point| point.value);
            Vertex { slot, x: self.cube.x().position(slot), base, y, point }
        };
        if !self.is_stacked {
            return series.points.iter().map(|point| vertex(point.at[X], 0.0, Some(point))).collect();
        }
        let mut points = series.points.iter().peekable();
        let stacked = heights.iter_mut().enumerate().filter_map(|(slot, height)| {
            let vertex = vertex(slot, (*height)?, points.next_if(|point| point.at[X] == slot));
            *height = Some(vertex.y);
            Some(vertex)
        });
        stacked.collect()
    }

    /// The unbroken stretches, each thinned to what can be seen.
    fn runs(&self, vertices: &[Vertex<'a>]) -> Vec<Vec<Vertex<'a>>> {
        let x = self.cube.x();
        let [first, last] = x.ends();
        let strip = (last - first) / downsample::STRIPS;
        let is_alone = self.cube.dimensions[SERIES].len() == 1;
        let follows = |one: &Vertex, next: &Vertex| match x.step {
            _ if next.x - one.x <= strip => true,
            Some(step) => next.x - one.x < 1.5 * step,
            // Series may each have their own times, so a missing slot is a gap only in a lone series.
            None => next.slot == one.slot + 1 || x.is_scaled && !is_alone,
        };
        let thinned = |run: &[Vertex<'a>]| match vertices.len() as f64 > 2.0 * downsample::STRIPS {
            true => downsample::line(run, strip, |vertex| [vertex.x, vertex.y]),
            false => run.to_vec(),
        };
        vertices.chunk_by(follows).map(thinned).collect()
    }

    fn fill(&self, series: &Series, runs: &[Vec<Vertex>], series_count: usize) -> Json {
        let outline = |run: &Vec<Vertex>| {
            let top = run.iter().map(|vertex| Some((vertex.x, vertex.y)));
            top.chain(run.iter().rev().map(|vertex| Some((vertex.x, vertex.base))))
                .chain([None])
                .collect_vec()
        };
        let (x, y): (Vec<_>, Vec<_>) = runs.iter().flat_map(outline).map(Option::unzip).unzip();
        let opacity = if self.is_stacked { 0.8 } else { 0.3 / (series_count as f64).sqrt() };
        series.trace(json!({
            "type": "scatter", "mode": "none", "x": x, "y": y, "showlegend": false, "hoverinfo": "skip",
            "fill": "toself", "fillcolor": theme::translucent(series.color, opacity),
        }))
    }

    fn strokes(&self, series: &Series, mut runs: Vec<Vec<Vertex>>, is_marked: bool) -> Vec<Json> {
        let count: usize = runs.iter().map(Vec::len).sum();
        let width = if count > 200 { 2.0 } else { 4.0 };
        let marker = json!({"color": series.color, "size": if count > 200 { 5 } else { 11 }});
        let mut extras = Vec::new();

        if let Some(run) = runs.last_mut()
            && run.last().is_some_and(|vertex| Some(vertex.slot) == self.unfinished)
        {
            let last_step = run[run.len().saturating_sub(2)..].to_vec();
            run.pop();
            let sizes = if last_step.len() == 2 { json!([0, 13]) } else { json!(13) };
            extras.push(self.stroke(&[last_step], json!({
                "mode": "lines+markers", "showlegend": false,
                "line": {"color": series.color, "width": width, "dash": "6px,6px"},
                "marker": {"color": theme::WHITE, "opacity": 1, "size": sizes, "line": {"color": series.color, "width": 3}},
            })));
        }
        // A value between two gaps has no line to show it.
        let lone = runs.iter().filter(|run| run.len() == 1 && !is_marked).cloned().collect_vec();
        if !lone.is_empty() {
            extras
                .push(self.stroke(&lone, json!({"mode": "markers", "marker": marker, "showlegend": false})));
        }
        let line = self.stroke(
            &runs,
            json!({
                "mode": if is_marked { "lines+markers" } else { "lines" },
                "line": {"color": series.color, "width": width},
                "marker": marker,
            }),
        );
        [line].into_iter().chain(extras).map(|trace| series.trace(trace)).collect()
    }

    fn stroke(&self, runs: &[Vec<Vertex>], mut trace: Json) -> Json {
        let mut vertices = runs.iter().flat_map(|run| run.iter().map(Some).chain([None])).collect_vec();
        // Plotly drops a trace with no points from the legend, so an empty line keeps one gap.
        vertices.truncate((vertices.len().max(2)) - 1);
        trace["type"] = "scatter".into();
        trace["x"] = json!(vertices.iter().map(|vertex| vertex.map(|vertex| vertex.x)).collect_vec());
        trace["y"] = json!(vertices.iter().map(|vertex| vertex.map(|vertex| vertex.y)).collect_vec());
        let hover = |vertex: &Option<&Vertex>| {
            vertex.and_then(|vertex| vertex.point).map(|point| series::hover(self.cube, point))
        };
        trace["hovertext"] = vertices.iter().map(|vertex| hover(vertex).unwrap_or_default()).collect();
        trace
    }
}
