//! Databases and their corpora.

use super::{SECRET, doctor};
use crate::support::servers;
use crate::support::tally::Tally;

const SALES: &str =
    "CREATE TABLE sales (city TEXT, amount INTEGER); INSERT INTO sales VALUES ('Oslo', 5), ('Lima', 3);";

fn reading(url: impl AsRef<str>) -> Tally {
    Tally::default().env("TALLY_DATABASE_URL", url)
}

#[tokio::test]
async fn a_database_that_cannot_be_reached_fails_without_its_password() {
    let stranger = servers::postgres("").await.url_as(&format!("stranger:{SECRET}"));
    for (url, cause) in [
        (stranger, "stranger"),
        (format!("oracle://user:{SECRET}@127.0.0.1/sales"), "must start with"),
        (format!("postgres://user:{SECRET}#1@127.0.0.1/sales"), "Percent-encode"),
        ("sqlite:missing.sqlite".into(), "missing.sqlite"),
    ] {
        doctor(&reading(url)).await.fails_only("database", &[cause, "TALLY_DATABASE_URL"]).says(
            "chart",
            "ok",
            &[],
        );
    }
}

#[tokio::test]
async fn a_role_must_read_tables_and_write_none() {
    let [reader, writer, blind] = ["reader", "writer", "blind"].map(servers::unique_name);
    let database = servers::postgres(&format!(
        "{SALES} CREATE ROLE {reader} LOGIN; CREATE ROLE {writer} LOGIN; CREATE ROLE {blind} LOGIN;
         GRANT SELECT ON sales TO {reader}; GRANT SELECT, DELETE ON sales TO {writer};"
    ))
    .await;
    let checked_as = async |user: &str| doctor(&reading(database.url_as(&format!("{user}:{SECRET}")))).await;
    checked_as(&reader).await.says("role", "ok", &[]).says("tables", "ok", &["1 table: sales"]);
    checked_as(&writer).await.fails_only("role", &[&writer, "CREATE ROLE"]);
    checked_as("postgres").await.fails_only("role", &["superuser"]);
    checked_as(&blind).await.fails_only("tables", &["SELECT"]);
}

#[tokio::test]
async fn every_example_is_run_and_each_broken_one_is_named() {
    let database = servers::sqlite(SALES).await;
    let tally = reading(database.url()).env("TALLY_CORPUS", "corpus");
    doctor(&tally).await.fails_only("corpus", &["TALLY_CORPUS"]);
    tally.write("corpus/examples.yaml", "- id: one\n  question: [");
    doctor(&tally).await.fails_only("corpus", &["examples.yaml"]).says("tables", "ok", &["sales"]);
    tally.write(
        "corpus/examples.yaml",
        "- {id: total, question: Total, sql: SELECT sum(amount) FROM sales, verified: true}
- {id: cities, question: Cities, sql: SELECT * FROM sales, chart: {type: bar, x: city, y: amount}}
- {id: towns, question: Towns, sql: SELECT city FROM sales}",
    );
    doctor(&tally).await.says("corpus", "ok", &["3 examples"]);
    database.execute("ALTER TABLE sales RENAME COLUMN city TO place").await;
    doctor(&tally).await.fails_only("corpus", &["towns", "city"]).says(
        "corpus",
        "warning",
        &["cities", "chart"],
    );
}

#[tokio::test]
async fn each_named_database_is_checked_by_itself() {
    let database = servers::sqlite(SALES).await;
    let settings =
        format!("[databases.sales]\nurl = '{}'\n[databases.lost]\nurl = 'sqlite:lost'", database.url());
    let report = doctor(&Tally::default().settings(&settings)).await;
    report.fails_only("database lost", &[]).says("tables sales", "ok", &["sales"]);
}

#[tokio::test]
async fn protected_columns_are_listed_and_a_rule_that_does_not_fit_fails() {
    let database = servers::sqlite(
        "CREATE TABLE people (name TEXT, email TEXT, password_hash TEXT);
         INSERT INTO people VALUES ('Ann', 'ann@example.com', 's3cr3t');",
    )
    .await;
    let checked_with = async |settings: &str| doctor(&reading(database.url()).settings(settings)).await;
    checked_with("").await.says(
        "protected",
        "ok",
        &["Denied: people.password_hash.", "Masked: people.email."],
    );
    checked_with("[policy]\ndeny = ['people.salery']").await.fails_only("protected", &["salery"]);
    checked_with("[policy.roles.east.rows]\npeople = 'regoin = 1'")
        .await
        .fails_only("protected", &["regoin"]);
}
