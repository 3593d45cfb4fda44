//! A turn's steps as progress notifications. They hold only the steps' names, and so no value.

use std::convert::Infallible;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::mpsc;

use crate::domain::{Event, Progress};

/// A long step is reported again this often, as many clients give up on a silent call.
const REPEAT_EVERY: Duration = Duration::from_secs(10);

/// The future sends what the `Progress` hears, if the request asked for that. Dropping it ends the reports.
pub fn channel(context: &RequestContext<RoleServer>) -> (Progress, impl Future<Output = Infallible>) {
    let (sender, mut labels) = mpsc::unbounded_channel();
    let progress = Progress::new(move |event| {
        if let Event::Started(step) = event {
            let _ = sender.send(step.label());
        }
    });
    let reporting = async move {
        if let Some(token) = context.meta.get_progress_token() {
            let mut label = "Starting".to_owned();
            for count in 1u32.. {
                let report = ProgressNotificationParam::new(token.clone(), count.into()).with_message(&label);
                if context.peer.notify_progress(report).await.is_err() {
                    break;
                }
                match tokio::time::timeout(REPEAT_EVERY, labels.recv()).await {
                    Ok(Some(next)) => label = next,
                    Ok(None) => break,
                    Err(_) => {}
                }
            }
        }
        std::future::pending().await
    };
    (progress, reporting)
}
