//! A result as a CSV file that is safe to open in a spreadsheet.

use crate::domain::{Table, Value};

/// Spreadsheets misread accented letters in a file that lacks this mark.
const BYTE_ORDER_MARK: &str = "\u{feff}";

pub fn write(table: &Table) -> Vec<u8> {
    const IN_MEMORY: &str = "rows of equal length are written to memory";
    let mut writer = csv::Writer::from_writer(Vec::from(BYTE_ORDER_MARK));
    writer.write_record(table.columns.iter().map(|column| inert(&column.name))).expect(IN_MEMORY);
    for row in &table.rows {
        let cells = row.iter().map(|value| match value {
            Value::Text(text) => inert(text),
            Value::Float(number) => without_noise(*number).to_string(),
            other => other.as_text().into_owned(),
        });
        writer.write_record(cells).expect(IN_MEMORY);
    }
    writer.into_inner().expect(IN_MEMORY)
}

/// Drops the last digits of a binary sum, as in 218.04000000000002. A float that uses all its digits keeps them.
fn without_noise(number: f64) -> f64 {
    let rounded = |digits: usize| format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    if number.abs() < 1e10 && rounded(13) == rounded(11) { rounded(13) } else { number }
}

/// A leading apostrophe stops a spreadsheet from running text as a formula.
fn inert(text: &str) -> String {
    let runs = text.starts_with(['\t', '\r'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if runs { format!("'{text}") } else { text.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_and_numbers_stay_numbers() {
        let row = vec![
            "São Paulo".into(),
            "+55 11 3033".into(),
            " =SUM(A1)".into(),
            (-1.5).into(),
            Value::Decimal("-12345678901234567890.12".into()),
            Value::Null,
        ];
        let file = write(&Table::from_rows(&["city", "phone", "=f", "n", "d", "e"], vec![row]));
        assert_eq!(
            String::from_utf8(file).unwrap(),
            "\u{feff}city,phone,'=f,n,d,e\nSão Paulo,'+55 11 3033,' =SUM(A1),-1.5,-12345678901234567890.12,\n"
        );
    }
}
