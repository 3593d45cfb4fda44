//! Being killed, being stopped, and sharing the work with another process.

use super::bot::{ANN, Bot, TOTAL, by_city, oslo};
use crate::support::model::{Gate, Script};
use crate::support::plans;
use crate::support::platforms::{At, Call, Fault, Platform};

on_both_platforms!(
    a_kill_during_the_model_call_is_finished_in_the_same_message,
    a_kill_between_posting_and_recording_doubles_nothing,
    what_was_asked_while_it_was_down_is_answered,
    sigterm_lets_a_turn_finish,
    sigterm_waits_a_bounded_time_and_the_next_process_finishes,
    a_frozen_process_loses_its_turn_and_posts_nothing_when_it_wakes,
);

async fn a_kill_during_the_model_call_is_finished_in_the_same_message(platform: Platform) {
    // A lone process must not wait for this lease to lapse.
    let mut bot = Bot::prepare(platform, "lease_seconds = 3600").await;
    bot.run().await;
    bot.model.reply(Script::new(oslo()).stall_after(5)).reply(oslo());
    bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    let working = bot.progress("Reading the question").await;
    bot.model.wait_for_requests(1).await;
    bot.restart().await;
    assert_eq!(bot.answer("12,000").await.id, working.id);
}

async fn a_kill_between_posting_and_recording_doubles_nothing(platform: Platform) {
    let mut bot = Bot::start(platform).await;
    bot.world().speed = 10;
    bot.model.when("sell most", by_city());
    let last = if platform == Platform::Slack { Call::Share } else { Call::Upload };
    bot.fail(Call::Post, "", Fault::Hang, 1);
    bot.fail(last, "", Fault::Hang, 1);
    let asked = bot.say(ANN, At::Channel, "@Tally where do we sell most?");
    bot.called(Call::Post, 1).await;
    bot.world().forget_nonces();
    bot.restart().await;
    bot.called(last, 1).await;
    let model_calls = bot.model.requests().len();
    bot.restart().await;

    bot.say(ANN, At::Thread(&asked), TOTAL);
    bot.answer("Verified").await;
    assert!(!bot.answer("30,000").await.shown().contains("could not"));
    bot.file(&asked, ".png").await;
    assert_eq!(bot.model.requests().len(), model_calls);
}

async fn what_was_asked_while_it_was_down_is_answered(platform: Platform) {
    let mut bot = Bot::prepare(platform, "").await;
    bot.world().announces_guild = false;
    bot.run().await;
    let first = bot.say(ANN, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.kill().await;
    bot.model.reply(oslo());
    bot.say(ANN, At::Thread(&first), "only Oslo");
    for _ in 0..120 {
        bot.say(ANN, At::Channel, "lunch?");
    }
    let second = bot.say(ANN, At::Channel, TOTAL);
    bot.run().await;
    assert_eq!(bot.answer("12,000").await.thread, Some(first));
    assert_eq!(bot.answer("48,213").await.thread, Some(second));
    bot.restart().await;
    bot.settle().await;
}

#[tokio::test]
async fn discord_reads_back_a_channel_that_it_was_never_asked_in_but_nothing_from_before_it_first_ran() {
    let mut bot = Bot::prepare(Platform::Discord, "").await;
    bot.say(ANN, At::OtherChannel(1), TOTAL);
    bot.run().await;
    bot.settle().await;
    bot.kill().await;
    let missed = bot.say(ANN, At::OtherChannel(2), TOTAL);
    bot.run().await;
    assert_eq!(bot.answer("48,213").await.thread, Some(missed));
    bot.settle().await;
}

async fn sigterm_lets_a_turn_finish(platform: Platform) {
    let mut bot = Bot::prepare(platform, "drain_seconds = 600").await;
    bot.run().await;
    let gate = Gate::default();
    bot.model.reply(Script::new(oslo()).gate(&gate));
    bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    bot.model.wait_for_requests(1).await;
    bot.signal("TERM").await;
    bot.until("the drain", |_| bot.log().contains("stopping").then_some(())).await;
    gate.open();
    assert!(bot.exited().await.success());
    bot.answer("12,000").await;
}

async fn sigterm_waits_a_bounded_time_and_the_next_process_finishes(platform: Platform) {
    let mut bot = Bot::prepare(platform, "drain_seconds = 0.2").await;
    bot.run().await;
    bot.model.reply(Script::new(oslo()).stall_after(5)).reply(oslo());
    bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    let working = bot.progress("Working").await;
    bot.model.wait_for_requests(1).await;
    bot.signal("TERM").await;
    assert!(bot.exited().await.success());
    bot.run().await;
    assert_eq!(bot.answer("12,000").await.id, working.id);
}

async fn a_frozen_process_loses_its_turn_and_posts_nothing_when_it_wakes(platform: Platform) {
    let mut bot = Bot::prepare(platform, "lease_seconds = 4\ndrain_seconds = 600").await;
    bot.run().await;
    let gate = Gate::default();
    bot.model.reply(Script::new(plans::reply("Stale.")).gate(&gate)).reply(oslo());
    bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    let working = bot.progress("Reading the question").await;
    bot.model.wait_for_requests(1).await;
    // Frozen in the middle of a write, it would keep SQLite's lock, so it is frozen under ours.
    let url = format!("sqlite:{}/state/state.sqlite", bot.tally.home().display());
    let state = sqlx::SqlitePool::connect(&url).await.unwrap();
    let lock = state.begin_with("BEGIN IMMEDIATE").await.unwrap();
    bot.signal("STOP").await;
    lock.rollback().await.unwrap();

    let _replica = bot.spawn();
    let answer = bot.answer("12,000").await;
    assert_eq!(answer.id, working.id);
    gate.open();
    bot.signal("CONT").await;
    bot.signal("TERM").await;
    assert!(bot.exited().await.success());
    let world = bot.world();
    assert_eq!(world.messages.last().unwrap().versions, answer.versions);
}
