//! Writes one value into a workbook as a real number, date or text.

use std::borrow::Cow;

use chrono::{Datelike, NaiveDate, NaiveDateTime, NaiveTime};
use rust_xlsxwriter::{Format, Worksheet, XlsxError};
use unicode_width::UnicodeWidthStr;

use super::date::Date;
use crate::domain::Value;

/// Excel counts text in UTF-16 units.
const MAX_TEXT_UNITS: usize = 32_767;
const CUT_MARK: &str = "… [cut: too long for a cell]";
/// Excel keeps 15 digits of a number.
const MAX_WHOLE_DIGITS: usize = 15;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CellFormat {
    Text,
    /// A number that names something, such as an id or a year, and so has no separators.
    Identifier,
    Number {
        places: u8,
    },
    Money {
        sign: String,
        places: u8,
    },
    /// With `times_100` the values are fractions, and 0.12 is 12%. Without it, 12 is 12%.
    Percent {
        places: u8,
        times_100: bool,
    },
    Date {
        grain: Grain,
    },
    /// The time is written as the value has it, and its zone is dropped, since a cell has none.
    Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grain {
    Day,
    Month,
    Year,
}

impl CellFormat {
    pub(super) fn is_text(&self) -> bool {
        matches!(self, Self::Text | Self::Identifier)
    }

    pub(super) fn code(&self) -> String {
        let number = |places: u8| match places.min(15) {
            0 => "#,##0".to_owned(),
            places => format!("#,##0.{}", "0".repeat(places.into())),
        };
        match self {
            Self::Text => "General".into(),
            Self::Identifier => "0".into(),
            Self::Number { places } => number(*places),
            Self::Money { sign, places } => {
                let space = if sign.ends_with(char::is_alphabetic) { " " } else { "" };
                format!("\"{}{space}\"{}", sign.replace('"', ""), number(*places))
            }
            Self::Percent { places, .. } => format!("{}%", number(*places)),
            Self::Date { grain: Grain::Day } => "yyyy-mm-dd".into(),
            Self::Date { grain: Grain::Month } => "mmm yyyy".into(),
            Self::Date { grain: Grain::Year } => "yyyy".into(),
            Self::Timestamp => "yyyy-mm-dd hh:mm:ss".into(),
        }
    }

    pub(super) fn style(&self) -> Format {
        Format::new().set_num_format(self.code())
    }

    /// Returns about how many characters wide the cell is shown.
    pub(super) fn write(
        &self,
        sheet: &mut Worksheet,
        row: u32,
        column: u16,
        value: &Value,
        style: &Format,
    ) -> Result<usize, XlsxError> {
        let is_date = matches!(self, Self::Date { .. } | Self::Timestamp);
        if let Value::Bool(truth) = value {
            sheet.write_boolean(row, column, *truth)?;
            return Ok(5);
        }
        let text = value.as_text();
        if let Some(serial) = is_date.then(|| serial(&text)).flatten() {
            sheet.write_number_with_format(row, column, serial, style)?;
            return Ok(self.code().len());
        }
        let whole_digits = text.bytes().take_while(|byte| *byte != b'.').filter(u8::is_ascii_digit).count();
        let is_exact = whole_digits <= MAX_WHOLE_DIGITS || matches!(value, Value::Float(_));
        match (value.as_f64().filter(|number| number.is_finite() && is_exact), self) {
            // These formats would round the number or show it as a date.
            (Some(number), _) if is_date || self.is_text() && number.fract() != 0.0 => {
                sheet.write_number(row, column, number)?;
                Ok(text.len().min(12))
            }
            (Some(number), Self::Percent { times_100, .. }) => {
                // Moving the point in the digits adds no binary noise, as dividing would.
                let fraction = if *times_100 {
                    number
                } else {
                    format!("{number}e-2").parse().unwrap_or(number / 100.0)
                };
                sheet.write_number_with_format(row, column, fraction, style)?;
                Ok(whole_digits + self.code().len())
            }
            (Some(number), _) => {
                sheet.write_number_with_format(row, column, number, style)?;
                Ok(whole_digits * 4 / 3 + self.code().chars().count().saturating_sub(4))
            }
            (None, _) if text.is_empty() => Ok(0),
            (None, _) => {
                sheet.write_string_with_format(row, column, fit(&text), style)?;
                Ok(text.lines().next().unwrap_or_default().width())
            }
        }
    }
}

/// Excel's number for an ISO date, month, year or timestamp. Programs disagree on days before March 1900.
fn serial(text: &str) -> Option<f64> {
    text.get(..4)?.parse::<u16>().ok()?;
    let full = match text.len() {
        4 => format!("{text}-01-01"),
        7 => format!("{text}-01"),
        _ => text.into(),
    };
    let moment = Date::parse(&full)?.local(true)?;
    let epoch = NaiveDateTime::new(NaiveDate::from_ymd_opt(1899, 12, 30)?, NaiveTime::MIN);
    ((moment.year(), moment.month()) >= (1900, 3))
        .then(|| (moment - epoch).num_milliseconds() as f64 / 86_400_000.0)
}

/// Text that fits in a cell. Text that had to be cut says so.
pub fn fit(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_TEXT_UNITS || start(text, MAX_TEXT_UNITS).len() == text.len() {
        return text.into();
    }
    format!("{}{CUT_MARK}", start(text, MAX_TEXT_UNITS - CUT_MARK.len())).into()
}

/// The start of `text` that has at most `units` UTF-16 units.
pub fn start(text: &str, units: usize) -> &str {
    let mut used = 0;
    let end = text.char_indices().find(|(_, letter)| {
        used += letter.len_utf16();
        used > units
    });
    end.map_or(text, |(at, _)| &text[..at])
}
