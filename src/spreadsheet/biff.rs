//! Finds the number formats of XLS and XLSB cells. calamine gives only dates, so 12% would be read as 0.12.

use std::collections::HashMap;
use std::io::{Cursor, Read};

use super::FileError;
use super::archive::{self, Archive};
use super::number_format::NumberFormat;

mod xls {
    pub const FORMULA: u16 = 0x06;
    pub const END: u16 = 0x0a;
    pub const SHEET: u16 = 0x85;
    pub const SHORT_NUMBERS: u16 = 0xbd;
    pub const STYLE: u16 = 0xe0;
    pub const NUMBER: u16 = 0x203;
    pub const SHORT_NUMBER: u16 = 0x27e;
    pub const FORMAT: u16 = 0x41e;
    pub const START: u16 = 0x809;
}

mod xlsb {
    pub const ROW: usize = 0;
    pub const SHORT_NUMBER: usize = 2;
    pub const NUMBER: usize = 5;
    pub const FORMULA: usize = 9;
    pub const FORMAT: usize = 44;
    pub const STYLE: usize = 47;
    pub const CELL_STYLES: usize = 617;
}

/// The cells whose format is not plain, by row and column.
#[derive(Default)]
pub struct CellFormats(HashMap<(u32, u32), NumberFormat>);

impl CellFormats {
    pub fn at(&self, position: (u32, u32)) -> NumberFormat {
        self.0.get(&position).copied().unwrap_or_default()
    }

    fn set(&mut self, position: (u32, u32), format: Option<&NumberFormat>) {
        if let Some(format) = format.filter(|format| **format != NumberFormat::Plain) {
            self.0.insert(position, *format);
        }
    }
}

/// The records of an XLS file. Word files and encrypted workbooks come in the same container.
pub fn workbook_stream(bytes: &[u8]) -> Result<Vec<u8>, FileError> {
    let mut stream = Vec::new();
    // calamine accepts some containers that this stricter reader does not, and reports the rest.
    let Ok(mut file) = cfb::CompoundFile::open(Cursor::new(bytes)) else { return Ok(stream) };
    if file.exists("EncryptedPackage") {
        return Err(FileError::Encrypted);
    }
    let name = ["Workbook", "Book"].into_iter().find(|name| file.is_stream(name));
    let name = name.ok_or(FileError::Unsupported("sheet-is-document"))?;
    let found = file.open_stream(name).map_err(FileError::damaged)?;
    found.take(bytes.len() as u64).read_to_end(&mut stream).map_err(FileError::damaged)?;
    Ok(stream)
}

pub fn xls_formats(stream: &[u8], sheet: usize) -> CellFormats {
    let (mut defined, mut styles, mut starts) = (HashMap::new(), Vec::new(), Vec::new());
    for (kind, data) in xls_records(stream).take_while(|(kind, _)| *kind != xls::END) {
        match kind {
            xls::FORMAT => {
                let letters = data.get(5..).unwrap_or_default();
                let code = match data.get(4) {
                    Some(1) => utf16(letters),
                    Some(0) => letters.iter().copied().map(char::from).collect(),
                    // Excel 95 has a shorter length and no flags before the text.
                    _ => data.iter().skip(3).copied().map(char::from).collect(),
                };
                defined.insert(u16_at(data, 0), NumberFormat::from_code(&code));
            }
            xls::STYLE => styles.push(format_of(&defined, u16_at(data, 2))),
            xls::SHEET => starts.push(u32_at(data, 0) as usize),
            _ => {}
        }
    }
    let (mut formats, mut depth) = (CellFormats::default(), 0);
    for (kind, data) in
        xls_records(starts.get(sheet).and_then(|start| stream.get(*start..)).unwrap_or_default())
    {
        let cells = match kind {
            xls::NUMBER | xls::SHORT_NUMBER | xls::FORMULA => 1,
            xls::SHORT_NUMBERS => data.len().saturating_sub(6) / 6,
            _ => 0,
        };
        for cell in 0..cells {
            let position = (u16_at(data, 0).into(), u32::from(u16_at(data, 2)) + cell as u32);
            formats.set(position, styles.get(usize::from(u16_at(data, 4 + 6 * cell))));
        }
        // A chart inside a sheet has its own start and end.
        depth += i32::from(kind == xls::START) - i32::from(kind == xls::END);
        if depth == 0 {
            break;
        }
    }
    formats
}

/// Excel numbers the parts of an XLSB file in the order of its sheets.
pub fn xlsb_formats(archive: &mut Archive, worksheet: usize) -> Result<CellFormats, FileError> {
    let (mut defined, mut styles) = (HashMap::new(), Vec::new());
    for (kind, data) in xlsb_records(&archive::part(archive, "xl/styles.bin")?) {
        match kind {
            xlsb::FORMAT => {
                defined.insert(
                    u16_at(data, 0),
                    NumberFormat::from_code(&utf16(data.get(6..).unwrap_or_default())),
                );
            }
            xlsb::CELL_STYLES => styles.clear(),
            xlsb::STYLE => styles.push(format_of(&defined, u16_at(data, 2))),
            _ => {}
        }
    }
    let (mut formats, mut row) = (CellFormats::default(), 0);
    if styles.iter().all(|format| *format == NumberFormat::Plain) {
        return Ok(formats);
    }
    for (kind, data) in
        xlsb_records(&archive::part(archive, &format!("xl/worksheets/sheet{}.bin", worksheet + 1))?)
    {
        match kind {
            xlsb::ROW => row = u32_at(data, 0),
            xlsb::NUMBER | xlsb::SHORT_NUMBER | xlsb::FORMULA => {
                formats.set((row, u32_at(data, 0)), styles.get(u32_at(data, 4) as usize & 0xff_ffff));
            }
            _ => {}
        }
    }
    Ok(formats)
}

fn format_of(defined: &HashMap<u16, NumberFormat>, id: u16) -> NumberFormat {
    defined.get(&id).copied().unwrap_or(NumberFormat::built_in(id))
}

fn xls_records(mut bytes: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    std::iter::from_fn(move || {
        let (head, rest) = bytes.split_at_checked(4)?;
        let data;
        (data, bytes) = rest.split_at_checked(u16_at(head, 2).into())?;
        Some((u16_at(head, 0), data))
    })
}

fn xlsb_records(mut bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    std::iter::from_fn(move || {
        let (kind, length) = (take_varint(&mut bytes)?, take_varint(&mut bytes)?);
        Some((kind, bytes.split_off(..length)?))
    })
}

fn take_varint(bytes: &mut &[u8]) -> Option<usize> {
    let length = bytes.iter().take(4).position(|byte| *byte < 0x80)? + 1;
    Some(
        bytes
            .split_off(..length)?
            .iter()
            .rev()
            .fold(0, |number, byte| number << 7 | usize::from(byte & 0x7f)),
    )
}

fn u16_at(data: &[u8], at: usize) -> u16 {
    data.get(at..at + 2).map_or(0, |two| u16::from_le_bytes([two[0], two[1]]))
}

fn u32_at(data: &[u8], at: usize) -> u32 {
    u32::from(u16_at(data, at)) | u32::from(u16_at(data, at + 2)) << 16
}

fn utf16(bytes: &[u8]) -> String {
    encoding_rs::UTF_16LE.decode_without_bom_handling(bytes).0.into()
}
