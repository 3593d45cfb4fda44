use fastrand::Rng;
use tallybot::spreadsheet::{FileError, MAX_BYTES, read_list};

use super::fixtures::{compound, ods, ods_cell, parquet, xls, xlsx, zip};
use super::try_read;

fn error(bytes: impl AsRef<[u8]>) -> FileError {
    try_read(bytes).unwrap_err()
}

#[test]
fn a_file_past_a_limit_is_refused() {
    assert_eq!(error(vec![b'1'; MAX_BYTES + 1]), FileError::TooLarge);
    assert_eq!(error("a,".repeat(1001)), FileError::TooManyColumns);
    let cell = ods_cell("string", "style", "", "a");
    let repeated = format!(r#"<t:table-row t:number-rows-repeated="4000000000">{cell}</t:table-row>"#);
    let blank = r#"<t:table-row t:number-rows-repeated="1000000"/>"#;
    assert_eq!(error(ods(&format!("{blank}{repeated}"))), FileError::TooManyRows);
}

#[test]
fn one_far_cell_is_refused() {
    let far = xlsx(|sheet| sheet.write(0, 0, "id")?.write(1_048_575, 16_383, 1));
    assert_eq!(error(far), FileError::FarCell { row: 1_048_576, column: 16_384 });
    assert!(
        error(xls(&[(0, 0, 1.0, false), (65_535, 255, 1.0, false)])).to_string().contains("too far apart")
    );
}

#[test]
fn a_zip_that_unpacks_large_is_refused() {
    let mut bomb = zip(&[("xl/workbook.xml", b"x")]);
    let directory = bomb.windows(4).position(|four| four == b"PK\x01\x02").unwrap();
    bomb[directory + 24..directory + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert_eq!(error(bomb), FileError::UnpacksTooLarge);
}

#[test]
fn a_zip_that_understates_its_size_is_not_unpacked() {
    let mut bomb = zip(&[("content.xml", &[b' '; 100_000])]);
    let directory = bomb.windows(4).position(|four| four == b"PK\x01\x02").unwrap();
    bomb[directory + 24..directory + 28].copy_from_slice(&10_u32.to_le_bytes());
    assert!(error(bomb).to_string().contains("larger than its declared"));
}

#[test]
fn other_files_get_their_reason() {
    assert_eq!(error(compound("EncryptedPackage", b"x")), FileError::Encrypted);
    assert_eq!(
        error(zip(&[("content.xml", b""), ("META-INF/manifest.xml", b"<m:encryption-data/>")])),
        FileError::Encrypted
    );
    assert_eq!(error(" \n,,\n"), FileError::Empty);
    assert!(matches!(error(&parquet()[..100]), FileError::Damaged(_)));
    for (bytes, what) in [
        (b"%PDF-1.7".to_vec(), "sheet-is-pdf"),
        (b"\x89PNG\r\n".to_vec(), "sheet-is-image"),
        (b"\n<!DOCTYPE html><table>".to_vec(), "sheet-is-html"),
        (b"[\n {\"id\": 1}]".to_vec(), "sheet-is-json"),
        ((0..=255).collect(), "sheet-is-binary"),
        (zip(&[("a.csv", b"1")]), "sheet-is-archive"),
        (compound("WordDocument", b"x"), "sheet-is-document"),
    ] {
        assert_eq!(error(bytes), FileError::Unsupported(what));
    }
}

#[test]
fn a_damaged_file_never_panics() {
    let mut random = Rng::with_seed(21);
    for whole in [parquet(), xls(&[(0, 0, 1.0, true)]), xlsx(|sheet| sheet.write(0, 0, "id"))] {
        for _ in 0..100 {
            let mut bytes = whole.clone();
            bytes[random.usize(4..whole.len())] = random.u8(..);
            try_read(bytes).into_iter().flatten().for_each(|sheet| sheet.rows().for_each(drop));
        }
    }
}

#[test]
fn any_text_is_read_without_a_panic() {
    let parts = [
        ",",
        ",",
        ";",
        "\n",
        "\n",
        "\n",
        "\t",
        " ",
        "\"",
        "1",
        "20",
        "2024",
        ".",
        "-",
        "/",
        "é",
        "€",
        "%",
        "(",
        ")",
        "Total",
        "a b",
        "n/a",
        ":",
        "?",
        "e",
        "Jan",
        "1,5\n",
        "7, 8, 9, ",
        "\u{1}",
        "`",
    ];
    let mut random = Rng::with_seed(21);
    for _ in 0..400 {
        let some: Vec<_> = (0..random.usize(2..12)).map(|_| parts[random.usize(..parts.len())]).collect();
        let length = if random.bool() { random.usize(..20) } else { random.usize(..300) };
        let text: String = (0..length).map(|_| some[random.usize(..some.len())]).collect();
        let sheets = try_read(&text);
        assert!(!matches!(sheets, Err(FileError::Damaged(_))), "{text:?}");
        for sheet in sheets.into_iter().flatten().chain(read_list(&text).map(|(_, sheet)| sheet)) {
            assert!(
                !sheet.columns.is_empty() && sheet.rows().all(|row| row.len() == sheet.columns.len()),
                "{text:?}"
            );
        }
    }
}
