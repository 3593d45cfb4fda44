//! Slack's two tokens, and the scopes that the app was installed with.

use itertools::Itertools;
use reqwest::Method;
use serde_json::Value;

use super::Check;
use super::remote::{Remote, Reply};
use crate::access::Held;
use crate::config::Config;
use crate::frontend::slack::Slack;

const NAME: &str = "slack";
const SCOPES: &str = "slack scopes";
const MANIFEST: &str = include_str!("../../deploy/slack-manifest.yaml");

struct Token {
    variable: &'static str,
    method: &'static str,
    remedy: &'static str,
}

const BOT: Token = Token {
    variable: "SLACK_BOT_TOKEN",
    method: "auth.test",
    remedy: "Copy the bot token (xoxb-…) from the app's OAuth & Permissions page.",
};
const APP: Token = Token {
    variable: "SLACK_APP_TOKEN",
    method: "apps.connections.open",
    remedy: "Make an app-level token (xapp-…) with the scope connections:write on the app's Basic Information page.",
};

pub async fn examine(config: &Config) -> Vec<Check> {
    let platform = match Slack::from_config(config) {
        Ok(Some(platform)) => platform,
        Ok(None) => {
            return vec![Check::skipped(NAME, "Not set up. It needs SLACK_BOT_TOKEN and SLACK_APP_TOKEN.")];
        }
        Err(mistake) => return vec![Check::wrong_setting(NAME, mistake)],
    };
    let slack = Remote { check: NAME, endpoint: platform.endpoint(), url_variable: "TALLY_SLACK_API_URL" };
    match tokio::join!(try_token(config, &slack, &BOT), try_token(config, &slack, &APP)) {
        (Ok(bot), Ok(app)) => {
            let team = bot.body["team"].as_str().unwrap_or("its workspace");
            let socket = slack.socket(platform.try_socket(&app.body).await);
            vec![
                Check::ok(NAME, format!("Both tokens work in {team}.")),
                socket,
                scopes(config, &bot),
                events(),
            ]
        }
        (Ok(bot), Err(app)) => vec![app, scopes(config, &bot)],
        (Err(bot), app) => {
            [bot].into_iter().chain(app.err()).dedup_by(|a, b| a.message == b.message).collect()
        }
    }
}

async fn try_token(config: &Config, slack: &Remote<'_>, token: &Token) -> Result<Reply, Check> {
    let secret = config.variable(token.variable).unwrap_or_default();
    let reply = slack.call(Method::POST, token.method, &format!("Bearer {secret}")).await?;
    match reply.body["error"].as_str().filter(|_| reply.status.is_success()) {
        _ if reply.body["ok"] == true => Ok(reply),
        Some(code) => {
            Err(Check::failed(NAME, format!("Slack refused {} ({code}).", token.variable), token.remedy))
        }
        None => Err(slack.trouble(format!("Slack replied {}, and not as its API does.", reply.status))),
    }
}

fn scopes(config: &Config, signed_in: &Reply) -> Check {
    let Some(granted) = signed_in.headers.get("x-oauth-scopes").and_then(|list| list.to_str().ok()) else {
        return Check::skipped(SCOPES, "Slack did not list the app's scopes.");
    };
    let is_granted = |scope: &str| granted.split(',').map(str::trim).contains(scope);
    let own_policies = config.settings.databases.values().filter_map(|database| database.policy.as_ref());
    let needs_email = own_policies.chain([&config.settings.policy]).any(|it| it.asker.holds == Held::Email);
    let needed = in_manifest("/oauth_config/scopes/bot").into_iter();
    match needed
        .chain(needs_email.then(|| "users:read.email".into()))
        .filter(|scope| !is_granted(scope))
        .join(", ")
    {
        missing if missing.is_empty() => Check::ok(SCOPES, "The app has every scope that Tally uses."),
        missing if missing == "files:read" => Check::warning(
            SCOPES,
            "The app lacks files:read, so Tally cannot read the files that people share.",
            "Add it under OAuth & Permissions, and reinstall the app.",
        ),
        missing => Check::failed(
            SCOPES,
            format!("The app lacks {missing}."),
            "Add what it lacks under OAuth & Permissions, and reinstall the app.",
        ),
    }
}

/// No token of Tally's can read an app's subscriptions.
fn events() -> Check {
    let needed = in_manifest("/settings/event_subscriptions/bot_events").join(", ");
    Check::skipped(
        "slack events",
        format!("Slack does not list them. Event Subscriptions should have {needed}."),
    )
}

fn in_manifest(pointer: &str) -> Vec<String> {
    let manifest: Value = serde_saphyr::from_str(MANIFEST).expect("the manifest is YAML");
    let list = manifest.pointer(pointer).and_then(Value::as_array).into_iter().flatten();
    list.filter_map(Value::as_str).map(str::to_owned).collect()
}
