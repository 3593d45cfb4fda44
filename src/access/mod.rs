//! Who may ask, what they may read, and how much.

mod asker_link;
mod budget;
mod compile;
mod functions;
mod grant;
mod inheritance;
mod pattern;
mod people;
mod policy;
mod retention;
mod settings;
mod share;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

pub use asker_link::{AskerLink, Held};
pub use budget::{BudgetSettings, Budgets};
pub use grant::Grant;
pub use people::{People, Readers};
pub use policy::{Policy, Rights};
pub use retention::Retention;
pub use settings::PolicySettings;

use crate::sql::policy::Read;

/// What it takes to be shown a stored answer.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Clearance {
    /// The [`Grant::key`] that the answer was made under.
    pub grant: String,
    pub database_role: Option<String>,
    /// What the answer read. `None` if the model's words could draw on anything that the grant shows.
    pub reads: Option<HashSet<Read>>,
    /// Each other database that the turn could read, with the keys of the grants there that it was open to.
    pub others: Vec<(String, Vec<String>)>,
    /// Whether the turn, or one that it follows up, could read a file. `None` in a state before format 4.
    pub had_files: Option<bool>,
}
