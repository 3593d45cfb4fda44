//! Bounds the turns that run, and those that wait for a place.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Problem;
use crate::config::http::Settings;

pub const BUSY: &str = "Tally has too many questions waiting. Try again shortly.";

pub struct Admission {
    /// Each turn that runs or waits holds one of these permits.
    tickets: Arc<Semaphore>,
    places: Semaphore,
    turns_at_once: usize,
    queue: usize,
}

pub struct Ticket {
    _held: OwnedSemaphorePermit,
}

impl Admission {
    pub fn new(&Settings { turns_at_once, queue, .. }: &Settings) -> Self {
        let tickets = Arc::new(Semaphore::new(turns_at_once + queue));
        Self { tickets, places: Semaphore::new(turns_at_once), turns_at_once, queue }
    }

    pub fn ticket(&self) -> Result<Ticket, Problem> {
        let held = Arc::clone(&self.tickets).try_acquire_owned();
        held.map(|_held| Ticket { _held }).map_err(|_| Problem::too_many(BUSY, Duration::from_secs(2)))
    }

    /// Waits for a place, first come first served.
    pub async fn run<T>(&self, _ticket: Ticket, turn: impl Future<Output = T>) -> T {
        let _place = self.places.acquire().await;
        turn.await
    }

    pub fn running(&self) -> usize {
        self.turns_at_once - self.places.available_permits()
    }

    pub fn waiting(&self) -> usize {
        (self.turns_at_once + self.queue - self.tickets.available_permits()).saturating_sub(self.running())
    }
}
