//! What Tally costs a database and its own host: real servers behind a proxy that counts and delays,
//! the real binary asked over HTTP, and a scripted model that replies at once.
//!
//! `cargo bench --bench load -- [NAME…] [--json]`. A name is an engine, a scenario, or `engine/scenario`.

mod harness;
#[allow(dead_code, unused_imports, reason = "the tests use the rest")]
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use futures::{StreamExt, TryStreamExt, stream};
use harness::figures::{is_wanted, median, print};
use harness::schemas::{ENGINES, EVENTS, Engine};
use harness::server::{Server, UNRATIONED};
use serde_json::{Value as Json, json};
use support::load::{Proxy, rows_read};
use support::model::FakeModel;
use support::plans;
use support::servers::{TestDatabase, execute};
use support::tally::Tally;
use tokio::time::sleep;

const RUNS: usize = 5;
const ROUND_TRIP: Duration = Duration::from_millis(20);
/// Longer than any pause of the work in the background.
const QUIET: Duration = Duration::from_secs(8);
const WATCHED: Duration = Duration::from_secs(80);

const GREETING: &str = "Hi there!";
/// A question, and the model's SQL for it.
type Asked = (&'static str, &'static str);
const LATEST: Asked =
    ("Show the latest ten events", "SELECT id, kind, amount FROM events ORDER BY id DESC LIMIT 10");
const TOP_TEN: Asked = (
    "Which ten accounts spent the most?",
    "SELECT account, sum(amount) AS spent FROM events GROUP BY account ORDER BY spent DESC LIMIT 10",
);
const EMPTY: Asked = (
    "List the large refunds in Peru",
    "SELECT id, amount FROM events WHERE kind = 'refund' AND country = 'Peru' AND amount > 5000",
);
const MANY_ROWS: Asked = (
    "Export the first events",
    "SELECT id, kind, country, amount, happened_at FROM events WHERE id <= 100000",
);
const ONE_OF_MANY: Asked =
    ("What do the ledger17 amounts add up to?", "SELECT sum(amount) AS total FROM ledger17");
const JOINED: Asked = (
    "Which ten customers spent the most?",
    "SELECT c.name, sum(o.total) AS spent FROM orders o JOIN customers c ON c.id = o.customer_id \
     GROUP BY c.id, c.name ORDER BY spent DESC LIMIT 10",
);

/// A Tally with new state.
struct SetUp {
    engine: Engine,
    tally: Tally,
    proxy: Proxy,
    _model: FakeModel,
}

impl SetUp {
    async fn new(engine: Engine, database: &TestDatabase, round_trip: Duration) -> Self {
        let (model, proxy) =
            (FakeModel::start().await, Proxy::to(&engine.reader_url(database).await, round_trip).await);
        model.when(GREETING, plans::talk("Hello."));
        for (question, sql) in [LATEST, TOP_TEN, EMPTY, MANY_ROWS, ONE_OF_MANY, JOINED] {
            model.when(question, plans::query(sql, question, "none", "Here it is."));
        }
        let settings = format!("[limits]\ncached_plans = 0\n{UNRATIONED}");
        let mut tally = Tally::default().env("TALLY_DATABASE_URL", &proxy.url).settings(&settings);
        model.variables().into_iter().for_each(|(name, value)| tally.set(name, value));
        Self { engine, tally, proxy, _model: model }
    }

    /// A server that has been asked `question`, and has finished its work in the background.
    async fn warm(&self, question: &str) -> Result<Server> {
        let server = Server::start(&self.tally).await?;
        server.ask(question, None).await?;
        while self.proxy.take().round_trips() > 0 {
            sleep(QUIET).await;
        }
        Ok(server)
    }

    /// One question's seconds, and what it waited for.
    async fn ask(&self, server: &Server, question: &str) -> Result<Json> {
        self.proxy.take();
        let seconds = server.ask(question, None).await?.seconds;
        let traffic = self.proxy.take();
        Ok(
            json!({"seconds": seconds, "queries": traffic.queries().len(), "round_trips": traffic.round_trips()}),
        )
    }

    fn print(&self, scenario: &str, figures: &[Json]) {
        let name =
            ("scenario".to_owned(), json!(format!("{:32}", format!("{}/{scenario}", self.engine.name))));
        let figures = figures.iter().flat_map(|figures| figures.as_object().cloned().unwrap_or_default());
        print(Json::Object([name].into_iter().chain(figures).collect()));
    }
}

/// What `work` returns, and the rows that the database read meanwhile.
async fn counted<T>(database: &TestDatabase, work: impl Future<Output = Result<T>>) -> Result<(T, u64)> {
    let before = rows_read(database).await;
    let outcome = work.await?;
    Ok((outcome, rows_read(database).await - before))
}

fn scans(rows: u64) -> Json {
    json!({"rows_read": rows, "scans": rows as f64 / EVENTS as f64})
}

async fn one_large_table(engine: Engine) -> Result<()> {
    let database = &engine.events().await;
    let set_up = SetUp::new(engine, database, Duration::ZERO).await;
    let by_key = set_up.tally.run(&["sql", "SELECT id, kind, amount FROM events WHERE id = 777777"]);
    let (output, rows) = counted(database, async { Ok(by_key.await) }).await?;
    ensure!(output.code == 0, "{output:?}");
    set_up.print("first_by_key", &[scans(rows)]);

    let server = set_up.warm(TOP_TEN.0).await?;
    for (scenario, (question, sql)) in [("latest_ten", LATEST), ("top_ten", TOP_TEN), ("empty", EMPTY)] {
        let (_, rows) = counted(database, server.ask(question, None)).await?;
        let (mut own, mut bare) = (Vec::new(), Vec::new());
        for _ in 0..RUNS {
            own.push(server.ask(question, None).await?.seconds);
            let started = Instant::now();
            execute(&database.url(), sql).await?;
            bare.push(started.elapsed().as_secs_f64());
        }
        set_up.print(scenario, &[scans(rows), json!({"seconds": median(own), "bare_seconds": median(bare)})]);
    }

    let (server, started) = (Server::start(&set_up.tally).await?, Instant::now());
    let answers = (0..40).map(|_| async { server.ask(MANY_ROWS.0, None).await.map(drop) });
    try_join_all(answers).await?;
    let (seconds, megabytes) = (started.elapsed().as_secs_f64(), server.process.peak_megabytes());
    set_up.print("forty_large_answers", &[json!({"seconds": seconds, "peak_megabytes": megabytes})]);
    Ok(())
}

async fn eighty_tables(engine: Engine) -> Result<()> {
    let database = &engine.ledgers(80, 90_000).await;
    for (scenario, question) in [("greeting", GREETING), ("first_of_eighty", ONE_OF_MANY.0)] {
        let set_up = SetUp::new(engine, database, Duration::ZERO).await;
        let server = Server::start(&set_up.tally).await?;
        let (waited, rows) = counted(database, set_up.ask(&server, question)).await?;
        set_up.print(scenario, &[waited, json!({"rows_read": rows})]);
        if question != GREETING {
            sleep(WATCHED).await;
            set_up.print("memory_of_eighty", &[json!({"peak_megabytes": server.process.peak_megabytes()})]);
        }
    }
    Ok(())
}

async fn two_thousand_tables(engine: Engine) -> Result<()> {
    let set_up = SetUp::new(engine, &engine.ledgers(2_000, 100).await, Duration::ZERO).await;
    let server = Server::start(&set_up.tally).await?;
    let at_start = set_up.proxy.take().queries().len();
    sleep(WATCHED).await;
    let figures = json!({
        "queries_at_start_up": at_start,
        "queries_in_80_seconds": set_up.proxy.take().queries().len(),
        "peak_megabytes": server.process.peak_megabytes(),
    });
    set_up.print("two_thousand_tables", &[figures]);
    Ok(())
}

async fn far_away(engine: Engine) -> Result<()> {
    const TURNS: usize = 1500;
    let (set_up, question) = (SetUp::new(engine, &engine.shop().await, ROUND_TRIP).await, JOINED.0);
    let first = set_up.ask(&Server::start(&set_up.tally).await?, question).await?;
    set_up.print("far_first", &[first]);

    let mut server = set_up.warm(question).await?;
    server.ask(question, None).await?;
    set_up.print("far_warm", &[set_up.ask(&server, question).await?]);
    let started = Instant::now();
    let turns = stream::iter(0..TURNS).map(|_| server.ask(question, None)).buffer_unordered(64);
    turns.try_for_each(async |_| Ok(())).await?;
    set_up.print(
        "far_64_at_once",
        &[json!({"turns_a_second": TURNS as f64 / started.elapsed().as_secs_f64()})],
    );

    server.stop().await?;
    set_up.print("far_after_restart", &[set_up.ask(&Server::start(&set_up.tally).await?, question).await?]);
    Ok(())
}

#[tokio::main]
async fn main() -> Result<()> {
    for engine in ENGINES {
        let is_wanted = |scenario| is_wanted(&format!("{}/{scenario}", engine.name));
        if is_wanted("one_large_table") {
            one_large_table(engine).await?;
        }
        if is_wanted("eighty_tables") {
            eighty_tables(engine).await?;
        }
        if is_wanted("two_thousand_tables") {
            two_thousand_tables(engine).await?;
        }
        if is_wanted("far_away") {
            far_away(engine).await?;
        }
    }
    Ok(())
}
