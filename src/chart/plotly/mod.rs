//! The long form: a whole Plotly figure, in which `"$column"` stands for a column's values.

mod axes;
mod trace;
mod validate;

use chrono::NaiveDate;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::measure::number;
use super::page::Page;

use super::text;
use super::theme::{self, EDGE, REMARK};
use super::{ChartError, Figure, invalid};
use crate::domain::Table;
use trace::Trace;
use validate::Fields;

const AXIS_ROOM: f64 = 160.0;

pub fn bind(figure: &Fields, table: &Table, title: &str, today: NaiveDate) -> Result<Figure, ChartError> {
    let (traces, mut layout) = validate::figure(figure)?;
    let own_title = layout.remove("title").and_then(|title| Some(text::plain(title["text"].as_str()?)));
    let mut page = Page::new(own_title.as_deref().unwrap_or(title), table);
    check_annotations(&layout, table, title)?;
    let traces: Vec<Trace> =
        traces.into_iter().map(|fields| Trace::bind(fields, table, &mut page)).try_collect()?;

    let subjects = traces.iter().map(|trace| subject(trace, table)).unique().join("; ");
    if page.title.is_empty() {
        page.title = text::clean(&subjects);
    }
    let has_pie = traces.iter().any(|trace| trace.kind == "pie");
    if traces.len() > 1 && !has_pie && layout.get("showlegend") != Some(&Json::Bool(false)) {
        let names = traces.iter().map(|trace| text::plain(trace.fields["name"].as_str().unwrap_or_default()));
        page.add_legend(&names.collect_vec());
    }
    axes::style(&mut layout, &traces, table, today, &mut page)?;
    let stacks_bars = layout.get("barmode").is_some_and(|mode| mode == "stack" || mode == "relative");
    for trace in traces.iter().filter(|trace| trace.kind == "bar" && stacks_bars && traces.len() > 1) {
        trace.check_sum(table, true)?;
    }
    if layout.contains_key("barnorm") {
        page.qualify_shares();
    }

    let mut defaults = page.layout();
    // Plotly widens a margin that is too narrow, but then leaves no border.
    let has_right_side = has_pie
        || layout.values().any(|axis| axis["side"] == "right")
        || traces.iter().any(|trace| trace.kind == "heatmap");
    let right = if has_right_side { AXIS_ROOM } else { EDGE };
    defaults["margin"] = json!({"l": AXIS_ROOM, "r": right, "t": page.top() + 10.0, "b": 100, "pad": 6});
    if has_pie {
        defaults["showlegend"] = true.into();
        defaults["legend"] = json!({"font": theme::font(REMARK, theme::INK), "x": 0.95, "y": 0.5});
    } else {
        merge_defaults_into(
            &mut defaults["legend"],
            &json!({"x": 0, "xanchor": "left", "y": 1.03, "yanchor": "bottom"}),
        );
    }
    merge_defaults(&mut layout, &defaults);

    let kind = traces[0].kind.clone();
    let alt = page.describe(&kind, &format!("{subjects}."));
    let data = traces.into_iter().map(|trace| trace.fields).collect_vec();
    Ok(Figure { kind, plotly: json!({"data": data, "layout": layout}), alt, notes: Vec::new() })
}

fn subject(trace: &Trace, table: &Table) -> String {
    let (value, place) = trace.roles(table);
    let by = trace.column(place).into_iter().chain(trace.column("y").filter(|_| value == "z"));
    let by = by.map(|column| text::noun(table, column));
    trace.column(value).map(|column| text::caption(table, column)).into_iter().chain(by).join(" by ")
}

/// Adds what `fields` lacks, at any depth.
fn merge_defaults(fields: &mut Fields, defaults: &Json) {
    for (name, default) in defaults.as_object().into_iter().flatten() {
        merge_defaults_into(fields.entry(name).or_insert_with(|| default.clone()), default);
    }
}

fn merge_defaults_into(value: &mut Json, defaults: &Json) {
    if let Json::Object(fields) = value {
        merge_defaults(fields, defaults);
    }
}

/// Rejects a number in an annotation unless the rows, the title or a mark's position hold it.
fn check_annotations(layout: &Fields, table: &Table, title: &str) -> Result<(), ChartError> {
    let items = |name: &str| layout.get(name).and_then(Json::as_array).into_iter().flatten();
    let marks = items("annotations").chain(items("shapes"));
    let places =
        marks.flat_map(|mark| ["x", "y", "x0", "x1", "y0", "y1"].map(|field| &mark[field])).collect_vec();
    if places.iter().any(|place| place.as_str().is_some_and(|text| text.starts_with('$'))) {
        return invalid(
            "An annotation or a shape is placed at a value, such as \"2024-03\", not at a column.",
        );
    }
    let asked = text_numbers(title)
        .chain(places.iter().flat_map(|place| text_numbers(&place.to_string()).collect_vec()))
        .collect_vec();
    let is_known = |figure: f64| {
        asked.contains(&figure)
            || figure.fract() == 0.0 && (1900.0..=2100.0).contains(&figure)
            || table.rows.iter().flatten().filter_map(number).any(|cell| (cell.abs() - figure).abs() < 0.005)
    };
    for text in items("annotations").filter_map(|annotation| annotation["text"].as_str()).map(text::plain) {
        if text.starts_with('$') && text[1..].starts_with(char::is_alphabetic) {
            return invalid("An annotation's text cannot be a column. A trace's \"text\" can.");
        }
        if let Some(figure) = text_numbers(&text).find(|figure| !is_known(*figure)) {
            return invalid(format!(
                "An annotation holds the typed-in figure {figure}, which is not in the result."
            ));
        }
    }
    Ok(())
}

/// The numbers in a text, except those in names such as `Q3`.
fn text_numbers(text: &str) -> impl Iterator<Item = f64> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !".,".contains(letter));
    words.filter_map(|word| {
        let is_name = word.len() <= 3 && word.starts_with(char::is_alphabetic);
        let digits = word.trim_matches(|letter: char| !letter.is_ascii_digit()).replace(',', "");
        (!is_name && !digits.is_empty()).then(|| digits.parse().unwrap_or(f64::NAN))
    })
}
