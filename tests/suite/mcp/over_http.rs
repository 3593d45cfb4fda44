//! `/mcp`: tokens, origins and cancelling.

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::{TOTAL_SQL, audited, set_up, sql};
use crate::suite::http::server::{Server, TOKEN, answer, problem, text, until};
use crate::support::model::{Gate, Script};
use crate::support::{mcp, plans};

const OSLO: &str = "the-token-of-the-oslo-office";

fn calling(server: &Server, token: &str, tool: &str, arguments: Value) -> RequestBuilder {
    mcp::posted(server.post("/mcp").bearer_auth(token), tool, arguments)
}

async fn structured(request: RequestBuilder) -> Value {
    answer(request).await["result"]["structuredContent"].take()
}

#[tokio::test]
async fn each_token_has_its_role_and_its_own_conversations() {
    let settings = "
        [policy.roles]
        all = {}
        oslo.rows.sales = \"city = 'Oslo'\"
        [http]
        role = 'all'
        tokens.office = {variable = 'OSLO', role = 'oslo'}
        tokens.twin = {variable = 'TWIN', role = 'all'}";
    let mut server = set_up(settings).await;
    server.tally.set("OSLO", OSLO);
    server.tally.set("TWIN", "a-token-with-the-same-role");
    server.run().await;
    assert_eq!(problem(calling(&server, "wrong", "describe", json!({}))).await.0, 401);
    let whole = structured(calling(&server, TOKEN, "run_sql", sql(TOTAL_SQL))).await;
    let part = structured(calling(&server, OSLO, "run_sql", sql(TOTAL_SQL))).await;
    assert_eq!([&whole, &part].map(|it| &it["results"][0]["rows"][0][0]), [48213, 12000]);
    assert_eq!(audited(&server.tally, &["origin", "user"]).await, ["mcp default", "mcp office"]);
    assert_eq!(server.metric(r#"tally_turns_total{origin="mcp",outcome="answered"}"#).await, Some(2.0));

    server.model.respond(|_| plans::reply("Yes."));
    for (token, is_own) in [("a-token-with-the-same-role", false), (TOKEN, true)] {
        let follow_up = json!({"question": "Is that all?", "conversation": whole["conversation"]});
        structured(calling(&server, token, "ask", follow_up)).await;
        assert_eq!(server.model.requests().last().unwrap().last_message().contains(TOTAL_SQL), is_own);
    }
}

#[tokio::test]
async fn a_token_that_is_an_approver_cannot_approve_what_its_model_asked() {
    let mut server = set_up("policy.approval = {always = true, approvers = ['default']}").await;
    server.run().await;
    let held = structured(calling(&server, TOKEN, "run_sql", sql(TOTAL_SQL))).await;
    assert_eq!(held["approval"]["sql"], json!([TOTAL_SQL]));
    let deciding = server.post(&format!("/v1/answers/{}/decision", text(&held["id"]))).bearer_auth(TOKEN);
    assert_eq!(problem(deciding.json(&json!({"approve": true}))).await.0, 404);
}

#[tokio::test]
async fn any_host_is_served_and_only_local_or_listed_pages() {
    let mut server = set_up("http.mcp_origins = ['https://agents.example.com/']").await;
    server.run().await;
    let listing = || calling(&server, TOKEN, "query_metrics", json!({})).header("host", "tally.example.com");
    assert_eq!(structured(listing()).await["definitions"][0]["id"], "sold");
    for (origin, status) in [
        ("https://agents.example.com", 200),
        ("http://localhost:6274", 200),
        ("http://[::1]:6274", 200),
        ("http://agents.example.com", 403),
        ("http://tally.example.com", 403),
        ("http://localhost.example.com", 403),
        ("null", 403),
    ] {
        assert_eq!(listing().header("origin", origin).send().await.unwrap().status(), status, "{origin}");
    }
    assert_eq!(server.get("/mcp").await.status(), 405);
    assert_eq!(problem(calling(&server, TOKEN, "run_sql", sql(&"x".repeat(70_000)))).await.0, 413);

    server.tally.write("tally.toml", "http.mcp_origins = ['agents.example.com']");
    assert!(server.tally.run(&["serve"]).await.stderr.contains("http.mcp_origins"));
}

#[tokio::test]
async fn leaving_cancels_a_call_and_a_full_queue_refuses_one() {
    let mut server = set_up("http = {turns_at_once = 1, queue = 0}").await;
    server.run().await;
    server.model.respond(|_| Script::silence());
    let call = tokio::spawn(calling(&server, TOKEN, "ask", json!({"question": "One"})).send());
    server.model.wait_for_requests(1).await;
    let refused = answer(calling(&server, TOKEN, "describe", json!({}))).await;
    assert!(text(&refused["result"]["content"][0]["text"]).contains("too many"));
    call.abort();
    server.model.wait_for_hang_ups(1).await;
    server.wait_for_metric(r#"tally_turns_total{origin="mcp",outcome="cancelled"}"#, 1.0).await;
    until("the entry", async || (audited(&server.tally, &["decision"]).await == ["stopped"]).then_some(()))
        .await;
}

#[tokio::test]
async fn an_older_client_cancels_its_own_call_and_not_anothers_with_the_same_id() {
    let mut server = set_up("").await;
    server.run().await;
    let gate = Gate::default();
    server.model.when("One", Script::silence());
    server.model.when("Two", Script::new(plans::reply("Hello.")).gate(&gate));
    let post = |message: Value| {
        let post = server.post("/mcp").bearer_auth(TOKEN).header("mcp-protocol-version", "2025-11-25");
        post.header("accept", "application/json, text/event-stream").json(&message)
    };
    let request = |method: &str, params: Value| {
        post(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
    };
    let start = async |question: &str| {
        let client = json!({"name": "test", "version": "1"});
        let opening = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        let session =
            request("initialize", opening).send().await.unwrap().headers()["mcp-session-id"].clone();
        let call = request("tools/call", json!({"name": "ask", "arguments": {"question": question}}));
        (session.clone(), tokio::spawn(answer(call.header("mcp-session-id", session))))
    };
    let ((session, one), (_, two)) = (start("One").await, start("Two").await);
    server.model.wait_for_requests(2).await;
    assert_eq!(
        post(mcp::cancellation(1)).header("mcp-session-id", session).send().await.unwrap().status(),
        202
    );
    server.model.wait_for_hang_ups(1).await;
    assert_eq!(one.await.unwrap()["result"]["isError"], true);
    gate.open();
    assert_eq!(two.await.unwrap()["result"]["structuredContent"]["text"], "Hello.");
}
