//! Zip and tar archives. Each entry is a part of the file; a zip may turn out to be a workbook.

use std::io::{BufReader, Read};

use zip::ZipArchive;

use super::unpacking::Allowance;
use super::watched::WatchedFile;
use super::{excel, ods, sheet};
use crate::formats::ReadError;
use crate::formats::limits::ARCHIVE_ENTRIES;
use crate::formats::sink::Sink;

const FURNITURE: [&str; 6] = [
    "readme",
    "license",
    "licence",
    "copying",
    "citation",
    "changelog",
];

pub fn read_zip(
    file: WatchedFile,
    allowance: &Allowance,
    sink: &mut Sink,
    read_entry: impl Fn(&mut dyn Read, &mut Sink) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    let mut archive = ZipArchive::new(BufReader::new(file.clone())).map_err(|error| {
        ReadError::Unusable(format!("the zip archive is damaged or unfinished: {error}"))
    })?;
    check_count(archive.len())?;
    allowance.check(
        archive
            .decompressed_size()
            .unwrap_or(0)
            .try_into()
            .unwrap_or(u64::MAX),
    )?;
    let has = |name| archive.index_for_name(name).is_some();
    if has("xl/workbook.xml") {
        return excel::read_xlsx(file, archive, allowance, sink);
    }
    if has("mimetype") && has("content.xml") {
        let content = archive.by_name("content.xml").map_err(sheet::broken)?;
        return ods::read(allowance.meter(content), allowance, sink);
    }
    for index in 0..archive.len() {
        match archive.by_index(index) {
            Ok(mut entry) => {
                if let Some(path) = path_to_read(entry.name_raw()).filter(|_| entry.is_file()) {
                    sink.part(&path, |sink| read_entry(&mut entry, sink))?;
                }
            }
            Err(error) => sink.part(&format!("entry {}", index + 1), |_| {
                Err(std::io::Error::other(error).into())
            })?,
        }
    }
    Ok(())
}

pub fn read_tar(
    bytes: impl Read,
    sink: &mut Sink,
    read_entry: impl Fn(&mut dyn Read, &mut Sink) -> Result<(), ReadError>,
) -> Result<(), ReadError> {
    for (index, entry) in tar::Archive::new(bytes).entries()?.enumerate() {
        check_count(index + 1)?;
        let mut entry = entry?;
        let is_file = entry.header().entry_type().is_file();
        if let Some(path) = path_to_read(&entry.path_bytes()).filter(|_| is_file) {
            let left = entry.size();
            sink.part(&path, |sink| {
                read_entry(
                    &mut Exact {
                        reader: &mut entry,
                        left,
                    },
                    sink,
                )
            })?;
        }
    }
    Ok(())
}

/// A tar entry ends without complaint where the archive was cut off, which would pass half a review for a whole one.
struct Exact<R> {
    reader: R,
    left: u64,
}

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.reader.read(buffer)?;
        if count == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(std::io::Error::other("the tar archive is unfinished"));
        }
        self.left = self.left.saturating_sub(count as u64);
        Ok(count)
    }
}

fn check_count(entries: usize) -> Result<(), ReadError> {
    if entries > ARCHIVE_ENTRIES {
        return Err(ReadError::Unusable(format!(
            "the archive has more than {ARCHIVE_ENTRIES} entries"
        )));
    }
    Ok(())
}

/// With forward slashes, which some Windows tools do not write. `None` for read-me files and what macOS adds.
fn path_to_read(raw: &[u8]) -> Option<String> {
    let path = String::from_utf8_lossy(raw).replace('\\', "/");
    let path = path.trim_start_matches("./");
    let name = path.rsplit('/').next().unwrap_or_default();
    let stem = name.split('.').next().unwrap_or_default().to_lowercase();
    let is_hidden = path
        .split('/')
        .any(|step| (step.starts_with('.') && step != "..") || step == "__MACOSX");
    (!name.is_empty() && !is_hidden && !FURNITURE.contains(&&*stem)).then(|| path.to_owned())
}
