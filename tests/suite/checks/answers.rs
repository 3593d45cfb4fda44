//! What the asker is told: findings, empty results and cut ones, through the binary.

use serde_json::{Value, json};
use tallybot::domain::Dialect;

use super::nursery::Nursery;
use crate::support::model::FakeModel;
use crate::support::plans;
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::Tally;

const FANNED_OUT: &str =
    "SELECT SUM(o.total) AS revenue FROM orders o JOIN order_lines l ON l.order_id = o.id";

async fn nursery() -> (Tally, TestDatabase) {
    let database = servers::sqlite(&Nursery { dialect: Dialect::Sqlite, keys: true }.script()).await;
    let tally =
        Tally::default().env("TALLY_DATABASE_URL", database.url()).env("TALLY_NOW", "2026-01-15T09:00:00Z");
    (tally.settings("[knowledge]\nwait_seconds = 300\n[audit]\nbudget_seconds = 300\n"), database)
}

async fn with_model(mut tally: Tally) -> (Tally, FakeModel) {
    let model = FakeModel::start().await;
    model.variables().into_iter().for_each(|(name, value)| tally.set(name, value));
    (tally, model)
}

fn text(answer: &Value) -> &str {
    answer["text"].as_str().unwrap()
}

#[tokio::test]
async fn an_inflated_total_is_repaired_before_anyone_sees_it() {
    let (tally, _database) = nursery().await;
    let (tally, model) = with_model(tally).await;
    let right = "SELECT SUM(total) AS revenue FROM orders";
    for sql in [FANNED_OUT, right] {
        model.reply(plans::query(sql, "Revenue", "auto", "Revenue is {revenue:$}"));
    }
    let (_, answer) = tally.json(&["ask", "What is our revenue?"]).await;
    assert_eq!(
        (&answer["results"][0]["sql"], &answer["results"][0]["findings"]),
        (&json!(right), &json!([]))
    );
    assert!(model.requests()[1].last_message().contains("repeats each order for every order line"));
}

#[tokio::test]
async fn your_own_sql_is_reported_and_not_rewritten() {
    let (tally, _database) = nursery().await;
    let (code, answer) = tally.json(&["sql", FANNED_OUT]).await;
    let result = &answer["results"][0];
    assert_eq!(
        (code, &result["sql"], &result["findings"][0]["kind"]),
        (0, &json!(FANNED_OUT), &json!("fan_out"))
    );
    assert!(text(&answer).starts_with("Don't rely on this result. Each order total is counted"), "{answer}");
}

#[tokio::test]
async fn a_limit_says_what_it_left_out() {
    let (tally, _database) = nursery().await;
    let (tally, model) = with_model(tally).await;
    model.reply(plans::query(
        "SELECT id, total FROM orders LIMIT 200",
        "All orders",
        "none",
        "{count()} orders",
    ));
    let listed = tally.run(&["ask", "List all orders"]).await.stdout;
    assert!(listed.contains("These are the first 200 of 360."), "{listed}");

    // The USA has 16 of these 25 customers; the two rows shown hold 24.
    let top = "SELECT country, COUNT(*) AS n FROM customers WHERE country IN ('USA', 'Germany') OR id = 2 \
               GROUP BY 1 ORDER BY 2 DESC LIMIT 2";
    model.reply(plans::query(top, "Top countries", "none", "{country} has {share(n)}"));
    assert_eq!(text(&tally.json(&["ask", "Top two countries"]).await.1), "USA has 64.0%.");
}

#[tokio::test]
async fn a_large_table_is_totalled_only_for_a_headline_that_shows_a_share() {
    let script = "CREATE TABLE sales (id INTEGER PRIMARY KEY, amount INTEGER NOT NULL);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 60000) INSERT INTO sales SELECT i, 1 FROM n;
        INSERT INTO sales VALUES (70001, 15000), (70002, 25000)";
    let database = servers::sqlite(script).await;
    let tally = Tally::default().env("TALLY_DATABASE_URL", database.url());
    let (tally, model) =
        with_model(tally.settings("[knowledge]\nwait_seconds = 300\n[audit]\nbudget_seconds = 300\n")).await;
    for (say, told) in [
        ("Sale {id} has {share(amount)}", "has 25.0%.\nThese are the first 2 of 60,002."),
        ("Sale {id} has {amount}", "has 25,000.\nThese are the first 2; there may be more."),
    ] {
        model.reply(plans::query(
            "SELECT id, amount FROM sales ORDER BY amount DESC LIMIT 2",
            "Sales",
            "none",
            say,
        ));
        let (_, answer) = tally.json(&["ask", &format!("The largest sales, as {}", say.len())]).await;
        assert!(text(&answer).ends_with(told), "{answer}");
    }
}

#[tokio::test]
async fn an_empty_month_is_told_with_the_day_on_which_the_data_ends() {
    let (tally, _database) = nursery().await;
    let (tally, model) = with_model(tally).await;
    let sql = "SELECT SUM(total) AS revenue FROM orders WHERE placed_at >= date('now', 'start of month', '-1 month') \
               AND placed_at < date('now', 'start of month')";
    model.reply(plans::query(sql, "Revenue last month", "auto", "Revenue was {revenue:$}"));
    let (_, answer) = tally.json(&["ask", "Revenue last month?"]).await;
    let expected = "No orders after 26 December 2024, so there are none in December 2025.";
    assert!(text(&answer).starts_with(expected) && answer["usage"]["model_calls"] == 1, "{answer}");
}

#[tokio::test]
async fn an_empty_result_names_the_filter_that_emptied_it() {
    let (tally, _database) = nursery().await;
    for (sql, cause) in [
        (
            "SELECT name FROM customers WHERE country = 'Japan'",
            "No customer has the country “Japan”; the data holds",
        ),
        ("SELECT id FROM orders WHERE total > 9000", "it runs from 21.25 to"),
        (
            "SELECT id FROM customers WHERE country = 'Brazil' AND staff_id = 2",
            "together, though each occurs alone",
        ),
        (
            "SELECT channel FROM orders GROUP BY 1 HAVING COUNT(*) > 999",
            "no group of them meets the condition",
        ),
        (
            "SELECT SUM(discount) FROM orders WHERE id = 1",
            "Some orders match, but their discount gives no value",
        ),
    ] {
        let (_, answer) = tally.json(&["sql", sql]).await;
        assert!(text(&answer).contains(cause), "{sql}: {}", text(&answer));
    }
}

#[tokio::test]
async fn a_finding_never_quotes_a_private_value() {
    let script = "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT); INSERT INTO users VALUES (1, 'kim@example.com')";
    let database = servers::sqlite(script).await;
    let tally = Tally::default().env("TALLY_DATABASE_URL", database.url());
    let output = tally.run(&["sql", "SELECT id FROM users WHERE email = 'kym@example.com'"]).await.stdout;
    assert!(output.contains("No user has that email.") && !output.contains("kim@"), "{output}");
}
