//! The kinds of SQL that Tally speaks.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    Sqlite,
    Postgres,
    MySql,
    Trino,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sqlite => "SQLite",
            Self::Postgres => "PostgreSQL",
            Self::MySql => "MySQL",
            Self::Trino => "Trino",
        }
    }

    /// `name` as an identifier that means exactly that name.
    pub fn quote(self, name: &str) -> String {
        match self {
            Self::MySql => format!("`{}`", name.replace('`', "``")),
            Self::Sqlite | Self::Postgres | Self::Trino => {
                format!("\"{}\"", name.replace('"', "\"\""))
            }
        }
    }

    /// `text` as a string literal.
    pub fn literal(self, text: &str) -> String {
        let doubled = text.replace('\'', "''");
        match self {
            Self::MySql => format!("'{}'", doubled.replace('\\', "\\\\")),
            Self::Sqlite | Self::Postgres | Self::Trino => format!("'{doubled}'"),
        }
    }

    /// `expression` cast to text.
    pub fn as_text(self, expression: &str) -> String {
        let text_type = match self {
            Self::Sqlite | Self::Postgres => "TEXT",
            Self::MySql => "CHAR",
            Self::Trino => "VARCHAR",
        };
        format!("CAST({expression} AS {text_type})")
    }
}
