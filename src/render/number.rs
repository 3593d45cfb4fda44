//! Figures written for people: in full, with separators, never abbreviated.

use bigdecimal::{BigDecimal, RoundingMode, Zero};

use crate::domain::{ColumnRole, Table, Value};

/// A longer fraction than this comes from a division, not from stored data.
const LONGEST_STORED_FRACTION: i64 = 8;
/// A large float has room for only a short fraction, which a division then fills.
const MOST_STORED_DIGITS: u64 = 12;

/// Whether an exact decimal with a long fraction is rounded. A float's always is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digits {
    All,
    Readable,
}

/// `number` rounded to `places`, with thousands separators.
pub fn grouped(number: &BigDecimal, places: i64) -> String {
    let rounded = number.with_scale_round(places, RoundingMode::HalfUp);
    let digits = rounded.abs().to_plain_string();
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut text = String::from(if rounded < BigDecimal::zero() { "-" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    if places > 0 {
        text += &format!(".{fraction:0<width$}", width = places as usize);
    }
    text
}

pub fn count(number: u64) -> String {
    grouped(&number.into(), 0)
}

/// `1 row`, `8,715 rows`.
pub fn rows(number: u64) -> String {
    format!("{} row{}", count(number), if number == 1 { "" } else { "s" })
}

/// One figure on its own.
pub fn readable(number: &BigDecimal) -> String {
    grouped(number, places(number, Digits::Readable))
}

fn places(number: &BigDecimal, digits: Digits) -> i64 {
    let number = number.normalized();
    let needed = number.fractional_digit_count().max(0);
    let is_quotient = needed > LONGEST_STORED_FRACTION || needed > 2 && number.digits() > MOST_STORED_DIGITS;
    if digits == Digits::Readable && is_quotient {
        // Three significant digits, so that a small rate never reads as zero.
        (2 - number.order_of_magnitude()).max(2)
    } else {
        needed
    }
}

/// How one column's cells are written, with the same decimal places all the way down.
#[derive(Clone, Copy, Debug)]
pub struct ColumnFormat {
    role: ColumnRole,
    places: i64,
    only_midnights: bool,
}

impl ColumnFormat {
    pub fn new(table: &Table, column: usize, digits: Digits) -> Self {
        let role = table.role(column);
        let needed = |value: &Value| match value {
            Value::Decimal(text) => {
                let stored = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
                Some(places(&value.as_decimal()?, digits).max(stored.min(2) as i64))
            }
            Value::Float(_) => Some(places(&value.as_decimal()?, Digits::Readable)),
            _ => None,
        };
        let mut places = table.values(column).filter_map(needed).max().unwrap_or(0);
        if places == 1 && is_money(&table.columns[column].name) {
            places = 2;
        }
        let only_midnights = role == ColumnRole::Time
            && table.values(column).all(|value| value.is_null() || day_of(&value.as_text()).is_some());
        Self { role, places, only_midnights }
    }

    pub fn places(self) -> i64 {
        self.places
    }

    pub fn is_measure(self) -> bool {
        self.role == ColumnRole::Measure
    }

    /// NULL is written `NULL`, so that it differs from empty text.
    pub fn write(self, value: &Value) -> String {
        let text = value.as_text();
        match (value.as_decimal(), self.role) {
            _ if value.is_null() => "NULL".into(),
            (Some(number), ColumnRole::Measure) => grouped(&number, self.places),
            (Some(number), ColumnRole::Year | ColumnRole::Code) => grouped(&number, 0).replace(',', ""),
            _ if self.only_midnights => day_of(&text).unwrap_or(&text).to_owned(),
            _ => text.into_owned(),
        }
    }
}

/// The date of a timestamp at midnight, which is how engines return a truncated date.
fn day_of(timestamp: &str) -> Option<&str> {
    let (day, time) = timestamp.split_at_checked(10)?;
    matches!(time, " 00:00:00" | " 00:00:00+00" | " 00:00:00.000" | "T00:00:00").then_some(day)
}

fn is_money(column_name: &str) -> bool {
    const WORDS: [&str; 10] =
        ["revenue", "sales", "total", "amount", "price", "cost", "spend", "spent", "profit", "value"];
    crate::domain::name_words(column_name).iter().any(|word| WORDS.contains(&word.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(name: &str, values: Vec<Value>, digits: Digits) -> Vec<String> {
        let table = Table::from_rows(&[name], values.into_iter().map(|value| vec![value]).collect());
        let format = ColumnFormat::new(&table, 0, digits);
        table.values(0).map(|value| format.write(value)).collect()
    }

    fn decimal(digits: &str) -> Value {
        Value::Decimal(digits.into())
    }

    #[test]
    fn figures_are_written_in_full() {
        assert_eq!(written("n", vec![48213.into(), (-999).into()], Digits::Readable), ["48,213", "-999"]);
        assert_eq!(
            written("n", vec![decimal("12345678901234567890.12"), 0.into()], Digits::Readable),
            ["12,345,678,901,234,567,890.12", "0.00"]
        );
        assert_eq!(written("n", vec![9007199254740993.into()], Digits::Readable), ["9,007,199,254,740,993"]);
    }

    #[test]
    fn float_noise_is_hidden() {
        assert_eq!(written("revenue", vec![2328.600000000004.into()], Digits::All), ["2,328.60"]);
        assert_eq!(written("rate", vec![(1.0 / 30000.0).into()], Digits::All), ["0.0000333"]);
        assert_eq!(written("area", vec![(24205747.0 / 18.0).into()], Digits::All), ["1,344,763.72"]);
    }

    #[test]
    fn long_decimals_are_rounded_only_on_request() {
        let average = || vec![decimal("5.6519417475728155")];
        assert_eq!(written("n", average(), Digits::All), ["5.6519417475728155"]);
        assert_eq!(written("n", average(), Digits::Readable), ["5.65"]);
    }

    #[test]
    fn years_and_ids_have_no_separator() {
        assert_eq!(written("year", vec![2024.into(), 2025.0.into()], Digits::All), ["2024", "2025"]);
        assert_eq!(written("TrackId", vec![3483.into()], Digits::All), ["3483"]);
    }
}
