//! What one cell looks like, and how it becomes a value.

use super::date::{self, Date};
use super::grid::shown;
use super::number::{Number, unit_named};
use crate::domain::{ColumnType, Value};

/// What people and programs write where they have no value. In a column of text these stay as they are.
const STAND_INS: [&str; 18] = [
    "n/a", "na", "n.a.", "n.a", "n/d", "nd", "k.a.", "nan", "nat", "null", "(null)", "\\n", "none", "nil",
    "missing", "unknown", "tbd", "(blank)",
];

#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    Empty,
    StandIn,
    Number(Number<'a>),
    Date(Date),
    Time,
    Bool(bool),
    Text,
}

impl<'a> Cell<'a> {
    pub fn of(text: &'a str) -> Self {
        if text.is_empty() {
            Self::Empty
        } else if let Some(number) = Number::parse(text) {
            Self::Number(number)
        } else if let Some(date) = Date::parse(text) {
            Self::Date(date)
        } else if text.len() > 8 {
            Self::Text
        } else if date::is_time_of_day(text) {
            Self::Time
        } else if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
            Self::Bool(text.len() == 4)
        } else if is_stand_in(text) {
            Self::StandIn
        } else {
            Self::Text
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text)
    }

    pub fn is_typed(&self) -> bool {
        !matches!(self, Self::Empty | Self::StandIn | Self::Text)
    }
}

fn is_stand_in(text: &str) -> bool {
    let is_formula_error = text.starts_with('#') && (text.ends_with(['!', '?']) || text == "#N/A");
    let is_dash = text.ends_with('-') && unit_named(text.trim_end_matches(['-', ' '])).is_some();
    is_formula_error
        || is_dash
        || text.chars().all(|letter| matches!(letter, '-' | '–' | '—' | '.' | '…' | '?' | '*' | ':'))
        || STAND_INS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// How the cells of one column become values.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conversion {
    pub kind: ColumnType,
    pub decimal_comma: bool,
    pub day_first: bool,
}

impl Conversion {
    /// A cell that does not fit its column gives NULL. `profile` has counted those for the summary.
    pub fn value(self, text: &str) -> Value {
        if text.is_empty() { Value::Null } else { self.convert(text).unwrap_or(Value::Null) }
    }

    fn convert(self, text: &str) -> Option<Value> {
        let digits = || Some(Number::parse(text)?.digits(self.decimal_comma));
        Some(match self.kind {
            ColumnType::Integer => {
                let digits = digits()?;
                digits.parse().map_or(Value::Decimal(digits), Value::Int)
            }
            ColumnType::Decimal => Value::Decimal(digits()?),
            ColumnType::Float => Value::float(digits()?.parse().ok()?),
            ColumnType::Date => Value::Text(Date::parse(text)?.local(self.day_first)?.date().to_string()),
            ColumnType::Timestamp => {
                Value::Text(date::timestamp_text(Date::parse(text)?.utc(self.day_first)?))
            }
            ColumnType::Boolean => match Cell::of(text) {
                Cell::Bool(truth) => Value::Bool(truth),
                _ => return None,
            },
            _ => Value::Text(shown(text).into()),
        })
    }
}
