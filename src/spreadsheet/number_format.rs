//! The part of a workbook's number format that changes what a cell means.

use super::FileError;
use super::grid::Grid;
use super::number::unit_named;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NumberFormat {
    #[default]
    Plain,
    Percent,
    Money(&'static str),
    /// `00000` shows a postcode with its leading zeros.
    Padded(usize),
}

impl NumberFormat {
    pub fn from_code(code: &str) -> Self {
        let positive = code.split(';').next().unwrap_or_default();
        // A quoted or escaped percent sign does not multiply.
        if positive.split('"').step_by(2).any(|part| part.replace("\\%", "").replace("_%", "").contains('%'))
        {
            return Self::Percent;
        }
        if (2..=30).contains(&positive.len()) && positive.bytes().all(|byte| byte == b'0') {
            return Self::Padded(positive.len());
        }
        // In `[$€-407]` the dollar sign only opens a currency, and `_€` is a space as wide as the sign.
        let mut letters = positive.replace("[$", "[");
        while let Some(at) = letters.find('_') {
            letters.replace_range(at..letters.ceil_char_boundary((at + 2).min(letters.len())), " ");
        }
        let mut parts =
            letters.split(|letter: char| letter.is_ascii_digit() || "[]\"\\-#,.*() ?".contains(letter));
        parts.find_map(unit_named).filter(|unit| *unit != "%").map_or(Self::Plain, Self::Money)
    }

    /// The formats that a workbook uses without defining them. Their currency is the reader's own.
    pub fn built_in(id: u16) -> Self {
        if matches!(id, 9 | 10) { Self::Percent } else { Self::Plain }
    }

    pub fn put(self, grid: &mut Grid, row: usize, column: usize, number: f64) -> Result<(), FileError> {
        let text = match self {
            _ if !number.is_finite() => return grid.put(row, column, "#NUM!"),
            Self::Percent => format!("{}%", digits(number * 100.0)),
            Self::Money(sign) => format!("{sign} {}", digits(number)),
            Self::Padded(width) if number >= 0.0 && number.fract() == 0.0 => {
                format!("{:0>width$}", digits(number))
            }
            Self::Plain | Self::Padded(_) => digits(number),
        };
        grid.put_number(row, column, &text)
    }
}

/// A spreadsheet shows 15 digits, and the rest is the noise of binary arithmetic.
fn digits(number: f64) -> String {
    if number.fract() == 0.0 && number.abs() < 1e18 {
        return (number as i64).to_string();
    }
    if !(1e-9..1e18).contains(&number.abs()) {
        return format!("{number:.14e}");
    }
    let shortest = number.to_string();
    if shortest.len() <= 16 {
        shortest
    } else {
        format!("{number:.14e}").parse().unwrap_or(number).to_string()
    }
}
