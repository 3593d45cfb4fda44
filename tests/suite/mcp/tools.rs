//! What each tool returns.

use base64::Engine;
use serde_json::{Value, json};

use super::{FAN_OUT, TOTAL_SQL, audited, set_up, sql, started};
use crate::suite::http::server::{BY_CITY, TOTAL, text};
use crate::support::mcp::Client;
use crate::support::model::Seen;
use crate::support::{plans, servers};

#[tokio::test]
async fn all_but_a_free_question_works_with_no_model() {
    let mut server = set_up("").await;
    for (name, _) in server.model.variables() {
        server.tally.set(name, "");
    }
    let mut client = Client::start(&server.tally);
    let described = client.answer("describe", json!({"question": "sales in oslo"})).await;
    assert_eq!((text(&described["dialect"]), &described["tables"][0]), ("SQLite", &json!("sales")));
    assert_eq!((&described["metrics"], &described["truncated"]), (&json!(["sold"]), &json!(false)));
    let context = text(&described["context"]);
    assert!(context.contains("sales(city TEXT") && context.contains("sales.city: 'Oslo'"), "{context}");
    assert!(!context.contains("password") && !context.contains(r#"{"metric""#), "{context}");

    let listed = client.answer("query_metrics", json!({})).await;
    assert_eq!(listed["definitions"][0]["id"], "sold");
    let asked =
        json!({"metrics": "sold", "by": ["sales.city"], "where": ["amount < 20000"], "top": 1, "vs": null});
    assert_eq!(client.answer("query_metrics", asked).await["results"][0]["rows"], json!([["Oslo", 12000]]));
    assert_eq!(
        client.answer("ask", json!({"question": TOTAL})).await["results"][0]["rows"],
        json!([[48213]])
    );
    assert!(
        client.failure("ask", json!({"question": "Which city grew?"})).await.contains("No model is set up")
    );

    let result = client
        .call("run_sql", json!({"sql": BY_CITY, "chart": {"type": "pie", "x": "city", "y": "amount"}}))
        .await;
    let (structured, content) = (&result["structuredContent"], &result["content"]);
    assert_eq!(serde_json::from_str::<Value>(text(&content[0]["text"])).unwrap(), *structured);
    let chart = &structured["results"][0]["chart"];
    assert_eq!((text(&chart["type"]), &chart["content"]), ("pie", &json!(1)));
    let png = base64::engine::general_purpose::STANDARD.decode(text(&content[1]["data"])).unwrap();
    assert!(png.starts_with(b"\x89PNG") && content[1]["mimeType"] == "image/png");

    let finding = &client.answer("run_sql", sql(FAN_OUT)).await["results"][0]["findings"][0];
    assert_eq!(["kind", "severity", "basis"].map(|key| text(&finding[key])), ["fan_out", "wrong", "proved"]);
    assert!(server.model.requests().is_empty());
}

#[tokio::test]
async fn a_large_result_is_cut_and_says_so() {
    let (_server, mut client) = started("").await;
    let rows = |cells: &str| {
        sql(&format!(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900) SELECT {cells} FROM n"
        ))
    };
    let many = client.answer("run_sql", rows("i")).await;
    let result = &many["results"][0];
    assert_eq!(result["rows"].as_array().unwrap().len(), 200);
    assert_eq!((&result["total_rows"], &result["truncated"]), (&json!(900), &json!(true)));
    assert!(text(&many["text"]).contains("Some rows are left out"));

    let long = client.answer("run_sql", rows(&format!("i, '{}' AS words", "é ".repeat(1500)))).await;
    assert!((30_000..=40_000).contains(&long.to_string().len()));
    assert!(text(&long["results"][0]["rows"][0][1]).ends_with("é … [cut]"));

    let columns: Vec<_> = (0..600).map(|column| format!("1 AS {}{column}", "c".repeat(60))).collect();
    assert!(
        client
            .failure("run_sql", sql(&format!("SELECT {}", columns.join(", "))))
            .await
            .contains("fewer columns")
    );
}

#[tokio::test]
async fn a_mistake_is_named_and_logged() {
    let (server, mut client) = started("").await;
    let mistakes = [
        ("run_sql", json!({"query": TOTAL_SQL}), "unknown field `query`"),
        ("run_sql", sql("DELETE FROM sales"), "SELECT"),
        ("run_sql", sql("SELECT takings FROM sales"), "takings"),
        ("run_sql", json!({"sql": TOTAL_SQL, "chart": "sculpture"}), "chart"),
        ("run_sql", json!({"sql": TOTAL_SQL, "database": "other"}), "no database named other"),
        ("ask", json!({"question": " "}), "empty"),
        ("ask", json!({"question": TOTAL, "conversation": "a\nb"}), "one line"),
        ("describe", json!({"question": "x".repeat(50_000)}), "characters"),
        ("query_metrics", json!({"metrics": ["profit"]}), "profit"),
        ("query_metrics", json!({"by": ["month"]}), "Name a metric"),
        ("query_metrics", json!({"metrics": ["sold"], "from": "2026-01-01", "period": "2026"}), "either"),
    ];
    for (tool, arguments, cause) in &mistakes {
        let said = client.failure(tool, arguments.clone()).await;
        assert!(said.contains(cause), "{said}");
    }
    assert_eq!(client.request("tools/call", json!({"name": "approve"})).await["error"]["code"], -32602);
    assert_eq!(audited(&server.tally, &["origin"]).await, vec!["mcp"; mistakes.len()]);
}

#[tokio::test]
async fn a_question_follows_up_on_any_result() {
    let (server, mut client) = started("").await;
    server.model.respond(|_| plans::value("SELECT max(amount) FROM sales", "Most", ""));
    let first = client.answer("run_sql", sql(TOTAL_SQL)).await;
    let next = json!({"question": "And the most?", "conversation": first["conversation"]});
    assert_eq!(client.answer("ask", next).await["results"][0]["rows"], json!([[30000]]));
    client.answer("ask", json!({"question": "And the largest?"})).await;
    let knows_the_first = |seen: &Seen| seen.last_message().contains(TOTAL_SQL);
    assert_eq!(server.model.requests().iter().map(knows_the_first).collect::<Vec<_>>(), [true, false]);
}

#[tokio::test]
async fn with_several_databases_each_tool_can_name_one() {
    let other = servers::sqlite("CREATE TABLE sales (amount INTEGER); INSERT INTO sales VALUES (5)").await;
    let (_server, mut client) = started(&format!("[databases.outlet]\nurl = '{}'", other.url())).await;
    let tools = client.request("tools/list", json!({})).await["result"]["tools"].take();
    assert!(
        tools
            .as_array()
            .unwrap()
            .iter()
            .all(|tool| tool["inputSchema"]["properties"]["database"].is_object())
    );
    assert_eq!(client.answer("describe", json!({})).await["other_databases"], json!(["outlet"]));
    assert_eq!(client.answer("describe", json!({"database": "outlet"})).await["tables"], json!(["sales"]));
    let answer = client.answer("run_sql", json!({"sql": TOTAL_SQL, "database": "outlet"})).await;
    assert_eq!(answer["results"][0]["rows"], json!([[5]]));
}
