//! Conversations that are listed, searched and read again, and any answer as a file.

use serde_json::{Value, json};

use super::server::{CITIES, Server, TOKEN, TOTAL, answer, text};
use crate::support::plans;

const OTHER: &str = "the-token-of-someone-else";

async fn read(server: &Server, path: &str) -> Value {
    let response = server.get(path).await;
    assert_eq!(response.status(), 200, "{path}");
    response.json().await.unwrap()
}

fn each(list: &Value, key: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item[key].clone()).collect()
}

#[tokio::test]
async fn a_token_lists_searches_and_reads_only_its_own() {
    let mut server = Server::prepare("[http.tokens.other]\nvariable = 'OTHER'").await;
    server.tally.set("OTHER", OTHER);
    server.tally.set("TALLY_NOW", "2026-07-10T09:00:00Z");
    server.run().await;
    server.model.respond(|_| plans::reply("Hello."));
    let cities = server.say(TOKEN, "q3/é ?#", CITIES).await;
    server.say(TOKEN, "b", TOTAL).await;
    server.say(OTHER, "theirs", TOTAL).await;
    server.say(TOKEN, "q3/é ?#", "And in winter?").await;

    let all = read(&server, "/v1/conversations").await;
    let first = json!({"name": "q3/é ?#", "title": CITIES, "turns": 2, "last_asked_at": "2026-07-10T09:00:00Z", "found": null});
    assert_eq!((&all["conversations"][0], &all["next"]), (&first, &Value::Null));
    assert_eq!(each(&all["conversations"], "name"), json!(["q3/é ?#", "b"]));
    let page = read(&server, "/v1/conversations?limit=1").await;
    let rest = read(&server, &format!("/v1/conversations?limit=1&before={}", page["next"])).await;
    assert_eq!((each(&rest["conversations"], "name"), &rest["next"]), (json!(["b"]), &Value::Null));
    let found = read(&server, "/v1/conversations?q=SAO+paul").await;
    assert_eq!(each(&found["conversations"], "found"), json!([{"id": cities["id"], "question": CITIES}]));

    let path = "/v1/conversations/q3%2F%C3%A9%20%3F%23";
    let turns = read(&server, path).await["turns"].clone();
    assert_eq!(each(&turns, "question"), json!([CITIES, "And in winter?"]));
    assert_eq!(turns[0]["results"], cities["results"]);
    assert_eq!(turns[0]["shown"][0]["display"]["cells"][0], json!(["São Paulo", "30,000"]));
    assert_eq!(turns[0]["shown"][0]["chart"]["figure"]["data"][0]["type"], "bar");
    let latest = read(&server, &format!("{}?limit=1", path.replace("%2F", "/"))).await;
    let earlier = read(&server, &format!("{path}?before={}", latest["next"])).await;
    assert_eq!((&latest["turns"], &earlier["turns"]), (&json!([turns[1]]), &json!([turns[0]])));

    assert_eq!(server.get_as(OTHER, path).await.status(), 404);
    let long = format!("?q={}", "x".repeat(201));
    for (end, status) in [
        ("/theirs", 404),
        ("/a%00", 404),
        ("?limit=0", 400),
        ("?before=x", 400),
        ("?query=a", 400),
        (&long, 400),
    ] {
        let response = server.get(&format!("/v1/conversations{end}")).await;
        assert_eq!(response.status(), status, "{end}");
        assert!(response.json::<Value>().await.unwrap()["error"].is_string(), "{end}");
    }
}

#[tokio::test]
async fn a_turn_keeps_its_words_when_its_rows_expire_and_loses_them_with_its_rights() {
    let mut server = Server::prepare("").await;
    server.tally.set("TALLY_NOW", "2026-07-10T09:00:00Z");
    server.run().await;
    server.say(TOKEN, "c", CITIES).await;
    server.tally.set("TALLY_NOW", "2026-07-20T09:00:00Z");
    server.run().await;
    let turn = &read(&server, "/v1/conversations/c").await["turns"][0];
    assert!(turn["expired"] == true && text(&turn["lead"]).contains("30,000"), "{turn}");
    assert_eq!(
        json!([turn["html"], turn["results"][0]["csv"], turn["shown"][0]["chart"]]),
        json!([null, null, null])
    );

    server
        .tally
        .write("tally.toml", "[http]\nrole = 'oslo'\n[policy.roles.oslo.rows]\nsales = \"city = 'Oslo'\"");
    server.run().await;
    let turns = read(&server, "/v1/conversations/c").await;
    assert!(turns["turns"][0]["question"] == CITIES && !turns.to_string().contains("Paulo"), "{turns}");
    assert_eq!(read(&server, "/v1/conversations?q=paulo").await["conversations"], json!([]));
    assert_eq!(
        each(&read(&server, "/v1/conversations?q=cities").await["conversations"], "name"),
        json!(["c"])
    );
}

#[tokio::test]
async fn any_answer_is_one_file_with_the_date_on_which_it_was_asked() {
    let mut server = Server::prepare("").await;
    server.tally.set("TALLY_NOW", "2026-07-10T23:30:00Z");
    server.tally.set("TALLY_TIME_ZONE", "Europe/Oslo");
    server.run().await;
    server.model.respond(|_| plans::reply("Hello <there>."));
    let report = answer(server.post("/v1/report").bearer_auth(TOKEN).json(&json!({"topic": "weekly"}))).await;
    let answers = [server.ask(CITIES).await, server.ask("Who are <you>?").await, report];
    assert_eq!(server.ask(&"why ".repeat(2000)).await["html"], Value::Null);
    server.tally.set("TALLY_NOW", "2026-07-12T09:00:00Z");
    server.run().await;
    let expected = [
        ("show-the-cities", ["30,000", "data:image/png;base64,iVBOR", "<td>Lima</td>"]),
        ("who-are-you", ["<h1>Who are &lt;you&gt;?</h1>", "Hello &lt;there&gt;.", "lang=\"en\""]),
        ("weekly-review", ["<h1>Weekly review</h1>", "<h2>2. ", "48,213"]),
    ];
    for (answer, (name, parts)) in answers.iter().zip(expected) {
        let file = server.get(text(&answer["html"])).await;
        assert_eq!(
            file.headers()["content-disposition"],
            format!("attachment; filename=\"{name}-2026-07-11.html\"")
        );
        let html = file.text().await.unwrap();
        assert!(html.contains("2026-07-11 01:30 CEST") && parts.iter().all(|it| html.contains(it)), "{html}");
    }
}
