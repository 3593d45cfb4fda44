//! A serving Tally with a small database, a scripted model and one fake platform.

use std::ops::Deref;
use std::process::{ExitStatus, Stdio};

use tokio::process::{Child, Command};

use crate::support::model::FakeModel;
use crate::support::plans;
use crate::support::platforms::{At, FakeChat, Message, Platform};
pub use crate::support::sales::BY_CITY;
use crate::support::sales::{DATABASE, EXAMPLES, patient};
use crate::support::tally::Tally;

pub const ANN: u32 = 11;
pub const BOB: u32 = 12;
/// Verified, so it needs no model. Its answer holds `48,213`.
pub const TOTAL: &str = "@Tally What is the total?";

const BROKEN: &str = "- {id: broken, question: Show the lost table, sql: SELECT * FROM lost, verified: true}";
const REPORTS: &str = "
- {id: weekly, title: Weekly review, sections: [total, broken, cities]}
- {id: yearly, title: Yearly review, sections: [total]}
";

pub struct Bot {
    process: Option<Child>,
    pub chat: FakeChat,
    pub model: FakeModel,
    pub tally: Tally,
}

impl Deref for Bot {
    type Target = FakeChat;

    fn deref(&self) -> &FakeChat {
        &self.chat
    }
}

impl Bot {
    pub async fn start(platform: Platform) -> Self {
        let mut bot = Self::prepare(platform, "").await;
        bot.run().await;
        bot
    }

    /// `settings` starts in the `[chat]` table.
    pub async fn prepare(platform: Platform, settings: &str) -> Self {
        let (chat, model) = (FakeChat::start(platform).await, FakeModel::start().await);
        let mut tally = Tally::default().settings(&patient(&format!("[chat]\n{settings}")));
        let url = format!("sqlite:{}", tally.write("sales.sqlite", "").display());
        let database = sqlx::SqlitePool::connect(&url).await.unwrap();
        sqlx::raw_sql(DATABASE).execute(&database).await.unwrap();
        sqlx::raw_sql(crate::support::markers::PLANTED_TABLE).execute(&database).await.unwrap();
        database.close().await;
        tally.write("corpus/examples.yaml", format!("{EXAMPLES}{BROKEN}"));
        tally.write("corpus/reports.yaml", REPORTS);
        tally.set("TALLY_DATABASE_URL", url);
        tally.set("TALLY_CORPUS", tally.home().join("corpus").display().to_string());
        for (name, value) in chat.variables().into_iter().chain(model.variables()) {
            tally.set(name, value);
        }
        Self { process: None, chat, model, tally }
    }

    /// Another process on the same state, writing to the same log.
    pub fn spawn(&self) -> Child {
        let log =
            std::fs::File::options().create(true).append(true).open(self.tally.home().join("log")).unwrap();
        let mut command = self.tally.command(&["serve"]);
        command.stdout(Stdio::from(log.try_clone().unwrap())).stderr(log).spawn().unwrap()
    }

    /// Returns once it is connected.
    pub async fn run(&mut self) {
        let connections = self.world().connections;
        self.process = Some(self.spawn());
        self.connected(connections + 1).await;
    }

    pub async fn kill(&mut self) {
        self.process.take().unwrap().kill().await.unwrap();
    }

    pub async fn restart(&mut self) {
        self.kill().await;
        self.run().await;
    }

    pub async fn signal(&self, name: &str) {
        let id = self.process.as_ref().unwrap().id().unwrap();
        let sent = Command::new("sh").args(["-c", &format!("kill -s {name} {id}")]).status().await;
        assert!(sent.unwrap().success());
    }

    pub async fn exited(&mut self) -> ExitStatus {
        self.process.take().unwrap().wait().await.unwrap()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.tally.home().join("log")).unwrap_or_default()
    }

    /// Asks in a new thread. The model answers with `sql`, under the headline `Here it is.`
    pub async fn ask_for(&self, sql: &str) -> Message {
        self.model.reply(plans::query(sql, "The rows", "none", "Here it is."));
        let asked =
            self.say(ANN, At::Channel, &format!("@Tally list number {}", self.model.requests().len()));
        self.answer_in(&asked).await
    }

    /// The one finished reply in a thread.
    pub async fn answer_in(&self, thread: &str) -> Message {
        let is_it = |message: &&mut Message| {
            message.thread.as_deref() == Some(thread)
                && !message.seen
                && !message.is_working()
                && !message.versions.is_empty()
        };
        self.until("an answer", |world| {
            let message = world.messages.iter_mut().find(is_it)?;
            message.seen = true;
            Some(message.clone())
        })
        .await
    }

    /// Messages are taken in order, so once this is answered, any answer to an earlier one has begun.
    pub async fn settle(&self) {
        let asked = self.say(BOB, At::OtherChannel(0), TOTAL);
        assert!(self.answer_in(&asked).await.shown().contains("48,213"));
    }
}

impl Drop for Bot {
    fn drop(&mut self) {
        // Shown only when the test fails.
        eprintln!("{}", self.log());
    }
}

/// The message with its SQL button turned into the CSV button that a single figure lacks.
pub fn with_csv_button(message: &Message) -> Message {
    let body = message.versions.last().unwrap().to_string();
    let body = body.replace("Show SQL", "Download CSV").replace("\"sql:", "\"csv:");
    Message { versions: vec![body.parse().unwrap()], ..message.clone() }
}

/// A plan whose answer holds `12,000`.
pub fn oslo() -> String {
    plans::query(
        "SELECT amount FROM sales WHERE city = 'Oslo'",
        "Sales in Oslo",
        "none",
        "Oslo sold {amount}.",
    )
}

/// A plan whose answer holds `30,000` and has a chart.
pub fn by_city() -> String {
    plans::query(BY_CITY, "Sales by city", "bar x=city y=amount", "{city} leads with {amount}.")
}
