//! What a short form does unasked, so that the picture is true to the rows.

use serde_json::json;

use super::picture::{Picture, WIDTH};
use super::tables::{self, table};
use super::{draw, part, refusal, remarks, try_draw};
use crate::support::tally::Tally;

#[tokio::test]
async fn years_are_ticked_whole_and_without_separators() {
    for years in ["year|revenue; 2023|4812; 2024|5290", "year|revenue; 2024|5290; 2023|4812"] {
        for kind in ["line", "bar", "scatter"] {
            let drawn = draw(&format!("{kind} x=year y=revenue"), &table(years)).await;
            assert_eq!(part(&drawn, "/layout/xaxis/ticktext"), json!(["2023", "2024"]), "{kind}");
        }
    }
    let drawn = draw("line", &table("year|revenue; 2024|4812; 2025|5290")).await;
    assert_eq!(part(&drawn, "/layout/xaxis/ticktext"), json!(["2024", "2025"]));
    assert!(drawn.chart.alt.contains("from 2024 to 2025"), "{}", drawn.chart.alt);
}

#[tokio::test]
async fn years_have_no_separator_in_the_table_or_the_headline() {
    let sql = "SELECT 2024 AS year, 4812 AS revenue UNION ALL SELECT 2025, 5290";
    let shown = Tally::default().run(&["sql", sql, "--chart", "line"]).await.stdout;
    assert!(shown.contains("4,812") && shown.contains("2024") && !shown.contains("2,02"), "{shown}");
}

#[tokio::test]
async fn accented_text_is_drawn_in_the_embedded_font() {
    let ink_of_title = async |title| {
        let drawn = try_draw("bar", &tables::categories(), title).await.unwrap();
        assert_eq!(drawn.notes, [""; 0]);
        Picture::decode(&drawn.chart.png).ink(0..WIDTH, 0..80)
    };
    let (plain, accented) = (ink_of_title("Sao Paulo").await, ink_of_title("São Paulo").await);
    assert!(plain > 1000 && accented > plain && accented < plain + 200, "{plain} {accented}");
}

#[tokio::test]
async fn a_character_that_no_font_has_is_reported() {
    let drawn = draw("bar", &table("name|n; a\u{10fffd}|1; b|2")).await;
    assert!(drawn.notes[0].contains("no installed font"), "{:?}", drawn.notes);
}

#[tokio::test]
async fn missing_periods_and_nulls_are_gaps() {
    let rows = table("month|revenue; 2024-06|6; 2024-01|1; 2024-02|2; 2024-04|4; 2024-05|NULL; NULL|9");
    let drawn = draw("line", &rows).await;
    assert_eq!(part(&drawn, "/data/0/y"), json!([1.0, 2.0, null, 4.0, null, 6.0]));
    assert_eq!(remarks(&drawn), "Leaves out 1 row with no month.");
}

#[tokio::test]
async fn only_a_period_that_includes_today_is_marked() {
    let running = draw("bar", &table("month|revenue; 2025-05|9; 2025-06|3")).await;
    assert_eq!(remarks(&running), "Jun 2025 is not over yet.");
    assert_ne!(part(&running, "/data/0/marker/color/0"), part(&running, "/data/0/marker/color/1"));
    assert_eq!(remarks(&draw("bar", &table("month|revenue; 2025-04|9; 2025-05|3")).await), "");
}

#[tokio::test]
async fn other_is_the_exact_sum_of_the_rest() {
    let drawn = draw("pie", &tables::top_ten()).await;
    assert_eq!(part(&drawn, "/data/0/hovertext/7"), "Other (3): 10,586 (11.8%)");
}

#[tokio::test]
async fn averages_are_never_added_up() {
    let averages = tables::many_categories(30, "avg_revenue");
    for form in ["bar", "pie", "treemap", "waterfall"] {
        let drawn = draw(form, &averages).await;
        assert_eq!(drawn.chart.kind, "bar");
        assert_eq!(remarks(&drawn), "Artist: the 15 largest of 30.");
        assert!(!drawn.chart.figure.to_string().contains("Other"));
    }
    let mut rates = tables::by_country(3, 2);
    rates.columns[2].name = "refund_rate".into();
    assert!(remarks(&draw("bar stack", &rates).await).contains("Not stacked"));
}

#[tokio::test]
async fn a_ranking_from_the_bottom_keeps_the_bottom() {
    let mut rows = tables::many_categories(40, "revenue");
    rows.rows.reverse();
    let drawn = draw("bar", &rows).await;
    assert_eq!(part(&drawn, "/layout/yaxis/ticktext/0"), "Artist number 40");
    assert!(remarks(&drawn).contains("the 15 lowest of 40"));
}

#[tokio::test]
async fn a_pie_of_negative_values_becomes_bars_and_says_why() {
    let drawn = draw("pie", &table("region|profit; North|15; South|-8")).await;
    assert_eq!(drawn.chart.kind, "bar");
    assert_eq!(drawn.notes, ["Drawn as a bar chart: negative values are not parts of a whole."]);
}

#[tokio::test]
async fn a_total_row_is_not_counted_twice() {
    let rows = table("region|revenue; North|30; South|10; Total|40");
    assert_eq!(part(&draw("pie", &rows).await, "/data/0/text"), json!(["75.0%", "25.0%"]));
    assert_eq!(part(&draw("waterfall", &rows).await, "/data/0/text"), json!(["+30", "+10", "40"]));
}

#[tokio::test]
async fn a_cut_result_is_never_passed_off_as_whole() {
    let mut rows = tables::categories().head(3);
    let drawn = draw("pie", &rows).await;
    assert_eq!(remarks(&drawn), "Covers 3 of 6 rows. Percentages are of the rows shown.");
    assert!(drawn.chart.alt.ends_with(&remarks(&drawn)));
    rows.total_rows = None;
    assert_eq!(remarks(&draw("bar", &rows).await), "Covers 3 rows; there are more.");
}

#[tokio::test]
async fn repeated_labels_are_never_merged_in_silence() {
    let cities = table("city|country|revenue; Paris|France|9; Lyon|France|5; Paris|US|2; Rome|Italy|1");
    let drawn = draw("bar x=city y=revenue", &cities).await;
    assert_eq!(
        part(&drawn, "/layout/xaxis/ticktext"),
        json!(["Paris (France)", "Lyon", "Paris (US)", "Rome"])
    );

    let drawn = draw("pie x=country y=revenue", &tables::by_country(4, 2)).await;
    assert_eq!(remarks(&drawn), "Rows with the same country are added up.");

    let ratings = table("month|avg_rating; 2024-01|4; 2024-01|5; 2024-02|3");
    assert!(refusal("line", &ratings).await.contains("share the month Jan 2024"));
}

#[tokio::test]
async fn unlike_measures_get_a_panel_each_and_like_ones_share() {
    assert_eq!(part(&draw("line", &tables::monthly()).await, "/layout/yaxis2/anchor"), "x2");
    let alike = draw("line", &table("month|paid|due; 2024-01|40|30; 2024-02|45|20")).await;
    assert_eq!((part(&alike, "/data/1/name"), part(&alike, "/data/1/yaxis")), (json!("Due"), json!("y")));
}

#[tokio::test]
async fn long_labels_turn_bars_sideways() {
    assert_eq!(part(&draw("bar", &tables::top_ten()).await, "/data/0/orientation"), "h");
    assert_eq!(part(&draw("bar", &tables::categories()).await, "/data/0/orientation"), "v");
}

#[tokio::test]
async fn cell_text_is_not_markup() {
    let rows = table("name|n; <a href='x'>a\u{1}b</a>|1; AT&T|2");
    let drawn = draw("bar horizontal", &rows).await;
    assert_eq!(
        part(&drawn, "/layout/yaxis/ticktext"),
        json!(["&lt;a href='x'&gt;a b&lt;/a&gt;", "AT&amp;T"])
    );
}

#[tokio::test]
async fn bins_and_quartiles_are_right() {
    let rows = table("days; 1; 2; 2; 3; 4; 20");
    assert_eq!(part(&draw("histogram bins=2", &rows).await, "/data/0/y"), json!([5.0, 1.0]));
    let drawn = draw("box", &rows).await;
    let numbers = ["lowerfence", "q1", "median", "q3", "upperfence"]
        .map(|name| part(&drawn, &format!("/data/0/{name}/0")));
    assert_eq!(numbers, [1.0, 2.0, 2.5, 3.75, 4.0]);
    assert_eq!(part(&drawn, "/data/1/y"), json!([20.0]));
}

#[tokio::test]
async fn a_log_scale_never_hides_a_zero() {
    let drawn = draw("bar log_y", &table("plan|accounts; Free|900; Team|0")).await;
    assert_eq!(part(&drawn, "/layout/yaxis/type"), "linear");
    assert!(remarks(&drawn).starts_with("No log scale"));
}

#[tokio::test]
async fn alt_text_states_what_is_shown() {
    assert_eq!(
        try_draw("bar", &tables::categories(), "Best sellers").await.unwrap().chart.alt,
        "Bar chart: Best sellers. Revenue by category. \
         Of those shown, the highest is 48,214 (Kitchen) and the lowest 8,450 (Sport)."
    );
}

#[tokio::test]
async fn a_form_that_does_not_suit_the_rows_says_why() {
    let rows = tables::categories();
    assert_eq!(
        refusal("bar x=genre y=revenue", &rows).await,
        "The result has no column \"genre\". Its columns are category, revenue."
    );
    assert!(refusal("histogram x=category", &rows).await.contains("holds no numbers"));
    assert!(refusal("bar x=a y=sum", &table("a|sum|sum; x|1|2")).await.contains("Several columns"));
    assert!(refusal("bar", &table("a|n")).await.contains("no values"));
}
