//! Rows that a query is given from outside its engine, and how they are written into it.

use std::borrow::Cow;
use std::sync::Arc;

use itertools::Itertools;

use crate::domain::{Column, ColumnType, Dialect, Table, Value};
use crate::spreadsheet::Sheet;

/// More would leave a decimal too few digits before its point.
const MAX_PLACES: usize = 18;

#[derive(Clone)]
pub struct Guest {
    /// It needs no quotes, and no other rows of the turn have it.
    pub name: String,
    pub columns: Vec<Column>,
    /// The places of the columns that the query reads. There is at least one.
    pub used: Vec<usize>,
    pub rows: Rows,
}

#[derive(Clone)]
pub enum Rows {
    Sheet(Arc<Sheet>),
    Fetched(Arc<Table>),
}

impl Guest {
    pub fn rows(&self) -> Box<dyn Iterator<Item = Cow<'_, [Value]>> + '_> {
        match &self.rows {
            Rows::Sheet(sheet) => Box::new(sheet.rows().map(Cow::Owned)),
            Rows::Fetched(table) => Box::new(table.rows.iter().map(Cow::from)),
        }
    }

    fn len(&self) -> usize {
        match &self.rows {
            Rows::Sheet(sheet) => sheet.len(),
            Rows::Fetched(table) => table.rows.len(),
        }
    }

    /// The same table with one row of NULL, for learning what is wrong with a query or what it would cost.
    pub fn blanked(&self) -> Self {
        let rows = vec![vec![Value::Null; self.columns.len()]];
        Self { rows: Rows::Fetched(Arc::new(Table { rows, ..Table::default() })), ..self.clone() }
    }

    /// The table as a CTE of literals. `None` if the engine cannot take it, or it needs more than `room` bytes.
    pub(super) fn as_cte(&self, dialect: Dialect, room: usize) -> Option<String> {
        let spec = &dialect.literal_table;
        if self.len() > spec.rows {
            return None;
        }
        let has_truth = type_name(ColumnType::Boolean, dialect) != type_name(ColumnType::Integer, dialect);
        let (mut rows, mut places) = (String::new(), vec![0; self.used.len()]);
        for row in self.rows() {
            let cell = |(at, &column): (usize, &usize)| {
                let text = match &row[column] {
                    Value::Null => return Some("NULL".to_owned()),
                    Value::Bool(truth) if !has_truth => u8::from(*truth).to_string().into(),
                    value => value.as_text(),
                };
                places[at] = text.split_once('.').map_or(0, |(_, fraction)| fraction.len()).max(places[at]);
                let is_foreign = |letter: char| letter == '\0' || spec.lacks_emoji && letter > '\u{ffff}';
                (!text.contains(is_foreign)).then(|| dialect.literal(&text))
            };
            let cells: Vec<String> = self.used.iter().enumerate().map(cell).collect::<Option<_>>()?;
            rows += &spec.form.row(&cells, rows.is_empty());
            if rows.len() > room {
                return None;
            }
        }
        // No engine has a list of no rows.
        let filter = if rows.is_empty() { " WHERE 1 = 0" } else { "" };
        if rows.is_empty() {
            rows = spec.form.row(&vec!["NULL".to_owned(); self.used.len()], true);
        }
        let casts = self.used.iter().enumerate().map(|(at, &column)| {
            let Column { name, kind, .. } = &self.columns[column];
            let target = type_name(*kind, dialect).replace('#', &places[at].min(MAX_PLACES).to_string());
            format!("CAST({} AS {target}) AS {}", spec.form.cell(at), dialect.quote(name))
        });
        let source = spec.form.source(&rows, self.used.len());
        Some(format!(
            "{} AS {}(SELECT {} FROM {source}{filter})",
            self.name,
            spec.materialized,
            casts.format(", ")
        ))
    }
}

fn type_name(kind: ColumnType, dialect: Dialect) -> &'static str {
    let place = match kind {
        ColumnType::Integer => 0,
        ColumnType::Decimal => 1,
        ColumnType::Float => 2,
        ColumnType::Boolean => 3,
        ColumnType::Date => 5,
        ColumnType::Timestamp => 6,
        _ => 4,
    };
    dialect.literal_table.types.split('|').nth(place).unwrap_or_default()
}
