//! What people read in Slack and Discord. `INSTA_UPDATE=always tests/run snapshots` renews them.

use itertools::Itertools;

use super::bot::{ANN, Bot, TOTAL, by_city};
use crate::support::plans;
use crate::support::platforms::{At, Platform};

on_both_platforms!(answers_read_as_they_did);

async fn answers_read_as_they_did(platform: Platform) {
    let (bot, mut shown) = (Bot::start(platform).await, String::new());
    bot.model.reply(by_city()).reply(plans::clarify("Which sales do you mean?", &["Booked", "Paid"]));
    for question in [TOTAL, "@Tally Sales by city", "@Tally Sales?", "@Tally Show the lost table"] {
        let asked = bot.say(ANN, At::Channel, question);
        let answer = bot.answer_in(&asked).await;
        let buttons = answer.buttons().into_iter().map(|(label, _)| format!("[{label}]")).join(" ");
        shown += &format!("> {question}\n{}\n{buttons}\n\n", answer.shown());
        if question.ends_with("by city") {
            shown += &format!("Picture: {}\n\n", bot.file(&asked, ".png").await.alt);
        }
    }
    insta::assert_snapshot!(format!("{platform:?}").to_lowercase(), shown);
}
