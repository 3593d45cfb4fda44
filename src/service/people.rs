//! What front ends ask about a person.

use itertools::Itertools;

use super::{Service, Unavailable};
use crate::domain::{Asker, Standing};

impl Service {
    /// Whether `asker` gets any data where they are asking.
    pub fn admits(&self, asker: &Asker) -> Result<(), Unavailable> {
        self.people.admit(asker).map_err(Unavailable)
    }

    /// Whether someone of this standing may read others' answers in `channel`.
    pub fn may_read(&self, channel: &str, user: &str, standing: Standing) -> bool {
        self.people.may_read(channel, user, standing)
    }

    /// Whether `asker` may manage what other people own.
    pub fn is_admin(&self, asker: &Asker) -> bool {
        self.people.is_admin(asker)
    }

    pub fn has_role(&self, name: &str) -> bool {
        self.sources.all().iter().any(|source| source.policy.settings.roles.contains_key(name))
    }

    /// Every id in the settings that may be a group's, so that a front end looks up no others.
    pub fn named_groups(&self) -> Vec<String> {
        let in_policies = self.sources.all().iter().flat_map(|source| source.policy.named_ids());
        let all = in_policies.chain(&self.people.admins).chain(&self.people.curators);
        // A Slack user group's id starts with S, and a Discord role's is a number.
        let may_be_group = |id: &&String| id.starts_with('S') || id.parse::<u64>().is_ok();
        let groups = self.sources.all().iter().flat_map(|source| source.policy.settings.roles.values());
        all.filter(may_be_group).chain(groups.flat_map(|role| &role.groups)).unique().cloned().collect()
    }
}
