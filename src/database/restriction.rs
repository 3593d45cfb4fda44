//! A policy, as it applies to the queries of one turn.
//!
//! It and `Reader` import each other, as the policy samples and runs queries through a reader of its own.

use std::ops::Range;
use std::sync::Arc;

use futures::future::try_join_all;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::attached::Attached;
use super::result_memory::SMALL_ROWS;
use super::{Limits, PiiScanner, QueryError, QueryLog, Reader, ResultMemory};
use crate::domain::sensitivity::detector;
use crate::domain::{Purpose, Table};
use crate::sql::policy::{Admitted, Contents, Denial, Read, Reading, Rules};
use crate::sql::{CheckedSql, Refusal};

/// Failures on a row that can be named without quoting it.
const HARMLESS_FAILURES: [&str; 5] = [
    "division by zero",
    "more than one row",
    "more than 1 row",
    "integer overflow",
    "a single row is larger than the limit",
];

#[derive(Clone)]
pub struct Restriction {
    pub rules: Arc<Rules>,
    pub pii_scanner: Arc<PiiScanner>,
    /// Reads everything, and only to make profiles.
    pub whole: Reader,
    pub terms: Terms,
    pub query_log: Arc<QueryLog>,
    /// The files and other databases that this turn can read too. `rules` leaves them out.
    pub attached: Option<Arc<Attached>>,
}

#[derive(Clone, Default)]
pub struct Terms {
    /// The same for any two askers who read alike.
    pub grant: String,
    /// What people typed, in lower case. `None` if they wrote or chose the SQL itself.
    pub typed: Option<String>,
    /// `None` if nothing can wait for approval.
    pub hold: Option<Hold>,
    /// Whether a person has approved the queries, having been told what they would scan.
    pub is_approved: bool,
    /// Whether the model must never see a cell's value.
    pub withholds_values: bool,
    /// A query takes a place in each of these, in order.
    pub queues: Vec<Arc<Semaphore>>,
    pub result_memory: Arc<ResultMemory>,
}

/// Beyond the tables that the rules mark, the queries that need approval.
#[derive(Clone, Copy, Debug)]
pub struct Hold {
    pub always: bool,
    pub above_cost: Option<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum QueryKind<'a> {
    /// The asker is shown `written`, and only these rows of the result.
    Answer { written: &'a str, shown: &'a Range<usize> },
    /// The model's own probe.
    Look,
    /// One of Tally's checks.
    Probe,
    /// One database's part of a query that spans several. Its masks are left to that query.
    Side,
}

pub(super) const ALL_ROWS: Range<usize> = 0..usize::MAX;

impl QueryKind<'_> {
    fn shown(self) -> Range<usize> {
        if let Self::Answer { shown, .. } = self { shown.clone() } else { ALL_ROWS }
    }
}

impl Restriction {
    pub(super) fn all_rules(&self) -> &Rules {
        self.attached.as_ref().map_or(&self.rules, |attached| &attached.rules)
    }

    /// `open` has the asker's session, and no policy. Also returns notes on what was hidden.
    pub(super) async fn run(
        &self,
        open: &Reader,
        sql: &str,
        limits: Limits,
        kind: QueryKind<'_>,
    ) -> Result<(Table, Vec<String>), QueryError> {
        let place = match kind {
            QueryKind::Answer { written, .. } => Some(self.query_log.begin(written)),
            QueryKind::Look => Some(self.query_log.begin(sql)),
            QueryKind::Probe | QueryKind::Side => None,
        };
        let ran = self.admit_and_run(open, sql, limits, kind).await;
        let is_widened = matches!(kind, QueryKind::Answer { written, .. } if written != sql);
        match (place, &ran) {
            // The query is tried again as it is written, which is not sure where that would be billed.
            (Some(place), Err(error))
                if is_widened && !open.dialect().is_paid() && error.may_be_of_widening() =>
            {
                self.query_log.withdraw(place)
            }
            (Some(place), _) => self.query_log.end(place, ran.as_ref().map(|(table, _)| table), kind.shown()),
            (None, _) => {}
        }
        ran
    }

    async fn admit_and_run(
        &self,
        open: &Reader,
        sql: &str,
        limits: Limits,
        kind: QueryKind<'_>,
    ) -> Result<(Table, Vec<String>), QueryError> {
        let written = open.check(sql)?;
        let mut admitted = match self.admit(open, sql).await? {
            Ok(admitted) => admitted,
            Err(Denial { refusal, may_be_mistake: true }) => {
                return Err(open.mistake_in(&written).await.unwrap_or(refusal.into()));
            }
            Err(denial) => return Err(denial.refusal.into()),
        };
        let checked = admitted.rewritten.as_deref().map_or(Ok(written), |rewritten| open.check(rewritten))?;
        // Whoever may read the conversation may read what is attached to it.
        admitted.reads.retain(|read| self.attached.as_ref().is_none_or(|it| !it.has_table(&read.table)));
        self.query_log.add_reads(&admitted.reads);

        let is_marked =
            |read: &Read| self.rules.tables.get(&read.table).is_some_and(|rule| rule.needs_approval);
        if self.terms.hold.is_some_and(|hold| hold.always || admitted.reads.iter().any(is_marked)) {
            return Err(held(open, &checked, kind).await);
        }
        if let Some(attached) = &self.attached {
            attached.charge(&admitted.look_ups).await?;
        }
        let is_answer = matches!(kind, QueryKind::Answer { .. });
        let scan = if is_answer && self.terms.is_approved { limits.approved_scan } else { limits.scan };
        let approval_cost =
            self.terms.hold.and_then(|hold| hold.above_cost).filter(|&cost| cost < limits.cost);
        let limits = Limits { cost: approval_cost.unwrap_or(limits.cost), scan, ..limits };
        let ran = match kind {
            QueryKind::Answer { .. } => self.run_in_turn(open, &checked, limits).await,
            QueryKind::Look | QueryKind::Side => open.run_unless_misleading(&checked, limits).await,
            QueryKind::Probe => open.run(&checked, limits).await,
        };
        let table = match ran {
            // Past the guard, only its cost refuses a query.
            Err(QueryError::Refused(_)) if approval_cost.is_some() => {
                return Err(held(open, &checked, kind).await);
            }
            Err(QueryError::Refused(_))
                if is_answer && self.terms.hold.is_some() && may_be_approved(open, &checked).await =>
            {
                return Err(held(open, &checked, kind).await);
            }
            Err(QueryError::Invalid(message))
                if admitted.handles_hidden_values || self.terms.withholds_values =>
            {
                return Err(open.mistake_in(&checked).await.unwrap_or_else(|| failed_on_a_row(&message)));
            }
            Err(QueryError::Invalid(message)) => {
                return Err(QueryError::Invalid(detector::hide(&message).into()));
            }
            ran => ran?,
        };
        if kind == QueryKind::Side {
            admitted.drop_masks();
        }
        let mut table = admitted.finish(table, kind.shown().end).ok_or_else(|| {
            Refusal::forbidden("Tally cannot tell which columns of this result are protected. Name each one.")
        })?;
        if let Some(attached) = &self.attached {
            admitted.notes.extend(attached.finish(sql, &mut table, kind == QueryKind::Look));
        }
        Ok((table, admitted.notes))
    }

    /// Waits in the asker's queues. Only a result that proves large waits for room in memory too.
    async fn run_in_turn(
        &self,
        open: &Reader,
        sql: &CheckedSql,
        limits: Limits,
    ) -> Result<Table, QueryError> {
        let (memory, turn) = (&self.terms.result_memory, &self.query_log);
        // A second run would be billed, so there every query waits while memory is full.
        let runs_once = open.dialect().is_paid() || limits.rows <= SMALL_ROWS;
        if runs_once {
            memory.wait_until_below_limit(turn, limits.time).await;
        }
        let mut places = self.take_places().await;
        let mut room = memory.room(turn);
        if room.is_none() && !runs_once {
            let start = open.run_unless_misleading(sql, Limits { rows: SMALL_ROWS, ..limits }).await?;
            if !start.truncated {
                return Ok(start);
            }
            drop(start);
            places.clear();
            room = memory.wait_for_room(turn, limits.time).await;
            places.extend(self.take_places().await);
        }
        let table = open.run_and_count(sql, limits).await?;
        memory.hold(&table, turn);
        drop((room, places));
        Ok(table)
    }

    async fn take_places(&self) -> Vec<SemaphorePermit<'_>> {
        let mut places = Vec::new();
        for queue in &self.terms.queues {
            places.extend(queue.acquire().await);
        }
        places
    }

    async fn contents(&self, open: &Reader, table: &str) -> Result<Arc<Contents>, QueryError> {
        match self.attached.as_ref().filter(|attached| attached.has_table(table)) {
            Some(attached) => attached.contents(table).await,
            None => self.pii_scanner.contents(open, table).await,
        }
    }

    pub(super) async fn admit(
        &self,
        open: &Reader,
        sql: &str,
    ) -> Result<Result<Admitted, Denial>, QueryError> {
        let reading = match Reading::new(sql, self.all_rules()) {
            Ok(reading) => reading,
            Err(denial) => return Ok(Err(denial)),
        };
        // Verdicts are kept by catalog, so they are made without what is attached.
        let open = &self.attached.as_ref().map_or(open, |it| &it.alone).for_purpose(Purpose::Protect);
        let tables = reading.to_examine();
        let examining: Vec<_> = tables.iter().map(|table| self.contents(open, table)).collect();
        let contents = tables.iter().map(|table| table.to_string()).zip(try_join_all(examining).await?);
        Ok(reading.admit(&contents.collect(), self.terms.typed.as_deref()))
    }
}

/// Nobody should be asked to approve a query that cannot run.
async fn held(open: &Reader, sql: &CheckedSql, kind: QueryKind<'_>) -> QueryError {
    if matches!(kind, QueryKind::Answer { .. }) {
        open.note_held(sql).await;
    }
    open.mistake_in(sql).await.unwrap_or(QueryError::NeedsApproval)
}

/// Whether a query that scans too much would be within the cap on an approved one.
async fn may_be_approved(open: &Reader, sql: &CheckedSql) -> bool {
    let Limits { scan, approved_scan, .. } = open.limits();
    open.dialect().is_paid()
        && approved_scan > scan
        && open.price(sql).await.is_ok_and(|bytes| bytes.is_none_or(|bytes| bytes <= approved_scan))
}

pub(super) fn failed_on_a_row(message: &str) -> QueryError {
    let message = message.to_lowercase();
    let cause = HARMLESS_FAILURES.into_iter().find(|cause| message.contains(cause));
    QueryError::Invalid(match cause {
        Some(cause) => format!("it failed on the data: {cause}."),
        None => "it failed on one of the values, most likely in a cast, a date or JSON. \
                 The database's own message is withheld, as it could quote protected data."
            .into(),
    })
}
