//! The long form: a whole Plotly figure, in which `"$column"` stands for a column's values.

mod trace;
mod vet;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::axis::{Axis, extent, round_step};
use super::measure::number;
use super::page::Page;
use super::period::Grain;
use super::text::{self, markup};
use super::theme::{self, EDGE, HEADING, REMARK, SMALL};
use super::{ChartError, Figure, invalid};
use crate::domain::{ColumnRole, Table};
use trace::Trace;
use vet::Fields;

pub fn bind(figure: &Fields, table: &Table, title: &str) -> Result<Figure, ChartError> {
    let (traces, mut layout) = vet::figure(figure)?;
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
    style_axes(&mut layout, &traces, table, &mut page)?;

    let mut defaults = page.layout();
    defaults["margin"] =
        json!({"l": EDGE + 60.0, "r": EDGE, "t": page.top() + 10.0, "b": EDGE + 30.0, "pad": 6});
    if has_pie {
        defaults["showlegend"] = true.into();
        defaults["legend"] = json!({"font": theme::font(REMARK, theme::INK)});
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
    let name = |field| trace.column(field).map(|column| table.columns[column].name.as_str());
    name(value).map(text::caption).into_iter().chain(name(place).map(text::noun)).join(" by ")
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

/// A figure in an annotation would be taken for a result, so it must be one, or mark its own place.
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

/// The numbers in a text, but for those in names such as `Q3`.
fn text_numbers(text: &str) -> impl Iterator<Item = f64> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !".,".contains(letter));
    words.filter_map(|word| {
        let is_name = word.len() <= 3 && word.starts_with(char::is_alphabetic);
        let digits = word.trim_matches(|letter: char| !letter.is_ascii_digit()).replace(',', "");
        (!is_name && !digits.is_empty()).then(|| digits.parse().unwrap_or(f64::NAN))
    })
}

fn style_axes(
    layout: &mut Fields,
    traces: &[Trace],
    table: &Table,
    page: &mut Page,
) -> Result<(), ChartError> {
    let uses = traces.iter().filter(|trace| trace.has_axes()).cartesian_product(["x", "y"]).map(
        |(trace, letter)| {
            let id = trace.fields.get(&format!("{letter}axis")).and_then(Json::as_str).unwrap_or(letter);
            (
                format!(
                    "{letter}axis{}",
                    id.strip_prefix(letter).filter(|number| *number != "1").unwrap_or("")
                ),
                (trace, letter),
            )
        },
    );
    for (name, users) in uses.into_group_map().into_iter().sorted_by(|one, other| one.0.cmp(&other.0)) {
        let columns = users.iter().filter_map(|(trace, letter)| trace.column(letter)).unique().collect_vec();
        let (trace, letter) = users[0];
        let axis = layout.entry(&name).or_insert_with(|| json!({}));
        let holds_values = trace.roles(table).0 == letter || columns.is_empty();
        let mut defaults = json!({
            "automargin": true,
            "tickfont": theme::font(REMARK, theme::MUTED),
            "title": {"font": theme::font(HEADING, theme::MUTED), "standoff": 14},
            "showgrid": holds_values && axis.get("overlaying").is_none(),
            "gridcolor": theme::GRID, "gridwidth": 2, "zerolinecolor": theme::BASELINE,
            "separatethousands": true, "exponentformat": "none",
        });
        if axis.get("overlaying").is_some() && axis.get("tickvals").or(axis.get("dtick")).is_none() {
            merge_defaults_into(
                &mut defaults,
                &json!({"tickmode": "auto", "rangemode": "tozero", "zeroline": false}),
            );
        }
        if let [column] = columns[..] {
            merge_defaults_into(
                &mut defaults,
                &axis_for_column(table, column, letter, &trace.fields[letter]),
            );
        }
        if axis["type"] == "log" {
            let [low, high] =
                extent(columns.iter().flat_map(|&column| table.values(column)).filter_map(number));
            if low <= 0.0 && !columns.is_empty() {
                return invalid("A log scale cannot show values of zero or less.");
            }
            page.remark("Drawn on a log scale.");
            if low > 0.0 {
                let ticks = Axis::logarithmic([low, high], Default::default()).ticks;
                defaults["tickvals"] = ticks.into_iter().map(|(value, _)| value).collect();
                defaults["tickmode"] = "array".into();
            }
        }
        merge_defaults_into(axis, &defaults);
    }
    Ok(())
}

fn axis_for_column(table: &Table, column: usize, letter: &str, values: &Json) -> Json {
    let [low, high] = extent(table.values(column).filter_map(number));
    let title = json!({"text": markup(&text::caption(&table.columns[column].name))});
    match table.role(column) {
        ColumnRole::Measure => json!({"title": title}),
        ColumnRole::Year => {
            json!({"tickformat": "d", "dtick": round_step((high - low + 1.0) / 10.0).max(1.0)})
        }
        ColumnRole::Code => json!({"type": "category", "title": title}),
        ColumnRole::Time => match Grain::detect(table, column) {
            // Left alone, Plotly ticks between a few months.
            Some((grain, _)) if grain >= Grain::Month && table.rows.len() <= 8 => {
                let format = if grain == Grain::Year { "%Y" } else { "%b %Y" };
                json!({"type": "date", "tickvals": values, "tickformat": format})
            }
            _ => json!({"type": "date"}),
        },
        ColumnRole::Label => {
            let labels = values.as_array().into_iter().flatten().filter_map(Json::as_str).unique();
            let alias = |label: &str| {
                let short =
                    markup(&SMALL.shorten(&text::plain(label), if letter == "y" { 340.0 } else { 180.0 }));
                (short != label).then(|| (label.to_owned(), Json::from(short)))
            };
            let mut axis =
                json!({"type": "category", "labelalias": labels.filter_map(alias).collect::<Fields>()});
            if letter == "y" {
                axis["autorange"] = "reversed".into();
            }
            axis
        }
    }
}
