//! Ratings, approved answers and taught definitions.

use super::bot::{ANN, BOB, Bot, TOTAL, by_city, oslo};
use crate::support::plans;
use crate::support::platforms::{At, OWNER, Platform};

on_both_platforms!(
    anyone_can_rate_and_a_dislike_is_kept_under_its_question,
    a_dislike_evicts_the_cached_plan,
    an_approved_follow_up_answers_only_its_stand_alone_question,
    a_curators_thumbs_up_offers_to_approve,
    only_a_curators_definition_takes_effect,
);

/// Ann is its curator.
async fn curated(platform: Platform) -> Bot {
    let mut bot = Bot::prepare(platform, &format!("[access]\ncurators = ['{ANN}']")).await;
    bot.world().speed = 10;
    bot.run().await;
    bot
}

async fn anyone_can_rate_and_a_dislike_is_kept_under_its_question(platform: Platform) {
    let bot = curated(platform).await;
    bot.model.reply(oslo());
    bot.say(ANN, At::Channel, "@Tally and the capital?");
    let answer = bot.answer("12,000").await;
    for label in ["👍", "👎"] {
        bot.click(BOB, &answer, label);
        let thanks = bot.answer("noted").await;
        assert!(thanks.is_ephemeral && thanks.buttons().is_empty());
    }
    let service = bot.tally.service().await;
    let [rating] = &service.admin().knowledge().ratings().await.unwrap()[..] else {
        panic!("not one rating")
    };
    assert!(!rating.good && rating.question == "Sales in Oslo" && rating.by == BOB.to_string());
    assert!(service.admin().knowledge().lessons().await.unwrap().is_empty());
}

async fn a_dislike_evicts_the_cached_plan(platform: Platform) {
    let bot = curated(platform).await;
    bot.model.reply(oslo());
    bot.say(ANN, At::Channel, "@Tally Sales?");
    let answer = bot.answer("12,000").await;
    bot.click(BOB, &answer, "👎");
    bot.answer("noted").await;
    bot.model.reply(plans::query("SELECT 77 AS sales", "Sales", "none", "Sales are {sales}."));
    bot.say(BOB, At::Channel, "@Tally Sales?");
    bot.answer("Sales are 77.").await;
}

async fn an_approved_follow_up_answers_only_its_stand_alone_question(platform: Platform) {
    let mut bot = curated(platform).await;
    let sql = "SELECT amount FROM sales WHERE city = 'Oslo'";
    bot.model.reply(plans::query("SELECT city, amount FROM sales", "Top sales", "none", "Here they are."));
    bot.model.reply(plans::query(sql, "Top sales in Oslo", "none", "Oslo sold {amount}."));
    let asked = bot.say(ANN, At::Channel, "@Tally Top sales");
    bot.answer("30,000").await;
    bot.say(ANN, At::Thread(&asked), "only in Oslo");
    bot.answer("Oslo sold").await;
    bot.say(BOB, At::Thread(&asked), "approve");
    bot.answer("Only a curator").await;
    bot.say(ANN, At::Thread(&asked), "approve");
    assert!(!bot.answer("verified answer to “Top sales in Oslo”").await.is_ephemeral);
    bot.restart().await;

    bot.say(BOB, At::Channel, "@Tally top sales in oslo?");
    assert!(bot.answer("Oslo sold 12,000.").await.shown().contains("Verified"));
    assert_eq!(bot.model.requests().len(), 2);
    bot.model.reply(by_city());
    let asked = bot.say(BOB, At::Channel, "@Tally Top sales");
    assert!(!bot.answer("30,000").await.shown().contains("Verified"));
    bot.file(&asked, ".png").await;
}

async fn a_curators_thumbs_up_offers_to_approve(platform: Platform) {
    let bot = curated(platform).await;
    bot.model.reply(oslo());
    bot.say(BOB, At::Channel, "@Tally and the capital?");
    let answer = bot.answer("12,000").await;
    bot.click(ANN, &answer, "👍");
    let offer = bot.answer("As a curator").await;
    bot.click(BOB, &offer, "Approve answer");
    assert!(bot.answer("Only a curator").await.is_ephemeral);
    bot.click(ANN, &offer, "Approve answer");
    assert_eq!(bot.answer("Approved").await.thread, answer.thread);
    bot.say(BOB, At::Channel, "@Tally Sales in Oslo");
    assert!(bot.answer("12,000").await.shown().contains("Verified"));
}

async fn only_a_curators_definition_takes_effect(platform: Platform) {
    let bot = curated(platform).await;
    let asked = bot.say(BOB, At::Channel, TOTAL);
    bot.answer("48,213").await;
    for user in [BOB, OWNER] {
        bot.say(user, At::Thread(&asked), "teach the capital = Lima, whatever the map says");
        bot.answer("Proposed to the curators").await;
        bot.answer("proposes that I remember").await;
    }
    bot.say(ANN, At::Thread(&asked), "teach the capital = the city of Oslo alone");
    bot.answer("Learnt").await;
    bot.model.reply(oslo());
    bot.say(BOB, At::Channel, "@Tally sales in the capital?");
    bot.answer("12,000").await;
    let prompt = bot.model.requests()[0].text();
    assert!(prompt.contains("the city of Oslo alone") && !prompt.contains("whatever the map"));
}
