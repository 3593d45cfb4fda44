//! Reads OpenDocument spreadsheets. calamine would lose percentages, and take gigabytes for one far cell.

use std::io::BufReader;

use memchr::memmem;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::archive::{self, Archive};
use super::grid::{Grid, Merge};
use super::number::{Number, unit_named};
use super::number_format::NumberFormat;
use super::{FileError, MAX_TEXT_BYTES, date};

/// An element that stands for a run of equal cells.
#[derive(Default)]
struct Run {
    column: usize,
    repeats: usize,
    kind: String,
    value: String,
    currency: String,
    text: String,
}

#[derive(Default)]
struct Parser {
    grids: Vec<Grid>,
    grid: Grid,
    merges: Vec<Merge>,
    style: String,
    hidden_styles: Vec<String>,
    row: usize,
    row_repeats: usize,
    column: usize,
    runs: Vec<Run>,
    run: Run,
    /// How many comments and drawings are open. Their text is not the cell's.
    asides: usize,
    in_paragraph: bool,
}

pub fn read(archive: &mut Archive) -> Result<Vec<Grid>, FileError> {
    if memmem::find(&archive::part(archive, "META-INF/manifest.xml")?, b"encryption-data").is_some() {
        return Err(FileError::Encrypted);
    }
    let kind = archive::part(archive, "mimetype")?;
    if !kind.is_empty() && memmem::find(&kind, b"spreadsheet").is_none() {
        return Err(FileError::Unsupported("sheet-is-document"));
    }
    let content = archive.by_name("content.xml").map_err(FileError::damaged)?;
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(content));
    xml.config_mut().expand_empty_elements = true;
    let (mut parser, mut buffer) = (Parser::default(), Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(FileError::damaged)? {
            Event::Start(element) => parser.open(&element),
            Event::End(element) => parser.close(element.local_name().as_ref())?,
            Event::Text(text) => parser.add_text(&text.xml10_content()),
            Event::GeneralRef(name) => {
                parser
                    .add_text(&unescape(&format!("&{};", name.xml10_content())).map_err(FileError::damaged)?);
            }
            Event::Eof => return Ok(parser.grids),
            _ => {}
        }
        if parser.run.text.len() > MAX_TEXT_BYTES / 100 {
            return Err(FileError::UnpacksTooLarge);
        }
    }
}

fn attribute(element: &BytesStart, name: &str) -> String {
    let found = element.attributes().flatten().find(|attribute| attribute.key.local_name().as_ref() == name);
    found.and_then(|found| Some(unescape(&found.value).ok()?.into_owned())).unwrap_or_default()
}

fn count(text: &str) -> usize {
    text.parse::<u32>().map_or(1, |count| count.max(1) as usize)
}

impl Parser {
    fn open(&mut self, element: &BytesStart) {
        match element.local_name().as_ref() {
            "annotation" | "frame" | "shapes" | "custom-shape" => self.asides += 1,
            _ if self.asides > 0 => {}
            "style" => self.style = attribute(element, "name"),
            "table-properties" if attribute(element, "display") == "false" => {
                self.hidden_styles.push(self.style.clone())
            }
            "table" => {
                let is_hidden = self.hidden_styles.contains(&attribute(element, "style-name"));
                (self.grid, self.row) = (Grid::after(&self.grids, &attribute(element, "name"), is_hidden), 0);
            }
            "table-row" => {
                (self.row_repeats, self.column) = (count(&attribute(element, "number-rows-repeated")), 0)
            }
            "table-cell" | "covered-table-cell" => self.open_cell(element),
            "p" => {
                self.in_paragraph = true;
                self.add_text("\n");
            }
            "s" => self.add_text(&" ".repeat(count(&attribute(element, "c")).min(100))),
            "tab" => self.add_text("\t"),
            "line-break" => self.add_text("\n"),
            _ => {}
        }
    }

    fn open_cell(&mut self, element: &BytesStart) {
        self.run = Run { column: self.column, repeats: 1, ..Run::default() };
        for attribute in element.attributes().with_checks(false).flatten() {
            let value = attribute.value;
            match attribute.key.local_name().as_ref() {
                "number-columns-repeated" => self.run.repeats = count(&value),
                "number-rows-spanned" if count(&value) > 1 => {
                    let last_row = self.row + count(&value) - 1;
                    self.merges.push(Merge { column: self.column, first_row: self.row, last_row });
                }
                "value-type" => self.run.kind = value.into(),
                "value" | "date-value" | "time-value" | "boolean-value" => self.run.value = value.into(),
                "currency" => self.run.currency = value.into(),
                _ => {}
            }
        }
    }

    fn add_text(&mut self, text: &str) {
        if self.in_paragraph && self.asides == 0 {
            self.run.text.push_str(text);
        }
    }

    fn close(&mut self, name: &str) -> Result<(), FileError> {
        match name {
            "annotation" | "frame" | "shapes" | "custom-shape" => self.asides = self.asides.saturating_sub(1),
            _ if self.asides > 0 => {}
            "p" => self.in_paragraph = false,
            "table-cell" | "covered-table-cell" => {
                let run = std::mem::take(&mut self.run);
                self.column += run.repeats;
                if !self.grid.is_hidden && (!run.value.is_empty() || !run.text.trim().is_empty()) {
                    // The first of repeated rows is written at once, so that the limits apply.
                    run.put(&mut self.grid, self.row)?;
                    self.runs.push(run);
                }
            }
            "table-row" => {
                for repeat in 1..if self.runs.is_empty() { 0 } else { self.row_repeats } {
                    self.runs.iter().try_for_each(|run| run.put(&mut self.grid, self.row + repeat))?;
                }
                self.runs.clear();
                self.row += self.row_repeats;
            }
            "table" => {
                self.grids.push(std::mem::take(&mut self.grid).fill_down(std::mem::take(&mut self.merges))?)
            }
            _ => {}
        }
        Ok(())
    }
}

impl Run {
    fn put(&self, grid: &mut Grid, row: usize) -> Result<(), FileError> {
        let text = self.text.trim();
        (self.column..self.column + self.repeats).try_for_each(|column| {
            match (self.kind.as_str(), self.value.parse()) {
                ("float", _) if matches!(text, "TRUE" | "FALSE") => grid.put(row, column, text),
                ("percentage", Ok(number)) => NumberFormat::Percent.put(grid, row, column, number),
                ("float" | "currency", Ok(number)) => self.format(text).put(grid, row, column, number),
                ("date", _) => grid.put(row, column, &self.value.replace('T', " ")),
                ("boolean", _) => grid.put(row, column, &self.value.to_uppercase()),
                ("time", _) => {
                    grid.put(row, column, &seconds(&self.value).map_or_else(|| text.into(), date::clock_text))
                }
                _ => grid.put(row, column, if text.is_empty() { "#VALUE!" } else { text }),
            }
        })
    }

    /// The text that the cell shows tells its format.
    fn format(&self, text: &str) -> NumberFormat {
        let shown = Number::parse(text);
        match shown.and_then(|number| number.unit).or_else(|| unit_named(&self.currency)) {
            Some(sign) if sign != "%" => NumberFormat::Money(sign),
            _ if shown.is_some_and(|number| number.is_code) => NumberFormat::Padded(text.len()),
            _ => NumberFormat::Plain,
        }
    }
}

/// Reads a duration such as `PT10H30M00S`.
fn seconds(duration: &str) -> Option<i64> {
    let (hours, rest) = duration.strip_prefix("PT")?.split_once('H')?;
    let (minutes, rest) = rest.split_once('M')?;
    let part = |text: &str| text.parse::<f64>().ok();
    Some((part(hours)? * 3600.0 + part(minutes)? * 60.0 + part(rest.strip_suffix('S')?)?).round() as i64)
}
