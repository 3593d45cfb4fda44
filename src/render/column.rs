//! How the cells of one column are written: with its unit, and the same decimal places all the way down.

use bigdecimal::{BigDecimal, Signed, Zero};
use chrono::{NaiveDateTime, NaiveTime, Timelike};
use itertools::Itertools;

use super::geometry;
use super::number::{self, Digits, grouped, places};
use super::period::{self, Length};
use crate::domain::{Grain, Meaning, Symbol, Table, Unit, Value, read_time};
use crate::{locale, say};

/// What stands in a cell that has no value.
pub const DASH: &str = "–";

#[derive(Clone, Debug)]
pub struct ColumnFormat {
    meaning: Meaning,
    unit: Unit,
    symbol: Symbol,
    digits: Digits,
    places: i64,
    /// The period that each cell stands for.
    grain: Option<Grain>,
    needs_seconds: bool,
    /// April to June is then no "Q2".
    is_fiscal: bool,
}

impl ColumnFormat {
    pub fn new(table: &Table, column: usize, digits: Digits) -> Self {
        let (meaning, unit, symbol) = (table.meaning(column), table.unit(column), table.symbol(column));
        let periods = table.periods(column).filter(|_| meaning == Meaning::Period);
        // Dates that only happen to fall on the first of a month keep their day.
        let grain = periods.map(|it| if it.is_certain { it.grain } else { it.grain.min(Grain::Day) });
        let times = || table.values(column).filter_map(|value| Some(read_time(value, false)?.0)).unique();
        let minute = |time: NaiveDateTime| (time.date(), time.hour(), time.minute());
        let needs_seconds = grain == Some(Grain::Instant) && !times().map(minute).all_unique();
        let is_fiscal = table.columns[column].is_fiscal();
        let mut format = Self { meaning, unit, symbol, digits, places: 0, grain, needs_seconds, is_fiscal };
        format.places = format.places_for(table.values(column));
        format
    }

    fn places_for<'a>(&self, values: impl Iterator<Item = &'a Value> + Clone) -> i64 {
        let needed = |value: &Value| match value {
            Value::Decimal(text) if self.symbol != Symbol::Fraction => {
                let stored = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
                Some(places(&value.as_decimal()?, self.digits).max(stored.min(2) as i64))
            }
            Value::Decimal(_) => Some(places(&self.scaled(&value.as_decimal()?), self.digits)),
            Value::Float(_) => Some(places(&self.scaled(&value.as_decimal()?), Digits::Readable)),
            Value::Text(_) => Some(self.unit.size(value)?.fractional_digit_count()),
            _ => None,
        };
        let needed = values.clone().filter_map(needed).max().unwrap_or(0);
        let sizes = || values.clone().filter_map(Value::as_decimal).map(|size| self.scaled(&size).abs());
        let is_money = self.meaning == Meaning::Money;
        let is_quotient = |size: BigDecimal| size.normalized().fractional_digit_count() > 2;
        let may_round = self.digits == Digits::Readable && self.unit == Unit::None && needed > 0;
        match () {
            () if may_round && sizes().all(|size| size.is_integer()) => 0,
            () if may_round && self.symbol.is_percentage() && sizes().any(is_quotient) => {
                if sizes().all(|size| size.is_zero() || size * 10 >= 1) {
                    sizes().map(|size| number::places_short_of_100(&size, 1)).max().unwrap_or(1)
                } else {
                    needed
                }
            }
            () if may_round && is_money && sizes().any(|size| size >= 100) => 2,
            () if is_money && needed == 1 => 2,
            () => needed,
        }
    }

    /// The same with no fractions, as on a chart of thousands.
    pub fn whole(self) -> Self {
        Self { places: 0, ..self }
    }

    pub fn places(&self) -> i64 {
        self.places
    }

    pub fn symbol(&self) -> &Symbol {
        &self.symbol
    }

    pub fn is_measure(&self) -> bool {
        self.meaning >= Meaning::Count
    }

    /// A cell of a table, or a label on a chart.
    pub fn write(&self, value: &Value) -> String {
        self.write_at(value, Length::Short)
    }

    /// A cell inside a sentence, which has no heading to name its unit.
    pub fn in_words(&self, value: &Value) -> String {
        match (&self.symbol, self.write_at(value, Length::Long)) {
            (Symbol::Word(unit), figure) if value.is_number() => format!("{figure} {unit}"),
            (_, text) => text,
        }
    }

    fn write_at(&self, value: &Value, length: Length) -> String {
        let text = value.as_text();
        if let (Some(grain), Some((time, _))) = (self.grain, read_time(value, false)) {
            return match grain {
                Grain::Instant | Grain::Hour if self.digits == Digits::All => text.into_owned(),
                Grain::Day if self.digits == Digits::All && time.time() == NaiveTime::MIN => {
                    time.date().to_string()
                }
                Grain::Instant if !self.needs_seconds => period::name(Grain::Hour, time, length),
                Grain::Quarter if self.is_fiscal => period::months_from(time.date(), 3),
                _ => period::name(grain, time, length),
            };
        }
        // Months and years have no fixed length, so they keep the server's words.
        let is_days = self.unit == Unit::Seconds
            && self.digits == Digits::Readable
            && text.contains(':')
            && !text.contains("mon")
            && !text.contains("year");
        match (value, if is_days { self.unit.size(value) } else { value.as_decimal() }) {
            (Value::Null, _) => DASH.into(),
            (Value::Bool(truth), _) if self.digits == Digits::Readable => {
                if *truth {
                    say!("layout-yes")
                } else {
                    say!("layout-no")
                }
            }
            (_, Some(size)) => self.figure(&size),
            (_, None) => geometry::as_text(&text).unwrap_or_else(|| text.into_owned()),
        }
    }

    /// Writes one of [`Table::sizes`], or a total or a mean of them, in the style of the column's cells.
    pub fn figure(&self, size: &BigDecimal) -> String {
        let sign = if size.is_negative() { "-" } else { "" };
        match (&self.unit, &self.symbol) {
            (Unit::Seconds, _) => format!("{sign}{}", number::duration(&size.abs())),
            (Unit::Currency { around: [before, after], decimal_mark }, _) => {
                let mut digits = grouped(&size.abs(), self.places);
                if *decimal_mark == ',' {
                    digits = digits.split(',').map(|group| group.replace('.', ",")).join(".");
                }
                format!("{sign}{before}{digits}{after}")
            }
            _ if !self.is_measure() && size.is_integer() => size.round(0).to_plain_string(),
            _ if !self.is_measure() => locale::number(size, places(size, Digits::Readable)),
            (_, Symbol::Currency(currency)) => locale::money(&locale::number(size, self.places), currency),
            (_, Symbol::Percent | Symbol::Fraction) => {
                locale::percent(&locale::number(&self.scaled(size), self.places))
            }
            _ => locale::number(size, self.places),
        }
    }

    /// Writes a figure for each row or unit, which has a fraction even where the column has none.
    pub fn average(&self, size: &BigDecimal) -> String {
        Self { places: self.places.max(places(size, Digits::Readable)), ..self.clone() }.figure(size)
    }

    fn scaled(&self, size: &BigDecimal) -> BigDecimal {
        if self.symbol == Symbol::Fraction { size * BigDecimal::from(100) } else { size.clone() }
    }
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
