//! How a policy names tables and columns: `staff`, `hr.staff`, `staff.salary`, `*.*_hash`.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::domain::{Catalog, ColumnDef, TableDef};

/// Letter case and quotes are ignored, and `*` stands for any part of one name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(from = "String", into = "String")]
pub struct Pattern(String);

impl From<String> for Pattern {
    fn from(text: String) -> Self {
        Self(text.trim().replace(['"', '`'], "").to_lowercase())
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Pattern {
    pub fn is_exact(&self) -> bool {
        !self.0.contains('*')
    }

    pub fn names_table(&self, table: &TableDef) -> bool {
        names_table(&self.0, table)
    }

    pub fn names_column(&self, table: &TableDef, column: &ColumnDef) -> bool {
        let mut cuts = self.0.match_indices('.').map(|(dot, _)| (&self.0[..dot], &self.0[dot + 1..]));
        cuts.any(|(owner, name)| fits(name, &column.name) && names_table(owner, table))
    }

    pub fn names_a_table(&self, catalog: &Catalog) -> bool {
        catalog.tables().iter().any(|table| self.names_table(table))
    }

    pub fn names_a_column(&self, catalog: &Catalog) -> bool {
        catalog
            .tables()
            .iter()
            .any(|table| table.columns.iter().any(|column| self.names_column(table, column)))
    }
}

fn names_table(pattern: &str, table: &TableDef) -> bool {
    let in_schema = |(schema, name): (&str, &str)| {
        let own = table.schema.as_deref().unwrap_or("main").to_lowercase();
        // Trino's schemas start with their catalog.
        (own == schema || own.ends_with(&format!(".{schema}"))) && fits(name, &table.name)
    };
    fits(pattern, &table.name) || pattern.rsplit_once('.').is_some_and(in_schema)
}

fn fits(pattern: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    let found = |inner| middle.split('*').try_fold(inner, |left: &str, part| Some(left.split_once(part)?.1));
    inner.and_then(found).is_some()
}
