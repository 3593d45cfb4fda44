//! Builds the service from the settings.

use std::sync::Arc;

use anyhow::Result;
use secrecy::ExposeSecret;

use crate::agent::{Agent, PlanCache};
use crate::chart::Charts;
use crate::config::{Config, Misuse};
use crate::knowledge::{CorpusSource, Knowledge};
use crate::service::Service;
use crate::store::Store;
use crate::{database, model, sample};

const SAMPLE_NOTE: &str =
    "From Tally's built-in sample shop, not your data. Set TALLY_DATABASE_URL to use your own.";

pub async fn service(config: &Config) -> Result<Arc<Service>> {
    let settings = &config.settings;
    let variable = |name: &str| config.variable(name);
    let limits = settings.limits.for_turns()?;
    let model = model::connect(&settings.model, &variable).map_err(misuse)?;
    let store = Store::open(&config.state).await?;

    let is_sample = config.database_url.is_none();
    let url = match &config.database_url {
        Some(url) => url.expose_secret().to_owned(),
        None => format!("sqlite:{}", sample::database(&config.state).await?.display()),
    };
    let database = database::connect(&url).map_err(misuse)?;
    let corpus = match &config.corpus {
        Some(folder) => CorpusSource::Folder(folder.clone()),
        None if is_sample => CorpusSource::Embedded(sample::CORPUS),
        None => CorpusSource::None,
    };
    let id = if is_sample { "sample".into() } else { database_id(&url) };
    let knowledge =
        Knowledge::new(corpus, store.clone(), id, settings.knowledge.clone(), &variable).map_err(misuse)?;

    let agent = Agent {
        model,
        knowledge,
        charts: Charts::new(settings.charts.clone()),
        audit: settings.audit.clone(),
        plans: PlanCache::new(settings.limits.cached_plans),
    };
    let source_note = is_sample.then(|| SAMPLE_NOTE.into());
    let service = Service { agent, database, store, clock: config.clock.clone(), limits, source_note };
    service.tidy().await?;
    Ok(Arc::new(service))
}

/// Names a database in the state: the same from any folder, and after a change of password.
fn database_id(url: &str) -> String {
    if let Some(path) = url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:")) {
        return format!("sqlite:{}", std::path::absolute(path).unwrap_or_else(|_| path.into()).display());
    }
    let Ok(url) = url::Url::parse(url) else { return String::new() };
    let (host, port) = (url.host_str().unwrap_or_default(), url.port().unwrap_or_default());
    format!("{}@{host}:{port}{}", url.username(), url.path())
}

fn misuse(error: impl std::fmt::Display) -> Misuse {
    Misuse(error.to_string())
}
