//! What the checks, totals and explanations of one query add to the rows that it reads.

use std::sync::Arc;

use tallybot::database::{self, Reader};
use tallybot::domain::Table;
use tallybot::pipeline::Rows;

use crate::suite::checks::{Checker, Counted};
use crate::support::load::rows_read;
use crate::support::servers::{self, TestDatabase};

const CUSTOMERS: u64 = 6_000;
const BY_CUSTOMER: &str = "SELECT customer_id, SUM(amount) AS revenue FROM orders GROUP BY customer_id";
const WITH_CUSTOMERS: &str = "FROM orders o JOIN customers c ON c.id = o.customer_id";

struct Shop {
    database: TestDatabase,
    checker: Checker,
    orders: u64,
}

/// What one query did.
struct Run {
    rows: Rows,
    statements: usize,
    /// The rows read beyond those that the bare query reads.
    further_rows: u64,
    bare: Table,
}

impl Shop {
    /// Customers spend by their number, in pairs that tie, apart from the best. `TALLY_TEST_ROWS` sets the size.
    async fn new(database: TestDatabase, numbers: fn(u64) -> String, minutes: &str, analyse: &str) -> Self {
        let orders = std::env::var("TALLY_TEST_ROWS").map_or(102_000, |it| it.parse().unwrap());
        let orders = orders / CUSTOMERS * CUSTOMERS;
        let script = format!(
            "CREATE TABLE customers (id integer PRIMARY KEY, name varchar(20) NOT NULL, country varchar(9) NOT NULL);
             CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer NOT NULL, status varchar(9) NOT NULL,
               channel varchar(9) NOT NULL, code varchar(12) NOT NULL, amount decimal(9,2), placed_at timestamp NOT NULL,
               due_on date NOT NULL);
             INSERT INTO customers SELECT seq, concat('Shop ', seq), CASE WHEN seq % 2 = 0 THEN 'Peru' ELSE 'Chile' END FROM {};
             INSERT INTO orders SELECT seq, seq % {CUSTOMERS} + 1, CASE WHEN seq % 2 = 0 THEN 'paid' ELSE 'open' END,
               CASE WHEN seq % 2 = 0 THEN 'web' ELSE 'phone' END, concat('R-', seq), floor((seq % {CUSTOMERS} + 1) / 2),
               TIMESTAMP '2023-01-01 00:00:00' + {minutes}, DATE '2023-06-01' FROM {};
             CREATE INDEX by_time ON orders (placed_at);
             ALTER TABLE orders ADD FOREIGN KEY (customer_id) REFERENCES customers (id);
             {analyse}",
            numbers(CUSTOMERS),
            numbers(orders)
        );
        database.execute(&script).await;
        Self { checker: Checker::new(&database.url()).await, database, orders }
    }

    /// Counting rows ends PostgreSQL's sessions, so each run has its own.
    async fn reader(&self) -> (Reader, Arc<Counted>) {
        let (counted, own) =
            (Counted::new(database::connect(&self.database.url()).unwrap()), &self.checker.reader);
        (Reader::open(counted.clone(), own.limits(), own.now()).await.unwrap(), counted)
    }

    async fn run(&self, sql: &str) -> Run {
        let before = rows_read(&self.database).await;
        let bare = self.reader().await.0.query(sql).await.unwrap();
        let between = rows_read(&self.database).await;
        let (reader, counted) = self.reader().await;
        let rows =
            Checker { profiles: self.checker.profiles.clone(), ..Checker::unprofiled(reader) }.run(sql).await;
        let (alone, all) = (between - before, rows_read(&self.database).await - between);
        let statements = counted.statements();
        println!("{} statements, {all} rows read, {alone} when bare: {sql}", statements.len());
        assert_eq!(rows.notes, [""; 0], "{sql}");
        Run { rows, statements: statements.len(), further_rows: all.saturating_sub(alone), bare }
    }

    async fn latest_rows_are_all_that_is_read(&self) {
        for sql in [
            "SELECT * FROM orders ORDER BY id DESC LIMIT 10",
            "SELECT id AS number, amount FROM orders WHERE status = 'paid' ORDER BY number DESC LIMIT 10 OFFSET 10",
            "SELECT id, amount FROM orders ORDER BY placed_at DESC LIMIT 10",
            "SELECT placed_at, amount FROM orders ORDER BY 1 DESC LIMIT 10 OFFSET 5",
            "WITH latest AS (SELECT id, amount FROM orders ORDER BY id DESC LIMIT 10) SELECT * FROM latest",
            &format!("SELECT o.id, c.name {WITH_CUSTOMERS} ORDER BY o.id DESC LIMIT 10"),
        ] {
            let run = self.run(sql).await;
            assert_eq!(
                (run.statements, &run.rows.table.rows, &run.rows.findings),
                (1, &run.bare.rows, &vec![]),
                "{sql}"
            );
            assert!(run.further_rows <= 20 && run.rows.whole.is_some(), "{sql}");
        }
    }

    async fn a_top_ten_is_one_pass(&self) {
        let total = self.run("SELECT SUM(amount) FROM orders").await.bare.rows[0][0].as_decimal();
        for sql in [
            format!("{BY_CUSTOMER} ORDER BY revenue DESC LIMIT 10"),
            format!("{BY_CUSTOMER} HAVING COUNT(*) > 1 ORDER BY SUM(amount) DESC LIMIT 9 OFFSET 1"),
            format!("WITH best AS ({BY_CUSTOMER} ORDER BY 2 DESC LIMIT 10) SELECT * FROM best"),
            format!("WITH spent AS ({BY_CUSTOMER}) SELECT * FROM spent ORDER BY 2 DESC LIMIT 10"),
            format!(
                "SELECT c.name, SUM(o.amount) AS revenue {WITH_CUSTOMERS} GROUP BY c.id, c.name ORDER BY 2 DESC LIMIT 10"
            ),
            format!(
                "SELECT c.name, s.revenue FROM ({BY_CUSTOMER}) s JOIN customers c ON c.id = s.customer_id ORDER BY s.revenue DESC LIMIT 10"
            ),
        ] {
            let Run { rows, statements, further_rows, bare } = self.run(&sql).await;
            assert!(statements == 1 && further_rows <= CUSTOMERS, "{sql}");
            assert!(rows.table.values(1).eq(bare.values(1)) && rows.table.columns.len() == 2, "{sql}");
            assert!(rows.findings[0].message.starts_with("2 are tied on"), "{sql}");
            let whole = rows.whole.unwrap();
            assert_eq!((whole.rows, &whole.sums[1]), (Some(CUSTOMERS), &total), "{sql}");
        }
    }

    async fn a_top_ten_that_is_then_named_is_one_pass(&self) {
        let sql = format!(
            "WITH best AS ({BY_CUSTOMER} ORDER BY 2 DESC LIMIT 10)
             SELECT c.name, b.revenue FROM best b JOIN customers c ON c.id = b.customer_id ORDER BY 2"
        );
        let Run { rows, statements, bare, .. } = self.run(&sql).await;
        assert!(statements == 1 && rows.table.values(1).eq(bare.values(1)), "{:?}", rows.table);
        assert_eq!(
            rows.findings[0].message,
            "2 are tied on revenue at the cut-off, and only 1 of them is included."
        );
    }

    async fn a_sound_query_needs_no_probe(&self) {
        for sql in [
            "SELECT SUM(amount) FROM orders WHERE status = 'paid' AND placed_at >= '2023-02-01'",
            "SELECT COUNT(*) FROM orders WHERE customer_id = 4321",
            "SELECT amount FROM orders WHERE code = 'R-77777'",
            "SELECT ROUND(SUM(amount), 2) FROM orders WHERE code LIKE 'R-777%'",
            &format!(
                "SELECT c.country, SUM(o.amount) AS revenue {WITH_CUSTOMERS} GROUP BY 1 ORDER BY 2 DESC"
            ),
            "SELECT * FROM (SELECT customer_id, SUM(amount) AS revenue, RANK() OVER (ORDER BY SUM(amount) DESC) AS place
               FROM orders GROUP BY 1) ranked WHERE place <= 10",
            "SELECT customer_id FROM orders GROUP BY customer_id ORDER BY SUM(amount) DESC LIMIT 9",
        ] {
            let run = self.run(sql).await;
            assert_eq!((run.statements, run.rows.findings), (1, vec![]), "{sql}");
        }
    }

    async fn an_empty_result_takes_one_more_pass(&self) {
        for (sql, cause) in [
            ("SELECT id FROM orders WHERE status = 'lost'", "the data holds only “open” and “paid”"),
            (
                "SELECT SUM(amount) FROM orders WHERE status = 'pa-id' AND amount > 5",
                "it is stored as “paid”",
            ),
            ("SELECT id FROM orders WHERE code = 'Q-5'", "No order has the code “Q-5”"),
            ("SELECT id FROM orders WHERE status LIKE '%lost%'", "No order has a status like “lost”"),
            (
                "SELECT id FROM orders WHERE amount > 5000 ORDER BY amount DESC LIMIT 5",
                "it runs from 0 to 3,000",
            ),
            (
                "SELECT SUM(amount) FROM orders WHERE due_on >= '2031-01-01' AND status = 'paid'",
                "after 1 June 2023",
            ),
            (
                "SELECT COUNT(*) FROM orders WHERE status = 'paid' AND placed_at BETWEEN '2031-01-01' AND '2031-01-31'",
                "so there are none in January 2031",
            ),
            (
                "SELECT id FROM orders WHERE status = 'paid' AND channel = 'phone'",
                "the order status is “open”",
            ),
            (
                "WITH few AS (SELECT * FROM orders WHERE status = 'paid' AND channel = 'phone') SELECT SUM(amount) FROM few",
                "though each occurs alone",
            ),
            (
                &format!(
                    "SELECT SUM(o.amount) {WITH_CUSTOMERS} WHERE c.country = 'Mali' AND o.status = 'paid'"
                ),
                "“Mali”",
            ),
            (
                &format!("SELECT o.id {WITH_CUSTOMERS} WHERE c.country = 'Peru' AND o.status = 'paid'"),
                "each occurs alone",
            ),
        ] {
            let run = self.run(sql).await;
            assert!(
                run.rows.why_blank.as_ref().is_some_and(|it| it.contains(cause)),
                "{sql}: {:?}",
                run.rows.why_blank
            );
            assert!(run.further_rows <= self.orders + 3 * CUSTOMERS, "{sql}");
        }
    }

    async fn a_period_after_the_last_row_is_told_from_its_index(&self) {
        let run = self
            .run("SELECT SUM(amount) FROM orders WHERE status = 'paid' AND placed_at >= '2031-01-01'")
            .await;
        assert!(run.further_rows < 100 && run.rows.why_blank.unwrap().starts_with("No orders after"));
    }

    async fn an_empty_lookup_by_key_is_explained_from_its_index(&self) {
        let run = self.run("SELECT id FROM orders WHERE id = 4321 AND status = 'paid'").await;
        assert!(run.further_rows < 100 && run.rows.why_blank.unwrap().contains("the order status is “open”"));
    }

    async fn faults_are_still_found(&self) {
        for sql in [
            "SELECT SUM(a.amount) FROM orders a JOIN orders b ON b.customer_id = a.id",
            "SELECT COUNT(*) FROM orders WHERE placed_at <= '2023-01-31'",
        ] {
            assert!(self.run(sql).await.rows.is_wrong(), "{sql}");
        }
    }

    async fn is_read_lightly(&self) {
        self.latest_rows_are_all_that_is_read().await;
        self.a_top_ten_is_one_pass().await;
        self.a_top_ten_that_is_then_named_is_one_pass().await;
        self.a_sound_query_needs_no_probe().await;
        self.an_empty_result_takes_one_more_pass().await;
        self.a_period_after_the_last_row_is_told_from_its_index().await;
        self.an_empty_lookup_by_key_is_explained_from_its_index().await;
        self.faults_are_still_found().await;
    }
}

#[tokio::test]
async fn on_postgres() {
    let numbers = |last| format!("generate_series(1, {last}) seq");
    Shop::new(servers::postgres("").await, numbers, "seq * interval '1 minute'", "ANALYZE")
        .await
        .is_read_lightly()
        .await;
}

#[tokio::test]
async fn on_mariadb() {
    let (numbers, analyse) = (|last| format!("seq_1_to_{last}"), "ANALYZE TABLE orders, customers");
    Shop::new(servers::mariadb("DO 0").await, numbers, "INTERVAL seq MINUTE", analyse)
        .await
        .is_read_lightly()
        .await;
}
