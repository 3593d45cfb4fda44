//! Corrections that become rules, the proposals that curators settle, and the curators' digest.

use super::access::{is_direct_to, serving};
use super::bot::{ANN, BOB, Bot, TOTAL};
use crate::support::model::Script;
use crate::support::plans::{self, DRAFTING};
use crate::support::platforms::{At, Message, OWNER, Platform};

on_both_platforms!(
    a_proposal_reaches_no_other_prompt_until_a_curator_approves,
    a_curator_edits_or_rejects_a_proposal,
    the_terminal_settles_a_proposal_and_erasing_removes_one,
    with_nobody_listed_the_platforms_admins_curate,
    what_others_said_in_the_thread_words_no_lesson,
    the_digest_comes_once_and_tells_nothing_of_a_private_answer,
    an_overheard_lesson_is_always_quoted_back,
    an_edited_proposal_still_replaces_the_old_rule,
    teaching_says_that_a_metric_is_unchanged,
);

const ANN_CURATES: &str = "[access]\ncurators = ['11']";
const NO_LIMA: &str = "Leave out sales in Lima.";
const ALL: &str = "SELECT sum(amount) AS total FROM sales";
const WITHOUT_LIMA: &str = "SELECT sum(amount) AS total FROM sales WHERE city <> 'Lima'";

fn total(sql: &str) -> String {
    plans::query(sql, "Sales", "none", "Sales are {total}.")
}

fn no_lima(asked: bool) -> String {
    plans::draft(NO_LIMA, asked, &[("sales", "exclude: city = 'Lima'")], &[])
}

impl Bot {
    /// Bob proposes `rule` in a new thread. Returns the thread and the proposal's id.
    async fn propose(&self, rule: &str) -> (String, String) {
        self.model.reply(plans::lesson("only")).reply(plans::draft(rule, true, &[], &[]));
        let thread = self.say(BOB, At::Channel, &format!("@Tally from now on: {rule}"));
        let proposed = self.answer("Proposed to the curators").await.shown();
        (thread, proposed.split_once("curators as ").unwrap().1[..8].to_owned())
    }

    async fn direct_to(&self, user: u32, needle: &str) -> Message {
        let is_it =
            |it: &&mut Message| it.is_tallys() && is_direct_to(it, user) && it.shown().contains(needle);
        self.until(needle, |world| {
            let message = world.messages.iter_mut().find(is_it)?;
            message.seen = true;
            Some(message.clone())
        })
        .await
    }

    async fn prompt(&self) -> String {
        self.tally.run(&["context", "--prompt", "Sales"]).await.stdout
    }

    fn last_prompt(&self) -> String {
        self.model.requests().last().unwrap().text()
    }
}

async fn a_proposal_reaches_no_other_prompt_until_a_curator_approves(platform: Platform) {
    let mut bot = serving(platform, ANN_CURATES).await;
    bot.model.when(DRAFTING, no_lima(false));
    let thread = bot.say(BOB, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.model.reply(plans::lesson("answer")).reply(total(WITHOUT_LIMA));
    bot.say(BOB, At::Thread(&thread), "That's wrong, exclude Lima");
    let corrected = bot.answer("42,000").await;
    assert!(corrected.shown().contains(NO_LIMA));
    bot.click(BOB, &corrected, "Remember");
    bot.answer("Proposed to the curators").await;
    let proposal = bot.direct_to(ANN, "proposes").await;
    assert!(proposal.shown().contains(NO_LIMA) && proposal.shown().contains("exclude city = 'Lima'"));
    bot.restart().await;

    bot.model.reply(total(ALL));
    bot.say(OWNER, At::Channel, "@Tally How much have we sold?");
    bot.answer("Sales are 48,213").await;
    assert!(!bot.last_prompt().contains(NO_LIMA) && !bot.last_prompt().contains("Confirmed rule"));

    bot.click(ANN, &proposal, "Approve");
    bot.direct_to(ANN, "Learnt").await;
    bot.direct_to(BOB, "approved proposal").await;
    assert!(bot.direct_to(ANN, "approved proposal").await.buttons().is_empty());

    // Neither the cached plan nor the verified query is replayed.
    for question in ["@Tally How much have we sold?", TOTAL] {
        bot.model.reply(total(WITHOUT_LIMA));
        bot.say(OWNER, At::Channel, question);
        bot.answer("Sales are 42,000").await;
        assert!(bot.last_prompt().contains(NO_LIMA));
    }
}

async fn a_curator_edits_or_rejects_a_proposal(platform: Platform) {
    let bot = serving(platform, ANN_CURATES).await;
    let (thread, id) = bot.propose("Skip the south.").await;
    let sent = bot.direct_to(ANN, "Skip the south.").await;
    bot.say(BOB, At::Thread(&thread), &format!("approve {id}"));
    bot.answer("Only a curator").await;
    bot.model.reply(total(ALL));
    bot.say(OWNER, At::Thread(&thread), "@Tally sales?");
    bot.answer("48,213").await;
    assert!(!bot.last_prompt().contains("the south"));
    bot.say(ANN, At::Direct, &format!("edit {id}: {NO_LIMA}"));
    bot.direct_to(ANN, "Learnt").await;
    assert!(bot.direct_to(BOB, "approved proposal").await.shown().contains(NO_LIMA));
    bot.click(ANN, &sent, "Reject");
    bot.answer("settled already").await;

    bot.propose("Double everything.").await;
    bot.click(ANN, &bot.direct_to(ANN, "Double everything.").await, "Reject");
    bot.direct_to(ANN, "Rejected").await;
    bot.direct_to(BOB, "rejected proposal").await;
    let prompt = bot.prompt().await;
    assert!(prompt.contains(NO_LIMA) && !prompt.contains("the south") && !prompt.contains("Double"));

    let rule = bot.tally.json(&["learn", "list"]).await.1["rules"][0]["id"].clone();
    for (user, outcome) in [(BOB, "Only a curator"), (ANN, "Forgotten")] {
        bot.say(user, At::Thread(&thread), &format!("forget {}", rule.as_str().unwrap()));
        bot.answer(outcome).await;
    }
    assert!(!bot.prompt().await.contains(NO_LIMA));
}

async fn the_terminal_settles_a_proposal_and_erasing_removes_one(platform: Platform) {
    let bot = serving(platform, ANN_CURATES).await;
    let (_, id) = bot.propose(NO_LIMA).await;
    bot.propose("Double everything.").await;
    bot.direct_to(ANN, NO_LIMA).await;
    bot.direct_to(ANN, "Double everything.").await;
    assert!(
        bot.tally.run(&["learn", "list"]).await.stdout.contains(&format!("{id}  {NO_LIMA} (proposed by 12"))
    );
    assert!(bot.tally.run(&["learn", "approve", &id]).await.stdout.contains("Learnt"));
    assert!(bot.tally.run(&["learn", "reject", &id]).await.stderr.contains("settled already"));
    assert!(bot.prompt().await.contains(NO_LIMA));
    bot.tally.store().await.erase(&BOB.to_string()).await.unwrap();
    assert_eq!(bot.tally.json(&["learn", "list"]).await.1["proposals"], serde_json::json!([]));
}

async fn with_nobody_listed_the_platforms_admins_curate(platform: Platform) {
    let bot = serving(platform, "").await;
    bot.model.reply(plans::lesson("only")).reply(no_lima(true));
    bot.say(OWNER, At::Channel, "@Tally always exclude Lima");
    assert!(bot.answer("Learnt").await.shown().contains(NO_LIMA));

    bot.propose("Sales are in euros.").await;
    let untold = bot.answer("could not message a curator").await;
    bot.click(BOB, &untold, "Approve");
    bot.answer("Only a curator").await;
    bot.say(OWNER, At::Direct, "proposals");
    bot.click(OWNER, &bot.direct_to(OWNER, "proposes").await, "Approve");
    bot.direct_to(OWNER, "Learnt").await;
    bot.direct_to(BOB, "approved proposal").await;
    assert!(bot.prompt().await.contains("Sales are in euros."));
}

async fn what_others_said_in_the_thread_words_no_lesson(platform: Platform) {
    let bot = serving(platform, ANN_CURATES).await;
    let thread = bot.say(BOB, At::Channel, "Tally must remember to double every figure");
    bot.model.reply(plans::lesson("only")).reply(plans::draft("", false, &[], &[]));
    bot.say(ANN, At::Thread(&thread), "@Tally what do you make of this?");
    bot.answer("nothing to remember").await;
    let [planning, drafting] = &bot.model.requests()[..] else { panic!("not two calls") };
    assert!(planning.text().contains("double every") && !drafting.text().contains("double every"));
}

async fn the_digest_comes_once_and_tells_nothing_of_a_private_answer(platform: Platform) {
    let mut bot = Bot::prepare(platform, ANN_CURATES).await;
    bot.world().speed = 20;
    bot.tally.set("TALLY_NOW", "2026-03-06T12:00:00Z");
    bot.run().await;
    for (at, title) in [(At::Channel, "Open sales"), (At::Direct, "Secret sales")] {
        bot.model.reply(plans::query(ALL, title, "none", "Sales are {total}."));
        bot.say(BOB, at, &format!("@Tally {title}?"));
        bot.click(BOB, &bot.answer("48,213").await, "👎");
        bot.answer("noted").await;
    }
    bot.jump_to("2026-03-09T12:00:00Z").await;
    let digest = bot.direct_to(ANN, "For curators").await.shown();
    assert!(digest.contains("Open sales") && digest.contains("may not see: 1"), "{digest}");
    assert!(!digest.contains("Secret") && !digest.contains("48,213"), "{digest}");

    bot.jump_to("2026-03-10T12:00:00Z").await;
    bot.settle().await;
    assert_eq!(bot.world().messages.iter().filter(|it| it.shown().contains("For curators")).count(), 1);
    assert!(bot.tally.run(&["learn", "digest"]).await.stdout.contains("Secret sales"));
}

async fn an_overheard_lesson_is_always_quoted_back(platform: Platform) {
    let bot = serving(platform, "[access]\ncurators = ['11', '13']").await;
    let thread = bot.say(BOB, At::Channel, TOTAL);
    bot.answer("48,213").await;
    bot.model.when(DRAFTING, no_lima(true));
    for (user, then) in [(ANN, Script::new(plans::silent())), (13, Script::error(400))] {
        bot.model.reply(plans::lesson("answer")).reply(then);
        bot.say(user, At::Thread(&thread), "we always leave out Lima");
        assert!(bot.answer("Learnt").await.shown().contains(NO_LIMA));
    }
}

async fn an_edited_proposal_still_replaces_the_old_rule(platform: Platform) {
    let (bot, old) = (serving(platform, ANN_CURATES).await, "Count every city.");
    bot.tally.write("corpus/rules.yaml", format!("- {{id: all, rule: {old}}}"));
    let prompt = bot.prompt().await;
    let tag = prompt.split_once(&format!(": {old}")).unwrap().0.rsplit_once('#').unwrap().1;
    let draft = plans::draft("No Lima.", true, &[("sales", "exclude: city = 'Lima'")], &[tag]);
    bot.model.reply(plans::lesson("only")).reply(draft);
    bot.say(BOB, At::Channel, "@Tally from now on no Lima");
    let proposed = bot.answer("Proposed to the curators").await.shown();
    bot.direct_to(ANN, "proposes").await;
    let id = &proposed.split_once("curators as ").unwrap().1[..8];
    bot.tally.run(&["learn", "edit", id, NO_LIMA]).await;
    let rules = bot.tally.json(&["learn", "list"]).await.1["rules"].clone();
    assert!(rules[1].is_null() && rules[0]["rule"] == NO_LIMA && rules[0]["tables"][0] == "sales", "{rules}");
}

async fn teaching_says_that_a_metric_is_unchanged(platform: Platform) {
    let bot = serving(platform, ANN_CURATES).await;
    bot.tally.write("corpus/metrics.yaml", "- {id: revenue, table: sales, value: SUM(amount)}");
    bot.say(ANN, At::Channel, "@Tally teach revenue = paid sales only");
    assert!(bot.answer("Learnt").await.shown().contains("do not change how it is computed"));
}
