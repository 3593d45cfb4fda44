//! Whose a file is, and for how long.

use tallybot::domain::{Ask, Asker, Origin, Progress, Question, Status, Upload};

use super::*;
use crate::support::plans;

#[tokio::test]
async fn a_file_lasts_as_long_as_the_rows_that_came_of_it_on_either_state() {
    let state = servers::postgres("").await;
    for shared in [None, Some(state.url())] {
        let mut shop = shop("").await;
        shared.iter().for_each(|url| shop.tally.set("TALLY_STATE", url));
        shop.run("sql", KNOWN, &["leads.csv"]).await;
        assert_eq!(shop.tally.json(&["sql", KNOWN, "--conversation=other"]).await.1["status"], "failed");
        for (day, status) in [(17, "answered"), (19, "answered"), (23, "failed")] {
            shop.tally.set("TALLY_NOW", format!("2025-06-{day}T09:00:00Z"));
            assert_eq!(shop.run("sql", KNOWN, &[]).await["status"], status, "on day {day}");
        }
    }
}

#[tokio::test]
async fn a_private_file_is_its_senders_and_erasing_them_removes_it() {
    let shop = shop("").await;
    let service = shop.tally.service().await;
    let status = async |user: &str, files: Vec<Upload>| {
        let ask = Ask::Sql { sql: KNOWN.into(), chart: Default::default() };
        let question = Question { files, ..Question::new("one", Asker::new(Origin::Http, user), ask) };
        service.turn(question, &Progress::default()).await.status
    };
    assert_eq!(status("ann", vec![Upload::new("leads.csv", LEADS.into())]).await, Status::Answered);
    assert_eq!(
        (status("ann", vec![]).await, status("bob", vec![]).await),
        (Status::Answered, Status::Failed)
    );
    shop.tally.run(&["audit", "--erase", "ann"]).await;
    assert_eq!(status("ann", vec![]).await, Status::Failed);
    let mut grep = tokio::process::Command::new("grep");
    assert!(
        !grep.args(["-rq", "zed@"]).arg(shop.tally.home().join("state")).status().await.unwrap().success()
    );
}

#[tokio::test]
async fn neither_a_verified_answer_nor_a_cached_plan_serves_a_file() {
    let mut shop = shop("").await;
    shop.tally.write("corpus/examples.yaml", "- {id: a, question: How many, sql: SELECT 77, verified: true}");
    shop.tally.set("TALLY_CORPUS", shop.tally.home().join("corpus").to_str().unwrap());
    shop.model.respond(|_| plans::query(KNOWN, "Known", "none", "{known} are."));
    let service = shop.tally.service().await;
    for conversation in ["one", "two"] {
        let files = vec![Upload::new("leads.csv", LEADS.into())];
        let question = Question { files, ..crate::support::tally::question(conversation, "How many") };
        assert_eq!(service.turn(question, &Progress::default()).await.text, "2 are.");
    }
    assert_eq!(shop.model.requests().len(), 2);
}

#[tokio::test]
async fn an_eleventh_file_pushes_the_first_out() {
    let shop = shop("").await;
    let names: Vec<String> = (1..=11).map(|number| format!("f{number}.csv")).collect();
    for name in &names {
        shop.tally.write(&format!("in/{name}"), LEADS);
    }
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    assert_eq!(rows(&shop.run("sql", "SELECT count(*) FROM f1", &names[..10]).await), "3");
    assert_eq!(rows(&shop.run("sql", "SELECT count(*) FROM f11", &names[10..]).await), "3");
    assert_eq!(shop.run("sql", "SELECT count(*) FROM f1", &[]).await["status"], "failed");
}
