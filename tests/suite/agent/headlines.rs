//! Templates that would mislead on these rows, and their sound twins.

use serde_json::json;
use tallybot::domain::Progress;

use super::*;
use crate::support::plans;
use crate::support::tally::question;

const BY_MONTH: &str = "SELECT substr(day, 1, 7) AS month, sum(total) AS revenue FROM invoices GROUP BY 1";
const BY_BOTH: &str = "SELECT country, substr(day, 1, 7) AS month, sum(total) AS revenue FROM invoices GROUP BY 1, 2 ORDER BY 3 DESC";
const BY_GENRE: &str =
    "SELECT genre_id AS genre_id, count(DISTINCT invoice_id) AS invoices FROM lines GROUP BY 1";
const BY_AVERAGE: &str =
    "SELECT country, avg(total) AS ticket, count(*) AS sales FROM invoices GROUP BY 1 ORDER BY 2";
const YEARS: &str = "SELECT '2025' AS year, 90 AS revenue UNION ALL SELECT '2024', 120";
const PERCENT: &str = "SELECT 100.0 * sum(country = 'Peru') / count(*) AS peru_share FROM invoices";
const FRACTION: &str = "SELECT avg(country = 'Peru') AS peru_pct FROM invoices";

/// `None` where the template must give way to a plain sentence.
#[tokio::test]
async fn a_headline_is_true_of_the_rows_or_is_not_used() {
    let newest_first = format!("{BY_MONTH} ORDER BY 1 DESC");
    let second = format!("{BY_COUNTRY} LIMIT 1 OFFSET 1");
    let cases = [
        (YEARS, "Revenue {change(revenue)}", Some("Revenue fell 25.0% (the last period is not over yet).")),
        (BY_COUNTRY, "Revenue {change(revenue)}", None),
        (&newest_first, "It {change(revenue)}, from {first(revenue)} to {last(revenue)}", None),
        (BY_MONTH, "It {change(revenue)}, to {last(revenue)}", Some("It fell 79.5%, to 8,213.")),
        (BY_MONTH, "Revenue increased to {last(revenue)}", None),
        (TOTAL, "Yes, it is {revenue}", None),
        (BY_GENRE, "{sum(invoices)} invoices", None),
        (
            "SELECT country, count(DISTINCT id) AS n FROM invoices GROUP BY 1",
            "{sum(n)} invoices",
            Some("5 invoices."),
        ),
        (BY_AVERAGE, "In all {sum(ticket)}", None),
        ("SELECT day, sum(total) OVER (ORDER BY day) AS so_far FROM invoices", "{sum(so_far)}", None),
        (
            "SELECT country, sum(total) / 100 AS price FROM invoices GROUP BY 1",
            "{sum(price):.2f}",
            Some("482.13."),
        ),
        (&format!("{BY_AVERAGE} DESC"), "{country} has the most sales, {sales}, at {ticket} each", None),
        (BY_AVERAGE, "{first(country)} is best", None),
        (BY_COUNTRY, "{country} is the weakest, with {revenue}", None),
        (&second, "{country} leads", None),
        (&second, "{country} is the second largest", Some("Chile is the second largest.")),
        (BY_BOTH, "{country} leads with {revenue}", None),
        (BY_BOTH, "{count()} countries", None),
        (BY_BOTH, "{country} leads in {month}", Some("Brazil leads in February 2024.")),
        (
            "SELECT 100 AS last_month, 70 AS this_month",
            "It {change(last_month,this_month)}",
            Some("It fell 30.0% (the last period is not over yet)."),
        ),
        (PERCENT, "{peru_share:.1%}", Some("20.0%.")),
        (PERCENT, "{peru_share:.1f}%", Some("20.0%.")),
        (FRACTION, "{peru_pct:.1%}", Some("20.0%.")),
        (FRACTION, "{peru_pct:.1f}%", None),
        (
            "SELECT day, sum(total) AS revenue FROM invoices GROUP BY 1",
            "{avg(revenue):.0f} a day",
            Some("9,643 a day (periods with no rows are left out of the average)."),
        ),
    ];
    let shop = shop().await;
    let service = shop.tally.service().await;
    let mut wrong = Vec::new();
    for (index, (sql, template, expected)) in cases.into_iter().enumerate() {
        shop.model.reply(plans::query(sql, "Plain", "none", template));
        let asked = crate::support::tally::question(
            &index.to_string(),
            &format!("Has it increased {}?", "x".repeat(index)),
        );
        let text = service.turn(asked, &Default::default()).await.text;
        if expected.map_or(!text.starts_with("Plain:"), |expected| text != expected) {
            wrong.push(format!("{template} over {sql}: {text}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn one_figure_is_shown_under_its_title_with_its_unit() {
    let shop = shop().await;
    for (sql, unit, expected) in [
        (TOTAL, "€", "It: €48,213."),
        (PERCENT, "%", "It: 20.0%."),
        ("SELECT count(*) AS n FROM invoices", "", "It: 5."),
        ("SELECT 2.5 AS wait", "days", "It: 2.5 days."),
        (BY_COUNTRY, "$", "It: Brazil ranks highest on revenue, at 31,000."),
    ] {
        shop.model.reply(json!({"do": {"value": sql, "title": "It", "unit": unit, "note": ""}}).to_string());
        assert_eq!(text(&shop.ask(&format!("It, in {unit}?")).await.1), expected);
    }
    let plan = json!({"value": PERCENT, "title": "Growth in 12 months", "unit": "%", "note": ""});
    shop.model.reply(json!({ "do": plan }).to_string());
    assert_eq!(text(&shop.ask("And over a year?").await.1), "Growth in 12 months: 20.0%.");
}

#[tokio::test]
async fn a_figure_that_the_model_types_is_never_shown() {
    let shop = shop().await;
    shop.model.reply(plans::reply("Revenue is $9,999,999."));
    let note = "All countries; up 43% on the year";
    let plan = json!({"sql": TOTAL, "why": false, "title": "Revenue", "chart": "none", "say": "{revenue}", "note": note});
    shop.model.reply(json!({ "do": plan }).to_string());
    assert_eq!(text(&shop.ask("Revenue?").await.1), "48,213.\nAll countries");
}

#[tokio::test]
async fn a_title_with_a_figure_of_the_models_own_gives_way_to_the_question() {
    let shop = shop().await;
    let mut titles = Vec::new();
    for title in ["Revenue of $52,000", "Revenue against the 50,000 goal"] {
        shop.model.reply(json!({"do": {"value": TOTAL, "title": title, "unit": "", "note": ""}}).to_string());
        let (_, answer) = shop.ask("Are we at 50000 yet?").await;
        assert!(!answer.to_string().contains("52,000"), "{answer}");
        titles.push(answer["results"][0]["title"].clone());
    }
    assert_eq!(titles, ["Are we at 50000 yet?", "Revenue against the 50,000 goal"]);
}

#[tokio::test]
async fn a_reply_may_not_quote_the_digests_rounded_count() {
    let shop = shop().await;
    let fill = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 357)
        INSERT INTO genres (name) SELECT 'Genre ' || char(65 + i % 26, 65 + i / 26) FROM n";
    shop.database.execute(fill).await;
    shop.model.reply(plans::reply("There are 350 genres.")).reply(plans::reply("I can count them."));
    assert_eq!(text(&shop.ask("Are there many genres?").await.1), "I can count them.");
    assert!(shop.model.requests()[0].body.to_string().contains("genres: 350 rows"));
}

#[tokio::test]
async fn a_charts_own_title_is_dropped_only_if_it_invents_a_figure() {
    let shop = shop().await;
    let (service, progress) = (shop.tally.service().await, Progress::default());
    for (title, is_drawn) in [("Revenue up 40% to $9M", false), ("Where it sells", true)] {
        let form = json!({"type": "bar", "x": "country", "y": "revenue", "title": title}).to_string();
        shop.model.reply(plans::query(BY_COUNTRY, "By country", &form, "")).reply(plans::rechart(&form));
        for asked in ["By country?", "Again"] {
            let answer = service.turn(question(title, asked), &progress).await;
            assert_eq!(
                answer.results[0].chart.as_ref().unwrap().figure.to_string().contains(title),
                is_drawn
            );
        }
    }
}

#[tokio::test]
async fn text_whose_point_may_group_thousands_is_not_ranked() {
    let sql = "SELECT 'A' AS item, '$3.459' AS price UNION ALL SELECT 'B', '$4' UNION ALL SELECT 'C', '$5'";
    let (_, answer) = shop().await.tally.json(&["sql", sql]).await;
    assert!(answer["status"] == "answered" && !text(&answer).contains("3.459"), "{answer}");
}

#[tokio::test]
async fn a_title_does_not_say_who_leads_and_a_mended_query_loses_the_disputed_note() {
    let shop = shop().await;
    shop.model.reply(plans::query(BY_COUNTRY, "Peru leads", "none", ""));
    assert_eq!(shop.ask("By country?").await.1["results"][0]["title"], "By country?");

    let plan =
        json!({"do": {"value": FANNED_OUT, "title": "Total", "unit": "", "note": "Counted for each line"}});
    shop.model.reply(plan.to_string()).reply(plans::fix(TOTAL));
    let (_, answer) = shop.ask("Total?").await;
    assert!(text(&answer).ends_with("48,213"), "{answer}");
}
