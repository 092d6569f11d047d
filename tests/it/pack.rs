//! Writes the same rows in every container that Rust libraries can write.

use std::io::{Cursor, Write};
use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::writer::SerializedFileWriter;
use serde_json::{Map, Value, json};

const NAMES: [&str; 5] = ["hotel", "author", "date", "rating", "text"];
pub type Row = [String; 5];

fn delimited(rows: &[Row], separator: u8, end: csv::Terminator) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(separator)
        .terminator(end)
        .from_writer(Vec::new());
    writer.write_record(NAMES).unwrap();
    rows.iter()
        .for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

fn xlsx(rows: &[Row]) -> Vec<u8> {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook
        .add_worksheet()
        .write_row(0, 0, NAMES)
        .unwrap()
        .write_row_matrix(1, 0, rows)
        .unwrap();
    workbook.save_to_buffer().unwrap()
}

fn parquet(rows: &[Row]) -> Vec<u8> {
    let fields = NAMES
        .map(|name| format!("required binary {name} (UTF8);"))
        .concat();
    let schema =
        parquet::schema::parser::parse_message_type(&format!("message reviews {{ {fields} }}"))
            .unwrap();
    let mut writer =
        SerializedFileWriter::new(Vec::new(), Arc::new(schema), Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    for at in 0..NAMES.len() {
        let mut column = group.next_column().unwrap().unwrap();
        let values: Vec<ByteArray> = rows.iter().map(|row| row[at].as_str().into()).collect();
        column
            .typed::<ByteArrayType>()
            .write_batch(&values, None, None)
            .unwrap();
        column.close().unwrap();
    }
    group.close().unwrap();
    writer.into_inner().unwrap()
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn every_container(rows: &[Row]) -> Vec<(&'static str, Vec<u8>)> {
    let objects: Vec<Value> = rows
        .iter()
        .map(|row| {
            NAMES
                .iter()
                .zip(row)
                .map(|(name, cell)| (name.to_string(), json!(cell)))
                .collect()
        })
        .collect();
    let column = |at: usize| rows.iter().map(|row| json!(row[at])).collect();
    let columns: Map<_, _> = NAMES
        .iter()
        .enumerate()
        .map(|(at, name)| (name.to_string(), column(at)))
        .collect();
    let csv = delimited(rows, b',', csv::Terminator::Any(b'\n'));
    let utf16 = format!(
        "\u{feff}{}",
        String::from_utf8(delimited(rows, b'\t', csv::Terminator::CRLF)).unwrap()
    );
    vec![
        ("semicolons", delimited(rows, b';', csv::Terminator::CRLF)),
        ("bars", delimited(rows, b'|', csv::Terminator::Any(b'\n'))),
        (
            "tabs in UTF-16",
            utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("JSON array", serde_json::to_vec_pretty(&objects).unwrap()),
        (
            "JSON Lines",
            objects
                .iter()
                .flat_map(|object| (object.to_string() + "\n").into_bytes())
                .collect(),
        ),
        (
            "JSON in a wrapper",
            json!({"results": objects}).to_string().into_bytes(),
        ),
        ("JSON by column", serde_json::to_vec(&columns).unwrap()),
        ("xlsx", xlsx(rows)),
        ("Parquet", parquet(rows)),
        ("Parquet in gzip", gzip(&parquet(rows))),
        ("CSV in zstd", zstd::encode_all(&csv[..], 1).unwrap()),
        (
            "CSV in gzip in zip",
            zip(&[
                ("README.txt", b"About these reviews"),
                ("a.csv.gz", &gzip(&csv)),
            ]),
        ),
        ("CSV", csv),
    ]
}
