//! One query over two configured databases.

use tallybot::domain::{Ask, Asker, Origin, Progress, Question, ResultRef, Status};

use super::*;
use crate::support::plans;

const DESK: &str = r#"
    CREATE TABLE "Tickets" (id INTEGER PRIMARY KEY, "CustomerId" INTEGER, email TEXT, hours INTEGER, password TEXT);
    INSERT INTO "Tickets" VALUES (1, 1, 'ada@example.org', 2, 'Xk3!a9'), (2, 1, 'ada@example.org', 3, 'Zq7#b1'),
        (3, 3, 'cy@example.org', 7, 'Lm4$c8'), (4, 8, 'hal@example.org', 1, 'Pv2%d6');"#;
const HOURS: &str = "SELECT c.country, sum(t.hours) AS hours FROM customers c
                     JOIN desk.tickets t ON t.customerid = c.id GROUP BY 1 ORDER BY 1";

async fn two(own: TestDatabase, desk: &TestDatabase, settings: &str) -> Shop {
    on(own, &format!("{settings}\n[databases.desk]\nurl = '{}'", desk.url())).await
}

#[tokio::test]
async fn tables_of_two_engines_join_under_both_policies() {
    for (own, desk) in [
        (servers::postgres(SHOP).await, servers::sqlite(DESK).await),
        (servers::sqlite(SHOP).await, servers::postgres(DESK).await),
    ] {
        let shop = two(own, &desk, "").await;
        assert_eq!(rows(&shop.run("sql", HOURS, &[]).await), "Chile 7; Peru 5");
        let by_email = "SELECT c.name, t.email FROM customers c JOIN desk.tickets t ON t.email = c.email WHERE t.hours > 5";
        assert_eq!(rows(&shop.run("sql", by_email, &[]).await), "Cy [hidden]");
        assert_says(&shop.run("sql", "SELECT substr(email, 1, 3) FROM desk.tickets", &[]).await, "is masked");
        assert_ne!(shop.run("sql", "SELECT password FROM desk.tickets", &[]).await["status"], "answered");
    }
}

#[tokio::test]
async fn a_side_that_is_cut_gives_no_figure_until_it_is_added_up() {
    let desk = servers::postgres(DESK).await;
    let shop = two(servers::sqlite(SHOP).await, &desk, "limits.rows = 3").await;
    let summed = "WITH t AS (SELECT customerid, sum(hours) AS hours FROM desk.tickets GROUP BY 1)
                  SELECT sum(t.hours) AS hours FROM customers c JOIN t ON t.customerid = c.id";
    shop.model.reply(plans::query(HOURS, "Hours", "none", "{hours}"));
    shop.model.reply(plans::query(summed, "Hours", "none", "{hours}"));
    assert_eq!(rows(&shop.run("ask", "How many hours went into our customers' tickets?", &[]).await), "12");
    let requests = shop.model.requests();
    assert!(requests[0].last_message().contains("# Another database: desk"));
    assert!(requests[1].last_message().contains("must first fetch the rows of desk.tickets"));
}

#[tokio::test]
async fn the_other_databases_row_filter_holds() {
    let desk = servers::sqlite(DESK).await;
    let policy = "[databases.desk.policy]\ndefault_role = 'few'\nroles.few.rows = {tickets = 'hours < 3'}";
    let mut shop = two(servers::sqlite(SHOP).await, &desk, policy).await;
    shop.tally.set("TALLY_AS_USER", "ann");
    let answer = shop.run("sql", HOURS, &[]).await;
    assert_eq!(rows(&answer), "Peru 2");
    assert_says(&answer, "Only the rows of desk.tickets that you may see");
}

#[tokio::test]
async fn sql_that_names_both_databases_needs_no_default() {
    let (own, desk) = (servers::sqlite(SHOP).await, servers::sqlite(DESK).await);
    let mut shop =
        two(servers::sqlite("").await, &desk, &format!("[databases.shop]\nurl = '{}'", own.url())).await;
    shop.tally.set("TALLY_DATABASE_URL", "");
    let sql = HOURS.replace("customers", "shop.customers");
    assert_eq!(rows(&shop.run("sql", &sql, &[]).await), "Chile 7; Peru 5");
}

const DESK_ROLES: &str = "[databases.desk.policy.roles.all]
[databases.desk.policy.roles.few]
rows = {tickets = 'hours < 3'}";

fn ann(role: &str) -> Asker {
    Asker { role: Some(role.into()), ..Asker::new(Origin::Http, "ann") }
}

#[tokio::test]
async fn a_stored_answer_needs_the_rights_on_the_other_database_too() {
    let desk = servers::sqlite(DESK).await;
    let shop = two(servers::sqlite(SHOP).await, &desk, DESK_ROLES).await;
    let service = shop.tally.service().await;
    let ask = Ask::Sql { sql: HOURS.into(), chart: Default::default() };
    let answer = service.turn(Question::new("one", ann("all"), ask), &Progress::default()).await;
    assert_eq!(answer.status, Status::Answered, "{}", answer.text);
    for (role, may_see) in [("all", true), ("few", false), ("none", false)] {
        assert_eq!(service.stored_answer(&answer.id, &ann(role)).await.is_ok(), may_see, "{role}");
        assert_eq!(service.may_be_sent(&answer.id, &ann(role)).await.unwrap(), may_see, "{role}");
    }
    let export = Question::new("one", ann("few"), Ask::Question("Export to Excel".into()));
    assert!(service.turn(export, &Progress::default()).await.results.is_empty());
}

#[tokio::test]
async fn a_plan_over_two_databases_is_neither_cached_nor_verified() {
    let desk = servers::sqlite(DESK).await;
    let shop = two(servers::sqlite(SHOP).await, &desk, DESK_ROLES).await;
    shop.model.respond(|_| plans::query(HOURS, "Hours", "none", "Here."));
    let service = shop.tally.service().await;
    let question = Question::new("one", Asker::operator(), Ask::Question("Desk hours by country?".into()));
    let answer = service.turn(question, &Progress::default()).await;
    assert_eq!((answer.status, answer.cached_under), (Status::Answered, None));
    let result = ResultRef { answer: answer.id, position: 0 };
    let refusal = service.verify(&Asker::operator(), &result).await.unwrap().unwrap_err();
    assert!(refusal.to_string().contains("a second database"), "{refusal}");
}
