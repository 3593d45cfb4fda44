//! The metrics that one asker may use, compiled against what is known of their tables.

use std::sync::Arc;

use itertools::Itertools;
use tokio::time::Instant;

use super::Knowledge;
use crate::database::Reader;
use crate::domain::Progress;
use crate::domain::profile::Profiles;
use crate::investigate::{Dimensions, Figure};
use crate::metrics::{self, Calendar, Compiled, Compiler, Declined, Metrics, Request};
use crate::sql::resolve;

/// A search that lacks a key misses all behind it, so it waits longer for profiles than a question does.
const SEARCH_WAITS: u32 = 4;

impl Knowledge {
    pub async fn metrics(&self, reader: &Reader) -> Arc<Metrics> {
        let corpus = self.corpus().await;
        match corpus.metrics.is_empty() {
            true => Arc::default(),
            false => self.schema_index(reader.into(), &corpus).await.metrics.clone(),
        }
    }

    pub async fn compile(
        &self,
        reader: &Reader,
        request: &Request,
        progress: &Progress,
    ) -> Result<Compiled, Declined> {
        self.with_compiler(reader, std::slice::from_ref(request), progress, |it| it.compile(request)).await
    }

    /// Puts a subquery in the place of each `metric('…')`.
    pub async fn expand_metrics(
        &self,
        reader: &Reader,
        sql: &str,
        progress: &Progress,
    ) -> Result<String, Declined> {
        match &metrics::requests_in(sql)?[..] {
            [] => Ok(sql.to_owned()),
            requests => self.with_compiler(reader, requests, progress, |it| it.expand(sql)).await,
        }
    }

    /// Compiles with declared and written keys alone, which reads no row.
    pub async fn compile_unprofiled(&self, reader: &Reader, request: &Request) -> Result<Compiled, Declined> {
        self.with_compiler(reader, &[], &Progress::default(), |it| it.compile(request)).await
    }

    async fn with_compiler<T: AsRef<str>>(
        &self,
        reader: &Reader,
        requests: &[Request],
        progress: &Progress,
        compile: impl Fn(Compiler) -> Result<T, Declined>,
    ) -> Result<T, Declined> {
        let metrics = self.metrics(reader).await;
        let tables = requests.iter().flat_map(|request| metrics.tables_of(request)).unique().collect_vec();
        let (profiles, _) = &self.profiles(reader, &tables, progress).await;
        let compiled = self.with_profiles(reader, profiles, &compile).await?;
        // Only now are the joined tables known, whose profiles show whether their keys repeat.
        let read = resolve::tables(compiled.as_ref(), reader.catalog());
        if tables.is_empty() || read.iter().all(|table| profiles.table(table).is_some()) {
            return Ok(compiled);
        }
        self.with_profiles(reader, &self.profiles(reader, &read, progress).await.0, compile).await
    }

    async fn with_profiles<T>(
        &self,
        reader: &Reader,
        profiles: &Profiles,
        work: impl Fn(Compiler) -> T,
    ) -> T {
        let metrics = &self.metrics(reader).await;
        let (catalog, calendar, today) = (reader.catalog(), self.calendar(), reader.now().date_naive());
        let withheld_exclusions =
            &self.schema_index(reader.into(), &self.corpus().await).await.withheld_exclusions;
        work(Compiler { metrics, catalog, profiles, withheld_exclusions, calendar, today })
    }

    pub fn calendar(&self) -> Calendar {
        self.settings.calendar
    }

    /// What `figure` can be split by. Each table's profile may show keys that lead to further tables.
    pub async fn dimensions(&self, reader: &Reader, figure: &Figure<'_>, progress: &Progress) -> Dimensions {
        let (mut tables, deadline) = (Vec::new(), Instant::now() + self.settings.wait() * SEARCH_WAITS);
        let is_open = |table: &str| !reader.needs_approval(table);
        loop {
            let (mut profiles, mut unprofiled) = self.profiles(reader, &tables, progress).await;
            if !unprofiled.is_empty() {
                self.profiler.finished(&tables, deadline).await;
                (profiles, unprofiled) = self.profiles(reader, &tables, progress).await;
            }
            let (dimensions, reached) =
                self.with_profiles(reader, &profiles, |it| Dimensions::of(figure, it, &is_open)).await;
            let known = tables.len();
            tables = tables.into_iter().chain(reached).unique().collect();
            if tables.len() == known {
                return Dimensions { is_partial: !unprofiled.is_empty(), ..dimensions };
            }
        }
    }
}
