//! The `[policy]` table of `tally.toml`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::AskerLink;
use super::pattern::Pattern;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct PolicySettings {
    pub allow: Vec<Pattern>,
    pub mask: Vec<Pattern>,
    pub deny: Vec<Pattern>,
    pub send_values: bool,
    /// The role of people and channels that no role names.
    pub default_role: Option<String>,
    pub roles: BTreeMap<String, Role>,
    /// The values for row filters' placeholders, keyed by the id of a person, a group or a channel.
    pub values: BTreeMap<String, BTreeMap<String, Filling>>,
    pub approval: ApprovalSettings,
    pub asker: AskerLink,
}

impl Default for PolicySettings {
    fn default() -> Self {
        let (allow, mask, deny, default_role, roles, values, approval, asker) = Default::default();
        Self { allow, mask, deny, send_values: true, default_role, roles, values, approval, asker }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Role {
    pub users: Vec<String>,
    pub groups: Vec<String>,
    pub channels: Vec<String>,
    /// The tables that the role may read, or `None` for all of them.
    pub tables: Option<Vec<Pattern>>,
    /// For each table here, the only columns that the role may read.
    pub columns: BTreeMap<Pattern, Vec<String>>,
    pub allow: Vec<Pattern>,
    pub mask: Vec<Pattern>,
    pub deny: Vec<Pattern>,
    /// For each table here, the condition that its rows must meet.
    pub rows: BTreeMap<Pattern, String>,
    pub database_role: Option<String>,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(untagged, expecting = "a text, a whole number, or a list of them")]
pub enum Filling {
    Text(String),
    Number(i64),
    List(Vec<Filling>),
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalSettings {
    pub always: bool,
    pub tables: Vec<Pattern>,
    pub above_cost: Option<f64>,
    pub approvers: Vec<String>,
    pub second_person: bool,
    pub expires_hours: f64,
}

impl Default for ApprovalSettings {
    fn default() -> Self {
        let (always, tables, above_cost, approvers, second_person) = Default::default();
        Self { always, tables, above_cost, approvers, second_person, expires_hours: 24.0 }
    }
}

impl ApprovalSettings {
    pub fn has_rule(&self) -> bool {
        self.always || !self.tables.is_empty() || self.above_cost.is_some()
    }
}
