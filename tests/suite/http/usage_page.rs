//! The page at `/usage` in Chromium, behind nginx and under a path. `usage_browser.js` drives it, and
//! leaves screenshots in `target/screenshots`.

use std::path::Path;

use super::nginx;
use super::server::TOKEN;
use super::usage::{STAFF, used};
use crate::support::servers::find_program;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium and nginx"]
async fn an_admin_reads_it_and_settles_the_queue_with_a_click() {
    let mut server = used("").await;
    let _nginx = nginx::put_in_front(&mut server, "");
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let output = tokio::process::Command::new("node")
        .arg(root.join("tests/suite/http/usage_browser.js"))
        .args([&format!("{}/", server.url), TOKEN, STAFF])
        .args([find_program("chromium", []), root.join("target/screenshots")])
        .kill_on_drop(true)
        .output()
        .await
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let taught = server.tally.run(&["learn", "list"]).await.stdout;
    assert!(taught.contains("over the last 90 days. (taught by default)"), "{taught}");
    assert!(taught.contains("Dismissed: fees.amount_cents is in cents."), "{taught}");
}
