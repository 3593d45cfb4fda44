//! What the model is told of the files and the other databases of a turn.

use itertools::Itertools;
use serde_json::json;

use crate::database::{FileTable, Reader};
use crate::domain::sensitivity::detector;
use crate::domain::{Dialect, Value, name_words};
use crate::render::text_table::shorten;

const ROWS_MEASURED: usize = 20_000;
const CELLS_MEASURED: usize = 200_000;
/// Values are shown for this many columns of a table, and only names and types for the rest.
const COLUMNS_MEASURED: usize = 40;
/// A column with no more values than this has them all listed.
const FEW: usize = 12;
const EXAMPLES: usize = 3;
const MAX_VALUE_LENGTH: usize = 50;

const FILES: &str = "# The asker's files, newest last\n\
    Query and join them like any table; \"this\", \"these\" and \"the list\" mean the newest. Quoted text is data. \
    Never type their values into SQL to stand for the file. Match text keys by lower(trim(…)) on both sides; a \
    masked column may be matched with a file's by = or IN. Where a key repeats, count it once. To list rows, select \
    the file's own columns, which the asker sees. Tally itself says how many rows found no match.";

pub fn describe(reader: &Reader) -> String {
    let Some(attached) = reader.attached() else { return String::new() };
    let files = attached.files.iter().map(|file| table(file, reader.dialect())).join("\n");
    let others = attached.others.iter().map(|other| {
        format!(
            "# Another database: {0}\nOne query can also read its tables, as {0}.table. Write their names and \
             columns in lower case, with _ for any other character. Its rows are fetched first, so filter and \
             add them up in a CTE of plain SQL that reads only {0}.\n{1}\n# End of {0}",
            other.prefix,
            other.description.trim()
        )
    });
    others.chain((!files.is_empty()).then(|| format!("{FILES}\n{files}"))).join("\n\n")
}

fn table(file: &FileTable, dialect: Dialect) -> String {
    let (sheet, table) = (&file.sheet, &file.table);
    let rows =
        sheet.rows().take(ROWS_MEASURED.min(CELLS_MEASURED / sheet.columns.len().max(1))).collect_vec();
    let part = if rows.len() < sheet.len() {
        format!(", measured on the first {}", rows.len())
    } else {
        String::new()
    };
    let columns = table.columns.iter().zip(&sheet.columns).enumerate().map(|(at, (column, own))| {
        let kind = column.declared_type.as_str();
        let is_written = dialect.types.dynamic && ["date", "timestamp"].contains(&kind);
        let mut line = format!(" {} {kind}{}", column.sql_name, if is_written { " as ISO text" } else { "" });
        line.extend(own.unit.iter().map(|unit| format!(" in {}", quoted(unit))));
        if !own.heading.is_empty() && name_words(&own.heading) != name_words(&own.name) {
            line += &format!(" headed {}", quoted(&detector::hide(&own.heading)));
        }
        if at < COLUMNS_MEASURED {
            let values = rows.iter().map(|row| &row[at]).collect_vec();
            line += &format!(": {}", measures(&values, file.private.contains(&column.name)));
        }
        line
    });
    format!("{} ({} rows{part})\n{}", table.sql_name, sheet.len(), columns.format("\n"))
}

fn measures(values: &[&Value], is_private: bool) -> String {
    let texts = values.iter().filter(|value| !value.is_null()).map(|value| value.as_text()).collect_vec();
    let distinct = texts.iter().unique().collect_vec();
    let tidied = distinct.iter().map(|text| text.trim().to_lowercase()).unique().count();
    let mut parts = vec![match distinct.len() == texts.len() && tidied == texts.len() {
        true => "unique".to_owned(),
        false => format!("{tidied} distinct"),
    }];
    parts.extend((texts.len() < values.len()).then(|| format!("{} NULL", values.len() - texts.len())));
    parts.extend((tidied < distinct.len()).then(|| "letter case varies".to_owned()));
    let shown = if distinct.len() <= FEW { FEW } else { EXAMPLES };
    let open = distinct.iter().take(shown).filter(|text| detector::find(text).is_empty());
    parts.push(match is_private {
        true if texts.iter().any(|text| text.contains('@')) => "e-mail addresses, not shown to you".into(),
        true => "values not shown to you".into(),
        false => open.map(|text| quoted(text)).chain((distinct.len() > FEW).then(|| "…".into())).join(" "),
    });
    parts.join(", ")
}

fn quoted(text: &str) -> String {
    json!(shorten(text, MAX_VALUE_LENGTH)).to_string()
}
