//! What the fuzz targets do with an input, and what must then hold. The tests replay kept inputs here.

mod chart;
mod headline;
mod messages;
mod plan;
mod policy;
mod sql;

use chrono::{DateTime, TimeZone};
use chrono_tz::{America::Chicago, Tz};
use tallybot::domain::{ColumnType, Table, Value};

pub use chart::chart;
pub use headline::headline;
pub use messages::messages;
pub use plan::plan;
pub use policy::policy;
pub use sql::sql;

fn now() -> DateTime<Tz> {
    Chicago.with_ymd_and_hms(2025, 3, 10, 9, 0, 0).unwrap()
}

/// The first line, and the table below it. Cells end at `|`, and a name may end in `:date` or `:time`.
fn line_and_table(input: &str) -> (&str, Table) {
    let mut lines = input.split('\n');
    let (first, header) = (lines.next().unwrap_or_default(), lines.next().unwrap_or("n"));
    let header: Vec<_> = header.split('|').map(|name| name.split_once(':').unwrap_or((name, ""))).collect();
    let names: Vec<&str> = header.iter().map(|(name, _)| *name).collect();
    let row = |line: &str| line.split('|').chain(std::iter::repeat("")).take(names.len()).map(cell).collect();
    let mut table = Table::from_rows(&names, lines.map(row).collect());
    for (column, (_, kind)) in table.columns.iter_mut().zip(header) {
        match (column.kind, kind) {
            (ColumnType::Text, "date") => column.kind = ColumnType::Date,
            (ColumnType::Text, "time") => column.kind = ColumnType::Timestamp,
            _ => {}
        }
    }
    (first, table)
}

fn cell(text: &str) -> Value {
    match (text.parse::<i64>(), text.parse::<f64>()) {
        _ if text.is_empty() => Value::Null,
        (Ok(whole), _) => Value::Int(whole),
        (_, Ok(_)) if text.bytes().all(|byte| b"-.0123456789".contains(&byte)) => Value::Decimal(text.into()),
        (_, Ok(real)) => Value::float(real),
        _ => text.parse().map_or_else(|_| text.into(), Value::Bool),
    }
}
