//! Files that people share, and workbooks that they get.

use super::bot::{ANN, BOB, BY_CITY, Bot, TOTAL};
use crate::suite::files::export::sheets;
use crate::support::model::Script;
use crate::support::plans;
use crate::support::platforms::{At, FakeChat, Platform};

on_both_platforms!(
    a_shared_file_serves_its_thread_after_a_restart_and_cannot_be_scheduled,
    a_file_posted_before_tally_was_called_is_read,
    a_button_settles_how_a_file_is_read,
    a_file_on_another_host_or_too_large_is_not_fetched,
    a_workbook_comes_by_a_button_or_by_asking,
);

const STOPS: &str = "city,nights\nOslo,2\nRome,3\n";

fn join() -> String {
    let sql = "SELECT sum(s.amount) AS amount FROM sales s JOIN stops ON stops.city = s.city";
    plans::query(sql, "Sales", "none", "We sold {amount}.")
}

async fn a_shared_file_serves_its_thread_after_a_restart_and_cannot_be_scheduled(platform: Platform) {
    let mut bot = Bot::start(platform).await;
    let asked = bot.share(ANN, At::Channel, "@Tally", "stops.csv", STOPS);
    bot.answer("Read 2 rows and 2 columns as stops").await;
    bot.restart().await;
    bot.model.reply(join()).reply(plans::schedule("every day at 09:00", ""));
    bot.say(BOB, At::Thread(&asked), "@Tally what did we sell there?");
    assert!(bot.answer("12,000").await.shown().contains("1 of the 2 rows"));
    bot.say(BOB, At::Thread(&asked), "@Tally send that every day at 09:00");
    bot.answer("cannot be scheduled").await;
}

async fn a_file_posted_before_tally_was_called_is_read(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.model.reply(join());
    let posted = bot.share(BOB, At::Channel, "Here is the trip", "stops.csv", STOPS);
    bot.say(ANN, At::Thread(&posted), "@Tally what did we sell there?");
    bot.answer("12,000").await;
}

async fn a_button_settles_how_a_file_is_read(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.model.reply(plans::query(
        "SELECT strftime('%m', day) || 'th' AS own FROM days",
        "Month",
        "none",
        "The {own}.",
    ));
    bot.share(ANN, At::Channel, "@Tally which month is it?", "days.csv", "id,day\n1,05/04/2025\n");
    let question = bot.answer("day first or month first").await;
    bot.click(ANN, &question, "day first");
    bot.answer("04th").await;
    assert!(bot.model.requests()[0].last_message().contains("which month is it?"));
}

async fn a_file_on_another_host_or_too_large_is_not_fetched(platform: Platform) {
    let (bot, other) = (Bot::start(platform).await, FakeChat::start(platform).await);
    let url = format!("{}/files/1", other.world().origin);
    let own = format!("{}/files/1", bot.world().origin);
    for (url, size, why) in [(url, 9, "is not stored in"), (own, 60 << 20, "larger than 50 MB")] {
        let file = serde_json::json!([{"name": "a.csv", "filename": "a.csv", "url": url, "url_private_download": url, "size": size}]);
        bot.say_altered(ANN, At::Channel, "@Tally what is in it?", |event| {
            event[if platform == Platform::Slack { "files" } else { "attachments" }] = file.clone();
        });
        bot.answer(why).await;
    }
    assert_eq!((bot.world().downloads, other.world().downloads), (0, 0));
}

async fn a_workbook_comes_by_a_button_or_by_asking(platform: Platform) {
    let bot = Bot::start(platform).await;
    let answer = bot.ask_for(BY_CITY).await;
    bot.click(BOB, &answer, "Excel");
    bot.answer("Excel workbook").await;
    assert_eq!(sheets(&bot.file(answer.thread.as_ref().unwrap(), ".xlsx").await.bytes)[0][3], 30_000.0);
    let asked = bot.say(ANN, At::OtherChannel(0), TOTAL);
    bot.answer_in(&asked).await;
    bot.say(ANN, At::Thread(&asked), "export to Excel");
    bot.answer_in(&asked).await;
    assert_eq!(sheets(&bot.file(&asked, ".xlsx").await.bytes)[0][1], 48_213.0);
}

#[tokio::test]
async fn without_the_scope_slack_is_told_what_to_add() {
    let bot = Bot::start(Platform::Slack).await;
    bot.world().may_read_files = false;
    bot.share(ANN, At::Channel, "@Tally what is in it?", "stops.csv", STOPS);
    bot.answer("lacks the scope files:read").await;
}

#[tokio::test]
async fn a_file_that_only_slacks_second_event_lists_is_read_once() {
    let bot = Bot::start(Platform::Slack).await;
    bot.model.when("stops(", join()).when("Question", Script::new(join()).stall_after(5));
    let posted = bot.share(BOB, At::OtherChannel(1), "Somewhere to fetch it from", "stops.csv", STOPS);
    let url = format!("{}/files/{posted}", bot.world().origin);
    let with_file = |event: &mut serde_json::Value| {
        event["files"] = serde_json::json!([{"name": "stops.csv", "url_private_download": url}]);
    };
    let asked = bot.say(ANN, At::Channel, "@Tally what did we sell there?");
    bot.model.wait_for_requests(1).await;
    bot.repeat(&asked, with_file);
    bot.answer("Stopped").await;
    bot.answer("12,000").await;
    bot.repeat(&asked, with_file);
    bot.settle().await;
}
