//! A token's role, and approval.

use serde_json::{Value, json};

use super::server::{Server, TOKEN, TOTAL, answer, problem, text};

const OSLO: &str = "the-token-of-the-oslo-office";
const OSLO_ONLY: &str = "[policy.roles.oslo.rows]\nsales = \"city = 'Oslo'\"\n";

#[tokio::test]
async fn a_token_has_its_roles_rows_and_loses_its_files_with_its_rights() {
    let token =
        "[policy.roles.all]\n[http]\nrole = 'all'\n[http.tokens.office]\nvariable = 'OSLO'\nrole = 'oslo'\n";
    let mut server = Server::prepare(&format!("{OSLO_ONLY}{token}")).await;
    server.tally.set("OSLO", OSLO);
    server.run().await;
    assert_eq!(server.say(OSLO, "c", TOTAL).await["results"][0]["rows"], json!([[12000]]));
    let whole = server.ask(TOTAL).await;
    assert_eq!(whole["results"][0]["rows"], json!([[48213]]));

    server.tally.write("tally.toml", format!("[http]\nrole = 'oslo'\n{OSLO_ONLY}"));
    server.run().await;
    assert_eq!(server.ask(TOTAL).await["results"][0]["rows"], json!([[12000]]));
    for path in [text(&whole["results"][0]["csv"]), &format!("/v1/answers/{}", text(&whole["id"]))] {
        assert_eq!(server.get(path).await.status(), 404, "{path}");
    }
}

#[tokio::test]
async fn a_held_query_runs_once_its_own_token_approves_if_that_is_an_approver() {
    let settings =
        "[policy.approval]\nalways = true\napprovers = ['default']\n[http.tokens.office]\nvariable = 'OSLO'";
    let mut server = Server::prepare(settings).await;
    server.tally.set("OSLO", OSLO);
    server.run().await;
    let deciding = |token: &str, held: &Value, approve: bool| {
        server
            .post(text(&held["approval"]["decision"]))
            .bearer_auth(token)
            .json(&json!({ "approve": approve }))
    };
    let mut events = server.stream(TOTAL).await;
    let held = events.answer().await;
    assert_eq!(held["approval"]["sql"], json!(["SELECT sum(amount) AS total FROM sales"]));
    assert_eq!((text(&held["status"]), events.all("rows").count()), ("refused", 0));
    let approved = answer(deciding(TOKEN, &held, true)).await;
    assert_eq!(approved["conversation"], held["conversation"]);
    assert!(server.get(text(&approved["results"][0]["csv"])).await.text().await.unwrap().contains("48213"));
    assert_eq!(answer(deciding(TOKEN, &held, true)).await["status"], "refused");
    assert_eq!(answer(deciding(TOKEN, &server.ask(TOTAL).await, false)).await["results"], json!([]));

    let others = server.say(OSLO, "c", TOTAL).await;
    assert_eq!(problem(deciding(TOKEN, &others, true)).await.0, 404);
    assert!(text(&answer(deciding(OSLO, &others, true)).await["text"]).contains("approver"));
}
