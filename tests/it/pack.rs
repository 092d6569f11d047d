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

pub fn tar(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        archive.append_data(&mut header, name, *bytes).unwrap();
    }
    archive.into_inner().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder =
        lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn xml(rows: &[Row]) -> Vec<u8> {
    let mut xml = String::from("<?xml version=\"1.0\"?>\n<export><reviews>\n");
    for row in rows {
        xml.push_str("<review>");
        for (name, cell) in NAMES.iter().zip(row) {
            xml.push_str(&format!(
                "<{name}>{}</{name}>",
                quick_xml::escape::escape(cell)
            ));
        }
        xml.push_str("</review>\n");
    }
    (xml + "</reviews></export>").into()
}

/// An ods whose one sheet has these `table:table-row` elements.
pub fn ods_of(rows: &str) -> Vec<u8> {
    let content = format!(
        "<office:document-content><table:table table:name=\"Reviews\">{rows}</table:table></office:document-content>"
    );
    zip(&[
        (
            "mimetype",
            b"application/vnd.oasis.opendocument.spreadsheet",
        ),
        ("content.xml", content.as_bytes()),
    ])
}

pub fn ods_cell(text: &str) -> String {
    format!(
        "<table:table-cell><text:p>{}</text:p></table:table-cell>",
        quick_xml::escape::escape(text)
    )
}

fn ods(rows: &[Row]) -> Vec<u8> {
    let header = [NAMES.map(String::from)];
    let element = |row: &Row| {
        format!(
            "<table:table-row>{}</table:table-row>",
            row.each_ref().map(|cell| ods_cell(cell)).concat()
        )
    };
    ods_of(&header.iter().chain(rows).map(element).collect::<String>())
}

/// The bytes of a database that `fill` has written.
pub fn sqlite_of(fill: impl FnOnce(&rusqlite::Connection)) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let database = rusqlite::Connection::open(file.path()).unwrap();
    database.execute_batch("PRAGMA synchronous = OFF").unwrap();
    fill(&database);
    drop(database);
    std::fs::read(file.path()).unwrap()
}

fn sqlite(rows: &[Row]) -> Vec<u8> {
    sqlite_of(|database| {
        database
            .execute_batch(&format!(
                "BEGIN; CREATE TABLE scraped ({})",
                NAMES.join(", ")
            ))
            .unwrap();
        let mut insert = database
            .prepare("INSERT INTO scraped VALUES (?, ?, ?, ?, ?)")
            .unwrap();
        for row in rows {
            insert.execute(rusqlite::params_from_iter(row)).unwrap();
        }
        database.execute_batch("COMMIT").unwrap();
    })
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
    let numbered: Map<_, _> = (objects.iter().enumerate())
        .map(|(at, object)| (at.to_string(), object.clone()))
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
        ("JSON by row number", serde_json::to_vec(&numbered).unwrap()),
        ("XML", xml(rows)),
        ("SQLite", sqlite(rows)),
        ("ods", ods(rows)),
        ("CSV in tar in gzip", gzip(&tar(&[("./a.csv", &csv)]))),
        ("CSV in bzip2", bzip2(&csv)),
        ("CSV in xz", xz(&csv)),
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
