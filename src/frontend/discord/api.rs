//! Calls to Discord's HTTP API, and what each way of failing means.

use std::time::Duration;

use itertools::Itertools;
use reqwest::multipart::{Form, Part};
use reqwest::{Method, RequestBuilder, Response, header};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};

use super::ids::ChannelId;
use crate::chat::{Failure, File, RateLimiter};
use crate::net::{self, Network, Socket, SocketError};

pub(super) const ALREADY_HAS_THREAD: u64 = 160_004;
pub(super) const BAD_TOKEN: &str = "Discord refused the token in DISCORD_TOKEN. Reset it under Bot in the developer portal, and copy the new one";
const DISCORD: &str = "https://discord.com/api/v10";
const FILES: [&str; 2] = ["https://cdn.discordapp.com", "https://media.discordapp.net"];
/// Discord turns away a client whose name has another form.
const USER_AGENT: &str = concat!("DiscordBot (tally, ", env!("CARGO_PKG_VERSION"), ")");
const EVERYTHING: &str = "global";
const CALL_TIME: Duration = Duration::from_secs(20);
const UPLOAD_TIME: Duration = Duration::from_secs(120);
/// Of five messages or edits in five seconds, two are kept for answers.
const SPARE_WRITES: usize = 3;

pub(super) struct Api {
    pub client: reqwest::Client,
    pub url: String,
    token: SecretString,
    pace: RateLimiter,
}

pub(super) struct Call<'a> {
    method: Method,
    path: String,
    query: Vec<(&'a str, &'a str)>,
    body: Option<Value>,
    files: &'a [File],
    permission: &'static str,
    allowed_code: Option<u64>,
}

impl<'a> Call<'a> {
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self {
            method,
            path: path.into(),
            query: Vec::new(),
            body: None,
            files: &[],
            permission: "View Channel",
            allowed_code: None,
        }
    }

    pub fn query(self, query: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        Self { query: query.into_iter().collect(), ..self }
    }

    pub fn body(self, body: Value) -> Self {
        Self { body: Some(body), ..self }
    }

    /// `files` replace all those that the message has.
    pub fn message(mut self, mut body: Value, files: Option<&'a [File]>) -> Self {
        if let Some(files) = files {
            let listed = files.iter().enumerate();
            body["attachments"] = listed
                .map(|(id, file)| json!({"id": id, "filename": file.name, "description": file.description}))
                .collect();
            self.files = files;
        }
        let permission = if self.files.is_empty() { self.permission } else { "Attach Files" };
        self.needs(permission).body(body)
    }

    /// The permission to name if the call is forbidden.
    pub fn needs(self, permission: &'static str) -> Self {
        Self { permission, ..self }
    }

    /// An error code that is as good as success.
    pub fn allowing(self, code: u64) -> Self {
        Self { allowed_code: Some(code), ..self }
    }

    /// Discord counts by route and by its first id, whatever the later ids are.
    fn lane(&self) -> String {
        match self.path.split('/').collect_vec()[..] {
            ["channels", channel, "messages"] | ["channels", channel, "messages", _]
                if self.method != Method::GET =>
            {
                write_lane(channel)
            }
            [kind, id, ref rest @ ..] if !self.answers_interaction() => {
                let words = rest.iter().filter(|part| part.parse::<u64>().is_err());
                format!("{} {kind}/{id}/{}", self.method, words.format("/"))
            }
            _ => self.path.clone(),
        }
    }

    /// These are authorised by the token in their path, and are outside the bot's own limits.
    fn answers_interaction(&self) -> bool {
        self.path.starts_with("interactions/") || self.path.starts_with("webhooks/")
    }
}

impl Api {
    pub fn new(token: &str, origin: Option<String>, network: &Network) -> anyhow::Result<Self> {
        let url = origin.map_or(DISCORD.into(), |origin| format!("{origin}/api/v10"));
        Ok(Self {
            client: network.client(&url)?.user_agent(USER_AGENT).http1_only().build()?,
            url,
            token: token.trim().trim_start_matches("Bot ").into(),
            pace: RateLimiter::new(SPARE_WRITES, Duration::from_secs(5)),
        })
    }

    pub fn token(&self) -> &str {
        self.token.expose_secret()
    }

    /// A socket on which Discord has said hello, and the time between its heartbeats.
    pub async fn open_gateway(&self, url: &str) -> Result<(Socket, Duration), SocketError> {
        let mut url = url::Url::parse(url).map_err(|error| SocketError::Broken(error.to_string()))?;
        url.query_pairs_mut().extend_pairs([("v", "10"), ("encoding", "json")]);
        let (socket, hello) = Socket::open(&self.client, url.as_str()).await?;
        match hello["d"]["heartbeat_interval"].as_f64() {
            Some(interval @ 1.0..1e9) => Ok((socket, Duration::from_millis(interval as u64))),
            _ => Err(SocketError::Broken("Discord did not begin with Hello".into())),
        }
    }

    /// Where another server stands in for Discord, an address of the real one is not followed.
    pub fn may_follow(&self, url: &str) -> bool {
        self.url == DISCORD || !url.contains("discord.gg")
    }

    /// A file's address is signed, so no token goes with it.
    pub fn file_request(&self, url: &str) -> Result<RequestBuilder, Failure> {
        let homes = if self.url == DISCORD { &FILES[..] } else { &[self.url.as_str()] };
        let origin = |url: &str| url::Url::parse(url).ok().map(|url| url.origin());
        match homes.iter().any(|home| origin(home) == origin(url)) {
            true => Ok(self.client.get(url)),
            false => Err(Failure::Rejected(crate::say!("files-elsewhere", platform = "Discord"))),
        }
    }

    pub fn can_spare_write(&self, channel: ChannelId) -> bool {
        self.pace.has_room(&write_lane(channel), 0)
    }

    pub async fn send(&self, call: Call<'_>) -> Result<Value, Failure> {
        let lane = call.lane();
        if !call.answers_interaction() {
            self.pace.admit(EVERYTHING)?;
        }
        self.pace.admit(&lane)?;
        let response = self.request(&call).send().await.map_err(unreachable)?;
        if number(&response, "x-ratelimit-remaining") == Some(0.0) {
            self.pace.hold(&lane, number(&response, "x-ratelimit-reset-after"));
        }
        let (status, retry_after) = (response.status(), number(&response, "retry-after"));
        let reply: Value =
            serde_json::from_slice(&response.bytes().await.map_err(unreachable)?).unwrap_or_default();
        let code = reply["code"].as_u64();
        let why = || {
            format!("Discord replied {}", reply["message"].as_str().map_or(status.to_string(), str::to_owned))
        };
        Err(match (status.as_u16(), code) {
            _ if status.is_success() || code.is_some() && code == call.allowed_code => return Ok(reply),
            (429, _) => {
                let wait = reply["retry_after"].as_f64().or(retry_after);
                self.pace.hold(if reply["global"] == true { EVERYTHING } else { &lane }, wait)
            }
            (401, _) if !call.answers_interaction() => Failure::BadToken(BAD_TOKEN.into()),
            // An unknown channel or message, an archived thread, a locked one.
            (_, Some(10_003 | 10_008 | 50_083 | 160_005)) => Failure::Gone,
            (_, Some(50_007)) => {
                Failure::Rejected("their Discord settings allow no direct message from Tally".into())
            }
            (403, _) => Failure::Forbidden(format!(
                "it lacks the Discord permission {} in this channel",
                call.permission
            )),
            (408 | 500 | 502.., _) => Failure::Unsure(why()),
            _ => Failure::Rejected(why()),
        })
    }

    fn request(&self, call: &Call<'_>) -> RequestBuilder {
        let url = format!("{}/{}", self.url, call.path);
        let request = self.client.request(call.method.clone(), url).query(&call.query).timeout(CALL_TIME);
        let request = request.header(header::AUTHORIZATION, format!("Bot {}", self.token()));
        match &call.body {
            None => request,
            Some(body) if call.files.is_empty() => request.json(body),
            Some(body) => {
                let mut form = Form::new().percent_encode_noop().text("payload_json", body.to_string());
                for (index, file) in call.files.iter().enumerate() {
                    let part = Part::bytes(file.bytes.to_vec()).file_name(file.name.clone());
                    let kind = if file.is_picture() { "image/png" } else { "application/octet-stream" };
                    let kind = [(header::CONTENT_TYPE, header::HeaderValue::from_static(kind))];
                    form = form.part(format!("files[{index}]"), part.headers(kind.into_iter().collect()));
                }
                request.multipart(form).timeout(UPLOAD_TIME)
            }
        }
    }
}

fn write_lane(channel: impl std::fmt::Display) -> String {
    format!("write {channel}")
}

fn number(response: &Response, header: &str) -> Option<f64> {
    response.headers().get(header)?.to_str().ok()?.parse().ok()
}

fn unreachable(error: reqwest::Error) -> Failure {
    if error.is_builder() {
        return Failure::BadToken("DISCORD_TOKEN holds a character that no token has".into());
    }
    Failure::Unsure(format!("Discord could not be reached: {}", net::cause(error)))
}
