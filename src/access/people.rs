//! The `[access]` table of `tally.toml`: who is served at all, and who runs the bot.

use serde::{Deserialize, Serialize};

use crate::domain::{Asker, Identity, Standing};
use crate::say;

/// Each list holds ids. In the first three, `*` stands for any.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct People {
    pub guests: Vec<String>,
    pub outsiders: Vec<String>,
    pub shared_channels: Vec<String>,
    pub admins: Vec<String>,
    pub curators: Vec<String>,
}

/// Whether all who can read a channel are served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Readers {
    Served,
    Unserved,
    /// Says why the platform could not tell.
    Unknown(String),
}

impl People {
    /// The id of the message for an asker whose standing could not be looked up.
    pub const UNKNOWN: &str = "refusal-standing-unknown";

    /// Checks that the asker may be served where they ask. The error tells them why not.
    pub fn admit(&self, asker: &Asker) -> Result<(), String> {
        self.screen(asker).map_err(|id| say!(id))
    }

    fn screen(&self, asker: &Asker) -> Result<(), &'static str> {
        if asker.identity() != Identity::Person {
            return Ok(());
        }
        match asker.standing {
            Standing::Unknown => return Err(Self::UNKNOWN),
            Standing::Guest if !lists(&self.guests, &asker.user) => {
                return Err("refusal-guest");
            }
            Standing::External if !lists(&self.outsiders, &asker.user) => {
                return Err("refusal-outsider");
            }
            _ => {}
        }
        match (&asker.channel, asker.channel_standing) {
            (None, _) | (_, Standing::Member) => Ok(()),
            (Some(channel), _) if lists(&self.shared_channels, channel) => Ok(()),
            (_, Standing::Unknown) => Err(Self::UNKNOWN),
            _ => Err("refusal-shared-channel"),
        }
    }

    /// Whether someone of this standing may read others' answers in `channel`. To allow a shared
    /// channel is to allow the other organisation to read it.
    pub fn may_read(&self, channel: &str, user: &str, standing: Standing) -> bool {
        match standing {
            Standing::Member => true,
            Standing::Guest => lists(&self.guests, user),
            Standing::External => lists(&self.outsiders, user) || lists(&self.shared_channels, channel),
            Standing::Unknown => false,
        }
    }

    pub fn is_admin(&self, asker: &Asker) -> bool {
        asker.is_operator() || asker.is_among(&self.admins) || self.admins.is_empty() && asker.is_manager
    }

    pub fn is_curator(&self, asker: &Asker) -> bool {
        // Text that a model has read can steer it, so what it teaches waits for a person.
        if asker.origin.capabilities().is_read_by_model {
            return false;
        }
        if self.curators.is_empty() {
            return self.is_admin(asker);
        }
        asker.is_operator() || asker.is_among(&self.curators)
    }

    pub fn named_curators(&self) -> &[String] {
        if self.curators.is_empty() { &self.admins } else { &self.curators }
    }
}

fn lists(list: &[String], id: &str) -> bool {
    list.iter().any(|listed| listed == "*" || listed == id)
}
