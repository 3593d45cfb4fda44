//! A bare MCP client, which shows every line that Tally writes.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use super::markers::assert_none_in;
use super::tally::Tally;

const REVISION: &str = "2026-07-28";
const PATIENCE: Duration = Duration::from_secs(120);

pub fn request(id: u32, method: &str, mut params: Value) -> Value {
    params["_meta"]["io.modelcontextprotocol/protocolVersion"] = REVISION.into();
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = json!({});
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn call(id: u32, tool: &str, arguments: Value) -> Value {
    request(id, "tools/call", json!({"name": tool, "arguments": arguments}))
}

pub fn cancellation(id: u32) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

/// Makes `post` a call of `tool` over HTTP.
pub fn posted(post: reqwest::RequestBuilder, tool: &str, arguments: Value) -> reqwest::RequestBuilder {
    post.header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", REVISION)
        .header("mcp-method", "tools/call")
        .header("mcp-name", tool)
        .json(&call(1, tool, arguments))
}

/// `tally mcp` as a child process.
pub struct Client {
    pub process: Child,
    lines: Lines<BufReader<ChildStdout>>,
    last_id: u32,
}

impl Client {
    pub fn start(tally: &Tally) -> Self {
        let log = std::fs::File::create(tally.home().join("log")).unwrap();
        let mut command = tally.command(&["mcp"]);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let lines = BufReader::new(process.stdout.take().unwrap()).lines();
        Self { process, lines, last_id: 100 }
    }

    pub async fn send(&mut self, message: &Value) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    /// `None` once Tally has ended. A line that is no message fails the test.
    pub async fn receive(&mut self) -> Option<Value> {
        let line = tokio::time::timeout(PATIENCE, self.lines.next_line()).await.unwrap().unwrap()?;
        assert_none_in("an MCP client", &line);
        let message: Value = serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        assert_eq!(message["jsonrpc"], "2.0");
        Some(message)
    }

    /// The response, which must be the next message.
    pub async fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        self.send(&request(self.last_id, method, params)).await;
        let response = self.receive().await.expect("tally mcp ended");
        assert_eq!(response["id"], self.last_id, "{response}");
        response
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments})).await["result"].take()
    }

    /// The structured result of a call that must succeed.
    pub async fn answer(&mut self, tool: &str, arguments: Value) -> Value {
        let mut result = self.call(tool, arguments).await;
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    /// The text of a call that must fail.
    pub async fn failure(&mut self, tool: &str, arguments: Value) -> String {
        let result = self.call(tool, arguments).await;
        assert_eq!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }
}
