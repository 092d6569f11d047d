//! A sliding view of a file's text as UTF-8, in which a reader can look ahead and go back within a record.

use std::io::{self, Read, Seek, SeekFrom};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::watched::WatchedFile;
use crate::formats::sink::Sink;
const CHUNK: usize = 256 * 1024;

pub struct Window<'a> {
    reader: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    start: usize,
    /// Of `buffer[start]` in the file.
    offset: u64,
    ended: bool,
    /// The offset of the first hole.
    first_hole: Option<u64>,
    /// The read error that ended it, kept until the whole records before it are out.
    pub failure: Option<io::Error>,
    /// Present when offsets in the text are offsets in this file.
    file: Option<WatchedFile>,
    pub encoding: &'static Encoding,
}

fn guess(head: &[u8]) -> &'static Encoding {
    if head.is_ascii() {
        return UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The detector is slow, and ASCII tells it nothing.
    for line in head
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|line| !line.is_ascii())
        .take(64)
    {
        detector.feed(line, false);
    }
    detector.guess(None, Utf8Detection::Allow)
}

/// Why a record that holds a hole is skipped.
pub const HOLE: &str = "it holds a run of NUL bytes, as a half-written copy does";

pub const CUT_OFF: &str = "the file ends in the middle of it";

pub fn find_line_end(bytes: &[u8]) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', bytes)
}

/// A hole is the part of a preallocated file that is not written yet: a run of NULs, or one that ends the file.
fn find_hole(bytes: &[u8], is_last: bool) -> Option<usize> {
    memchr::memchr_iter(0, bytes).find(|&at| bytes.get(at + 1).map_or(is_last, |&next| next == 0))
}

impl<'a> Window<'a> {
    /// `head` is the beginning of `bytes`.
    pub fn new(
        head: &[u8],
        bytes: impl Read + 'a,
        file: Option<WatchedFile>,
        label: Option<&str>,
    ) -> Self {
        let named = label.and_then(|label| Encoding::for_label(label.as_bytes()));
        let (encoding, bom) =
            Encoding::for_bom(head).unwrap_or_else(|| (named.unwrap_or_else(|| guess(head)), 0));
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder
            .encoding(Some(encoding).filter(|&encoding| encoding != UTF_8))
            .utf8_passthru(true)
            .strip_bom(true);
        Self {
            reader: Box::new(decoder.build(bytes)),
            buffer: Vec::new(),
            start: 0,
            offset: bom as u64,
            ended: false,
            first_hole: None,
            failure: None,
            file: file.filter(|_| encoding == UTF_8),
            encoding,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.buffer[self.start..]
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
        self.offset += count as u64;
    }

    /// At least doubles the view. False if there is no more.
    pub fn extend(&mut self) -> bool {
        if self.ended {
            return false;
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        let before = self.buffer.len();
        let wanted = before.max(CHUNK);
        self.failure = self
            .reader
            .by_ref()
            .take(wanted as u64)
            .read_to_end(&mut self.buffer)
            .err();
        self.ended = self.buffer.len() < before + wanted;
        if self.first_hole.is_none() {
            let from = before.saturating_sub(1);
            let found = find_hole(&self.buffer[from..], self.ended);
            self.first_hole = found.map(|at| self.offset + (from + at) as u64);
        }
        self.buffer.len() > before
    }

    /// Extends the view to so many bytes, if there are as many. True if it grew.
    pub fn look_ahead(&mut self, count: usize) -> bool {
        let before = self.bytes().len();
        while self.bytes().len() < count && self.extend() {}
        self.bytes().len() > before
    }

    /// The view up to the first hole.
    pub fn before_hole(&self) -> &[u8] {
        let length = self.first_hole.map_or(self.bytes().len(), |hole| {
            hole.saturating_sub(self.offset) as usize
        });
        &self.bytes()[..length]
    }

    /// Whether the next `length` bytes hold a hole.
    pub fn has_hole_within(&self, length: usize) -> bool {
        let is_last = self.ended && length == self.bytes().len();
        self.first_hole.is_some() && find_hole(&self.bytes()[..length], is_last).is_some()
    }

    /// True once a hole lies behind: filling it will change the records so far.
    pub fn has_passed_hole(&self) -> bool {
        self.first_hole.is_some_and(|hole| hole < self.offset)
    }

    /// Drops bytes until `find` gives a place among them. False if the input ends first.
    pub fn skip_to(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> bool {
        /// Kept at each turn, in case a match straddles two reads.
        const OVERLAP: usize = 256;
        loop {
            if let Some(at) = find(self.bytes()) {
                self.consume(at);
                return true;
            }
            self.consume(self.bytes().len().saturating_sub(OVERLAP));
            if !self.extend() {
                self.consume(self.bytes().len());
                return false;
            }
        }
    }

    /// Tells the sink that the records so far end here for good, and skips any that were read before.
    pub fn mark(&mut self, sink: &mut Sink) -> io::Result<()> {
        if self.has_passed_hole() {
            return Ok(());
        }
        let ahead = sink.mark(self.file.is_some().then_some(self.offset));
        if let (Some(offset), Some(file)) = (ahead, &mut self.file) {
            file.seek(SeekFrom::Start(offset))?;
            self.reader = Box::new(file.clone());
            self.buffer.clear();
            self.start = 0;
            self.offset = offset;
            self.ended = false;
            self.first_hole = None;
        }
        Ok(())
    }
}
