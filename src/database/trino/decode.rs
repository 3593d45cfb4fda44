//! Turns Trino's JSON into values.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value as Json;

use crate::database::rows::{from_bytes, from_text};
use crate::domain::{ColumnType, Value};

/// `name` is a whole type, such as `timestamp(3) with time zone`.
pub(super) fn kind(name: &str) -> ColumnType {
    match name.split(['(', ' ']).next().unwrap_or_default() {
        "tinyint" | "smallint" | "integer" | "bigint" => ColumnType::Integer,
        "decimal" => ColumnType::Decimal,
        "real" | "double" => ColumnType::Float,
        "boolean" => ColumnType::Boolean,
        "varchar" | "char" => ColumnType::Text,
        "date" => ColumnType::Date,
        "timestamp" => ColumnType::Timestamp,
        "time" => ColumnType::Time,
        "json" => ColumnType::Json,
        "varbinary" => ColumnType::Bytes,
        _ => ColumnType::Other,
    }
}

pub(super) fn value(json: Json, kind: ColumnType) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(truth) => Value::Bool(truth),
        Json::String(text) if kind == ColumnType::Bytes => {
            BASE64_STANDARD.decode(&text).map_or(Value::Text(text), |bytes| from_bytes(&bytes))
        }
        Json::String(text) => from_text(&text, kind),
        // A number, or an array, map or row, which stays JSON.
        other => from_text(&other.to_string(), kind),
    }
}
