//! Estimates as columns beside a figure, and as words.

use crate::domain::{BandPart, Column, ColumnType, Derivation, Meaning, Sum, Symbol, Table, Value};
use crate::forecast::Estimate;
use crate::render::column::ColumnFormat;
use crate::render::number::Digits;
use crate::say;

const PARTS: [(&str, BandPart); 3] =
    [("forecast", BandPart::Forecast), ("low", BandPart::Low), ("high", BandPart::High)];

/// Adds an estimate to each row of a table whose first column is the time and whose last is the figure.
pub fn added(mut table: Table, estimates: &[Option<Estimate>], is_forecast: bool) -> Table {
    let figure = table.columns.len() - 1;
    let column = like_figure(&table);
    let kind = if is_forecast { "forecast" } else { "usual" };
    (table.columns[0].band, table.columns[figure].band) = (Some(BandPart::Time), Some(BandPart::Figure));
    for (place, (name, part)) in PARTS.into_iter().enumerate().skip(usize::from(!is_forecast)) {
        for taken in table.columns.iter_mut().filter(|it| it.name.eq_ignore_ascii_case(name)) {
            taken.name = format!("actual_{name}");
        }
        let own =
            |it: &Option<Estimate>| it.map_or(Value::Null, |it| cell([it.value, it.low, it.high][place]));
        let cells: Vec<Value> = estimates.iter().map(own).collect();
        let is_whole = cells.iter().all(|cell| !matches!(cell, Value::Float(_)));
        table.columns.push(Column {
            name: name.into(),
            kind: if is_whole { ColumnType::Integer } else { ColumnType::Float },
            label: say!(&format!("band-{kind}-{name}")),
            band: Some(part),
            ..column.clone()
        });
        table.rows.iter_mut().zip(cells).for_each(|(row, cell)| row.push(cell));
    }
    Table { total_rows: Some(table.rows.len() as u64), ..table }
}

/// A column that is written as the table's last is, whatever its name.
fn like_figure(table: &Table) -> Column {
    let figure = table.columns.len() - 1;
    let unit = match table.symbol(figure) {
        Symbol::None => String::new(),
        Symbol::Currency(sign) => sign.into(),
        Symbol::Percent => "%".into(),
        Symbol::Fraction => "fraction".into(),
        Symbol::Word(word) => word,
    };
    // A percentage that has no sign may be a share of 1, and must not gain one.
    let meaning = Some(table.meaning(figure)).filter(|it| matches!(it, Meaning::Money | Meaning::Count));
    let derivation = Derivation {
        meaning: meaning.or(Some(Meaning::Number)),
        sum: Some(Sum::Meaningless),
        ..Derivation::default()
    };
    Column { unit, derivation, ..Column::new("estimate", ColumnType::Float) }
}

pub fn cell(figure: f64) -> Value {
    if figure.fract() == 0.0 && figure.abs() < 9e15 {
        Value::Int(figure as i64)
    } else {
        Value::float(figure)
    }
}

/// Figures in the unit of the table's last column, with the decimals that they need.
pub fn in_words<const N: usize>(table: &Table, figures: [f64; N]) -> [String; N] {
    let rows = figures.iter().map(|figure| vec![cell(*figure)]).collect();
    let alone = Table { columns: vec![like_figure(table)], rows, ..Table::default() };
    let format = ColumnFormat::new(&alone, 0, Digits::Readable);
    figures.map(|figure| format.in_words(&cell(figure)))
}
