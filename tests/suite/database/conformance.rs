//! What every engine must do. An engine joins with one line at the end of this file, which gives its traits.

use std::time::Duration;

use itertools::Itertools;
use tallybot::database::{Limits, QueryError, Reader};
use tallybot::domain::{Ask, Asker, ChartChoice, ColumnType, Progress, Question, Status, Value};

use super::engine::{Activity, Engine, Traits};
use super::link::Link;
use super::{PATIENCE, eventually, guard, limits, names, now, query, row, table_names};
use crate::suite::{investigations, metrics};
use crate::support::servers::{self, unique_name};

fn script() -> String {
    format!(
        "CREATE TABLE people (id integer, name varchar(40), city varchar(40), born date);
         INSERT INTO people VALUES (1, 'Ada', 'Lima', NULL), (2, 'Zoë 李 😀', NULL, NULL);
         CREATE TABLE orders (id integer, person_id integer, total decimal(10, 2), placed timestamp);
         INSERT INTO orders (id, person_id, total) VALUES (1, 1, 12.25), (2, 1, 3.5);
         CREATE TABLE numbers (n bigint);
         INSERT INTO numbers VALUES {};
         CREATE VIEW locals AS SELECT id FROM people WHERE city = 'Lima'",
        (1..=1000).map(|n| format!("({n})")).join(", ")
    )
}

fn endless(marker: &str) -> String {
    format!(
        "SELECT sum(abs(a.n - b.n + c.n - d.n)) AS {marker} FROM numbers a, numbers b, numbers c, numbers d"
    )
}

/// Some engines turn a bare name into upper case.
fn folded(names: Vec<&str>) -> String {
    names.join(" ").to_lowercase()
}

async fn values_are_exact(engine: Engine) {
    let reader = engine.reader(limits()).await;
    let sql =
        "SELECT 9007199254740993, -9223372036854775807, acos(-1), name, city, '' FROM people WHERE id = 2";
    let text = |text: &str| Value::from(text);
    let expected = [
        9007199254740993.into(),
        (-i64::MAX).into(),
        std::f64::consts::PI.into(),
        text("Zoë 李 😀"),
        Value::Null,
        text(""),
    ];
    assert_eq!(query(&reader, sql).await.rows, [expected]);
    assert_eq!(row(&reader, "SELECT sum(total) FROM orders").await, ["15.75"]);
}

async fn a_file_joins_with_its_types_and_its_text_stays_data(engine: Engine) {
    let (tally, note) = (engine.tally(&engine.database.url()), r"it's \'); -- ${x} é");
    tally.write(
        "in/own.tsv",
        format!("name\trate\tday\tnote\tis_new\nAda\t1.25\t2024-03-31\t{note}\ttrue\nEve\t\t2024-01-31\tno\tfalse\n"),
    );
    let sql = "WITH spent AS (SELECT person_id, sum(total) AS total FROM orders GROUP BY person_id)
               SELECT s.total * own.rate AS due, own.day, own.note FROM own JOIN people p ON p.name = own.name
               JOIN spent s ON s.person_id = p.id WHERE own.day > (SELECT min(day) FROM own) AND own.is_new";
    let answer = tally.json(&["sql", sql, "--file=in/own.tsv"]).await.1;
    assert_eq!(crate::suite::files::rows(&answer), format!("19.6875 2024-03-31 {note}"));
    crate::suite::files::assert_says(&answer, "1 of the 2 rows");
}

async fn repeated_names_and_empty_results_keep_their_columns(engine: Engine) {
    let reader = engine.reader(limits()).await;
    if engine.traits.repeats_aliases {
        let both = query(&reader, "SELECT min(n) AS x, max(n) AS x FROM numbers").await;
        assert_eq!(folded(names(&both)), "x x");
        assert_eq!(both.rows, [[1.into(), 1000.into()]]);
    }
    let none = query(&reader, "SELECT id, name, born FROM people WHERE id < 0").await;
    assert_eq!((&*folded(names(&none)), none.total_rows, none.rows.len()), ("id name born", Some(0), 0));
    let kinds: Vec<_> = none.columns.iter().map(|column| column.kind).collect();
    assert_eq!(kinds, [ColumnType::Integer, ColumnType::Text, ColumnType::Date]);
}

async fn a_cut_result_has_its_true_total_and_holds_no_lock(engine: Engine) {
    let reader = engine.reader(Limits { rows: 10, ..limits() }).await;
    for (sql, total) in [
        ("SELECT n, n FROM numbers ORDER BY 1 DESC; -- all", 1000),
        ("WITH few AS (SELECT n FROM numbers) SELECT n FROM few ORDER BY n DESC LIMIT 500", 500),
        ("SELECT n FROM numbers WHERE n > 990 ORDER BY n DESC", 10),
    ] {
        let table = query(&reader, sql).await;
        assert_eq!((table.total_rows, table.truncated), (Some(total), total > 10), "{sql}");
        assert!(table.values(0).cloned().eq((991..=1000).rev().map(Value::Int)), "{sql}");
    }
    if engine.traits.streams_rows {
        let probed =
            reader.probe("SELECT a.n FROM numbers a, numbers b, numbers c", 3, PATIENCE).await.unwrap();
        assert_eq!((probed.rows.len(), probed.truncated, probed.total_rows), (3, true, None));
    }
    let rename = engine.execute("ALTER TABLE numbers RENAME TO figures");
    tokio::time::timeout(PATIENCE / 2, rename).await.unwrap();
}

async fn a_count_that_times_out_leaves_the_total_unknown(engine: Engine) {
    if !engine.traits.streams_rows {
        return;
    }
    let sql = "SELECT a.n FROM numbers a, numbers b, numbers c, numbers d WHERE a.n + b.n + c.n + d.n > 0";
    // On a loaded machine, the rows themselves may need the longer limits.
    for seconds in [1, 4, 16, 64] {
        let reader = engine.reader(Limits { rows: 5, time: Duration::from_secs(seconds), ..limits() }).await;
        if let Ok(table) = reader.query(sql).await {
            return assert_eq!((table.rows.len(), table.truncated, table.total_rows), (5, true, None));
        }
    }
    panic!("the first rows never came");
}

async fn the_byte_cap_cuts_a_result(engine: Engine) {
    let reader = engine.reader(Limits { bytes: 5000, ..limits() }).await;
    let table = query(&reader, &format!("SELECT '{}' AS wide FROM numbers", "x".repeat(992))).await;
    assert_eq!((table.rows.len(), table.truncated, table.total_rows), (5, true, Some(1000)));
    let error = reader.query(&format!("SELECT '{}' AS wide", "x".repeat(6000))).await.unwrap_err();
    assert!(error.to_string().contains("single row is larger"), "{error}");
}

async fn the_time_limit_stops_the_work_on_a_reused_connection(engine: Engine) {
    let (reader, marker) = (engine.reader(limits()).await, unique_name("slow") + "_");
    for _ in 0..9 {
        query(&reader, "SELECT 1").await;
    }
    let time = Duration::from_millis(500);
    assert_eq!(reader.probe(&endless(&marker), 1, time).await, Err(QueryError::TimedOut(time)));
    eventually("the work stops", async || !engine.is_running(&marker).await).await;
    assert_eq!(row(&reader, "SELECT count(*) FROM numbers").await, ["1000"]);
}

async fn others_run_beside_a_query_and_dropping_it_cancels_it(engine: Engine) {
    let (reader, marker) =
        (engine.reader(Limits { time: 10 * PATIENCE, ..limits() }).await, unique_name("slow") + "_");
    let (slow, sql) = (reader.clone(), endless(&marker));
    let running = tokio::spawn(async move { slow.query(&sql).await });
    eventually("the work starts", async || engine.is_running(&marker).await).await;
    let others = (1..=12).map(async |n| {
        assert_eq!(row(&reader, &format!("SELECT n FROM numbers WHERE n = {n}")).await, [n.to_string()]);
    });
    futures::future::join_all(others).await;
    assert!(!running.is_finished());
    running.abort();
    eventually("the work stops", async || !engine.is_running(&marker).await).await;
}

async fn a_mistake_comes_back_in_the_engines_words(engine: Engine) {
    let reader = engine.reader(limits()).await;
    let sql = format!("SELECT {} FROM people", reader.dialect().quote("nmae"));
    let error = reader.query(&sql).await.unwrap_err();
    assert!(matches!(&error, QueryError::Invalid(words) if words.contains("nmae")), "{error}");
    assert_eq!(row(&reader, "SELECT count(*) FROM people").await, ["2"]);
}

async fn the_catalog_gives_names_as_they_must_be_typed(engine: Engine) {
    let dialect = engine.connect(&engine.database.url()).dialect();
    let awkward =
        ["order", "unit price", "2nd", "interval", "top", "current_date", "a\"b", "größe", "value", "end"];
    let awkward = awkward.into_iter().filter(|name| !engine.traits.lacks(name)).collect_vec();
    let columns = awkward.iter().map(|name| dialect.quote(name) + " integer").join(", ");
    let group = dialect.quote("group");
    let values = (0..awkward.len()).join(", ");
    engine.execute(&format!("CREATE TABLE {group} ({columns}); INSERT INTO {group} VALUES ({values})")).await;

    let reader = engine.reader(limits()).await;
    assert_eq!(table_names(&reader), [&group, "locals", "numbers", "orders", "people"]);
    let typed =
        reader.catalog().table("group").unwrap().columns.iter().map(|column| &column.sql_name).join(", ");
    assert_eq!(row(&reader, &format!("SELECT {typed} FROM {group}")).await.join(", "), values);
    let kinds: Vec<_> =
        reader.catalog().table("orders").unwrap().columns.iter().map(|column| column.kind).collect();
    assert_eq!(kinds, [ColumnType::Integer, ColumnType::Integer, ColumnType::Decimal, ColumnType::Timestamp]);
    let view = reader.catalog().table("locals").unwrap().view_sql.clone().unwrap();
    assert_eq!(row(&reader, &view).await, ["1"]);
}

async fn a_column_may_be_named_like_a_keyword(engine: Engine) {
    let words = "interval order group key desc end from select table limit case values left default array \
        check range row top format window filter index all distinct in like to";
    let dialect = engine.connect(&engine.database.url()).dialect();
    let columns = words.split(' ').map(|word| format!("{} integer", dialect.quote(word))).join(", ");
    let row = |n: &str| words.split(' ').map(|_| n).join(", ");
    let rows = format!("({}), ({}), ({})", row("1"), row("2"), row("2"));
    engine.execute(&format!("CREATE TABLE words ({columns}); INSERT INTO words VALUES {rows}")).await;
    let service = engine.tally(&engine.database.url()).service().await;
    let mut failures = Vec::new();
    for word in words.split(' ') {
        let sql = format!(
            "SELECT {word}, count(*) AS n FROM words WHERE {word} > 0 GROUP BY {word} ORDER BY {word} DESC"
        );
        let question = Question::new(word, Asker::operator(), Ask::Sql { sql, chart: ChartChoice::None });
        let answer = service.turn(question, &Progress::default()).await;
        let expected = [[2.into(), 2.into()], [1.into(), Value::from(1)]];
        if answer.results.first().is_none_or(|result| result.table.rows != expected) {
            failures.push(format!("{word}: {}", answer.text));
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

async fn a_rename_is_seen_on_the_next_turn(engine: Engine) {
    let database = engine.connect(&engine.database.url());
    let reopen = async || Reader::open(database.clone(), limits(), now()).await.unwrap();
    assert_eq!(row(&reopen().await, "SELECT count(*) FROM orders").await, ["2"]);
    engine.execute("ALTER TABLE orders RENAME TO sales").await;
    if engine.traits.keeps_schema {
        reopen().await.query("SELECT count(*) FROM orders").await.unwrap_err();
    }
    let reader = reopen().await;
    assert_eq!(table_names(&reader), ["locals", "numbers", "people", "sales"]);
    assert_eq!(row(&reader, "SELECT count(*) FROM sales").await, ["2"]);
}

async fn a_lost_database_is_unavailable_until_it_returns(engine: Engine) {
    let (link, url) = Link::to(&engine.database).await;
    let database = engine.connect(&url);
    link.set_up(false);
    let down = Reader::open(database.clone(), limits(), now()).await;
    assert!(matches!(down, Err(QueryError::Unavailable(_))));
    link.set_up(true);
    let reader = Reader::open(database, limits(), now()).await.unwrap();
    for _ in 0..2 {
        assert_eq!(row(&reader, "SELECT count(*) FROM people").await, ["2"]);
        link.set_up(false);
        assert!(matches!(reader.query("SELECT 1").await, Err(QueryError::Unavailable(_))));
        link.set_up(true);
    }
}

async fn the_clock_is_pinned_in_the_business_zone(engine: Engine) {
    let found =
        row(&engine.reader(limits()).await, "SELECT CURRENT_DATE, CURRENT_TIMESTAMP, 'CURRENT_DATE'").await;
    assert_eq!(
        [&found[0], &found[1][..19], &found[2]],
        ["2024-02-29", "2024-02-29 21:30:15", "CURRENT_DATE"]
    );
}

async fn analysts_sql_is_answered(engine: Engine) {
    let (reader, mut failures) = (engine.reader(limits()).await, Vec::new());
    let is_mariadb =
        reader.query("SELECT version()").await.is_ok_and(|it| format!("{it:?}").contains("MariaDB"));
    let applies = |sql: &&str| (is_mariadb || !sql.starts_with("-- MariaDB")) && !engine.traits.lacks(sql);
    for sql in guard::allowed(reader.dialect()).filter(applies) {
        failures.extend(reader.query(sql).await.err().map(|error| format!("{sql}\n  {error}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

async fn tally_learns_the_keys_and_values_and_catches_a_doubled_sum(engine: Engine) {
    let invoices = (1..=60).map(|id| format!("({id}, '{}', 10)", ["São Paulo", "Quito"][id % 2])).join(", ");
    let lines = (1..=120).map(|id| format!("({id}, {})", id % 60 + 1)).join(", ");
    let script = format!(
        "CREATE TABLE invoices (id integer, town varchar(20), amount integer); INSERT INTO invoices VALUES {invoices};
         CREATE TABLE items (id integer, invoice_id integer); INSERT INTO items VALUES {lines}"
    );
    engine.execute(&script).await;
    let tally = engine.tally(&engine.database.url());
    let (_, recalled) = tally.json(&["context", "invoices in sao paulo"]).await;
    assert_eq!(recalled["values"][0]["value"], "São Paulo", "{recalled}");
    for (total, findings) in [("sum(v.amount)", &["fan_out"][..]), ("count(DISTINCT v.id)", &[])] {
        let sql = format!("SELECT {total} AS n FROM invoices v JOIN items i ON i.invoice_id = v.id");
        let (_, answer) = tally.json(&["sql", &sql]).await;
        let found = answer["results"][0]["findings"].as_array().unwrap_or_else(|| panic!("{answer}"));
        assert_eq!(found.iter().map(|finding| &finding["kind"]).collect::<Vec<_>>(), findings, "{answer}");
        assert!(found.iter().all(|finding| finding["severity"] == "wrong"), "{answer}");
    }
}

async fn a_service_that_starts_while_it_is_down_says_so_and_recovers(engine: Engine) {
    let (link, url) = Link::to(&engine.database).await;
    link.set_up(false);
    let service = engine.tally(&url).service().await;
    for is_up in [false, true, false, true] {
        let ask = Ask::Sql { sql: "SELECT count(*) AS n FROM numbers".into(), chart: ChartChoice::None };
        let answer = service.turn(Question::new("a", Asker::operator(), ask), &Progress::default()).await;
        let expected =
            if is_up { (Status::Answered, "1,000") } else { (Status::Failed, "database is unavailable") };
        assert!(answer.status == expected.0 && answer.text.contains(expected.1), "{answer:?}");
        link.set_up(!is_up);
    }
}

async fn each_kind_of_metric_gives_its_figures(engine: Engine) {
    let is_typeless = engine.database.url().starts_with("sqlite");
    engine.execute(&metrics::TRADE.replace("DATE '", if is_typeless { "'" } else { "DATE '" })).await;
    let (tally, mut faults) = (metrics::with_metrics(engine.tally(&engine.database.url())), Vec::new());
    for (request, expected) in metrics::ON_EVERY_ENGINE {
        let answer = metrics::metric(&tally, request).await;
        let is_doubted = answer["results"][0]["findings"].to_string().contains("\"wrong\"");
        if answer["status"] != "answered" || is_doubted || metrics::rows(&answer) != expected {
            faults.push(format!("{request}: {} {}", answer["text"], answer["results"][0]["rows"]));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

async fn a_change_is_traced_to_a_table_two_joins_away(engine: Engine) {
    let is_typeless = engine.database.url().starts_with("sqlite");
    let script = investigations::script_for_any_engine();
    engine.execute(&script.replace("DATE '", if is_typeless { "'" } else { "DATE '" })).await;
    investigations::finds_the_lost_area(engine.tally(&engine.database.url())).await;
}

macro_rules! conformance {
    ($(#[$mark:meta])* $engine:ident, $traits:expr) => {
        mod $engine {
            use super::*;

            async fn engine() -> Engine {
                let traits: Traits = $traits;
                Engine { database: servers::$engine(&(traits.ddl)(&script())).await, traits }
            }

            conformance!(@each [$(#[$mark])*]
                values_are_exact
                repeated_names_and_empty_results_keep_their_columns
                a_cut_result_has_its_true_total_and_holds_no_lock
                a_count_that_times_out_leaves_the_total_unknown
                the_byte_cap_cuts_a_result
                the_time_limit_stops_the_work_on_a_reused_connection
                others_run_beside_a_query_and_dropping_it_cancels_it
                a_mistake_comes_back_in_the_engines_words
                the_catalog_gives_names_as_they_must_be_typed
                a_column_may_be_named_like_a_keyword
                a_rename_is_seen_on_the_next_turn
                a_lost_database_is_unavailable_until_it_returns
                the_clock_is_pinned_in_the_business_zone
                analysts_sql_is_answered
                each_kind_of_metric_gives_its_figures
                a_change_is_traced_to_a_table_two_joins_away
                a_file_joins_with_its_types_and_its_text_stays_data
                tally_learns_the_keys_and_values_and_catches_a_doubled_sum
                a_service_that_starts_while_it_is_down_says_so_and_recovers
            );
        }
    };
    (@each $marks:tt $($test:ident)*) => { $(conformance!(@one $marks $test);)* };
    (@one [$(#[$mark:meta])*] $test:ident) => {
        #[tokio::test]
        $(#[$mark])*
        async fn $test() {
            super::$test(engine().await).await;
        }
    };
}

conformance!(sqlite, Traits::usual(Activity::Lock("PRAGMA busy_timeout = 0; BEGIN EXCLUSIVE; COMMIT")));
conformance!(
    postgres,
    Traits::usual(Activity::Sql("SELECT query FROM pg_stat_activity WHERE state = 'active'"))
);
conformance!(mariadb, Traits::usual(Activity::Sql("SELECT info FROM information_schema.processlist")));
conformance!(
    #[ignore = "needs MySQL"]
    mysql,
    // The older view fails while any session runs SQL that holds an emoji.
    Traits::usual(Activity::Sql("SELECT info FROM performance_schema.processlist"))
);
conformance!(
    #[ignore = "needs Trino"]
    trino,
    Traits::usual(Activity::Sql("SELECT query FROM system.runtime.queries WHERE \"end\" IS NULL"))
);
conformance!(
    #[ignore = "needs fakesnow"]
    snowflake,
    crate::suite::database::snowflake::traits()
);
conformance!(
    #[ignore = "needs Spark"]
    databricks,
    crate::suite::database::databricks::traits()
);
conformance!(
    #[ignore = "needs DuckDB"]
    duckdb,
    crate::suite::database::duckdb::traits()
);
conformance!(
    #[ignore = "needs ClickHouse"]
    clickhouse,
    crate::suite::database::clickhouse::traits()
);
conformance!(
    #[ignore = "needs local-bigquery"]
    bigquery,
    crate::suite::database::bigquery::traits()
);
