//! The files that people share in Slack.

use reqwest::StatusCode;
use reqwest::header::CONTENT_TYPE;
use serde_json::Value;

use super::{Slack, text_at};
use crate::chat::{Attachment, Failure, file_bytes, request_file};
use crate::domain::Upload;

pub(super) fn attachments(files: &Value) -> Vec<Attachment> {
    files.as_array().into_iter().flatten().map(attachment).collect()
}

fn attachment(file: &Value) -> Attachment {
    let either =
        |one: &str, other: &str| text_at(file, one).or_else(|| text_at(file, other)).unwrap_or_default();
    Attachment {
        id: text_at(file, "/id").unwrap_or_default(),
        name: either("/name", "/id"),
        url: either("/url_private_download", "/url_private"),
        size: file["size"].as_u64().unwrap_or_default(),
    }
}

impl Slack {
    pub(super) async fn fetch(&self, listed: &Attachment) -> Result<Upload, Failure> {
        // In a channel that is shared with another organisation, the event has only the file's id.
        let file = match listed.url.is_empty() {
            true => {
                attachment(&self.api.get("files.info", &[("file", Some(listed.id.clone()))]).await?["file"])
            }
            false => listed.clone(),
        };
        let response = request_file(self.api.file_request(&file.url)?).await?;
        // Without the scope, Slack sends its sign-in page, or the way to it.
        let is_page =
            response.headers().get(CONTENT_TYPE).is_some_and(|it| it.as_bytes().starts_with(b"text/html"));
        let status = response.status();
        if status.is_success() && is_page || status.is_redirection() || status == StatusCode::FORBIDDEN {
            return Err(super::api::lacks_scope("files:read"));
        }
        Ok(Upload::new(file.name, file_bytes(response).await?))
    }
}
