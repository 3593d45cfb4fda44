//! The metrics that one asker may use, compiled against what is known of their tables.

use std::sync::Arc;

use itertools::Itertools;

use super::{Knowledge, Scope};
use crate::database::Reader;
use crate::domain::Progress;
use crate::metrics::{self, Compiled, Compiler, Declined, Metrics, Request};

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

    async fn with_compiler<T>(
        &self,
        reader: &Reader,
        requests: &[Request],
        progress: &Progress,
        compile: impl FnOnce(Compiler) -> T,
    ) -> T {
        let metrics = &self.metrics(reader).await;
        let tables = requests.iter().flat_map(|request| metrics.tables_of(request)).unique().collect_vec();
        let (profiles, _) = &self.profiles(Scope::from(reader), &tables, progress).await;
        let (catalog, calendar, today) =
            (reader.catalog(), self.settings.calendar, reader.now().date_naive());
        compile(Compiler { metrics, catalog, profiles, calendar, today })
    }
}
