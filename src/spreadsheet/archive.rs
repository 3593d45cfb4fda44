//! Opens the workbooks that are zip archives, once it is known that they unpack to a safe size.

use std::io::{Cursor, Read};

use memchr::memmem;
use zip::ZipArchive;

use super::grid::Grid;
use super::{FileError, MAX_TEXT_BYTES, MAX_UNPACKED_BYTES, Note, excel, ods};

pub type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// What a quick search of the sheets found, which spares most workbooks a second parse.
#[derive(Default)]
struct Seen {
    merges: bool,
    unsaved_formulas: bool,
}

pub fn read(bytes: &[u8]) -> Result<Vec<Grid>, FileError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(FileError::damaged)?;
    let sheets = check_parts(&mut archive)?;
    let has = |name: &str| archive.index_for_name(name).is_some();
    if has("xl/workbook.bin") {
        excel::read_xlsb(bytes, &mut archive)
    } else if has("content.xml") {
        ods::read(&mut archive)
    } else if has("word/document.xml") || has("ppt/presentation.xml") {
        Err(FileError::Unsupported("sheet-is-document"))
    } else if has("[Content_Types].xml") || has("xl/workbook.xml") {
        let seen = search(&mut archive, &sheets)?;
        let mut grids = excel::read_xlsx(bytes, seen.merges)?;
        for grid in grids.iter_mut().filter(|_| seen.unsaved_formulas) {
            grid.notes.push(Note::UnsavedFormulas);
        }
        Ok(grids)
    } else {
        Err(FileError::Unsupported("sheet-is-archive"))
    }
}

/// Returns the parts that hold sheets. Stated sizes can be trusted, as the zip library never reads past them.
fn check_parts(archive: &mut Archive) -> Result<Vec<usize>, FileError> {
    let (mut sheets, mut total) = (Vec::new(), 0_u64);
    for index in 0..archive.len() {
        let part = archive.by_index_raw(index).map_err(FileError::damaged)?;
        if part.encrypted() {
            return Err(FileError::Encrypted);
        }
        let is_sheet =
            memmem::find(part.name_raw(), b"worksheets/").is_some() || part.name_raw() == b"content.xml";
        total = total.saturating_add(part.size());
        // Only sheets are streamed. Any other part may be held whole.
        if total > MAX_UNPACKED_BYTES || !is_sheet && part.size() > MAX_TEXT_BYTES as u64 {
            return Err(FileError::UnpacksTooLarge);
        }
        sheets.extend(is_sheet.then_some(index));
    }
    Ok(sheets)
}

fn search(archive: &mut Archive, sheets: &[usize]) -> Result<Seen, FileError> {
    let (mut seen, mut buffer) = (Seen::default(), vec![0; 1 << 16]);
    for index in sheets {
        let mut part = archive.by_index(*index).map_err(FileError::damaged)?;
        while let length @ 1.. = part.read(&mut buffer).map_err(FileError::damaged)? {
            let has = |text: &str| memmem::find(&buffer[..length], text.as_bytes()).is_some();
            // The word comes at least three times, so the ends of the buffer cannot hide it.
            seen.merges |= has("mergeCell");
            // A formula of type `str` may have empty text as its result.
            seen.unsaved_formulas |= has("</f>")
                && ["</f></c>", "</f><v />", "</f><v/>", "</f><v></v>"].into_iter().any(has)
                && !has("t=\"str\"");
        }
    }
    Ok(seen)
}

/// A part of the archive, or nothing if it is missing.
pub fn part(archive: &mut Archive, name: &str) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    if let Ok(mut part) = archive.by_name(name) {
        part.read_to_end(&mut bytes).map_err(FileError::damaged)?;
    }
    Ok(bytes)
}
