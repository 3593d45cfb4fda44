//! The databases of one bot, and which of them a question is about.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::access::Policy;
use crate::agent::Agent;
use crate::database::{Database, plain_name};
use crate::domain::{Action, Answer, Ask, Question, Status};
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
}

pub struct Sources {
    /// There is always at least one. The default source, if there is one, comes first.
    all: Vec<Arc<Source>>,
    has_default: bool,
}

impl Sources {
    pub fn new(all: Vec<Source>, has_default: bool) -> Self {
        Self { all: all.into_iter().map(Arc::new).collect(), has_default }
    }

    pub fn all(&self) -> &[Arc<Source>] {
        &self.all
    }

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
        if let Some(name) = &question.database {
            let gone = || Box::new(Answer::refused(say!("refusal-database-unknown", name = name)));
            return self.named(name).map(|source| (source, ask)).ok_or_else(gone);
        }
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
            matches!(ask.without_forecast(), Ask::Sql { sql, .. } if sql.to_lowercase().contains(&format!("{}.", plain_name(&source.name))))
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
