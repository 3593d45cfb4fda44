//! Bar charts: upright or horizontal, grouped or stacked.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::cube::{Cube, FACET, Point, Rest, SERIES, X};
use super::dimension::Scale;
use super::series::{self, Plot, Series};
use super::{Drawing, Outcome, columns_for, instead};
use crate::chart::ChartError;
use crate::chart::axis::Axis;
use crate::chart::form::{Kind, Sort, Stack};
use crate::chart::page::{Panel, Size};
use crate::chart::text::Type;
use crate::chart::theme::{self, LABEL, PALETTE, SMALL};
use crate::domain::Sum;
use crate::say;

/// More categories than this are cut down to [`CATEGORIES_WHEN_CUT`].
const MAX_CATEGORIES: usize = 25;
const CATEGORIES_WHEN_CUT: usize = 15;
/// Beyond this many, bars side by side are too thin, and are stacked if they may be.
const MAX_GROUPED_BARS: usize = 36;
const MAX_PERIODS: usize = 200;
/// The share of its slot that a bar, or a group of them, fills.
const FILL: f64 = 0.76;
const UNFINISHED_TINT: f64 = 0.4;

struct Bars<'a> {
    cube: &'a Cube,
    stack: Stack,
    is_horizontal: bool,
    is_log: bool,
    unfinished: Option<usize>,
}

pub fn draw(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    let form = drawing.form;
    if belongs_on_scale(drawing) {
        drawing.cube.place_on_scale(&mut drawing.page)?;
    }
    let is_time = matches!(drawing.cube.x().scale, Some(Scale::Periods(_)));
    let is_long_timeline = match drawing.cube.x().is_scaled {
        true => drawing.cube.x().len() > MAX_PERIODS,
        false => {
            is_time
                && form.sort.is_none()
                && drawing.cube.x().len() > MAX_CATEGORIES
                && drawing.cube.x().is_in_order()
        }
    };
    if is_long_timeline {
        return instead(Kind::Line, say!("chart-why-many-bars"));
    }
    drawing.cube.resolve_repeats(drawing.table, &mut drawing.page)?;
    if let Some(sort) = form.sort {
        drawing.cube.sort(sort);
    }
    let stack = stacking(drawing);
    let groups = series::measure_groups(&drawing.cube, stack != Stack::Off);
    if !drawing.cube.x().is_scaled {
        limit_categories(drawing, stack, &groups);
    }
    let unfinished = drawing.unfinished_slot();
    let is_log = drawing.log_values(stack == Stack::Off && (form.log_y || form.log_x));
    let rest = if drawing.cube.sum(SERIES) == Sum::Meaningful || stack != Stack::Off {
        Rest::Gather
    } else {
        Rest::Omit
    };
    let mut plots = series::plots(drawing, &groups, rest);
    if stack == Stack::Percent {
        plots.iter_mut().for_each(|plot| plot.restate_as_shares(drawing.cube.x().len()));
    }

    let x = drawing.cube.x();
    let upright_room = drawing.page.room(plots.len(), series::upright_columns(&plots)).inside_labels();
    let is_horizontal = !x.is_scaled
        && form.horizontal.unwrap_or_else(|| {
            // Panels one above the other would leave upright bars no height.
            groups.len() > 1 || Axis::upright_categories(&x.labels(), upright_room.width).is_none()
        });
    let columns = if is_horizontal { columns_for(plots.len()) } else { series::upright_columns(&plots) };
    if !is_horizontal {
        drawing.page.footer = x.caption();
    }
    let room = drawing.page.room(plots.len(), columns);
    let bars = Bars { cube: &drawing.cube, stack, is_horizontal, is_log, unfinished };
    let panels = (0..plots.len()).map(|index| bars.panel(&plots, index, columns, room)).collect();
    let mut figure = drawing.page.figure(panels, columns);
    figure["layout"]["barmode"] = if stack == Stack::Off { "overlay" } else { "relative" }.into();
    Ok(Outcome::Drawn(figure))
}

/// Periods and numbers go on a scale, with gaps, unless the rows rank them.
pub fn belongs_on_scale(drawing: &Drawing) -> bool {
    let (form, cube) = (drawing.form, &drawing.cube);
    let is_ranking =
        !cube.x().is_in_order() && (cube.is_ranked() || matches!(cube.x().scale, Some(Scale::Numbers(_))));
    form.horizontal != Some(true)
        && matches!(form.sort, None | Some(Sort::Label))
        && !is_ranking
        && cube.x().regular_step().is_some()
}

fn stacking(drawing: &mut Drawing) -> Stack {
    let cube = &drawing.cube;
    let colors = cube.dimensions[SERIES].len();
    // No two bars meet if each x has a colour of its own, as with tracks coloured by genre.
    let never_meet = colors > 1
        && cube.points.iter().map(|point| (point.at[X], point.at[FACET], point.measure)).all_unique();
    let is_crowded = colors > 1 && colors.min(PALETTE.len()) * cube.x().len() > MAX_GROUPED_BARS;
    match drawing.form.stack {
        None | Some(Stack::Off | Stack::Values) if colors * cube.measures.len() == 1 || never_meet => {
            Stack::Off
        }
        None if is_crowded && cube.sum(SERIES) == Sum::Meaningful && !drawing.form.log_y => Stack::Values,
        None | Some(Stack::Off) => Stack::Off,
        Some(stack) => drawing.checked_stack(stack),
    }
}

fn limit_categories(drawing: &mut Drawing, stack: Stack, groups: &[Vec<usize>]) {
    let cube = &drawing.cube;
    let side_by_side = match stack {
        Stack::Off => {
            let sharing = cube.points.iter().counts_by(|point| (point.at[X], point.at[FACET], point.measure));
            sharing.into_values().max().unwrap_or(1).min(PALETTE.len())
                * groups.iter().map(Vec::len).max().unwrap_or(1)
        }
        _ => 1,
    };
    let rows = if groups.len() * cube.dimensions[FACET].len() > 3 { 2 } else { 1 };
    let most = (2 * MAX_CATEGORIES / side_by_side).min(MAX_CATEGORIES / rows).max(6);
    if cube.x().len() > most {
        let most = most.min(CATEGORIES_WHEN_CUT);
        if drawing.form.sort.is_none() && !cube.is_ranked() {
            drawing.cube.sort(Sort::Descending);
        }
        drawing.cube.limit(X, most, drawing.cube.rest_for_bars(most), &mut drawing.page);
    }
}

/// Pads a figure, which Plotly would otherwise set hard against its bar.
fn padded(figure: &str) -> String {
    format!(" {figure} ")
}

impl Bars<'_> {
    fn panel(&self, plots: &[Plot], index: usize, columns: usize, room: Size) -> Panel {
        let (plot, x) = (&plots[index], self.cube.x());
        let (places, length, across) = if self.is_horizontal {
            let height = room.height + if plot.heading.is_empty() { 30.0 } else { 0.0 };
            let whole_width = room.width * columns as f64;
            let places = Axis::categories_down(
                &x.labels(),
                whole_width * if columns == 1 { 0.4 } else { 0.28 },
                height - 20.0,
            );
            let length = room.width - places.breadth() / columns as f64;
            (places, length, height)
        } else {
            let places = x.axis(room.inside_labels().width, true);
            let length = room.height - places.depth();
            (places, length, room.inside_labels().width)
        };
        let pixels_per_slot = across * x.pitch() / (places.range[1] - places.range[0]).abs();
        let figures = self.figure_style(plots, pixels_per_slot * FILL, length);
        let values = self.value_axis(plots, plot, figures, length, room);

        let shares_y = self.is_horizontal || series::rows_share_a_scale(plots);
        let axes = if self.is_horizontal { [values, places] } else { [places, values] };
        let mut traces =
            (0..plot.series.len()).map(|lane| self.trace(plot, lane, figures, pixels_per_slot)).collect_vec();
        traces.extend(figures.filter(|_| self.stack == Stack::Values).map(|style| self.totals(plot, style)));
        let axes = series::share_labels(axes, index, plots.len(), columns, shares_y);
        Panel { heading: plot.heading.clone(), axes: Some(axes), traces }
    }

    /// How many bars stand side by side in a slot.
    fn lanes(&self, plot: &Plot) -> usize {
        let ever_meet = !plot.points().map(|point| point.at[X]).all_unique();
        if self.stack == Stack::Off && ever_meet { plot.series.len() } else { 1 }
    }

    /// The figures that stand at the ends of a plot's bars, by x slot.
    fn end_figures(&self, plot: &Plot) -> Vec<(usize, String)> {
        if self.stack == Stack::Off {
            return plot.points().map(|point| (point.at[X], self.cube.write(point))).collect();
        }
        let stacks =
            plot.points().into_group_map_by(|point| point.at[X]).into_iter().sorted_by_key(|(slot, _)| *slot);
        let total = |points: &[&Point]| {
            let measure = &self.cube.measures[points[0].measure];
            measure.write(&measure.total(points.iter().map(|point| &point.cell)))
        };
        stacks.map(|(slot, points)| (slot, total(&points))).collect()
    }

    /// The text style in which every bar can carry its figure, if there is one.
    fn figure_style(&self, plots: &[Plot], thickness: f64, length: f64) -> Option<Type> {
        if self.stack == Stack::Percent || self.stack == Stack::Values && self.cube.has_negatives() {
            return None;
        }
        [LABEL, SMALL, Type::regular(17.0)].into_iter().find(|style| {
            plots.iter().all(|plot| {
                let lanes = self.lanes(plot);
                let room = if lanes == 1 { thickness / FILL } else { thickness / lanes as f64 };
                let widest = style.widest(self.end_figures(plot).iter().map(|(_, figure)| figure));
                match self.is_horizontal {
                    true => style.size <= room && widest < length * 0.4,
                    false => widest + 6.0 <= room,
                }
            })
        })
    }

    /// Bars that carry their figures need no ticks, only room at their ends.
    fn value_axis(
        &self,
        plots: &[Plot],
        plot: &Plot,
        figures: Option<Type>,
        length: f64,
        room: Size,
    ) -> Axis {
        let extent = match self.stack {
            Stack::Off => series::shared_extent(plots, plot, series::plain_values),
            Stack::Values => {
                series::shared_extent(plots, plot, |plot| plot.stacks(self.cube.x().len()).concat())
            }
            Stack::Percent => [0.0, 100.0],
        };
        let range = if self.is_log { extent } else { series::with_zero(extent) };
        let mut axis = match (figures, self.is_horizontal) {
            (Some(_), _) if !self.is_log => Axis::bare(if range == [0.0, 0.0] { [0.0, 1.0] } else { range }),
            (_, true) => series::value_axis_across(range, plot.notation, self.is_log, length),
            (_, false) => series::value_axis(range, plot.notation, self.is_log, room),
        };
        if let Some(style) = figures {
            let alike = plots
                .iter()
                .filter(|other| other.scale == plot.scale)
                .flat_map(|other| self.end_figures(other));
            let needed = if self.is_horizontal {
                style.widest(alike.map(|(_, figure)| figure))
            } else {
                style.line_height()
            };
            axis.make_room([extent[0] < 0.0, extent[1] >= 0.0], (needed + 20.0) / length);
        }
        axis
    }

    fn trace(&self, plot: &Plot, lane: usize, figures: Option<Type>, pixels_per_slot: f64) -> Json {
        let (series, x) = (&plot.series[lane], self.cube.x());
        let lanes = self.lanes(plot) as f64;
        // The width is capped, so that a few bars do not swell to fill the page.
        let widest = if self.is_horizontal { 72.0 } else { 170.0 };
        let width = x.pitch() * (FILL / lanes).min(widest / pixels_per_slot);
        let mut trace = self.placed(
            series.points.iter().map(|point| (x.position(point.at[X]), point.value)),
            json!({
                "type": "bar",
                "orientation": if self.is_horizontal { "h" } else { "v" },
                "width": width,
                "offset": width * (if lanes > 1.0 { lane as f64 } else { 0.0 } - lanes / 2.0),
                "marker": {"color": self.colors(series, plot.series.len())},
                "hovertext": series.points.iter().map(|point| series::hover(self.cube, point)).collect_vec(),
            }),
        );
        if let Some(style) = figures.filter(|_| self.stack == Stack::Off) {
            trace["text"] = series.points.iter().map(|point| padded(&self.cube.write(point))).collect();
            trace["textposition"] = "outside".into();
            trace["constraintext"] = "none".into();
            trace["textfont"] = theme::font(style, theme::INK);
        }
        series.trace(trace)
    }

    fn colors(&self, series: &Series, series_count: usize) -> Json {
        let color = |point: &Point| match point.at[X] {
            slot if Some(slot) == self.unfinished => theme::tint(series.color, UNFINISHED_TINT),
            slot if series_count == 1 && self.cube.x().slots[slot].is_other => theme::OTHER.into(),
            _ if self.cube.dimensions[SERIES].len() * self.cube.measures.len() == 1 && point.value < 0.0 => {
                theme::FALL.into()
            }
            _ => series.color.into(),
        };
        series.points.iter().map(color).collect()
    }

    /// The sum at the end of each stack.
    fn totals(&self, plot: &Plot, style: Type) -> Json {
        let (x, totals) = (self.cube.x(), self.end_figures(plot));
        let stacks = plot.stacks(x.len());
        self.placed(
            totals.iter().map(|(slot, _)| (x.position(*slot), stacks[*slot][1])),
            json!({
                "type": "scatter", "mode": "text", "showlegend": false, "hoverinfo": "skip",
                "text": totals.iter().map(|(_, total)| padded(total)).collect_vec(),
                "textposition": if self.is_horizontal { "middle right" } else { "top center" },
                "textfont": theme::font(style, theme::INK),
            }),
        )
    }

    fn placed(&self, points: impl Iterator<Item = (f64, f64)>, mut trace: Json) -> Json {
        let (places, values): (Vec<f64>, Vec<f64>) = points.unzip();
        let (place, value) = if self.is_horizontal { ("y", "x") } else { ("x", "y") };
        trace[place] = places.into();
        trace[value] = values.into();
        trace
    }
}
