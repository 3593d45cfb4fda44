//! Questions and their answers.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;
use sqlx::Row;
use sqlx::any::AnyRow;

use super::Store;
use super::audit_log::insert_record;
use super::listing::list_turn;
use crate::domain::{Answer, Question, Record};

/// Enough for a follow-up such as "and the third one?".
const ROWS_IN_HISTORY: usize = 10;

#[derive(Clone, Debug)]
pub struct StoredTurn {
    pub question: Question,
    pub answer: Answer,
    /// The results have their columns and counts, but no rows or pictures.
    pub rows_expired: bool,
    /// What it takes to be shown this turn, in the policy's own form.
    pub clearance: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowsWanted {
    First,
    AllAndCharts,
}

impl Store {
    /// Times are Unix seconds. A turn that is already stored is left as it is.
    pub async fn save_turn(
        &self,
        question: &Question,
        answer: &Answer,
        clearance: &str,
        record: &Record,
        rows_expire: i64,
    ) -> Result<()> {
        let saved = self.insert_turn(question, answer, clearance, record, rows_expire).await;
        saved.inspect_err(|_| self.health.save_failed.store(true, Ordering::Relaxed))
    }

    async fn insert_turn(
        &self,
        question: &Question,
        answer: &Answer,
        clearance: &str,
        record: &Record,
        rows_expire: i64,
    ) -> Result<()> {
        // Writing out many rows takes a while, and other turns wait for the connection.
        let tables = answer.results.iter().map(|result| serde_json::to_string(&result.table));
        let tables = tables.collect::<Result<Vec<_>, _>>()?;
        let mut transaction = self.pool.begin().await?;
        insert_record(&mut transaction, record, None).await?;
        let inserted = sqlx::query(
            "INSERT INTO turns (id, conversation, position, asked_at, question, answer, asker, clearance)
             VALUES ($1, $2, (SELECT coalesce(max(position), 0) + 1 FROM turns WHERE conversation = $2), $3, $4, $5, $6, $7)
             ON CONFLICT (id) DO NOTHING",
        )
        .bind(&question.id)
        .bind(&question.conversation)
        .bind(record.at)
        .bind(serde_json::to_string(question)?)
        .bind(outline(answer)?)
        .bind(if question.asker.user.is_empty() { &record.user } else { &question.asker.user })
        .bind(clearance)
        .execute(&mut *transaction)
        .await?;
        if inserted.rows_affected() == 0 {
            return Ok(transaction.commit().await?);
        }
        list_turn(&mut transaction, question, answer).await?;
        for ((position, result), all_rows) in (0_i64..).zip(&answer.results).zip(tables) {
            let chart = result.chart.clone().unwrap_or_default();
            sqlx::query(
                "INSERT INTO turn_rows (turn, position, expires_at, first_rows, all_rows, figure, png)
                 VALUES ($1, $2, $3, $4, $5, $6, $7)",
            )
            .bind(&question.id)
            .bind(position)
            .bind(rows_expire)
            .bind(serde_json::to_string(&result.table.head(ROWS_IN_HISTORY))?)
            .bind(all_rows)
            .bind(serde_json::to_string(&chart.figure)?)
            .bind(chart.png.to_vec())
            .execute(&mut *transaction)
            .await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Replaces the words and the audit entry of a stored turn. Its rows stay as they are.
    pub async fn update_turn(
        &self,
        answer: &Answer,
        record: &Record,
        replaced: Option<&Record>,
    ) -> Result<()> {
        let mut transaction = self.pool.begin().await?;
        insert_record(&mut transaction, record, replaced).await?;
        let update = sqlx::query("UPDATE turns SET answer = $1 WHERE id = $2");
        update.bind(outline(answer)?).bind(&answer.id).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn turn(&self, id: &str, wanted: RowsWanted, now: i64) -> Result<Option<StoredTurn>> {
        let query = sqlx::query("SELECT question, answer, clearance FROM turns WHERE id = $1").bind(id);
        match query.fetch_optional(&self.pool).await? {
            Some(row) => Ok(Some(self.with_rows(&row, wanted, now).await?)),
            None => Ok(None),
        }
    }

    /// The last `most` turns of a conversation, oldest first, each with its first rows.
    pub async fn recent_turns(&self, conversation: &str, most: u32, now: i64) -> Result<Vec<StoredTurn>> {
        let rows = sqlx::query(
            "SELECT question, answer, clearance FROM turns WHERE conversation = $1 ORDER BY position DESC LIMIT $2",
        )
        .bind(conversation)
        .bind(i64::from(most))
        .fetch_all(&self.pool)
        .await?;
        let mut turns = Vec::new();
        for row in rows.iter().rev() {
            turns.push(self.with_rows(row, RowsWanted::First, now).await?);
        }
        Ok(turns)
    }

    /// The ids of the latest turns of that time whose answers hold a suspected finding.
    pub async fn turns_with_suspicions(&self, asked: Range<i64>, most: u32) -> Result<Vec<String>> {
        let query = sqlx::query_scalar(
            r#"SELECT id FROM turns WHERE asked_at >= $1 AND asked_at < $2 AND answer LIKE '%"basis":"suspected"%'
               ORDER BY asked_at DESC LIMIT $3"#,
        );
        Ok(query.bind(asked.start).bind(asked.end).bind(i64::from(most)).fetch_all(&self.pool).await?)
    }

    pub async fn drop_expired_rows(&self, now: i64) -> Result<()> {
        let query = sqlx::query("DELETE FROM turn_rows WHERE expires_at <= $1").bind(now);
        Ok(query.execute(&self.pool).await.map(drop)?)
    }

    async fn with_rows(&self, turn: &AnyRow, wanted: RowsWanted, now: i64) -> Result<StoredTurn> {
        let question: Question = serde_json::from_str(turn.try_get("question")?)?;
        let mut answer: Answer = serde_json::from_str(turn.try_get("answer")?)?;
        let select = match wanted {
            RowsWanted::First => {
                "SELECT first_rows FROM turn_rows WHERE turn = $1 AND expires_at > $2 ORDER BY position"
            }
            RowsWanted::AllAndCharts => {
                "SELECT all_rows, figure, png FROM turn_rows WHERE turn = $1 AND expires_at > $2 ORDER BY position"
            }
        };
        let kept = sqlx::query(select).bind(&question.id).bind(now).fetch_all(&self.pool).await?;
        let rows_expired = kept.len() < answer.results.len();
        for (result, row) in answer.results.iter_mut().zip(&kept) {
            result.table = serde_json::from_str(row.try_get(0)?)?;
            if let (Some(chart), RowsWanted::AllAndCharts) = (&mut result.chart, wanted) {
                chart.figure = serde_json::from_str(row.try_get("figure")?)?;
                chart.png = row.try_get::<Vec<u8>, _>("png")?.into();
            }
        }
        Ok(StoredTurn { question, answer, rows_expired, clearance: turn.try_get("clearance")? })
    }
}

/// The answer as JSON, without the rows and figures that expire.
fn outline(answer: &Answer) -> Result<String> {
    let mut outline = answer.clone();
    for result in &mut outline.results {
        result.table = Arc::new(result.table.head(0));
        if let Some(chart) = &mut result.chart {
            chart.figure = Arc::default();
        }
    }
    Ok(serde_json::to_string(&outline)?)
}
