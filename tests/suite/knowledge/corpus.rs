use chrono::NaiveDate;
use serde_json::json;
use tallybot::domain::{ChartChoice, Query};
use tallybot::knowledge::{CorpusSource, Export, Knowledge, Rating};

use super::{Bench, patient, tally};
use crate::support::servers::{on_both_stores, sqlite};

const TODAY: NaiveDate = NaiveDate::from_ymd_opt(2026, 7, 10).unwrap();
const LATER: NaiveDate = NaiveDate::from_ymd_opt(2026, 8, 10).unwrap();

async fn bench() -> Bench {
    Bench::new(sqlite("CREATE TABLE t (n)").await)
}

fn query(title: &str, sql: &str) -> Query {
    Query { title: title.into(), sql: sql.into(), ..Query::default() }
}

#[tokio::test]
async fn an_edit_is_noticed_and_a_mistake_keeps_the_last_good_version() {
    let bench = bench().await;
    bench.write(
        "examples.yml",
        "- {id: a, question: Sales, sql: SELECT 1, verified: true, chart: bar x=a y=b}",
    );
    let knowledge = bench.knowledge(patient()).await;
    let sql = async |question: &str| knowledge.verified(question, TODAY).await.map(|query| query.sql);
    assert_eq!((sql(" SALES?").await, sql("Sales today").await), (Some("SELECT 1".into()), None));
    let chart = knowledge.verified("Sales", TODAY).await.unwrap().chart;
    assert_eq!(chart, ChartChoice::Spec(json!({"type": "bar", "x": "a", "y": "b"})));

    bench.write("examples.yml", "- {id: a, question: Sales, sql: SELECT 22, verified: true}\n- {id: b, question: Draft, sql: SELECT 3}");
    assert_eq!((sql("Sales").await, sql("Draft").await), (Some("SELECT 22".into()), None));
    bench.write("examples.yml", "\n- {id: a, question: Sales}");
    assert_eq!(sql("Sales").await.unwrap(), "SELECT 22");
}

#[tokio::test]
async fn an_approved_follow_up_answers_only_its_stand_alone_question() {
    let bench = bench().await;
    let accepted = vec![tallybot::domain::FindingKind::FanOut];
    let approved = Query { accepted, ..query("Top 5 artists in Brazil", "SELECT 'Brazil'") };
    let id = bench.knowledge(patient()).await.approve(&approved, "U1", TODAY).await.unwrap();

    let knowledge = bench.knowledge(patient()).await;
    assert_eq!(knowledge.verified("Top 5 artists", LATER).await, None);
    assert_eq!(knowledge.verified("only in Brazil", LATER).await, None);
    assert_eq!(
        knowledge.verified("top 5 artists in brazil", LATER).await,
        Some(Query { verified: true, known_rules: Some(Vec::new()), ..approved })
    );
    assert!(knowledge.forget(&id).await.unwrap());
    assert_eq!(knowledge.verified("Top 5 artists in Brazil", LATER).await, None);
}

#[tokio::test]
async fn what_is_learnt_is_kept_in_either_store() {
    let bench = Bench::new(sqlite("CREATE TABLE t (n); INSERT INTO t VALUES (1)").await);
    bench.write("glossary.yaml", "- {id: w, term: whale, aliases: [orca], definition: Old.}");
    let reader = bench.reader().await;
    on_both_stores(async |store| {
        let corpus = CorpusSource::Folder(bench.folder.path().into());
        let knowledge = Knowledge::new(corpus, store.clone(), "test".into(), patient(), &|_| None).unwrap();
        let id =
            knowledge.keep(&tallybot::knowledge::Entry::term("Whale", "New.").unwrap(), "U1").await.unwrap();
        let recall = knowledge.recall(&reader, "", &[], &Default::default()).await;
        assert!(recall.prefix.contains("Whale (orca): New.") && !recall.prefix.contains("Old."));
        assert_eq!(store.profiles("test").await.unwrap().len(), 1);

        let (turn, by, question, sql) = ("a".into(), "U1".into(), "Why?".into(), String::new());
        let rating = Rating { turn, by, good: false, question, sql, on: TODAY };
        knowledge.rate(&rating).await.unwrap();
        assert_eq!(knowledge.ratings().await.unwrap(), [rating]);
        assert!(knowledge.forget(&id).await.unwrap() && knowledge.lessons().await.unwrap().is_empty());

        store.save_embeddings(&[("hash".into(), vec![0.5, -1.0])]).await.unwrap();
        assert_eq!(store.embeddings(&["hash".into()]).await.unwrap()["hash"], [0.5, -1.0]);
    })
    .await;
}

#[tokio::test]
async fn a_hard_coded_period_is_not_replayed_later() {
    let bench = bench().await;
    let knowledge = bench.knowledge(patient()).await;
    for (title, sql, lasts) in [
        ("Revenue last month", "SELECT 1 FROM t WHERE n >= '2026-06-01'", false),
        ("Umsatz im letzten Monat", "SELECT 1 FROM t WHERE n >= '2026-06-01'", false),
        ("Revenue last week", "SELECT 1 FROM t WHERE n >= date(CURRENT_DATE, '-7 days')", true),
        ("Revenue in 2025", "SELECT 1 FROM t WHERE n >= '2025-01-01' AND n < '2026-01-01'", true),
    ] {
        knowledge.approve(&query(title, sql), "U1", TODAY).await.unwrap();
        assert!(knowledge.verified(title, TODAY).await.is_some(), "{title}");
        assert_eq!(knowledge.verified(title, LATER).await.is_some(), lasts, "{title}");
    }
}

#[tokio::test]
async fn a_disliked_turn_exports_with_its_correction_as_gold() {
    let bench = bench().await;
    let knowledge = bench.knowledge(patient()).await;
    let rating = |turn: &str, good: bool| Rating {
        turn: turn.into(),
        by: "U1".into(),
        good,
        question: format!("Question {turn}"),
        sql: "SELECT 0".into(),
        on: TODAY,
    };
    for (turn, good) in [("a", false), ("b", false), ("c", false), ("c", true)] {
        knowledge.rate(&rating(turn, good)).await.unwrap();
    }
    knowledge.approve(&query("Question a", "SELECT 1"), "U2", TODAY).await.unwrap();
    assert_eq!(
        knowledge.export(Export::Cases).await.unwrap(),
        [
            json!({"id": "a", "question": "Question a", "gold_sql": "SELECT 1"}),
            json!({"id": "b", "question": "Question b", "expect": {"status": "answered"}}),
        ]
    );
}

#[tokio::test]
async fn a_taught_definition_is_recalled_listed_exported_and_removed() {
    let (database, other) = (sqlite("CREATE TABLE t (n)").await, sqlite("CREATE TABLE u (n)").await);
    let tally = tally(&database);
    let id = tally.json(&["learn", "teach", "Whale", "Spends: over 10,000 # a year"]).await.1["id"].clone();
    assert_eq!(tally.json(&["context", "How many whales?"]).await.1["glossary"], json!([id]));
    assert_eq!(tally.json(&["context", "whales", "--db", &other.url()]).await.1["glossary"], json!([]));
    assert!(tally.run(&["learn", "list"]).await.stdout.contains("Whale: Spends"));

    tally.write("corpus/glossary.yaml", tally.run(&["learn", "export", "glossary"]).await.stdout);
    assert_eq!(tally.run(&["learn", "remove", id.as_str().unwrap()]).await.code, 0);
    assert_eq!(tally.run(&["learn", "remove", id.as_str().unwrap()]).await.code, 1);
    assert_eq!(tally.json(&["context", "whales"]).await.1["glossary"], json!([]));
    let from_file = tally.run(&["context", "whales", "--prompt", "--corpus", "corpus"]).await.stdout;
    assert!(from_file.contains("Whale: Spends: over 10,000 # a year"), "{from_file}");
}
