//! The rows that a query returned.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BandPart, Derivation, Value};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// Several columns may have the same name.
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
    /// The heading that a hint gave it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label: String,
    /// The unit that a confirmed fact or a hint gave it, spelt as in a [`super::ColumnHint`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unit: String,
    /// The cell whose period was not over when the query ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_period: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub band: Option<BandPart>,
}

impl Column {
    pub fn new(name: impl Into<String>, kind: ColumnType) -> Self {
        let (derivation, label, unit, open_period, band) = Default::default();
        Self { name: name.into(), kind, derivation, label, unit, open_period, band }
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

impl Table {
    /// Builds an untruncated result, and infers each column's type from its values.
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

    /// Whether the result has no rows, or nothing but NULL.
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
}

/// Whether `word` is in a list of words with single spaces between them.
pub fn among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn plural(noun: &str) -> String {
    match noun.as_bytes() {
        _ if noun.ends_with("person") => noun.replace("person", "people"),
        [.., b'a' | b'e' | b'o' | b'u', b'y'] => format!("{noun}s"),
        [.., b'y'] => format!("{}ies", &noun[..noun.len() - 1]),
        [.., b's' | b'x'] | [.., b'c' | b's', b'h'] => format!("{noun}es"),
        _ => format!("{noun}s"),
    }
}

/// Turns a regular English plural into its singular.
pub fn singular(word: &str) -> String {
    let ends = |endings: &str| endings.split(' ').any(|ending| word.ends_with(ending));
    match word {
        "people" => "person".into(),
        _ if word.len() <= 3 && word != "ids" || !ends("s") || ends("ss us is series") => word.into(),
        _ if ends("ies") && word.len() > 4 && !ends("vies") => format!("{}y", &word[..word.len() - 3]),
        _ if ends("sses xes ches shes tuses") => word[..word.len() - 2].into(),
        _ => word[..word.len() - 1].into(),
    }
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
