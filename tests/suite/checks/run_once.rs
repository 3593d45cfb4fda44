//! A ranking gets its ties and totals from one run of the query.

use serde_json::json;
use tallybot::database::{self, Limits, Reader};
use tallybot::domain::{Clock, Table, Value};
use tallybot::pipeline::Rows;

use super::{Checker, Counted};
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::Tally;

const SALES: &str = "CREATE TABLE sales (shop integer NOT NULL, amount decimal(9,2) NOT NULL);
    INSERT INTO sales VALUES (1, 5.25), (1, 4.25), (2, 7), (3, 7), (4, 1.5);";
const TOP: &str = "SELECT shop, SUM(amount) AS revenue FROM sales GROUP BY shop ORDER BY 2 DESC LIMIT";

async fn top(server: &TestDatabase, rows: usize) -> (Rows, usize) {
    let counted = Counted::new(database::connect(&server.url()).unwrap());
    let reader = Reader::open(counted.clone(), Limits::default(), Clock::default().now()).await.unwrap();
    let fetched = Checker::unprofiled(reader).run(&format!("{TOP} {rows}; -- the best")).await;
    (fetched, counted.statements().len())
}

fn rows_and_total(fetched: &Rows) -> Option<(u64, f64)> {
    let whole = fetched.whole.as_ref()?;
    Some((whole.rows?, whole.sums[1].as_ref()?.to_string().parse().unwrap()))
}

#[tokio::test]
async fn ties_and_totals_come_from_the_same_run() {
    for server in
        [servers::sqlite(SALES).await, servers::postgres(SALES).await, servers::mariadb(SALES).await]
    {
        let (two, runs) = top(&server, 2).await;
        assert_eq!(
            (runs, two.table.rows.len(), two.table.total_rows, two.table.truncated),
            (1, 2, Some(2), false)
        );
        assert_eq!(two.table.rows[0][0], Value::Int(1));
        assert_eq!(
            two.findings[0].message,
            "2 are tied on revenue at the cut-off, and only 1 of them is included."
        );
        assert_eq!(rows_and_total(&two), Some((4, 25.0)));
        for rows in [4, 10] {
            let (all, runs) = top(&server, rows).await;
            assert_eq!((runs, all.table.total_rows, all.whole, all.findings), (1, Some(4), None, vec![]));
        }
    }
}

#[tokio::test]
async fn what_is_fetched_for_the_checks_changes_no_result() {
    let script = format!("{SALES} INSERT INTO sales VALUES (2, 0.25), (5, 3), (5, 0.5), (6, 20)");
    let by_shop = "SELECT shop, SUM(amount) AS revenue, COUNT(*) AS n FROM sales GROUP BY shop";
    for server in
        [servers::sqlite(&script).await, servers::postgres(&script).await, servers::mariadb(&script).await]
    {
        let checker = Checker::new(&server.url()).await;
        for (sql, whole) in [
            (format!("{by_shop} HAVING SUM(amount) > 2 ORDER BY n DESC, revenue LIMIT 2 OFFSET 1"), 5),
            (format!("{by_shop} ORDER BY MIN(amount), -shop LIMIT 3 -- the last"), 6),
            (
                format!(
                    "SELECT revenue, shop FROM ({by_shop} ORDER BY 2 DESC LIMIT 2 OFFSET 2) t ORDER BY 1"
                ),
                6,
            ),
            (format!("WITH t AS ({by_shop} ORDER BY 2 LIMIT 4) SELECT * FROM t ORDER BY 1 DESC"), 6),
            ("SELECT shop, SUM(amount) FROM sales GROUP BY 1 ORDER BY 2 LIMIT 2".into(), 6),
            ("SELECT DISTINCT amount FROM sales ORDER BY amount DESC LIMIT 3".into(), 8),
            (
                "SELECT shop, amount, RANK() OVER (ORDER BY amount) AS place FROM sales ORDER BY 2 LIMIT 2"
                    .into(),
                9,
            ),
            ("SELECT shop FROM sales UNION SELECT shop + 3 FROM sales ORDER BY 1 DESC LIMIT 2".into(), 9),
            ("SELECT * FROM sales ORDER BY amount * shop DESC LIMIT 2".into(), 9),
        ] {
            let (bare, rows) = (checker.reader.query(&sql).await.unwrap(), checker.run(&sql).await);
            let names = |table: &Table| table.columns.iter().map(|it| it.name.clone()).collect::<Vec<_>>();
            assert_eq!((names(&rows.table), &rows.table.rows), (names(&bare), &bare.rows), "{sql}");
            assert_eq!(rows.whole.and_then(|it| it.rows), Some(whole), "{sql}");
        }
    }
}

#[tokio::test]
async fn an_absent_value_is_told_once() {
    let script = "CREATE TABLE orders (status TEXT); INSERT INTO orders VALUES ('paid'), ('open')";
    let database = servers::sqlite(script).await;
    let rows =
        Checker::new(&database.url()).await.run("SELECT COUNT(*) FROM orders WHERE status = 'lost'").await;
    assert!(rows.findings[0].message.starts_with("No order has the status “lost”"));
    assert_eq!(rows.why_blank, None);
}

#[tokio::test]
async fn any_number_of_groups_is_totalled_in_that_run() {
    let more = "WITH RECURSIVE n(i) AS (SELECT 5 UNION ALL SELECT i + 1 FROM n WHERE i < 6004)
        INSERT INTO sales SELECT i, 1 FROM n";
    let (best, runs) = top(&servers::sqlite(&format!("{SALES} {more}")).await, 1).await;
    assert_eq!((runs, best.table.rows.len(), rows_and_total(&best)), (1, 1, Some((6004, 6025.0))));
}

#[tokio::test]
async fn rows_past_the_cut_change_nothing_that_is_shown() {
    let script = r#"CREATE TABLE sales (email TEXT, amount, extra TEXT);
        INSERT INTO sales VALUES ('d@example.com', 9, '{"a":1}'), ('b@example.com', 5, '{"a":2}'), ('a@example.com', 0.5, '{')"#;
    let database = servers::sqlite(script).await;
    let tally = Tally::default().env("TALLY_DATABASE_URL", database.url());
    let rows = json!([["[hidden]", 9, 1]]);
    for third in ["count(*)", "json_extract(extra, '$.a')"] {
        let sql = format!(
            "SELECT email, SUM(amount) AS spent, {third} FROM sales GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
        );
        let (_, answer) = tally.json(&["sql", &sql]).await;
        let result = &answer["results"][0];
        assert_eq!((&result["rows"], &result["columns"][1]["type"]), (&rows, &json!("integer")), "{answer}");
    }
}
