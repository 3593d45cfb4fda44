//! The metrics that one asker may use, compiled against what is known of their tables.

use std::sync::Arc;

use itertools::Itertools;

use super::Knowledge;
use crate::database::Reader;
use crate::domain::Progress;
use crate::metrics::{self, Compiled, Compiler, Declined, Metrics, Period, Request};
use crate::sql::resolve;

impl Knowledge {
    /// The days of a period in words, by the business's calendar.
    pub fn period(&self, reader: &Reader, words: &str) -> Result<Period, Declined> {
        self.settings.calendar.period(words, reader.now().date_naive())
    }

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
        let metrics = &self.metrics(reader).await;
        let tables = requests.iter().flat_map(|request| metrics.tables_of(request)).unique().collect_vec();
        let (profiles, _) = &self.profiles(reader, &tables, progress).await;
        let (catalog, calendar, today) =
            (reader.catalog(), self.settings.calendar, reader.now().date_naive());
        let withheld_exclusions =
            &self.schema_index(reader.into(), &self.corpus().await).await.withheld_exclusions;
        let compiler = Compiler { metrics, catalog, profiles, withheld_exclusions, calendar, today };
        let compiled = compile(compiler)?;
        // Only now are the joined tables known, whose profiles show whether their keys repeat.
        let read = resolve::tables(compiled.as_ref(), catalog);
        if tables.is_empty() || read.iter().all(|table| profiles.table(table).is_some()) {
            return Ok(compiled);
        }
        compile(Compiler { profiles: &self.profiles(reader, &read, progress).await.0, ..compiler })
    }
}
