//! Small files of each format.

use std::io::{Cursor, Write};

use rust_xlsxwriter::{Workbook, Worksheet, XlsxError};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub fn xlsx(fill: impl FnOnce(&mut Worksheet) -> Result<&mut Worksheet, XlsxError>) -> Vec<u8> {
    let mut book = Workbook::new();
    fill(book.add_worksheet()).unwrap();
    book.save_to_buffer().unwrap()
}

pub fn zip(parts: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in parts {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn ods(rows: &str) -> Vec<u8> {
    let content =
        format!(r#"<o:document-content><t:table t:name="One">{rows}</t:table></o:document-content>"#);
    zip(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("content.xml", content.as_bytes()),
    ])
}

pub fn ods_cell(kind: &str, attribute: &str, value: &str, shown: &str) -> String {
    format!(
        r#"<t:table-cell o:value-type="{kind}" o:{attribute}="{value}"><x:p>{shown}</x:p></t:table-cell>"#
    )
}

/// The container of XLS files, with one stream.
pub fn compound(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    file.create_stream(name).unwrap().write_all(bytes).unwrap();
    file.into_inner().into_inner()
}

/// An XLS file of numbers, each with its row, its column and whether it is shown as a percentage.
pub fn xls(cells: &[(u16, u16, f64, bool)]) -> Vec<u8> {
    let record =
        |kind: u16, data: &[u8]| [&kind.to_le_bytes(), &(data.len() as u16).to_le_bytes(), data].concat();
    let start = |kind: u8| record(0x809, &[&[0, 6, kind, 0][..], &[0; 12]].concat());
    let style = |format: u8| record(0xe0, &[&[0, 0, format, 0][..], &[0; 16]].concat());
    let globals = |offset: u32| {
        let sheet = record(0x85, &[&offset.to_le_bytes()[..], &[0, 0, 1, 0, b'S']].concat());
        [start(5), style(0), style(9), sheet, record(0x0a, &[])].concat()
    };
    let mut stream = [globals(globals(0).len() as u32), start(0x10)].concat();
    for (row, column, number, is_percent) in cells {
        let head = [row.to_le_bytes(), column.to_le_bytes(), u16::from(*is_percent).to_le_bytes()].concat();
        stream.extend(record(0x203, &[&head[..], &number.to_le_bytes()].concat()));
    }
    stream.extend(record(0x0a, &[]));
    stream.resize(stream.len().max(4096), 0);
    compound("Workbook", &stream)
}

pub fn parquet() -> Vec<u8> {
    use parquet::data_type::{ByteArrayType, Int32Type, Int64Type};
    use parquet::file::properties::WriterProperties;
    use parquet::file::writer::SerializedFileWriter;

    let schema = "message m { required binary ZipCode (UTF8); optional int32 day (DATE); \
        required int64 price (DECIMAL(10,2)); required int64 seen (TIMESTAMP(NANOS,false)); }";
    let schema = parquet::schema::parser::parse_message_type(schema).unwrap();
    let properties = WriterProperties::builder().set_compression(parquet::basic::Compression::SNAPPY).build();
    let mut file = SerializedFileWriter::new(Vec::new(), schema.into(), properties.into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<ByteArrayType>().write_batch(&["12345".into(), "Total".into()], None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int32Type>().write_batch(&[19_737], Some(&[1, 0]), None).unwrap();
    column.close().unwrap();
    for values in [[1234, -5], [1_705_314_600_000_000_000, 0]] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<Int64Type>().write_batch(&values, None, None).unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    file.into_inner().unwrap()
}
