//! Results that are hard to draw well. The pictures are left in `target/tmp/charts` to be looked at.

use std::path::Path;

use super::gallery::{Example, example};
use super::picture::{HEIGHT, Picture, WIDTH};
use super::tables::{self, table};
use super::try_draw;

const LONG_TITLE: &str = "Which of the albums that were released before 1990 earned the most revenue in each of the \
    countries where we have more than five customers, after refunds and discounts?";

fn examples() -> Vec<Example> {
    let long = || {
        table(
            "album|revenue; The Complete Symphonies and Orchestral Works, Remastered from the Original Tapes, Disc 1|912.5; \
             The Complete Symphonies and Orchestral Works, Remastered from the Original Tapes, Disc 2|640.25; \
             Motörhead à São Paulo, Việt Nam, Αθήνα, Москва|410; <b>R&B</b> %{y} $x$|220; NULL|90; Unsold|NULL",
        )
    };
    let cjk = || table("城市|销售额; 北京|1520; 東京都千代田区|1210; 서울특별시|860; São Paulo 圣保罗|430");
    let signed = || table("region|profit; North|1520.5; South|-830.25; East|410; West|-1290; Centre|0");
    let unlike = || {
        table(
            "country|revenue|orders|refund_pct; United States|5230600|9100|2.5; Canada|3039600|5600|3.1; France|1951000|3500|1.2; \
             Brazil|1901000|3500|4.8; Germany|1564800|2800|2.2; United Kingdom|1128600|2100|0.9",
        )
    };
    let days = tables::generated(&["day", "orders"], 45, |index, random| {
        let day = super::TODAY - chrono::Days::new(44 - index as u64);
        vec![
            day.to_string().as_str().into(),
            if index % 11 == 5 || index == 7 {
                tallybot::domain::Value::Null
            } else {
                random.i64(80..140).into()
            },
        ]
    });
    let products = || {
        table(
            "product|category|revenue; Pan|Kitchen|900; Spade|Garden|700; Pot|Kitchen|520; Hose|Garden|310; Atlas|Books|280; Whisk|Kitchen|90",
        )
    };
    vec![
        example("long-labels", "bar", LONG_TITLE, long()),
        example("long-labels-pie", "pie", "Revenue by album", long()),
        example("long-labels-upright", "bar vertical", "Revenue by album", long()),
        example(
            "long-labels-plotly",
            r#"{"data": [{"type": "bar", "y": "$album", "x": "$revenue"}]}"#,
            LONG_TITLE,
            long(),
        ),
        example("cjk", "bar", "各城市的销售额", cjk()),
        example("cjk-pie", "pie", "各城市的销售额", cjk()),
        example("negative", "bar", "", signed()),
        example("negative-horizontal", "bar horizontal sort=desc", "", signed()),
        example("one-row", "bar", "", table("genre|tracks; Rock|1297")),
        example("one-row-line", "line", "", table("month|revenue; 2025-06|1297.5")),
        example("one-row-measures", "pie", "Orders by status", table("paid|refunded|pending; 4115|212|96")),
        example("zeros", "pie", "", table("genre|tracks; Rock|0; Jazz|0")),
        example("200-bars", "auto", "", tables::many_categories(200, "revenue")),
        example("25-bars", "auto", "", tables::many_categories(25, "revenue")),
        example("200-slices", "pie", "", tables::many_categories(200, "revenue")),
        example("200-tiles", "treemap", "", tables::many_categories(200, "revenue")),
        example("200-on-a-line", "line", "", tables::many_categories(200, "revenue")),
        example("years", "line", "", table("year|revenue; 2024|481200.5; 2025|452900")),
        example("days", "auto", "", days.clone()),
        example("days-bars", "bar", "", days),
        example("area-gap", "area y=revenue", "", tables::monthly()),
        example("unlike", "auto", "", unlike()),
        example("named-points", "scatter", "", unlike()),
        example("many-series", "auto", "", tables::by_country(12, 11)),
        example("percent", "bar stack=percent", "", tables::by_country(6, 11)),
        example("stacked-horizontal", "bar x=country color=month stack", "", tables::by_country(3, 11)),
        example("bar-facets", "bar x=country facet=month", "", tables::by_country(3, 7)),
        example("pie-facets", "pie x=country facet=month", "", tables::by_country(3, 4)),
        example("colored-bars", "bar x=product color=category", "", products()),
        example("grouped-tiles", "treemap x=product color=category", "", products()),
        example("small-heatmap", "heatmap", "", tables::by_country(8, 5)),
        example(
            "log",
            "bar log_y",
            "",
            table("plan|accounts; Free|182000; Team|4100; Business|310; Enterprise|12"),
        ),
        example("grouped-boxes", "box y=order_value color=channel log_y", "", tables::orders(300)),
        example(
            "plotly-pie",
            r#"{"data": [{"type": "pie", "labels": "$category", "values": "$revenue", "hole": 0.4}]}"#,
            "",
            tables::categories(),
        ),
        example(
            "plotly-sunburst",
            r#"{"data": [{"type": "sunburst", "labels": "$product", "parents": "$category", "values": "$revenue"}]}"#,
            "",
            products(),
        ),
        example(
            "plotly-heatmap",
            r#"{"data": [{"type": "heatmap", "x": "$month", "y": "$country", "z": "$revenue"}]}"#,
            "",
            tables::by_country(5, 5),
        ),
        example(
            "plotly-density",
            r#"{"data": [{"type": "histogram2d", "x": "$weight_kg", "y": "$order_value"}]}"#,
            "",
            tables::orders(500),
        ),
        example(
            "plotly-histogram",
            r#"{"data": [{"type": "histogram", "x": "$order_value"}]}"#,
            "",
            tables::orders(500),
        ),
        example("50000-line", "line", "", tables::readings(50_000)),
        example("50000-points", "scatter x=weight_kg y=order_value", "", tables::orders(50_000)),
    ]
}

#[tokio::test]
async fn awkward_results_are_drawn_inside_the_picture() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("charts");
    std::fs::create_dir_all(&folder).unwrap();
    let mut faults = Vec::new();
    for Example { name, form, title, table } in examples() {
        match try_draw(form, &table, title).await {
            Err(error) => faults.push(format!("{name}: {error}")),
            Ok(drawn) => {
                std::fs::write(folder.join(format!("{name}.png")), &drawn.chart.png).unwrap();
                let picture = Picture::decode(&drawn.chart.png);
                if picture.touches_an_edge() || picture.ink(0..WIDTH, 150..HEIGHT) < 1000 {
                    faults.push(format!("{name} is cut off or blank"));
                }
            }
        }
    }
    assert_eq!(faults, [""; 0]);
}
