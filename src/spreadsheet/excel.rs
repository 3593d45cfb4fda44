//! Reads the cells of XLSX, XLSB and XLS workbooks.

use std::io::Cursor;

use calamine::{
    Data, DataRef, Dimensions, ExcelDateTime, Reader, SheetType, SheetVisible, Xls, XlsError, XlsOptions,
    Xlsb, Xlsx,
};
use chrono::{NaiveDate, TimeDelta};

use super::archive::Archive;
use super::grid::{Grid, Merge};
use super::number_format::NumberFormat;
use super::{FileError, biff, date};

/// An XLS file is read whole, at 32 bytes for each cell of the rectangle around its cells.
const MAX_XLS_CELLS: usize = 5_000_000;

pub fn read_xlsx(bytes: &[u8], has_merges: bool) -> Result<Vec<Grid>, FileError> {
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(FileError::damaged)?;
    each_sheet(book.sheets_metadata().to_vec(), |_, mut grid| {
        let mut cells = book.worksheet_cells_reader(&grid.name).map_err(FileError::damaged)?;
        let codes = cells.styles().iter().map(|style| style.number_format.as_ref());
        let formats: Vec<_> = codes
            .map(|format| match format {
                Some(format) if matches!(format.format_id, Some(5..=8)) => NumberFormat::Plain,
                Some(format) => NumberFormat::from_code(&format.format_code),
                None => NumberFormat::Plain,
            })
            .collect();
        while let Some((cell, style)) = cells.next_cell_with_style_id().map_err(FileError::damaged)? {
            put(
                &mut grid,
                cell.get_position(),
                cell.get_value(),
                formats.get(style).copied().unwrap_or_default(),
            )?;
        }
        drop(cells);
        if !has_merges {
            return Ok(grid);
        }
        let merged = book.merge_cells_by_sheet_name(&grid.name).map_err(FileError::damaged)?;
        grid.fill_down(merges(&merged))
    })
}

pub fn read_xlsb(bytes: &[u8], archive: &mut Archive) -> Result<Vec<Grid>, FileError> {
    let mut book = Xlsb::new(Cursor::new(bytes)).map_err(FileError::damaged)?;
    each_sheet(book.sheets_metadata().to_vec(), |index, mut grid| {
        let formats = biff::xlsb_formats(archive, index)?;
        let mut cells = book.worksheet_cells_reader(&grid.name).map_err(FileError::damaged)?;
        while let Some(cell) = cells.next_cell().map_err(FileError::damaged)? {
            put(&mut grid, cell.get_position(), cell.get_value(), formats.at(cell.get_position()))?;
        }
        drop(cells);
        let merged = book.merge_cells_by_sheet_name(&grid.name).map_err(FileError::damaged)?;
        grid.fill_down(merges(&merged))
    })
}

pub fn read_xls(bytes: &[u8]) -> Result<Vec<Grid>, FileError> {
    let stream = biff::workbook_stream(bytes)?;
    let mut options = XlsOptions::default();
    options.max_cells = MAX_XLS_CELLS;
    let mut book = Xls::new_with_options(Cursor::new(bytes), options).map_err(|error| match error {
        XlsError::Password => FileError::Encrypted,
        XlsError::CellLimitExceeded { .. } => FileError::Unsupported("sheet-is-sparse-xls"),
        other => FileError::damaged(other),
    })?;
    each_sheet(book.sheets_metadata().to_vec(), |index, mut grid| {
        let formats = biff::xls_formats(&stream, index);
        let range = book.worksheet_range(&grid.name).map_err(FileError::damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, data) in range.used_cells() {
            let position = (top + row as u32, left + column as u32);
            put(&mut grid, position, &borrowed(data), formats.at(position))?;
        }
        let merged = book.merge_cells_by_sheet_name(&grid.name).map_err(FileError::damaged)?;
        grid.fill_down(merges(&merged))
    })
}

/// Fills a grid for each worksheet that is shown. A hidden one stays empty, to be counted.
fn each_sheet(
    sheets: Vec<calamine::Sheet>,
    mut fill: impl FnMut(usize, Grid) -> Result<Grid, FileError>,
) -> Result<Vec<Grid>, FileError> {
    let mut grids = Vec::new();
    for (index, sheet) in sheets.iter().enumerate().filter(|(_, sheet)| sheet.typ == SheetType::WorkSheet) {
        let grid = Grid::after(&grids, &sheet.name, sheet.visible != SheetVisible::Visible);
        grids.push(if grid.is_hidden { grid } else { fill(index, grid)? });
    }
    Ok(grids)
}

fn merges(areas: &[Dimensions]) -> Vec<Merge> {
    let merge = |area: &Dimensions| Merge {
        column: area.start.1 as usize,
        first_row: area.start.0 as usize,
        last_row: area.end.0 as usize,
    };
    areas.iter().filter(|area| area.end.0 > area.start.0).map(merge).collect()
}

fn borrowed(data: &Data) -> DataRef<'_> {
    match data {
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => DataRef::SharedString(text),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::DateTime(moment) => DataRef::DateTime(*moment),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

fn put(grid: &mut Grid, position: (u32, u32), data: &DataRef, format: NumberFormat) -> Result<(), FileError> {
    let (row, column) = (position.0 as usize, position.1 as usize);
    match data {
        DataRef::Empty => Ok(()),
        DataRef::Int(number) => format.put(grid, row, column, *number as f64),
        DataRef::Float(number) => format.put(grid, row, column, *number),
        DataRef::SharedString(text) => grid.put(row, column, text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            grid.put(row, column, text)
        }
        DataRef::Bool(truth) => grid.put(row, column, if *truth { "TRUE" } else { "FALSE" }),
        DataRef::DateTime(moment) => grid.put(row, column, &moment_text(moment)),
        DataRef::Error(error) => grid.put(row, column, &error.to_string()),
    }
}

/// Times are rounded to the second, since a fraction of a day is rarely exact.
fn moment_text(moment: &ExcelDateTime) -> String {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        return date::clock_text((moment.as_f64() * 86_400.0).round() as i64);
    }
    let (year, month, day, hour, minute, second, millisecond) = moment.to_ymd_hms_milli();
    NaiveDate::from_ymd_opt(year.into(), month.into(), day.into())
        .and_then(|date| date.and_hms_opt(hour.into(), minute.into(), second.into()))
        .map(|exact| date::shortest_text(exact + TimeDelta::seconds((millisecond >= 500).into())))
        .unwrap_or_else(|| "#NUM!".into())
}
