//! Who is calling: bearer tokens, and how often each may call.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;

use super::{Problem, Server};
use crate::config::http::TokenSettings;
use crate::config::{Config, ConfigError, check_name};
use crate::domain::{Asker, Origin, Question, locked};
use crate::service::Service;

const VARIABLE: &str = "TALLY_API_TOKEN";
/// The name of the token that `TALLY_API_TOKEN` gives.
const UNNAMED: &str = "default";
const MIN_SOUND_TOKEN_LENGTH: usize = 16;
const MINUTE: Duration = Duration::from_secs(60);

pub struct Tokens(Vec<Token>);

struct Token {
    variable: String,
    digest: [u8; 32],
    is_short: bool,
    caller: Caller,
    rate: Rate,
}

/// The holder of a valid token.
#[derive(Clone)]
pub(super) struct Caller {
    name: String,
    role: Option<String>,
    /// This starts the name of each of its conversations. It changes when the token is replaced.
    prefix: String,
}

/// Lets a minute's requests through at once, and then one at each interval.
struct Rate {
    per_minute: u32,
    /// When the requests so far would have ended, had they come at the steady rate.
    spent_until: Mutex<Instant>,
}

impl Tokens {
    pub(super) fn from_config(config: &Config) -> Result<Self, ConfigError> {
        let settings = &config.settings.http;
        let mut tables = settings.tokens.clone();
        let is_named = tables.values().any(|table| table.variable == VARIABLE);
        if config.variable(VARIABLE).is_some() && !is_named {
            let table = TokenSettings { variable: VARIABLE.into(), role: settings.role.clone() };
            if tables.insert(UNNAMED.into(), table).is_some() {
                return Err(ConfigError(format!(
                    "http.tokens.{UNNAMED} has the name of {VARIABLE}'s token: rename it"
                )));
            }
        } else if is_named && settings.role.is_some() {
            return Err(ConfigError(format!(
                "{VARIABLE} has a table under http.tokens, so move http.role there"
            )));
        }
        let mut tokens: Vec<Token> = Vec::new();
        for (name, table) in &tables {
            let token = Token::read(config, name, table)?;
            if let Some(twin) = tokens.iter().find(|other| other.digest == token.digest) {
                let twin = &twin.caller.name;
                return Err(ConfigError(format!(
                    "the tokens {twin} and {name} are the same: give each its own"
                )));
            }
            tokens.push(token);
        }
        Ok(Self(tokens))
    }

    pub fn check_roles(&self, service: &Service) -> Result<(), ConfigError> {
        for Token { caller: Caller { name, role, .. }, .. } in &self.0 {
            if let Some(role) = role.as_ref().filter(|role| !service.has_role(role)) {
                return Err(ConfigError(format!(
                    "the token {name} has the role {role:?}, which is not one of the policy's roles"
                )));
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|token| token.caller.name.as_str())
    }

    /// The variables whose tokens could be guessed.
    pub fn weak(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|token| token.is_short).map(|token| token.variable.as_str())
    }

    /// Whether the token that asked `question` is still one of these.
    pub(super) fn has_owner_of(&self, question: &Question) -> bool {
        self.0.iter().any(|token| token.caller.conversation_name(question).is_some())
    }

    fn find(&self, secret: &str) -> Option<&Token> {
        let digest = Sha256::digest(secret);
        self.0.iter().find(|token| token.digest.ct_eq(&digest).into())
    }
}

impl Token {
    fn read(config: &Config, name: &str, table: &TokenSettings) -> Result<Self, ConfigError> {
        let TokenSettings { variable, role } = table;
        check_name("http.tokens", name)?;
        // The message does not quote `variable`, in case someone put the token itself there.
        let unset = || ConfigError(format!("http.tokens.{name}: the variable that it names is not set"));
        let secret = config.variable(variable).ok_or_else(unset)?;
        if !secret.bytes().all(|byte| byte.is_ascii_graphic() || byte == b' ') {
            return Err(ConfigError(format!("{variable} must be printable ASCII, to fit in a header")));
        }
        let digest: [u8; 32] = Sha256::digest(&secret).into();
        let mark = u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]);
        let per_minute = config.settings.http.requests_per_minute;
        Ok(Self {
            variable: variable.into(),
            digest,
            is_short: secret.len() < MIN_SOUND_TOKEN_LENGTH,
            caller: Caller {
                name: name.into(),
                role: role.clone(),
                prefix: format!("http:{name}:{mark:08x}:"),
            },
            rate: Rate { per_minute, spent_until: Mutex::new(Instant::now()) },
        })
    }
}

impl Rate {
    /// Counts a request. The error is the wait until one would pass.
    fn admit(&self, now: Instant) -> Result<(), Duration> {
        let mut spent_until = locked(&self.spent_until);
        let next = now.max(*spent_until) + MINUTE / self.per_minute;
        if next > now + MINUTE {
            return Err(next - (now + MINUTE));
        }
        *spent_until = next;
        Ok(())
    }
}

impl Caller {
    pub fn asker(&self) -> Asker {
        Asker { role: self.role.clone(), ..Asker::new(Origin::Http, &self.name) }
    }

    pub fn conversation(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The name that this caller gave the question's conversation. `None` if it is someone else's.
    pub fn conversation_name<'a>(&self, question: &'a Question) -> Option<&'a str> {
        question.conversation.strip_prefix(&self.prefix)
    }
}

impl FromRequestParts<Arc<Server>> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(request: &mut Parts, server: &Arc<Server>) -> Result<Self, Problem> {
        let refuse = |why: &str| Problem::new(StatusCode::UNAUTHORIZED, why);
        if server.tokens.is_empty() {
            return Err(refuse("Asking over HTTP is off. Set TALLY_API_TOKEN and restart Tally."));
        }
        let given = request.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let (_, secret) = given
            .and_then(|value| value.split_once(' '))
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .ok_or_else(|| refuse("Send the token in a header: Authorization: Bearer TOKEN."))?;
        let token = server.tokens.find(secret.trim()).ok_or_else(|| refuse("That token is not valid."))?;
        token.rate.admit(Instant::now()).map_err(|wait| {
            let most = token.rate.per_minute;
            Problem::too_many(
                format!("This token may make {most} requests a minute. Try again shortly."),
                wait,
            )
        })?;
        Ok(token.caller.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_minutes_requests_pass_at_once_and_the_rest_at_the_steady_rate() {
        let start = Instant::now();
        let rate = Rate { per_minute: 3, spent_until: Mutex::new(start) };
        let at = |seconds| rate.admit(start + Duration::from_secs(seconds)).map_err(|wait| wait.as_secs());
        assert_eq!([0, 0, 0, 5, 20, 20].map(at), [Ok(()), Ok(()), Ok(()), Err(15), Ok(()), Err(20)]);
        assert_eq!([600; 4].map(at), [Ok(()), Ok(()), Ok(()), Err(20)]);
    }
}
