//! What Tally has learnt about each database: lessons, ratings and embeddings.

use std::collections::HashMap;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Row};

use super::Store;

/// One person's 👍 or 👎 on one answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Rating {
    pub turn: String,
    pub by: String,
    pub good: bool,
    /// Stated so that it stands alone.
    pub question: String,
    /// Empty if the answer ran none.
    pub sql: String,
    pub on: NaiveDate,
}

#[derive(Clone, Debug, PartialEq)]
pub struct StoredLesson {
    pub id: String,
    /// JSON, in the knowledge module's form.
    pub entry: String,
    pub by: String,
}

pub(super) async fn upsert_lesson(
    connection: &mut AnyConnection,
    database: &str,
    lesson: &StoredLesson,
) -> Result<()> {
    let query = sqlx::query(
        "INSERT INTO lessons (database_id, id, entry, taught_by) VALUES ($1, $2, $3, $4)
         ON CONFLICT (database_id, id) DO UPDATE SET entry = excluded.entry, taught_by = excluded.taught_by",
    );
    let query = query.bind(database).bind(&lesson.id).bind(&lesson.entry).bind(&lesson.by);
    Ok(query.execute(connection).await.map(drop)?)
}

impl Store {
    pub async fn lessons(&self, database: &str) -> Result<Vec<StoredLesson>> {
        let database = &self.taught_as(database).await?;
        let query =
            sqlx::query("SELECT id, entry, taught_by FROM lessons WHERE database_id = $1 ORDER BY id");
        let lesson = |row: &AnyRow| {
            Ok(StoredLesson { id: row.try_get(0)?, entry: row.try_get(1)?, by: row.try_get(2)? })
        };
        query.bind(database).fetch_all(&self.pool).await?.iter().map(lesson).collect()
    }

    pub async fn save_lesson(&self, database: &str, lesson: &StoredLesson) -> Result<()> {
        let database = &self.taught_as(database).await?;
        upsert_lesson(&mut *self.pool.acquire().await?, database, lesson).await
    }

    /// Removes the lesson, or the ratings of the turn, with that id. False if there is none.
    pub async fn forget(&self, database: &str, id: &str) -> Result<bool> {
        let database = &self.taught_as(database).await?;
        let mut removed = 0;
        for delete in [
            "DELETE FROM lessons WHERE database_id = $1 AND id = $2",
            "DELETE FROM ratings WHERE database_id = $1 AND turn = $2",
        ] {
            removed += sqlx::query(delete).bind(database).bind(id).execute(&self.pool).await?.rows_affected();
        }
        Ok(removed > 0)
    }

    pub async fn ratings(&self, database: &str) -> Result<Vec<Rating>> {
        let database = &self.taught_as(database).await?;
        let query = sqlx::query(
            "SELECT turn, rated_by, good, question, query, rated_on FROM ratings
             WHERE database_id = $1 ORDER BY rated_on, turn, rated_by",
        );
        let rating = |row: &AnyRow| {
            Ok(Rating {
                turn: row.try_get(0)?,
                by: row.try_get(1)?,
                good: row.try_get::<i64, _>(2)? != 0,
                question: row.try_get(3)?,
                sql: row.try_get(4)?,
                on: row.try_get::<String, _>(5)?.parse()?,
            })
        };
        query.bind(database).fetch_all(&self.pool).await?.iter().map(rating).collect()
    }

    /// Replaces what the same person said of the same turn.
    pub async fn save_rating(&self, database: &str, rating: &Rating) -> Result<()> {
        let database = &self.taught_as(database).await?;
        sqlx::query(
            "INSERT INTO ratings (database_id, turn, rated_by, good, question, query, rated_on)
             VALUES ($1, $2, $3, $4, $5, $6, $7)
             ON CONFLICT (database_id, turn, rated_by) DO UPDATE SET good = excluded.good",
        )
        .bind(database)
        .bind(&rating.turn)
        .bind(&rating.by)
        .bind(i64::from(rating.good))
        .bind(&rating.question)
        .bind(&rating.sql)
        .bind(rating.on.to_string())
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The vectors that are stored under any of `hashes`.
    pub async fn embeddings(&self, hashes: &[String]) -> Result<HashMap<String, Vec<f32>>> {
        let mut found = HashMap::new();
        for some in hashes.chunks(500) {
            let places: Vec<String> = (1..=some.len()).map(|place| format!("${place}")).collect();
            let sql = format!("SELECT hash, vector FROM embeddings WHERE hash IN ({})", places.join(", "));
            let query = some.iter().fold(sqlx::query(AssertSqlSafe(sql)), |query, hash| query.bind(hash));
            for row in query.fetch_all(&self.pool).await? {
                let bytes: Vec<u8> = row.try_get(1)?;
                let vector = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
                found.insert(row.try_get(0)?, vector);
            }
        }
        Ok(found)
    }

    pub async fn save_embeddings(&self, vectors: &[(String, Vec<f32>)]) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        for (hash, vector) in vectors {
            let bytes: Vec<u8> = vector.iter().flat_map(|part| part.to_le_bytes()).collect();
            sqlx::query(
                "INSERT INTO embeddings (hash, vector) VALUES ($1, $2) ON CONFLICT (hash) DO NOTHING",
            )
            .bind(hash)
            .bind(bytes)
            .execute(&mut *transaction)
            .await?;
        }
        Ok(transaction.commit().await?)
    }
}
