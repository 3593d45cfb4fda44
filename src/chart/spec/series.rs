//! Sorts the points of a bar, line, scatter or box chart into panels and coloured series.

use itertools::Itertools;
use serde_json::Value as Json;

use super::cube::{Cube, FACET, Point, Rest, SERIES, X};
use super::{Drawing, columns_for};
use crate::chart::axis::{Axis, Notation, extent};
use crate::chart::page::Size;
use crate::chart::text::markup;
use crate::chart::theme::{self, PALETTE};

pub struct Series {
    /// The name as the legend shows it.
    name: String,
    pub color: &'static str,
    is_in_legend: bool,
    /// The points are in order along the axis.
    pub points: Vec<Point>,
}

/// The series of one panel.
pub struct Plot {
    pub heading: String,
    /// Plots with the same number share a scale of values.
    pub scale: usize,
    pub notation: Notation,
    pub series: Vec<Series>,
}

impl Series {
    /// A trace of this series, with the given fields.
    pub fn trace(&self, mut fields: Json) -> Json {
        fields["name"] = self.name.as_str().into();
        fields["legendgroup"] = self.name.as_str().into();
        if fields.get("showlegend").is_none() {
            fields["showlegend"] = self.is_in_legend.into();
        }
        if fields.get("hoverinfo").is_none() {
            fields["hoverinfo"] = if self.name.is_empty() { "text" } else { "text+name" }.into();
        }
        fields
    }
}

impl Plot {
    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.series.iter().flat_map(|series| &series.points)
    }

    /// The sums below and above zero at each x slot.
    pub fn stacks(&self, slots: usize) -> Vec<[f64; 2]> {
        let mut stacks = vec![[0.0; 2]; slots];
        for point in self.points() {
            stacks[point.at[X]][usize::from(point.value >= 0.0)] += point.value;
        }
        stacks
    }

    /// Restates each value as a percentage of its stack.
    pub fn restate_as_shares(&mut self, slots: usize) {
        let stacks = self.stacks(slots);
        for point in self.series.iter_mut().flat_map(|series| &mut series.points) {
            point.value *= 100.0 / stacks[point.at[X]][1].max(1e-200);
        }
        self.notation = Notation { suffix: "%", ..Notation::default() };
    }
}

/// The measures that share a panel. With a colour column, each has its own.
pub fn measure_groups(cube: &Cube, are_stacked: bool) -> Vec<Vec<usize>> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (index, measure) in cube.measures.iter().enumerate() {
        let fits = |group: &&mut Vec<usize>| {
            cube.dimensions[SERIES].name.is_empty()
                && measure.has_unit_of(&cube.measures[group[0]])
                && (are_stacked
                    || group.iter().all(|&other| measure.shares_an_axis_with(&cube.measures[other])))
        };
        match groups.iter_mut().find(fits) {
            Some(group) => group.push(index),
            None => groups.push(vec![index]),
        }
    }
    groups
}

/// Makes a plot for each facet and group of measures, and puts the legend on the page.
pub fn plots(drawing: &mut Drawing, groups: &[Vec<usize>], rest: Rest) -> Vec<Plot> {
    drawing.cube.limit(SERIES, PALETTE.len(), rest, &mut drawing.page);
    let facets = drawing.limit_facets(groups.len());
    let cube = &drawing.cube;
    let colors = &cube.dimensions[SERIES];
    let by_column = !colors.name.is_empty();
    let names = match by_column {
        true => (0..colors.len()).map(|slot| colors.full_label(slot)).collect_vec(),
        false => cube.measures.iter().map(|measure| measure.name.clone()).collect(),
    };
    let has_legend = by_column || groups.iter().any(|group| group.len() > 1);
    let names = if has_legend { drawing.page.add_legend(&names) } else { vec![String::new(); names.len()] };

    let mut unlisted = vec![has_legend; names.len()];
    let mut plots = Vec::new();
    for ((scale, group), facet) in groups.iter().enumerate().cartesian_product(0..facets) {
        let mut series = Vec::new();
        for (&measure, slot) in group.iter().cartesian_product(0..colors.len()) {
            let is_own =
                |point: &&Point| (point.measure, point.at[SERIES], point.at[FACET]) == (measure, slot, facet);
            let points =
                cube.points.iter().filter(is_own).cloned().sorted_by_key(|point| point.at[X]).collect_vec();
            let index = if by_column { slot } else { measure };
            if !points.is_empty() {
                let color = if colors.slots[slot].is_other { theme::OTHER } else { theme::color(index) };
                let is_in_legend = std::mem::take(&mut unlisted[index]);
                series.push(Series { name: names[index].clone(), color, is_in_legend, points });
            }
        }
        let measures = || group.iter().map(|&measure| &cube.measures[measure]);
        let measure_names = measures().map(|measure| &measure.name).join(", ");
        let heading = match groups.len() {
            1 => drawing.heading(facet, (group.len() == 1).then_some(&measure_names)),
            _ => [drawing.heading(facet, None), measure_names]
                .iter()
                .filter(|part| !part.is_empty())
                .join(" · "),
        };
        let whole = measures().all(|measure| measure.notation.whole);
        plots.push(Plot {
            heading,
            scale,
            notation: Notation { whole, ..cube.measures[group[0]].notation },
            series,
        });
    }
    plots
}

/// The columns of a grid of upright plots. Measures go one above the other, to share their x axis.
pub fn upright_columns(plots: &[Plot]) -> usize {
    match plots.iter().filter(|plot| plot.scale == 0).count() {
        1 => plots.len().div_ceil(3),
        facets if facets < plots.len() => facets,
        facets => columns_for(facets),
    }
}

/// Whether each row of that grid holds facets of one measure.
pub fn rows_share_a_scale(plots: &[Plot]) -> bool {
    plots.get(1).is_some_and(|second| second.scale == 0)
}

/// The least and greatest of what `values` gives, over all plots on the same scale as `plot`.
pub fn shared_extent(plots: &[Plot], plot: &Plot, values: impl Fn(&Plot) -> Vec<f64>) -> [f64; 2] {
    extent(plots.iter().filter(|other| other.scale == plot.scale).flat_map(values))
}

pub fn plain_values(plot: &Plot) -> Vec<f64> {
    plot.points().map(|point| point.value).collect()
}

/// A vertical axis of values, with as many ticks as its panel has room for.
pub fn value_axis(range: [f64; 2], notation: Notation, is_log: bool, room: Size) -> Axis {
    let mut axis = match is_log {
        true => Axis::logarithmic(range, notation),
        false => Axis::linear(range, notation, (room.height / 58.0).clamp(3.0, 8.0)),
    };
    if room.height < 250.0 || room.width < 500.0 {
        axis.style = theme::SMALL;
    }
    axis
}

/// A horizontal axis of values.
pub fn value_axis_across(range: [f64; 2], notation: Notation, is_log: bool, width: f64) -> Axis {
    let mut axis = match is_log {
        true => Axis::logarithmic(range, notation),
        false => Axis::linear(range, notation, (width / 130.0).min(8.0)),
    };
    if width < 500.0 {
        axis.style = theme::SMALL;
    }
    axis
}

pub fn with_zero([low, high]: [f64; 2]) -> [f64; 2] {
    [low.min(0.0), high.max(0.0)]
}

/// Labels that neighbouring panels share are written once: x under the last, y beside the first.
pub fn share_labels(
    [mut x, mut y]: [Axis; 2],
    index: usize,
    panels: usize,
    columns: usize,
    shares_y: bool,
) -> [Axis; 2] {
    x.has_labels &= x.has_grid || index + columns >= panels;
    y.has_labels &= !shares_y || index.is_multiple_of(columns);
    [x, y]
}

/// What a browser shows when the pointer is over a point.
pub fn hover(cube: &Cube, point: &Point) -> String {
    markup(&format!("{}: {}", cube.x().slots[point.at[X]].label, cube.write(point)))
}
