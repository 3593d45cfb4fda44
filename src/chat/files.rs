//! Fetches the files that came with a message.

use std::time::Duration;

use reqwest::{RequestBuilder, Response};
use serde::{Deserialize, Serialize};

use super::Failure;
use super::job::Job;
use super::retry::with_brief_retries;
use crate::domain::{Upload, among};
use crate::net;
use crate::say;
use crate::spreadsheet::{FileError, MAX_BYTES};

const DOWNLOAD_TIME: Duration = Duration::from_secs(120);
const MAX_FILES: usize = 10;
const TABLES: &str = "csv tsv xlsx xlsm xls xlsb ods parquet";
const MEDIA: &str = "png jpg jpeg gif webp heic svg mp4 mov webm mp3 m4a ogg";

/// A file on a message, as the platform lists it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attachment {
    pub id: String,
    pub name: String,
    /// Empty if the platform must be asked for it.
    pub url: String,
    pub size: u64,
}

impl Attachment {
    fn has_extension(&self, list: &str) -> bool {
        self.name.rsplit_once('.').is_some_and(|(_, extension)| among(list, &extension.to_lowercase()))
    }

    pub fn is_table(&self) -> bool {
        self.has_extension(TABLES)
    }
}

impl Job<'_> {
    /// The message's files or, if it has none, the tables that were posted `earlier` in its thread. Also
    /// returns notes on those that were passed over. The error is a sentence for the asker.
    pub(super) async fn uploads(
        &self,
        earlier: Vec<Attachment>,
    ) -> Result<(Vec<Upload>, Vec<String>), String> {
        let (media, mut files): (Vec<_>, Vec<_>) =
            self.request.files.iter().cloned().partition(|file| file.has_extension(MEDIA));
        let mut notes: Vec<_> =
            media.iter().map(|file| say!("files-not-a-table", file = file.name)).collect();
        let are_own = !files.is_empty();
        if !are_own {
            files.extend(earlier.into_iter().rfind(Attachment::is_table));
        }
        if files.len() > MAX_FILES {
            return Err(say!("files-too-many", most = MAX_FILES));
        }
        let mut uploads = Vec::new();
        for file in &files {
            let fetched = match file.size > MAX_BYTES as u64 {
                true => Err(too_large()),
                false => with_brief_retries(|| self.platform.download(file)).await,
            };
            let failed = |why: Failure| {
                tracing::warn!("a file could not be fetched: {why}");
                say!("files-not-fetched", file = file.name, why = why.to_string().trim_end_matches('.'))
            };
            match fetched.map_err(failed) {
                Ok(upload) => uploads.push(upload),
                Err(why) if are_own => return Err(why),
                Err(why) => notes.push(why),
            }
        }
        Ok((uploads, notes))
    }
}

/// Sends a request for a file, and fails if the server does.
pub async fn request_file(request: RequestBuilder) -> Result<Response, Failure> {
    let response = request.timeout(DOWNLOAD_TIME).send().await.map_err(broken)?;
    match response.status().as_u16() {
        408 | 429 | 500.. => Err(Failure::Unsure(format!("the server replied {}", response.status()))),
        _ => Ok(response),
    }
}

/// Reads no more than a file may hold, whatever size was announced.
pub async fn file_bytes(mut response: Response) -> Result<Vec<u8>, Failure> {
    if !response.status().is_success() {
        return Err(Failure::Rejected(format!("the server replied {}", response.status())));
    }
    let mut bytes = Vec::with_capacity(response.content_length().unwrap_or(0).min(MAX_BYTES as u64) as usize);
    while let Some(chunk) = response.chunk().await.map_err(broken)? {
        if bytes.len() + chunk.len() > MAX_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&chunk);
    }
    Ok(bytes)
}

fn too_large() -> Failure {
    Failure::Rejected(FileError::TooLarge.to_string())
}

fn broken(error: reqwest::Error) -> Failure {
    Failure::Unsure(net::cause(error))
}
