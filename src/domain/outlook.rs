//! What code works out from a query of a time and a figure.

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};

use super::Table;

/// A period is in words, so that a stored query moves on with the calendar.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    /// A forecast of this many periods.
    Ahead(u16),
    /// A forecast to the end of this period, with its total.
    Through(String),
    /// This period beside earlier ones and its usual range.
    Usual(String),
    /// Whether the last whole period is worth an alert.
    Watch,
}

/// Where a query's own conditions end its dates.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Cutoff {
    #[default]
    Unknown,
    Open,
    /// The first moment that is left out.
    At(NaiveDateTime),
}

/// What [`Outlook::Watch`] found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Usual,
    Higher,
    Lower,
    Empty,
}

/// The part that a column plays in a result with a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BandPart {
    Time,
    Figure,
    Forecast,
    Low,
    High,
}

impl Table {
    pub fn band_column(&self, part: BandPart) -> Option<usize> {
        self.columns.iter().position(|column| column.band == Some(part))
    }

    pub fn has_band(&self) -> bool {
        self.band_column(BandPart::Low).is_some()
    }
}
