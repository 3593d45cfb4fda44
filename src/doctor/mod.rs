//! Checks the whole set-up. One broken part never hides the state of another that can be checked.

mod chart;
mod check;
mod corpus;
mod database;
mod discord;
mod http;
mod metrics;
mod model;
mod remote;
mod set_up;
mod slack;

use std::time::Duration;

use futures::future::LocalBoxFuture;
use futures::stream::FuturesOrdered;
use futures::{FutureExt, StreamExt};

pub use check::{Check, Verdict};

use crate::config::Config;
use crate::service::Service;
use set_up::SetUp;

const PATIENCE: Duration = Duration::from_secs(90);

/// Runs the checks side by side, and tells `report` of them in a fixed order.
pub async fn examine(config: &Config, mut report: impl FnMut(Check)) {
    let SetUp { checks, service, unread_corpora, _scratch } = set_up::examine(config).await;
    checks.into_iter().for_each(&mut report);

    let service: Option<&Service> = service.as_deref();
    let mut running: FuturesOrdered<LocalBoxFuture<Vec<Check>>> = FuturesOrdered::new();
    if let Some(service) = service {
        for admin in service.admin_of_each() {
            let has_corpus = !unread_corpora.contains(&admin.source.name);
            running.push_back(database::examine(config, admin, has_corpus).boxed_local());
        }
    }
    running.extend([
        in_time("model", model::examine(config, service)),
        in_time("slack", slack::examine(config)),
        in_time("discord", discord::examine(config)),
        in_time("http", http::examine(config, service)),
        in_time("chart", chart::examine(config)),
    ]);
    while let Some(checks) = running.next().await {
        checks.into_iter().for_each(&mut report);
    }
}

fn in_time<'a>(
    name: &'a str,
    checks: impl Future<Output = Vec<Check>> + 'a,
) -> LocalBoxFuture<'a, Vec<Check>> {
    let late = move |_| {
        let message = format!("There was no reply within {} seconds.", PATIENCE.as_secs());
        vec![Check::failed(name, message, "Check its address and the network, and run this again.")]
    };
    tokio::time::timeout(PATIENCE, checks).map(move |outcome| outcome.unwrap_or_else(late)).boxed_local()
}
