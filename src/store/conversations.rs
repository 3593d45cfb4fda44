//! Where turns stand in their conversations, and which are shared.

use anyhow::Result;
use itertools::Itertools;
use sqlx::AssertSqlSafe;

use super::Store;
use crate::domain::{Answer, Question};

const PLACES: &str = "
    SELECT id, position, asked_at, (SELECT count(*) FROM shares WHERE turn = id),
           (SELECT count(*) FROM decisions WHERE turn = id)
    FROM turns";

type PlaceRow = (String, i64, i64, i64, i64);

/// What is known of a turn beside its question and its answer.
#[derive(Clone, Debug)]
pub struct Place {
    pub id: String,
    pub position: i64,
    /// In Unix seconds.
    pub asked_at: i64,
    pub is_shared: bool,
    /// Whether someone has approved or rejected its queries.
    pub is_decided: bool,
}

/// One of a conversation's first turns, with no rows.
pub struct Opening {
    pub conversation: String,
    pub question: Question,
    pub answer: Answer,
    /// How many turns the conversation has from this one on.
    pub turns: i64,
    pub last_asked_at: i64,
}

impl From<PlaceRow> for Place {
    fn from((id, position, asked_at, shares, decisions): PlaceRow) -> Self {
        Self { id, position, asked_at, is_shared: shares > 0, is_decided: decisions > 0 }
    }
}

impl Store {
    pub async fn place(&self, id: &str) -> Result<Option<Place>> {
        let select = sqlx::query_as(AssertSqlSafe(format!("{PLACES} WHERE id = $1"))).bind(id);
        let row: Option<PlaceRow> = select.fetch_optional(&self.pool).await?;
        Ok(row.map(Place::from))
    }

    /// The last `most` turns before that position, newest first.
    pub async fn places(&self, conversation: &str, before: i64, most: u32) -> Result<Vec<Place>> {
        let sql =
            format!("{PLACES} WHERE conversation = $1 AND position < $2 ORDER BY position DESC LIMIT $3");
        let select = sqlx::query_as(AssertSqlSafe(sql)).bind(conversation).bind(before).bind(i64::from(most));
        let rows: Vec<PlaceRow> = select.fetch_all(&self.pool).await?;
        Ok(rows.into_iter().map(Place::from).collect())
    }

    /// The oldest `most` turns that each conversation still has, in order. One statement reads them all, as each
    /// may have to wait for the connection.
    pub async fn openings(&self, conversations: &[&str], most: u32) -> Result<Vec<Opening>> {
        if conversations.is_empty() {
            return Ok(Vec::new());
        }
        let values = (1..=conversations.len()).map(|mark| format!("(${mark})")).join(", ");
        let select = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT oldest.question, oldest.answer, own.column1, newest.position - oldest.position + 1, newest.asked_at
             FROM (VALUES {values}) AS own CROSS JOIN turns newest CROSS JOIN turns oldest
             WHERE newest.conversation = own.column1 AND oldest.conversation = own.column1
               AND newest.position = (SELECT max(position) FROM turns WHERE conversation = own.column1)
               AND oldest.position < (SELECT min(position) FROM turns WHERE conversation = own.column1) + {most}
             ORDER BY oldest.position"
        )));
        let select = conversations.iter().fold(select, |select, name| select.bind(*name));
        let rows: Vec<(String, String, String, i64, i64)> = select.fetch_all(&self.pool).await?;
        let mut openings = Vec::new();
        for (question, answer, conversation, turns, last_asked_at) in rows {
            let (question, answer) = (serde_json::from_str(&question)?, serde_json::from_str(&answer)?);
            openings.push(Opening { conversation, question, answer, turns, last_asked_at });
        }
        Ok(openings)
    }

    /// The clearances of the last `most` turns before that position.
    pub async fn clearances_before(&self, conversation: &str, before: i64, most: u32) -> Result<Vec<String>> {
        let select = sqlx::query_scalar(
            "SELECT clearance FROM turns WHERE conversation = $1 AND position < $2 ORDER BY position DESC LIMIT $3",
        );
        Ok(select.bind(conversation).bind(before).bind(i64::from(most)).fetch_all(&self.pool).await?)
    }

    pub async fn share(&self, turn: &str, now: i64) -> Result<()> {
        let insert =
            sqlx::query("INSERT INTO shares (turn, shared_at) VALUES ($1, $2) ON CONFLICT (turn) DO NOTHING");
        Ok(insert.bind(turn).bind(now).execute(&self.pool).await.map(drop)?)
    }

    pub async fn unshare(&self, turn: &str) -> Result<()> {
        Ok(sqlx::query("DELETE FROM shares WHERE turn = $1")
            .bind(turn)
            .execute(&self.pool)
            .await
            .map(drop)?)
    }
}
