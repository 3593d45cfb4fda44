//! `/report`.

use super::bot::{ANN, BY_CITY, Bot, oslo};
use crate::support::model::{Gate, Script};
use crate::support::plans;
use crate::support::platforms::{At, Platform};

on_both_platforms!(
    a_saved_report_opens_a_thread_with_its_summary_sections_and_page,
    a_planned_report_shows_each_section_as_it_works,
    no_topic_lists_the_saved_reports,
    an_open_question_shows_each_step_can_be_stopped_and_ends_in_one_message,
);

async fn a_saved_report_opens_a_thread_with_its_summary_sections_and_page(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.command(ANN, "weekly");
    let thread = bot.answer("Report: weekly").await.id;
    let mut messages = Vec::new();
    for _ in 0..4 {
        messages.push(bot.answer_in(&thread).await.shown());
    }
    assert!(messages[0].starts_with("Weekly review"), "{messages:#?}");
    assert!(messages[1].starts_with("1. ") && messages[1].contains("48,213"));
    assert!(messages[2].starts_with("2. ") && messages[2].contains("failed"), "{messages:#?}");
    assert!(messages[3].starts_with("3. ") && messages[3].contains("Lima"));
    bot.file(&thread, ".png").await;
    assert!(String::from_utf8(bot.file(&thread, ".html").await.bytes).unwrap().contains("48,213"));
    assert!(bot.model.requests().is_empty());
    bot.until("acknowledgements", |world| world.all_acknowledged().then_some(())).await;

    bot.model.reply(oslo());
    bot.say(ANN, At::Thread(&thread), "section 3 for Oslo");
    bot.answer("Oslo sold 12,000.").await;
    assert!(bot.model.requests()[0].messages.concat().contains("Section 3"));
}

async fn a_planned_report_shows_each_section_as_it_works(platform: Platform) {
    let bot = Bot::start(platform).await;
    let gate = Gate::default();
    bot.model.reply(plans::report("The north", &["What is the total?", "Sales in Oslo"]));
    bot.model
        .reply(Script::new(oslo()).gate(&gate))
        .reply(plans::prose("The north holds its own, at {2.amount}."));
    bot.command(ANN, "the north");
    let thread = bot.answer("Report: the north").await.id;
    bot.progress("✓ 1. What is the total?\n… 2. Sales in Oslo").await;
    gate.open();
    for expected in ["The north holds its own, at 12,000.", "48,213", "12,000"] {
        assert!(bot.answer_in(&thread).await.shown().contains(expected), "{expected}");
    }
    bot.file(&thread, ".html").await;
}

async fn an_open_question_shows_each_step_can_be_stopped_and_ends_in_one_message(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.world().speed = 10;
    let first = plans::explore(&[(BY_CITY, "", "Sales by city")]);
    bot.model.reply(first.clone()).reply(Script::new(plans::explore(&[])).stall_after(0));
    bot.say(ANN, At::Channel, "@Tally what is going on?");
    let working = bot.progress("✓ 1. Sales by city").await;
    bot.click(ANN, &working, "Stop");
    bot.answer("Stopped").await;

    bot.model.reply(first).reply(plans::explore(&[])).reply(plans::prose("[1]."));
    let asked = bot.say(ANN, At::Channel, "@Tally so what is going on?");
    let answer = bot.answer("accounts for").await;
    assert!(
        answer.shown().contains("Sales by city") && !answer.shown().contains(BY_CITY),
        "{}",
        answer.shown()
    );
    bot.click(ANN, &answer, "[1]");
    let opened = bot.answer_in(&asked).await.shown();
    assert!(opened.starts_with("1. Sales by city") && opened.contains("SELECT"), "{opened}");
    bot.file(&asked, ".png").await;
}

async fn no_topic_lists_the_saved_reports(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.command(ANN, "");
    let listed = bot.answer("Yearly review").await;
    assert!(listed.shown().contains("weekly") && listed.thread.is_none(), "{}", listed.shown());
}

#[tokio::test]
async fn discord_autocompletes_saved_reports() {
    let bot = Bot::start(Platform::Discord).await;
    let option = bot.until("the command", |world| world.commands.pointer("/0/options/0").cloned()).await;
    assert!(option["name"] == "topic" && option["type"] == 3 && option["autocomplete"] == true);
    assert_eq!(bot.autocomplete(ANN, "").await, ["weekly", "yearly"]);
    assert_eq!(bot.autocomplete(ANN, "YEAR").await, ["yearly"]);
}
