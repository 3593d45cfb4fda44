//! Who is served, who is shown an answer, and who may approve one.

use serde_json::json;

use super::bot::{ANN, BOB, Bot, TOTAL, by_city, oslo, with_csv_button};
use crate::support::platforms::{At, CHANNEL, Call, Fault, Message, Platform, STRANGER, direct_channel};

on_both_platforms!(
    an_answer_that_the_channel_may_not_see_goes_to_the_asker_alone,
    a_private_answer_that_cannot_be_sent_is_not_posted,
    a_button_has_the_rights_of_whoever_clicks,
    a_paused_query_runs_once_when_a_second_person_approves,
    a_request_made_in_private_is_decided_in_the_approvers_messages,
    the_asker_hears_when_no_approver_can_be_reached,
);

pub async fn serving(platform: Platform, settings: &str) -> Bot {
    let mut bot = Bot::prepare(platform, settings).await;
    bot.world().speed = 10;
    bot.run().await;
    bot
}

/// Everyone sees Oslo. Ann's group, and the other channel, see every city.
async fn with_roles(platform: Platform) -> Bot {
    let (group, channel) = if platform == Platform::Slack { ("S1", "C101") } else { ("81", "101") };
    let policy = format!(
        "[policy]\ndefault_role = 'north'\n[policy.roles.north]\nrows.sales = \"city = 'Oslo'\"\n\
         [policy.roles.finance]\ngroups = ['{group}']\nchannels = ['{channel}']"
    );
    let bot = serving(platform, &policy).await;
    bot.world().groups.push((group.into(), ANN));
    bot
}

pub fn is_direct_to(message: &Message, user: u32) -> bool {
    message.channel == direct_channel(&user.to_string())
}

/// In any version of any message in the usual channel.
pub fn was_ever_public(bot: &Bot, text: &str) -> bool {
    let world = bot.world();
    let mut public = world.messages.iter().filter(|message| message.channel == CHANNEL);
    public.any(|message| !message.files.is_empty() || json!(message.versions).to_string().contains(text))
}

async fn an_answer_that_the_channel_may_not_see_goes_to_the_asker_alone(platform: Platform) {
    let mut bot = with_roles(platform).await;
    bot.model.reply(by_city());
    let asked = bot.say(ANN, At::Channel, "@Tally where do we sell most?");
    let answer = bot.answer("30,000").await;
    assert!(is_direct_to(&answer, ANN));
    assert_eq!(bot.answer("privately").await.thread, Some(asked.clone()));
    bot.direct_file(ANN, ".png").await;

    bot.say(BOB, At::Thread(&asked), TOTAL);
    assert_eq!(bot.answer("12,000").await.thread, Some(asked));
    bot.restart().await;
    bot.click(ANN, &answer, "Download CSV");
    assert!(is_direct_to(&bot.answer("as CSV").await, ANN));
    assert!(bot.direct_file(ANN, ".csv").await.bytes.ends_with(b"Lima,6213\n"));
    assert!(!was_ever_public(&bot, "30,000") && !was_ever_public(&bot, "Lima"));
}

async fn a_private_answer_that_cannot_be_sent_is_not_posted(platform: Platform) {
    let bot = with_roles(platform).await;
    bot.fail(Call::OpenDirect, "", Fault::Forbid, usize::MAX);
    bot.say(ANN, At::Channel, TOTAL);
    bot.answer("could not send it to you privately").await;
    assert!(!was_ever_public(&bot, "48,213"));
}

async fn a_button_has_the_rights_of_whoever_clicks(platform: Platform) {
    let bot = with_roles(platform).await;
    let asked = bot.say(ANN, At::OtherChannel(0), TOTAL);
    let answer = with_csv_button(&bot.answer("48,213").await);
    assert_eq!(answer.thread, Some(asked.clone()));
    bot.click(ANN, &answer, "Download CSV");
    bot.answer("as CSV").await;
    bot.file(&asked, ".csv").await;

    // The same button, somewhere that was never shown the answer.
    let elsewhere = bot.say(BOB, At::Channel, TOTAL);
    let own = bot.answer_in(&elsewhere).await;
    bot.click(BOB, &Message { versions: answer.versions.clone(), ..own.clone() }, "Download CSV");
    assert!(bot.answer("too old").await.is_ephemeral);

    // Ann may see more than Bob's answer holds, and this channel may not.
    bot.click(ANN, &own, "Run again");
    assert!(is_direct_to(&bot.answer("48,213").await, ANN));
    bot.answer("privately").await;
}

const APPROVAL: &str = "[policy.approval]\nalways = true\napprovers = ['11', '13']\nsecond_person = true";
const APPROVER: u32 = 13;

async fn closed(bot: &Bot, request: &Message, verdict: &str) {
    let is_it = |message: &Message| {
        message.id == request.id && message.shown().contains(verdict) && message.buttons().is_empty()
    };
    bot.until(verdict, |world| world.messages.iter().any(is_it).then_some(())).await;
}

async fn a_paused_query_runs_once_when_a_second_person_approves(platform: Platform) {
    let mut bot = serving(platform, APPROVAL).await;
    bot.model.reply(oslo());
    let asked = bot.say(ANN, At::Channel, "@Tally sales in Oslo?");
    let request = bot.answer("needs approval").await;
    assert!(request.shown().contains("city = 'Oslo'") && !request.shown().contains("12,000"));
    bot.restart().await;
    for (user, why) in [(BOB, "Only a named approver"), (ANN, "another approver")] {
        bot.click(user, &request, "Approve");
        assert!(bot.answer(why).await.is_ephemeral);
    }
    bot.click(APPROVER, &request, "Approve");
    assert_eq!(bot.answer("Oslo sold 12,000.").await.thread, Some(asked));
    closed(&bot, &request, "Approved by user13.").await;
    bot.click(APPROVER, &request, "Approve");
    assert!(bot.answer("already been decided").await.is_ephemeral);
    assert_eq!(bot.model.requests().len(), 1);

    let asked = bot.say(ANN, At::Channel, TOTAL);
    bot.click(APPROVER, &bot.answer("needs approval").await, "Reject");
    let outcome = bot.answer_in(&asked).await.shown();
    assert!(outcome.to_lowercase().contains("reject") && !outcome.contains("48,213"), "{outcome}");
}

async fn a_request_made_in_private_is_decided_in_the_approvers_messages(platform: Platform) {
    let bot = serving(platform, APPROVAL).await;
    bot.say(ANN, At::Direct, "What is the total?");
    assert!(is_direct_to(&bot.answer("needs approval").await, ANN));
    let request = bot.answer("user11 asks for your approval").await;
    assert!(is_direct_to(&request, APPROVER) && request.shown().contains("sum(amount)"));
    bot.click(APPROVER, &request, "Approve");
    assert!(is_direct_to(&bot.answer("48,213").await, ANN));
    closed(&bot, &request, "Approved by user13.").await;
}

async fn the_asker_hears_when_no_approver_can_be_reached(platform: Platform) {
    let bot = serving(platform, APPROVAL).await;
    bot.fail(Call::OpenDirect, "", Fault::Forbid, usize::MAX);
    bot.say(ANN, At::Direct, "What is the total?");
    bot.answer("needs approval").await;
    assert!(is_direct_to(&bot.answer("could not send this request").await, ANN));
}

#[tokio::test]
async fn slack_sends_a_private_request_once_to_each_member_of_an_approving_group() {
    let bot = serving(Platform::Slack, "[policy.approval]\nalways = true\napprovers = ['S1', '13']").await;
    bot.world().groups.extend([("S1".into(), BOB), ("S1".into(), APPROVER)]);
    bot.say(ANN, At::Direct, "What is the total?");
    bot.answer("needs approval").await;
    let request = bot.answer("asks for your approval").await;
    assert!(is_direct_to(&request, BOB));
    assert!(is_direct_to(&bot.answer("asks for your approval").await, APPROVER));
    bot.click(BOB, &request, "Approve");
    assert!(is_direct_to(&bot.answer("48,213").await, ANN));
}

#[tokio::test]
async fn slack_gives_no_data_to_guests_outsiders_or_shared_channels() {
    let bot = serving(Platform::Slack, "").await;
    bot.world().members.clear();
    bot.world().guests.push(BOB);
    bot.world().shared_channels.push("C101".into());
    bot.world().invited_channels.push("C102".into());
    bot.say_altered(ANN, At::Channel, TOTAL, |event| event["payload"] = json!({"team_id": "T2"}));
    for (user, at, why) in [
        (BOB, At::Channel, "guests"),
        (BOB, At::Direct, "guests"),
        (STRANGER, At::Channel, "other organisations"),
        (ANN, At::OtherChannel(0), "shared outside"),
        (ANN, At::OtherChannel(1), "shared outside"),
    ] {
        bot.say(user, at, TOTAL);
        assert!(!bot.answer(why).await.shown().contains("48,213"));
    }
    bot.say(ANN, At::Channel, TOTAL);
    bot.click(BOB, &with_csv_button(&bot.answer("48,213").await), "Download CSV");
    assert!(bot.answer("guests").await.is_ephemeral);
    bot.say_altered(STRANGER + 1, At::Channel, TOTAL, |event| event["user_team"] = "T2".into());
    bot.answer("other organisations").await;
    assert_eq!(bot.world().times(Call::LookUp).len(), 3, "one for each person whom no event settles");
}

#[tokio::test]
async fn slack_serves_the_guests_and_shared_channels_that_are_allowed() {
    let bot = serving(Platform::Slack, "[access]\nguests = ['12']\nshared_channels = ['C101']").await;
    bot.world().guests.push(BOB);
    bot.world().shared_channels.push("C101".into());
    bot.settle().await;

    // An allowed channel is served whether or not Slack says that it is shared.
    bot.fail(Call::Optional, "", Fault::Unknown, usize::MAX);
    bot.say_altered(ANN, At::OtherChannel(0), TOTAL, |event| {
        event["payload"] = json!({"is_ext_shared_channel": null})
    });
    bot.answer("48,213").await;
}

#[tokio::test]
async fn slack_takes_an_unknown_standing_as_no_and_logs_the_missing_scope() {
    let bot = serving(Platform::Slack, "").await;
    // With members, their look-ups would race the asker's for the one fault.
    bot.world().members.clear();
    bot.fail(Call::LookUp, "", Fault::Forbid, 1);
    bot.say(ANN, At::Channel, TOTAL);
    bot.answer("couldn't check").await;
    assert!(bot.log().contains("users:read"));
    bot.fail(Call::Optional, "", Fault::Unknown, usize::MAX);
    bot.say_altered(ANN, At::OtherChannel(1), TOTAL, |event| {
        event["payload"] = json!({"is_ext_shared_channel": null})
    });
    bot.answer("couldn't check").await;
    assert!(bot.log().contains("conversations.info failed"));
    bot.settle().await;
}

#[tokio::test]
async fn discord_finds_the_roles_of_someone_who_writes_directly() {
    let bot = with_roles(Platform::Discord).await;
    for (user, total) in [(ANN, "48,213"), (BOB, "12,000")] {
        bot.say(user, At::Direct, "What is the total?");
        assert!(is_direct_to(&bot.answer(total).await, user));
    }
}
