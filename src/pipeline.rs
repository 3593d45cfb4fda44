//! The one way from SQL to an outcome: guard, policy, run and checks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures::FutureExt;
use itertools::Itertools;

use crate::checks::{self, Checks, Fetched, Grounds, KeyMemory, Report, Whole};
use crate::database::{QueryError, Reader, secured_tables};
use crate::domain::profile::Profiles;
use crate::domain::{DataEnd, Event, Finding, FindingKind, Progress, Step, Table};
use crate::knowledge::Knowledge;
use crate::sql::{Refusal, quote_keyword_columns};
use crate::{locale, say};

#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    /// Applies the guard and the asker's policy.
    pub reader: &'a Reader,
    pub profiles: &'a dyn ProfileSource,
    pub settings: &'a checks::Settings,
    pub keys: &'a KeyMemory,
    pub progress: &'a Progress,
    /// Whether a headline may show a share of the whole, so that its sums are fetched where that is cheap.
    pub may_show_sums: bool,
}

#[async_trait]
pub trait ProfileSource: Sync {
    /// The profiles of the tables that `sql` reads, and notes on any that are lacking.
    async fn for_query(
        &self,
        reader: &Reader,
        sql: &str,
        progress: &Progress,
    ) -> (Arc<Profiles>, Vec<String>);
}

/// Profiles any table that recall did not foresee.
#[async_trait]
impl ProfileSource for Knowledge {
    async fn for_query(
        &self,
        reader: &Reader,
        sql: &str,
        progress: &Progress,
    ) -> (Arc<Profiles>, Vec<String>) {
        self.profiles_for(reader, sql, progress).await
    }
}

pub enum Outcome {
    Rows(Box<Rows>),
    /// The query could run, but a person must approve it first.
    Held,
    Refused(Refusal),
}

/// A query's rows, and all that the checks learnt about them.
#[derive(Clone)]
pub struct Rows {
    pub table: Arc<Table>,
    pub findings: Vec<Finding>,
    /// What the policy hid, and which checks did not run.
    pub notes: Vec<String>,
    /// Present when a `LIMIT` or the row cap left rows out.
    pub whole: Option<Whole>,
    /// Why there is nothing, when there is nothing.
    pub why_blank: Option<String>,
    pub data_end: Option<DataEnd>,
    /// The query as it ran, if a column's name had to be put in quotes.
    pub requoted: Option<String>,
    /// Whether it found nothing where rows may be hidden, so that its zeros are no figures.
    pub is_inconclusive: bool,
    pub grounds: Grounds,
    /// What the checks left of their budget.
    time_left: Duration,
}

impl Pipeline<'_> {
    /// A query that fails with a bare keyword for a column's name gets a second try, with that in quotes.
    /// One that works is never changed, as the word may there be meant as the keyword.
    pub async fn run(self, sql: &str, question: Option<&str>) -> Result<Outcome, QueryError> {
        let first = self.run_as_written(sql, question).await;
        let has_failed = matches!(first, Ok(Outcome::Refused(_)) | Err(QueryError::Invalid(_)));
        let Some(quoted) = has_failed.then(|| quote_keyword_columns(sql, self.reader.catalog())).flatten()
        else {
            return first;
        };
        match self.run_as_written(&quoted, question).boxed().await {
            Ok(Outcome::Rows(rows)) => Ok(Outcome::Rows(Box::new(Rows { requoted: Some(quoted), ..*rows }))),
            Ok(Outcome::Refused(refusal)) if refusal.is_syntax() => first,
            second => second,
        }
    }

    /// The checks run after the query, whose rows and time settle much of what they would ask.
    async fn run_as_written(self, sql: &str, question: Option<&str>) -> Result<Outcome, QueryError> {
        let (profiles, unprofiled) = self.profiles.for_query(self.reader, sql, self.progress).await;
        self.progress.send(Event::Sql(sql.to_owned()));
        let mut step = self.progress.start(Step::Run);
        let mut checks = Checks::new(self.reader, &profiles, self.keys, sql, question);
        let started = Instant::now();
        let (mut fetched, hidden) = match self.read(sql, &mut checks).boxed().await {
            Ok(read) => read,
            Err(QueryError::NeedsApproval) => return Ok(Outcome::Held),
            Err(QueryError::Refused(refusal)) => return Ok(Outcome::Refused(refusal)),
            Err(error) => return Err(error),
        };
        let Report { assessment, whole, why_blank, data_end, time_left } =
            checks.report(&mut fetched, started.elapsed(), self.settings).boxed().await;
        let unmatched = checks::unmatched_rows(self.reader, sql).boxed().await;
        step.set_completed(true);
        let (table, findings, notes) =
            (fetched.table, assessment.findings, [unmatched, assessment.notes, hidden].concat());
        let mut rows = Rows {
            table,
            findings,
            notes,
            whole,
            why_blank,
            data_end,
            grounds: checks.grounds(),
            requoted: None,
            is_inconclusive: false,
            time_left,
        };
        rows.allow_for_hidden_rows(sql, self.reader);
        rows.notes.extend(unprofiled);
        Ok(Outcome::Rows(Box::new(rows)))
    }

    /// Fetches the sums of the whole, if rows were left out and the query did not bring them along.
    pub async fn fetch_sums(self, sql: &str, rows: &mut Rows) {
        let Some(whole) = rows.whole.as_ref().filter(|_| !rows.table.is_blank()) else { return };
        let mut lacking = whole.sums.iter().positions(Option::is_none);
        if lacking.any(|column| rows.table.adds_up(column)) {
            let profiles = Profiles::default();
            let sql = rows.requoted.as_deref().unwrap_or(sql);
            let checks = Checks::new(self.reader, &profiles, self.keys, sql, None);
            if let Some(whole) = checks.total(rows.table.clone(), rows.time_left).boxed().await {
                rows.whole = Some(whole).filter(|it| it.rows > Some(rows.table.rows.len() as u64));
            }
        }
    }

    /// Runs the query with what the checks add to it, or else as it is written.
    async fn read(self, sql: &str, checks: &mut Checks<'_>) -> Result<(Fetched, Vec<String>), QueryError> {
        if let Some(widened) = checks.widen(self.may_show_sums) {
            // A second run would be billed.
            let is_paid = self.reader.dialect().is_paid();
            match self.reader.answer(sql, Some(&widened)).await {
                Ok((wider, mut hidden)) => {
                    if let Some(fetched) = checks.split(wider, &mut hidden) {
                        return Ok((fetched, hidden));
                    } else if is_paid {
                        let cause =
                            "its result is too large, or has unexpected columns. Name fewer or shorter ones.";
                        return Err(QueryError::Invalid(cause.into()));
                    }
                }
                Err(error) => {
                    if !error.may_be_of_widening() || is_paid && self.is_planned(&widened.sql).boxed().await {
                        return Err(error);
                    }
                }
            }
        }
        let (table, hidden) = self.reader.answer(sql, None).await?;
        Ok((checks.unsplit(table), hidden))
    }

    /// Whether the engine can plan `sql`, so that its failure came from a row, and was billed.
    async fn is_planned(self, sql: &str) -> bool {
        matches!(self.reader.estimate(sql).await, Ok(Some(_)))
    }
}

impl Rows {
    fn allow_for_hidden_rows(&mut self, sql: &str, reader: &Reader) {
        let secured =
            locale::series(secured_tables(sql, reader.catalog()).iter().map(|table| table.sql_name.clone()));
        if secured.is_empty() {
            return;
        }
        let numbers = || self.table.rows.iter().flatten().filter(|value| value.is_number());
        let is_zero = self.table.rows.len() == 1
            && numbers().next().is_some()
            && numbers().all(|value| value.as_f64() == Some(0.0));
        self.is_inconclusive = is_zero || self.table.is_blank();
        if self.is_inconclusive {
            self.why_blank = Some(say!("check-hidden-rows-blank", tables = secured));
        } else {
            self.notes.push(say!("check-hidden-rows", tables = secured));
        }
    }

    pub fn is_wrong(&self) -> bool {
        self.findings.iter().any(Finding::is_wrong)
    }

    /// Findings of these kinds are still shown, but as caveats.
    pub fn accept(&mut self, kinds: &[FindingKind]) {
        self.findings.iter_mut().filter(|finding| kinds.contains(&finding.kind)).for_each(Finding::demote);
    }
}
