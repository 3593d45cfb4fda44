//! The audit log, from which spending is also read.

use anyhow::Result;
use futures::{Stream, StreamExt};
use sqlx::{AnyConnection, Row};

use super::Store;
use crate::domain::Record;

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
        let query = sqlx::query_scalar("SELECT record FROM audit WHERE at >= $1 AND at < $2 ORDER BY at");
        let rows = query.bind(since).bind(until).fetch(&self.pool);
        rows.map(|json: sqlx::Result<String>| Ok(serde_json::from_str(&json?)?))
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
