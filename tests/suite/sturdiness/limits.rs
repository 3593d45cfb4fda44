//! Input past a limit is refused by the binary, which has little memory and processor time for it.

use std::process::Stdio;

use crate::support::servers;
use crate::support::tally::Tally;

const MEMORY: u64 = 600 << 20;
/// Processor time, which other work on the machine does not use up.
const SECONDS: u64 = 30;

#[track_caller]
fn assert_refused(tally: &Tally, arguments: &[&str], code: i32, cause: &str) {
    let mut command = tally.command(arguments).into_std();
    command.stdin(Stdio::from(std::fs::File::open("/dev/zero").unwrap()));
    let cap = || {
        for (resource, most) in [(libc::RLIMIT_DATA, MEMORY), (libc::RLIMIT_CPU, SECONDS)] {
            // SAFETY: the limit lasts for the call.
            unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }) };
        }
        Ok(())
    };
    // SAFETY: `cap` makes only system calls, which are safe after a fork.
    let output = unsafe { std::os::unix::process::CommandExt::pre_exec(&mut command, cap) }.output().unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.code() == Some(code) && said.contains(cause), "{}: {said:.500}", output.status);
}

async fn tally() -> (Tally, servers::TestDatabase) {
    let database = servers::sqlite("CREATE TABLE t AS SELECT 1 AS n").await;
    (Tally::default().env("TALLY_DATABASE_URL", database.url()), database)
}

#[tokio::test]
async fn questions_sql_and_charts() {
    let (tally, _database) = tally().await;
    assert_refused(&tally, &["ask", &"why ".repeat(30_000)], 3, "too long");
    assert_refused(&tally, &["report", &"why ".repeat(30_000)], 3, "too long");
    assert_refused(&tally, &["sql", "-"], 3, "longer than 256 KiB");
    assert_refused(&tally, &["chat"], 1, "longer than 1 MiB");
    assert_refused(&tally, &["context", "-"], 1, "longer than 1 MiB");
    let nested = format!("SELECT {}1{}", "(".repeat(9000), ")".repeat(9000));
    assert_refused(&tally, &["sql", &nested], 3, "nested too deeply");
    assert_refused(&tally, &["sql", &format!("SELECT 1{}", "+1".repeat(50_000))], 3, "too many terms");
    let doubled: String = (0..40).map(|n| format!(", t{} AS (SELECT *, * FROM t{n})", n + 1)).collect();
    assert_refused(
        &tally,
        &["sql", &format!("WITH t0 AS (SELECT 1){doubled} SELECT 1")],
        3,
        "too many columns",
    );
    let copied = format!("SELECT {}1 FROM (SELECT 1 AS {})", "*,".repeat(15_000), "n".repeat(90_000));
    assert_refused(&tally, &["sql", &copied], 3, "too many columns");
    // Within the guard's limit, and past SQLite's.
    assert_refused(&tally, &["sql", &format!("SELECT 1{}", "+1".repeat(19_000))], 1, "too large");
    assert_refused(&tally, &["sql", "SELECT 1", "--chart", &"[".repeat(15_000)], 2, "recursion limit");
    assert_refused(&tally, &["sql", "SELECT 1", "--chart", &"bar ".repeat(30_000)], 2, "long");
}

#[tokio::test]
async fn values_that_a_query_builds() {
    let (tally, _database) = tally().await;
    assert_refused(&tally, &["sql", "SELECT zeroblob(1000000000)"], 1, "single row is larger");
    let many = format!("SELECT {} FROM t", ["hex(zeroblob(15000000 + n))"; 100].join(", "));
    assert_refused(&tally, &["sql", &many], 1, "too much memory");
}

#[tokio::test]
async fn files_that_nest_or_multiply() {
    let (tally, _database) = tally().await;
    let deep = "[".repeat(1_000_000);
    tally.write("corpus/examples.yaml", &deep);
    assert_refused(&tally, &["sql", "SELECT 1", "--corpus", "corpus"], 2, "examples.yaml");
    tally.write("deep.toml", format!("[model]\nextra_body = {deep}"));
    assert_refused(&tally, &["sql", "SELECT 1", "--config", "deep.toml"], 2, "deep.toml, line 2");
    tally.write("manifest.json", format!(r#"{{"nodes": {{"a": {{"test_metadata": {{"kwargs": {deep}"#));
    assert_refused(&tally, &["learn", "--dbt", "manifest.json", "--corpus", "new"], 1, "recursion limit");
    let lists = (1..30).map(|n| format!(", a{n}: &a{n} [*a{0}, *a{0}, *a{0}]", n - 1)).collect::<String>();
    tally.write("cases.yaml", format!("- {{id: a, question: b, expect: {{a0: &a0 [x]{lists}}}}}"));
    assert_refused(&tally, &["eval", "cases.yaml"], 2, "cases.yaml");
}
