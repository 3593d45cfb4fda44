//! Measures the time from a mention to Tally's first message. `TALLY_TEST_MENTIONS` sets how many.

use std::time::Duration;

use super::bot::{Bot, oslo};
use super::setting;
use crate::support::model::{Gate, Script};
use crate::support::platforms::{At, Platform};

on_both_platforms!(the_first_sign_of_life_waits_for_no_model);

async fn the_first_sign_of_life_waits_for_no_model(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.world().speed = 600;
    let mut delays: Vec<Duration> = Vec::new();
    for number in 0..setting("TALLY_TEST_MENTIONS", 3) as u32 {
        let gate = Gate::default();
        bot.model.reply(Script::new(oslo()).gate(&gate));
        let asked = bot.say(100 + number, At::OtherChannel(number), &format!("@Tally question {number}"));
        let working = bot.progress("Working").await;
        let mention = bot.world().messages.iter().find(|message| message.id == asked).unwrap().clone();
        delays.push(working.sent_at.unwrap() - mention.sent_at.unwrap());
        gate.open();
        assert_eq!(bot.answer("12,000").await.id, working.id);
    }
    let first = delays[0];
    delays.sort();
    let at = |percent: usize| delays[(delays.len() - 1) * percent / 100];
    println!(
        "{platform:?}: first {first:.1?}, median {:.1?}, p95 {:.1?}, longest {:.1?}",
        at(50),
        at(95),
        at(100)
    );
}
