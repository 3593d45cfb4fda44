//! The `[policy.asker]` table of `tally.toml`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::grant::literals;
use super::settings::Filling;
use crate::domain::{Asker, Catalog, ColumnDef, Identity, TableDef};

/// How to find the asker in the data, for "my accounts". It grants nothing.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct AskerLink {
    /// As `table.column`.
    pub column: Option<String>,
    pub holds: Held,
    /// The column's value for each person listed, by id.
    pub values: BTreeMap<String, Filling>,
}

/// What the linked column holds of someone who has no listed value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Held {
    /// Their id, unless the link lists values.
    #[default]
    Id,
    Name,
    Email,
}

impl AskerLink {
    /// The column, and the SQL literals that stand for `asker` in it. `catalog` is what they may see.
    pub fn find(&self, asker: &Asker, catalog: &Catalog) -> Option<(String, Vec<String>)> {
        let (table, column) = self.column_in(catalog)?;
        let values = match self.values.get(&asker.user) {
            Some(listed) => literals(listed, catalog.dialect),
            None if asker.identity() != Identity::Person => return None,
            None => vec![catalog.dialect.literal(match self.holds {
                Held::Id => Some(&asker.user).filter(|_| self.values.is_empty())?,
                Held::Name => asker.details.name.as_ref()?,
                Held::Email => asker.details.email.as_ref()?,
            })],
        };
        Some((format!("{}.{}", table.sql_name, column.sql_name), values))
    }

    /// A warning, if the link names a column that the database lacks.
    pub(super) fn mistake(&self, catalog: &Catalog) -> Option<String> {
        let name = self.column.as_ref().filter(|_| self.column_in(catalog).is_none())?;
        Some(format!("policy.asker.column names {name}, and the database has no such table.column."))
    }

    fn column_in<'a>(&self, catalog: &'a Catalog) -> Option<(&'a TableDef, &'a ColumnDef)> {
        let (table, column) = self.column.as_ref()?.rsplit_once('.')?;
        let table = catalog.table(table)?;
        Some((table, table.column(column)?))
    }
}
