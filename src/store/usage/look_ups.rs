//! The few texts that a report on usage needs, once the index has said which.

use std::collections::HashMap;

use anyhow::Result;
use chrono::NaiveDate;
use futures::TryStreamExt;
use itertools::Itertools;
use sqlx::{AssertSqlSafe, Row};

use crate::domain::{Answer, Question, Record, Table};
use crate::store::Store;
use crate::store::older_records::Outline;

/// The 👎 on the answers to one question.
pub struct Disliked {
    /// The question as the model restated it.
    pub title: String,
    pub count: u64,
    pub people: u64,
    /// One of the turns, with the number of its section if it has one.
    pub turn: String,
    pub last: NaiveDate,
}

/// An answer that somebody was given.
pub struct Shown {
    pub question: Question,
    pub answer: Answer,
    /// The first rows of each result, unless they have expired.
    pub tables: Vec<Table>,
}

impl Store {
    /// Calls `visit` with each entry of the audit log that has one of these times, until it returns false.
    pub async fn visit_records(&self, times: &[i64], mut visit: impl FnMut(Record) -> bool) -> Result<()> {
        if times.is_empty() {
            return Ok(());
        }
        let sql = format!("SELECT record FROM audit WHERE at IN ({})", times.iter().unique().join(", "));
        let mut rows = sqlx::query(AssertSqlSafe(sql)).persistent(false).fetch(&self.pool);
        while let Some(row) = rows.try_next().await? {
            if !visit(serde_json::from_str(row.try_get(0)?)?) {
                break;
            }
        }
        Ok(())
    }

    /// The text of each of these turns' answers that is still kept, by id.
    pub async fn replies(&self, turns: &[&str]) -> Result<HashMap<String, String>> {
        let mut replies = HashMap::new();
        for some in turns.chunks(500) {
            let places = (1..=some.len()).map(|place| format!("${place}")).join(", ");
            let query =
                sqlx::query(AssertSqlSafe(format!("SELECT id, answer FROM turns WHERE id IN ({places})")));
            let query = some.iter().fold(query.persistent(false), |query, turn| query.bind(*turn));
            for row in query.fetch_all(&self.pool).await? {
                replies.insert(row.try_get(0)?, serde_json::from_str::<Outline>(row.try_get(1)?)?.text);
            }
        }
        Ok(replies)
    }

    /// When the turn with this id was asked, and under whose id it is kept.
    pub async fn asked_by(&self, turn: &str) -> Result<Option<(String, i64)>> {
        let query = sqlx::query_as("SELECT asker, asked_at FROM turns WHERE id = $1");
        Ok(query.bind(turn).fetch_optional(&self.pool).await?)
    }

    /// When `user` asked their last few questions.
    pub async fn times_asked(&self, user: &str) -> Result<Vec<i64>> {
        let query =
            sqlx::query_scalar("SELECT asked_at FROM turns WHERE asker = $1 ORDER BY asked_at DESC LIMIT 5");
        Ok(query.bind(user).fetch_all(&self.pool).await?)
    }

    /// The id of the turn that came before this one in its conversation.
    pub async fn turn_before(&self, turn: &str) -> Result<Option<String>> {
        let query = sqlx::query_scalar(
            "SELECT earlier.id FROM turns own JOIN turns earlier
             ON earlier.conversation = own.conversation AND earlier.position = own.position - 1 WHERE own.id = $1",
        );
        Ok(query.bind(turn).fetch_optional(&self.pool).await?)
    }

    /// The last `most` answers to what `user` had asked by the time `at`.
    pub async fn shown_to(&self, user: &str, at: i64, most: u32) -> Result<Vec<Shown>> {
        let query = sqlx::query(
            "SELECT id, question, answer, first_rows FROM
                (SELECT id, question, answer FROM turns WHERE asker = $1 AND asked_at <= $2
                 ORDER BY asked_at DESC LIMIT $3) AS latest
             LEFT JOIN turn_rows ON turn = id",
        );
        let mut shown: HashMap<String, Shown> = HashMap::new();
        for row in query.bind(user).bind(at).bind(i64::from(most)).fetch_all(&self.pool).await? {
            let id: String = row.try_get(0)?;
            let mut own = match shown.remove(&id) {
                Some(own) => own,
                None => Shown {
                    question: serde_json::from_str(row.try_get(1)?)?,
                    answer: serde_json::from_str(row.try_get(2)?)?,
                    tables: Vec::new(),
                },
            };
            if let Some(rows) = row.try_get::<Option<String>, _>(3)? {
                own.tables.push(serde_json::from_str(&rows)?);
            }
            shown.insert(id, own);
        }
        Ok(shown.into_values().collect())
    }

    /// The 👎 given from the `first` day to the `last`, by question. The most disliked come first.
    pub async fn disliked(&self, first: NaiveDate, last: NaiveDate) -> Result<Vec<Disliked>> {
        let query = sqlx::query_as(
            "SELECT question, count(*), count(DISTINCT rated_by), max(rated_on || turn) FROM ratings
             WHERE good = 0 AND rated_on >= $1 AND rated_on <= $2 GROUP BY question ORDER BY 2 DESC, 4 DESC",
        );
        let rows = query.bind(first.to_string()).bind(last.to_string()).fetch_all(&self.pool).await?;
        let read = |(title, count, people, latest): (String, i64, i64, String)| {
            let (day, turn) = latest.split_at_checked("2026-07-10".len()).unwrap_or_default();
            Ok(Disliked {
                title,
                count: count as u64,
                people: people as u64,
                turn: turn.into(),
                last: day.parse()?,
            })
        };
        rows.into_iter().map(read).collect()
    }
}
