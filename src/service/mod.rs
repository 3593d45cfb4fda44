//! What every front end calls.

mod admin;
mod approval;
mod asker;
mod attach;
mod audience;
mod conversations;
mod entry;
mod feedback;
mod files;
mod for_models;
mod language;
mod lessons;
mod listeners;
mod people;
mod queue;
mod review;
mod run;
mod safety;
mod sharing;
mod sources;
mod turn;
mod usage;

use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use futures::future::select_ok;
use tokio_util::task::TaskTracker;

pub use admin::Admin;
pub use conversations::{Listing, Summary, label};
pub use feedback::Rated;
pub use for_models::{Description, Topic};
pub use lessons::{Pending, Ruling, Settled};
pub use listeners::Listeners;
pub use review::Review;
pub use safety::{Protected, Safety};
pub use sharing::Unshareable;
pub use sources::{Source, Sources};

use crate::access::{BudgetSettings, Budgets, People, Retention};
use crate::database::{Limits, ResultMemory, Terms};
use crate::domain::{Answer, Asker, Clock, QueryResult, Question, ResultRef};
use crate::knowledge::SavedReport;
use crate::say;
use crate::store::{RowsWanted, Store, StoredTurn};

type Observer = Box<dyn Fn(&Question, &Answer) + Send + Sync>;

pub struct Service {
    sources: Sources,
    store: Store,
    clock: Clock,
    limits: TurnLimits,
    people: People,
    budgets: Budgets,
    result_memory: Arc<ResultMemory>,
    shelf: files::Shelf,
    retention: Retention,
    operator: String,
    observers: RwLock<Vec<Observer>>,
    /// The audit entries of stopped turns, while they are being written.
    late_entries: TaskTracker,
}

#[derive(Clone, Copy, Debug)]
pub struct TurnLimits {
    pub query: Limits,
    pub time: Duration,
    pub question_characters: usize,
    pub rows_kept: Duration,
    /// What Tally's own samples may scan in a day, of each database that charges for that.
    pub daily_sample_bytes: u64,
    /// How many of a file's values one person may look up in masked columns in a day.
    pub masked_look_ups: usize,
}

/// The settings that apply to every database.
pub struct HouseRules {
    pub people: People,
    pub budgets: BudgetSettings,
    pub retention: Retention,
    /// The name under which the terminal's turns are logged.
    pub operator: String,
}

/// Why something cannot be shown or done, as a sentence for the asker.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unavailable(String);

impl Service {
    pub fn new(sources: Sources, store: Store, clock: Clock, limits: TurnLimits, house: HouseRules) -> Self {
        let HouseRules { people, budgets, retention, operator } = house;
        let budgets = Budgets::new(budgets, store.clone());
        Self {
            sources,
            store,
            clock,
            limits,
            people,
            budgets,
            result_memory: Arc::default(),
            shelf: files::Shelf::default(),
            retention,
            operator,
            observers: RwLock::default(),
            late_entries: TaskTracker::new(),
        }
    }

    /// Tells `observer` of every turn that ends from now on.
    pub fn observe(&self, observer: impl Fn(&Question, &Answer) + Send + Sync + 'static) {
        self.observers.write().unwrap_or_else(PoisonError::into_inner).push(Box::new(observer));
    }

    fn tell_observers(&self, asked: &Question, answer: &Answer) {
        for observer in self.observers.read().unwrap_or_else(PoisonError::into_inner).iter() {
            observer(asked, answer);
        }
    }

    /// Waits until the turns that were stopped are in the audit log, before the process ends.
    pub async fn finish_logging(&self) {
        self.late_entries.close();
        self.late_entries.wait().await;
    }

    /// The account that runs Tally.
    pub fn operator(&self) -> &str {
        &self.operator
    }

    /// One result of [`Self::stored_answer`].
    pub async fn stored_result(&self, of: &ResultRef, asker: &Asker) -> Result<QueryResult, Unavailable> {
        let result = self.stored_answer(&of.answer, asker).await?.results.into_iter().nth(of.position);
        result.ok_or_else(|| Unavailable(say!("refusal-no-such-result")))
    }

    /// An earlier answer with all its rows, if both the asker and their channel may see it.
    pub async fn stored_answer(&self, id: &str, asker: &Asker) -> Result<Answer, Unavailable> {
        let stored = self.stored_turn(id).await.map_err(Unavailable)?;
        let source = self.source_of(&stored).ok_or_else(|| Unavailable(say!("refusal-not-found")))?;
        if !self.may_see(&source, asker, &stored).await.map_err(|error| Unavailable(error.to_string()))? {
            return Err(Unavailable(say!("refusal-not-yours")));
        }
        if stored.rows_expired {
            return Err(Unavailable(say!("refusal-rows-expired")));
        }
        Ok(stored.answer)
    }

    /// Loads a turn with only its first rows. It checks no rights, so the caller decides what may be shown.
    pub async fn outline(&self, id: &str) -> anyhow::Result<Option<StoredTurn>> {
        self.store.turn(id, RowsWanted::First, self.now()).await
    }

    /// The saved reports of the default database.
    pub async fn saved_reports(&self) -> Vec<SavedReport> {
        self.default_source().agent.knowledge.reports().await
    }

    /// The questions about the default database that need no model.
    pub async fn suggestions(&self, asker: &Asker) -> Vec<String> {
        if !self.default_source().database.has_free_catalog().await {
            return Vec::new();
        }
        let Ok(reader) = self.admin().reader_as(asker).await else { return Vec::new() };
        self.default_source().agent.knowledge.suggestions(&reader).await
    }

    /// How many chat requests are unfinished, on all replicas.
    pub async fn backlog(&self) -> anyhow::Result<usize> {
        Ok(self.store.backlog("", "").await?.all)
    }

    /// Fails, with the cause, if the state could not keep a turn.
    pub async fn check_state(&self) -> anyhow::Result<()> {
        self.store.check().await
    }

    /// One that asking would wake counts as answering.
    pub async fn any_database_answers(&self) -> bool {
        let asking = self.sources.all().iter().map(|source| {
            Box::pin(async move {
                match source.database.has_free_catalog().await {
                    true => source.database.ping().await,
                    false => Ok(()),
                }
            })
        });
        select_ok(asking).await.is_ok()
    }

    /// Deletes what has been kept long enough. A command that only reads does not call this.
    pub async fn tidy(&self) {
        self.shelf.tidy().await;
        if let Err(error) = self.retention.enforce(&self.store, self.now()).await {
            tracing::warn!("what has expired was not deleted: {error:#}");
        }
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    fn default_source(&self) -> &Source {
        &self.sources.all()[0]
    }

    /// The database that `turn` asked, if it is still configured.
    fn source_of(&self, turn: &StoredTurn) -> Option<Arc<Source>> {
        self.sources.named(turn.answer.database.as_ref()?)
    }

    fn terms(&self, source: &Source, asker: &Asker) -> Terms {
        let queues = if asker.is_operator() { Vec::new() } else { self.budgets.queues(asker) };
        let result_memory = self.result_memory.clone();
        Terms {
            withholds_values: !source.policy.settings.send_values,
            queues,
            result_memory,
            ..Terms::default()
        }
    }

    fn now(&self) -> i64 {
        self.clock.now().timestamp()
    }
}
