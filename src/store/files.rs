//! The files of conversations, and the day's look-ups from them.

use anyhow::Result;
use chrono::NaiveDate;
use futures::TryStreamExt;
use serde::{Deserialize, Serialize};
use sqlx::Row;

use super::Store;
use crate::domain::Origin;

/// A driver copies what it is given, so a file goes in parts.
const PART_BYTES: usize = 512 << 10;
/// A conversation keeps this many of its latest files.
const FILES_KEPT: i64 = 10;

#[derive(Clone, Debug)]
pub struct StoredFile {
    pub id: String,
    pub name: String,
    pub asker: String,
    pub details: FileDetails,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileDetails {
    pub origin: Origin,
    /// Whether it was sent to a channel.
    pub is_shared: bool,
    /// Whether its bytes are a message with a list in it.
    pub is_pasted: bool,
    /// A hash of its bytes.
    pub digest: String,
    pub day_first: Option<bool>,
    pub decimal_comma: Option<bool>,
}

impl Store {
    /// It replaces the file with its id.
    pub async fn save_file(
        &self,
        conversation: &str,
        file: &StoredFile,
        bytes: &[u8],
        expires: i64,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        sqlx::query("DELETE FROM files WHERE id = $1").bind(&file.id).execute(&mut *transaction).await?;
        sqlx::query(
            "INSERT INTO files (id, conversation, position, name, asker, expires_at, details)
             VALUES ($1, $2, (SELECT coalesce(max(position), 0) + 1 FROM files WHERE conversation = $2), $3, $4, $5, $6)",
        )
        .bind(&file.id)
        .bind(conversation)
        .bind(&file.name)
        .bind(&file.asker)
        .bind(expires)
        .bind(serde_json::to_string(&file.details)?)
        .execute(&mut *transaction)
        .await?;
        for (position, part) in (0_i64..).zip(bytes.chunks(PART_BYTES)) {
            let insert = sqlx::query("INSERT INTO file_parts (file, position, bytes) VALUES ($1, $2, $3)");
            insert.bind(&file.id).bind(position).bind(part.to_vec()).execute(&mut *transaction).await?;
        }
        let trim = sqlx::query(
            "DELETE FROM files WHERE conversation = $1
             AND id NOT IN (SELECT id FROM files WHERE conversation = $1 ORDER BY position DESC LIMIT $2)",
        );
        trim.bind(conversation).bind(FILES_KEPT).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// Those that have not expired, oldest first.
    pub async fn files(&self, conversation: &str, now: i64) -> Result<Vec<StoredFile>> {
        let select = sqlx::query_as(
            "SELECT id, name, asker, details FROM files WHERE conversation = $1 AND expires_at > $2 ORDER BY position",
        );
        let rows: Vec<(_, _, _, String)> = select.bind(conversation).bind(now).fetch_all(&self.pool).await?;
        let file = |(id, name, asker, details): (_, _, _, String)| {
            Ok(StoredFile { id, name, asker, details: serde_json::from_str(&details)? })
        };
        rows.into_iter().map(file).collect()
    }

    pub async fn file_bytes(&self, id: &str) -> Result<Vec<u8>> {
        let select = sqlx::query("SELECT bytes FROM file_parts WHERE file = $1 ORDER BY position").bind(id);
        let (mut parts, mut bytes) = (select.fetch(&self.pool), Vec::new());
        while let Some(part) = parts.try_next().await? {
            bytes.extend(part.try_get::<Vec<u8>, _>(0)?);
        }
        Ok(bytes)
    }

    /// Saves its details, and keeps it until `expires`.
    pub async fn renew_file(&self, file: &StoredFile, expires: i64) -> Result<()> {
        let update = sqlx::query("UPDATE files SET details = $1, expires_at = $2 WHERE id = $3");
        let update = update.bind(serde_json::to_string(&file.details)?).bind(expires).bind(&file.id);
        Ok(update.execute(&self.pool).await.map(drop)?)
    }

    pub async fn drop_expired_files(&self, now: i64) -> Result<()> {
        sqlx::query("DELETE FROM files WHERE expires_at <= $1").bind(now).execute(&self.pool).await?;
        // A day ends up to two days later in another time zone.
        let day = chrono::DateTime::from_timestamp(now - 2 * 86_400, 0).unwrap_or_default().date_naive();
        let delete = sqlx::query("DELETE FROM look_ups WHERE day < $1").bind(day.to_string());
        Ok(delete.execute(&self.pool).await.map(drop)?)
    }

    /// Counts `list` for the day unless that would pass `cap`, and says whether it is counted.
    pub async fn take_look_ups(
        &self,
        asker: &str,
        day: NaiveDate,
        list: &str,
        guesses: usize,
        cap: usize,
    ) -> Result<bool> {
        if guesses > cap {
            return Ok(false);
        }
        // It is added first, so that two lists which arrive together cannot both miss the other.
        let insert = sqlx::query(
            "INSERT INTO look_ups (asker, day, list, guesses) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
        );
        let insert = insert.bind(asker).bind(day.to_string()).bind(list).bind(guesses as i64);
        let is_new = insert.execute(&self.pool).await?.rows_affected() == 1;
        let sum = sqlx::query_scalar(
            "SELECT CAST(coalesce(sum(guesses), 0) AS BIGINT) FROM look_ups WHERE asker = $1 AND day = $2",
        );
        let total: i64 = sum.bind(asker).bind(day.to_string()).fetch_one(&self.pool).await?;
        let fits = total as usize <= cap;
        if is_new && !fits {
            let delete = sqlx::query("DELETE FROM look_ups WHERE asker = $1 AND day = $2 AND list = $3");
            delete.bind(asker).bind(day.to_string()).bind(list).execute(&self.pool).await?;
        }
        Ok(fits)
    }
}
