//! Whole Plotly figures, bound to columns.

use serde_json::{Value as Json, json};

use super::tables::{self, table};
use super::{draw, part, refusal, remarks};

/// A sound bar chart, with fields added to its trace and a layout.
fn bars(fields: Json, layout: Json) -> String {
    let mut trace = json!({"type": "bar", "x": "$category", "y": "$revenue"});
    trace.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    json!({"data": [trace], "layout": layout}).to_string()
}

#[tokio::test]
async fn columns_are_bound_and_styles_kept() {
    let form = bars(
        json!({"marker": {"color": "$revenue"}, "texttemplate": "$%{y:,.0f}"}),
        json!({
            "title": "Sales & <b>more</b>", "template": "plotly_dark", "width": 99999, "yaxis": {"title": "USD", "type": "log"},
            "shapes": [{"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 30000, "y1": 30000}],
            "annotations": [{"x": "Books", "y": 4.5, "text": "Q3 2024 target: 30,000"}],
        }),
    );
    let drawn = draw(&form, &tables::categories().head(2)).await;
    assert_eq!(part(&drawn, "/data/0/x"), json!(["Kitchen", "Garden"]));
    assert_eq!(part(&drawn, "/data/0/marker/color"), json!([48213.5, 39120.0]));
    assert_eq!(part(&drawn, "/layout/title/text"), "Sales &amp; more");
    assert_eq!(part(&drawn, "/layout/yaxis/title/text"), "USD");
    assert_eq!(part(&drawn, "/layout/width"), 1200.0);
    assert_eq!(remarks(&drawn), "Covers 2 of 6 rows. Log scale for revenue.");
    assert_eq!(drawn.chart.spec.to_string(), form);
}

#[tokio::test]
async fn nothing_but_the_rows_can_supply_data() {
    let none = || json!({});
    for (trace, layout, named) in [
        (json!({"y": [1, 2, 3]}), none(), "\"y\" holds typed-in"),
        (json!({"y": {"dtype": "i1", "bdata": "AQID"}}), none(), "\"y\" holds typed-in"),
        (json!({"y": "$profit"}), none(), "no column \"profit\""),
        (json!({"text": "1,000,000"}), none(), "\"text\" holds typed-in"),
        (json!({"base": 5000}), none(), "\"base\" holds typed-in"),
        (json!({"y0": 7}), none(), "\"y0\" holds typed-in"),
        (json!({"marker": {"size": [3, 9]}}), none(), "\"size\" holds typed-in"),
        (json!({"marker": {"color": [3, 9]}}), none(), "\"color\" holds typed-in"),
        (json!({"error_y": {"value": 10}}), none(), "\"value\""),
        (json!({"texttemplate": "%{y}000"}), none(), "\"texttemplate\" holds typed-in"),
        (json!({"texttemplate": "%{y:9>12}"}), none(), "\"texttemplate\" holds typed-in"),
        (json!({"texttemplate": "%{meta}"}), none(), "\"texttemplate\" holds typed-in"),
        (json!({"type": "indicator"}), none(), "no trace type \"indicator\""),
        (json!({"name": "<a href='https://example.com'>x</a>"}), none(), "links"),
        (none(), json!({"images": [{"source": "logo.png"}]}), "\"images\""),
        (none(), json!({"xaxis": {"ticktext": ["Gold"], "tickvals": [0]}}), "\"ticktext\""),
        (none(), json!({"yaxis": {"ticksuffix": ",000"}}), "\"ticksuffix\" holds typed-in"),
        (none(), json!({"yaxis": {"type": "cubic"}}), "linear, log"),
        (none(), json!({"annotations": [{"text": "Total: $999,999"}]}), "typed-in figure 999999"),
    ] {
        let sentence = refusal(&bars(trace, layout), &tables::categories()).await;
        assert!(sentence.contains(named), "{named}: {sentence}");
    }
}

#[tokio::test]
async fn what_plotly_would_merge_or_drop_is_refused() {
    let pie = r#"{"data": [{"type": "pie", "labels": "$category", "values": "$revenue"}]}"#;
    let repeated = table("category|revenue; a|1; a|2");
    assert!(refusal(pie, &repeated).await.contains("share \"a\""));
    assert!(refusal(&bars(json!({}), json!({})), &repeated).await.contains("share \"a\""));
    let signed = table("category|revenue; a|1; b|-2");
    assert!(refusal(pie, &signed).await.contains("negative"));
    assert!(
        refusal(&bars(json!({}), json!({"yaxis": {"type": "log"}})), &signed).await.contains("log scale")
    );
    assert!(refusal(r#"{"data": [{"type": "bar"}]}"#, &signed).await.contains("needs \"x\""));
}

#[tokio::test]
async fn time_is_treated_as_in_the_short_form() {
    let line = r#"{"data": [{"x": "$when", "y": "$revenue"}]}"#;
    let drawn = draw(line, &table("when|revenue; 2025-06|6; 2025-03|3; 2025-04|4")).await;
    assert_eq!(part(&drawn, "/data/0/y"), json!([3.0, 4.0, null, 6.0]));
    assert_eq!(remarks(&drawn), "Jun 2025 is not over yet.");
    let drawn = draw(line, &table("when|revenue; 2024|6; 2025|3")).await;
    assert_eq!(
        (part(&drawn, "/layout/xaxis/dtick"), part(&drawn, "/layout/xaxis/tickformat")),
        (json!(1.0), json!("d"))
    );
}
