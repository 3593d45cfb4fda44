//! Runs a query that reads attached tables, and writes to no database.
//!
//! Other databases' sides are fetched. They and the files then travel inside the query, if the engine
//! can take them. If not, its own side is fetched too, and SQLite does the rest. A database that is
//! SQLite's already needs neither step.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures::future::try_join_all;
use itertools::Itertools;
use tokio::sync::OnceCell;

use super::guest::{Guest, Rows};
use super::rewrite::{Rewrite, rewritten};
use super::sides::{Side, Splitter, in_place_of, used_columns};
use super::{Attached, OtherDatabase, portable};
use crate::database::restriction::failed_on_a_row;
use crate::database::sqlite::scratch::Scratch;
use crate::database::{Database, Limits, Privileges, QueryError, Schema, SchemaCache, Session, cost};
use crate::domain::{Catalog, Column, ColumnType, Dialect, Table, TableDef, locked};
use crate::say;
use crate::sql::resolve::{RelationId, Resolved, resolve};
use crate::sql::{self, CheckedSql, Refusal};

/// By database and SQL: a side's number, and its rows.
type Fetched = HashMap<(String, String), (usize, Arc<OnceCell<Arc<Table>>>)>;

pub struct Joined {
    database: Arc<dyn Database>,
    own: Arc<Schema>,
    /// With the attached tables.
    pub schema: Arc<Schema>,
    attached: Arc<Attached>,
    /// The checks of a query read the same sides as it did.
    fetched: Mutex<Fetched>,
    scratch: Scratch,
}

/// The tables that a query is given, and the edits that make it read them.
#[derive(Default)]
struct Parts {
    guests: Vec<Guest>,
    rewrites: Vec<Rewrite>,
}

impl Joined {
    pub fn new(database: Arc<dyn Database>, own: Arc<Schema>, attached: Arc<Attached>) -> Self {
        let tables = own.catalog.tables().iter().chain(attached.tables()).cloned().collect();
        let catalog = Arc::new(Catalog::new(database.dialect(), tables));
        let schema = Arc::new(Schema { catalog, functions: own.functions.clone() });
        let scratch = Scratch::new(database.dialect(), database.sqlite_file());
        Self { database, own, schema, attached, fetched: Mutex::default(), scratch }
    }

    /// The files that the query reads and, with `blank`, one row of NULL for each attached table.
    fn tables(&self, query: &Resolved, blank: bool) -> Parts {
        let mut parts = Parts::default();
        let read = query.relations().filter_map(|id| Some((query[id].table()?.sql_name.as_str(), id)));
        let read = read.into_group_map();
        for (number, table) in self.attached.tables().enumerate() {
            let Some(relations) = read.get(table.sql_name.as_str()) else { continue };
            let rows = match self.attached.file(&table.sql_name) {
                Some(file) => Rows::Sheet(file.sheet.clone()),
                None if blank => Rows::Fetched(Arc::default()),
                None => continue,
            };
            let guest = Guest {
                name: format!("tally_table_{number}"),
                columns: table.columns.iter().map(|it| Column::new(&it.name, it.kind)).collect(),
                used: relations
                    .iter()
                    .flat_map(|&id| used_columns(query, id, table))
                    .sorted()
                    .dedup()
                    .collect(),
                rows,
            };
            parts.rewrites.extend(relations.iter().map(|&id| in_place_of(query, id, &guest.name)));
            parts.guests.push(if blank { guest.blanked() } else { guest });
        }
        parts
    }

    /// Fetches the sides of `other`, or else of the turn's own database.
    async fn add_sides(
        &self,
        parts: &mut Parts,
        query: &Resolved<'_>,
        other: Option<&OtherDatabase>,
        session: &Session,
    ) -> Result<(), QueryError> {
        let owns = |table: &TableDef| match other {
            Some(other) => other.original(&table.sql_name).is_some(),
            None => !self.attached.has_table(&table.sql_name),
        };
        let sides = Splitter { query, other, owns: &owns }.sides();
        let fetching = sides.iter().map(|side| self.fetch(side, other, session)).collect_vec();
        for (side, guest) in sides.iter().zip(try_join_all(fetching).await?) {
            parts.rewrites.extend(side.replaced_by(query, &guest.name));
            if parts.guests.iter().all(|earlier| earlier.name != guest.name) {
                parts.guests.push(guest);
            }
        }
        Ok(())
    }

    async fn fetch(
        &self,
        side: &Side,
        other: Option<&OtherDatabase>,
        session: &Session,
    ) -> Result<Guest, QueryError> {
        let key = (other.map(|other| other.prefix.clone()).unwrap_or_default(), side.sql.clone());
        let (number, rows) = {
            let mut fetched = locked(&self.fetched);
            let next = fetched.len();
            fetched.entry(key).or_insert_with(|| (next, Arc::default())).clone()
        };
        let Limits { rows: most, bytes, .. } = self.attached.alone.limits();
        let limits = Limits { rows: most, bytes, ..session.limits };
        let fetching = async || {
            let table = match other {
                Some(other) => other.fetch(&side.sql, limits).await?,
                None => self.run_own(&side.sql, &Session { limits, ..session.clone() }).await?,
            };
            Ok::<_, QueryError>(Arc::new(if table.truncated { table.head(0) } else { table }))
        };
        let table = rows.get_or_try_init(fetching).await?.clone();
        if table.truncated {
            return Err(Refusal::forbidden(say!("files-side-cut", tables = side.tables, rows = most)).into());
        } else if table.columns.len() != side.columns.len() {
            return Err(QueryError::Invalid(format!("name each column that it reads of {}.", side.tables)));
        }
        // Where no value tells a column's type, the catalog may.
        let columns = side.columns.iter().zip(&table.columns).enumerate().map(|(at, (wanted, found))| {
            let is_untold = wanted.kind != ColumnType::Other && table.values(at).all(|it| it.is_null());
            Column::new(&wanted.name, if is_untold { wanted.kind } else { found.kind })
        });
        Ok(Guest {
            name: format!("tally_side_{number}"),
            columns: columns.collect(),
            used: (0..side.columns.len()).collect(),
            rows: Rows::Fetched(table),
        })
    }

    async fn run_own(&self, sql: &str, session: &Session) -> Result<Table, QueryError> {
        let sql = self.check(sql)?;
        match self.database.estimate(&sql, session).await? {
            estimate if estimate > Some(session.limits.scan) => {
                Err(cost::too_costly(estimate, session.limits.scan))
            }
            _ => self.database.run(&sql, session).await,
        }
    }

    fn check(&self, sql: &str) -> Result<CheckedSql, Refusal> {
        sql::check_with(sql, self.dialect(), &self.own.functions)
    }

    /// The query with its guests inside it. `None` if they are too large.
    fn with_literals(&self, query: &Resolved, parts: &Parts) -> Result<Option<CheckedSql>, Refusal> {
        let (mut room, mut tables) = (self.dialect().literal_table.bytes, Vec::new());
        for guest in &parts.guests {
            let Some(table) = guest.as_cte(self.dialect(), room) else { return Ok(None) };
            room = room.saturating_sub(table.len());
            tables.push(table);
        }
        self.check(&rewritten(query, &(0..query.sql.len()), &parts.rewrites))?.after_tables(&tables).map(Some)
    }

    /// The engine's words can quote the statement, so they are taken from one that holds no values.
    async fn without_values(
        &self,
        query: &Resolved<'_>,
        mut parts: Parts,
        session: &Session,
    ) -> Option<QueryError> {
        parts.guests = parts.guests.iter().map(Guest::blanked).collect();
        let sql = self.with_literals(query, &parts).ok()??;
        let tried = match self.dialect().is_paid() {
            true => self.database.estimate(&sql, session).await.err(),
            false => self.database.run(&sql, session).await.err(),
        };
        tried.filter(|error| matches!(error, QueryError::Invalid(_)))
    }

    /// `None` if the query reads nothing that is attached.
    fn resolved(&self, sql: &CheckedSql) -> Result<Option<Resolved<'_>>, Refusal> {
        let query = resolve(sql.as_str(), &self.schema.catalog)?;
        let is_attached =
            |id: RelationId| query[id].table().is_some_and(|it| self.attached.has_table(&it.sql_name));
        let reads_any = query.relations().any(is_attached);
        Ok(reads_any.then_some(query))
    }

    /// `sql` with a row of NULL for each attached table.
    fn blanked(&self, sql: &CheckedSql) -> Result<CheckedSql, Refusal> {
        let Some(query) = self.resolved(sql)? else { return Ok(sql.clone()) };
        Ok(self.with_literals(&query, &self.tables(&query, true))?.unwrap_or_else(|| sql.clone()))
    }
}

#[async_trait]
impl Database for Joined {
    fn dialect(&self) -> Dialect {
        self.database.dialect()
    }

    async fn schema(&self, role: Option<&str>) -> Result<Arc<Schema>, QueryError> {
        let own = self.database.schema(role).await?;
        Ok(if own.catalog.fingerprint() == self.own.catalog.fingerprint() {
            self.schema.clone()
        } else {
            own
        })
    }

    fn lagging_schemas(&self) -> Option<&SchemaCache> {
        self.database.lagging_schemas()
    }

    async fn run(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError> {
        let Some(query) = self.resolved(sql)?.filter(|_| !sql.reads_nothing()) else {
            return self.database.run(&self.blanked(sql)?, session).await;
        };
        let mut parts = self.tables(&query, false);
        for other in &self.attached.others {
            self.add_sides(&mut parts, &query, Some(other), session).await?;
        }
        if self.database.sqlite_file().is_none() {
            if let Some(whole) = self.with_literals(&query, &parts)? {
                return match self.database.run(&whole, session).await {
                    Err(QueryError::Invalid(message)) => Err(self
                        .without_values(&query, parts, session)
                        .await
                        .unwrap_or_else(|| failed_on_a_row(&message))),
                    ran => ran,
                };
            }
            self.add_sides(&mut parts, &query, None, session).await?;
        }
        portable::for_sqlite(&query, &mut parts.rewrites).map_err(|expr| {
            let part = crate::render::text_table::shorten(query.text(expr), 80);
            Refusal::forbidden(say!("files-not-portable", part = part, engine = self.dialect().name()))
        })?;
        let rest = rewritten(&query, &(0..query.sql.len()), &parts.rewrites);
        let mut table = self.scratch.run(parts.guests, &rest, session.limits).await?;
        // SQLite would name a column after its rewritten text.
        let outputs = &query[query.top()].outputs;
        for (column, output) in table.columns.iter_mut().zip(outputs).filter(|_| !query[query.top()].open) {
            column.name =
                if output.name.is_empty() { query.text(output.expr) } else { &output.name }.to_owned();
        }
        Ok(table)
    }

    async fn estimate(&self, sql: &CheckedSql, session: &Session) -> Result<Option<u64>, QueryError> {
        self.database.estimate(&self.blanked(sql)?, session).await
    }

    async fn privileges(&self) -> Result<Privileges, QueryError> {
        self.database.privileges().await
    }

    async fn check_time_zones(
        &self,
        sql: &CheckedSql,
        catalog: &Catalog,
        session: &Session,
    ) -> Result<(), QueryError> {
        self.database.check_time_zones(sql, catalog, session).await
    }
}
