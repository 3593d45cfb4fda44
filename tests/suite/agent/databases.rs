//! Several named databases in one bot.

use tallybot::domain::{Ask, Asker, Origin, Progress, Question};

use super::*;
use crate::support::plans;

async fn two(top: &str) -> (Shop, [servers::TestDatabase; 2]) {
    let named =
        async |name: &str| servers::sqlite(&format!("CREATE TABLE which AS SELECT '{name}' AS name")).await;
    let (sales, people, mut shop) = (named("sales").await, named("people").await, shop().await);
    shop.model.respond(|_| plans::query("SELECT name FROM which", "Which", "none", "Read {name}"));
    shop.tally
        .write("people/examples.yaml", "- {id: a, question: Headcount, sql: SELECT 7 AS n, verified: true}");
    shop.tally = shop.tally.env("TALLY_DATABASE_URL", "").env("PEOPLE_URL", people.url()).settings(&format!(
        "{top}\n[databases.sales]\nurl = '{}'\n[databases.people]\nurl_variable = 'PEOPLE_URL'\ncorpus = 'people'\nchannels = ['C9']",
        sales.url()
    ));
    (shop, [sales, people])
}

#[tokio::test]
async fn a_question_names_its_database_and_the_thread_keeps_it() {
    let (shop, _databases) = two("default_database = 'sales'").await;
    assert_eq!(text(&shop.say("a", "How many are there?").await), "Read sales.\nDatabase: sales");
    assert_says(&shop.say("b", "In People, how many?").await, "Read people");
    assert_says(&shop.say("b", "And those in sales?").await, "Read people");
    assert_says(&shop.say("b", "Now the sales database").await, "Read sales");
    assert!(!shop.model.requests().last().unwrap().last_message().contains("how many"));
    let verified = shop.say("c", "people: headcount").await;
    assert_eq!((&verified["results"][0]["rows"][0][0], &verified["database"]), (&7.into(), &"people".into()));
    assert_says(
        &shop.tally.json(&["sql", "SELECT name FROM which", "--db", "people"]).await.1,
        "Name: people",
    );
}

#[tokio::test]
async fn with_no_default_the_channel_decides_or_tally_asks() {
    let (shop, _databases) = two("").await;
    assert_eq!(
        text(&shop.say("a", "How many are there?").await),
        "Which database is that about?\n1. people\n2. sales"
    );
    assert_says(&shop.say("a", "sales").await, "Read sales");
    assert!(shop.model.requests()[0].last_message().ends_with("How many are there?"));

    let asker = Asker { origin: Origin::Terminal, channel: Some("C9".into()), ..Asker::operator() };
    let question = Question::new("b", asker, Ask::Question("How many?".into()));
    assert_eq!(shop.tally.service().await.turn(question, &Progress::default()).await.text, "Read people.");
}
