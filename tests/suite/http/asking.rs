//! Answers as JSON, their files, conversations and reports.

use serde_json::{Value, json};

use super::server::{CITIES, Server, TOKEN, TOTAL, answer, problem, text};
use crate::support::plans;

#[tokio::test]
async fn the_answer_is_the_command_lines_json_with_files_to_download() {
    let server = Server::start("").await;
    let (served, (_, printed)) =
        (server.ask(CITIES).await, server.tally.json(&["ask", CITIES, "--out", "out"]).await);
    let same = |served: &Value, printed: &Value| {
        for (key, value) in printed.as_object().unwrap() {
            let differs = ["id", "steps", "results", "chart", "csv", "html", "xlsx"].contains(&key.as_str());
            assert!(served.get(key).is_some_and(|served| differs || served == value), "{key}");
        }
    };
    let (result, local) = (&served["results"][0], &printed["results"][0]);
    same(&served, &printed);
    same(result, local);
    assert_eq!(result["rows"], json!([["São Paulo", 30000], ["Oslo", 12000], ["Lima", 6213]]));

    for (file, media_type) in [("chart", "image/png"), ("csv", "text/csv; charset=utf-8")] {
        let download = server.get(text(&result[file])).await;
        assert_eq!(download.headers()["content-type"], media_type);
        assert_eq!(download.headers()["cache-control"], "no-store");
        assert!(download.headers()["content-disposition"].to_str().unwrap().contains("show-the-cities."));
        assert!(download.bytes().await.unwrap() == std::fs::read(text(&local[file])).unwrap(), "{file}");
    }
    let again = server.get(&format!("/v1/answers/{}", text(&served["id"]))).await;
    assert_eq!(again.json::<Value>().await.unwrap(), served);
}

#[tokio::test]
async fn a_conversation_goes_on_by_its_name_and_one_without_a_name_is_new() {
    let server = Server::start("").await;
    server.model.respond(|_| plans::reply("Hello."));
    let first = server.ask("My first words").await;
    server.ask("Unrelated").await;
    server.say(TOKEN, text(&first["conversation"]), "And then?").await;
    let remembered: Vec<bool> =
        server.model.requests().iter().map(|seen| seen.text().contains("first words")).collect();
    assert_eq!(remembered, [true, false, true]);
}

#[tokio::test]
async fn a_saved_report_is_offered_run_and_downloaded() {
    let server = Server::start("").await;
    let starters: Value = server.get("/v1/starters").await.json().await.unwrap();
    assert_eq!(
        starters,
        json!({"questions": [TOTAL, CITIES], "reports": [{"id": "weekly", "title": "Weekly review"}], "admin": false})
    );
    let report = answer(server.post("/v1/report").bearer_auth(TOKEN).json(&json!({"topic": "weekly"}))).await;
    assert_eq!(report["results"][0]["chart"], Value::Null);
    assert_eq!(server.get(text(&report["results"][1]["chart"])).await.status(), 200);
    let html = server.get(text(&report["html"])).await.text().await.unwrap();
    assert!(html.contains("48,213") && html.contains("data:image/png;base64,iVBOR"));
}

#[tokio::test]
async fn a_refused_or_failed_turn_is_still_an_answer() {
    let server = Server::start("").await;
    assert_eq!(server.ask(&"why ".repeat(2000)).await["status"], "refused");
    server.model.reply(crate::support::model::Script::error(400));
    assert_eq!(server.ask("Anything").await["status"], "failed");
}

#[tokio::test]
async fn a_bad_body_is_named_and_an_untidy_one_is_read() {
    let server = Server::start("").await;
    let sending = |body: &[u8]| server.post("/v1/ask").bearer_auth(TOKEN).body(body.to_vec());
    let long_name = json!({"question": "x", "conversation": "c".repeat(201)}).to_string();
    for (body, cause) in [
        (&b""[..], "EOF"),
        (b"question=hi", "JSON"),
        (b"{}", "question"),
        (br#""hi""#, "an object with a question"),
        (br#"{"question": 7}"#, "string"),
        (br#"{"question": " "}"#, "empty"),
        (br#"{"question": "x", "conversaton": "c"}"#, "conversaton"),
        (br#"{"question": "x", "conversation": "a\u0000"}"#, "conversation"),
        (long_name.as_bytes(), "200"),
        (b"{\"question\": \"\xff\"}", "unicode"),
    ] {
        let (status, error) = problem(sending(body)).await;
        assert!(status == 400 && error.contains(cause), "{status} {error}");
    }
    let untidy = format!("\u{feff}{{\r\n\"question\": \"{TOTAL}\", \"conversation\": null}}\r\n");
    assert!(text(&answer(sending(untidy.as_bytes())).await["text"]).contains("48,213"));
    assert_eq!(problem(server.post("/v1/nothing")).await.0, 404);
    assert_eq!(problem(server.post("/healthz")).await.0, 405);
}

#[tokio::test]
async fn files_outlive_a_restart_and_then_expire() {
    let mut server = Server::prepare("").await;
    server.tally.set("TALLY_NOW", "2026-07-10T09:00:00Z");
    server.run().await;
    let answer = server.ask(TOTAL).await;
    let csv = text(&answer["results"][0]["csv"]);
    for missing in
        [csv.replace("rows.csv", "chart.png"), csv.replace("/0/", "/1/"), csv.replace("/0/", "/x/")]
    {
        assert_eq!(server.get(&missing).await.status(), 404, "{missing}");
    }
    for (now, status) in [("2026-07-11T09:00:00Z", 200), ("2026-07-14T09:00:00Z", 410)] {
        server.tally.set("TALLY_NOW", now);
        server.run().await;
        assert_eq!(server.get(csv).await.status(), status);
    }
}
