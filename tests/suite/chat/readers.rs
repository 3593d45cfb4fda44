//! In Slack, the audience is whoever is in the channel.

use std::time::Duration;

use super::access::{is_direct_to, serving, was_ever_public};
use super::bot::{ANN, BOB, BY_CITY, Bot, TOTAL, with_csv_button};
use crate::support::plans;
use crate::support::platforms::{At, CHANNEL, Call, Fault, Platform, STRANGER};

const GUEST: u32 = 20;

/// Asks in the usual channel, and says whether the answer came by direct message.
async fn goes_privately(bot: &Bot) -> bool {
    bot.until("the events to be read", |world| world.all_acknowledged().then_some(())).await;
    bot.say(ANN, At::Channel, TOTAL);
    let is_private = is_direct_to(&bot.answer("48,213").await, ANN);
    if is_private {
        bot.answer("privately").await;
    }
    is_private
}

#[tokio::test]
async fn a_channel_with_a_guest_is_shown_nothing_even_when_slack_is_slow_to_say_so() {
    let bot = serving(Platform::Slack, "").await;
    bot.world().guests.push(GUEST);
    bot.world().members.insert(CHANNEL.into(), vec![ANN, GUEST]);
    bot.fail(Call::List, "", Fault::Slow(Duration::from_secs(4)), 1);
    bot.model.reply(plans::explained(
        BY_CITY,
        "By city",
        "bar x=city y=amount",
        "{city} leads with {amount}.",
    ));
    bot.model.reply(plans::prose("The least is {min(amount)}."));
    bot.say(ANN, At::Channel, "@Tally explain where we sell");
    let answer = bot.answer("30,000").await;
    assert!(is_direct_to(&answer, ANN) && answer.shown().contains("The least is 6,213."));
    bot.answer("privately").await;
    bot.direct_file(ANN, ".png").await;
    for data in ["30,000", "6,213", "Lima", "SELECT"] {
        assert!(!was_ever_public(&bot, data), "{data}");
    }
}

#[tokio::test]
async fn events_decide_where_answers_and_buttons_go() {
    let bot = serving(Platform::Slack, "[access]\nguests = ['21']").await;
    bot.world().guests.extend([GUEST, 21, 22]);
    bot.world().deactivated.push(22);
    bot.world().members.insert(CHANNEL.into(), vec![ANN, BOB, 21, 22]);
    bot.say(ANN, At::Channel, TOTAL);
    let earlier = bot.answer("48,213").await;
    assert_eq!(earlier.channel, CHANNEL, "one guest is served, and the other is gone");

    for visitor in [GUEST, STRANGER] {
        bot.world().join(CHANNEL, visitor);
        assert!(goes_privately(&bot).await);
        bot.world().leave(CHANNEL, visitor);
        assert!(!goes_privately(&bot).await);
    }
    bot.world().make_guest(BOB);
    assert!(goes_privately(&bot).await);
    bot.click(ANN, &with_csv_button(&earlier), "Download CSV");
    assert!(is_direct_to(&bot.answer("as CSV").await, ANN));
    bot.direct_file(ANN, ".csv").await;
    bot.answer("privately").await;
    bot.click(ANN, &earlier, "Run again");
    assert!(is_direct_to(&bot.answer("48,213").await, ANN));
    bot.answer("privately").await;
}

#[tokio::test]
async fn an_approved_answer_is_kept_from_a_guest_who_joined_meanwhile() {
    let bot = serving(Platform::Slack, "[policy.approval]\nalways = true\napprovers = ['12']").await;
    bot.say(ANN, At::Channel, TOTAL);
    let request = bot.answer("needs approval").await;
    bot.world().guests.push(GUEST);
    bot.world().join(CHANNEL, GUEST);
    bot.click(BOB, &request, "Approve");
    assert!(is_direct_to(&bot.answer("48,213").await, ANN));
    bot.answer("privately").await;
}

#[tokio::test]
async fn a_channel_of_five_thousand_takes_a_dozen_calls_and_then_none() {
    let bot = serving(Platform::Slack, "").await;
    bot.world().crowd(CHANNEL, 5000);
    assert!(!goes_privately(&bot).await && !goes_privately(&bot).await);
    bot.world().make_guest(14_999);
    assert!(goes_privately(&bot).await);
    assert_eq!([Call::List, Call::LookUp].map(|call| bot.world().times(call).len()), [12, 1]);

    bot.world().leave(CHANNEL, 14_999);
    bot.world().join(CHANNEL, BOB);
    assert!(!goes_privately(&bot).await, "a colleague who is newer than the roster");
    bot.world().guests.push(GUEST);
    bot.world().join(CHANNEL, GUEST);
    assert!(goes_privately(&bot).await, "a guest who is newer than the roster");
}

#[tokio::test]
async fn an_allowed_shared_channel_may_be_read_by_outsiders_but_not_by_guests() {
    let bot = serving(Platform::Slack, "[access]\nshared_channels = ['C100']").await;
    bot.world().shared_channels.push(CHANNEL.into());
    bot.world().members.insert(CHANNEL.into(), (STRANGER..STRANGER + 200).chain([ANN, BOB]).collect());
    assert!(!goes_privately(&bot).await);
    bot.world().make_guest(BOB);
    assert!(goes_privately(&bot).await);
    assert_eq!(bot.world().times(Call::LookUp).len(), 1);
}

#[tokio::test]
async fn a_list_that_breaks_off_means_private_and_the_missing_scope_is_named() {
    let bot = serving(Platform::Slack, "").await;
    bot.world().crowd(CHANNEL, 1500);
    bot.fail(Call::List, "cursor", Fault::Forbid, 1);
    bot.say(ANN, At::Channel, TOTAL);
    let answer = bot.answer("48,213").await;
    assert!(is_direct_to(&answer, ANN) && answer.shown().contains("channels:read"), "{}", answer.shown());
    assert!(bot.log().contains("channels:read"));
    bot.answer("privately").await;
    assert!(!goes_privately(&bot).await, "a failure is not remembered");
}
