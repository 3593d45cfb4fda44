//! The one way that the rest of Tally reads a database.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::DateTime;
use chrono_tz::Tz;
use futures::FutureExt;

use super::attached::{Attached, FileTable, Joined, LookUpCap, OtherDatabase};
use super::kept_schema::check_stars;
use super::restriction::{ALL_ROWS, QueryKind};
use super::row_security::{self, secured_tables};
use super::{Database, Limits, QueryError, Restriction, Schema, Session, Tag, cost};
use crate::domain::{Catalog, ColumnDef, Dialect, Purpose, Table, TableDef, Value};
use crate::sql::{self, CheckedSql};

/// For finding one row of a table whose rows may all be hidden.
const VISIBILITY_TIME: Duration = Duration::from_secs(5);
const QUICK_SAMPLE_TIME: Duration = Duration::from_secs(5);

/// The guard, any policy, a database and its catalog, at one reading of the clock.
#[derive(Clone)]
pub struct Reader {
    database: Arc<dyn Database>,
    schema: Arc<Schema>,
    session: Session,
    restriction: Option<Arc<Restriction>>,
}

/// A query with further rows or columns, which only the checks see.
#[derive(Clone)]
pub struct Widened {
    pub sql: String,
    /// The rows that the query itself asks for.
    pub shown: Range<usize>,
}

impl Reader {
    /// Cheap while the schema is unchanged, so open one for each turn.
    pub async fn open(
        database: Arc<dyn Database>,
        limits: Limits,
        now: DateTime<Tz>,
    ) -> Result<Self, QueryError> {
        Self::open_as(database, Session::new(limits, now)).await
    }

    /// With a role, the catalog and every query have that role's rights.
    pub async fn open_as(database: Arc<dyn Database>, session: Session) -> Result<Self, QueryError> {
        let schema = database.schema(session.role.as_deref()).await?;
        Ok(Self { database, schema, session, restriction: None })
    }

    /// The same reader, with files and other databases beside its own tables. It must have a policy.
    pub fn beside(&self, files: Vec<FileTable>, others: Vec<OtherDatabase>, cap: LookUpCap) -> Self {
        let Some(own) = self.restriction().filter(|_| !files.is_empty() || !others.is_empty()) else {
            return self.clone();
        };
        let open = self.unrestricted();
        let attached = Arc::new(Attached::new(open, &own.rules, files, others, cap));
        let joined = Joined::new(self.database.clone(), self.schema.clone(), attached.clone());
        let restriction = Some(Arc::new(Restriction { attached: Some(attached), ..own.clone() }));
        Self { schema: joined.schema.clone(), database: Arc::new(joined), restriction, ..self.clone() }
    }

    pub fn has_files(&self) -> bool {
        self.attached().is_some_and(|attached| !attached.files.is_empty())
    }

    pub fn attached(&self) -> Option<&Attached> {
        self.restriction()?.attached.as_deref()
    }

    /// The same reader, under no policy.
    pub(super) fn unrestricted(&self) -> Self {
        Self { restriction: None, ..self.clone() }
    }

    pub fn under(self, restriction: Restriction) -> Self {
        Self { restriction: Some(Arc::new(restriction)), ..self }
    }

    /// The same reader, whose probes are tagged with `purpose`.
    pub fn for_purpose(&self, purpose: Purpose) -> Self {
        self.tagged(Tag { purpose, ..self.session.tag.clone() })
    }

    /// The same reader, whose statements belong to no turn.
    pub fn in_background(&self) -> Self {
        self.tagged(Tag { trace: None, ..self.session.tag.clone() })
    }

    /// The same reader, which takes only the samples that are free.
    pub fn without_allowance(&self) -> Self {
        let mut reader = self.clone();
        reader.session.allowance.iter_mut().for_each(|allowance| allowance.bytes = 0);
        reader
    }

    pub fn tagged(&self, tag: Tag) -> Self {
        Self { session: Session { tag, ..self.session.clone() }, ..self.clone() }
    }

    pub fn restriction(&self) -> Option<&Restriction> {
        self.restriction.as_deref()
    }

    /// Whether what it reads must be kept from the model.
    pub fn withholds_values(&self) -> bool {
        self.restriction().is_some_and(|restriction| restriction.terms.withholds_values)
            || self.attached().is_some_and(Attached::has_shown_private)
    }

    /// Whether a query that reads `table` would wait for approval on that account.
    pub fn needs_approval(&self, table: &str) -> bool {
        let rule =
            self.restriction().filter(|it| it.terms.hold.is_some()).and_then(|it| it.rules.tables.get(table));
        rule.is_some_and(|rule| rule.needs_approval)
    }

    /// Without what the policy hides.
    pub fn catalog(&self) -> &Arc<Catalog> {
        self.restriction().map_or(&self.schema.catalog, |restriction| &restriction.all_rules().catalog)
    }

    pub(super) fn role(&self) -> Option<&str> {
        self.session.role.as_deref()
    }

    pub fn dialect(&self) -> Dialect {
        self.database.dialect()
    }

    pub fn now(&self) -> DateTime<Tz> {
        self.session.now
    }

    pub fn limits(&self) -> Limits {
        self.session.limits
    }

    /// If a cap cuts the result, its rows are counted in what is left of the time limit.
    pub async fn query(&self, sql: &str) -> Result<Table, QueryError> {
        Ok(self.answer(sql, None).await?.0)
    }

    /// Like [`Self::query`], and also says what the policy hid. If `widened` runs in place of `sql`,
    /// the audit log and approvers are still shown `sql`.
    pub async fn answer(
        &self,
        sql: &str,
        widened: Option<&Widened>,
    ) -> Result<(Table, Vec<String>), QueryError> {
        let (run, shown) = widened.map_or((sql, &ALL_ROWS), |widened| (&widened.sql, &widened.shown));
        self.for_purpose(Purpose::Answer)
            .read(run, self.limits(), QueryKind::Answer { written: sql, shown })
            .await
    }

    /// A query with a row cap and a time limit of its own. A cut result is not counted.
    pub async fn probe(&self, sql: &str, rows: usize, time: Duration) -> Result<Table, QueryError> {
        Ok(self.read(sql, Limits { rows, time, ..self.limits() }, QueryKind::Probe).await?.0)
    }

    /// What [`Database::estimate`] says of `sql`, as the policy would run it.
    pub async fn estimate(&self, sql: &str) -> Result<Option<u64>, QueryError> {
        let open = self.unrestricted();
        let rewritten = match &self.restriction {
            Some(restriction) => {
                restriction.admit(&open, sql).boxed().await?.map_err(|it| it.refusal)?.rewritten
            }
            None => None,
        };
        self.price(&self.check(rewritten.as_deref().unwrap_or(sql))?).await
    }

    /// A probe that the model wrote, and that the audit log therefore lists.
    pub async fn look(&self, sql: &str, rows: usize, time: Duration) -> Result<Table, QueryError> {
        let limits = Limits { rows, time, ..self.limits() };
        Ok(self.for_purpose(Purpose::Look).read(sql, limits, QueryKind::Look).await?.0)
    }

    pub(super) async fn read(
        &self,
        sql: &str,
        limits: Limits,
        kind: QueryKind<'_>,
    ) -> Result<(Table, Vec<String>), QueryError> {
        let table = match &self.restriction {
            Some(restriction) => {
                let open = self.unrestricted();
                return restriction.run(&open, sql, limits, kind).boxed().await;
            }
            None => match kind {
                QueryKind::Answer { .. } => self.run_and_count(&self.check(sql)?, limits).await,
                QueryKind::Look | QueryKind::Side => {
                    self.run_unless_misleading(&self.check(sql)?, limits).await
                }
                QueryKind::Probe => self.run(&self.check(sql)?, limits).await,
            },
        };
        Ok((table?, Vec::new()))
    }

    /// What the engine finds wrong with a query before it reads any row.
    pub(super) async fn mistake_in(&self, sql: &CheckedSql) -> Option<QueryError> {
        let tried = match self.price(sql).await {
            Ok(None) => {
                self.for_purpose(Purpose::Check).run(&sql.without_reading()?, self.limits()).await.err()
            }
            priced => priced.err(),
        };
        tried.filter(|error| matches!(error, QueryError::Invalid(_)))
    }

    pub(super) async fn price(&self, sql: &CheckedSql) -> Result<Option<u64>, QueryError> {
        self.database.estimate(sql, &self.session).await
    }

    /// Tells the turn what `sql` would scan, for whoever is asked to approve it.
    pub(super) async fn note_held(&self, sql: &CheckedSql) {
        if let (Some(trace), Ok(Some(bytes))) = (&self.session.tag.trace, self.price(sql).await) {
            trace.held.add(bytes);
        }
    }

    /// Up to `rows` rows from all over `table`, if the engine lists them free of charge.
    pub(super) async fn preview(
        &self,
        table: &TableDef,
        columns: &[&ColumnDef],
        rows: usize,
    ) -> Result<Option<Table>, QueryError> {
        let session = Session { limits: Limits { rows, ..self.limits() }, ..self.session.clone() };
        self.database.preview(table, columns, &session).await
    }

    pub(super) async fn run_and_count(&self, sql: &CheckedSql, limits: Limits) -> Result<Table, QueryError> {
        let started = Instant::now();
        let mut table = self.run_unless_misleading(sql, limits).await?;
        // A count would be paid for like the query itself.
        let needs_count = table.truncated && table.total_rows.is_none() && !self.dialect().is_paid();
        if let Some(time) = limits.time.checked_sub(started.elapsed()).filter(|_| needs_count) {
            let limits = Limits { time, cost: limits.cost, ..Limits::default() };
            let counted =
                self.for_purpose(Purpose::Total).run(&sql.counting(table.columns.len()), limits).await;
            table.total_rows = match counted.as_ref().map(|counted| counted.values(0).next()) {
                // A smaller count means that the data changed in between.
                Ok(Some(&Value::Int(total))) if total > table.rows.len() as i64 => Some(total as u64),
                _ => None,
            };
        }
        Ok(table)
    }

    /// Refuses a query whose result the database's set-up would falsify.
    pub(super) async fn run_unless_misleading(
        &self,
        sql: &CheckedSql,
        limits: Limits,
    ) -> Result<Table, QueryError> {
        self.database.check_time_zones(sql, &self.schema.catalog, &self.session).await?;
        for table in secured_tables(sql.as_str(), &self.schema.catalog) {
            self.check_visible(table).await?;
        }
        self.run(sql, limits).await
    }

    /// Fails if row-level security shows Tally no row of `table`. An asker's own role may rightly see none.
    pub async fn check_visible(&self, table: &TableDef) -> Result<(), QueryError> {
        row_security::check_policies(&[table])?;
        let Some(security) = table.row_security.first().filter(|_| self.role().is_none()) else {
            return Ok(());
        };
        let sql = self.check(&format!("SELECT 1 FROM {} LIMIT 1", table.sql_name))?;
        let limits = Limits { time: VISIBILITY_TIME.min(self.limits().time), ..self.limits() };
        match self.for_purpose(Purpose::Check).run(&sql, limits).await {
            Ok(found) if found.rows.is_empty() => Err(row_security::nothing_visible(table, security)),
            _ => Ok(()),
        }
    }

    /// For each table that the engine can tell, by `sql_name`, text that changes when its rows do.
    pub async fn write_marks(&self) -> HashMap<String, String> {
        self.database.write_marks(self.catalog()).await
    }

    /// Whether asking the cost of one of Tally's own samples would only waste a round trip.
    fn is_bounded_sample(&self, sql: &CheckedSql, time: Duration) -> bool {
        let mut views = self.schema.catalog.tables().iter().filter(|table| table.is_view());
        match self.session.tag.purpose {
            Purpose::Profile => time <= QUICK_SAMPLE_TIME,
            Purpose::Protect => !views.any(|view| sql.as_str().contains(&view.sql_name)),
            _ => false,
        }
    }

    pub(super) fn check(&self, sql: &str) -> Result<CheckedSql, QueryError> {
        Ok(sql::check_with(sql, self.dialect(), &self.schema.functions)?.pinned(self.now())?)
    }

    pub(super) async fn run(&self, sql: &CheckedSql, limits: Limits) -> Result<Table, QueryError> {
        row_security::check_policies(&secured_tables(sql.as_str(), &self.schema.catalog))?;
        // To the servers a limit of zero means none, and one past 24 days is an error.
        let time = limits.time.clamp(Duration::from_millis(1), Duration::from_secs(24 * 3600));
        let cost = if self.is_bounded_sample(sql, time) { f64::INFINITY } else { limits.cost };
        let session = Session { limits: Limits { time, cost, ..limits }, ..self.session.clone() };
        let mut timer = session.tag.time(sql, self.dialect());
        let mut table = match self.dialect().is_paid() {
            true => cost::run_within_caps(&*self.database, sql, &session).boxed().await?,
            false => self.database.run(sql, &session).await?,
        };
        timer.rows = Some(table.rows.len());
        if let Some(kept) = self.database.lagging_schemas() {
            table = check_stars(&*self.database, kept, &self.schema, sql.as_str(), table).boxed().await?;
        }
        for column in &mut table.columns {
            column.name = sql.original_name(&column.name);
        }
        Ok(table)
    }
}
