//! How much each person, and the whole bot, may ask in a day and at once.

use std::collections::HashMap;
use std::num::NonZeroU16;
use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::{Duration, Instant};

use chrono::{DateTime, NaiveTime, Timelike};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;

use crate::domain::{Asker, Identity, Origin, Standing, locked};
use crate::say;
use crate::store::Spent;
use crate::store::Store;

/// The store is reread this often, to count what other replicas have spent.
const REREAD_EVERY: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSettings {
    pub person_questions: u64,
    pub person_tokens: u64,
    pub person_queries_at_once: NonZeroU16,
    pub questions: u64,
    pub tokens: u64,
    pub queries_at_once: NonZeroU16,
}

impl Default for BudgetSettings {
    fn default() -> Self {
        let places = |places: u16| places.try_into().expect("it is not zero");
        Self {
            person_questions: 1_000,
            person_tokens: 5_000_000,
            person_queries_at_once: places(4),
            questions: 100_000,
            tokens: 100_000_000,
            queries_at_once: places(16),
        }
    }
}

/// The day's spending, counted in memory so that a burst cannot outrun it. The audit log restores it.
pub struct Budgets {
    settings: BudgetSettings,
    store: Store,
    today: Mutex<Day>,
    /// The start of the day that was last read from the store, and when.
    read: tokio::sync::Mutex<Option<(i64, Instant)>>,
    queue: Arc<Semaphore>,
    own_queues: Mutex<HashMap<Person, Weak<Semaphore>>>,
}

type Person = (String, String);

#[derive(Default)]
struct Day {
    start: i64,
    all: Spent,
    people: HashMap<Person, Spent>,
}

fn person(origin: Origin, user: &str) -> Person {
    (origin.name().to_owned(), user.to_owned())
}

/// An HTTP token is a program that serves many people, so only the whole bot's budget holds it.
fn is_person(asker: &Asker) -> bool {
    asker.identity() == Identity::Person || asker.standing == Standing::Member
}

impl Budgets {
    pub fn new(settings: BudgetSettings, store: Store) -> Self {
        let queue = Arc::new(Semaphore::new(settings.queries_at_once.get().into()));
        let (today, read, own_queues) = Default::default();
        Self { settings, store, today, read, queue, own_queues }
    }

    fn today(&self) -> MutexGuard<'_, Day> {
        locked(&self.today)
    }

    /// Counts one question, or returns why it may not be asked.
    pub async fn take(&self, asker: &Asker, now: DateTime<Tz>) -> anyhow::Result<Result<(), String>> {
        let midnight = now.with_time(NaiveTime::MIN).earliest().map(|midnight| midnight.timestamp());
        self.catch_up(
            midnight.unwrap_or(now.timestamp() - i64::from(now.num_seconds_from_midnight()) + 3600),
        )
        .await?;
        let (Day { all, people, .. }, limits) = (&mut *self.today(), &self.settings);
        let own = people.entry(person(asker.origin, &asker.user)).or_default();
        let spent = match is_person(asker) {
            true if own.questions >= limits.person_questions => "budget-own-questions",
            true if own.tokens >= limits.person_tokens => "budget-own-tokens",
            _ if all.questions >= limits.questions => "budget-all-questions",
            _ if all.tokens >= limits.tokens => "budget-all-tokens",
            _ => {
                own.questions += 1;
                all.questions += 1;
                return Ok(Ok(()));
            }
        };
        Ok(Err(say!("budget-spent", spent = say!(spent), zone = now.timezone().name())))
    }

    pub fn charge(&self, origin: Origin, user: &str, tokens: u64) {
        let mut today = self.today();
        today.all.tokens += tokens;
        today.people.entry(person(origin, user)).or_default().tokens += tokens;
    }

    async fn catch_up(&self, start: i64) -> anyhow::Result<()> {
        let mut read = self.read.lock().await;
        if read.is_some_and(|(day, when)| day == start && when.elapsed() < REREAD_EVERY) {
            return Ok(());
        }
        let stored = self.store.spending_since(start).await?;
        let mut today = self.today();
        if today.start != start {
            *today = Day { start, ..Day::default() };
        }
        for (person, spent) in stored {
            // Take the larger count, as turns under way are counted in memory but not yet in the store.
            let own = today.people.entry(person).or_default();
            *own =
                Spent { questions: own.questions.max(spent.questions), tokens: own.tokens.max(spent.tokens) };
        }
        let total = |part: fn(&Spent) -> u64| today.people.values().map(part).sum();
        today.all = Spent { questions: total(|spent| spent.questions), tokens: total(|spent| spent.tokens) };
        *read = Some((start, Instant::now()));
        Ok(())
    }

    /// Where the asker's queries wait their turn.
    pub fn queues(&self, asker: &Asker) -> Vec<Arc<Semaphore>> {
        let own = is_person(asker).then(|| {
            let mut queues = locked(&self.own_queues);
            queues.retain(|_, queue| queue.strong_count() > 0);
            let key = person(asker.origin, &asker.user);
            queues.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
                let queue = Arc::new(Semaphore::new(self.settings.person_queries_at_once.get().into()));
                queues.insert(key, Arc::downgrade(&queue));
                queue
            })
        });
        own.into_iter().chain([self.queue.clone()]).collect()
    }
}
