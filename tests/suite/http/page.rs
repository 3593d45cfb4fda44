//! The page in Chromium and Firefox, behind nginx and under a path. `browser.js` drives it, and leaves
//! screenshots in `target/screenshots`. `.ci/install-web` installs what this needs.

use std::path::Path;

use super::nginx;
use super::server::{COMMENT_TEMPLATE, Server, TOKEN, explained_by_city};
use crate::support::model::Script;
use crate::support::plans;
use crate::support::servers::find_program;

const MARKUP: &str = "
    CREATE TABLE guests (name TEXT, visits INTEGER);
    INSERT INTO guests VALUES ('<script>window.ran = 1</script>', 9), ('<img src=x onerror=\"window.ran = 1\">', 5),
                              ('<a href=\"/healthz\">link</a>', 2);";
const WIDE: &str =
    "SELECT city, amount, 'A long remark on ' || city || ' that no phone could show on one line' AS remark,
                           amount * 2 AS doubled, amount * 3 AS tripled FROM sales";
const SETTINGS: &str = r#"
    policy.approval = {tables = ["payroll"], approvers = ["default"]}
    policy.default_role = "all"
    policy.roles = {all = {}, oslo = {rows = {sales = "city = 'Oslo'"}}}
    http.keep_alive_seconds = 0.5
    http.tokens = {colleague = {variable = "COLLEAGUE"}, oslo = {variable = "OSLO", role = "oslo"}}"#;

/// That many days from 1 March 2025, each with a figure in each of `columns` columns.
fn days(rows: usize, columns: usize) -> String {
    let figures: String = (1..=columns)
        .map(|column| format!(", {column}000000 + 37 * n * n AS visits_to_page_{column}"))
        .collect();
    format!(
        "WITH RECURSIVE days(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM days WHERE n + 1 < {rows})
         SELECT date('2025-03-01', '+' || n || ' days') AS day{figures} FROM days"
    )
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and nginx"]
async fn the_page_works_in_chromium() {
    use_the_page("chromium").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Firefox and nginx"]
async fn the_page_works_in_firefox() {
    use_the_page("firefox-esr").await;
}

async fn use_the_page(browser: &str) {
    let mut server = Server::prepare(SETTINGS).await;
    server.tally.set("COLLEAGUE", "the-token-of-a-colleague");
    server.tally.set("OSLO", "the-token-of-the-oslo-office");
    server.database.execute("CREATE TABLE payroll (cost INTEGER); INSERT INTO payroll VALUES (7100)").await;
    server.database.execute(MARKUP).await;
    server.run().await;
    let _nginx = nginx::put_in_front(&mut server, "");
    server.model.respond(|seen| {
        let guests =
            "SELECT name AS \"<b>name</b>\", visits FROM guests /* <i>all</i> */ ORDER BY visits DESC";
        let message = seen.last_message();
        let is_comment = seen.schema["properties"].get("text").is_some();
        Script::new(match message.lines().last().unwrap() {
            _ if is_comment && message.contains("slowly") => {
                return Script::new(plans::prose(COMMENT_TEMPLATE)).stall_after(1);
            }
            _ if is_comment => plans::prose(COMMENT_TEMPLATE),
            "Question: Twelve days" => plans::query(&days(12, 1), "Visits by day", "none", "Here they are."),
            "Question: Ninety days" => plans::query(&days(90, 1), "Visits by day", "line", "Here they are."),
            "Question: Every page" => plans::query(&days(3, 14), "Visits by page", "none", "Here they are."),
            "Question: Explain the days slowly" => {
                plans::explained(&days(90, 1), "Visits by day", "line", "Here they are.")
            }
            "Question: Why do the cities differ?" => explained_by_city(),
            "Question: As a pie" if message.contains("Sales by city") => {
                plans::rechart("pie x=city y=amount")
            }
            "Question: Guests" => {
                plans::query(guests, "<u>Guests</u>", "auto", "The top guest came {visits} times.")
            }
            "Question: Everything" => plans::query(WIDE, "Every column", "none", "Here is every column."),
            "Question: Payroll" => {
                plans::query("SELECT cost FROM payroll", "Payroll", "none", "It is {cost}.")
            }
            "Question: The best" => plans::clarify("Best by what?", &["What is the total?", "By visits"]),
            "Question: Most sales" => {
                plans::value("SELECT max(amount) FROM sales", "Most sales", "In one city|In all cities")
            }
            "Question: Most sales → In all cities" => {
                plans::value("SELECT sum(amount) FROM sales", "Sales", "")
            }
            "Question: Take your time" => return Script::new(explained_by_city()).stall_after(100),
            other => panic!("no script for {other}"),
        })
    });
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let output = tokio::process::Command::new("node")
        .arg(root.join("tests/suite/http/browser.js"))
        .args([&format!("{}/", server.url), TOKEN])
        .args([find_program(browser, []), root.join("target/screenshots").join(browser)])
        .kill_on_drop(true)
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    server.model.wait_for_hang_ups(4).await;
}
