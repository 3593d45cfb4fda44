use std::io::{Cursor, Read};

use calamine::{Data, Reader, Xlsx};
use tallybot::domain::{Table, Value};
use tallybot::spreadsheet::workbook::{Book, CellFormat, ChartKind, Grain, NativeChart, Section, write};

use super::{lines, try_read};

fn table(rows: Vec<Vec<Value>>) -> Table {
    Table { rows, ..Table::default() }
}

fn section<'a>(title: &str, table: &'a Table, formats: &[CellFormat]) -> Section<'a> {
    Section {
        title: title.into(),
        headline: "=1+1".into(),
        notes: vec!["Refunds are left out.".into()],
        sql: "SELECT 1".into(),
        table,
        columns: formats.iter().zip('a'..).map(|(format, name)| (name.into(), format.clone())).collect(),
        chart: None,
    }
}

fn written(sections: Vec<Section>) -> Vec<u8> {
    let (question, answered_at) = ("Sales?".into(), "2024-05-01 09:00 UTC".into());
    write(&Book { question, answered_at, summary: String::new(), sections }).unwrap()
}

fn cells(bytes: &[u8], sheet: &str) -> Vec<Vec<Data>> {
    Xlsx::new(Cursor::new(bytes)).unwrap().worksheet_range(sheet).unwrap().rows().map(<[_]>::to_vec).collect()
}

fn part(bytes: &[u8], name: &str) -> Option<String> {
    let mut text = String::new();
    zip::ZipArchive::new(Cursor::new(bytes)).unwrap().by_name(name).ok()?.read_to_string(&mut text).unwrap();
    Some(text)
}

#[test]
fn numbers_and_dates_are_real_and_read_back_the_same() {
    let (formats, row): (Vec<_>, Vec<_>) = [
        (CellFormat::Money { sign: "€".into(), places: 2 }, Value::Decimal("1234.50".into())),
        (CellFormat::Percent { places: 1, times_100: true }, Value::Float(0.125)),
        (CellFormat::Percent { places: 1, times_100: false }, Value::Float(33.3)),
        (CellFormat::Date { grain: Grain::Day }, "2024-02-29".into()),
        (CellFormat::Date { grain: Grain::Month }, "2024-03".into()),
        (CellFormat::Date { grain: Grain::Year }, Value::Int(2024)),
        (CellFormat::Timestamp, "2024-02-29T13:05:09+02:00".into()),
        (CellFormat::Identifier, Value::Int(1001)),
    ]
    .into_iter()
    .unzip();
    let bytes = written(vec![section("Sales", &table(vec![row]), &formats)]);
    let row = &cells(&bytes, "Sales")[1];
    assert_eq!(row[..3], [1234.5, 0.125, 0.333].map(Data::Float));
    assert!(row[3..7].iter().all(|cell| matches!(cell, Data::DateTime(_))), "{row:?}");
    let expected = "1234.5|12.5|33.3|2024-02-29|2024-03-01|2024-01-01|2024-02-29 13:05:09|1001";
    assert_eq!(lines(&try_read(&bytes).unwrap()[0]), [expected]);
    assert!(part(&bytes, "xl/worksheets/sheet1.xml").unwrap().contains(r#"state="frozen""#));
}

#[test]
fn what_a_number_cannot_hold_is_text_and_nothing_is_a_formula() {
    let values =
        [Value::Int(9007199254740993), "=SUM(A1)".into(), "{=A1}".into(), "007".into(), "1850-01-01".into()];
    let table = table(values.iter().map(|value| vec![value.clone(), value.clone()]).collect());
    let formats = [CellFormat::Number { places: 0 }, CellFormat::Date { grain: Grain::Day }];
    let bytes = written(vec![section("Odd", &table, &formats)]);
    let expected: Vec<_> = values.iter().map(|value| vec![Data::String(value.as_text().into()); 2]).collect();
    assert_eq!(cells(&bytes, "Odd")[1..], expected);
    for sheet in ["xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"] {
        assert!(!part(&bytes, sheet).unwrap().contains("<f"));
    }
}

#[test]
fn a_cut_cell_and_a_cut_table_say_so() {
    let cut = Table {
        truncated: true,
        total_rows: Some(5000),
        ..table(vec![vec![Value::Text("😀".repeat(20_000))]])
    };
    let rows = cells(&written(vec![section("Long", &cut, &[CellFormat::Text])]), "Long");
    let text = rows[1][0].to_string();
    assert!(text.ends_with("[cut: too long for a cell]") && text.encode_utf16().count() <= 32_767);
    assert_eq!(rows[0][2], "First 1 of 5,000 rows");
}

#[test]
fn sheets_have_legal_names_and_the_last_tells_where_they_came_from() {
    let (empty, long) = (table(Vec::new()), "Revenue by region and by sales channel");
    let titles = ["Q1/Q2: [net]?", "about", "", long, long, "'Tis"];
    let bytes = written(titles.map(|title| section(title, &empty, &[CellFormat::Text])).into());
    let expected = [
        "Q1 Q2 net",
        "about 2",
        "Result",
        "Revenue by region and by sales",
        "Revenue by region and by sale 2",
        "’Tis",
        "About",
    ];
    assert_eq!(Xlsx::new(Cursor::new(&bytes)).unwrap().sheet_names(), expected);
    let about = cells(&bytes, "About");
    for line in [
        ["Question", "Sales?"],
        ["Answered", "2024-05-01 09:00 UTC"],
        ["Answer", "=1+1"],
        ["SQL", "SELECT 1"],
    ] {
        assert!(about.iter().any(|row| *row == line), "{line:?}");
    }
}

#[test]
fn a_chart_draws_the_cells_of_its_sheet() {
    use ChartKind::*;
    let table = table(vec![vec!["a".into(), Value::Int(1)], vec!["b".into(), Value::Int(2)]]);
    let chart = |kind, values| {
        let plain = section("Up!A1 now", &table, &[CellFormat::Text, CellFormat::Number { places: 0 }]);
        let chart = Some(NativeChart { kind, stacked: true, category: 0, values });
        part(&written(vec![Section { chart, ..plain }]), "xl/charts/chart1.xml")
    };
    for kind in [Column, Bar, Line, Area, Pie, Scatter] {
        assert!(chart(kind, vec![1]).unwrap().contains("'Up!A1 now'!$B$2:$B$3"), "{kind:?}");
    }
    assert_eq!(chart(Line, vec![5]), None);
}
