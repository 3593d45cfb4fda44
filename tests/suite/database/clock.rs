//! Each engine's own ways to read the clock.

use super::{names, open, query, row};
use crate::support::servers;

const EPOCH: &str = "1709263815";

async fn assert_readings(url: &str, readings: &[(&str, &str)]) {
    let reader = open(url).await;
    for (expression, expected) in readings {
        assert_eq!(row(&reader, &format!("SELECT {expression}")).await, [*expected], "{expression}");
    }
}

#[tokio::test]
async fn sqlite_now_is_the_business_wall_clock() {
    let database = servers::sqlite("").await;
    let readings = [
        ("date('now')", "2024-02-29"),
        ("date('NOW', 'start of month', '-1 month')", "2024-01-01"),
        ("datetime('now', 'localtime')", "2024-02-29 21:30:15"),
        ("datetime('now', 'utc')", "2024-03-01 03:30:15"),
        ("date()", "2024-02-29"),
        ("strftime('%Y-%m')", "2024-02"),
        ("current_time", "21:30:15"),
        ("unixepoch()", EPOCH),
        ("strftime('%s', 'now')", EPOCH),
        ("datetime(unixepoch('now', 'start of day'), 'unixepoch')", "2024-02-29 06:00:00"),
        ("date(coalesce(NULL, 'now'))", "2024-02-29"),
        ("upper('now') /* date('now') */", "NOW"),
    ];
    assert_readings(&database.url(), &readings).await;
    let written = ["date('now')", "DATE( 'Now' )", "current_date", "CURRENT_DATE", "unixepoch() - 1"];
    let table = query(&open(&database.url()).await, &format!("SELECT {}", written.join(", "))).await;
    assert_eq!(names(&table), written);
}

#[tokio::test]
async fn postgres_readings_keep_their_types_and_names() {
    let database = servers::postgres("").await;
    let readings = [
        ("now()", "2024-02-29 21:30:15-06"),
        ("pg_catalog.clock_timestamp()::date - 1", "2024-02-28"),
        ("LOCALTIMESTAMP(0)", "2024-02-29 21:30:15"),
        ("localtime", "21:30:15"),
        ("current_time", "21:30:15-06"),
        ("date_trunc('month', now())", "2024-02-01 00:00:00-06"),
        ("extract(epoch FROM CURRENT_TIMESTAMP)::bigint", EPOCH),
        ("age(date '2020-02-29')", "4 years"),
        ("'yesterday'::date", "2024-02-28"),
        ("timestamp 'now'", "2024-02-29 21:30:15"),
        ("'today'", "today"),
        ("'2024-07-01 03:00Z'::timestamptz::date", "2024-06-30"),
        ("now::date FROM (SELECT now()) t", "2024-02-29"),
        ("CURRENT_DATE - n FROM (SELECT 1 AS n) t GROUP BY CURRENT_DATE - n", "2024-02-28"),
    ];
    assert_readings(&database.url(), &readings).await;
    let sql = "SELECT current_date, now()::date, now() - interval '1 day', 1 AS current_date";
    let table = query(&open(&database.url()).await, sql).await;
    assert_eq!(names(&table), ["current_date", "now", "?column?", "current_date"]);
}

#[tokio::test]
async fn mariadb_readings_are_pinned() {
    let database = servers::mariadb("").await;
    let readings = [
        ("CURDATE()", "2024-02-29"),
        ("SYSDATE()", "2024-02-29 21:30:15"),
        ("UTC_TIMESTAMP()", "2024-03-01 03:30:15"),
        ("UNIX_TIMESTAMP()", EPOCH),
    ];
    assert_readings(&database.url(), &readings).await;
    assert_eq!(
        names(&query(&open(&database.url()).await, "SELECT NOW(), sysdate()").await),
        ["NOW()", "sysdate()"]
    );
}

#[tokio::test]
#[ignore = "needs Trino"]
async fn trino_readings_are_pinned() {
    let readings = [
        ("now()", "2024-02-29 21:30:15.000 America/Chicago"),
        ("localtimestamp(0)", "2024-02-29 21:30:15"),
        ("localtime", "21:30:15.000"),
        ("current_timezone()", "America/Chicago"),
    ];
    assert_readings(&servers::trino("").await.url(), &readings).await;
}
