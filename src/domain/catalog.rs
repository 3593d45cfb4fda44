//! What a database says about itself.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{ColumnType, Dialect};

#[derive(Clone, Debug)]
pub struct Catalog {
    pub dialect: Dialect,
    tables: Vec<TableDef>,
    by_lowercase_name: HashMap<String, Vec<usize>>,
    fingerprint: u64,
}

/// A table or a view.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TableDef {
    pub schema: Option<String>,
    pub name: String,
    /// The name as it must be typed: quoted and qualified only where needed. Unique in a
    /// catalog, so it is also the table's key everywhere else.
    pub sql_name: String,
    /// Whether the bare name reaches this table.
    pub on_search_path: bool,
    pub columns: Vec<ColumnDef>,
    pub primary_key: Vec<String>,
    pub unique_keys: Vec<Vec<String>>,
    pub foreign_keys: Vec<ForeignKey>,
    pub comment: Option<String>,
    /// A view's `SELECT`; empty if the database will not show it. `None` for a table.
    pub view_sql: Option<String>,
    /// The source of the database's own functions that a view runs, if the engine shows it.
    pub function_sql: Option<String>,
    /// Where the database's own policies limit the rows that Tally reads here.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub row_security: Vec<RowSecurity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partitioning: Option<Partitioning>,
    /// Whether its rows come from a file or another database, so that it has no system columns.
    #[serde(skip)]
    pub is_attached: bool,
    /// The estimate comes from the engine's statistics. It drifts, so the fingerprint leaves it out.
    #[serde(skip)]
    pub estimated_rows: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnDef {
    pub name: String,
    /// The name as it must be typed.
    pub sql_name: String,
    /// The type in the engine's words.
    pub declared_type: String,
    pub kind: ColumnType,
    pub nullable: bool,
    pub comment: Option<String>,
    /// A generated column's expression.
    pub formula: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ForeignKey {
    pub columns: Vec<String>,
    /// The parent's `sql_name`.
    pub table: String,
    pub references: Vec<String>,
}

/// The columns on which a filter lets a warehouse skip most of a table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Partitioning {
    /// It may be a system column.
    pub column: Option<String>,
    /// Whether the engine refuses a query with no filter on `column`.
    pub needs_filter: bool,
    pub clustered_by: Vec<String>,
}

/// Row-level security on a table, or on one behind a view.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowSecurity {
    /// As it must be typed, like `role`.
    pub table: String,
    /// Whose policies apply: Tally's role, or a view's owner.
    pub role: String,
    /// Whether no policy applies, so that no row can pass.
    pub hides_all: bool,
}

impl RowSecurity {
    /// What lets the role read every row.
    pub fn policy_sql(&self) -> String {
        format!("CREATE POLICY tally_reads ON {} FOR SELECT TO {} USING (true);", self.table, self.role)
    }
}

impl Catalog {
    pub fn new(dialect: Dialect, tables: Vec<TableDef>) -> Self {
        let mut by_lowercase_name: HashMap<String, Vec<usize>> = HashMap::new();
        let mut hash = Sha256::new();
        for (index, table) in tables.iter().enumerate() {
            let (bare, typed) = (table.name.to_lowercase(), table.sql_name.to_lowercase());
            if typed != bare {
                by_lowercase_name.entry(typed).or_default().push(index);
            }
            by_lowercase_name.entry(bare).or_default().push(index);
            hash.update(serde_json::to_vec(table).expect("a definition is plain data"));
        }
        let fingerprint = hash.finalize()[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        Self { dialect, tables, by_lowercase_name, fingerprint }
    }

    pub fn tables(&self) -> &[TableDef] {
        &self.tables
    }

    /// A hash that changes when any definition does, and is the same in every process.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    /// Every table whose bare name or `sql_name` is `name`, in any letter case.
    pub fn named(&self, name: &str) -> impl Iterator<Item = &TableDef> + use<'_> {
        let found = self.by_lowercase_name.get(&name.to_lowercase());
        found.into_iter().flatten().map(|&index| &self.tables[index])
    }

    /// The table that a person, a file or a foreign key means by `name`.
    pub fn table(&self, name: &str) -> Option<&TableDef> {
        let in_schema = || {
            let (schema, bare) = name.rsplit_once('.')?;
            self.named(bare)
                .find(|table| table.schema.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(schema)))
        };
        self.named(name)
            .min_by_key(|table| (table.sql_name != name, !table.on_search_path))
            .or_else(in_schema)
    }
}

impl ColumnDef {
    /// Whether its type is a timestamp that knows its own zone.
    pub fn has_time_zone(&self) -> bool {
        let declared = self.declared_type.to_lowercase();
        declared.contains("with time zone")
            || ["timestamptz", "timestamp_tz", "timestamp_ltz"].iter().any(|name| declared.starts_with(name))
            // ClickHouse's is an instant. MySQL's is not, and is never spelt this way.
            || self.declared_type.contains("DateTime")
    }
}

impl TableDef {
    /// Finds a column in any letter case, preferring an exact match.
    pub fn column(&self, name: &str) -> Option<&ColumnDef> {
        let exact = self.columns.iter().find(|column| column.name == name);
        exact.or_else(|| self.columns.iter().find(|column| column.name.eq_ignore_ascii_case(name)))
    }

    /// `column` and every column that it is generated from. Boolean formulas pass no value on.
    pub fn made_of<'t>(&'t self, column: &'t ColumnDef) -> Vec<&'t ColumnDef> {
        let (mut found, mut done) = (vec![column], 0);
        while let Some(&next) = found.get(done) {
            if let Some(formula) = next.formula.as_ref().filter(|_| next.kind != ColumnType::Boolean) {
                let inputs =
                    self.columns.iter().filter(|own| has_word(formula, &own.name) && !found.contains(own));
                found.extend(inputs.collect::<Vec<_>>());
            }
            done += 1;
        }
        found
    }

    /// Whether it is a view that runs one of the database's own functions. MySQL quotes their names.
    pub fn runs_functions(&self) -> bool {
        self.function_sql.is_some() || self.view_sql.as_ref().is_some_and(|sql| sql.contains("`("))
    }

    /// Whether a row that Tally does not find here may still exist.
    pub fn may_hide_rows(&self) -> bool {
        !self.row_security.is_empty()
    }

    pub fn hides_all_rows(&self) -> bool {
        self.row_security.iter().any(|security| security.hides_all)
    }

    pub fn is_view(&self) -> bool {
        self.view_sql.is_some()
    }
}

/// Whether `name` stands in `sql` as a whole word, in any letter case.
pub fn has_word(sql: &str, name: &str) -> bool {
    let (sql, name) = (sql.to_lowercase(), name.to_lowercase());
    let is_inner = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut starts = sql.match_indices(&name).map(|(start, _)| start);
    starts.any(|start| !sql[..start].ends_with(is_inner) && !sql[start + name.len()..].starts_with(is_inner))
}
