//! Stateful loopback fakes of Slack and Discord, driven as their users would drive the real ones.
//!
//! A fake fails its test, when dropped, if a request broke the platform's rules or if Tally posted
//! a message that the test never looked at.

mod discord;
mod discord_gateway;
mod files;
pub mod rules;
mod slack;
mod slack_members;
mod slack_socket;
mod world;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

pub use world::{Call, Fault, Message, Upload, World, direct_channel};

pub const GUILD: &str = "700";
pub const CHANNEL: &str = "C100";
/// The channel named #exec.
pub const EXEC: &str = "C150";
/// People on both platforms have numbers for ids, and those from 900 belong to another organisation.
pub const STRANGER: u32 = 900;
/// Owns the workspace and the guild.
pub const OWNER: u32 = 10;
const TALLY: &str = "55";
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    Slack,
    Discord,
}

#[derive(Clone, Copy, Debug)]
pub enum At<'a> {
    Channel,
    OtherChannel(u32),
    /// The thread under a message.
    Thread(&'a str),
    Direct,
}

#[derive(Clone)]
struct Shared(Arc<Mutex<World>>);

impl Shared {
    fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct FakeChat {
    pub platform: Platform,
    shared: Shared,
    server: tokio::task::JoinHandle<()>,
}

impl FakeChat {
    pub async fn start(platform: Platform) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let shared = Shared(Arc::new(Mutex::new(World::new(platform, origin))));
        let routes = match platform {
            Platform::Slack => slack::routes(),
            Platform::Discord => discord::routes(),
        };
        let routes = routes.route("/files/{id}", axum::routing::get(files::download));
        let app = routes.layer(axum::extract::DefaultBodyLimit::max(25 << 20)).with_state(shared.clone());
        let listener = axum::serve::ListenerExt::tap_io(listener, |socket| drop(socket.set_nodelay(true)));
        let server = tokio::spawn(async move { axum::serve(listener, app).await.unwrap() });
        Self { platform, shared, server }
    }

    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let origin = self.world().origin.clone();
        match self.platform {
            Platform::Slack => vec![
                ("SLACK_BOT_TOKEN", slack::BOT_TOKEN.into()),
                ("SLACK_APP_TOKEN", slack::APP_TOKEN.into()),
                ("TALLY_SLACK_API_URL", format!("{origin}/api")),
            ],
            Platform::Discord => vec![
                ("DISCORD_TOKEN", discord::TOKEN.into()),
                ("TALLY_DISCORD_GUILDS", format!("1, {GUILD}")),
                ("TALLY_DISCORD_API_URL", origin),
            ],
        }
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.shared.world()
    }

    /// `@Tally` in the text becomes a mention. Returns the message's id.
    pub fn say(&self, user: u32, at: At, text: &str) -> String {
        self.say_altered(user, at, text, |_| {})
    }

    /// A mention of a channel, as the platform's picker writes it.
    pub fn link_to(&self, channel: &str) -> String {
        match self.platform {
            Platform::Slack => format!("<#{channel}|{}>", world::channel_name(channel)),
            Platform::Discord => format!("<#{}>", &channel[1..]),
        }
    }

    /// `alter` changes the event before it is sent.
    pub fn say_altered(&self, user: u32, at: At, text: &str, alter: impl Fn(&mut Value)) -> String {
        let mut world = self.world();
        let id = world.add_said(user, at, text);
        world.announce(&id, &alter);
        id
    }

    /// Delivers a message's events once more.
    pub fn repeat(&self, id: &str, alter: impl Fn(&mut Value)) {
        self.world().announce(id, &alter);
    }

    /// `/report`, in the usual channel.
    pub fn command(&self, user: u32, topic: &str) {
        self.slash(user, "report", topic);
    }

    pub fn slash(&self, user: u32, name: &str, text: &str) {
        match self.platform {
            Platform::Slack => slack_socket::command(&mut self.world(), user, name, text),
            Platform::Discord => discord_gateway::command(&mut self.world(), user, name, text, false),
        }
    }

    /// The values that Discord is offered for a half-typed topic.
    pub async fn autocomplete(&self, user: u32, typed: &str) -> Vec<String> {
        discord_gateway::command(&mut self.world(), user, "report", typed, true);
        self.until("choices", |world| world.choices.take()).await
    }

    pub fn click(&self, user: u32, message: &Message, label: &str) {
        let buttons = message.buttons();
        let found = buttons.iter().find(|(other, _)| other.contains(label));
        let (_, value) = found.unwrap_or_else(|| panic!("no button {label:?} among {buttons:?}"));
        match self.platform {
            Platform::Slack => slack_socket::click(&mut self.world(), user, message, value),
            Platform::Discord => discord_gateway::click(&mut self.world(), user, message, value),
        }
    }

    /// Applies to the next `times` calls of a kind whose body holds `needle`.
    pub fn fail(&self, call: Call, needle: &str, fault: Fault, times: usize) {
        self.world().faults.push((call, needle.into(), fault, times));
    }

    pub async fn until<T>(&self, what: &str, mut look: impl FnMut(&mut World) -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(found) = look(&mut self.world()) {
                return found;
            }
            assert!(started.elapsed() < PATIENCE, "waited in vain for {what}:\n{}", self.world().describe());
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// A message of Tally's that shows `needle` while it is still at work.
    pub async fn progress(&self, needle: &str) -> Message {
        let is_it = |message: &&Message| message.is_working() && message.shown().contains(needle);
        self.until(needle, |world| world.messages.iter().find(is_it).cloned()).await
    }

    /// The first finished message of Tally's that shows `needle` and has not been looked at.
    pub async fn answer(&self, needle: &str) -> Message {
        self.take(needle, |message| !message.is_working() && message.shown().contains(needle)).await
    }

    /// A file with this extension, in a thread. It may be on an answer or in a message of its own.
    pub async fn file(&self, thread: &str, extension: &str) -> Upload {
        self.take_file(extension, |message| message.thread.as_deref() == Some(thread)).await
    }

    pub async fn direct_file(&self, user: u32, extension: &str) -> Upload {
        self.take_file(extension, |message| message.channel == direct_channel(&user.to_string())).await
    }

    async fn take_file(&self, extension: &str, is_there: impl Fn(&Message) -> bool) -> Upload {
        self.until(extension, |world| {
            world.messages.iter_mut().filter(|message| is_there(message)).find_map(|message| {
                let file =
                    message.files.iter_mut().find(|file| !file.seen && file.name.ends_with(extension))?;
                file.seen = true;
                message.seen |= message.versions.is_empty();
                Some(file.clone())
            })
        })
        .await
    }

    async fn take(&self, what: &str, is_it: impl Fn(&Message) -> bool) -> Message {
        self.until(what, |world| {
            let message = world.messages.iter_mut().find(|message| !message.seen && is_it(message))?;
            message.seen = true;
            Some(message.clone())
        })
        .await
    }

    /// Waits for the `count`th socket to be ready for events.
    pub async fn connected(&self, count: usize) {
        self.until("a connection", |world| (world.connections >= count).then_some(())).await;
    }

    pub async fn called(&self, call: Call, count: usize) {
        self.until("a call", |world| (world.times(call).len() >= count).then_some(())).await;
    }
}

impl Drop for FakeChat {
    fn drop(&mut self) {
        self.server.abort();
        if !std::thread::panicking() {
            let world = self.world();
            assert!(world.violations.is_empty(), "the platform's rules were broken: {:#?}", world.violations);
            for message in world.messages.iter().filter(|message| message.is_tallys()) {
                super::markers::assert_none_in("a chat message", format!("{:?}", message.versions));
                message.files.iter().for_each(|file| super::markers::assert_none_in(&file.name, &file.bytes));
            }
            let unexpected = |message: &Message| !message.seen || message.files.iter().any(|file| !file.seen);
            assert!(
                !world.messages.iter().any(unexpected),
                "an unexpected message or file:\n{}",
                world.describe()
            );
        }
    }
}
