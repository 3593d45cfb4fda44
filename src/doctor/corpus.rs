//! Whether the corpus still fits the database: its names, its examples and their charts.

use std::sync::Arc;

use futures::StreamExt;

use super::Check;
use super::check::counted;
use crate::chart::ChartError;
use crate::database::{QueryError, Reader};
use crate::domain::{ChartChoice, Query, Table};
use crate::service::Source;

const AT_ONCE: usize = 4;

pub async fn examine(name: &str, source: &Source, reader: &Reader) -> Vec<Check> {
    let ignored = source.agent.knowledge.warnings(reader.catalog()).await.into_iter();
    let ignored = ignored
        .map(|what| Check::warning(name, what, "Correct that in the corpus. Until then it is ignored."));
    let metrics = super::metrics::examine(name, &source.agent.knowledge, reader).await;
    ignored.chain(examples(name, source, reader).await).chain(metrics).collect()
}

async fn examples(name: &str, source: &Source, reader: &Reader) -> Vec<Check> {
    let examples = source.agent.knowledge.examples().await;
    if examples.is_empty() {
        return vec![Check::skipped(
            name,
            "There are no examples. `tally learn --corpus FOLDER` drafts some.",
        )];
    }
    let trials = futures::stream::iter(&examples).map(|(id, query)| fault(name, source, reader, id, query));
    let faults: Vec<Check> = trials.buffered(AT_ONCE).filter_map(std::future::ready).collect().await;
    if faults.is_empty() {
        let done = if reader.dialect().is_paid() {
            "passed the guard. None was run, as that would cost money"
        } else {
            "ran"
        };
        return vec![Check::ok(name, format!("{} {done}.", counted(examples.len(), "example")))];
    }
    faults
}

/// Where queries cost money, `sql` is only priced, and without the policy, which would take samples.
pub async fn trial(reader: &Reader, sql: &str) -> Result<Table, QueryError> {
    let whole = reader.restriction().map_or(reader, |restriction| &restriction.whole);
    match reader.dialect().is_paid() {
        true => whole.estimate(sql).await.map(|_| Table::default()),
        false => reader.query(sql).await,
    }
}

async fn fault(name: &str, source: &Source, reader: &Reader, id: &str, query: &Query) -> Option<Check> {
    let table = match trial(reader, &query.sql).await {
        Ok(table) => table,
        Err(error) => {
            let remedy = "Correct its sql in examples.yaml, or remove it.";
            return Some(Check::failed(name, format!("The example {id} does not run. {error}"), remedy));
        }
    };
    let ChartChoice::Spec(spec) = &query.chart else { return None };
    if table.is_blank() {
        return None;
    }
    match source.agent.charts.draw(spec, Arc::new(table), &query.title, reader.now().date_naive()).await {
        Err(why @ (ChartError::Invalid(_) | ChartError::NoSuchColumn { .. })) => {
            let remedy = "Correct its chart in examples.yaml.";
            Some(Check::warning(
                name,
                format!("The example {id} has a chart that cannot be drawn. {why}"),
                remedy,
            ))
        }
        // A broken renderer is the chart check's to report.
        _ => None,
    }
}
