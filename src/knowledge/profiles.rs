//! The profiles that a query's checks need, made first if they are missing.

use std::sync::Arc;

use itertools::Itertools;
use tokio::time::Instant;

use super::profiler::{Depth, Snapshot, Wanted};
use super::{Knowledge, Scope};
use crate::domain::profile::Profiles;
use crate::domain::{Progress, TableDef, name_words};
use crate::sql::resolve::resolve;
use crate::{locale, say};

impl Knowledge {
    /// Profiles that cover the tables which `sql` reads, and notes for the asker.
    pub async fn profiles_for<'a>(
        &self,
        scope: impl Into<Scope<'a>>,
        sql: &str,
        progress: &Progress,
    ) -> (Arc<Profiles>, Vec<String>) {
        let scope = scope.into();
        let (read, is_listing) = resolve(sql, scope.visible).map_or((Vec::new(), false), |query| {
            let (read, adds_up) = (query.tables(), query.blocks().any(|block| query[block].aggregated));
            let is_listing = read.len() == 1 && !adds_up;
            (read.iter().map(|table| table.sql_name.clone()).collect(), is_listing)
        });
        // What only scans can find, such as repeats, bears on totals and joins.
        self.profiles_to(if is_listing { Depth::Outline } else { Depth::Full }, scope, &read, progress).await
    }

    /// Profiles that cover `tables`, and notes for the asker.
    pub async fn profiles<'a>(
        &self,
        scope: impl Into<Scope<'a>>,
        tables: &[String],
        progress: &Progress,
    ) -> (Arc<Profiles>, Vec<String>) {
        self.profiles_to(Depth::Full, scope.into(), tables, progress).await
    }

    async fn profiles_to(
        &self,
        depth: Depth,
        scope: Scope<'_>,
        tables: &[String],
        progress: &Progress,
    ) -> (Arc<Profiles>, Vec<String>) {
        let (deadline, reader) = (Instant::now() + self.settings.wait(), scope.whole);
        let (corpus, all) = (&self.corpus().await, scope.visible.tables());
        let read: Vec<&TableDef> = tables.iter().filter_map(|name| scope.visible.table(name)).collect();
        let own = read.iter().map(|table| table.sql_name.clone()).collect_vec();
        // A stale total, or a table that stopped, shows only beside the others.
        let is_few = all.len() <= self.settings.tables * 2 && !read.is_empty();
        let others = if is_few { all.iter().collect() } else { Vec::new() };
        self.profiler.known(reader.catalog(), corpus).await;
        let tables = &self.profiler.affordable(reader, &own, &others, deadline).await;
        self.profiler.ensure(Wanted { reader, corpus, tables, depth }, deadline, progress).await;
        let awaited: &[String] = if depth == Depth::Full { &own } else { &[] };
        let (snapshot, doubted) = self.profiler.confirmed(awaited, deadline).await;
        let mut profiles = match self.cached_schema_index(scope, corpus).await {
            Some(schema_index) => schema_index.written(scope, &snapshot.profiles).profiles,
            None => scope.profiles(&snapshot.profiles, corpus),
        };
        // Rows may have been repeated since a key was learnt. A view can read any table.
        let reads_view = read.iter().any(|table| table.is_view());
        for table in doubted.iter().filter(|table| reads_view || own.contains(table)) {
            if let Some(profile) = Arc::make_mut(&mut profiles).tables.get_mut(table) {
                Arc::make_mut(profile).unique_keys.clear();
            }
        }
        (profiles, self.unchecked(&read, depth, &snapshot))
    }

    pub(super) fn unchecked(&self, tables: &[&TableDef], depth: Depth, snapshot: &Snapshot) -> Vec<String> {
        let is_checked = |table: &TableDef| {
            snapshot.records.get(&table.sql_name).is_some_and(|it| it.finished || depth == Depth::Outline)
        };
        let names = tables
            .iter()
            .filter(|table| !table.is_view() && !is_checked(table))
            .map(|table| &table.name)
            .collect_vec();
        if names.is_empty() || !self.settings.profile {
            return Vec::new();
        }
        let tables =
            locale::some_of(names.iter().map(|name| name_words(name).join(" ")), names.len() as u64, 3);
        vec![say!("check-not-profiled", tables = tables)]
    }
}
