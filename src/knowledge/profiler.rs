//! Keeps profiles: stores them, notices when they are out of date, and makes new ones in the background.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures::StreamExt;
use futures::future::join_all;
use futures::stream::FuturesUnordered;
use serde::{Deserialize, Serialize};
use tokio::sync::{Notify, OnceCell};
use tokio::time::Instant;

use super::corpus::Corpus;
use super::study::sampling::{Lanes, Sampler, Size};
use super::study::{Labels, Study};
use super::{Settings, text};
use crate::database::{QueryError, Reader};
use crate::domain::profile::{Profiles, TableProfile};
use crate::domain::{Catalog, Dialect, Progress, Step, TableDef};
use crate::store::Store;

/// Tables studied together, and so held in memory together.
const BATCH: usize = 40;
/// Catches the changes that no stamp shows.
const KEPT_FOR_SECONDS: i64 = 24 * 3600;
/// How soon a table that could not be read is tried again.
const RETRY_AFTER: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// A hash of all that the profile was made from, but for the rows.
    definition: String,
    /// Changes when the rows do.
    stamp: String,
    studied_at: i64,
    /// False while the scans of a large table are still to come.
    pub finished: bool,
    profile: Arc<TableProfile>,
    pub labels: Labels,
}

/// Every profile at one moment. Replaced, never changed.
#[derive(Default)]
pub struct Snapshot {
    pub profiles: Arc<Profiles>,
    pub records: HashMap<String, Arc<Record>>,
}

pub struct Profiler {
    store: Store,
    database: String,
    settings: Settings,
    lanes: Lanes,
    loaded: OnceCell<()>,
    state: Mutex<State>,
    changed: Notify,
    sweeping: AtomicBool,
}

#[derive(Default)]
struct State {
    snapshot: Arc<Snapshot>,
    /// What `definitions` was worked out from.
    basis: Option<(u64, Arc<Corpus>)>,
    definitions: HashMap<String, String>,
    /// When each table that this process has looked at is next looked at.
    due: HashMap<String, Instant>,
    pending: HashMap<String, Pending>,
}

struct Pending {
    /// Questions wait for the table until then, however many of them ask.
    awaited_until: Instant,
    /// Past checking that the stored profile still holds.
    studying: bool,
}

/// Releases a job's tables however it ends.
struct Job {
    profiler: Arc<Profiler>,
    reader: Reader,
    corpus: Arc<Corpus>,
    tables: Vec<String>,
    /// Study again even what seems unchanged.
    afresh: bool,
}

impl Drop for Job {
    fn drop(&mut self) {
        let mut state = self.profiler.state();
        for table in &self.tables {
            state.pending.remove(table);
        }
        self.profiler.changed.notify_waiters();
    }
}

impl Profiler {
    pub fn new(store: Store, database: String, settings: Settings) -> Arc<Self> {
        let (lanes, loaded, state, changed, sweeping) = Default::default();
        Arc::new(Self { store, database, settings, lanes, loaded, state, changed, sweeping })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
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
        self.state().replace(stored.unwrap_or_default().into_iter().filter_map(read).collect());
    }

    async fn save(&self, records: Vec<(String, Option<String>)>) {
        if let Err(error) = self.store.save_profiles(&self.database, &records).await {
            tracing::warn!("cannot store profiles: {error:#}");
        }
    }

    /// Waits, until `deadline` at most, for those of the tables that this process has not yet
    /// looked at. Those that are merely due are refreshed behind the answer.
    pub async fn ensure(
        self: &Arc<Self>,
        reader: &Reader,
        corpus: &Arc<Corpus>,
        tables: &[String],
        deadline: Instant,
        progress: &Progress,
    ) -> Arc<Snapshot> {
        let known = self.known(reader.catalog(), corpus).await;
        if !self.settings.profile {
            return known;
        }
        if let Some(job) = self.claim(reader, corpus, tables, deadline, false) {
            tokio::spawn(async move { job.run(&|_| ()).await });
        }
        let mut step = None;
        loop {
            let changed = self.changed.notified();
            let (until, is_slow) = {
                let state = self.state();
                let awaited = || {
                    let pending = tables.iter().filter_map(|table| Some((table, state.pending.get(table)?)));
                    pending.filter(|(_, pending)| pending.awaited_until > Instant::now())
                };
                let Some(until) = awaited().map(|(_, pending)| pending.awaited_until).max() else {
                    return state.snapshot.clone();
                };
                (
                    until,
                    awaited().any(|(table, pending)| pending.studying || !known.records.contains_key(table)),
                )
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

    /// Takes on the tables that are due and that nobody is working on.
    fn claim(
        self: &Arc<Self>,
        reader: &Reader,
        corpus: &Arc<Corpus>,
        tables: &[String],
        deadline: Instant,
        afresh: bool,
    ) -> Option<Job> {
        let (mut state, now) = (self.state(), Instant::now());
        let mut claimed = Vec::new();
        for table in tables {
            let due = state.due.get(table).copied();
            if !state.pending.contains_key(table) && (afresh || due.is_none_or(|due| due <= now)) {
                let awaited_until = if due.is_none() { deadline } else { now };
                state.pending.insert(table.clone(), Pending { awaited_until, studying: false });
                claimed.push(table.clone());
            }
        }
        drop(state);
        let job = || Job {
            profiler: self.clone(),
            reader: reader.clone(),
            corpus: corpus.clone(),
            tables: claimed.clone(),
            afresh,
        };
        (!claimed.is_empty()).then(job)
    }

    /// Works slowly through the tables that no question has needed, so that their values can be found.
    pub fn sweep(self: &Arc<Self>, reader: &Reader, corpus: &Arc<Corpus>) {
        let unseen: Vec<String> = {
            let state = self.state();
            let is_wanted = self.settings.profile && reader.dialect() != Dialect::Trino;
            if !is_wanted
                || state.due.len() >= state.definitions.len()
                || self.sweeping.swap(true, Ordering::AcqRel)
            {
                return;
            }
            let tables =
                reader.catalog().tables().iter().filter(|table| !state.due.contains_key(&table.sql_name));
            tables.map(|table| table.sql_name.clone()).collect()
        };
        let (profiler, reader, corpus) = (self.clone(), reader.clone(), corpus.clone());
        tokio::spawn(async move {
            let mut rest = Duration::from_secs(2);
            for batch in unseen.chunks(BATCH / 2) {
                tokio::time::sleep(rest).await;
                let started = Instant::now();
                if let Some(job) =
                    profiler.claim(&reader, &corpus, batch, started + profiler.settings.wait(), false)
                {
                    job.run(&|_| ()).await;
                }
                rest = started.elapsed() * 3;
            }
            profiler.sweeping.store(false, Ordering::Release);
        });
    }

    /// Studies every table now, however long that takes.
    pub async fn study_all(
        self: &Arc<Self>,
        reader: &Reader,
        corpus: &Arc<Corpus>,
        done: &(dyn Fn(usize) + Sync),
    ) -> Arc<Snapshot> {
        self.known(reader.catalog(), corpus).await;
        let tables: Vec<String> =
            reader.catalog().tables().iter().map(|table| table.sql_name.clone()).collect();
        if self.settings.profile
            && let Some(job) = self.claim(reader, corpus, &tables, Instant::now(), true)
        {
            job.run(done).await;
        }
        self.state().snapshot.clone()
    }
}

impl State {
    fn replace(&mut self, records: HashMap<String, Arc<Record>>) {
        let tables = records.iter().map(|(table, record)| (table.clone(), record.profile.clone())).collect();
        self.snapshot = Arc::new(Snapshot { profiles: Arc::new(Profiles { tables }), records });
    }

    /// Drops the profiles of tables that are gone or defined anew, and returns their names.
    fn follow(&mut self, catalog: &Catalog, corpus: &Arc<Corpus>, whole_rows: usize) -> Vec<String> {
        if matches!(&self.basis, Some((print, own)) if *print == catalog.fingerprint() && Arc::ptr_eq(own, corpus))
        {
            return Vec::new();
        }
        self.basis = Some((catalog.fingerprint(), corpus.clone()));
        let notes = corpus.table_notes(catalog);
        let definition = |table: &TableDef| {
            let keys = notes.get(table.sql_name.as_str()).map(|note| note.foreign_keys(table, catalog));
            let made_from = (env!("CARGO_PKG_VERSION"), whole_rows, table, keys.unwrap_or_default());
            (table.sql_name.clone(), text::hash(&serde_json::to_string(&made_from).unwrap_or_default()))
        };
        let definitions: HashMap<String, String> = catalog.tables().iter().map(definition).collect();
        let holds = |table: &String, record: &Record| {
            definitions.get(table) == Some(&record.definition)
                && super::scope::is_intact(&record.profile, catalog)
        };
        let (kept, dropped): (HashMap<_, _>, HashMap<_, _>) =
            self.snapshot.records.clone().into_iter().partition(|(table, record)| holds(table, record));
        self.due.retain(|table, _| {
            definitions.get(table) == self.definitions.get(table) && !dropped.contains_key(table)
        });
        self.definitions = definitions;
        if !dropped.is_empty() {
            self.replace(kept);
        }
        dropped.into_keys().collect()
    }
}

impl Job {
    async fn run(self, done: &(dyn Fn(usize) + Sync)) {
        let marks = HashMap::new();
        let catalog = self.reader.catalog();
        for batch in self.tables.chunks(BATCH) {
            let tables: Vec<&TableDef> = batch.iter().filter_map(|name| catalog.table(name)).collect();
            self.run_batch(&tables, &marks).await;
            done(batch.len());
        }
    }

    async fn run_batch(&self, tables: &[&TableDef], marks: &HashMap<String, String>) {
        let profiler = &*self.profiler;
        let sampler = Sampler {
            reader: &self.reader,
            lanes: &profiler.lanes,
            whole_rows: profiler.settings.whole_rows,
        };
        let sizes = join_all(tables.iter().map(|table| sampler.size(table))).await;
        let (known, now) = (profiler.state().snapshot.clone(), chrono::Utc::now().timestamp());
        let mut stamps: HashMap<&str, String> = HashMap::new();
        let mut outdated = Vec::new();
        for (table, size) in tables.iter().zip(sizes) {
            let name = table.sql_name.as_str();
            match size {
                Ok(size) => {
                    let stamp = stamp(table, &size, marks.get(name), sampler.whole_rows);
                    let holds = |record: &Arc<Record>| {
                        record.finished && record.stamp == stamp && now - record.studied_at < KEPT_FOR_SECONDS
                    };
                    if !self.afresh && known.records.get(name).is_some_and(holds) {
                        self.release(name, profiler.settings.refresh());
                    } else {
                        stamps.insert(name, stamp);
                        outdated.push((*table, size));
                    }
                }
                Err(error) => self.fail(name, &error),
            }
        }
        if outdated.is_empty() {
            return;
        }
        for (_, pending) in
            profiler.state().pending.iter_mut().filter(|(name, _)| stamps.contains_key(name.as_str()))
        {
            pending.studying = true;
        }
        profiler.changed.notify_waiters();

        let study = Study::begin(sampler, &self.corpus, outdated).await;
        for (name, error) in study.failures.iter().filter(|(name, _)| stamps.contains_key(name)) {
            self.fail(name, error);
        }
        let outlines: Vec<(&str, _)> =
            stamps.keys().filter_map(|name| Some((*name, study.outline(name)?))).collect();
        if study.needs_scans() {
            // An older, finished profile says more than a new outline.
            let new = outlines.iter().filter(|(name, _)| !known.records.contains_key(*name));
            self.publish(new.cloned().collect(), &stamps, false).await;
        }
        let study = &study;
        let finishing: FuturesUnordered<_> = outlines
            .into_iter()
            .map(|(name, outline)| async move { (name, study.finish(name, outline).await) })
            .collect();
        let mut finishing = finishing.ready_chunks(BATCH);
        while let Some(finished) = finishing.next().await {
            self.publish(finished, &stamps, true).await;
        }
    }

    /// Stores first, as a one-shot command exits soon after it is let go.
    async fn publish(
        &self,
        studied: Vec<(&str, (TableProfile, Labels))>,
        stamps: &HashMap<&str, String>,
        finished: bool,
    ) {
        let records: Vec<(String, Arc<Record>)> = {
            let state = self.profiler.state();
            // If the schema has moved on, so has the question that wanted these.
            let is_current =
                state.basis.as_ref().is_some_and(|(print, _)| *print == self.reader.catalog().fingerprint());
            let record = |(name, (profile, labels)): (&str, (TableProfile, Labels))| {
                let record = Record {
                    definition: state.definitions.get(name).filter(|_| is_current)?.clone(),
                    stamp: stamps.get(name)?.clone(),
                    studied_at: chrono::Utc::now().timestamp(),
                    finished,
                    profile: Arc::new(profile),
                    labels,
                };
                Some((name.to_owned(), Arc::new(record)))
            };
            studied.into_iter().filter_map(record).collect()
        };
        let stored = records.iter().map(|(name, record)| (name.clone(), serde_json::to_string(record).ok()));
        self.profiler.save(stored.collect()).await;
        {
            let mut state = self.profiler.state();
            let all = state.snapshot.records.clone().into_iter().chain(records.iter().cloned()).collect();
            state.replace(all);
        }
        for (name, _) in records.iter().filter(|_| finished) {
            self.release(name, self.profiler.settings.refresh());
        }
    }

    fn fail(&self, table: &str, error: &QueryError) {
        tracing::debug!(table, timed_out = matches!(error, QueryError::TimedOut(_)), "cannot profile");
        let is_passing = matches!(error, QueryError::Unavailable(_));
        self.release(table, if is_passing { RETRY_AFTER } else { self.profiler.settings.refresh() });
    }

    fn release(&self, table: &str, until_due: Duration) {
        let mut state = self.profiler.state();
        state.pending.remove(table);
        state.due.insert(table.to_owned(), Instant::now() + until_due);
        self.profiler.changed.notify_waiters();
    }
}

/// A large table is costly to study and always being written to, so only growth of about a
/// thousandth counts as a change.
fn stamp(table: &TableDef, size: &Size, mark: Option<&String>, whole_rows: usize) -> String {
    let span = size.key.as_ref().map(|(_, low, high)| high.abs_diff(*low));
    match size.rows {
        Some(rows) if rows > whole_rows => {
            let extent = span.or(table.estimated_rows).unwrap_or(0);
            format!("about {}", ((extent as f64).ln_1p() * 1_000.0).round())
        }
        rows => format!("{rows:?} {span:?} {mark:?}"),
    }
}
