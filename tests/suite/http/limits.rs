//! Bodies, rates and the queue.

use serde_json::json;

use super::server::{Server, TOKEN, TOTAL, problem};
use crate::support::model::{Gate, Script};
use crate::support::plans;

#[tokio::test]
async fn a_large_body_is_refused() {
    let server = Server::start("").await;
    let (status, error) = problem(server.asking(&"x".repeat(70_000))).await;
    assert_eq!((status, error.as_str()), (413, "The body is larger than 64 KiB."));
}

#[tokio::test]
async fn each_token_has_its_own_rate_which_wrong_tokens_do_not_spend() {
    let mut server =
        Server::prepare("[http]\nrequests_per_minute = 1\ntokens.other.variable = 'OTHER'").await;
    server.tally.set("OTHER", "the-token-of-another-team");
    server.run().await;
    assert_eq!(server.get_as("wrong", "/v1/starters").await.status(), 401);
    assert_eq!(server.get_as(TOKEN, "/v1/starters").await.status(), 200);
    let refused = server.asking(TOTAL).send().await.unwrap();
    assert_eq!(refused.status(), 429);
    let wait: u64 = refused.headers()["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((1..=60).contains(&wait));
    assert_eq!(server.say("the-token-of-another-team", "c", TOTAL).await["status"], "answered");
}

#[tokio::test]
async fn turns_past_the_limit_wait_and_past_the_queue_are_refused() {
    let server = Server::start("[http]\nturns_at_once = 1\nqueue = 1").await;
    let gate = Gate::default();
    server.model.when("Held", Script::new(plans::reply("Hello.")).gate(&gate));
    let mut running = server.stream("Held").await;
    server.model.wait_for_requests(1).await;
    let leaving = server.stream(TOTAL).await;
    assert_eq!(server.metric(r#"tally_queue_depth{queue="http"}"#).await, Some(1.0));
    assert_eq!(problem(server.asking(TOTAL)).await.0, 429);

    drop(leaving);
    server.wait_for_metric(r#"tally_queue_depth{queue="http"}"#, 0.0).await;
    let mut waiting = server.stream(TOTAL).await;
    gate.open();
    assert_eq!(running.answer().await["text"], "Hello.");
    assert_eq!(waiting.answer().await["results"][0]["rows"], json!([[48213]]));
}
