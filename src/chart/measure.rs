//! A column of quantities: how it is written, and whether its values may be added.

use bigdecimal::BigDecimal;

use super::axis::Notation;
use super::{ChartError, invalid, text};
use crate::domain::{ColumnRole, Sum, Table, Value};
use crate::render::number::{ColumnFormat, Digits};

/// On one axis with a measure this many times larger, a measure would lie flat.
const UNLIKE_SCALE: f64 = 6.0;

pub struct Measure {
    pub column: usize,
    pub name: String,
    pub sum: Sum,
    pub notation: Notation,
    format: ColumnFormat,
    largest: f64,
}

impl Measure {
    pub fn new(table: &Table, column: usize) -> Result<Self, ChartError> {
        let name = &table.columns[column].name;
        let numbers: Vec<f64> = table.values(column).filter_map(number).collect();
        if numbers.is_empty() {
            return invalid(format!("The column \"{}\" holds no numbers to draw.", text::clean(name)));
        }
        let (is_percent, sum) = (table.is_named_percent(column), table.sum_of(column));
        let largest = numbers.iter().fold(0.0, |largest, number| number.abs().max(largest));
        let notation = Notation {
            whole: numbers.iter().all(|number| number.fract() == 0.0),
            plain: table.role(column) != ColumnRole::Measure,
            // Up to 1, it may be a fraction.
            percent: is_percent && largest > 1.0,
        };
        let format = ColumnFormat::new(table, column, Digits::Readable);
        Ok(Self { column, name: text::caption(name), sum, notation, format, largest })
    }

    pub fn write(&self, value: &Value) -> String {
        self.format.write(value) + if self.notation.percent { "%" } else { "" }
    }

    pub fn shares_an_axis_with(&self, other: &Self) -> bool {
        let (small, large) = (self.largest.min(other.largest), self.largest.max(other.largest));
        self.notation.percent == other.notation.percent && (small == 0.0 || large / small < UNLIKE_SCALE)
    }
}

/// A cell as a coordinate. Beyond this size, the arithmetic of an axis would overflow.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| number.abs() < 1e100)
}

/// The exact sum.
pub fn total<'a>(values: impl IntoIterator<Item = &'a Value>) -> Value {
    Value::Decimal(values.into_iter().filter_map(Value::as_decimal).sum::<BigDecimal>().to_plain_string())
}

pub fn percent(share: f64) -> String {
    match share * 100.0 {
        tiny if tiny > 0.0 && tiny < 0.05 => "<0.1%".into(),
        percent => format!("{percent:.1}%"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_amounts_may_be_added() {
        for (name, sum) in [
            ("total_revenue", Sum::Meaningful),
            ("COUNT(*)", Sum::Meaningful),
            ("share", Sum::Meaningful),
            ("avg_revenue", Sum::Meaningless),
            ("AVG(Total)", Sum::Meaningless),
            ("revenue_per_order", Sum::Meaningless),
            ("refund_pct", Sum::Meaningless),
            ("customer_count", Sum::Doubtful),
            ("umsatz", Sum::Doubtful),
        ] {
            let table = Table::from_rows(&[name], vec![vec![40.into()], vec![60.into()]]);
            assert_eq!(Measure::new(&table, 0).unwrap().sum, sum, "{name}");
        }
    }
}
