//! Decides when tables are profiled, and how long a question waits for that.

mod background;
mod cost;
mod job;
mod state;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::{Notify, OnceCell};
use tokio::time::Instant;

use self::job::Job;
pub use self::state::{Listed, Snapshot};
use self::state::{Pending, Record, State};
use super::Settings;
use super::corpus::Corpus;
use super::profiling::sampling::{Lanes, QUICK, Sampler};
use crate::database::Reader;
use crate::domain::{Catalog, Progress, Purpose, Step, StepTimer, locked};
use crate::store::Store;

/// How much of a large table's profile is needed. A small table is always profiled in full.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// What a sample shows, which takes no scan.
    Outline,
    Full,
}

/// The tables that are wanted, and how.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub reader: &'a Reader,
    pub corpus: &'a Arc<Corpus>,
    pub tables: &'a [String],
    pub depth: Depth,
}

pub struct Profiler {
    store: Store,
    database: String,
    settings: Settings,
    lanes: Lanes,
    loaded: OnceCell<()>,
    state: Mutex<State>,
    changed: Notify,
    /// Whether the process goes on running, so that work can be left to the background.
    stays: AtomicBool,
    sweeping: AtomicBool,
    /// Held while tables are counted to choose among them, so that questions share the work.
    weighing: tokio::sync::Mutex<()>,
}

impl Profiler {
    pub fn new(store: Store, database: String, settings: Settings) -> Arc<Self> {
        let (lanes, loaded, state, changed, stays, sweeping, weighing) = Default::default();
        Arc::new(Self { store, database, settings, lanes, loaded, state, changed, stays, sweeping, weighing })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    fn stays(&self) -> bool {
        self.stays.load(Ordering::Acquire)
    }

    fn sampler<'a>(&'a self, reader: &'a Reader) -> Sampler<'a> {
        let (whole_rows, quick_time) = (self.settings.whole_rows, self.stretched(QUICK));
        Sampler { reader, lanes: &self.lanes, whole_rows, quick_time, is_background: false }
    }

    /// A longer wait than the default means a slower database, so `time` grows in proportion.
    fn stretched(&self, time: Duration) -> Duration {
        time.mul_f64(self.settings.wait().div_duration_f64(Settings::default().wait()).max(1.0))
    }

    /// What is known now, with nothing read from the database.
    pub async fn known(&self, catalog: &Catalog, corpus: &Arc<Corpus>) -> Arc<Snapshot> {
        if !self.settings.profile {
            return self.state().snapshot.clone();
        }
        self.loaded.get_or_init(|| self.load()).await;
        let dropped = self.state().follow(catalog, corpus, self.settings.whole_rows);
        if !dropped.is_empty() {
            self.save(dropped.into_iter().map(|table| (table, None)).collect()).await;
        }
        self.state().snapshot.clone()
    }

    async fn load(&self) {
        let stored = self.store.profiles(&self.database).await;
        let stored = stored.inspect_err(|error| tracing::warn!("cannot read stored profiles: {error:#}"));
        let read =
            |(table, json): (String, String)| Some((table, Arc::new(serde_json::from_str(&json).ok()?)));
        let mut state = self.state();
        state.replace(stored.unwrap_or_default().into_iter().filter_map(read).collect());
        state.inherited = state.snapshot.records.keys().cloned().collect();
    }

    async fn save(&self, records: Vec<(String, Option<String>)>) {
        if let Err(error) = self.store.save_profiles(&self.database, &records).await {
            tracing::warn!("cannot store profiles: {error:#}");
        }
    }

    /// Waits, until `deadline` at most, for those of the tables that have no profile to serve meanwhile.
    /// Those that are only due for a refresh are profiled in the background.
    pub async fn ensure(
        self: &Arc<Self>,
        wanted: Wanted<'_>,
        deadline: Instant,
        progress: &Progress,
    ) -> Arc<Snapshot> {
        let known = self.known(wanted.reader.catalog(), wanted.corpus).await;
        if !self.settings.profile {
            return known;
        }
        let (mut step, mut is_first): (Option<StepTimer>, _) = (None, true);
        loop {
            let changed = self.changed.notified();
            // A job that was under way may have left only an outline.
            let is_outlined =
                |table: &String| wanted.depth == Depth::Full && self.state().outlined.contains(table);
            if (std::mem::take(&mut is_first) || wanted.tables.iter().any(is_outlined))
                && let Some(job) = self.claim(wanted, false)
            {
                tokio::spawn(async move { job.run(&|_| ()).await });
            }
            let Some((until, is_slow)) = self.awaited(wanted, deadline) else {
                step.iter_mut().for_each(|step| step.set_completed(true));
                return self.state().snapshot.clone();
            };
            if is_slow && step.is_none() {
                step = Some(progress.start(Step::Profile));
            }
            if tokio::time::timeout_at(until.min(deadline), changed).await.is_err()
                && Instant::now() >= deadline
            {
                return self.state().snapshot.clone();
            }
        }
    }

    /// Waits, until `deadline` at most, for the first check of those `tables` that an earlier process read
    /// whole, as only such profiles can clear a query. Also returns every table whose learnt keys are in doubt.
    pub async fn confirmed(&self, tables: &[String], deadline: Instant) -> (Arc<Snapshot>, Vec<String>) {
        loop {
            let changed = self.changed.notified();
            {
                let state = self.state();
                let inherited = |table: &String| {
                    state.snapshot.profiles.tables.get(table).filter(|_| state.inherited.contains(table))
                };
                let is_awaited = |table: &String| {
                    state.pending.contains_key(table) && inherited(table).is_some_and(|it| !it.sampled)
                };
                if !tables.iter().any(is_awaited) || Instant::now() >= deadline {
                    let has_keys =
                        |table: &&String| inherited(table).is_some_and(|it| !it.unique_keys.is_empty());
                    return (
                        state.snapshot.clone(),
                        state.inherited.iter().filter(has_keys).cloned().collect(),
                    );
                }
            }
            tokio::time::timeout_at(deadline, changed).await.ok();
        }
    }

    /// Waits for the work on `tables` that questions have given up on, until `deadline` at most.
    pub async fn finished(&self, tables: &[String], deadline: Instant) {
        loop {
            let changed = self.changed.notified();
            let is_pending = |table: &String| self.state().pending.get(table).is_some_and(|it| it.is_awaited);
            if !tables.iter().any(is_pending) || tokio::time::timeout_at(deadline, changed).await.is_err() {
                return;
            }
        }
    }

    /// Until when the tables are worth waiting for, and whether any needs more than a check.
    fn awaited(&self, wanted: Wanted<'_>, deadline: Instant) -> Option<(Instant, bool)> {
        let State { pending, snapshot, .. } = &mut *self.state();
        let mut found = None;
        for table in wanted.tables {
            let has_record = snapshot.records.contains_key(table);
            let is_served = has_record && wanted.depth == Depth::Outline && self.stays();
            let Some(pending) = pending.get_mut(table).filter(|it| it.is_awaited && !is_served) else {
                continue;
            };
            let until = *pending.awaited_until.get_or_insert(deadline);
            if until > Instant::now() {
                let (latest, is_slow) = found.unwrap_or((until, false));
                found = Some((latest.max(until), is_slow || pending.studying || !has_record));
            }
        }
        found
    }

    /// Takes on the tables that are due and that nobody is working on.
    fn claim(self: &Arc<Self>, wanted: Wanted<'_>, afresh: bool) -> Option<Job> {
        let (mut state, now) = (self.state(), Instant::now());
        let (mut tables, mut is_for_turn) = (Vec::new(), false);
        for table in wanted.tables {
            if state.pending.contains_key(table) {
                continue;
            }
            let due = state.due.get(table).copied();
            let is_lacking = wanted.depth == Depth::Full && state.outlined.remove(table);
            if afresh || is_lacking || due.is_none_or(|due| due <= now) {
                // A one-shot command ends before a check behind it would, so it waits for that.
                let is_served =
                    self.stays() && state.snapshot.records.get(table).is_some_and(|it| it.finished);
                let is_awaited = (is_lacking || due.is_none()) && !is_served;
                state
                    .pending
                    .insert(table.clone(), Pending { is_awaited, awaited_until: None, studying: false });
                is_for_turn |= is_awaited;
                tables.push(table.clone());
            }
        }
        drop(state);
        if tables.is_empty() {
            return None;
        }
        let reader = wanted.reader.for_purpose(Purpose::Profile);
        let reader = if is_for_turn { reader } else { reader.in_background() };
        let held = Mutex::new(tables.iter().cloned().collect());
        Some(Job {
            held,
            profiler: self.clone(),
            reader,
            corpus: wanted.corpus.clone(),
            tables,
            depth: wanted.depth,
            afresh,
            is_background: !is_for_turn,
        })
    }

    /// Profiles every table now, however long that takes.
    pub async fn profile_all(
        self: &Arc<Self>,
        reader: &Reader,
        corpus: &Arc<Corpus>,
        done: &(dyn Fn(usize) + Sync),
    ) -> Arc<Snapshot> {
        self.known(reader.catalog(), corpus).await;
        let tables: Vec<String> =
            reader.catalog().tables().iter().map(|table| table.sql_name.clone()).collect();
        if self.settings.profile
            && let Some(job) =
                self.claim(Wanted { reader, corpus, tables: &tables, depth: Depth::Full }, true)
        {
            job.run(done).await;
        }
        self.state().snapshot.clone()
    }
}
