//! Tells a file's format by its first bytes.

use super::FileError;

pub enum Format {
    Text,
    Zip,
    Xls,
    Parquet,
}

const UNSUPPORTED: [(&[u8], &str); 11] = [
    (b"%PDF-", "sheet-is-pdf"),
    (b"\x89PNG", "sheet-is-image"),
    (b"\xff\xd8\xff", "sheet-is-image"),
    (b"GIF87a", "sheet-is-image"),
    (b"GIF89a", "sheet-is-image"),
    (b"II*\0", "sheet-is-image"),
    (b"\x1f\x8b", "sheet-is-archive"),
    (b"7z\xbc\xaf", "sheet-is-archive"),
    (b"Rar!\x1a", "sheet-is-archive"),
    (b"SQLite format 3\0", "sheet-is-database"),
    (b"{\\rtf", "sheet-is-document"),
];

impl Format {
    pub fn of(bytes: &[u8]) -> Result<Self, FileError> {
        if let Some((_, what)) = UNSUPPORTED.iter().find(|(start, _)| bytes.starts_with(start)) {
            return Err(FileError::Unsupported(what));
        }
        match bytes {
            [b'P', b'K', 3, 4, ..] => Ok(Self::Zip),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => Ok(Self::Xls),
            // A list of codes may also start with these letters.
            [b'P', b'A', b'R', b'1', next, ..] if *next == 0x15 || bytes.ends_with(b"\0PAR1") => {
                Ok(Self::Parquet)
            }
            [b'P', b'A', b'R', b'E', ..] if bytes.ends_with(b"\0PARE") => Err(FileError::Encrypted),
            _ => Ok(Self::Text),
        }
    }
}

/// Refuses text that is not rows of cells. Many systems export a web page under the name `.xls`.
pub fn check_text(text: &str) -> Result<(), FileError> {
    let start = text.trim_start().chars().take(2000).collect::<String>().to_lowercase();
    let controls = start.chars().filter(|letter| letter.is_control() && !letter.is_whitespace()).count();
    let has = |parts: &[&str]| parts.iter().any(|part| start.contains(part));
    let packed: String = start.split_whitespace().take(3).collect();
    let what = if controls > 1 + start.len() / 50 {
        "sheet-is-binary"
    } else if start.starts_with(['<'])
        && has(&["<html", "<table", "<!doctype html", "<body"])
        && !has(&["<workbook"])
        || start.starts_with("mime-version:")
    {
        "sheet-is-html"
    } else if start.starts_with("<?xml") || start.starts_with('<') && has(&["</"]) {
        "sheet-is-xml"
    } else if ["{\"", "[{", "[["].iter().any(|opening| packed.starts_with(opening)) {
        "sheet-is-json"
    } else {
        return Ok(());
    };
    Err(FileError::Unsupported(what))
}
