//! Lessons that wait for a curator.

use anyhow::Result;

use super::Store;
use super::knowledge::{StoredLesson, upsert_lesson};

#[derive(Clone, Debug, PartialEq)]
pub struct StoredProposal {
    pub id: String,
    /// JSON, in the knowledge module's form.
    pub entry: String,
    pub by: String,
    pub origin: String,
    /// Unix seconds.
    pub at: i64,
}

impl Store {
    /// Oldest first.
    pub async fn proposals(&self, database: &str) -> Result<Vec<StoredProposal>> {
        let query = sqlx::query_as(
            "SELECT id, entry, proposed_by, origin, proposed_at FROM proposals
             WHERE database_id = $1 ORDER BY proposed_at, id",
        );
        let rows = query.bind(self.taught_as(database).await?).fetch_all(&self.pool).await?;
        let proposal = |(id, entry, by, origin, at)| StoredProposal { id, entry, by, origin, at };
        Ok(rows.into_iter().map(proposal).collect())
    }

    /// A proposal is never changed, so a curator approves exactly what they were shown.
    pub async fn save_proposal(&self, database: &str, proposal: &StoredProposal) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO proposals (database_id, id, entry, proposed_by, origin, proposed_at)
             VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
        );
        let query = query.bind(self.taught_as(database).await?).bind(&proposal.id).bind(&proposal.entry);
        let query = query.bind(&proposal.by).bind(&proposal.origin).bind(proposal.at);
        Ok(query.execute(&self.pool).await.map(drop)?)
    }

    /// Deletes the proposal and saves `lessons`, or does neither if it is gone already.
    pub async fn close_proposal(&self, database: &str, id: &str, lessons: &[StoredLesson]) -> Result<bool> {
        let database = &self.taught_as(database).await?;
        let mut transaction = self.pool.begin().await?;
        let claim = sqlx::query("DELETE FROM proposals WHERE database_id = $1 AND id = $2");
        if claim.bind(database).bind(id).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(false);
        }
        for lesson in lessons {
            upsert_lesson(&mut transaction, database, lesson).await?;
        }
        transaction.commit().await?;
        Ok(true)
    }
}
