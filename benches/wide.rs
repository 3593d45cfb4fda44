//! Times each feature through every front end, at its usual size and at ten times that.
//!
//! `cargo bench --bench wide -- [NAME…] [--json]`. The model replies at once, so the times are
//! Tally's and its database's. The terminal's include starting the process.

mod harness;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use anyhow::{Result, ensure};
use harness::figures::{is_wanted, median, print};
use harness::replies::{question, wants_prose};
use harness::site::{FRONT_ENDS, FrontEnd, Site, Thread};
use itertools::Itertools;
use serde_json::json;
use support::model::{Script, Seen};
use support::platforms::Platform;
use support::tally::Tally;
use support::{plans, servers};

const RUNS: usize = 5;
const SETTINGS: &str = "[limits]\ncached_plans = 0\n[chat]\nschedules = 20_000";

const HEADLINE: &str = "Here it is. Rows: {count()}";
const VALUE: &str = "SELECT COUNT(*) AS orders FROM orders WHERE status = 'cancelled'";
const RANKING: &str = "SELECT c.name, SUM(o.total) AS spent FROM orders o JOIN customers c ON c.id = o.customer_id \
                       WHERE o.status = 'completed' GROUP BY c.id ORDER BY 2 DESC LIMIT 10";
const FEES_BY_DAY: &str = "SELECT sent_on, SUM(fee) AS fees FROM parcels GROUP BY 1";
const FANNED_OUT: &str =
    "SELECT SUM(o.total) AS revenue FROM orders o JOIN order_items i ON i.order_id = o.id";

/// Each question here is a feature's name, then a size.
fn reply(seen: &Seen) -> Script {
    if wants_prose(seen) {
        return plans::prose("The {1.count()} rows speak for themselves.").into();
    }
    let (feature, size) = question(seen).split_once(' ').unwrap_or((question(seen), "0"));
    let (size, is_first): (usize, _) = (size.parse().unwrap_or_default(), seen.messages.len() == 1);
    let query = |sql: &str, chart| plans::query(sql, "The result", chart, HEADLINE);
    let reply = match feature {
        "greeting" => plans::talk("Hello there."),
        "chart" => query(RANKING, "auto"),
        "comment" => plans::explained(RANKING, "The result", "auto", HEADLINE),
        "rechart" => plans::rechart("pie"),
        "repair" if is_first => query("SELECT COUNT(*) FROM orders WHERE state = 'cancelled'", "auto"),
        "audit" if is_first => query(FANNED_OUT, "auto"),
        "look" if is_first => plans::look(&["SELECT DISTINCT status FROM orders"], &[]),
        "empty" => query("SELECT SUM(total) FROM orders WHERE ordered_on >= '2031-01-01'", "auto"),
        "metric" => json!({"do": {"metric": "revenue; by customer; top 10"}}).to_string(),
        "why" => plans::change(FEES_BY_DAY, "2026-10", "Fees"),
        "forecast" => plans::outlook("forecast", FEES_BY_DAY, "next 30 days", "Fees"),
        "usual" => plans::outlook("usual", FEES_BY_DAY, "2026-10", "Fees"),
        "explore" if is_first => plans::explore(&[(RANKING, "", "Customers"), (VALUE, "", "Cancelled")]),
        "explore" => plans::explore(&[]),
        "list" => query("SELECT COUNT(*) FROM pasted_list JOIN customers ON id = value", "none"),
        "rows" | "workbook" => query("SELECT * FROM parcels", "none"),
        "columns" => {
            let columns = (0..size).map(|index| format!("total + {index} AS total_{index}")).join(", ");
            query(&format!("SELECT {columns} FROM orders WHERE id <= 500"), "none")
        }
        "report" => {
            let sections = (1..=size).map(|number| format!("section {number}")).collect_vec();
            plans::report("The report", &sections.iter().map(String::as_str).collect_vec())
        }
        "section" => query(&RANKING.replace("LIMIT 10", &format!("LIMIT {}", 5 + size % 8)), "auto"),
        _ => query(VALUE, "auto"),
    };
    reply.into()
}

async fn site(tally: Tally) -> Result<Site> {
    Site::start(tally.env("TALLY_NOW", "2027-01-04T08:00:00Z"), SETTINGS, reply).await
}

/// A question to time in a thread, after others that are not timed.
#[derive(Clone, Copy)]
struct Case<'a> {
    id: &'a str,
    size: usize,
    before: &'a [&'a str],
    question: &'a str,
    /// What the answer must say.
    proof: &'a str,
}

const PLAIN: Case = Case { id: "value", size: 1, before: &[], question: "value", proof: "Here it is." };

impl Case<'_> {
    async fn measure(self, site: &Site) -> Result<()> {
        let mut line = json!({"feature": self.id, "size": self.size});
        for (name, front_end) in FRONT_ENDS {
            let (mut thread, mut times) = (Thread::new(front_end), Vec::new());
            for question in self.before {
                site.ask(&mut thread, question, "").await?;
            }
            for _ in 0..RUNS {
                times.push(site.ask(&mut thread, self.question, self.proof).await?);
                if self.before.is_empty() {
                    thread = Thread::new(front_end);
                }
            }
            line[format!("{name}_ms")] = (median(times) * 1e3).into();
        }
        line["peak_mb"] = site.server.process.peak_megabytes().into();
        line["start_up_ms"] = (site.server.start_up.as_secs_f64() * 1e3).into();
        print(line);
        Ok(())
    }
}

async fn ordinary_turns() -> Result<()> {
    let named = |id| Case { id, question: id, ..PLAIN };
    let cases = [
        Case { proof: "Hello there.", ..named("greeting") },
        PLAIN,
        named("chart"),
        Case { proof: "speak for themselves", ..named("comment") },
        Case { before: &["chart"], proof: "", ..named("rechart") },
        named("repair"),
        named("audit"),
        named("look"),
        Case { proof: "speak for themselves", ..named("explore") },
        Case { proof: "$", ..named("metric") },
        Case { proof: "2026", ..named("empty") },
        Case { question: "Show monthly revenue", proof: "highest month", ..named("verified") },
    ];
    let site = site(Tally::default()).await?;
    for case in cases.into_iter().filter(|case| is_wanted(case.id)) {
        case.measure(&site).await?;
    }
    Ok(())
}

async fn large_answer(id: &str, size: usize) -> Result<()> {
    let proof = if id == "report" { "speak for themselves" } else { PLAIN.proof };
    let case = Case { id, size, question: &format!("{id} {size}"), proof, ..PLAIN };
    case.measure(&site(Tally::default()).await?).await
}

async fn pasted_list(size: usize) -> Result<()> {
    let question = &format!("list of ids: {}", (1..=size).join(", "));
    Case { id: "list", size, question, ..PLAIN }.measure(&site(Tally::default()).await?).await
}

async fn rows(id: &str, size: usize) -> Result<()> {
    let database = servers::sqlite(&format!(
        "CREATE TABLE parcels (id INTEGER PRIMARY KEY, sent_on DATE, depot TEXT, contents TEXT, status TEXT,
                               items INTEGER, weight REAL, fee REAL);
         WITH RECURSIVE parcel(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM parcel WHERE n < {size})
         INSERT INTO parcels SELECT n, date('2025-01-01', (n % 700) || ' days'), 'Depot ' || (n % 40),
             'Coffee, tea and crate ' || n, 'delivered', n % 7, n % 977 / 10.0, n % 89 / 4.0 FROM parcel"
    ))
    .await;
    let site = site(Tally::default().env("TALLY_DATABASE_URL", database.url())).await?;
    let question = if id == "workbook" { "workbook of parcels as an Excel file" } else { id };
    let proof = if ["why", "forecast", "usual"].contains(&id) { "Fees" } else { PLAIN.proof };
    Case { id, size, question, proof, ..PLAIN }.measure(&site).await
}

async fn thread(size: usize) -> Result<()> {
    Case { id: "thread", size, before: &vec!["value"; size], ..PLAIN }
        .measure(&site(Tally::default()).await?)
        .await
}

async fn tables(size: usize) -> Result<()> {
    let table = |number: usize| {
        format!(
            "CREATE TABLE ledger_{number} (id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES ledger_{} (id),
                 label TEXT, kind TEXT, booked_on DATE, amount REAL, quantity INTEGER, note_{number} TEXT);
             INSERT INTO ledger_{number} VALUES (1, 1, 'Entry {number}', 'debit', '2026-01-05', 9.5, 2, NULL);",
            number / 2
        )
    };
    let orders = "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT); INSERT INTO orders VALUES (1, 'cancelled')";
    let database =
        servers::sqlite(&format!("BEGIN; {} {orders}; COMMIT", (0..size).map(table).join(""))).await;
    let site = site(Tally::default().env("TALLY_DATABASE_URL", database.url())).await?;
    Case { id: "tables", size, ..PLAIN }.measure(&site).await
}

async fn corpus(size: usize) -> Result<()> {
    let example = |number: usize| {
        format!(
            "- id: example_{number}\n  question: What is the value of the orders in batch {number}?\n  \
             sql: SELECT SUM(total) FROM orders WHERE id % 9973 = {number}\n  verified: true\n"
        )
    };
    let term = |number: usize| {
        format!(
            "- {{id: term_{number}, term: cohort {number}, definition: The value of the orders of week {number}.}}\n"
        )
    };
    let tally = Tally::default().env("TALLY_CORPUS", "corpus");
    tally.write("corpus/examples.yaml", (0..size / 2).map(example).join(""));
    tally.write("corpus/glossary.yaml", (0..size / 2).map(term).join(""));
    Case { id: "corpus", size, ..PLAIN }.measure(&site(tally).await?).await
}

async fn stored_turns(size: usize) -> Result<()> {
    let mut site = site(Tally::default()).await?;
    site.ask(&mut Thread::new(FrontEnd::Chat(Platform::Slack)), "value", PLAIN.proof).await?;
    site.server.stop().await?;
    site.multiply("turns", &["id", "conversation"], size).await?;
    site.multiply("audit", &["at"], size).await?;
    site.multiply("inbox", &["id", "conversation", "thread", "reply"], size).await?;
    site.restart().await?;
    Case { id: "stored_turns", size, ..PLAIN }.measure(&site).await
}

/// A question while they wait, and then all of them falling due at once.
async fn schedules(size: usize) -> Result<()> {
    let (mut site, mut thread) =
        (site(Tally::default()).await?, Thread::new(FrontEnd::Chat(Platform::Slack)));
    site.ask(&mut thread, "value", PLAIN.proof).await?;
    site.ask(&mut thread, "Send this every Monday at 09:00 UTC", "Schedule 1").await?;
    site.multiply("schedules", &["id", "number"], size - 1).await?;
    Case { id: "schedules", size, ..PLAIN }.measure(&site).await?;

    const DUE: &str = "2027-01-04T09:00:00Z";
    site.chat(Platform::Slack).world().messages.clear();
    site.tally.set("TALLY_NOW", DUE);
    let started = Instant::now();
    site.restart().await?;
    site.until_none(&format!("SELECT count(*) FROM schedules WHERE next_at <= unixepoch('{DUE}')")).await?;
    site.settled().await?;
    let seconds = started.elapsed().as_secs_f64();
    let posted = site
        .chat(Platform::Slack)
        .world()
        .messages
        .iter()
        .filter(|run| run.shown().contains(PLAIN.proof))
        .count();
    ensure!(posted == size, "{posted} of {size} schedules were posted");
    let peak = site.server.process.peak_megabytes();
    print(json!({"feature": "schedules_due", "size": size, "slack_ms": seconds * 1e3, "peak_mb": peak}));
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    ordinary_turns().await?;
    let usual_sizes = [
        ("rows", 10_000),
        ("workbook", 10_000),
        ("why", 100_000),
        ("forecast", 100_000),
        ("usual", 100_000),
        ("list", 500),
        ("columns", 20),
        ("report", 2),
        ("thread", 20),
        ("tables", 500),
        ("corpus", 500),
        ("stored_turns", 100_000),
        ("schedules", 1_000),
    ];
    for (id, usual) in usual_sizes.into_iter().filter(|(id, _)| is_wanted(id)) {
        for size in [usual, 10 * usual] {
            match id {
                "rows" | "workbook" | "why" | "forecast" | "usual" => rows(id, size).await?,
                "list" => pasted_list(size).await?,
                "thread" => thread(size).await?,
                "tables" => tables(size).await?,
                "corpus" => corpus(size).await?,
                "stored_turns" => stored_turns(size).await?,
                "schedules" => schedules(size).await?,
                _ => large_answer(id, size).await?,
            }
        }
    }
    Ok(())
}
