//! Writes an answer or a report as an XLSX workbook. No cell is ever a formula.

use rust_xlsxwriter::{
    Chart, ChartLegendPosition, ChartLine, ChartType, Color, Format, FormatAlign, FormatBorder, Workbook,
    Worksheet, XlsxError,
};
use unicode_width::UnicodeWidthStr;

use super::workbook_cell::{self, fit};
pub use super::workbook_cell::{CellFormat, Grain};
use crate::domain::Table;
use crate::render::text_table::rows_left_out;
use crate::say;

/// Excel's limit, less the header.
const MAX_ROWS: usize = 1_048_575;
const MAX_NAME_UNITS: usize = 31;
const MAX_COLUMN_WIDTH: usize = 60;
const ABOUT_WIDTH: f64 = 90.0;
const GRIDLINE: Color = Color::RGB(0xd9d9d9);

pub struct Book<'a> {
    pub question: String,
    pub answered_at: String,
    pub summary: String,
    pub sections: Vec<Section<'a>>,
}

pub struct Section<'a> {
    pub title: String,
    pub headline: String,
    pub notes: Vec<String>,
    pub sql: String,
    pub table: &'a Table,
    /// A heading and a format for each column of the table.
    pub columns: Vec<(String, CellFormat)>,
    pub chart: Option<NativeChart>,
}

/// A chart that the spreadsheet draws from the table's columns, which are given by position.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NativeChart {
    pub kind: ChartKind,
    pub stacked: bool,
    pub category: usize,
    pub values: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChartKind {
    Column,
    Bar,
    Line,
    Area,
    Pie,
    Scatter,
}

#[derive(Debug, thiserror::Error)]
#[error("The workbook could not be written: {0}")]
pub struct WriteError(#[from] XlsxError);

/// Each table starts at A1 of its own sheet, for other programs to read. The words are in the last sheet.
pub fn write(book: &Book) -> Result<Vec<u8>, WriteError> {
    let mut workbook = Workbook::new();
    let mut names = Vec::new();
    for section in &book.sections {
        let name = sheet_name(&section.title, &names);
        let sheet = workbook.add_worksheet().set_name(&name)?;
        write_table(sheet, section)?;
        if let Some(chart) = section.chart.as_ref().and_then(|chart| draw(chart, section, &name)) {
            sheet.insert_chart(1, section.columns.len() as u16 + 1, &chart)?;
            sheet.set_landscape().set_print_fit_to_pages(1, 0);
        }
        names.push(name);
    }
    write_about(workbook.add_worksheet().set_name(say!("workbook-about"))?, book, &names)?;
    Ok(workbook.save_to_buffer()?)
}

fn sheet_name(title: &str, taken: &[String]) -> String {
    let is_illegal = |letter: char| letter.is_control() || "[]:*?/\\'".contains(letter);
    let words =
        title.replace('\'', "’").replace(is_illegal, " ").split_whitespace().collect::<Vec<_>>().join(" ");
    let base = &if words.is_empty() { say!("workbook-result") } else { words };
    // Excel keeps the name History for itself.
    let about = say!("workbook-about");
    let is_taken = |name: &str| {
        let mut others = taken.iter().map(String::as_str).chain([about.as_str(), "History"]);
        others.any(|other| other.to_lowercase() == name.to_lowercase())
    };
    let numbered = |number: usize| {
        let suffix = if number == 1 { String::new() } else { format!(" {number}") };
        format!("{}{suffix}", workbook_cell::start(base, MAX_NAME_UNITS - suffix.len()).trim_end())
    };
    (1..).map(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}

fn write_table(sheet: &mut Worksheet, section: &Section) -> Result<(), XlsxError> {
    let header = Format::new()
        .set_bold()
        .set_background_color(Color::RGB(0xf0f2f5))
        .set_border_bottom(FormatBorder::Thin);
    let rows = &section.table.rows[..section.table.rows.len().min(MAX_ROWS)];
    for (index, (heading, format)) in section.columns.iter().enumerate() {
        let column = u16::try_from(index).map_err(|_| XlsxError::RowColumnLimitError)?;
        let align = if format.is_text() { FormatAlign::Left } else { FormatAlign::Right };
        // Without an indent, text would touch the figures to its left.
        let aligned =
            |style: Format| style.set_align(align).set_indent(u8::from(index > 0 && format.is_text()));
        sheet.write_string_with_format(0, column, fit(heading), &aligned(header.clone()))?;
        let style = aligned(format.style());
        let mut width = heading.width();
        for (row, values) in (1..).zip(rows) {
            if let Some(value) = values.get(index) {
                width = width.max(format.write(sheet, row, column, value, &style)?);
            }
        }
        sheet.set_column_width(column, (width + 4).clamp(9, MAX_COLUMN_WIDTH) as f64)?;
    }
    sheet.set_freeze_panes(1, 0)?.set_repeat_rows(0, 0)?;
    // Someone who adds up a column must see that rows are missing.
    if let Some(warning) = cut_warning(section.table) {
        sheet.write_string_with_format(
            0,
            section.columns.len() as u16 + 1,
            warning,
            &Format::new().set_italic(),
        )?;
    }
    Ok(())
}

fn cut_warning(table: &Table) -> Option<String> {
    let shown = table.rows.len().min(MAX_ROWS);
    rows_left_out(table, shown)
}

fn draw(spec: &NativeChart, section: &Section, sheet: &str) -> Option<Chart> {
    let last_row = section.table.rows.len().min(MAX_ROWS) as u32;
    let (category_heading, category_format) = section.columns.get(spec.category)?;
    let (first_heading, first_format) = section.columns.get(*spec.values.first()?)?;
    if last_row == 0 || spec.values.iter().any(|column| *column >= section.columns.len()) {
        return None;
    }
    let mut chart = Chart::new(match (spec.kind, spec.stacked) {
        (ChartKind::Column, false) => ChartType::Column,
        (ChartKind::Column, true) => ChartType::ColumnStacked,
        (ChartKind::Bar, false) => ChartType::Bar,
        (ChartKind::Bar, true) => ChartType::BarStacked,
        (ChartKind::Line, false) => ChartType::Line,
        (ChartKind::Line, true) => ChartType::LineStacked,
        (ChartKind::Area, false) => ChartType::Area,
        (ChartKind::Area, true) => ChartType::AreaStacked,
        (ChartKind::Pie, _) => ChartType::Pie,
        (ChartKind::Scatter, _) => ChartType::Scatter,
    });
    let cells = |column: usize| (sheet, 1, column as u16, last_row, column as u16);
    for &column in &spec.values {
        chart
            .add_series()
            .set_name((sheet, 0, column as u16))
            .set_categories(cells(spec.category))
            .set_values(cells(column));
    }
    if let Some(title) = plain_title(&section.title) {
        chart.title().set_name(&title);
    }
    if spec.values.len() == 1 && spec.kind != ChartKind::Pie {
        chart.legend().set_hidden();
    } else {
        chart.legend().set_position(ChartLegendPosition::Bottom);
    }
    // In the library the x axis is the horizontal one, which in a bar chart has the values.
    let is_bar = spec.kind == ChartKind::Bar;
    let value_axis = if is_bar { chart.x_axis() } else { chart.y_axis() };
    value_axis
        .set_num_format(axis_code(first_format, section.table, spec.values[0]))
        .set_major_gridlines_line(ChartLine::new().set_color(GRIDLINE));
    if !category_format.is_text() {
        let category_axis = if is_bar { chart.y_axis() } else { chart.x_axis() };
        category_axis.set_num_format(category_format.code());
    }
    match spec.kind {
        // The first row belongs at the top, as in the table.
        ChartKind::Bar => _ = chart.y_axis().set_reverse(),
        ChartKind::Scatter => {
            chart.x_axis().set_name(&plain_title(category_heading).unwrap_or_default());
            if spec.values.len() == 1 {
                chart.y_axis().set_name(&plain_title(first_heading).unwrap_or_default());
            }
        }
        _ => {}
    }
    chart.set_width(720).set_height(400);
    Some(chart)
}

/// An axis of large figures has round steps, and decimals would only crowd its labels.
fn axis_code(format: &CellFormat, table: &Table, column: usize) -> String {
    let is_large =
        table.rows.iter().filter_map(|row| row.get(column)?.as_f64()).any(|number| number.abs() >= 1000.0);
    match format {
        CellFormat::Number { .. } if is_large => CellFormat::Number { places: 0 }.code(),
        CellFormat::Money { sign, .. } if is_large => {
            CellFormat::Money { sign: sign.clone(), places: 0 }.code()
        }
        _ => format.code(),
    }
}

/// The library reads a title such as `Sheet!A1` as a reference to a cell.
fn plain_title(title: &str) -> Option<String> {
    let plain = workbook_cell::start(title, 200).replace('!', "").replace(char::is_control, " ");
    Some(plain.trim_start_matches('=').trim().to_owned()).filter(|plain| !plain.is_empty())
}

fn write_about(sheet: &mut Worksheet, book: &Book, names: &[String]) -> Result<(), XlsxError> {
    let warnings: Vec<_> = book.sections.iter().map(|section| cut_warning(section.table)).collect();
    let mut groups = vec![vec![
        (say!("workbook-question"), &book.question),
        (say!("workbook-answered"), &book.answered_at),
        (say!("workbook-summary"), &book.summary),
    ]];
    for ((section, name), warning) in book.sections.iter().zip(names).zip(&warnings) {
        let mut lines = vec![(say!("workbook-sheet"), name)];
        lines.extend((section.title != *name).then_some((say!("workbook-title"), &section.title)));
        lines.push((say!("workbook-answer"), &section.headline));
        lines.extend(section.notes.iter().chain(warning).map(|note| (say!("workbook-note"), note)));
        lines.push(("SQL".into(), &section.sql));
        groups.push(lines);
    }
    let top = Format::new().set_align(FormatAlign::Top);
    let (bold, wrapped) = (top.clone().set_bold(), top.set_text_wrap());
    let mut row = 0;
    for lines in groups {
        for (label, text) in lines.into_iter().filter(|(_, text)| !text.is_empty()) {
            sheet.write_string_with_format(row, 0, label, &bold)?;
            sheet.write_string_with_format(row, 1, fit(text), &wrapped)?;
            row += 1;
        }
        row += 1;
    }
    sheet.set_column_width(0, 12)?.set_column_width(1, ABOUT_WIDTH)?.set_print_fit_to_pages(1, 0);
    Ok(())
}
