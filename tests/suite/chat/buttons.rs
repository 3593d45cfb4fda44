//! The buttons on an answer.

use super::bot::{ANN, BOB, BY_CITY, Bot, by_city, oslo};
use crate::support::model::Script;
use crate::support::plans;
use crate::support::platforms::{At, Message, Platform};

on_both_platforms!(
    buttons_work_after_a_restart_and_call_no_model,
    sql_and_timings_wait_behind_their_button_unless_set_to_show,
    only_the_asker_can_stop_a_turn,
    an_option_answers_a_clarifying_question_once,
);

async fn buttons_work_after_a_restart_and_call_no_model(platform: Platform) {
    let mut bot = Bot::start(platform).await;
    bot.world().speed = 10;
    bot.model.reply(by_city());
    let asked = bot.say(ANN, At::Channel, "@Tally where do we sell most?");
    let answer = bot.answer("30,000").await;
    let bars = bot.file(&asked, ".png").await;
    bot.restart().await;

    bot.click(BOB, &answer, "Show SQL");
    let sql = bot.answer(BY_CITY).await;
    assert!(sql.is_ephemeral && sql.thread == answer.thread);

    bot.click(BOB, &answer, "Download CSV");
    bot.answer("as CSV").await;
    assert!(bot.file(&asked, ".csv").await.bytes.ends_with(b"Lima,6213\n"));

    bot.click(BOB, &answer, "pie");
    bot.answer_in(&asked).await;
    assert_ne!(bot.file(&asked, ".png").await.bytes, bars.bytes);

    bot.click(BOB, &answer, "Run again");
    assert!(bot.answer_in(&asked).await.shown().contains("30,000"));
    bot.file(&asked, ".png").await;
    bot.until("acknowledgements", |world| world.all_acknowledged().then_some(())).await;
    assert_eq!(bot.model.requests().len(), 1);
}

async fn sql_and_timings_wait_behind_their_button_unless_set_to_show(platform: Platform) {
    let has_workings = |message: &Message| [BY_CITY, " s · "].map(|part| message.shown().contains(part));
    for show_sql in [false, true] {
        let mut bot = Bot::prepare(platform, &format!("show_sql = {show_sql}")).await;
        bot.run().await;
        let answer = bot.ask_for(BY_CITY).await;
        assert_eq!(has_workings(&answer), [show_sql; 2], "{}", answer.shown());
        bot.click(ANN, &answer, "Show SQL");
        assert_eq!(has_workings(&bot.answer("The SQL behind").await), [true; 2]);
    }
}

async fn only_the_asker_can_stop_a_turn(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.model.reply(Script::new(oslo()).stall_after(5));
    bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    let working = bot.progress("Working").await;
    bot.model.wait_for_requests(1).await;
    bot.click(BOB, &working, "Stop");
    assert!(bot.answer("Only the person who asked").await.is_ephemeral);
    bot.click(ANN, &working, "Stop");
    assert_eq!(bot.answer("Stopped.").await.id, working.id);
    bot.model.wait_for_hang_ups(1).await;
}

async fn an_option_answers_a_clarifying_question_once(platform: Platform) {
    let mut bot = Bot::start(platform).await;
    let long = "The Norwegian capital, counting every sale there that was ever recorded in the books, to the last one";
    bot.model.reply(plans::clarify("Which capital?", &["Lima", long])).reply(oslo());
    let asked = bot.say(ANN, At::Channel, "@Tally sales in the capital?");
    let question = bot.answer("Which capital?").await;
    bot.restart().await;
    bot.click(ANN, &question, "The Norwegian");
    bot.click(ANN, &question, "The Norwegian");
    assert_eq!(bot.answer("12,000").await.thread, Some(asked));
    assert!(bot.model.requests()[1].last_message().contains(long));
    bot.until("acknowledgements", |world| world.all_acknowledged().then_some(())).await;
    bot.settle().await;
}
