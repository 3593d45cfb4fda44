//! Makes tables of the rows of `information_schema.columns`, which MySQL and Trino both have.

use std::collections::BTreeMap;

use crate::domain::{ColumnDef, ColumnType, TableDef};

/// By schema and name.
pub(super) type Tables = BTreeMap<(String, String), TableDef>;

/// A row has the schema, table, name, type, `is_nullable`, comment and formula of one column.
/// `typed` writes a name as it must be typed.
pub(super) fn tables(
    rows: Vec<[String; 7]>,
    on_search_path: bool,
    typed: fn(&str) -> String,
    kind: fn(&str) -> ColumnType,
) -> Tables {
    let mut tables = Tables::new();
    for [schema, table, name, declared_type, nullable, comment, formula] in rows {
        let table = tables.entry((schema, table)).or_insert_with_key(|(schema, name)| TableDef {
            schema: Some(schema.clone()),
            name: name.clone(),
            sql_name: if on_search_path { typed(name) } else { format!("{}.{}", typed(schema), typed(name)) },
            on_search_path,
            ..TableDef::default()
        });
        table.columns.push(ColumnDef {
            sql_name: typed(&name),
            name,
            kind: kind(&declared_type),
            declared_type,
            nullable: nullable == "YES",
            comment: non_empty(comment),
            formula: non_empty(formula),
        });
    }
    tables
}

pub(super) fn non_empty(text: String) -> Option<String> {
    Some(text).filter(|text| !text.is_empty())
}
