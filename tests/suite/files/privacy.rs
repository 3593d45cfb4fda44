//! What a file may reveal of the database, and the model may see of a file.

use itertools::Itertools;

use super::*;
use crate::support::plans;

const BY_EMAIL: &str =
    "SELECT l.e_mail, c.email, c.name FROM leads l JOIN customers c ON lower(l.e_mail) = c.email ORDER BY 3";

#[tokio::test]
async fn the_asker_sees_their_addresses_and_the_model_never_does() {
    let shop = shop("").await;
    shop.model.reply(plans::look(&["SELECT * FROM leads"], &[]));
    shop.model.reply(plans::explained(BY_EMAIL, "Known leads", "none", "{e_mail} is one."));
    shop.model.reply(plans::reply("Gladly."));
    let answer = shop.run("ask", "Which are customers, and why?", &["leads.csv"]).await;
    assert_eq!(rows(&answer), "ADA@example.org [hidden 1] Ada; bo@example.org [hidden 2] Bo");
    shop.run("ask", "Can you go on?", &[]).await;
    let prompts = shop.prompts();
    assert!(prompts.contains("e_mail text") && prompts.contains("1000.25"), "{prompts}");
    assert!(!prompts.contains("@example."), "{prompts}");
    let trace = shop.tally.run(&["trace", answer["id"].as_str().unwrap()]).await.stdout;
    let kept = trace + &shop.tally.run(&["audit", "--json"]).await.stdout;
    assert!(kept.contains("leads.csv") && !kept.contains("@example.") && !kept.contains("1000.25"), "{kept}");
}

#[tokio::test]
async fn the_prompt_quotes_a_files_categories_and_not_its_people() {
    let shop = shop("").await;
    let names = ["Ines Moreau", "Tariq Aziz", "Wen Liu", "Olga Berg", "Sam Okoro", "Eva Novak"];
    let row = |(id, name)| {
        format!("{name},p{id}@example.org,Hunter2!x,{},Owes {name} a call", ["gold", "basic"][id % 2])
    };
    shop.tally.write(
        "in/members.csv",
        format!("name,email,password,tier,notes\n{}", names.iter().enumerate().map(row).join("\n")),
    );
    shop.model.reply(plans::reply("Noted."));
    shop.run("ask", "What is in here?", &["members.csv"]).await;
    let prompts = shop.prompts();
    assert!(
        prompts.contains("tier: '")
            && !prompts.contains("Hunter2")
            && names.iter().all(|name| !prompts.contains(name)),
        "{prompts}"
    );
}

#[tokio::test]
async fn an_engines_error_quotes_nothing_of_the_file() {
    let shop = on(servers::postgres(SHOP).await, "").await;
    let failed = shop.run("sql", "SELECT CAST(e_mail AS integer) FROM leads", &["leads.csv"]).await;
    assert!(failed["status"] == "failed" && !failed.to_string().contains("@example"), "{failed}");
    assert_says(&shop.run("sql", "SELECT budgit FROM leads", &[]).await, "\"budgit\" does not exist");
}

#[tokio::test]
async fn look_ups_in_a_masked_column_are_capped_for_the_day() {
    let mut shop = shop("limits.masked_look_ups = 5").await;
    assert_eq!(shop.run("sql", BY_EMAIL, &["leads.csv"]).await["status"], "answered");
    assert_eq!(shop.run("sql", BY_EMAIL, &["leads.csv"]).await["status"], "answered");
    let guesses = ["cy", "di", "ed"].map(|name| format!("{name}@example.org,1")).iter().join("\n");
    shop.tally.write("in/more.csv", format!("email,id\n{guesses}"));
    let within = "SELECT count(*) FROM more WHERE email IN (SELECT email FROM customers)";
    for sql in [within, "SELECT count(*) FROM more JOIN customers USING (email)"] {
        assert_says(&shop.run("sql", sql, &["more.csv"]).await, "limit of 5 look-ups");
    }
    assert_eq!(rows(&shop.run("sql", "SELECT count(*) FROM more JOIN customers USING (id)", &[]).await), "3");
    shop.tally.set("TALLY_NOW", "2025-06-16T09:00:00Z");
    assert_eq!(rows(&shop.run("sql", within, &[]).await), "1");
}

#[tokio::test]
async fn a_file_can_only_be_tested_for_equality_with_a_masked_column() {
    let shop = shop("").await;
    for condition in [
        "c.email < l.e_mail",
        "c.email LIKE l.e_mail",
        "c.email = l.e_mail || c.name",
        "c.email = replace(l.e_mail, 'zed', c.name)",
        "substr(c.email, 1, 1) = l.e_mail",
        "c.email IN (SELECT e_mail FROM leads UNION SELECT name FROM customers)",
    ] {
        let answer = shop
            .run("sql", &format!("SELECT c.id FROM leads l, customers c WHERE {condition}"), &["leads.csv"])
            .await;
        assert_says(&answer, "is masked");
    }
}

#[tokio::test]
async fn a_row_filter_holds_beside_a_file() {
    let mut shop = shop("[policy.roles.chile]\nrows = {customers = \"country = 'Chile'\"}").await;
    shop.tally.set("TALLY_ROLE", "chile");
    let answer = shop.run("sql", KNOWN, &["leads.csv"]).await;
    assert_eq!(rows(&answer), "0");
    assert_says(&answer, "3 of the 3 rows");
}
