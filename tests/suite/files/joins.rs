//! A file in a query: small ones travel to the engine, and large ones are joined here.

use itertools::Itertools;
use tallybot::domain::{Progress, ThreadMessage};

use super::*;
use crate::support::plans;
use crate::support::tally::question;

/// More rows than travel to MariaDB, or bytes than travel to the others. Ids run from 2.
fn large() -> String {
    let rows = (2..6_002).map(|id| format!("{id},{},2024-0{}-15,{}\n", id % 7, 1 + id % 2, "x".repeat(720)));
    format!("id,units,day,pad\n{}", rows.format(""))
}

#[tokio::test]
async fn a_join_says_what_was_read_and_what_found_no_match() {
    let shop = shop("").await;
    let sql = "WITH own AS (SELECT DISTINCT customer_id AS id FROM leads)
               SELECT sum(o.total) FROM own JOIN orders o ON o.customer_id = own.id WHERE o.total > 20";
    let answer = shop.run("sql", sql, &["leads.csv"]).await;
    assert_eq!(rows(&answer), "65");
    assert_says(&answer, "Read 3 rows and 3 columns as leads.");
    assert_says(&answer, "1 of the 3 rows of leads has no match in orders.customer_id.");
}

#[tokio::test]
async fn the_guard_and_the_checks_see_a_file() {
    let shop = shop("").await;
    assert_eq!(shop.run("sql", "DELETE FROM leads", &["leads.csv"]).await["status"], "refused");
    let doubled = "SELECT sum(l.budget) FROM leads l JOIN orders o ON o.customer_id = l.customer_id";
    assert_eq!(shop.run("sql", doubled, &[]).await["results"][0]["findings"][0]["kind"], "fan_out");
}

#[tokio::test]
async fn a_sum_of_amounts_that_stayed_text_is_not_trusted() {
    let shop = shop("").await;
    shop.tally.write("in/due.csv", "name,amount,code\nA,\"1,200\",7\nB,300,8\nC,pending,x\n");
    for (column, is_wrong) in [("amount", true), ("code", false)] {
        let sql = format!("SELECT sum({column}) FROM due");
        let (_, answer) = shop.tally.json(&["sql", &sql, "--file=in/due.csv"]).await;
        assert_eq!(answer["results"][0]["findings"][0]["severity"] == "wrong", is_wrong, "{answer}");
    }
}

#[tokio::test]
async fn a_stated_reading_outranks_the_other_columns() {
    let shop = shop("").await;
    shop.tally.write("in/days.csv", "a,b\n13/02/2024,03/04/2024\n");
    let (_, answer) =
        shop.tally.json(&["sql", "SELECT * FROM days", "--file=in/days.csv", "--reading=month-first"]).await;
    assert_eq!(rows(&answer), "2024-02-13 2024-03-04");
}

#[tokio::test]
async fn a_file_never_hides_a_table_of_its_name() {
    let shop = shop("").await;
    shop.tally.write("in/orders.csv", "id,note\n1,a\n2,b\n");
    let sql = "SELECT (SELECT count(*) FROM orders), (SELECT count(*) FROM orders_file)";
    let answer = shop.run("sql", sql, &["orders.csv"]).await;
    assert_eq!(rows(&answer), "4 2");
    assert_says(&answer, "as orders_file");
}

#[tokio::test]
async fn a_large_file_keeps_the_engines_meaning_or_is_refused() {
    for database in [servers::sqlite(SHOP).await, servers::postgres(SHOP).await, servers::mariadb(SHOP).await]
    {
        let is_sqlite = database.url().starts_with("sqlite");
        let shop = on(database, "").await;
        shop.tally.write("in/big.csv", large());
        let sql = "SELECT c.country, sum(b.units * o.total) / 2.0 AS half FROM big b JOIN customers c ON c.id = b.id
                   JOIN (SELECT customer_id, sum(total) AS total FROM orders GROUP BY 1) o ON o.customer_id = c.id
                   WHERE b.pad <> '' AND c.name <> 'Nobody' GROUP BY c.country ORDER BY half DESC";
        assert_eq!(rows(&shop.run("sql", sql, &["big.csv"]).await), "Chile 120; Peru 40");
        if !is_sqlite {
            let sql = "SELECT count(*) FROM big WHERE pad <> '' AND CAST(day AS date) = DATE '2024-01-15'";
            assert_eq!(rows(&shop.run("sql", sql, &[]).await), "3000");
            let answer = shop.run("sql", "SELECT max(day) - min(day) FROM big WHERE pad <> ''", &[]).await;
            assert_says(&answer, "may mean something else");
        }
    }
}

#[tokio::test]
async fn a_side_that_is_cut_gives_no_figure() {
    let shop = on(servers::postgres(SHOP).await, "limits.rows = 3").await;
    shop.tally.write("in/big.csv", large());
    let sql = "SELECT sum(o.total) FROM big b JOIN orders o ON o.customer_id = b.id WHERE b.pad <> ''";
    let answer = shop.run("sql", sql, &["big.csv"]).await;
    assert_eq!(answer["results"], serde_json::json!([]));
    assert_says(&answer, "must first fetch the rows of orders");
    assert_eq!(rows(&shop.run("sql", &format!("{sql} AND o.total > 30"), &[]).await), "120");
}

#[tokio::test]
async fn a_file_with_two_readings_is_asked_about_and_its_question_then_answered() {
    let shop = shop("").await;
    shop.tally.write("in/days.csv", "id,day\n1,03/04/2025\n2,11/01/2025\n");
    let asked = shop.run("sql", "SELECT min(day) FROM days", &["days.csv"]).await;
    assert_eq!(asked["status"], "clarify");
    assert_eq!(shop.run("ask", "dunno", &[]).await["options"], asked["options"]);
    let answer = shop.run("ask", asked["options"][1].as_str().unwrap(), &[]).await;
    assert_eq!(rows(&answer), "2025-03-04");
    assert_says(&answer, "Read 2 rows");
    let told = ["sql", "SELECT min(day) FROM days", "--file=in/days.csv", "--reading=day-first"];
    assert_eq!(rows(&shop.tally.json(&told).await.1), "2025-01-11");
}

#[tokio::test]
async fn a_file_is_asked_about_in_the_askers_language() {
    let shop = shop("").await;
    shop.tally.write("in/tage.csv", "nr,tag\n1,03/04/2025\n");
    shop.model.reply(plans::query("SELECT tag FROM tage", "Tag", "none", "{tag}"));
    assert_says(
        &shop.run("ask", "Welcher Tag steht in der Datei, die ich schicke?", &["tage.csv"]).await,
        "Tag oder der Monat",
    );
    let answer = shop.run("ask", "Tag zuerst", &[]).await;
    assert_eq!(rows(&answer), "2025-04-03");
    assert_says(&answer, "1 Zeile und 2 Spalten als tage gelesen.");
}

#[tokio::test]
async fn a_file_that_cannot_be_read_stops_its_question() {
    let shop = shop("").await;
    shop.tally.write("in/scan.csv", b"%PDF-1.7\n\0\0");
    let answer = shop.run("ask", "Who is in it?", &["scan.csv"]).await;
    assert_says(&answer, "scan.csv: The file is a PDF");
    assert!(shop.model.requests().is_empty());
    assert_eq!(shop.tally.run(&["ask", "Who?", "--file", "absent.csv"]).await.code, 2);
}

#[tokio::test]
async fn a_long_pasted_list_is_a_table_that_no_prompt_or_log_holds() {
    let shop = shop("").await;
    let sql = "SELECT count(*) AS known FROM pasted_list WHERE value IN (SELECT id FROM customers)";
    shop.model.reply(plans::query(sql, "Known", "none", "{known} are customers."));
    let ids = [2, 3].into_iter().chain(700_001..700_899).join(", ");
    let answer = shop.run("ask", &format!("Which of these are customers? {ids}"), &[]).await;
    assert_eq!(rows(&answer), "2");
    assert_says(&answer, "898 of the 900 rows of pasted_list have no match in customers.id.");
    let audit = shop.tally.run(&["audit", "--json"]).await.stdout;
    assert!(audit.contains("[pasted list]") && !(audit + &shop.prompts()).contains("700500"));
}

#[tokio::test]
async fn a_list_that_was_pasted_earlier_in_the_thread_is_a_table_too() {
    let shop = shop("").await;
    let sql = "SELECT count(*) AS known FROM pasted_list WHERE value IN (SELECT id FROM customers)";
    shop.model.reply(plans::query(sql, "Known", "none", "{known} are customers."));
    let text = format!("From the fair: {}", [2, 3].into_iter().chain(700_001..700_099).join(", "));
    let mut asked = question("thread", "Which of those are customers?");
    asked.context.push(ThreadMessage { author: "Bo".into(), text });
    let answer = shop.tally.service().await.turn(asked, &Progress::default()).await;
    assert_eq!(answer.text, "2 are customers.");
    assert!(shop.prompts().contains("From the fair") && !shop.prompts().contains("700001"));
}

#[tokio::test]
async fn beside_a_large_file_a_day_is_its_midnight_and_rounding_keeps_its_meaning() {
    let shop = on(servers::postgres(SHOP).await, "").await;
    shop.tally.write("in/big.csv", large());
    for kind in ["timestamp", "timestamptz"] {
        let sql = format!(
            "WITH t AS (SELECT CAST('2024-01-15' AS {kind}) AS moment FROM customers WHERE id = 1)
             SELECT count(*) FROM big b JOIN t ON t.moment = b.day WHERE b.pad <> ''"
        );
        assert_eq!(rows(&shop.run("sql", &sql, &["big.csv"]).await), "3000", "{kind}");
    }
    let since = "SELECT count(*) FROM big WHERE pad <> '' AND day >= '2024-02-15 00:00:00'";
    assert_eq!(rows(&shop.run("sql", since, &[]).await), "3000");
    let truth = "SELECT count(*) FROM (SELECT id > 0 AS yes FROM big WHERE pad <> '') t WHERE yes = 'true'";
    assert_ne!(shop.run("sql", truth, &[]).await["results"][0]["rows"], serde_json::json!([[0]]));
    let rounded = "SELECT round(max(id), -3) FROM big WHERE pad <> ''";
    assert_says(&shop.run("sql", rounded, &[]).await, "may mean something else");
}
