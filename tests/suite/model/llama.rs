//! Both clients against `llama-server`, which others wrote. `.ci/install-llama` sets it up.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use serde_json::json;
use tallybot::model::{Message, ModelError, Request, Settings};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::clients::{connect, hear};
use crate::support::servers;
use crate::support::tally::Tally;

/// One thread on a busy machine reads a prompt slowly.
const PATIENT: &str = "[limits]\nturn_seconds = 1800\n[model]\nstall_seconds = 1800\n";

async fn start() -> (Child, String) {
    let folder = std::env::var_os("TALLY_TEST_LLAMA")
        .map_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("target/llama"), PathBuf::from);
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut server = Command::new(folder.join("env/bin/llama-server"))
        .args(format!("-m smol.gguf --host 127.0.0.1 --port {port} -c 8192 -t 1 -np 1 --temp 0").split(' '))
        .current_dir(&folder)
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .expect("run .ci/install-llama first");
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines();
    while !log.next_line().await.unwrap().expect("the server stopped").contains("server is listening") {}
    tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });
    (server, format!("http://127.0.0.1:{port}"))
}

#[tokio::test]
#[ignore = "needs .ci/install-llama"]
async fn both_clients_stream_from_llama_server() {
    let (_server, url) = start().await;
    let request = Request {
        prefix: "You are a helpful assistant who likes to explain.".into(),
        messages: vec![Message::User("Describe the sky at length.".into())],
        schema: Arc::new(json!({
            "type": "object", "properties": {"sky": {"type": "string", "enum": ["plaid"]}},
            "required": ["sky"], "additionalProperties": false,
        })),
        max_tokens: 100,
    };
    let settings = Settings { stall_seconds: 600.0, ..Settings::default() };
    let client =
        |name: &str| connect(&[("TALLY_MODEL", name.into()), ("TALLY_MODEL_URL", url.clone())], &settings);

    let (text, first, outcome) = hear(&*client("openai:smol"), &request).await;
    assert_eq!(
        (serde_json::from_str(&text).ok(), outcome),
        (Some(json!({"sky": "plaid"})), Ok(())),
        "{text}"
    );
    assert!(first.input_tokens > 10 && first.output_tokens > 3, "{first:?}");

    for name in ["openai:smol", "anthropic:smol"] {
        let (text, usage, outcome) =
            hear(&*client(name), &Request { max_tokens: 3, ..request.clone() }).await;
        assert_eq!((outcome, usage.output_tokens), (Err(ModelError::OutOfRoom), 3), "{name}");
        assert_eq!(usage.input_tokens, first.input_tokens, "{name}");
        assert!(!text.is_empty() && usage.cache_read_tokens > 0, "{name}: {text} {usage:?}");
    }
}

#[tokio::test]
#[ignore = "needs .ci/install-llama"]
async fn nonsense_from_llama_server_ends_in_a_clean_message() {
    let (_server, url) = start().await;
    let database = servers::sqlite("CREATE TABLE pets (name TEXT); INSERT INTO pets VALUES ('Rex')").await;
    // Held to the schema, even this model may write a query that runs, though not in four tokens.
    // The server's Messages API applies no schema.
    for (name, tokens, may_answer) in
        [("openai:smol", 32, true), ("openai:smol", 4, false), ("anthropic:smol", 32, false)]
    {
        let settings = format!("{PATIENT}extra_body = {{max_tokens = {tokens}}}");
        let tally =
            Tally::default().settings(&settings).env("TALLY_MODEL", name).env("TALLY_MODEL_URL", &url);
        let (code, answer) = tally.json(&["ask", "How many pets are there?", "--db", &database.url()]).await;
        let text = answer["text"].as_str().unwrap();
        println!("{name}, {tokens} tokens: {text}");
        let failed_plainly = code == 1
            && answer["status"] == "failed"
            && (text.contains("model") || text.contains("attempts"));
        assert!(failed_plainly || may_answer && code == 0, "{name}: {answer}");
        assert!(!text.contains("{\""), "{name}: {text}");
        assert!(answer["usage"]["input_tokens"].as_u64() > Some(100), "{name}: {answer}");
    }
}
