//! Who may ask, and that each token has only its own.

use serde_json::json;

use super::server::{CITIES, Server, TOKEN, TOTAL, answer, problem, text};
use crate::support::plans;
use crate::support::tally::Tally;

const OTHER: &str = "the-token-of-another-team";
const TWO_TOKENS: &str = "[http.tokens.finance]\nvariable = 'FINANCE_TOKEN'\n";

#[tokio::test]
async fn no_token_or_a_wrong_one_gets_401_before_anything_is_read() {
    let server = Server::start("").await;
    let asking = || server.post("/v1/ask").json(&json!({"question": TOTAL}));
    for given in [
        "",
        "Bearer",
        "Bearer ",
        "Bearer wrong",
        &format!("Bearer {TOKEN}x"),
        &format!("Basic {TOKEN}"),
        TOKEN,
    ] {
        assert_eq!(problem(asking().header("authorization", given)).await.0, 401, "{given}");
    }
    let bare = server.post("/v1/report").body("not JSON").send().await.unwrap();
    assert_eq!(
        (bare.status().as_u16(), &bare.headers()["www-authenticate"]),
        (401, &"Bearer".parse().unwrap())
    );
    assert_eq!(server.get_as("wrong", "/v1/starters").await.status(), 401);
    answer(asking().header("authorization", format!("bearer  {TOKEN}"))).await;
    assert!(!server.log().contains(TOKEN));
}

#[tokio::test]
async fn with_no_token_set_asking_is_off_and_the_probes_still_answer() {
    let mut server = Server::prepare("").await;
    server.tally.set("TALLY_API_TOKEN", "");
    server.run().await;
    for token in ["", TOKEN] {
        let (status, error) =
            problem(server.post("/v1/ask").bearer_auth(token).json(&json!({"question": TOTAL}))).await;
        assert!(status == 401 && error.contains("TALLY_API_TOKEN"), "{error}");
    }
    assert_eq!(server.get("/readyz").await.status(), 200);
}

#[tokio::test]
async fn conversations_and_files_belong_to_one_token_and_not_to_its_successor() {
    let mut server = Server::prepare(TWO_TOKENS).await;
    server.tally.set("FINANCE_TOKEN", OTHER);
    server.run().await;
    server.model.respond(|_| plans::reply("Hello."));
    let first = server.say(TOKEN, "shared", CITIES).await;
    let own = format!("/v1/answers/{}", text(&first["id"]));
    let paths = [&own, text(&first["results"][0]["chart"]), text(&first["results"][0]["csv"])];
    let sees = async |server: &Server, token: &str| {
        let mut statuses = Vec::new();
        for path in paths {
            statuses.push(server.get_as(token, path).await.status().as_u16());
        }
        server.say(token, "shared", "And then?").await;
        (statuses, server.model.requests().last().unwrap().last_message().contains("Earlier turns"))
    };
    assert_eq!(sees(&server, OTHER).await, (vec![404; 3], false));
    assert_eq!(sees(&server, TOKEN).await, (vec![200; 3], true));

    let (_, local) = server.tally.json(&["ask", TOTAL]).await;
    assert_eq!(server.get(&format!("/v1/answers/{}", text(&local["id"]))).await.status(), 404);

    server.tally.set("TALLY_API_TOKEN", "the-token-that-replaces-it");
    server.run().await;
    assert_eq!(sees(&server, "the-token-that-replaces-it").await, (vec![404; 3], false));
}

#[tokio::test]
async fn settings_that_cannot_work_stop_it_and_are_named() {
    let tally = |settings: &str| Tally::default().env("TALLY_API_TOKEN", TOKEN).settings(settings);
    for (tally, cause) in [
        (tally(TWO_TOKENS), "http.tokens.finance"),
        (tally(TWO_TOKENS).env("FINANCE_TOKEN", TOKEN), "the same"),
        (tally(&format!("[http.tokens.a]\nvariable = '{TOKEN}'")), "not set"),
        (tally("[http.tokens.'a:b']\nvariable = 'HOME'"), "one word"),
        (tally("[http]\nrole = 'analist'"), "analist"),
        (tally("[http]\nturns_at_once = 0"), "http.turns_at_once"),
        (tally("").env("TALLY_API_TOKEN", "contraseña"), "ASCII"),
        (tally("").env("TALLY_LISTEN", "8080"), "TALLY_LISTEN"),
        (Tally::default().env("TALLY_LISTEN", ""), "TALLY_API_TOKEN"),
    ] {
        let output = tally.run(&["serve"]).await;
        assert!(
            output.code == 2 && output.stderr.contains(cause) && !output.stderr.contains(TOKEN),
            "{output:?}"
        );
    }
}
