//! Builds the service from the settings.

mod identity;

use std::sync::Arc;

use anyhow::Result;
use secrecy::ExposeSecret;
use tokio::task::JoinHandle;

use crate::access::Policy;
use crate::agent::{Agent, PlanCache};
use crate::chart::Charts;
use crate::config::{Config, ConfigError};
use crate::domain::{Asker, Dialect};
use crate::knowledge::{CorpusSource, Knowledge};
use crate::service::{HouseRules, Service, Source, Sources};
use crate::store::Store;
use crate::{database, knowledge, model, sample};
use identity::Identity;

const SAMPLE_NOTE: &str =
    "From Tally's built-in sample shop, not your data. Set TALLY_DATABASE_URL to use your own.";

pub async fn service(config: &Config) -> Result<Arc<Service>> {
    Ok(service_and_store(config).await?.0)
}

/// For a command that may end without reading the database. It waits until the database's columns are
/// noted, by which what it teaches is recognised at another address.
pub async fn service_for_teaching(config: &Config) -> Result<Arc<Service>> {
    let (service, _, noting) = build(config).await?;
    futures::future::join_all(noting).await;
    Ok(service)
}

/// Chat keeps its inbox in the same store, and shares the service's connections to it.
pub async fn service_and_store(config: &Config) -> Result<(Arc<Service>, Store)> {
    build(config).await.map(|(service, store, _)| (service, store))
}

async fn build(config: &Config) -> Result<(Arc<Service>, Store, Vec<JoinHandle<()>>)> {
    let settings = &config.settings;
    let variable = |name: &str| config.variable(name);
    let limits = settings.checked_limits()?;
    let model = model::connect(&settings.model, &variable).map_err(config_error)?;
    let databases = config.databases()?;
    let store = store(config).await?;
    let charts = Arc::new(Charts::new(settings.charts.clone()));

    let (mut sources, has_default) = (Vec::new(), databases.iter().any(|named| named.is_default));
    let (several, mut identities) = (databases.len() > 1, Vec::new());
    for named in databases {
        let is_sample = named.url.is_none();
        let url = match &named.url {
            Some(url) => url.expose_secret().to_owned(),
            None => format!("sqlite:{}", sample::database(&config.state).await?.display()),
        };
        let identity = Identity::of(&named);
        let corpus = match named.corpus {
            Some(folder) => CorpusSource::Folder(folder),
            None if is_sample => CorpusSource::Embedded(sample::CORPUS),
            None => CorpusSource::None,
        };
        let id = identity.id.clone();
        let own = knowledge::Settings { calendar: settings.calendar, ..settings.knowledge.clone() };
        let knowledge = Knowledge::new(corpus, store.clone(), id, own, &variable);
        let agent = Agent {
            model: model.clone(),
            knowledge: knowledge.map_err(config_error)?,
            charts: charts.clone(),
            checks: settings.audit.clone(),
            keys: Default::default(),
            plans: PlanCache::new(settings.limits.cached_plans, store.clone()),
        };
        let database = database::connect_through(&url, &variable).map_err(config_error)?;
        identities.push((identity, database.clone()));
        sources.push(Source {
            policy: policy(config, &named.name, database.dialect())?.into(),
            awaits_check: false.into(),
            database,
            agent,
            note: is_sample
                .then(|| SAMPLE_NOTE.into())
                .or(several.then(|| format!("Database: {}", named.name))),
            name: named.name,
            channels: named.channels,
        });
    }
    let house = HouseRules {
        people: settings.access.clone(),
        budgets: settings.budgets.clone(),
        retention: settings.retention,
        operator: variable("USER").or(variable("USERNAME")).unwrap_or_else(|| "terminal".into()),
    };
    let service =
        Service::new(Sources::new(sources, has_default), store.clone(), config.clock.clone(), limits, house);
    if let Some(role) = variable("TALLY_ROLE").filter(|role| !service.has_role(role)) {
        return Err(
            ConfigError(format!("TALLY_ROLE is {role:?}, which is not one of the policy's roles")).into()
        );
    }
    config.ignored_variables.iter().for_each(|doubt| tracing::warn!("{doubt}"));
    let noting = identity::recognise_all(identities, &store).await;
    Ok((Arc::new(service), store, noting))
}

fn policy(config: &Config, database: &str, dialect: Dialect) -> Result<Policy, ConfigError> {
    let (place, settings) = match config.settings.databases.get(database).and_then(|own| own.policy.as_ref())
    {
        Some(own) => (format!("databases.{database}.policy"), own),
        None => ("policy".into(), &config.settings.policy),
    };
    let (role, user) = (config.variable("TALLY_ROLE"), config.variable("TALLY_AS_USER"));
    let terminal = (role.is_some() || user.is_some()).then(|| Asker {
        role,
        user: user.unwrap_or_default(),
        ..Asker::operator()
    });
    Policy::new(settings.clone(), dialect, terminal)
        .map_err(|mistake| ConfigError(format!("{place}: {mistake}")))
}

pub async fn store(config: &Config) -> Result<Store> {
    match &config.state_url {
        Some(url) => Store::connect(url.expose_secret()).await,
        None => Store::open(&config.state).await,
    }
}

fn config_error(error: impl std::fmt::Display) -> ConfigError {
    ConfigError(error.to_string())
}
