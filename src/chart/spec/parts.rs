//! Pies and treemaps, which show values as parts of one whole.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::cube::{FACET, Point, Rest, SERIES, X};
use super::tiling::tile_sizes;
use super::{Drawing, Outcome, columns_for, instead};
use crate::chart::ChartError;
use crate::chart::form::{Kind, Sort};
use crate::chart::measure;
use crate::chart::page::{LEGEND_SYMBOL, Panel, Size};
use crate::chart::text::{Type, markup};
use crate::chart::theme::{self, LABEL, PALETTE, SMALL};
use crate::say;

const MAX_TILES: usize = 30;
/// The gap between tiles, and what Plotly keeps free inside one.
const TILE_PADDING: f64 = 14.0;
/// A thinner slice has no room for its percentage.
const MIN_LABELLED_SLICE: f64 = 0.045;
const PIE_LEGEND_WIDTH: f64 = 600.0;

/// Prepares the points as at most `most` parts, or says why they are not parts of a whole.
fn as_parts(drawing: &mut Drawing, most: usize) -> Result<Option<String>, ChartError> {
    let cube = &mut drawing.cube;
    if cube.measures.len() > 1 {
        return Ok(Some(say!("chart-why-several-measures")));
    }
    if cube.has_negatives() {
        return Ok(Some(say!("chart-why-negative-parts")));
    }
    if let Some(objection) = cube.sum(X).min(cube.sum(SERIES)).objection() {
        return Ok(Some(objection));
    }
    if cube.points.iter().all(|point| point.value == 0.0) {
        return Ok(Some(say!("chart-why-zeros")));
    }
    if let Some(label) = cube.remove_total() {
        drawing.page.remark(say!("chart-leaves-out-total", label = label));
    }
    cube.resolve_repeats(drawing.table, &mut drawing.page)?;
    if cube.x().len() > most || cube.x().scale.is_none() {
        cube.sort(Sort::Descending);
    }
    cube.limit(X, most, Rest::Gather, &mut drawing.page);
    drawing.page.qualify_shares();
    Ok(None)
}

/// A facet's points, each with its share of them all.
fn shares<'a>(drawing: &'a Drawing, facet: usize) -> Vec<(&'a Point, f64)> {
    let points = drawing.cube.points.iter().filter(|point| point.at[FACET] == facet);
    let whole = points.clone().map(|point| point.value).sum::<f64>().max(f64::MIN_POSITIVE);
    points.map(|point| (point, point.value / whole)).collect()
}

fn figures(drawing: &Drawing, point: &Point, share: f64) -> String {
    match drawing.cube.measures[0].notation.suffix == "%" && !drawing.table.truncated {
        true => drawing.cube.write(point),
        false => format!("{} ({})", drawing.cube.write(point), measure::percent(share)),
    }
}

pub fn pie(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    if drawing.cube.dimensions[SERIES].len() > 1 {
        return instead(Kind::Bar, say!("chart-why-pie-facets"));
    }
    if let Some(reason) = as_parts(drawing, PALETTE.len())? {
        return instead(Kind::Bar, reason);
    }
    let facets = drawing.limit_facets(1);
    let labels = drawing.cube.x().labels().into_iter().map(str::to_owned).collect_vec();
    let mut names = if facets > 1 { drawing.page.add_legend(&labels) } else { labels };
    if facets == 1 {
        // A lone pie's legend stands beside it and holds its figures.
        drawing.page.side = PIE_LEGEND_WIDTH;
        let figures = shares(drawing, 0).into_iter().map(|(point, share)| match share < MIN_LABELLED_SLICE {
            true => (point.at[X], figures(drawing, point, share)),
            false => (point.at[X], drawing.cube.write(point)),
        });
        for (slot, figures) in figures {
            let room = (PIE_LEGEND_WIDTH - LEGEND_SYMBOL - LABEL.width(&figures) - 30.0).max(120.0);
            let name = markup(&LABEL.wrap(&names[slot], room, if names.len() > 6 { 1 } else { 2 }));
            names[slot] =
                format!("{name}  <span style=\"color:{}\">{}</span>", theme::MUTED, markup(&figures));
        }
    }

    let panel = |facet| {
        let slices = shares(drawing, facet);
        let each = |field: &dyn Fn(&Point, f64) -> String| {
            slices.iter().map(|(point, share)| field(point, *share)).collect_vec()
        };
        let color = |point: &Point| {
            if drawing.cube.x().slots[point.at[X]].is_other {
                theme::OTHER
            } else {
                theme::color(point.at[X])
            }
        };
        let smallest = MIN_LABELLED_SLICE * if facets > 1 { 2.0 } else { 1.0 };
        let trace = json!({
            "type": "pie",
            // Plotly merges slices with the same label, so each ends in its own run of invisible spaces.
            "labels": each(&|point, _| names[point.at[X]].clone() + &"\u{200b}".repeat(point.at[X])),
            "values": slices.iter().map(|(point, _)| point.value).collect_vec(),
            "text": each(&|_, share| if share < smallest { String::new() } else { measure::percent(share) }),
            "hovertext": each(&|point, share| {
                markup(&format!("{}: {}", drawing.cube.x().slots[point.at[X]].label, figures(drawing, point, share)))
            }),
            "textinfo": "text", "hoverinfo": "text", "textposition": "inside", "insidetextorientation": "horizontal",
            "textfont": {"size": LABEL.size, "color": each(&|point, _| theme::ink_on(color(point)).into())},
            "marker": {"colors": each(&|point, _| color(point).into()), "line": {"color": theme::WHITE, "width": 2}},
            "sort": false, "direction": "clockwise",
        });
        let measure = (facets > 1).then_some(drawing.cube.measures[0].name.as_str());
        Panel { heading: drawing.heading(facet, measure), axes: None, traces: vec![trace] }
    };
    let mut figure = drawing.page.figure((0..facets).map(panel).collect(), columns_for(facets));
    if facets == 1 {
        let heading = drawing.heading(0, Some(&drawing.cube.measures[0].name));
        figure["layout"]["showlegend"] = true.into();
        figure["layout"]["legend"] = json!({
            "x": 1.04, "xanchor": "left", "y": 0.5, "yanchor": "middle", "font": theme::font(LABEL, theme::INK),
            "title": {"text": markup(&heading), "font": theme::font(theme::HEADING, theme::MUTED)},
        });
    }
    Ok(Outcome::Drawn(figure))
}

pub fn treemap(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    if let Some(reason) = as_parts(drawing, MAX_TILES)? {
        return instead(Kind::Bar, reason);
    }
    drawing.cube.limit(SERIES, PALETTE.len(), Rest::Gather, &mut drawing.page);
    let facets = drawing.limit_facets(1);
    let size = if drawing.cube.points.len() <= 12 { LABEL.size - 2.0 } else { SMALL.size - 2.0 };
    let panel = |facet| {
        let heading = drawing.heading(facet, Some(&drawing.cube.measures[0].name));
        Panel { heading, axes: None, traces: vec![tiles(drawing, facet, Type::regular(size))] }
    };
    let mut figure = drawing.page.figure((0..facets).map(panel).collect(), columns_for(facets));
    figure["layout"]["uniformtext"] = json!({"minsize": size, "mode": "hide"});
    Ok(Outcome::Drawn(figure))
}

fn tiles(drawing: &Drawing, facet: usize, style: Type) -> Json {
    let (x, groups) = (drawing.cube.x(), &drawing.cube.dimensions[SERIES]);
    let is_grouped = !groups.name.is_empty();
    let group_color =
        |group: usize| if groups.slots[group].is_other { theme::OTHER } else { theme::color(group) };
    let room = drawing
        .page
        .room(drawing.cube.dimensions[FACET].len(), columns_for(drawing.cube.dimensions[FACET].len()));
    let points = shares(drawing, facet);
    let named = points.iter().filter(|(point, _)| !x.slots[point.at[X]].is_other);
    let largest = named.map(|(_, share)| *share).fold(f64::MIN_POSITIVE, f64::max);

    let sizes = match is_grouped {
        // Plotly sorts the tiles of a group itself. They come out roughly square.
        true => {
            let side = |share: f64| 0.9 * (share * room.width * room.height).sqrt();
            points.iter().map(|(_, share)| Size { width: side(*share), height: side(*share) }).collect()
        }
        false => tile_sizes(&points.iter().map(|(_, share)| *share).collect_vec(), room),
    };

    let leaves = points.iter().zip(sizes).map(|(&(point, share), size)| {
        let (slot, group) = (&x.slots[point.at[X]], point.at[SERIES]);
        let color = match is_grouped {
            true => theme::tint(group_color(group), 0.45),
            false if slot.is_other => theme::tint(theme::OTHER, theme::UNDER_TEXT),
            false => theme::tint(PALETTE[0], theme::UNDER_TEXT * (0.3 + 0.7 * share / largest)),
        };
        let width = (size.width - TILE_PADDING).max(60.0);
        let lines = ((size.height - TILE_PADDING) / style.line_height()) as usize;
        let figures = figures(drawing, point, share);
        let figures = if style.width(&figures) < width { figures } else { drawing.cube.write(point) };
        let label = markup(&style.wrap(&slot.label, width, lines.saturating_sub(1).min(3)));
        let parent = if is_grouped { group.to_string() } else { String::new() };
        (format!("{group}/{}", point.at[X]), parent, label, point.value, markup(&figures), color)
    });
    let branches =
        points.iter().map(|(point, _)| point.at[SERIES]).unique().filter(|_| is_grouped).map(|group| {
            let label = markup(&SMALL.shorten(&groups.full_label(group), 260.0));
            (group.to_string(), String::new(), label, 0.0, String::new(), group_color(group).to_owned())
        });
    let (ids, parents, labels, values, text, colors): (Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<_>, Vec<String>) =
        branches.chain(leaves).multiunzip();
    json!({
        "type": "treemap", "ids": ids, "parents": parents, "labels": labels, "values": values, "text": text,
        "textinfo": "label+text", "hoverinfo": "label+text", "pathbar": {"visible": false}, "tiling": {"pad": 4},
        "sort": is_grouped,
        "textfont": {"size": style.size, "color": colors.iter().map(|color| theme::ink_on(color)).collect_vec()},
        "marker": {
            "colors": colors,
            "line": {"width": 0},
            "pad": {"t": if is_grouped { 36 } else { 0 }, "l": 4, "r": 4, "b": 4},
        },
    })
}
