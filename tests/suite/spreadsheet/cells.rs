use tallybot::domain::ColumnType::{self, *};
use tallybot::spreadsheet::{FileError, Hints, Sheet, read};

use super::{lines, sheet, try_read};

fn file(cells: &[&str]) -> String {
    cells.iter().fold("name\tcell\n".into(), |file, cell| format!("{file}row\t{cell}\n"))
}

fn second_column(sheet: &Sheet) -> Vec<String> {
    lines(sheet).iter().map(|line| line.split('|').nth(1).unwrap().into()).collect()
}

#[track_caller]
fn assert_reads(cells: &[&str], kind: ColumnType, unit: Option<&str>, values: &[&str]) {
    let sheet = sheet(file(cells));
    assert_eq!((sheet.columns[1].kind, sheet.columns[1].unit.as_deref()), (kind, unit), "{cells:?}");
    assert_eq!(second_column(&sheet), values);
}

#[test]
fn numbers_are_read_as_people_write_them() {
    assert_reads(&["1.234,50", "2.000", "-0,5"], Decimal, None, &["1234.5", "2000", "-0.5"]);
    assert_reads(&["$1,200", "($3,400)", "-$5", "$ -"], Integer, Some("$"), &["1200", "-3400", "-5", ""]);
    assert_reads(&["12%", "0", "7.5 %"], Decimal, Some("%"), &["12", "0", "7.5"]);
    assert_reads(&["1\u{a0}234,5 €", "17,00 €"], Decimal, Some("€"), &["1234.5", "17"]);
    assert_reads(
        &["1'234.5", "12,34,567", "15-", "−.5"],
        Decimal,
        None,
        &["1234.5", "1234567", "-15", "-0.5"],
    );
    assert_reads(&["1.5e-3", "2"], Float, None, &["0.0015", "2"]);
    assert_reads(&["9007199254740993", "1"], Integer, None, &["9007199254740993", "1"]);
}

#[test]
fn codes_stay_as_they_are_written() {
    for codes in [
        ["01234", "90210"],
        ["123456789012345678901", "7"],
        ["+4915112345678", "+14155550100"],
        ["12E3", "45E1"],
        ["1.2.10", "1.3.11"],
        ["10.0.0.1", "10.0.0.2"],
        ["CAD100", "CAD200"],
        ["NA", "US"],
        ["555-1234", "555-9876"],
    ] {
        assert_reads(&codes, Text, None, &codes);
    }
}

#[test]
fn dates_are_read_as_people_write_them() {
    let days = ["2024-02-01", "2024-02-13"];
    for cells in [
        ["01/02/2024", "13/02/2024"],
        ["2/1/24", "2/13/24"],
        ["1-Feb-24", "13 February 2024"],
        ["Feb 1st, 2024", "2024/02/13"],
        ["2024-02-01 00:00:00", "2024-02-13T00:00:00Z"],
    ] {
        assert_reads(&cells, Date, None, &days);
    }
    assert_reads(&["01.02.2024", "03.04.2024"], Date, None, &["2024-02-01", "2024-04-03"]);
    let moments = ["2024-02-13 15:05:00", "2024-02-12 23:30:00"];
    assert_reads(&["2/13/2024 3:05 PM", "2024-02-13T01:30:00+02:00"], Timestamp, None, &moments);
}

#[test]
fn two_readings_give_a_question_whose_answers_add_up() {
    let file = b"day;amount\n01/02/2024;1.234\n03/04/2024;17\n";
    let ask = |hints| match read("a.csv", file, hints) {
        Err(FileError::Ambiguous { question, options }) => (question, options),
        other => panic!("{other:?}"),
    };
    let (question, options) = ask(Hints::default());
    assert_eq!(question, "In the column day, is 01/02/2024 written day first or month first?");
    assert_eq!(options[1].0, "2 Jan 2024 (month first)");
    let (question, options) = ask(options[1].1);
    assert_eq!(question, "In the column amount, does 1.234 have decimals or thousands?");
    assert_eq!(options[1].0, "1234 (decimal comma)");
    assert_eq!(lines(&read("a.csv", file, options[1].1).unwrap()[0]), ["2024-01-02|1234", "2024-03-04|17"]);
}

#[test]
fn another_column_can_settle_a_reading() {
    let sheet = sheet("a;b;c;d\n01/02/2024;13/02/2024;1.234;2,5\n");
    assert_eq!(lines(&sheet), ["2024-02-01|2024-02-13|1234|2.5"]);
    assert!(try_read(file(&["01/01/2024", "02/02/2024"])).is_ok());
}

#[test]
fn the_summary_counts_each_cell_that_does_not_fit() {
    let says = |cells: &[&str], words: &str| {
        let summary = sheet(file(cells)).summary();
        assert!(summary.contains(words), "{summary}");
    };
    says(&["1", "n/a", "#DIV/0!", "4"], "In cell, I read 2 cells with no number as empty.");
    says(&["1", "2", "A3", "4"], "I kept cell as text because of 1 cell with no number.");
    says(&[vec!["1.5"; 30], vec!["ask Bo"]].concat(), "I read 1 cell with no number as empty.");
    says(&["$5", "€6"], "mixed units");
    says(&["12%", "0.5"], "mixed units");
    says(&["1,5", "2.5"], "ways that conflict");
    says(&["13/01/2024", "01/13/2024"], "ways that conflict");
}

#[test]
fn notes_on_many_columns_are_merged() {
    let summary = sheet("a,b,c,d,e\n1,2,3,4,5\n-,-,-,-,-\n").summary();
    let expected = "Read 2 rows and 5 columns as data. In a, b, c and 2 other columns, I read 5 cells with no number as empty.";
    assert_eq!(summary, expected);
}
