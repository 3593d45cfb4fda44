//! Figures with each language's separators and signs.

use bigdecimal::{BigDecimal, RoundingMode, Signed};

use super::Language;

/// The marks between thousands and before a fraction.
pub fn separators() -> (char, char) {
    match Language::current() {
        Language::English | Language::Japanese => (',', '.'),
        Language::German | Language::Spanish | Language::Portuguese => ('.', ','),
        Language::French => ('\u{202f}', ','),
    }
}

/// `number` rounded to `places`, as in `1,234.50` or `1.234,50`.
pub fn number(number: &BigDecimal, places: i64) -> String {
    let (between_thousands, before_fraction) = separators();
    let rounded = number.with_scale_round(places, RoundingMode::HalfUp);
    let digits = rounded.abs().to_plain_string();
    let (whole, fraction) = digits.split_once('.').unwrap_or((&digits, ""));
    let mut text = String::from(if rounded.is_negative() { "-" } else { "" });
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(between_thousands);
        }
        text.push(digit);
    }
    if places > 0 {
        text += &format!("{before_fraction}{fraction:0<width$}", width = places as usize);
    }
    text
}

/// A figure that is written with English separators, with the asker's instead.
pub fn respelt(figure: &str) -> String {
    let (between_thousands, before_fraction) = separators();
    let mark = |mark| match mark {
        ',' => between_thousands,
        '.' => before_fraction,
        other => other,
    };
    figure.chars().map(mark).collect()
}

pub fn count(count: u64) -> String {
    number(&count.into(), 0)
}

/// A written figure as a percentage, as in `5.2%` or `5,2 %`.
pub fn percent(figure: &str) -> String {
    match Language::current() {
        Language::English | Language::Portuguese | Language::Japanese => format!("{figure}%"),
        Language::German | Language::French | Language::Spanish => format!("{figure}\u{a0}%"),
    }
}

/// A written figure with a currency's sign or code, as in `-$5.20` or `-5,20 $`.
pub fn money(figure: &str, currency: &str) -> String {
    let (sign, digits) = figure.split_at(usize::from(figure.starts_with(['-', '+'])));
    let currency = currency.trim();
    match Language::current() {
        _ if currency.is_empty() => figure.to_owned(),
        Language::German | Language::French | Language::Spanish => format!("{figure}\u{a0}{currency}"),
        Language::Portuguese => format!("{sign}{currency}\u{a0}{digits}"),
        _ if currency.ends_with(|last: char| last.is_ascii_alphabetic()) => {
            format!("{sign}{currency} {digits}")
        }
        _ => format!("{sign}{currency}{digits}"),
    }
}
