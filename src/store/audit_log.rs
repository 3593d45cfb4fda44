//! The audit log, from which spending is also read.

use std::ops::Range;

use anyhow::Result;
use futures::{Stream, TryStreamExt, stream};
use sqlx::{AnyConnection, Row};

use super::Store;
use super::older_records::{Logged, brought_up_to_date};
use crate::domain::Record;

/// The log is read, and indexed, this many entries at a time.
const PAGE_ENTRIES: i64 = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    pub questions: u64,
    pub tokens: u64,
}

pub(super) async fn insert_record(
    connection: &mut AnyConnection,
    record: &Record,
    replaced: Option<&Record>,
) -> Result<()> {
    // The block that covers this time would be out of date.
    let stale = sqlx::query("DELETE FROM usage_blocks WHERE ends > $1 AND starts <= $1");
    stale.bind(record.at).execute(&mut *connection).await?;
    if let Some(replaced) = replaced {
        let delete = sqlx::query("DELETE FROM audit WHERE at = $1 AND record = $2").bind(replaced.at);
        delete.bind(serde_json::to_string(replaced)?).execute(&mut *connection).await?;
    }
    let query = sqlx::query(
        "INSERT INTO audit (at, origin, asker, tokens, record) VALUES ($1, $2, $3, nullif($4, -1), $5)",
    );
    let query = query.bind(record.at).bind(record.origin.name()).bind(&record.user);
    let tokens = if record.charged { record.tokens() as i64 } else { -1 };
    Ok(query.bind(tokens).bind(serde_json::to_string(record)?).execute(connection).await.map(drop)?)
}

/// Where the first page of `times` ends, which is never within a second. `None` if they hold no full page.
pub(super) async fn end_of_page(connection: &mut AnyConnection, times: &Range<i64>) -> Result<Option<i64>> {
    let query = sqlx::query_scalar(
        "SELECT at + 1 FROM audit WHERE at >= $1 AND at < $2 ORDER BY at LIMIT 1 OFFSET $3",
    );
    Ok(query.bind(times.start).bind(times.end).bind(PAGE_ENTRIES - 1).fetch_optional(connection).await?)
}

/// Oldest first.
pub(super) async fn entries_of(connection: &mut AnyConnection, times: &Range<i64>) -> Result<Vec<Logged>> {
    let query = sqlx::query_scalar("SELECT record FROM audit WHERE at >= $1 AND at < $2 ORDER BY at");
    let texts: Vec<String> = query.bind(times.start).bind(times.end).fetch_all(&mut *connection).await?;
    let records = texts.iter().map(|text| serde_json::from_str(text)).collect::<Result<_, _>>()?;
    brought_up_to_date(connection, records).await
}

impl Store {
    pub async fn latest_records(&self, most: i64) -> Result<Vec<Record>> {
        let query = sqlx::query_scalar("SELECT record FROM audit ORDER BY at DESC LIMIT $1").bind(most);
        let texts: Vec<String> = query.fetch_all(&self.pool).await?;
        texts.iter().map(|text| Ok(serde_json::from_str(text)?)).collect()
    }

    /// For a turn that leaves no answer to keep.
    pub async fn save_record(&self, record: &Record, replaced: Option<&Record>) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        insert_record(&mut transaction, record, replaced).await?;
        Ok(transaction.commit().await?)
    }

    /// From `since` up to but not including `until`, oldest first.
    pub fn records(&self, since: i64, until: i64) -> impl Stream<Item = Result<Record>> {
        let records = |page: Vec<Logged>| stream::iter(page.into_iter().map(|logged| Ok(logged.record)));
        self.pages(since..until).map_ok(records).try_flatten()
    }

    /// Between two pages, other turns get the connection.
    pub(super) fn pages(&self, times: Range<i64>) -> impl Stream<Item = Result<Vec<Logged>>> {
        stream::try_unfold(times, move |times| async move {
            if times.is_empty() {
                return Ok(None);
            }
            let mut connection = self.pool.acquire().await?;
            let end = end_of_page(&mut connection, &times).await?.unwrap_or(times.end);
            Ok(Some((entries_of(&mut connection, &(times.start..end)).await?, end..times.end)))
        })
    }

    /// By origin and user, for the day that starts at `since`, which may have 25 hours.
    pub async fn spending_since(&self, since: i64) -> Result<Vec<((String, String), Spent)>> {
        let query = sqlx::query(
            "SELECT origin, asker, count(*), CAST(sum(tokens) AS BIGINT) FROM audit
             WHERE at >= $1 AND at < $1 + 25 * 3600 AND tokens IS NOT NULL GROUP BY origin, asker",
        );
        let rows = query.bind(since).fetch_all(&self.pool).await?;
        let read = |row: &sqlx::any::AnyRow| {
            let count = |index| row.try_get::<i64, _>(index).map(|count| count as u64);
            Ok(((row.try_get(0)?, row.try_get(1)?), Spent { questions: count(2)?, tokens: count(3)? }))
        };
        rows.iter().map(read).collect()
    }
}
