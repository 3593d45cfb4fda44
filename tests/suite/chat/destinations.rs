//! Schedules that go to a named channel or person.

use super::bot::{ANN, BOB, Bot, TOTAL};
use super::schedules::start;
use crate::support::plans;
use crate::support::platforms::{At, EXEC, Platform, direct_channel};

on_both_platforms!(
    a_schedule_goes_to_the_channel_named_while_its_owner_may_post_there,
    a_schedule_goes_to_the_person_named_who_can_end_it,
    nothing_is_scheduled_for_those_who_may_not_see_it,
    a_filter_is_no_destination,
    a_schedule_pauses_once_its_owner_may_not_post_where_it_was_set_up,
);

async fn answered(platform: Platform, settings: &str) -> (Bot, String) {
    let bot = start(platform, settings).await;
    bot.world().members.insert(EXEC.into(), vec![ANN, BOB]);
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.answer("48,213").await;
    (bot, asked)
}

async fn a_schedule_goes_to_the_channel_named_while_its_owner_may_post_there(platform: Platform) {
    let (mut bot, asked) = answered(platform, "").await;
    let exec = bot.link_to(EXEC);
    bot.world().barred.push((EXEC.into(), BOB));
    for (user, said, reply) in [
        (BOB, format!("send this to {exec} daily"), "Nothing was scheduled. I can't send it there"),
        (ANN, "send this to #nowhere daily".into(), "Nothing was scheduled. I can't send it there"),
        (
            ANN,
            format!("Send this to {exec} every other Monday at 9"),
            "exec every two weeks on Monday at 09:00",
        ),
        (ANN, "send this monthly on the 20th in #exec".into(), "exec on day 20"),
        (ANN, "remove schedule 2".into(), "removed"),
        (ANN, "list schedules".into(), "exec every two weeks"),
    ] {
        bot.say(user, At::Thread(&asked), &said);
        bot.answer(reply).await;
    }
    // The model leaves the channel out.
    bot.model.reply(plans::schedule("every Monday at 09:00", ""));
    bot.say(ANN, At::Thread(&asked), &format!("I would like that in {exec} on Mondays"));
    bot.answer("exec every Monday").await;
    bot.say(ANN, At::Thread(&asked), "remove schedule 2");
    bot.answer("removed").await;

    bot.jump_to("2025-10-27T09:00:00Z").await;
    let run = bot.answer("48,213").await;
    assert!(
        run.channel == EXEC && run.thread.is_none() && run.shown().contains("Set up by user11"),
        "{run:?}"
    );
    bot.jump_to("2025-11-03T09:00:00Z").await;
    bot.world().barred.push((EXEC.into(), ANN));
    bot.jump_to("2025-11-10T09:00:00Z").await;
    assert_eq!(bot.answer("is paused. I can't send it to").await.thread, Some(asked));
}

async fn a_schedule_goes_to_the_person_named_who_can_end_it(platform: Platform) {
    let (mut bot, asked) = answered(platform, "").await;
    for (said, reply) in [
        ("send this to @bob daily", "I can't tell who"),
        ("send this to <@12> daily", "is sent to user12 every day"),
        ("send this to me on Sundays", "is sent to user11 every Sunday"),
    ] {
        bot.say(ANN, At::Thread(&asked), said);
        bot.answer(reply).await;
    }
    bot.jump_to("2025-10-25T09:00:00Z").await;
    let run = bot.answer("48,213").await;
    assert!(run.channel == direct_channel("12") && run.buttons().is_empty(), "{run:?}");
    bot.say(BOB, At::Direct, "remove schedule 1");
    bot.answer("Schedule 1 is removed").await;
    bot.jump_to("2025-10-26T09:00:00Z").await;
    assert_eq!(bot.answer("48,213").await.channel, direct_channel("11"));
}

async fn nothing_is_scheduled_for_those_who_may_not_see_it(platform: Platform) {
    let exec = if platform == Platform::Slack { EXEC } else { &EXEC[1..] };
    let roles = format!(
        "[policy]\ndefault_role = 'all'\n[policy.roles.all]\nusers = ['11']\n\
         [policy.roles.few]\nusers = ['13']\nchannels = ['{exec}']\ndeny = ['sales.amount']"
    );
    let (mut bot, asked) = answered(platform, &roles).await;
    for to in [bot.link_to(EXEC), "<@13>".into(), "<@900>".into()] {
        bot.say(ANN, At::Thread(&asked), &format!("send this to {to} daily"));
        assert!(bot.answer("Nothing was scheduled").await.shown().contains("may not see what it reads"));
    }
    bot.say(ANN, At::Thread(&asked), "send this to <@14> daily");
    bot.answer("is sent to user14").await;
    bot.tally.write("tally.toml", roles.replace("'13'", "'14'"));
    bot.jump_to("2025-10-25T09:00:00Z").await;
    assert_eq!(bot.answer("is paused. user14 may not see").await.thread, Some(asked));
}

#[tokio::test]
async fn a_schedule_from_a_private_thread_stays_there() {
    let (mut bot, asked) = answered(Platform::Discord, "").await;
    bot.world().has_private_threads = true;
    bot.say(ANN, At::Thread(&asked), "send this daily");
    bot.answer("Schedule 1").await;
    bot.jump_to("2025-10-25T09:00:00Z").await;
    assert_eq!(bot.answer("48,213").await.thread, Some(asked));
}

async fn a_filter_is_no_destination(platform: Platform) {
    let (bot, _) = answered(platform, "").await;
    let (exec, all) = (bot.link_to(EXEC), "SELECT sum(amount) AS total FROM sales");
    let filtered = format!("{all} WHERE city NOT IN ('exec', '{}')", &EXEC[1..]);
    bot.model.reply(plans::alert(&filtered, "Sales", ">50", "every hour"));
    bot.say(ANN, At::Channel, &format!("@Tally tell me when sales in {exec} exceed 50"));
    assert!(bot.answer("Alert 1").await.shown().contains("is checked every hour"));

    bot.model.reply(plans::alert(all, "Sales", ">50", "every hour"));
    bot.say(ANN, At::Channel, &format!("@Tally tell me in {exec} when sales exceed 50"));
    bot.answer("Nothing was scheduled. I can't tell whether").await;

    let written = if platform == Platform::Slack { "#exec" } else { &exec };
    for (said, when) in [
        (format!("to {exec} every Monday"), format!("every Monday to {written}")),
        (format!("every Friday to {exec}"), "every Friday".into()),
    ] {
        bot.model.reply(plans::schedule(&when, "What is the total?"));
        bot.say(ANN, At::Channel, &format!("@Tally send the total {said}"));
        bot.answer("is sent to #").await;
    }
}

async fn a_schedule_pauses_once_its_owner_may_not_post_where_it_was_set_up(platform: Platform) {
    let (mut bot, asked) = answered(platform, "").await;
    bot.say(ANN, At::Thread(&asked), "send this daily");
    let here = bot.answer("Schedule 1").await.channel;
    bot.world().barred.push((here, ANN));
    bot.jump_to("2025-10-25T09:00:00Z").await;
    assert_eq!(bot.answer("is paused. I can't send it there").await.thread, Some(asked));
}
