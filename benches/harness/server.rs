//! `tally serve` as a child process, asked over HTTP.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures::future::try_join_all;
use serde_json::{Value as Json, json};
use tokio::process::Child;

use super::process::Process;
use crate::support::mcp;
use crate::support::tally::Tally;

const TOKEN: &str = "bench-0123456789abcdef0123456789abcdef";

/// One asker does the asking of a whole company here, so the limits on one asker are lifted.
pub const UNRATIONED: &str = "
    [http]
    requests_per_minute = 1_000_000
    [budgets]
    person_questions = 1_000_000
    person_tokens = 1_000_000_000
    tokens = 1_000_000_000";

pub struct Server {
    pub process: Process,
    /// From the start of the process until it said that it was ready.
    pub start_up: Duration,
    origin: String,
    client: reqwest::Client,
    child: Child,
}

/// An answer whose pictures have all arrived.
pub struct Delivered {
    pub answer: Json,
    pub charts: usize,
    pub seconds: f64,
}

impl Server {
    pub async fn start(tally: &Tally) -> Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        let (origin, log) = (format!("http://{address}"), tally.home().join("log"));
        let client = reqwest::Client::builder().no_proxy().build()?;
        let mut command = tally.command(&["serve"]);
        command.env("TALLY_LISTEN", address).env("TALLY_API_TOKEN", TOKEN);
        command.stdout(std::process::Stdio::null()).stderr(std::fs::File::create(&log)?);

        let started = Instant::now();
        let mut child = command.spawn()?;
        let ready = || client.get(format!("{origin}/readyz")).send();
        while !ready().await.is_ok_and(|response| response.status().is_success()) {
            if child.try_wait()?.is_some() {
                bail!("tally serve stopped: {}", std::fs::read_to_string(log)?);
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        let process = Process(child.id().context("tally serve stopped")?);
        Ok(Self { process, start_up: started.elapsed(), origin, client, child })
    }

    pub async fn stop(&mut self) -> Result<()> {
        Ok(self.child.kill().await?)
    }

    /// Fails unless the question is answered in full.
    pub async fn ask(&self, question: &str, conversation: Option<&str>) -> Result<Delivered> {
        let delivered = self.try_ask(question, conversation).await?;
        let failed = delivered.results().any(|result| result["failed"] == true);
        let answer = &delivered.answer;
        ensure!(answer["status"] == "answered" && !failed, "{question:?} got {}", answer["text"]);
        Ok(delivered)
    }

    pub async fn try_ask(&self, question: &str, conversation: Option<&str>) -> Result<Delivered> {
        let started = Instant::now();
        let request = self.client.post(format!("{}/v1/ask", self.origin));
        let body =
            self.send(request.json(&json!({"question": question, "conversation": conversation}))).await?;
        let waited = started.elapsed();
        // Reading 100,000 rows of JSON is the client's time, not Tally's.
        let mut delivered = Delivered { answer: serde_json::from_slice(&body)?, charts: 0, seconds: 0.0 };
        let fetching = Instant::now();
        let paths = delivered.results().filter_map(|result| result["chart"].as_str());
        let pictures = try_join_all(paths.map(|path| self.get(path))).await?;
        ensure!(pictures.iter().all(|picture| picture.starts_with(b"\x89PNG")), "a chart is not a PNG");
        (delivered.charts, delivered.seconds) = (pictures.len(), (waited + fetching.elapsed()).as_secs_f64());
        Ok(delivered)
    }

    /// The result of an MCP tool.
    pub async fn call(&self, tool: &str, arguments: Json) -> Result<Json> {
        let request = mcp::posted(self.client.post(format!("{}/mcp", self.origin)), tool, arguments);
        Ok(serde_json::from_slice::<Json>(&self.send(request).await?)?["result"].take())
    }

    pub async fn get(&self, path: &str) -> Result<Vec<u8>> {
        self.send(self.client.get(format!("{}{path}", self.origin))).await
    }

    async fn send(&self, request: reqwest::RequestBuilder) -> Result<Vec<u8>> {
        let response = request.bearer_auth(TOKEN).send().await?;
        let (status, body) = (response.status(), response.bytes().await?);
        ensure!(status.is_success(), "HTTP {status}: {}", String::from_utf8_lossy(&body));
        Ok(body.into())
    }
}

impl Delivered {
    pub fn results(&self) -> impl Iterator<Item = &Json> {
        self.answer["results"].as_array().into_iter().flatten()
    }

    pub fn usage(&self, name: &str) -> u64 {
        self.answer["usage"][name].as_u64().unwrap_or_default()
    }
}
