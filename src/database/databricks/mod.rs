//! Databricks, through a SQL warehouse's statement API. Each statement is a session of its own.

mod address;
mod client;
mod credentials;
mod decode;
mod introspect;
mod statement;
mod time_zone;
mod unity;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use chrono::Utc;
use chrono_tz::Tz;
use moka::future::Cache;
use tokio::sync::Semaphore;

use self::address::Address;
use self::client::Client;
use self::time_zone::Zone;
use super::pool::{self, wait_for_turn};
use super::schema::{INSPECTION_TIME, SchemaCache};
use super::text::first_columns;
use super::{Database, Limits, Privileges, QueryError, Schema, Session, Tag, UrlError, refuse_role};
use crate::domain::{Dialect, Table};
use crate::net::Network;
use crate::sql::CheckedSql;

/// An administrator can change the warehouse's zone.
const ZONE_LIFETIME: Duration = Duration::from_secs(3600);
const MISSING_NAMES: [&str; 2] = ["TABLE_OR_VIEW_NOT_FOUND", "UNRESOLVED_COLUMN"];

pub(super) struct Databricks {
    client: Arc<Client>,
    queries: Semaphore,
    schemas: SchemaCache,
    zone: Cache<(), Zone>,
    /// Whether Unity Catalog was seen to list the tables.
    has_unity: AtomicBool,
}

impl Databricks {
    pub fn new(url: &str, variable: &dyn Fn(&str) -> Option<String>) -> Result<Self, UrlError> {
        Ok(Self {
            client: Arc::new(Client::new(Address::parse(url, variable)?, Network::new(variable))),
            queries: Semaphore::new(pool::QUERIES),
            schemas: SchemaCache::new(),
            zone: Cache::builder().time_to_live(ZONE_LIFETIME).build(),
            has_unity: false.into(),
        })
    }

    /// The first columns of one of Tally's own statements. NULL is empty text.
    async fn inspect<const N: usize>(&self, sql: &str) -> Result<Vec<[String; N]>, QueryError> {
        let session = Session::new(Limits::whole(INSPECTION_TIME), Utc::now().with_timezone(&Tz::UTC));
        let table = match statement::run(&self.client, sql, &Session { tag: Tag::CATALOG, ..session }).await {
            Err(QueryError::TimedOut(_)) => return Err(pool::silent()),
            table => table?,
        };
        Ok(first_columns(&table))
    }

    /// It takes the warehouse, so it is asked only along with a query that needs it.
    async fn zone(&self) -> Result<Zone, QueryError> {
        let read = async {
            let [name] = self.inspect("SELECT current_timezone()").await?.pop().unwrap_or_default();
            Zone::parse(&name).ok_or_else(|| {
                QueryError::NeedsSetup(format!(
                    "Tally does not know the warehouse's time zone, {name}. Set its TIMEZONE to a name such as UTC."
                ))
            })
        };
        self.zone.try_get_with((), read).await.map_err(|error| (*error).clone().of_set_up())
    }
}

#[async_trait]
impl Database for Databricks {
    fn dialect(&self) -> Dialect {
        Dialect::Databricks
    }

    async fn schema(&self, role: Option<&str>) -> Result<Arc<Schema>, QueryError> {
        refuse_role(role, Dialect::Databricks)?;
        self.schemas.get(None, String::new(), introspect::read(self)).await.map_err(QueryError::of_set_up)
    }

    fn lagging_schemas(&self) -> Option<&SchemaCache> {
        Some(&self.schemas)
    }

    async fn run(&self, sql: &CheckedSql, session: &Session) -> Result<Table, QueryError> {
        refuse_role(session.role.as_deref(), Dialect::Databricks)?;
        let _permit = wait_for_turn(&self.queries, session.limits.time).await?;
        let (schema, business) = (self.schema(None).await?, session.now.timezone());
        let local = match time_zone::localized(sql.as_str(), &schema.catalog, business) {
            Some(local) if Some(self.zone().await?) != Zone::parse(business.name()) => Some(local?),
            _ => None,
        };
        let text = local.as_deref().unwrap_or(sql.as_str());
        let ran = statement::run(&self.client, text, session).await;
        let mut table = ran.inspect_err(|error| {
            if matches!(error, QueryError::Invalid(words) if MISSING_NAMES.iter().any(|it| words.contains(it))) {
                self.schemas.forget();
            }
        })?;
        if time_zone::has_instants(&table) {
            self.zone().await?.show(&mut table, local.is_some());
        }
        Ok(table)
    }

    /// A failure is no reason to say no: the caller will meet it too, and report it.
    async fn has_free_catalog(&self) -> bool {
        self.has_unity.load(Ordering::Relaxed) || unity::is_offered(&self.client).await.unwrap_or(true)
    }

    async fn ping(&self) -> Result<(), QueryError> {
        unity::user(&self.client).await.map(drop)
    }

    async fn privileges(&self) -> Result<Privileges, QueryError> {
        unity::privileges(&self.client).await
    }
}
