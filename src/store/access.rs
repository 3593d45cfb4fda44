//! The audit log, decisions on approvals, retention and erasure.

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Erased {
    pub turns: u64,
    pub audit_entries: u64,
}

pub(super) async fn insert_record(connection: &mut AnyConnection, record: &Record) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO audit (at, origin, asker, tokens, record) VALUES ($1, $2, $3, nullif($4, -1), $5)",
    );
    let query = query.bind(record.at).bind(record.origin.name()).bind(&record.user);
    let tokens = if record.charged { record.tokens() as i64 } else { -1 };
    Ok(query.bind(tokens).bind(serde_json::to_string(record)?).execute(connection).await.map(drop)?)
}

impl Store {
    /// For a turn that leaves no answer to keep.
    pub async fn save_record(&self, record: &Record) -> Result<()> {
        insert_record(&mut *self.pool.acquire().await?, record).await
    }

    /// From `since` up to but not including `until`, oldest first.
    pub fn records(&self, since: i64, until: i64) -> impl Stream<Item = Result<Record>> {
        let query = sqlx::query_scalar("SELECT record FROM audit WHERE at >= $1 AND at < $2 ORDER BY at");
        let rows = query.bind(since).bind(until).fetch(&self.pool);
        rows.map(|json: sqlx::Result<String>| Ok(serde_json::from_str(&json?)?))
    }

    /// By origin and user.
    pub async fn spending_since(&self, since: i64) -> Result<Vec<((String, String), Spent)>> {
        let query = sqlx::query(
            "SELECT origin, asker, count(*), CAST(sum(tokens) AS BIGINT) FROM audit
             WHERE at >= $1 AND tokens IS NOT NULL GROUP BY origin, asker",
        );
        let rows = query.bind(since).fetch_all(&self.pool).await?;
        let read = |row: &sqlx::any::AnyRow| {
            let count = |index| row.try_get::<i64, _>(index).map(|count| count as u64);
            Ok(((row.try_get(0)?, row.try_get(1)?), Spent { questions: count(2)?, tokens: count(3)? }))
        };
        rows.iter().map(read).collect()
    }

    /// The turn that decided on `turn`, if one has.
    pub async fn decision_on(&self, turn: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar("SELECT decided_in FROM decisions WHERE turn = $1");
        Ok(query.bind(turn).fetch_optional(&self.pool).await?)
    }

    /// Whether `deciding` is the one turn that decides on `turn`.
    pub async fn claim_decision(&self, turn: &str, deciding: &str) -> Result<bool> {
        let query = sqlx::query(
            "INSERT INTO decisions (turn, decided_in) VALUES ($1, $2) ON CONFLICT (turn) DO NOTHING",
        );
        query.bind(turn).bind(deciding).execute(&self.pool).await?;
        Ok(self.decision_on(turn).await?.as_deref() == Some(deciding))
    }

    pub async fn drop_older(&self, turns_before: i64, records_before: i64) -> Result<()> {
        sqlx::query("DELETE FROM turns WHERE asked_at < $1").bind(turns_before).execute(&self.pool).await?;
        sqlx::query("DELETE FROM audit WHERE at < $1").bind(records_before).execute(&self.pool).await?;
        Ok(())
    }

    /// Deletes one person's questions, answers, rows, ratings and audit entries.
    pub async fn erase(&self, user: &str) -> Result<Erased> {
        let mut transaction = self.pool.begin().await?;
        let mut delete = async |sql: &'static str| {
            sqlx::query(sql).bind(user).execute(&mut *transaction).await.map(|done| done.rows_affected())
        };
        delete("DELETE FROM ratings WHERE rated_by = $1 OR turn IN (SELECT id FROM turns WHERE asker = $1)")
            .await?;
        delete("DELETE FROM inbox WHERE asker = $1 AND finished_at IS NOT NULL").await?;
        let turns = delete("DELETE FROM turns WHERE asker = $1").await?;
        let audit_entries = delete("DELETE FROM audit WHERE asker = $1").await?;
        transaction.commit().await?;
        Ok(Erased { turns, audit_entries })
    }
}
