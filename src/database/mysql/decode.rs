//! Turns MySQL's text into values.

use sqlx::mysql::{MySqlColumn, MySqlRow};
use sqlx::{Column as _, Row, Type, TypeInfo};

use crate::database::rows::{from_bytes, from_text};
use crate::domain::{Column, ColumnType, Value};

/// `name` is the server's or sqlx's. To sqlx, `TINYINT(1)` is BOOLEAN, though it can hold 7.
pub(super) fn kind(name: &str) -> ColumnType {
    match name.to_ascii_lowercase().split(['(', ' ']).next().unwrap_or_default() {
        "boolean" | "tinyint" | "smallint" | "mediumint" | "int" | "bigint" | "year" | "bit" => {
            ColumnType::Integer
        }
        "decimal" => ColumnType::Decimal,
        "float" | "double" => ColumnType::Float,
        "date" => ColumnType::Date,
        "datetime" | "timestamp" => ColumnType::Timestamp,
        "time" => ColumnType::Time,
        "json" => ColumnType::Json,
        "geometry" | "point" | "linestring" | "polygon" | "multipolygon" | "vector" => ColumnType::Bytes,
        other if other.ends_with("blob") || other.ends_with("binary") => ColumnType::Bytes,
        _ => ColumnType::Text,
    }
}

pub(super) fn columns(columns: &[MySqlColumn]) -> Vec<Column> {
    let column = |column: &MySqlColumn| {
        // sqlx names text with a binary collation VARBINARY or BLOB.
        let is_text = <str as Type<sqlx::MySql>>::compatible(column.type_info());
        let kind = if is_text { ColumnType::Text } else { kind(column.type_info().name()) };
        Column::new(column.name(), kind)
    };
    columns.iter().map(column).collect()
}

pub(super) fn values(row: &MySqlRow, columns: &[Column]) -> Result<Vec<Value>, sqlx::Error> {
    let value = |(index, column): (usize, &Column)| {
        Ok(match row.try_get_unchecked::<Option<&[u8]>, _>(index)? {
            None => Value::Null,
            Some(bytes) if column.kind == ColumnType::Bytes => from_bytes(bytes),
            Some(bytes) if row.columns()[index].type_info().name() == "BIT" => {
                let number = bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte));
                from_text(&number.to_string(), column.kind)
            }
            Some(bytes) => from_text(&String::from_utf8_lossy(bytes), column.kind),
        })
    };
    columns.iter().enumerate().map(value).collect()
}

pub(super) fn text(row: &MySqlRow, index: usize) -> String {
    String::from_utf8_lossy(row.try_get_unchecked(index).unwrap_or_default()).into_owned()
}
