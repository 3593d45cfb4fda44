//! What one asker may read of one database.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::domain::{Catalog, TableDef};

#[derive(Debug)]
pub struct Rules {
    /// Without the tables and columns that the asker may not read.
    pub catalog: Arc<Catalog>,
    /// One for each table of the catalog, by `sql_name`.
    pub tables: HashMap<String, TableRule>,
    /// Whether a role holds anything back. The engine's own catalog would tell what.
    pub confined: bool,
    /// Tables of whose data nothing may be told but by a query.
    pub unprofiled: Vec<String>,
    /// Masked columns that their names do not give away, as table and column.
    pub masked: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default)]
pub struct TableRule {
    /// One for each column that the catalog has.
    pub columns: Vec<ColumnRule>,
    /// The names of those that it lacks.
    pub denied: Vec<String>,
    /// The condition that a row must meet.
    pub filter: Option<String>,
    /// For a view of filtered tables, a query that applies their filters.
    pub definition: Option<String>,
    pub needs_approval: bool,
    /// Whether the asker brought its rows, which may then be looked up in a masked column.
    pub is_supplied: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ColumnRule {
    pub level: Level,
    /// For a view's or a generated column, the stored columns whose values it passes on, as table and column.
    /// It is among them itself where they do not tell all.
    /// `None` where only its own values can tell what it holds.
    pub sources: Option<Vec<(String, String)>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Shown whatever it holds.
    Allowed,
    /// Shown unless its values turn out to need protection.
    #[default]
    Ordinary,
    /// Named like a contact detail, and masked unless its values are plainly something else.
    Contact,
    Masked,
    Denied,
}

/// What a query took from one table, and on which terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Read {
    /// A `sql_name`, or empty for the engine's own catalog.
    pub table: String,
    /// Tells one choice of rows from another. `None` for all of them.
    rows: Option<String>,
    columns: Vec<(String, Level)>,
}

impl Rules {
    pub(super) fn of(&self, table: &TableDef) -> &TableRule {
        &self.tables[&table.sql_name]
    }

    pub(super) fn read_of(&self, table: &TableDef, columns: impl Iterator<Item = usize>) -> Read {
        let rule = self.of(table);
        let columns = columns.map(|index| (table.columns[index].name.clone(), rule.columns[index].level));
        Read { table: table.sql_name.clone(), rows: rule.rows(), columns: columns.collect() }
    }

    /// Whether these rules show at least as much as `read` took.
    pub fn permit(&self, read: &Read) -> bool {
        if read.table.is_empty() {
            return !self.confined;
        }
        let Some((table, rule)) = self.catalog.table(&read.table).zip(self.tables.get(&read.table)) else {
            return false;
        };
        let shows = |(name, level): &(String, Level)| {
            let mut own = table.columns.iter().zip(&rule.columns);
            own.any(|(column, own)| column.name == *name && own.level <= *level)
        };
        (!rule.is_filtered() || rule.rows() == read.rows) && read.columns.iter().all(shows)
    }

    /// Whether these rules show everything that `other` does.
    pub fn cover(&self, other: &Self) -> bool {
        let mut tables = other.catalog.tables().iter();
        (other.confined || !self.confined)
            && tables.all(|table| self.permit(&other.read_of(table, 0..table.columns.len())))
    }
}

impl TableRule {
    pub fn is_filtered(&self) -> bool {
        self.filter.is_some() || self.definition.is_some()
    }

    fn rows(&self) -> Option<String> {
        self.is_filtered().then(|| self.filter.iter().chain(&self.definition).map(String::as_str).collect())
    }
}

impl Read {
    pub(super) fn of_engines_catalog() -> Self {
        Self { table: String::new(), rows: None, columns: Vec::new() }
    }
}
