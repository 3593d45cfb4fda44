//! What a person has stated about the data of one table.

use std::collections::BTreeMap;

use chrono_tz::Tz;

use super::Value;

/// The facts about each table, keyed by its `sql_name`.
pub type Facts = BTreeMap<String, Vec<Fact>>;

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// These sentinel values stand for a missing value.
    StandIns { column: String, values: Vec<Value> },
    /// People read the column divided by `divisor`: 100 for cents.
    Unit { column: String, unit: String, divisor: Option<u64> },
    /// The unit or currency of each row is named in the column `by`.
    UnitColumn { column: String, by: String },
    /// Rows that share the key are one thing: copies of it, or versions that `latest` orders.
    OneRowPer { key: Vec<String>, latest: Option<String> },
    /// No two rows share the key.
    Unique { key: Vec<String> },
    /// The column holds only these values, or NULL.
    Values { column: String, values: Vec<Value> },
    /// Rows that meet the SQL condition do not count. It `reads` these tables and columns.
    /// With `cascade`, the rows of other tables that belong to them do not count either.
    Exclude { condition: String, reads: Vec<(String, String)>, cascade: bool },
    /// The `measures` are levels as of each `date`. An empty list means every measure.
    Snapshot { date: String, measures: Vec<String> },
    /// The zone of a timestamp that does not carry one.
    TimeZone { column: String, zone: Tz },
}

impl Fact {
    /// Whether the fact says what the values of `name` mean.
    pub fn describes(&self, name: &str) -> bool {
        match self {
            Self::StandIns { column, .. }
            | Self::Unit { column, .. }
            | Self::UnitColumn { column, .. }
            | Self::TimeZone { column, .. } => column == name,
            Self::Snapshot { date, measures } => {
                date != name && (measures.is_empty() || measures.iter().any(|measure| measure == name))
            }
            Self::OneRowPer { .. } | Self::Unique { .. } | Self::Values { .. } | Self::Exclude { .. } => {
                false
            }
        }
    }

    /// A key that two facts about `table` share when they settle the same question.
    pub fn subject(&self, table: &str) -> String {
        let kind = match self {
            Self::StandIns { .. } => "missing",
            Self::Unit { .. } => "unit",
            Self::UnitColumn { .. } => "unit_column",
            Self::OneRowPer { .. } => "one_row_per",
            Self::Unique { .. } => "unique",
            Self::Values { .. } => "values",
            Self::Exclude { .. } => "exclude",
            Self::Snapshot { .. } => "snapshot",
            Self::TimeZone { .. } => "time_zone",
        };
        format!("{kind} {}", self.columns(table).first().map_or("", |(_, column)| column))
    }

    /// Every table and column that a fact about `table` names, its subject first.
    pub fn columns<'a>(&'a self, table: &'a str) -> Vec<(&'a str, &'a str)> {
        let own = match self {
            Self::StandIns { column, .. } | Self::Unit { column, .. } | Self::TimeZone { column, .. } => {
                vec![column]
            }
            Self::Values { column, .. } => vec![column],
            Self::Unique { key } => key.iter().collect(),
            Self::UnitColumn { column, by } => vec![column, by],
            Self::OneRowPer { key, latest } => key.iter().chain(latest).collect(),
            Self::Snapshot { date, measures } => [date].into_iter().chain(measures).collect(),
            Self::Exclude { reads, .. } => {
                return reads.iter().map(|(table, column)| (table.as_str(), column.as_str())).collect();
            }
        };
        own.into_iter().map(|column| (table, column.as_str())).collect()
    }
}
