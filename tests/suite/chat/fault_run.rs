//! Many mentions through repeats, rate limits, server errors, dropped sockets and kills.
//!
//! `TALLY_TEST_MENTIONS` sets how many, with a kill for every 50, and `TALLY_TEST_SEED` the seed.
//! Replicas share their state in a PostgreSQL server, which crashes and restarts midway.

use std::time::Duration;

use itertools::Itertools;
use regex::Regex;
use tokio::process::Child;
use tokio::task::spawn_blocking;

use super::bot::Bot;
use super::setting;
use crate::support::plans;
use crate::support::platforms::{At, Message, Platform};
use crate::support::servers::{PostgresServer, execute};

const CHANNELS: u32 = 10;
const CHART_EVERY: usize = 25;

on_both_platforms!(
    no_mention_is_lost_doubled_or_left_unfinished,
    three_replicas_outlast_a_kill_and_a_restart_of_postgres
);

async fn no_mention_is_lost_doubled_or_left_unfinished(platform: Platform) {
    let mut run = Run::prepare(platform).await;
    run.start(1).await;
    let kills = (run.mentions / 50).max(3);
    let kill_at = run.random.choose_multiple(CHANNELS as usize + 1..run.mentions, kills);
    for number in 0..run.mentions {
        run.ask(number).await;
        if kill_at.contains(&number) {
            run.bot.kill().await;
            run.bot.repeat(&run.asked[number], |_| {});
            run.bot.run().await;
        }
    }
    let state = format!("sqlite:{}/state/state.sqlite", run.bot.tally.home().display());
    run.check(&state, &format!("{kills} kills")).await;
}

async fn three_replicas_outlast_a_kill_and_a_restart_of_postgres(platform: Platform) {
    let mut server = PostgresServer::start().await;
    let state = server.database("").await.url();
    let mut run = Run::prepare(platform).await;
    run.bot.tally.set("TALLY_STATE", &state);
    let _replicas = run.start(3).await;
    for number in 0..run.mentions {
        run.ask(number).await;
        if number == run.mentions * 2 / 5 {
            run.bot.kill().await;
        } else if number == run.mentions / 2 {
            server = spawn_blocking(move || {
                server.stop();
                server
            })
            .await
            .unwrap();
        } else if number == run.mentions * 7 / 10 {
            server = spawn_blocking(move || {
                server.restart();
                server
            })
            .await
            .unwrap();
        }
    }
    run.check(&state, "3 replicas, 1 killed, PostgreSQL restarted").await;
    let owners = execute(&state, "SELECT DISTINCT owner FROM inbox").await.unwrap();
    assert!(owners.len() > 1, "one replica did all the work");
}

struct Run {
    bot: Bot,
    mentions: usize,
    random: fastrand::Rng,
    asked: Vec<String>,
    dropped_sockets: usize,
}

impl Run {
    async fn prepare(platform: Platform) -> Self {
        let bot = Bot::prepare(platform, "lease_seconds = 6").await;
        let ticket = Regex::new(r"ticket (\d+)").unwrap();
        bot.model.respond(move |request| {
            let number: usize =
                ticket.captures_iter(request.last_message()).last().unwrap()[1].parse().unwrap();
            let sql = format!("SELECT city, amount, 'answer-{number}-' AS tag FROM sales");
            let chart = if number.is_multiple_of(CHART_EVERY) { "bar x=city y=amount" } else { "none" };
            plans::query(&sql, &format!("Ticket {number}"), chart, "Here it is.")
        });
        let random = fastrand::Rng::with_seed(setting("TALLY_TEST_SEED", 1) as u64);
        Self {
            bot,
            mentions: setting("TALLY_TEST_MENTIONS", 60),
            random,
            asked: Vec::new(),
            dropped_sockets: 0,
        }
    }

    /// Returns the processes other than the bot's own.
    async fn start(&mut self, processes: usize) -> Vec<Child> {
        let others = (1..processes).map(|_| self.bot.spawn()).collect();
        self.bot.run().await;
        self.bot.connected(processes).await;
        self.bot.world().speed = 60;
        self.bot.world().chaos = Some(self.random.fork());
        self.bot.settle().await;
        others
    }

    async fn ask(&mut self, number: usize) {
        let Self { bot, random, asked, .. } = self;
        let channel = At::OtherChannel(number as u32 % CHANNELS);
        asked.push(bot.say(100 + random.u32(..100), channel, &format!("@Tally ticket {number}")));
        if random.u8(..5) == 0 {
            bot.repeat(random.choice(&*asked).unwrap(), |_| {});
        }
        tokio::time::sleep(Duration::from_millis(random.u64(..60))).await;
        if random.u8(..40) == 0 {
            bot.world().drop_sockets();
            self.dropped_sockets += 1;
        }
    }

    async fn check(&self, state: &str, troubles: &str) {
        let (mut finished, mut idle) = (0, 0);
        // One more, for the question that the run starts with.
        while finished <= self.mentions && idle < 600 {
            tokio::time::sleep(Duration::from_millis(200)).await;
            let count = execute(state, "SELECT CAST(count(finished_at) AS TEXT) FROM inbox").await.unwrap();
            let now = count[0].parse().unwrap();
            idle = if now > finished { 0 } else { idle + 1 };
            finished = now;
        }

        let mut world = self.bot.world();
        let mut threads = world.take_all().into_iter().into_group_map_by(|message| message.thread.clone());
        let (mut lost, mut doubled, mut unfinished, mut wrong_charts) = (0, 0, 0, 0);
        for (number, id) in self.asked.iter().enumerate() {
            let thread = threads.remove(&Some(id.clone())).unwrap_or_default();
            let replies: Vec<&Message> =
                thread.iter().filter(|message| !message.versions.is_empty()).collect();
            let is_answered =
                replies.iter().any(|reply| reply.shown().contains(&format!("answer-{number}-")));
            if !is_answered || replies.len() > 1 {
                eprintln!("{number}, {id}: {:?}", replies.iter().map(|reply| reply.shown()).collect_vec());
            }
            lost += usize::from(!is_answered);
            doubled += usize::from(replies.len() > 1);
            unfinished += usize::from(replies.iter().any(|reply| reply.is_working()));
            let charts: usize = thread.iter().map(|message| message.files.len()).sum();
            wrong_charts += usize::from(charts != usize::from(number.is_multiple_of(CHART_EVERY)));
        }
        println!(
            "{:?}: {} mentions, {troubles}, sockets dropped {} times, {} failed calls: {lost} lost, \
             {doubled} doubled, {unfinished} unfinished, {wrong_charts} with a chart missing or doubled",
            world.platform, self.mentions, self.dropped_sockets, world.faults_dealt
        );
        assert_eq!((lost, doubled, unfinished, wrong_charts, threads.len()), (0, 0, 0, 0, 1));
    }
}
