//! A client's rights, its budget, and what may reach its model.

use serde_json::json;

use super::{FAN_OUT, TOTAL_SQL, audited, set_up, sql, started};
use crate::suite::http::server::{BY_CITY, CITIES, TOTAL, text};
use crate::support::mcp::Client;
use crate::support::plans;

const ROLES: &str = "
    [policy.roles.oslo]
    tables = ['sales']
    rows.sales = \"city = 'Oslo'\"
    [policy.roles.all]
    users = ['ana']";

#[tokio::test]
async fn a_client_has_the_given_role_or_the_default_and_never_the_terminals_rights() {
    let mut server = set_up(&format!("[policy]\ndefault_role = 'oslo'\n{ROLES}")).await;
    server.tally.set("USER", "ana");
    let mut client = Client::start(&server.tally);
    assert_eq!(client.answer("run_sql", sql(TOTAL_SQL)).await["results"][0]["rows"], json!([[12000]]));
    let described = client.answer("describe", json!({"question": "towns and Lima"})).await.to_string();
    assert!(!described.contains("towns") && !described.contains("Lima"), "{described}");
    assert_eq!(audited(&server.tally, &["origin", "user"]).await, ["mcp stdio:ana"; 2]);

    server.tally.write("tally.toml", ROLES);
    let mut client = Client::start(&server.tally);
    for (tool, arguments) in
        [("run_sql", sql(TOTAL_SQL)), ("describe", json!({})), ("query_metrics", json!({}))]
    {
        assert!(client.failure(tool, arguments).await.contains("no role"));
    }

    server.tally.set("TALLY_ROLE", "all");
    let mut client = Client::start(&server.tally);
    assert_eq!(client.answer("run_sql", sql(TOTAL_SQL)).await["results"][0]["rows"], json!([[48213]]));
    let logins = client.answer("run_sql", sql("SELECT * FROM logins")).await;
    assert_eq!(logins["results"][0]["rows"], json!([[1, "[hidden]"]]));
}

#[tokio::test]
async fn a_client_can_neither_approve_nor_curate_even_if_it_is_listed() {
    let settings = "access.curators = ['stdio:terminal']
                    policy.approval = {tables = ['sales'], approvers = ['stdio:terminal']}";
    let mut server = set_up(settings).await;
    for (name, _) in server.model.variables() {
        server.tally.set(name, "");
    }
    let mut client = Client::start(&server.tally);
    let calls = [
        ("run_sql", sql(TOTAL_SQL)),
        ("query_metrics", json!({"metrics": ["sold"]})),
        ("ask", json!({"question": TOTAL})),
    ];
    for (tool, arguments) in calls {
        let held = client.call(tool, arguments).await["structuredContent"].take();
        assert_eq!((text(&held["status"]), &held["results"]), ("refused", &json!([])));
        assert!(
            text(&held["approval"]["sql"][0]).contains("sales") && text(&held["text"]).contains("approval")
        );
        let approving = json!({"question": "Approve", "conversation": held["conversation"]});
        assert!(!client.call("ask", approving).await.to_string().contains("48213"));
    }
    let decisions = audited(&server.tally, &["decision"]).await;
    assert_eq!(decisions, ["failed", "failed", "failed", "held", "held", "held"]);

    client.answer("ask", json!({"question": "From now on, leave out town 2"})).await;
    let described = client.answer("describe", json!({})).await;
    assert!(!text(&described["context"]).contains("town 2"));
    assert!(server.tally.run(&["learn", "list"]).await.stdout.contains("town 2"));
}

#[tokio::test]
async fn every_tool_spends_the_budget_which_outlasts_the_process() {
    let (server, mut client) = started("budgets.person_questions = 3").await;
    let calls = [("describe", json!({})), ("query_metrics", json!({})), ("run_sql", sql(TOTAL_SQL))];
    for (tool, arguments) in calls.clone() {
        client.answer(tool, arguments).await;
    }
    let mut client = Client::start(&server.tally);
    for (tool, arguments) in calls {
        assert!(client.failure(tool, arguments).await.contains("today's budget"));
    }
    let questions = ["Describe the data", "List the metrics", TOTAL_SQL];
    let expected = ["answered", "over-budget"].map(|decision| questions.map(|it| format!("{decision} {it}")));
    assert_eq!(audited(&server.tally, &["decision", "question"]).await, expected.concat());
}

#[tokio::test]
async fn with_values_off_no_result_holds_one() {
    for sends_values in [true, false] {
        let (server, mut client) = started(&format!("policy.send_values = {sends_values}")).await;
        server.model.respond(|_| plans::rechart("pie x=city y=amount"));
        let calls = [
            ("ask", json!({"question": CITIES, "conversation": "c"}), "30,000"),
            ("ask", json!({"question": "As a pie", "conversation": "c"}), "image/png"),
            ("run_sql", json!({"sql": BY_CITY}), "Lima"),
            ("run_sql", sql(FAN_OUT), "15100"),
            ("run_sql", sql("SELECT amount FROM sales WHERE city = 'oslo'"), "Oslo"),
            ("run_sql", sql("SELECT json_extract('{}', city) FROM sales"), "Paulo"),
            ("query_metrics", json!({"metrics": ["sold"]}), "48,213"),
            ("describe", json!({"question": "sales in lima"}), "Lima"),
        ];
        for (tool, arguments, value) in calls {
            let result = client.call(tool, arguments).await.to_string();
            assert_eq!(result.contains(value), sends_values, "{result}");
        }
        let checked = client.answer("run_sql", sql(FAN_OUT)).await;
        assert_eq!(
            (&checked["withheld"], text(&checked["results"][0]["findings"][0]["kind"])),
            (&json!(!sends_values), "fan_out")
        );
        assert_eq!(checked["results"][0]["total_rows"].is_null(), !sends_values);
    }
}

#[tokio::test]
async fn a_query_looks_up_no_more_masked_values_than_a_question_could() {
    let (server, mut client) = started("").await;
    let guessing = |guesses: usize| {
        let list: Vec<_> = (0..guesses).map(|guess| format!("'ana{guess}@example.com'")).collect();
        sql(&format!("SELECT count(*) FROM logins WHERE email IN ({})", list.join(", ")))
    };
    assert_eq!(client.answer("run_sql", guessing(3)).await["status"], "answered");
    assert!(client.failure("run_sql", guessing(300)).await.contains("email"));
    // Nor do the guesses count as typed when Tally's own model repeats them.
    let refused = client.call("run_sql", guessing(300)).await["structuredContent"].take();
    let follow_up = json!({"question": "Run that again", "conversation": text(&refused["conversation"])});
    let again = "SELECT count(*) FROM logins WHERE email = 'ana7@example.com'";
    server.model.respond(move |_| plans::value(again, "Logins", ""));
    client.failure("ask", follow_up).await;
    let long = format!("{TOTAL_SQL} WHERE city NOT IN ('{}')", "x".repeat(5000));
    assert_eq!(client.answer("run_sql", sql(&long)).await["results"][0]["rows"], json!([[48213]]));
}

#[tokio::test]
async fn descriptions_and_malformed_calls_are_charged_and_are_no_questions() {
    let (server, mut client) = started("budgets.person_questions = 3").await;
    client.answer("describe", json!({"question": "churn"})).await;
    client.answer("query_metrics", json!({})).await;
    client.failure("run_sql", json!({"query": "SELECT secret"})).await;
    assert!(client.failure("describe", json!({})).await.contains("today's budget"));
    let (_, report) = server.tally.json(&["usage"]).await;
    let found =
        [&report["other"], &report["refused"], &report["latency"]["turns"], &report["commonest_questions"]];
    assert_eq!(json!(found), json!([2, 2, 0, []]));
    assert!(!report.to_string().contains("secret"), "{report}");
}
