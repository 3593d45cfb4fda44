//! BigQuery, over its REST API. It has no read-only session, so each query is dry-run first, and runs
//! only if BigQuery calls it a `SELECT`.

mod address;
mod api;
mod credentials;
mod decode;
mod introspect;
mod job;
mod preview;
mod rights;
mod tokens;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use moka::future::Cache;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::address::Address;
use self::api::{Api, Failure};
use self::job::DryRun;
use super::pool::{self, wait_for_turn};
use super::schema::{INSPECTION_TIME, SchemaCache, fingerprint};
use super::{Database, Limits, Privileges, QueryError, Schema, Session, UrlError, cost, refuse_role};
use crate::domain::{Catalog, ColumnDef, Dialect, Table, TableDef, locked};
use crate::sql::{CheckedSql, Functions};

/// Long enough for a query's estimate and its run to share one dry run.
const DRY_RUN_LIFETIME: Duration = Duration::from_secs(10);
const DRY_RUNS_KEPT: u64 = 256;

pub(super) struct BigQuery {
    api: Arc<Api>,
    queries: Semaphore,
    schemas: SchemaCache,
    /// As of the latest reading of the schema.
    write_marks: Mutex<HashMap<String, String>>,
    dry_runs: Cache<String, DryRun>,
}

impl BigQuery {
    pub fn new(url: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, UrlError> {
        Ok(Self {
            api: Arc::new(Api::new(Address::parse(url)?, variable)),
            queries: Semaphore::new(pool::QUERIES),
            schemas: SchemaCache::new(),
            write_marks: Mutex::default(),
            dry_runs: Cache::builder().max_capacity(DRY_RUNS_KEPT).time_to_live(DRY_RUN_LIFETIME).build(),
        })
    }

    async fn dry_run(&self, sql: &CheckedSql, session: &Session) -> Result<DryRun, QueryError> {
        let asking = async {
            let asked = timeout(pool::ANSWER_TIME, job::dry_run(&self.api, sql.as_str(), session)).await;
            asked.map_err(|_| pool::silent())?.map_err(|failure| self.error(failure, &session.limits))
        };
        self.dry_runs.try_get_with_by_ref(sql.as_str(), Box::pin(asking)).await.map_err(Arc::unwrap_or_clone)
    }

    fn error(&self, failure: Failure, limits: &Limits) -> QueryError {
        let says = |words| matches!(&failure, Failure::Said(fault) if fault.message.contains(words));
        // The list of tables does not show a change of columns.
        if says("Unrecognized name") || says("not found inside") {
            self.schemas.forget();
        }
        match () {
            () if failure.is("bytesBilledLimitExceeded") => cost::too_costly(None, limits.scan),
            () if failure.is("timeout") || failure.is("stopped") && says("timed out") => {
                QueryError::TimedOut(limits.time)
            }
            () => failure.into(),
        }
    }
}

#[async_trait]
impl Database for BigQuery {
    fn dialect(&self) -> Dialect {
        Dialect::BigQuery
    }

    async fn schema(&self, role: Option<&str>) -> Result<Arc<Schema>, QueryError> {
        refuse_role(role, Dialect::BigQuery)?;
        let listed = async || inspect(introspect::list(&self.api)).await;
        let version = self.schemas.version(async { Ok(fingerprint(listed().await?).to_string()) }).await?;
        let read = async {
            let (tables, marks): (Vec<TableDef>, Vec<String>) =
                inspect(introspect::read(&self.api, listed().await?)).await?.into_iter().unzip();
            *locked(&self.write_marks) =
                tables.iter().map(|table| table.sql_name.clone()).zip(marks).collect();
            Ok(Schema::new(Dialect::BigQuery, tables, Functions::default()))
        };
        self.schemas.get(None, version, read).await
    }

    fn lagging_schemas(&self) -> Option<&SchemaCache> {
        Some(&self.schemas)
    }

    async fn run(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError> {
        refuse_role(session.role.as_deref(), Dialect::BigQuery)?;
        let (plan, limits) = (self.dry_run(sql, session).await?, &session.limits);
        let _permit = wait_for_turn(&self.queries, limits.time).await?;
        let ran = timeout(limits.time, job::run(&self.api, sql.as_str(), plan, session)).await;
        ran.map_err(|_| QueryError::TimedOut(limits.time))?.map_err(|failure| self.error(failure, limits))
    }

    async fn estimate(&self, sql: &CheckedSql, session: &Session) -> Result<Option<u64>, QueryError> {
        Ok(self.dry_run(sql, session).await?.billed_bytes)
    }

    async fn preview(
        &self,
        table: &TableDef,
        columns: &[&ColumnDef],
        session: &Session,
    ) -> Result<Option<Table>, QueryError> {
        if table.is_view() {
            return Ok(None);
        }
        let read = timeout(session.limits.time, preview::read(&self.api, table, columns, session)).await;
        Ok(read.map_err(|_| QueryError::TimedOut(session.limits.time))??)
    }

    async fn privileges(&self) -> Result<Privileges, QueryError> {
        let catalog = self.schema(None).await?.catalog.clone();
        let listing = async {
            match rights::excess(&self.api, &catalog).await {
                Ok(Some(_)) if !rights::tells_rights(&self.api, &catalog).await => Ok((None, true)),
                Err(failure) if failure.is("notFound") || failure.is("notImplemented") => Ok((None, true)),
                listed => listed.map(|excess| (excess, false)),
            }
        };
        let (excess, is_unchecked) = inspect(listing).await?;
        Ok(Privileges {
            user: self
                .api
                .credentials
                .token(None)
                .await?
                .account
                .unwrap_or_else(|| "of these credentials".into()),
            excess: Vec::from_iter(excess),
            is_unchecked,
            role_sql: include_str!("../../../deploy/roles/bigquery.sql"),
            ..Privileges::default()
        })
    }

    async fn ping(&self) -> Result<(), QueryError> {
        self.schema(None).await.map(drop)
    }

    async fn write_marks(&self, _catalog: &Catalog) -> HashMap<String, String> {
        locked(&self.write_marks).clone()
    }
}

async fn inspect<T>(calls: impl Future<Output = Result<T, Failure>>) -> Result<T, QueryError> {
    timeout(INSPECTION_TIME, calls).await.map_err(|_| pool::silent())?.map_err(Failure::unavailable)
}
