//! Several named databases in one bot.

use tallybot::domain::{Ask, Asker, Origin, Progress, Question};

use tallybot::access::Policy;
use tallybot::agent::{Agent, PlanCache};
use tallybot::domain::Dialect;
use tallybot::knowledge::{CorpusSource, Knowledge};
use tallybot::service::{Owner, Source};

use super::*;
use crate::support::plans;
use crate::support::tally::question;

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

#[tokio::test]
async fn an_added_source_is_reached_only_by_its_conversation_until_it_expires() {
    let (shop, other) = (shop().await, servers::sqlite("CREATE TABLE leads (id INTEGER PRIMARY KEY)").await);
    let (service, store, progress) =
        (shop.tally.service().await, shop.tally.store().await, Default::default());
    let (configured, now) = (service.admin().source, service.clock().now().to_utc());
    let knowledge =
        Knowledge::new(CorpusSource::None, store.clone(), "leads".into(), Default::default(), &|_| None);
    service.add_source(Source {
        name: "leads".into(),
        database: tallybot::database::connect(&other.url()).unwrap(),
        agent: Agent {
            model: configured.agent.model.clone(),
            knowledge: knowledge.unwrap(),
            charts: configured.agent.charts.clone(),
            checks: Default::default(),
            keys: Default::default(),
            plans: PlanCache::new(0, store),
        },
        policy: Policy::new(Default::default(), Dialect::Sqlite, None).unwrap().into(),
        awaits_check: false.into(),
        channels: Vec::new(),
        note: None,
        owner: Owner::Conversation("mine".into()),
        expires_at: Some(now.timestamp() + 60),
    });
    shop.model.respond(|_| plans::reply("Hello."));
    let asked =
        async |conversation| service.turn(question(conversation, "leads: hi"), &progress).await.database;
    assert_eq!(asked("mine").await.unwrap(), "leads");
    assert_eq!(asked("theirs").await.unwrap(), configured.name);
    service.clock().set(now + chrono::Duration::seconds(60));
    assert_eq!(asked("mine").await.unwrap(), configured.name);
}
