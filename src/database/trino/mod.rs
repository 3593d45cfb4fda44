//! Trino: each query in a read-only transaction of its own.

mod address;
mod client;
mod decode;
mod introspect;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use self::address::Address;
use self::client::{Failure, Pages};
use super::cancel::Canceller;
use super::http::Server;
use super::pool::{self, GRACE, wait_for_turn};
use super::rows::Rows;
use super::schema::SchemaCache;
use super::text::first_columns;
use super::{Database, Limits, Privileges, QueryError, Schema, Session, Tag, UrlError, refuse_role};
use crate::domain::{Column, Dialect, Table};
use crate::net::Network;
use crate::sql::CheckedSql;

const TRANSACTION: &str = "x-trino-transaction-id";
/// For a statement that only the coordinator works on.
const CONTROL_TIME: Duration = Duration::from_secs(30);
const ATTEMPTS: usize = 4;
/// The causes for which the same statement is sent again.
const LOST_TRANSACTION: &str = "Trino lost the query's read-only transaction. Behind a gateway, route \
    Tally's user to a single cluster";
const PROPERTY_DENIED: &str = "Trino's rules forbid session properties";

pub(super) struct Trino {
    address: Address,
    server: Arc<Server>,
    queries: Semaphore,
    schemas: SchemaCache,
    /// False once the server has refused one. Tally's own timer and cancelling then stand alone.
    sets_properties: AtomicBool,
}

impl Trino {
    pub fn new(url: &str, network: Network) -> Result<Self, UrlError> {
        let address = Address::parse(url)?;
        let mut server = Server::new(Dialect::Trino, address.origin.clone(), network);
        (server.headers, server.authority_file) = (address.headers.clone(), address.authority_file.clone());
        Ok(Self {
            address,
            server: Arc::new(server),
            queries: Semaphore::new(pool::QUERIES),
            schemas: SchemaCache::new(),
            sets_properties: true.into(),
        })
    }

    /// Runs one of Tally's own statements. NULL is empty text.
    async fn inspect<const N: usize>(
        &self,
        sql: &str,
        time: Duration,
    ) -> Result<Vec<[String; N]>, QueryError> {
        let limits = Limits::whole(time);
        let sql = Tag::CATALOG.before(sql);
        let table =
            with_retries(|| self.fetch(&sql, HeaderMap::new(), limits)).await.map_err(
                |error| match error {
                    QueryError::TimedOut(_) => pool::silent(),
                    other => other,
                },
            )?;
        Ok(first_columns(&table))
    }

    /// Returns the header that puts a statement in the transaction.
    async fn begin(&self) -> Result<HeaderMap, QueryError> {
        let header = |id| HeaderMap::from_iter([(HeaderName::from_static(TRANSACTION), id)]);
        let mut pages =
            Pages::of(&self.server, "START TRANSACTION READ ONLY", header(HeaderValue::from_static("NONE")))?;
        let mut started = None;
        while let Some(page) = pages.next().await? {
            if let Some(failure) = page.error {
                return Err(QueryError::Unavailable(failure.message));
            }
            started = started.or(page.started_transaction);
        }
        started
            .map(header)
            .ok_or_else(|| QueryError::Unavailable("Trino began no read-only transaction".into()))
    }

    async fn run_once(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError> {
        let mut headers = timeout(CONTROL_TIME, self.begin()).await.map_err(|_| pool::silent())??;
        let (server, transaction) = (Arc::clone(&self.server), headers.clone());
        // Never disarmed: the answer need not wait for this.
        let _rollback = Canceller::new(async move {
            let mut pages = Pages::of(&server, "ROLLBACK", transaction)?;
            while pages.next().await?.is_some() {}
            Ok::<_, QueryError>(())
        });
        headers.insert("x-trino-time-zone", header_value(session.now.timezone().name()));
        self.fetch(&session.tag.before(sql.as_str()), headers, session.limits).await
    }

    async fn fetch(&self, sql: &str, mut headers: HeaderMap, limits: Limits) -> Result<Table, QueryError> {
        if self.sets_properties.load(Ordering::Relaxed) {
            // This stops the query even if Tally dies.
            let run_time = format!("query_max_run_time={}ms", (limits.time + GRACE).as_millis());
            headers.insert("x-trino-session", header_value(&run_time));
        }
        let follow = async {
            let mut pages = Pages::of(&self.server, sql, headers)?;
            let (mut rows, mut columns) = (Rows::new(limits), Vec::new());
            'pages: while let Some(page) = pages.next().await? {
                if let Some(failure) = page.error {
                    return Err(self.failure(failure, &limits));
                }
                if let Some(described) = page.columns {
                    columns = described
                        .into_iter()
                        .map(|one| Column::new(one.name, decode::kind(&one.kind)))
                        .collect();
                }
                for row in page.data.into_iter().flatten() {
                    if row.len() != columns.len() {
                        return Err(QueryError::Unavailable(
                            "Trino sent a row that does not fit its columns".into(),
                        ));
                    }
                    if !rows.push(
                        row.into_iter()
                            .zip(&columns)
                            .map(|(json, column)| decode::value(json, column.kind))
                            .collect(),
                    )? {
                        break 'pages;
                    }
                }
            }
            Ok(rows.into_table(columns))
        };
        timeout(limits.time, follow).await.map_err(|_| QueryError::TimedOut(limits.time))?
    }

    fn failure(&self, failure: Failure, limits: &Limits) -> QueryError {
        if failure.error_name == "COLUMN_NOT_FOUND" {
            self.schemas.forget();
        }
        match (&*failure.error_name, &*failure.error_type) {
            ("EXCEEDED_TIME_LIMIT", _) => QueryError::TimedOut(limits.time),
            ("UNKNOWN_TRANSACTION" | "TRANSACTION_ALREADY_ABORTED", _) => {
                QueryError::Unavailable(LOST_TRANSACTION.into())
            }
            ("PERMISSION_DENIED", _) if failure.message.contains("session property") => {
                self.sets_properties.store(false, Ordering::Relaxed);
                QueryError::Unavailable(PROPERTY_DENIED.into())
            }
            (
                "QUERY_QUEUE_FULL"
                | "QUERY_REJECTED"
                | "ABANDONED_QUERY"
                | "USER_CANCELED"
                | "ADMINISTRATIVELY_KILLED"
                | "ADMINISTRATIVELY_PREEMPTED",
                _,
            ) => QueryError::Unavailable(failure.message),
            // A query that needs too much memory, or trips the planner, can be rewritten.
            ("GENERIC_INTERNAL_ERROR", _) | (_, "USER_ERROR" | "INSUFFICIENT_RESOURCES") => {
                QueryError::Invalid(failure.message)
            }
            _ => QueryError::Unavailable(failure.message),
        }
    }
}

#[async_trait]
impl Database for Trino {
    fn dialect(&self) -> Dialect {
        Dialect::Trino
    }

    async fn schema(&self, role: Option<&str>) -> Result<Arc<Schema>, QueryError> {
        refuse_role(role, Dialect::Trino)?;
        let schema = async {
            let version = self.schemas.version(introspect::version(self)).await?;
            self.schemas.get(None, version, introspect::read(self)).await
        };
        schema.await.map_err(QueryError::of_set_up)
    }

    fn lagging_schemas(&self) -> Option<&SchemaCache> {
        Some(&self.schemas)
    }

    async fn run(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError> {
        refuse_role(session.role.as_deref(), Dialect::Trino)?;
        let _permit = wait_for_turn(&self.queries, session.limits.time).await?;
        with_retries(|| self.run_once(sql, session)).await
    }

    /// Trino does not list a user's rights, so this asks whether a write would be allowed.
    async fn privileges(&self) -> Result<Privileges, QueryError> {
        let about = format!(
            "SELECT current_user, connector_name FROM system.metadata.catalogs WHERE catalog_name = {}",
            Dialect::Trino.literal(&self.address.catalog)
        );
        let [user, connector] = self.inspect(&about, CONTROL_TIME).await?.pop().unwrap_or_default();
        let (schema, mut excess) = (self.schema(None).await?, Vec::new());
        let stores_rows = !matches!(&*connector, "tpch" | "tpcds");
        if let Some(table) = schema.catalog.tables().iter().find(|table| stores_rows && !table.is_view()) {
            let name = &table.sql_name;
            let write = format!("EXPLAIN (TYPE VALIDATE) INSERT INTO {name} SELECT * FROM {name}");
            match self.inspect::<1>(&write, CONTROL_TIME).await {
                Ok(_) => excess.push(format!("can write to {name}")),
                Err(QueryError::Invalid(_)) => {}
                Err(other) => return Err(other),
            }
        }
        Ok(Privileges {
            user,
            excess,
            role_sql: include_str!("../../../deploy/roles/trino.json"),
            is_unchecked: false,
            revoke_sql: None,
        })
    }
}

/// Both causes show before the statement starts, so each attempt may have the whole time limit.
async fn with_retries<F: Future<Output = Result<Table, QueryError>>>(
    attempt: impl Fn() -> F,
) -> Result<Table, QueryError> {
    for _ in 1..ATTEMPTS {
        match attempt().await {
            Err(QueryError::Unavailable(cause)) if cause == LOST_TRANSACTION || cause == PROPERTY_DENIED => {}
            outcome => return outcome,
        }
    }
    attempt().await
}

fn header_value(text: &str) -> HeaderValue {
    HeaderValue::from_str(text).expect("a duration or a zone's name is printable")
}
