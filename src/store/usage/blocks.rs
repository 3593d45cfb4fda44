//! The index of the audit log. A block holds the marks of one page of it, and whatever changes an entry
//! deletes its block. What no block covers is read from the log itself, so the counts are always exact.

use std::ops::Range;
use std::pin::pin;

use anyhow::{Context, Result};
use futures::TryStreamExt;
use sqlx::{Executor, Row};

use super::Mark;
use crate::store::Store;
use crate::store::audit_log::{end_of_page, entries_of};

const ALL_TIME: Range<i64> = i64::MIN..i64::MAX;

impl Store {
    /// Calls `visit` with the mark of each entry of `times`, in no particular order.
    pub async fn visit_marks(&self, times: Range<i64>, mut visit: impl FnMut(&Mark)) -> Result<()> {
        let query =
            sqlx::query("SELECT starts, ends, marks FROM usage_blocks WHERE ends > $1 AND starts < $2");
        let (mut blocks, mut covered) =
            (query.bind(times.start).bind(times.end).fetch(&self.pool), Vec::new());
        while let Some(block) = blocks.try_next().await? {
            let (starts, mut bytes): (i64, &[u8]) = (block.try_get(0)?, block.try_get(2)?);
            covered.push((starts, block.try_get(1)?));
            while !bytes.is_empty() {
                let mark =
                    Mark::read(starts, &mut bytes).context("the state's table usage_blocks is damaged")?;
                if times.contains(&mark.at) {
                    visit(&mark);
                }
            }
        }
        drop(blocks);
        for gap in gaps(times, covered) {
            let mut pages = pin!(self.pages(gap));
            while let Some(page) = pages.try_next().await? {
                page.iter().for_each(|logged| visit(&Mark::of(logged)));
            }
        }
        Ok(())
    }

    /// Makes a block of every page that has none, but an unfinished last one. A failure only leaves reading slower.
    pub async fn index_log(&self) {
        let indexing = async {
            let covered =
                sqlx::query_as("SELECT starts, ends FROM usage_blocks").fetch_all(&self.pool).await?;
            for mut gap in gaps(ALL_TIME, covered) {
                while let Some(end) = self.index_page(&gap).await? {
                    gap.start = end;
                }
            }
            anyhow::Ok(())
        };
        if let Err(error) = indexing.await {
            tracing::warn!("the audit log was not indexed: {error:#}");
        }
    }

    /// Indexes a log that has no block yet, as after an upgrade, so that its first reader need not wait.
    pub(in crate::store) async fn with_log_indexed(self) -> Self {
        if let Ok(None) = sqlx::query("SELECT 1 FROM usage_blocks LIMIT 1").fetch_optional(&self.pool).await {
            self.index_log().await;
        }
        self
    }

    /// Returns where the first page of `gap` ends. `None` if it is empty, or is the log's unfinished last page.
    async fn index_page(&self, gap: &Range<i64>) -> Result<Option<i64>> {
        let mut end = end_of_page(&mut *self.pool.acquire().await?, gap).await?;
        // A page that lies before another block will never fill up.
        if end.is_none() && gap.end != ALL_TIME.end {
            let any = sqlx::query("SELECT 1 FROM audit WHERE at >= $1 AND at < $2 LIMIT 1");
            end = any.bind(gap.start).bind(gap.end).fetch_optional(&self.pool).await?.map(|_| gap.end);
        }
        let Some(end) = end else { return Ok(None) };
        let mut transaction = self.pool.begin().await?;
        // Whatever changes the log also deletes from this table, and so comes wholly before or after.
        let lock = match self.file {
            Some(_) => "DELETE FROM usage_blocks WHERE 1 = 0",
            None => "LOCK TABLE usage_blocks IN EXCLUSIVE MODE",
        };
        transaction.execute(lock).await?;
        let rival = sqlx::query("SELECT 1 FROM usage_blocks WHERE ends > $1 AND starts < $2 LIMIT 1");
        let is_taken = rival.bind(gap.start).bind(end).fetch_optional(&mut *transaction).await?.is_some();
        let page =
            if is_taken { Vec::new() } else { entries_of(&mut transaction, &(gap.start..end)).await? };
        if let Some(first) = page.first() {
            // Retention deletes a block that starts too early, so the first starts with its first entry.
            let starts = if gap.start == ALL_TIME.start { first.record.at } else { gap.start };
            let mut marks = Vec::new();
            page.iter().for_each(|logged| Mark::of(logged).write(starts, &mut marks));
            let insert = sqlx::query("INSERT INTO usage_blocks (starts, ends, marks) VALUES ($1, $2, $3)");
            insert.bind(starts).bind(end).bind(marks).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        Ok(Some(end))
    }
}

/// The parts of `times` that lie in none of the `covered` spans.
fn gaps(times: Range<i64>, mut covered: Vec<(i64, i64)>) -> Vec<Range<i64>> {
    covered.sort_unstable();
    let starts = [times.start].into_iter().chain(covered.iter().map(|span| span.1));
    let ends = covered.iter().map(|span| span.0).chain([times.end]);
    starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect()
}
