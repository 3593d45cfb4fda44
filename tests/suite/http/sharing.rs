//! Who may open a shared answer.

use reqwest::Method;
use serde_json::{Value, json};

use super::server::{CITIES, Server, TOTAL, answer, text};
use crate::support::plans;

const POLICY: &str = r#"
    [policy.roles.all]
    allow = ["staff.email"]
    [policy.roles.masked]
    mask = ["staff.email"]
    [policy.roles.shop]
    tables = ["sales"]
    [policy.roles.oslo.rows]
    sales = "city = 'Oslo'"
    [policy.roles.own.rows]
    staff = "name = {user}"
    [policy.asker]
    column = "staff.name"
    values.boss = "ann"
    [http]
    role = "all"
"#;
/// Each token's name and role.
const TOKENS: [(&str, &str); 7] = [
    ("boss", "all"),
    ("peer", "all"),
    ("masked", "masked"),
    ("shop", "shop"),
    ("oslo", "oslo"),
    ("ann", "own"),
    ("bob", "own"),
];

async fn office() -> Server {
    let table = |(name, role)| format!("[http.tokens.{name}]\nvariable = 'OF_{name}'\nrole = '{role}'\n");
    let mut server = Server::prepare(&(POLICY.to_owned() + &TOKENS.map(table).concat())).await;
    let staff = "CREATE TABLE staff (name TEXT, email TEXT, pay INTEGER);
                 INSERT INTO staff VALUES ('ann', 'ann@example.com', 700), ('bob', 'bob@example.com', 500)";
    server.database.execute(staff).await;
    TOKENS.iter().for_each(|(name, _)| server.tally.set(&format!("OF_{name}"), name));
    server.run().await;
    server
}

async fn query(server: &Server, token: &str, conversation: &str, sql: &str) -> Value {
    server.model.reply(plans::query(sql, "Figures", "none", "Here they are."));
    let answer = server.say(token, conversation, &format!("Work out the figures for {conversation}")).await;
    assert_eq!(answer["status"], "answered", "{answer}");
    answer
}

async fn send(server: &Server, method: Method, token: &str, answer: &Value) -> u16 {
    let request =
        server.client.request(method, format!("{}/v1/answers/{}/share", server.url, text(&answer["id"])));
    request.bearer_auth(token).send().await.unwrap().status().as_u16()
}

/// The tokens that it opens for. Every path must agree.
async fn readers(server: &Server, answer: &Value) -> String {
    let own = format!("/v1/answers/{}", text(&answer["id"]));
    let files =
        [&answer["html"], &answer["xlsx"], &answer["results"][0]["csv"], &answer["results"][0]["chart"]];
    let mut names = Vec::new();
    for (name, _) in TOKENS {
        let status = server.get_as(name, &format!("{own}/turn")).await.status().as_u16();
        assert!(matches!(status, 200 | 404), "{status}");
        for path in files.iter().filter_map(|path| path.as_str()).chain([own.as_str()]) {
            assert_eq!(server.get_as(name, path).await.status(), status, "{name} {path}");
        }
        names.extend((status == 200).then_some(name));
    }
    names.join(" ")
}

async fn once_shared(server: &Server, token: &str, answer: &Value) -> String {
    assert_eq!(send(server, Method::PUT, token, answer).await, 200);
    readers(server, answer).await
}

#[tokio::test]
async fn only_its_owner_shares_and_unshares_and_the_link_ends_with_that_token() {
    let mut server = office().await;
    let cities = server.say("boss", "secret name", CITIES).await;
    assert_eq!(cities["link"], format!("/#/answers/{}", text(&cities["id"])));
    assert_eq!(send(&server, Method::PUT, "peer", &cities).await, 404);
    assert_eq!(readers(&server, &cities).await, "boss");
    assert_eq!(once_shared(&server, "boss", &cities).await, "boss peer masked shop ann bob");

    let path = format!("/v1/answers/{}/turn", text(&cities["id"]));
    let seen: Value = server.get_as("peer", &path).await.json().await.unwrap();
    assert_eq!(
        json!([seen["asked_by"], seen["conversation"], seen["question"]]),
        json!(["boss", null, CITIES])
    );
    assert_eq!(server.get_as("nobody", &path).await.status(), 401);
    assert_eq!(send(&server, Method::DELETE, "peer", &cities).await, 404);
    assert_eq!(send(&server, Method::DELETE, "boss", &cities).await, 200);
    assert_eq!(readers(&server, &cities).await, "boss");

    once_shared(&server, "boss", &cities).await;
    server.tally.set("OF_boss", "the-token-that-replaces-it");
    server.run().await;
    assert_eq!(server.get_as("peer", &path).await.status(), 404);
}

#[tokio::test]
async fn it_opens_for_the_roles_that_may_see_all_that_it_read() {
    let server = office().await;
    let filtered = server.say("oslo", "a", TOTAL).await;
    assert_eq!(once_shared(&server, "oslo", &filtered).await, "boss peer masked shop oslo ann bob");
    let pay = query(&server, "boss", "pay", "SELECT name, pay FROM staff").await;
    assert_eq!(once_shared(&server, "boss", &pay).await, "boss peer masked oslo");
    let emails = query(&server, "boss", "emails", "SELECT name, email FROM staff").await;
    assert_eq!(once_shared(&server, "boss", &emails).await, "boss peer");
    let own_rows = query(&server, "bob", "rows", "SELECT name, pay FROM staff").await;
    assert_eq!(once_shared(&server, "bob", &own_rows).await, "boss peer masked oslo bob");

    // The model had the addresses in view when it wrote this, and when it wrote the next.
    let follow_up = query(&server, "boss", "emails", "SELECT max(amount) FROM sales").await;
    assert_eq!(once_shared(&server, "boss", &follow_up).await, "boss peer");
    server.model.reply(plans::reply("Ann earns most."));
    let words = server.say("masked", "b", "Tell me something").await;
    assert_eq!(once_shared(&server, "masked", &words).await, "boss peer masked");
}

#[tokio::test]
async fn an_answer_beside_a_file_or_about_its_asker_cannot_be_shared() {
    let server = office().await;
    let before = server.say("boss", "trip", TOTAL).await;
    let upload = server.post("/v1/files?name=stops.csv&conversation=trip").bearer_auth("boss");
    let read = answer(upload.body("city,nights\nOslo,2\nRome,3\n")).await;
    let of_file = query(&server, "boss", "trip", "SELECT sum(nights) AS nights FROM stops").await;
    let beside = query(&server, "boss", "trip", "SELECT amount FROM sales WHERE city = 'Oslo'").await;
    let personal = query(&server, "boss", "wages", "SELECT pay FROM staff WHERE name = 'ann'").await;
    for answer in [&read, &of_file, &beside, &personal] {
        assert_eq!(send(&server, Method::PUT, "boss", answer).await, 409, "{answer}");
        assert_eq!(readers(&server, answer).await, "boss");
    }
    assert!(once_shared(&server, "boss", &before).await.contains("peer"));
}

#[tokio::test]
async fn the_models_words_cannot_carry_a_hidden_value_to_another_role() {
    let server = office().await;
    server
        .database
        .execute("CREATE TABLE cuts (team TEXT); INSERT INTO cuts VALUES ('Zanzibar'), ('Zanzibar')")
        .await;
    let titled = async |conversation: &str, title: &str| {
        server.model.reply(plans::query("SELECT max(amount) FROM sales", title, "none", "Here it is."));
        let answer = server.say("boss", conversation, &format!("Work out the most for {conversation}")).await;
        once_shared(&server, "boss", &answer).await
    };
    assert!(titled("a", "The largest sale").await.contains("shop"));
    assert!(!titled("b", "The largest sale before the cuts").await.contains("shop"));
    server.model.reply(plans::reply("It is that team."));
    server.say("boss", "c", "Which team?").await;
    assert!(!titled("c", "The largest sale").await.contains("shop"));
}
