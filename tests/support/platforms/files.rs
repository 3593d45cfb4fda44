//! The files that people put on their messages, and the host that serves them.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse, Response};
use serde_json::json;

use super::{At, FakeChat, Platform, Shared, slack};

impl FakeChat {
    /// Like [`Self::say`], with a file on the message.
    pub fn share(&self, user: u32, at: At, text: &str, name: &str, contents: &str) -> String {
        let mut world = self.world();
        let id = world.add_said(user, at, text);
        let (url, size) = (format!("{}/files/{id}", world.origin), contents.len());
        let file = match self.platform {
            Platform::Slack => json!({"id": "F1", "name": name, "size": size, "url_private_download": url}),
            Platform::Discord => json!({"id": "1", "filename": name, "size": size, "url": url}),
        };
        let body = &mut world.message(&id).unwrap().versions[0];
        (body["shared"], body["contents"]) = (json!([file]), contents.into());
        world.announce(&id, &|_| {});
        id
    }
}

pub(super) async fn download(
    State(shared): State<Shared>,
    Path(id): Path<String>,
    headers: HeaderMap,
) -> Response {
    let (mut world, token) = (shared.world(), headers.get("authorization"));
    world.downloads += 1;
    let is_signed_in = token.is_some_and(|token| *token == format!("Bearer {}", slack::BOT_TOKEN));
    match world.platform {
        Platform::Slack if !is_signed_in || !world.may_read_files => return Html("Sign in").into_response(),
        Platform::Discord if token.is_some() => world.violations.push("a token went to the file host".into()),
        _ => {}
    }
    let contents = world.message(&id).and_then(|message| message.versions[0]["contents"].as_str());
    contents.map(String::from).ok_or(StatusCode::NOT_FOUND).into_response()
}
