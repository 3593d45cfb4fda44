//! The pictures of docs/charts.md: one of each form.

use std::path::Path;

use tallybot::domain::{ColumnHint, Table};

use super::picture::{HEIGHT, Picture, WIDTH};
use super::tables::{self, table};
use super::try_draw;

pub struct Example {
    pub name: &'static str,
    pub form: &'static str,
    pub title: &'static str,
    pub table: Table,
}

pub fn example(name: &'static str, form: &'static str, title: &'static str, mut table: Table) -> Example {
    let in_dollars =
        |column: &str| ColumnHint { column: column.into(), unit: "$".into(), label: String::new() };
    table.apply(&["revenue", "order_value", "amount"].map(in_dollars));
    Example { name, form, title, table }
}

const SECOND_AXIS: &str = r#"{"data": [{"type": "bar", "x": "$month", "y": "$revenue"},
          {"type": "scatter", "x": "$month", "y": "$orders", "yaxis": "y2"}],
 "layout": {"yaxis2": {"overlaying": "y", "side": "right"},
            "annotations": [{"x": "2024-08", "y": 0, "ay": -330, "text": "Closed"}]}}"#;

const SUBPLOTS: &str = r#"{"data": [{"type": "scatter", "mode": "markers", "x": "$weight_kg", "y": "$order_value"},
          {"type": "violin", "x": "$channel", "y": "$order_value", "xaxis": "x2", "yaxis": "y2"}],
 "layout": {"grid": {"rows": 1, "columns": 2, "pattern": "independent"},
            "xaxis": {"type": "log"}, "showlegend": false}}"#;

pub fn examples() -> Vec<Example> {
    let mut top_ten = tables::top_ten();
    (top_ten.truncated, top_ten.total_rows) = (true, Some(120));
    let stages =
        table("stage|shoppers; Visited|48200; Viewed a product|31050; Added to basket|9640; Paid|4115");
    let changes =
        table("item|amount; Sales|182400; Shipping|9600; Refunds|-14250; Goods|-96300; Marketing|-28700");
    let hours = tables::generated(&["hour", "weekday", "orders"], 7 * 24, |index, random| {
        let busy =
            40.0 * (-((index % 24) as f64 - 14.0).powi(2) / 40.0).exp() * (1.0 + 0.15 * (index / 24) as f64);
        let day = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"][index / 24];
        vec![(index as i64 % 24).into(), day.into(), (busy as i64 * 3 + random.i64(0..12)).into()]
    });
    vec![
        example("bar", "bar x=category y=revenue", "Revenue by category", tables::categories()),
        example("ranking", "bar x=product y=revenue", "Top 10 products by revenue", top_ten),
        example(
            "grouped",
            "bar x=month y=revenue color=country",
            "Monthly revenue by country",
            tables::by_country(4, 3),
        ),
        example(
            "stacked",
            "bar x=month y=revenue color=country stack",
            "Monthly revenue by country",
            tables::by_country(9, 4),
        ),
        example("line", "line x=month y=revenue", "Monthly revenue", tables::monthly()),
        example("panels", "line x=month y=revenue,orders", "Revenue and orders by month", tables::monthly()),
        example(
            "facets",
            "line x=month y=revenue facet=country",
            "Monthly revenue by country",
            tables::by_country(12, 6),
        ),
        example(
            "area",
            "area x=month y=revenue color=country",
            "Monthly revenue by country",
            tables::by_country(14, 4),
        ),
        example(
            "scatter",
            "scatter x=weight_kg y=order_value color=channel",
            "Order value against weight",
            tables::orders(150),
        ),
        example("pie", "pie x=product y=revenue", "Revenue by product", tables::top_ten()),
        example("treemap", "treemap x=product y=revenue", "Revenue by product", tables::top_ten()),
        example("funnel", "funnel x=stage y=shoppers", "Shoppers from visit to payment", stages),
        example("waterfall", "waterfall x=item y=amount", "From sales to profit", changes),
        example("histogram", "histogram x=order_value", "Distribution of order values", tables::orders(2000)),
        example("box", "box x=channel y=order_value", "Order value by channel", tables::orders(300)),
        example("heatmap", "heatmap x=hour y=weekday z=orders", "Orders by weekday and hour", hours),
        example("second-axis", SECOND_AXIS, "Revenue and orders by month", tables::monthly()),
        example("subplots", SUBPLOTS, "Order value by weight and by channel", tables::orders(150)),
    ]
}

/// With `UPDATE_GALLERY` set, it also writes the pictures.
#[tokio::test]
async fn every_form_is_drawn_and_documented() {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs");
    let page = std::fs::read_to_string(docs.join("charts.md")).unwrap();
    for Example { name, form, title, table } in examples() {
        let drawn = try_draw(form, &table, title).await.unwrap_or_else(|error| panic!("{name}: {error}"));
        let picture = Picture::decode(&drawn.chart.png);
        if std::env::var_os("UPDATE_GALLERY").is_some() {
            std::fs::write(docs.join(format!("charts/{name}.png")), picture.small_png()).unwrap();
        }
        assert_eq!(drawn.notes, [""; 0], "{name}");
        assert!(picture.ink(0..WIDTH, 150..HEIGHT) > 10_000, "{name} is nearly blank");
        assert!(!picture.touches_an_edge(), "{name} is cut off");
        assert!(
            page.contains(form) && page.contains(&format!("charts/{name}.png")),
            "{name} is not in the docs"
        );
    }
}
