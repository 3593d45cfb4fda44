//! The roles that a person or a channel holds, with their own values filled in.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};
use sha2::{Digest, Sha256};

use super::pattern::Pattern;
use super::settings::{Filling, PolicySettings, Role};
use crate::domain::{Asker, Dialect};

/// Matches a placeholder and any quotes around it, which are dropped as the value brings its own.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)'\{([a-z_][a-z0-9_]*)\}'|\{([a-z_][a-z0-9_]*)\}").expect("the pattern is valid")
});

#[derive(Clone, Debug)]
pub struct Grant {
    /// A hash that is the same for any two grants that may read the same, in any process.
    pub key: String,
    pub names: Vec<String>,
    pub database_role: Option<String>,
    /// There is always at least one role. Their lists of members are cleared.
    pub(super) roles: Vec<Role>,
}

/// This replaces a row filter for someone who lacks one of its values.
pub(super) const NO_ROWS: &str = "1 = 0";

impl Grant {
    /// The grant for every table, with only the protection that the policy sets for everyone.
    pub(super) fn unconfined(policy: &PolicySettings) -> Self {
        Self::new(policy, Vec::new(), vec![Role::default()])
    }

    /// A person has the roles that name them; failing that their channel's, or the default.
    pub(super) fn of_person(policy: &PolicySettings, asker: &Asker, dialect: Dialect) -> Option<Self> {
        let own = named(policy, |name, role| match &asker.role {
            Some(given) => name == given,
            None => asker.is_among(&role.users) || asker.is_among(&role.groups),
        });
        let names = match own.is_empty() && asker.role.is_none() {
            true => of_channel(policy, asker.channel.as_ref()),
            false => own,
        };
        let personal = [&asker.user].into_iter().chain(&asker.groups).collect_vec();
        let value = |name: &str| match name {
            "user" => Some(dialect.literal(&asker.user)),
            _ => filling(policy, &personal, name, dialect)
                .or_else(|| filling(policy, &asker.channel.iter().collect_vec(), name, dialect)),
        };
        Self::of_roles(policy, names, &value)
    }

    pub(super) fn of_channel(policy: &PolicySettings, channel: &String, dialect: Dialect) -> Option<Self> {
        Self::of_roles(policy, of_channel(policy, Some(channel)), &|name| {
            filling(policy, &[channel], name, dialect)
        })
    }

    pub(super) fn of_roles(
        policy: &PolicySettings,
        mut names: Vec<String>,
        value: &dyn Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        // A query has one database role, so only roles that agree on it can be held together.
        let database_role = names.iter().map(|name| &policy.roles[name].database_role).min()?.clone();
        names.retain(|name| policy.roles[name].database_role == database_role);
        let own = |name: &String| {
            let role = &policy.roles[name];
            let rows = role.rows.iter().map(|(table, condition)| (table.clone(), filled(condition, value)));
            let Role { tables, columns, allow, mask, deny, database_role, .. } = role.clone();
            let rows: BTreeMap<Pattern, String> = rows.collect();
            Role { tables, columns, allow, mask, deny, rows, database_role, ..Role::default() }
        };
        let roles = names.iter().map(own).collect();
        Some(Self::new(policy, names, roles))
    }

    fn new(policy: &PolicySettings, names: Vec<String>, roles: Vec<Role>) -> Self {
        let terms = serde_json::to_vec(&(&policy.allow, &policy.mask, &policy.deny, &roles));
        let hash = Sha256::digest(terms.expect("settings are plain data"));
        let key = hash[..16].iter().map(|byte| format!("{byte:02x}")).collect();
        Self { key, names, database_role: roles[0].database_role.clone(), roles }
    }
}

fn named(policy: &PolicySettings, test: impl Fn(&String, &Role) -> bool) -> Vec<String> {
    policy.roles.iter().filter(|(name, role)| test(name, role)).map(|(name, _)| name.clone()).collect()
}

fn of_channel(policy: &PolicySettings, channel: Option<&String>) -> Vec<String> {
    let own = named(policy, |_, role| channel.is_some_and(|channel| role.channels.contains(channel)));
    if own.is_empty() { policy.default_role.iter().cloned().collect() } else { own }
}

pub(super) fn literals(filling: &Filling, dialect: Dialect) -> Vec<String> {
    match filling {
        Filling::Text(text) => vec![dialect.literal(text)],
        // The space keeps a minus sign from making a comment with one before it.
        Filling::Number(number) => vec![format!(" {number}")],
        Filling::List(items) => items.iter().flat_map(|item| literals(item, dialect)).collect(),
    }
}

/// Every value of that name that `holders` have, as a list of literals.
fn filling(policy: &PolicySettings, holders: &[&String], name: &str, dialect: Dialect) -> Option<String> {
    let own = holders.iter().filter_map(|holder| policy.values.get(*holder)?.get(name));
    let list = own.flat_map(|filling| literals(filling, dialect)).sorted().dedup().join(", ");
    (!list.is_empty()).then_some(list)
}

fn filled(condition: &str, value: &dyn Fn(&str) -> Option<String>) -> String {
    let mut is_whole = true;
    let text = PLACEHOLDER.replace_all(condition, |found: &Captures| {
        let literals = value(found.extract::<1>().1[0]);
        is_whole &= literals.is_some();
        literals.unwrap_or_default()
    });
    if is_whole { text.into_owned() } else { NO_ROWS.into() }
}
