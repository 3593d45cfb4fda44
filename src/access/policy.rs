//! One database's policy.

use std::sync::Arc;

use itertools::Itertools;
use moka::future::Cache;

use super::compile::compile;
use super::pattern::Pattern;
use super::settings::{PolicySettings, Role};
use super::{Clearance, Grant};
use crate::database::{Hold, PiiScanner};
use crate::domain::{Asker, Catalog, ColumnDef, Dialect, TableDef};
use crate::sql::Refusal;
use crate::sql::policy::Rules;

const GRANTS_KEPT: u64 = 256;

pub struct Policy {
    pub settings: PolicySettings,
    pub pii_scanner: Arc<PiiScanner>,
    dialect: Dialect,
    /// The asker that the terminal acts as, to try the policy out.
    terminal: Option<Asker>,
    unconfined: Grant,
    /// The compiled rules, keyed by the grant's key and the catalog's fingerprint.
    compiled: Cache<(String, u64), Result<Arc<Rules>, String>>,
}

/// A grant, as it applies to the database today.
#[derive(Clone, Debug)]
pub struct Rights {
    pub grant: Grant,
    pub rules: Arc<Rules>,
}

impl Policy {
    /// The error names a setting that could never work.
    pub fn new(settings: PolicySettings, dialect: Dialect, terminal: Option<Asker>) -> Result<Self, String> {
        let approval = &settings.approval;
        let mistake = match &settings.default_role {
            Some(name) if !settings.roles.contains_key(name) => {
                Some(format!("default_role {name} is not one of the roles"))
            }
            _ if approval.has_rule() && approval.approvers.is_empty() => {
                Some("approval has a rule and no approvers".into())
            }
            _ if !(approval.expires_hours > 0.0 && approval.expires_hours <= 8760.0) => {
                Some("approval.expires_hours must be more than zero and at most a year".into())
            }
            _ if approval.above_cost.is_some_and(|cost| !dialect.server.estimates_cost || cost.is_nan()) => {
                Some("approval.above_cost is a number, and needs PostgreSQL, which estimates costs".into())
            }
            _ if !dialect.server.has_roles
                && settings.roles.values().any(|role| role.database_role.is_some()) =>
            {
                Some("a database_role needs PostgreSQL".into())
            }
            _ => None,
        };
        let (unconfined, compiled) = (Grant::unconfined(&settings), Cache::new(GRANTS_KEPT));
        mistake.map_or(
            Ok(Self { settings, pii_scanner: Arc::default(), dialect, terminal, unconfined, compiled }),
            Err,
        )
    }

    /// The asker's grant, or `None` if they hold no role.
    pub fn grant_of(&self, asker: &Asker) -> Option<Grant> {
        let asker =
            if asker.is_operator() && asker.role.is_none() { self.terminal.as_ref() } else { Some(asker) };
        match asker.filter(|_| !self.settings.roles.is_empty()) {
            Some(asker) => Grant::of_person(&self.settings, asker, self.dialect),
            None => Some(self.unconfined.clone()),
        }
    }

    pub fn grant_of_channel(&self, channel: &String) -> Option<Grant> {
        match self.settings.roles.is_empty() {
            true => Some(self.unconfined.clone()),
            false => Grant::of_channel(&self.settings, channel, self.dialect),
        }
    }

    /// What applies to everyone, whatever their role.
    pub fn unconfined(&self) -> Grant {
        self.unconfined.clone()
    }

    /// `own` is the catalog as the grant's database role sees it, and `whole` as the connection does.
    /// A misspelt restriction would restrict nothing, so it stops every query.
    pub async fn rights(&self, grant: Grant, own: &Arc<Catalog>, whole: &Catalog) -> Result<Rights, Refusal> {
        let compiling = async {
            let is_missing = |name: &String| self.missing(&grant.roles, whole).contains(name);
            match self.missing(&grant.roles, own).into_iter().find(is_missing) {
                Some(mistake) => Err(mistake),
                None => compile(&self.settings, &grant, own).map(Arc::new),
            }
        };
        match self.compiled.get_with((grant.key.clone(), own.fingerprint()), compiling).await {
            Ok(rules) => Ok(Rights { grant, rules }),
            Err(mistake) => Err(Refusal::forbidden(format!(
                "Tally's policy must be mended before it can answer: {mistake}"
            ))),
        }
    }

    /// A grant for each role alone, with NULL for every value, so that its filters can be checked.
    pub fn each_role(&self) -> Vec<Grant> {
        let alone =
            |name: &String| Grant::of_roles(&self.settings, vec![name.clone()], &|_| Some("NULL".into()));
        self.settings.roles.keys().filter_map(alone).collect()
    }

    /// The exact names that restrict something which the catalog lacks, as sentences.
    fn missing(&self, roles: &[Role], catalog: &Catalog) -> Vec<String> {
        let settings = &self.settings;
        let is_table = |pattern: &Pattern| !pattern.is_exact() || pattern.names_a_table(catalog);
        let is_column = |pattern: &Pattern| !pattern.is_exact() || pattern.names_a_column(catalog);
        let denied = roles.iter().flat_map(|role| &role.deny).chain(&settings.deny);
        let masked = roles.iter().flat_map(|role| &role.mask).chain(&settings.mask);
        let tables = roles.iter().flat_map(|role| role.rows.keys().chain(role.columns.keys()));
        let lacks = |what: &'static str| {
            move |name: &Pattern| format!("it names {name}, and the database has no such {what}.")
        };
        (denied.filter(|name| !is_table(name) && !is_column(name)).map(lacks("table or table.column")))
            .chain(masked.filter(|name| !is_column(name)).map(lacks("table.column")))
            .chain(tables.chain(&settings.approval.tables).filter(|name| !is_table(name)).map(lacks("table")))
            .collect()
    }

    /// Warnings for the names that would grant something, but match nothing.
    pub fn idle_names(&self, catalog: &Catalog) -> Vec<String> {
        let roles = || self.settings.roles.values().filter(|role| role.database_role.is_none());
        let allowed = roles().flat_map(|role| &role.allow).chain(&self.settings.allow);
        let tables = roles().flat_map(|role| role.tables.iter().flatten());
        let idle = allowed
            .filter(|name| !name.names_a_column(catalog))
            .chain(tables.filter(|name| !name.names_a_table(catalog)));
        idle.unique_by(|name| name.to_string())
            .map(|name| format!("The policy allows {name}, which matches nothing."))
            .chain(self.settings.asker.mistake(catalog))
            .collect()
    }

    /// Whether the settings keep a column of a file from prompts. `None` if they do not say.
    pub fn protects(&self, grant: &Grant, table: &TableDef, column: &ColumnDef) -> Option<bool> {
        let (settings, names) = (&self.settings, |pattern: &Pattern| pattern.names_column(table, column));
        let of_roles = grant.roles.iter().flat_map(|role| role.mask.iter().chain(&role.deny));
        let is_masked =
            !settings.send_values || settings.mask.iter().chain(&settings.deny).chain(of_roles).any(names);
        (is_masked || settings.allow.iter().any(names)).then_some(is_masked)
    }

    pub fn hold(&self) -> Option<Hold> {
        let approval = &self.settings.approval;
        let hold = Hold { always: approval.always, above_cost: approval.above_cost };
        (!approval.approvers.is_empty()).then_some(hold)
    }

    /// Every id that may be a group's.
    pub fn named_ids(&self) -> impl Iterator<Item = &String> {
        let groups = self.settings.roles.values().flat_map(|role| role.groups.iter().chain(&role.users));
        groups.chain(self.settings.values.keys()).chain(&self.settings.approval.approvers)
    }
}

impl Rights {
    pub fn clear(&self, clearance: &Clearance) -> bool {
        self.grant.key == clearance.grant
            || self.grant.database_role == clearance.database_role
                && clearance
                    .reads
                    .as_ref()
                    .is_some_and(|reads| reads.iter().all(|read| self.rules.permit(read)))
    }

    pub fn cover(&self, other: &Self) -> bool {
        self.grant.key == other.grant.key
            || self.grant.database_role == other.grant.database_role && self.rules.cover(&other.rules)
    }
}
