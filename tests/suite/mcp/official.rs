//! The official Python client and the conformance suite. `.ci/install-mcp` installs both.

use std::path::{Path, PathBuf};

use futures::future::join_all;
use tokio::process::Command;

use super::set_up;
use crate::suite::http::nginx;
use crate::suite::http::server::{BY_CITY, TOKEN};
use crate::support::model::Script;
use crate::support::{plans, servers};

/// The others need tools, prompts or resources that only the suite's own server has, or sessions.
const SCENARIOS: [(&str, &str); 9] = [
    ("2025-11-25", "server-initialize"),
    ("2025-11-25", "ping"),
    ("2025-11-25", "tools-list"),
    ("2025-11-25", "dns-rebinding-protection"),
    ("2026-07-28", "server-stateless"),
    ("2026-07-28", "tools-list"),
    ("2026-07-28", "dns-rebinding-protection"),
    ("2026-07-28", "caching"),
    ("2026-07-28", "http-header-validation"),
];

fn installed(path: &str) -> PathBuf {
    let path = servers::prefix("mcp").join(path);
    assert!(path.exists(), "{} is missing: run .ci/install-mcp", path.display());
    path
}

fn beside_this(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/suite/mcp").join(name)
}

async fn passes(command: &mut Command) {
    let output = command.kill_on_drop(true).output().await.unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{printed}");
    println!("{printed}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the Python client"]
async fn the_python_client_works_on_both_transports_in_both_revisions() {
    let mut server = set_up("").await;
    server.run().await;
    let tally = server.tally.command(&[]);
    let (tally, url) = (tally.as_std(), format!("{}/mcp", server.url));
    server.model.respond(|seen| match seen.last_message().ends_with("Take your time") {
        true => Script::silence(),
        false => Script::new(plans::query(BY_CITY, "Sales by city", "auto", "{city} leads with {amount}.")),
    });
    let mut python = Command::new(installed("bin/python"));
    python.arg(beside_this("client.py")).arg(tally.get_program()).args([&url, TOKEN]);
    python.env_clear().envs(tally.get_envs().filter_map(|(name, value)| Some((name, value?))));
    passes(python.current_dir(server.tally.home())).await;
}

/// The suite cannot send a token, so nginx adds one.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the conformance suite and nginx"]
async fn the_conformance_suite_passes() {
    let mut server = set_up("").await;
    server.run().await;
    let headers =
        format!("proxy_set_header Authorization 'Bearer {TOKEN}'; proxy_set_header Host $http_host;");
    let _nginx = nginx::put_in_front(&mut server, &headers);
    let runs = SCENARIOS.map(async |(revision, scenario)| {
        let mut suite = Command::new(installed("bin/node"));
        suite.arg(installed("conformance/node_modules/.bin/conformance")).env_clear();
        suite.args(["server", "--url", &format!("{}/mcp", server.url)]);
        suite.args(["--scenario", scenario, "--spec-version", revision]);
        suite.arg("--expected-failures").arg(beside_this("expected-failures.yaml"));
        passes(suite.current_dir(server.tally.home())).await;
    });
    join_all(runs).await;
}
