//! Reads `trino://user:password@host:port/catalog/schema?token=…&tls=…&ca=…`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use reqwest::header::{HeaderMap, HeaderValue};
use url::{Url, form_urlencoded};

use crate::database::UrlError;
use crate::database::error::server_url;

pub(super) struct Address {
    pub origin: Url,
    pub catalog: String,
    pub schema: Option<String>,
    /// Sent with every request.
    pub headers: HeaderMap,
    /// A PEM file of certificates to trust, beside the usual ones.
    pub authority_file: Option<String>,
}

impl Address {
    pub fn parse(url: &str) -> Result<Self, UrlError> {
        let url = server_url(url)?;
        let (mut token, mut tls, mut authority_file) = (None, None, None);
        for (name, value) in url.query_pairs() {
            match &*name {
                "token" => token = Some(value.into_owned()),
                "tls" => tls = Some(value.parse().map_err(|_| invalid("tls must be true or false"))?),
                "ca" => authority_file = Some(value.into_owned()),
                _ => return Err(invalid("Trino's options are token, tls and ca")),
            }
        }
        let user = Some(decoded(url.username())).filter(|user| !user.is_empty());
        let basic =
            |password| BASE64_STANDARD.encode(format!("{}:{}", decoded(url.username()), decoded(password)));
        let authorization = match (&token, url.password()) {
            (Some(_), Some(_)) => return Err(invalid("give a password or a token, not both")),
            (Some(token), None) => Some(format!("Bearer {token}")),
            (None, password) => password.map(|password| format!("Basic {}", basic(password))),
        };
        let implied =
            authorization.is_some() || authority_file.is_some() || matches!(url.port(), Some(443 | 8443));
        let (scheme, usual_port) = match tls.unwrap_or(implied) {
            true => ("https", 443),
            false if authorization.is_some() => {
                return Err(invalid("a password or token is only sent over TLS"));
            }
            false => ("http", 8080),
        };
        let origin =
            format!("{scheme}://{}:{}", url.host_str().unwrap_or_default(), url.port().unwrap_or(usual_port));
        let origin = Url::parse(&origin).map_err(|_| invalid("it needs a host"))?;
        let mut path =
            url.path().split('/').filter(|part| !part.is_empty()).map(|part| decoded(part).to_lowercase());
        let catalog =
            path.next().ok_or_else(|| invalid("name a catalog, as in trino://host:8080/catalog/schema"))?;
        let schema = path.next();

        let mut headers = HeaderMap::new();
        for (name, value) in [
            // A token names its own user.
            ("x-trino-user", user.as_deref().or(token.is_none().then_some("tally"))),
            ("x-trino-source", Some("tally")),
            ("x-trino-catalog", Some(&catalog)),
            ("x-trino-schema", schema.as_deref()),
            // Without this, times are rounded to milliseconds.
            ("x-trino-client-capabilities", Some("PARAMETRIC_DATETIME")),
            ("authorization", authorization.as_deref()),
        ] {
            let Some(value) = value else { continue };
            let mut value =
                HeaderValue::from_str(value).map_err(|_| invalid("it holds a control character"))?;
            value.set_sensitive(name == "authorization");
            headers.insert(name, value);
        }
        Ok(Self { origin, catalog, schema, headers, authority_file })
    }
}

/// Undoes percent-encoding. The characters that mean more in a form are escaped first.
fn decoded(text: &str) -> String {
    let escaped = text.replace('+', "%2B").replace('&', "%26").replace('=', "%3D");
    form_urlencoded::parse(escaped.as_bytes()).map(|(text, _)| text).collect()
}

fn invalid(problem: &str) -> UrlError {
    UrlError::Invalid(problem.into())
}
