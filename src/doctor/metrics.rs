//! Whether each metric, dimension and segment compiles and runs.

use futures::StreamExt;
use itertools::Itertools;

use super::Check;
use super::check::counted;
use crate::database::Reader;
use crate::domain::Progress;
use crate::knowledge::Knowledge;
use crate::metrics::{Definition, Kind, Metrics, Request, TimeUnit};

const AT_ONCE: usize = 4;
/// A dimension or a segment is tried with this many metrics, until one can use it.
const METRICS_TRIED: usize = 50;

pub async fn examine(name: &str, knowledge: &Knowledge, reader: &Reader) -> Vec<Check> {
    let metrics = knowledge.metrics(reader).await;
    let is_tried = |it: &&Definition| it.told().is_some() && it.unsupported.is_none();
    let definitions = metrics.definitions().iter().filter(is_tried).collect_vec();
    let trials = futures::stream::iter(&definitions).map(async |definition| {
        let why = fault(knowledge, reader, &metrics, definition).await?;
        let message = format!("The {} {} does not run. {why}", definition.kind().name(), definition.id);
        Some(Check::failed(name, message, "Correct it in metrics.yaml, or remove it."))
    });
    let mut checks: Vec<Check> = trials.buffered(AT_ONCE).filter_map(std::future::ready).collect().await;
    if checks.is_empty() && !definitions.is_empty() {
        let done = if reader.dialect().is_paid() {
            "compiled. None was run, as that would cost money"
        } else {
            "ran"
        };
        let count = definitions.iter().filter(|it| it.kind() == Kind::Metric).count();
        checks.push(Check::ok(name, format!("{} {done}.", counted(count, "metric"))));
    }
    checks
}

async fn fault(
    knowledge: &Knowledge,
    reader: &Reader,
    metrics: &Metrics,
    definition: &Definition,
) -> Option<String> {
    let id = || vec![definition.id.clone()];
    let of = |metric: &Definition| Request { metrics: vec![metric.id.clone()], ..Request::default() };
    // A recent period keeps the trial cheap. A metric with no time has none.
    let grain = metrics.with_inputs(definition).into_iter().filter_map(|it| it.grain).max();
    let period = match grain.filter(|grain| *grain > TimeUnit::Day) {
        Some(grain) => format!("last {}", grain.words()),
        None => "last 7 days".into(),
    };
    let recent = Request { by: vec!["year".into()], period, ..of(definition) };
    let others = metrics.offered().sorted_by_key(|it| it.table != definition.table).take(METRICS_TRIED);
    let requests = match definition.kind() {
        Kind::Dimension => others.map(|it| Request { by: id(), ..of(it) }).collect(),
        Kind::Segment => others.map(|it| Request { conditions: id(), ..of(it) }).collect(),
        _ if metrics.has_time(definition) => vec![recent],
        _ => vec![of(definition)],
    };
    let (is_paid, mut first) = (reader.dialect().is_paid(), None);
    for request in requests {
        let compiled = match is_paid {
            true => knowledge.compile_unprofiled(reader, &request).await,
            false => knowledge.compile(reader, &request, &Progress::default()).await,
        };
        match compiled {
            Ok(compiled) => {
                return super::corpus::trial(reader, &compiled.sql).await.err().map(|it| it.to_string());
            }
            Err(declined) => first = first.or(Some(declined.to_string())),
        }
    }
    first
}
