//! Headlines, findings and notes as a colleague would write them.

use tallybot::domain::Progress;
use tallybot::render::prose;

use super::{Shop, shop};
use crate::support::plans;
use crate::support::tally::question;

const ONE: &str = "SELECT count(*) AS n FROM orders WHERE country = 'Peru'";
const BY_COUNTRY: &str = "SELECT country, sum(runs_scored) AS runs FROM orders GROUP BY 1";

/// Each case is a question, its SQL, its template, and all that is said.
async fn assert_said(shop: Shop, cases: &[(&str, &str, &str, &str)]) {
    let (service, mut wrong) = (shop.tally.service().await, Vec::new());
    for (index, &(asked, sql, template, expected)) in cases.iter().enumerate() {
        shop.model.reply(plans::query(sql, "It", "none", template));
        let asked = question(&index.to_string(), &format!("{asked} {}", "x".repeat(index + 1)));
        let said = prose::whole(&service.turn(asked, &Progress::default()).await);
        if said != expected {
            wrong.push(format!("{sql}, {template}: {said}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn words_agree_with_a_figure_of_one() {
    let cases = [
        ("", ONE, "{n} accounts churned", "1 account churned."),
        ("", ONE, "{n} new sales reps have left", "1 new sales rep has left."),
        ("", ONE, "There are {n} companies in all", "There is 1 company in all."),
        ("", ONE, "{n} of the orders", "1 of the orders."),
        ("", ONE, "{n} people who were late", "1 person who was late."),
        ("", ONE, "{n} customers live there", "It: 1"),
        ("Wie viele Kunden gibt es?", ONE, "{n} Kunden", "It: 1"),
        ("", "SELECT count(*) AS n FROM orders", "{n} accounts churned", "6 accounts churned."),
    ];
    assert_said(shop().await, &cases).await;
}

#[tokio::test]
async fn a_result_with_no_template_is_described_by_its_shape() {
    let (rising, tied) =
        (format!("{BY_COUNTRY} ORDER BY 2"), "SELECT country, count(*) AS sales FROM orders GROUP BY 1");
    let cases = [
        ("", BY_COUNTRY, "", "It: Chile ranks highest on runs, at 8."),
        ("", &rising, "", "It: Cuba ranks lowest on runs, at 0."),
        ("", tied, "", "It: Brazil and Chile tie for highest on sales, at 2."),
        ("", "SELECT DISTINCT country FROM orders ORDER BY 1", "", "It: Brazil, Chile, Cuba and Peru."),
        ("", "SELECT country, runs_scored FROM orders WHERE id = 2", "", "It: Chile (runs scored 6)"),
        (
            "",
            "SELECT 2023 AS year, 10 AS sales UNION ALL SELECT 2024, 7",
            "",
            "It: sales went from 10 (2023) to 7 (2024).",
        ),
        ("", "SELECT runs_scored FROM orders", "", "It: runs scored ranged from 0 to 6."),
    ];
    assert_said(shop().await, &cases).await;
}

#[tokio::test]
async fn a_cut_is_noted_only_if_nobody_asked_for_it() {
    let top = format!("{BY_COUNTRY} ORDER BY 2 DESC LIMIT 3");
    let cases = [
        ("What are the top three?", &*top, "{country} leads", "Chile leads."),
        ("Top 3", &top, "{country} leads", "Chile leads."),
        ("Welche drei sind vorn?", &top, "{country} führt", "Chile führt."),
        ("Which are the best?", &top, "{country} leads", "Chile leads.\nThese are the first 3 of 4."),
    ];
    assert_said(shop().await, &cases).await;
}

#[tokio::test]
async fn names_that_are_no_nouns_still_make_sentences() {
    let shop = shop().await;
    for (sql, expected) in [
        (
            "SELECT sum(runs_scored) FROM orders o JOIN ball_by_ball b ON b.order_id = o.id",
            "Each “runs scored” value is counted once for every “ball by ball” record joined to it",
        ),
        (
            "SELECT id FROM orders WHERE occurred_at >= '2026-01-01'",
            "The data runs from 5 April 2025 to 11 June 2025.",
        ),
        (
            "SELECT country, count(*) AS mrr_usd FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 1",
            "2 are tied on MRR at the cut-off,",
        ),
        ("SELECT id FROM orders WHERE occurred_at IS NULL", "Every order has an occurred date."),
    ] {
        let (_, answer) = shop.tally.json(&["sql", sql]).await;
        assert_eq!(super::text(&answer).matches(expected).count(), 1, "{answer}");
    }
}
