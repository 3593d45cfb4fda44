//! Schedules and alerts. Time passes by restarting the process with another `TALLY_NOW`.

use super::bot::{ANN, BOB, Bot, TOTAL};
use crate::support::plans;
use crate::support::platforms::{At, CHANNEL, Call, Fault, Platform};

on_both_platforms!(
    an_answer_is_sent_once_when_due_and_once_after_downtime,
    the_button_and_the_command_schedule_and_only_the_owner_manages,
    an_alert_posts_each_change_and_each_outage_once,
    an_alert_says_that_the_data_has_stopped,
    a_missed_run_is_dropped_just_before_the_next,
    a_moving_period_moves,
    a_schedule_comes_back_from_a_clock_that_was_ahead,
    a_schedule_stops_when_its_rights_lapse,
);

const FRIDAY: &str = "2025-10-24T12:00:00Z";

pub async fn start(platform: Platform, settings: &str) -> Bot {
    let mut bot = Bot::prepare(platform, settings).await;
    bot.world().speed = 20;
    bot.tally.set("TALLY_NOW", FRIDAY);
    bot.run().await;
    bot
}

impl Bot {
    /// Lets running work end, then starts again at a later time.
    pub async fn jump_to(&mut self, time: &str) {
        self.settle().await;
        self.signal("TERM").await;
        self.exited().await;
        self.tally.set("TALLY_NOW", time);
        self.run().await;
    }

    pub async fn change_data(&self, sql: &'static str) {
        let url = format!("sqlite:{}", self.tally.home().join("sales.sqlite").display());
        let database = sqlx::SqlitePool::connect(&url).await.unwrap();
        sqlx::raw_sql(sql).execute(&database).await.unwrap();
        database.close().await;
    }
}

async fn an_answer_is_sent_once_when_due_and_once_after_downtime(platform: Platform) {
    let mut bot = start(platform, "").await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.say(ANN, At::Thread(&asked), "Send this on Mondays at 08:00 America/Chicago");
    let confirmed = bot.answer("every Monday at 08:00 (America/Chicago)").await.shown();
    assert!(confirmed.contains("Next run: Monday 27 October 2025 at 08:00 CDT"), "{confirmed}");

    bot.jump_to("2025-10-27T12:59:00Z").await;
    bot.jump_to("2025-10-27T13:00:00Z").await;
    let run = bot.answer("Schedule 1").await.shown();
    assert!(run.contains("48,213") && !run.contains("Late"), "{run}");
    // An hour later in UTC, as the clocks have gone back.
    bot.jump_to("2025-11-03T13:30:00Z").await;
    bot.jump_to("2025-11-26T09:00:00Z").await;
    bot.answer("Late: this was due on Monday 3 November 2025 at 08:00 CST").await;
    bot.say(ANN, At::Thread(&asked), "list schedules");
    bot.answer("Next run: Monday 1 December 2025").await;
    assert!(bot.model.requests().is_empty());
}

async fn a_schedule_comes_back_from_a_clock_that_was_ahead(platform: Platform) {
    let mut bot = start(platform, "").await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.say(ANN, At::Thread(&asked), "Send this on Mondays at 08:00 UTC");
    bot.answer("Next run: Monday 27 October 2025").await;

    bot.jump_to("2026-11-28T12:00:00Z").await;
    bot.answer("Late: this was due on Monday 27 October 2025").await;
    bot.jump_to("2025-10-27T08:00:00Z").await;
    assert!(!bot.answer("Schedule 1").await.shown().contains("Late"));
    // A replica whose clock is a minute behind does not send it again.
    bot.jump_to("2025-10-27T07:59:00Z").await;
    bot.jump_to("2025-10-27T08:01:00Z").await;
    bot.say(ANN, At::Thread(&asked), "list schedules");
    bot.answer("Next run: Monday 3 November 2025").await;
}

async fn the_button_and_the_command_schedule_and_only_the_owner_manages(platform: Platform) {
    let mut bot = start(platform, "schedules_per_person = 2").await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.click(ANN, &bot.answer("48,213").await, "Schedule");
    bot.click(ANN, &bot.answer("When shall I send it?").await, "Every weekday");
    bot.answer("Schedule 1, “What is the total?”, is sent every weekday at 09:00").await;

    bot.slash(ANN, "schedule", "yearly every Tuesday at 7");
    let thread = bot.answer("Send yearly").await.id;
    bot.answer("Schedule 2, “Yearly review”").await;
    bot.answer("48,213").await;
    bot.file(&thread, ".html").await;

    for (user, said, reply) in [
        (ANN, "send this every 5 minutes", "at least 15 minutes apart"),
        (ANN, "send this daily", "One person can have 2 schedules"),
        (BOB, "remove schedule 1", "Only its owner or an admin"),
        (ANN, "pause schedule 1", "Schedule 1 is paused"),
    ] {
        bot.say(user, At::Thread(&asked), said);
        bot.answer(reply).await;
    }
    bot.jump_to("2025-10-28T07:00:00Z").await;
    let heading = bot.answer("Scheduled report: Yearly review").await;
    assert!(heading.thread.is_none() && heading.shown().contains("48,213"), "{heading:?}");
    let thread = heading.id;
    assert!(bot.answer_in(&thread).await.shown().contains("Schedule 2"));
    assert!(bot.answer_in(&thread).await.shown().contains("48,213"));
    bot.file(&thread, ".html").await;
    for (said, reply) in [
        ("resume schedule 1", "Next run: Tuesday 28 October 2025 at 09:00"),
        ("remove schedule 1", "removed"),
        ("remove schedule 2", "removed"),
        ("list schedules", "no schedules"),
    ] {
        bot.say(ANN, At::Thread(&asked), said);
        bot.answer(reply).await;
    }
}

async fn an_alert_posts_each_change_and_each_outage_once(platform: Platform) {
    let mut bot = start(platform, "").await;
    bot.change_data("CREATE TABLE refunds (amount INTEGER); INSERT INTO refunds VALUES (120)").await;
    bot.model.reply(plans::alert(
        "SELECT sum(amount) FROM refunds",
        "The refund total",
        ">500",
        "every hour",
    ));
    bot.say(ANN, At::Channel, "@Tally tell me when refunds exceed 500");
    bot.answer("The refund total is 120, which is not above 500.").await;

    let hours = [
        ("SELECT 1", None),
        ("UPDATE refunds SET amount = 612", Some("Alert: The refund total is 612, which is above 500.")),
        ("UPDATE refunds SET amount = 700", None),
        ("UPDATE refunds SET amount = NULL", Some("could not be checked")),
        ("ALTER TABLE refunds RENAME TO gone", None),
        ("ALTER TABLE gone RENAME TO refunds; UPDATE refunds SET amount = 501", Some("works again")),
        ("UPDATE refunds SET amount = 500", Some("Cleared: The refund total is 500")),
    ];
    for (hour, (change, news)) in (13..).zip(hours) {
        bot.change_data(change).await;
        bot.jump_to(&format!("2025-10-24T{hour}:00:00Z")).await;
        match news {
            Some(news) => drop(bot.answer(news).await),
            None => bot.jump_to(&format!("2025-10-24T{hour}:30:00Z")).await,
        }
    }
    assert_eq!(bot.model.requests().len(), 1);
}

async fn an_alert_says_that_the_data_has_stopped(platform: Platform) {
    let mut bot = start(platform, "").await;
    bot.change_data(
        "CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_on DATE);
         WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 89)
         INSERT INTO orders SELECT i, date('2025-10-24', -(i / 3) || ' days') FROM n",
    )
    .await;
    let sql = "SELECT count(*) FROM orders WHERE placed_on = CURRENT_DATE";
    for (threshold, said) in [("<2", "which is not below 2"), (">50", "which is not above 50")] {
        bot.model.reply(plans::alert(sql, "Orders today", threshold, "daily at 18:00"));
        bot.say(ANN, At::Channel, &format!("@Tally tell me when orders today are {threshold}"));
        bot.answer(said).await;
    }
    // The first alert would go off on the zero. The second waits for a whole day with no rows.
    for (day, alert) in [(25, "Alert 1"), (26, "Alert 2")] {
        bot.jump_to(&format!("2025-10-{day}T18:00:00Z")).await;
        let news = bot.answer("The data has stopped").await.shown();
        assert!(
            news.contains(alert) && news.contains("since 24 Oct 2025") && !news.contains("is 0"),
            "{news}"
        );
    }
    bot.settle().await;
    bot.change_data("INSERT INTO orders (placed_on) VALUES ('2025-10-27')").await;
    bot.jump_to("2025-10-27T18:00:00Z").await;
    bot.answer("Alert: Orders today is 1, which is below 2.").await;
    bot.answer("The data is arriving again.").await;
}

async fn a_missed_run_is_dropped_just_before_the_next(platform: Platform) {
    let mut bot = start(platform, "").await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.say(ANN, At::Thread(&asked), "send this daily at 08:00");
    bot.answer("Next run: Saturday 25 October").await;
    bot.jump_to("2025-10-27T07:55:00Z").await;
    bot.jump_to("2025-10-27T08:00:00Z").await;
    let run = bot.answer("48,213").await;
    assert!(!run.shown().contains("Late") && run.thread.is_none(), "{run:?}");
}

async fn a_moving_period_moves(platform: Platform) {
    let mut bot = start(platform, "").await;
    bot.change_data("CREATE TABLE days (day TEXT, n INTEGER); INSERT INTO days VALUES ('2025-10-23', 7001), ('2025-10-26', 7002)").await;
    let plan = |day: &str| {
        plans::query(&format!("SELECT n FROM days WHERE day = {day}"), "Sales yesterday", "none", "{n} sold")
    };
    bot.model.reply(plans::schedule("every Monday at 09:00", "Sales yesterday"));
    bot.model.reply(plan("'2025-10-23'")).reply(plan("date(CURRENT_DATE, '-1 day')"));
    bot.say(ANN, At::Channel, "@Tally send me yesterday's sales each Monday");
    assert!(bot.answer("Schedule 1").await.shown().contains("7,001 sold"));
    bot.jump_to("2025-10-27T09:00:00Z").await;
    bot.answer("7,002 sold").await;
    assert_eq!(bot.model.requests().len(), 3);
}

async fn a_schedule_stops_when_its_rights_lapse(platform: Platform) {
    let mut bot = start(platform, "").await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.say(ANN, At::Thread(&asked), "send this daily");
    bot.answer("Schedule 1").await;
    bot.tally.write("tally.toml", "[policy]\ndeny = ['sales.amount']");
    bot.jump_to("2025-10-25T09:00:00Z").await;
    let note = bot.answer("is paused").await;
    assert!(!note.shown().contains("48,213") && note.thread == Some(asked.clone()));
    bot.say(ANN, At::Thread(&asked), "list schedules");
    bot.answer("It is paused.").await;
}

#[tokio::test]
async fn a_schedule_skips_a_run_for_unknown_readers_and_pauses_for_a_guest() {
    let mut bot = start(Platform::Slack, "").await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.say(ANN, At::Thread(&asked), "send this daily");
    bot.answer("Schedule 1").await;
    bot.fail(Call::List, CHANNEL, Fault::Forbid, 1);
    bot.jump_to("2025-10-25T09:00:00Z").await;
    assert!(!bot.answer("couldn't check").await.shown().contains("48,213"));
    bot.world().make_guest(20);
    bot.world().join(CHANNEL, 20);
    bot.jump_to("2025-10-26T09:00:00Z").await;
    assert!(!bot.answer("is paused").await.shown().contains("48,213"));
}
