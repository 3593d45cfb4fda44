//! The addresses at which databases have been configured, and whose lessons each one shares.

use anyhow::Result;

use super::Store;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KnownDatabase {
    pub id: String,
    /// What stays the same when its user or host changes.
    pub label: String,
    /// Each `table.column` on a line. Empty until they have been read.
    pub column_names: String,
    /// The id under which its lessons and ratings are kept.
    pub taught_as: String,
}

impl Store {
    /// The one with this id, and all with this label.
    pub async fn known_databases(&self, id: &str, label: &str) -> Result<Vec<KnownDatabase>> {
        let query = sqlx::query_as(
            "SELECT id, label, column_names, taught_as FROM known_databases
             WHERE id = $1 OR label = $2 ORDER BY id",
        );
        let rows = query.bind(id).bind(label).fetch_all(&self.pool).await?;
        let known =
            |(id, label, column_names, taught_as)| KnownDatabase { id, label, column_names, taught_as };
        Ok(rows.into_iter().map(known).collect())
    }

    pub async fn save_database(&self, known: &KnownDatabase) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO known_databases (id, label, column_names, taught_as) VALUES ($1, $2, $3, $4)
             ON CONFLICT (id) DO UPDATE SET label = $2, column_names = $3, taught_as = $4",
        );
        let query = query.bind(&known.id).bind(&known.label).bind(&known.column_names);
        Ok(query.bind(&known.taught_as).execute(&self.pool).await.map(drop)?)
    }

    /// Whether any lesson, proposal or rating is kept under exactly this id.
    pub async fn was_taught(&self, id: &str) -> Result<bool> {
        let query = sqlx::query(
            "SELECT id FROM lessons WHERE database_id = $1
             UNION ALL SELECT id FROM proposals WHERE database_id = $1
             UNION ALL SELECT turn FROM ratings WHERE database_id = $1 LIMIT 1",
        );
        Ok(query.bind(id).fetch_optional(&self.pool).await?.is_some())
    }

    /// Moves what format 1 kept under `old`, unless a database has opened it since.
    pub async fn claim_format_1_id(&self, old: &str, new: &str) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        let claim = sqlx::query("DELETE FROM known_databases WHERE id = $1 AND label = ''");
        if claim.bind(old).execute(&mut *transaction).await?.rows_affected() > 0 {
            for rename in [
                "UPDATE lessons SET database_id = $2 WHERE database_id = $1",
                "UPDATE ratings SET database_id = $2 WHERE database_id = $1",
                "UPDATE profiles SET database_id = $2 WHERE database_id = $1",
            ] {
                sqlx::query(rename).bind(old).bind(new).execute(&mut *transaction).await?;
            }
        }
        Ok(transaction.commit().await?)
    }

    pub(super) async fn taught_as(&self, id: &str) -> Result<String> {
        let query = sqlx::query_scalar("SELECT taught_as FROM known_databases WHERE id = $1");
        Ok(query.bind(id).fetch_optional(&self.pool).await?.unwrap_or_else(|| id.to_owned()))
    }
}
