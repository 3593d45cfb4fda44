//! What a database holds, remembered until it changes.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::{Duration, Instant};

use moka::future::Cache;
use moka::ops::compute::Op;
use tokio::sync::Mutex;

use super::QueryError;
use crate::domain::{Catalog, Dialect, TableDef};
use crate::sql::Functions;

/// How long reading a schema may take.
pub(super) const INSPECTION_TIME: Duration = Duration::from_secs(120);
/// Row estimates drift with no change of version.
const LIFETIME: Duration = Duration::from_secs(600);
const ROLES: u64 = 64;

#[derive(Debug)]
pub struct Schema {
    pub catalog: Arc<Catalog>,
    pub functions: Functions,
}

impl Schema {
    /// Drops the foreign keys whose parent cannot be read.
    pub(super) fn new(dialect: Dialect, mut tables: Vec<TableDef>, functions: Functions) -> Self {
        let known: HashSet<String> = tables.iter().map(|table| table.sql_name.clone()).collect();
        for table in &mut tables {
            table.foreign_keys.retain(|key| known.contains(&key.table));
        }
        Self { catalog: Arc::new(Catalog::new(dialect, tables)), functions }
    }
}

/// The latest schema of each role, and the version that it was read at.
pub struct SchemaCache {
    schemas: Cache<Option<String>, (String, Arc<Schema>)>,
    /// When the latest check of the version began, and what it found.
    latest_check: Mutex<Option<(Instant, Result<String, QueryError>)>>,
}

impl SchemaCache {
    pub(super) fn new() -> Self {
        let schemas = Cache::builder().max_capacity(ROLES).time_to_live(LIFETIME).build();
        Self { schemas, latest_check: Mutex::default() }
    }

    /// Callers that arrive during one check share the next, so each sees every change made before it came.
    pub async fn version(
        &self,
        check: impl Future<Output = Result<String, QueryError>>,
    ) -> Result<String, QueryError> {
        let arrived = Instant::now();
        let mut latest = self.latest_check.lock().await;
        match &*latest {
            Some((began, version)) if *began > arrived => version.clone(),
            _ => latest.insert((Instant::now(), check.await)).1.clone(),
        }
    }

    /// For an engine whose version can miss a change, once a query suggests that it has.
    pub fn forget(&self) {
        self.schemas.invalidate_all();
    }

    /// Awaits `read` only if `version` is new. Callers that arrive together share one reading.
    pub async fn get(
        &self,
        role: Option<&str>,
        version: String,
        read: impl Future<Output = Result<Schema, QueryError>>,
    ) -> Result<Arc<Schema>, QueryError> {
        let key = role.map(str::to_owned);
        if let Some((_, schema)) = self.schemas.get(&key).await.filter(|(known, _)| *known == version) {
            return Ok(schema);
        }
        let refreshed = self.schemas.entry(key).and_try_compute_with(|entry| async move {
            Ok::<_, QueryError>(match entry {
                Some(entry) if entry.value().0 == version => Op::Nop,
                _ => Op::Put((version, Arc::new(read.await?))),
            })
        });
        let entry = refreshed.await?.into_entry().expect("an entry was kept or put");
        Ok(entry.into_value().1)
    }
}

/// A short stand-in for `facts`, good within one process.
pub(super) fn fingerprint(facts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    facts.hash(&mut hasher);
    hasher.finish()
}

/// `name` as it must be typed on an engine that ignores letter case.
pub(super) fn typed_name(name: &str, dialect: Dialect, is_reserved: impl Fn(&str) -> bool) -> String {
    let plain = name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if plain && !is_reserved(name) && crate::sql::reads_as_name(name, dialect) {
        name.to_owned()
    } else {
        dialect.quote(name)
    }
}
