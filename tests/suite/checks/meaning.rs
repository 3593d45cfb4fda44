//! What each column of a result means, and whether it adds up, as read from real queries.

use std::sync::Arc;

use serde_json::json;
use tallybot::chart::{self, Drawn};
use tallybot::domain::Sum::{Meaningful, Meaningless, MixedUnits, Overlapping, Repeated, Snapshot, Unproved};
use tallybot::domain::{Fact, Meaning, Table};
use tallybot::render::column::ColumnFormat;
use tallybot::render::number::Digits;
use tallybot::render::text_table::TextTable;

use super::Checker;
use crate::support::servers::{mariadb, postgres, sqlite};
use crate::support::tally::Tally;

const SHOP: &str = "
    CREATE TABLE buyers (nummer INTEGER PRIMARY KEY, country TEXT, zipcode INTEGER);
    CREATE TABLE orders (id INTEGER PRIMARY KEY, buyer INTEGER REFERENCES buyers (nummer), day DATE,
        paid_in TEXT, total INTEGER, shipping_fee INTEGER, saldo INTEGER);
    CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders (id), product TEXT, quantity INTEGER);
    CREATE TABLE plans (day DATE, plan TEXT, mrr INTEGER, seats INTEGER, PRIMARY KEY (day, plan));
    INSERT INTO buyers VALUES (1001, 'FRA', 75001), (1002, 'USA', 10001);
    INSERT INTO orders VALUES (5001, 1001, '2024-01-05', 'EUR', 315, 7, 1), (5002, 1002, '2024-02-05', 'USD', 600, 9, 2),
        (5003, 1002, '2024-02-06', 'USD', 60, 4, 3);
    INSERT INTO lines VALUES (1, 5001, 'Tea', 1), (2, 5001, 'Jam', 2), (3, 5002, 'Tea', 3), (4, 5003, 'Oil', 1);
    INSERT INTO plans VALUES ('2024-01-31', 'Team', 10, 1), ('2024-01-31', 'Solo', 5, 2),
        ('2024-02-29', 'Team', 12, 3), ('2024-02-29', 'Solo', 6, 4)";
const WITH_LINES: &str = "FROM orders o JOIN lines l ON l.order_id = o.id";
const WITH_BUYERS: &str = "FROM orders o JOIN buyers b ON b.nummer = o.buyer";

impl Checker {
    async fn rows(&self, sql: &str) -> Arc<Table> {
        self.run(sql).await.table
    }
}

fn bound(form: serde_json::Value, table: &Table) -> Drawn {
    chart::bind(&form, table, "", chrono::NaiveDate::MAX).unwrap().0
}

fn cells(table: &Table) -> Vec<String> {
    TextTable::new(table, 9, Digits::Readable).rows.iter().map(|row| row.join("|")).collect()
}

#[tokio::test]
async fn a_column_adds_up_only_where_that_is_shown() {
    let database = sqlite(SHOP).await;
    let checker = Checker::new(&database.url()).await;
    let mut wrong = Vec::new();
    for (sql, expected) in [
        (format!("SELECT l.product, o.shipping_fee {WITH_LINES}"), Repeated),
        (format!("SELECT l.product, l.quantity + o.shipping_fee AS total {WITH_LINES}"), Repeated),
        (format!("WITH t AS (SELECT l.product, o.total {WITH_LINES}) SELECT * FROM t"), Repeated),
        (format!("SELECT l.product, l.quantity {WITH_LINES}"), Meaningful),
        (format!("SELECT l.product, l.quantity * o.shipping_fee AS total {WITH_LINES}"), Meaningful),
        (format!("SELECT b.country, o.shipping_fee {WITH_BUYERS}"), Meaningful),
        (format!("SELECT b.country, sum(o.total) AS umsatz {WITH_BUYERS} GROUP BY 1"), Meaningful),
        (format!("SELECT l.product, sum(o.total) AS revenue {WITH_LINES} GROUP BY 1"), Overlapping),
        (format!("SELECT l.product, count(DISTINCT o.id) AS orders {WITH_LINES} GROUP BY 1"), Overlapping),
        (format!("SELECT b.country, count(DISTINCT o.buyer) AS n {WITH_BUYERS} GROUP BY 1"), Meaningful),
        ("SELECT buyer, max(total) AS total FROM orders GROUP BY 1".into(), Meaningless),
        ("SELECT id, sum(total) OVER (ORDER BY id) AS total FROM orders".into(), Meaningless),
        ("SELECT id, (SELECT sum(total) FROM orders) AS total FROM orders".into(), Repeated),
        ("SELECT id, (SELECT sum(total) FROM orders p WHERE p.id <= o.id) FROM orders o".into(), Overlapping),
        ("SELECT id, (SELECT count(*) FROM lines WHERE order_id = o.id) FROM orders o".into(), Meaningful),
        (
            "SELECT a.id, sum(b.total) FROM orders a JOIN orders b ON b.id <= a.id GROUP BY 1".into(),
            Overlapping,
        ),
        (
            "SELECT buyer, sum(total) FROM orders GROUP BY 1 UNION ALL SELECT 0, sum(total) FROM orders"
                .into(),
            Unproved,
        ),
        ("SELECT paid_in, sum(total) AS revenue FROM orders GROUP BY 1".into(), MixedUnits),
        ("SELECT lower(paid_in), total FROM orders".into(), MixedUnits),
        ("SELECT paid_in, total FROM orders WHERE paid_in = 'USD'".into(), Meaningful),
        ("SELECT paid_in, count(*) AS total FROM orders GROUP BY 1".into(), Meaningful),
        ("SELECT substr(day, 1, 7), sum(total) FROM orders GROUP BY 1".into(), Meaningful),
        ("SELECT substr(day, 1, 7), sum(saldo) AS saldo FROM orders GROUP BY 1".into(), Unproved),
        ("SELECT day, sum(mrr) AS revenue FROM plans GROUP BY 1".into(), Snapshot),
        ("SELECT strftime('%m', day) AS m, sum(seats) AS seats FROM plans GROUP BY 1".into(), Snapshot),
        ("SELECT plan, mrr FROM plans".into(), Snapshot),
        ("SELECT plan, sum(mrr) FROM plans WHERE day = '2024-02-29' GROUP BY 1".into(), Meaningful),
    ] {
        let table = checker.rows(&sql).await;
        let found = table.sum_within(1, &[]);
        if found != expected || table.adds_up(1) != (expected == Meaningful) {
            wrong.push(format!("{sql}: {found:?}, not {expected:?}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn confirmed_facts_decide_what_adds_up() {
    let database = sqlite(SHOP).await;
    let mut checker = Checker::new(&database.url()).await;
    let cases = [
        ("SELECT buyer, sum(total) AS revenue FROM orders GROUP BY 1", MixedUnits),
        ("SELECT id, total FROM orders", MixedUnits),
        ("SELECT day, sum(shipping_fee) AS fees FROM orders GROUP BY 1", Snapshot),
        ("SELECT id, shipping_fee FROM orders", Snapshot),
    ];
    for (sql, _) in cases {
        assert!(checker.rows(sql).await.adds_up(1), "{sql}");
    }
    let facts = vec![
        Fact::UnitColumn { column: "total".into(), by: "buyer".into() },
        Fact::Snapshot { date: "day".into(), measures: vec!["shipping_fee".into()] },
    ];
    Arc::make_mut(&mut checker.profiles).facts.insert("orders".into(), facts);
    for (sql, expected) in cases {
        assert_eq!(checker.rows(sql).await.sum_within(1, &[]), expected, "{sql}");
    }
}

#[tokio::test]
async fn a_chart_adds_up_only_along_what_adds_up() {
    let database = sqlite(SHOP).await;
    let checker = Checker::new(&database.url()).await;
    let fees = checker.rows(&format!("SELECT l.product, o.shipping_fee {WITH_LINES}")).await;
    assert_eq!(
        bound(json!({"type": "pie"}), &fees).notes,
        ["Drawn as a bar chart: the query can repeat one value on several rows, so they do not add up."]
    );

    let sales = checker.rows("SELECT paid_in, day, sum(total) AS revenue FROM orders GROUP BY 1, 2").await;
    let plans = checker.rows("SELECT plan, day, sum(mrr) AS mrr FROM plans GROUP BY 1, 2").await;
    let is_stacked = |x, color| {
        let drawn = bound(json!({"type": "bar", "x": x, "color": color, "stack": true}), &plans);
        drawn.chart.figure["layout"]["barmode"] == "relative"
    };
    assert_eq!((is_stacked("day", "plan"), is_stacked("plan", "day")), (true, false));
    assert_eq!(bound(json!({"type": "pie", "x": "day"}), &sales).chart.kind, "bar");
    assert_eq!(bound(json!({"type": "pie", "x": "day", "facet": "paid_in"}), &sales).chart.kind, "pie");
    let long = json!({"data": [{"type": "pie", "labels": "$day", "values": "$revenue"}]});
    let refusal = chart::bind(&long, &sales, "", chrono::NaiveDate::MAX).unwrap_err().to_string();
    assert!(refusal.contains("different currencies"), "{refusal}");
}

#[tokio::test]
async fn keys_have_no_separator_and_counts_have_one() {
    let database = sqlite(SHOP).await;
    let checker = Checker::new(&database.url()).await;
    let sql = format!(
        "SELECT o.buyer, max(o.id) AS latest, b.zipcode AS area, count(*) * 1000 AS order_num {WITH_BUYERS} GROUP BY 1"
    );
    assert_eq!(cells(&*checker.rows(&sql).await), ["1001|5001|75001|1,000", "1002|5003|10001|2,000"]);
}

#[test]
fn names_are_the_last_resort() {
    let meaning = |name| {
        let rows = vec![vec!["a".into(), 2024.into()], vec!["b".into(), 1999.into()]];
        Table::from_rows(&["label", name], rows).meaning(1)
    };
    for name in ["order_num", "customerid", "CustomerID", "zipcode", "orderkey", "price_id"] {
        assert_eq!(meaning(name), Meaning::Identifier, "{name}");
    }
    for name in ["num_orders", "num", "unpaid", "overbid", "orders_per_zip", "orders_last_year", "tracks"] {
        assert_eq!(meaning(name), Meaning::Number, "{name}");
    }
    assert_eq!(
        ["year", "revenue", "tax_pct"].map(meaning),
        [Meaning::Period, Meaning::Money, Meaning::Percentage]
    );
}

#[tokio::test]
async fn intervals_are_drawn_by_size() {
    let database = postgres("").await;
    let sql =
        "SELECT * FROM (VALUES ('A', interval '12 days'), ('B', '9 days 12:00:00.25'), ('C', '1 day -06:00'),
        ('D', '-1 mon')) AS t (team, wait)";
    let waits = Checker::new(&database.url()).await.rows(sql).await;
    assert_eq!(cells(&waits), ["A|12 days", "B|9 days 12 h", "C|18 h", "D|-1 mons"]);
    let figure = bound(chart::suggest(&waits).unwrap(), &waits).chart.figure;
    assert_eq!([0, 2, 3].map(|bar| figure["data"][0]["y"][bar].as_f64().unwrap()), [12.0, 0.75, -30.0]);
    assert_eq!(waits.rows[1][1].to_json(), "9 days 12:00:00.25");
    let shown = Tally::default().env("TALLY_DATABASE_URL", database.url()).run(&["sql", sql]).await.stdout;
    assert!(shown.contains("A ranks highest on wait, at 12 days"), "{shown}");
}

#[tokio::test]
async fn a_mysql_time_is_a_duration_unless_it_may_be_a_time_of_day() {
    let database = mariadb("").await;
    let sql = "SELECT SEC_TO_TIME(90) AS a, CAST('100:00:00' AS TIME) AS b, CAST('09:00:00' AS TIME) AS c";
    let times = Checker::new(&database.url()).await.rows(sql).await;
    assert_eq!(cells(&times), ["1 min 30 s|4 days 4 h|09:00:00"]);
}

/// A stored result of one column, with the server's own text in its cells.
fn stored(kind: &str, cells: &[&str]) -> Table {
    let column = json!({"name": "x", "type": kind, "derivation": {"sum": "meaningful", "times_100": null}});
    let rows: Vec<_> = cells.iter().map(|cell| [cell]).collect();
    serde_json::from_value(json!({"columns": [column], "rows": rows, "total_rows": 2, "truncated": false}))
        .unwrap()
}

#[test]
fn money_and_intervals_have_a_size_in_any_spelling() {
    for (kind, cells, total) in [
        ("decimal", ["£980.25", "£1,234.50"], "£2,214.75"),
        ("decimal", ["-980,25 €", "11.234,50 €"], "10.254,25 €"),
        ("decimal", ["980,25 €", "1\u{202f}234,50 €"], "2.214,75 €"),
        ("decimal", ["￥980", "￥1,234"], "￥2,214"),
        ("decimal", ["980 kr", "1.234 kr"], "2.214 kr"),
        ("decimal", ["(Fr. 1'000.50)", "Fr. 0.25"], "-Fr. 1,000.25"),
        ("other", ["2 00:00:00.000", "-0 12:00:00.000"], "1 day 12 h"),
        ("other", ["1-1", "-0-11"], "60 days"),
    ] {
        let table = stored(kind, &cells);
        let sum = table.sizes(0).into_iter().map(Option::unwrap).sum();
        assert_eq!(ColumnFormat::new(&table, 0, Digits::Readable).figure(&sum), total);
        assert!(table.adds_up(0), "{cells:?}");
    }
    assert_eq!(stored("decimal", &["£5.00", "€7.00"]).sum_within(0, &[]), MixedUnits);
    assert_eq!(stored("decimal", &["NaN"]).sizes(0), [None]);
    assert_eq!(stored("other", &["{1,2}"]).meaning(0), Meaning::Label);
}

#[test]
fn a_distinct_count_stored_by_the_first_release_is_not_added_up() {
    let column =
        json!({"name": "n", "type": "integer", "derivation": {"sum": "doubtful", "times_100": null}});
    let columns = json!([{"name": "genre", "type": "text"}, column]);
    let table =
        json!({"columns": columns, "rows": [["a", 1], ["b", 2]], "total_rows": 2, "truncated": false});
    assert_eq!(bound(json!({"type": "pie"}), &serde_json::from_value(table).unwrap()).chart.kind, "bar");
}
