//! Keeps every inbox entry that this process holds running, and takes over those of dead processes.
//!
//! It forms a cycle with the platforms and the jobs: a platform hands `Chat` what arrives, `Chat` starts a
//! job, and the job posts through that platform.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::convert::Infallible;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::anyhow;
use chrono::Utc;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::concurrency::Slots;
use super::job::Job;
use super::request::{Request, to_json};
use super::retry::until_stored;
use super::{ChatPlatform, Failure, Settings};
use crate::domain::{Origin, locked};
use crate::service::Service;
use crate::store::inbox::{InboxEntry, Lease};
use crate::store::{Store, StoredTurn};

/// How soon a stop, a finished turn or a lapsed lease in another process is noticed.
const POLL: Duration = Duration::from_millis(500);
const TIDY_EVERY: Duration = Duration::from_secs(3600);

/// The chat side of one `tally serve` process.
pub struct Chat {
    pub(super) service: Arc<Service>,
    /// The store holds the inbox and the schedules. Turns are read through the service.
    store: Store,
    pub(super) settings: Settings,
    pub(super) slots: Slots,
    pub(super) platforms: Vec<Arc<dyn ChatPlatform>>,
    owner: String,
    /// Each running entry's stop signal.
    running: Mutex<HashMap<String, CancellationToken>>,
    jobs: TaskTracker,
    entry_finished: Notify,
    abandon: CancellationToken,
    bad_token: OnceLock<String>,
}

/// Marks an entry as running here, until dropped.
pub(super) struct Running {
    chat: Arc<Chat>,
    id: String,
    stop: CancellationToken,
}

impl Chat {
    pub fn new(
        service: Arc<Service>,
        store: Store,
        platforms: Vec<Arc<dyn ChatPlatform>>,
        settings: Settings,
    ) -> Arc<Self> {
        Arc::new(Self {
            service,
            store,
            slots: Slots::new(&settings),
            settings,
            platforms,
            owner: format!("{}-{:016x}", std::process::id(), fastrand::u64(..)),
            running: Mutex::default(),
            jobs: TaskTracker::new(),
            entry_finished: Notify::new(),
            abandon: CancellationToken::new(),
            bad_token: OnceLock::new(),
        })
    }

    /// Serves until `shutdown`, then lets turns finish for a bounded time. Those that do not are
    /// left in the inbox for the next process.
    pub async fn serve(self: &Arc<Self>, shutdown: impl Future<Output = ()>) -> anyhow::Result<()> {
        let _presence = self.store().start_serving().await?;
        let listeners = self.platforms.iter().map(|platform| Arc::clone(platform).listen(Arc::clone(self)));
        let outcome = tokio::select! {
            Err(error) = futures::future::try_join_all(listeners) => Err(error),
            error = self.tend() => Err(error),
            never = self.heartbeat() => match never {},
            () = shutdown => Ok(()),
        };
        self.jobs.close();
        if outcome.is_ok() && !self.jobs.is_empty() {
            tracing::info!("stopping once {} unfinished requests are answered", self.jobs.len());
            tokio::select! {
                _ = timeout(Duration::from_secs_f64(self.settings.drain_seconds), self.jobs.wait()) => {}
                never = self.heartbeat() => match never {},
            }
        }
        self.abandon.cancel();
        self.jobs.wait().await;
        // Should this fail, the leases lapse by themselves.
        let _ = timeout(Duration::from_secs(1), self.store().set_leases(&self.owner, 0)).await;
        outcome
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub(super) fn store(&self) -> &Store {
        &self.store
    }

    /// The id of the last message received, for a platform that does not resend missed ones.
    pub async fn cursor(&self, origin: Origin) -> Option<i64> {
        until_stored(|| self.store.cursor(origin.name())).await
    }

    pub async fn advance_cursor(&self, origin: Origin, message: i64) {
        until_stored(|| self.store.advance_cursor(origin.name(), message)).await;
    }

    async fn heartbeat(&self) -> Infallible {
        loop {
            sleep(Duration::from_secs_f64(self.settings.lease_seconds / 4.0)).await;
            if !self.jobs.is_empty() {
                until_stored(|| self.store().set_leases(&self.owner, self.lease().ends)).await;
            }
        }
    }

    /// Starts the entries and scheduled runs that are due. It returns only if a token is revoked.
    async fn tend(self: &Arc<Self>) -> anyhow::Error {
        let (mut tidy_at, mut last_read) = (Instant::now(), self.lease().now);
        loop {
            if let Some(why) = self.bad_token.get() {
                return anyhow!("{why}");
            }
            for due in until_stored(|| self.store().due_entries(self.lease())).await {
                if due.stopped {
                    self.stop_here(&due.id);
                }
                if self.platform(&due.platform).is_some()
                    && let Some(running) = self.mark_running(&due.id)
                {
                    self.start(running, None);
                }
            }
            let now = self.lease().now;
            let has_gone_back = now < std::mem::replace(&mut last_read, now);
            if has_gone_back || tidy_at <= Instant::now() {
                tidy_at = Instant::now() + TIDY_EVERY;
                let kept_for = (self.settings.remember_seconds * 1000.0) as i64;
                until_stored(|| self.store().forget_entries(kept_for)).await;
                for platform in &self.platforms {
                    self.rewind_schedules(platform.origin()).await;
                    self.queue_digest(platform.origin()).await;
                }
            }
            let mut is_behind = false;
            for platform in &self.platforms {
                is_behind |= self.queue_due_runs(platform.origin()).await;
            }
            sleep(if is_behind { POLL / 20 } else { POLL }).await;
        }
    }

    /// Marks the entry as running here. Returns `None` if it already is.
    pub(super) fn mark_running(self: &Arc<Self>, id: &str) -> Option<Running> {
        let stop = match locked(&self.running).entry(id.to_owned()) {
            Entry::Occupied(_) => return None,
            Entry::Vacant(vacant) => vacant.insert(CancellationToken::new()).clone(),
        };
        Some(Running { chat: Arc::clone(self), id: id.to_owned(), stop })
    }

    pub(super) fn is_running(&self, id: &str) -> bool {
        locked(&self.running).contains_key(id)
    }

    pub(super) fn running_with(&self, prefix: &str) -> usize {
        locked(&self.running).keys().filter(|id| id.starts_with(prefix)).count()
    }

    /// Starts the entry's job, claiming the entry first unless it is already `claimed`.
    pub(super) fn start(&self, running: Running, claimed: Option<InboxEntry>) {
        let job = async move {
            let Running { chat, id, stop } = &running;
            let entry = match claimed {
                None => until_stored(|| chat.store().claim_entry(id, chat.lease())).await,
                claimed => claimed,
            };
            if let Some(entry) = entry {
                chat.carry_out(&entry, stop).await;
            }
        };
        self.jobs.spawn(self.abandon.clone().run_until_cancelled_owned(Box::pin(job)));
    }

    async fn carry_out(&self, entry: &InboxEntry, stop: &CancellationToken) {
        if entry.stopped {
            stop.cancel();
        }
        let request = Request::of(entry);
        if let Some((request, platform)) = request.as_ref().zip(self.platform(&entry.platform)) {
            match (Job { chat: self, platform, entry, request, stop }).run_guarded().await {
                Ok(()) => {}
                Err(Failure::TakenOver) => return,
                Err(Failure::BadToken(why)) => return drop(self.bad_token.set(why)),
                Err(failure) => tracing::error!("{} could not be answered: {failure}", entry.id),
            }
        }
        let spent = to_json(&request.as_ref().map(Request::spent));
        until_stored(|| self.store().finish_entry(entry, &spent, self.lease().now)).await;
        self.entry_finished.notify_waiters();
    }

    pub(super) fn stop_here(&self, id: &str) {
        if let Some(stop) = locked(&self.running).get(id) {
            stop.cancel();
        }
    }

    /// The fencing check. A lease near its end is renewed first, so that nobody can take the entry
    /// over between this check and the call that follows it.
    pub(super) async fn still_holds(&self, entry: &InboxEntry) -> bool {
        let Lease { now, ends, .. } = self.lease();
        until_stored(|| self.store().holds_entry(entry, now.midpoint(ends))).await
            || until_stored(|| self.store().renew_entry(entry, self.lease().ends)).await
    }

    pub(super) async fn must_wait(&self, entry: &InboxEntry) -> bool {
        entry.position > 1 && until_stored(|| self.store().entry_must_wait(entry)).await
    }

    pub(super) async fn wait_for_turn(&self, entry: &InboxEntry) {
        loop {
            let finished = self.entry_finished.notified();
            if !self.must_wait(entry).await {
                return;
            }
            let _ = timeout(POLL, finished).await;
        }
    }

    /// How many requests this process holds.
    pub(super) fn unfinished(&self) -> usize {
        self.jobs.len()
    }

    /// Loads a stored turn, with only its first rows.
    pub(super) async fn stored_turn(&self, id: &str) -> Option<StoredTurn> {
        until_stored(|| self.service.outline(id)).await
    }

    /// Leases follow the real time, even when the service's clock is fixed.
    pub(super) fn lease(&self) -> Lease<'_> {
        let now = Utc::now().timestamp_millis();
        Lease { owner: &self.owner, now, ends: now + (self.settings.lease_seconds * 1000.0) as i64 }
    }

    pub(super) fn platform(&self, name: &str) -> Option<&dyn ChatPlatform> {
        self.platforms.iter().find(|platform| platform.origin().name() == name).map(|platform| &**platform)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        locked(&self.chat.running).remove(&self.id);
    }
}
