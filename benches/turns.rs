//! Times whole turns: the real binary, on the sample shop, asked over HTTP, with a paced scripted model.
//!
//! `cargo bench --bench turns -- [NAME…] [--json]`. With `RECORD_FROM` set to an OpenAI-compatible
//! base URL, it asks that server's model (`RECORD_MODEL`) instead, and rewrites `replies.json`.

mod harness;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::convert::identity;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use harness::figures::{is_wanted, median, percentile, print};
use harness::replies::{self, Replies};
use harness::server::{Delivered, Server, UNRATIONED};
use itertools::iproduct;
use serde_json::json;
use support::model::{FakeModel, Script, Seen};
use support::tally::Tally;

const RUNS: usize = 3;
const TODAY: &str = "2027-01-04T09:00:00Z";

const SINGLE_VALUE: &str = "How many orders were cancelled in 2026?";
const TOP_TEN: &str = "Which ten customers spent the most?";
const TOP_TEN_ROWS: &str = "Which ten customers spent the most? No chart.";
const REPAIR: &str = "Which ten customers spent the most in 2025?";
const REPORT: &str = "Write a report on 2026 in five sections: \
                      total revenue, revenue by month, by country, by category and by channel";

struct Scenario {
    id: &'static str,
    /// Asked first, in the same conversation, and not timed.
    after: Option<&'static str>,
    question: &'static str,
    charts: usize,
}

const fn scenario(id: &'static str, question: &'static str, charts: usize) -> Scenario {
    Scenario { id, after: None, question, charts }
}

const SCENARIOS: [Scenario; 11] = [
    scenario("greeting", "Hi there!", 0),
    scenario("single_value", SINGLE_VALUE, 0),
    scenario("top_ten_chart", TOP_TEN, 1),
    scenario("top_ten_commentary", "Which ten customers spent the most in 2026, and what stands out?", 1),
    scenario("repair", REPAIR, 1),
    Scenario { after: Some(TOP_TEN), ..scenario("rechart", "Show that as a pie", 1) },
    scenario("report", REPORT, 4),
    scenario("metric_value", "What was revenue last month?", 0),
    scenario("metric_top_ten", "Who are our ten biggest customers by revenue?", 1),
    scenario("why", "Why did revenue fall in March 2026?", 1),
    scenario("verified", "Top 10 products by revenue", 1),
];

fn fifty_questions() -> Vec<String> {
    let rankings = [
        "customers spent the most",
        "customers placed the most orders",
        "products sold the most units",
        "products earned the most",
        "cities placed the most orders",
    ];
    let scopes = [
        "in 2024",
        "in the first half of 2025",
        "in the second half of 2025",
        "in the first half of 2026",
        "in the second half of 2026",
        "on the mobile app",
        "in Europe",
        "in North America",
        "in December 2026",
        "in November 2025",
    ];
    iproduct!(rankings, scopes).map(|(ranking, scope)| format!("Which ten {ranking} {scope}?")).collect()
}

/// A capable model seldom errs on this schema, so one column of its first plan is misspelt for it.
fn with_mistake(seen: &Seen, reply: &str) -> String {
    let is_due = replies::question(seen) == REPAIR && seen.messages.len() == 1;
    if is_due { reply.replace("ordered_on", "order_date") } else { reply.to_owned() }
}

fn set_up(variables: Vec<(&str, String)>, settings: &str) -> Tally {
    let settings = format!("[limits]\ncached_plans = 0\n{settings}\n{UNRATIONED}");
    let tally = Tally::default().env("TALLY_NOW", TODAY).settings(&settings);
    variables.into_iter().fold(tally, |tally, (name, value)| tally.env(name, value))
}

/// A set-up that has run before, so that it holds the sample and what it learnt of it.
async fn replaying(pace: fn(Script) -> Script) -> Result<(Tally, FakeModel)> {
    let (model, replies) = (FakeModel::start().await, Replies::load()?);
    model.respond(move |seen| match replies.to(seen) {
        Some(reply) => pace(Script::new(with_mistake(seen, reply))),
        None => panic!("replies.json has no reply to {:?}: record it again", seen.last_message()),
    });
    let tally = set_up(model.variables(), "");
    Server::start(&tally).await?.ask(SINGLE_VALUE, None).await?;
    Ok((tally, model))
}

impl Scenario {
    async fn run(&self, server: &Server) -> Result<Delivered> {
        let conversation = format!("{:x}", fastrand::u64(..));
        if let Some(earlier) = self.after {
            server.ask(earlier, Some(&conversation)).await?;
        }
        let delivered = server.ask(self.question, Some(&conversation)).await?;
        ensure!(delivered.charts == self.charts, "{} came with {} charts", self.id, delivered.charts);
        Ok(delivered)
    }

    async fn measure(&self, server: &Server) -> Result<()> {
        let runs: Vec<Delivered> = stream::iter(0..RUNS).then(|_| self.run(server)).try_collect().await?;
        print(json!({
            "scenario": self.id,
            "seconds": median(runs.iter().map(|run| run.seconds)),
            "model_calls": runs[0].usage("model_calls"),
            "input_tokens": runs[0].usage("input_tokens"),
            "output_tokens": runs[0].usage("output_tokens"),
        }));
        Ok(())
    }
}

async fn fifty_at_once(server: &Server) -> Result<()> {
    let (questions, cpu) = (fifty_questions(), server.process.cpu_seconds());
    let turns = try_join_all(questions.iter().map(|question| server.ask(question, None))).await?;
    ensure!(turns.iter().all(|turn| turn.charts == 1), "some of the fifty came with no chart");
    print(json!({
        "scenario": "fifty_at_once",
        "seconds": percentile(turns.iter().map(|turn| turn.seconds), 0.95),
        "model_calls": turns.iter().map(|turn| turn.usage("model_calls")).sum::<u64>(),
        "peak_megabytes": server.process.peak_megabytes(),
        "cpu_seconds": server.process.cpu_seconds() - cpu,
    }));
    Ok(())
}

async fn start_up(tally: &Tally) -> Result<()> {
    let starts = stream::iter(0..9).then(|_| Server::start(tally)).map_ok(|server| server.start_up);
    let times: Vec<Duration> = starts.try_collect().await?;
    let first = Server::start(&set_up(Vec::new(), "")).await?.start_up;
    print(json!({
        "scenario": "start_up",
        "seconds": median(times.iter().map(Duration::as_secs_f64)),
        "model_calls": 0,
        "first_ever_seconds": first.as_secs_f64(),
    }));
    Ok(())
}

/// Before any question, and again once a turn with a chart is long enough past to count as rest.
async fn at_rest(tally: &Tally) -> Result<()> {
    let server = Server::start(tally).await?;
    tokio::time::sleep(Duration::from_secs(2)).await;
    let fresh = server.process.resident_megabytes();
    server.ask(TOP_TEN, None).await?;
    let seconds = tallybot::chart::Settings::default().idle_seconds + 2.0;
    tokio::time::sleep(Duration::from_secs_f64(seconds)).await;
    print(json!({
        "scenario": "at_rest", "seconds": seconds, "model_calls": 1,
        "megabytes": fresh, "megabytes_after_a_chart": server.process.resident_megabytes(),
        "of_which_private": server.process.private_megabytes(),
    }));
    Ok(())
}

/// The model replies at once. It shares the machine with Tally, as the clients do.
async fn throughput(id: &str, question: &str) -> Result<()> {
    const TURNS: usize = 1500;
    const CLIENTS: usize = 16;
    let (tally, _model) = replaying(identity).await?;
    let server = Server::start(&tally).await?;
    server.ask(question, None).await?;
    let (started, cpu) = (Instant::now(), server.process.cpu_seconds());
    let turns = stream::iter(0..TURNS).map(|_| server.ask(question, None)).buffer_unordered(CLIENTS);
    let calls = turns.try_fold(0, async |calls, turn| Ok(calls + turn.usage("model_calls"))).await?;
    let seconds = started.elapsed().as_secs_f64();
    print(json!({
        "scenario": id, "seconds": seconds, "model_calls": calls,
        "turns_a_second": TURNS as f64 / seconds,
        "cpu_ms_a_turn": (server.process.cpu_seconds() - cpu) * 1e3 / TURNS as f64,
    }));
    Ok(())
}

async fn measure() -> Result<()> {
    let (tally, _model) = replaying(Script::paced).await?;
    let server = Server::start(&tally).await?;
    let (resting, _model) = replaying(identity).await?;
    let one_by_one = async {
        for scenario in SCENARIOS.iter().filter(|scenario| is_wanted(scenario.id)) {
            scenario.measure(&server).await?;
        }
        if is_wanted("fifty_at_once") { fifty_at_once(&server).await } else { Ok(()) }
    };
    // Resting takes a minute and no work, so it goes on meanwhile.
    tokio::try_join!(one_by_one, async {
        if is_wanted("at_rest") { at_rest(&resting).await } else { Ok(()) }
    })?;
    if is_wanted("start_up") {
        start_up(&tally).await?;
    }
    for (id, question) in [("throughput_value", SINGLE_VALUE), ("throughput_top_ten", TOP_TEN_ROWS)] {
        if is_wanted(id) {
            throughput(id, question).await?;
        }
    }
    Ok(())
}

async fn record(url: String) -> Result<()> {
    let name = std::env::var("RECORD_MODEL").unwrap_or_else(|_| "relay".into());
    let (model, recorded) = (FakeModel::start().await, Arc::new(Mutex::new(Replies::default())));
    let replies = recorded.clone();
    model.respond(move |seen| {
        let known = replies.lock().unwrap().to(seen).cloned();
        let reply = known.unwrap_or_else(|| {
            let asking = || tokio::runtime::Handle::current().block_on(replies::ask_real_model(&url, seen));
            let reply = tokio::task::block_in_place(asking).expect("the model replies");
            replies.lock().unwrap().keep(seen, reply.clone());
            reply
        });
        with_mistake(seen, &reply)
    });
    let patient = "turn_seconds = 7200\n[model]\nstall_seconds = 3600\n[charts]\ntimeout_seconds = 120";
    let tally = set_up(model.openai_variables(), patient).env("TALLY_MODEL", format!("openai:{name}"));
    let server = Server::start(&tally).await?;

    // A scenario that another follows is recorded as part of that one.
    let is_repeated = |question| SCENARIOS.iter().any(|other| other.after == Some(question));
    let scenarios = SCENARIOS.iter().filter(|scenario| !is_repeated(scenario.question));
    let others = [fifty_questions(), vec![TOP_TEN_ROWS.into()]].concat();
    let (scenarios, others) = tokio::join!(
        futures::future::join_all(scenarios.map(|scenario| scenario.run(&server))),
        futures::future::join_all(others.iter().map(|question| server.ask(question, None))),
    );
    let mut replies = recorded.lock().unwrap();
    replies.model = name;
    replies.save()?;
    scenarios.into_iter().chain(others).try_for_each(|turn| turn.map(drop))
}

#[tokio::main]
async fn main() -> Result<()> {
    match std::env::var("RECORD_FROM") {
        Ok(url) => record(url).await,
        Err(_) => measure().await,
    }
}
