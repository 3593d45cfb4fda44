//! One call to a chat platform, with its headers, which the platforms' own clients hide.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap};
use reqwest::{Client, Method, StatusCode, redirect};
use serde_json::Value;

use super::Check;

const CALL_TIME: Duration = Duration::from_secs(15);
/// Discord turns away a client whose name has another form.
const USER_AGENT: &str = concat!("DiscordBot (tally, ", env!("CARGO_PKG_VERSION"), ")");

pub struct Remote<'a> {
    pub check: &'a str,
    pub url: String,
    pub url_variable: &'a str,
}

pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Remote<'_> {
    pub async fn call(&self, method: Method, path: &str, authorization: &str) -> Result<Reply, Check> {
        let calling = async {
            let client = Client::builder().user_agent(USER_AGENT).redirect(redirect::Policy::none());
            let mut request = client.build()?.request(method.clone(), format!("{}/{path}", self.url));
            if method == Method::POST {
                request = request.json(&serde_json::json!({}));
            }
            let response = request.header(AUTHORIZATION, authorization).timeout(CALL_TIME).send().await?;
            let (status, headers) = (response.status(), response.headers().clone());
            Ok(Reply { status, headers, body: response.json().await.unwrap_or_default() })
        };
        calling.await.map_err(|error: reqwest::Error| {
            if error.is_builder() {
                return Check::failed(
                    self.check,
                    "A token holds a character that no token has.",
                    "Copy it again.",
                );
            }
            let error = anyhow::Error::from(error.without_url());
            self.trouble(format!("It could not be reached: {}.", error.root_cause()))
        })
    }

    pub fn trouble(&self, message: String) -> Check {
        let remedy =
            format!("Check the network, and {} if it is set, and run this again.", self.url_variable);
        Check::failed(self.check, message, remedy)
    }
}
