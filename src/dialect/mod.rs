//! The kinds of SQL that Tally speaks, one file each. Other code asks a dialect what it does, and
//! never which one it is.

mod bigquery;
mod clickhouse;
pub mod clock;
mod databricks;
mod duckdb;
mod grammars;
pub mod lexeme;
mod literal_table;
mod misreadings;
mod mysql;
mod postgres;
pub mod rewrites;
mod snowflake;
pub mod spec;
mod sqlite;
mod times;
mod trino;

use serde::{Deserialize, Serialize};

use crate::domain::{ColumnDef, ColumnType};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Sqlite,
    Postgres,
    MySql,
    Trino,
    DuckDb,
    ClickHouse,
    BigQuery,
    Snowflake,
    Databricks,
}

impl std::ops::Deref for Dialect {
    type Target = spec::Spec;

    fn deref(&self) -> &spec::Spec {
        match self {
            Self::Sqlite => &sqlite::SPEC,
            Self::Postgres => &postgres::SPEC,
            Self::MySql => &mysql::SPEC,
            Self::Trino => &trino::SPEC,
            Self::DuckDb => &duckdb::SPEC,
            Self::ClickHouse => &clickhouse::SPEC,
            Self::BigQuery => &bigquery::SPEC,
            Self::Snowflake => &snowflake::SPEC,
            Self::Databricks => &databricks::SPEC,
        }
    }
}

impl Dialect {
    pub const ALL: [Self; 9] = [
        Self::Sqlite,
        Self::Postgres,
        Self::MySql,
        Self::Trino,
        Self::DuckDb,
        Self::ClickHouse,
        Self::BigQuery,
        Self::Snowflake,
        Self::Databricks,
    ];

    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether any SQL that is written for `other` means the same here.
    pub fn understands(self, other: Self) -> bool {
        self == other
    }

    /// Whether a table may be scanned for no particular question.
    pub fn is_free(self) -> bool {
        self.cost == spec::Cost::Nothing
    }

    /// Whether queries cost money.
    pub fn is_paid(self) -> bool {
        self.cost == spec::Cost::Money
    }

    /// `name` as an identifier that means exactly that name.
    pub fn quote(self, name: &str) -> String {
        let quote = &self.names.quotes[..1];
        let escaped = match self.names.backslashes {
            true => name.replace('\\', r"\\").replace(quote, &format!(r"\{quote}")),
            false => name.replace(quote, &quote.repeat(2)),
        };
        format!("{quote}{escaped}{quote}")
    }

    /// `text` as a string literal.
    pub fn literal(self, text: &str) -> String {
        let text = if self.strings.backslashes { text.replace('\\', r"\\") } else { text.to_owned() };
        let escaped = match self.strings.doubled_quotes {
            true => text.replace('\'', "''"),
            false => text.replace('\'', r"\'").replace('\n', r"\n").replace('\r', r"\r"),
        };
        format!("'{}'", if self.symbols.substitutes { escaped.replace("${", r"$\u007B") } else { escaped })
    }

    /// `expression` cast to text.
    pub fn as_text(self, expression: &str) -> String {
        format!("CAST({expression} AS {})", self.casts.text)
    }

    /// SQL for any value of `column` as text, and for a nested one as JSON. `None` if that could fail.
    pub fn text_of(self, column: &ColumnDef) -> Option<String> {
        match self.json_text {
            Some(json_text) if column.kind == ColumnType::Json => Some(json_text(&column.sql_name)),
            _ => self.casts.all_to_text.then(|| self.as_text(&column.sql_name)),
        }
    }

    /// Whether `name`, in lower case, is one of the engine's own aggregates, with any combinators.
    pub fn is_own_aggregate(self, mut name: &str) -> bool {
        while !self.calls.aggregates.split_ascii_whitespace().any(|own| own == name) {
            let mut stems = self.calls.combinators.split_ascii_whitespace();
            let Some(stem) = stems.find_map(|suffix| name.strip_suffix(suffix)) else { return false };
            name = stem;
        }
        true
    }

    /// Whether `name`, in lower case, may stand before a parenthesis.
    pub fn is_safe_function(self, name: &str) -> bool {
        self.safe_functions.contains(name) || self.is_own_aggregate(name)
    }
}
