//! The rows that a query returned.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Derivation, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Names may repeat.
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Value>>,
    /// How many rows the query has in all. `None` when it was cut and not counted in time.
    pub total_rows: Option<u64>,
    /// Whether a row or byte cap left rows out.
    pub truncated: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    #[serde(rename = "type")]
    pub kind: ColumnType,
    #[serde(default)]
    pub derivation: Derivation,
}

impl Column {
    pub fn new(name: impl Into<String>, kind: ColumnType) -> Self {
        Self { name: name.into(), kind, derivation: Derivation::default() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ColumnType {
    Integer,
    Decimal,
    Float,
    Boolean,
    #[default]
    Text,
    Date,
    Timestamp,
    Time,
    Json,
    Bytes,
    Other,
}

impl ColumnType {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::Decimal | Self::Float)
    }
}

/// What a column is to a reader, which decides how it is written and charted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnRole {
    /// A quantity.
    Measure,
    /// A calendar year held as a number.
    Year,
    /// A number that names something: an id, a postcode, a month from 1 to 12.
    Code,
    /// Dates, timestamps, or text such as `2024-03`.
    Time,
    Label,
}

impl Table {
    /// A whole result, typed by its values.
    pub fn from_rows(names: &[&str], rows: Vec<Vec<Value>>) -> Self {
        let column = |(index, name): (usize, &&str)| {
            Column::new(*name, widest_type(rows.iter().map(|row| &row[index])))
        };
        Self {
            columns: names.iter().enumerate().map(column).collect(),
            total_rows: Some(rows.len() as u64),
            truncated: false,
            rows,
        }
    }

    /// The one column of that name, in any letter case. `None` also when several share it.
    pub fn column_index(&self, name: &str) -> Option<usize> {
        let matching = |same: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..self.columns.len()).filter(|&index| same(&self.columns[index].name)).collect()
        };
        let mut found = matching(&|other| other == name);
        if found.is_empty() {
            found = matching(&|other| other.to_lowercase() == name.to_lowercase());
        }
        (found.len() == 1).then(|| found[0])
    }

    pub fn values(&self, column: usize) -> impl Iterator<Item = &Value> + Clone {
        self.rows.iter().map(move |row| &row[column])
    }

    /// No rows, or nothing but NULL.
    pub fn is_blank(&self) -> bool {
        self.rows.iter().flatten().all(Value::is_null)
    }

    /// The first rows, marked as cut if any are left out.
    pub fn head(&self, rows: usize) -> Self {
        Self {
            columns: self.columns.clone(),
            rows: self.rows.iter().take(rows).cloned().collect(),
            total_rows: self.total_rows,
            truncated: self.truncated || self.rows.len() > rows,
        }
    }

    /// What the query of this whole result would have returned with `LIMIT rows`.
    pub fn limited_to(&self, rows: usize) -> Self {
        let mut first = Self { truncated: false, ..self.head(rows) };
        first.total_rows = Some(first.rows.len() as u64);
        // In SQLite, one odd value further down widens a column's type.
        for (index, column) in first.columns.iter_mut().enumerate() {
            let own = widest_type(first.rows.iter().map(|row| &row[index]));
            if own.is_number() && matches!(column.kind, ColumnType::Text | ColumnType::Float) {
                column.kind = own;
            }
        }
        first
    }

    /// Reads the whole column, so call it once a column, not once a cell.
    pub fn role(&self, column: usize) -> ColumnRole {
        let Column { name, kind, .. } = &self.columns[column];
        let mut present = self.values(column).filter(|value| !value.is_null()).peekable();
        match kind {
            ColumnType::Date | ColumnType::Timestamp => ColumnRole::Time,
            _ if kind.is_number() => self.role_of_numbers(column, &name_words(name)),
            _ if present.peek().is_some() && present.all(starts_with_iso_month) => ColumnRole::Time,
            _ => ColumnRole::Label,
        }
    }

    fn role_of_numbers(&self, column: usize, words: &[String]) -> ColumnRole {
        let whole_within = |range: RangeInclusive<f64>| {
            let mut numbers = self.values(column).filter_map(Value::as_f64);
            numbers.all(|number| number.fract() == 0.0 && range.contains(&number))
        };
        let has = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        let ends = |list: &[&str]| words.last().is_some_and(|word| list.contains(&word.as_str()));
        let counts = has(&MEASURE_WORDS);
        let leads_a_series = column == 0 && self.rows.len() > 1 && self.columns.len() > 1;

        if !counts && has(&YEAR_WORDS) && whole_within(1000.0..=9999.0)
            || !counts && leads_a_series && !ends(&CODE_WORDS) && whole_within(1900.0..=2100.0)
        {
            ColumnRole::Year
        } else if !counts && ends(&CODE_WORDS) && whole_within(f64::MIN..=f64::MAX)
            || !counts && ends(&PERIOD_WORDS) && whole_within(0.0..=366.0)
        {
            ColumnRole::Code
        } else {
            ColumnRole::Measure
        }
    }
}

const YEAR_WORDS: [&str; 9] = ["year", "yr", "fy", "ano", "año", "annee", "année", "jahr", "年"];
const CODE_WORDS: [&str; 9] = ["id", "key", "code", "zip", "postcode", "no", "number", "sku", "yyyymm"];
const PERIOD_WORDS: [&str; 7] = ["quarter", "month", "week", "day", "weekday", "dow", "hour"];
const MEASURE_WORDS: [&str; 17] = [
    "per",
    "this",
    "last",
    "previous",
    "prior",
    "count",
    "total",
    "sum",
    "avg",
    "average",
    "num",
    "revenue",
    "sales",
    "amount",
    "orders",
    "customers",
    "price",
];

/// Whether `word` is in a list of words with single spaces between them.
pub fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The lower-case words of a name: `InvoiceLineID` and `invoice_line_id` give the same three.
pub fn name_words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.chars().collect();
    let mut words = vec![String::new()];
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map(|previous| letters[previous]);
        let lower_follows = letters.get(index + 1).is_some_and(|next| next.is_lowercase());
        let hump =
            letter.is_uppercase() && before.is_some_and(|before| !before.is_uppercase() || lower_follows);
        if hump || !letter.is_alphanumeric() {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

fn starts_with_iso_month(value: &Value) -> bool {
    let Value::Text(text) = value else { return false };
    match text.as_bytes() {
        [a, b, c, d, b'-', tens, ones, rest @ ..] => {
            [a, b, c, d].iter().all(|byte| byte.is_ascii_digit())
                && matches!((tens, ones), (b'0', b'1'..=b'9') | (b'1', b'0'..=b'2'))
                && matches!(rest, [] | [b'-', b'0'..=b'3', b'0'..=b'9', ..])
        }
        _ => false,
    }
}

fn widest_type<'a>(values: impl Iterator<Item = &'a Value>) -> ColumnType {
    let types = values.filter_map(|value| match value {
        Value::Null => None,
        Value::Bool(_) => Some(ColumnType::Boolean),
        Value::Int(_) => Some(ColumnType::Integer),
        Value::Float(_) => Some(ColumnType::Float),
        Value::Decimal(_) => Some(ColumnType::Decimal),
        Value::Text(_) => Some(ColumnType::Text),
    });
    let wider = |one: ColumnType, other: ColumnType| match (one, other) {
        _ if one == other => one,
        (ColumnType::Integer, number) | (number, ColumnType::Integer) if number.is_number() => number,
        _ if one.is_number() && other.is_number() => ColumnType::Float,
        _ => ColumnType::Text,
    };
    types.reduce(wider).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn role(name: &str, values: [Value; 2]) -> ColumnRole {
        let rows = values.map(|value| vec!["a".into(), value]).to_vec();
        Table::from_rows(&["label", name], rows).role(1)
    }

    #[test]
    fn numbers_that_name_things_are_not_measures() {
        assert_eq!(role("year", [2024.into(), 2025.into()]), ColumnRole::Year);
        assert_eq!(role("CustomerID", [1200.into(), 7.into()]), ColumnRole::Code);
        assert_eq!(role("month", [1.into(), 12.into()]), ColumnRole::Code);
        assert_eq!(role("orders_last_year", [2024.into(), 1999.into()]), ColumnRole::Measure);
        assert_eq!(role("orders_per_day", [3.into(), 12.into()]), ColumnRole::Measure);
        assert_eq!(role("tracks", [2024.into(), 1999.into()]), ColumnRole::Measure);
    }

    #[test]
    fn iso_text_is_time() {
        assert_eq!(role("m", ["2024-03".into(), "2024-04-01 10:00".into()]), ColumnRole::Time);
        assert_eq!(role("season", ["2024-25".into(), "2023-24".into()]), ColumnRole::Label);
    }

    #[test]
    fn a_shared_name_finds_no_column() {
        let table = Table::from_rows(&["sum", "sum", "City"], vec![]);
        assert_eq!((table.column_index("sum"), table.column_index("city")), (None, Some(2)));
    }

    #[test]
    fn names_split_into_words() {
        assert_eq!(name_words("InvoiceLineID"), ["invoice", "line", "id"]);
        assert_eq!(name_words("HTTPStatus_code"), ["http", "status", "code"]);
    }
}
