//! What a figure is said to rest on.

use chrono::{NaiveDate, TimeZone};
use itertools::Itertools;
use tallybot::database::{self, Limits, Reader};
use tallybot::domain::{Asker, Origin, Progress};
use tallybot::locale;

use super::{SHOP, shop};
use crate::suite::checks::Checker;
use crate::support::plans;
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::question;

const LAST_MONTH: &str = "occurred_at >= date('now', 'start of month', '-1 month') AND occurred_at < date('now', 'start of month')";

fn every_day() -> String {
    let days = NaiveDate::from_ymd_opt(2024, 12, 1).unwrap().iter_days().take(800);
    format!(
        "CREATE TABLE days (d DATE PRIMARY KEY); INSERT INTO days VALUES {}",
        days.map(|day| format!("('{day}')")).join(", ")
    )
}

/// The days that code states must be those that the engine lets through. Month ends are where engines differ.
async fn assert_engine_agrees(database: TestDatabase, conditions: &[&str]) {
    for (month, day) in [(3, 31), (1, 4)] {
        let now = chrono_tz::UTC.with_ymd_and_hms(2026, month, day, 15, 30, 0).unwrap();
        let limits = Limits { time: std::time::Duration::from_secs(300), ..Limits::default() };
        let reader = Reader::open(database::connect(&database.url()).unwrap(), limits, now).await.unwrap();
        let checker = Checker::unprofiled(reader);
        for condition in conditions {
            let rows = checker.run(&format!("SELECT min(d), max(d) FROM days WHERE {condition}")).await;
            let [first, last] = [0, 1].map(|end| rows.table.rows[0][end].as_text().parse().unwrap());
            let days = rows.grounds.line.split_once(": ").map(|(_, days)| days.to_owned());
            assert_eq!(days, Some(locale::days(first, last)), "{condition} at {now}");
        }
    }
}

#[tokio::test]
async fn dates_are_those_that_sqlite_uses() {
    let conditions = [
        "d >= date('now', 'start of month', '-1 month') AND d < date('now', 'start of month')",
        "d > date(CURRENT_DATE, '-1 month') AND d <= CURRENT_DATE",
        "d >= date('now', 'weekday 1', '-14 days') AND d < date('now', '-1 day')",
        "strftime('%Y-%m', d) = strftime('%Y-%m', 'now', 'start of month', '-2 months')",
        "strftime('%Y', d) = '2025'",
        "d LIKE '2025-02%'",
        "d BETWEEN '2025-03-01' AND '2025-03-31'",
    ];
    assert_engine_agrees(servers::sqlite(&every_day()).await, &conditions).await;
}

#[tokio::test]
async fn dates_are_those_that_postgres_uses() {
    let conditions = [
        "d >= date_trunc('quarter', CURRENT_DATE) - INTERVAL '3 months' AND d < date_trunc('quarter', CURRENT_DATE)",
        "d >= CURRENT_DATE - 7 AND d < CURRENT_DATE",
        "d > (CURRENT_DATE - interval '1 month')::date AND d <= now()",
        "d >= now() - '30 days'::interval AND d < now()",
        "date_trunc('week', d) = date_trunc('week', CURRENT_DATE - 7)",
        "extract(year FROM d) = extract(year FROM CURRENT_DATE) - 1",
        "to_char(d, 'YYYY-MM') BETWEEN '2025-02' AND '2025-04'",
        "d = DATE '2025-05-05'",
    ];
    assert_engine_agrees(servers::postgres(&every_day()).await, &conditions).await;
}

#[tokio::test]
async fn dates_are_those_that_mariadb_uses() {
    let conditions = [
        "d >= DATE_SUB(CURDATE(), INTERVAL 1 MONTH) AND d < CURDATE()",
        "d >= DATE_FORMAT(CURRENT_DATE - INTERVAL 1 MONTH, '%Y-%m-01') AND d < DATE_FORMAT(CURRENT_DATE, '%Y-%m-01')",
        "YEAR(d) = YEAR(CURDATE()) - 1",
    ];
    assert_engine_agrees(servers::mariadb(&every_day()).await, &conditions).await;
}

#[tokio::test]
async fn only_what_holds_for_the_whole_figure_is_stated() {
    let database = servers::sqlite(SHOP).await;
    let checker = Checker::new(&database.url()).await;
    let may = "occurred_at >= '2025-05-01' AND occurred_at < '2025-06-01'";
    for (sql, expected) in [
        (
            format!("SELECT total FROM orders WHERE {may} AND status = 'paid'"),
            "Occurred date: 1–31 May 2025 · order status is “paid”",
        ),
        (
            format!("WITH o AS (SELECT * FROM orders WHERE total > 5) SELECT id FROM o WHERE {may}"),
            "Occurred date: 1–31 May 2025 · order total is above 5",
        ),
        (format!("SELECT id FROM orders WHERE {may} OR status = 'open'"), ""),
        (format!("SELECT id FROM orders WHERE {may} AND strftime('%w', occurred_at) = '2'"), ""),
        (format!("SELECT id FROM orders WHERE {may} AND (occurred_at > '2025-05-09' OR total > 9)"), ""),
        (
            format!(
                "SELECT count(*) * 1.0 / (SELECT count(*) FROM orders) FROM orders WHERE {may} AND status = 'paid'"
            ),
            "",
        ),
        (
            format!(
                "SELECT s FROM (SELECT occurred_at, sum(total) OVER (ORDER BY id) AS s FROM orders) t WHERE {may}"
            ),
            "",
        ),
        (
            "SELECT id FROM ball_by_ball WHERE order_id NOT IN (SELECT id FROM orders WHERE status = 'open')"
                .into(),
            "",
        ),
        (
            "SELECT o.id FROM orders o LEFT JOIN ball_by_ball b ON b.order_id = o.id AND o.status = 'paid'"
                .into(),
            "",
        ),
        (
            format!(
                "SELECT id FROM orders WHERE {may} EXCEPT SELECT id FROM orders WHERE occurred_at >= '2025-06-05'"
            ),
            "",
        ),
        (
            "SELECT b.id FROM ball_by_ball b LEFT JOIN orders o ON b.order_id = o.id AND o.status = 'open'
             GROUP BY 1 HAVING count(o.id) = 0"
                .into(),
            "",
        ),
        ("SELECT id FROM orders WHERE round(total) = 17".into(), ""),
    ] {
        let line = checker.run(&sql).await.grounds.line;
        let stated = line.split(" · ").filter(|part| !part.contains("ewest order seen")).join(" · ");
        assert_eq!(stated, expected, "{sql}");
    }
}

#[tokio::test]
async fn a_flag_reads_as_a_quality_and_a_numbered_label_is_checked() {
    let script = "CREATE TABLE shops (id int PRIMARY KEY, floor int, is_closed bool);
                  INSERT INTO shops VALUES (1, 1, false), (2, 2, false), (3, 2, true)";
    let database = servers::postgres(script).await;
    let sql = "SELECT 'Floor ' || floor, count(*) FROM shops WHERE NOT is_closed GROUP BY 1 ORDER BY 1";
    let rows = Checker::new(&database.url()).await.run(sql).await;
    assert_eq!((rows.grounds.line.as_str(), rows.notes), ("Shop is not closed", vec![]));
}

#[tokio::test]
async fn steps_tell_apart_queries_that_give_different_figures_or_are_not_given() {
    let database = servers::sqlite(SHOP).await;
    let checker = Checker::new(&database.url()).await;
    let steps = async |sql: &str| checker.run(sql).await.grounds.steps.join(" ");
    let paid = "CASE WHEN status = 'paid' THEN total ELSE 0 END";
    assert!(steps(&format!("SELECT avg({paid}) FROM orders")).await.contains("and otherwise 0"));
    assert!(!steps(&format!("SELECT sum({paid}) FROM orders")).await.contains("otherwise"));
    assert!(steps("SELECT avg(nullif(total, 0)) FROM orders").await.contains("where order total is not 0"));
    assert!(!steps("SELECT sum(total) / nullif(count(*), 0) FROM orders").await.contains("is not"));
    for (operator, words) in
        [("EXCEPT", "less what is in"), ("INTERSECT", "have in common"), ("UNION", "without repeats")]
    {
        let sql = format!("SELECT id FROM orders {operator} SELECT order_id FROM ball_by_ball");
        assert!(steps(&sql).await.contains(words), "{sql}");
    }
    for from in [
        "orders a JOIN orders b ON a.total < b.total",
        "orders o RIGHT JOIN ball_by_ball b ON b.order_id = o.id",
    ] {
        assert_eq!(steps(&format!("SELECT count(*) FROM {from}")).await, "");
    }
}

#[tokio::test]
async fn an_answer_says_what_it_rests_on_and_how_it_was_worked_out() {
    let shop = shop().await;
    let (service, progress) = (shop.tally.service().await, &Progress::default());
    let sql = format!(
        "SELECT country, sum(total) AS revenue FROM orders WHERE {LAST_MONTH} AND status = 'paid' GROUP BY 1 ORDER BY 2 DESC LIMIT 3"
    );
    shop.model.reply(plans::query(&sql, "Revenue last month", "none", ""));
    let answer = service.turn(question("thread", "Top 3 countries last month?"), progress).await;
    assert_eq!(
        answer.results[0].rests_on,
        "Occurred date: 1–31 May 2025 · order status is “paid” · newest order seen: 11 Jun 2025"
    );

    let steps = "This is how I worked out “Revenue last month”:\n\
        1. Take the orders.\n\
        2. Keep those where occurred date is 1–31 May 2025 and order status is “paid”.\n\
        3. Group them by order country.\n\
        4. Work out “revenue” as the sum of order total.\n\
        5. Sort by “revenue”, highest first.\n\
        6. Keep the first 3.";
    let usual = service.turn(question("thread", "How did you work that out?"), progress).await;
    assert_eq!((usual.text.as_str(), usual.usage.model_calls), (steps, 0));
    shop.model.reply(r#"{"do":{"method":true}}"#);
    assert_eq!(service.turn(question("thread", "Where does that come from?"), progress).await.text, steps);
}

#[tokio::test]
async fn the_age_of_a_table_is_not_told_to_someone_who_sees_part_of_it() {
    let mut shop = shop().await;
    shop.tally = shop.tally.settings("[policy.roles.staff]\nrows.orders = \"country = 'Brazil'\"\n");
    let service = shop.tally.service().await;
    shop.model.reply(plans::query(
        "SELECT count(*) AS n FROM orders WHERE status = 'paid'",
        "Paid",
        "none",
        "",
    ));
    let mut asked = question("thread", "How many are paid?");
    asked.asker = Asker { role: Some("staff".into()), ..Asker::new(Origin::Http, "token") };
    let answer = service.turn(asked, &Progress::default()).await;
    assert_eq!(
        (answer.text.as_str(), answer.results[0].rests_on.as_str()),
        ("Paid: 1", "Order status is “paid”")
    );
}
