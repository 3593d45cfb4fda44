//! Deletes what is too old, or belongs to a person who is to be forgotten.

use anyhow::{Context, Result, ensure};
use sqlx::Executor;

use super::Store;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Erased {
    pub turns: u64,
    pub audit_entries: u64,
}

impl Store {
    pub async fn drop_older(&self, turns_before: i64, records_before: i64) -> Result<()> {
        sqlx::query("DELETE FROM turns WHERE asked_at < $1").bind(turns_before).execute(&self.pool).await?;
        // Who someone is stays known for as long as they go on asking.
        let lapsed = "DELETE FROM askers WHERE told_at < $1 AND asker NOT IN (SELECT asker FROM turns)";
        sqlx::query(lapsed).bind(turns_before).execute(&self.pool).await?;
        sqlx::query("DELETE FROM proposals WHERE proposed_at < $1")
            .bind(turns_before)
            .execute(&self.pool)
            .await?;
        sqlx::query("DELETE FROM audit WHERE at < $1").bind(records_before).execute(&self.pool).await?;
        let blocks = sqlx::query("DELETE FROM usage_blocks WHERE starts < $1");
        blocks.bind(records_before).execute(&self.pool).await?;
        Ok(())
    }

    /// Deletes one person's turns, rows, files, ratings, proposals and audit entries, and who they said they are.
    pub async fn erase(&self, user: &str) -> Result<Erased> {
        let mut transaction = self.pool.begin().await?;
        let mut delete = async |sql: &'static str| {
            sqlx::query(sql).bind(user).execute(&mut *transaction).await.map(|done| done.rows_affected())
        };
        // A rating of a report's section is kept under the turn's id and the section's number.
        delete(
            "DELETE FROM ratings WHERE rated_by = $1 OR turn IN (SELECT id FROM turns WHERE asker = $1)
                OR rtrim(turn, '0123456789') IN (SELECT id || '-' FROM turns WHERE asker = $1)",
        )
        .await?;
        delete("DELETE FROM proposals WHERE proposed_by = $1").await?;
        delete("DELETE FROM inbox WHERE asker = $1 AND finished_at IS NOT NULL").await?;
        delete("DELETE FROM askers WHERE asker = $1").await?;
        delete("DELETE FROM files WHERE asker = $1").await?;
        delete("DELETE FROM look_ups WHERE asker = $1").await?;
        let turns = delete("DELETE FROM turns WHERE asker = $1").await?;
        delete(
            "DELETE FROM usage_blocks WHERE EXISTS
                (SELECT 1 FROM audit WHERE at >= starts AND at < ends AND asker = $1)",
        )
        .await?;
        let audit_entries = delete("DELETE FROM audit WHERE asker = $1").await?;
        transaction.commit().await?;
        if self.file.is_some() {
            let unfinished =
                "the entries are deleted, but their text may still be in the file: run this again";
            self.rewrite_file().await.context(unfinished)?;
        }
        self.index_log().await;
        Ok(Erased { turns, audit_entries })
    }

    /// SQLite leaves copies of a row in its log, and in pages that the row has moved out of.
    async fn rewrite_file(&self) -> Result<()> {
        self.pool.execute("VACUUM").await?;
        let is_busy: i64 =
            sqlx::query_scalar("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&self.pool).await?;
        ensure!(is_busy == 0, "another program is reading the state");
        Ok(())
    }
}
