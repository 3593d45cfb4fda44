//! MySQL and MariaDB: a read-only session, set up afresh for each query.

mod decode;
mod introspect;
mod time_zones;

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use futures::TryStreamExt;
use sqlx::mysql::{MySqlConnectOptions, MySqlConnection, MySqlDatabaseError};
use sqlx::{AssertSqlSafe, ConnectOptions, Connection, Either, Executor, Row, SqlSafeStr, Statement};
use tokio::sync::OnceCell;
use tokio::time::{Instant, timeout};

use super::cancel::Canceller;
use super::pool::{self, ANSWER_TIME, GRACE, Lease, Pool, reconnecting};
use super::rows::{MIN_ROW_LIMIT, Rows, rows_to_ask_for};
use super::schema::{INSPECTION_TIME, SchemaCache};
use super::{Database, Limits, Privileges, QueryError, Schema, Session, Tag, UrlError, refuse_role};
use crate::connection::{check_version, mysql_options};
use crate::domain::{Catalog, Column, Dialect, Table};
use crate::sql::CheckedSql;

const TIMED_OUT: [u16; 2] = [1969, 3024];
/// Shutting down, a cluster node that is not ready, a lock's time limit, a deadlock, and killed.
const INTERRUPTED: [u16; 6] = [1053, 1047, 1205, 1213, 1317, 1927];
const UNKNOWN_COLUMN: u16 = 1054;
/// The guard relies on the default quoting, which other modes change.
const FENCES: &str = "SET SESSION sql_mode = IF(@@sql_mode LIKE '%ONLY_FULL_GROUP_BY%', \
    'ONLY_FULL_GROUP_BY,PIPES_AS_CONCAT', 'PIPES_AS_CONCAT'); SET SESSION TRANSACTION READ ONLY";
/// The statements of [`set_up`].
const SET_UP_STATEMENTS: usize = 4;

pub(super) struct MySql {
    options: Arc<MySqlConnectOptions>,
    is_mariadb: OnceCell<bool>,
    queries: Pool<MySqlConnection>,
    inspections: Pool<MySqlConnection>,
    schemas: SchemaCache,
    /// The time zones that the server was found to know.
    known_zones: Mutex<HashSet<String>>,
}

impl MySql {
    pub fn new(url: &str) -> Result<Self, UrlError> {
        // In some other character sets, a backslash can be the second half of a letter.
        let options = mysql_options(url)?.statement_cache_capacity(0).charset("utf8mb4");
        Ok(Self {
            options: Arc::new(options),
            is_mariadb: OnceCell::new(),
            queries: Pool::to_server(pool::QUERIES),
            // A query's limits stay with its connection, so inspections have their own.
            inspections: Pool::to_server(pool::INSPECTIONS),
            schemas: SchemaCache::new(),
            known_zones: Mutex::default(),
        })
    }

    /// Runs Tally's own statements, and returns the rows of them all. NULL is empty text.
    async fn inspect<const N: usize>(
        &self,
        sql: &str,
        time: Duration,
    ) -> Result<Vec<[String; N]>, QueryError> {
        reconnecting(|| async {
            let mut lease = self.inspections.lease(INSPECTION_TIME, 0, self.options.connect()).await?;
            let rows =
                timeout(time, lease.connection.fetch_all(AssertSqlSafe(Tag::CATALOG.before(sql)))).await;
            let rows =
                rows.map_err(|_| pool::silent()).and_then(|rows| rows.map_err(QueryError::unavailable));
            let rows = rows.map_err(|error| lease.first_failure(error))?;
            lease.release();
            Ok(rows.iter().map(|row| std::array::from_fn(|index| decode::text(row, index))).collect())
        })
        .await
    }

    /// Fails for an engine that only speaks the protocol.
    async fn is_mariadb(&self) -> Result<bool, QueryError> {
        let identify = async {
            let version = self.inspect::<1>("SELECT VERSION()", ANSWER_TIME).await?.concat().concat();
            check_version(&version)?;
            Ok::<_, QueryError>(version.contains("MariaDB"))
        };
        self.is_mariadb.get_or_try_init(|| identify).await.copied()
    }

    async fn run_once(&self, sql: &str, session: &Session) -> Result<Table, QueryError> {
        let (limits, set_up) = (session.limits, set_up(session, self.is_mariadb().await?));
        let mut lease = self.queries.lease(limits.time, 0, self.options.connect()).await?;
        let canceller = self.fence(&mut lease, session).await?;
        // Preparing proves that the text is a single statement, and one that returns rows.
        let (sql, deadline) = (session.tag.before(sql), Instant::now() + limits.time);
        let prepared =
            timeout(limits.time + GRACE, lease.connection.prepare(AssertSqlSafe(&*sql).into_sql_str())).await;
        let prepared = prepared.map_err(|_| QueryError::TimedOut(limits.time))?;
        let columns = match prepared.map_err(|error| lease.first_failure(self.failure(error, &limits))) {
            Ok(prepared) if !prepared.columns().is_empty() => decode::columns(prepared.columns()),
            refused => {
                // Nothing runs, and after a restart the connection's number is another's.
                canceller.disarm();
                let error = refused.err().unwrap_or(QueryError::Invalid("it is not a query".into()));
                if matches!(error, QueryError::Invalid(_)) {
                    lease.release();
                }
                return Err(error);
            }
        };
        let script = session.tag.before(&format!("{set_up}; {sql}\n; ROLLBACK"));
        let table =
            timeout(limits.time + GRACE, self.fetch(&mut lease.connection, script, columns, limits)).await;
        // Some functions return a value, and no error, when the time limit interrupts them.
        let table =
            table.ok().filter(|_| Instant::now() < deadline).ok_or(QueryError::TimedOut(limits.time))?;
        let is_clean = match &table {
            // The query's own LIMIT overrides the session's, so any number of rows may remain.
            Ok(table) => !table.truncated,
            Err(_) => {
                let rollback = lease.connection.execute(AssertSqlSafe(session.tag.before("ROLLBACK")));
                matches!(timeout(GRACE, rollback).await, Ok(Ok(_)))
            }
        };
        if is_clean {
            canceller.disarm();
            lease.release();
        }
        table
    }

    /// Readies a connection for its first query. Dropping what it returns cancels whatever runs on it.
    async fn fence(
        &self,
        lease: &mut Lease<'_, MySqlConnection>,
        session: &Session,
    ) -> Result<Canceller, QueryError> {
        let id = match lease.server_id {
            Some(id) => id,
            None => {
                let script = AssertSqlSafe(session.tag.before(&format!("{FENCES}; SELECT CONNECTION_ID()")));
                let rows =
                    timeout(pool::start_time(session.limits.time), lease.connection.fetch_all(script)).await;
                let rows = rows.map_err(|_| pool::silent())?.map_err(QueryError::unavailable)?;
                let id = rows.first().and_then(|row| decode::text(row, 0).parse().ok());
                *lease.server_id.insert(id.ok_or_else(|| QueryError::unavailable(sqlx::Error::RowNotFound))?)
            }
        };
        let options = Arc::clone(&self.options);
        Ok(Canceller::new(async move {
            let mut connection = options.connect().await?;
            connection.execute(AssertSqlSafe(Tag::CATALOG.before(&format!("KILL QUERY {id}")))).await?;
            connection.close().await
        }))
    }

    /// Unprepared, values arrive in the server's own text, whatever their type.
    async fn fetch(
        &self,
        connection: &mut MySqlConnection,
        script: String,
        prepared_columns: Vec<Column>,
        limits: Limits,
    ) -> Result<Table, QueryError> {
        let (mut rows, mut columns, mut ended) = (Rows::new(limits), None, 0);
        let mut stream = connection.fetch_many(AssertSqlSafe(script));
        loop {
            match stream.try_next().await.map_err(|error| self.failure(error, &limits)) {
                Ok(Some(Either::Left(_))) => ended += 1,
                Ok(Some(Either::Right(row))) => {
                    let columns = columns.get_or_insert_with(|| decode::columns(row.columns()));
                    if !rows
                        .push(decode::values(&row, columns).map_err(|error| self.failure(error, &limits))?)?
                    {
                        break;
                    }
                }
                Ok(None) => break,
                Err(error) if ended < SET_UP_STATEMENTS => return Err(error.of_set_up()),
                Err(error) => return Err(error),
            }
        }
        Ok(rows.into_table(columns.unwrap_or(prepared_columns)))
    }

    fn failure(&self, error: sqlx::Error, limits: &Limits) -> QueryError {
        match error.as_database_error().and_then(|error| error.try_downcast_ref::<MySqlDatabaseError>()) {
            Some(reported) if TIMED_OUT.contains(&reported.number()) => QueryError::TimedOut(limits.time),
            Some(reported) if !INTERRUPTED.contains(&reported.number()) => {
                if reported.number() == UNKNOWN_COLUMN {
                    self.schemas.forget();
                }
                QueryError::Invalid(reported.message().to_owned())
            }
            _ => QueryError::unavailable(error),
        }
    }
}

#[async_trait]
impl Database for MySql {
    fn dialect(&self) -> Dialect {
        Dialect::MySql
    }

    async fn schema(&self, role: Option<&str>) -> Result<Arc<Schema>, QueryError> {
        refuse_role(role, Dialect::MySql)?;
        self.is_mariadb().await?;
        let version = self.schemas.version(introspect::version(self)).await?;
        self.schemas.get(None, version, introspect::read(self)).await
    }

    fn lagging_schemas(&self) -> Option<&SchemaCache> {
        Some(&self.schemas)
    }

    async fn run(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError> {
        refuse_role(session.role.as_deref(), Dialect::MySql)?;
        reconnecting(|| self.run_once(sql.as_str(), session)).await
    }

    async fn check_time_zones(
        &self,
        sql: &CheckedSql,
        catalog: &Catalog,
        session: &Session,
    ) -> Result<(), QueryError> {
        time_zones::check(self, sql, catalog, session).await
    }

    async fn privileges(&self) -> Result<Privileges, QueryError> {
        self.is_mariadb().await?;
        let user = self.inspect::<1>("SELECT CURRENT_USER()", ANSWER_TIME).await?.concat().concat();
        let grants = self.inspect::<1>("SHOW GRANTS", ANSWER_TIME).await?;
        let excess = grants.iter().filter_map(|[grant]| beyond_reading(grant)).collect();
        Ok(Privileges {
            user,
            excess,
            role_sql: include_str!("../../../deploy/roles/mysql.sql"),
            is_unchecked: false,
            revoke_sql: None,
        })
    }
}

/// Opens the query's transaction, under its limits and clock.
fn set_up(Session { limits, now, .. }: &Session, is_mariadb: bool) -> String {
    let [zone, offset] =
        [now.timezone().name(), &now.format("%:z").to_string()].map(|text| Dialect::MySql.literal(text));
    // By default MariaDB ends a recursion after 1,000 steps, and returns what it has by then.
    let flavoured = match is_mariadb {
        true => format!("max_statement_time = {:.3}, max_recursive_iterations", limits.time.as_secs_f64()),
        false => format!("max_execution_time = {}, cte_max_recursion_depth", limits.time.as_millis()),
    };
    // A server knows named zones only if its zone tables were loaded.
    format!(
        "SET SESSION {flavoured} = {}, sql_select_limit = {}, group_concat_max_len = {}, timestamp = {}, \
         time_zone = IF(CONVERT_TZ('2020-01-01', '+00:00', {zone}) IS NULL, {offset}, {zone}); \
         {FENCES}; START TRANSACTION READ ONLY",
        u32::MAX,
        rows_to_ask_for(limits),
        limits.bytes.clamp(MIN_ROW_LIMIT, 1 << 29) + 1,
        now.format("%s%.6f"),
    )
}

/// Reads a line of `SHOW GRANTS`. The end of the line can hold a password's hash, and is dropped.
fn beyond_reading(grant: &str) -> Option<String> {
    let (rights, rest) = grant.strip_prefix("GRANT ")?.split_once(" ON ")?;
    let without_columns: String = rights.split(['(', ')']).step_by(2).collect();
    let harmless = ["USAGE", "SELECT", "SHOW VIEW", "SHOW DATABASES"];
    let beyond: Vec<&str> =
        without_columns.split(',').map(str::trim).filter(|right| !harmless.contains(right)).collect();
    let object = rest.split(" TO ").next()?;
    (!beyond.is_empty()).then(|| format!("holds {} on {object}", beyond.join(", ")))
}
