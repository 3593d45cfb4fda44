//! How an engine takes a table that travels inside a query.

use itertools::Itertools;

pub struct LiteralTable {
    /// The most that the literals of one statement may take.
    pub bytes: usize,
    pub rows: usize,
    /// Its text type cannot hold a character beyond U+FFFF.
    pub lacks_emoji: bool,
    /// What follows a CTE's `AS`, so that the rows are read once.
    pub materialized: &'static str,
    pub form: Form,
    /// The types for an integer, a decimal, a float, a truth value, text, a date and a timestamp, with
    /// `|` between them. `#` stands for a decimal's places.
    pub types: &'static str,
}

/// Every value is written as text, and each column is cast once.
pub enum Form {
    /// `VALUES`, whose columns an alias names.
    Values,
    /// `VALUES`, whose columns the engine calls `column1` and so on.
    NumberedValues,
    /// One `SELECT` for each row.
    Union,
    /// `UNNEST` of an array of structs.
    Structs,
    /// `arrayJoin` of an array of arrays.
    Arrays,
}

impl Form {
    pub fn row(&self, cells: &[String], is_first: bool) -> String {
        let (list, comma) = (cells.join(","), if is_first { "" } else { "," });
        match self {
            Self::Values | Self::NumberedValues => format!("{comma}({list})"),
            Self::Union if is_first => {
                let named = cells.iter().enumerate().map(|(at, cell)| format!("{cell} AS {}", self.cell(at)));
                format!("SELECT {}", named.format(", "))
            }
            Self::Union => format!(" UNION ALL SELECT {list}"),
            Self::Structs => format!("{comma}STRUCT({list})"),
            Self::Arrays => format!("{comma}[{list}]"),
        }
    }

    /// What follows `FROM`, given all the `rows`.
    pub fn source(&self, rows: &str, width: usize) -> String {
        let names = || (0..width).map(|at| self.cell(at));
        match self {
            Self::Values => format!("(VALUES {rows}) AS tally_rows ({})", names().join(", ")),
            Self::NumberedValues => format!("(VALUES {rows})"),
            Self::Union => format!("({rows}) AS tally_rows"),
            Self::Structs => format!("UNNEST(ARRAY<STRUCT<{} STRING>>[{rows}])", names().join(" STRING, ")),
            Self::Arrays => format!("(SELECT arrayJoin([{rows}]) AS tally_row)"),
        }
    }

    /// SQL for one column of the source.
    pub fn cell(&self, index: usize) -> String {
        match self {
            Self::NumberedValues => format!("column{}", index + 1),
            Self::Arrays => format!("tally_row[{}]", index + 1),
            _ => format!("tally_{index}"),
        }
    }
}
