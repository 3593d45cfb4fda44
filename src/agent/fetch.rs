//! Runs one query, with the audit beside it.

use std::sync::Arc;

use futures::FutureExt;

use super::Turn;
use crate::audit::{self, Whole};
use crate::database::QueryError;
use crate::domain::profile::Profiles;
use crate::domain::{ChartChoice, Event, Finding, Query, QueryResult, Step, Table};
use crate::sql::resolve;

/// Rows, and all that the checks learnt about them.
#[derive(Clone)]
pub struct Fetched {
    pub table: Arc<Table>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    /// Present when a `LIMIT` or the row cap left rows out.
    pub whole: Option<Whole>,
    /// Why there is nothing, when there is nothing.
    pub why_blank: Option<String>,
}

impl Fetched {
    pub fn is_wrong(&self) -> bool {
        self.findings.iter().any(Finding::is_wrong)
    }
}

impl Turn<'_> {
    pub(super) async fn fetch(
        &self,
        sql: &str,
        profiles: &Profiles,
        question: Option<&str>,
    ) -> Result<Fetched, QueryError> {
        self.progress.send(Event::Sql(sql.to_owned()));
        let _step = self.progress.start(Step::Run);
        let (reader, settings) = (self.reader, &self.agent.audit);
        let rows = async {
            let mut table = reader.query(sql).await?;
            audit::mark_derivations(&mut table, sql, reader.catalog());
            let (whole, why_blank) = tokio::join!(
                audit::beyond_limit(reader, sql, &table, settings),
                audit::explain_blank(reader, sql, &table, settings),
            );
            Ok::<_, QueryError>((table, whole, why_blank))
        };
        let checks = audit::check(reader, profiles, sql, question, settings).map(Ok);
        let ((table, whole, why_blank), audit) = tokio::try_join!(rows.boxed(), checks.boxed())?;
        Ok(Fetched { table: Arc::new(table), findings: audit.findings, notes: audit.notes, whole, why_blank })
    }

    /// The whole way from a settled query to its result.
    pub(super) async fn run(&self, query: Query) -> Result<QueryResult, QueryError> {
        if query.chart != ChartChoice::None {
            self.agent.charts.warm();
        }
        let tables = resolve::tables(&query.sql, self.reader.catalog());
        let (profiles, notes) = self.agent.knowledge.profiles(self.reader, &tables, self.progress).await;
        let question = Some(query.title.as_str()).filter(|title| !title.is_empty());
        let mut fetched = self.fetch(&query.sql, &profiles, question).await?;
        fetched.notes.extend(notes);
        let picture = self.picture(&query, &fetched).await;
        Ok(self.present(query, fetched, picture))
    }
}
