//! Figures written for people: in full, with separators, never abbreviated.

use bigdecimal::{BigDecimal, Signed, ToPrimitive};
use chrono::NaiveTime;
use itertools::Itertools;

use crate::domain::{Meaning, Table, Unit, Value, read_time};
use crate::locale;

/// A longer fraction than this comes from a division, not from stored data.
const MAX_STORED_FRACTION_LENGTH: i64 = 8;
/// A fraction in a number with more digits than this also comes from a division.
const MAX_STORED_DIGITS: u64 = 12;

/// Whether an exact decimal with a long fraction is rounded. A float's always is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Digits {
    All,
    Readable,
}

/// `number` rounded to `places`, with English separators, as the model and the operator read it.
pub fn grouped(number: &BigDecimal, places: i64) -> String {
    locale::in_english(|| locale::number(number, places))
}

pub fn count(number: u64) -> String {
    grouped(&number.into(), 0)
}

/// Writes a count of rows, as in `1 row` or `8,715 rows`.
pub fn rows(number: u64) -> String {
    format!("{} row{}", count(number), if number == 1 { "" } else { "s" })
}

/// Writes a size, as in `512 bytes` or `1.2 GB`.
pub fn bytes(number: u64) -> String {
    let units = ["kB", "MB", "GB", "TB", "PB"].into_iter().zip(1..);
    let sizes = units.map(|(unit, power)| (number as f64 / 1000_f64.powi(power), unit));
    match sizes.take_while(|(size, _)| *size >= 0.9995).last() {
        Some((size, unit)) if size < 99.95 => format!("{} {unit}", (size * 10.0).round() / 10.0),
        Some((size, unit)) => format!("{size:.0} {unit}"),
        None => format!("{number} bytes"),
    }
}

/// Writes a figure that stands alone, and so has no column's decimal places to follow.
pub fn readable(number: &BigDecimal) -> String {
    grouped(number, places(number, Digits::Readable))
}

fn places(number: &BigDecimal, digits: Digits) -> i64 {
    let number = number.normalized();
    let needed = number.fractional_digit_count().max(0);
    let is_quotient =
        needed > MAX_STORED_FRACTION_LENGTH || needed > 2 && number.digits() > MAX_STORED_DIGITS;
    if digits == Digits::Readable && is_quotient {
        // Keep three significant digits, so that a small rate never reads as zero.
        (2 - number.order_of_magnitude()).max(2)
    } else {
        needed
    }
}

/// How one column's cells are written, with the same decimal places all the way down.
#[derive(Clone, Debug)]
pub struct ColumnFormat {
    meaning: Meaning,
    unit: Unit,
    digits: Digits,
    places: i64,
    only_midnights: bool,
}

impl ColumnFormat {
    pub fn new(table: &Table, column: usize, digits: Digits) -> Self {
        let (meaning, unit) = (table.meaning(column), table.unit(column));
        let needed = |value: &Value| match value {
            Value::Decimal(text) => {
                let stored = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
                Some(places(&value.as_decimal()?, digits).max(stored.min(2) as i64))
            }
            Value::Float(_) => Some(places(&value.as_decimal()?, Digits::Readable)),
            Value::Text(_) => Some(unit.size(value)?.fractional_digit_count()),
            _ => None,
        };
        let mut places = table.values(column).filter_map(needed).max().unwrap_or(0);
        if places == 1 && meaning == Meaning::Money {
            places = 2;
        }
        // A timestamp at midnight is how engines return a truncated date.
        let is_midnight = |value| read_time(value, false).is_some_and(|(at, _)| at.time() == NaiveTime::MIN);
        let only_midnights =
            meaning == Meaning::Period && table.values(column).all(|it| it.is_null() || is_midnight(it));
        Self { meaning, unit, digits, places, only_midnights }
    }

    pub fn places(&self) -> i64 {
        self.places
    }

    pub fn is_measure(&self) -> bool {
        self.meaning >= Meaning::Count
    }

    /// NULL is written `NULL`, so that it differs from empty text.
    pub fn write(&self, value: &Value) -> String {
        let text = value.as_text();
        // Months and years have no fixed length, so they keep the server's words.
        let is_days = self.unit == Unit::Seconds
            && self.digits == Digits::Readable
            && text.contains(':')
            && !text.contains("mon")
            && !text.contains("year");
        match if is_days { self.unit.size(value) } else { value.as_decimal() } {
            _ if value.is_null() => "NULL".into(),
            Some(size) => self.figure(&size),
            None if self.only_midnights => text.get(..10).unwrap_or(&text).to_owned(),
            None => text.into_owned(),
        }
    }

    /// Writes one of [`Table::sizes`], or a total or a mean of them, in the style of the column's cells.
    pub fn figure(&self, size: &BigDecimal) -> String {
        let sign = if size.is_negative() { "-" } else { "" };
        match &self.unit {
            Unit::Seconds => format!("{sign}{}", duration(&size.abs())),
            Unit::Currency { around: [before, after], decimal_mark } => {
                let mut digits = grouped(&size.abs(), self.places);
                if *decimal_mark == ',' {
                    digits = digits.split(',').map(|group| group.replace('.', ",")).join(".");
                }
                format!("{sign}{before}{digits}{after}")
            }
            Unit::None if self.is_measure() => grouped(size, self.places),
            Unit::None => grouped(size, 0).replace(',', ""),
        }
    }
}

/// Writes a duration, as in `3 days 4 h 12 min`. From a minute up, it is rounded to the second.
fn duration(seconds: &BigDecimal) -> String {
    let Some(whole) = seconds.round(0).to_u64().filter(|whole| *whole >= 60) else {
        return format!("{} s", readable(seconds));
    };
    let days = if whole / 86_400 == 1 { "day" } else { "days" };
    let parts =
        [(whole / 86_400, days), (whole / 3600 % 24, "h"), (whole / 60 % 60, "min"), (whole % 60, "s")];
    parts
        .iter()
        .filter(|(size, _)| *size > 0)
        .map(|(size, unit)| format!("{} {unit}", count(*size)))
        .join(" ")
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
