//! What a finding rests on, and what each basis may do to an answer.

use serde_json::{Value, json};
use tallybot::domain::{Basis, Dialect, Finding, Severity};

use super::nursery::Nursery;
use crate::support::servers::{self, TestDatabase};
use crate::support::tally::Tally;

const TWO_SUSPICIONS: &str =
    "SELECT SUM(total - discount) AS net FROM orders WHERE discount <> 2 OR status = 'paid'";

async fn on(script: &str) -> (Tally, TestDatabase) {
    let database = servers::sqlite(script).await;
    let tally = Tally::default().env("TALLY_DATABASE_URL", database.url());
    (tally.settings("[knowledge]\nwait_seconds = 300\n[audit]\nbudget_seconds = 300\n"), database)
}

/// The severity and basis of each finding of an answer that was given.
async fn grades(tally: &Tally, arguments: &[&str]) -> Vec<Value> {
    let (code, answer) = tally.json(arguments).await;
    assert_eq!(code, 0, "{answer}");
    let results = answer["results"].as_array().unwrap().iter();
    let findings = results.flat_map(|result| result["findings"].as_array().unwrap());
    findings.map(|it| json!([it["severity"], it["basis"]])).collect()
}

#[test]
fn a_stored_finding_opens_with_or_without_a_basis() {
    let open = |stored: Value| {
        let mut whole = json!({"kind": "fan_out", "message": "Counted twice.", "remedy": ""});
        whole.as_object_mut().unwrap().extend(stored.as_object().unwrap().clone());
        let finding: Finding = serde_json::from_value(whole).unwrap();
        assert_eq!(serde_json::from_value::<Finding>(json!(finding)).unwrap(), finding);
        (finding.severity(), finding.basis())
    };
    assert_eq!(open(json!({"severity": "wrong"})), (Severity::Wrong, Basis::Proved));
    assert_eq!(open(json!({"severity": "qualifies"})), (Severity::Qualifies, Basis::Suspected));
    assert_eq!(
        open(json!({"severity": "wrong", "basis": "suspected"})),
        (Severity::Qualifies, Basis::Suspected)
    );
}

#[tokio::test]
async fn an_answer_shows_one_suspicion_and_a_verified_example_none() {
    let (tally, _database) = on(&Nursery { dialect: Dialect::Sqlite, keys: true }.script()).await;
    assert_eq!(grades(&tally, &["sql", TWO_SUSPICIONS]).await, [json!(["qualifies", "suspected"])]);

    let example = json!([{"id": "net", "question": "Net sales", "sql": TWO_SUSPICIONS, "verified": true}]);
    let corpus = tally.write("corpus/examples.yaml", example.to_string());
    let tally = tally.env("TALLY_CORPUS", corpus.parent().unwrap().to_str().unwrap());
    assert_eq!(grades(&tally, &["ask", "Net sales"]).await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_product_is_wrong_only_where_the_join_leaves_part_of_a_key_open() {
    let (tally, _database) = on("CREATE TABLE sales (id INTEGER PRIMARY KEY, week INTEGER, amount REAL);
        CREATE TABLE rates (week INTEGER, money TEXT, rate REAL, PRIMARY KEY (week, money));
        CREATE TABLE splits (week INTEGER, team TEXT, share REAL, PRIMARY KEY (week, team));
        INSERT INTO sales VALUES (1, 1, 40), (2, 1, 60), (3, 2, 10);
        INSERT INTO rates VALUES (1, 'CHF', 0.9), (1, 'NOK', 10), (2, 'CHF', 0.8), (2, 'NOK', 11);
        INSERT INTO splits VALUES (1, 'east', 0.3), (1, 'west', 0.7), (2, 'east', 0.5), (2, 'west', 0.5);")
    .await;
    let converted = "SELECT SUM(s.amount * r.rate) FROM sales s JOIN rates r USING (week)";
    assert_eq!(grades(&tally, &["sql", converted]).await, [json!(["wrong", "proved"])]);
    for sql in [
        &format!("{converted} WHERE money = 'CHF'"),
        &format!("{converted} GROUP BY money"),
        "SELECT SUM(s.amount * t.share) FROM sales s JOIN splits t USING (week)",
    ] {
        assert_eq!(grades(&tally, &["sql", sql]).await, [] as [Value; 0], "{sql}");
    }
}

#[tokio::test]
async fn two_lists_may_be_multiplied_pair_by_pair() {
    let (tally, _database) =
        on("CREATE TABLE tastes (buyer TEXT, style TEXT, liking INTEGER, PRIMARY KEY (buyer, style));
        CREATE TABLE skills (band TEXT, style TEXT, level INTEGER, PRIMARY KEY (band, style));
        INSERT INTO tastes VALUES ('a', 'folk', 2), ('b', 'folk', 3);
        INSERT INTO skills VALUES ('x', 'folk', 1), ('y', 'folk', 4);")
        .await;
    let sql = "SELECT buyer, SUM(liking * level) FROM tastes JOIN skills USING (style) GROUP BY buyer";
    assert_eq!(grades(&tally, &["sql", sql]).await, [] as [Value; 0]);
}

#[tokio::test]
async fn a_month_may_be_compared_in_the_form_in_which_it_is_stored() {
    let months = (0..60).map(|n| format!("({}{:02}, {n})", 2018 + n / 12, n % 12 + 1));
    let rows = months.collect::<Vec<_>>().join(", ");
    let (tally, _database) = on(&format!(
        "CREATE TABLE rain (date INTEGER, mm INTEGER); INSERT INTO rain VALUES {rows}, ('Source: gauges', NULL);"
    ))
    .await;
    let since = |bound: &str| format!("SELECT SUM(mm) FROM rain WHERE date >= {bound}");
    assert_eq!(grades(&tally, &["sql", &since("202001")]).await, [] as [Value; 0]);
    assert_eq!(grades(&tally, &["sql", &since("'2020-01-01'")]).await, [json!(["qualifies", "suspected"])]);
}

#[tokio::test]
async fn an_average_of_looked_up_values_is_not_wrong_while_keys_are_unknown() {
    let database = servers::sqlite(
        "CREATE TABLE starts (driver TEXT); CREATE TABLE drivers (driver TEXT, age INTEGER);
        INSERT INTO starts VALUES ('a'), ('a'), ('b'); INSERT INTO drivers VALUES ('a', 20), ('b', 40);",
    )
    .await;
    let checker = super::Checker::knowing(&database.url(), "", false, chrono_tz::UTC).await;
    let found = checker.check("SELECT AVG(age) FROM starts JOIN drivers USING (driver)", None).await;
    assert_eq!(found.findings.iter().map(Finding::basis).collect::<Vec<_>>(), [Basis::Suspected]);
}

#[tokio::test]
async fn rows_that_cannot_be_told_apart_are_reported_as_not_checked() {
    let (tally, _database) =
        on("CREATE TABLE tips (shop TEXT, amount INTEGER); CREATE TABLE shops (shop TEXT);
        INSERT INTO tips VALUES ('a', 5), ('a', 5); INSERT INTO shops VALUES ('a'), ('b'), ('b');")
        .await;
    let sql =
        "SELECT SUM(amount) FROM (SELECT * FROM tips UNION ALL SELECT * FROM tips) t JOIN shops USING (shop)";
    let (_, answer) = tally.json(&["sql", sql]).await;
    assert_eq!(answer["results"][0]["findings"], json!([]));
    assert!(
        answer["text"].as_str().unwrap().contains("could not be checked for rows counted twice"),
        "{answer}"
    );
}

#[tokio::test]
async fn in_takes_a_name_on_sqlite_and_the_policy_still_holds() {
    let (tally, _database) = on("CREATE TABLE picks (n INTEGER); INSERT INTO picks VALUES (2);
        CREATE TABLE users (id INTEGER, password TEXT); INSERT INTO users VALUES (1, 'sesame');")
    .await;
    for sql in ["SELECT 2 IN picks", "WITH p AS (SELECT n + 1 FROM picks) SELECT 3 IN p AND 2 NOT IN p"] {
        assert_eq!(tally.json(&["sql", sql]).await.1["results"][0]["rows"], json!([[1]]), "{sql}");
    }
    for sql in
        ["SELECT (1, 'sesame') IN users", "WITH p AS (SELECT password FROM users) SELECT 'sesame' IN p"]
    {
        assert_ne!(tally.json(&["sql", sql]).await.1["results"][0]["rows"], json!([[1]]), "{sql}");
    }
}

#[tokio::test]
async fn a_suspicion_reaches_the_curators_digest_once_it_recurs() {
    let (tally, _database) = on(&Nursery { dialect: Dialect::Sqlite, keys: true }.script()).await;
    for times in 1..=3 {
        let (_, answer) = tally.json(&["sql", TWO_SUSPICIONS]).await;
        let message = &answer["results"][0]["findings"][0]["message"];
        let expected = if times == 3 { json!([[message, 3]]) } else { json!([]) };
        assert_eq!(tally.json(&["learn", "digest"]).await.1["suspicions"], expected);
    }
}
