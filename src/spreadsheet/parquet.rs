//! Reads Parquet files. They state their names and types, so nothing is guessed.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::{DateTime, NaiveDateTime};
use parquet::basic::{Compression, LogicalType, TimeUnit};
use parquet::file::metadata::ParquetMetaData;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;

use super::cell::Conversion;
use super::grid::Grid;
use super::{FileError, LeftOut, MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_BYTES, Sheet, SheetColumn, date, names};
use crate::domain::ColumnType;

pub fn read(bytes: &[u8]) -> Result<Sheet, FileError> {
    let file = SerializedFileReader::new(bytes::Bytes::copy_from_slice(bytes)).map_err(FileError::damaged)?;
    check(file.metadata())?;
    let fields = file.metadata().file_metadata().schema().get_fields();
    let mut kinds = vec![ColumnType::Text; fields.len()];
    let (mut grid, mut height) = (Grid::default(), 0);
    for row in file.get_row_iter(None).map_err(FileError::damaged)? {
        for (column, (_, field)) in row.map_err(FileError::damaged)?.into_columns().into_iter().enumerate() {
            let Some((kind, text)) = cell(field, fields[column].get_basic_info().logical_type_ref()) else {
                continue;
            };
            // Dates are often stored as timestamps at midnight.
            if kinds[column] != ColumnType::Timestamp {
                kinds[column] = kind;
            }
            if kind.is_number() {
                grid.put_number(height, column, &text)
            } else {
                grid.put(height, column, &text)
            }?;
        }
        height += 1;
        if height > MAX_ROWS {
            return Err(FileError::TooManyRows);
        }
    }
    let names = names::column_names(fields.iter().map(|field| field.name()));
    let columns = names.into_iter().zip(fields).zip(&kinds);
    Ok(Sheet {
        name: String::new(),
        columns: columns
            .map(|((name, field), kind)| SheetColumn {
                name,
                heading: field.name().into(),
                kind: *kind,
                unit: None,
            })
            .collect(),
        left_out: LeftOut::default(),
        notes: Vec::new(),
        grid: Arc::new(grid),
        rows: (0..height as u32).collect(),
        conversions: kinds
            .iter()
            .map(|kind| Some(Conversion { kind: *kind, ..Conversion::default() }))
            .collect(),
    })
}

fn check(metadata: &ParquetMetaData) -> Result<(), FileError> {
    let chunks = || metadata.row_groups().iter().flat_map(|group| group.columns());
    let columns = metadata.file_metadata().schema_descr().num_columns();
    if metadata.file_metadata().num_rows() > MAX_ROWS as i64 {
        Err(FileError::TooManyRows)
    } else if columns > MAX_COLUMNS {
        Err(FileError::TooManyColumns)
    } else if columns == 0 {
        Err(FileError::Empty)
    } else if chunks().map(|chunk| chunk.uncompressed_size() as f64).sum::<f64>() > MAX_UNPACKED_BYTES as f64
    {
        Err(FileError::UnpacksTooLarge)
    } else if chunks().map(|chunk| chunk.num_values() as f64).sum::<f64>() > super::MAX_CELLS as f64 {
        Err(FileError::TooManyCells)
    } else if chunks().any(|chunk| matches!(chunk.compression(), Compression::BROTLI(_) | Compression::LZO)) {
        Err(FileError::Unsupported("sheet-is-odd-parquet"))
    } else {
        Ok(())
    }
}

fn cell(field: Field, logical: Option<&LogicalType>) -> Option<(ColumnType, String)> {
    let moment = |moment: Option<DateTime<_>>| {
        let moment: NaiveDateTime = moment?.naive_utc();
        let text = date::shortest_text(moment);
        Some((if text.contains(' ') { ColumnType::Timestamp } else { ColumnType::Date }, text))
    };
    let time = |seconds: i64| (ColumnType::Time, date::clock_text(seconds));
    let float = |number: f64, digits: String| number.is_finite().then_some((ColumnType::Float, digits));
    Some(match (field, logical) {
        (Field::Null, _) => return None,
        (Field::Str(text), _) => (ColumnType::Text, text),
        (Field::Bool(truth), _) => (ColumnType::Boolean, truth.to_string()),
        (Field::Long(nanos), Some(LogicalType::Timestamp(stamp))) if stamp.unit == TimeUnit::NANOS => {
            moment(Some(DateTime::from_timestamp_nanos(nanos)))?
        }
        (Field::Long(count), Some(LogicalType::Timestamp(stamp))) if stamp.unit == TimeUnit::MILLIS => {
            moment(DateTime::from_timestamp_millis(count))?
        }
        (Field::TimestampMicros(count), _) | (Field::Long(count), Some(LogicalType::Timestamp(_))) => {
            moment(DateTime::from_timestamp_micros(count))?
        }
        (Field::TimestampMillis(count), _) => moment(DateTime::from_timestamp_millis(count))?,
        (Field::Date(days), _) => moment(DateTime::from_timestamp(i64::from(days) * 86_400, 0))?,
        (Field::Long(count), Some(LogicalType::Time(clock))) if clock.unit == TimeUnit::NANOS => {
            time(count / 1_000_000_000)
        }
        (Field::TimeMicros(count), _) | (Field::Long(count), Some(LogicalType::Time(_))) => {
            time(count / 1_000_000)
        }
        (Field::TimeMillis(count), _) | (Field::Int(count), Some(LogicalType::Time(_))) => {
            time(i64::from(count) / 1000)
        }
        (Field::Float16(number), _) => float(number.into(), number.to_string())?,
        (Field::Float(number), _) => float(number.into(), number.to_string())?,
        (Field::Double(number), _) => float(number, number.to_string())?,
        (Field::Decimal(number), _) => {
            let exact = BigDecimal::new(BigInt::from_signed_bytes_be(number.data()), number.scale().into());
            (ColumnType::Decimal, exact.to_plain_string())
        }
        (Field::Bytes(bytes), logical) => {
            (ColumnType::Text, bytes_text(bytes.data(), logical == Some(&LogicalType::Uuid)))
        }
        (nested @ (Field::Group(_) | Field::ListInternal(_) | Field::MapInternal(_)), _) => {
            (ColumnType::Text, nested.to_string())
        }
        (integer, _) => (ColumnType::Integer, integer.to_string()),
    })
}

/// Older programs store text as bytes without saying so.
fn bytes_text(bytes: &[u8], is_uuid: bool) -> String {
    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| !is_uuid && !text.contains(char::is_control))
    {
        return text.into();
    }
    let dash = |at: usize| if is_uuid && matches!(at, 4 | 6 | 8 | 10) { "-" } else { "" };
    bytes.iter().enumerate().map(|(at, byte)| format!("{}{byte:02x}", dash(at))).collect()
}
