//! One Tally behind all four front ends, with fakes of the model, Slack and Discord.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use sqlx::{AssertSqlSafe, SqlitePool};

use super::server::{Server, UNRATIONED};
use crate::support::model::{FakeModel, Script, Seen};
use crate::support::platforms::{At, Call, FakeChat, Platform};
use crate::support::tally::Tally;

pub const ASKER: u32 = 11;
/// The platforms' rate limits are not Tally's time, so their windows shrink to nothing.
const UNTHROTTLED: u32 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FrontEnd {
    Terminal,
    Http,
    Chat(Platform),
}

pub const FRONT_ENDS: [(&str, FrontEnd); 4] = [
    ("terminal", FrontEnd::Terminal),
    ("http", FrontEnd::Http),
    ("slack", FrontEnd::Chat(Platform::Slack)),
    ("discord", FrontEnd::Chat(Platform::Discord)),
];

/// A conversation. It has a name once something has been asked in it.
pub struct Thread {
    front_end: FrontEnd,
    name: Option<String>,
}

impl Thread {
    pub fn new(front_end: FrontEnd) -> Self {
        Self { front_end, name: None }
    }
}

pub struct Site {
    pub server: Server,
    pub tally: Tally,
    pub chats: [FakeChat; 2],
    state: SqlitePool,
    _model: FakeModel,
}

impl Site {
    /// `settings` must not hold a table that [`UNRATIONED`] does.
    pub async fn start(tally: Tally, settings: &str, reply: fn(&Seen) -> Script) -> Result<Self> {
        let model = FakeModel::start().await;
        model.respond(reply);
        let chats = [FakeChat::start(Platform::Slack).await, FakeChat::start(Platform::Discord).await];
        let mut tally = tally.settings(&format!("{settings}\n{UNRATIONED}"));
        for (name, value) in chats.iter().flat_map(FakeChat::variables).chain(model.variables()) {
            tally.set(name, value);
        }
        let server = Server::start(&tally).await?;
        for chat in &chats {
            chat.world().speed = UNTHROTTLED;
            chat.connected(1).await;
        }
        let state =
            SqlitePool::connect(&format!("sqlite:{}/state/state.sqlite", tally.home().display())).await?;
        Ok(Self { server, tally, chats, state, _model: model })
    }

    pub async fn restart(&mut self) -> Result<()> {
        let connections = self.chats.each_ref().map(|chat| chat.world().connections);
        self.server.stop().await?;
        self.server = Server::start(&self.tally).await?;
        for (chat, earlier) in self.chats.iter().zip(connections) {
            chat.connected(earlier + 1).await;
        }
        Ok(())
    }

    pub fn chat(&self, platform: Platform) -> &FakeChat {
        &self.chats[usize::from(platform == Platform::Discord)]
    }

    /// The seconds until the whole answer has arrived, files included. Its text must hold `proof`.
    pub async fn ask(&self, thread: &mut Thread, question: &str, proof: &str) -> Result<f64> {
        let mut name = || thread.name.get_or_insert_with(|| format!("{:x}", fastrand::u64(..))).clone();
        let started = Instant::now();
        let (text, ended) = match thread.front_end {
            FrontEnd::Terminal => {
                let output = self.tally.run(&["ask", question, "--conversation", &name()]).await;
                (output.stdout + &output.stderr, Instant::now())
            }
            FrontEnd::Http => {
                let delivered = self.server.ask(question, Some(&name())).await?;
                let fetching = Instant::now();
                let long = delivered.results().filter(|result| result["total_rows"].as_u64() > Some(100));
                if question.contains("Excel") {
                    let id = delivered.answer["id"].as_str().context("there is no id")?;
                    self.server.get(&format!("/v1/answers/{id}/answer.xlsx")).await?;
                } else {
                    for result in long {
                        self.server.get(result["csv"].as_str().context("there is no CSV")?).await?;
                    }
                }
                let ended = started + Duration::from_secs_f64(delivered.seconds) + fetching.elapsed();
                (delivered.answer["text"].to_string(), ended)
            }
            FrontEnd::Chat(platform) => {
                let (chat, earlier) = (self.chat(platform), self.chat(platform).world().messages.len());
                let at = thread.name.as_deref().map_or(At::Channel, At::Thread);
                let id = chat.say(ASKER, at, &format!("@Tally {question}"));
                thread.name.get_or_insert(id);
                chat.until("a reply", |world| (world.messages.len() > earlier + 1).then_some(())).await;
                self.settled().await?;
                let text =
                    chat.world().messages[earlier + 1..].iter().map(|message| message.shown()).join("\n");
                (text, self.last_delivery(platform).context("nothing was posted")?)
            }
        };
        ensure!(text.contains(proof), "{question:?} through {:?} got: {text}", thread.front_end);
        Ok((ended - started).as_secs_f64())
    }

    pub fn last_delivery(&self, platform: Platform) -> Option<Instant> {
        let world = self.chat(platform).world();
        [Call::Post, Call::Edit, Call::Share].into_iter().filter_map(|call| world.times(call).pop()).max()
    }

    /// Waits until every chat message that Tally has heard is answered.
    pub async fn settled(&self) -> Result<()> {
        self.until_none("SELECT count(*) FROM inbox WHERE finished_at IS NULL").await
    }

    pub async fn until_none(&self, counting: &str) -> Result<()> {
        let started = Instant::now();
        while self.count(counting).await? > 0 {
            ensure!(started.elapsed() < Duration::from_secs(900), "{counting} never fell to zero");
            tokio::time::sleep(Duration::from_millis(10).max(started.elapsed() / 50)).await;
        }
        Ok(())
    }

    pub async fn count(&self, counting: &str) -> Result<i64> {
        Ok(sqlx::query_scalar(AssertSqlSafe(counting)).fetch_one(&self.state).await?)
    }

    /// Copies the last row of a table in the state, with other values in the `distinct` columns.
    pub async fn multiply(&self, table: &str, distinct: &[&str], copies: usize) -> Result<()> {
        let columns = sqlx::query_as("SELECT name, type FROM pragma_table_info($1)").bind(table);
        let columns: Vec<(String, String)> = columns.fetch_all(&self.state).await?;
        let values = columns.iter().map(|(name, kind)| match kind.as_str() {
            _ if !distinct.contains(&name.as_str()) => format!("original.{name}"),
            "TEXT" => format!("printf('copy%09d', n) || original.{name}"),
            _ => format!("original.{name} - n"),
        });
        let insert = format!(
            "WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < {copies})
             INSERT INTO {table} SELECT {} FROM (SELECT * FROM {table} ORDER BY rowid DESC LIMIT 1) original, copy;
             PRAGMA wal_checkpoint(TRUNCATE)",
            values.format(", ")
        );
        sqlx::raw_sql(AssertSqlSafe(insert)).execute(&self.state).await?;
        Ok(())
    }
}

impl Drop for Site {
    /// The fakes object to messages that nobody has looked at.
    fn drop(&mut self) {
        for chat in &self.chats {
            chat.world().messages.clear();
        }
    }
}
