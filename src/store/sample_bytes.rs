//! How much Tally's own samples have scanned each day, where that costs money.

use anyhow::Result;
use chrono::NaiveDate;

use super::Store;

/// Leaves room for a sum.
const MAX_BYTES: u64 = 1 << 61;

impl Store {
    /// Adds `bytes` to the day's count unless that would pass `cap`, and says whether it did.
    pub async fn take_sample_bytes(
        &self,
        source: &str,
        day: NaiveDate,
        bytes: u64,
        cap: u64,
    ) -> Result<bool> {
        if bytes > cap {
            return Ok(false);
        }
        let query = sqlx::query(
            "INSERT INTO sample_bytes (source, day, bytes) VALUES ($1, $2, $3)
             ON CONFLICT (source, day) DO UPDATE SET bytes = sample_bytes.bytes + excluded.bytes
             WHERE sample_bytes.bytes + excluded.bytes <= $4",
        );
        let query = query.bind(source).bind(day.to_string()).bind(signed(bytes)).bind(signed(cap));
        Ok(query.execute(&self.pool).await?.rows_affected() == 1)
    }

    pub async fn correct_sample_bytes(
        &self,
        source: &str,
        day: NaiveDate,
        taken: u64,
        real: u64,
    ) -> Result<()> {
        let query = sqlx::query("UPDATE sample_bytes SET bytes = bytes + $1 WHERE source = $2 AND day = $3");
        let query = query.bind(signed(real) - signed(taken)).bind(source).bind(day.to_string());
        Ok(query.execute(&self.pool).await.map(drop)?)
    }

    /// What the samples of all databases scanned, from the `first` day to the `last`.
    pub async fn sample_bytes(&self, first: NaiveDate, last: NaiveDate) -> Result<u64> {
        let query = sqlx::query_scalar("SELECT bytes FROM sample_bytes WHERE day >= $1 AND day <= $2");
        let days: Vec<i64> =
            query.bind(first.to_string()).bind(last.to_string()).fetch_all(&self.pool).await?;
        Ok(days.into_iter().fold(0, |sum: u64, bytes| sum.saturating_add(bytes.max(0) as u64)))
    }

    pub async fn drop_sample_bytes(&self, before: i64) -> Result<()> {
        let day = chrono::DateTime::from_timestamp(before, 0).unwrap_or_default().date_naive();
        let query = sqlx::query("DELETE FROM sample_bytes WHERE day < $1").bind(day.to_string());
        Ok(query.execute(&self.pool).await.map(drop)?)
    }
}

fn signed(bytes: u64) -> i64 {
    bytes.min(MAX_BYTES) as i64
}
