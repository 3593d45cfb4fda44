//! Which chart a result earns, and which columns a bare type gets.

use serde_json::json;
use tallybot::chart::{GUIDE, alternatives, complete, suggest};

use super::draw;
use super::tables::{self, table};

#[test]
fn the_shape_picks_the_chart() {
    let ranked = table("id|name|joined|spent; 7|Ana|2024-03-01|90; 3|Bo|2023-01-09|70; 9|Cy|2024-08-15|20");
    for (rows, form) in [
        (tables::categories(), json!({"type": "bar", "x": "category", "y": "revenue"})),
        (ranked, json!({"type": "bar", "x": "name", "y": "spent"})),
        (tables::monthly(), json!({"type": "line", "x": "month", "y": ["revenue", "orders"]})),
        (tables::by_country(6, 3), json!({"type": "line", "x": "month", "y": "revenue", "color": "country"})),
        (table("year|revenue; 2023|5; 2024|6"), json!({"type": "bar", "x": "year", "y": "revenue"})),
        (table("a|b; 3|5; 1|6; 8|2; 4|4; 7|1"), json!({"type": "scatter", "x": "a", "y": "b"})),
    ] {
        assert_eq!(suggest(&rows), Some(form));
    }
}

#[test]
fn single_values_and_lists_of_records_earn_none() {
    for rows in [
        table("revenue; 2328.60"),
        table("genre|tracks; Rock|1297"),
        table("id|name; 1|Ana; 2|Bo"),
        table("genre|tracks; Rock|NULL; Jazz|NULL"),
        table("name|composer|bytes; Go|Ana|300; Stay|Bo|900; Run|Cy|500"),
        tables::orders(100),
    ] {
        assert_eq!(suggest(&rows), None, "{:?}", rows.columns);
    }
}

#[test]
fn a_bare_type_takes_the_earlier_columns() {
    let earlier = json!({"type": "line", "x": "month", "y": "orders"});
    assert_eq!(
        complete(&json!({"type": "bar"}), Some(&earlier), &tables::monthly()),
        json!({"type": "bar", "x": "month", "y": "orders"})
    );
    let earlier = json!({"type": "line", "x": "month", "y": "revenue", "color": "country"});
    let rows = tables::by_country(3, 3);
    assert_eq!(
        complete(&json!({"type": "pie"}), Some(&earlier), &rows),
        json!({"type": "pie", "x": "country", "y": "revenue"})
    );
    assert_eq!(
        complete(&json!({"type": "heatmap"}), Some(&earlier), &rows),
        json!({"type": "heatmap", "x": "month", "y": "country", "z": "revenue"})
    );
}

#[tokio::test]
async fn every_alternative_is_drawn_as_offered() {
    let signed = table("region|profit; North|15; South|-8");
    assert_eq!(alternatives(&tables::categories(), "bar"), ["pie", "treemap"]);
    assert_eq!(alternatives(&signed, "bar"), [""; 0]);
    let two = table("country|revenue|orders; a|9|5; b|8|7; c|7|2; d|3|1; e|1|1");
    for rows in [tables::monthly(), tables::by_country(3, 3), tables::orders(30), two] {
        for kind in alternatives(&rows, "") {
            let spec = complete(&json!({"type": kind}), suggest(&rows).as_ref(), &rows);
            assert_eq!(draw(&spec.to_string(), &rows).await.chart.kind, kind, "{spec}");
        }
    }
}

#[tokio::test]
async fn the_guide_is_short_and_its_example_draws() {
    assert!(GUIDE.chars().count() <= 900, "{}", GUIDE.len());
    assert_eq!(draw(&GUIDE[GUIDE.find('{').unwrap()..], &tables::monthly()).await.chart.kind, "bar");
}
