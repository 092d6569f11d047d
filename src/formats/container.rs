//! Tells containers apart by their first bytes, never by their names, and unpacks the compressed ones.

use std::cell::Cell;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::Arc;

use zip::ZipArchive;

use super::limits::{ARCHIVE_ENTRIES, MB, WRAPPINGS, too_packed, unpacked_allowance};
use super::sink::Sink;
use super::watched::{OsFailure, WatchedFile};
use super::window::Window;
use super::{Input, ReadError, delimited, json, parquet, plain, sheets};

/// The encoding is guessed from this much.
const HEAD: u64 = MB as u64;

const NOT_REVIEWS: [(&[u8], &str); 8] = [
    (
        b"version https://git-lfs",
        "a Git LFS pointer, not the data; fetch the real file with `git lfs pull`",
    ),
    (
        b"%PDF",
        "a PDF; export the reviews as CSV, JSON or a spreadsheet",
    ),
    (
        b"SQLite format 3",
        "an SQLite database; export the reviews as CSV",
    ),
    (
        b"<!doctype",
        "a web page; save the scraper's output instead",
    ),
    (b"<html", "a web page; save the scraper's output instead"),
    (
        b"<?xml",
        "XML; export the reviews as CSV, JSON or a spreadsheet",
    ),
    (b"7z\xbc\xaf", "a 7-Zip archive; use zip, gzip or zstd"),
    (b"BZh9", "a bzip2 file; use zip, gzip or zstd"),
];

pub fn read(input: Input, failure: &OsFailure, sink: &mut Sink) -> Result<(), ReadError> {
    let allowance = Cell::new(1 << 36);
    let layer = Layer {
        depth: 0,
        allowance: &allowance,
        failure,
    };
    match input {
        Input::File(file) => {
            let mut file = failure.watch(Arc::new(file));
            file.rewind()?;
            allowance.set(unpacked_allowance(file.size()?));
            open(&mut file.clone(), Some(file), layer, sink)
        }
        Input::Stream(stream) => open(&mut failure.watch(stream), None, layer, sink),
    }
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    depth: usize,
    /// Unpacked bytes that the whole file may still yield.
    allowance: &'a Cell<u64>,
    failure: &'a OsFailure,
}

struct Metered<'a, R>(R, &'a Cell<u64>);

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.set(
            self.1
                .get()
                .checked_sub(count as u64)
                .ok_or_else(|| io::Error::other(too_packed()))?,
        );
        Ok(count)
    }
}

fn unusable(error: impl std::fmt::Display) -> ReadError {
    ReadError::Unusable(error.to_string())
}

fn unpack(bytes: impl Read, layer: Layer, sink: &mut Sink) -> Result<(), ReadError> {
    if layer.depth == WRAPPINGS {
        return Err(unusable(format!(
            "it has more than {WRAPPINGS} layers of compression"
        )));
    }
    open(
        &mut Metered(bytes, layer.allowance),
        None,
        Layer {
            depth: layer.depth + 1,
            ..layer
        },
        sink,
    )
}

/// Yields an error once more, after the bytes that came before it.
struct Failed(Option<io::Error>);

impl Read for Failed {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

fn open(
    rest: &mut dyn Read,
    file: Option<WatchedFile>,
    layer: Layer,
    sink: &mut Sink,
) -> Result<(), ReadError> {
    let mut head = Vec::new();
    let failure = rest.take(HEAD).read_to_end(&mut head).err();
    let mut bytes = Cursor::new(&head[..]).chain(Failed(failure)).chain(rest);
    // Formats with an index at the end need a real file.
    let mut seekable = |file: Option<WatchedFile>| -> io::Result<WatchedFile> {
        let mut file = match file {
            Some(file) => file,
            None => tempfile::tempfile().and_then(|mut spool| {
                io::copy(&mut bytes, &mut spool).map(|_| layer.failure.watch(Arc::new(spool)))
            })?,
        };
        file.rewind().map(|()| file)
    };
    let trimmed = head.trim_ascii_start();
    let begins = |magic: &[u8]| {
        trimmed
            .get(..magic.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(magic))
    };
    if let Some((_, what)) = NOT_REVIEWS.iter().find(|(magic, _)| begins(magic)) {
        return Err(unusable(format!("this is {what}")));
    }
    match head[..] {
        [0x1f, 0x8b, ..] => unpack(flate2::read::MultiGzDecoder::new(bytes), layer, sink),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => unpack(zstd::Decoder::new(bytes)?, layer, sink),
        [b'P', b'K', 3 | 5, ..] => zip(seekable(file)?, layer, sink),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => sheets::read_xls(seekable(file)?, sink),
        [b'P', b'A', b'R', b'1', ..] => parquet::read(seekable(file)?, sink),
        _ => text(
            Window::new(&head, bytes, file, sink.options().encoding.as_deref()),
            sink,
        ),
    }
}

fn text(mut window: Window, sink: &mut Sink) -> Result<(), ReadError> {
    window.extend();
    let start = &window.bytes()[..window.bytes().len().min(1024)];
    let start = &start[..memchr::memmem::find(start, &[0; 16])
        .filter(|&at| at > 0)
        .unwrap_or(start.len())];
    if start.iter().filter(|&&byte| byte < b'\t').count() * 20 > start.len() {
        return Err(unusable(
            "this is not text, or it is UTF-16 with no byte order mark; if so, set `files.encoding`",
        ));
    }
    let outcome = if window.bytes().trim_ascii().is_empty() {
        Err(unusable("it is empty"))
    } else if json::recognises(window.bytes()) {
        json::read(&mut window, sink)
    } else if let Some(separator) = delimited::separator(window.bytes()) {
        delimited::read(&mut window, separator, sink)
    } else {
        plain::read(&mut window, sink)
    };
    match (outcome, window.failure) {
        (Ok(()) | Err(ReadError::Unusable(_)), Some(failure)) => Err(failure.into()),
        (outcome, _) => outcome,
    }
}

fn zip(file: WatchedFile, layer: Layer, sink: &mut Sink) -> Result<(), ReadError> {
    let broken = |error| unusable(format!("the zip archive is damaged or unfinished: {error}"));
    let mut archive = ZipArchive::new(BufReader::new(file.clone())).map_err(broken)?;
    if archive.len() > ARCHIVE_ENTRIES {
        return Err(unusable(format!(
            "the archive has more than {ARCHIVE_ENTRIES} entries"
        )));
    }
    if archive
        .decompressed_size()
        .is_some_and(|size| size > layer.allowance.get().into())
    {
        return Err(unusable(too_packed()));
    }
    let mut size_of = |name| archive.by_name(name).ok().map(|entry| entry.size());
    if size_of("xl/workbook.xml").is_some() {
        return sheets::read_xlsx(file, size_of("xl/sharedStrings.xml").unwrap_or(0), sink);
    }
    if let (Some(_), Some(size)) = (size_of("mimetype"), size_of("content.xml")) {
        return sheets::read_ods(file, size, sink);
    }
    for index in 0..archive.len() {
        match archive.by_index(index) {
            Ok(entry) => {
                let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
                if entry.is_file() && !is_furniture(Path::new(&name)) {
                    sink.part(&name, |sink| unpack(entry, layer, sink))?;
                }
            }
            Err(error) => sink.bad(format!(
                "entry {} of the archive cannot be opened: {error}",
                index + 1
            ))?,
        }
    }
    Ok(())
}

/// Read-me files, licences and what macOS adds.
fn is_furniture(path: &Path) -> bool {
    let stem = path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    let hidden = |part: &std::ffi::OsStr| {
        (part.as_encoded_bytes().starts_with(b".") && part != ".") || part == "__MACOSX"
    };
    path.iter().any(hidden)
        || [
            "readme",
            "license",
            "licence",
            "copying",
            "citation",
            "changelog",
        ]
        .contains(&&*stem)
}
