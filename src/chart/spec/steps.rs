//! Funnels and waterfalls, which draw the rows in their order.

use itertools::Itertools;
use serde_json::json;

use super::cube::{FACET, Point, Rest, SERIES, X};
use super::{Drawing, Outcome, columns_for, instead, series};
use crate::chart::ChartError;
use crate::chart::axis::{Axis, extent};
use crate::chart::form::Kind;
use crate::chart::measure;
use crate::chart::page::Panel;
use crate::chart::text::{Type, markup};
use crate::chart::theme::{self, LABEL, SMALL};
use crate::say;

const MAX_STAGES: usize = 12;
const MAX_CHANGES: usize = 24;

/// Prepares the steps. Returns how many facets there are, or `None` if each has several series.
fn as_steps(drawing: &mut Drawing) -> Result<Option<usize>, ChartError> {
    if drawing.cube.measures.len() * drawing.cube.dimensions[SERIES].len() > 1 {
        return Ok(None);
    }
    drawing.cube.resolve_repeats(drawing.table, &mut drawing.page)?;
    if let Some(sort) = drawing.form.sort {
        drawing.cube.sort(sort);
    }
    Ok(Some(drawing.limit_facets(1)))
}

fn steps_of<'a>(drawing: &'a Drawing, facet: usize) -> Vec<&'a Point> {
    drawing
        .cube
        .points
        .iter()
        .filter(|point| point.at[FACET] == facet)
        .sorted_by_key(|point| point.at[X])
        .collect()
}

pub fn funnel(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    let Some(facets) = as_steps(drawing)? else { return instead(Kind::Bar, say!("chart-why-one-series")) };
    if drawing.cube.has_negatives() {
        return instead(Kind::Bar, say!("chart-why-negative-funnel"));
    }
    if drawing.cube.x().len() > MAX_STAGES {
        return instead(Kind::Bar, say!("chart-why-many-stages"));
    }
    drawing.page.remark(say!("chart-shares-of-first"));
    let (cube, columns) = (&drawing.cube, columns_for(facets));
    let room = drawing.page.room(facets, columns);
    let style = if facets == 1 { LABEL } else { Type::regular(17.0) };
    let half = extent(cube.points.iter().map(|point| point.value))[1].max(1e-100) / 2.0;
    let panel = |facet| {
        let stages = steps_of(drawing, facet);
        let first = stages.first().map_or(0.0, |stage| stage.value);
        let figures = |stage: &&Point| match first > 0.0 {
            true => format!("{} ({})", cube.write(stage), measure::percent(stage.value / first)),
            false => cube.write(stage),
        };
        let labels = Axis::categories_down(&cube.x().labels(), 300.0, room.height);
        let length = room.width - labels.breadth() / columns as f64;
        let fits = |stage: &&Point| style.width(&figures(stage)) + 24.0 < stage.value / (2.0 * half) * length;
        let trace = json!({
            "type": "funnel",
            "x": stages.iter().map(|stage| stage.value).collect_vec(),
            "y": stages.iter().map(|stage| stage.at[X]).collect_vec(),
            "text": stages.iter().map(|stage| markup(&figures(stage))).collect_vec(),
            "textposition": stages.iter().map(|stage| if fits(stage) { "inside" } else { "outside" }).collect_vec(),
            "textinfo": "text", "hoverinfo": "text", "constraintext": "none", "textangle": 0, "width": 0.72,
            "insidetextfont": theme::font(style, theme::WHITE),
            "outsidetextfont": theme::font(style, theme::INK),
            "marker": {"color": theme::RISE},
            "connector": {"fillcolor": theme::tint(theme::RISE, 0.15)},
        });
        let mut values = Axis::bare([-half, half]);
        values.has_zero_line = false;
        let axes = series::share_labels([values, labels], facet, facets, columns, true);
        Panel {
            heading: drawing.heading(facet, Some(&cube.measures[0].name)),
            axes: Some(axes),
            traces: vec![trace],
        }
    };
    drawing.finish((0..facets).map(panel).collect(), columns)
}

pub fn waterfall(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    if let Some(objection) = drawing.cube.sum(X).objection() {
        return instead(Kind::Bar, objection);
    }
    let own_total = drawing.cube.remove_total();
    let Some(facets) = as_steps(drawing)? else { return instead(Kind::Bar, say!("chart-why-one-series")) };
    drawing.cube.limit(X, MAX_CHANGES, Rest::Gather, &mut drawing.page);
    drawing.unfinished_slot();
    let total_label = own_total.unwrap_or(if drawing.table.truncated {
        say!("chart-total-of-these")
    } else {
        say!("chart-total")
    });

    let (cube, columns) = (&drawing.cube, columns_for(facets));
    let room = drawing.page.room(facets, columns);
    let labels = [cube.x().labels(), vec![&total_label]].concat();
    let levels = (0..facets).flat_map(|facet| {
        steps_of(drawing, facet).into_iter().scan(0.0, |level, step| {
            *level += step.value;
            Some(*level)
        })
    });
    let range = series::with_zero(extent(levels));
    let panel = |facet| {
        let steps = steps_of(drawing, facet);
        let total = cube.measures[0].write(&cube.measures[0].total(steps.iter().map(|step| &step.cell)));
        let signed =
            |step: &&Point| format!("{}{}", if step.value > 0.0 { "+" } else { "" }, cube.write(step));
        let figures = steps.iter().map(signed).chain([total]).collect_vec();
        let width = room.inside_labels().width;
        let fits = |style: &Type| style.widest(&figures) + 4.0 < width / labels.len() as f64;
        let style = [LABEL, SMALL, Type::regular(17.0)].into_iter().find(fits);
        let trace = json!({
            "type": "waterfall",
            "x": steps.iter().map(|step| step.at[X]).chain([cube.x().len()]).collect_vec(),
            "y": steps.iter().map(|step| step.value).chain([0.0]).collect_vec(),
            "measure": steps.iter().map(|_| "relative").chain(["total"]).collect_vec(),
            "text": figures, "hoverinfo": "text", "constraintext": "none", "width": 0.72,
            "textposition": if style.is_some() { "outside" } else { "none" },
            "textfont": theme::font(style.unwrap_or(SMALL), theme::INK),
            "increasing": {"marker": {"color": theme::RISE}},
            "decreasing": {"marker": {"color": theme::FALL}},
            "totals": {"marker": {"color": theme::MUTED}},
            "connector": {"line": {"color": theme::BASELINE, "width": 1.5}},
        });
        let mut values = series::value_axis(range, cube.measures[0].notation, false, room);
        values.make_room([range[0] < 0.0, true], 24.0 / room.height);
        let axes = series::share_labels(
            [Axis::categories_across(&labels, width), values],
            facet,
            facets,
            columns,
            true,
        );
        Panel {
            heading: drawing.heading(facet, Some(&cube.measures[0].name)),
            axes: Some(axes),
            traces: vec![trace],
        }
    };
    drawing.finish((0..facets).map(panel).collect(), columns)
}
