//! Figures written for people: in full, with separators, never abbreviated.

use crate::{locale, say};
use bigdecimal::{BigDecimal, ToPrimitive};
use itertools::Itertools;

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

pub(super) fn places(number: &BigDecimal, digits: Digits) -> i64 {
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

/// At least `places`, and enough that 99.97% does not read as all.
pub fn places_short_of_100(number: &BigDecimal, places: i64) -> i64 {
    (places..=4).find(|&places| number.round(places) != 100).unwrap_or(places)
}

/// Writes a duration, as in `3 days 4 h 12 min`. From a minute up, it is rounded to the second.
pub(super) fn duration(seconds: &BigDecimal) -> String {
    let Some(whole) = seconds.round(0).to_u64().filter(|whole| *whole >= 60) else {
        return format!("{} s", locale::number(seconds, places(seconds, Digits::Readable)));
    };
    let days = (whole >= 86_400).then(|| say!("layout-days", count = whole / 86_400));
    let parts = [(whole / 3600 % 24, "h"), (whole / 60 % 60, "min"), (whole % 60, "s")];
    let parts = parts.iter().filter(|(size, _)| *size > 0).map(|(size, unit)| format!("{size} {unit}"));
    days.into_iter().chain(parts).join(" ")
}
