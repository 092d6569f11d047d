//! Tells containers apart by their first bytes, never by their names, and unpacks the compressed ones.

mod archive;
mod delimited;
mod dialect;
mod excel;
mod json;
mod json_repair;
mod json_tables;
mod labelled;
mod markup_table;
mod merges;
mod ods;
mod parquet;
mod plain;
mod row_parser;
mod sheet;
mod sqlite;
mod unpacking;
mod watched;
mod window;
mod xml;

use std::io::{self, Cursor, Read, Seek};
use std::sync::Arc;

use self::unpacking::{Allowance, Layer};
use self::watched::{OsFailure, WatchedFile};
use self::window::Window;
use super::limits::{MB, XZ_MEMORY};
use super::sink::Sink;
use super::values::kinds;
use super::{Input, ReadError};

/// The encoding is guessed from this much.
const HEAD: u64 = MB as u64;
/// Whether a file is text at all is judged by this much.
const START_OF_TEXT: usize = 4096;

const SQL_SCRIPT: &str = "an SQL script; load it into its database, and export the reviews as CSV";
const NOT_REVIEWS: &[(&[u8], &str)] = &[
    (b"-- MySQL dump", SQL_SCRIPT),
    (b"-- MariaDB dump", SQL_SCRIPT),
    (b"-- phpMyAdmin", SQL_SCRIPT),
    (b"--\n-- PostgreSQL", SQL_SCRIPT),
    (b"PRAGMA foreign_keys", SQL_SCRIPT),
    (b"CREATE TABLE ", SQL_SCRIPT),
    (b"INSERT INTO ", SQL_SCRIPT),
    (
        b"version https://git-lfs",
        "a Git LFS pointer, not the data; fetch the real file with `git lfs pull`",
    ),
    (
        b"%PDF",
        "a PDF; export the reviews as CSV, JSON or a spreadsheet",
    ),
    (b"7z\xbc\xaf", "a 7-Zip archive; use zip or tar"),
    (b"Rar!\x1a", "a RAR archive; use zip or tar"),
    (
        b"ARROW1",
        "an Arrow or Feather file; save it as Parquet or CSV",
    ),
    (
        b"\x80\x04\x95",
        "a Python pickle; save it as Parquet or CSV",
    ),
    (
        b"\x37\x7f\x06",
        "an SQLite write-ahead log, whose rows are not in its database yet; close the program that writes it, and drop the database again",
    ),
];

pub fn read(input: Input, sink: &mut Sink) -> Result<(), ReadError> {
    let failure = OsFailure::default();
    let outcome = match input {
        Input::File(file) => {
            let mut file = failure.watch(Arc::new(file));
            file.rewind()?;
            let allowance = Allowance::for_file(file.size()?);
            open(
                &mut file.clone(),
                Some(file),
                Layer::outermost(&allowance, &failure),
                sink,
            )
        }
        Input::Stream(stream) => {
            let allowance = Allowance::for_stream();
            open(
                &mut failure.watch(stream),
                None,
                Layer::outermost(&allowance, &failure),
                sink,
            )
        }
    };
    failure.check()?;
    outcome
}

fn unpack(bytes: impl Read, layer: Layer, sink: &mut Sink) -> Result<(), ReadError> {
    open(
        &mut layer.allowance.meter(bytes),
        None,
        layer.inner()?,
        sink,
    )
}

/// `file` is there if `rest` reads a file from its start.
fn open(
    rest: &mut dyn Read,
    file: Option<WatchedFile>,
    layer: Layer,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let mut head = Vec::new();
    let failure = rest.take(HEAD).read_to_end(&mut head).err();
    let bytes = Cursor::new(&head[..]).chain(Failed(failure)).chain(rest);
    refuse_known_others(&head)?;
    let is_tar = head
        .get(257..263)
        .is_some_and(|magic| matches!(magic, b"ustar\0" | b"ustar "))
        && head[..257].contains(&0);
    match head[..] {
        _ if is_tar => archive::read_tar(bytes, sink, |entry, sink| unpack(entry, layer, sink)),
        [0x1f, 0x8b, ..] => unpack(flate2::read::MultiGzDecoder::new(bytes), layer, sink),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => unpack(zstd::Decoder::new(bytes)?, layer, sink),
        [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => {
            unpack(bzip2::read::MultiBzDecoder::new(bytes), layer, sink)
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            let kilobytes = (XZ_MEMORY / 1024) as u32;
            unpack(
                lzma_rust2::XzReader::new_mem_limit(io::BufReader::new(bytes), true, kilobytes),
                layer,
                sink,
            )
        }
        [b'P', b'K', 3 | 5, ..] => {
            let file = seekable(bytes, file, layer)?;
            archive::read_zip(file, layer.allowance, sink, |entry, sink| {
                unpack(entry, layer, sink)
            })
        }
        [0xd0, 0xcf, 0x11, 0xe0, ..] => {
            excel::read_xls(seekable(bytes, file, layer)?, layer.allowance, sink)
        }
        [b'P', b'A', b'R', b'1', ..] => {
            parquet::read(seekable(bytes, file, layer)?, layer.allowance, sink)
        }
        _ if head.starts_with(b"SQLite format 3\0") => sqlite::read(bytes, layer.allowance, sink),
        _ => read_text(
            Window::new(&head, bytes, file, sink.options().encoding.as_deref()),
            sink,
        ),
    }
}

fn refuse_known_others(head: &[u8]) -> Result<(), ReadError> {
    let head = head
        .strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(head)
        .trim_ascii_start();
    let begins = |magic: &[u8]| {
        head.get(..magic.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(magic))
    };
    match NOT_REVIEWS.iter().find(|(magic, _)| begins(magic)) {
        Some((_, what)) => Err(ReadError::Unusable(format!("this is {what}"))),
        None => Ok(()),
    }
}

/// Yields an error once more, after the bytes that came before it.
struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// Formats with an index at the end need a real file.
fn seekable(
    mut bytes: impl Read,
    file: Option<WatchedFile>,
    layer: Layer,
) -> io::Result<WatchedFile> {
    let mut file = match file {
        Some(file) => file,
        None => {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut bytes, &mut copy)?;
            layer.failure.watch(Arc::new(copy))
        }
    };
    file.rewind()?;
    Ok(file)
}

fn read_text(mut window: Window, sink: &mut Sink) -> Result<(), ReadError> {
    window.extend();
    let head = window.before_hole();
    let outcome = if window.bytes().trim_ascii().is_empty() {
        Err(ReadError::Unusable("it is empty".into()))
    } else if !is_text(window.bytes()) {
        Err(ReadError::Unusable(
            "this is not text, or it is UTF-16 with no byte order mark; if so, set `files.encoding`".into(),
        ))
    } else if json::recognises(head) {
        json::read(&mut window, sink)
    } else if markup_table::recognises(head) {
        markup_table::read(&mut window, sink)
    } else if xml::recognises(head) {
        xml::read(&mut window, sink)
    } else if let Some(names) = labelled::find(head) {
        labelled::read(&mut window, &names, sink)
    } else if let Some(dialect) = dialect::find(head) {
        delimited::read(&mut window, dialect, sink)
    } else {
        plain::read(&mut window, sink)
    };
    match (outcome, window.failure) {
        (Ok(()) | Err(ReadError::Unusable(_)), Some(failure)) => Err(failure.into()),
        (outcome, _) => outcome,
    }
}

/// A long run of NULs is the part of a copy that is not written yet, and says nothing either way.
fn is_text(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(START_OF_TEXT)];
    let written = &start[..memchr::memmem::find(start, &[0; 16]).unwrap_or(start.len())];
    !written.is_empty() && !kinds::is_binary(written)
}
