//! Calls to Slack's Web API, and what each way of failing means.

use std::time::Duration;

use reqwest::header::{CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Client, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::text_at;
use crate::chat::{Failure, RateLimiter};
use crate::net::{self, Network, Socket};

const SLACK: &str = "https://slack.com/api";
const FILES: &str = "https://files.slack.com";
const OPEN_SOCKET: &str = "apps.connections.open";
const CALL_TIME: Duration = Duration::from_secs(20);
const UPLOAD_TIME: Duration = Duration::from_secs(120);
/// Half of the 50 `chat.update` calls a minute are kept for answers.
const SPARE_EDITS: usize = 25;

pub(super) struct Api {
    pub client: Client,
    pub url: String,
    pub pace: RateLimiter,
    bot_token: SecretString,
    app_token: SecretString,
}

impl Api {
    pub fn new(
        bot_token: &str,
        app_token: &str,
        url: Option<&str>,
        network: &Network,
    ) -> anyhow::Result<Self> {
        let url = url.unwrap_or(SLACK);
        Ok(Self {
            client: network.client(url)?.http1_only().build()?,
            url: url.into(),
            pace: RateLimiter::new(SPARE_EDITS, Duration::from_secs(60)),
            bot_token: bot_token.into(),
            app_token: app_token.into(),
        })
    }

    pub async fn post(&self, method: &str, body: &Value) -> Result<Value, Failure> {
        let lane = match method {
            "chat.postMessage" => format!("{method} {}", body["channel"]),
            _ => method.to_owned(),
        };
        let token = if method == OPEN_SOCKET { &self.app_token } else { &self.bot_token };
        let request = self.client.post(format!("{}/{method}", self.url)).bearer_auth(token.expose_secret());
        let request = request.header(CONTENT_TYPE, "application/json; charset=utf-8").json(body);
        self.call(&lane, request.timeout(CALL_TIME)).await?.ok_or_else(not_slack)
    }

    pub async fn get(&self, method: &str, arguments: &[(&str, Option<String>)]) -> Result<Value, Failure> {
        let request = self.client.get(format!("{}/{method}", self.url)).query(arguments).timeout(CALL_TIME);
        self.call(method, request.bearer_auth(self.bot_token.expose_secret())).await?.ok_or_else(not_slack)
    }

    /// A new socket, on which Slack has said hello.
    pub async fn connect(&self) -> Result<Socket, Failure> {
        match self.post(OPEN_SOCKET, &json!({})).await {
            Err(Failure::Forbidden(why)) => {
                Err(Failure::BadToken(format!("SLACK_APP_TOKEN will not do: {why}")))
            }
            reply => self.open_socket(&reply?).await,
        }
    }

    /// `invitation` is Slack's reply to a request for a socket.
    pub async fn open_socket(&self, invitation: &Value) -> Result<Socket, Failure> {
        let url = self.follow(invitation["url"].as_str().unwrap_or_default())?;
        match Socket::open(&self.client, url.as_str()).await {
            Ok((socket, greeting)) if greeting["type"] == "hello" => Ok(socket),
            Ok((_, other)) => Err(Failure::Unsure(format!("Slack began with {}, not hello", other["type"]))),
            Err(error) => Err(Failure::Unsure(error.to_string())),
        }
    }

    pub async fn upload(&self, url: &str, bytes: &[u8]) -> Result<(), Failure> {
        let request = self.client.post(self.follow(url)?).header(CONTENT_TYPE, "application/octet-stream");
        self.call("upload", request.body(bytes.to_vec()).timeout(UPLOAD_TIME)).await.map(drop)
    }

    /// Answers a command or a click through its `response_url`, which needs no membership.
    pub async fn respond(&self, url: &str, body: &Value) -> Result<(), Failure> {
        let request = self.client.post(self.follow(url)?).json(body);
        self.call("response_url", request.timeout(CALL_TIME)).await.map(drop)
    }

    /// The token goes only to Slack's file host, or to the server that stands in for Slack.
    pub fn file_request(&self, url: &str) -> Result<RequestBuilder, Failure> {
        let home = if self.url == SLACK { FILES } else { &self.url };
        match Url::parse(url).ok().zip(Url::parse(home).ok()) {
            Some((url, home)) if url.origin() == home.origin() => {
                Ok(self.client.get(url).bearer_auth(self.bot_token.expose_secret()))
            }
            _ => Err(Failure::Rejected(crate::say!("files-elsewhere", platform = "Slack"))),
        }
    }

    fn follow(&self, url: &str) -> Result<Url, Failure> {
        let is_slack =
            |url: &Url| url.domain().is_some_and(|domain| format!(".{domain}").ends_with(".slack.com"));
        let url = Url::parse(url).ok().filter(|url| self.url == SLACK || !is_slack(url));
        url.ok_or_else(|| {
            Failure::Rejected("Slack gave an address that does not suit TALLY_SLACK_API_URL".into())
        })
    }

    /// `None` for a success that is not JSON, as is that of an upload.
    async fn call(&self, lane: &str, request: RequestBuilder) -> Result<Option<Value>, Failure> {
        self.pace.admit(lane)?;
        let unreachable = |error: reqwest::Error| match error.is_builder() && error.url().is_none() {
            true => bad_token(lane, "it holds a character that no token has"),
            false => Failure::Unsure(format!("Slack could not be reached: {}", net::cause(error))),
        };
        let response = request.send().await.map_err(unreachable)?;
        let status = response.status();
        let wait = response.headers().get(RETRY_AFTER).and_then(|wait| wait.to_str().ok()?.parse().ok());
        let reply: Option<Value> = serde_json::from_slice(&response.bytes().await.map_err(unreachable)?).ok();
        let code = reply.as_ref().and_then(|reply| reply["error"].as_str());
        Err(match (status.as_u16(), code) {
            (429, _) | (_, Some("ratelimited" | "rate_limited")) => self.pace.hold(lane, wait),
            (200..=299, None) => return Ok(reply),
            (200..=299, Some(code)) => {
                meaning(lane, code, reply.as_ref().and_then(|reply| text_at(reply, "/needed")))
            }
            (401, _) => bad_token(lane, "401"),
            (408 | 500 | 502.., _) => Failure::Unsure(format!("Slack replied {status}")),
            _ => Failure::Rejected(format!("Slack replied {status}")),
        })
    }
}

fn not_slack() -> Failure {
    Failure::Unsure("Slack's reply was not JSON".into())
}

fn meaning(method: &str, code: &str, needed: Option<String>) -> Failure {
    match code {
        "invalid_auth"
        | "not_authed"
        | "token_revoked"
        | "token_expired"
        | "account_inactive"
        | "not_allowed_token_type" => bad_token(method, code),
        "missing_scope" => lacks_scope(needed.as_deref().unwrap_or(scope_for(method))),
        "not_in_channel" | "channel_not_found" => {
            Failure::Forbidden(format!("it is not in this channel ({code}). Invite it with /invite"))
        }
        _ if code.starts_with("restricted_action") || code.starts_with("file_uploads_") => {
            Failure::Forbidden(format!("the workspace's settings forbid it ({code})"))
        }
        "message_not_found"
        | "thread_not_found"
        | "is_archived"
        | "is_inactive"
        | "cant_update_message"
        | "edit_window_closed"
        | "cannot_reply_to_message" => Failure::Gone,
        "internal_error" | "fatal_error" | "service_unavailable" | "request_timeout" | "update_failed" => {
            Failure::Unsure(format!("Slack replied {code}"))
        }
        _ => Failure::Rejected(format!("Slack replied {code}")),
    }
}

pub(super) fn lacks_scope(scope: &str) -> Failure {
    Failure::Forbidden(format!(
        "the Slack app lacks the scope {scope}. Its owner can add it and reinstall the app"
    ))
}

fn scope_for(method: &str) -> &'static str {
    match method.split('.').next() {
        Some("apps") => "connections:write",
        _ if method == "files.info" => "files:read",
        Some("files") => "files:write",
        Some("users") => "users:read",
        Some("usergroups") => "usergroups:read",
        _ if method == "conversations.open" => "im:write",
        _ if matches!(method, "conversations.info" | "conversations.list" | "conversations.members") => {
            "channels:read, groups:read or mpim:read"
        }
        Some("conversations") => "channels:history, groups:history, im:history or mpim:history",
        _ => "chat:write",
    }
}

fn bad_token(method: &str, code: &str) -> Failure {
    let advice = if method.starts_with("apps.") {
        "SLACK_APP_TOKEN. It is the app-level token (xapp-…) under Basic Information"
    } else {
        "SLACK_BOT_TOKEN. It is the bot token (xoxb-…) under OAuth & Permissions"
    };
    Failure::BadToken(format!("Slack refused ({code}) the token in {advice}"))
}
