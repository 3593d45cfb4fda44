//! A line with a range around it: a forecast's, or the usual one.

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::cube::{Cube, Point, Rest, X};
use super::{Drawing, Outcome, series};
use crate::chart::axis::extent;
use crate::chart::form::{self, Kind, Short};
use crate::chart::page::Panel;
use crate::chart::{ChartError, theme};
use crate::domain::{BandPart, Table};
use crate::say;

/// More history than this, or than four times the forecast, would squeeze the band out of sight.
const MAX_HISTORY: usize = 90;
const MAX_MARKED_POINTS: usize = 40;

/// The order of the cube's measures.
const PARTS: [BandPart; 4] = [BandPart::Figure, BandPart::Low, BandPart::High, BandPart::Forecast];

/// The cube, if `form` is a plain line of a table that has a range.
pub fn cube(form: &Short, table: &Table) -> Option<Cube> {
    let time = table.band_column(BandPart::Time)?;
    let is_over_time = form::column(table, form.x.as_deref()?) == Ok(time);
    let is_plain = form.kind == Kind::Line && form.color.is_none() && form.facet.is_none();
    let measures = PARTS.iter().filter_map(|part| table.band_column(*part)).collect_vec();
    Cube::new(table, [Some(time), None, None], &measures).ok().filter(|_| is_over_time && is_plain)
}

pub fn draw(drawing: &mut Drawing) -> Result<Outcome, ChartError> {
    drawing.cube.place_on_scale(&mut drawing.page)?;
    let (slots, banded) =
        (drawing.cube.x().len(), drawing.cube.points.iter().filter(|it| it.measure == 1).count());
    let kept = (banded + MAX_HISTORY.max(4 * banded)).min(slots);
    drawing.cube.keep(X, &(slots - kept..slots).collect_vec(), Rest::Omit);
    let is_log = drawing.log_values(drawing.form.log_y);
    let (cube, page) = (&drawing.cube, &mut drawing.page);
    let [mut actual, low, high, forecast] =
        [0, 1, 2, 3].map(|measure| cube.points.iter().filter(|point| point.measure == measure).collect_vec());
    // A period that has both a figure and a forecast is not whole.
    let partial = actual.pop_if(|last| forecast.first().is_some_and(|first| first.at == last.at));
    if let Some(point) = partial {
        page.remark(say!("band-partial", period = cube.x().slots[point.at[X]].label));
    }
    let names = match cube.measures.get(3) {
        Some(own) => vec![say!("band-range"), cube.measures[0].name.clone(), own.name.clone()],
        None => vec![say!("band-usual"), cube.measures[0].name.clone()],
    };
    let names = page.add_legend(&names);
    let (color, accent) = (theme::color(0), theme::color(usize::from(!forecast.is_empty())));

    // The forecast and its band set out from the last whole period.
    let origin = actual.last().copied().filter(|_| !forecast.is_empty());
    let outline = origin.iter().chain(&high).chain(low.iter().rev()).copied().collect_vec();
    let fill = theme::translucent(accent, 0.22);
    let mut traces = vec![match outline.len() {
        2 => trace(cube, &outline, json!({"mode": "lines", "line": {"color": fill, "width": 28}})),
        _ => trace(
            cube,
            &outline,
            json!({"mode": "none", "fill": "toself", "fillcolor": fill, "hoverinfo": "skip"}),
        ),
    }];
    let mode = if kept <= MAX_MARKED_POINTS { "lines+markers" } else { "lines" };
    let line = |color: &str, dash: &str| {
        let (width, marker) =
            (if kept > 60 { 3 } else { 4 }, json!({"color": color, "size": 11, "opacity": 1}));
        json!({"mode": mode, "line": {"color": color, "width": width, "dash": dash}, "marker": marker})
    };
    traces.push(trace(cube, &actual, line(color, "solid")));
    if !forecast.is_empty() {
        let mut ahead =
            trace(cube, &origin.iter().chain(&forecast).copied().collect_vec(), line(accent, "8px,5px"));
        let sizes = origin.iter().map(|_| 0).chain(forecast.iter().map(|_| 11));
        let ranges = forecast.iter().zip(low.iter().zip(&high)).map(|(point, (low, high))| {
            format!("{} ({} – {})", series::hover(cube, point), cube.write(low), cube.write(high))
        });
        ahead["marker"]["size"] = sizes.collect();
        ahead["hovertext"] = origin.iter().map(|point| series::hover(cube, point)).chain(ranges).collect();
        traces.push(ahead);
    }
    for (trace, name) in traces.iter_mut().zip(names) {
        trace["name"] = name.into();
        trace["showlegend"] = true.into();
    }
    let ring = json!({"color": theme::WHITE, "size": 13, "line": {"color": color, "width": 3}});
    traces.extend(partial.map(|point| trace(cube, &[point], json!({"mode": "markers", "marker": ring}))));

    let [least, most] = extent(cube.points.iter().map(|point| point.value));
    let range = if !is_log && (least == most || least < 0.6 * most) {
        series::with_zero([least, most])
    } else {
        [least, most]
    };
    let (room, notation) = (page.room(1, 1), cube.measures[0].notation);
    let axes =
        [cube.x().axis(room.inside_labels().width, false), series::value_axis(range, notation, is_log, room)];
    drawing.finish(vec![Panel { heading: String::new(), axes: Some(axes), traces }], 1)
}

/// The figure's own line breaks where a period has no value.
fn trace(cube: &Cube, points: &[&Point], mut fields: Json) -> Json {
    let at = |point: &Point| cube.x().position(point.at[X]);
    let may_break = points.iter().all(|point| point.measure == 0);
    let follows = |one: &&Point, next: &&Point| {
        !may_break || cube.x().step.is_none_or(|step| at(next) - at(one) < 1.5 * step)
    };
    let runs = points.chunk_by(follows).map(|run| run.iter().copied().map(Some).collect_vec());
    let vertices = Itertools::intersperse(runs, vec![None]).concat();
    fields["type"] = "scatter".into();
    fields["showlegend"] = false.into();
    fields["x"] = vertices.iter().map(|point| point.map(at)).collect();
    fields["y"] = vertices.iter().map(|point| point.map(|point| point.value)).collect();
    if fields.get("hoverinfo").is_none() {
        fields["hoverinfo"] = "text".into();
        fields["hovertext"] =
            vertices.iter().map(|it| it.map(|it| series::hover(cube, it)).unwrap_or_default()).collect();
    }
    fields
}
