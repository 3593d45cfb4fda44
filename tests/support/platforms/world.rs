//! What a fake platform holds: messages, sockets, rate limits and planned faults.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use axum::response::Response;
use itertools::Itertools;
use serde_json::Value;
use tokio::sync::mpsc;

use super::{At, CHANNEL, EXEC, Platform, Shared, TALLY, discord_gateway, rules, slack_socket};

#[derive(Clone, Debug, Default)]
pub struct Message {
    pub id: String,
    pub channel: String,
    /// The id of the message that its thread hangs from.
    pub thread: Option<String>,
    pub author: String,
    /// The body of its post, and of each edit.
    pub versions: Vec<Value>,
    pub files: Vec<Upload>,
    pub is_ephemeral: bool,
    pub sent_at: Option<Instant>,
    pub seen: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Upload {
    pub id: String,
    pub name: String,
    pub alt: String,
    pub bytes: Vec<u8>,
    pub seen: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Connect,
    Post,
    Edit,
    /// Sends a file's bytes. On Discord, that is a post or an edit too.
    Upload,
    Share,
    Thread,
    /// Asks about a person or a group.
    LookUp,
    /// Lists a channel's members, or the workspace's.
    List,
    OpenDirect,
    /// History, and whatever else a bot can do without.
    Optional,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Throttle(f64),
    ServerError,
    /// Takes effect, then replies with a server's error.
    LostReply,
    /// Takes effect, and never replies.
    Hang,
    Slow(Duration),
    Reject,
    Forbid,
    Unknown,
}

pub(super) enum Order {
    Send(Value),
    Drop,
    GoSilent,
}

pub(super) type Socket = mpsc::UnboundedSender<Order>;

pub struct World {
    pub platform: Platform,
    pub messages: Vec<Message>,
    pub violations: Vec<String>,
    pub connections: usize,
    /// Divides the length of every rate limit's window.
    pub speed: u32,
    /// Makes one call in ten fail.
    pub chaos: Option<fastrand::Rng>,
    pub faults_dealt: usize,
    pub refuses_until: Option<Instant>,
    /// Until then, each socket is accepted and greeted, and then closed.
    pub hangs_up_until: Option<Instant>,
    pub has_content_intent: bool,
    pub announces_guild: bool,
    /// Whether the Slack app has the scope `files:read`.
    pub may_read_files: bool,
    pub downloads: usize,
    /// Whether Discord's READY describes the application.
    pub names_application: bool,
    pub commands: Value,
    /// Slack's multi-channel guests.
    pub guests: Vec<u32>,
    /// Who is in each Slack channel, beside Tally.
    pub members: HashMap<String, Vec<u32>>,
    pub deactivated: Vec<u32>,
    /// People's display names, where they have one.
    pub names: HashMap<u32, String>,
    /// The time zones in Slack's profiles.
    pub zones: HashMap<u32, String>,
    /// Each channel, and a person who may not post in it.
    pub barred: Vec<(String, u32)>,
    /// Whether Discord's threads are private ones.
    pub has_private_threads: bool,
    /// Slack channels that another organisation is in, and those that it is only invited to.
    pub shared_channels: Vec<String>,
    pub invited_channels: Vec<String>,
    /// Each member of a Slack user group or holder of a Discord role.
    pub groups: Vec<(String, u32)>,
    /// Each call that carried a body: its Slack method or Discord route, and that body.
    pub requests: Vec<(String, Value)>,
    /// Where Tally is told to find the fake.
    pub origin: String,
    /// The sequence number in each of Discord's heartbeats.
    pub heartbeats: Vec<Value>,
    pub(super) faults: Vec<(Call, String, Fault, usize)>,
    pub(super) choices: Option<Vec<String>>,
    pub(super) sockets: Vec<Socket>,
    pub(super) unacknowledged: Vec<slack_socket::Envelope>,
    pub(super) staged: HashMap<String, Upload>,
    pub(super) sessions: Vec<discord_gateway::Session>,
    pub(super) interactions: HashMap<String, discord_gateway::Interaction>,
    pub(super) threads: BTreeSet<String>,
    pub(super) nonces: HashMap<String, String>,
    calls: Vec<(Call, Instant)>,
    lanes: HashMap<String, Vec<Instant>>,
    last_id: u64,
}

impl Message {
    /// What a reader sees now.
    pub fn shown(&self) -> String {
        self.versions.last().map(rules::shown).unwrap_or_default()
    }

    /// Each button's label and value.
    pub fn buttons(&self) -> Vec<(String, String)> {
        self.versions.last().map(rules::buttons).unwrap_or_default()
    }

    pub fn is_working(&self) -> bool {
        self.buttons().iter().any(|(_, value)| value.starts_with("stop:"))
    }

    pub fn is_tallys(&self) -> bool {
        self.author == TALLY
    }
}

impl World {
    pub(super) fn new(platform: Platform, origin: String) -> Self {
        Self {
            platform,
            messages: Vec::new(),
            violations: Vec::new(),
            connections: 0,
            speed: 1,
            chaos: None,
            faults_dealt: 0,
            refuses_until: None,
            hangs_up_until: None,
            has_content_intent: true,
            announces_guild: true,
            may_read_files: true,
            downloads: 0,
            names_application: true,
            commands: Value::Null,
            guests: Vec::new(),
            members: HashMap::from([(super::CHANNEL.into(), vec![super::OWNER, 11, 12])]),
            deactivated: Vec::new(),
            names: HashMap::new(),
            zones: HashMap::new(),
            barred: Vec::new(),
            has_private_threads: false,
            shared_channels: Vec::new(),
            invited_channels: Vec::new(),
            groups: Vec::new(),
            requests: Vec::new(),
            origin,
            heartbeats: Vec::new(),
            faults: Vec::new(),
            choices: None,
            sockets: Vec::new(),
            unacknowledged: Vec::new(),
            staged: HashMap::new(),
            sessions: Vec::new(),
            interactions: HashMap::new(),
            threads: BTreeSet::new(),
            nonces: HashMap::new(),
            calls: Vec::new(),
            lanes: HashMap::new(),
            last_id: 100_000,
        }
    }

    pub fn times(&self, call: Call) -> Vec<Instant> {
        self.calls.iter().filter(|(other, _)| *other == call).map(|(_, time)| *time).collect()
    }

    pub(super) fn groups_of(&self, user: &str) -> Vec<&str> {
        let own = self.groups.iter().filter(|(_, member)| member.to_string() == user);
        own.map(|(group, _)| group.as_str()).collect()
    }

    /// Marks all that Tally posted as looked at, and returns it.
    pub fn take_all(&mut self) -> Vec<Message> {
        let posted = self.messages.iter_mut().filter(|message| message.is_tallys());
        let see = |message: &mut Message| {
            message.seen = true;
            message.files.iter_mut().for_each(|file| file.seen = true);
            message.clone()
        };
        posted.map(see).collect()
    }

    pub fn drop_sockets(&mut self) {
        self.sockets.drain(..).for_each(|socket| drop(socket.send(Order::Drop)));
    }

    /// They stay open, and neither send nor answer anything.
    pub fn silence_sockets(&mut self) {
        self.sockets.drain(..).for_each(|socket| drop(socket.send(Order::GoSilent)));
    }

    /// Asks Tally to reconnect, as both platforms routinely do.
    pub fn request_refresh(&mut self) {
        self.send_frame(match self.platform {
            Platform::Slack => serde_json::json!({"type": "disconnect", "reason": "refresh_requested"}),
            Platform::Discord => serde_json::json!({"op": 7, "d": null}),
        });
    }

    /// An event of a kind that Tally has never heard of.
    pub fn send_unknown_event(&mut self) {
        let event = serde_json::json!({"type": "novelty", "user": {"id": 7}});
        match self.platform {
            Platform::Slack => slack_socket::event(self, event),
            Platform::Discord => discord_gateway::dispatch(self, "NOVELTY_CREATE", event),
        }
    }

    pub fn all_acknowledged(&self) -> bool {
        self.unacknowledged.is_empty()
            && self.interactions.values().all(|interaction| interaction.acknowledged)
    }

    /// Discord forgets them after a few minutes.
    pub fn forget_nonces(&mut self) {
        self.nonces.clear();
    }

    /// Deletes a message, and the thread under it.
    pub fn delete(&mut self, id: &str) {
        self.messages.retain(|message| message.id != id && message.thread.as_deref() != Some(id));
        self.threads.remove(id);
    }

    pub fn describe(&self) -> String {
        let line = |message: &Message| {
            let files = message.files.iter().map(|file| (&file.name, file.seen)).collect_vec();
            let Message { id, author, thread, seen, .. } = message;
            format!("{id} by {author} in {thread:?}, seen {seen}, {files:?}: {:?}", message.shown())
        };
        format!("{}\n{:?}", self.messages.iter().rev().take(30).rev().map(line).join("\n"), self.violations)
    }

    pub fn sessions_started(&self) -> usize {
        self.sessions.len()
    }

    pub(super) fn socket_url(&self, path: &str) -> String {
        format!("{}/{path}", self.origin.replacen("http", "ws", 1))
    }

    pub(super) fn hangs_up(&self) -> bool {
        self.hangs_up_until.is_some_and(|until| Instant::now() < until)
    }

    /// `{"close": CODE}` closes the sockets.
    pub fn send_frame(&self, frame: Value) {
        self.sockets.iter().for_each(|socket| drop(socket.send(Order::Send(frame.clone()))));
    }

    pub(super) fn next_id(&mut self) -> String {
        self.last_id += 1;
        match self.platform {
            Platform::Slack => format!("1800000000.{}", self.last_id),
            Platform::Discord => format!("1500000000000{}", self.last_id),
        }
    }

    pub(super) fn message(&mut self, id: &str) -> Option<&mut Message> {
        self.messages.iter_mut().rev().find(|message| message.id == id)
    }

    pub(super) fn add_said(&mut self, user: u32, at: At, text: &str) -> String {
        let (channel, thread) = match at {
            At::Channel => (CHANNEL.into(), None),
            At::OtherChannel(number) => (format!("C{}", 101 + number), None),
            At::Direct => (direct_channel(&user.to_string()), None),
            At::Thread(root) => {
                self.threads.insert(root.into());
                (self.message(root).unwrap().channel.clone(), Some(root.into()))
            }
        };
        let body = serde_json::json!({"said": text.replace("@Tally", &format!("<@{TALLY}>"))});
        let id = self.next_id();
        let said =
            Message { id: id.clone(), channel, thread, author: user.to_string(), ..Message::default() };
        self.messages.push(Message {
            versions: vec![body],
            seen: true,
            sent_at: Some(Instant::now()),
            ..said
        });
        id
    }

    /// Adds a message of Tally's, which is echoed back to it like any other.
    pub(super) fn add_posted(&mut self, message: Message) -> String {
        let (id, is_ephemeral) = (self.next_id(), message.is_ephemeral);
        self.messages.push(Message {
            id: id.clone(),
            author: TALLY.into(),
            sent_at: Some(Instant::now()),
            ..message
        });
        if !is_ephemeral {
            self.announce(&id, &|_| {});
        }
        id
    }

    pub(super) fn announce(&mut self, id: &str, alter: &dyn Fn(&mut Value)) {
        let message = self.message(id).unwrap().clone();
        match self.platform {
            Platform::Slack => slack_socket::announce(self, &message, alter),
            Platform::Discord => discord_gateway::announce(self, &message, alter),
        }
    }

    /// Counts a connection attempt, and says whether it is refused.
    pub(super) fn refuses_connection(&mut self) -> bool {
        self.calls.push((Call::Connect, Instant::now()));
        self.refuses_until.is_some_and(|until| Instant::now() < until)
    }

    fn fault(&mut self, request: &Request) -> Option<Fault> {
        let now = Instant::now();
        self.calls.extend(request.calls.iter().map(|call| (*call, now)));
        let planned = self.faults.iter_mut().find(|(call, needle, _, times)| {
            *times > 0 && request.calls.contains(call) && request.body.to_string().contains(needle)
        });
        if let Some((_, _, fault, times)) = planned {
            *times -= 1;
            return Some(*fault);
        }
        if let Some((lane, most, seconds)) = &request.limit {
            let window = Duration::from_secs(*seconds) / self.speed;
            let recent = self.lanes.entry(lane.clone()).or_default();
            recent.retain(|time| now - *time < window);
            if recent.len() >= *most {
                return Some(Fault::Throttle((window - (now - recent[0])).as_secs_f64()));
            }
            recent.push(now);
        }
        let faults = [Fault::Throttle(0.2), Fault::ServerError, Fault::LostReply];
        let fault =
            self.chaos.as_mut().and_then(|random| faults.get(random.usize(..faults.len() * 10)).copied());
        self.faults_dealt += usize::from(fault.is_some());
        fault
    }
}

/// The name of the channel with this id.
pub(super) fn channel_name(id: &str) -> String {
    if id == EXEC { "exec".into() } else { format!("room{}", &id[1..]) }
}

pub fn direct_channel(user: &str) -> String {
    format!("D{}", 5000 + user.parse::<u32>().unwrap())
}

pub(super) struct Request<'a> {
    pub calls: Vec<Call>,
    pub body: &'a Value,
    /// A lane, and how many calls it takes in how many seconds.
    pub limit: Option<(String, usize, u64)>,
}

impl Shared {
    /// Runs `act` unless a fault or a rate limit gets in the way. `refuse` words those for the platform.
    pub(super) async fn handle(
        &self,
        request: Request<'_>,
        act: impl FnOnce(&mut World) -> Response,
        refuse: impl FnOnce(Fault) -> Response,
    ) -> Response {
        let fault = self.world().fault(&request);
        match fault {
            None => act(&mut self.world()),
            Some(Fault::Slow(delay)) => {
                tokio::time::sleep(delay).await;
                act(&mut self.world())
            }
            Some(Fault::LostReply) => {
                act(&mut self.world());
                refuse(Fault::ServerError)
            }
            Some(Fault::Hang) => {
                act(&mut self.world());
                std::future::pending().await
            }
            Some(fault) => refuse(fault),
        }
    }
}
