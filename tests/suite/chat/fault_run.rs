//! Many mentions through repeats, rate limits, server errors, dropped sockets and kills.
//!
//! `TALLY_TEST_MENTIONS` sets how many, with a kill for every 50, and `TALLY_TEST_SEED` the seed.

use std::collections::HashMap;
use std::time::Duration;

use regex::Regex;

use super::bot::Bot;
use crate::support::plans;
use crate::support::platforms::{At, Message, Platform};

const CHANNELS: u32 = 10;
const CHART_EVERY: usize = 25;

on_both_platforms!(no_mention_is_lost_doubled_or_left_unfinished, two_processes_share_the_work);

async fn no_mention_is_lost_doubled_or_left_unfinished(platform: Platform) {
    run(platform, setting("TALLY_TEST_MENTIONS", 60), false).await;
}

async fn two_processes_share_the_work(platform: Platform) {
    run(platform, 30, true).await;
}

fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

async fn run(platform: Platform, mentions: usize, with_replica: bool) {
    let seed = setting("TALLY_TEST_SEED", 1) as u64;
    let mut random = fastrand::Rng::with_seed(seed);
    let mut bot = Bot::prepare(platform, "lease_seconds = 6").await;
    let ticket = Regex::new(r"ticket (\d+)").unwrap();
    bot.model.respond(move |request| {
        let number: usize = ticket.captures_iter(request.last_message()).last().unwrap()[1].parse().unwrap();
        let sql = format!("SELECT city, amount, 'answer-{number}-' AS tag FROM sales");
        let chart = if number.is_multiple_of(CHART_EVERY) { "bar x=city y=amount" } else { "none" };
        plans::query(&sql, &format!("Ticket {number}"), chart, "Here it is.")
    });
    bot.run().await;
    let _replica = with_replica.then(|| bot.spawn());
    bot.connected(1 + usize::from(with_replica)).await;
    bot.world().speed = 60;
    bot.world().chaos = Some(fastrand::Rng::with_seed(seed));

    let kills = (mentions / 50).max(3);
    let mut kill_at = random.choose_multiple(CHANNELS as usize + 1..mentions, kills);
    let (mut asked, mut drops) = (Vec::new(), 0);
    for number in 0..mentions {
        let channel = At::OtherChannel(number as u32 % CHANNELS);
        asked.push(bot.say(100 + random.u32(..100), channel, &format!("@Tally ticket {number}")));
        if random.u8(..5) == 0 {
            bot.repeat(random.choice(&asked).unwrap(), |_| {});
        }
        if number + 1 == CHANNELS as usize {
            // Discord is read back only in channels where Tally has been asked before.
            bot.until("every channel to be in use", |world| {
                let has_reply = |id| world.messages.iter().any(|message| message.thread.as_ref() == Some(id));
                asked.iter().all(has_reply).then_some(())
            })
            .await;
        }
        tokio::time::sleep(Duration::from_millis(random.u64(..60))).await;
        if let Some(index) = kill_at.iter().position(|at| *at == number) {
            kill_at.swap_remove(index);
            bot.kill().await;
            bot.repeat(&asked[number], |_| {});
            bot.run().await;
        } else if number > CHANNELS as usize && random.u8(..40) == 0 {
            bot.world().drop_sockets();
            drops += 1;
        }
    }

    let url = format!("sqlite:{}/state/state.sqlite", bot.tally.home().display());
    let state = sqlx::SqlitePool::connect(&url).await.unwrap();
    let (mut finished, mut idle) = (0, 0);
    while finished < mentions as i64 && idle < 600 {
        tokio::time::sleep(Duration::from_millis(200)).await;
        let now = sqlx::query_scalar("SELECT count(finished_at) FROM inbox").fetch_one(&state).await.unwrap();
        idle = if now > finished { 0 } else { idle + 1 };
        finished = now;
    }

    let mut world = bot.world();
    let mut threads: HashMap<String, Vec<Message>> = HashMap::new();
    for message in world.messages.iter_mut().filter(|message| message.is_tallys()) {
        message.seen = true;
        message.files.iter_mut().for_each(|file| file.seen = true);
        threads.entry(message.thread.clone().unwrap_or_default()).or_default().push(message.clone());
    }
    let (mut lost, mut doubled, mut unfinished, mut wrong_charts) = (0, 0, 0, 0);
    for (number, id) in asked.iter().enumerate() {
        let thread = threads.remove(id).unwrap_or_default();
        let replies: Vec<&Message> = thread.iter().filter(|message| !message.versions.is_empty()).collect();
        lost +=
            usize::from(!replies.iter().any(|reply| reply.shown().contains(&format!("answer-{number}-"))));
        doubled += usize::from(replies.len() > 1);
        unfinished += usize::from(replies.iter().any(|reply| reply.is_working()));
        let charts: usize = thread.iter().map(|message| message.files.len()).sum();
        wrong_charts += usize::from(charts != usize::from(number.is_multiple_of(CHART_EVERY)));
    }
    println!(
        "{platform:?}: {mentions} mentions, {kills} kills, {drops} dropped sockets, {} failed calls: {lost} lost, \
         {doubled} doubled, {unfinished} unfinished, {wrong_charts} with a chart missing or doubled",
        world.faults_dealt
    );
    assert_eq!(
        (lost, doubled, unfinished, wrong_charts, threads.len()),
        (0, 0, 0, 0, 0),
        "{}",
        world.describe()
    );
}
