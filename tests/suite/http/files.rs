//! Files in, and workbooks out.

use super::server::{Server, TOKEN, answer, text};
use crate::suite::files::export::sheets;
use crate::suite::files::{assert_says, rows};
use crate::support::plans;

const JOIN: &str = "SELECT sum(s.amount) AS amount FROM sales s JOIN stops ON stops.city = s.city";

#[tokio::test]
async fn a_file_serves_its_conversation_after_a_restart_and_the_answer_comes_as_a_workbook() {
    let mut server = Server::start("").await;
    let upload = server.post("/v1/files?name=stops.csv&conversation=trip").bearer_auth(TOKEN);
    assert_says(
        &answer(upload.body("city,nights\nOslo,2\nRome,3\n")).await,
        "Read 2 rows and 2 columns as stops",
    );
    server.run().await;
    server.model.reply(plans::query(JOIN, "Sales", "none", "{amount}"));
    let joined = server.say(TOKEN, "trip", "What did we sell there?").await;
    assert_eq!(rows(&joined), "12000");
    let book = server.get(text(&joined["xlsx"])).await.bytes().await.unwrap();
    assert_eq!(sheets(&book)[0][1], 12000.0);
    assert_eq!(server.get_as("none", text(&joined["xlsx"])).await.status(), 401);
}

#[tokio::test]
async fn an_upload_needs_a_token_and_a_name() {
    let server = Server::start("").await;
    assert_eq!(server.post("/v1/files?name=a.csv").body("a\n1").send().await.unwrap().status(), 401);
    assert_eq!(server.post("/v1/files").bearer_auth(TOKEN).body("a\n1").send().await.unwrap().status(), 400);
}

#[tokio::test]
async fn a_reading_is_taken_however_it_is_spelt() {
    let server = Server::start("").await;
    server.model.respond(|_| plans::query("SELECT min(day) AS day FROM days", "First day", "none", "{day}"));
    let sending = async |reading: &str| {
        let upload = server.post(&format!("/v1/files?name=days.csv&question=When&reading={reading}"));
        answer(upload.bearer_auth(TOKEN).body("day,visits\n01/02/2024,1\n03/04/2024,2\n")).await
    };
    for (reading, day) in [
        ("day-first", "2024-02-01"),
        ("Day+first", "2024-02-01"),
        ("MONTH_FIRST", "2024-01-02"),
        ("decimal-point,month-first", "2024-01-02"),
    ] {
        assert_eq!(sending(reading).await["results"][0]["rows"][0][0], day, "{reading}");
    }
    for reading in ["day-first,month-first", "monday-first"] {
        assert_eq!(sending(reading).await["status"], "clarify", "{reading}");
    }
}
