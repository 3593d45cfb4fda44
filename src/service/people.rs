//! What front ends ask about a person.

use super::{Service, Unavailable};
use crate::domain::{Asker, Origin};

impl Service {
    /// Whether `asker` gets any data where they are asking.
    pub fn admits(&self, _asker: &Asker) -> Result<(), Unavailable> {
        Ok(())
    }

    /// May manage what other people own.
    pub fn is_admin(&self, asker: &Asker) -> bool {
        asker.origin == Origin::Terminal || asker.is_manager
    }

    /// May teach definitions and approve examples.
    pub fn is_curator(&self, asker: &Asker) -> bool {
        self.is_admin(asker)
    }

    pub fn has_role(&self, _name: &str) -> bool {
        false
    }

    /// Every id that the policy lists as a group, so that a front end looks up no others.
    pub fn named_groups(&self) -> Vec<String> {
        Vec::new()
    }
}
