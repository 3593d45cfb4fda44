//! Histograms and box plots. Bins and quartiles are computed here, so the renderer never sees the rows.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::cube::{Point, Rest, X};
use super::series::{self, Plot, Series};
use super::{Drawing, Outcome, instead};
use crate::chart::axis::{self, Axis, Notation, extent, round_step, widened};
use crate::chart::form::{Kind, Sort};
use crate::chart::page::Panel;
use crate::chart::{ChartError, theme};
use crate::domain::Value;
use crate::say;

const MAX_BOXES: usize = 20;
/// Outliers closer together than this share of the axis are drawn as one.
const OUTLIER_SPACING: f64 = 1.0 / 120.0;

struct Bins {
    start: f64,
    width: f64,
    count: usize,
}

impl Bins {
    fn new(values: &[f64], are_whole: bool, wanted: Option<u64>) -> Self {
        let [low, high] = extent(values.iter().copied());
        if are_whole && wanted.is_none() && high - low <= 40.0 {
            return Self { start: low - 0.5, width: 1.0, count: (high - low) as usize + 1 };
        }
        let [low, high] = widened(low, high);
        if let Some(count) = wanted {
            return Self { start: low, width: (high - low) / count as f64, count: count as usize };
        }
        // Rice's rule, generously, since rounding the width up takes bins away.
        let count = (3.0 * (values.len() as f64).cbrt()).clamp(6.0, 50.0);
        let width = round_step((high - low) / count);
        let start = (low / width).floor() * width;
        Self { start, width, count: ((high - start) / width + 1e-9) as usize + 1 }
    }

    fn counts(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut counts = vec![0.0; self.count];
        for value in values {
            counts[(((value - self.start) / self.width + 1e-9) as usize).min(self.count - 1)] += 1.0;
        }
        counts
    }

    fn edge(&self, bin: f64) -> f64 {
        self.start + bin * self.width
    }
}

pub fn histogram(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    if !drawing.form.y.is_empty() {
        return instead(Kind::Bar, say!("chart-why-counted"));
    }
    let is_log_x = drawing.log_values(drawing.form.log_x);
    let is_log_y = drawing.log_scale(drawing.form.log_y, &say!("chart-count"), []);
    let plots = series::plots(drawing, &[vec![0]], Rest::Omit);
    let (name, notation) = (drawing.cube.measures[0].name.clone(), drawing.cube.measures[0].notation);
    let place = |point: &Point| if is_log_x { point.value.log10() } else { point.value };
    let values = drawing.cube.points.iter().map(place).collect_vec();
    let bins = Bins::new(&values, notation.whole && !is_log_x, drawing.form.bins);
    let tallest = plots.iter().flat_map(|plot| bins.counts(plot.points().map(place))).fold(1.0, f64::max);

    drawing.page.footer = name;
    let columns = series::upright_columns(&plots);
    let room = drawing.page.room(plots.len(), columns);
    let range = [bins.edge(0.0), bins.edge(bins.count as f64)];
    let mut x = Axis::numbers_across(range, notation, room.inside_labels().width);
    if is_log_x {
        let ticks = Axis::logarithmic(range.map(|power| 10f64.powf(power)), notation).ticks.into_iter();
        x.ticks = ticks
            .map(|(value, label)| (value.log10(), label))
            .filter(|(at, _)| (range[0]..=range[1]).contains(at))
            .collect();
    }
    let y = series::value_axis(
        [f64::from(is_log_y), tallest],
        Notation { whole: true, ..Notation::default() },
        is_log_y,
        room,
    );
    let trace = |series: &Series| {
        let counts = bins.counts(series.points.iter().map(place));
        let edge = |bin: usize| {
            let edge = if is_log_x { 10f64.powf(bins.edge(bin as f64)) } else { bins.edge(bin as f64) };
            axis::write(edge, bins.width / 10.0, edge.abs(), notation)
        };
        let hover = |(bin, count): (usize, &f64)| {
            format!("{} – {}: {}", edge(bin), edge(bin + 1), say!("rows", count = *count as u64))
        };
        series.trace(json!({
            "type": "bar",
            "x": (0..bins.count).map(|bin| bins.edge(bin as f64 + 0.5)).collect_vec(),
            "hovertext": counts.iter().enumerate().map(hover).collect_vec(),
            "y": counts,
            "width": bins.width * 0.94,
            "marker": {"color": series.color},
        }))
    };
    let panel = |(index, plot): (usize, &Plot)| Panel {
        heading: if plots.len() == 1 {
            say!("chart-count")
        } else {
            drawing.heading(index, None) + " · " + &say!("chart-count")
        },
        axes: Some(series::share_labels([x.clone(), y.clone()], index, plots.len(), columns, true)),
        traces: plot.series.iter().map(trace).collect(),
    };
    let mut figure = drawing.page.figure(plots.iter().enumerate().map(panel).collect(), columns);
    figure["layout"]["barmode"] = "stack".into();
    Ok(Outcome::Drawn(figure))
}

/// The numbers of one box. Its whiskers reach the last values within 1.5 box lengths.
struct Summary {
    quartiles: [f64; 3],
    whiskers: [f64; 2],
    outliers: Vec<f64>,
}

impl Summary {
    fn of(points: &[Point]) -> Self {
        let values = points.iter().map(|point| point.value).sorted_by(f64::total_cmp).collect_vec();
        // Quartiles are interpolated as SQL's `percentile_cont` does.
        let quartiles = [0.25, 0.5, 0.75].map(|share| {
            let at = share * (values.len() - 1) as f64;
            values[at as usize] + (values[at.ceil() as usize] - values[at as usize]) * at.fract()
        });
        let [lower, _, upper] = quartiles;
        let reach = 1.5 * (upper - lower);
        let (inside, outliers): (Vec<f64>, Vec<f64>) =
            values.iter().partition(|value| (lower - reach..=upper + reach).contains(value));
        let [least, most] = extent(values);
        let outliers = outliers
            .into_iter()
            .unique_by(|value| ((value - least) / (most - least) / OUTLIER_SPACING) as u64)
            .collect();
        Self { quartiles, whiskers: extent(inside.into_iter().chain([lower, upper])), outliers }
    }
}

pub fn boxes(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    if let Some(sort) = drawing.form.sort.or(drawing.cube.x().scale.map(|_| Sort::Label)) {
        drawing.cube.sort(sort);
    }
    drawing.cube.limit(X, MAX_BOXES, Rest::Omit, &mut drawing.page);
    drawing.page.remark(say!("chart-box-key"));
    let is_log = drawing.log_values(drawing.form.log_y || drawing.form.log_x);
    let groups = series::measure_groups(&drawing.cube, false);
    let plots = series::plots(drawing, &groups, Rest::Omit);
    let columns = series::upright_columns(&plots);
    let labels = drawing.cube.x().labels();
    let width = drawing.page.room(plots.len(), columns).inside_labels().width;
    let is_horizontal =
        drawing.form.horizontal.unwrap_or_else(|| Axis::upright_categories(&labels, width).is_none());
    let columns = if is_horizontal { super::columns_for(plots.len()) } else { columns };
    drawing.page.footer = if is_horizontal { String::new() } else { drawing.cube.x().caption() };
    let room = drawing.page.room(plots.len(), columns);

    let panel = |(index, plot): (usize, &Plot)| {
        let range = series::shared_extent(&plots, plot, series::plain_values);
        let axes = if is_horizontal {
            let places = Axis::categories_down(&labels, 320.0, room.inside_labels().height);
            [series::value_axis_across(range, plot.notation, is_log, room.width - places.breadth()), places]
        } else {
            [Axis::categories_across(&labels, width), series::value_axis(range, plot.notation, is_log, room)]
        };
        let shares_y = is_horizontal || series::rows_share_a_scale(&plots);
        let lanes = plot.series.len() as f64;
        let lane_width = (0.7 / lanes).min(0.2 * labels.len() as f64);
        let traces = plot.series.iter().enumerate().flat_map(|(lane, series)| {
            box_traces(
                series,
                (lane as f64 + 0.5 - lanes / 2.0) * lane_width,
                lane_width * 0.85,
                is_horizontal,
            )
        });
        let axes = series::share_labels(axes, index, plots.len(), columns, shares_y);
        Panel { heading: plot.heading.clone(), axes: Some(axes), traces: traces.collect() }
    };
    drawing.finish(plots.iter().enumerate().map(panel).collect(), columns)
}

fn box_traces(series: &Series, offset: f64, width: f64, is_horizontal: bool) -> [Json; 2] {
    let groups = series.points.chunk_by(|one, other| one.at[X] == other.at[X]);
    let boxes = groups.map(|points| (points[0].at[X] as f64 + offset, Summary::of(points))).collect_vec();
    let each = |part: fn(&Summary) -> f64| boxes.iter().map(|(_, summary)| part(summary)).collect_vec();
    let (place, value) = if is_horizontal { ("y", "x") } else { ("x", "y") };
    let outliers =
        boxes.iter().flat_map(|(at, summary)| summary.outliers.iter().map(move |outlier| (*at, *outlier)));
    let (outlier_places, outliers): (Vec<f64>, Vec<f64>) = outliers.unzip();
    let hover = outliers
        .iter()
        .filter_map(|outlier| Value::float(*outlier).as_decimal())
        .map(|outlier| crate::render::number::readable(&outlier));
    [
        json!({
            "type": "box", "orientation": if is_horizontal { "h" } else { "v" }, "width": width, "hoverinfo": value,
            place: boxes.iter().map(|(at, _)| at).collect_vec(),
            "q1": each(|summary| summary.quartiles[0]),
            "median": each(|summary| summary.quartiles[1]),
            "q3": each(|summary| summary.quartiles[2]),
            "lowerfence": each(|summary| summary.whiskers[0]),
            "upperfence": each(|summary| summary.whiskers[1]),
            "line": {"color": series.color, "width": 3}, "fillcolor": theme::tint(series.color, 0.25),
        }),
        json!({
            "type": "scatter", "mode": "markers", "showlegend": false, "hovertext": hover.collect_vec(),
            place: outlier_places, value: outliers,
            "marker": {"color": theme::translucent(series.color, 0.6), "size": 9},
        }),
    ]
    .map(|trace| series.trace(trace))
}
