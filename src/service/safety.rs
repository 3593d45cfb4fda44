//! What must hold before Tally serves other people.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::{FutureExt, StreamExt, stream};
use itertools::Itertools;

use super::{Service, Source};
use crate::access::{Policy, Rights};
use crate::database::{Privileges, QueryError, Reader};
use crate::knowledge::Scope;
use crate::sql::Refusal;
use crate::sql::policy::{Content, Contents, Level, Rules};

/// The doctor's sampling stops after this long. The remaining tables are sampled before they are first read.
const SAMPLING_TIME: Duration = Duration::from_secs(3);
/// If a database's check takes longer than this at start-up, it is checked before its first question.
const START_UP_PATIENCE: Duration = Duration::from_secs(5);
const TABLES_AT_ONCE: usize = 2;

/// How one database is protected: the user's privileges, the protected columns and any policy mistakes.
#[derive(Clone, Debug, Default)]
pub struct Safety {
    pub privileges: Privileges,
    pub protected: Vec<Protected>,
    /// Where the policy does not fit the database, as sentences.
    pub mistakes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protected {
    /// The column's name, as `table.column`.
    pub column: String,
    /// Whether the column is denied. Otherwise it is masked.
    pub denied: bool,
}

impl Service {
    pub(super) async fn safety(&self, source: &Source) -> Result<Safety, QueryError> {
        let privileges = source.database.privileges().await?;
        let mut mistakes = self.faults_in_policy(source).await?;
        let (reader, _) = self.open(source, &source.policy.unconfined()).await?;
        mistakes.extend(source.policy.idle_names(reader.catalog()));
        let Ok(Rights { rules, .. }) = unconfined(&source.policy, &reader).await else {
            return Ok(Safety { privileges, protected: Vec::new(), mistakes });
        };
        let sampled = sample(&source.policy, &rules, &reader.without_allowance()).await;
        Ok(Safety { privileges, protected: protected(&rules, &sampled), mistakes })
    }

    /// Logs what is protected. The error says why Tally must not serve, and how to mend that.
    pub async fn check_before_serving(&self) -> Result<(), String> {
        for source in self.sources.all() {
            source.awaits_check.store(true, Ordering::Release);
            source.agent.knowledge.stay();
            let checking = async {
                if source.database.has_free_catalog().await {
                    return self.check_source(source).await.map(|verdict| verdict.map(Some));
                }
                tracing::info!(
                    "{} will be checked before its first question, so that it can sleep",
                    source.name
                );
                Ok(Ok(None))
            };
            let checked = tokio::time::timeout(START_UP_PATIENCE, checking).await;
            match checked.unwrap_or(Err(QueryError::TimedOut(START_UP_PATIENCE))) {
                Ok(verdict) => {
                    if let Some(reader) = verdict? {
                        self.prepare(source, &reader).await;
                    }
                }
                Err(QueryError::NeedsSetup(mistake)) => return Err(mistake),
                Err(error) => {
                    tracing::warn!("{} will be checked before its first question. {error}", source.name)
                }
            }
        }
        Ok(())
    }

    /// Checks that the database is safe to serve, if Tally is serving and it has yet to pass.
    pub(super) async fn check_once(&self, source: &Source) -> Result<Result<(), String>, QueryError> {
        if !source.awaits_check.load(Ordering::Acquire) {
            return Ok(Ok(()));
        }
        match self.check_source(source).await? {
            Ok(reader) => self.prepare(source, &reader).await,
            Err(why) => return Ok(Err(why)),
        }
        Ok(Ok(()))
    }

    /// A reader under no policy if the database is safe to serve, or else why it is not.
    async fn check_source(&self, source: &Source) -> Result<Result<Reader, String>, QueryError> {
        let (name, privileges) = (&source.name, source.database.privileges().await?);
        if !privileges.excess.is_empty() {
            return Ok(Err(format!(
                "the database user {} {}, so Tally will not serve with it. {}",
                privileges.user,
                privileges.excess.join(", "),
                privileges.remedy()
            )));
        }
        if privileges.is_unchecked {
            tracing::warn!("{name} does not list its user's rights. See that the user can only read");
        }
        if let Some(fault) = self.faults_in_policy(source).await?.into_iter().next() {
            return Ok(Err(fault));
        }
        let (reader, _) = self.open(source, &source.policy.unconfined()).await?;
        Ok(Ok(reader.in_background()))
    }

    /// The flag is cleared last, so that the next turn does the work if this is cut short.
    async fn prepare(&self, source: &Source, reader: &Reader) {
        self.take_up(source, reader).await;
        source.awaits_check.store(false, Ordering::Release);
    }

    /// Logs what is protected, takes up what is stored, and starts the background work. It reads no table.
    async fn take_up(&self, source: &Source, reader: &Reader) {
        let Source { name: database, policy, agent, .. } = source;
        policy.idle_names(reader.catalog()).iter().for_each(|idle| tracing::warn!("{idle}"));
        let Ok(Rights { rules, .. }) = unconfined(policy, reader).await else { return };
        let protected = protected(&rules, &HashMap::new());
        for (denied, what) in [(true, "denied"), (false, "masked")] {
            let list = protected.iter().filter(|own| own.denied == denied).map(|own| &own.column).join(", ");
            tracing::info!(
                database,
                "columns {what} by name: {}",
                if list.is_empty() { "none" } else { &list }
            );
        }
        policy.pii_scanner.restore(reader, self.store.clone(), agent.knowledge.database_id().into()).await;
        let Rules { catalog: visible, unprofiled: filtered, masked, .. } = &*rules;
        agent.knowledge.prepare(Scope { whole: reader, visible, filtered, masked }).await;
    }

    /// For a process that answers many questions, but only the operator's.
    pub fn profile_in_background(&self) {
        self.sources.all().iter().for_each(|source| source.agent.knowledge.stay());
    }

    /// Finds mistakes in the policy that would make every query of some role fail.
    async fn faults_in_policy(&self, source: &Source) -> Result<Vec<String>, QueryError> {
        let mut faults = Vec::new();
        for grant in [source.policy.unconfined()].into_iter().chain(source.policy.each_role()) {
            let (own, whole) = self.open(source, &grant).await?;
            faults.extend(source.policy.rights(grant, own.catalog(), whole.catalog()).await.err());
        }
        Ok(faults.iter().map(ToString::to_string).unique().collect())
    }
}

async fn unconfined(policy: &Policy, reader: &Reader) -> Result<Rights, Refusal> {
    policy.rights(policy.unconfined(), reader.catalog(), reader.catalog()).await
}

/// The contents of as many tables as there is time for.
async fn sample(policy: &Policy, rules: &Rules, reader: &Reader) -> HashMap<String, Arc<Contents>> {
    let mut samples = Vec::new();
    for table in rules.catalog.tables().iter().filter(|table| !table.is_view()) {
        let name = table.sql_name.clone();
        samples.push(
            async move { Some((name.clone(), policy.pii_scanner.contents(reader, &name).await.ok()?)) }
                .boxed(),
        );
    }
    let sampling = stream::iter(samples).buffer_unordered(TABLES_AT_ONCE).boxed();
    sampling.take_until(tokio::time::sleep(SAMPLING_TIME)).filter_map(std::future::ready).collect().await
}

/// Lists the columns that are denied or masked for everyone whose role does not say otherwise.
fn protected(rules: &Rules, sampled: &HashMap<String, Arc<Contents>>) -> Vec<Protected> {
    let mut found = Vec::new();
    for table in rules.catalog.tables() {
        let (rule, contents) = (&rules.tables[&table.sql_name], sampled.get(&table.sql_name));
        let by_content = table.columns.iter().zip(&rule.columns).filter_map(|(column, rule)| {
            match (rule.level, contents.map(|contents| contents.get(&column.name))) {
                (Level::Allowed, _) | (Level::Ordinary, None) => None,
                (
                    Level::Ordinary | Level::Contact,
                    Some(None | Some(Content::Mentions(_) | Content::Lookalikes)),
                ) => None,
                (_, content) => Some((&column.name, content == Some(Some(&Content::Secret)))),
            }
        });
        let all = rule.denied.iter().map(|name| (name, true)).chain(by_content);
        found.extend(
            all.map(|(name, denied)| Protected { column: format!("{}.{name}", table.sql_name), denied }),
        );
    }
    found
}
