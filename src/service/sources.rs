//! The databases of one bot, and which of them a question is about.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use crate::access::Policy;
use crate::agent::Agent;
use crate::database::{Database, plain_name};
use crate::domain::{Action, Answer, Ask, Question, Status, locked};
use crate::say;
use crate::store::StoredTurn;

const BEFORE_A_NAME: [&str; 4] = ["in", "from", "on", "using"];
const AFTER_A_NAME: [&str; 2] = ["database", "db"];

/// One database, with what Tally knows of it.
pub struct Source {
    pub name: String,
    pub database: Arc<dyn Database>,
    pub agent: Agent,
    pub policy: Arc<Policy>,
    /// This is set while Tally is serving and has yet to check that this database is safe to serve.
    pub awaits_check: AtomicBool,
    /// Channels whose questions go here unless they name another database.
    pub channels: Vec<String>,
    /// This note is shown under every answer that has rows.
    pub note: Option<String>,
    pub owner: Owner,
    /// When the source expires, in Unix seconds. `None` if it lasts as long as the process.
    pub expires_at: Option<i64>,
}

/// Who can reach a source. Its policy then decides what they may read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Owner {
    Everyone,
    Conversation(String),
}

/// Every source. It can gain and lose one while Tally runs; a turn keeps the one that it began with.
pub struct Registry {
    /// There is always at least one. The default source, if there is one, comes first.
    configured: Vec<Arc<Source>>,
    has_default: bool,
    added: Mutex<Vec<Arc<Source>>>,
}

/// The sources that one conversation can reach just now.
pub struct Sources {
    all: Vec<Arc<Source>>,
    has_default: bool,
}

impl Registry {
    pub fn new(configured: Vec<Source>, has_default: bool) -> Self {
        Self {
            configured: configured.into_iter().map(Arc::new).collect(),
            has_default,
            added: Mutex::default(),
        }
    }

    pub fn configured(&self) -> &[Arc<Source>] {
        &self.configured
    }

    /// Adds `source`, replacing any of the same owner and name. It cannot shadow a configured source.
    pub fn add(&self, source: Source) {
        let mut added = locked(&self.added);
        added.retain(|other| other.owner != source.owner || !other.name.eq_ignore_ascii_case(&source.name));
        added.push(Arc::new(source));
    }

    pub fn remove_expired(&self, now: i64) {
        locked(&self.added).retain(|source| !source.has_expired(now));
    }

    pub fn open_to(&self, conversation: &str, now: i64) -> Sources {
        let added = locked(&self.added);
        let open = self.configured.iter().chain(&*added).filter(|source| match &source.owner {
            _ if source.has_expired(now) => false,
            Owner::Everyone => true,
            Owner::Conversation(own) => own == conversation,
        });
        Sources { all: open.cloned().collect(), has_default: self.has_default || self.configured.len() == 1 }
    }
}

impl Source {
    fn has_expired(&self, now: i64) -> bool {
        self.expires_at.is_some_and(|expiry| expiry <= now)
    }
}

impl Sources {
    pub fn named(&self, name: &str) -> Option<Arc<Source>> {
        self.all.iter().find(|source| source.name.eq_ignore_ascii_case(name)).cloned()
    }

    /// Picks the database named in the question, else the thread's, the channel's or the default. Also
    /// returns what is asked of it. If there is no way to tell, the error is a clarifying question.
    pub fn choose(
        &self,
        question: &Question,
        history: &[StoredTurn],
    ) -> Result<(Arc<Source>, Ask), Box<Answer>> {
        let ask = question.ask.clone();
        if let [only] = &self.all[..] {
            return Ok((only.clone(), ask));
        }
        let of_thread = history.iter().rev().find_map(|turn| self.named(turn.answer.database.as_ref()?));
        if let Ask::Question(text) | Ask::Report(text) = &ask {
            let asked_back = history.last().filter(|last| last.answer.database.is_none());
            if let (Some(source), Some(last)) = (self.named(text.trim()), asked_back) {
                return Ok((source, last.question.ask.clone()));
            }
            if let Some((source, rest)) =
                text.split_once(':').and_then(|(name, rest)| Some((self.named(name.trim())?, rest)))
            {
                let rest = rest.trim().to_owned();
                return Ok((
                    source,
                    if matches!(ask, Ask::Report(_)) { Ask::Report(rest) } else { Ask::Question(rest) },
                ));
            }
            if let Some(source) = self.mentioned(text, of_thread.is_some()) {
                return Ok((source, ask));
            }
        }
        let of_sql = self.all.iter().find(|source| {
            matches!(&ask, Ask::Sql { sql, .. } if sql.to_lowercase().contains(&format!("{}.", plain_name(&source.name))))
        });
        let channel = question.asker.channel.as_ref();
        let of_channel =
            self.all.iter().find(|source| channel.is_some_and(|channel| source.channels.contains(channel)));
        let chosen =
            of_thread.or(of_channel.or(self.all.first().filter(|_| self.has_default)).or(of_sql).cloned());
        chosen.map(|source| (source, ask)).ok_or_else(|| {
            Box::new(Answer {
                action: Action::Clarify,
                options: self.all.iter().map(|source| source.name.clone()).collect(),
                ..Answer::message(Status::Clarify, say!("clarify-database"))
            })
        })
    }

    /// A name such as `sales` is also an ordinary word, so it counts only as "the sales database"
    /// or, in a thread that has no database yet, as "in sales".
    fn mentioned(&self, text: &str, in_thread: bool) -> Option<Arc<Source>> {
        let text = text.to_lowercase();
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
        let words: Vec<&str> =
            text.split(|letter| !is_in_name(letter)).filter(|word| !word.is_empty()).collect();
        let among = |list: &[&str], index: Option<usize>| {
            index.and_then(|index| words.get(index)).is_some_and(|word| list.contains(word))
        };
        let find = |marked: &dyn Fn(usize) -> bool| {
            (0..words.len()).filter(|&index| marked(index)).find_map(|index| self.named(words[index]))
        };
        find(&|index| among(&AFTER_A_NAME, Some(index + 1)) || among(&AFTER_A_NAME, index.checked_sub(1)))
            .or_else(|| find(&|index| !in_thread && among(&BEFORE_A_NAME, index.checked_sub(1))))
    }
}
