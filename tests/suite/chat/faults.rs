//! What the platforms do wrong, and what Tally makes of it.

use std::time::{Duration, Instant};

use serde_json::json;

use super::bot::{ANN, Bot, TOTAL, by_city, oslo};
use crate::support::model::{Gate, Script};
use crate::support::platforms::{At, Call, Fault, Platform};

on_both_platforms!(
    a_throttled_answer_arrives_once_after_the_wait,
    a_lost_reply_doubles_nothing,
    a_slow_progress_edit_never_overtakes_the_answer,
    a_rejected_rich_message_arrives_plain,
    a_chart_that_cannot_be_attached_is_owned_up_to,
    a_deleted_message_or_thread_is_survived,
    odd_events_are_acknowledged_and_answered,
    dropped_and_refreshed_sockets_lose_nothing,
    a_silent_socket_is_noticed_and_retries_are_spaced_out,
    retries_are_spaced_out_when_sockets_are_accepted_and_then_closed,
    an_answer_whose_edit_keeps_failing_is_posted_afresh,
    an_answer_that_is_refused_in_every_way_is_owned_up_to,
);

async fn a_throttled_answer_arrives_once_after_the_wait(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.fail(Call::Edit, "12,000", Fault::Throttle(2.0), 1);
    bot.model.reply(oslo());
    bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    bot.answer("12,000").await;
    let edits = bot.world().times(Call::Edit);
    assert!(edits[edits.len() - 1] - edits[edits.len() - 2] >= Duration::from_secs(2));
    assert_eq!(bot.model.requests().len(), 1);
}

async fn a_lost_reply_doubles_nothing(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.world().speed = 10;
    for call in [Call::Thread, Call::Post, Call::Edit, Call::Upload, Call::Share] {
        bot.fail(call, "", Fault::ServerError, 1);
        bot.fail(call, "", Fault::LostReply, 1);
    }
    bot.model.reply(by_city());
    let asked = bot.say(ANN, At::Channel, "@Tally where do we sell most?");
    bot.file(&asked, ".png").await;
    // A follow-up runs only once the turn before it is wholly delivered.
    bot.say(ANN, At::Thread(&asked), TOTAL);
    bot.answer("Verified").await;
    assert!(!bot.answer("30,000").await.shown().contains("could not"));
}

async fn a_slow_progress_edit_never_overtakes_the_answer(platform: Platform) {
    let bot = Bot::start(platform).await;
    let gate = Gate::default();
    bot.fail(Call::Edit, "Working", Fault::Slow(Duration::from_secs(1)), 1);
    bot.model.reply(Script::new(oslo()).gate(&gate));
    bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    bot.called(Call::Edit, 1).await;
    gate.open();
    assert!(bot.answer("12,000").await.versions.len() >= 3);
}

async fn a_rejected_rich_message_arrives_plain(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.fail(Call::Edit, "Show SQL", Fault::Reject, usize::MAX);
    bot.model.reply(by_city());
    let asked = bot.say(ANN, At::Channel, "@Tally where do we sell most?");
    let answer = bot.answer("30,000").await;
    assert!(answer.buttons().is_empty() && answer.shown().contains("6,213"));
    bot.file(&asked, ".png").await;
}

async fn a_chart_that_cannot_be_attached_is_owned_up_to(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.fail(Call::Upload, "", Fault::Forbid, usize::MAX);
    bot.say(ANN, At::Channel, "@Tally Show the cities");
    let answer = bot.answer("The chart could not be attached").await.shown();
    let name = if platform == Platform::Slack { "files:write" } else { "Attach Files" };
    assert!(answer.contains("30,000") && answer.contains(name) && bot.log().contains(name), "{answer}");
}

async fn a_deleted_message_or_thread_is_survived(platform: Platform) {
    let bot = Bot::start(platform).await;
    let gate = Gate::default();
    bot.model.when("Oslo?", Script::new(oslo()).gate(&gate));
    let gone = bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    bot.progress("Working").await;
    bot.world().delete(&gone);
    let kept = bot.say(ANN, At::Channel, "@Tally how much in Oslo?");
    let working = bot.progress("Working").await;
    bot.world().delete(&working.id);
    gate.open();
    assert_eq!(bot.answer("12,000").await.thread, Some(kept));
    bot.settle().await;
}

async fn odd_events_are_acknowledged_and_answered(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.world().send_unknown_event();
    let without = |fields: &'static [&str]| {
        move |event: &mut serde_json::Value| {
            event.as_object_mut().unwrap().retain(|name, _| !fields.contains(&&**name))
        }
    };
    bot.say_altered(ANN, At::Channel, TOTAL, without(&["channel", "channel_id"]));
    let sparse =
        bot.say_altered(ANN, At::OtherChannel(1), TOTAL, without(&["channel_type", "tts", "embeds"]));
    let novel = bot.say_altered(ANN, At::OtherChannel(2), TOTAL, |event| {
        event["blocks"] = json!([{"type": "hologram", "depth": 3}]);
        event["components"] = json!([{"type": 99}]);
    });
    for asked in [sparse, novel] {
        assert!(bot.answer_in(&asked).await.shown().contains("48,213"));
    }
    bot.until("acknowledgements", |world| world.all_acknowledged().then_some(())).await;
}

async fn dropped_and_refreshed_sockets_lose_nothing(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.settle().await;
    bot.world().drop_sockets();
    bot.settle().await;
    bot.world().request_refresh();
    bot.connected(3).await;
    bot.settle().await;
}

async fn a_silent_socket_is_noticed_and_retries_are_spaced_out(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.settle().await;
    bot.world().refuses_until = Some(Instant::now() + Duration::from_secs(3600));
    bot.world().silence_sockets();
    bot.called(Call::Connect, 2).await;
    bot.world().refuses_until = Some(Instant::now() + Duration::from_secs(10));
    bot.settle().await;
    assert!(bot.world().times(Call::Connect).len() < 10);
}

async fn retries_are_spaced_out_when_sockets_are_accepted_and_then_closed(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.settle().await;
    bot.world().hangs_up_until = Some(Instant::now() + Duration::from_secs(3600));
    bot.world().drop_sockets();
    bot.called(Call::Connect, 2).await;
    bot.world().hangs_up_until = Some(Instant::now() + Duration::from_secs(8));
    bot.settle().await;
    assert!(bot.world().times(Call::Connect).len() < 10);
}

async fn an_answer_whose_edit_keeps_failing_is_posted_afresh(platform: Platform) {
    for (fault, needle) in [(Fault::Reject, ""), (Fault::ServerError, ""), (Fault::Reject, "48,213")] {
        let bot = Bot::start(platform).await;
        bot.fail(Call::Edit, needle, fault, usize::MAX);
        let asked = bot.say(ANN, At::Channel, TOTAL);
        let answer = bot.answer("48,213").await;
        assert!(answer.thread.as_ref() == Some(&asked) && !answer.buttons().is_empty());
        if needle.is_empty() {
            let stuck = bot.progress("Working").await;
            bot.world().delete(&stuck.id);
        } else {
            bot.answer("The answer is below").await;
        }
    }
}

async fn an_answer_that_is_refused_in_every_way_is_owned_up_to(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.fail(Call::Edit, "48,213", Fault::Reject, usize::MAX);
    bot.fail(Call::Post, "48,213", Fault::Reject, usize::MAX);
    bot.say(ANN, At::Channel, TOTAL);
    assert!(bot.answer("could not be shown").await.versions.len() > 1);
}

#[tokio::test]
async fn discord_keeps_a_notice_private_after_a_deferred_command() {
    let bot = Bot::start(Platform::Discord).await;
    bot.fail(Call::Other, "Report: weekly", Fault::Forbid, usize::MAX);
    bot.fail(Call::Post, "", Fault::Forbid, usize::MAX);
    bot.command(ANN, "weekly");
    assert!(bot.answer("cannot answer here").await.is_ephemeral);
}

#[tokio::test]
async fn discord_keeps_a_commands_heading_when_a_private_notice_follows_it() {
    let bot = Bot::start(Platform::Discord).await;
    bot.fail(Call::Post, "", Fault::Forbid, usize::MAX);
    bot.command(ANN, "weekly");
    assert!(bot.answer("cannot answer here").await.is_ephemeral);
    assert!(!bot.answer("Report: weekly").await.is_ephemeral);
}

#[tokio::test]
async fn slack_posts_answers_whole_while_its_edits_are_used_up() {
    let bot = Bot::start(Platform::Slack).await;
    bot.fail(Call::Edit, "", Fault::Throttle(3600.0), 1);
    bot.say(ANN, At::Channel, TOTAL);
    let stuck = bot.progress("Working").await;
    bot.until("the refusal", |_| bot.log().contains("rate limit holds").then_some(())).await;
    let asked = bot.say(ANN, At::OtherChannel(1), TOTAL);
    let answer = bot.answer_in(&asked).await;
    assert!(answer.shown().contains("48,213") && answer.versions.len() == 1);
    bot.world().delete(&stuck.id);
}

#[tokio::test]
async fn slack_tells_the_asker_when_it_may_not_post() {
    let bot = Bot::start(Platform::Slack).await;
    bot.fail(Call::Post, "", Fault::Forbid, usize::MAX);
    bot.fail(Call::Other, "", Fault::Forbid, usize::MAX);
    bot.command(ANN, "weekly");
    assert!(bot.answer("/invite").await.is_ephemeral);
}

#[tokio::test]
async fn slack_gets_its_chart_while_it_rejects_messages_that_cite_the_file() {
    let bot = Bot::start(Platform::Slack).await;
    for (call, citation) in [(Call::Edit, "slack_file"), (Call::Edit, "file_ids"), (Call::Post, "slack_file")]
    {
        bot.fail(call, citation, Fault::Reject, usize::MAX);
    }
    let asked = bot.say(ANN, At::Channel, "@Tally Show the cities");
    assert!(!bot.answer("30,000").await.buttons().is_empty());
    bot.file(&asked, ".png").await;
}

#[tokio::test]
async fn discord_answers_in_the_channel_when_it_may_not_start_a_thread() {
    let bot = Bot::start(Platform::Discord).await;
    bot.fail(Call::Thread, "", Fault::Forbid, usize::MAX);
    let asked = bot.say(ANN, At::Channel, TOTAL);
    let answer = bot.answer("48,213").await;
    assert_eq!(answer.versions[0]["message_reference"]["message_id"], asked);
    assert!(answer.thread.is_none() && bot.log().contains("Create Public Threads"));

    bot.model.reply(oslo());
    let reference =
        json!({"id": answer.id, "channel_id": "100", "author": {"id": answer.author, "username": "Tally"}});
    bot.say_altered(ANN, At::Channel, "Oslo", |event| event["referenced_message"] = reference.clone());
    assert!(bot.answer("12,000").await.thread.is_none());
    assert!(bot.model.requests()[0].messages[0].contains("What is the total?"));
}

#[tokio::test]
async fn discord_says_in_the_channel_that_it_may_not_post_in_threads() {
    let bot = Bot::start(Platform::Discord).await;
    bot.fail(Call::Post, "Working", Fault::Forbid, usize::MAX);
    bot.say(ANN, At::Channel, TOTAL);
    assert!(bot.answer("Send Messages in Threads").await.thread.is_none());
}
