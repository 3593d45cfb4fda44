//! Tokens, scopes, intents, the manifest and the invitation.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::Value;

use super::bot::{ANN, Bot, TOTAL, oslo};
use crate::support::platforms::{At, Platform};
use crate::support::tally::Tally;

#[tokio::test]
async fn a_wrong_token_stops_it_with_the_variables_name() {
    let tokens = [
        (Platform::Slack, "SLACK_BOT_TOKEN"),
        (Platform::Slack, "SLACK_APP_TOKEN"),
        (Platform::Discord, "DISCORD_TOKEN"),
    ];
    for (platform, name) in tokens {
        let mut bot = Bot::prepare(platform, "").await;
        bot.tally.set(name, "not-the-secret");
        let output = bot.tally.run(&["serve"]).await;
        assert!(output.code != 0 && output.stderr.contains(name), "{output:?}");
        assert!(!output.stderr.contains("not-the-secret"));
    }
}

#[tokio::test]
async fn settings_that_cannot_work_are_named() {
    let discord = || Tally::default().env("DISCORD_TOKEN", "token");
    for (tally, name) in [
        (Tally::default().env("TALLY_LISTEN", ""), "DISCORD_TOKEN"),
        (Tally::default().env("SLACK_BOT_TOKEN", "xoxb"), "SLACK_APP_TOKEN"),
        (discord().env("TALLY_DISCORD_GUILDS", "my server"), "TALLY_DISCORD_GUILDS"),
        (discord().env("TALLY_DISCORD_API_URL", "127.0.0.1:9"), "TALLY_DISCORD_API_URL"),
        (discord().settings("[chat]\nqueue = 0"), "chat.queue"),
    ] {
        let output = tally.run(&["serve"]).await;
        assert!(output.code == 2 && output.stderr.contains(name), "{output:?}");
    }
}

#[tokio::test]
async fn discord_without_the_content_intent_answers_mentions_and_says_once_what_is_lost() {
    let mut bot = Bot::prepare(Platform::Discord, "").await;
    bot.world().has_content_intent = false;
    bot.run().await;
    let asked = bot.say(ANN, At::Channel, TOTAL);
    let answer = bot.answer("48,213").await;
    bot.say(ANN, At::Thread(&asked), "by city instead");
    bot.model.reply(oslo());
    bot.say_altered(ANN, At::Thread(&asked), "only Oslo", |event| {
        let tally = serde_json::json!({"id": answer.author, "username": "Tally"});
        event["mentions"] = [tally.clone()].into();
        event["referenced_message"] =
            serde_json::json!({"id": answer.id, "channel_id": asked, "author": tally});
    });
    bot.answer("12,000").await;
    assert_eq!(bot.log().matches("Message Content").count(), 1);
    assert!(bot.log().contains("client_id=55&scope=bot+applications.commands&permissions=309237746688"));
}

/// From Slack's reference. `apps.connections.open` takes the app token, which the manifest does not cover.
fn scopes_for(method_or_event: &str) -> &'static [&'static str] {
    match method_or_event {
        "auth.test" | "apps.connections.open" => &[],
        "chat.postMessage" | "chat.postEphemeral" | "chat.update" => &["chat:write"],
        "files.getUploadURLExternal" | "files.completeUploadExternal" => &["files:write"],
        "files.info" => &["files:read"],
        "conversations.replies" | "conversations.history" => {
            &["channels:history", "groups:history", "im:history", "mpim:history"]
        }
        "conversations.info" | "conversations.members" | "member_joined_channel" | "member_left_channel" => {
            &["channels:read", "groups:read", "mpim:read"]
        }
        "conversations.list" => &["channels:read", "groups:read"],
        "conversations.open" => &["im:write"],
        "users.info" | "users.list" | "team_join" | "user_change" => &["users:read"],
        "usergroups.users.list" => &["usergroups:read"],
        "app_mention" => &["app_mentions:read"],
        "message.channels" => &["channels:history"],
        "message.groups" => &["groups:history"],
        "message.im" => &["im:history"],
        "message.mpim" => &["mpim:history"],
        "/report" => &["commands"],
        other => panic!("add the scopes of {other} here, and to the manifest"),
    }
}

#[test]
fn the_manifest_asks_for_exactly_what_the_code_uses() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path| std::fs::read_to_string(path).unwrap();
    let manifest: Value = serde_saphyr::from_str(&read(root.join("deploy/slack-manifest.yaml"))).unwrap();
    let listed = |pointer| -> BTreeSet<&str> {
        manifest
            .pointer(pointer)
            .unwrap()
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item.as_str().unwrap())
            .collect()
    };
    let files = std::fs::read_dir(root.join("src/frontend/slack")).unwrap();
    let source: String = files.map(|file| read(file.unwrap().path())).collect();
    let method = Regex::new(
        r#""((?:apps|auth|chat|conversations|files|reactions|usergroups|users|views)\.[A-Za-z.]+)""#,
    )
    .unwrap();
    let methods = method.captures_iter(&source).map(|found| found.get(1).unwrap().as_str());

    let events = listed("/settings/event_subscriptions/bot_events");
    assert_eq!(
        events,
        [
            "app_mention",
            "member_joined_channel",
            "member_left_channel",
            "message.channels",
            "message.groups",
            "message.im",
            "message.mpim",
            "team_join",
            "user_change"
        ]
        .into()
    );
    let command = manifest["features"]["slash_commands"][0]["command"].as_str().unwrap();
    let needed: BTreeSet<&str> =
        methods.chain(events).chain([command]).flat_map(scopes_for).copied().collect();
    assert_eq!(listed("/oauth_config/scopes/bot"), needed);
    for switch in [
        "/settings/socket_mode_enabled",
        "/settings/interactivity/is_enabled",
        "/features/app_home/messages_tab_enabled",
    ] {
        assert_eq!(manifest.pointer(switch), Some(&Value::Bool(true)), "{switch}");
    }
}

#[tokio::test]
async fn discord_answers_after_a_ready_that_names_no_application() {
    let mut bot = Bot::prepare(Platform::Discord, "").await;
    bot.world().names_application = false;
    bot.run().await;
    bot.settle().await;
}
