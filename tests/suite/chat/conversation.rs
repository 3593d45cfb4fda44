//! Asking, following up, and what Tally leaves alone.

use serde_json::json;

use super::bot::{ANN, BOB, BY_CITY, Bot, TOTAL, by_city, oslo};
use crate::support::model::{Gate, Script};
use crate::support::plans;
use crate::support::platforms::{At, Call, Fault, Platform, STRANGER, rules};

on_both_platforms!(
    a_mention_gets_progress_an_answer_a_chart_and_follow_ups,
    chatter_bots_and_repeats_get_no_answer,
    a_draft_is_shown_at_once_and_its_comment_streams,
    direct_messages_are_one_conversation_and_a_bare_mention_gets_help,
    a_human_thread_is_read_as_context,
    any_reply_but_thanks_answers_a_clarifying_question,
    turns_of_a_conversation_run_in_order,
    one_persons_pile_of_questions_delays_nobody_else,
    stored_text_stays_text,
    a_large_result_shows_its_first_rows_and_attaches_a_csv,
    nothing_depends_on_an_optional_call,
);

async fn a_mention_gets_progress_an_answer_a_chart_and_follow_ups(platform: Platform) {
    let bot = Bot::start(platform).await;
    let (gate, plan) = (Gate::default(), by_city());
    bot.model.reply(Script::new(&plan).gate_after(plan.find("Sales by city").unwrap(), &gate));
    let asked = bot.say(ANN, At::Channel, "@Tally where do we sell most?");
    let working = bot.progress("✓ Running the query").await;
    assert!(regex::Regex::new(r"Running the query \d+\.\d+ s").unwrap().is_match(&working.shown()));
    gate.open();

    let answer = bot.answer("São Paulo leads with 30,000.").await;
    assert_eq!((&answer.id, &answer.thread), (&working.id, &Some(asked.clone())));
    for part in ["Lima", "6,213"] {
        assert!(answer.shown().contains(part), "{part} in {}", answer.shown());
    }
    assert!(
        platform == Platform::Discord
            || answer.versions.last().unwrap().to_string().contains(r#""type":"table""#)
    );
    let chart = bot.file(&asked, ".png").await;
    assert!(chart.bytes.starts_with(b"\x89PNG") && !chart.alt.is_empty());
    assert!(!bot.model.requests()[0].last_message().contains("<@"));

    bot.model.reply(oslo()).reply(plans::reply("You are welcome to Lima too."));
    bot.say(ANN, At::Thread(&asked), "only Oslo");
    assert_eq!(bot.answer("Oslo sold 12,000.").await.thread, Some(asked.clone()));
    bot.say(BOB, At::Thread(&asked), "@Tally Lima too");
    assert_eq!(bot.answer("welcome to Lima").await.thread, Some(asked));
    let last = bot.model.requests()[2].text();
    assert!(last.contains("where do we sell most?") && last.contains("only Oslo"), "{last}");
}

async fn chatter_bots_and_repeats_get_no_answer(platform: Platform) {
    let bot = Bot::start(platform).await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.repeat(&asked, |_| {});
    assert!(bot.answer("48,213").await.shown().contains("Verified"));
    bot.repeat(&asked, |event| event["edited"] = json!({"ts": "1800000001.000000"}));

    let other = bot.say(BOB, At::Channel, "What is the total?");
    bot.say(ANN, At::Thread(&other), "and by city?");
    bot.say(ANN, At::Thread(&asked), "thanks!");
    bot.say(ANN, At::Thread(&asked), "<@12> does that look right?");
    bot.say_altered(BOB, At::Channel, TOTAL, |event| match platform {
        Platform::Slack => event["bot_id"] = "B2".into(),
        Platform::Discord => event["author"]["bot"] = true.into(),
    });
    bot.settle().await;
    assert!(bot.model.requests().is_empty());
}

async fn a_draft_is_shown_at_once_and_its_comment_streams(platform: Platform) {
    let bot = Bot::start(platform).await;
    let gate = Gate::default();
    let comment = plans::prose(
        "One city stands out, at {max(amount)}. Of the {count()} cities, the others trail behind it.\n| city | note |\n|---|---|\n| {@Oslo} | coastal |",
    );
    bot.model.reply(plans::explained(
        BY_CITY,
        "Sales by city",
        "bar x=city y=amount",
        "{city} leads with {amount}.",
    ));
    bot.model.reply(Script::new(&comment).gate_after(comment.find("trail").unwrap(), &gate));
    let asked = bot.say(ANN, At::Channel, "@Tally compare the cities");
    bot.file(&asked, ".png").await;
    assert!(bot.progress("One city stands out").await.shown().contains("30,000"));
    gate.open();
    let answer = bot.answer("trail behind").await.shown();
    assert!(answer.contains("coastal") && !answer.contains('|'), "{answer}");
    bot.settle().await;
    assert_eq!(bot.world().times(Call::Upload).len(), 1);

    bot.model.reply(plans::explained(BY_CITY, "Sales", "none", "{city} leads.")).reply(Script::error(400));
    bot.say(ANN, At::Channel, "@Tally explain the cities");
    bot.click(ANN, &bot.answer("The comment could not be written.").await, "Show SQL");
    let answer = bot.answer("The SQL behind").await.shown();
    assert_eq!(answer.matches("(not completed)").count(), 1, "{answer}");
}

async fn direct_messages_are_one_conversation_and_a_bare_mention_gets_help(platform: Platform) {
    let bot = Bot::start(platform).await;
    if platform == Platform::Discord {
        bot.say(STRANGER, At::Direct, "What is the total?");
        bot.say_altered(STRANGER, At::Channel, TOTAL, |event| event["guild_id"] = "701".into());
    }
    bot.say(ANN, At::Direct, "What is the total?");
    let answer = bot.answer("48,213").await;
    assert!(answer.channel.starts_with('D') && answer.thread.is_none());
    bot.model.reply(oslo());
    bot.say(ANN, At::Direct, "Oslo");
    bot.answer("12,000").await;
    assert!(bot.model.requests()[0].messages[0].contains("What is the total?"));

    for text in ["@Tally", "@Tally help"] {
        let asked = bot.say(ANN, At::Channel, text);
        assert!(bot.answer_in(&asked).await.shown().contains("Show the cities"));
    }
}

async fn a_human_thread_is_read_as_context(platform: Platform) {
    let bot = Bot::start(platform).await;
    let root = bot.say(BOB, At::Channel, "Norway had a strong week");
    let remark = bot.say(ANN, At::Thread(&root), "Mostly the capital");
    bot.model.reply(oslo());
    bot.say(ANN, At::Thread(&root), "@Tally how much was that?");
    assert_eq!(bot.answer("12,000").await.thread, Some(root));
    let prompt = bot.model.requests()[0].text();
    assert!(prompt.contains("Norway had a strong week") && prompt.contains("Mostly the capital"), "{prompt}");
    // Delivered late, the earlier remark is still no follow-up.
    bot.repeat(&remark, |_| {});
    bot.settle().await;
}

async fn any_reply_but_thanks_answers_a_clarifying_question(platform: Platform) {
    let bot = Bot::start(platform).await;
    bot.model.reply(plans::clarify("Which sales?", &["Paid", "All"])).reply(oslo());
    let asked = bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    bot.answer("Which sales?").await;
    bot.say(ANN, At::Thread(&asked), "thanks");
    bot.say(ANN, At::Thread(&asked), "all");
    bot.answer("12,000").await;
    bot.say(ANN, At::Thread(&asked), "ok");
    bot.settle().await;
    assert_eq!(bot.model.requests().len(), 2);
}

async fn turns_of_a_conversation_run_in_order(platform: Platform) {
    let bot = Bot::start(platform).await;
    let gate = Gate::default();
    bot.model.reply(Script::new(oslo()).gate(&gate)).reply(plans::reply("Second."));
    let asked = bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    bot.progress("Working").await;
    bot.say(ANN, At::Thread(&asked), "@Tally and is that good?");
    bot.called(Call::Post, 2).await;
    bot.settle().await;
    bot.model.wait_for_requests(1).await;
    assert_eq!(bot.model.requests().len(), 1);
    gate.open();
    assert!(bot.answer("12,000").await.id < bot.answer("Second.").await.id);
    assert!(bot.model.requests()[1].text().contains("city = 'Oslo'"));
}

async fn one_persons_pile_of_questions_delays_nobody_else(platform: Platform) {
    let mut bot =
        Bot::prepare(platform, "turns_at_once = 3\nturns_at_once_per_person = 2\nqueue_per_person = 4").await;
    bot.run().await;
    let gate = Gate::default();
    bot.model.when("pile", Script::new(plans::reply("Done.")).gate(&gate));
    for number in 0..5 {
        bot.say(ANN, At::Channel, &format!("@Tally pile {number}"));
    }
    bot.answer("you have too many questions waiting").await;
    bot.settle().await;
    bot.model.wait_for_requests(2).await;
    assert_eq!(bot.model.requests().len(), 2);
    gate.open();
    for _ in 0..4 {
        bot.answer("Done.").await;
    }
}

async fn stored_text_stays_text(platform: Platform) {
    let bot = Bot::start(platform).await;
    let cells =
        [r"F**k \ Act *2*", "R&B/Soul", "<!channel> <@12> @everyone", "[a](https://b.example)", "_x_ ~y~"];
    let sql =
        format!("SELECT '{}' AS name UNION ALL SELECT '```'", cells.join("' AS name UNION ALL SELECT '"));
    let answer = bot.ask_for(&sql).await.shown();
    assert!(cells.iter().all(|cell| answer.contains(cell)), "{answer}");

    let text = cells.join(" ");
    bot.model.reply(plans::reply(&text));
    let asked = bot.say(ANN, At::Channel, "@Tally say back act 2 of 12");
    let said = rules::shown(bot.answer_in(&asked).await.versions.last().unwrap());
    assert!(said.replace('\u{200b}', "").starts_with(&text), "{said}");
}

async fn a_large_result_shows_its_first_rows_and_attaches_a_csv(platform: Platform) {
    let bot = Bot::start(platform).await;
    let sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3503) \
               SELECT 'São Paulo' AS city, '+55 11' AS dial, -1.5 AS n, '' AS composer FROM n";
    let answer = bot.ask_for(sql).await;
    assert!(answer.shown().contains("of 3,503 rows"), "{}", answer.shown());
    let csv = String::from_utf8(bot.file(&answer.thread.unwrap(), ".csv").await.bytes).unwrap();
    assert!(csv.starts_with("\u{feff}city,dial,n,composer\nSão Paulo,'+55 11,-1.5,\n"));
    assert_eq!(csv.lines().count(), 3504);
}

async fn nothing_depends_on_an_optional_call(platform: Platform) {
    let mut bot = Bot::prepare(platform, "").await;
    bot.fail(Call::Optional, "", Fault::Unknown, usize::MAX);
    bot.run().await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.model.reply(oslo());
    bot.say(ANN, At::Thread(&asked), "@Tally only Oslo");
    assert_eq!(bot.answer("12,000").await.thread, Some(asked));

    let root = bot.say(BOB, At::Channel, "Norway had a strong week");
    bot.say(ANN, At::Thread(&root), TOTAL);
    assert_eq!(bot.answer("48,213").await.thread, Some(root));
}

#[tokio::test]
async fn one_persons_pile_leaves_slacks_edits_to_others() {
    let bot = Bot::start(Platform::Slack).await;
    let gate = Gate::default();
    bot.model.when("pile", Script::new(plans::reply("Done.")).gate(&gate));
    for number in 0..50 {
        bot.say(ANN, At::OtherChannel(1 + number), &format!("@Tally pile {number}"));
    }
    bot.until("acknowledgements", |world| world.all_acknowledged().then_some(())).await;
    gate.open();
    for _ in 0..50 {
        bot.answer("Done.").await;
    }
    let edits = bot.world().times(Call::Edit).len();
    assert!(edits < 40, "{edits} of the 50 edits a minute");
    bot.settle().await;
}

#[tokio::test]
async fn discord_takes_a_mention_of_its_role_as_its_own() {
    let bot = Bot::start(Platform::Discord).await;
    bot.say(ANN, At::Channel, "<@&65> What is the total?");
    let asked = bot.say(ANN, At::Channel, "<@&66> What is the total?");
    assert_eq!(bot.answer("48,213").await.thread, Some(asked));
    bot.settle().await;
}
