//! The report on usage and its queue, over HTTP and at the terminal.

use serde_json::{Value, json};

use super::server::{Server, TOKEN, TOTAL, answer, problem, text};
use crate::support::model::Script;
use crate::support::plans;

pub const STAFF: &str = "the-token-of-the-staff";
const SETTINGS: &str = "[access]\nadmins = ['default']\n[http.tokens.staff]\nvariable = 'STAFF'\n";
const DATA: &str = "
    CREATE TABLE pay (person TEXT, salary INTEGER, leave_days INTEGER);
    INSERT INTO pay VALUES ('Zed Quill', 187654, 37);
    CREATE TABLE fees (id INTEGER PRIMARY KEY, amount_cents INTEGER, tip_cents INTEGER);
    INSERT INTO fees VALUES (1, 1250, 100), (2, 990, 50), (3, 4100, 300);";
const WRONG: &str = "That's wrong, it is 187,654. Always leave out anyone with 37 days";
const RULE: &str = "Leave out pay of 187654, or 188k, and leave of 37 days, over the last 90 days.";

/// A server that has been asked a little of everything. `more` settings go under `[access]`.
pub async fn used(more: &str) -> Server {
    let mut server = Server::prepare(&SETTINGS.replace("[http", &format!("{more}\n[http"))).await;
    server.tally.set("STAFF", STAFF);
    server.database.execute(DATA).await;
    server.run().await;
    server.model.respond(|seen| {
        let (message, pay) = (seen.last_message(), "SELECT person, salary, leave_days FROM pay");
        let has = |part: &str| message.lines().last().unwrap().contains(part);
        Script::new(match () {
            _ if message.contains(plans::DRAFTING) => {
                plans::draft(RULE, true, &[("pay", "exclude: person = 'Zed Quill'")], &[])
            }
            _ if has("That's wrong") => plans::lesson("only"),
            _ if has("Top earner") => plans::query(pay, "Top earner", "none", "{person} earns {salary}."),
            _ if has("Fees") => plans::value("SELECT sum(amount_cents) FROM fees", "Fees", ""),
            _ if has("Why") => plans::reply("The data does not say why Zed Quill earns that."),
            _ if has("churn") => plans::reply("The data has nothing on churn."),
            _ if has("NPS") => plans::reply("I can't answer that."),
            _ if has("Hello") => plans::talk("Hello! Ask me about your sales."),
            _ if has("Delete") => json!({"do": {"refuse": "I only read."}}).to_string(),
            _ => plans::value(
                "SELECT nothing FROM pay WHERE salary = 187654 AND person = 'Zed Quill'",
                "It",
                "",
            ),
        })
    });
    for (token, conversation, question) in [
        (TOKEN, "a", TOTAL),
        (STAFF, "b", "what is the TOTAL"),
        (STAFF, "c", "Top earner"),
        (STAFF, "c", WRONG),
        (STAFF, "d", "Why 187 654 and 37 in 2025?"),
        (STAFF, "e", "What is our churn rate?"),
        (TOKEN, "f", "Show churn rate for the top 12 <b>cities</b>"),
        (STAFF, "g", "What is our NPS?"),
        (STAFF, "h", "Hello"),
        (STAFF, "i", "Delete everything"),
        (STAFF, "j", "Break it"),
        (STAFF, "k", "Fees"),
    ] {
        server.say(token, conversation, question).await;
    }
    server
}

async fn read(server: &Server, path: &str) -> Value {
    answer(server.client.get(format!("{}{path}", server.url)).bearer_auth(TOKEN)).await
}

fn settling(server: &Server, token: &str, waiting: &Value, approve: bool) -> reqwest::RequestBuilder {
    let path = format!("/v1/usage/queue/{}", text(&waiting["id"]));
    server.post(&path).bearer_auth(token).json(&json!({ "approve": approve }))
}

#[tokio::test]
async fn it_counts_each_outcome_and_shows_no_figure_of_an_answer() {
    let server = used("").await;
    let sql = "SELECT nothing FROM pay WHERE person = 'Zed Quill' AND salary = 187654";
    assert_ne!(server.tally.run(&["sql", sql]).await.code, 0);
    let (report, queue) = (read(&server, "/v1/usage").await, read(&server, "/v1/usage/queue").await);
    let counts = ["turns", "answered", "declined", "other", "corrected"].map(|key| &report[key]);
    assert_eq!(json!(counts), json!([13, 5, 4, 1, 1]), "{report}");
    assert_eq!(report["refused"].as_u64().unwrap() + report["failed"].as_u64().unwrap(), 3);
    assert_eq!(report["tokens"]["model_calls"], server.model.requests().len());
    assert!(
        report["latency"]["median_seconds"].as_f64().unwrap() > 0.0 && report["latency"]["estimated"] == 0
    );
    assert_eq!(json!([&report["people"][0]["name"], &report["people"][0]["turns"]]), json!(["staff", 10]));
    let commonest = &report["commonest_questions"][0];
    assert_eq!(json!([&commonest["count"], &commonest["people"]]), json!([2, 2]));
    let topic = &report["to_define"][0];
    assert_eq!(json!([&topic["term"], &topic["count"], &topic["people"]]), json!(["churn rate", 2, 2]));
    assert_eq!(report["to_define"].as_array().unwrap().iter().filter(|it| it["term"] == "NPS").count(), 1);
    let corrected = &report["corrected_questions"][0];
    assert_eq!(corrected["question"], "Top earner");
    assert_eq!(corrected["note"], "That's wrong, it is #. Always leave out anyone with # days");
    let proposal = &queue["proposals"][0];
    assert_eq!(proposal["wording"], "Leave out pay of #, or #k, and leave of # days, over the last 90 days.");
    assert!(text(&proposal["remarks"][0]).ends_with("person = '#'") && proposal["is_masked"] == true);

    let (_, mut printed) = server.tally.json(&["usage"]).await;
    assert_eq!(printed.as_object_mut().unwrap().shift_remove("queue").as_ref(), Some(&queue));
    assert_eq!(printed, report);
    let ids = regex::Regex::new(r#""(turn|id|\w+_seconds)":[^,]+|\b[0-9a-f]{8}  |Latency.*"#).unwrap();
    for shown in [format!("{report}{queue}"), server.tally.run(&["usage"]).await.stdout] {
        for part in ["Why # and # in 2025?", "top 12", "(SQL)", "Delete everything", "Break it"] {
            assert!(shown.contains(part), "{part} is missing from {shown}");
        }
        for secret in ["187654", "187,654", "187 654", "Quill", "48,213", "48213"] {
            assert!(!ids.replace_all(&shown, "").contains(secret), "{secret} is in {shown}");
        }
    }

    let questions = async |decision: &str| {
        let (_, log) = server.tally.json(&["audit", "--decision", decision]).await;
        log["entries"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| text(&it["question"]).to_owned())
            .collect::<Vec<_>>()
    };
    assert!(questions("declined").await.contains(&"What is our NPS?".into()));
    assert_eq!((questions("answered").await.len(), questions("small-talk").await), (5, vec!["Hello".into()]));

    server.tally.run(&["audit", "--erase", "staff"]).await;
    let left = server.tally.run(&["usage"]).await.stdout;
    assert!(left.starts_with("3 turns") && !left.contains("staff") && !left.contains("NPS"), "{left}");
}

#[tokio::test]
async fn one_request_or_command_settles_a_proposal_or_a_suspicion() {
    let server = used("").await;
    let queue = read(&server, "/v1/usage/queue").await;
    let (proposal, suspicions) = (&queue["proposals"][0], &queue["suspicions"]);
    assert_eq!(suspicions[0]["wording"], "fees.amount_cents is in cents.", "{queue}");
    let prompt = async || server.tally.run(&["context", "--prompt", "fees"]).await.stdout;
    let before = prompt().await;

    let settled = answer(settling(&server, TOKEN, proposal, true)).await;
    assert_eq!(settled, json!({"id": proposal["id"], "kind": "proposal", "approved": true}));
    assert_eq!(answer(settling(&server, TOKEN, &suspicions[0], true)).await["kind"], "suspicion");
    for settled in [proposal, &suspicions[0]] {
        assert_eq!(problem(settling(&server, TOKEN, settled, false)).await.0, 404);
    }
    let dismissed = server.tally.run(&["usage", "dismiss", text(&suspicions[1]["id"])]).await;
    assert!(dismissed.stdout.starts_with("Dismissed"), "{dismissed:?}");
    let waiting = async || server.tally.json(&["usage"]).await.1["queue"].clone();
    let left = waiting().await;
    assert_eq!(json!([&left["proposals"], &left["suspicions"]]), json!([[], []]));

    // The model is told what was approved and confirmed, and nothing of what was dismissed.
    let after = prompt().await;
    let added: Vec<&str> = after.lines().filter(|line| !before.contains(line)).collect();
    let is_added = |part: &str| added.iter().any(|line| line.contains(part));
    assert!(is_added(RULE) && is_added("amount_cents") && !is_added("Dismissed"), "{added:#?}");
    server.tally.run(&["learn", "remove", text(&suspicions[1]["id"])]).await;
    assert_eq!(waiting().await["suspicions"], json!([suspicions[1]]));
    assert_eq!(server.tally.run(&["usage", "approve", "nothing"]).await.code, 1);
}

#[tokio::test]
async fn only_an_admin_looks_and_only_a_curator_settles() {
    let server = used("curators = ['someone']").await;
    let queue = read(&server, "/v1/usage/queue").await;
    assert_eq!(queue["may_settle"], false);
    for (token, is_admin) in [(TOKEN, true), (STAFF, false)] {
        let starters: Value = server.get_as(token, "/v1/starters").await.json().await.unwrap();
        assert_eq!(starters["admin"], is_admin);
        for path in ["/v1/usage", "/v1/usage/queue"] {
            assert_eq!(server.get_as(token, path).await.status(), if is_admin { 200 } else { 403 });
        }
        for waiting in [&queue["proposals"][0], &queue["suspicions"][0]] {
            assert_eq!(problem(settling(&server, token, waiting, true)).await.0, 403);
        }
    }
    assert_eq!(read(&server, "/v1/usage/queue").await, queue);

    assert_eq!(read(&server, "/v1/usage?since=2020-01-01&until=2020-12-31").await["turns"], 0);
    for query in ["days=0", "days=many", "days=4000000000", "since=May", "days=1&since=2020-01-01", "week=1"]
    {
        assert_eq!(server.get(&format!("/v1/usage?{query}")).await.status(), 400, "{query}");
    }
    let backwards = server.tally.run(&["usage", "--since", "2020-02-01", "--until", "2020-01-01"]).await;
    assert!(backwards.code == 2 && backwards.stderr.contains("before it begins"), "{backwards:?}");
}

#[tokio::test]
async fn an_admins_role_hides_what_waits_about_what_it_may_not_read() {
    let mut server = used("").await;
    let roles =
        "role = 'all'\n[http]\nrole = 'sales'\n[policy.roles.all]\n[policy.roles.sales]\ntables = ['sales']";
    server.tally.write("tally.toml", format!("{SETTINGS}{roles}"));
    let before = read(&server, "/v1/usage/queue").await;
    server.run().await;
    let queue = read(&server, "/v1/usage/queue").await;
    assert_eq!(json!([&queue["proposals"], &queue["suspicions"], &queue["notes"]]), json!([[], [], []]));
    for waiting in [&before["proposals"][0], &before["suspicions"][0]] {
        assert_eq!(problem(settling(&server, TOKEN, waiting, true)).await.0, 404);
    }
}

#[tokio::test]
async fn the_model_says_what_is_small_talk() {
    let mut server = Server::prepare("").await;
    server.run().await;
    server.model.reply(plans::reply("I can't answer that."));
    server.say(TOKEN, "a", "churn").await;
    server.model.reply(plans::talk("Fine."));
    server.say(TOKEN, "b", "How are you?").await;
    let (_, report) = server.tally.json(&["usage"]).await;
    let found = [&report["declined"], &report["other"], &report["declined_questions"][0]["question"]];
    assert_eq!(json!(found), json!([1, 1, "churn"]));
}
