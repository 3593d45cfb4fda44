//! What `tally usage` says of people in chat.

use serde_json::json;

use super::bot::{ANN, BOB, Bot, oslo};
use crate::support::platforms::{At, Platform};

on_both_platforms!(people_have_their_names_and_a_dislike_its_question);

async fn people_have_their_names_and_a_dislike_its_question(platform: Platform) {
    let mut bot = Bot::prepare(platform, "").await;
    bot.world().speed = 20;
    bot.world().names.extend([(ANN, "Ann Lee".into())]);
    bot.run().await;
    bot.model.reply(oslo());
    bot.say(ANN, At::Channel, "@Tally and the capital?");
    let answer = bot.answer("12,000").await;
    bot.click(BOB, &answer, "👎");
    bot.answer("noted").await;
    let (_, report) = bot.tally.json(&["usage"]).await;
    let (person, disliked) = (&report["people"][0], &report["rated_down_questions"][0]);
    assert_eq!(json!([&person["name"], &person["id"]]), json!(["Ann Lee", ANN.to_string()]));
    assert_eq!(json!([&report["rated_down"], &disliked["question"]]), json!([1, "Sales in Oslo"]));

    bot.tally.run(&["audit", "--erase", &ANN.to_string()]).await;
    let (_, report) = bot.tally.json(&["usage"]).await;
    assert_eq!(json!([&report["people"], &report["rated_down"]]), json!([[], 0]));
}
