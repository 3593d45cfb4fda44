use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use tallybot::domain::ColumnType::*;
use tallybot::spreadsheet::{Hints, read};

use super::fixtures::{self, ods, ods_cell, xls, xlsx};
use super::{kinds, lines, names, sheet};

const HEADINGS: [&str; 5] = ["name", "zip", "day", "price", "share"];
const CSV: &str = "name;zip;day;price;share\nZoë Müller;01234;2024-01-15;€1.234,50;7%\nJosé & Peña;90210;2024-02-03;€20,00;12,5%\n";
const ROWS: [(&str, u32, &str, f64, f64); 2] =
    [("Zoë Müller", 1234, "2024-01-15", 1234.5, 0.07), ("José & Peña", 90210, "2024-02-03", 20.0, 0.125)];

#[track_caller]
fn assert_same_as_csv(bytes: impl AsRef<[u8]>) {
    let (expected, found) = (sheet(CSV), sheet(bytes));
    assert_eq!(found.columns, expected.columns);
    assert_eq!(found.rows().collect::<Vec<_>>(), expected.rows().collect::<Vec<_>>());
}

#[test]
fn text_reads_the_same_however_it_is_saved() {
    assert_eq!(lines(&sheet(CSV))[0], "Zoë Müller|01234|2024-01-15|1234.5|7");
    let quoted = format!("\"{}\"", CSV.trim().replace(';', "\",\"").replace('\n', "\"\n\""));
    let others = [
        CSV.replace(';', "\t"),
        CSV.replace(';', "|"),
        format!("sep=;\n{CSV}"),
        CSV.replace('ë', "e\u{308}"),
    ];
    for text in others.into_iter().chain([CSV.into(), quoted]) {
        for ending in ["\n", "\r\n", "\r", "\r\r\n", "\n\n"] {
            assert_same_as_csv(text.replace('\n', ending));
        }
    }
    assert_same_as_csv(format!("\u{feff}{CSV}"));
    assert_same_as_csv(encoding_rs::WINDOWS_1252.encode(CSV).0);
    for text in [CSV.into(), format!("\u{feff}{CSV}")] {
        assert_same_as_csv(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        assert_same_as_csv(text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    }
}

#[test]
fn a_pound_sign_alone_is_read_in_a_windows_file() {
    let sheet = sheet(b"item,price\nsaw,\xa312.50\nnail,\xa31.25\n");
    assert_eq!(sheet.columns[1].unit.as_deref(), Some("£"));
}

#[test]
fn xlsx_reads_the_same_as_csv() {
    let format = |code: &str| Format::new().set_num_format(code);
    assert_same_as_csv(xlsx(|sheet| {
        for (row, (name, zip, day, price, share)) in (1..).zip(ROWS) {
            sheet.write(row, 0, name)?.write_with_format(row, 1, zip, &format("00000"))?;
            sheet.write_with_format(row, 2, &ExcelDateTime::parse_from_str(day)?, &format("dd/mm/yyyy"))?;
            sheet.write_with_format(row, 3, price, &format("#,##0.00\\ [$€-407]"))?;
            sheet.write_with_format(row, 4, share, &format("0.0%"))?;
        }
        sheet.write_row(0, 0, HEADINGS)
    }));
}

#[test]
fn ods_reads_the_same_as_csv() {
    let text = |text: &str| ods_cell("string", "style", "", &text.replace('&', "&amp;"));
    let number = |kind: &str, value: f64, shown: &str| ods_cell(kind, "value", &value.to_string(), shown);
    let rows = ROWS.map(|(name, zip, day, price, share)| {
        let (zip, day) =
            (number("float", zip.into(), &format!("{zip:05}")), ods_cell("date", "date-value", day, "…"));
        [
            text(name),
            zip,
            day,
            number("currency", price, &format!("{price} €")),
            number("percentage", share, "…"),
        ]
        .concat()
    });
    let row = |cells: &str| format!("<t:table-row>{cells}</t:table-row>");
    let padding = r#"<t:table-row t:number-rows-repeated="1048000"><t:table-cell t:number-columns-repeated="16384"/></t:table-row>"#;
    assert_same_as_csv(ods(&[
        row(&HEADINGS.map(text).concat()),
        row(&rows[0]),
        row(&rows[1]),
        padding.into(),
    ]
    .concat()));
}

#[test]
fn xls_keeps_its_percentages() {
    let sheet =
        sheet(xls(&[(0, 0, 1.234, false), (0, 1, 0.12, true), (1, 0, 5.0, false), (1, 1, 0.07, true)]));
    assert_eq!(
        (lines(&sheet), sheet.columns[1].unit.as_deref()),
        (vec!["1.234|12".into(), "5|7".into()], Some("%"))
    );
}

#[test]
fn parquet_keeps_its_own_types() {
    let sheet = sheet(fixtures::parquet());
    assert_eq!(
        (names(&sheet), kinds(&sheet)),
        (vec!["zip_code", "day", "price", "seen"], vec![Text, Date, Decimal, Timestamp])
    );
    assert_eq!(
        lines(&sheet),
        ["12345|2024-01-15|12.34|2024-01-15 10:30:00", "Total||-0.05|1970-01-01 00:00:00"]
    );
}

#[test]
fn a_merged_label_is_in_each_of_its_rows() {
    let sheet = sheet(xlsx(|sheet| {
        sheet.merge_range(0, 0, 1, 0, "Region", &Format::new())?.merge_range(
            0,
            1,
            0,
            2,
            "Sales",
            &Format::new(),
        )?;
        sheet.write_row(1, 1, ["units", "price"])?.merge_range(2, 0, 3, 0, "North", &Format::new())?;
        sheet.write_row(2, 1, [1, 2])?.write_row(3, 1, [30, 4])
    }));
    assert_eq!(names(&sheet), ["region", "sales_units", "sales_price"]);
    assert_eq!(lines(&sheet), ["North|1|2", "North|30|4"]);
}

#[test]
fn each_shown_sheet_is_a_table() {
    let mut book = Workbook::new();
    for (name, is_hidden) in [("First", false), ("Old", true), ("Q2 Plan", false)] {
        let sheet = book.add_worksheet().set_name(name).unwrap().set_hidden(is_hidden);
        sheet.write(0, 0, "id").unwrap().write(1, 0, 7).unwrap();
    }
    book.add_worksheet();
    let sheets = read("Sales.xlsx", &book.save_to_buffer().unwrap(), Hints::default()).unwrap();
    let summaries: Vec<_> = sheets.iter().map(|sheet| sheet.summary()).collect();
    assert_eq!(
        summaries,
        [
            "Read 1 row and 1 column as sales. Left out 1 hidden sheet.",
            "Read 1 row and 1 column as sales_q2_plan."
        ]
    );
}
