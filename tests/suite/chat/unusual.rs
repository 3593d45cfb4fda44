//! The alert on anything unusual.

use super::bot::{ANN, Bot};
use super::schedules::start;
use crate::support::plans;
use crate::support::platforms::{At, Message, Platform};

/// About 40 orders a day from two channels, up to 30 October. The web sells nothing on the 25th, and the 27th and
/// 28th have no rows.
const ORDERS: &str = "
    CREATE TABLE orders (id INTEGER PRIMARY KEY, placed_on DATE, channel TEXT);
    WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 3999)
    INSERT INTO orders SELECT i, date('2025-10-30', -(i / 40) || ' days'), iif(i % 4, 'web', 'shop') FROM n
    WHERE i % 40 >= i / 40 * 7 % 5;
    DELETE FROM orders WHERE placed_on = '2025-10-25' AND channel = 'web' OR placed_on IN ('2025-10-27', '2025-10-28')";

async fn chart(bot: &Bot) {
    bot.until("a chart", |world| {
        let is_new =
            |message: &&mut Message| message.files.iter().any(|it| !it.seen && it.name.ends_with(".png"));
        let message = world.messages.iter_mut().find(is_new)?;
        message.seen = true;
        message.files.iter_mut().for_each(|file| file.seen = true);
        Some(())
    })
    .await;
}

#[tokio::test]
async fn an_unusual_day_and_a_day_with_no_rows_are_each_posted_once() {
    let mut bot = start(Platform::Slack, "").await;
    bot.change_data(ORDERS).await;
    let sql = "SELECT placed_on, count(*) AS orders FROM orders GROUP BY 1";
    bot.model.reply(plans::alert(sql, "Orders", "unusual", "daily at 09:00"));
    bot.say(ANN, At::Channel, "@Tally tell me if anything looks unusual");
    bot.answer("Orders, 23 Oct 2025: 36, within the usual range").await;
    chart(&bot).await;

    for (day, news) in [
        (25, None),
        (26, Some("Alert: Orders, 25 Oct 2025: 10, lower than the usual range")),
        (27, Some("Cleared: Orders, 26 Oct 2025")),
        (28, Some("Alert: Orders has no rows for 27 Oct 2025")),
        (29, None),
        (30, Some("Cleared: Orders, 29 Oct 2025")),
    ] {
        bot.jump_to(&format!("2025-10-{day}T09:00:00Z")).await;
        if let Some(news) = news {
            let shown = bot.answer(news).await.shown();
            assert_eq!(shown.contains("web"), day == 26, "{shown}");
            assert!(!shown.contains("left out"), "{shown}");
            chart(&bot).await;
        }
    }
    let alerts = bot.world().messages.iter().filter(|it| it.shown().contains("Alert: ")).count();
    assert_eq!((alerts, bot.model.requests().len()), (2, 1));
}

#[tokio::test]
async fn rows_that_always_come_a_day_late_are_judged_when_they_come() {
    let mut bot = start(Platform::Slack, "").await;
    bot.change_data(ORDERS).await;
    let sql =
        "SELECT placed_on, count(*) AS orders FROM orders WHERE placed_on < date('now', '-1 day') GROUP BY 1";
    bot.model.reply(plans::alert(sql, "Orders", "unusual", "daily at 09:00"));
    bot.say(ANN, At::Channel, "@Tally tell me if anything looks unusual");
    bot.answer("Orders, 22 Oct 2025").await;
    chart(&bot).await;

    for (day, news) in [
        (27, "Alert: Orders, 25 Oct 2025: 10, lower"),
        (28, "Cleared: Orders, 26 Oct 2025"),
        (29, "Alert: Orders has no rows for 27 Oct 2025"),
    ] {
        bot.jump_to(&format!("2025-10-{day}T09:00:00Z")).await;
        bot.answer(news).await;
        chart(&bot).await;
    }
}
