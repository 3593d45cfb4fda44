//! What is particular to MySQL and MariaDB.

use tallybot::database::{QueryError, Reader, Session, connect};

use super::{limits, now, open, row, table_names};
use crate::support::servers::{execute, mariadb, unique_name};

#[tokio::test]
async fn every_type_shows_its_value() {
    let database = mariadb(
        "SET sql_mode = '';
         CREATE TABLE t (a decimal(65, 30), b bigint unsigned, c tinyint(1), d bit(10), e date, f time,
           g varchar(9) COLLATE utf8mb4_bin, h json, i varbinary(4), j enum('x', 'y'), k year, l float);
         INSERT INTO t VALUES (1.000000000000000000000000000001, 18446744073709551615, 7, 513, '0000-00-00',
           '-838:59:59', 'é', '{\"a\": 1}', x'00ff', 'y', 2024, 0.1)",
    )
    .await;
    let expected = [
        "1.000000000000000000000000000001",
        "18446744073709551615",
        "7",
        "513",
        "0000-00-00",
        "-838:59:59",
        "é",
        "{\"a\": 1}",
        "\\x00ff",
        "y",
        "2024",
        "0.1",
    ];
    assert_eq!(row(&open(&database.url()).await, "SELECT * FROM t").await, expected);
}

#[tokio::test]
async fn the_servers_defaults_cut_nothing_short() {
    let reader = open(&mariadb("").await.url()).await;
    let sql = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3000)
        SELECT count(*), length(group_concat(repeat('x', 499) SEPARATOR '')), 'a' || 'b' FROM r";
    assert_eq!(row(&reader, sql).await, ["3000", "1497000", "ab"]);
}

#[tokio::test]
async fn the_catalog_has_keys_and_comments_and_follows_a_column() {
    let server = mariadb(
        "CREATE TABLE `Order` (a int, b int, code char(3) UNIQUE COMMENT 'Short', PRIMARY KEY (b, a)) COMMENT 'Orders';
         CREATE TABLE line (x int, y int, tier enum('gold', 'tin'), FOREIGN KEY (y, x) REFERENCES `Order` (b, a))",
    )
    .await;
    let database = connect(&server.url()).unwrap();
    let catalog = database.schema(None).await.unwrap().catalog.clone();
    let (order, line) = (catalog.table("order").unwrap(), catalog.table("line").unwrap());
    assert_eq!([order.primary_key.join(","), order.unique_keys.concat().join(",")], ["b,a", "code"]);
    assert_eq!(
        (order.comment.as_deref(), order.columns[2].comment.as_deref()),
        (Some("Orders"), Some("Short"))
    );
    let key = &line.foreign_keys[0];
    assert_eq!([&key.columns.join(","), &key.table, &key.references.join(",")], ["y,x", "`Order`", "b,a"]);
    assert_eq!(line.columns[2].declared_type, "enum('gold','tin')");
    server.execute("ALTER TABLE line RENAME COLUMN tier TO level").await;
    assert!(database.schema(None).await.unwrap().catalog.table("line").unwrap().column("level").is_some());
}

#[tokio::test]
async fn a_role_is_refused_and_not_ignored() {
    let session = Session { role: Some("north".into()), ..Session::new(limits(), now()) };
    let opened = Reader::open_as(connect(&mariadb("").await.url()).unwrap(), session).await;
    assert!(matches!(opened, Err(QueryError::Unavailable(cause)) if cause.contains("another role")));
}

#[tokio::test]
async fn the_shipped_user_can_only_read() {
    let server = mariadb(
        "CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1); CREATE VIEW v AS SELECT n FROM t",
    )
    .await;
    let powers = connect(&server.url()).unwrap().privileges().await.unwrap();
    assert_eq!(powers.excess[0], "holds ALL PRIVILEGES on *.*");
    let user = unique_name("reader");
    server.execute(&powers.role_sql.replace("tally_reader", &user)).await;
    assert!(
        execute(&server.url_as(&user), "SELECT 1").await.is_err(),
        "it is locked until it has a password"
    );
    server.execute(&format!("ALTER USER {user} IDENTIFIED BY 'secret' ACCOUNT UNLOCK")).await;

    let url = server.url_as(&format!("{user}:secret"));
    let reader = open(&url).await;
    assert_eq!(table_names(&reader), ["t", "v"]);
    assert_eq!(reader.catalog().tables()[0].primary_key, ["n"]);
    assert_eq!(row(&reader, reader.catalog().tables()[1].view_sql.as_ref().unwrap()).await, ["1"]);
    for write in [
        "DELETE FROM t",
        "DROP TABLE t",
        "CREATE TEMPORARY TABLE u (n int)",
        "LOCK TABLES t READ",
        "SELECT 1 INTO OUTFILE 'x'",
    ] {
        assert!(execute(&url, write).await.unwrap_err().to_string().contains("denied"), "{write}");
    }
    let excess = async || connect(&url).unwrap().privileges().await.unwrap().excess;
    assert_eq!(excess().await, [""; 0]);
    server.execute(&format!("GRANT SELECT (n), UPDATE (n) ON t TO {user}")).await;
    assert!(excess().await[0].starts_with("holds UPDATE on "));
}

#[tokio::test]
async fn a_star_is_not_read_by_a_schema_that_has_fallen_behind() {
    let server = mariadb("CREATE TABLE t (name text, email text); INSERT INTO t VALUES ('a', 'b')").await;
    let reader = open(&server.url()).await;
    server.execute("ALTER TABLE t MODIFY email text FIRST").await;
    let outcome = reader.query("SELECT * FROM t").await;
    assert!(
        matches!(&outcome, Err(QueryError::Unavailable(why)) if why.contains("just changed")),
        "{outcome:?}"
    );
}
