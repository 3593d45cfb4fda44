//! Through a real nginx with its default buffering. `.ci/install-web` installs it.

use super::server::{Server, explained_by_city};
use super::streaming::check_that_each_stage_arrives_at_once;
use crate::support::model::{Gate, Script};
use crate::support::plans;
use crate::support::servers::{Daemon, find_program};

/// Puts nginx in front of `server`, under a path. `directives` go in its `location` block.
pub fn put_in_front(server: &mut Server, directives: &str) -> Daemon {
    let mut nginx = Daemon::in_new_folder();
    let (port, tally) = (nginx.port, &server.url);
    let folders =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};"));
    let settings = format!(
        "daemon off; pid pid; error_log stderr; events {{}}
         http {{
             access_log off; {}
             server {{ listen 127.0.0.1:{port}; location /tally/ {{ proxy_pass {tally}/; {directives} }} }}
         }}",
        folders.join(" ")
    );
    nginx.write("nginx.conf", &settings);
    let prefix = nginx.folder.display().to_string();
    nginx.start(&find_program("nginx", []), &["-p", &prefix, "-c", "nginx.conf", "-e", "stderr"], "TERM");
    server.url = format!("http://127.0.0.1:{port}/tally");
    nginx
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn events_pass_through_at_once_and_leaving_still_cancels() {
    let mut server = Server::start("[http]\nkeep_alive_seconds = 3600").await;
    let _nginx = put_in_front(&mut server, "");
    check_that_each_stage_arrives_at_once(&server).await;

    server.model.reply(Script::new(explained_by_city()).stall_after(5));
    let events = server.stream("Never mind").await;
    server.model.wait_for_requests(3).await;
    drop(events);
    server.model.wait_for_hang_ups(1).await;
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn keep_alives_carry_a_silent_turn_past_the_proxys_time_limit() {
    let mut server = Server::start("[http]\nkeep_alive_seconds = 0.1").await;
    let _nginx = put_in_front(&mut server, "proxy_read_timeout 8s;");
    let gate = Gate::default();
    server.model.when("Held", Script::new(plans::reply("Hello.")).gate(&gate));
    let mut streamed = server.stream("Held first").await;
    server.model.wait_for_requests(1).await;
    assert_eq!(server.asking("Held second").send().await.unwrap().status(), 504);
    gate.open();
    assert_eq!(streamed.answer().await["text"], "Hello.");
}
