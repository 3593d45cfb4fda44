//! Defaults for a long form's axes, from the columns that they show.

use chrono::NaiveDate;
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::merge_defaults_into;
use super::trace::Trace;
use super::validate::Fields;
use crate::chart::axis::{Axis, Notation, extent, round_step, widened};
use crate::chart::measure::{coordinates, notation, number};
use crate::chart::page::Page;
use crate::chart::text::{self, markup};
use crate::chart::theme::{self, HEADING, REMARK, SMALL, WIDTH};
use crate::chart::{ChartError, invalid};
use crate::domain::heading::in_sentence;
use crate::domain::{ColumnRole, Grain, Table};
use crate::say;

pub fn style(
    layout: &mut Fields,
    traces: &[Trace],
    table: &Table,
    today: NaiveDate,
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
    let uses = uses.into_group_map();
    let width = WIDTH * 0.75 / uses.keys().filter(|name| name.starts_with('x')).count().clamp(1, 2) as f64;
    for (name, users) in uses.into_iter().sorted_by(|one, other| one.0.cmp(&other.0)) {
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
            if let Some((grain, positions)) = Grain::detect(table, column) {
                let ends = extent(positions.into_iter().flatten());
                if grain.includes(ends[1], today) {
                    page.remark_unfinished(&grain.label(ends[1]));
                }
                let has_own_ticks = ["type", "dtick", "tickvals", "tickformat"]
                    .iter()
                    .any(|field| axis.get(field).is_some_and(|value| value != "date"));
                if table.role(column) == ColumnRole::Time && !has_own_ticks {
                    merge_defaults_into(&mut defaults, &period_ticks(grain, ends, width));
                }
            }
        }
        if axis["type"] == "log" {
            let [low, high] = extent(columns.iter().flat_map(|&column| coordinates(table, column)).flatten());
            if low <= 0.0 && !columns.is_empty() {
                return invalid("A log scale cannot show values of zero or less.");
            }
            let names = columns.iter().map(|&column| text::noun(table, column)).join(", ");
            page.remark(say!(
                "chart-log",
                name = if names.is_empty() { in_sentence(&say!("chart-count")) } else { names }
            ));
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

/// Sets the ticks of a time axis, as Plotly would otherwise tick between months.
fn period_ticks(grain: Grain, ends: [f64; 2], width: f64) -> Json {
    let ticks = Axis::periods(grain, ends, widened(ends[0], ends[1]), width).ticks.into_iter();
    let (times, labels): (Vec<_>, Vec<_>) =
        ticks.map(|(at, label)| (grain.time(at).to_string(), markup(&label))).unzip();
    json!({"tickvals": times, "ticktext": labels, "tickangle": 0})
}

fn axis_for_column(table: &Table, column: usize, letter: &str, values: &Json) -> Json {
    let [low, high] = extent(table.values(column).filter_map(number));
    let title = json!({"text": markup(&text::caption(table, column))});
    match table.role(column) {
        ColumnRole::Measure => {
            let Notation { currency, suffix, .. } = notation(table, column);
            json!({"title": title, "tickprefix": currency, "ticksuffix": suffix})
        }
        ColumnRole::Year => {
            json!({"tickformat": "d", "dtick": round_step((high - low + 1.0) / 10.0).max(1.0)})
        }
        ColumnRole::Code => json!({"type": "category", "title": title}),
        ColumnRole::Time => json!({"type": "date"}),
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
