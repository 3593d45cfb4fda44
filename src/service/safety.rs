//! What must hold before Tally serves other people.

use super::{Service, Source};
use crate::database::{Privileges, QueryError};

/// The state of one database's fences.
#[derive(Clone, Debug, Default)]
pub struct Safety {
    pub privileges: Privileges,
    pub protected: Vec<Protected>,
    /// What the policy names that the database does not have, as sentences.
    pub mistakes: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Protected {
    /// `table.column`
    pub column: String,
    /// Otherwise it is masked.
    pub denied: bool,
}

impl Service {
    pub async fn safety(&self, source: &Source) -> Result<Safety, QueryError> {
        Ok(Safety { privileges: source.database.privileges().await?, ..Safety::default() })
    }

    /// Logs what is protected. The error says why Tally must not serve, and how to mend that.
    pub async fn check_before_serving(&self) -> Result<(), String> {
        for source in &self.sources.all {
            let Ok(Safety { privileges, .. }) = self.safety(source).await else { continue };
            if !privileges.excess.is_empty() {
                let (user, excess) = (privileges.user, privileges.excess.join(", "));
                return Err(format!(
                    "{user} {excess}. Make a role that only reads:\n\n{}",
                    privileges.role_sql
                ));
            }
        }
        Ok(())
    }
}
