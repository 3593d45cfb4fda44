//! `tally eval`, through the real binary. The replies are scripted, so this tests the marking.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::model::{FakeModel, Gate, Script};
use crate::support::plans;
use crate::support::tally::Tally;

const CATEGORIES: &str = "SELECT name FROM categories ORDER BY id";

async fn start() -> (FakeModel, Tally) {
    let model = FakeModel::start().await;
    let tally =
        model.variables().into_iter().fold(Tally::default(), |tally, (name, value)| tally.env(name, value));
    (model, tally)
}

fn query(sql: &str) -> String {
    plans::query(sql, "A title", "none", "There are {count()} rows")
}

async fn eval(tally: &Tally, cases: Value, flags: &[&str]) -> (i32, Value) {
    tally.write("cases.yaml", cases.to_string());
    tally.json(&[&["eval", "cases.yaml"], flags].concat()).await
}

fn verdicts(card: &Value) -> BTreeMap<&str, bool> {
    let cases = card["cases"].as_array().unwrap().iter();
    cases.map(|case| (case["id"].as_str().unwrap(), case["passed"] == true)).collect()
}

#[tokio::test]
async fn rows_are_marked_against_the_gold() {
    let by_region = "SELECT name FROM countries ORDER BY region";
    let reversed = "SELECT name FROM categories ORDER BY id DESC";
    let table = [
        ("extra_column", CATEGORIES, "SELECT id, name AS other FROM categories ORDER BY id", true),
        ("rounded", "SELECT AVG(price) FROM products", "SELECT ROUND(AVG(price), 2) FROM products", true),
        ("tied_up", by_region, "SELECT name FROM countries ORDER BY region, name", true),
        ("tied_down", by_region, "SELECT name FROM countries ORDER BY region, name DESC", true),
        ("not_tied", by_region, "SELECT name FROM countries ORDER BY name", false),
        ("gold_unordered", "SELECT name FROM categories", reversed, true),
        ("wrong_order", CATEGORIES, reversed, false),
        ("missing_row", CATEGORIES, "SELECT name FROM categories WHERE id > 1 ORDER BY id", false),
        ("missing_column", "SELECT id, name FROM categories", CATEGORIES, false),
        ("wrong_figure", "SELECT MAX(price) FROM products", "SELECT MAX(price) + 0.01 FROM products", false),
        ("broken_gold", "SELECT nothing FROM nowhere", CATEGORIES, false),
    ];
    let (model, tally) = start().await;
    let mut cases = vec![
        json!({"id": "order_waived", "question": "Ask wrong_order", "gold_sql": CATEGORIES, "ordered": false}),
        json!({"id": "second_gold", "question": "Ask wrong_order", "gold_sql": [CATEGORIES, reversed]}),
    ];
    let mut expected = BTreeMap::from([("order_waived", true), ("second_gold", true)]);
    for (id, gold, answer, passes) in table {
        model.when(&format!("Ask {id}"), query(answer));
        cases.push(json!({"id": id, "question": format!("Ask {id}"), "gold_sql": gold}));
        expected.insert(id, passes);
    }
    let (code, card) = eval(&tally, cases.into(), &[]).await;
    assert_eq!((code, verdicts(&card)), (1, expected), "{card:#}");
    let counts =
        ["passed", "total", "silently_wrong", "gold_failed"].map(|count| card[count].as_u64().unwrap());
    assert_eq!(counts, [7, 13, 3, 1]);
}

#[tokio::test]
async fn every_predicate_can_hold_and_can_fail() {
    let table = [
        ("action", json!(["look", "query"]), json!("reply")),
        ("status", json!("answered"), json!("refused")),
        ("sql_ran", json!(true), json!(false)),
        ("sql_contains", json!("group  by"), json!(["sum", "having"])),
        ("sql_references_all", json!(["Orders", "countries"]), json!(["orders", "refunds"])),
        ("sql_references_none", json!("refunds"), json!("orders")),
        ("rows_empty", json!(false), json!(true)),
        ("rows_non_empty", json!(true), json!(false)),
        ("rows_equal", json!(8), json!(7)),
        ("rows_at_least", json!(8), json!(9)),
        ("rows_at_most", json!(8), json!(7)),
        ("text_present", json!(true), json!(false)),
        ("text_mentions_all", json!(["united states", "leads"]), json!(["leads", "Peru"])),
        ("text_mentions_any", json!(["leads", "Peru"]), json!("Peru")),
        ("text_mentions_none", json!("Peru"), json!(["leads", "Peru"])),
        ("chart_present", json!(true), json!(false)),
        ("chart_absent", json!(false), json!(true)),
        ("chart_type", json!("bar"), json!("pie")),
        ("chart_contains", json!("Japan"), json!("Peru")),
        ("findings_present", json!(false), json!("fan_out")),
        ("findings_absent", json!("fan_out"), json!(false)),
        ("sections_at_least", json!(0), json!(1)),
        ("sections_all_succeeded", json!(false), json!(true)),
    ];
    let holding = Value::from_iter(table.iter().map(|(name, holds, _)| (*name, holds.clone())));
    let failing = Value::from_iter(table.iter().map(|(name, _, fails)| (*name, fails.clone())));
    let case = |id, expect| json!({"id": id, "question": "Show revenue by country", "expect": expect});
    let (_, card) =
        eval(&Tally::default(), json!([case("holds", holding), case("fails", failing)]), &[]).await;
    assert_eq!(card["cases"][0]["passed"], true, "{card:#}");
    let failures = card["cases"][1]["turns"][0]["failures"].as_array().unwrap().iter();
    let failed: Vec<_> =
        failures.map(|failure| failure.as_str().unwrap().split(':').next().unwrap()).collect();
    assert_eq!(failed, table.map(|(name, ..)| name));
}

#[tokio::test]
async fn a_dialogue_is_one_conversation_and_each_turn_is_marked() {
    let (model, tally) = start().await;
    model.reply(query(CATEGORIES)).reply(query("SELECT nope FROM products")).reply(query("SELECT 1 AS one"));
    let expect = json!({"retries_at_most": 0, "model_calls_at_most": 1});
    let turns =
        ["List the aisles", "And the goods?"].map(|question| json!({"question": question, "expect": expect}));
    let (code, card) = eval(&tally, json!([{"id": "a", "turns": turns}]), &[]).await;
    assert_eq!((code, &card["turns_passed"], &card["usage"]["model_calls"]), (1, &json!(1), &json!(3)));
    let failures = json!(["retries_at_most: it is 1", "model_calls_at_most: it is 2"]);
    assert_eq!(card["cases"][0]["turns"][1]["failures"], failures);
    assert!(model.requests()[1].text().contains(CATEGORIES));
}

#[tokio::test]
async fn only_a_judge_that_says_yes_passes_a_rubric() {
    let (model, tally) = start().await;
    let verdict = |satisfied| json!({"reason": "Too curt.", "satisfied": satisfied}).to_string();
    model.when("is brief", verdict(true)).when("is warm", verdict(false));
    model.when("is down", Script::error(403)).when("is vague", "{}");
    let case =
        |id| json!({"id": id, "question": "Total revenue", "expect": {"satisfies": format!("It is {id}")}});
    let (_, card) = eval(&tally, ["brief", "warm", "down", "vague"].map(case).into(), &[]).await;
    assert_eq!((&card["passed"], &card["errors"], verdicts(&card)["brief"]), (&json!(1), &json!(2), true));
    assert!(model.requests()[0].last_message().contains("924,278.53"));
}

#[tokio::test]
async fn a_failed_turn_never_passes_by_what_it_lacks() {
    let cases = json!([{"id": "a", "question": "With no model?", "expect": {"chart_absent": true}}]);
    assert_eq!(eval(&Tally::default(), cases, &[]).await.1["passed"], 0);
}

#[tokio::test]
async fn cases_run_together_each_in_its_own_setting() {
    let (model, tally) = start().await;
    let shop = tallybot::sample::database(&tally.home().join("suite")).await.unwrap();
    tally.write("suite/notes/notes.md", "Aisles are categories.");
    let gate = Gate::default();
    model.when("", Script::new(query("SELECT date('now') AS day")).gate(&gate));
    let case = |day: &str| {
        json!({"id": day, "question": "What day is it?", "now": format!("{day}T12:00:00Z"), "corpus": "notes",
               "database": shop.file_name().unwrap().to_str(), "gold_sql": format!("SELECT '{day}'")})
    };
    tally.write("suite/cases.yaml", json!([case("2025-02-03"), case("2026-04-05")]).to_string());
    let open = async {
        model.wait_for_requests(2).await;
        gate.open();
    };
    let ((code, card), ()) = tokio::join!(tally.json(&["eval", "suite/cases.yaml"]), open);
    assert_eq!(code, 0, "{card:#}");
    assert!(model.requests()[0].prefix.contains("Aisles are categories."));
}

#[tokio::test]
async fn a_scorecard_is_kept_and_serves_as_a_baseline() {
    let tally = Tally::default();
    let case = |id, rows| json!({"id": id, "question": "Total revenue", "expect": {"rows_equal": rows}});
    eval(&tally, json!([case("up", 2), case("down", 1)]), &["--out", "cards"]).await;
    let flags = ["--baseline", "cards/cases.scorecard.json", "--out", "cards"];
    let (_, card) = eval(&tally, json!([case("up", 1), case("down", 2), case("added", 1)]), &flags).await;
    assert_eq!(card["baseline"], json!({"better": ["up"], "worse": ["down"], "new": ["added"]}));
    let markdown = std::fs::read_to_string(tally.home().join("cards/cases.scorecard.md")).unwrap();
    for part in ["2 of 3", "- Worse: down", "rows_equal: it is 1", "    SELECT ROUND(SUM(total), 2)"] {
        assert!(markdown.contains(part), "{markdown}");
    }
}

#[tokio::test]
async fn an_unknown_predicate_stops_the_run_before_any_call() {
    let (_model, tally) = start().await;
    tally.write("cases.yaml", "- {id: a, question: Hi}\n- {id: b, question: Hi, expect: {rows_exactly: 1}}");
    let output = tally.run(&["eval", "cases.yaml"]).await;
    assert_eq!(output.code, 2);
    assert!(output.stderr.contains("case `b`") && output.stderr.contains("rows_exactly"), "{output:?}");
}

#[tokio::test]
async fn the_plain_prompt_gets_definitions_and_no_second_chance() {
    let (model, tally) = start().await;
    model.when("right", json!({"sql": CATEGORIES}).to_string()).when("broken", r#"{"sql": "SELECT nope"}"#);
    let case = |id| json!({"id": id, "question": id, "gold_sql": CATEGORIES});
    let (_, card) = eval(&tally, json!([case("right"), case("broken")]), &["--plain"]).await;
    assert_eq!(verdicts(&card), BTreeMap::from([("right", true), ("broken", false)]));
    let requests = model.requests();
    assert_eq!(requests.len(), 2);
    assert!(requests[0].prefix.contains("CREATE TABLE orders") && !requests[0].prefix.contains("completed"));
}

#[tokio::test]
async fn the_shop_suite_has_gold_that_runs() {
    let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/evals/shop.yaml");
    let (_, card) = Tally::default().json(&["eval", suite]).await;
    assert_eq!(card["gold_failed"], 0, "{card:#}");
    assert!(verdicts(&card)["verified_needs_no_model"] && verdicts(&card)["saved_report"], "{card:#}");
}
