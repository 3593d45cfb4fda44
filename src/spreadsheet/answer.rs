//! An answer as a workbook, with each column in the format that its meaning calls for.

use itertools::Itertools;

use super::workbook::{self, Book, CellFormat, ChartKind, Grain, NativeChart, Section, WriteError};
use crate::chart::{self, Kind};
use crate::domain::{self, Answer, Meaning, QueryResult, Symbol, Table};
use crate::render::column::ColumnFormat;
use crate::render::number::Digits;

pub const MEDIA_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
/// A chart of more points than this cannot be read.
const MAX_CHARTED_ROWS: usize = 1_000;

/// A sheet for each result, of at most `rows` rows.
pub fn write(answer: &Answer, rows: usize) -> Result<Vec<u8>, WriteError> {
    let results = answer.results.iter().filter(|result| !result.failed).collect_vec();
    let cut = |result: &&QueryResult| (result.table.rows.len() > rows).then(|| result.table.head(rows));
    let tables = results.iter().map(cut).collect_vec();
    let sections =
        results.iter().zip(&tables).map(|(it, cut)| section(it, cut.as_ref().unwrap_or(&it.table)));
    let failed = answer.results.iter().filter(|result| result.failed);
    let failed = failed.map(|result| format!("{}: {}", result.query.title, result.headline));
    let words = answer.has_sections().then(|| answer.text.clone()).into_iter().chain(answer.comment.clone());
    let asked = answer.asked.clone().unwrap_or_default();
    workbook::write(&Book {
        question: asked.question,
        answered_at: asked.at,
        summary: words.chain(failed).chain(answer.notes.iter().cloned()).join("\n"),
        sections: sections.collect(),
    })
}

/// What a workbook's file is named after.
pub fn subject(answer: &Answer) -> &str {
    answer
        .kind
        .title()
        .or(answer.results.first().map(|result| result.query.title.as_str()))
        .unwrap_or_default()
}

pub fn has_rows(answer: &Answer) -> bool {
    answer.results.iter().any(|result| !result.failed)
}

fn section<'a>(result: &QueryResult, table: &'a Table) -> Section<'a> {
    let notes =
        result.caveats().filter(|it| !result.chart_notes.iter().any(|own| own == it)).map(String::from);
    let rests_on = result.rests_on().map(String::from);
    Section {
        title: result.query.title.clone(),
        headline: result.headline.clone(),
        notes: notes.chain(rests_on).collect(),
        sql: result.query.sql.clone(),
        table,
        columns: (0..table.columns.len()).map(|at| (table.heading(at), format(table, at))).collect(),
        chart: native_chart(result, table),
    }
}

fn format(table: &Table, column: usize) -> CellFormat {
    let places = ColumnFormat::new(table, column, Digits::Readable).places().clamp(0, 10) as u8;
    let are_numbers = table.columns[column].kind.is_number();
    match (table.meaning(column), table.symbol(column)) {
        (Meaning::Period | Meaning::Identifier | Meaning::Label, _) if are_numbers => CellFormat::Identifier,
        (Meaning::Period, _) => time_format(table, column),
        _ if !are_numbers => CellFormat::Text,
        (_, Symbol::Currency(sign)) => CellFormat::Money { sign: sign.into(), places },
        (_, Symbol::Percent) => CellFormat::Percent { places, times_100: false },
        (_, Symbol::Fraction) => CellFormat::Percent { places, times_100: true },
        _ => CellFormat::Number { places },
    }
}

fn time_format(table: &Table, column: usize) -> CellFormat {
    let Some(periods) = table.periods(column) else { return CellFormat::Text };
    match periods.grain {
        domain::Grain::Instant | domain::Grain::Hour => CellFormat::Timestamp,
        domain::Grain::Month if periods.is_certain => CellFormat::Date { grain: Grain::Month },
        domain::Grain::Year if periods.is_certain => CellFormat::Date { grain: Grain::Year },
        _ => CellFormat::Date { grain: Grain::Day },
    }
}

fn native_chart(result: &QueryResult, table: &Table) -> Option<NativeChart> {
    let form = chart::short_form(&result.chart.as_ref()?.spec)?;
    let category = table.column_index(form.x.as_deref()?)?;
    let values: Vec<usize> = form.y.iter().map(|name| table.column_index(name)).collect::<Option<_>>()?;
    let kind = match form.kind {
        Kind::Bar if form.horizontal == Some(true) => ChartKind::Bar,
        Kind::Bar => ChartKind::Column,
        Kind::Line => ChartKind::Line,
        Kind::Area => ChartKind::Area,
        Kind::Pie => ChartKind::Pie,
        Kind::Scatter => ChartKind::Scatter,
        _ => return None,
    };
    // A spreadsheet draws a point for each row, so rows that share a label would mislead.
    let is_one_each =
        kind == ChartKind::Scatter || table.values(category).map(|it| it.as_text()).all_unique();
    let fits = is_one_each && !values.is_empty() && !table.truncated && table.rows.len() <= MAX_CHARTED_ROWS;
    let stacked = form.stack == Some(chart::Stack::Values);
    fits.then_some(NativeChart { kind, stacked, category, values })
}
