//! A column of quantities: where its values are drawn, and how they are written.

use bigdecimal::{BigDecimal, ToPrimitive};

use super::axis::Notation;
use super::{ChartError, invalid, text};
use crate::domain::{Meaning, Symbol, Table, Unit, Value};
use crate::locale;
use crate::render::column::ColumnFormat;
use crate::render::number::Digits;

/// On one axis with a measure this many times larger, a measure would lie flat.
const UNLIKE_SCALE: f64 = 6.0;

/// Beside figures of this size, cents and other fractions only clutter a chart.
const NO_FRACTIONS_FROM: f64 = 1000.0;

pub struct Measure {
    pub column: usize,
    pub name: String,
    pub notation: Notation,
    pub coordinates: Vec<Option<f64>>,
    unit: Unit,
    format: ColumnFormat,
    largest: f64,
}

impl Measure {
    pub fn new(table: &Table, column: usize) -> Result<Self, ChartError> {
        let (name, coordinates) = (text::caption(table, column), coordinates(table, column));
        let sizes = || coordinates.iter().flatten().map(|number| number.abs());
        let Some(largest) = sizes().reduce(f64::max) else {
            let name = text::clean(&table.columns[column].name);
            return invalid(format!("The column \"{name}\" holds no numbers to draw."));
        };
        let (unit, mut format) = (table.unit(column), ColumnFormat::new(table, column, Digits::Readable));
        if largest >= NO_FRACTIONS_FROM && sizes().all(|size| size == 0.0 || size >= 10.0) {
            format = format.whole();
        }
        Ok(Self { column, name, notation: notation(table, column), coordinates, unit, format, largest })
    }

    pub fn write(&self, value: &Value) -> String {
        self.format.write(value)
    }

    /// The exact sum of `values`.
    pub fn total<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> Value {
        let sizes = values.into_iter().filter_map(|value| self.unit.size(value));
        Value::Decimal(sizes.sum::<BigDecimal>().to_plain_string())
    }

    pub fn has_unit_of(&self, other: &Self) -> bool {
        self.notation.suffix == other.notation.suffix && self.format.symbol() == other.format.symbol()
    }

    pub fn shares_an_axis_with(&self, other: &Self) -> bool {
        let (small, large) = (self.largest.min(other.largest), self.largest.max(other.largest));
        self.has_unit_of(other) && (small == 0.0 || large / small < UNLIKE_SCALE)
    }
}

/// How the ticks of a column's axis are written.
pub fn notation(table: &Table, column: usize) -> Notation {
    let symbol = table.symbol(column);
    Notation {
        whole: coordinates(table, column).iter().flatten().all(|number| number.fract() == 0.0),
        plain: table.meaning(column) < Meaning::Count,
        suffix: if symbol.is_percentage() { "%" } else { time_unit(table, column).1 },
        currency: if let Symbol::Currency(currency) = symbol { currency } else { "" },
    }
}

/// A cell as a coordinate. A huge value has none, as the arithmetic of an axis would overflow.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| number.abs() < 1e100)
}

/// Each row's size as a coordinate. Spans of time are in their [`time_unit`].
pub fn coordinates(table: &Table, column: usize) -> Vec<Option<f64>> {
    if table.unit(column) == Unit::None {
        let scale = if table.symbol(column) == Symbol::Fraction { 100.0 } else { 1.0 };
        return table.values(column).map(|value| Some(number(value)? * scale)).collect();
    }
    let (per, _) = time_unit(table, column);
    table.sizes(column).into_iter().map(|size| Some(size?.to_f64()? / per)).collect()
}

/// The unit that suits a column of durations: its length in seconds, and its suffix on a tick.
fn time_unit(table: &Table, column: usize) -> (f64, &'static str) {
    if table.unit(column) != Unit::Seconds {
        return (1.0, "");
    }
    let longest =
        table.sizes(column).iter().flatten().filter_map(|size| size.abs().to_f64()).fold(0.0, f64::max);
    let units = [(86_400.0, " d"), (3600.0, " h"), (60.0, " min")];
    units.into_iter().find(|(seconds, _)| longest >= 3.0 * seconds).unwrap_or((1.0, " s"))
}

pub fn percent(share: f64) -> String {
    match share * 100.0 {
        tiny if tiny > 0.0 && tiny < 0.05 => format!("<{}", percent(0.001)),
        size => locale::percent(&locale::number(&Value::float(size).as_decimal().unwrap_or_default(), 1)),
    }
}
