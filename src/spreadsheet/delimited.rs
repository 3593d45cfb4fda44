//! Reads CSV and its relatives, in any encoding and with any usual separator.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::{Reader, ReaderBuilder, StringRecord};
use encoding_rs::{Encoding, ISO_8859_2, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1250, WINDOWS_1252};

use super::cell::Cell;
use super::grid::Grid;
use super::number::Number;
use super::{FileError, Note, format};

/// Of two that fit as well, the earlier wins, as it is rarer inside a cell.
const SEPARATORS: [u8; 4] = *b"\t;|,";
/// A byte that text does not hold, for reading each line as one cell.
const NO_SEPARATOR: u8 = 0x1f;
const SAMPLE_BYTES: usize = 1 << 16;

pub fn read(bytes: &[u8]) -> Result<Grid, FileError> {
    let (text, encoding) = decode(bytes);
    format::check_text(&text)?;
    let mut grid = parse(without_fence(&text))?;
    if ![UTF_8, UTF_16LE, UTF_16BE].contains(&encoding) {
        grid.notes.push(Note::GuessedEncoding(encoding.name()));
    }
    Ok(grid)
}

fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    // The detector does not know UTF-16, where every other byte of Latin text is zero.
    let start = &bytes[..bytes.len().min(1000)];
    let has_zeros =
        |from| start.iter().skip(from).step_by(2).filter(|byte| **byte == 0).count() * 4 > start.len();
    let encoding = if has_zeros(1) {
        UTF_16LE
    } else if has_zeros(0) {
        UTF_16BE
    } else if str::from_utf8(bytes).is_ok() {
        UTF_8
    } else {
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        let telling = bytes.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.is_ascii());
        for line in telling.take(2000) {
            detector.feed(&line[..line.len().min(SAMPLE_BYTES)], false);
        }
        // The detector takes a pound sign for the Polish letter that has the same byte.
        let has_pounds = || bytes.windows(2).any(|two| matches!(two, [0xa3, b'0'..=b'9' | b')']));
        match detector.guess(None, Utf8Detection::Deny) {
            guess if [WINDOWS_1250, ISO_8859_2].contains(&guess) && has_pounds() => WINDOWS_1252,
            guess => guess,
        }
    };
    // A byte-order mark overrides the guess.
    let (text, encoding, _) = encoding.decode(bytes);
    (text, encoding)
}

/// Rows that were copied from a chat keep the marks of a code block.
fn without_fence(text: &str) -> &str {
    let inner = text.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```")?.split_once('\n'));
    inner.map_or(text, |(_, rows)| rows)
}

pub fn parse(text: &str) -> Result<Grid, FileError> {
    // Excel reads and some programs write a first line that names the separator.
    let (text, separator) = match text.as_bytes() {
        [b's', b'e', b'p', b'=', separator, b'\r' | b'\n', ..] => (&text[5..], *separator),
        _ => (text, sniff(&text[..text.floor_char_boundary(SAMPLE_BYTES)])),
    };
    let mut grid = Grid::with_capacity(text.len() + 1);
    grid.is_comma_separated = separator == b',';
    let (mut reader, mut record) = (reader(text, separator), StringRecord::new());
    let (mut row, mut start) = (0, 0_usize);
    let mut indent = usize::from(has_row_names(text, separator));
    while reader.read_record(&mut record).map_err(FileError::damaged)? {
        let end = reader.position().byte() as usize;
        row += usize::from(starts_with_blank_line(&text.as_bytes()[start.saturating_sub(1)..end]));
        if record.as_slice().contains('\n') && !is_well_quoted(&record, &text[start..end]) {
            return Err(FileError::UnclosedQuote { line: text[..start].lines().count() as u64 + 1 });
        }
        for (column, cell) in record.iter().filter(|cell| separator != b' ' || !cell.is_empty()).enumerate() {
            // `="007"` is how exports keep Excel from dropping zeros.
            let kept = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"'));
            let spaced = || cell.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"'));
            grid.put(row, indent + column, kept.or_else(spaced).unwrap_or(cell))?;
        }
        (row, start, indent) = (row + 1, end, 0);
    }
    Ok(grid)
}

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    let sample = &text.as_bytes()[..text.len().min(SAMPLE_BYTES)];
    let has_escapes =
        sample.windows(3).any(|three| three.starts_with(b"\\\"") && three[2].is_ascii_alphanumeric());
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator).escape(has_escapes.then_some(b'\\'));
    builder.from_reader(text.as_bytes())
}

/// R starts each row with a name that has no heading, so its quoted header is one cell short.
fn has_row_names(text: &str, separator: u8) -> bool {
    if !text.starts_with('"') {
        return false;
    }
    let records: Vec<_> = reader(text, separator).into_records().take(20).flatten().collect();
    let [header, rows @ ..] = &records[..] else { return false };
    let is_longer = |row: &StringRecord| row.len() == header.len() + 1 && !row[header.len()].is_empty();
    header.len() > 1 && rows.len() > 1 && rows.iter().all(is_longer)
}

/// The parser skips blank lines, but they set notes and other tables apart.
fn starts_with_blank_line(bytes: &[u8]) -> bool {
    let breaks = &bytes[..bytes.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count()];
    let feeds = breaks.iter().filter(|byte| **byte == b'\n').count();
    feeds > 1 || feeds == 0 && breaks.len() > 1
}

/// The parser lets a stray quotation mark swallow the following rows into one cell.
fn is_well_quoted(record: &StringRecord, source: &str) -> bool {
    record.iter().filter(|cell| cell.contains('\n')).all(|cell| {
        ["\"\"", "\\\""].iter().any(|quote| source.contains(&format!("\"{}\"", cell.replace('"', quote))))
    })
}

fn sniff(sample: &str) -> u8 {
    let present = SEPARATORS.into_iter().rev().filter(|separator| sample.as_bytes().contains(separator));
    let scored = present.map(|separator| (score(sample, separator), separator));
    match scored.max_by(|one, other| one.0.total_cmp(&other.0)) {
        Some((score, separator)) if score > 0.0 => separator,
        _ if is_spaced(sample) => b' ',
        _ => NO_SEPARATOR,
    }
}

/// How evenly and cleanly a separator divides the lines. Zero means that it is part of the cells.
fn score(sample: &str, separator: u8) -> f64 {
    let records: Vec<_> = reader(sample, separator).into_records().take(200).flatten().collect();
    let divided: Vec<_> = records.iter().filter(|record| record.len() > 1).collect();
    let as_long = |length: usize| divided.iter().filter(|record| record.len() == length).count();
    let Some(usual) = divided.iter().map(|record| record.len()).max_by_key(|length| as_long(*length)) else {
        return 0.0;
    };
    let is_first_whole = records[0].len() == 1;
    // One column of `1,5` or `Smith, John` has commas too, but its heading has none.
    let is_one_cell = |record: &&StringRecord| {
        let line = record.iter().collect::<Vec<_>>().join(",");
        Cell::of(&line).is_typed() || usual == 2 && record.iter().skip(1).all(|cell| cell.starts_with(' '))
    };
    let is_rare = 5 * divided.len() < records.len();
    if is_first_whole && (is_rare || separator == b',' && divided.iter().all(is_one_cell)) {
        return 0.0;
    }
    let is_unsplit = |cell: &&str| {
        let has_bare_comma = cell.split(',').skip(1).any(|rest| !rest.starts_with(' '));
        cell.contains(['\t', ';', '|', '"']) || has_bare_comma && Number::parse(cell.trim()).is_none()
    };
    let cells = || divided.iter().flat_map(|record| record.iter());
    let unsplit = cells().filter(is_unsplit).count() as f64 / cells().count() as f64;
    (as_long(usual) + divided.len()) as f64 / records.len() as f64 * (1.0 - unsplit / 2.0)
}

/// Whether spaces divide every line alike, with numbers among the parts and a word for each in the first.
fn is_spaced(sample: &str) -> bool {
    let records: Vec<_> = reader(sample, b' ').into_records().take(30).flatten().collect();
    let lines: Vec<Vec<_>> =
        records.iter().map(|line| line.iter().filter(|cell| !cell.is_empty()).collect()).collect();
    let has_number = |line: &Vec<&str>| line.iter().any(|cell| Cell::of(cell).is_typed());
    let is_one_value = |line: &Vec<&str>| Cell::of(&line.join(" ")).is_typed();
    let [first, rest @ ..] = &lines[..] else { return false };
    let is_named_or_figures = !has_number(first) || first.iter().all(|cell| cell.contains('.'));
    first.len() > 1
        && rest.len() > 1
        && is_named_or_figures
        && rest.iter().all(|line| line.len() == first.len() && has_number(line) && !is_one_value(line))
}
