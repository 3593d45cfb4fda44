//! What is particular to SQLite.

use std::sync::Arc;

use tallybot::database::{Reader, connect};
use tallybot::domain::{ColumnType, ForeignKey, Value};

use super::{limits, now, open, query, row, table_names};
use crate::support::servers::sqlite;

#[tokio::test]
async fn every_form_of_url_opens_the_file_and_none_creates_it() {
    let database = sqlite("CREATE TABLE t (n)").await;
    let path = database.path().display();
    let relative =
        "../".repeat(std::env::current_dir().unwrap().components().count()) + &path.to_string()[1..];
    for url in
        [format!("sqlite://{path}"), format!("sqlite://{relative}"), format!("sqlite:{relative}?mode=ro")]
    {
        assert_eq!(table_names(&open(&url).await), ["t"]);
    }
    let missing = database.path().with_file_name("missing.db");
    let failure = async || {
        let database = connect(&format!("sqlite:{}?mode=rwc", missing.display())).unwrap();
        database.schema(None).await.unwrap_err().to_string()
    };
    assert!(failure().await.contains("missing.db does not exist") && !missing.exists());
    std::fs::write(&missing, "name,city\n".repeat(100)).unwrap();
    assert!(failure().await.contains("not a database"));
}

#[tokio::test]
async fn math_and_regexp_are_built_in() {
    let database = sqlite("").await;
    let reader = open(&database.url()).await;
    let sql =
        "SELECT sqrt('16'), power(2, 10), floor(-1.5), ceil(9007199254740993), log(100), log(2, 8), ln(0),
        sqrt(-1), sqrt('x'), mod(7.5, 2), exp(NULL), 'Björk' REGEXP '^Bj.rk$', NULL REGEXP 'a'";
    let expected = ["4", "1024", "-2", "9007199254740993", "2", "3", "", "", "", "1.5", "", "1", ""];
    assert_eq!(row(&reader, sql).await, expected);
    assert!(reader.query("SELECT 'a' REGEXP '('").await.unwrap_err().to_string().contains("REGEXP"));
}

#[tokio::test]
async fn values_decide_a_columns_type() {
    let database = sqlite(
        "CREATE TABLE t (price NUMERIC, at DATETIME, epoch DATETIME, data BLOB, odd INTEGER);
         INSERT INTO t VALUES (1, '2024-01-02 03:04', 1700000000, x'00ff', CAST(x'41ff' AS TEXT)), (1.5, NULL, NULL, x'', 9e999)",
    )
    .await;
    let reader = open(&database.url()).await;
    let table = query(&reader, "SELECT * FROM t").await;
    let kinds: Vec<_> = table.columns.iter().map(|column| column.kind).collect();
    assert_eq!(
        kinds,
        [ColumnType::Float, ColumnType::Timestamp, ColumnType::Integer, ColumnType::Bytes, ColumnType::Text]
    );
    assert_eq!(table.rows[0][3..], ["\\x00ff".into(), Value::from("A\u{fffd}")]);
    assert_eq!(table.rows[1][3..], ["\\x".into(), Value::from("Infinity")]);
    let error = reader.query("SELECT zeroblob(900000000)").await.unwrap_err();
    assert!(error.to_string().contains("larger than the limit"), "{error}");
}

#[tokio::test]
async fn keys_are_read_however_they_were_declared() {
    let database = sqlite(
        "CREATE TABLE \"Order\" (a TEXT, b TEXT, code TEXT UNIQUE, twice AS (a || a), PRIMARY KEY (b, a));
         CREATE UNIQUE INDEX partial ON \"Order\" (a) WHERE b = 'x';
         CREATE UNIQUE INDEX computed ON \"Order\" (a, lower(b));
         CREATE TABLE line (id INTEGER PRIMARY KEY AUTOINCREMENT, x, y, z REFERENCES gone, FOREIGN KEY (x, y) REFERENCES \"ORDER\");
         CREATE VIEW broken AS SELECT * FROM gone;
         CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('red fox');
         PRAGMA foreign_keys = OFF; INSERT INTO line (x) VALUES (1), (2); ANALYZE",
    )
    .await;
    let reader = open(&database.url()).await;
    assert_eq!(table_names(&reader), ["line", "notes", "\"Order\""]);
    let (order, line) = (reader.catalog().table("order").unwrap(), reader.catalog().table("line").unwrap());
    assert_eq!(
        (order.primary_key.join(","), order.unique_keys.concat().join(","), order.columns.len()),
        ("b,a".into(), "code".into(), 4)
    );
    let key = ForeignKey {
        columns: vec!["x".into(), "y".into()],
        table: "\"Order\"".into(),
        references: order.primary_key.clone(),
    };
    assert_eq!(
        (&line.foreign_keys[..], line.columns[0].nullable, line.estimated_rows),
        (&[key][..], false, Some(2))
    );
    assert_eq!(row(&reader, "SELECT body FROM notes WHERE notes MATCH 'fox'").await, ["red fox"]);
}

#[tokio::test]
async fn the_catalog_is_reused_until_the_file_is_replaced() {
    let (first, second) = (sqlite("CREATE TABLE old (n)").await, sqlite("CREATE TABLE new (n)").await);
    let database = connect(&first.url()).unwrap();
    let reopen = async || Reader::open(database.clone(), limits(), now()).await.unwrap();
    let reader = reopen().await;
    let marks = reader.write_marks().await;
    query(&reader, "SELECT * FROM old").await;
    assert_eq!(reader.write_marks().await, marks);
    first.execute("INSERT INTO old VALUES (zeroblob(9000))").await;
    assert_ne!(reader.write_marks().await["old"], marks["old"]);
    assert!(Arc::ptr_eq(reader.catalog(), reopen().await.catalog()));

    std::fs::rename(second.path(), first.path()).unwrap();
    let reader = reopen().await;
    assert_eq!(table_names(&reader), ["new"]);
    assert_eq!(row(&reader, "SELECT count(*) FROM new").await, ["0"]);
}
